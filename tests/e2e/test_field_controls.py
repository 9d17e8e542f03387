"""Drivers that refuse, bend or lose settings, as users of similar tools have reported."""

import statistics
import time

from machine import AUTO, BUILD, GAME, MANUAL, NOT_SUPPORTED, NVIDIA, RDNA3, MachineTest, main, write_tree


class Ranges(MachineTest):
    def test_a_minimum_that_the_driver_publishes_and_refuses_is_stepped_back_from(self):
        cards = [self.add(kind, knee=0.3, cap_min_w=240, hidden_min_w=241) for kind in (NVIDIA, RDNA3)]
        process = self.start_governing("--control", "caps", game=["-f"], phases=["9000:16"])
        self.wait_for(lambda: self.output().count("refuses a cap of 240 W") == 2, "both refusals", 40)
        self.wait_for_frames(200)
        self.assertLess(max(card.cap_w for card in cards), 275)
        self.assertEqual(self.output().count("refuses a cap"), 2)
        self.assertNotIn("not using", self.output())
        self.end(process)
        self.assert_restored()

    def test_a_minimum_that_rises_during_the_run_is_read_again(self):
        card = self.add(RDNA3, knee=0.3, cap_min_w=200)
        self.start_governing("--control", "caps", phases=["9000:8"])
        card.cap_min_w = 250
        write_tree(card.folder, {"device/hwmon/hwmon3/power1_cap_min": 250_000_000})
        self.wait_for(lambda: card.cap_w == 250, "the new minimum")
        self.wait_for_frames(100)
        self.assertEqual(card.cap_w, 250)
        self.assertNotIn("not using", self.output())

    def test_the_owners_cap_comes_back_as_nearly_as_a_changed_range_allows(self):
        moved, bent = self.add(), self.add(cap_max_w=300)
        process = self.start_governing("--control", "caps", game=["-f"], phases=["9000:16"])
        moved.cap_max_w, bent.hidden_max_w = 280, 299
        process.terminate()
        process.wait(20)
        self.assertEqual((moved.cap_w, bent.cap_w, self.journal()), (280, 299, []))
        self.assertEqual(self.output().count("the nearest"), 2)

    def test_a_range_that_leaves_the_owners_cap_for_a_while_does_not_lose_it(self):
        card = self.add(cap_w=220)
        process = self.start_governing("--control", "caps", phases=["30:6", "30:12"] * 200)
        card.cap_min_w = 260
        self.wait_for(lambda: card.cap_w == 260, "the nearest cap", 40)
        self.wait_for_frames(25)
        self.assertIn('"cap_w": 220', self.journal()[0].read_text())
        card.cap_min_w = 100
        process.terminate()
        process.wait(20)
        self.assert_restored()

    def test_a_cap_that_reads_zero_is_neither_used_nor_restored(self):
        card = self.add(RDNA3, cap_w=0, cap_min_w=0)
        summary = self.run_game("--apply", "--", GAME, card.named, "--", "100:10")
        self.assertEqual((summary["gpus"][0]["control"], self.writes(card, "power1_cap")), ("clocks", []))
        self.assertIsNone(self.devices()[0]["power_limit_w"])
        self.assert_restored()


class Effects(MachineTest):
    def test_a_clock_that_runs_under_its_lock_still_holds_the_rate(self):
        card = self.add(sag=0.12)
        self.run_game("--apply", "--", GAME, card.named, "--", "350:15")
        self.assertLessEqual(self.values(card, "lock").count(1950), 2)
        self.assertAlmostEqual(
            statistics.median(frame[1] for frame in self.frames()[-100:]), 0.019, delta=0.002
        )

    def test_a_card_that_refuses_the_memory_lock_is_governed_by_its_core(self):
        card = self.add(memory_error=NOT_SUPPORTED, memory_w=40)
        self.run_game("--apply", "--", GAME, card.named, "--", "100:10")
        self.assertLess(min(self.values(card, "lock")), 1900)
        self.assert_restored()

    def test_an_idle_amd_card_is_not_left_in_manual_mode(self):
        card = self.add(RDNA3)
        process = self.start_governing(phases=["100:10", "pause:60"])
        self.wait_for(lambda: card.level == MANUAL, "manual mode")
        self.wait_for(lambda: card.level == AUTO and len(self.frames()) == 100, "automatic mode")
        self.assertIsNone(process.poll())

    def test_the_rate_wins_over_a_utilisation_that_looks_low(self):
        card = self.add(foreign_utilization=-0.5)
        self.run_game("--apply", "--control", "caps", "--", GAME, card.named, "--", "350:16")
        self.assertLess(statistics.median(frame[1] for frame in self.frames()[-100:]), 0.021)


class Clocks(MachineTest):
    def setUp(self):
        super().setUp()
        self.env["LD_PRELOAD"] += f":{BUILD}/tests/libstandin-clocks.so"

    def test_after_a_suspend_a_lock_that_no_reading_shows_missing_is_written_again(self):
        card = self.add()
        process = self.start_governing(phases=["9000:8"])
        self.wait_for(lambda: time.monotonic() - self.writes(card)[-1][0] > 2, "a settled lock", 60)
        mhz = card.ceiling_mhz
        card.earlier_mhz, card.changed_s, card.delay_s = mhz, time.monotonic(), 1000
        card.ceiling_mhz, card.slept_s = 0, 3600
        self.wait_for(lambda: card.ceiling_mhz == mhz, "the same lock", 10)
        self.end(process)
        self.assert_restored()

    def test_jumps_of_the_date_change_neither_the_pace_nor_the_accounts(self):
        card = self.add()
        process = self.start_governing("--trace", "trace.csv", phases=["200:10"])
        for card.wall_jump_s in (86400, -86400):
            self.wait_for_frames(40)
        self.assertEqual(process.wait(60), 0)
        summary, frames = self.summary(), self.frames()
        self.assertAlmostEqual(summary["duration_s"], frames[-1][0] - frames[0][0], delta=2)
        self.assertLess(summary["fps"], 51)
        self.assertAlmostEqual(
            summary["energy_j"] / (card.extra_j + 25 * summary["duration_s"]), 1, delta=0.05
        )
        self.assertEqual(self.part("report", "trace.csv").returncode, 0)
        self.assert_restored()


if __name__ == "__main__":
    main()
