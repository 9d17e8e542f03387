"""`part run --slowdown` against the stand-in cards."""

import os
import re
import signal
import sys
from pathlib import Path

from batch_run import STEPS, TOUCH, BatchTest
from machine import GAME, JOB, NOT_SUPPORTED, RDNA3, main

GOVERN = ("--apply", "--slowdown", "15%")
ENDLESS = "100000:10"


class Governing(BatchTest):
    def start_slowed(self, *flags, cards=(0,), phases=(ENDLESS,)):
        process = self.start_run(*GOVERN, *flags, "--", JOB, *cards, "--", *phases)
        self.wait_for(lambda: all(self.cards[i].changed() for i in cards), "a first change", 60)
        return process

    def test_saves_energy_within_the_slowdown_and_reports_it(self):
        card = self.add()
        summary = self.run_to_end(*GOVERN, *STEPS, "--", JOB, 0, "--", "1000:10")
        *steps, rate = self.printed().splitlines()
        self.assertEqual(steps, [f"step {n}" for n in range(1, 1001)])
        slower = 1 - float(rate.split()[1]) / 100
        saved = 1 - (card.extra_j + 25 * card.busy_s) / (10 * 290)
        self.assertTrue(0.03 < slower < 0.17, slower)
        self.assertGreater(saved, 0.04)
        self.assertAlmostEqual(summary["estimated_slowdown"], slower, delta=0.03)
        self.assertAlmostEqual(summary["estimated_saving"], saved, delta=0.05)
        self.assertAlmostEqual(summary["work_per_s"], float(rate.split()[1]), delta=3)
        self.assertEqual((summary["work"], summary["target_slowdown"]), (1000, 0.15))
        for key in ("target_fps", "policy", "frames", "fps", "late_frames", "profile"):
            self.assertIsNone(summary[key], key)
        self.assertLess(summary["gpus"][0]["ceiling_mhz"], 1900)
        self.assertRegex(self.output(), r"1000 units in (.|\n)*estimated against full speed: .*% less energy")
        rows = self.trace()
        self.assertLessEqual({"measuring", "saving"}, {row["activity"] for row in rows})
        self.assertGreater(float(rows[-2]["work"]), 900)

    def test_silence_gets_full_speed_until_progress_resumes(self):
        card = self.add()
        job = f"{JOB} 0 -- {ENDLESS}"
        until = "until [ -e {} ]; do sleep 0.05; done".format
        script = f"{job} & {until('quiet')}; kill $!; {until('again')}; exec {job}"
        process = self.start_run(*GOVERN, *STEPS, "--", "sh", "-c", script)
        self.wait_for(card.changed, "a first change", 60)
        (self.folder / "quiet").touch()
        rhythm = re.compile(r",saving\n(.|\n)*,waiting\n")
        self.wait_for(lambda: rhythm.search((self.folder / "trace.csv").read_text()), "the pause to show")
        self.wait_for_restore()
        (self.folder / "again").touch()
        self.wait_for(card.changed, "governing to resume", 60)
        self.assertGreaterEqual(self.stop(process)["stalls"], 1)

    def test_caps_are_used_where_clocks_are_refused(self):
        card = self.add(lock_error=NOT_SUPPORTED)
        process = self.start_slowed(*STEPS)
        self.assertLess(card.cap_w, 290)
        self.assertEqual(self.stop(process)["gpus"][0]["control"], "caps")

    def test_only_the_cards_of_the_job_are_governed(self):
        _, idle, _ = self.add(), self.add(), self.add(speed=1.3)
        process = self.start_slowed(*STEPS, cards=(0, 2))
        self.assertEqual(len(self.stop(process)["gpus"]), 2)
        self.assertEqual(self.values(idle, "lock"), [])

    def test_libpart_amounts_count_as_work(self):
        self.add(RDNA3)
        summary = self.stop(self.start_slowed(phases=("report:amounts", ENDLESS)))
        self.assertAlmostEqual(summary["work"] / 2.5, len(self.printed().splitlines()), delta=2)
        self.assertEqual((summary["work_unit"], summary["frames"]), ("units", None))

    def test_frames_count_as_work_and_the_cards_that_they_name_share_it(self):
        cards = self.add(), self.add()
        process = self.start_run(*GOVERN, "--", GAME, *[card.named for card in cards], "--", "100000:20")
        self.wait_for(lambda: all(card.changed() for card in cards), "a first change", 60)
        summary = self.stop(process)
        self.assertEqual((summary["work_unit"], summary["work"]), ("frames", summary["frames"]))
        self.assertEqual(self.frames()[-1][2:], [0.5, 0.5])

    def test_the_card_comes_back_when_part_is_suspended_or_killed_and_the_output_flows_on(self):
        card = self.add()
        process = self.start_slowed(*STEPS)
        process.send_signal(signal.SIGTSTP)
        self.wait_for_restore()
        self.wait_for(lambda: ") T " in Path(f"/proc/{process.pid}/stat").read_text(), "part to stop")
        os.killpg(process.pid, signal.SIGCONT)
        self.wait_for(card.changed, "governing to resume", 60)
        process.kill()
        self.wait_for_restore()
        size = len(self.printed())
        self.wait_for(lambda: len(self.printed()) > size + 200, "more output")

    def test_a_signal_that_the_program_outlives_gets_full_speed_for_a_while(self):
        card = self.add()
        script = f"trap '' USR1; exec {JOB} 0 -- {ENDLESS}"
        process = self.start_run(*GOVERN, *STEPS, "--", "sh", "-c", script)
        self.wait_for(card.changed, "a first change", 60)
        process.send_signal(signal.SIGUSR1)
        rhythm = re.compile(r",(measuring|saving)\n(.*,waiting\n){10}")
        self.wait_for(lambda: rhythm.search((self.folder / "trace.csv").read_text()), "the wait to show")
        self.wait_for(card.changed, "governing to resume", 60)


class Watching(BatchTest):
    def test_work_from_before_a_checkpoint_is_not_counted(self):
        self.add()
        script = "for n in 0 1 2 3 4; do echo step 5000$n; sleep 0.2; done"
        summary = self.run_to_end("--slowdown", "5%", *STEPS, "--", "sh", "-c", script)
        self.assertIn(summary["work"], range(1, 5))

    def test_a_pattern_that_matches_two_counters_gets_a_hint(self):
        self.add()
        script = "for n in 1 2 3 4 5 6 7 8 9; do echo step 10$n; echo step $n; sleep 0.1; done"
        summary = self.run_to_end(*GOVERN, *STEPS, "--", "sh", "-c", script)
        self.assertIsNone(summary["estimated_slowdown"])
        self.assertIn("two counters", self.output())

    def test_without_apply_nothing_is_written_or_estimated(self):
        card = self.add()
        summary = self.run_to_end("--slowdown", "15", "--", JOB, 0, "--", "report:frames", "250:10")
        self.assertEqual((card.writes, self.state.exists(), summary["work"]), (0, False, 250))
        self.assertEqual((summary["estimated_slowdown"], summary["estimated_saving"]), (None, None))
        self.assertIn("only watches", self.output())

    def test_a_pattern_that_never_matches_is_reported_and_no_figure_is_made_up(self):
        card = self.add()
        process = self.start_run(*GOVERN, "--progress", r"epoch (\d+)", "--", JOB, 0, "--", ENDLESS)
        self.wait_for(lambda: "staying at full speed" in self.output(), "a note", 60)
        summary = self.stop(process)
        self.assertRegex(self.output(), r"no progress in .* ran at full speed: .*step \d+")
        self.assertEqual(self.values(card, "lock"), [])
        for key in ("work", "work_per_s", "estimated_slowdown", "estimated_saving"):
            self.assertIsNone(summary[key], key)

    def test_output_and_exit_status_arrive_unchanged(self):
        self.add()
        script = r"""import os
os.write(1, b"step 1\rstep 2\r\n\x1b[1mplain\x00" + b"x" * 200000 + b"\nstep 7")
os.write(2, b"step 3 of the errors\n")
raise SystemExit(9)"""
        process = self.start_run(*GOVERN, *STEPS, "--", sys.executable, "-c", script)
        self.assertEqual(process.wait(60), 9)
        wanted = b"step 1\rstep 2\r\n\x1b[1mplain\x00" + b"x" * 200000 + b"\nstep 7"
        self.assertEqual((self.folder / "printed").read_bytes(), wanted)
        self.assertTrue(self.output().startswith("step 3 of the errors\n"), self.output())

    def test_without_a_pattern_the_streams_are_not_touched(self):
        self.add()
        self.run_to_end(*GOVERN, "--", "readlink", "/proc/self/fd/1")
        self.assertEqual(self.printed().strip(), str(self.folder / "printed"))
        self.assertIn("give --progress", self.output())

    def test_each_mistake_gets_one_message_and_starts_nothing(self):
        card = self.add()
        (self.folder / "mine").write_text("precious")
        mistakes = {
            ("--slowdown", "fast"): "'fast'",
            ("--slowdown", "5%", "--progress", "step ([0-9"): "step ([0-9",
            ("--slowdown", "5%", "--fps", 60): "only one target",
            ("--fps", 60, *STEPS): "--progress cannot go with --fps",
            ("--fps", 60, "--host-watts", 100): "only with --slowdown",
            ("--slowdown", "5%", "--policy", "paper"): "only with --fps",
            ("--slowdown", "5%", "--measure"): "go only with --fps",
            ("--fps", 60, "--max-temp", 70, "--policy", "static"): "cannot hold",
            ("--fps", 60, "--budget", 200, "--measure"): "measure without them",
            STEPS: "give a target",
            ("--fps", 60, "--weights", "mine", "--trace", "./mine"): "--trace and --weights name the same",
            ("--fps", 60, "--weights", "mine", "--summary", "mine"): "--summary and --weights name the same",
        }
        for words, cause in mistakes.items():
            with self.subTest(words):
                self.assert_refused(self.part("run", "--apply", *words, *TOUCH), 125, cause)
        self.assertEqual((card.writes, (self.folder / "mine").read_text()), (0, "precious"))


if __name__ == "__main__":
    main()
