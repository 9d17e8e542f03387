#!/usr/bin/env python3
"""Replays the search on each sweep, and prints how far it and its rivals fall short, as a Markdown table."""

import argparse
import json
import subprocess
import sys
from pathlib import Path
from typing import Any

Summary = dict[str, Any]

TARGET = 0.01
CLOCK_TRIALS, CAP_TRIALS = 8, 5


def replay(part: Path, sweep: Path, trials: int) -> list[Summary]:
    """A summary for each workload; none if the sweep is refused."""
    command = [str(part), "tune", "--replay", str(sweep), "--trials", str(trials), "--summary", "-"]
    result = subprocess.run(command, stdout=subprocess.PIPE, check=False)
    if result.returncode != 0:
        return []
    summary = json.loads(result.stdout)
    return list(summary.get("workloads", [summary]))


def sets_clocks(workloads: list[Summary]) -> bool:
    trials = [trial for one in workloads for trial in one["trials"]]
    return any(trial[key] is not None for trial in trials for key in ("core_mhz", "mem_mhz"))


def mean_shortfall(workloads: list[Summary], method: str) -> float | None:
    known = [value for one in workloads if (value := one["replay"]["shortfall"][method]) is not None]
    return sum(known) / len(known) if known else None


def print_row(*cells: object) -> None:
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def judge(part: Path, sweep: Path, trials: int | None) -> bool:
    workloads = replay(part, sweep, trials or CLOCK_TRIALS)
    if not trials and not sets_clocks(workloads):
        trials = CAP_TRIALS
        workloads = replay(part, sweep, trials)
    means = [mean_shortfall(workloads, method) for method in ("search", "random", "ridge")]
    if means[0] is None:
        print_row(sweep.stem, *[""] * 7, "not replayed")
        return False
    print_row(
        sweep.stem,
        len(workloads),
        max(one["replay"]["settings"] for one in workloads),
        trials or CLOCK_TRIALS,
        f"{max(one['replay']['shortfall']['search'] for one in workloads):.2%}",
        *("n/a" if mean is None else f"{mean:.2%}" for mean in means),
        "ok" if means[0] <= TARGET else "SHORT",
    )
    return means[0] <= TARGET


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sweeps", nargs="+", type=Path, metavar="SWEEP")
    parser.add_argument("--build", type=Path, default=Path(__file__).resolve().parents[1] / "build")
    parser.add_argument("--trials", type=int, help=f"default: {CLOCK_TRIALS}, or {CAP_TRIALS} for caps alone")
    options = parser.parse_args()
    part = options.build.resolve() / "part"
    if not part.exists():
        sys.exit(f"{part} is missing: run `make` first")
    titles = ("Sweep", "Workloads", "Settings", "Trials", "Search, worst", "Search", "Random", "Ridge")
    print_row(*titles, f"Within {TARGET:.0%}")
    print("|" + "---|" * (len(titles) + 1))
    results = [judge(part, sweep, options.trials) for sweep in options.sweeps]
    sys.exit(not all(results))


if __name__ == "__main__":
    main()
