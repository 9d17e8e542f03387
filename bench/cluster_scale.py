#!/usr/bin/env python3
"""Runs the real frame synchronisation under SimGrid, for 4 to 1,024 GPUs with a rank each. All simulated."""

import argparse
import math
import os
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).resolve().parents[1]
SOURCES = [
    "bench/cluster/simulated.c",
    *(f"src/base/{name}.c" for name in ("array", "error", "file", "number", "text")),
    *(f"src/cluster/post/{name}.c" for name in ("courier", "pack", "seal")),
    "src/cluster/mpi/transport_mpi.c",
    *map(str, ROOT.glob("src/cluster/sync/*.c")),
]
PROTOCOLS = {"flat": "#c0392b", "tree": "#d68910", "timed": "#1f6fb2"}
NETWORKS = {1: "One InfiniBand-class cluster", 2: "Two sites, 20 ms apart"}
RANKS_PER_HOST, HOSTS_PER_RACK = 4, 16
# Sending or receiving a message takes its rank 2 microseconds.
SETTINGS = "os:0:2e-6:0 ois:0:2e-6:0 or:0:2e-6:0 test:0 iprobe:0 wtime:0 grow-injected-times:no"
SETTINGS += " simulate-computation:no async-small-thresh:32768"


class Case(NamedTuple):
    sites: int
    ranks: int
    protocol: str


class Figures(NamedTuple):
    p50_ms: float
    p99_ms: float
    round_ms: float
    deviation_ms: float
    lead_ms: float


def platform(sites: int, hosts: int) -> str:
    text = '<?xml version="1.0"?><!DOCTYPE platform SYSTEM "https://simgrid.org/simgrid.dtd">'
    text += '<platform version="4.1"><zone id="world" routing="Full">'
    for site in range(sites):
        text += (
            f'<cluster id="s{site}" prefix="s{site}h" suffix="" radical="0-{hosts - 1}" speed="1Gf" core="8"'
        )
        text += f' bw="100Gbps" lat="1us" loopback_bw="200Gbps" loopback_lat="0.3us" router_id="r{site}"/>'
    if sites == 2:
        text += '<link id="far" bandwidth="10Gbps" latency="20ms"/>'
        text += '<zoneRoute src="s0" dst="s1" gw_src="r0" gw_dst="r1"><link_ctn id="far"/></zoneRoute>'
    return text + "</zone></platform>"


def build(folder: Path) -> Path:
    program = folder / "simulated"
    flags = ["-O2", "-std=gnu17", "-D_GNU_SOURCE", "-DSMPI_NO_OVERRIDE_MALLOC", "-Isrc", "-o", str(program)]
    subprocess.run(["smpicc", *flags, *SOURCES, "-lsodium", "-lm"], cwd=ROOT, check=True)
    return program


def simulate(program: Path, case: Case, rounds: int) -> Figures:
    if case.sites > 1 and case.protocol != "timed":
        rounds //= 4  # these take longest to simulate, and every round of theirs is alike
    per_host = min(RANKS_PER_HOST, case.ranks // case.sites)
    hosts = case.ranks // case.sites // per_host
    per_rack = min(HOSTS_PER_RACK, hosts)
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "platform.xml").write_text(platform(case.sites, hosts))
        names = [f"s{site}h{host}\n" * per_host for site in range(case.sites) for host in range(hosts)]
        (folder / "hosts").write_text("".join(names))
        command = ["smpirun", "-np", case.ranks, "-platform", "platform.xml", "-hostfile", "hosts"]
        command += [f"--cfg=smpi/{setting}" for setting in SETTINGS.split()]
        # Without these, SimGrid multiplies each latency by a factor fitted to one Ethernet cluster.
        command += ["--cfg=smpi/lat-factor:0:1", "--cfg=smpi/bw-factor:0:1", "--log=root.thres:error"]
        command += [program, case.protocol, rounds, per_host, per_rack, hosts // per_rack]
        output = subprocess.check_output([*map(str, command)], cwd=folder, env=os.environ | {"TMPDIR": name})
    return Figures(*map(float, output.split()))


def panel(results: dict[Case, Figures], sites: int, field: str, title: str) -> str:
    """One chart of 360 by 200 units, with both axes logarithmic."""

    def y_of(ms: float) -> float:
        return 200 - 50 * (math.log10(max(ms, 0.01)) + 2)

    def x_of(ranks: int) -> float:
        return 45 * (math.log2(ranks) - 2)

    text = (
        f'<text y="-28" font-weight="bold">{NETWORKS[sites]} (simulated)</text><text y="-11">{title}</text>'
    )
    for ms in (0.01, 0.1, 1, 10, 100):
        text += f'<path d="M0 {y_of(ms):.0f}h360" stroke="#ddd"/>'
        text += f'<text x="-6" y="{y_of(ms) + 4:.0f}" text-anchor="end">{ms:g}</text>'
    for ranks in (4, 16, 64, 256, 1024):
        text += f'<text x="{x_of(ranks):.0f}" y="218" text-anchor="middle">{ranks}</text>'
    text += '<text x="180" y="236" text-anchor="middle">GPUs, with a rank each</text>'
    for protocol, colour in PROTOCOLS.items():
        own = [
            (case.ranks, getattr(got, field))
            for case, got in results.items()
            if case[::2] == (sites, protocol)
        ]
        points = " ".join(f"{x_of(ranks):.0f},{y_of(ms):.1f}" for ranks, ms in own)
        dashes = ' stroke-dasharray="7 5"' if protocol == "tree" else ""
        text += f'<polyline points="{points}" fill="none" stroke="{colour}" stroke-width="2.5"{dashes}/>'
    return text


def chart(results: dict[Case, Figures]) -> str:
    font = 'font-family="sans-serif" font-size="13"'
    parts = [f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 900 640" {font}>']
    parts.append('<rect width="900" height="640" fill="white"/>')
    rows = [
        ("p99_ms", "Release spread at the 99th percentile, ms"),
        ("round_ms", "One round with nothing to render, ms"),
    ]
    for row, (field, title) in enumerate(rows):
        for sites in NETWORKS:
            place = f"translate({60 + 440 * (sites - 1)} {85 + 300 * row})"
            parts.append(f'<g transform="{place}">{panel(results, sites, field, title)}</g>')
    for index, (protocol, colour) in enumerate(PROTOCOLS.items()):
        parts.append(f'<path d="M{320 + 95 * index} 20h25" stroke="{colour}" stroke-width="3"/>')
        parts.append(f'<text x="{351 + 95 * index}" y="24">{protocol}</text>')
    return "\n".join([*parts, "</svg>\n"])


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--ranks", type=int, nargs="+", default=[4, 16, 64, 128, 1024], help="powers of two")
    parser.add_argument("--rounds", type=int, default=100)
    parser.add_argument("--chart", type=Path, help="an SVG file to write")
    options = parser.parse_args()
    cases = [
        Case(sites, ranks, protocol)
        for sites in NETWORKS
        for ranks in options.ranks
        for protocol in PROTOCOLS
    ]
    results, met = {}, True
    print("Simulated ms:   sites  ranks  protocol  spread p50      p99     round deviation      lead")
    with tempfile.TemporaryDirectory() as folder, ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        program = build(Path(folder))
        for case, got in zip(
            cases, pool.map(lambda case: simulate(program, case, options.rounds), cases), strict=True
        ):
            results[case] = got
            verdict = "" if case.protocol != "timed" else "ok" if got.p99_ms < 1 else "SHORT"
            met &= verdict != "SHORT"
            figures = " ".join(f"{figure:9.3f}" for figure in got)
            print(f"{verdict:15} {case.sites:5} {case.ranks:6}  {case.protocol:8} {figures}", flush=True)
    if options.chart:
        options.chart.write_text(chart(results))
    return 0 if met else 1


if __name__ == "__main__":
    sys.exit(main())
