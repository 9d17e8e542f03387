"""`part run` holds the rate, saves energy and splits work. The game logs the GPU time that the stand-in
cards would take, so these checks do not depend on how busy the test machine is."""

import csv
import json
import statistics
from itertools import pairwise

from machine import GAME, GPU_IS_LOST, NOT_SUPPORTED, RDNA3, MachineTest, main


def median_interval(frames):
    return statistics.median(b[0] - a[0] for a, b in pairwise(frames))


def median_gpu_ms(frames):
    return 1e3 * statistics.median(frame[1] for frame in frames)


class OneCard(MachineTest):
    def test_holds_the_rate_saves_energy_and_reports_both(self):
        card = self.add()
        summary = self.run_game("--apply", "--trace", "trace.csv", "--", GAME, card.named, "--", "400:15")
        frames = self.frames()
        self.assertAlmostEqual(median_interval(frames), 0.02, delta=0.001)
        self.assertTrue(18 < median_gpu_ms(frames[-100:]) < 21)
        self.assertLess(card.extra_j, 0.8 * 400 * 0.015 * 265)
        self.assertEqual(summary["frames"], 400)
        self.assertAlmostEqual(summary["fps"], 399 / (frames[-1][0] - frames[0][0]), delta=0.2)
        self.assertAlmostEqual(
            summary["energy_j"] / (card.extra_j + 25 * summary["duration_s"]), 1, delta=0.02
        )
        saving = 1 - summary["energy_j"] / (400 * 0.015 * 265 + 25 * summary["duration_s"])
        self.assertAlmostEqual(summary["estimated_saving"], saving, delta=0.08)
        self.assertRegex(
            self.output(), r"400 frames in .* late .*\n.*GPU energy: \d+ J(.|\n)*estimated saving"
        )

        version, *lines = (self.folder / "trace.csv").read_text().splitlines()
        self.assertEqual(version, "# PART trace, version 1")
        rows = list(csv.DictReader(lines))
        self.assertEqual(sum(int(row["frames"]) for row in rows), 400)
        late = rows[-20:-3]
        for column, low, high in (("latency_ms", 18, 21), ("utilization", 0.6, 1.01), ("power_w", 100, 250)):
            self.assertTrue(
                low < statistics.median(float(r[column]) for r in late if r[column]) < high, column
            )
        self.assertEqual({(row["gpu"], row["cap_w"]) for row in late}, {(card.id, "")})

    def test_stops_at_the_knee_and_remembers_it(self):
        card = self.add(knee=0.8)
        command = ("--apply", "--", GAME, card.named, "--")
        self.run_game(*command, "450:7")
        self.assertAlmostEqual(self.values(card, "lock")[-1] / 1950, 0.8, delta=0.08)
        first_run = len(self.values(card, "lock"))
        self.run_game(*command, "120:7")
        for mhz in self.values(card, "lock")[first_run:]:
            self.assertAlmostEqual(mhz / 1950, 0.8, delta=0.08)

    def test_a_damaged_memory_is_set_aside(self):
        card = self.add()
        path = self.state / "models" / card.id / "game.json"
        path.parent.mkdir(parents=True)
        path.write_text('{"format": "part-model", "version": 1, "points": [{"mhz": -4}]}')
        self.run_game("--apply", "--", GAME, card.named, "--", "100:10")
        self.assertIn("learning this card afresh", self.output())
        self.assertGreater(len(json.loads(path.read_text())["points"]), 0)

    def test_a_scene_cut_raises_the_clock_at_once(self):
        card = self.add()
        self.run_game("--apply", "--", GAME, card.named, "--", "250:11", "100:19")
        late = [frame[1] > 0.021 for frame in self.frames()[250:]]
        self.assertTrue(late[0])
        self.assertLess(sum(late), 20)

    def test_a_program_that_only_marks_its_frames_is_governed_too(self):
        self.add()
        self.run_game("--apply", "--", GAME, "0", "--", "300:10")
        self.assertGreater(median_gpu_ms(self.frames()[-50:]), 12)

    def test_without_apply_it_paces_and_advises_but_writes_nothing(self):
        card = self.add()
        summary = self.run_game("--", GAME, card.named, "--", "150:12")
        self.assertAlmostEqual(median_interval(self.frames()), 0.02, delta=0.001)
        self.assertEqual((card.writes, self.state.exists(), summary["applied"]), (0, False, False))
        self.assertRegex(
            self.output(), r"would set a clock ceiling of 1\d{3} MHz(.|\n)*would save roughly [12]\d%"
        )

    def test_the_baseline_policies(self):
        card = self.add()
        for policy in ("static", "limiter", "simple"):
            self.run_game("--apply", "--policy", policy, "--", GAME, card.named, "--", "80:8")
            self.assertEqual(median_interval(self.frames()[-80:]) > 0.015, policy != "static")
            self.assertEqual(min(self.values(card, "cap")) < 300, policy == "simple")
        self.assertEqual(self.writes(card, "lock"), [])


class OutOfReach(MachineTest):
    def test_an_unreachable_target_is_reported_with_the_best_rate(self):
        card = self.add()
        summary = self.run_game("--apply", "--", GAME, card.named, "--", "130:40")
        self.assertEqual(summary["limited_by"], "gpu")
        self.assertAlmostEqual(summary["best_fps"], 25, delta=2.5)
        self.assertIn("out of reach even at full speed", self.output())
        self.assertAlmostEqual(median_gpu_ms(self.frames()), 40, delta=0.1)

    def test_watts_do_not_stay_up_for_a_cpu_bound_program(self):
        card = self.add()
        for name in (card.named, "0"):
            summary = self.run_game("--apply", "--", GAME, "-p", name, "--", "220:10:30")
            self.assertEqual(summary["limited_by"], "cpu")
            self.assertGreater(median_gpu_ms(self.frames()[-100:]), 12)

    def test_speed_comes_back_at_once_when_the_gpu_becomes_the_bottleneck(self):
        card = self.add()
        self.run_game("--apply", "--", GAME, "-p", card.named, "--", "200:8:30", "100:18:2")
        late = [frame[1] > 0.021 for frame in self.frames()[200:]]
        self.assertTrue(late[0])
        self.assertLess(sum(late), 25)

    def test_a_program_that_alternates_cpu_and_gpu_keeps_its_speed(self):
        card = self.add()
        self.run_game("--apply", "--", GAME, card.named, "--", "170:24:10")
        self.assertAlmostEqual(median_gpu_ms(self.frames()[-100:]), 24, delta=0.1)


class SeveralCards(MachineTest):
    def test_unlike_cards_share_by_speed_and_one_that_does_not_pay_rests(self):
        cards = [self.add(speed=2), self.add(speed=0.4), self.add(RDNA3, speed=1.5)]
        names = [card.named for card in cards]
        summary = self.run_game("--apply", "--", GAME, *names, "--", "500:48")
        frames = self.frames()
        for frame in frames:
            self.assertAlmostEqual(sum(frame[2:]), 1, places=3)
        fast, slow, middle = (statistics.median(f[2 + i] for f in frames[-75:]) for i in range(3))
        self.assertTrue(fast > middle > 0.3 and slow == 0, (fast, slow, middle))
        self.assertLess(median_gpu_ms(frames[-75:]), 21)
        self.assertAlmostEqual(summary["energy_j"], sum(gpu["energy_j"] for gpu in summary["gpus"]), places=3)
        self.assertEqual([gpu["energy_source"] for gpu in summary["gpus"]], ["counter", "counter", "power"])

    def test_a_program_with_its_own_split_gets_a_clock_for_each_card(self):
        fast, slow = self.add(speed=2), self.add(speed=1)
        self.run_game("--apply", "--", GAME, "-f", fast.named, slow.named, "--", "450:35")
        self.assertLess(median_gpu_ms(self.frames()[-50:]), 21)
        self.assertGreater(self.values(slow, "lock")[-1], self.values(fast, "lock")[-1] + 100)

    def test_a_card_that_fails_is_dropped_and_the_others_carry_on(self):
        good, bad = self.add(), self.add()
        process = self.start_governing(phases=["9000:18"])
        bad.read_error = GPU_IS_LOST
        self.wait_for(
            lambda: all(f[3] == 0 and f[1] < 0.021 for f in self.frames()[-50:]), "one card to cope"
        )
        process.terminate()
        process.wait(20)
        self.assertEqual([gpu["failed"] for gpu in self.summary()["gpus"]], [False, True])
        self.assertFalse(good.changed())
        self.assertEqual([json.loads(path.read_text())["card"] for path in self.journal()], [bad.id])

    def test_a_card_that_comes_back_is_not_left_slowed_down(self):
        card = self.add()
        self.start_governing()
        card.read_error = GPU_IS_LOST
        self.wait_for(lambda: "carrying on without" in self.output(), "the loss to be seen")
        card.read_error = 0
        self.wait_for_restore()

    def test_a_worker_that_is_no_card_gets_a_share(self):
        card, _ = self.add(), self.add()
        self.run_game("--apply", "--gpu", 0, "--", GAME, card.named, "1=cpu", "--", "250:16")
        self.assertAlmostEqual(self.frames()[-1][3], 0.5, delta=0.05)
        self.assertEqual(self.cards[1].calls, 0)


class Energy(MachineTest):
    def measured_over_true(self, frames=150, **fields):
        card = self.add(**fields)
        summary = self.run_game("--", GAME, card.named, "--", f"{frames}:12")
        self.assertEqual(summary["gpus"][0]["energy_source"], "power")
        return summary["energy_j"] / (card.extra_j + 25 * summary["duration_s"])

    def test_without_a_counter_power_is_integrated(self):
        self.assertAlmostEqual(self.measured_over_true(energy_error=NOT_SUPPORTED), 1, delta=0.15)

    def test_a_frozen_counter_is_not_believed(self):
        self.assertAlmostEqual(self.measured_over_true(counter_scale=0), 1, delta=0.15)
        self.assertIn("stopped moving", self.output())

    def test_with_no_sensor_energy_is_unknown_and_not_zero(self):
        card = self.add(energy_error=NOT_SUPPORTED, power_error=NOT_SUPPORTED)
        summary = self.run_game("--apply", "--", GAME, card.named, "--", "150:12")
        self.assertEqual((summary["energy_j"], summary["energy_complete"]), (None, False))
        self.assertLess(min(self.values(card, "lock")), 1900)


if __name__ == "__main__":
    main()
