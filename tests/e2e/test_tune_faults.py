"""`part tune` when runs fail, cards refuse, signals come or the command is wrong."""

import os
import signal
from pathlib import Path

from machine import GPU_IS_LOST, JOB, NO_PERMISSION, NOT_SUPPORTED, main, write_tree
from tuning import METRIC, ONCE, WORK, TuningTest, shell

PLAIN = shell(f"[ -e broken ] && exit 9; $JOB 0 -- {WORK} $(cat more 2>/dev/null) & echo $! >pid; wait")


def is_running(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rsplit(") ", 1)[1][0] != "Z"
    except OSError:
        return False


class FailedRuns(TuningTest):
    def test_a_setting_that_fails_is_unstable_and_the_sweep_goes_on(self):
        self.add()
        script = f"""case $SET in
            'lock 1650') echo 'bad luck' >&2; kill -SEGV $$;;
            'lock 1500') trap '' TERM; sleep 100 & echo $! >pid; wait;;
            'lock 1350') echo 'no figure';;
            *) exec $JOB 0 -- {WORK};;
        esac"""
        words = (
            "--core-clocks",
            "1800,1650,1500,1350",
            "--repeats",
            2,
            "--warm-up",
            0,
            "--timeout",
            4,
            "--log",
            "log",
        )
        summary = self.tune("--apply", *words, *METRIC, "--", *shell(script))
        found = {
            trial["core_mhz"]: (trial["status"], trial["runs"], trial["failures"])
            for trial in summary["trials"]
        }
        failed = {1650: ("crashed", 0, 1), 1500: ("timed-out", 0, 1), 1350: ("no-metric", 0, 1)}
        self.assertEqual(found, {None: ("ok", 2, 0), 1800: ("ok", 2, 0)} | failed)
        self.assertEqual(summary["best"]["core_mhz"], 1800)
        self.assertEqual({trial["throughput"] for trial in summary["trials"] if trial["unstable"]}, {None})
        self.assertRegex(self.result.stderr, "unstable: .*Segmentation fault.*bad luck")
        self.assertIn("# core 1350 MHz\nno figure", (self.folder / "log").read_text())
        self.assertFalse(is_running((self.folder / "pid").read_text().strip()))

    def test_a_program_that_stops_working_ends_the_sweep_and_can_be_retried(self):
        self.add()
        write_tree(self.folder, {"job.sh": f"[ -e down ] && exit 1; touch $1; exec {JOB} 0 -- {WORK}"})
        words = (
            "--apply",
            "--caps",
            "250,200,150",
            *ONCE,
            *METRIC,
            "--",
            "sh",
            "-c",
            '. "$0" ',
            "./job.sh",
            "down",
        )
        stopped = self.part("tune", *words)
        self.assertEqual((stopped.returncode, len(self.rows())), (1, 3), stopped.stderr)
        self.assertIn("now fails at the default settings", stopped.stderr)
        (self.folder / "down").unlink()
        (self.folder / "down").symlink_to("nowhere/down")  # which touch cannot create
        summary = self.tune("--retry-failed", *words)
        self.assertEqual([trial["status"] for trial in summary["trials"]], ["ok"] * 4)
        write_tree(self.folder, {"job.sh": "exit 7"})
        self.assert_refused(self.part("tune", *words), 2, "status 7")  # an edited script is not resumed

    def test_a_first_run_that_fails_is_bad_input_and_leaves_no_sweep(self):
        self.add()
        write_tree(
            self.folder,
            {
                "old.json": '{"rate": 5}',
                "failed.json": '{"score": -1,\n"status": "failed", "error": "atlas-sim", "wl-scores": {}}',
            },
        )
        for words, phrases in [
            (("--metric", r"speed (\d+)", "--", JOB, 0, "--", "5:10"), ["never matched", "rate 100"]),
            (("--progress", r"epoch (\d+)", "--", JOB, 0, "--", "5:10"), ["never matched"]),
            (("--progress", r"step (\d+)", "--", "echo", "step 1\nstep 2"), ["all at once"]),
            ((*METRIC, "--", "echo", "rate 0"), ["line 1"]),
            ((*METRIC, "--", "echo", "rate 5"), ["give the program more to do"]),
            (("--", *shell("echo no such device >&2; exit 3")), ["status 3", "no such device"]),
            (("--result", "old.json", "--result-key", "rate", "--", "true"), ["old.json", "before this run"]),
            (("--result", "r.json", "--", "cp", "failed.json", "r.json"), ["r.json", "line", "atlas-sim"]),
        ]:
            with self.subTest(words):
                self.assert_refused(self.part("tune", "--apply", *words), 2, *phrases)
                self.assertEqual(list(self.folder.glob("part-tune/*")), [])
        self.assert_restored()


class Interruptions(TuningTest):
    WORDS = ("--apply", "--caps", "200", "--core-clocks", "1500", "--out", "sweep.csv", *ONCE, *METRIC)

    def start_tuning(self, runs):
        """Returns during that run, which lasts until something ends it."""
        self.cards[0].process = 0
        more = self.folder / "more"
        process = self.launch("tune", *self.WORDS, "--timeout", 100, "--", *PLAIN)
        self.wait_for(lambda: len(self.runs()) == runs - 1 and self.cards[0].process, "the run before")
        more.write_text("pause:100")
        self.wait_for(lambda: len(self.runs()) == runs and self.cards[0].process, f"run {runs}")
        more.unlink()
        return process

    def test_settings_come_back_and_the_same_command_resumes(self):
        card = self.add(cap_w=280)
        for runs, kept, number in [(2, 1, signal.SIGINT), (4, 2, signal.SIGKILL)]:
            process = self.start_tuning(runs)
            self.assertTrue(card.changed())
            process.send_signal(number)
            self.assertEqual(process.wait(20), -number)
            self.wait_for(lambda: not card.changed() and not self.journal(), "the owner's settings")
            self.wait_for(
                lambda: not is_running((self.folder / "pid").read_text().strip()), "the program's end"
            )
            self.assertEqual(len(self.rows("sweep.csv")), kept)
        card.process = 0
        self.assertIn("the same command resumes", self.output())
        with open(self.folder / "sweep.csv", "a") as sweep:
            sweep.write("Stand-in 0,sh,200,15")
        (self.folder / "broken").touch()
        failed = self.part("tune", *self.WORDS, "--", *PLAIN)
        self.assertEqual((failed.returncode, len(self.rows("sweep.csv"))), (2, 2), failed.stderr)
        (self.folder / "broken").unlink()
        summary = self.tune(*self.WORDS, "--", *PLAIN)
        self.assertEqual((summary["resumed_runs"], len(summary["trials"]), len(self.runs())), (2, 4, 8))
        narrow = self.tune("--apply", "--caps", 200, "--out", "sweep.csv", *ONCE, *METRIC, "--", *PLAIN)
        self.assertEqual([trial["core_mhz"] for trial in narrow["trials"]], [None, None])
        self.assertEqual(len(self.rows("sweep.csv")), 4)

        before = (self.folder / "sweep.csv").read_text()
        other = shell(f"exec $JOB 0 -- {WORK}:0.5")
        self.assert_refused(
            self.part("tune", *self.WORDS, "--", *other), 2, "sweep.csv, line 3", "another command"
        )
        self.tune("--apply", "--out", "sweep.csv", "--fresh", "--trials", 1, *ONCE, "--", *other)
        self.assertEqual((self.folder / "sweep.csv.1").read_text(), before)
        self.assertEqual(len(self.rows("sweep.csv")), 1)

    def test_a_run_that_a_stop_disturbed_is_done_again(self):
        card = self.add()
        process = self.start_tuning(2)
        for runs, number in [(3, signal.SIGTSTP), (4, signal.SIGSTOP)]:
            process.send_signal(number)
            os.waitpid(process.pid, os.WUNTRACED)
            self.wait_for_restore()
            (self.folder / "more").write_text("pause:100")
            process.send_signal(signal.SIGCONT)
            self.wait_for(lambda runs=runs: len(self.runs()) == runs, "the run's repeat")
            self.assertTrue(card.changed())
            self.assertEqual(len(self.rows("sweep.csv")), 1)
        process.terminate()
        self.assertEqual(process.wait(20), 128 + signal.SIGTERM)
        self.assert_restored()

    def test_a_card_that_fails_ends_the_sweep_with_its_trials_kept(self):
        card = self.add()
        process = self.start_tuning(2)
        card.read_error = GPU_IS_LOST
        self.assertEqual(process.wait(20), 1)
        self.assertIn("has failed", self.output())
        self.wait_for(lambda: not self.guardians(process), "the guardian's exit")
        card.read_error = 0
        self.assertEqual(self.part("restore").returncode, 0)
        self.assert_restored()
        self.assertEqual([row["status"] for row in self.rows("sweep.csv")], ["ok", "crashed"])

    def test_a_new_cap_from_the_owner_ends_the_sweep_and_stays(self):
        card = self.add()
        process = self.start_tuning(2)
        card.cap_w = 180
        self.assertEqual(process.wait(20), 1)
        self.assertIn("someone changed the cap", self.output())
        self.assertEqual((card.cap_w, card.ceiling_mhz, len(self.rows("sweep.csv"))), (180, 0, 1))


class Cards(TuningTest):
    def test_a_search_does_without_a_control_that_is_refused_or_ignored(self):
        self.add(ignores_lock=1, memory_w=60, memory_error=NOT_SUPPORTED)
        summary = self.tune("--apply", "--trials", 3, *ONCE, *METRIC, "--", *PLAIN)
        measured = [trial for trial in summary["trials"] if trial["runs"]]
        self.assertEqual([(trial["core_mhz"], trial["mem_mhz"]) for trial in measured], [(None, None)] * 3)
        self.assertLess(summary["best"]["power_limit_w"], 290)
        self.assertFalse(any(trial["unstable"] for trial in summary["trials"]))

    def test_a_cap_that_is_lower_than_the_card_can_go_is_still_measured(self):
        self.add(cap_floor_mhz=1200)
        summary = self.tune("--apply", "--caps", 100, *ONCE, *METRIC, "--", JOB, 0, "--", "260:10")
        self.assertEqual([trial["status"] for trial in summary["trials"]], ["ok", "ok"])
        self.assertRegex(self.result.stderr, r"draws 14\d W under a cap of 100 W")

    def test_work_that_begins_late_is_found_among_several_cards(self):
        self.add(), self.add()
        summary = self.tune(*ONCE, *METRIC, "--", *shell(f"sleep 2.2; $JOB 1 -- {WORK}"))
        self.assertEqual(summary["gpu"], "Stand-in 1")

    def test_what_a_card_cannot_do_is_refused_before_any_run(self):
        card = self.add()
        for words, status, phrase in [
            (("--caps", "150,50"), 2, "50 W is outside what PART may set on this card: 100 to 300 W"),
            (("--core-clocks", "120%"), 2, "2340 MHz (from a percentage) is outside"),
            (("--sweep", "memory"), 1, "no lower memory clock"),
            (("--whole-machine",), 1, "--host-watts"),
        ]:
            self.assert_refused(self.part("tune", "--apply", *words, "--", *PLAIN), status, phrase)
        card.cap_error = card.lock_error = NO_PERMISSION
        self.assert_refused(self.part("tune", "--apply", "--", *PLAIN), 1, "sudo")
        self.assertEqual(self.runs(), [])
        self.assert_restored()

    def test_unlike_cards_are_tuned_one_at_a_time(self):
        self.add(), self.add()
        self.assert_refused(
            self.part("tune", "--apply", "--", JOB, 0, 1, "--", WORK), 1, "--gpu 0 and --gpu 1"
        )
        self.assert_refused(self.part("tune", "--", "sleep", 0.5), 1, "not seen on any GPU")
        self.assert_restored()


class BadInput(TuningTest):
    def test_each_mistake_is_named_with_nothing_run_or_changed(self):
        card = self.add()
        write_tree(self.folder, {"notes.csv": "a,b\n1,2", "part-tune/job-1a2b3c4d.csv": "trials"})
        (self.folder / "link").symlink_to("part-tune/job-1a2b3c4d.csv")
        for words, phrase in [
            (("--metric", "rate ([0-9"), "pattern"),
            (("--metric", "rate"), "group"),
            ((*METRIC, "--progress", "tqdm"), "only one of"),
            (("--result-key", "a"), "needs --result"),
            (("--sweep", "voltage"), "cap, core or memory"),
            (("--sweep", "cap", "--trials", 5), "--steps"),
            (("--steps", 5), "--sweep"),
            (("--caps", "high"), "not 'high'"),
            (("--objective", "slowdown"), "--slowdown 5%"),
            (("--slowdown", "0.05"), "could mean"),
            (("--out", "a", "--summary", "a"), "same file"),
            (("--out", "a", "--profile", "./a"), "--out and --profile name the same file"),
            (("--out", "a.csv", "--workload", "w", "--summary", "a_w.profile.json"), "same file"),
            (("--profile", "./part-tune/job-1a2b3c4d.csv"), "--profile could overwrite trials"),
            (("--summary", "part-tune/unborn.csv"), "--summary could overwrite trials"),
            (("--log", "link"), "--log could overwrite trials"),
            (("--out", "nowhere/a.csv"), "create its folder"),
            (("--replay", "notes.csv"), "give none"),
        ]:
            with self.subTest(words):
                self.assert_refused(self.part("tune", "--apply", *words, "--", *PLAIN), 2, phrase)
        self.assert_refused(self.part("tune", "--apply"), 2, "give a program")
        self.assert_refused(self.part("tune", "--apply", "--", "no-such-program"), 2, "PATH")
        self.assert_refused(
            self.part("tune", "--apply", "--", *PLAIN, env=self.env | {"PART_READ_ONLY": "1"}),
            2,
            "PART_READ_ONLY",
        )
        self.assertEqual((card.writes, self.runs()), (0, []))
        self.assert_refused(
            self.part("tune", "--apply", "--out", "notes.csv", "--fresh", "--", *PLAIN), 2, "notes.csv"
        )
        self.assertEqual((self.folder / "notes.csv").read_text(), "a,b\n1,2\n")


if __name__ == "__main__":
    main()
