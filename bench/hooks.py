#!/usr/bin/env python3
"""Measures the Vulkan layer and the OpenGL hook against their targets. Usage: hooks.py BUILD_FOLDER

vkcube and glxgears run under Xvfb on Mesa's software drivers, so the figures include those drivers' cost for
timestamps and not a real driver's. present_probe.c times the pictures in the same way under every limiter.
"""

import array
import importlib
import statistics
import subprocess
import sys
import time
from itertools import pairwise
from pathlib import Path
from typing import Any

from overhead import BUILD, show, standin

xvfb: Any = importlib.import_module("xvfb")

FPS, JITTER_ROUNDS, JITTER_FRAMES, COST_ROUNDS, COST_FRAMES, WARM_UP_FRAMES = 30, 6, 60, 9, 1000, 15
PROGRAMS = {
    "Vulkan, vkcube": ["vkcube", "--width", "32", "--height", "32", "--present_mode", "0"],
    "OpenGL, glxgears": ["glxgears", "-geometry", "32x32"],
}
PART = [str(BUILD / "part"), "run", "--fps", str(FPS)]


def intervals_us(machine: Any, command: list[str], count: int) -> list[float]:
    path: Path = machine.folder / "presents"
    path.write_bytes(b"")
    wanted_bytes = 8 * (WARM_UP_FRAMES + count + 1)
    quiet = subprocess.DEVNULL
    with subprocess.Popen(command, env=machine.env, cwd=machine.folder, stdout=quiet, stderr=quiet) as job:
        deadline_s = time.monotonic() + 60
        while path.stat().st_size < wanted_bytes and job.poll() is None and time.monotonic() < deadline_s:
            time.sleep(0.1)
        job.terminate()
    if path.stat().st_size < wanted_bytes:
        sys.exit(f"hooks.py: too few frames from: {' '.join(command)}")
    times_s = array.array("d", path.read_bytes()[8 * WARM_UP_FRAMES : wanted_bytes])
    return [1e6 * (later - earlier) for earlier, later in pairwise(times_s)]


def interleave(machine: Any, commands: list[list[str]], rounds: int, count: int) -> list[list[list[float]]]:
    """For each command, the intervals of each round. The order turns round every time."""
    results: list[list[list[float]]] = [[] for _ in commands]
    for turn in range(rounds):
        for index in sorted(range(len(commands)), reverse=turn % 2 == 1):
            results[index].append(intervals_us(machine, commands[index], count))
    return results


def jitter_us(rounds: list[list[float]]) -> float:
    """The standard deviation of the median round. A steady but wrong rate adds nothing to it."""
    return statistics.median(map(statistics.stdev, rounds))


def mangohud_limiters() -> list[list[str]]:
    """With the overlay off. Newer versions can wait early or late."""
    libraries = Path("/usr/lib").glob("**/mangohud/libMangoHud.so")
    has_methods = any(b"fps_limit_method" in path.read_bytes() for path in libraries)
    methods = [",fps_limit_method=early", ",fps_limit_method=late"] if has_methods else [""]
    return [["env", f"MANGOHUD_CONFIG=no_display,fps_limit={FPS}{method}", "mangohud"] for method in methods]


def measure(machine: Any, name: str, program: list[str]) -> list[bool]:
    paced = [[*limiter, *program] for limiter in ([*PART, "--"], *mangohud_limiters())]
    ours, *theirs = interleave(machine, paced, JITTER_ROUNDS, JITTER_FRAMES)
    peer_us = min(map(jitter_us, theirs))
    fps = 1e6 / statistics.median(map(statistics.fmean, ours))
    unpaced = [[*PART, "--policy", "static", *flags, "--", *program] for flags in ([], ["--no-hooks"])]
    hooked, bare = interleave(machine, unpaced, COST_ROUNDS, COST_FRAMES)
    added_us = [statistics.median(a) - statistics.median(b) for a, b in zip(hooked, bare, strict=True)]
    return [
        show(f"{name}: distance from {FPS} fps", 100 * abs(fps / FPS - 1), "%", 2),
        show("  jitter, against MangoHud's limiter", jitter_us(ours), "us", peer_us),
        show("  added to an unpaced frame", statistics.median(added_us), "us", 50),
    ]


def main() -> int:
    machine = standin.MachineTest()
    machine.setUp()
    try:
        with xvfb.server() as display:
            machine.env = xvfb.environment(machine.env, display, machine.folder)
            machine.env["LD_PRELOAD"] = str(BUILD / "libbench-present-probe.so")
            met = [ok for name, program in PROGRAMS.items() for ok in measure(machine, name, program)]
    finally:
        machine.doCleanups()
    return 0 if all(met) else 1


if __name__ == "__main__":
    sys.exit(main())
