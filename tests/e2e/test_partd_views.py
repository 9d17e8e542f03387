"""What `part top`, `part doctor` and `part devices` show of a real partd."""

import grp
import json
import pwd
import signal
import socket
import threading

from daemon import OUTSIDER, DaemonTest
from machine import BUILD, GAME, RDNA3, main
from terminal import Terminal
from test_doctor import Examining

NOBODY = pwd.getpwnam("nobody")
NOBODYS_GROUP = grp.getgrgid(NOBODY.pw_gid).gr_name


class Views(Examining, DaemonTest):
    def show(self, *words, size=(100, 30)):
        terminal = Terminal(self, *size)
        terminal.run(BUILD / "part", "top", "--interval", 0.2, *words, LC_ALL="C.UTF-8")
        return terminal

    def test_top_follows_partd_as_it_comes_and_goes_and_shows_a_real_run(self):
        card = self.add()
        self.add()
        terminal = self.show()
        terminal.wait_for("partd is not running")
        partd = self.start_daemon("[limits]\nbudget_w = 650\n")
        terminal.wait_for("of a 650 W budget", "No jobs")
        self.start_governing("--gpu", 0, cards=[card])
        screen = terminal.wait_for(GAME.name, " 50 fps", "─ core ")
        self.assertRegex(screen, r"game +0 +50 fps")
        view = json.loads(self.part("top", "--json").stdout)
        self.assertEqual([(j["program"], j["target_fps"]) for j in view["jobs"]], [("game", 50)])
        self.assertEqual((view["partd"]["budget_w"], view["cards"][0]["partd"]["mode"]), (650, "holding"))
        self.assertEqual(json.loads(self.part("top", "--json", "--gpu", 1).stdout)["jobs"], [])
        partd.send_signal(signal.SIGSTOP)
        self.addCleanup(partd.send_signal, signal.SIGCONT)
        terminal.wait_for("partd does not answer", "power ", without=["650 W"])
        partd.send_signal(signal.SIGCONT)
        partd.terminate()
        terminal.wait_for("partd is not running")

    def test_64_jobs_scroll_and_their_names_stay_plain_text(self):
        card = self.add()
        self.start_daemon()
        odd = [
            "\x1b[2J\x1b]0;x\x07",
            "a\x9b2Jb",
            "\u202eexe.txt",
            "游戏" * 30,
            "e\u0301\U0001f468\u200d\U0001f469",
        ]
        for name in odd + [f"job-{i}" for i in range(len(odd) + 1, 65)]:
            client = self.connect()
            client.ask("job", program=name)
            client.ask("claim", card=card.id, purpose="watch")
            client.send("report", kind="frames", target_fps=60)
        terminal = self.show(size=(80, 24))
        lines = terminal.wait_for(
            "jobs 1-", "of 64", "?[2J?]0;x?", "a?2Jb", "?exe.txt", "游戏游戏", "e????"
        ).splitlines()
        columns = {
            len(line.split("60 fps")[0].replace("游", "  ").replace("戏", "  "))
            for line in lines
            if "60 fps" in line
        }
        self.assertEqual(len(columns), 1, lines)
        terminal.keys("Down")
        terminal.wait_for("jobs 2-", without=["?[2J"])
        terminal.keys("End", "NPage")
        terminal.wait_for("-64 of 64", "job-64")
        terminal.keys("Home")
        terminal.wait_for("jobs 1-", without=["job-64"])
        text = self.part("top", env=self.env | {"LC_ALL": "C"}).stdout
        self.assertEqual((text.count("60 fps"), text.isascii(), "\x1b" in text), (64, True, False))

    def test_devices_shows_the_owners_settings_and_the_bounds_while_a_job_has_the_card_turned_down(self):
        card = self.add(RDNA3, cap_min_w=100)
        asleep = self.add(RDNA3)
        self.set_asleep(asleep)
        self.assertFalse(self.devices()[0]["through_partd"])
        self.start_daemon("[cards]\nmin_power_limit_w = 200\n")
        self.connect().govern(card, power_limit_w=220, core_mhz=1200)
        self.wait_for(lambda: card.cap_w == 220 and card.ceiling_mhz <= 1200, "the job's settings")
        first, second = self.devices()
        keys = ("through_partd", "power_limit_w", "power_limit_enforced_w", "core_ceiling_mhz")
        self.assertEqual([first[key] for key in keys], [True, 300, 220, 1950])
        self.assertEqual((second["through_partd"], asleep.calls), (False, 0))
        self.assertRegex(self.part("devices").stdout, r"(?s)through partd.*yes, from 200 to 300 W")

    def test_doctor_finds_a_partd_of_another_protocol_broken(self):
        self.start_daemon()
        partd = self.connect().socket
        self.env["PART_SOCKET"] += "-newer"
        door = self.enterContext(socket.create_server(self.env["PART_SOCKET"], family=socket.AF_UNIX))

        def relay_as_a_newer_client():
            with door.accept()[0] as client:
                partd.sendall(client.recv(4096).replace(b'"version":1', b'"version":99'))
                client.sendall(partd.recv(4096))

        threading.Thread(target=relay_as_a_newer_client, daemon=True).start()
        self.examine(1)
        self.assert_found("partd", "broken", "of the protocol", "from one build")

    def test_doctor_tells_a_member_from_an_outsider_and_from_one_who_must_log_in_again(self):
        self.open_to_users()
        card = self.add(RDNA3)
        for path in card.folder.rglob("p*"):
            path.chmod(0o755)
        self.start_daemon(f"[daemon]\ngroup = {NOBODYS_GROUP}\n")
        self.env["PART_STATE_DIR"] = str(self.folder / "own-state")
        self.env["container"] = "podman"
        options = {"executable": self.user_part, "extra_groups": []}
        self.examine(user=NOBODY.pw_uid, group=NOBODY.pw_gid, **options)
        self.assert_found("partd", "ok", "admits you")
        self.assert_found("power_control", "ok", "through partd", card=0)
        self.assertNotIn("container", [finding["check"] for finding in self.findings])
        self.examine(user=NOBODY.pw_uid, group=OUTSIDER, **options)
        self.assert_found("partd", "absent", "this login is older", f"newgrp {NOBODYS_GROUP}")
        self.examine(user=OUTSIDER, group=OUTSIDER, **options)
        self.assert_found("partd", "absent", "admits only", f"usermod -aG {NOBODYS_GROUP}")
        self.assert_found("power_control", "absent", "no permission", "use partd", card=0)
        self.assertIn(
            "admits only members", self.part("top", user=OUTSIDER, group=OUTSIDER, **options).stdout
        )


if __name__ == "__main__":
    main()
