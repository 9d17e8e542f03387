"""part-render through its command line. Run as: PART_BUILD=build python3 tests/e2e/test_render.py"""

import contextlib
import json
import math
import os
import pty
import resource
import statistics
import struct
import subprocess
import tempfile
import unittest
import zlib
from pathlib import Path

RENDERER = Path(os.environ.get("PART_BUILD", "build")).resolve() / "part-render"
# Neither side is a whole number of tiles.
WIDTH_PX, HEIGHT_PX = 30, 17
SMALL = ("--size", f"{WIDTH_PX}x{HEIGHT_PX}", "--spp", "1")


def rms_difference(first, second):
    return math.dist(first, second) / math.sqrt(len(first))


class RenderTest(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)

    def attempt(self, *arguments, stderr=subprocess.PIPE):
        command = [RENDERER, *SMALL, *map(str, arguments)]
        return subprocess.run(
            command,
            cwd=self.folder,
            stdout=subprocess.PIPE,
            stderr=stderr,
            text=True,
            timeout=60,
            check=False,
        )

    def render(self, *arguments):
        result = self.attempt("--quiet", *arguments)
        self.assertEqual((result.returncode, result.stdout, result.stderr), (0, "", ""))

    def files(self):
        return sorted(path.name for path in self.folder.iterdir())

    def read_pfm(self, name):
        magic, size, scale, data = (self.folder / name).read_bytes().split(b"\n", 3)
        self.assertEqual((magic, size.decode()), (b"PF", f"{WIDTH_PX} {HEIGHT_PX}"))
        values = struct.unpack(f"{'<' if float(scale) < 0 else '>'}{WIDTH_PX * HEIGHT_PX * 3}f", data)
        self.assertTrue(all(0 <= value < math.inf for value in values))
        return values

    def picture(self, *arguments):
        self.render("--output", "picture.pfm", *arguments)
        return self.read_pfm("picture.pfm")

    def record(self, *arguments):
        self.render("--record", "record.csv", *arguments)
        title, header, *rows = (self.folder / "record.csv").read_text().splitlines()
        self.assertEqual((title, header), ("# PART render record, version 1", "frame,frame_ms,rays"))
        return [(int(frame), float(ms), int(rays)) for frame, ms, rays in (row.split(",") for row in rows)]

    def test_thread_count_does_not_change_the_picture(self):
        alone = self.picture("--spp", 4, "--frames", 2, "--threads", 1)
        self.assertTrue(alone == self.picture("--spp", 4, "--frames", 2, "--threads", 3))

    def test_seed_changes_the_noise_but_not_the_brightness(self):
        first, second = (self.picture("--spp", 16, "--seed", seed) for seed in (1, 2))
        self.assertGreater(rms_difference(first, second), 0.01)
        self.assertAlmostEqual(statistics.mean(first) / statistics.mean(second), 1, delta=0.05)

    def test_noise_falls_with_more_samples(self):
        few, many = (
            rms_difference(*(self.picture("--spp", spp, "--seed", seed) for seed in (1, 2)))
            for spp in (2, 32)
        )
        self.assertLess(many, few / 3)

    def test_pfm_has_the_sky_in_its_last_rows(self):
        values = self.picture("--start", 15)
        self.assertGreater(min(values[-WIDTH_PX * 3 :][2::3]), 0.6)
        self.assertLess(min(values[: WIDTH_PX * 3][2::3]), 0.1)

    def test_png_has_a_blue_sky_in_its_first_row(self):
        self.render("courtyard", "--device", "cpu", "--device", "cpu", "--start", 15, "--output", "sky.png")
        data = (self.folder / "sky.png").read_bytes()
        self.assertEqual(data[:8], b"\x89PNG\r\n\x1a\n")
        self.assertEqual(struct.unpack(">IIBB", data[16:26]), (WIDTH_PX, HEIGHT_PX, 8, 2))
        rows = zlib.decompressobj().decompress(data[data.index(b"IDAT") + 4 :])
        self.assertEqual(len(rows), HEIGHT_PX * (1 + 3 * WIDTH_PX))
        red, green, blue = rows[1:4]  # no PNG filter alters the very first pixel
        self.assertTrue(50 < red < green < blue < 240, (red, green, blue))

    def test_ray_counts_vary_along_the_path_and_jump_at_its_cuts(self):
        rays = [row[2] for row in self.record("--frames", 81, "--fps", 2, "--spp", 4)]
        mean = statistics.mean(rays)
        self.assertTrue(0.5 < min(rays) / mean < 0.75, min(rays) / mean)
        self.assertTrue(1.25 < max(rays) / mean < 1.5, max(rays) / mean)
        jumps_s = [i / 2 for i in range(1, len(rays)) if abs(rays[i] - rays[i - 1]) > 0.13 * mean]
        self.assertEqual(jumps_s, [16, 27, 40])

    def test_camera_path_loops(self):
        early = self.picture("--start", 5)
        self.assertTrue(early == self.picture("--start", 45))
        self.assertFalse(early == self.picture("--start", 25))

    def test_record_has_a_row_of_cpu_time_for_each_frame(self):
        before = resource.getrusage(resource.RUSAGE_CHILDREN)
        rows = self.record("--frames", 3, "--threads", 2)
        after = resource.getrusage(resource.RUSAGE_CHILDREN)
        process_ms = 1e3 * (after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime)
        self.assertEqual([row[0] for row in rows], [0, 1, 2])
        for _, frame_ms, rays in rows:
            self.assertTrue(0 < frame_ms < process_ms, frame_ms)
            self.assertGreater(rays, WIDTH_PX * HEIGHT_PX)

    def test_summary(self):
        self.render("--frames", 3, "--summary", "summary.json")
        summary = json.loads((self.folder / "summary.json").read_text())
        self.assertEqual(sorted(summary), ["frames", "samples_per_s"])
        self.assertEqual(summary["frames"], 3)
        self.assertGreater(summary["samples_per_s"], 0)

    def test_sequence_keeps_every_frame_and_a_plain_name_the_last(self):
        self.render("--frames", 3, "--output", "%s-%04d.pfm")
        self.assertEqual(self.files(), ["%s-0000.pfm", "%s-0001.pfm", "%s-0002.pfm"])
        frames = [self.read_pfm(name) for name in self.files()]
        self.assertEqual(len(set(frames)), 3)
        self.assertTrue(frames[-1] == self.picture("--frames", 3))

    def test_progress_is_a_few_plain_lines_in_a_log(self):
        log = self.attempt("--frames", 40).stderr
        self.assertRegex(log, r"\A(Rendering frame \d+ of 40: [ -~]+\n){3}Rendered 40 frames [ -~]+\n\Z")

    def test_progress_is_redrawn_on_a_terminal(self):
        reader, writer = pty.openpty()
        self.addCleanup(os.close, reader)
        self.attempt("--frames", 4, stderr=writer)
        os.close(writer)
        shown = b""
        with contextlib.suppress(OSError):  # how a closed terminal ends
            while chunk := os.read(reader, 4096):
                shown += chunk
        self.assertRegex(shown, rb"\A(\r\x1b\[KRendering [ -~]+)+\r\x1b\[KRendered 4 frames [ -~]+\r\n\Z")

    def test_version(self):
        self.assertRegex(self.attempt("--version").stdout, r"\Apart-render \d+\.\d+\.\d+\n\Z")

    def test_bad_input_gives_one_message_and_leaves_no_file(self):
        cases = [
            ("attic", "unknown scene 'attic'; the scenes are: courtyard"),
            ("courtyard extra", "unexpected argument 'extra'"),
            ("--device cpu --device vulkan", "unknown device 'vulkan'"),
            ("--size 64", "--size takes WIDTHxHEIGHT"),
            ("--size 0x9", "--size takes WIDTHxHEIGHT"),
            ("--size 9x9x9", "--size takes WIDTHxHEIGHT"),
            ("--size 9x99999", "--size takes WIDTHxHEIGHT"),
            ("--spp 0", "--spp takes a whole number"),
            ("--frames 1.5", "--frames takes a whole number"),
            ("--threads 0", "--threads takes a whole number"),
            ("--fps 0", "--fps takes a number"),
            ("--start -1", "--start takes a number"),
            ("--shiny", "unknown option '--shiny'"),
            ("--output picture.jpg", "must end in .png or .pfm"),
            ("--output absent/picture.png", "cannot write absent/picture.png"),
            ("--record absent/record.csv", "cannot write absent/record.csv"),
            ("--summary .", "it names a folder"),
            ("--summary record.csv", "record.csv is named for two outputs"),
        ]
        for arguments, message in cases:
            with self.subTest(arguments):
                result = self.attempt("--output", "picture.png", "--record", "record.csv", *arguments.split())
                self.assertEqual((result.returncode, result.stdout), (2, ""))
                self.assertRegex(result.stderr, r"\Apart-render: .+\n\Z")
                self.assertIn(message, result.stderr)
                self.assertEqual(self.files(), [])


if __name__ == "__main__":
    unittest.main()
