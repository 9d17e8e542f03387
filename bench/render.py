#!/usr/bin/env python3
"""Measures part-render on the CPU beside Blender's Cycles, on LuxCore scenes.

Both get the same size, samples, bounces and threads, a box filter one pixel wide, and no denoising, adaptive
sampling or clamping. Their runs alternate, and every figure is the median of the repeats. Loading, building
trees and writing files count for neither: from Cycles' time, that of a render with one sample is subtracted.

Errors are judged against a long render by Cycles, so a bias in part-render counts against it, and so does any
in Cycles. That reference's own noise adds equally to both errors.
"""

import argparse
import math
import os
import subprocess
import sys
import tempfile
from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean, median

sys.dont_write_bytecode = True

from cycles_peer import Cycles, start_cycles  # noqa: E402
from render_common import (  # noqa: E402
    Failure,
    Job,
    Picture,
    Renderer,
    block_differences,
    describe_tail,
    exit_with_verdicts,
    note,
    read_pfm,
    relative_mse,
    rms_error,
    verdict,
)
from render_luxcore import Properties  # noqa: E402

TARGET_RATIO = 3
REFERENCE_SEED = 1_000_003


@dataclass
class Speeds:
    """In samples a second."""

    part: float
    cycles: float


@dataclass
class Contest:
    """One scene, with both renderers ready."""

    job: Job
    renderer: Renderer
    cycles: Cycles
    spp: int
    seeds: range

    def arguments(self, spp: int) -> list[object]:
        job = self.job
        setup = ["--size", f"{job.width_px}x{job.height_px}", "--device", f"cpu:{job.threads}"]
        return [job.scene, *setup, "--bounces", job.bounces, "--clamp", 0, "--spp", spp]

    def render(self, spp: int, seed: int) -> tuple[float, Picture]:
        """part-render's samples a second, and its picture."""
        output = self.renderer.folder / "part.pfm"
        summary = self.renderer.run(*self.arguments(spp), "--seed", seed, "--output", output)
        return summary["samples_per_s"], read_pfm(output)

    def race(self) -> tuple[Speeds, list[Picture]]:
        """Also returns Cycles' pictures."""
        self.cycles.render(1, 0)  # builds its tree
        part_speeds, cycles_times_s, pictures = [], [], []
        for seed in self.seeds:
            overhead_s, _ = self.cycles.render(1, seed)
            seconds, picture = self.cycles.render(self.spp, seed)
            cycles_times_s.append(seconds - overhead_s)
            pictures.append(picture)
            part_speeds.append(self.render(self.spp, seed)[0])
        if median(cycles_times_s) <= 0:
            raise Failure("Cycles' time is lost in its overhead; raise --spp or --pixels")
        return Speeds(
            median(part_speeds), (self.spp - 1) * self.job.pixels / median(cycles_times_s)
        ), pictures

    def spp_within(self, seconds: float, samples_per_s: float) -> int:
        return max(1, math.floor(seconds * samples_per_s / self.job.pixels))

    def compare_errors(self, speeds: Speeds, theirs: list[Picture], reference_s: float) -> list[bool]:
        seconds = self.spp * self.job.pixels / speeds.cycles
        equal_spp = self.spp_within(seconds, speeds.part)
        ours = [self.render(equal_spp, seed)[1] for seed in self.seeds]
        their_long_spp = self.spp_within(reference_s, speeds.cycles)
        our_long_spp = self.spp_within(reference_s / 2, speeds.part)
        their_long = self.cycles.render(their_long_spp, REFERENCE_SEED)[1]
        our_long = self.render(our_long_spp, REFERENCE_SEED)[1]
        display = Properties(self.job.scene).display(their_long.mean_luminance())

        note(f"in {seconds:.2f} s, samples a pixel", f"{equal_spp} against {self.spp}")
        met = []
        for name, (our_error, their_error) in measure_errors(ours, theirs, their_long, display).items():
            what = f"  {name}, from Cycles' {their_long_spp} samples"
            met.append(
                verdict(our_error < their_error, what, f"{our_error:.4g} against {their_error:.4g} (lower)")
            )
        for name, (our_error, their_error) in measure_errors(ours, theirs, our_long, display).items():
            note(f"  {name}, from part-render's {our_long_spp}", f"{our_error:.4g} against {their_error:.4g}")
        brightness = our_long.mean_luminance() / their_long.mean_luminance()
        note("the long renders: brightness over Cycles'", f"{brightness:.4f}")
        blocks = block_differences(our_long.displayed(*display), their_long.displayed(*display))
        note("  difference of 8x8 block means, of 255", f"{fmean(blocks):.2f}, {describe_tail(blocks)}")
        return met

    def profile(self, spp: int) -> Counter[str]:
        """perf's samples in each shared object."""
        data = str(self.renderer.folder / "perf.data")
        record = [
            "perf",
            "record",
            "--quiet",
            "--no-buildid-cache",
            "-e",
            "cpu-clock",
            "-F",
            "2000",
            "-o",
            data,
        ]
        report = ["perf", "report", "--quiet", "--stdio", "-i", data, "--sort", "dso", "-F", "sample,dso"]
        command = self.renderer.command(*self.arguments(spp))
        subprocess.run([*record, "--", *command], check=True, capture_output=True)
        lines = subprocess.run(report, check=True, capture_output=True, text=True).stdout.splitlines()
        rows = (line.split(maxsplit=1) for line in lines if line.strip())
        return Counter({name.strip(): int(count) for count, name in rows})

    def show_embree_share(self, speeds: Speeds, seconds: float) -> None:
        """Subtracting a run of one sample leaves out loading, and Embree's building of its tree."""
        what = "rendering time spent inside Embree"
        try:
            samples = self.profile(1 + self.spp_within(seconds, speeds.part))
            samples.subtract(self.profile(1))
        except (OSError, subprocess.CalledProcessError):
            note(what, "skipped: perf is missing, or kernel.perf_event_paranoid forbids it")
            return
        inside = sum(count for name, count in samples.items() if "embree" in name)
        note(what, f"{inside / samples.total():.0%}" if samples.total() > 0 else "skipped: too short a run")


def measure_errors(
    ours: list[Picture], theirs: list[Picture], reference: Picture, display: tuple[float, float]
) -> dict[str, list[float]]:
    """part-render's and Cycles', by each measure."""
    shown = reference.displayed(*display)
    return {
        "displayed RMSE of 255": [
            median(rms_error(picture.displayed(*display), shown) for picture in side)
            for side in (ours, theirs)
        ],
        "linear relative MSE": [
            median(relative_mse(picture, reference, display[0]) for picture in side)
            for side in (ours, theirs)
        ],
    }


def measure_scene(scene: Path, options: argparse.Namespace, folder: Path) -> list[bool]:
    properties = Properties(scene)
    height_px = round(math.sqrt(options.pixels / properties.aspect()))
    bounces = properties.bounces() if options.bounces is None else options.bounces
    job = Job(scene.resolve(), round(height_px * properties.aspect()), height_px, bounces, options.threads)
    with start_cycles(job, folder) as cycles:
        print(
            f"{scene.parent.name}/{scene.name}: {job.width_px}x{height_px}, {options.spp} samples, {bounces} "
            f"bounces, {job.threads} threads; part-render against Cycles {cycles.version}",
            flush=True,
        )
        renderer = Renderer(options.build.resolve(), folder)
        contest = Contest(job, renderer, cycles, options.spp, range(1, options.repeats + 1))
        speeds, pictures = contest.race()
        ratio = speeds.part / speeds.cycles
        note("million samples a second", f"{speeds.part / 1e6:.3f} against {speeds.cycles / 1e6:.3f}")
        met = [verdict(ratio >= TARGET_RATIO, "  ratio", f"{ratio:.2f} (at least {TARGET_RATIO})")]
        if options.reference_s > 0:
            met += contest.compare_errors(speeds, pictures, options.reference_s)
        if options.profile_s > 0:
            contest.show_embree_share(speeds, options.profile_s)
    return met


def main() -> list[bool]:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("build", type=Path, help="the folder that holds part-render")
    parser.add_argument("scenes", nargs="+", type=Path, metavar="SCENE.cfg")
    parser.add_argument("--pixels", type=int, default=256 * 256, help="in the scene's shape (%(default)s)")
    parser.add_argument("--spp", type=int, default=32, help="samples a pixel (%(default)s)")
    parser.add_argument("--bounces", type=int, help="(the scene's)")
    parser.add_argument("--threads", type=int, default=len(os.sched_getaffinity(0)), help="(%(default)s)")
    parser.add_argument("--repeats", type=int, default=3, help="(%(default)s)")
    parser.add_argument(
        "--reference-s", type=float, default=55, help="for Cycles' long render; 0 skips errors (%(default)s)"
    )
    parser.add_argument("--profile-s", type=float, default=4, help="under perf; 0 skips it (%(default)s)")
    options = parser.parse_args()
    if options.spp < 2 or options.pixels < 1024 or min(options.threads, options.repeats) < 1:
        parser.error("it takes at least 2 samples, 1024 pixels, 1 thread and 1 repeat")
    with tempfile.TemporaryDirectory() as folder:
        return [met for scene in options.scenes for met in measure_scene(scene, options, Path(folder))]


if __name__ == "__main__":
    exit_with_verdicts(main)
