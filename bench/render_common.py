"""What the renderer's benchmarks share: running part-render, comparing pictures, and printing verdicts."""

import json
import math
import subprocess
import sys
from array import array
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

BLOCK_PX = 8
LUMINANCE = (0.212671, 0.715160, 0.072169)


class Failure(Exception):
    """A measurement could not be made."""


@dataclass(frozen=True)
class Job:
    """What both renderers are given."""

    scene: Path
    width_px: int
    height_px: int
    bounces: int
    threads: int

    @property
    def pixels(self) -> int:
        return self.width_px * self.height_px


@dataclass(frozen=True)
class Picture:
    width_px: int
    height_px: int
    values: Sequence[float]  # red, green and blue, row by row from the top

    @staticmethod
    def from_bottom_up(width_px: int, height_px: int, values: Sequence[float]) -> "Picture":
        flipped, row = array("f"), 3 * width_px
        for start in reversed(range(0, row * height_px, row)):
            flipped.extend(values[start : start + row])
        return Picture(width_px, height_px, flipped)

    def mean_luminance(self) -> float:
        total = sum(weight * sum(self.values[channel::3]) for channel, weight in enumerate(LUMINANCE))
        return total / (self.width_px * self.height_px)

    def displayed(self, scale: float, gamma: float) -> "Picture":
        """From 0 to 255, without rounding."""
        codes = [255 * min(max(value * scale, 0), 1) ** (1 / gamma) for value in self.values]
        return Picture(self.width_px, self.height_px, codes)

    def block_mean(self, left: int, top: int, channel: int) -> float:
        starts = (3 * (y * self.width_px + left) for y in range(top, top + BLOCK_PX))
        return sum(sum(self.values[at + channel : at + 3 * BLOCK_PX : 3]) for at in starts) / BLOCK_PX**2


def read_pfm(path: Path) -> Picture:
    """Only in this machine's byte order, which is how part-render writes them."""
    _, size, _, data = path.read_bytes().split(b"\n", 3)
    width_px, height_px = map(int, size.split())
    return Picture.from_bottom_up(width_px, height_px, array("f", data))


def rms_error(picture: Picture, reference: Picture) -> float:
    return math.dist(picture.values, reference.values) / math.sqrt(len(reference.values))


def relative_mse(picture: Picture, reference: Picture, scale: float) -> float:
    """The usual 0.01 under the fraction is taken at the scene's exposure, `scale`."""
    floor = 0.01 / scale**2
    pairs = zip(picture.values, reference.values, strict=True)
    return sum((value - true) ** 2 / (true**2 + floor) for value, true in pairs) / len(reference.values)


def block_differences(
    first: Picture, second: Picture, counts: Callable[[int, int], bool] = lambda left, top: True
) -> list[float]:
    """For each whole block, the absolute difference of its means, averaged over the channels. Ascending."""
    return sorted(
        sum(abs(first.block_mean(left, top, c) - second.block_mean(left, top, c)) for c in range(3)) / 3
        for top in range(0, first.height_px - BLOCK_PX + 1, BLOCK_PX)
        for left in range(0, first.width_px - BLOCK_PX + 1, BLOCK_PX)
        if counts(left, top)
    )


def describe_tail(differences: list[float]) -> str:
    return f"99th percentile {differences[int(0.99 * len(differences))]:.2f}, worst {differences[-1]:.2f}"


@dataclass(frozen=True)
class Renderer:
    """part-render, with a folder for its files."""

    build: Path
    folder: Path

    def command(self, *arguments: object) -> list[str]:
        return [str(word) for word in (self.build / "part-render", "--quiet", *arguments)]

    def run(self, *arguments: object, environment: dict[str, str] | None = None) -> Any:
        """Returns the summary."""
        summary = self.folder / "summary.json"
        command = self.command("--summary", summary, *arguments)
        result = subprocess.run(command, env=environment, capture_output=True, text=True, check=False)
        if result.returncode != 0:
            raise Failure(f"{' '.join(command)} failed with {result.returncode}: {result.stderr.strip()}")
        return json.loads(summary.read_text())


def note(what: str, text: str) -> None:
    print(f"      {what:<55} {text}", flush=True)


def verdict(met: bool, what: str, text: str) -> bool:
    print(f"{'ok   ' if met else 'SHORT'} {what:<55} {text}", flush=True)
    return met


def exit_with_verdicts(measure: Callable[[], list[bool]]) -> None:
    """1 if a target is missed, and 2 if something could not be measured."""
    try:
        sys.exit(0 if all(measure()) else 1)
    except (Failure, OSError) as cause:
        print(f"{Path(sys.argv[0]).name}: {cause}", file=sys.stderr)
        sys.exit(2)
