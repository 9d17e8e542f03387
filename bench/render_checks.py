#!/usr/bin/env python3
"""Measures part-render's accuracy, memory and splitting, against their targets.

SCENES is a folder that is searched for .cfg, .gltf, .glb and .obj files. Its luxball folder holds standin.cfg
and LuxMark's reference-native.png. Vulkan runs on a real GPU where there is one, and otherwise on lavapipe.
"""

import argparse
import functools
import importlib
import os
import subprocess
import sys
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean, median
from typing import Any

ROOT = Path(__file__).resolve().parents[1]
sys.dont_write_bytecode = True
sys.path.append(str(ROOT / "tests/e2e"))

from render_common import (  # noqa: E402
    BLOCK_PX,
    Failure,
    Picture,
    Renderer,
    block_differences,
    describe_tail,
    exit_with_verdicts,
    note,
    verdict,
)

image_files: Any = importlib.import_module("image_files")

BALL_X, BALL_Y = range(232, 600), range(208, 624)  # the stand-in's ball is not the reference's
LACKS_A_MESH = {"luxball/render.cfg": "mesh-00001.ply"}
MEMORY_LIMITS_MB = {"lightinstances/render.cfg": 1000}
SETTLING_FRAMES, JUDGED_FRAMES = 10, 10


def read_png(path: Path) -> Picture:
    return Picture(*image_files.read_png(path))


@dataclass(frozen=True)
class Vulkan:
    label: str
    is_real: bool
    environment: dict[str, str]


@functools.cache
def find_vulkan(renderer: Renderer) -> Vulkan:
    def probe(environment: dict[str, str]) -> Vulkan:
        summary = renderer.run("--device", "vulkan", "--size", "16x16", "--spp", 1, environment=environment)
        device = summary["devices"][0]
        return Vulkan(device["label"], not device["id"].startswith("cpu"), environment)

    try:
        if (found := probe(dict(os.environ))).is_real:
            return found
    except Failure:
        pass
    command = [str(ROOT / "scripts/conda-env"), "lavapipe", "mesa-lavapipe=26.2.3"]
    installed = subprocess.run(command, stdout=subprocess.PIPE, text=True, check=False)
    drivers = list(Path(installed.stdout.strip()).glob("share/vulkan/icd.d/lvp_icd.*.json"))
    if installed.returncode != 0 or not drivers:
        raise Failure("there is no GPU that traces rays, and micromamba could not install lavapipe")
    return probe(os.environ | {"VK_DRIVER_FILES": str(drivers[0])})


def list_built_in(renderer: Renderer) -> list[str]:
    listed = subprocess.run(renderer.command("--list-scenes"), check=True, capture_output=True, text=True)
    return [line.split()[0] for line in listed.stdout.splitlines()]


def check_file(renderer: Renderer, path: Path, name: str, size: str) -> bool:
    output = renderer.folder / "scene.png"
    output.unlink(missing_ok=True)
    command = renderer.command(path, "--device", "cpu", "--size", size, "--spp", 4, "--output", output)
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True, errors="replace") as process:
        assert process.stderr
        said = process.stderr.read().splitlines()
        _, status, usage = os.wait4(process.pid, 0)
        process.returncode = os.waitstatus_to_exitcode(status)
    if name in LACKS_A_MESH:
        clean = process.returncode == 1 and len(said) == 1 and LACKS_A_MESH[name] in said[0]
        return verdict(clean and not output.exists(), name, f"must be refused: {' '.join(said)}")
    if process.returncode != 0:
        return verdict(False, name, f"failed with {process.returncode}: {' '.join(said)}")
    peak_mb, limit_mb = usage.ru_maxrss * 1024 / 1e6, MEMORY_LIMITS_MB.get(name)
    is_blank = len(set(read_png(output).values)) == 1
    text = (
        f"{peak_mb:.0f} MB" + (f" (under {limit_mb})" if limit_mb else "") + (", blank" if is_blank else "")
    )
    text += f", warnings: {len(said)}" if said else ""
    return verdict(not is_blank and (not limit_mb or peak_mb < limit_mb), name, text)


def check_files(renderer: Renderer, options: argparse.Namespace) -> list[bool]:
    paths = sorted(
        path for path in options.scenes.rglob("*") if path.suffix in (".cfg", ".gltf", ".glb", ".obj")
    )
    if not paths:
        raise Failure(f"{options.scenes} holds no scene")
    print(f"Every scene file at {options.size}, with its peak memory")
    return [check_file(renderer, path, str(path.relative_to(options.scenes)), options.size) for path in paths]


def check_luxball(renderer: Renderer, options: argparse.Namespace) -> list[bool]:
    def is_outside_ball(left: int, top: int) -> bool:
        return not any(left + step in BALL_X and top + step in BALL_Y for step in (0, BLOCK_PX - 1))

    folder, output = options.scenes / "luxball", renderer.folder / "luxball.png"
    renderer.run(
        folder / "standin.cfg", "--device", "cpu", "--size", "800x800", "--spp", 16, "--output", output
    )
    blocks = block_differences(read_png(output), read_png(folder / "reference-native.png"), is_outside_ball)
    print("LuxBall at 800x800 and 16 samples against LuxMark's reference, outside the ball")
    text = f"{fmean(blocks):.2f} (at most 4), {describe_tail(blocks)}"
    return [verdict(fmean(blocks) <= 4, "mean difference of 8x8 block means, of 255", text)]


def check_vulkan(renderer: Renderer, options: argparse.Namespace) -> list[bool]:
    vulkan, output, met = find_vulkan(renderer), renderer.folder / "device.png", []
    print(
        f"{vulkan.label} against the CPU at {options.size} and 64 samples: mean difference of pixels, of 255"
    )
    for scene in list_built_in(renderer):
        pictures = []
        for device in ("cpu", "vulkan"):
            arguments = ["--device", device, "--size", options.size, "--spp", 64, "--output", output]
            renderer.run(scene, *arguments, environment=vulkan.environment)
            pictures.append(read_png(output))
        difference = fmean(abs(a - b) for a, b in zip(pictures[0].values, pictures[1].values, strict=True))
        blocks = block_differences(pictures[0], pictures[1])
        met.append(
            verdict(difference <= 2, scene, f"{difference:.2f} (at most 2); blocks: {describe_tail(blocks)}")
        )
    return met


def check_split(renderer: Renderer, options: argparse.Namespace) -> list[bool]:
    cores = len(os.sched_getaffinity(0))
    print(
        f"Finishing times at {options.split_size}: their gap as a part of the later one, "
        f"over {JUDGED_FRAMES} frames after the first {SETTLING_FRAMES}, on {cores} cores"
    )
    met = []
    for second in ("vulkan", "cpu:3"):
        arguments = ["--device", "cpu:1", "--device", second, "--size", options.split_size, "--spp", 4]
        environment = find_vulkan(renderer).environment if second == "vulkan" else None
        frames = SETTLING_FRAMES + JUDGED_FRAMES
        devices = renderer.run(*arguments, "--frames", frames, environment=environment)["devices"]
        if len(devices) != 2:
            raise Failure(f"cpu:1 and {second} did not both render")
        finishes_s = zip(*(device["finish_s"][SETTLING_FRAMES:] for device in devices), strict=True)
        gaps = [1 - min(pair) / max(pair) for pair in finishes_s]
        shares = " and ".join(f"{device['share']:.0%}" for device in devices)
        text = f"median {median(gaps):.1%} (at most 5%), worst {max(gaps):.1%}; shares {shares}"
        met.append(verdict(median(gaps) <= 0.05, f"cpu:1 beside {second}", text))
    return met


def check_gpu(renderer: Renderer, options: argparse.Namespace) -> list[bool]:
    vulkan, met = find_vulkan(renderer), []
    print(f"{vulkan.label} at 1920x1080, 1 sample and 4 bounces, for {options.gpu_frames} frames")
    if not vulkan.is_real:
        note("skipped", "it is a software driver, whose speed says nothing of a GPU's")
        return []
    for scene in list_built_in(renderer):
        arguments = ["--size", "1920x1080", "--spp", 1, "--bounces", 4, "--frames", options.gpu_frames]
        summary = renderer.run(scene, "--device", "vulkan", *arguments)
        fps, energy_j = summary["samples_per_s"] / (1920 * 1080), summary["energy_j"]
        energy = (
            "unknown" if energy_j is None else f"{energy_j:.0f} J, {energy_j / summary['frames']:.2f} a frame"
        )
        text = f"{fps:.0f} fps (at least 60), {summary['samples_per_s'] / 1e6:.0f} million samples a second"
        met.append(verdict(fps >= 60, scene, f"{text}, energy {energy}"))
    return met


# The files come first, since a child's peak memory starts from that of this process.
CHECKS: dict[str, Callable[[Renderer, argparse.Namespace], list[bool]]] = {
    "files": check_files,
    "luxball": check_luxball,
    "vulkan": check_vulkan,
    "split": check_split,
    "gpu": check_gpu,
}


def main() -> list[bool]:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("build", type=Path, help="the folder that holds part-render")
    parser.add_argument("scenes", type=Path, metavar="SCENES")
    parser.add_argument("--only", action="append", choices=CHECKS, help="may be repeated")
    parser.add_argument("--size", default="160x90", help="for files and vulkan (%(default)s)")
    parser.add_argument("--split-size", default="640x360", help="(%(default)s)")
    parser.add_argument("--gpu-frames", type=int, default=600, help="(%(default)s)")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        renderer = Renderer(options.build.resolve(), Path(folder))
        chosen = (check for name, check in CHECKS.items() if name in (options.only or CHECKS))
        return [met for check in chosen for met in check(renderer, options)]


if __name__ == "__main__":
    exit_with_verdicts(main)
