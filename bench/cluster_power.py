"""Four nodes of unlike, simulated cards under `part-render --target-fps --apply`, beside an oracle."""

import importlib
import signal
import time
from collections.abc import Callable
from contextlib import AbstractContextManager
from typing import Any

from overhead import show

harness: Any = importlib.import_module("ranks")
NewMachine = Callable[[], AbstractContextManager[Any]]

FPS, WARM_UP_S, MEASURED_S, SWING = 30, 15, 20, 0.05
NODES = [
    {"speed": 1.0, "busy_w": 290, "idle_w": 25, "knee": 0.7},
    {"speed": 1.5, "busy_w": 280, "idle_w": 15, "knee": 0.6, "top_mhz": 2700},
    {"speed": 0.8, "busy_w": 210, "idle_w": 20, "knee": 0.65, "delay_s": 0.15},
    {"speed": 0.5, "busy_w": 270, "idle_w": 30, "knee": 0.75, "top_mhz": 1650},
]


def choices(card: Any) -> list[tuple[float, float]]:
    """(speed, watts above idle) at each of the card's true clocks, and at rest."""
    points = [(0.0, 0.0)]
    for mhz in range(300, int(card.top_mhz) + 1, 15):
        clock = mhz / card.top_mhz
        voltage = (1 + 1.2 * max(0, clock - card.knee)) / (1 + 1.2 * (1 - card.knee))
        points.append(
            (card.speed / (0.1 + 0.9 / clock), (card.busy_w - card.idle_w) * (0.2 + 0.8 * clock * voltage**2))
        )
    return points


def oracle_w(cards: list[Any], speed: float) -> float:
    """The least that any mix of clocks and part-time work draws for this mean speed, with free communication.

    It is the dual bound: the best, over all prices for speed, of what the cards would earn at that price."""
    offers = [choices(card) for card in cards]
    prices = (100 * 1.002**step for step in range(2000))
    return float(
        sum(card.idle_w for card in cards)
        + max(
            price * speed + sum(min(w - price * s for s, w in offer) for offer in offers) for price in prices
        )
    )


def measure(machine: Any, demand: float, *words: object) -> tuple[float, float, float, float]:
    """Returns the speed asked for, the rate, the mean power, and the power of the worst second."""
    cards = [machine.add(**fields) for fields in NODES]
    speed = demand * sum(card.speed for card in cards)
    machine.env |= {"STANDIN_FRAME_MS": str(1e3 * speed / FPS), "STANDIN_SWING": str(SWING)}
    words = (
        "box",
        "--size",
        "480x270",
        "--ranks",
        len(cards),
        "--frames",
        100000,
        "--target-fps",
        FPS,
        "--apply",
        *words,
    )
    job = machine.begin(*words, "--summary", "summary.json", executable=harness.STANDIN)
    machine.wait_for(lambda: cards[0].frames_painted > 0, "a frame")
    time.sleep(WARM_UP_S)
    samples = []
    for _ in range(10 * MEASURED_S + 1):
        now_s = time.monotonic()
        energy_j = sum(card.extra_j + card.idle_w * now_s for card in cards)
        samples.append((now_s, energy_j, [card.frames_painted for card in cards]))
        time.sleep(0.1)
    job.send_signal(signal.SIGINT)
    machine.finish(job, -signal.SIGINT)
    machine.assert_restored()
    (first_s, first_j, first), (last_s, last_j, last) = samples[0], samples[-1]
    frames = [later - earlier for earlier, later in zip(first, last, strict=True)]
    got = machine.summary()
    print("  shares:", " ".join(f"{each / sum(frames):.2f}" for each in frames), end="; ")
    print(f"late in the whole run: {100 * got['late_frames'] / got['frames']:.1f}%")
    worst_w = max((b[1] - a[1]) / (b[0] - a[0]) for a, b in zip(samples, samples[10:], strict=False))
    return speed, sum(frames) / (last_s - first_s), (last_j - first_j) / (last_s - first_s), worst_w


def energy(new_machine: NewMachine) -> list[bool]:
    results = []
    for demand in (0.35, 0.55, 0.7, 0.8):
        with new_machine() as machine:
            print(f"Simulated cards, with a load of {demand:.0%} of their full speed")
            speed, fps, power_w, _ = measure(machine, demand)
            limiter_w = sum(card.idle_w + demand * (card.busy_w - card.idle_w) for card in machine.cards)
            print(f"  {power_w:.0f} W, against {limiter_w:.0f} W under a limiter")
            results += [
                show(
                    "  over the oracle's energy (simulated)",
                    100 * (power_w / oracle_w(machine.cards, speed) - 1),
                    "%",
                    6,
                ),
                show(f"  distance from {FPS} fps", 100 * abs(fps / FPS - 1), "%", 1.5),
            ]
    return results


def budget(new_machine: NewMachine) -> list[bool]:
    results = []
    for budget_w in (350, 550):
        with new_machine() as machine:
            print(f"Simulated cards, with a load of 85% of their full speed and a budget of {budget_w} W")
            speed, fps, power_w, worst_w = measure(machine, 0.85, "--budget", budget_w)
            rates = (FPS * step / 200 for step in range(200, 0, -1))
            best = next(rate for rate in rates if oracle_w(machine.cards, speed * rate / FPS) <= budget_w)
            print(f"  {fps:.1f} fps, which is {fps / best:.1%} of what the oracle gets from the budget")
            results += [
                show("  mean power (simulated)", power_w, "W", budget_w),
                show("  worst second (simulated)", worst_w, "W", 1.02 * budget_w),
            ]
    return results
