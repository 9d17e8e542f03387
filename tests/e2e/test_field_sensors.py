"""Readings that are wrong, coarse or missing, as users of similar tools have reported."""

import errno

from machine import GAME, NOT_SUPPORTED, RDNA3, MachineTest, main, write_tree


class Energy(MachineTest):
    def measure(self, card, frames, *flags):
        """Returns the summary, and its energy over the true one."""
        summary = self.run_game(*flags, "--", GAME, card.named, "--", f"{frames}:12")
        return summary, summary["energy_j"] / (card.extra_j + 25 * summary["duration_s"])

    def test_a_counter_that_disagrees_with_the_power_is_set_aside_and_the_source_is_named(self):
        summary, ratio = self.measure(self.add(counter_scale=187 / 327), 600)
        self.assertEqual(summary["gpus"][0]["energy_source"], "power")
        self.assertIn("disagrees with the power readings", self.output())
        self.assertAlmostEqual(ratio, 1, delta=0.15)

    def test_a_counter_that_moves_in_steps_never_shows_as_no_power(self):
        card = self.add(counter_step_s=0.25)
        summary, ratio = self.measure(card, 250, "--apply")
        self.assertEqual(summary["gpus"][0]["energy_source"], "counter")
        self.assertAlmostEqual(ratio, 1, delta=0.08)
        self.assertLess(min(self.values(card, "lock")), 1700)

    def test_a_card_without_power_leaves_the_others_figures_whole(self):
        cards = [self.add(), self.add(energy_error=NOT_SUPPORTED, power_error=NOT_SUPPORTED)]
        summary = self.run_game("--apply", "--", GAME, "-f", *[card.named for card in cards], "--", "120:20")
        seen, blind = summary["gpus"]
        self.assertEqual((blind["energy_j"], summary["energy_complete"]), (None, False))
        self.assertAlmostEqual(
            seen["energy_j"] / (cards[0].extra_j + 25 * summary["duration_s"]), 1, delta=0.05
        )
        self.assertTrue(all(self.writes(card, "lock") for card in cards))

    def test_a_partitioned_card_counts_once_and_is_not_taken_for_idle(self):
        card = self.add(mig=1)
        self.env["CUDA_VISIBLE_DEVICES"] = ",".join(f"MIG-{card.id}/{part}/0" for part in range(7))
        summary, ratio = self.measure(card, 100)
        self.assertEqual([gpu["utilization"] for gpu in summary["gpus"]], [None])
        self.assertAlmostEqual(ratio, 1, delta=0.05)

    def test_sensors_that_are_busy_for_a_while_are_unknown_and_then_come_back(self):
        card = self.add(RDNA3)
        process = self.start("--trace", "trace.csv", "--", GAME, card.named, "--", "300:10")
        for error, frames in ((0, 25), (errno.EBUSY, 175), (0, 0)):
            card.read_error = error
            self.wait_for_frames(frames)
        self.assertEqual(process.wait(60), 0)
        header, *rows = [line.split(",") for line in (self.folder / "trace.csv").read_text().splitlines()[1:]]
        powers = [row[header.index("power_w")] for row in rows]
        self.assertIn("", powers[10:])
        self.assertGreater(min(float(power) for power in powers if power), 20)
        self.assertTrue(powers[-3])


class Company(MachineTest):
    def test_of_eight_cards_only_the_visible_one_is_called_and_sparingly(self):
        cards = [self.add() for _ in range(8)]
        self.env["CUDA_VISIBLE_DEVICES"] = "5"
        summary = self.run_game("--apply", "--", GAME, cards[5].named, "--", "900:3", fps=200)
        self.assertEqual([card.index for card in cards if card.calls], [5])
        self.assertLess(cards[5].calls, 100 + 50 * summary["duration_s"])

    def test_hip_numbers_count_among_the_cards_that_rocm_shows(self):
        cards = [self.add(RDNA3) for _ in range(3)]
        for card in cards:
            write_tree(card.folder, {"device/unique_id": f"abc{card.index}"})
        for rocr, hip, shown in (
            (None, "1", [1]),
            ("2,0", "0", [2]),
            ("GPU-abc1,2", "1,0", [1, 2]),
            ("1", "1", []),
        ):
            self.env |= {"HIP_VISIBLE_DEVICES": hip} | ({"ROCR_VISIBLE_DEVICES": rocr} if rocr else {})
            self.assertEqual([card["index"] for card in self.devices()], shown)

    def test_a_virtual_card_with_no_sensors_gets_an_explanation_and_is_still_paced(self):
        card = self.add(vgpu_guest=1, energy_error=NOT_SUPPORTED, power_error=NOT_SUPPORTED)
        self.assertIn("vGPU guest; run PART on the host", self.part("devices").stdout)
        summary = self.run_game("--", GAME, card.named, "--", "50:5")
        self.assertEqual((summary["energy_j"], summary["gpus"][0]["utilization"]), (None, None))
        self.assertLess(summary["fps"], 51)


if __name__ == "__main__":
    main()
