"""The built-in scenes: their pictures, and the loads that their camera paths make."""

import itertools
import os
import statistics
import subprocess
import unittest

from rendering import RENDERER, Picture, RenderingTest

# When each shot ends, in seconds. The last cut leads back to the first shot.
CUTS_S = {
    "box": (13, 22, 30),
    "turntable": (12, 22, 29, 38),
    "market": (11, 22, 29, 37, 44),
    "courtyard": (16, 27, 40),
    "gallery": (12, 21, 29, 35, 43),
    "forest": (13, 24, 33, 42),
}


class BuiltinScenes(RenderingTest):
    def test_every_listed_scene_is_tested_here(self):
        listing = self.attempt("--list-scenes").stdout
        self.assertEqual([line.split()[0] for line in listing.splitlines()], list(CUTS_S))

    def test_pictures_are_lit_all_along_each_path(self):
        """A camera inside a wall would see black, or one even colour."""
        for scene, cuts_s in CUTS_S.items():
            self.render(scene, "--spp", 2, "--fps", 1, "--frames", cuts_s[-1], "--output", f"{scene}%04d.pfm")
            paths = sorted(self.folder.glob(f"{scene}*.pfm"))
            self.assertEqual(len(paths), cuts_s[-1])
            for path in paths:
                with self.subTest(path.name):
                    picture = Picture(path)
                    mean = statistics.fmean(picture.mean())
                    self.assertTrue(0.02 < mean < 1.2, mean)
                    self.assertGreater(statistics.pstdev(picture.values[1::3]), 0.1 * mean)

    def test_rays_vary_smoothly_within_shots_and_jump_at_cuts(self):
        fps = 2
        for scene, cuts_s in CUTS_S.items():
            with self.subTest(scene):
                rows = self.record(scene, "--size", "64x36", "--fps", fps, "--frames", fps * cuts_s[-1] + 1)
                rays = [row[2] for row in rows]
                self.assertGreater(max(rays), 2 * min(rays))
                self.assertAlmostEqual(rays[-1] / rays[0], 1, delta=0.08, msg="the path loops")
                steps = [max(pair) / min(pair) for pair in itertools.pairwise(rays)]
                jumps_s = {frame / fps for frame, step in enumerate(steps, 1) if step > 1.25}
                self.assertLessEqual(jumps_s, set(cuts_s))
                self.assertGreaterEqual(len(jumps_s), 2)

    def test_scenes_differ_in_rays_for_each_sample(self):
        means = [
            statistics.fmean(row[2] for row in self.record(scene, "--fps", 1, "--frames", cuts_s[-1]))
            for scene, cuts_s in CUTS_S.items()
        ]
        self.assertGreater(max(means), 2 * min(means))

    def test_the_forest_stays_instanced(self):
        """Written out, its 70 million triangles would take over a gigabyte."""
        arguments = [RENDERER, "forest", "--size", "16x9", "--spp", "1", "--frames", "1", "--quiet"]
        with subprocess.Popen(arguments, env=self.env) as process:
            _, status, usage = os.wait4(process.pid, 0)
        self.assertEqual(status, 0)
        self.assertLess(usage.ru_maxrss, 500 * 1024)

    def test_the_box_is_lit_by_its_own_lamp_and_not_by_the_studio(self):
        picture = self.picture("box", "--spp", 8)
        room, sky = picture.pixel(15, 8), picture.pixel(0, 0)
        self.assertGreater(room[0], 2 * sky[0])

    def test_the_studio_shows_a_pale_surface_well_and_lights_it_from_the_upper_left(self):
        def radiance(eye, right, up):
            corners = [
                [x * r + y * u for r, u in zip(right, up, strict=True)]
                for x, y in ((-9, -9), (9, -9), (0, 9))
            ]
            vertices = "".join(f"v {x} {y} {z}\n" for x, y, z in corners)
            (self.folder / "pale.mtl").write_text("newmtl pale\nKd 0.8 0.8 0.8\nKs 0 0 0\n")
            (self.folder / "wall.obj").write_text(f"mtllib pale.mtl\nusemtl pale\n{vertices}f 1 2 3\n")
            colour = self.picture("wall.obj", "--spp", 16, "--view", f"{eye},0,0,0").mean()
            self.assert_colour(colour, colour[0], 1e-4)
            return colour[0]

        x, y, z = (1, 0, 0), (0, 1, 0), (0, 0, 1)
        front = radiance("0,0,1", x, y)
        self.assertAlmostEqual(front, 0.7, delta=0.08)
        self.assertGreater(front, 1.3 * radiance("0,0,-1", x, y))
        self.assertGreater(radiance("-1,0,0", z, y), 1.1 * radiance("1,0,0", z, y))
        self.assertGreater(radiance("0,1,0.1", x, z), 2 * radiance("0,-1,0.1", x, z))


if __name__ == "__main__":
    unittest.main()
