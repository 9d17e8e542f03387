"""`part run` as a command: bad input, exit statuses, which cards it takes, and sudo."""

import os
import pwd
import shutil
import subprocess
import sys
import unittest

from machine import BUILD, GAME, NO_PERMISSION, NOT_SUPPORTED, RDNA3, MachineTest, main

TOUCH = ("--", "touch", "frames")


class BadInput(MachineTest):
    def test_each_mistake_gets_one_message_and_changes_nothing(self):
        card = self.add()
        mistakes = {
            ("--fps", "0"): "from 0.1 to 2000",
            ("--fps", "-60"): "'-60'",
            ("--fps", "nan"): "'nan'",
            ("--fps", "60fps"): "'60fps'",
            (): "give a target",
            ("--fps", 60, "--turbo"): "unknown option '--turbo'",
            ("--fps", 60, "--app"): "unknown option '--app'",
            ("--fps", 60, "--gpu", "GPU-nope"): "names no card",
            ("--fps", 60, "--policy", "oracle"): "choose part, simple",
            ("--fps", 60, "--control", "fans"): "auto, clocks or caps",
            ("--fps", 60, "--summary", "absent/summary.json"): "absent/summary.json",
            ("--fps", 60, "--trace", "."): "names a folder",
            ("--fps", 60, "--trace", "x", "--summary", "x"): "same file",
        }
        for words, cause in mistakes.items():
            with self.subTest(words):
                self.assert_refused(self.part("run", "--apply", *words, *TOUCH), 125, cause)
        self.assert_refused(self.part("run", "--fps", 60), 125, "give a program")
        self.assert_refused(self.part("walk"), 2, "unknown command 'walk'")
        self.assertEqual((card.writes, self.state.exists()), (0, False))

    def test_apply_is_refused_when_read_only(self):
        card = self.add()
        self.env["PART_READ_ONLY"] = "1"
        self.assert_refused(self.part("run", "--fps", 60, "--apply", *TOUCH), 125, "PART_READ_ONLY")
        self.assertEqual(card.writes, 0)

    def test_apply_needs_a_card_that_it_may_control(self):
        command = ("run", "--fps", 60, "--apply", *TOUCH)
        self.assert_refused(self.part(*command), 125, "none was found")
        card = self.add(cap_error=NO_PERMISSION, lock_error=NO_PERMISSION)
        self.assert_refused(self.part(*command), 125, "Insufficient Permissions", "sudo")
        card.cap_error = card.lock_error = NOT_SUPPORTED
        self.assert_refused(self.part(*command), 125, "no clock ceiling", "no power cap")
        self.assertEqual((card.writes, self.journal()), (0, []))


class Program(MachineTest):
    def test_exit_statuses_follow_env(self):
        self.add()
        (self.folder / "plain").write_text("")
        (self.folder / "trace.csv").write_text("an earlier trace")
        command = ("run", "--fps", 60, "--apply")
        self.assert_refused(self.part(*command, "--trace", "trace.csv", "--", "./absent"), 127, "./absent")
        self.assert_refused(self.part(*command, "--", "./plain"), 126, "Permission denied")
        self.assertEqual((self.folder / "trace.csv").read_text(), "an earlier trace")
        self.assertEqual(self.part(*command, "--", "sh", "-c", "exit 7").returncode, 7)
        self.assertEqual(self.part(*command, "--", "sh", "-c", "kill -9 $$").returncode, 137)

    def test_the_program_keeps_standard_output_and_inherits_nothing_else(self):
        self.add()
        command = ("run", "--fps", 60, "--apply", "--trace", "t", "--")
        self.assertEqual(self.part(*command, "sh", "-c", "ls /proc/$$/fd").stdout.split(), ["0", "1", "2"])
        result = self.part(*command, "grep", "SigBlk", "/proc/self/status")
        self.assertEqual(result.stdout.split(), ["SigBlk:", "0" * 16])
        self.assertIn("no frames", result.stderr)

    def test_frames_arrive_through_launchers_and_from_one_program_after_another(self):
        card = self.add()
        launcher = "import subprocess, sys\nfor _ in range(2): subprocess.run(sys.argv[1:], close_fds=True)"
        summary = self.run_game(
            "--apply", "--", sys.executable, "-c", launcher, GAME, card.named, "--", "50:8"
        )
        self.assertEqual(summary["frames"], 100)
        self.assert_restored()

    def test_with_no_gpu_it_still_paces(self):
        self.add()
        self.env["CUDA_VISIBLE_DEVICES"] = ""
        summary = self.run_game("--", GAME, "0", "--", "40:1")
        self.assertEqual((summary["energy_j"], summary["frames"]), (None, 40))
        self.assertLess(summary["fps"], 51)

    def test_without_a_governor_every_libpart_call_is_harmless(self):
        first, second = self.add(), self.add()
        for variables in ({}, {"PART_CHANNEL": "nobody-listens"}):
            command = [GAME, first.named, second.named, "--", "5:1"]
            subprocess.run(command, env=self.env | variables, cwd=self.folder, check=True)
        self.assertEqual([frame[2:] for frame in self.frames()], [[1, 1]] * 10)

    def test_libpart_and_part_stay_light(self):
        def needs(name):
            dump = subprocess.run(["objdump", "-p", BUILD / name], capture_output=True, text=True, check=True)
            names = {line.split()[1] for line in dump.stdout.splitlines() if "NEEDED" in line}
            return {name for name in names if "san.so" not in name and not name.startswith("ld-")}

        self.assertEqual(needs("libpart.so"), {"libc.so.6"})
        self.assertNotRegex(" ".join(needs("part")), "embree|vulkan|mpi|nvidia")

    @unittest.skipUnless(os.geteuid() == 0, "only root can stand in for sudo")
    def test_under_sudo_the_program_and_its_files_are_the_users(self):
        card, user = self.add(), pwd.getpwnam("nobody")
        (self.folder / "cards").chmod(0o666)
        for name in (GAME, BUILD / "libpart.so.0", self.env["LD_PRELOAD"]):
            shutil.copy(name, self.folder)
        self.env |= {"SUDO_UID": str(user.pw_uid), "SUDO_GID": str(user.pw_gid)}
        self.env |= {
            "LD_LIBRARY_PATH": str(self.folder),
            "LD_PRELOAD": str(self.folder / "libstandin-sysfs.so"),
        }
        script = f"echo $(id -u) $(id -G) $HOME > who; exec ./game {card.named} -- 60:10"
        summary = self.run_game("--apply", "--trace", "trace.csv", "--", "sh", "-c", script)
        self.assertEqual((self.folder / "who").read_text(), f"{user.pw_uid} {user.pw_gid} {user.pw_dir}\n")
        self.assertGreater(summary["gpus"][0]["writes"], 1)
        for name in ("summary.json", "trace.csv"):
            self.assertEqual((self.folder / name).stat().st_uid, user.pw_uid)
        (self.folder / "frames").unlink()
        self.assert_refused(self.part("run", "--fps", 60, "--trace", self.state / "t", *TOUCH), 125, "denied")


class WhichCards(MachineTest):
    def governed(self, *words):
        before = [card.settings() for card in self.cards]
        (self.folder / "writes").write_text("")
        summary = self.run_game("--apply", *words, "--", "130:10")
        self.assertEqual([card.settings() for card in self.cards], before)
        moved = [c.index for c in self.cards if any(text != "cap 300" for _, text in self.writes(c))]
        return moved, [gpu["id"] for gpu in summary["gpus"]]

    def test_only_the_card_that_the_program_names(self):
        _, used = self.add(), self.add()
        self.assertEqual(self.governed("--", GAME, used.named), ([1], [used.id]))

    def test_else_the_card_on_which_it_has_a_process(self):
        _, nvidia, _, amd = self.add(), self.add(), self.add(RDNA3), self.add(RDNA3)
        launcher = ("--", "sh", "-c", '"$@"; true', "sh", GAME)
        self.assertEqual(self.governed(*launcher, "1"), ([1], [nvidia.id]))
        self.assertEqual(self.governed(*launcher, "3"), ([3], [amd.id]))

    def test_a_card_busy_with_other_work_is_left_alone_unless_named(self):
        busy, _ = self.add(foreign_utilization=0.6), self.add()
        self.assertEqual(self.governed("--", GAME, busy.named)[0], [])
        self.assertIn("busy with other work", self.output())
        self.assertEqual(self.governed("--gpu", 0, "--", GAME, busy.named)[0], [0])

    def test_the_only_card_is_not_taken_from_another_process_or_tenant(self):
        card = self.add()
        for card.process, card.mig in ((1, 0), (0, 1)):
            self.assert_refused(self.part("run", "--fps", 60, "--apply", *TOUCH), 125, "busy", "--gpu 0")
        self.assertEqual(card.writes, 0)

    def test_a_sleeping_card_is_governed_once_the_program_has_woken_it(self):
        card = self.add()
        self.set_asleep(card)
        self.start("--apply", "--", GAME, card.named, "--", "9000:10")
        self.wait_for_frames(30)
        self.assertEqual(card.calls, 0)
        self.set_asleep(card, False)
        self.wait_for(lambda: 0 < card.ceiling_mhz < 1900, "governing to begin")


if __name__ == "__main__":
    main()
