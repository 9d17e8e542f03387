"""Whom partd finds on a card, and how it divides the card's energy."""

from daemon import ALICE, BOB
from machine import (
    COMPUTE,
    GAME,
    GRAPHICS,
    I915,
    NO_PERMISSION,
    NOT_SUPPORTED,
    NVIDIA,
    OPEN_ONLY,
    RDNA3,
    ROCM,
    XE,
    main,
)
from scraping import ScrapingTest

FRAMES = ("--fps", 25)
THROUGH_A_SHELL = ("sh", "-c", '"$@"; exit', "sh")
DISPLAY_MANAGER = 120
NO_SUCH_PROCESS = 2**22 + 1


class Energy(ScrapingTest):
    def test_it_is_divided_by_gpu_time(self):
        # A game that names no card is timed by whole frames, so only the driver knows its GPU time.
        cards = [self.add(process_times_error=NOT_SUPPORTED), self.add(), self.add(RDNA3), self.add(XE)]
        self.start_serving()
        for card in cards:
            word = card.named if card.process_times_error else card.index
            self.start_job("light", card, FRAMES, GAME, word, "--", "9000:3:12")
            self.start_job("heavy", card, FRAMES, *THROUGH_A_SHELL, GAME, word, "--", "9000:9")

        def energy_j(page, card):
            jobs = [
                page.value("job_gpu_energy_joules_total", gpu=card.id, program=n) for n in ("light", "heavy")
            ]
            return [*jobs, page.value("gpu_energy_joules_total", gpu=card.id)]

        def all_older(seconds):
            return lambda page: sum(age_s > seconds for _, age_s in page.find("job_age_seconds")) == 8

        first = self.scrape_until(all_older(3.5), "the first surveys")
        last = self.scrape_until(all_older(6), "more energy")
        for card in cards:
            light_j, heavy_j, card_j = (
                b - a for a, b in zip(energy_j(first, card), energy_j(last, card), strict=True)
            )
            with self.subTest(card=card.index):
                self.assertAlmostEqual(light_j + heavy_j, card_j, delta=0.01 * card_j)
                self.assertAlmostEqual(heavy_j / card_j, max(card.gpu_s) / sum(card.gpu_s), delta=0.08)


class Strangers(ScrapingTest):
    def setUp(self):
        super().setUp()
        self.open_to_users()

    def enter(self, card, user, use, slot=1):
        process = self.launch_as(user, "sleep", 600)
        card.uses[slot], card.pids[slot] = use, process.pid
        return process

    def govern(self):
        for card in self.cards:
            self.start_job("game", card, FRAMES, self.game, card.named, "--", "9000:4", user=ALICE)

    def others(self, page):
        return [page.value("gpu_other_users", gpu=card.id) for card in self.cards]

    def test_only_another_persons_work_keeps_the_owners_settings(self):
        cases = [
            (NVIDIA, BOB, GRAPHICS, 1),
            (NVIDIA, 0, COMPUTE, 1),
            (NVIDIA, DISPLAY_MANAGER, GRAPHICS, 0),
            (NVIDIA, ALICE, COMPUTE, 0),
            (RDNA3, BOB, GRAPHICS, 1),
            (RDNA3, 0, ROCM, 1),
            (RDNA3, 0, GRAPHICS, 0),
            (RDNA3, BOB, OPEN_ONLY, 0),
            (I915, DISPLAY_MANAGER, COMPUTE, 1),
            (XE, DISPLAY_MANAGER, GRAPHICS, 0),
        ]
        processes = [self.enter(self.add(kind), user, use) for kind, user, use, _ in cases]
        shared = [case[-1] for case in cases]
        self.start_serving()
        self.govern()
        self.wait_for(
            lambda: all(c.changed() or s for c, s in zip(self.cards, shared, strict=True)), "settings", 40
        )
        self.scrape_until(
            lambda page: self.others(page) == shared and page.value("jobs") == len(cases), "the strangers"
        )
        self.assertEqual([not card.changed() for card in self.cards], shared)
        for process in processes:
            self.end(process)
        self.wait_for(lambda: all(card.changed() for card in self.cards), "settings once they have gone", 40)

    def test_a_latecomer_is_found_in_a_long_list_under_mig_or_in_another_namespace(self):
        crowded, partitioned, hidden, amd = self.add(), self.add(mig=1), self.add(), self.add(RDNA3)
        crowded.pids[:300] = [self.launch_as(ALICE, "sleep", 600).pid] * 300
        self.start_serving()
        self.govern()
        self.scrape_until(lambda page: page.value("jobs") == 4 and self.others(page) == [0] * 4, "the jobs")
        self.wait_for(crowded.changed, "a setting")
        for card in (crowded, partitioned, amd):
            self.enter(card, BOB, COMPUTE, slot=310)
        hidden.process = NO_SUCH_PROCESS
        self.scrape_until(lambda page: self.others(page) == [1] * 4, "the strangers")
        self.wait_for_restore()
        for card in (crowded, partitioned, hidden):
            self.assertNotIn(f"{card.id}: not every process", self.log())


class Blindness(ScrapingTest):
    def test_a_driver_that_lists_no_processes_is_governed_with_a_note(self):
        card = self.add(process_list_error=NO_PERMISSION)
        self.start_serving()
        self.start_job("game", card, FRAMES, GAME, card.named, "--", "9000:4")
        self.wait_for(card.changed, "a setting")
        self.assertIn(f"{card.id}: not every process", self.log())


if __name__ == "__main__":
    main()
