"""part-render through its command line. Run as: PART_BUILD=build python3 tests/e2e/test_render.py"""

import contextlib
import csv
import json
import os
import pty
import resource
import signal
import struct
import subprocess
import unittest
import zlib

from rendering import RENDERER, Picture, RenderingTest

WIDTH_PX, HEIGHT_PX = 30, 17
# A glowing square of side 2 that faces +z, and one with no material.
SQUARES = {
    "squares.obj": "mtllib squares.mtl\nusemtl glow\nv -1 -1 0\nv 1 -1 0\nv 1 1 0\nv -1 1 0\nf 1 2 3 4\n",
    "squares.mtl": "newmtl dark\nKd 0 0 0\nnewmtl glow\nKd 0 0 0\nKs 0 0 0\nKe 4 4 4\n",
    "dull.obj": "v -1 -1 0\nv 1 -1 0\nv 1 1 0\nv -1 1 0\nf 1 2 3 4\n",
}


class RenderTest(RenderingTest):
    def write_squares(self):
        for name, text in SQUARES.items():
            (self.folder / name).write_text(text)

    def test_neither_threads_nor_the_split_change_the_picture(self):
        work = ("--size", "70x50", "--spp", 3, "--frames", 3)
        alone = self.picture(*work, "--threads", 1)
        self.assertTrue(alone == self.picture(*work, "--threads", 3))
        self.assertTrue(alone == self.picture(*work, "--device", "cpu:1", "--device", "cpu:2,cpu"))

    def test_processors_without_avx2_give_the_same_picture_but_for_rounding(self):
        usual = self.picture("--spp", 16)
        self.env["PART_NO_AVX2"] = "1"
        self.assertLess(usual.rms_difference(self.picture("--spp", 16)), 0.02)

    def test_seed_changes_the_noise_but_not_the_brightness(self):
        first, second = (self.picture("--spp", 16, "--seed", seed) for seed in (1, 2))
        self.assertGreater(first.rms_difference(second), 0.04)
        self.assertAlmostEqual(sum(first.mean()) / sum(second.mean()), 1, delta=0.05)

    def test_noise_falls_with_more_samples(self):
        few, many = (
            self.picture("--spp", spp).rms_difference(self.picture("--spp", spp, "--seed", 2))
            for spp in (2, 32)
        )
        self.assertLess(many, few / 3)

    def test_pfm_has_the_sky_in_its_last_rows(self):
        values = self.picture("--start", 15).values
        self.assertGreater(min(values[-WIDTH_PX * 3 :][2::3]), 0.6)
        self.assertLess(min(values[: WIDTH_PX * 3][2::3]), 0.1)

    def first_png_pixel(self, *arguments):
        self.render("courtyard", "--start", 15, "--output", "sky.png", *arguments)
        data = (self.folder / "sky.png").read_bytes()
        self.assertEqual(data[:8], b"\x89PNG\r\n\x1a\n")
        self.assertEqual(struct.unpack(">IIBB", data[16:26]), (WIDTH_PX, HEIGHT_PX, 8, 2))
        rows = zlib.decompressobj().decompress(data[data.index(b"IDAT") + 4 :])
        self.assertEqual(len(rows), HEIGHT_PX * (1 + 3 * WIDTH_PX))
        return rows[1:4]  # no PNG filter alters the very first pixel

    def test_png_has_a_blue_sky_in_its_first_row_and_follows_the_exposure(self):
        red, green, blue = self.first_png_pixel()
        self.assertTrue(50 < red < green < blue < 240, (red, green, blue))
        self.assertLess(self.first_png_pixel("--exposure", -2)[2], blue - 40)

    def test_camera_path_loops(self):
        early = self.picture("--start", 5)
        self.assertTrue(early == self.picture("--start", 45))
        self.assertFalse(early == self.picture("--start", 25))

    def test_a_model_without_camera_or_light_is_framed_and_lit(self):
        self.write_squares()
        self.assertGreater(self.picture("dull.obj", "--spp", 32).pixel(15, 8)[1], 0.2)
        self.assertEqual(max(self.picture("dull.obj", "--sky", "none").values), 0)
        glowing = self.picture("squares.obj", "--spp", 8)
        self.assert_colour(glowing.pixel(15, 8), 4, 1e-5)
        rim = [(x, y) for x in range(WIDTH_PX) for y in (0, HEIGHT_PX - 1)] + [(0, 8), (WIDTH_PX - 1, 8)]
        self.assertLess(max(glowing.pixel(x, y)[0] for x, y in rim), 2)
        self.assertGreater(glowing.mean()[0], 4 * 0.25)
        self.assertGreater(self.picture("squares.obj", "--sky", "studio").pixel(0, 0)[0], 0)

    def test_view_angle_lens_and_clamp_can_be_chosen(self):
        self.write_squares()
        view = ("squares.obj", "--size", "16x16", "--spp", 64, "--view", "0,0,2,0,0,0", "--fov", 90)
        sharp = self.picture(*view)
        self.assert_colour(sharp.mean(), 1, 1e-3)
        self.assertLess(sharp.rms_difference(self.picture(*view, "--lens", 0.5)), 0.01)
        self.assertGreater(sharp.rms_difference(self.picture(*view, "--lens", 0.5, "--focus", 1)), 0.3)
        self.assertAlmostEqual(max(self.picture(*view, "--clamp", 3).values), 3, places=4)

    def test_an_orbit_circles_the_target(self):
        self.write_squares()
        orbit = ("--view", "0,0,100,0,0,0", "--fov", 2, "--spp", 64, "--orbit", 6, "--fps", 1, "--frames", 7)
        self.render("squares.obj", *orbit, "--output", "%04d.pfm")
        areas = [Picture(self.folder / f"{frame:04d}.pfm").mean()[0] for frame in range(7)]
        for frame, cosine in ((1, 0.5), (5, 0.5), (6, 1)):
            self.assertAlmostEqual(areas[frame] / areas[0], cosine, delta=0.01)

    def write_box(self, name, low, high, material="", floor=0):
        """Faces outwards if `low` is above `high`."""
        corners = [(x, y, z) for x in (low[0], high[0]) for y in (low[1], high[1]) for z in (low[2], high[2])]
        text = material + "".join(f"v {x} {y} {z}\n" for x, y, z in corners)
        text += "f 1 3 4 2\nf 5 6 8 7\nf 1 2 6 5\nf 3 7 8 4\nf 1 5 7 3\nf 2 4 8 6\n"
        if floor:
            text += "o floor\nusemtl dark\n" + "".join(
                f"v {x * floor} -2 {z * floor}\n" for x, z in ((-1, -1), (-1, 1), (1, 1), (1, -1))
            )
            text += "f 9 10 11 12\n"
        (self.folder / name).write_text(text)

    def test_an_orbit_stays_inside_a_room(self):
        scene = (
            "scene.camera.lookat = 0 -4 0 0 0 0\nscene.materials.m.emission = 1\nscene.materials.m.kd = 0\n"
        )
        corners = " ".join(f"{x} {y} {z}" for x in (-2, 2) for y in (-5, 5) for z in (-2, 2))
        quads = ((0, 2, 3, 1), (4, 5, 7, 6), (0, 1, 5, 4), (2, 6, 7, 3), (0, 4, 6, 2), (1, 3, 7, 5))
        faces = " ".join(f"{a} {b} {c} {a} {c} {d}" for a, b, c, d in quads)
        scene += f"scene.objects.o.material = m\nscene.objects.o.vertices = {corners}\n"
        (self.folder / "room.scn").write_text(scene + f"scene.objects.o.faces = {faces}\n")
        self.render("room.scn", "--orbit", 8, "--fps", 1, "--frames", 8, "--output", "%d.pfm")
        for frame in range(8):
            self.assert_colour(Picture(self.folder / f"{frame}.pfm").mean(), 1, 0.01)

    def test_the_default_camera_ignores_a_vast_floor_and_follows_up(self):
        self.write_squares()
        glow = "mtllib squares.mtl\nusemtl glow\n"
        self.write_box("tower.obj", (1, 1, 4), (-1, -1, -4), glow)
        size = ("--size", "32x32", "--spp", 4, "--sky", "none")
        upright = self.picture("tower.obj", *size, "--up", "z")
        self.assertEqual((upright.pixel(16, 5)[0], upright.pixel(5, 16)[0]), (4, 0))
        self.write_box("alone.obj", (1, 1, 1), (-1, -1, -1), glow)
        covered = [value == 4 for value in self.picture("alone.obj", *size).values]
        self.write_box("both.obj", (1, 1, 1), (-1, -1, -1), glow, floor=500)
        self.assertEqual([value == 4 for value in self.picture("both.obj", *size).values], covered)

    def test_no_output_replaces_a_file_that_the_scene_reads(self):
        self.write_squares()
        self.render("dull.obj", "--output", "skin-1.png")
        before = (self.folder / "skin-1.png").read_bytes()
        with (self.folder / "squares.mtl").open("a") as file:
            file.write("map_Kd skin-1.png\n")
        for arguments in (
            "squares.obj --output ./skin-1.png",
            "squares.obj --frames 2 --output skin-%d.png",
            "squares.obj --record squares.mtl",
            "dull.obj --sky skin-1.png --output skin-1.png",
        ):
            result = self.attempt(*arguments.split())
            self.assertEqual(result.returncode, 1, arguments)
            self.assertIn("is an input; an output would overwrite it", result.stderr)
        self.assertEqual((self.folder / "skin-1.png").read_bytes(), before)

    def test_a_sequence_resumes_exactly(self):
        self.render("--frames", 4, "--output", "a%03d.pfm")
        self.render("--first", 2, "--frames", 2, "--output", "b%d.pfm")
        self.assertEqual(self.files(), [f"a00{frame}.pfm" for frame in range(4)] + ["b2.pfm", "b3.pfm"])
        self.assertTrue(Picture(self.folder / "a003.pfm") == Picture(self.folder / "b3.pfm"))

    def test_an_interrupt_keeps_the_frames_that_were_whole(self):
        work = ("box", "--size", "64x64", "--spp", "8")
        outputs = ("--output", "last.pfm", "--record", "record.csv", "--summary", "-")
        command = [RENDERER, *work, "--frames", "2000000", *outputs]
        reader, writer = pty.openpty()
        self.addCleanup(os.close, reader)
        with subprocess.Popen(
            command, cwd=self.folder, env=self.env, stdout=subprocess.PIPE, stderr=writer
        ) as process:
            os.close(writer)
            while b"frame 1 of" in os.read(reader, 4096)[-60:]:
                pass
            process.send_signal(signal.SIGTERM)
            frames = json.loads(process.communicate(timeout=60)[0])["frames"]
        self.assertEqual(process.returncode, -signal.SIGTERM)
        self.assertEqual(len((self.folder / "record.csv").read_text().splitlines()), 2 + frames)
        self.assertTrue(Picture(self.folder / "last.pfm") == self.picture(*work, "--first", frames - 1))

    def test_an_interrupted_still_leaves_nothing(self):
        command = [RENDERER, "box", "--size", "2048x2048", "--spp", "256", "--output", "half.png"]
        reader, writer = pty.openpty()
        self.addCleanup(os.close, reader)
        with subprocess.Popen(command, cwd=self.folder, env=self.env, stderr=writer) as process:
            os.close(writer)
            os.read(reader, 4096)
            process.send_signal(signal.SIGTERM)
        self.assertEqual((process.returncode, self.files()), (-signal.SIGTERM, []))

    def test_fewer_bounces_take_fewer_rays_and_give_less_light(self):
        self.assertLess(self.record("--bounces", 0)[0][2], 0.8 * self.record()[0][2])
        direct, full = self.picture("--spp", 8, "--bounces", 0), self.picture("--spp", 8)
        self.assertLess(sum(direct.mean()), 0.9 * sum(full.mean()))

    def test_record_has_a_row_of_cpu_time_for_each_frame(self):
        before = resource.getrusage(resource.RUSAGE_CHILDREN)
        rows = self.record("--frames", 3, "--threads", 2)
        after = resource.getrusage(resource.RUSAGE_CHILDREN)
        process_ms = 1e3 * (after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime)
        self.assertEqual([row[0] for row in rows], [0, 1, 2])
        for _, frame_ms, rays in rows:
            self.assertTrue(0 < frame_ms < process_ms, frame_ms)
            self.assertGreater(rays, WIDTH_PX * HEIGHT_PX)

    def test_tile_record_adds_up_to_the_frame_record(self):
        frames = self.record("--frames", 2, "--device", "cpu:1,cpu:1", "--record-tiles", "tiles.csv")
        title, *lines = (self.folder / "tiles.csv").read_text().splitlines()
        self.assertEqual(title, "# PART tile record, version 1")
        for frame, frame_ms, rays in frames:
            tiles = [row for row in csv.DictReader(lines) if row["frame"] == str(frame)]
            places = [(int(row["x_px"]), int(row["y_px"])) for row in tiles]
            self.assertEqual(places, [(0, 0), (16, 0), (0, 16), (16, 16)])
            self.assertLessEqual({row["device"] for row in tiles}, {"0", "1"})
            self.assertEqual(sum(int(row["rays"]) for row in tiles), rays)
            self.assertAlmostEqual(sum(float(row["tile_ms"]) for row in tiles), frame_ms, delta=1e-3)

    def test_summary(self):
        summary = self.summary("--frames", 3, "--device", "cpu:1", "--device", "cpu:2")
        self.assertEqual((summary["frames"], summary["energy_j"]), (3, None))
        self.assertAlmostEqual(summary["samples_per_s"] * summary["drawing_s"], 3 * WIDTH_PX * HEIGHT_PX, 3)
        self.assertEqual([device["id"] for device in summary["devices"]], ["cpu", "cpu-2"])
        self.assertEqual([len(device["finish_s"]) for device in summary["devices"]], [3, 3])
        self.assertAlmostEqual(sum(device["share"] for device in summary["devices"]), 1)

    def test_sequence_keeps_every_frame_and_a_plain_name_the_last(self):
        self.render("--frames", 3, "--output", "%s-%04d.pfm")
        self.assertEqual(self.files(), ["%s-0000.pfm", "%s-0001.pfm", "%s-0002.pfm"])
        frames = [Picture(self.folder / name) for name in self.files()]
        self.assertEqual(len(set(frames)), 3)
        self.assertTrue(frames[-1] == self.picture("--frames", 3))

    def test_progress_is_a_few_plain_lines_in_a_log(self):
        log = self.attempt("--frames", 40).stderr
        self.assertRegex(log, r"\A(Rendering frame \d+ of 40: [ -~]+\n){3}Rendered 40 frames [ -~]+\n\Z")

    def test_progress_is_a_bar_on_a_terminal(self):
        reader, writer = pty.openpty()
        self.addCleanup(os.close, reader)
        self.attempt("--frames", 4, stderr=writer)
        os.close(writer)
        shown = b""
        with contextlib.suppress(OSError):  # how a closed terminal ends
            while chunk := os.read(reader, 4096):
                shown += chunk
        self.assertRegex(shown, rb"\A(\r\x1b\[K\[#*-+\] [ -~]+)+\r\x1b\[KRendered 4 frames [ -~]+\r\n\Z")

    def test_without_a_vulkan_driver_the_cpu_is_listed_and_vulkan_is_an_error(self):
        self.assertRegex(
            self.attempt("--list-devices", "--threads", 3).stdout, r"\Acpu +3 threads\nvulkan +none: "
        )
        result = self.attempt("--device", "vulkan", "--output", "picture.png")
        self.assertEqual((result.returncode, self.files()), (1, []))
        self.assertRegex(result.stderr, r"\Apart-render: .*Vulkan.*\n\Z")

    def test_a_camera_that_is_not_there_is_an_error(self):
        result = self.attempt("--camera", 3)
        self.assertEqual(result.returncode, 1)
        self.assertIn("courtyard: there is no camera 3", result.stderr)

    def test_version(self):
        self.assertRegex(self.attempt("--version").stdout, r"\Apart-render \d+\.\d+\.\d+\n\Z")

    def test_bad_input_gives_one_message_and_leaves_no_file(self):
        cases = [
            ("attic", "unknown scene 'attic'; name a file, or one of: "),
            ("courtyard extra", "unexpected argument 'extra'"),
            ("--device cpu --device cuda", "unknown device 'cuda'"),
            ("--device cpu:0", "takes 1 to 1024 threads"),
            ("--device " + ",".join(["cpu"] * 17), "over the limit of 16 devices"),
            ("--view 1,2,3", "--view takes six numbers"),
            ("--view 1,2,3,1,2,3", "a target apart from the eye"),
            ("--up w", "--up takes x, y, z"),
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
            ("--output picture.tiff", "must end in .png"),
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
