"""`part run --measure` on stand-in cards, whose true energy follows from each frame's GPU time."""

import csv
import itertools
import math
import signal
import statistics

from machine import GAME, GPU_IS_LOST, NOT_SUPPORTED, MachineTest, main

FPS, WORK_S = 25, 0.02
SIDES = "governed", "limiter"


def work_joules(card, gpu_s):
    """Above idle, for one frame, by the stand-in's own formulas."""
    clock = 0.9 / (gpu_s / WORK_S - 0.1)
    voltage = (1 + 1.2 * max(0, clock - card.knee)) / (1 + 1.2 * (1 - card.knee))
    return gpu_s * (card.busy_w - card.idle_w) * (0.2 + 0.8 * clock * voltage**2)


def mean_work_joules(card, period):
    """For each frame of a period's rows."""
    drawn = [(int(row["frames"]), float(row["latency_ms"]) / 1e3) for row in period if row["latency_ms"]]
    frames = sum(count for count, _ in drawn)
    return sum(count * work_joules(card, gpu_s) for count, gpu_s in drawn) / frames


class MeasureTest(MachineTest):
    def start_measuring(self, *flags):
        game = [GAME, *[card.named for card in self.cards], "--", f"100000:{1000 * WORK_S}"]
        return self.start("--apply", "--measure", *flags, "--trace", "trace.csv", "--", *game, fps=FPS)

    def rows(self, activity=None, card=0):
        path = self.folder / "trace.csv"
        rows = csv.DictReader(path.read_text().split("\n")[1:-1] if path.exists() else [])
        return [r for r in rows if r["gpu"] == self.cards[card].id and activity in (None, r["activity"])]

    def pairs(self):
        """The rows of each pair that ran its course, by side."""
        pairs, pair = [], {}
        for activity, rows in itertools.groupby(self.rows(), lambda row: row["activity"]):
            if activity in SIDES:
                pair[activity] = list(rows)
            elif activity != "settling":
                pair = {}
            elif len(pair) == len(SIDES):
                pairs.append(pair)
                pair = {}
        return pairs

    def wait_on_trace(self, condition, what, seconds=120):
        """The trace is read again only when it has grown."""
        path, sizes = self.folder / "trace.csv", set()

        def met():
            size = path.stat().st_size if path.exists() else 0
            return size not in sizes and not sizes.add(size) and condition()

        self.wait_for(met, what, seconds)

    def finish(self, process):
        process.send_signal(signal.SIGTERM)
        process.wait(30)
        self.assert_restored()
        return self.summary()["measured"]

    def test_the_saving_is_the_cards_true_one(self):
        card = self.add(delay_s=0.4)
        process = self.start_measuring()
        self.wait_on_trace(lambda: len(self.pairs()) >= 3, "three pairs")
        measured = self.finish(process)
        self.assertTrue(all(row["ceiling_mhz"] == "" for row in self.rows("limiter")))
        self.assertGreater(float(self.rows("settling")[0]["time_s"]), 7.9)
        self.assertIsNone(self.summary()["estimated_saving"])
        self.assertNotIn("estimated", self.output())
        self.assertTrue(any(row["ceiling_mhz"] for row in self.rows("governed")))
        self.assertGreaterEqual(measured["pairs"], 3)
        true_j = {}
        for side in SIDES:
            work_j = statistics.mean(mean_work_joules(card, pair[side]) for pair in self.pairs())
            true_j[side] = work_j + card.idle_w / measured[side]["fps"]
            self.assertAlmostEqual(measured[side]["joules_per_frame"] / true_j[side], 1, delta=0.07)
        self.assertAlmostEqual(measured["saving"], 1 - true_j["governed"] / true_j["limiter"], delta=0.08)
        self.assertTrue(measured["saving_low"] < measured["saving"] < measured["saving_high"])
        self.assertEqual(measured["verdict"], "saving" if measured["saving_low"] > 0 else "inconclusive")
        self.assertIn(f"{math.ceil(1000 * measured['saving_high']) / 10:.1f}%", self.output())
        self.assertIn(f"limiter:  {measured['limiter']['power_w']:.1f} W", self.output())

    def test_the_limiter_paces_even_if_the_policy_does_not(self):
        self.add()
        process = self.start_measuring("--policy", "static")
        self.wait_on_trace(lambda: len(self.rows("limiter")) >= 20, "a limiter period")
        self.finish(process)
        rates = [float(row["fps"]) for row in self.rows("limiter") if row["fps"]]
        self.assertLess(statistics.median(rates), 1.5 * FPS)

    def test_a_failed_card_ends_the_measuring(self):
        card = self.add()
        process = self.start_measuring()
        self.wait_on_trace(lambda: self.rows("settling"), "the first pair")
        card.read_error = GPU_IS_LOST
        self.wait_for(lambda: "carrying on without this card" in self.output(), "the card's failure")
        self.wait_on_trace(lambda: self.rows()[-1]["activity"] == "waiting", "the pair's end")
        self.wait_for_frames(10)
        card.read_error = 0
        measured = self.finish(process)
        self.assertEqual((measured["verdict"], measured["saving"]), ("unmetered", None))
        self.assertGreaterEqual(measured["pairs_left_out"], 1)

    def test_a_short_run_gives_no_figure(self):
        card = self.add()
        summary = self.run_game("--apply", "--measure", "--", GAME, card.named, "--", "20:5")
        self.assertEqual(summary["measured"]["verdict"], "too_short")
        self.assertEqual({summary["measured"][key] for key in ("saving", "saving_low", "governed")}, {None})
        self.assertIn("too short to measure a saving: 0 of the 3 pairs", self.output())

    def test_a_card_without_a_meter_gives_no_figure(self):
        card = self.add(energy_error=NOT_SUPPORTED, power_error=NOT_SUPPORTED)
        summary = self.run_game("--apply", "--measure", "--", GAME, card.named, "--", "20:5")
        self.assertEqual(summary["measured"]["verdict"], "unmetered")
        self.assertIn("no saving was measured", self.output())

    def test_other_runs_measure_nothing(self):
        summary = self.run_game("--", GAME, self.add().named, "--", "5:5")
        self.assertEqual([summary[key] for key in ("measured", "budget_w", "max_temp_c")], [None] * 3)

    def test_the_summary_says_how_long_a_budget_held_the_rate(self):
        summary = self.run_game("--budget", 60, "--", GAME, self.add().named, "--", "70:10")
        self.assertEqual((summary["budget_w"], summary["held_by_heat_s"]), (60, None))
        self.assertTrue(1 <= summary["held_by_budget_s"] <= summary["duration_s"], summary)
        self.assertIn("the budget of 60 W held the rate down", self.output())


if __name__ == "__main__":
    main()
