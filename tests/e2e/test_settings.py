"""What is written to each kind of card, and the limits on it."""

import errno
import time
from itertools import pairwise

from machine import (
    APU,
    AUTO,
    GAME,
    I915,
    LOW,
    MANUAL,
    NOT_SUPPORTED,
    POLARIS,
    POLARIS_MHZ,
    POLARIS_MV,
    RDNA3,
    RDNA4,
    XE,
    MachineTest,
    main,
)

OVERDRIVE = "pp_od_clk_voltage"
IN_USE = 19


class Syntax(MachineTest):
    def govern_until(self, lowered, *flags):
        process = self.start_governing(*flags)
        self.wait_for(lowered, "a lower setting")
        process.terminate()
        process.wait(20)
        self.assert_restored()
        self.assertNotIn("not using", self.output())

    def test_rdna3_sets_a_maximum_under_the_owners_and_keeps_the_undervolt(self):
        card = self.add(RDNA3, ceiling_mhz=1800, cap_w=285)
        self.govern_until(lambda: card.ceiling_mhz < 1500)
        self.assertEqual(max(self.values(card, f"{OVERDRIVE} s 1")), 1800)
        self.assertEqual(set(self.values(card, "power1_cap")), {285e6})
        order = [text for _, text in self.writes(card)[-4:]]
        level = "power_dpm_force_performance_level auto"
        self.assertEqual(order, [f"{OVERDRIVE} s 1 1800", f"{OVERDRIVE} c", level, "power1_cap 285000000"])

    def test_rdna4_sets_an_offset_under_the_owners(self):
        card = self.add(RDNA4, ceiling_mhz=-40, level=MANUAL)
        self.govern_until(lambda: card.ceiling_mhz < -300)
        self.assertEqual(max(self.values(card, f"{OVERDRIVE} s")), -40)

    def test_polaris_in_auto_masks_levels_and_writes_no_voltage(self):
        card = self.add(POLARIS, level=AUTO)
        self.govern_until(lambda: card.mask_top < 5)
        self.assertEqual(self.writes(card, OVERDRIVE), [])

    def test_polaris_in_manual_keeps_the_owners_mask_and_uses_only_their_voltages(self):
        card = self.add(POLARIS, level=MANUAL, mask_top=6)
        self.govern_until(lambda: card.level_mhz[7] < 1200)
        pairs = {tuple(map(int, text.split()[1:])) for _, text in self.writes(card, f"{OVERDRIVE} s")}
        self.assertLessEqual(pairs, set(zip(POLARIS_MHZ, POLARIS_MV, strict=True)))

    def test_an_apu_is_put_in_manual_first(self):
        card = self.add(APU)
        self.govern_until(lambda: card.ceiling_mhz < 1600)

    def test_i915_lowers_the_boost_clock_too(self):
        card = self.add(I915, boost_mhz=1800)
        self.govern_until(lambda: card.ceiling_mhz == card.boost_mhz < 1600)
        self.assertEqual(max(self.values(card, "gt_boost_freq_mhz")), 1800)

    def test_xe_sets_its_maximum(self):
        card = self.add(XE)
        self.govern_until(lambda: card.ceiling_mhz < 1600)

    def test_an_intel_cap_goes_back_exactly(self):
        card = self.add(XE, cap_w=290.125)
        self.govern_until(lambda: card.cap_w < 270, "--control", "caps")

    def test_an_amd_cap_falls_in_small_spaced_steps_and_stops_at_a_safe_floor(self):
        card = self.add(POLARIS, knee=0.3, busy_w=250, cap_w=200)
        self.start_governing("--control", "caps", phases=["5000:4"])
        self.wait_for(lambda: card.cap_w == 150, "the floor")
        self.wait_for_frames(75)
        caps = [(0, 200)] + [(at, float(text) / 1e6) for at, text in self.writes(card, "power1_cap")]
        falls = [(b[0] - a[0], a[1] - b[1]) for a, b in pairwise(caps) if b[1] < a[1]]
        self.assertLessEqual(max(step_w for _, step_w in falls), 12)
        self.assertGreater(min(gap_s for gap_s, _ in falls), 0.1)
        self.assertEqual((min(w for _, w in caps), max(w for _, w in caps)), (150, 200))

    def test_a_cap_that_power_does_not_follow_is_taken_back(self):
        self.add(RDNA4, ignores_cap=1, busy_w=450)
        self.start_governing("--control", "caps", phases=["5000:16"])
        self.wait_for(lambda: "not using the power cap: the card draws" in self.output(), "the check")
        self.wait_for_restore()

    def test_a_busy_driver_is_waited_for(self):
        card = self.add(RDNA3)
        self.start_governing(phases=["50:14", "50:18"] * 30)
        self.wait_for(lambda: card.ceiling_mhz < 1950, "a ceiling")
        card.read_error, writes = errno.EBUSY, card.writes
        self.wait_for(lambda: card.writes > writes + 1, "two refused writes")
        card.read_error, stuck_mhz = 0, card.ceiling_mhz
        self.wait_for(lambda: card.ceiling_mhz not in (stuck_mhz, 1950), "governing to go on")
        self.assertNotIn("not using", self.output())


class Nvidia(MachineTest):
    def test_refused_locks_fall_back_to_caps_under_the_owners_and_are_never_reset(self):
        card = self.add(lock_error=NOT_SUPPORTED, cap_w=260, ceiling_mhz=1800)
        summary = self.run_game("--apply", "--", GAME, card.named, "--", "200:10")
        self.assertEqual(summary["gpus"][0]["control"], "caps")
        self.assertEqual(max(self.values(card, "cap")), 260)
        self.assertLess(min(self.values(card, "cap")), 200)
        self.assertEqual(self.writes(card, "reset"), [])
        self.assert_restored()

    def test_an_owners_lock_survives_when_only_caps_are_allowed_or_nothing_is_needed(self):
        card = self.add(ceiling_mhz=1800)
        self.run_game("--apply", "--control", "caps", "--", GAME, card.named, "--", "80:10")
        self.run_game("--apply", "--", "true")
        self.assertEqual(self.writes(card, "lock") + self.writes(card, "reset"), [])

    def test_a_laptop_that_refuses_caps_is_governed_by_clocks(self):
        self.add(cap_error=NOT_SUPPORTED)
        self.start("--apply", "--", GAME, self.cards[0].named, "--", "5000:10")
        self.wait_for(lambda: 0 < self.cards[0].ceiling_mhz < 1700, "a lock")

    def test_locks_that_keep_failing_are_not_reset(self):
        card = self.add(lock_error=IN_USE, ceiling_mhz=1800)
        summary = self.run_game("--apply", "--", GAME, card.named, "--", "350:10")
        self.assertEqual(self.writes(card, "reset"), [])
        self.assertLess(summary["gpus"][0]["cap_w"], 300)

    def test_permission_is_learned_without_a_lock_wherever_caps_exist(self):
        card = self.add(ceiling_mhz=1800, cap_w=100)
        self.run_game("--apply", "--control", "clocks", "--", "true")
        card.cap_error = NOT_SUPPORTED
        self.assertEqual(self.part("run", "--fps", 60, "--apply", "--", "absent").returncode, 127)
        self.assertEqual([text for _, text in self.writes(card)], ["cap 100"])

    def test_a_lock_that_does_nothing_gives_way_to_caps(self):
        card = self.add(ignores_lock=1)
        self.start_governing()
        self.wait_for(lambda: card.cap_w < 300 and card.ceiling_mhz == 0, "the fallback", 40)


class Interference(MachineTest):
    def settle(self, card):
        """Waits until the controller has stopped probing, so that only a check can bring a new write."""
        for _ in range(20):
            writes = card.writes
            self.wait_for_frames(75)
            if card.writes == writes:
                return
        self.fail("the setting never settled")

    def test_settings_that_a_suspend_reset_are_applied_again(self):
        nvidia, amd = self.add(cap_w=270), self.add(RDNA3, ceiling_mhz=1900)
        process = self.start_governing(phases=["9000:22"])
        self.settle(nvidia)
        self.settle(amd)
        nvidia.ceiling_mhz, nvidia.cap_w = 0, 300
        amd.ceiling_mhz, amd.staged_mhz, amd.level = 1950, 1950, AUTO
        self.wait_for(
            lambda: nvidia.ceiling_mhz and nvidia.cap_w == 270 and amd.ceiling_mhz < 1900, "a repair"
        )
        self.assertIn("changed or reset", self.output())
        self.end(process)
        self.assert_restored()

    def test_a_cap_that_the_owner_lowers_meanwhile_becomes_the_limit(self):
        card = self.add()
        process = self.start_governing()
        card.cap_w = 220
        self.wait_for(lambda: "220" in self.journal()[0].read_text().split('"cap_w"')[1][:8], "the journal")
        self.end(process)
        self.assertEqual((card.cap_w, card.ceiling_mhz), (220, 0))

    def test_a_change_by_the_owner_is_seen_before_the_next_write_and_before_the_restore(self):
        card = self.add()
        process = self.start_governing("--control", "caps")
        self.wait_for(lambda: time.monotonic() - self.writes(card)[-1][0] > 0.05, "a gap between writes")
        card.cap_w, writes = 121, len(self.writes(card))
        process.terminate()
        process.wait(20)
        self.assertEqual((card.cap_w, max(self.values(card, "cap")[writes:])), (121, 121))

    def test_a_reset_cap_is_not_taken_for_the_owners_and_comes_back_in_steps(self):
        cards = [self.add(RDNA3, cap_w=270), self.add(XE, cap_w=270)]
        process = self.start_governing(phases=["9000:22"])
        for card in cards:
            card.cap_w = 300
        self.wait_for(lambda: all(card.cap_w == 270 for card in cards), "the owners' caps")
        self.assertIn(288e6, self.values(cards[0], "power1_cap"))
        self.end(process)
        self.assert_restored()

    def test_a_level_that_the_owner_forces_meanwhile_is_respected(self):
        card = self.add(RDNA3)
        self.start_governing()
        self.wait_for_frames(5)
        card.level = LOW
        self.wait_for(lambda: "forced a performance level" in self.output(), "PART to let go")
        self.assertEqual((card.level, card.ceiling_mhz), (LOW, 1950))

    def test_another_writer_gets_a_message_and_not_a_fight(self):
        card = self.add(RDNA3)
        self.start_governing()

        def meddle():
            if "another program keeps changing" in self.output():
                return True
            card.level = AUTO
            return False

        self.wait_for(meddle, "the conflict message")
        self.wait_for_restore()
        self.wait_for_frames(10)
        writes = card.writes
        self.wait_for_frames(50)
        self.assertEqual(card.writes, writes)


if __name__ == "__main__":
    main()
