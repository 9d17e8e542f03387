"""Reads LuxCore's settings and meshes, independently of part-render, for its peer."""

import shlex
import struct
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

PLY_TYPES = {"float": "f", "double": "d", "uchar": "B", "int": "i", "uint": "I"}


class Unsupported(Exception):
    """The scene uses something that the peer could not be given faithfully."""


class Properties:
    """The keys of a .cfg and of the .scn that it names."""

    def __init__(self, path: Path) -> None:
        self.folder = path.parent
        self.values: dict[str, list[str]] = {}
        self.read(path)
        self.read(self.file("scene.file"))

    def read(self, path: Path) -> None:
        for line in path.read_text().splitlines():
            key, equals, value = line.strip().partition("=")
            if equals and not key.startswith("#"):
                self.values[key.strip()] = shlex.split(value)

    def text(self, key: str, default: str = "") -> str:
        return self.values.get(key, [default])[0]

    def numbers(self, key: str, *default: float) -> list[float]:
        return [float(word) for word in " ".join(self.values.get(key, [])).split()] or list(default)

    def number(self, key: str, default: float) -> float:
        return self.numbers(key, default)[0]

    def colour(self, key: str, default: float) -> list[float]:
        values = self.numbers(key, default)
        return values * 3 if len(values) == 1 else values

    def file(self, key: str) -> Path:
        return self.folder / Path(self.values[key][0]).name

    def children(self, prefix: str) -> list[str]:
        """The prefixes one field longer than `prefix`, in the file's order."""
        rests = (key.removeprefix(f"{prefix}.") for key in self.values if key.startswith(f"{prefix}."))
        return list(dict.fromkeys(f"{prefix}.{rest.split('.')[0]}" for rest in rests))

    def bounces(self) -> int:
        """After the first hit."""
        return int(self.number("path.pathdepth.total", self.number("path.maxdepth", 6))) - 1

    def aspect(self) -> float:
        return self.number("film.width", 640) / self.number("film.height", 480)

    def display(self, mean_luminance: float) -> tuple[float, float]:
        """The scale and the gamma with which the scene is shown."""
        pipeline = [*self.children("film.imagepipelines"), "film.imagepipeline"][0]
        steps = {self.text(f"{step}.type"): step for step in self.children(pipeline)}
        if not steps:
            return 1.25 * (118 / 255) ** 2.2 / mean_luminance, 2.2
        scale = self.number(f"{steps.get('TONEMAP_LINEAR')}.scale", 1)
        has_gamma = "GAMMA_CORRECTION" in steps
        return scale, self.number(f"{steps['GAMMA_CORRECTION']}.value", 2.2) if has_gamma else 1


@dataclass
class Mesh:
    columns: dict[str, tuple[float, ...]]  # each property of the vertices, by its name
    triangles: list[tuple[int, int, int]]

    def vectors(self, *names: str) -> list[tuple[float, ...]]:
        """One for each vertex, or none if the file lacks these properties."""
        return list(zip(*(self.columns.get(name, ()) for name in names), strict=True))


class PlyBody:
    """Hands out the numbers after the header, whether they are text or binary."""

    def __init__(self, data: bytes, encoding: str) -> None:
        self.data, self.offset = data, 0
        self.words: Iterator[bytes] | None = iter(data.split()) if encoding == "ascii" else None
        self.byte_order = ">" if encoding == "binary_big_endian" else "<"

    def take(self, codes: str) -> tuple[float, ...]:
        if self.words is not None:
            return tuple(float(next(self.words)) for _ in codes)
        values = struct.unpack_from(self.byte_order + codes, self.data, self.offset)
        self.offset += struct.calcsize(self.byte_order + codes)
        return values


def read_ply(path: Path) -> Mesh:
    """Vertices, then faces with one list of indices, which is how LuxCore writes them."""
    header, _, rest = path.read_bytes().partition(b"end_header")
    lines = [line.split() for line in header.decode().splitlines() if line.strip()]
    body = PlyBody(rest.partition(b"\n")[2], next(line[1] for line in lines if line[0] == "format"))
    counts = {line[1]: int(line[2]) for line in lines if line[0] == "element"}
    properties = [line[1:] for line in lines if line[0] == "property"]
    *of_vertex, of_face = properties
    if list(counts) != ["vertex", "face"] or of_face[0] != "list":
        raise Unsupported(f"{path} holds more than vertices and faces")

    vertex_codes = "".join(PLY_TYPES[kind] for kind, _ in of_vertex)
    vertices = [body.take(vertex_codes) for _ in range(counts["vertex"])]
    columns = dict(zip((name for _, name in of_vertex), zip(*vertices, strict=True), strict=True))
    triangles: list[tuple[int, int, int]] = []
    for _ in range(counts["face"]):
        corner_count = int(body.take(PLY_TYPES[of_face[1]])[0])
        first, *others = map(int, body.take(PLY_TYPES[of_face[2]] * corner_count))
        triangles += [(first, second, third) for second, third in zip(others, others[1:], strict=False)]
    return Mesh(columns, triangles)
