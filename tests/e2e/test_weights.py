"""Weight files, and what the controller does with them. Every energy figure is simulated."""

import json
import math
import statistics

from machine import GAME, MachineTest, main
from test_compare import CompareTest, make_load
from weight_files import BUILT_IN, read_weights, write_overflowing, write_weights


class Files(CompareTest):
    def setUp(self):
        super().setUp()
        self.write_load(make_load([(600, 10)]))
        self.path = self.folder / "my.weights"

    def assert_weights_refused(self, *phrases):
        self.assert_refused(
            self.part("forecast", "load.csv", "--weights", "my.weights"), 2, "my.weights", *phrases
        )

    def test_a_file_written_from_the_manuals_description_is_the_same_as_the_built_in_one(self):
        write_weights(self.path, *read_weights())
        self.assertEqual(
            self.compare("--policy", "part,paper", "--weights", "my.weights"),
            self.compare("--policy", "part,paper"),
        )

    def test_any_damage_is_refused(self):
        data = BUILT_IN.read_bytes()
        for at in (20, len(data) // 2, len(data) - 1):
            self.path.write_bytes(data[:at] + bytes([data[at] ^ 1]) + data[at + 1 :])
            self.assert_weights_refused("damaged", "checksum")
            self.path.write_bytes(data[:at])
            self.assert_weights_refused("damaged", "checksum")
        for other in (b"", b"frame_ms\n1\n"):
            self.path.write_bytes(other)
            self.assert_weights_refused("not a PART weight file")
        self.path.write_bytes(b"part-checkpoint 1\n" + data)
        self.assert_weights_refused("not a PART weight file", "'part-checkpoint'", "--resume")

    def test_a_sound_file_for_another_part_is_refused(self):
        first, about, arrays = read_weights()
        write_weights(self.path, "part-weights 2", about, arrays)
        self.assert_weights_refused("version 2", "newer PART")
        write_weights(self.path, first, about, arrays | {"paper": arrays["paper"][1:]})
        self.assert_weights_refused("not as long")
        write_weights(self.path, first, about, arrays | {"paper": [math.nan, *arrays["paper"][1:]]})
        self.assert_weights_refused("not finite")
        about["arrays"][0]["layout"] = "gru 8-64"
        write_weights(self.path, first, about, arrays)
        self.assert_weights_refused("'forecaster' does not match", "gru 8-64")
        about["arrays"][0]["name"] = "other"
        write_weights(self.path, first, about, arrays)
        self.assert_weights_refused("no 'forecaster'")

    def test_a_report_never_replaces_the_weights(self):
        write_weights(self.path, *read_weights())
        words = ["--load", "load.csv", "--fps", 40, "--weights", "my.weights", "--report", "./my.weights"]
        self.assert_refused(self.part("compare", *words), 2, "overwrite the weights")

    def test_a_run_with_damaged_weights_never_starts(self):
        card = self.add()
        self.path.write_bytes(BUILT_IN.read_bytes()[:-9])
        result = self.part(
            "run", "--fps", 50, "--apply", "--weights", "my.weights", "--", GAME, card.named, "--", "9:1"
        )
        self.assert_refused(result, 125, "damaged")
        self.assertEqual(self.writes(card), [])


class Pieces(CompareTest):
    def setUp(self):
        super().setUp()
        self.write_load(make_load([(900, 10), (500, 7), (600, 11)]))

    def figures(self, *words, policy="part"):
        return self.compare("--policy", policy, *words)[policy]

    def test_each_choice_of_pieces_is_its_own_controller_and_holds_the_target(self):
        default, watts = self.figures(), set()
        self.assertEqual(default, self.figures("--forecast", "gru", "--margin", "ppo"))
        for forecast in ("gru", "plain", "average", "none"):
            for margin in ("ppo", "plain"):
                figures = self.figures("--forecast", forecast, "--margin", margin)
                self.assertTrue(figures["late"] < 0.03 and figures["fps"] > 39.6, (forecast, margin, figures))
                watts.add(figures["power_w"])
        self.assertEqual(len(watts), 8)
        for option in ("--forecast", "--margin"):
            self.assert_refused(
                self.part("compare", "--load", "load.csv", "--fps", 40, option, "x"), 2, option
            )

    def test_a_result_that_is_not_a_number_leaves_the_plain_controller_in_charge(self):
        plain = self.figures("--forecast", "plain", "--margin", "plain")
        write_overflowing(self.folder / "bad", "forecaster")
        self.assertEqual(self.figures("--weights", "bad")["power_w"], plain["power_w"])
        self.assert_refused(self.part("forecast", "load.csv", "--weights", "bad"), 2, "not numbers")
        for network, policy in (("margin", "part"), ("paper", "paper")):
            write_overflowing(self.folder / "bad", network)
            words = ["--policy", policy, "--weights", "bad", "--control", "clocks", "--json"]
            result = self.part("compare", "--load", "load.csv", "--fps", 40, *words)
            self.assertIn("plain controller took over", result.stderr)
            self.assertIs(json.loads(result.stdout)["policies"][policy]["learned_failed"], True)
            self.assertAlmostEqual(
                json.loads(result.stdout)["policies"][policy]["power_w"] / plain["power_w"], 1, delta=0.02
            )

    def test_the_guard_holds_the_rate_under_the_rashest_margin(self):
        first, about, arrays = read_weights()
        write_weights(self.folder / "rash", first, about, arrays | {"margin": [-1.0] * len(arrays["margin"])})
        self.assertGreater(self.figures("--weights", "rash")["fps"], 39.6)

    def test_the_guard_steps_in_when_every_other_frame_is_heavy(self):
        self.write_load([1, 100] * 1000)
        self.assertLess(self.figures("--demand", 0.45, "--margin", "plain")["late"], 0.1)

    def test_the_paper_policy_lowers_the_caps_when_it_can_and_keeps_the_rate_when_it_cannot(self):
        self.write_load(make_load([(2000, 10)], noise=0.02))
        light, heavy = (
            self.compare("--policy", "paper,limiter", "--cards", "rtx3090", "--demand", d)
            for d in (0.7, 0.96)
        )
        self.assertLess(light["paper"]["power_w"], 0.93 * light["limiter"]["power_w"])
        self.assertGreater(heavy["paper"]["fps"], 39.2)


class Live(MachineTest):
    def test_the_paper_policy_keeps_the_cap_within_a_fifth_of_the_default_and_under_the_owners(self):
        card = self.add(cap_w=285)
        self.run_game("--apply", "--policy", "paper", "--", GAME, card.named, "--", "250:10")
        caps = self.values(card, "cap")
        self.assertTrue(240 <= min(caps) < 250 and max(caps) <= 285, caps)
        self.assertEqual(self.writes(card, "lock"), [])
        self.assert_restored()

    def test_a_run_says_once_that_it_fell_back_and_goes_on_saving(self):
        card = self.add()
        write_overflowing(self.folder / "bad", "forecaster")
        self.run_game("--apply", "--weights", "bad", "--", GAME, card.named, "--", "300:15")
        self.assertEqual(self.output().count("the plain controller takes over"), 1)
        self.assertTrue(0.018 < statistics.median(frame[1] for frame in self.frames()[-80:]) < 0.021)
        self.assert_restored()


if __name__ == "__main__":
    main()
