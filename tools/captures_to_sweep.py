#!/usr/bin/env python3
"""Turns game captures into a sweep for part-fit, for a card on which nobody has swept the clock.

Under a frame limiter the stock driver sometimes lowers the clock by itself. Each such capture, set
against the unlimited capture of the same game and setting, is one point of the card's curve.

The input has a row for each capture, with the columns game, cap_folder ("Unlimited" if there was no
limiter), setting, fps, gpu_util_pct, core_mhz, mem_mhz and power_w.
"""

import argparse
import csv
import statistics
import sys
from collections.abc import Iterator
from typing import NamedTuple

GPU_BOUND_UTILISATION = 0.95
SAME_MEMORY_CLOCK = 0.99


class Capture(NamedTuple):
    scene: tuple[str, str]
    limited: bool
    utilisation: float
    core_mhz: float
    mem_mhz: float
    busy_w: float
    busy_fps: float


def read_capture(row: dict[str, str], idle_w: float, awake_fraction: float) -> Capture:
    utilisation = float(row["gpu_util_pct"]) / 100
    # Solves the profile's model of the gaps between frames for the power while busy.
    busy_share = utilisation + (1 - utilisation) * awake_fraction
    return Capture(
        scene=(row["game"], row["setting"].replace(" (60)", "")),
        limited=row["cap_folder"] != "Unlimited",
        utilisation=utilisation,
        core_mhz=float(row["core_mhz"]),
        mem_mhz=float(row["mem_mhz"]),
        busy_w=idle_w + (float(row["power_w"]) - idle_w) / busy_share,
        busy_fps=float(row["fps"]) / utilisation,
    )


def sweep_points(captures: list[Capture]) -> Iterator[tuple[float, float, float]]:
    """Yields (core_mhz, power_w, throughput), with every scene scaled to the median unlimited one."""
    unlimited = {c.scene: c for c in captures if not c.limited and c.utilisation >= GPU_BOUND_UTILISATION}
    top_mhz = statistics.median(c.core_mhz for c in unlimited.values())
    top_w = statistics.median(c.busy_w for c in unlimited.values())
    for capture in captures:
        full = unlimited.get(capture.scene)
        if capture.limited and full and capture.mem_mhz >= SAME_MEMORY_CLOCK * full.mem_mhz:
            yield (
                top_mhz * capture.core_mhz / full.core_mhz,
                top_w * capture.busy_w / full.busy_w,
                capture.busy_fps / full.busy_fps,
            )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("captures", help="the CSV file of captures")
    parser.add_argument("--gpu", required=True, help="the card's name")
    parser.add_argument("--idle-w", type=float, required=True, help="as in a profile")
    parser.add_argument("--awake-fraction", type=float, required=True, help="as in a profile")
    options = parser.parse_args()
    try:
        with open(options.captures, newline="", encoding="utf-8-sig") as file:
            captures = [read_capture(r, options.idle_w, options.awake_fraction) for r in csv.DictReader(file)]
        points = list(sweep_points(captures))
    except KeyError as column:
        sys.exit(f"{options.captures} has no column named {column}")
    except statistics.StatisticsError:
        sys.exit(f"{options.captures} has no unlimited capture that keeps the GPU busy")
    except (OSError, TypeError, ValueError, ZeroDivisionError) as cause:
        sys.exit(f"cannot use {options.captures}: {cause}")
    writer = csv.writer(sys.stdout, lineterminator="\n")
    writer.writerow(["gpu", "workload", "power_limit_w", "core_mhz", "mem_mhz", "power_w", "throughput"])
    for mhz, power_w, throughput in points:
        writer.writerow([options.gpu, "games", "", round(mhz), "", f"{power_w:.2f}", f"{throughput:.4f}"])


if __name__ == "__main__":
    main()
