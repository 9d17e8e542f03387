#!/usr/bin/env python3
"""Measures part-render on a cluster of processes on this machine, against its targets.

The ranks, MPI and the rendering are real. The cards of the `energy` and `budget` parts are simulated by the
tests' stand-in drivers.
"""

import argparse
import contextlib
import importlib
import itertools
import os
import random
import signal
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from typing import Any

from overhead import show, standin

harness: Any = importlib.import_module("ranks")
RENDER = ("courtyard", "--size", "320x180", "--spp", 2, "--frames", 25, "--threads", 1)


@contextlib.contextmanager
def new_machine() -> Iterator[Any]:
    machine = harness.ClusterTest()
    machine.setUp()
    try:
        yield machine
    finally:
        machine.doCleanups()


def summary_of(*words: object) -> Any:
    with new_machine() as machine:
        machine.render(*words, "--summary", "summary.json")
        return machine.summary()


def barrier(ranks: int, rounds: int, pause_ms: float) -> list[float]:
    command = f"mpirun --allow-run-as-root --oversubscribe --bind-to none --host localhost:{ranks} -n {ranks}"
    command += " --mca plm isolated --mca pml ob1 --mca btl self,vader --mca oob_tcp_if_include lo"
    # Open MPI yields by itself only when it knows that there are more ranks than cores.
    command += f" --mca mpi_yield_when_idle {int(ranks > len(os.sched_getaffinity(0)))}"
    words = [*command.split(), str(standin.BUILD / "bench-barrier"), str(rounds), str(pause_ms)]
    return [float(word) for word in subprocess.check_output(words, stdin=subprocess.DEVNULL).split()]


def waiting_percent(summary: Any) -> float:
    return 100 * statistics.fmean(node["cpu_fraction"] for node in summary["nodes"][1:])


def spread() -> list[bool]:
    results = []
    print("ranks  protocol     spread p50, p99 (ms)   a round (ms)   % of a core for each rank")
    for ranks in (4, 16, 64):
        for sync in ("flat", "tree", "timed"):
            got = summary_of("--ranks", ranks, "--sync-only", "--sync", sync, "--frames", 300)
            p50, p99 = (got["release_spread_ms"][key] for key in ("p50", "p99"))
            round_ms = got["frame_interval_ms"]["mean"]
            print(f"{ranks:5}  {sync:12} {p50:9.2f} {p99:7.2f} {round_ms:14.2f} {waiting_percent(got):14.1f}")
        peer = barrier(ranks, 300, 0)
        print(f"{ranks:5}  MPI_Barrier  {peer[0]:9.2f} {peer[1]:7.2f} {'':14} {100 * peer[2]:14.1f}")
    results.append(show("64 ranks, timed: median spread", p50, "ms", 1))
    return results


def waiting() -> list[bool]:
    got = summary_of("--ranks", 2, "--sync-only", "--target-fps", 40, "--frames", 300)
    print(f"Waiting 25 ms in MPI_Barrier takes {100 * barrier(2, 300, 25)[2]:.1f}% of a core.")
    return [show("a rank that waits 25 ms for each frame", waiting_percent(got), "% of a core", 5)]


def median_ratio(over: tuple[object, ...], under: tuple[object, ...], pairs: int) -> float:
    """Of the drawing times, in runs that take turns."""
    ratios = []
    for pair in range(pairs):
        order = (over, under)[:: 1 if pair % 2 else -1]
        times = {words: summary_of(*RENDER, *words)["drawing_s"] for words in order}
        ratios.append(times[over] / times[under])
    print("  pairs:", " ".join(f"{ratio:.3f}" for ratio in sorted(ratios)))
    return float(statistics.median(ratios))


def scaling() -> list[bool]:
    threads = median_ratio((), ("--threads", 2), 11)
    print(f"  two threads of one process, which is what this machine allows: {threads:.2f} x")
    ratio = median_ratio((), ("--ranks", 2), 11)
    return [show("two single-thread ranks against one process", ratio, "x", 1.8, at_least=True)]


def encryption() -> list[bool]:
    with new_machine() as machine:
        key = machine.folder / machine.write_key("key")
        ratio = median_ratio(("--ranks", 2, "--key", key), ("--ranks", 2), 11)
    return [show("encryption adds to a frame's time", 100 * (ratio - 1), "%", 5)]


def suffer(machine: Any, dice: random.Random, frames: int) -> tuple[str, float]:
    """Runs a job through one fault. Returns it, and the longest wait for a frame from then on."""
    ranks = dice.choice((3, 4, 6, 8))
    words = ["--ranks", ranks, "--sync", dice.choice(("flat", "tree", "timed")), "--fan-out", 2]
    words += ["--key", "key"] * dice.randrange(2)
    fault = dice.choice(("kill", "kill", "kill", "freeze", "freeze", "pause", "coordinator"))
    job = machine.begin_sequence(*harness.SCENE, *words, "--checkpoint-every", 0.1, count=frames)
    pid = machine.pids_of(0 if fault == "coordinator" else dice.randrange(1, ranks))[0]
    time.sleep(dice.uniform(0, 0.2))
    struck_s = time.time()
    os.kill(pid, signal.SIGSTOP if fault in ("freeze", "pause") else signal.SIGKILL)
    if fault == "pause":
        time.sleep(dice.uniform(0.05, 0.6))
        os.kill(pid, signal.SIGCONT)
    machine.finish(job)
    machine.assert_sequence_is_right(*harness.SCENE, count=frames)
    machine.assertEqual(machine.summary()["ranks_lost"], fault != "pause")
    saved_s = []
    for path in machine.folder.glob("got*.pfm"):
        saved_s.append(path.stat().st_mtime)
        path.unlink()
    moments = [struck_s, *sorted(at for at in saved_s if at > struck_s)][:6]
    return fault, max(later - earlier for earlier, later in itertools.pairwise(moments))


def faults() -> list[bool]:
    dice, failed = random.Random(1), 0
    waits_s: dict[str, list[float]] = {}
    with new_machine() as machine:
        machine.write_key("key")
        for _ in range(50):
            try:
                fault, wait_s = suffer(machine, dice, 200)
                waits_s.setdefault(fault, []).append(wait_s)
            except (AssertionError, subprocess.TimeoutExpired) as cause:
                print(cause)
                failed += 1
    for fault, each in sorted(waits_s.items()):
        usual_ms, worst_ms = 1e3 * statistics.median(each), 1e3 * max(each)
        print(f"  {len(each):2} x {fault:12} next frame after {usual_ms:5.0f} ms, at worst {worst_ms:5.0f}")
    worst_s = max(max(each) for fault, each in waits_s.items() if fault != "coordinator")
    return [
        show("of 50 jobs with a fault: failed, wrong or untidy", failed, "", 0),
        show("  longest wait for a frame after a rank's loss", 1e3 * worst_s, "ms", 250),
    ]


def main() -> int:
    power: Any = importlib.import_module("cluster_power")
    parts: dict[str, Callable[[], list[bool]]] = {
        part.__name__: part for part in (spread, waiting, scaling, encryption, faults)
    } | {"energy": lambda: power.energy(new_machine), "budget": lambda: power.budget(new_machine)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build")
    parser.add_argument("--only", action="append", choices=parts)
    results = [result for name in parser.parse_args().only or parts for result in parts[name]()]
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
