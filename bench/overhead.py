#!/usr/bin/env python3
"""Measures what PART costs, against its targets. Usage: overhead.py BUILD_FOLDER

`part run` is measured on the tests' stand-in drivers, so the figures leave out a real driver's own cost.
"""

import importlib
import json
import os
import subprocess
import sys
import time
from pathlib import Path
from typing import Any

BUILD = Path(sys.argv[1] if len(sys.argv) > 1 else "build").resolve()
SECONDS = 20
os.environ["PART_BUILD"] = str(BUILD)
sys.dont_write_bytecode = True
sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "tests/e2e"))
standin: Any = importlib.import_module("machine")


def cpu_s(pids: list[int]) -> float:
    tasks = (path for pid in pids for path in Path(f"/proc/{pid}/task").glob("*/schedstat"))
    return sum(int(path.read_text().split()[0]) for path in tasks) / 1e9


def peak_mb(pids: list[int]) -> float:
    statuses = (Path(f"/proc/{pid}/status").read_text() for pid in pids)
    return sum(int(status.split("VmHWM:")[1].split()[0]) for status in statuses) * 1024 / 1e6


def show(what: str, value: float, unit: str, target: float, at_least: bool = False) -> bool:
    met = value >= target if at_least else value <= target
    bound = "at least" if at_least else "at most"
    print(f"{'ok   ' if met else 'SHORT'} {what:<48}{value:9.2f} {unit:<12} ({bound} {target:g})", flush=True)
    return met


def measure_run(machine: Any, vendor: str, kind: int) -> list[bool]:
    """The governor and its guardian together, under a load that changes twice a second."""
    card = machine.add(kind)
    phases = [f"30:{11 + 1.5 * (i % 4)}" for i in range(2 * SECONDS + 10)]
    process = machine.start("--apply", "--", standin.GAME, card.named, "--", *phases, fps=60)
    machine.wait_for_frames(10)
    pids = [process.pid, *machine.guardians(process)]
    start_s, start_cpu_s, calls_by_second = time.monotonic(), cpu_s(pids), []
    for second in range(SECONDS):
        calls = card.calls
        time.sleep(max(0, start_s + second + 1 - time.monotonic()))
        calls_by_second.append(card.calls - calls)
    core = (cpu_s(pids) - start_cpu_s) / (time.monotonic() - start_s)
    return [
        show(f"part run, one {vendor} GPU at 60 fps: processor", 100 * core, "% of a core", 0.5),
        show("  memory", peak_mb(pids), "MB", 20),
        show("  driver calls, mean", sum(calls_by_second) / SECONDS, "a second", 50),
        show("  driver calls, busiest second", max(calls_by_second), "a second", 50),
    ]


def measure_calls(machine: Any) -> list[bool]:
    result = machine.part("run", "--fps", 60, "--policy", "static", "--", BUILD / "bench-calls")
    return [show(f"{name}, with 8 GPUs", us, "us", 2) for name, us in json.loads(result.stdout).items()]


def measure_decisions() -> list[bool]:
    figures = json.loads(subprocess.run([BUILD / "bench-decide"], check=True, stdout=subprocess.PIPE).stdout)
    return [
        show("a decision for 8 GPUs, median", figures["median_us"], "us", 100),
        show("  99th percentile", figures["p99_us"], "us", 100),
        show("the simulator, three cards at 60 fps", figures["simulator_speed"], "x real time", 500, True),
    ]


def measure_inference() -> list[bool]:
    output = subprocess.run([BUILD / "bench-inference"], check=True, stdout=subprocess.PIPE).stdout
    return [
        show(f"inference for one GPU, {name} kernels", us, "us", 20)
        for name, us in json.loads(output).items()
    ]


def main() -> int:
    met: list[bool] = []
    for vendor, kind in (
        ("NVIDIA", standin.NVIDIA),
        ("AMD", standin.RDNA3),
        ("Intel", standin.I915),
        ("", 0),
    ):
        machine = standin.MachineTest()
        machine.setUp()
        try:
            met += measure_run(machine, vendor, kind) if kind else measure_calls(machine)
        finally:
            machine.doCleanups()
    return 0 if all(met + measure_decisions() + measure_inference()) else 1


if __name__ == "__main__":
    sys.exit(main())
