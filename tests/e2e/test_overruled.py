"""What a job through partd does, and says, when its card is not at the setting that it asked for."""

import signal
import time

from batch_run import STEPS, BatchTest
from daemon import ALICE, BOB
from machine import GAME, JOB, main
from scraping import ScrapingTest, metrics_at

ENDLESS = "1000000:10"


class Batch(BatchTest, ScrapingTest):
    def start_saving(self):
        self.card = self.add()
        self.start_daemon()
        run = self.start_run("--slowdown", "20%", "--apply", "--gpu", 0, *STEPS, "--", JOB, 0, "--", ENDLESS)
        self.wait_for(lambda: 0 < self.card.ceiling_mhz < 1800, "a saving", 40)
        return run

    def wait_for_overruled(self, rows):
        def count():
            return (self.folder / "trace.csv").read_text().count("overruled")

        goal = count() + rows
        self.wait_for(lambda: count() >= goal, "the job to give way")

    def test_a_later_ceiling_is_not_taken_for_full_speed(self):
        run = self.start_saving()
        self.reload("[cards]\nmax_core_mhz = 900")
        self.wait_for_overruled(25)
        self.reload("")
        self.wait_for(lambda: not 0 < self.card.ceiling_mhz < 1200, "the speed to come back")
        self.stop(run)
        self.assertIn("a limit, other work or partd decided", self.output())

    def test_no_saving_is_booked_under_a_later_floor_or_while_partd_is_away(self):
        self.start_saving()
        self.reload("[cards]\nmin_core_mhz = 1900")
        self.wait_for_overruled(3)
        self.daemon.terminate()
        self.daemon.wait(20)
        self.wait_for_overruled(5)

    def test_a_run_that_was_mostly_overruled_has_no_estimates(self):
        run = self.start_saving()
        self.reload("[limits]\nbudget_w = 100")
        self.wait_for(
            lambda: 2 * sum(r["activity"] == "overruled" for r in self.trace()) > len(self.trace()) + 10,
            "most of the run",
            60,
        )
        run.terminate()
        run.wait(20)
        summary = self.summary()
        self.assertEqual((summary["estimated_slowdown"], summary["estimated_saving"]), (None, None))
        self.assertIn("no estimate of slowdown or saving: for", self.output())


class Frames(ScrapingTest):
    def play(self, card, work_ms, *flags):
        return self.start("--apply", *flags, "--", GAME, card.named, "--", f"100000:{work_ms}")

    def test_a_later_ceiling_is_named_as_why_the_rate_is_missed(self):
        card = self.add()
        self.start_daemon()
        run = self.play(card, 17)
        self.wait_for_frames(50)
        self.reload("[cards]\nmax_core_mhz = 1200")
        self.wait_for(lambda: "out of reach" in self.output(), "a note")
        run.terminate()
        run.wait(20)
        self.assertIn("partd's config allowed: core 1200 MHz", self.output())

    def test_nothing_is_measured_under_the_machines_budget(self):
        card = self.add()
        self.start_daemon("[limits]\nbudget_w = 120")
        run = self.play(card, 15, "--measure")
        self.wait_for(lambda: "holds the rate" in self.output(), "a note")
        run.terminate()
        run.wait(20)
        self.assertIn("nothing is measured while the machine's budget", self.output())

    def test_a_moment_of_other_work_gets_no_note_and_does_not_end_the_saving(self):
        self.open_to_users()
        card = self.add()
        self.start_daemon(metrics_at(0))
        words = (self.user_part, "run", "--fps", 50, "--apply", "--", self.game, card.named, "--")
        stays = self.launch_as(ALICE, *words, "100000:4")
        self.wait_for(card.changed, "a change")
        passing = self.launch_as(BOB, self.job, card.index, "--", ENDLESS)
        self.wait_for(lambda: not card.changed(), "the other work to be seen")
        self.end(passing)
        self.wait_for(card.changed, "a saving again")
        stays.terminate()
        stays.wait(20)
        self.assertNotIn("without PART", (stays.home / "output").read_text())


class Metrics(ScrapingTest):
    def test_jobs_on_one_card_share_its_saving(self):
        card = self.add()
        self.start_serving()
        jobs = [self.connect(), self.connect()]
        for job in jobs:
            job.ask("job", program="by-hand")
            job.ask("claim", card=card.id, purpose="govern")

        def report(saved_j):
            for job in jobs:
                job.send("report", saved_j=saved_j)
                job.ask("hello")

        def is_shared_equally():
            time.sleep(0.2)  # within what partd allows a client
            report(0)
            return [job["cards"][0]["gpu_share"] for job in self.status()["jobs"]] == [0.5, 0.5]

        self.wait_for(is_shared_equally, "equal shares")
        report(100)
        self.assertEqual([job["saved_j"] for job in self.status()["jobs"]], [50, 50])

    def test_a_stopped_job_has_no_rate(self):
        card = self.add()
        self.start_serving()
        run = self.start_job("game", card, ("--fps", 50), GAME, card.named, "--", "100000:4")
        self.scrape_until(lambda page: page.value("job_frame_rate_hertz"), "a rate")
        run.send_signal(signal.SIGSTOP)
        page = self.scrape_until(lambda page: page.value("job_silent"), "silence")
        self.assertIsNone(page.value("job_frame_rate_hertz"))
        self.assertGreater(page.value("job_frames_total"), 0)

    def test_a_ceiling_in_gigahertz_is_refused(self):
        self.start_daemon()
        self.assertFalse(self.reload("[cards]\nmax_core_mhz = 1.8"))


if __name__ == "__main__":
    main()
