"""Ranks under their own governors, on stand-in cards."""

import signal
import time

from daemon import DaemonTest
from machine import main
from ranks import SCENE, STANDIN, ClusterTest

GOVERNED = (*SCENE, "--size", "320x180", "--frames", 100000, "--target-fps", 20, "--summary", "summary.json")


class GovernedTest(ClusterTest):
    def begin_governed(self, *words):
        job = self.begin(*GOVERNED, "--ranks", len(self.cards), *words, executable=STANDIN)
        self.wait_for(lambda: all(card.frames_painted for card in self.cards), "a first frame")
        return job

    def stop(self, job):
        job.send_signal(signal.SIGINT)
        self.assertEqual(job.wait(60), -signal.SIGINT, self.output())
        self.wait_for_restore()


class Governed(GovernedTest):
    def rests(self, card):
        before = card.frames_painted
        time.sleep(0.5)
        return card.frames_painted == before

    def test_a_wasteful_node_rests_until_another_is_lost_and_every_card_is_restored(self):
        self.env["STANDIN_FRAME_MS"] = "60"
        kept, struck, wasteful = self.add(busy_w=150), self.add(busy_w=150), self.add(speed=0.5, busy_w=295)
        job = self.begin_governed("--apply")
        self.wait_for(lambda: self.rests(wasteful) and kept.changed() and struck.changed(), "a rest", 90)
        self.signal_rank(1, signal.SIGSTOP)
        self.wait_for(lambda: not struck.changed(), "the frozen rank's card at its owner's settings")
        self.wait_for(lambda: not self.rests(wasteful), "the resting node's help")
        self.stop(job)
        self.assert_restored()
        self.assert_nothing_left()
        self.assertGreater(
            self.summary()["energy_j"], max(node["energy_j"] for node in self.summary()["nodes"])
        )

    def test_a_budget_holds_all_nodes_together_even_without_settings(self):
        self.env["STANDIN_FRAME_MS"] = "100"
        cards = [self.add(), self.add(speed=1.5)]
        job = self.begin_governed("--budget", 250)
        self.wait_for(
            lambda: "the budget of 250 W holds the rate under 20 fps" in self.output(), "a word", 60
        )
        began_s, before_j = time.monotonic(), sum(card.extra_j for card in cards)
        time.sleep(4)
        power_w = 2 * 25 + (sum(card.extra_j for card in cards) - before_j) / (time.monotonic() - began_s)
        self.stop(job)
        self.assertTrue(150 < power_w < 1.03 * 250, power_w)
        self.assertEqual([card.writes for card in cards], [0, 0])

    def test_a_governor_that_cannot_start_ends_the_job(self):
        self.add()
        self.env["PART_READ_ONLY"] = "1"
        self.refused(
            1, "its governor could not start", *GOVERNED, "--ranks", 2, "--apply", executable=STANDIN
        )
        self.assertEqual(self.output().count("PART_READ_ONLY"), 1, self.output())


class ThroughPartd(GovernedTest, DaemonTest):
    def test_ranks_that_may_set_nothing_are_governed_through_partd(self):
        cards = [self.add(), self.add()]
        self.start_daemon()
        self.env["STANDIN_UNPRIVILEGED"] = "1"
        job = self.begin_governed("--apply")
        self.wait_for(lambda: all(card.changed() for card in cards), "a change of both cards", 60)
        self.stop(job)


if __name__ == "__main__":
    main()
