"""`part record` on stand-in cards."""

import csv
import json
import signal
import subprocess
import time

from machine import BUILD, GAME, NOT_SUPPORTED, RDNA3, MachineTest, main

OUTPUTS = ("--out", "trace.csv", "--summary", "summary.json")


def parse(text):
    return list(csv.DictReader(text.split("\n")[1:-1]))


def idle_energy_j(card, rows):
    """A total takes two readings, so on a busy machine the first rows may have only the power."""
    first = next(row for row in rows if row["energy_j"])
    before_j = card.idle_w * (float(first["time_s"]) - float(rows[0]["time_s"]))
    return before_j + float(rows[-1]["energy_j"]) - float(first["energy_j"])


class RecordTest(MachineTest):
    def setUp(self):
        super().setUp()
        self.env["PART_READ_ONLY"] = "1"
        self.trace = self.folder / "trace.csv"

    def tearDown(self):
        super().tearDown()
        self.assertEqual([card.writes for card in self.cards], [0] * len(self.cards))
        self.assertFalse(self.state.exists())

    def rows(self, card):
        rows = parse(self.trace.read_text()) if self.trace.exists() else []
        return [row for row in rows if row["gpu"] == card.id]

    def record(self, *words, status=0):
        result = self.part("record", *OUTPUTS, *words)
        self.assertEqual(result.returncode, status, result.stderr)
        return result

    def test_every_card_is_recorded_for_the_duration(self):
        cards = [self.add(idle_w=40, energy_error=NOT_SUPPORTED), self.add(RDNA3, idle_w=15)]
        result = self.record("--duration", 2)
        summary = self.summary()
        for card, found in zip(cards, summary["gpus"], strict=True):
            self.assertGreaterEqual(float(self.rows(card)[-1]["time_s"]), 2)
            self.assertEqual({row["frames"] for row in self.rows(card)}, {""})
            self.assertEqual((found["id"], found["peak_power_w"]), (card.id, card.idle_w))
            self.assertAlmostEqual(found["energy_j"], idle_energy_j(card, self.rows(card)), delta=0.1)
        self.assertIn("peak 15 W; temperature 51 C, peak 51 C", result.stderr)
        self.assertIsNone(summary["exit_status"])
        (report,) = json.loads(self.part("report", "--json", "trace.csv").stdout)["traces"]
        self.assertAlmostEqual(report["energy_j"], summary["energy_j"], delta=0.1)

    def test_a_signal_ends_it_with_the_trace_whole(self):
        other, card = self.add(), self.add()
        for number in (signal.SIGINT, signal.SIGTERM):
            process = self.launch("record", "--gpu", 1, *OUTPUTS)
            self.wait_for(lambda: self.rows(card), "a row")
            process.send_signal(number)
            self.assertEqual(process.wait(30), 0, self.output())
            self.assertTrue(self.trace.read_text().endswith(",\n"))
            self.assertEqual(self.rows(other), [])
            self.trace.unlink()

    def test_a_sleeping_card_is_left_alone_until_it_wakes(self):
        sleeper, awake = self.add(), self.add(RDNA3)
        self.set_asleep(sleeper)
        self.launch("record", *OUTPUTS)
        self.wait_for(lambda: self.rows(awake), "a row")
        self.assertEqual((sleeper.calls, self.rows(sleeper)), (0, []))
        self.assertIn("is asleep", self.output())
        self.set_asleep(sleeper, False)
        self.wait_for(lambda: any(row["power_w"] for row in self.rows(sleeper)), "the woken card's power")

    def test_frames_go_to_the_cards_that_drew_them(self):
        idle, card = self.add(), self.add()
        for name in (card.named, card.index):
            self.record("--", "sh", "-c", f"{GAME} {name} -- 40:10 pause:2; exit 7", status=7)
            self.assertEqual(sum(int(row["frames"] or 0) for row in self.rows(card)), 40)
            self.assertEqual({row["frames"] for row in self.rows(idle)}, {""})
            self.assertEqual(
                [self.summary()[key] for key in ("frames", "late_frames", "exit_status")], [40, None, 7]
            )

    def test_opengl_frames_are_counted_unless_hooks_are_off(self):
        self.env["STANDIN_GL_UUID"] = self.add().id.removeprefix("GPU-").replace("-", "")
        game = "--", BUILD / "tests/gl-game", 100, "gpu:6", "cpu:12", "look-up"
        self.record(*game)
        self.assertTrue(0 < self.summary()["frames"] <= 100, self.summary())
        self.record("--no-hooks", *game)
        self.assertIsNone(self.summary()["frames"])

    def test_frames_that_no_card_drew_are_counted_until_the_recording_ends(self):
        card = self.add()
        self.record("--", GAME, "0=cpu", "--", "40:10")
        self.assertEqual({row["frames"] for row in self.rows(card)}, {""})
        self.assertEqual(self.summary()["frames"], 40)
        times_s = [frame[0] for frame in self.frames()]
        self.assertAlmostEqual(self.summary()["fps"] * (times_s[-1] - times_s[0]) / 39, 1, delta=0.2)
        self.record("--duration", 0.1, "--", GAME, "0=cpu", "--", "1:1", "pause:2", "39:1")
        self.assertIn(self.summary()["frames"], (None, 1))

    def test_the_default_name_is_never_another_recordings(self):
        self.add()
        moments = (time.localtime(time.time() + ahead_s) for ahead_s in range(-2, 120))
        taken = {self.folder / time.strftime("part-%Y%m%d-%H%M%S.csv", moment) for moment in moments}
        for path in taken:
            path.write_text("earlier")
        result = self.part("record", "--duration", 0.1)
        self.assertEqual({path.read_text() for path in taken}, {"earlier"})
        (made,) = self.folder.glob("part-*-2.csv")
        self.assertIn(made.name, result.stderr)

    def test_standard_output_holds_the_trace_alone(self):
        self.add()
        script = "echo step 3; sleep 0.3; echo step 8; sleep 0.3"
        result = self.part("record", "--out", "-", "--progress", "step ([0-9]+)", "--", "sh", "-c", script)
        self.assertTrue(result.stdout.startswith("# PART trace, version 1\n"))
        self.assertNotIn("step", result.stdout)
        self.assertIn("step 8", result.stderr)
        self.assertIn("work: 8", result.stderr)
        self.assertTrue({row["work"] for row in parse(result.stdout)} <= {"", "3.000", "8.000"})

    def test_a_reader_that_leaves_ends_it(self):
        self.add()
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        with subprocess.Popen([BUILD / "part", "record", "--out", "-"], env=self.env, **pipes) as process:
            self.addCleanup(process.kill)
            process.stdout.readline()
            process.stdout.close()
            self.assertEqual(process.wait(30), 1)
            self.assertIn(b"cannot write standard output", process.stderr.read())

    def test_a_program_outlives_the_duration_and_gets_signals(self):
        self.add()
        process = self.launch("record", *OUTPUTS, "--duration", 0.3, "--", "sleep", 100)
        self.wait_for(lambda: "the program runs on" in self.output(), "the recording's end")
        whole = self.trace.read_text()
        process.send_signal(signal.SIGTERM)
        self.assertEqual(process.wait(30), 128 + signal.SIGTERM)
        self.assertEqual(self.trace.read_text(), whole)
        self.assertGreaterEqual(float(parse(whole)[-1]["time_s"]), 0.3)

    def test_bad_input_costs_no_earlier_trace(self):
        self.trace.write_text("earlier")
        self.assert_refused(self.part("record", *OUTPUTS), 2, "no GPU")
        self.add()
        for words, status, phrase in (
            (["--", "./missing"], 127, "missing"),
            (["--gpu", 5], 2, "5"),
            (["--duration", 0], 2, "--duration"),
            (["--progress", "tqdm"], 2, "give a program"),
            (["--summary", "./trace.csv"], 2, "same file"),
            (["--out", "new.csv", "--summary", "./new.csv"], 2, "same file"),
            (["--out", "-", "--summary", "-"], 2, "same file"),
            (["--summary", "no/summary.json"], 2, "no/summary.json"),
        ):
            self.assert_refused(self.part("record", "--out", "trace.csv", *words), status, phrase)
        self.assertEqual(self.trace.read_text(), "earlier")


if __name__ == "__main__":
    main()
