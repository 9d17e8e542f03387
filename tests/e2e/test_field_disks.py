"""A disk that is full or read-only: a real one, small, in this process's own mount namespace."""

import contextlib
import ctypes
import json
import os
import signal
import subprocess
import unittest

from machine import GAME, RDNA3, MachineTest, main

CLONE_NEWNS = 0x20000


def mount(*words):
    return subprocess.run(["mount", *map(str, words)], capture_output=True, check=False).returncode == 0


@unittest.skipUnless(
    ctypes.CDLL(None).unshare(CLONE_NEWNS) == 0 and mount("--make-rprivate", "/"), "mounting needs root"
)
class Disk(MachineTest):
    def setUp(self):
        super().setUp()
        self.state.mkdir()
        self.assertTrue(mount("-t", "tmpfs", "-o", "size=256k", "small", self.state))
        self.addCleanup(subprocess.run, ["umount", "--lazy", self.state], check=True)
        self.cards_used = [self.add().named, self.add(RDNA3).named]

    def fill(self):
        with open(self.state / "filler", "ab", buffering=0) as filler, contextlib.suppress(OSError):
            while filler.write(bytes(4096)):
                pass

    def assert_only_watching_works(self, cause):
        play = ("--", GAME, *self.cards_used, "--", "30:10")
        self.assert_refused(self.part("run", "--fps", 50, "--apply", *play), 125, cause, str(self.state))
        self.assertEqual(self.run_game(*play)["frames"], 30)
        self.assertEqual([card.writes for card in self.cards], [0, 0])

    def test_with_a_full_disk_nothing_is_set(self):
        self.fill()
        self.assert_only_watching_works("No space left")
        self.assertEqual(list(self.state.glob("journal/*")), [])

    def test_with_a_read_only_state_folder_nothing_is_set(self):
        self.assertTrue(mount("-o", "remount,ro", self.state))
        self.assert_only_watching_works("Read-only file system")

    def test_a_disk_that_fills_meanwhile_costs_the_trace_and_not_the_program_or_the_cards(self):
        process = self.start_governing("--trace", self.state / "trace.csv", phases=["250:20"])
        self.fill()
        process.wait(60)
        self.assertEqual(len(self.frames()), 250)
        self.assertRegex(self.output(), "trace.csv.*No space left")
        self.assert_restored()
        self.assertEqual(self.part("report", "--json", self.state / "trace.csv").returncode, 0)

    def test_the_guardian_restores_from_a_full_disk(self):
        process = self.start_governing(phases=["5000:20"])
        self.fill()
        os.killpg(process.pid, signal.SIGKILL)
        self.wait_for_restore()
        self.wait_for(lambda: not self.journal(), "an empty journal")

    def test_cards_are_restored_from_a_disk_that_has_turned_read_only(self):
        process = self.start_governing(phases=["5000:20"])
        for guardian in self.guardians(process):
            os.kill(guardian, signal.SIGSTOP)
            self.addCleanup(os.kill, guardian, signal.SIGKILL)
        os.killpg(process.pid, signal.SIGKILL)
        process.wait()
        self.assertTrue(mount("--bind", "-o", "ro", self.state, self.state))
        self.addCleanup(subprocess.run, ["umount", "--lazy", self.state], check=True)
        result = self.part("restore")
        self.assertEqual([card.changed() for card in self.cards], [False, False], result.stderr)
        self.assertIn("Read-only file system", result.stderr)

    def test_a_report_that_does_not_fit_leaves_the_earlier_one(self):
        page = self.state / "page.html"
        page.write_text("earlier")
        (self.folder / "load.csv").write_text("frame_ms\n" + "10\n" * 500)
        self.fill()
        result = self.part("compare", "--load", "load.csv", "--fps", 30, "--json", "--report", page)
        self.assertNotEqual(result.returncode, 0)
        self.assertIn("No space left", result.stderr)
        self.assertTrue(json.loads(result.stdout)["policies"])
        self.assertEqual((page.read_text(), len(list(self.state.iterdir()))), ("earlier", 2))


if __name__ == "__main__":
    main()
