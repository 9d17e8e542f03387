"""`part run --profile` against the stand-in cards."""

import json
import os
import signal
from pathlib import Path

from batch_run import STEPS, TOUCH, BatchTest
from machine import JOB, NOT_SUPPORTED, RDNA3, main

HOLD = ("--apply", "--profile", "tuned.json")
ENDLESS = ("--", JOB, 0, "--", "100000:10")


class Profile(BatchTest):
    def write_profile(self, gpu=None, **setting):
        document = {"format": "part-profile", "version": 1, "gpu": gpu or self.devices()[0]["name"]}
        document |= dict.fromkeys(("power_limit_w", "core_mhz", "mem_mhz")) | setting
        (self.folder / "tuned.json").write_text(json.dumps(document))

    def test_all_three_controls_are_held_until_the_program_ends(self):
        card = self.add(memory_w=40)
        self.write_profile(power_limit_w=220, core_mhz=1500, mem_mhz=6000)
        process = self.start_run(*HOLD, *STEPS, *ENDLESS)
        self.wait_for(lambda: (card.cap_w, card.ceiling_mhz) == (220, 1500), "the profile's setting")
        memory_mhz = card.memory_ceiling_mhz
        self.assertTrue(0 < memory_mhz <= 6000)
        self.wait_for(lambda: "step 60\n" in self.printed(), "some work")
        summary = self.stop(process)
        held = [summary["gpus"][0][key] for key in ("cap_w", "ceiling_mhz", "memory_ceiling_mhz")]
        self.assertEqual(held, [220, 1500, memory_mhz])
        self.assertEqual((summary["profile"], summary["estimated_saving"]), ("tuned.json", None))
        self.assertGreaterEqual(summary["work"], 60)
        self.assertIn("set cap 220 W, core 1500 MHz", self.output())
        self.assertIn(("220", "1500"), {(row["cap_w"], row["ceiling_mhz"]) for row in self.trace()})

    def test_the_card_comes_back_when_part_is_suspended_or_killed(self):
        card = self.add()
        self.write_profile(power_limit_w=220, core_mhz=1500)
        process = self.start_run(*HOLD, *ENDLESS)
        self.wait_for(card.changed, "the profile's setting")
        process.send_signal(signal.SIGTSTP)
        self.wait_for_restore()
        self.wait_for(lambda: ") T " in Path(f"/proc/{process.pid}/stat").read_text(), "part to stop")
        os.killpg(process.pid, signal.SIGCONT)
        self.wait_for(lambda: card.cap_w == 220, "the setting again")
        process.kill()
        self.wait_for_restore()

    def test_the_card_comes_back_while_the_program_alone_is_stopped(self):
        card = self.add()
        self.write_profile(core_mhz=1500)
        self.start_run(*HOLD, *ENDLESS)
        self.wait_for(lambda: card.changed() and card.process, "the profile's setting")
        os.kill(int(card.process), signal.SIGSTOP)
        self.wait_for_restore()
        os.kill(int(card.process), signal.SIGCONT)
        self.wait_for(card.changed, "the setting again")

    def test_without_apply_it_says_what_would_be_set(self):
        card = self.add()
        self.write_profile(core_mhz=1500)
        self.run_to_end("--profile", "tuned.json", "--", "true")
        self.assertIn("would set core 1500 MHz", self.output())
        self.assertEqual((card.writes, self.state.exists()), (0, False))

    def test_a_value_above_the_owners_limit_is_clamped_with_a_warning(self):
        card = self.add(cap_w=250)
        self.write_profile(power_limit_w=280, core_mhz=100)
        process = self.start_run(*HOLD, *ENDLESS)
        self.wait_for(card.changed, "the profile's setting")
        self.assertAlmostEqual(card.ceiling_mhz, 0.35 * 1950, delta=30)
        self.stop(process)
        self.assertLessEqual(max(self.values(card, "cap")), 250)
        self.assertRegex(self.output(), "power cap is 280 W; .* is 250 W")
        self.assertIn("clock ceiling is 100 MHz", self.output())

    def test_a_refused_control_is_reported_and_the_others_are_held(self):
        card = self.add(lock_error=NOT_SUPPORTED)
        self.write_profile(power_limit_w=220, core_mhz=1500, mem_mhz=5000)
        process = self.start_run(*HOLD, *ENDLESS)
        self.wait_for(lambda: card.cap_w == 220 and "step 50\n" in self.printed(), "the cap")
        gpu = self.stop(process)["gpus"][0]
        self.assertEqual((gpu["cap_w"], gpu["ceiling_mhz"]), (220, None))
        self.assertIn("not using the clock ceiling", self.output())
        self.assertIn("not using the profile's memory clock ceiling", self.output())

    def test_among_several_cards_only_the_profiles_model_is_set(self):
        card, other = self.add(), self.add(RDNA3)
        self.write_profile(core_mhz=1500)
        process = self.start_run(*HOLD, "--gpu", "0,1", *ENDLESS)
        self.wait_for(card.changed, "the profile's setting")
        self.assertEqual([gpu["id"] for gpu in self.stop(process)["gpus"]], [card.id])
        self.assertEqual(other.writes, 0)
        self.assertIn(f"{other.id}: left alone", self.output())

    def test_each_mistake_gets_one_message_and_starts_nothing(self):
        card = self.add(cap_error=NOT_SUPPORTED)

        def assert_refused(*words, cause):
            self.assert_refused(self.part("run", *HOLD, *words, *TOUCH), 125, *cause)

        assert_refused(cause=["tuned.json"])
        self.write_profile("Another Card", core_mhz=1500)
        assert_refused(cause=["Another Card", self.devices()[0]["name"]])
        self.write_profile(power_limit_w=220)
        before = (self.folder / "tuned.json").read_text()
        assert_refused(cause=["cannot control"])
        assert_refused("--fps", 60, cause=["only one target"])
        assert_refused("--slowdown", "5%", cause=["only one target"])
        assert_refused("--trace", "tuned.json", cause=["--trace and --profile name the same file"])
        assert_refused("--summary", "./tuned.json", cause=["--summary and --profile name the same file"])
        self.assertEqual((card.writes, (self.folder / "tuned.json").read_text()), (0, before))


if __name__ == "__main__":
    main()
