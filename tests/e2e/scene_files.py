"""What the tests of scene files share: tiny images and meshes, and checks of pictures and messages."""

import struct
import zlib

from rendering import Picture, RenderingTest

RED, GREEN, BLUE, WHITE, BLACK = (1, 0, 0), (0, 1, 0), (0, 0, 1), (1, 1, 1), (0, 0, 0)
# Top left, top right, bottom left, bottom right.
QUARTERS = (RED, GREEN, BLUE, WHITE)
# A square that faces +z and fills the tests' view, and its texture coordinates with v = 0 at the top.
SQUARE = ((-1, -1, 0), (1, -1, 0), (1, 1, 0), (-1, 1, 0))
SQUARE_UVS = ((0, 1), (1, 1), (1, 0), (0, 0))
SIDE_PX = 32


def flat(rows):
    return [value for row in rows for value in row]


def words(rows):
    return " ".join(map(str, flat(rows)))


def from_srgb(value):
    return ((value + 0.055) / 1.055) ** 2.4


def quartered(quarters):
    half = SIDE_PX // 2
    return [[quarters[2 * (y // half) + x // half] for x in range(SIDE_PX)] for y in range(SIDE_PX)]


def png(quarters=QUARTERS, bits=8):
    """Each quarter is RGB or RGBA, from 0 to 1."""

    def chunk(kind, data):
        return struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))

    lines = b"".join(
        b"\0" + b"".join(round(value * (2**bits - 1)).to_bytes(bits // 8, "big") for value in flat(row))
        for row in quartered(quarters)
    )
    header = struct.pack(">IIBBBBB", SIDE_PX, SIDE_PX, bits, 6 if len(quarters[0]) == 4 else 2, 0, 0, 0)
    return (
        b"\x89PNG\r\n\x1a\n"
        + chunk(b"IHDR", header)
        + chunk(b"IDAT", zlib.compress(lines))
        + chunk(b"IEND", b"")
    )


def exr(**channels):
    """An even, uncompressed image of 2 by 2 floats."""

    def attribute(name, kind, data):
        return f"{name}\0{kind}\0".encode() + struct.pack("<i", len(data)) + data

    names = sorted(channels)
    listed = b"".join(name.encode() + b"\0" + struct.pack("<4i", 2, 0, 1, 1) for name in names)
    window = struct.pack("<4i", 0, 0, 1, 1)
    header = b"".join(
        (
            struct.pack("<2i", 20000630, 2),
            attribute("channels", "chlist", listed + b"\0"),
            attribute("compression", "compression", b"\0"),
            attribute("dataWindow", "box2i", window),
            attribute("displayWindow", "box2i", window),
            attribute("lineOrder", "lineOrder", b"\0"),
            attribute("pixelAspectRatio", "float", struct.pack("<f", 1)),
            attribute("screenWindowCenter", "v2f", bytes(8)),
            attribute("screenWindowWidth", "float", struct.pack("<f", 1)),
            b"\0",
        )
    )
    values = b"".join(struct.pack("<2f", channels[name], channels[name]) for name in names)
    lines = [struct.pack("<2i", y, len(values)) + values for y in range(2)]
    first = len(header) + 16
    return header + struct.pack("<2q", first, first + len(lines[0])) + b"".join(lines)


def hdr():
    """An even, run-length coded image of (4, 2, 1)."""
    line = bytes((2, 2, 0, 8)) + bytes(flat((128 + 8, value) for value in (128, 64, 32, 131)))
    return b"#?RADIANCE\nFORMAT=32-bit_rle_rgbe\n\n-Y 8 +X 8\n" + line * 8


def ply(encoding="ascii", points=SQUARE, face=(0, 1, 2, 3), colour=(255, 255, 255)):
    header = (
        f"ply\nformat {encoding} 1.0\ncomment a square\nelement vertex 4\n"
        + "".join(f"property float {name}\n" for name in "xyzst")
        + "".join(f"property uchar {name}\n" for name in ("red", "green", "blue"))
        + "element face 1\nproperty list uchar int vertex_indices\nend_header\n"
    ).encode()
    rows = [(*point, *uv, *colour) for point, uv in zip(points, SQUARE_UVS, strict=True)]
    if encoding == "ascii":
        return header + "".join(words([row]) + "\n" for row in (*rows, (len(face), *face))).encode()
    order = ">" if "big" in encoding else "<"
    vertices = b"".join(struct.pack(f"{order}5f3B", *row) for row in rows)
    return header + vertices + struct.pack(f"{order}B{len(face)}i", len(face), *face)


class SceneFileTest(RenderingTest):
    DEFAULTS = ("--size", "8x8", "--spp", 16, "--device", "cpu:1")

    def write(self, name, contents):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(contents.encode() if isinstance(contents, str) else contents)
        return name

    def warned_picture(self, expected, *arguments):
        """There is one warning for each of the expected texts, and no other."""
        result = self.attempt("--quiet", "--output", "picture.pfm", *arguments)
        self.assertEqual(result.returncode, 0, result.stderr)
        lines = result.stderr.splitlines()
        self.assertEqual(len(lines), len(expected), lines)
        for line, text in zip(lines, expected, strict=True):
            self.assertTrue(line.startswith("part-render: warning: "), line)
            self.assertIn(text, line)
        return Picture(self.folder / "picture.pfm")

    def assert_refused(self, scene, *texts):
        result = self.attempt("--output", "refused.png", scene)
        self.assertEqual((result.returncode, len(result.stderr.splitlines())), (1, 1), result.stderr)
        for text in texts:
            self.assertIn(text, result.stderr)
        self.assertNotIn("refused.png", self.files())

    def assert_quarters(self, picture, expected, delta=0.01):
        for (x, y), colour in zip(((1, 1), (6, 1), (1, 6), (6, 6)), expected, strict=True):
            self.assert_colour(picture.pixel(x, y), colour, delta)
