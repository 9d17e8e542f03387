#!/usr/bin/env python3
"""Times `part analyze` on simulated sweeps of a million rows. Usage: analyze.py BUILD_FOLDER"""

import os
import random
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

BUILD = Path(sys.argv[1] if len(sys.argv) > 1 else "build").resolve()
ROWS, TARGET_S, TARGET_MB = 1_000_000, 5, 300
SHARED = "gpu,workload,power_limit_w,core_mhz,mem_mhz,power_w,throughput"
OWN = (
    f"# PART sweep, version 1\n{SHARED},unit,gpu_count,started_s,duration_s,working_s,observed_core_mhz,"
    "observed_mem_mhz,temperature_c,host_w,cpu_load,cpu_mhz,host,driver,platform,recipe,cause,status"
)

# From a row's number to its GPU, workload, cap and clock.
Shape = Callable[[int], tuple[int, int, float, int]]
SHAPES: dict[str, Shape] = {
    "4 GPUs, 25 workloads, 1,000 settings": lambda i: (
        i % 4,
        i // 4 % 25,
        100 + i // 100 % 20 * 10,
        500 + i // 2000 % 50 * 20,
    ),
    "a million settings": lambda i: (0, 0, 100 + i * 7919 % ROWS // 1000 / 4, 500 + i * 7919 % 1000),
    "one setting": lambda i: (0, 0, 200, 1005),
    "50,000 workloads": lambda i: (0, i % 50_000, 100 + i // 50_000 % 4 * 50, 500 + i // 200_000 * 200),
}


def write_sweep(path: Path, shape: Shape, own: bool) -> None:
    noise = random.Random(1).random
    with path.open("w") as sweep:
        print(OWN if own else SHARED, file=sweep)
        for row in range(ROWS):
            gpu, workload, cap_w, mhz = shape(row)
            held_mhz = min(mhz, 1000 * ((cap_w - 50) / 70) ** (1 / 3))
            power_w, throughput = 50 + 70 * (held_mhz / 1000) ** 3 + noise(), held_mhz**0.8 + noise()
            sweep.write(
                f"Simulated GPU {gpu},workload-{workload},{cap_w},{mhz},,{power_w:.10f},{throughput:.10f}"
            )
            sweep.write(
                f",events/s,1,{1.8e9 + 61.3 * row:.3f},60.1234,55.4321,{held_mhz:.2f},1215,61.2345,"
                "95.4321,0.123456,2987.65,node-0001.example.org,570.133.20,bare metal,"
                "0123456789abcdef,,ok\n"
                if own
                else "\n"
            )


def measure(folder: Path, name: str) -> bool:
    report = folder / "report.html"
    start_s = time.monotonic()
    process = subprocess.Popen(
        [BUILD / "part", "analyze", folder / "sweep.csv", "--json", "--out", report],
        stdout=subprocess.DEVNULL,
    )
    _, status, usage = os.wait4(process.pid, 0)
    wall_s, peak_mb = time.monotonic() - start_s, usage.ru_maxrss * 1024 / 1e6
    met = status == 0 and wall_s < TARGET_S and peak_mb < TARGET_MB
    print(
        f"{'ok   ' if met else 'SHORT'} {name:<52} {wall_s:5.2f} s {peak_mb:4.0f} MB, "
        f"report {report.stat().st_size / 1e6:.1f} MB (targets: {TARGET_S} s, {TARGET_MB} MB)",
        flush=True,
    )
    return met


def main() -> int:
    met = []
    with tempfile.TemporaryDirectory() as folder:
        for name, shape in SHAPES.items():
            for own in (False, True):
                write_sweep(Path(folder, "sweep.csv"), shape, own)
                met.append(measure(Path(folder), f"{name}, {24 if own else 7} columns"))
    return 0 if all(met) else 1


if __name__ == "__main__":
    sys.exit(main())
