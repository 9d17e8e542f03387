"""A GPU draws what the CPU draws. The GPU is a simulated card on a software driver."""

import base64
import json
import math
import struct
import zlib

from lavapipe import VulkanTest, levels_apart, needs_lavapipe
from machine import main

SMALL = ("--size", "40x27", "--spp", 16)
CAMERA = "scene.camera.lookat.orig = 0 -4 1.6\nscene.camera.lookat.target = 0 0 0.7\n"
LAMP = """
scene.materials.lamp.kd = 0
scene.materials.lamp.emission = 9 8 6
scene.objects.lamp.ply = floor.ply
scene.objects.lamp.material = lamp
scene.objects.lamp.transformation = 0.2 0 0 0  0 -0.2 0 0  0 0 -1 0  1 -1 3 1
"""
STAGE = f"""{CAMERA}{LAMP}
scene.materials.grey.kd = 0.5
scene.objects.floor.ply = floor.ply
scene.objects.floor.material = grey
scene.objects.ball.ply = ball.ply
scene.objects.ball.material = it
scene.objects.ball.transformation = 1 0 0 0  0 1 0 0  0 0 1 0  0 0 1 1
scene.materials.it.kd = 0.5
"""
PAINTS = "red.kd = 0.8 0.1 0.1\nglow.emission = 0.5 1 2\n"
IMAGE = "scene.textures.image.type = imagemap\nscene.textures.image.file = "
LUX_CASES = {
    "matte": "it.kd = 0.8 0.2 0.1",
    "mirror": "it.type = mirror",
    "glass": "it.type = glass\nit.interiorior = 1.5\nit.exteriorior = 1",
    "glass that passes shadows": "it.type = glass\nit.interiorior = 1.5\nit.transparency.shadow = 0.7",
    "thin glass": "it.type = archglass\nit.kt = 0.3 0.9 0.5\nit.interiorior = 1.5\nit.exteriorior = 1",
    "coated": "it.type = glossy2\nit.kd = 0.1 0.2 0.7\nit.ks = 0.2",
    "mix": "shiny.type = mirror\nit.type = mix\nit.material1 = grey\nit.material2 = shiny\nit.amount = 0.6",
    "mix with nothing": f"{IMAGE}tiles.png\nscene.textures.image.channel = alpha\nnone.type = null\n"
    "it.type = mix\nit.material1 = none\nit.material2 = grey\nit.amount = image",
    "byte texture": f"{IMAGE}tiles.png\nit.kd = image",
    "float texture": f"{IMAGE}view.exr\nscene.textures.image.gamma = 1\nit.kd = image",
    "textured emitter": f"{IMAGE}tiles.png\nit.emission = image",
    "sky": "scene.lights.sky.type = infinite\nscene.lights.sky.file = view.exr\nscene.lights.sky.gamma = 1",
    "depth of field": "scene.camera.lensradius = 0.4\nscene.camera.focaldistance = 1.5",
}
TEXTURE = {"index": 0}
GLTF_MATERIALS = {
    "metal": {"pbrMetallicRoughness": {"baseColorFactor": [0.9, 0.6, 0.2, 1], "roughnessFactor": 0.3}},
    "textured": {"pbrMetallicRoughness": {"baseColorTexture": TEXTURE, "metallicRoughnessTexture": TEXTURE}},
    "normal map": {"normalTexture": TEXTURE},
    "cut out": {"alphaMode": "MASK", "pbrMetallicRoughness": {"baseColorTexture": TEXTURE}},
    "blended": {"alphaMode": "BLEND", "pbrMetallicRoughness": {"baseColorFactor": [1, 0, 0, 0.4]}},
    "glowing": {"emissiveFactor": [0.2, 1, 0.5]},
    "clearcoat": {"extensions": {"KHR_materials_clearcoat": {"clearcoatFactor": 1}}},
    "rough solid glass": {
        "pbrMetallicRoughness": {"metallicFactor": 0, "roughnessFactor": 0.3},
        "extensions": {
            "KHR_materials_transmission": {"transmissionFactor": 1},
            "KHR_materials_volume": {
                "thicknessFactor": 1,
                "attenuationDistance": 1,
                "attenuationColor": [0.9, 0.4, 0.2],
            },
        },
    },
}


def ball(steps):
    """Points that are their own normals, texture coordinates, and triangles."""
    uvs = [(x / steps, y / steps) for y in range(steps + 1) for x in range(steps + 1)]
    angles = [(2 * math.pi * u, math.pi * v) for u, v in uvs]
    points = [(math.cos(a) * math.sin(b), math.sin(a) * math.sin(b), math.cos(b)) for a, b in angles]
    row = steps + 1
    corners = [y * row + x for y in range(steps) for x in range(steps)]
    return points, uvs, [t for i in corners for t in ((i, i + row, i + 1), (i + 1, i + row, i + row + 1))]


def ply(names, vertices, triangles):
    lines = ["ply", "format ascii 1.0", f"element vertex {len(vertices)}"]
    lines += [f"property float {name}" for name in names.split()]
    lines += [f"element face {len(triangles)}", "property list uchar uint vertex_indices", "end_header"]
    lines += [" ".join(f"{value:.6f}" for value in vertex) for vertex in vertices]
    return "\n".join(lines + [f"3 {a} {b} {c}" for a, b, c in triangles]) + "\n"


def ball_ply(steps):
    points, uvs, triangles = ball(steps)
    return ply("x y z nx ny nz s t", [(*p, *p, *uv) for p, uv in zip(points, uvs, strict=True)], triangles)


def placed(mesh, copy, glows, axes, origin):
    matrix = " ".join(f"{x} {y} {z} {int(i == 3)}" for i, (x, y, z) in enumerate((*axes, origin)))
    values = {"ply": f"m{mesh}.ply", "material": "glow" if glows else "red", "transformation": matrix}
    return "".join(f"scene.objects.o{mesh}_{copy}.{key} = {value}\n" for key, value in values.items())


def png(rows):
    """Of rows of RGBA bytes."""

    def chunk(kind, data):
        return struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))

    data = zlib.compress(b"".join(b"\0" + row for row in rows))
    header = struct.pack(">IIBBBBB", len(rows[0]) // 4, len(rows), 8, 6, 0, 0, 0)
    return b"\x89PNG\r\n\x1a\n" + chunk(b"IHDR", header) + chunk(b"IDAT", data) + chunk(b"IEND", b"")


def gltf(material=None, light=None, camera=None, coloured=False):
    """A ball, seen and lit from +z."""
    points, uvs, triangles = ball(12)
    colours = [[abs(value) for value in point] for point in points]
    document = {"asset": {"version": "2.0"}, "buffers": [], "bufferViews": [], "accessors": []}
    indices = [[index] for triangle in triangles for index in triangle]
    for i, (rows, kind) in enumerate(
        [(points, "VEC3"), (uvs, "VEC2"), (colours, "VEC3"), (indices, "SCALAR")]
    ):
        code, component = ("I", 5125) if kind == "SCALAR" else ("f", 5126)
        data = b"".join(struct.pack(f"<{len(row)}{code}", *row) for row in rows)
        uri = "data:application/octet-stream;base64," + base64.b64encode(data).decode()
        document["buffers"].append({"uri": uri, "byteLength": len(data)})
        document["bufferViews"].append({"buffer": i, "byteLength": len(data)})
        document["accessors"].append(
            {"bufferView": i, "componentType": component, "count": len(rows), "type": kind}
        )
    document["accessors"][0] |= {"min": [-1] * 3, "max": [1] * 3}
    attributes = {"POSITION": 0, "NORMAL": 0, "TEXCOORD_0": 1} | ({"COLOR_0": 2} if coloured else {})
    nodes = [{"mesh": 0}, {"name": "eye", "camera": 0, "translation": [0, 0, 4]}]
    if light:
        nodes.append(
            {
                "name": "light",
                "translation": [0.5, 0.5, 3],
                "extensions": {"KHR_lights_punctual": {"light": 0}},
            }
        )
        document["extensions"] = {"KHR_lights_punctual": {"lights": [light]}}
    material = material or {"pbrMetallicRoughness": {"metallicFactor": 0}}
    return document | {
        "extensionsUsed": [*material.get("extensions", {}), *document.get("extensions", {})],
        "scene": 0,
        "scenes": [{"nodes": list(range(len(nodes)))}],
        "nodes": nodes,
        "cameras": [camera or {"type": "perspective", "perspective": {"yfov": 0.6, "znear": 0.1}}],
        "meshes": [{"primitives": [{"attributes": attributes, "indices": 3, "material": 0}]}],
        "materials": [material],
        "textures": [{"source": 0}],
        "images": [{"uri": "tiles.png"}],
    }


@needs_lavapipe
class Pictures(VulkanTest):
    def setUp(self):
        super().setUp()
        self.plug_in({"bus": 1})
        self.seen = set()
        corners = [(-4, -4, 0), (4, -4, 0), (4, 4, 0), (-4, 4, 0)]
        (self.folder / "floor.ply").write_text(ply("x y z", corners, [(0, 1, 2), (0, 2, 3)]))
        (self.folder / "ball.ply").write_text(ball_ply(12))
        tiles = [[bytes((30 * x, 30 * y, 230, 255 * ((x + y) % 2))) for x in range(8)] for y in range(8)]
        (self.folder / "tiles.png").write_bytes(png([b"".join(row) for row in tiles]))
        (self.folder / "scene.cfg").write_text("scene.file = scene.scn\n")

    def compare(self, *arguments, levels=0.25):
        """Both draw the same random numbers, so only rounding parts them."""
        on_cpu, on_gpu = (self.picture(*arguments, "--device", device) for device in ("cpu", "vulkan"))
        self.assertGreater(len(set(on_cpu.values)), 100, "the picture shows nothing")
        self.assertNotIn(on_cpu, self.seen, "what this case adds does not show")
        self.seen.add(on_cpu)
        self.assertLessEqual(levels_apart(on_cpu, on_gpu), levels)

    def compare_lux(self, text):
        lines = [
            line if line.startswith("scene.") else f"scene.materials.{line}"
            for line in text.splitlines()
            if line
        ]
        (self.folder / "scene.scn").write_text("\n".join(lines))
        self.compare("scene.cfg", *SMALL)

    def compare_gltf(self, *arguments, **parts):
        (self.folder / "scene.gltf").write_text(json.dumps(gltf(**parts)))
        self.compare("scene.gltf", *SMALL, *arguments)

    def test_built_in_scenes(self):
        names = [line.split()[0] for line in self.attempt("--list-scenes").stdout.splitlines()]
        self.assertIn("courtyard", names)
        for name in names:
            with self.subTest(name):
                self.compare(name, "--size", "40x23", "--spp", 64, levels=2)

    def test_luxcore_materials_textures_and_lights(self):
        self.render("courtyard", "--device", "cpu", "--output", "view.exr")
        for name, text in {"plain": "", **LUX_CASES}.items():
            with self.subTest(name):
                self.compare_lux(STAGE + text)

    def test_a_texture_too_large_for_one_upload(self):
        rows = [bytes((y // 12, 255 - y // 12, 90, 255)) * 3000 for y in range(3000)]
        (self.folder / "large.png").write_bytes(png(rows))
        self.compare_lux(f"{STAGE}{IMAGE}large.png\nit.kd = image")

    def test_gltf_materials(self):
        for name, material in {"plain": None, **GLTF_MATERIALS}.items():
            with self.subTest(name):
                self.compare_gltf("--sky", "studio", material=material)
        with self.subTest("vertex colours"):
            self.compare_gltf("--sky", "studio", coloured=True)

    def test_gltf_lights_and_cameras(self):
        for light in (
            {"type": "point"},
            {"type": "spot", "spot": {"outerConeAngle": 0.4}},
            {"type": "directional"},
        ):
            with self.subTest(light["type"]):
                self.compare_gltf(light=light | {"intensity": 3})
        with self.subTest("orthographic"):
            box = {"xmag": 2, "ymag": 1.5, "znear": 0.1, "zfar": 10}
            self.compare_gltf(camera={"type": "orthographic", "orthographic": box})

    def test_instances(self):
        """Two meshes, too large to be merged: sheared, mirrored, and emitting."""
        text = PAINTS
        for mesh, steps in enumerate((40, 44)):
            (self.folder / f"m{mesh}.ply").write_text(ball_ply(steps))
            for i in range(4):
                axes = (0.3 * (-1) ** i, 0.1, 0), (0, 0.3, 0.05), (0.1, 0, 0.4)
                text += placed(mesh, i, i == mesh, axes, (0.8 * i - 1.2, 0, 0.4 + mesh))
        with self.subTest("with nothing else"):
            self.compare_lux(CAMERA + text)
        with self.subTest("among what stands once"):
            self.compare_lux(CAMERA + LAMP + text)

    def test_more_meshes_than_one_batch_builds(self):
        text, mesh_text = CAMERA + PAINTS, ball_ply(10)
        axes = (0.06, 0, 0), (0, 0.06, 0), (0, 0, 0.06)
        for mesh in range(260):
            (self.folder / f"m{mesh}.ply").write_text(mesh_text)
            x, z = mesh % 20 * 0.14 - 1.4, mesh // 20 * 0.12
            text += "".join(placed(mesh, i, mesh % 7 == 0, axes, (x, 0.2 * i, z)) for i in range(24))
        self.compare_lux(text)


if __name__ == "__main__":
    main()
