#!/usr/bin/env python3
"""Runs `part compare` on each load, and prints the simulated results as a Markdown table."""

import argparse
import json
import subprocess
from pathlib import Path


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("loads", nargs="+", type=Path, help="CSV files with a frame_ms column")
    parser.add_argument("--part", default="build/part")
    parser.add_argument("--fps", default="40")
    parser.add_argument("--seed", default="1")
    options = parser.parse_args()
    print("| Load (simulated results) | Watts | vs static | vs limiter | vs oracle | Avoidably late |")
    print("|---|---|---|---|---|---|")
    for load in options.loads:
        command = [options.part, "compare", "--load", load, "--fps", options.fps, "--seed", options.seed]
        output = subprocess.run([*command, "--json"], check=True, stdout=subprocess.PIPE).stdout
        policies = json.loads(output)["policies"]
        part = policies["part"]
        changes = [
            f"{part['joules_per_frame'] / policies[name]['joules_per_frame'] - 1:+.1%}"
            for name in ("static", "limiter", "oracle")
        ]
        print(f"| {load.stem} | {part['power_w']:.0f} | {' | '.join(changes)} | {part['late']:.2%} |")


if __name__ == "__main__":
    main()
