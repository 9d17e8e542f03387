"""partd's configuration file and its systemd unit, against the real partd."""

import os
import re
import signal
import socket
import subprocess
import urllib.request

from batch_run import TOUCH, BatchTest
from daemon import DaemonTest
from machine import BUILD, GAME, RDNA3, ROOT, main, write_tree

SHORT_GAME = ("--", GAME, "--", "3:1")


class File(DaemonTest, BatchTest):
    def check_config(self, *words):
        return self.part("--config", self.config, *words, executable=BUILD / "partd")

    def test_a_bad_file_stops_partd_and_names_its_line(self):
        self.write_config("[limits]\nbudget_w = 300\n\n[cards]\nmin_core_mhz = fast")
        self.assert_refused(self.check_config(), 2, "partd.conf: line 5", "min_core_mhz", "'fast'")
        self.assertFalse(self.socket.exists())

    def test_a_bad_reload_changes_nothing_and_a_good_one_takes_effect(self):
        card = self.add()
        self.start_daemon("[profile all]\nfps = 50\n[cards]\nmin_core_mhz = 1600")
        self.start_run("--apply", "--", GAME, card.named, "--", "9000:10")
        self.wait_for(card.changed, "a first change")
        self.assertFalse(self.reload("[profile all]\nfps = 30\n[cards]\n[crads]"))
        self.assertIn("partd.conf: line 4: unknown section", self.log())
        self.wait_for_frames(25)
        self.assertGreaterEqual(min(self.values(card, "lock")), 1600)
        self.assertIn("using profile all: 50 fps", self.part("run", *SHORT_GAME).stderr)
        self.assertTrue(self.reload("[profile all]\nfps = 30\n[cards]\nmax_core_mhz = 1400"))
        self.wait_for(lambda: 0 < card.ceiling_mhz <= 1400, "the new bound, on the job that is running")
        self.assertIn("using profile all: 30 fps", self.part("run", *SHORT_GAME).stderr)

    def test_partd_s_profiles_come_after_the_user_s(self):
        self.start_daemon("[profile site]\nprogram = game\nfps = 45\nmax_temp_c = 85")
        self.assert_refused(self.part("run", *TOUCH), 125, "give a target")
        self.assertEqual(self.run_to_end("--", "env", *SHORT_GAME[1:])["target_fps"], 45)
        write_tree(self.folder, {"config/part/profiles.conf": "[profile mine]\nfps = 35"})
        summary = self.run_to_end(*SHORT_GAME)
        self.assertEqual((summary["target_fps"], summary["max_temp_c"]), (35, 85))
        self.assertIn("using profile mine, site", self.output())

    def test_the_shipped_file_parses_and_so_do_its_examples(self):
        shipped = re.sub(r"(group =|\[group) part", r"\1 0", (ROOT / "packaging/partd.conf").read_text())
        for text in shipped, re.sub(r"(?m)^#(?=\S)", "", shipped):
            self.write_config(text)
            result = self.check_config("--check")
            self.assertEqual(result.returncode, 0, result.stderr)


def calls_of(name):
    if not name.startswith("@"):
        return {name}
    listing = subprocess.check_output(["systemd-analyze", "syscall-filter", name], text=True)
    return set().union(*map(calls_of, re.findall(r"(?m)^ +([@\w-]+)$", listing)))


def allowed_calls():
    allowed = set()
    for line in re.findall(r"(?m)^SystemCallFilter=(.*)", (ROOT / "packaging/partd.service.in").read_text()):
        calls = set().union(*map(calls_of, line.lstrip("~").split()))
        allowed = allowed - calls if line.startswith("~") else allowed | calls
    return allowed


class Unit(DaemonTest):
    def test_the_filter_allows_every_call_of_a_life_that_ends_in_a_crash(self):
        cards = self.add(), self.add(RDNA3)
        with socket.create_server(("127.0.0.1", 0)) as spare:
            port = spare.getsockname()[1]
        for env in self.env, self.daemon_env:
            env["ASAN_OPTIONS"] += ":detect_leaks=0"  # which cannot work under a tracer
        self.daemon_env["NOTIFY_SOCKET"] = str(self.folder / "notify")
        strace = ("strace", "--follow-forks", "--output-append-mode", f"--output={self.folder}/calls")
        tracer = self.start_daemon(f"[daemon]\ngroup = root\n[metrics]\nport = {port}", wrapper=strace)
        credentials = self.connect().socket.getsockopt(socket.SOL_SOCKET, socket.SO_PEERCRED, 12)
        pid = memoryview(credentials).cast("i")[0]
        run = self.start_governing(cards=cards)
        os.kill(pid, signal.SIGHUP)
        self.wait_for_log("reloaded the config")
        direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        direct.open(f"http://127.0.0.1:{port}/metrics", timeout=20).close()
        os.kill(pid, signal.SIGKILL)
        tracer.wait(30)  # for the guardian too
        self.end(run)
        self.assert_restored()
        self.assertEqual(self.part(*strace[1:], BUILD / "part", "restore", executable="strace").returncode, 0)
        made = set(re.findall(r"(?m)^\d+ +(\w+)\(", (self.folder / "calls").read_text()))
        self.assertLessEqual({"setsid", "accept4", "fsync"}, made)
        self.assertEqual(made - allowed_calls(), set())


if __name__ == "__main__":
    main()
