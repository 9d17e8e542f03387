"""OBJ and PLY files, and the images that --sky takes."""

import math
import unittest

from scene_files import (
    BLUE,
    GREEN,
    QUARTERS,
    RED,
    SQUARE,
    WHITE,
    SceneFileTest,
    exr,
    from_srgb,
    ply,
    png,
    words,
)

ENCODINGS = ("ascii", "binary_little_endian", "binary_big_endian")
VERTICES = "".join(f"v {words([point])}\n" for point in SQUARE) + "vt 0 0\nvt 1 0\nvt 1 1\nvt 0 1\nvn 0 0 1\n"
FACE = "f 1/1/1 2/2/1 3/3/1 4/4/1\n"
TEXCOORD, FACE_COLOUR = "list uchar float texcoord", ("uchar red", "uchar green", "uchar blue")


def ply_with(properties, *faces, textures=(), colour=(255, 255, 255)):
    """The square's vertices, and faces that have these properties after their corners."""
    header, body = ply(colour=colour).decode().split("end_header\n")
    header = header.replace("face 1", f"face {len(faces)}").splitlines()
    header += [f"comment TextureFile {name}" for name in textures]
    header += [f"property {text}" for text in properties]
    return "\n".join((*header, "end_header", *body.splitlines()[:4], *faces, ""))


class MeshTest(SceneFileTest):
    def show(self, scene, warnings=(), sky=None):
        """The middle of the square, under an even sky."""
        sky = sky or self.write("white.exr", exr(Y=1))
        return self.warned_picture(warnings, scene, "--view", "0,0,2,0,0,0", "--sky", sky, "--spp", 256)


class Ply(MeshTest):
    def test_every_encoding_with_srgb_vertex_colours(self):
        for encoding in ENCODINGS:
            picture = self.show(self.write("a.PLY", ply(encoding, colour=(255, 153, 0))))
            self.assert_colour(picture.mean(), (0.8, 0.8 * from_srgb(0.6), 0), 0.01)

    def test_wide_colours_run_to_1_or_to_255(self):
        for kind, colour in (("float", (1, 0.6, 0)), ("float", (255, 153, 0)), ("int", (255, 153, 0))):
            data = ply(colour=colour).replace(b"property uchar", f"property {kind}".encode())
            picture = self.show(self.write("a.ply", data))
            self.assert_colour(picture.mean(), (0.8, 0.8 * from_srgb(0.6), 0), 0.01)

    def test_faces_that_share_vertices_keep_their_own_colours(self):
        data = ply_with(FACE_COLOUR, "3 0 1 2 255 153 0", "3 0 2 3 255 255 255", colour=(0, 0, 255))
        picture = self.show(self.write("a.ply", data))
        self.assert_colour(picture.pixel(6, 6), (0.8, 0.8 * from_srgb(0.6), 0), 0.08)
        self.assert_colour(picture.pixel(1, 1), (0, 0, 0.8), 0.08)

    def test_a_texture_by_vertex_or_by_corner_has_v_upwards(self):
        self.write("my map.png", png())
        for properties, face, quarters in (
            ((), "4 0 1 2 3", (BLUE, WHITE, RED, GREEN)),
            ((TEXCOORD,), "4 0 1 2 3 8 0 0 1 0 1 1 0 1", QUARTERS),
        ):
            data = ply_with(properties, face, textures=["my map.png "], colour=(9, 9, 9))
            self.assert_quarters(self.show(self.write("a.ply", data)), quarters, 0.1)

    def test_each_face_chooses_a_texture_or_none(self):
        self.write("green.png", png([GREEN] * 4))
        for other in ("0 1", "6 0 0 0 0 0 0 -1"):
            faces = "3 0 1 2 6 0 0 1 0 1 1 1", f"3 0 2 3 {other}"
            data = ply_with((TEXCOORD, "int texnumber"), *faces, textures=["unused.png", "green.png"])
            picture = self.show(self.write("a.ply", data))
            self.assert_colour(picture.pixel(6, 6), GREEN, 0.1)
            self.assert_colour(picture.pixel(1, 1), 0.8, 0.1)

    def test_a_texture_without_coordinates_is_left_out(self):
        data = ply_with((), "4 0 1 2 3", textures=["a.png"]).replace("float s", "float quality")
        self.assert_colour(self.show(self.write("a.ply", data), ["no texture coordinates"]).mean(), 0.8, 0.01)

    def test_faults_of_textures(self):
        self.assert_refused(
            self.write("a.ply", ply_with((), "3 0 1 2", textures=["b.png"])), "b.png, which cannot be found"
        )
        self.write("b.png", png())
        for properties, face, cause in (
            ((TEXCOORD,), "3 0 1 2 4 0 0 1 1", "face 1 has 3 corners but 4 texcoord values"),
            (("int texnumber",), "3 0 1 2 1", "texnumber 1, which is out of range"),
        ):
            data = ply_with(properties, face, textures=["b.png"])
            self.assert_refused(self.write("a.ply", data), "a.ply: ", cause)

    def test_other_elements_are_skipped(self):
        data = (
            ply().replace(b"end_header", b"element edge 1\nproperty list uchar int ends\nend_header")
            + b"2 7 9\n"
        )
        self.assert_colour(self.show(self.write("a.ply", b"\xef\xbb\xbf" + data)).mean(), 0.8, 0.01)
        self.show(self.write("a.ply", ply() + b"3 0 1 2\n"), ["more than its header declares"])

    def test_truncated_files(self):
        for encoding in ENCODINGS:
            data = ply(encoding)
            for size in (30, len(data) - 40, len(data) - 3):
                with self.subTest(encoding=encoding, size=size):
                    self.assert_refused(self.write("a.ply", data[:size]), "a.ply: ", "truncated")

    def test_faults(self):
        for data, cause in (
            *((ply(encoding, face=(0, 1, 4)), "index 4, which is out of range") for encoding in ENCODINGS),
            (ply(face=(0, 1, -1)), "index -1, which is out of range"),
            *(
                (ply(ENCODINGS[1], points=((bad, 0, 0), *SQUARE[1:])), "finite")
                for bad in (math.nan, math.inf)
            ),
            (ply(points=(("0,5", 0, 0), *SQUARE[1:])), "'0,5', which is not a number"),
            (ply().replace(b"vertex 4", b"vertex 4000000000000"), "truncated"),
            (ply().replace(b"vertex 4", b"vertex -4"), "not a possible vertex count"),
            (ply().replace(b"face 1", b"face 0"), "no faces"),
            (ply().replace(b"float x", b"float w"), "lack x, y or z"),
            (b"solid cube", "not a PLY file"),
        ):
            with self.subTest(cause):
                self.assert_refused(self.write("a.ply", data), "a.ply: ", cause)


class Obj(MeshTest):
    def obj(self, material, geometry=VERTICES + FACE):
        self.write("a.mtl", f"newmtl other\nKd 0 1 0\n\nnewmtl my paint\n{material}\n")
        return self.write("a.obj", f"mtllib a.mtl\nusemtl my paint\n{geometry}")

    def test_materials(self):
        self.write("holes.png", png([(1, 1, 1, 0.2)] * 4))
        for material, colour in (
            ("Kd 0.2 0.4 .6 # blue", (0.2, 0.4, 0.6)),
            ("Kd 0\nKe 1 2 3", (1, 2, 3)),
            ("Kd 0\nd 0.25", 0.75),
            ("Kd 0\nTr 0.25", 0.25),
            ("Kd 0\nmap_d holes.png", 0.8),
            ("Kd 0\nKs 0.9 0.5 0.1\nillum 3", (0.9, 0.5, 0.1)),
            ("Kd 0\nKs 0.5\nNs 1000\nNi 3", 0.25),
            ("Kd 0.9 0.5 0.1\nPm 1\nPr 0", (0.9, 0.5, 0.1)),
        ):
            with self.subTest(material):
                self.assert_colour(self.show(self.obj(material)).mean(), colour, 0.02)

    def test_glass_and_what_only_looks_like_it(self):
        """Glass reflects 4% of the sky, and lets the rest through its filter."""
        for material, colour in (
            *((f"illum {model}\nTf 0 1 0.5", (0.04, 1, 0.52)) for model in (4, 6, 7, 9)),
            ("illum 7\nTf 0 0 0", 1),
            ("illum 4\nTf 0 1 0\nd 0.25", (0.28, 0.75, 0.03)),
            ("illum 9\nTr 0.75", (1, 0.75, 0.75)),
            ("illum 4\nTf 1.00 1.00 1.00\nNi 1.00", RED),
            ("illum 4\nTf 0 0 0\nd 1", RED),
            ("illum 2\nTf 0 1 0", RED),
        ):
            with self.subTest(material):
                self.assert_colour(self.show(self.obj(f"Kd 1 0 0\n{material}")).mean(), colour, 0.02)

    def test_vertex_colours_up_to_255(self):
        unused = "v 0 0 0 1 1 1\n"
        for colour, expected in (("255 153 0", (0.8, 0.8 * from_srgb(0.6), 0)), ("", 0.8)):
            square = "".join(f"v {words([point])} {colour}\n" for point in SQUARE)
            scene = self.write("a.obj", f"{unused}{square}v 0 0 0 0 99 0\nf 2 3 4 5")
            self.assert_colour(self.show(scene).mean(), expected, 0.01)

    def test_a_tiny_model_looks_like_a_large_one(self):
        def framed(size):
            points = ((1, 0), (0, 0), (0, 1), (-1, 1), (-1, -1), (1, -1))
            shape = "".join(f"v {x * size} {y * size} 0\n" for x, y in points) + "f 1 2 3 4 5 6\n"
            return self.picture(self.obj("Kd 0", shape), "--sky", self.write("white.exr", exr(Y=1)))

        large = framed(1)
        self.assertLess(large.mean()[0], 0.9)
        for size in (1e-3, 5e-6, 1e-7):
            self.assertLess(framed(size).rms_difference(large), 0.02, size)

    def test_v_runs_up_the_image(self):
        self.write("Maps/My Map.png", png())
        for options, quarters in (
            ("", QUARTERS),
            ("-blendu on -s 1 0.5 1 -o 0.5 0", (WHITE, BLUE, WHITE, BLUE)),
        ):
            self.assert_quarters(
                self.show(self.obj(f"Kd 0\nmap_Ke {options} maps\\my map.PNG")), quarters, 0.03
            )

    def test_each_face_has_the_material_before_it(self):
        halves = "f -4//1 -3//1 \\\n -2//1\nusemtl other\n  f 1 3 4 # upper left"
        picture = self.show(self.obj("Kd 1 0 0", VERTICES + halves))
        self.assert_colour(picture.pixel(6, 6), RED, 0.1)
        self.assert_colour(picture.pixel(1, 1), GREEN, 0.1)

    def test_a_concave_face_keeps_its_notch(self):
        points = ((1, 0), (0, 0), (0, 1), (-1, 1), (-1, -1), (1, -1))
        shape = "".join(f"v {x} {y} 0\n" for x, y in points) + "f 1 2 3 4 5 6\n"
        picture = self.show(self.obj("Kd 0", shape))
        self.assert_quarters(picture, (0, 1, 0, 0))
        self.assert_colour(picture.pixel(4, 3), 1, 0.01)

    def test_vertex_colours_and_a_file_saved_on_windows(self):
        text = "".join(f"v {words([point])} 1 0.6 0\r\n" for point in SQUARE) + "f 1 2 3 4"
        picture = self.show(self.write("a.OBJ", text.encode("utf-16")))
        self.assert_colour(picture.mean(), (0.8, 0.8 * from_srgb(0.6), 0), 0.01)

    def test_an_undefined_material_is_matte(self):
        scene = self.write("a.obj", f"usemtl None\n{VERTICES}{FACE}")
        self.assert_colour(self.show(scene, ["no MTL file defines"]).mean(), 0.8, 0.01)

    def test_an_empty_library(self):
        scene = self.obj("")
        self.write("a.mtl", "")
        self.assert_refused(scene, "a.mtl: the file is empty")

    def test_faults(self):
        for material, geometry, file, cause in (
            ("", "mtllib gone.mtl\n", "a.obj", "gone.mtl, which cannot be found"),
            ("map_Kd gone.png", FACE, "a.mtl", "gone.png, which cannot be found"),
            ("Kd 0.5 0.", FACE, "a.mtl", "needs 1 or 3"),
            ("", "f 1 2 5\n", "a.obj", "line 12: the vertex index 5 is out of range"),
            ("", "f 1//2 2//2 3//2\n", "a.obj", "normal index 2 is out of range"),
            ("", "f 1/-5 2/1 3/1\n", "a.obj", "texture index -5 is out of range"),
            ("", "v nan 0 0\n" + FACE, "a.obj", "not finite"),
            ("", "v 0,5 0 0\n" + FACE, "a.obj", "is not a number"),
            ("", FACE + "v 1 2", "a.obj", "truncated"),
            ("", FACE + "f 1 2", "a.obj", "truncated"),
            ("", FACE[:-4], "a.obj", "truncated"),
            ("", "f" + " 1 2 3" * 400, "a.obj", "over 1024 corners"),
            ("", "", "a.obj", "no faces"),
        ):
            with self.subTest(cause):
                self.assert_refused(self.obj(material, VERTICES + geometry), f"{file}: ", cause)


class Files(MeshTest):
    def test_a_sky_is_seen_upright_and_unmirrored(self):
        scene = self.write("a.ply", ply(points=[(x, y, 9) for x, y, _ in SQUARE]))
        self.assert_quarters(self.show(scene, sky=self.write("sky.png", png())), QUARTERS)

    def test_what_is_no_scene_file(self):
        (self.folder / "folder.obj").mkdir()
        self.assert_refused(self.write("a.fbx", "x"), "a.fbx", ".gltf")
        self.assert_refused("gone.glb", "gone.glb", "No such file")
        self.assert_refused("folder.obj", "folder.obj", "directory")
        self.assert_refused(self.write("a.scn", png()), "a.scn is not a text file\n")
        self.assert_refused(self.write("a.cfg", ""), "a.cfg: scene.file is missing")


if __name__ == "__main__":
    unittest.main()
