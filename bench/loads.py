#!/usr/bin/env python3
"""Runs `part compare` on each load, and prints the simulated results as two Markdown tables."""

import argparse
import json
import subprocess
from pathlib import Path
from statistics import fmean
from typing import Any

Figures = dict[str, Any]
Policies = dict[str, Figures]

BASELINES = ("static", "limiter", "oracle")
RIVALS = ("limiter", "simple", "paper", "zeus", "autotdp", "geopm")
LATE_LIMIT = 0.015
RATE_TOLERANCE = 0.015


def keeps_limits(figures: Figures, fps: float) -> bool:
    return bool(figures["late"] <= LATE_LIMIT and abs(figures["fps"] / fps - 1) <= RATE_TOLERANCE)


def change(policies: Policies, name: str, baseline: str) -> float:
    return float(policies[name]["joules_per_frame"] / policies[baseline]["joules_per_frame"] - 1)


def label(policies: Policies, name: str) -> str:
    return f"`{name}`" + ("\\*" if policies[name].get("reimplementation") else "")


def cheapest_rival(policies: Policies, fps: float) -> str | None:
    keeping = [name for name in RIVALS if keeps_limits(policies[name], fps)]
    return min(keeping, key=lambda name: policies[name]["joules_per_frame"], default=None)


def print_row(*cells: str) -> None:
    print(f"| {' | '.join(cells)} |")


def print_header(*cells: str) -> None:
    print_row(*cells)
    print("|" + "---|" * len(cells))


def print_part_row(title: str, runs: list[Policies], fps: float) -> None:
    """The means of `part`'s figures over `runs`. The rival is named only if there is one run."""
    rivals = [(run, name) for run in runs if (name := cheapest_rival(run, fps))]
    print_row(
        title,
        f"{fmean(run['part']['power_w'] for run in runs):.0f}",
        *(f"{fmean(change(run, 'part', baseline) for run in runs):+.1%}" for baseline in BASELINES),
        f"{fmean(run['part']['late'] for run in runs):.2%}",
        "" if len(runs) > 1 else label(*rivals[0]) if rivals else "none",
        f"{fmean(change(run, 'part', name) for run, name in rivals):+.1%}" if rivals else "",
    )


def print_policy_row(name: str, runs: list[Policies], fps: float) -> None:
    def mean(key: str) -> float:
        return fmean(run[name][key] for run in runs)

    print_row(
        label(runs[0], name),
        f"{mean('power_w'):.0f}",
        f"{mean('fps'):.2f}",
        f"{mean('low_fps'):.1f}",
        f"{fmean(change(run, name, 'limiter') for run in runs):+.1%}",
        f"{mean('late'):.2%}",
        f"{sum(keeps_limits(run[name], fps) for run in runs)} of {len(runs)}",
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("loads", nargs="+", type=Path, help="CSV files with a frame_ms column")
    parser.add_argument("--part", default="build/part")
    parser.add_argument("--fps", type=float, default=40)
    parser.add_argument("--seed", default="1")
    parser.add_argument("--demand", default="0.7")
    parser.add_argument("--nodes", default="1")
    options = parser.parse_args()
    command = [options.part, "compare", "--json", "--fps", str(options.fps)]
    command += ["--seed", options.seed, "--demand", options.demand, "--nodes", options.nodes]

    versus = [f"vs {baseline}" for baseline in BASELINES]
    print_header("Load (simulated results)", "Watts", *versus, "Avoidably late", "Cheapest rival", "vs rival")
    runs = []
    for load in options.loads:
        output = subprocess.run([*command, "--load", load], check=True, stdout=subprocess.PIPE).stdout
        runs.append(json.loads(output)["policies"])
        print_part_row(load.stem, runs[-1:], options.fps)
    print_part_row("**Mean**", runs, options.fps)

    print()
    print_header(
        "Policy (simulated means)",
        "Watts",
        "fps",
        "1% low",
        "vs limiter",
        "Avoidably late",
        "Keeps the limits",
    )
    for name in runs[0]:
        print_policy_row(name, runs, options.fps)
    print(
        f"\n\\* A re-implementation. The limits: at most {LATE_LIMIT:.1%} of frames avoidably late, and the "
        f"rate within {RATE_TOLERANCE:.1%}. A rival must keep both."
    )


if __name__ == "__main__":
    main()
