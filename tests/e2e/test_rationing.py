"""Limits that are held by settings alone: partd's, and a batch run's. Power is taken from the stand-in cards'
own books."""

import json
import signal
import statistics
import subprocess
import time

from batch_run import STEPS, TOUCH, BatchTest
from daemon import ADMITS_GROUP, ALICE, BOB, DaemonTest
from machine import BUILD, GAME, JOB, NOT_SUPPORTED, RDNA3, main

ENDLESS = "1000000:10"


class RationTest(BatchTest):
    def spawn(self, *command):
        with open(self.folder / "output", "ab") as output:
            process = subprocess.Popen(
                list(map(str, command)),
                env=self.env,
                cwd=self.folder,
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                stderr=output,
            )
        self.addCleanup(process.wait, 20)
        self.addCleanup(process.terminate)
        return process

    def work_without_part(self, card):
        return self.spawn(JOB, card.named, "--", ENDLESS)

    def wait_for_note(self, phrase):
        self.wait_for(lambda: phrase in self.output(), phrase, 60)

    def powers_w(self):
        """Of each card, over the next second."""
        from_s, from_j = time.monotonic(), [card.extra_j for card in self.cards]
        time.sleep(1)
        span_s = time.monotonic() - from_s
        return [
            c.idle_w + (c.extra_j - joules) / span_s for c, joules in zip(self.cards, from_j, strict=True)
        ]

    def wait_for_budget(self, budget_w):
        """Two seconds in a row that use it, and no more."""
        seen = []

        def is_held():
            seen.append(round(sum(self.powers_w()) / budget_w, 2))
            return len(seen) > 1 and all(0.9 < share < 1.03 for share in seen[-2:])

        self.wait_for(is_held, seen, 40)


class Machine(RationTest, DaemonTest):
    def test_a_budget_holds_over_unlike_cards_with_no_jobs_until_it_is_lifted(self):
        big, small, amd = self.add(), self.add(busy_w=150), self.add(RDNA3, busy_w=220)
        self.start_daemon("[limits]\nbudget_w = 420")
        for card in self.cards:
            self.work_without_part(card)
        self.wait_for_budget(420)
        self.assertTrue(amd.changed())
        self.wait_for(
            lambda: big.ceiling_mhz + 100 < (small.ceiling_mhz or small.top_mhz), "unequal clocks", 90
        )
        self.reload("")
        self.wait_for_restore()

    def test_stops_in_quick_succession_are_not_blamed_on_the_clock_ceiling(self):
        card = self.add()
        self.start_daemon("[limits]\nbudget_w = 180")
        self.work_without_part(card)
        for _ in range(8):
            self.wait_for(card.changed, "a setting")
            self.daemon.send_signal(signal.SIGSTOP)
            self.wait_for_restore()
            time.sleep(0.8)  # until the clock has risen, and the last write no longer excuses that
            self.daemon.send_signal(signal.SIGCONT)
        self.wait_for(card.changed, "a setting")
        self.assertNotIn("not using", self.log())
        self.assertEqual(card.cap_w, 300)

    def test_priority_shifts_the_watts(self):
        first, second = self.add(), self.add()
        self.start_daemon("[limits]\nbudget_w = 330")
        for card, priority in ((first, 1), (second, 4)):
            run = ("run", "--apply", "--slowdown", "1%", "--priority", priority, "--gpu", card.index, *STEPS)
            self.spawn(BUILD / "part", *run, "--", JOB, card.named, "--", ENDLESS)
        self.wait_for(
            lambda: self.output().count("the machine's power budget slows the job") == 2, "both notes"
        )
        self.wait_for_budget(330)
        self.wait_for(lambda: 0 < first.ceiling_mhz < 0.85 * second.ceiling_mhz, "a shift", 40)

    def test_a_users_priority_counts_and_more_jobs_do_not(self):
        self.open_to_users()
        crowded, favoured = self.add(), self.add()
        self.start_daemon(f"{ADMITS_GROUP}[limits]\nbudget_w = 330\n[user {BOB}]\npriority = 4")
        for card, user in [(crowded, ALICE)] * 4 + [(favoured, BOB)]:
            self.connect(user).govern(card)
        for card in self.cards:
            self.work_without_part(card)
        self.wait_for_budget(330)
        self.wait_for(lambda: 0 < crowded.ceiling_mhz < 0.85 * favoured.ceiling_mhz, "a shift", 40)

    def test_a_batch_job_claims_no_slowdown_on_a_card_that_another_keeps_fast(self):
        card = self.add()
        self.start_daemon()
        other = self.connect()
        other.govern(card)
        self.start_run("--slowdown", "20%", "--apply", "--gpu", 0, *STEPS, "--", JOB, 0, "--", ENDLESS)
        trace = self.folder / "trace.csv"
        self.wait_for(lambda: trace.exists() and "overruled" in trace.read_text(), "the job to notice", 40)
        self.assertFalse(card.changed())
        other.close()
        self.wait_for(card.changed, "the job's own setting")

    def test_a_floor_comes_first_and_what_cannot_be_held_is_logged(self):
        card, blind = self.add(), self.add(temperature_error=NOT_SUPPORTED)
        self.start_daemon("[limits]\nbudget_w = 100\nmax_temp_c = 90\n[cards]\nmin_core_mhz = 1200")
        self.work_without_part(card)
        self.wait_for_log("the budget of 100 W cannot be met")
        self.wait_for_log(f"{blind.id} reports no temperature")
        self.assertAlmostEqual(min(self.values(card, "lock")), 1215, delta=15)

    def test_only_the_hot_card_is_slowed(self):
        hot, cool = self.add(extra_c=18), self.add(busy_w=150)
        for card in self.cards:
            self.work_without_part(card)
        self.powers_w()  # a stand-in heats at once, which would pass for a runaway
        self.start_daemon("[limits]\nmax_temp_c = 75")
        self.wait_for(lambda: hot.changed() and 120 < self.powers_w()[0] < 220, "under 75 C", 40)
        self.assertFalse(cool.changed())


class Frames(RationTest, DaemonTest):
    def start_game(self, work_ms):
        return self.start("--apply", "--", GAME, *[c.named for c in self.cards], "--", f"100000:{work_ms}")

    def test_the_machines_budget_is_named_once_as_what_holds_the_rate(self):
        self.add()
        self.start_daemon("[limits]\nbudget_w = 130")
        process = self.start_game(17)
        self.wait_for_note("the machine's power budget holds the rate under 50 fps")
        self.wait_for_budget(130)
        process.terminate()
        process.wait(20)
        self.assertEqual(self.output().count("holds the rate"), 1)
        self.assertGreater(self.summary()["held_by_budget_s"], 1)

    def test_work_leaves_a_card_that_is_over_the_machines_temperature(self):
        self.add(extra_c=45)
        self.add()
        self.start_daemon("[limits]\nmax_temp_c = 75")
        self.start_game(12)
        self.wait_for_frames(20)
        self.wait_for(
            lambda: statistics.mean(f[2] for f in self.frames()[-20:]) < 0.1, "the work to move", 60
        )


class OwnLimits(RationTest):
    def test_a_batch_job_keeps_to_its_budget_and_claims_no_saving(self):
        cards = [self.add().named, self.add(busy_w=200).named]
        run = self.start_run(
            "--slowdown", "5%", "--apply", "--budget", 300, *STEPS, "--", JOB, *cards, "--", ENDLESS
        )
        self.wait_for_note("the budget of 300 W slows the job")
        self.wait_for_budget(300)
        summary = self.stop(run)
        self.assertGreater(summary["held_by_budget_s"], 1)
        self.assertIn("overruled", [row["activity"] for row in self.trace()])
        self.assertEqual(self.output().count("slows the job"), 1)

    def test_they_need_apply(self):
        self.add()
        self.assert_refused(
            self.part("run", "--slowdown", "5%", "--budget", 200, *TOUCH), 125, "need --apply"
        )

    def test_a_profile_gives_way_to_heat(self):
        card = self.add(extra_c=30)
        profile = {"format": "part-profile", "version": 1, "gpu": self.devices()[0]["name"], "core_mhz": 1800}
        (self.folder / "p.json").write_text(json.dumps(profile | {"power_limit_w": None, "mem_mhz": None}))
        run = self.start_run(
            "--profile", "p.json", "--apply", "--max-temp", 75, "--", JOB, card.named, "--", ENDLESS
        )
        self.wait_for_note("the limit of 75 C slows the job")
        self.assertLess(min(self.values(card, "lock")), 1500)
        self.stop(run)


if __name__ == "__main__":
    main()
