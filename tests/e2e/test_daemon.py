"""One user's runs through partd: what they get, and what is left however they or it end."""

import contextlib
import os
import shutil
import signal
import socket
import time

from daemon import DaemonTest
from machine import BUILD, GAME, GPU_IS_LOST, I915, JOB, NOT_SUPPORTED, RDNA3, main
from tuning import METRIC, ONCE, WORK


class Runs(DaemonTest):
    def count_entries(self, phrase):
        with contextlib.suppress(FileNotFoundError):  # a run may let go of a card at any time
            return sum(phrase in path.read_text() for path in self.journal())
        return None

    def test_a_run_that_may_not_write_governs_cards_of_every_vendor(self):
        cards = [self.add(cap_w=280), self.add(RDNA3), self.add(I915)]
        command = ("--apply", "--", GAME, *[card.named for card in cards], "--", "150:20")
        self.assert_refused(self.part("run", "--fps", 50, "--gpu", 0, *command), 125, "cannot control")
        self.start_daemon()
        process = self.start(*command)
        self.wait_for(lambda: all(card.changed() for card in cards), "a change to each card")
        self.assertEqual(self.guardians(process), [])
        self.wait_for(lambda: self.count_entries("partd-") == len(cards), "partd's journal entries")
        self.assertEqual(process.wait(60), 0, self.output())
        self.assert_restored()
        summary = self.summary()
        self.assertTrue(summary["through_partd"] and summary["restored"])
        for card in summary["gpus"]:
            self.assertGreater(card["writes"], 0)
            self.assertAlmostEqual(card["own_energy_j"] / card["energy_j"], 1, delta=0.3)

    def test_only_the_card_that_the_program_uses_is_written_to(self):
        spare, used = self.add(), self.add()
        self.start_daemon()
        self.run_game("--apply", "--", GAME, used.index, "--", "100:8")
        self.assertTrue(self.values(used, "lock"))
        self.assertEqual(spare.writes, 0)

    def test_without_apply_a_run_is_listed_and_nothing_is_written(self):
        card = self.add()
        self.start_daemon("[cards]\nmax_core_mhz = 1500\n")
        self.start("--", GAME, card.named, "--", "5000:10")
        self.wait_for(lambda: any((job["fps"] or 0) > 30 for job in self.status()["jobs"]), "a rate")
        status = self.status()
        self.assertEqual([c["mode"] for c in status["cards"]], ["watching"])
        job = status["jobs"][0]
        self.assertEqual((job["program"], job["kind"], job["target_fps"]), ("game", "frames", 50))
        self.assertEqual((job["uid"], job["cards"][0]["purpose"]), (os.geteuid(), "watch"))
        self.assertEqual(card.writes, 0)

    def test_a_card_that_refuses_clock_locks_is_capped(self):
        card = self.add(lock_error=NOT_SUPPORTED)
        self.start_daemon()
        self.start_governing()
        self.wait_for(lambda: card.cap_w < 300, "a cap")
        self.wait_for(lambda: "not using the clock ceiling" in self.output(), "the note")

    def test_a_batch_job_is_slowed_and_its_work_is_shown(self):
        card = self.add()
        self.start_daemon()
        self.launch(
            "run", "--apply", "--slowdown", "20%", "--progress", r"step (\d+)", "--", JOB, 0, "--", "9000:10"
        )
        self.wait_for(card.changed, "a change", 40)
        job = self.status()["jobs"][0]
        self.assertEqual((job["kind"], job["target_slowdown"]), ("batch", 0.2))
        self.wait_for(lambda: (self.status()["jobs"][0]["work_per_s"] or 0) > 20, "its rate")

    def test_tuning_stays_within_the_administrators_bounds(self):
        card = self.add()
        self.start_daemon("[cards]\nmin_core_mhz = 1300\nmax_core_mhz = 1800\nmin_power_limit_w = 250\n")
        words = ("--apply", "--trials", 3, *ONCE, *METRIC, "--summary", "summary.json")
        result = self.part("tune", *words, "--", JOB, 0, "--", WORK)
        self.assertEqual(result.returncode, 0, result.stderr)
        self.assert_restored()
        self.assertEqual(len(self.summary()["trials"]), 3)
        self.assertTrue(all(1300 <= mhz <= 1800 for mhz in self.values(card, "lock")))
        self.assertLess(min(self.values(card, "lock")), 1800)
        self.assertGreaterEqual(min(self.values(card, "cap")), 250)

    def test_a_vgpu_guest_says_that_it_can_set_nothing_and_monitors(self):
        card = self.add(vgpu_guest=1)
        self.start_daemon()
        self.assert_refused(
            self.part("run", "--fps", 50, "--apply", "--", GAME, 0, "--", "9:9"), 125, "vGPU guest"
        )
        self.assertRegex(self.log(), "only monitored: this is a vGPU guest")
        self.start("--", GAME, 0, "--", "5000:10")
        self.wait_for(lambda: any((job["energy_j"] or 0) > 50 for job in self.status()["jobs"]), "energy")
        self.assertEqual(card.writes, 0)

    def test_a_read_only_daemon_writes_nothing(self):
        card = self.add()
        self.daemon_env["PART_READ_ONLY"] = "1"
        self.start_daemon("", "--budget", 100)
        result = self.part("run", "--fps", 50, "--apply", "--", GAME, 0, "--", "9:9")
        self.assert_refused(result, 125, "partd runs with PART_READ_ONLY")
        self.assertEqual(card.writes, 0)

    def test_a_stale_socket_is_no_obstacle_to_either_side(self):
        card = self.add()
        with socket.socket(socket.AF_UNIX) as stale:
            stale.bind(str(self.socket))
        del self.env["STANDIN_UNPRIVILEGED"]
        self.assertFalse(self.run_game("--apply", "--", GAME, card.named, "--", "20:5")["through_partd"])
        self.assertIn("working alone", self.output())
        self.start_daemon()
        self.assertEqual(self.status()["jobs"], [])

    def test_a_second_daemon_or_a_file_in_the_sockets_place_is_refused(self):
        self.write_config("")
        command = {"executable": BUILD / "partd", "env": self.daemon_env}
        self.socket.write_text("mine")
        self.assert_refused(self.part("--config", self.config, **command), 1, "is no socket")
        self.assertEqual(self.socket.read_text(), "mine")
        self.socket.unlink()
        self.start_daemon()
        self.assert_refused(self.part("--config", self.config, **command), 1, "another partd")
        self.assertEqual(self.status()["jobs"], [])

    def test_the_service_manager_is_told_when_it_is_ready(self):
        with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as manager:
            manager.bind(str(self.folder / "notify"))
            manager.settimeout(20)
            self.daemon_env["NOTIFY_SOCKET"] = str(self.folder / "notify")
            self.start_daemon()
            self.assertEqual(manager.recv(100), b"READY=1")


class Endings(DaemonTest):
    def test_a_stopped_run_gives_its_card_back_until_it_is_continued(self):
        card = self.add()
        self.start_daemon()
        process = self.start_governing()
        os.killpg(process.pid, signal.SIGSTOP)
        self.wait_for_restore()
        self.assertTrue(self.status()["jobs"][0]["silent"])
        os.killpg(process.pid, signal.SIGCONT)
        self.wait_for(card.changed, "governing again")

    def test_a_job_outlives_the_daemon_and_goes_on_with_the_next(self):
        card = self.add(cap_w=280)
        self.start_daemon()
        process = self.start_governing()
        for number, status in ((signal.SIGKILL, -9), (signal.SIGTERM, 0)):
            self.daemon.send_signal(number)
            self.assertEqual(self.daemon.wait(20), status, self.log())
            self.wait_for(lambda: not card.changed() and not self.journal(), "the owner's settings")
            self.wait_for_frames(5)
            self.start_daemon()
            self.wait_for(card.changed, "governing again")
        process.terminate()
        process.wait(20)
        self.assert_restored()
        self.assertEqual(self.output().count("partd is back"), 2)
        self.assertIsNone(self.summary()["gpus"][0]["own_energy_j"])

    def test_what_a_daemon_and_its_guardian_left_is_repaired_at_the_next_start(self):
        card = self.add()
        self.start_daemon()
        self.connect().govern(card, core_mhz=1200)
        self.wait_for(card.changed, "a change")
        self.daemon.send_signal(signal.SIGSTOP)
        self.wait_for_restore()
        self.daemon.send_signal(signal.SIGCONT)
        self.wait_for(card.changed, "governing again")
        (guardian,) = self.guardians(self.daemon)
        os.kill(guardian, signal.SIGSTOP)
        self.daemon.kill()
        os.kill(guardian, signal.SIGKILL)
        self.end(self.daemon)
        self.assertTrue(card.changed())
        self.start_daemon()
        self.assert_restored()

    def test_a_guardian_that_dies_is_replaced(self):
        self.add()
        self.start_daemon()
        self.start_governing()
        (first,) = self.guardians(self.daemon)
        os.kill(first, signal.SIGKILL)
        self.wait_for(lambda: set(self.guardians(self.daemon)) - {first}, "a new guardian")
        self.status()
        self.daemon.kill()
        self.wait_for_restore()

    def test_without_a_guardian_nothing_is_set_until_one_can_be_started(self):
        card = self.add()
        program = shutil.copy(BUILD / "partd", self.folder)
        self.start_daemon(wrapper=("sh", "-c", 'shift; exec "$0" "$@"', program))
        self.connect().govern(card, core_mhz=1200)
        self.wait_for(card.changed, "a change")
        (guardian,) = self.guardians(self.daemon)
        os.chmod(program, 0o644)
        os.kill(guardian, signal.SIGKILL)
        self.wait_for_log("cannot start the guardian")
        self.wait_for_restore()
        os.chmod(program, 0o755)
        self.wait_for(card.changed, "governing again")
        self.assertTrue(self.guardians(self.daemon))

    def test_a_restore_that_fails_is_tried_again_while_other_cards_are_held(self):
        card, other = self.add(), self.add()
        self.start_daemon()
        client = self.connect()
        client.govern(card, core_mhz=1200)
        self.connect().govern(other, core_mhz=1200)
        self.wait_for(lambda: card.changed() and other.changed(), "the changes")
        card.undo_error = GPU_IS_LOST
        self.assertFalse(client.ask("release", card=card.id)["restored"])
        card.undo_error = 0
        self.wait_for(lambda: not card.changed(), "the repair", 30)
        self.wait_for(lambda: self.status()["cards"][0]["mode"] == "closed", "the card's closing")
        self.daemon.terminate()
        self.assertEqual(self.daemon.wait(20), 0, self.log())
        self.assert_restored()

    def test_a_card_that_is_being_opened_at_the_end_is_given_back(self):
        card = self.add(block_s=0.5)
        self.start_daemon("", "--budget", 120)
        self.wait_for(lambda: card.block_s == 0, "the driver to be entered")
        self.daemon.terminate()
        self.assertEqual(self.daemon.wait(20), 0, self.log())
        self.assert_restored()

    def test_a_card_that_hangs_or_fails_holds_up_no_other(self):
        hung, failing, sound = self.add(), self.add(), self.add()
        self.start_daemon()
        self.connect().govern(failing, core_mhz=1200)
        hung.block_s, failing.read_error = 3600, GPU_IS_LOST
        waiting = self.connect()
        waiting.send("claim", card=hung.id, purpose="look")
        self.connect().govern(sound, core_mhz=1200)
        self.wait_for(sound.changed, "the sound card's setting")
        self.wait_for(lambda: any(card["lost"] for card in self.status()["cards"]), "the loss")
        self.assertEqual(waiting.reply()["error"], "timed_out")

    def test_when_idle_it_makes_no_driver_call_and_never_wakes(self):
        card = self.add()
        self.start_daemon()
        self.assertEqual(card.calls, 0)
        self.run_game("--apply", "--", GAME, card.named, "--", "50:5")
        tasks = f"/proc/{self.daemon.pid}/task"
        self.wait_for(lambda: len(os.listdir(tasks)) == 1 and not self.guardians(self.daemon), "rest")

        def activity():
            with open(f"{tasks}/{self.daemon.pid}/status") as status:
                return card.calls, [line for line in status if line.startswith("voluntary")]

        def is_still():
            before = activity()
            time.sleep(1.5)
            return activity() == before

        self.wait_for(is_still, "stillness", 6)
        self.assertEqual(self.status()["cards"][0]["mode"], "closed")


if __name__ == "__main__":
    main()
