"""Several real users under one partd."""

import json
import statistics
import time

from daemon import ADMITS_GROUP, ALICE, BOB, OUTSIDER, DaemonTest
from machine import RDNA3, main
from tuning import METRIC, ONCE

LOWEST = {"core_mhz": 1, "power_limit_w": 1, "mem_mhz": 1}


class TenantTest(DaemonTest):
    def setUp(self):
        super().setUp()
        self.open_to_users()

    def play(self, uid, card, phase, *flags):
        words = ("run", "--fps", 50, "--summary", "summary.json", *flags)
        return self.launch_as(uid, self.user_part, *words, "--", self.game, card.named, "--", phase)

    def gpu_ms(self, process):
        """Of each frame so far."""
        path = process.home / "frames"
        return (
            [1e3 * float(line.split()[1]) for line in path.read_text().split("\n")[:-1]]
            if path.exists()
            else []
        )

    def wait_for_frames_of(self, process, count):
        goal = len(self.gpu_ms(process)) + count
        self.wait_for(lambda: len(self.gpu_ms(process)) >= goal, f"{count} more frames")
        return self.gpu_ms(process)[goal - count : goal]

    def said(self, process):
        return (process.home / "output").read_text()


class Admission(TenantTest):
    def test_an_outsider_is_refused_and_a_member_is_served(self):
        card = self.add()
        self.start_daemon(ADMITS_GROUP)
        outsider = self.play(OUTSIDER, card, "50:5", "--apply")
        self.assertEqual(outsider.wait(20), 125)
        self.assertIn("group", self.said(outsider))
        self.assertEqual(self.gpu_ms(outsider), [])
        for request in ("status", "hello"):
            self.assertEqual(self.connect(OUTSIDER).ask(request)["error"], "denied")
        self.assertEqual(self.play(OUTSIDER, card, "20:5").wait(20), 0)  # pacing needs nobody's leave
        self.assertEqual(card.writes, 0)
        member = self.play(ALICE, card, "100:5", "--apply")
        self.assertEqual(member.wait(20), 0, self.said(member))
        self.assertTrue(self.values(card, "lock"))
        self.assert_restored()

    def test_with_no_config_only_its_own_user_is_admitted(self):
        self.start_daemon()
        self.assertEqual(self.connect(ALICE).ask("hello")["error"], "denied")
        self.assertNotIn("error", self.connect().ask("hello"))

    def test_a_reload_that_shuts_a_user_out_ends_their_hold(self):
        card = self.add()
        self.start_daemon(ADMITS_GROUP)
        game = self.play(ALICE, card, "5000:5", "--apply")
        self.wait_for(card.changed, "a change")
        began = time.monotonic()
        self.assertTrue(self.reload(""))
        self.wait_for_restore()
        self.wait_for_frames_of(game, 10)
        self.wait_for(lambda: "partd has dropped this job" in self.said(game), "the run's note")
        self.wait_for_log("refused process")
        self.wait_for_frames_of(game, 60)
        self.assertLessEqual(self.log().count("refused process"), 1 + (time.monotonic() - began) / 10)


class Sharing(TenantTest):
    def wanted_mhz(self):
        return self.status()["jobs"][0]["cards"][0]["wanted"]["core_mhz"] or 0

    def test_a_shared_card_meets_the_most_demanding_job_and_its_energy_is_counted_once(self):
        card = self.add(mig=1)
        self.start_daemon(ADMITS_GROUP)
        light = self.play(BOB, card, "5000:4", "--apply")
        self.wait_for(lambda: 0 < card.ceiling_mhz < 1450, "a low clock")
        heavy = self.play(ALICE, card, "200:17", "--apply")
        self.wait_for_frames_of(heavy, 60)
        before = self.status()
        times_ms = self.wait_for_frames_of(heavy, 100)
        after = self.status()
        self.assertLess(max(times_ms), 21)
        card_j = after["cards"][0]["energy_j"] - before["cards"][0]["energy_j"]
        light_j, heavy_j = (
            new["energy_j"] - old["energy_j"] for old, new in zip(before["jobs"], after["jobs"], strict=True)
        )
        self.assertAlmostEqual(light_j + heavy_j, card_j, delta=1e-6 * card_j)
        self.assertAlmostEqual(heavy_j / card_j, 17 / 21, delta=0.08)
        self.assertEqual(heavy.wait(20), 0)
        own = json.loads((heavy.home / "summary.json").read_text())["gpus"][0]
        self.assertLess(own["own_energy_j"], 0.95 * own["energy_j"])
        self.wait_for(lambda: card.ceiling_mhz == self.wanted_mhz(), "the light job's own clock")
        self.end(light)
        self.wait_for_restore()

    def test_a_card_falls_to_the_lower_wish_when_the_higher_leaves(self):
        card = self.add()
        self.start_daemon(ADMITS_GROUP)
        self.connect(BOB).govern(card, core_mhz=1200)
        higher = self.connect(ALICE)
        higher.govern(card, core_mhz=1500)
        self.wait_for(lambda: card.ceiling_mhz == 1500, "the higher wish")
        higher.close()
        self.wait_for(lambda: card.ceiling_mhz == 1200, "the lower wish")

    def test_nothing_that_one_user_asks_slows_or_ends_anothers_job(self):
        card, other = self.add(memory_w=40), self.add()
        self.start_daemon(ADMITS_GROUP)
        game = self.play(ALICE, card, "5000:15", "--apply")
        self.wait_for(card.changed, "a change")
        alone_ms = statistics.mean(self.wait_for_frames_of(game, 100)[50:])
        rival, neighbour = self.connect(BOB), self.connect(BOB)
        rival.govern(card, **LOWEST)
        neighbour.govern(other, **LOWEST)
        self.wait_for(other.changed, "the other card's setting")
        self.assertEqual(self.connect(BOB).ask("release", card=card.id)["error"], "invalid")
        times_ms = []
        for turn in range(40):
            rival.send("want", card=card.id, limits=LOWEST if turn % 2 else {})
            times_ms += self.wait_for_frames_of(game, 2)
        rival.send("want", card=card.id, limits=LOWEST)
        times_ms += self.wait_for_frames_of(game, 100)
        self.assertLess(max(times_ms), 21)
        self.assertLess(statistics.mean(times_ms), 1.08 * alone_ms)
        self.assertEqual((card.cap_w, card.memory_ceiling_mhz), (300, 0))
        rival.close()
        self.wait_for_frames_of(game, 20)
        self.wait_for(card.changed, "governing to go on")

    def test_work_that_does_not_use_part_or_only_paces_keeps_its_speed(self):
        for card in (self.add(), self.add(RDNA3)):
            self.start_daemon(ADMITS_GROUP)
            plain = self.launch_as(ALICE, self.job, card.index, "--", "9000:10")
            self.wait_for(lambda: "step" in self.said(plain), "a step")  # noqa: B023
            light = self.play(BOB, card, "5000:2", "--apply", "--gpu", card.id)
            self.wait_for_frames_of(light, 75)
            self.wait_for(lambda: "another user works on it" in self.said(light), "a note")  # noqa: B023
            self.assertFalse(card.changed())
            self.end(plain)
            self.wait_for(card.changed, "a change once the other work has ended")
            paced = self.play(ALICE, card, "5000:2")
            self.wait_for_restore()
            for process in (paced, light, self.daemon):
                self.end(process)
                if process is not self.daemon:
                    (process.home / "output").write_text("")

    def test_a_card_that_is_open_for_a_budget_is_surveyed_before_it_is_granted(self):
        card = self.add()
        plain = self.launch_as(ALICE, self.job, card.index, "--", "9000:10")
        self.wait_for(lambda: "step" in self.said(plain), "a step")
        self.start_daemon(ADMITS_GROUP, "--budget", 5000)
        self.wait_for(lambda: any(card["power_w"] for card in self.status()["cards"]), "an open card")
        self.wait_for(lambda: not self.status()["cards"][0]["other_users"], "the first survey's lapse")
        self.assertTrue(self.connect(BOB).govern(card, **LOWEST).get("other_users"))

    def test_tuning_needs_the_card_alone_and_gives_way(self):
        card = self.add()
        self.start_daemon(ADMITS_GROUP)
        words = ("tune", "--apply", "--gpu", 0, "--core-clocks", "900", *ONCE, *METRIC)
        command = (self.user_part, *words, "--", self.job, 0, "--")
        game = self.play(ALICE, card, "5000:17", "--apply")
        self.wait_for_frames_of(game, 5)
        refused = self.launch_as(BOB, *command, "100:10")
        self.assertNotEqual(refused.wait(20), 0)
        self.assertIn("tuning needs the card alone", self.said(refused))
        self.end(game)
        self.wait_for(lambda: not self.status()["jobs"], "the game's end")
        tuning = self.launch_as(BOB, *command, "150:10")
        self.wait_for(lambda: card.ceiling_mhz == 900, "the trial's clock")
        game = self.play(ALICE, card, "5000:17", "--apply")
        self.wait_for(lambda: "the sweep waits" in self.said(tuning), "the sweep to give way")
        self.assertLess(max(self.wait_for_frames_of(game, 40)[20:]), 21)
        self.assertIsNone(tuning.poll())
        self.end(game)
        self.assertEqual(tuning.wait(30), 0, self.said(tuning))
        self.assert_restored()


if __name__ == "__main__":
    main()
