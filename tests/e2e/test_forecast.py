"""`part forecast`, on loads generated here and on the recorded scenes that training leaves out."""

import json
import math
import random
import statistics

from machine import GAME, ROOT, MachineTest, main


def noisy(levels, noise=0.02, seed=1):
    chance = random.Random(seed)
    return [round(level * chance.lognormvariate(0, noise), 5) for level in levels]


def average_error(actual, gain):
    value, errors = actual[0], []
    for block in actual[1:]:
        errors.append(abs(value / block - 1))
        value += gain * (block - value)
    return statistics.mean(errors)


class Forecast(MachineTest):
    def forecast(self, costs, *words):
        (self.folder / "load.csv").write_text("frame_ms\n" + "".join(f"{ms}\n" for ms in costs))
        result = self.part("forecast", "load.csv", *words)
        self.assertEqual(result.returncode, 0, result.stderr)
        return result

    def rows(self, costs, *words):
        return [tuple(map(float, row.split(","))) for row in self.forecast(costs, *words).stdout.split()[1:]]

    def score(self, costs, *words):
        return json.loads(self.forecast(costs, "--json", *words).stdout)

    def test_prints_a_row_for_each_whole_block_and_the_baselines_beside_it(self):
        costs = noisy([12] * 304)
        result = self.forecast(costs, "--block", 5)
        self.assertEqual(result.stdout.split()[0], "actual_ms,predicted_ms")
        rows = self.rows(costs, "--block", 5)
        self.assertEqual(len(rows), 60)
        self.assertTrue(math.isnan(rows[0][1]))
        for index, (actual, predicted) in enumerate(rows[1:], 1):
            self.assertAlmostEqual(actual, statistics.mean(costs[5 * index : 5 * index + 5]), 4)
            self.assertAlmostEqual(predicted, 12, delta=0.5)
        actual = [row[0] for row in rows]
        own_error = statistics.mean(abs(predicted / real - 1) for real, predicted in rows[1:])
        self.assertRegex(result.stderr, rf"GRU +{own_error:.2%}")
        self.assertRegex(result.stderr, rf"repeating the last block +{average_error(actual, 1):.2%}")
        best = min(average_error(actual, gain / 200) for gain in range(1, 201))
        self.assertAlmostEqual(
            self.score(costs, "--block", 5)["error"]["block_average"] / best, 1, delta=0.01
        )

    def test_a_forecast_knows_nothing_of_its_own_block_or_later_ones(self):
        costs = noisy([10] * 600)
        whole, changed = self.rows(costs), self.rows(costs[:300] + [3 * ms for ms in costs[300:]])
        self.assertEqual([row[1] for row in whole[1:51]], [row[1] for row in changed[1:51]])
        self.assertAlmostEqual(changed[51][1] / 30, 1, delta=0.15)

    def test_the_unit_makes_no_difference(self):
        costs = noisy([10 + i / 100 for i in range(600)])
        for slow, quick in zip(self.rows([ms * 500 for ms in costs])[1:], self.rows(costs)[1:], strict=True):
            self.assertAlmostEqual(slow[1] / quick[1] / 500, 1, delta=1e-3)

    def test_a_ramp_is_foreseen_and_a_hitch_is_not_followed(self):
        ramp = self.score(noisy([10 * math.exp(0.3 * math.sin(i / 60)) for i in range(1500)], 0.003))["error"]
        self.assertLess(ramp["gru"], 0.5 * ramp["block_average"])
        self.assertLess(ramp["gru"], 0.7 * ramp["frame_average"])
        costs = noisy([10] * 600)
        costs[298] = 40
        self.assertAlmostEqual(self.rows(costs)[50][1], 10, delta=0.4)

    def test_the_upper_quantile_covers_its_share_of_calm_and_of_wild_frames(self):
        for noise in (0.01, 0.2):
            costs = noisy([10] * 6000, noise)
            uppers = [row[2] for row in self.rows(costs, "--upper")]
            below = statistics.mean(ms <= uppers[i // 6] for i, ms in enumerate(costs) if i >= 6)
            self.assertAlmostEqual(below, 0.95, delta=0.025)
            self.assertAlmostEqual(self.score(costs)["below_upper"], below, 3)

    def test_it_beats_the_baselines_on_scenes_left_out_of_training(self):
        for scene in ("gallery", "forest"):
            result = self.part("forecast", ROOT / f"data/loads/{scene}.csv", "--json")
            error = json.loads(result.stdout)["error"]
            self.assertLess(error["gru"], 0.97 * min(error["last_block"], error["block_average"]), scene)

    def test_a_trace_gives_the_cost_at_full_speed_whatever_the_clock_was(self):
        card = self.add()
        self.run_game("--apply", "--trace", "trace.csv", "--", GAME, card.named, "--", "250:14")
        self.assertLess(min(self.values(card, "lock")), 1600)
        result = self.part("forecast", "trace.csv", "--block", 1, "--json")
        self.assertIn("is a trace", result.stderr)
        costs = [block["actual_ms"] for block in json.loads(result.stdout)["blocks"]]
        self.assertAlmostEqual(statistics.median(costs), 14, delta=1.2)

    def test_bad_input_is_named(self):
        trace = "time_s,gpu,latency_ms,share,core_mhz\n"
        for text, words, phrase in (
            ("frame_ms\n1\n2\n", [], "needs two blocks of 6"),
            ("frame_ms\n1\nslow\n", [], "line 3"),
            ("fps\n60\n", [], "frame_ms"),
            ("frame_ms\n1\n2\n", ["--block", 0], "--block"),
            (f"# PART trace, version 2\n{trace}", [], "newer PART"),
            (f"{trace}0.1,a,5,7,900\n", [], "share"),
            (f"{trace}0.1,,5,1,900\n", [], "names no gpu"),
            (f"{trace}0.1,a,,0,900\n", [], "no frames"),
        ):
            (self.folder / "bad.csv").write_text(text)
            self.assert_refused(self.part("forecast", "bad.csv", *words), 2, phrase)
        self.assert_refused(self.part("forecast"), 2, "give a file")


if __name__ == "__main__":
    main()
