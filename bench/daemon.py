#!/usr/bin/env python3
"""Measures partd with 64 jobs on 8 cards, and then idle, against its targets.

partd and the jobs' `part run` are real. The cards are simulated by the tests' stand-in drivers, so the
figures count the stand-ins' cost and leave out a real driver's.
"""

import argparse
import contextlib
import importlib
import os
import random
import sys
import time
from pathlib import Path
from typing import Any

from overhead import show, standin

scraping: Any = importlib.import_module("scraping")

CARDS, JOBS, FPS, SCRAPE_EVERY_S, PERIOD_S = 8, 64, 30, 15, 60
LIFE_S, PHASE_S = (15, 120), 3
CLOSING_S, IDLE_S = 120, 10  # partd keeps the cards open for a while after the last scrape


def start_job(machine: Any, place: int, dice: random.Random) -> Any:
    """A quarter are batch jobs. They share half of the cards with games; the other half have games alone."""
    card = machine.cards[place % CARDS]
    phases = range(round(dice.uniform(*LIFE_S) / PHASE_S))
    if place % 2 and place < JOBS // 2:
        loads = [f"{PHASE_S * 8}:{dice.uniform(15, 35):.1f}" for _ in phases]
        program = [standin.JOB, card.index, "--", "report:amounts", *loads]
        return machine.start_job(f"batch-{place}", card, ("--slowdown", "10%"), *program)
    loads = [f"{PHASE_S * FPS}:{dice.uniform(0.5, 3):.1f}" for _ in phases]
    program = [standin.GAME, f"-o{os.devnull}", card.named, "--", *loads]
    return machine.start_job(f"game-{place}", card, ("--fps", FPS), *program)


def partd_pids(machine: Any) -> list[int]:
    """partd, and its guardian if it has one now."""
    return [machine.daemon.pid, *machine.guardians(machine.daemon)]


def cpu_s(pids: list[int]) -> float:
    """Unlike a sum over tasks, this counts the threads that have ended."""
    fields = (Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split() for pid in pids)
    return sum(sum(map(int, each[11:15])) for each in fields) / os.sysconf("SC_CLK_TCK")


def status_sum(folders: list[Path], *keys: str) -> int:
    rows = (line.split() for folder in folders for line in (folder / "status").read_text().splitlines())
    return sum(int(row[1]) for row in rows if row[0].rstrip(":") in keys)


def resident_mb(pids: list[int]) -> float:
    return status_sum([Path(f"/proc/{pid}") for pid in pids], "VmRSS") * 1024 / 1e6


def wake_ups(pids: list[int]) -> int:
    tasks = [task for pid in pids for task in Path(f"/proc/{pid}/task").iterdir()]
    return status_sum(tasks, "voluntary_ctxt_switches", "nonvoluntary_ctxt_switches")


def nvml_handles(pids: list[int]) -> int:
    count = 0
    for fd in (fd for pid in pids for fd in Path(f"/proc/{pid}/fd").iterdir()):
        with contextlib.suppress(FileNotFoundError):
            count += "nvidiactl" in os.readlink(fd)
    return count


class Crowd:
    """Keeps every place filled with a job, and scrapes."""

    def __init__(self, machine: Any) -> None:
        self.machine, self.dice = machine, random.Random(1)
        self.jobs = [start_job(machine, place, self.dice) for place in range(JOBS)]
        self.ended, self.failed, self.scrape_at_s = 0, 0, 0.0
        self.page = machine.scrape_until(lambda page: page.value("jobs") == JOBS, "every job's start")

    def run(self, seconds: float) -> None:
        until_s = time.monotonic() + seconds
        while time.monotonic() < until_s:
            if time.monotonic() >= self.scrape_at_s:
                self.scrape_at_s = time.monotonic() + SCRAPE_EVERY_S
                self.page = self.machine.scrape()
            for place, job in enumerate(self.jobs):
                if job.poll() is not None:
                    self.ended += 1
                    self.failed += job.returncode != 0
                    self.jobs[place] = start_job(self.machine, place, self.dice)
            time.sleep(0.2)

    def end(self) -> None:
        for job in self.jobs:
            job.terminate()
        for job in self.jobs:
            job.wait(60)


def measure_busy(machine: Any, seconds: int) -> list[bool]:
    crowd = Crowd(machine)
    pids = partd_pids(machine)
    machine.assertEqual(len(pids), 2, "partd should have one guardian")
    cores, memories_mb = [], []
    print("seconds  % of a core     MB  jobs  ended so far  settings written so far")
    for begin_s in range(0, seconds, PERIOD_S):
        start_s, start_cpu_s = time.monotonic(), cpu_s(pids)
        crowd.run(min(PERIOD_S, seconds - begin_s))
        cores.append(100 * (cpu_s(pids) - start_cpu_s) / (time.monotonic() - start_s))
        memories_mb.append(resident_mb(pids))
        writes = sum(card.writes for card in machine.cards)
        print(f"{min(begin_s + PERIOD_S, seconds):7}{cores[-1]:13.2f}{memories_mb[-1]:7.1f}", end="")
        print(f"{crowd.page.value('jobs'):6.0f}{crowd.ended:14}{writes:25.0f}", flush=True)
    dropped = crowd.page.value("clients_dropped_total")
    crowd.end()
    met = [
        show("partd and its guardian, busiest minute", max(cores), "% of a core", 3),
        show("  most memory", max(memories_mb), "MB", 30),
        show("  jobs that failed, or that partd dropped", crowd.failed + dropped, "", 0),
    ]
    if len(memories_mb) > 2:
        met.append(show("  growth after the second minute", memories_mb[-1] - memories_mb[1], "MB", 1))
    else:
        print("      too short a run to tell whether memory is flat")
    return met


def measure_idle(machine: Any) -> list[bool]:
    def calls() -> float:
        return float(sum(card.calls for card in machine.cards))

    print("Waiting for partd to close the cards after the last scrape.", flush=True)
    until_s, earlier = time.monotonic() + CLOSING_S, -1.0
    while calls() != earlier and time.monotonic() < until_s:
        earlier = calls()
        time.sleep(3)
    pids = partd_pids(machine)
    start_wake_ups, start_calls = wake_ups(pids), calls()
    time.sleep(IDLE_S)
    return [
        show(f"idle for {IDLE_S} s: wake-ups", wake_ups(pids) - start_wake_ups, "", 0),
        show("  driver calls", calls() - start_calls, "", 0),
        show("  NVML handles", nvml_handles(pids), "", 0),
        show("  cards left changed", sum(card.changed() for card in machine.cards), "", 0),
    ]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", help="the build folder; it must come first")
    parser.add_argument("--seconds", type=int, default=600, help="how long the jobs run (default: 600)")
    parser.add_argument(
        "--vendor", choices=("nvidia", "amd"), default="nvidia", help="whose cards to simulate"
    )
    options = parser.parse_args()
    if options.seconds < 1 or sys.argv[1] != options.build:
        parser.error("give the build folder first, and at least one second")
    machine = scraping.ScrapingTest()
    machine.setUp()
    try:
        for _ in range(CARDS):
            machine.add(standin.NVIDIA if options.vendor == "nvidia" else standin.RDNA3, queues=1)
        machine.start_serving()
        print(f"{JOBS} jobs on {CARDS} simulated {options.vendor.upper()} cards")
        return 0 if all(measure_busy(machine, options.seconds) + measure_idle(machine)) else 1
    finally:
        machine.doCleanups()


if __name__ == "__main__":
    sys.exit(main())
