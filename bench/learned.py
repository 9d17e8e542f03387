#!/usr/bin/env python3
"""Prints what the GRU and PPO earn on the given loads, as Markdown tables. The energy is simulated."""

import argparse
import json
import math
import statistics
import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

LATE_LIMIT = 0.015
PREDICTORS = ("gru", "last_block", "block_average", "frame_average")
METHODS = {
    "Neither": ("plain", "plain"),
    "GRU": ("gru", "plain"),
    "PPO": ("plain", "ppo"),
    "Both": ("gru", "ppo"),
}
SINGLE_CARDS = ("a100", "rtx3090", "rx7900xtx", "rtx4080", "v100s")


def ask(command: list[str]) -> Any:
    return json.loads(subprocess.run([*command, "--json"], check=True, stdout=subprocess.PIPE).stdout)


def print_forecasts(part: str, loads: list[Path], weights: list[str]) -> None:
    print("| Load | GRU | Last block | Average of blocks | Average of frames | GRU ÷ average of blocks |")
    print("|---|---|---|---|---|---|")
    for load in loads:
        error = ask([part, "forecast", str(load), "--block", "6", *weights])["error"]
        cells = " | ".join(f"{error[name]:.2%}" for name in PREDICTORS)
        print(f"| {load.stem} | {cells} | {error['gru'] / error['block_average']:.2f} |")


def play(commands: list[list[str]], policy: str, *words: str) -> list[Any]:
    with ThreadPoolExecutor() as pool:
        answers = pool.map(ask, [[*command, "--policy", policy, *words] for command in commands])
    return [answer["policies"][policy] for answer in answers]


def change(figures: list[float], seeds: int) -> str:
    """The mean in points, with its standard error among the loads."""
    by_load = [statistics.mean(figures[i : i + seeds]) for i in range(0, len(figures), seeds)]
    error = statistics.stdev(by_load) / math.sqrt(len(by_load)) if len(by_load) > 1 else math.nan
    return f"{100 * statistics.mean(by_load):+.2f} ± {100 * error:.2f}"


def print_methods(title: str, commands: list[list[str]], seeds: int) -> None:
    oracle_j = [run["joules_per_frame"] for run in play(commands, "oracle")]
    plain: list[list[float]] = []
    for name, (forecast, margin) in METHODS.items():
        runs = play(commands, "part", "--forecast", forecast, "--margin", margin)
        energy = [run["joules_per_frame"] / best - 1 for run, best in zip(runs, oracle_j, strict=True)]
        late = [run["late"] for run in runs]
        plain = plain or [energy, late]
        changes = [
            change([a - b for a, b in zip(own, base, strict=True)], seeds) if own is not base else ""
            for own, base in zip((energy, late), plain, strict=True)
        ]
        over = sum(fraction > LATE_LIMIT for fraction in late)
        print(
            f"| {title} | {name} | {statistics.mean(energy):+.2%} | {changes[0]} | "
            f"{statistics.mean(late):.2%} | {changes[1]} | {over} of {len(late)} |"
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("loads", nargs="+", type=Path, help="CSV files with a frame_ms column")
    parser.add_argument("--part", default="build/part")
    parser.add_argument("--weights")
    parser.add_argument("--seeds", type=int, default=10)
    options = parser.parse_args()
    weights = ["--weights", options.weights] if options.weights else []
    print_forecasts(options.part, options.loads, weights)
    runs = [
        (
            [options.part, "compare", "--load", str(load), "--seed", str(seed), *weights],
            SINGLE_CARDS[seed % len(SINGLE_CARDS)],
        )
        for load in options.loads
        for seed in range(1, options.seeds + 1)
    ]
    print(
        "\n| Cards (simulated) | Learned | Energy vs oracle | Change | Late | Change | Runs over 1.5% late |"
    )
    print("|---|---|---|---|---|---|---|")
    print_methods("Three, 40 fps", [[*command, "--fps", "40"] for command, _ in runs], options.seeds)
    print_methods(
        "One, 60 fps", [[*command, "--fps", "60", "--cards", card] for command, card in runs], options.seeds
    )


if __name__ == "__main__":
    main()
