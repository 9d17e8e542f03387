"""Ranks, cards and coordinators that fail in the middle of a job."""

import os
import signal

from machine import main
from ranks import FAILS, HANGS, SCENE, STANDIN, ClusterTest

# The rate makes each job last for long enough to be struck, on any machine.
PACED = (*SCENE, "--target-fps", 40)


class Ranks(ClusterTest):
    def test_killed_and_frozen_ranks_cost_no_frame(self):
        job = self.begin_sequence(
            *PACED, "--ranks", 6, "--fan-out", 2, "--key", self.write_key("key"), count=60
        )
        self.signal_rank(1, signal.SIGKILL)
        self.wait_for_saved(3)
        self.signal_rank(2, signal.SIGSTOP)
        self.finish(job)
        self.assert_sequence_is_right(*SCENE, count=60)
        self.assertEqual([node["rank"] for node in self.summary()["nodes"] if node["lost"]], [1, 2])
        self.assertEqual((self.summary()["ranks_lost"], self.summary()["restarts"]), (2, 0))
        self.assertRegex(self.output(), "rank 2 on .* is lost")

    def test_a_rank_that_thaws_spoils_no_later_frame(self):
        heavy = (*SCENE, "--spp", 8)
        job = self.begin_sequence(*heavy, "--ranks", 3, "--sync", "tree", "--deadline", 250, count=70)
        pid = self.pids_of(1)[0]
        for _ in range(4):
            os.kill(pid, signal.SIGSTOP)
            self.wait_for_saved(2)
            os.kill(pid, signal.SIGCONT)
            self.wait_for_saved(3)
        self.finish(job)
        self.assert_sequence_is_right(*heavy, count=70)
        self.assertEqual(self.summary()["ranks_lost"], 0)

    def test_the_job_restarts_when_the_coordinator_dies_or_freezes(self):
        job = self.begin_sequence(*PACED, "--accumulate", "--ranks", 3, "--checkpoint-every", 0, count=70)
        for number in (signal.SIGKILL, signal.SIGSTOP):
            self.wait_for_saved(5)
            self.signal_rank(0, number)
        self.finish(job)
        self.assert_sequence_is_right(*SCENE, "--accumulate", count=70)
        summary = self.summary()
        self.assertEqual((summary["frames"], summary["restarts"], summary["ranks_lost"]), (70, 2, 2))
        self.assertGreater(summary["resumed_frames"], 5)
        self.assertRegex(self.output(), "(?s)coordinator has died; restarting.*stopped answering; restarting")

    def test_a_suspended_job_ends_with_its_launcher(self):
        job = self.begin_sequence(*SCENE, "--ranks", 2, count=5000)
        job.send_signal(signal.SIGTSTP)
        os.waitpid(job.pid, os.WUNTRACED)
        job.kill()
        self.wait_for(lambda: not self.processes(), "the end of the job")
        self.assert_nothing_left()

    def test_a_scene_that_never_loads_ends_the_job(self):
        os.mkfifo(self.folder / "stuck.obj")
        self.refused(1, "has not loaded in 1 s", "stuck.obj", "--ranks", 2, "--timeout", 1)

    def test_a_job_that_keeps_dying_ends_with_a_failure(self):
        self.render(*SCENE, "--ranks", 2, "--spp", 60000, before=("prlimit", "--cpu=1", "--core=0"), status=1)
        self.assertIn("3 restarts have brought the job no further", self.output())


class Cards(ClusterTest):
    def begin_on_cards(self, *speeds, count):
        cards = [self.add(speed=speed) for speed in speeds]
        return cards, self.begin_sequence(*SCENE, "--ranks", len(cards), count=count, executable=STANDIN)

    def test_failed_and_hung_cards_cost_no_frame(self):
        cards, job = self.begin_on_cards(1, 1, 1, 1, count=90)
        for card, fault in zip(cards, (FAILS, FAILS, HANGS), strict=False):
            card.render_fault = fault
            self.wait_for_saved(4)
        self.finish(job)
        self.assert_sequence_is_right(*SCENE, "--device", "vulkan:3", count=90, executable=STANDIN)
        self.assertRegex(
            self.output(), "(?s)rank 0 renders no more.*rank 1 on .* is lost.*fallen off the bus"
        )

    def test_the_job_fails_when_no_card_is_left(self):
        cards, job = self.begin_on_cards(1, 1, count=5000)
        cards[0].render_fault = cards[1].render_fault = FAILS
        self.finish(job, 1)
        self.assertRegex(self.output(), "part-render: Stand-in card 0 failed, and no device is left")

    def test_the_job_fails_when_every_card_hangs(self):
        self.add(render_fault=HANGS)
        self.refused(
            1,
            "no device has finished a tile in 1 s",
            *SCENE,
            "--ranks",
            1,
            "--timeout",
            1,
            executable=STANDIN,
        )

    def test_a_failed_card_does_not_make_plain_mpirun_end_the_job(self):
        self.add()
        self.add(render_fault=FAILS)
        words = (*SCENE, "--frames", 30, "--summary", "summary.json")
        self.assertEqual(self.mpirun(words, words, executable=STANDIN), 0, self.output())
        self.assertEqual((self.summary()["frames"], self.summary()["ranks_lost"]), (30, 1))

    def test_a_slow_rank_gets_less_work(self):
        self.env["STANDIN_FRAME_MS"] = "150"
        cards, job = self.begin_on_cards(1, 1, 1, count=40)
        cards[1].speed = 0.2
        self.wait_for_saved(8)
        before = [card.frames_painted for card in cards]
        self.finish(job)
        painted = [card.frames_painted - earlier for card, earlier in zip(cards, before, strict=True)]
        self.assertAlmostEqual(painted[1] / sum(painted), 0.2 / 2.2, delta=0.05)


if __name__ == "__main__":
    main()
