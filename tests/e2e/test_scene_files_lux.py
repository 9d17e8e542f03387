"""LuxCore's .cfg and .scn files give the pixels that their rules call for."""

import math
import struct
import unittest
import zlib

from scene_files import (
    BLACK,
    BLUE,
    GREEN,
    QUARTERS,
    RED,
    SQUARE,
    WHITE,
    SceneFileTest,
    exr,
    hdr,
    ply,
    png,
    words,
)

CAMERA = "camera.lookat.orig = 0 0 5\ncamera.lookat.target = 0 0 0\ncamera.up = 0 1 0\n"
FLAT_CAMERA = CAMERA + "camera.type = orthographic\n"
OBJECT = "objects.o.ply = square.ply\nobjects.o.material = m\n"
GLOW = "materials.m.kd = 0\nmaterials.m.emission = "
WHITE_SKY = "lights.sky.type = constantinfinite\n"


def moved(x=0, y=0, z=0, scale=(1, 1, 1)):
    return f"{scale[0]} 0 0 0  0 {scale[1]} 0 0  0 0 {scale[2]} 0  {x} {y} {z} 1"


def keys(prefix, **values):
    """Two underscores in a name stand for a dot."""
    return "".join(f"{prefix}.{name.replace('__', '.')} = {value}\n" for name, value in values.items())


class LuxTest(SceneFileTest):
    def setUp(self):
        super().setUp()
        self.write("square.ply", ply())
        self.write("quarters.png", png())

    def scn(self, *parts, name="a.scn"):
        """Later lines replace earlier ones, so each test changes a square in front of a camera."""
        lines = "\n".join((FLAT_CAMERA, OBJECT, "materials.m.type = matte", *parts)).splitlines()
        return self.write(name, "".join(f"scene.{line}\n" for line in lines if line))

    def cfg(self, settings, *parts):
        return self.write("a.cfg", f"scene.file = {self.scn(*parts)}\n{settings}")

    def glowing(self, **texture):
        return self.scn(GLOW + "t", keys("textures.t", **texture))


class Syntax(LuxTest):
    def test_a_colour_is_one_number_three_a_quoted_list_or_a_texture(self):
        for value, colour in (
            ("2.", 2),
            ("1 2e0 3", (1, 2, 3)),
            ('"1 2 3"', (1, 2, 3)),
            ('"7up"', (3, 2, 1)),
        ):
            scene = self.scn(GLOW + value, keys("textures.7up", type="constfloat3", value="3 2 1"))
            self.assert_colour(self.picture(scene).mean(), colour, 1e-4)

    def test_a_key_in_the_wrong_letter_case_is_one_warning(self):
        other = keys("objects.p", ply="square.ply", material="n") + keys("materials.n", Emission=2)
        scene = self.scn(GLOW + "1", other, "materials.m.Emission.gain = 3", "camera.FieldOfView = 9")
        self.warned_picture(["'FieldOfView' in place of 'fieldofview'", "'Emission' in place of"], scene)

    def test_unknown_keys_and_names_that_differ_in_case_pass_in_silence(self):
        scene = self.scn(GLOW + "2", "materials.m.Unknown = 1", "materials.M.transparency = 0")
        self.assert_colour(self.picture(scene).mean(), 2, 1e-4)

    def test_a_meshs_own_texture_is_not_looked_for(self):
        self.write("square.ply", ply().replace(b"a square", b"TextureFile gone.png"))
        self.assert_colour(self.picture(self.scn(GLOW + "2")).mean(), 2, 1e-4)

    def test_files_saved_on_windows(self):
        self.write("Meshes/My Square.PLY", ply().replace(b"\n", b"\r\n"))
        text = (self.folder / self.scn(GLOW + "2", r'objects.o.ply="meshes\my square.ply"')).read_text()
        for encoding in ("utf-8-sig", "utf-16"):
            scene = self.write("B.SCN", ("# note\n\n" + text).replace("\n", "\r\n").encode(encoding))
            self.assert_colour(self.picture(scene).mean(), 2, 1e-4)

    def test_names_that_start_at_the_root_of_a_collection(self):
        self.write("all/scenes/shared/far.ply", ply())
        self.write("all/scenes/renamed/near.ply", ply())
        for mesh in ("scenes/shared/far.ply", "scenes/one/near.ply"):
            self.scn(GLOW + "2", f"objects.o.ply = {mesh}", name="all/scenes/renamed/a.scn")
            scene = self.write("all/scenes/renamed/a.cfg", "scene.file = scenes/one/a.scn")
            self.assert_colour(self.picture(scene).mean(), 2, 1e-4)


class Settings(LuxTest):
    DEFAULTS = ("--spp", 4, "--device", "cpu:1")
    FILM = "film.width = 6\nfilm.height = 4\n"

    def test_film_size(self):
        picture = self.picture(self.cfg(self.FILM, GLOW + "1"))
        self.assertEqual((picture.width, picture.height), (6, 4))

    def test_depth_counts_the_hits_that_light_reaches(self):
        """Between two glowing mirrors, each such hit adds 1 to the first one's own glow."""
        facing = keys(
            "objects.p", ply="square.ply", material="m", transformation=moved(z=6, scale=(9, 9, -1))
        )
        mirror = keys("materials.m", type="mirror", emission=1)
        for depth, hits in (
            ("maxdepth = 1", 1),
            ("maxdepth = 3", 3),
            ("pathdepth.total = 2", 2),
            ("pathdepth.specular = 1", 2),
        ):
            with self.subTest(depth):
                self.assert_colour(
                    self.picture(self.cfg(f"{self.FILM}path.{depth}", mirror, facing)).mean(), 1 + hits, 1e-3
                )

    def first_byte(self, settings):
        self.render(self.cfg(self.FILM + settings, GLOW + "0.1"), "--output", "a.png")
        data = (self.folder / "a.png").read_bytes()
        start = data.index(b"IDAT") + 4
        return zlib.decompress(data[start : start + struct.unpack_from(">I", data, start - 8)[0]])[1]

    def test_display_pipeline(self):
        linear, gamma = {"type": "TONEMAP_LINEAR", "scale": 4}, {"type": "GAMMA_CORRECTION", "value": 2}
        for settings, value in (
            ("", 1.25 ** (1 / 2.2) * 118 / 255),
            (keys("film.imagepipeline.0", **linear), 0.4),
            (keys("film.imagepipeline.10", **gamma) + keys("film.imagepipeline.9", **linear), 0.4**0.5),
            (
                keys("film.imagepipelines.001.0", **linear) + keys("film.imagepipelines.000.0", **gamma),
                0.1**0.5,
            ),
        ):
            with self.subTest(settings):
                self.assertAlmostEqual(self.first_byte(settings), 255 * value, delta=1)


class Camera(LuxTest):
    def covered(self, *camera, size="16x8"):
        return self.picture(self.scn(GLOW + "1", *camera), "--size", size, "--spp", 64).mean()[0]

    def test_the_view_angle_spans_the_longer_side(self):
        camera = keys("camera", type="perspective", fieldofview=math.degrees(2 * math.atan(0.8)))
        for size in ("16x8", "8x16"):
            self.assertAlmostEqual(self.covered(camera, size=size), 4 / 32, delta=0.01)

    def test_screen_window(self):
        self.assertAlmostEqual(self.covered("camera.screenwindow = 0 4 -1 1"), 1 / 4, delta=0.01)

    def test_clipping(self):
        self.assertEqual([self.covered("camera.cliphither = 6"), self.covered("camera.clipyon = 4")], [0, 0])

    def test_the_older_lookat_has_z_up(self):
        self.write("square.ply", ply(points=[(x, 0, y) for x, y, _ in SQUARE]))
        scene = self.scn(GLOW + "t", "textures.t.file = quarters.png", "camera.lookat = 0 -5 0  0 0 0")
        self.assert_quarters(self.picture(scene), QUARTERS)

    def test_a_lens_blurs_unless_it_is_focused(self):
        lens = keys("camera", type="perspective", lensradius=1, focaldistance=1, fieldofview=10)
        self.assertLess(self.covered(lens), 0.3)
        self.assertAlmostEqual(self.covered(lens, "camera.autofocus.enable = 1"), 1, delta=0.01)
        self.assertAlmostEqual(self.covered("camera.focaldistance = 1e30"), 1, delta=0.01)


class Objects(LuxTest):
    def test_instances_share_a_mesh_but_not_a_material(self):
        parts = [
            keys(
                f"objects.{name}",
                ply="square.ply",
                material=name,
                transformation=moved(x, y, 0, (0.5, 0.5, 1)),
            )
            + keys(f"materials.{name}", kd=0, emission=words([colour]))
            for name, x, y, colour in (("o", -0.5, 0.5, RED), ("p", 0.5, -0.5, BLUE))
        ]
        self.assert_quarters(self.picture(self.scn(*parts)), (RED, BLACK, BLACK, BLUE))

    def test_an_applied_transformation_is_not_applied_again(self):
        scene = self.scn(GLOW + "1", f"objects.o.appliedtransformation = {moved(9)}")
        self.assert_colour(self.picture(scene).mean(), 1, 1e-4)

    def test_inlined_and_wrapped_shapes(self):
        scene = self.scn(
            GLOW + "1",
            f"objects.o.transformation = {moved(9)}",
            keys("objects.p", shape="smooth", material="m"),
            keys("shapes.smooth", type="subdiv", source="half"),
            keys(
                "shapes.half", type="inlinedmesh", vertices="-1 -1 0 0 -1 0 0 1 0 -1 1 0", faces="0 1 2 0 2 3"
            ),
        )
        self.assert_quarters(self.warned_picture(["'subdiv'"], scene, "--sky", "none"), (1, 0, 1, 0))


class Materials(LuxTest):
    def under_white_sky(self, *parts, warnings=()):
        return self.warned_picture(warnings, self.scn(WHITE_SKY, *parts), "--spp", 256).mean()

    def test_what_each_reflects(self):
        for material, colour in (
            ({}, 0.75),
            ({"type": "mirror", "kr": "0.1 0.2 0.3"}, (0.1, 0.2, 0.3)),
            ({"type": "null"}, 1),
            ({"type": "glass", "kt": 0.5}, 0.5),
            ({"type": "glass", "kt": 0, "interiorior": 6, "exteriorior": 2}, 0.25),
            ({"type": "archglass", "kt": 0, "iorinside": 3}, 0.25),
            ({"type": "glass", "kt": 0, "volume__interior": "v"}, 1 / 9),
            ({"type": "glossy2", "kd": 0, "ks": 0.3, "uroughness": 0.01, "vroughness": 0.01}, 0.3),
            ({"kd": 0, "transparency": 0.25}, 0.75),
        ):
            with self.subTest(material):
                mean = self.under_white_sky(keys("materials.m", **material), "volumes.v.ior = 2")
                self.assert_colour(mean, colour, 0.02)

    def test_the_highlight_of_glossy2_has_the_roughness_as_alpha(self):
        coat = keys("materials.m", type="glossy2", kd=0, ks=1, uroughness=0.1, vroughness=0.4)
        sun = keys("lights.l", type="sharpdistant", direction="0 0 -1")
        self.assert_colour(self.picture(self.scn(coat, sun)).mean(), 1 / (4 * math.pi * 0.04), 0.05)

    def test_amount_weights_the_second_part_of_a_mix(self):
        mix = keys("materials.m", type="mix", material1="a", material2="b", amount=0.25)
        mean = self.under_white_sky(mix, "materials.a.kd = 1 0 0", "materials.b.kd = 0 1 0")
        self.assert_colour(mean, (0.75, 0.25, 0), 0.02)

    def test_stand_ins_keep_their_colour_and_warn_once(self):
        for material in (
            {"type": "metal2", "fresnel": "tint"},
            {"type": "metal", "kr": "tint", "exp": 5000},
            {"type": "disney", "basecolor": "tint"},
            {"type": "cloth", "warp_kd": "tint", "weft_kd": "tint"},
            {"type": "mattetranslucent", "kr": "tint", "kt": 0},
            {"type": "glossycoating", "base": "a", "ks": 0.01},
            {"type": "twosided", "frontmaterial": "a", "backmaterial": "a"},
            *({"type": kind, "kd": "tint"} for kind in ("carpaint", "velvet", "roughmatte", "unheard")),
        ):
            with self.subTest(material):
                mean = self.under_white_sky(
                    keys("materials.m", **material) + keys("materials.twin", **material),
                    keys("objects.p", ply="square.ply", material="twin", transformation=moved(9)),
                    keys("textures.tint", type="fresnelcolor", kr="0.8 0.4 0.1") + "materials.a.kd = tint",
                    warnings=[f"'{material['type']}'"],
                )
                self.assert_colour(mean, (0.8, 0.4, 0.1), 0.09)

    def test_emission_by_gain_or_by_power_over_area(self):
        self.assert_colour(
            self.picture(self.scn(GLOW + "2", "materials.m.emission.gain = 1 2 3")).mean(), (2, 4, 6), 1e-3
        )
        power = keys("materials.m.emission", power=10, efficency=8)
        scene = self.scn(GLOW + "0.5", power, f"objects.o.transformation = {moved(scale=(2, 1, 1))}")
        self.assert_colour(self.picture(scene).mean(), 80 / (math.pi * 8), 1e-3)

    def test_a_normal_map_tilts_green_along_v(self):
        self.write("tilt.png", png([(0.5, 0.8, 0.9)] * 4))
        sun = keys("lights.l", type="sharpdistant", direction="0 0.6 -0.8", color=math.pi)
        scene = self.scn(
            sun, keys("materials.m", kd=1, normaltex="t"), keys("textures.t", file="tilt.png", gamma=1)
        )
        self.assert_colour(self.picture(scene).mean(), 1, 0.03)


class Textures(LuxTest):
    def test_mapping(self):
        for mapping, quarters in (
            ({}, QUARTERS),
            ({"mapping__uvscale": "1 -1"}, (BLUE, WHITE, RED, GREEN)),
            ({"mapping__uvdelta": "0.5 0"}, (GREEN, RED, WHITE, BLUE)),
            ({"mapping__uvdelta": "1 0", "wrap": "clamp"}, (GREEN, GREEN, WHITE, WHITE)),
            ({"channel": "green"}, (0, 1, 0, 1)),
        ):
            with self.subTest(mapping):
                self.assert_quarters(self.picture(self.glowing(file="quarters.png", **mapping)), quarters)

    def test_gamma_then_gain_in_every_image_format(self):
        for name, data, colour in (
            ("a.png", png([(0.2, 0.4, 0.6)] * 4), (0.2, 0.4, 0.6)),
            ("b.png", png([(0.301, 0.401, 0.601)] * 4, bits=16), (0.301, 0.401, 0.601)),
            ("a.exr", exr(R=2, G=1, B=0.5), (2, 1, 0.5)),
            ("b.exr", exr(R=2, G=1, B=0.5, A=0.5), (2, 1, 0.5)),
            ("c.exr", exr(Y=2), (2, 2, 2)),
            ("a.hdr", hdr(), (4, 2, 1)),
        ):
            with self.subTest(name):
                mean = self.picture(self.glowing(file=self.write(name, data), gain=3)).mean()
                expected = [3 * value**2.2 for value in colour]
                self.assert_colour(mean, expected, max(expected) / 2**11)  # a float texel's precision

    def test_alpha_chooses_between_the_parts_of_a_mix(self):
        self.write("holes.png", png([(1, 1, 1, alpha) for alpha in (1, 0, 0, 1)]))
        scene = self.scn(
            WHITE_SKY + keys("materials.m", type="mix", material1="a", material2="b", amount="t"),
            "materials.a.type = null\nmaterials.b.kd = 0",
            keys("textures.t", file="holes.png", channel="alpha"),
        )
        self.assert_quarters(self.picture(scene), (0, 1, 1, 0))

    def test_arithmetic_on_images(self):
        for texture, quarters in (
            (
                {"type": "scale", "texture1": "2 3 4", "texture2": "i"},
                ((2, 0, 0), (0, 3, 0), (0, 0, 4), (2, 3, 4)),
            ),
            ({"type": "subtract", "texture1": 1, "texture2": "i"}, ((0, 1, 1), (1, 0, 1), (1, 1, 0), 0)),
            (
                {"type": "mix", "texture1": "i", "texture2": 4, "amount": 0.25},
                ((1.75, 1, 1), (1, 1.75, 1), (1, 1, 1.75), 1.75),
            ),
            (
                {"type": "checkerboard2d", "texture1": "1 0 0", "texture2": 1, "mapping__uvscale": "2 2"},
                (RED, 1, 1, RED),
            ),
        ):
            with self.subTest(texture):
                scene = self.scn(GLOW + "t", keys("textures.t", **texture), "textures.i.file = quarters.png")
                self.assert_quarters(self.picture(scene), quarters)

    def test_vertex_colours_are_linear(self):
        self.write("square.ply", ply(colour=(51, 102, 204)))
        scene = self.scn(WHITE_SKY, "materials.m.kd = t", "textures.t.type = hitpointcolor")
        self.assert_colour(self.picture(scene, "--spp", 256).mean(), (0.2, 0.4, 0.8), 0.02)

    def test_procedural_stand_ins(self):
        scene = self.glowing(type="checkerboard3d", texture1="1 0 0", texture2="0 0 1")
        self.assert_colour(self.warned_picture(["'checkerboard3d'"], scene).mean(), (0.5, 0, 0.5), 1e-3)
        scene = self.glowing(type="blackbody", temperature=2700, normalize=1)
        red, green, blue = self.warned_picture(["'blackbody'"], scene).mean()
        self.assertTrue(1 > red > 1.5 * green > 3 * blue > 0)


class Lights(LuxTest):
    def lit(self, warnings=(), **light):
        """The irradiance on a small part of the square."""
        scene = self.scn(
            "materials.m.kd = 1", "camera.screenwindow = -.01 .01 -.01 .01", keys("lights.l", **light)
        )
        return [math.pi * value for value in self.warned_picture(warnings, scene, "--spp", 64).mean()]

    def test_units(self):
        spot = {"type": "spot", "position": "0 0 2", "target": "0 0 0", "gain": 8}
        for light, irradiance in (
            ({"type": "constantinfinite", "color": "1 0.5 0", "gain": "2 2 2"}, (2 * math.pi, math.pi, 0)),
            ({"type": "point", "position": "0 0 2", "gain": 16 * math.pi}, 1),
            (
                {
                    "type": "point",
                    "transformation": moved(z=2),
                    "color": 0.5,
                    "power": 16,
                    "efficency": math.pi,
                },
                1,
            ),
            (spot, 2),
            (spot | {"target": "2 0 0", "coneangle": 40}, 0),
            ({"type": "sharpdistant", "direction": "0 3 -4", "color": 2}, 1.6),
            (
                {"type": "distant", "direction": "0 0 -1", "theta": 10, "gain": 10},
                10 * math.pi * math.sin(math.radians(10)) ** 2,
            ),
        ):
            with self.subTest(light):
                self.assert_colour(self.lit(**light), irradiance, 0.05)

    def test_daylight_is_in_lux(self):
        sun, sky = self.lit(type="sun"), self.lit(["'sky2'"], type="sky2", dir="1 0 1")
        self.assertTrue(120000 > sun[0] > sun[2] > 70000, sun)
        self.assertTrue(10000 < sky[0] < sky[2] < 60000, sky)

    def test_an_environment_has_z_at_the_top_and_runs_from_x_to_y(self):
        away = f"objects.o.transformation = {moved(z=-99)}"
        view = keys("camera", type="perspective", fieldofview=90, lookat="0 0 0  -1 0 0")
        older = keys("infinitelight", file="quarters.png")
        mirrored = keys(
            "lights.l", type="infinite", file="quarters.png", transformation=moved(7, scale=(1, -1, 1))
        )
        self.assert_quarters(self.picture(self.scn(away, view, older)), (GREEN, RED, WHITE, BLUE))
        self.assert_quarters(self.picture(self.scn(away, view, mirrored)), QUARTERS)


class BadInput(LuxTest):
    def test_scenes(self):
        def chain(prefix, field, count, **fixed):
            return "".join(keys(f"{prefix}.n{i}", **fixed, **{field: f"n{i + 1}"}) for i in range(count))

        inlined = keys("objects.p", material="m", vertices=words(SQUARE))
        for lines, cause in (
            ("objects.o.ply = gone.ply", "gone.ply, which cannot be found"),
            (GLOW + "t\ntextures.t.file = gone.png", "gone.png, which cannot be found"),
            ("objects.o.material = gone", "material 'gone', which is not defined"),
            ("materials.m.kd = gone", "texture 'gone', which is not defined"),
            (keys("objects.p", material="m", shape="gone"), "shape 'gone', which is not defined"),
            (
                keys("materials.m", type="glass", volume__interior="gone"),
                "volume 'gone', which is not defined",
            ),
            (keys("materials.m", type="mix", material1="m", material2="m"), "cycle: the material 'm'"),
            (GLOW + "t\n" + keys("textures.t", type="scale", texture1="t"), "cycle: the texture 't'"),
            (
                keys("objects.p", material="m", shape="s") + keys("shapes.s", type="subdiv", source="s"),
                "cycle: the shape 's'",
            ),
            (GLOW + "n0\n" + chain("textures", "texture", 99, type="abs"), "limit is 64"),
            (
                "objects.o.material = n0\nmaterials.n17.kd = 1\n"
                + chain("materials", "material1", 17, type="mix", material2="m"),
                "limit of 16",
            ),
            ("materials.m.kd = 1 nan 1", "'nan', which is not a finite number"),
            ("materials.m.kd = 0,5", "'0,5'"),
            ("materials.m.kd = 1 1", "materials.m.kd needs 1 or 3 numbers"),
            ("objects.o.transformation = 1 0 0", "needs 16 numbers"),
            (f"objects.o.transformation = {moved(1e30)}", "scene.objects.o: "),
            (inlined + "objects.p.faces = 0 1 4", "index 4, which is out of range"),
            ("camera.lookat.target = 0 0 5", "its own target"),
            ("objects.o.mat", "line 8 is not of the form"),
        ):
            with self.subTest(cause):
                self.assert_refused(self.cfg("", lines), "a.scn: ", cause)

    def test_settings(self):
        for line, cause in (
            ("scene.file = gone.scn", "gone.scn, which cannot be found"),
            ("film.width = 1000000", "line 2: film.width must be a whole number"),
            ("path.maxdepth = 0", "path.maxdepth must be"),
            (keys("film.imagepipeline.0", type="GAMMA_CORRECTION", value=0), "gamma above 0"),
        ):
            with self.subTest(cause):
                self.assert_refused(self.cfg(line), "a.cfg: ", cause)

    def test_truncated_images(self):
        for name, data in (("a.png", png()), ("a.exr", exr(R=1, G=1, B=1)), ("a.hdr", hdr())):
            for size in (0, 20, len(data) // 2, len(data) - 17):
                with self.subTest(name=name, size=size):
                    self.assert_refused(
                        self.glowing(file=self.write(name, data[:size])), f"{name}: ", "truncated"
                    )

    def test_a_truncated_gif_does_not_hang(self):
        data = b"GIF89a" + struct.pack("<2H3B", 1, 1, 128, 0, 0) + bytes(6) + b"!\xf9"
        self.assert_refused(self.glowing(file=self.write("a.gif", data)), "a.gif: ", "truncated")

    def test_an_image_that_is_too_large(self):
        self.write("a.hdr", hdr().replace(b"+X 8", b"+X 16385"))
        self.assert_refused(self.glowing(file="a.hdr"), "a.hdr: ", "16384")


if __name__ == "__main__":
    unittest.main()
