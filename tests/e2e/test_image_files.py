"""The pictures that part-render writes: every format holds the same frame, and none is ever half written."""

import resource
import signal
import subprocess

from image_files import read_exr, read_png
from machine import main
from rendering import RENDERER, RenderingTest

SIZES = (1, 1), (30, 17), (3, 40)  # an EXR has blocks of 16 rows


def filmic_code(radiance):
    linear = radiance**1.45 / (radiance**1.45 + 0.55**1.45)
    return 255 * (12.92 * linear if linear <= 0.0031308 else 1.055 * linear ** (1 / 2.4) - 0.055)


class ImageFileTest(RenderingTest):
    def linear(self, *arguments):
        picture = self.picture(*arguments)
        pixels = (picture.pixel(x, y) for y in range(picture.height) for x in range(picture.width))
        return [value for pixel in pixels for value in pixel]

    def test_exr_holds_exactly_what_pfm_does(self):
        for width, height in SIZES:
            size = "--size", f"{width}x{height}"
            self.render(*size, "--exposure", 2, "--output", "picture.EXR")
            self.assertEqual(read_exr(self.folder / "picture.EXR"), (width, height, self.linear(*size)))

    def test_exr_is_compressed(self):
        self.render("--size", "64x64", "--sky", "none", "--bounces", 0, "--output", "dark.exr")
        self.assertLess((self.folder / "dark.exr").stat().st_size, 0.8 * 64 * 64 * 12)

    def test_png_is_the_linear_picture_through_the_scenes_curve(self):
        linear = self.linear("courtyard")
        for stops in (0, -7, 3):
            self.render("courtyard", "--exposure", stops, "--output", "picture.png")
            width, height, codes = read_png(self.folder / "picture.png")
            self.assertEqual((width, height), (30, 17))
            errors = (
                abs(code - filmic_code(value * 2**stops)) for code, value in zip(codes, linear, strict=True)
            )
            self.assertLess(max(errors), 1)

    def test_jpeg_shows_what_png_does(self):
        (self.folder / "screen.obj").write_text(
            "mtllib screen.mtl\nusemtl lit\nv -1 -1 0\nv 1 -1 0\nv 1 1 0\nv -1 1 0\n"
            "vt 0 0\nvt 1 0\nvt 1 1\nvt 0 1\nf 1/1 2/2 3/3 4/4\n"
        )

        def on_a_screen(name):
            self.render("courtyard", "--spp", 8, "--exposure", 1, "--output", name)
            (self.folder / "screen.mtl").write_text(f"newmtl lit\nKd 0\nmap_Ke {name}\n")
            return self.picture("screen.obj", "--view", "0,0,1.5,0,0,0", "--sky", "none")

        exact = on_a_screen("picture.png")
        self.assertGreater(min(exact.mean()), 0.1)
        for name in ("picture.jpg", "picture.JPEG"):
            self.assertLess(on_a_screen(name).rms_difference(exact), 0.03)
            self.assertEqual((self.folder / name).read_bytes()[6:10], b"JFIF")

    def test_an_unknown_format_is_refused(self):
        for name in ("picture.tiff", "png", "folder.png/picture"):
            result = self.attempt("--output", name)
            self.assertEqual((result.returncode, self.files()), (2, []))
            self.assertIn("must end in .png, .jpg, .jpeg, .exr or .pfm", result.stderr)

    def test_a_failed_write_keeps_the_old_picture(self):
        def limit_files():
            signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
            resource.setrlimit(resource.RLIMIT_FSIZE, (500, 500))

        for name in ("picture.png", "picture.jpg", "picture.exr", "picture.pfm"):
            path = self.folder / name
            path.write_text("the old picture")
            command = [RENDERER, *map(str, self.DEFAULTS), "--quiet", "--output", path]
            result = subprocess.run(
                command, env=self.env, preexec_fn=limit_files, capture_output=True, text=True, check=False
            )
            self.assertEqual(result.returncode, 1)
            self.assertIn(f"{name}: File too large", result.stderr)
            self.assertEqual((self.files(), path.read_text()), ([name], "the old picture"))
            path.unlink()


if __name__ == "__main__":
    main()
