"""--budget and --max-temp. Power is taken from the stand-in cards' own books, and every check is one that a
busy test machine can only help: it slows the game, which then draws less."""

import json
import statistics
import time

from machine import GAME, NOT_SUPPORTED, MachineTest, main

HEAVY = "100000:18"  # nine tenths of one card at 50 fps, which is about 260 W


class Limits(MachineTest):
    def wait_for_note(self, phrase):
        self.wait_for(lambda: phrase in self.output(), phrase, 60)

    def power_w(self, frames=15):
        """Of all cards, over the next two seconds and so many frames more."""
        from_s, from_j = time.monotonic(), sum(card.extra_j for card in self.cards)
        time.sleep(2)
        self.wait_for_frames(frames)
        used_j = sum(card.extra_j for card in self.cards) - from_j
        return used_j / (time.monotonic() - from_s) + sum(card.idle_w for card in self.cards)

    def test_a_budget_lowers_clocks_and_is_named_as_the_cause(self):
        cards = [self.add(), self.add(speed=0.7)]
        self.start("--apply", "--budget", 220, "--", GAME, *[c.named for c in cards], "--", "100000:32")
        self.wait_for_note("the budget of 220 W holds the rate under 50 fps")
        self.wait_for_frames(60)
        self.assertLess(self.power_w(), 1.05 * 220)
        self.wait_for(lambda: any(mhz < 1700 for mhz in self.values(cards[0], "lock")), "a lower clock")
        self.assertEqual(self.output().count("holds the rate"), 1)

    def test_pacing_alone_holds_it_for_a_program_that_names_no_gpu(self):
        card = self.add()
        self.start("--budget", 150, "--", GAME, 0, "--", HEAVY)
        self.wait_for_note("the budget of 150 W holds")
        self.assertLess(self.power_w(), 1.05 * 150)
        self.assertEqual(card.writes, 0)

    def test_a_budget_under_idle_power_is_said_once_and_the_program_goes_on(self):
        self.start("--budget", 10, "--", GAME, self.add().named, "--", HEAVY)
        self.wait_for_note("the budget of 10 W cannot be met, as the cards draw 2")
        self.wait_for_frames(2)
        self.assertEqual(self.output().count("the budget of"), 1, self.output())

    def test_missing_readings_are_reported(self):
        card = self.add(**dict.fromkeys(("energy_error", "power_error", "temperature_error"), NOT_SUPPORTED))
        self.start("--budget", 150, "--max-temp", 70, "--", GAME, card.named, "--", HEAVY)
        self.wait_for_note(f"{card.id} reports no power, so --budget goes by an estimate for it")
        self.wait_for_note(f"{card.id} reports no temperature, so --max-temp cannot be held for it")
        self.assertLess(self.power_w(), 1.05 * 150)

    def test_work_leaves_a_card_that_is_too_hot(self):
        hot, cool = self.add(extra_c=45), self.add()
        self.start("--max-temp", 75, "--", GAME, hot.named, cool.named, "--", "100000:14")
        self.wait_for_frames(20)

        def hot_share():
            return statistics.mean(frame[2] for frame in self.frames()[-20:])

        self.wait_for(lambda: hot_share() < 0.1, "the work to move", 60)

    def test_heat_is_named_as_the_cause(self):
        self.start("--max-temp", 50, "--", GAME, self.add().named, "--", HEAVY)
        self.wait_for_note("the limit of 50 C holds the rate under 50 fps")
        self.assertLess(self.power_w(2), 200)


class Compare(MachineTest):
    def compare(self, *words):
        (self.folder / "load.csv").write_text("frame_ms\n" + "10\n11\n" * 400)
        return self.part("compare", "--load", "load.csv", "--fps", 40, "--demand", 0.9, *words)

    def test_the_limits_can_be_tried_in_the_simulator(self):
        result = json.loads(self.compare("--budget", 500, "--max-temp", 80, "--json").stdout)
        self.assertEqual((result["budget_w"], result["max_temp_c"]), (500, 80))
        self.assertEqual(set(result["policies"]), {"limiter", "simple", "paper", "part"})
        for figures in result["policies"].values():
            self.assertTrue(400 < figures["worst_second_w"] < 510 and figures["peak_temperature_c"] < 80)
        table = self.compare("--budget", 500, "--policy", "part").stdout
        self.assertRegex(table, r"budget 500 W(.|\n)*worst second +hottest\npart +\d+\.\d W +\d+\.\d C")

    def test_a_policy_that_cannot_keep_them_is_refused(self):
        self.assert_refused(self.compare("--budget", 500, "--policy", "static"), 2, "static", "--budget")


if __name__ == "__main__":
    main()
