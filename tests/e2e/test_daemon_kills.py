"""Kills clients, their programs and partd at random moments. KILLS_SEED replays a sequence."""

import contextlib
import os
import random
import signal
import time
from pathlib import Path

from daemon import DaemonTest
from machine import GAME, I915, NOT_SUPPORTED, RDNA3, main

KILLS = 200


def programs_of(job):
    """Not any child: at exit LeakSanitizer starts one, and waits for ever if that is killed."""
    with contextlib.suppress(OSError):
        children = Path(f"/proc/{job.pid}/task/{job.pid}/children").read_text().split()
        return [int(pid) for pid in children if Path(f"/proc/{pid}/comm").read_text().strip() == GAME.name]
    return []


class Kills(DaemonTest):
    def start_job(self, card):
        return self.launch(
            "run", "--fps", 200, "--apply", "--gpu", card.id, "--", GAME, card.named, "--", "9000:0.5"
        )

    def kill(self, chance, victim, job):
        number = chance.choice([signal.SIGKILL, signal.SIGKILL, signal.SIGTERM, signal.SIGSEGV])
        programs = programs_of(job)
        with contextlib.suppress(ProcessLookupError):
            os.kill(programs[0] if victim == "program" and programs else job.pid, number)

    def wait_for_clean_cards(self):
        try:
            self.wait_for(
                lambda: not self.journal() and not any(c.changed() for c in self.cards), "restoring"
            )
        except AssertionError as failure:
            for card in filter(lambda card: card.changed(), self.cards):
                failure.add_note(f"{card.id} is at {card.settings()} after {self.writes(card)[-12:]}")
            failure.add_note("".join(path.read_text() for path in self.journal()) + self.log()[-2000:])
            raise

    def test_no_card_is_left_changed(self):
        seed = int(os.environ.get("KILLS_SEED", random.getrandbits(32)))
        print(f"KILLS_SEED={seed}")
        chance = random.Random(seed)
        cards = [
            self.add(cap_w=280),
            self.add(cap_w=290, lock_error=NOT_SUPPORTED),
            self.add(RDNA3),
            self.add(I915),
        ]
        self.env["ASAN_OPTIONS"] += ":handle_segv=0"
        self.start_daemon()
        kills = while_changed = 0
        while kills < KILLS:
            jobs = [(card, self.start_job(card)) for card in [*cards, chance.choice(cards)]]
            if chance.random() < 0.75:
                self.wait_for(lambda: sum(card.changed() for card in cards) >= 3, "changes")
            victims = [(chance.choice(["client", "program"]), card, job) for card, job in jobs]
            if chance.random() < 0.7:
                victims.append(("daemon", chance.choice(cards), None))
            chance.shuffle(victims)
            for victim, card, job in victims:
                time.sleep(chance.uniform(0, 0.04))
                kills, while_changed = kills + 1, while_changed + card.changed()
                if victim == "daemon":
                    self.daemon.kill()
                else:
                    self.kill(chance, victim, job)
            for _, job in jobs:
                job.wait(30)
            # Neither a new partd nor the end of orphaned programs may be needed for this.
            self.wait_for_clean_cards()
            for _, job in jobs:
                with contextlib.suppress(ProcessLookupError):
                    os.killpg(job.pid, signal.SIGKILL)
            if any(victim == "daemon" for victim, _, _ in victims):
                self.daemon.wait()
                self.start_daemon()
            self.assertIsNone(self.daemon.poll(), self.log()[-2000:])
        self.daemon.terminate()
        self.assertEqual(self.daemon.wait(20), 0, self.log()[-2000:])
        self.assert_restored()
        print(f"{kills} kills, {while_changed} of them while the card was changed")
        self.assertGreater(while_changed, KILLS / 5)


if __name__ == "__main__":
    main()
