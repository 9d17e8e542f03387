"""What the tests of part-render share."""

import json
import math
import os
import statistics
import struct
import subprocess
import tempfile
import unittest
from pathlib import Path

RENDERER = Path(os.environ.get("PART_BUILD", "build")).resolve() / "part-render"


class Picture:
    """A PFM file. Pixels are (red, green, blue), counted from the top left."""

    def __init__(self, path):
        magic, size, scale, data = path.read_bytes().split(b"\n", 3)
        assert magic == b"PF"
        self.width, self.height = map(int, size.split())
        self.values = struct.unpack(
            f"{'<' if float(scale) < 0 else '>'}{self.width * self.height * 3}f", data
        )
        assert all(0 <= value < math.inf for value in self.values)

    def __eq__(self, other):
        return self.values == other.values

    def __hash__(self):
        return hash(self.values)

    def pixel(self, x, y):
        first = 3 * ((self.height - 1 - y) * self.width + x)
        return self.values[first : first + 3]

    def mean(self):
        return tuple(statistics.fmean(self.values[channel::3]) for channel in range(3))

    def rms_difference(self, other):
        return math.dist(self.values, other.values) / math.sqrt(len(self.values))


class RenderingTest(unittest.TestCase):
    """Runs part-render in a folder of its own, where it finds no GPU unless `self.env` gives it one."""

    # Neither side is a whole number of tiles.
    DEFAULTS = ("--size", "30x17", "--spp", 1)

    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)
        nowhere = str(self.folder / "nowhere")
        self.env = os.environ | dict.fromkeys(
            ("VK_DRIVER_FILES", "PART_NVML_LIBRARY", "PART_SYSFS_ROOT"), nowhere
        )

    def attempt(self, *arguments, stderr=subprocess.PIPE):
        return subprocess.run(
            [RENDERER, *map(str, (*self.DEFAULTS, *arguments))],
            cwd=self.folder,
            env=self.env,
            stdout=subprocess.PIPE,
            stderr=stderr,
            text=True,
            timeout=300,
            check=False,
        )

    def render(self, *arguments):
        result = self.attempt("--quiet", *arguments)
        self.assertEqual((result.returncode, result.stdout, result.stderr), (0, "", ""))

    def files(self):
        return sorted(path.name for path in self.folder.iterdir())

    def picture(self, *arguments):
        self.render("--output", "picture.pfm", *arguments)
        return Picture(self.folder / "picture.pfm")

    def summary(self, *arguments):
        self.render("--summary", "summary.json", *arguments)
        return json.loads((self.folder / "summary.json").read_text())

    def record(self, *arguments):
        """Rows of (frame, frame_ms, rays)."""
        self.render("--record", "record.csv", *arguments)
        title, header, *rows = (self.folder / "record.csv").read_text().splitlines()
        self.assertEqual((title, header), ("# PART render record, version 1", "frame,frame_ms,rays"))
        return [(int(frame), float(ms), int(rays)) for frame, ms, rays in (row.split(",") for row in rows)]

    def assert_colour(self, actual, expected, delta):
        expected = (expected,) * 3 if isinstance(expected, int | float) else expected
        self.assertLessEqual(
            max(abs(a - e) for a, e in zip(actual, expected, strict=True)), delta, (actual, expected)
        )
