"""glTF and GLB files give the pixels that the specification calls for."""

import base64
import json
import math
import struct
import unittest

from scene_files import (
    BLACK,
    BLUE,
    GREEN,
    QUARTERS,
    RED,
    SQUARE,
    SQUARE_UVS,
    WHITE,
    SceneFileTest,
    exr,
    flat,
    from_srgb,
    png,
)

FLOAT, UNSIGNED_BYTE, UNSIGNED_SHORT = 5126, 5121, 5123
HALF_TURN = {"rotation": [0, 1, 0, 0]}
TOP_LEFT = {"scale": [0.5, 0.5, 1], "translation": [-0.5, 0.5, 0]}


def data_uri(data):
    return "data:application/octet-stream;base64," + base64.b64encode(data).decode()


class Model:
    """A glowing square, and a camera that it fills."""

    def __init__(self, points=SQUARE, corners=(0, 1, 2, 0, 2, 3)):
        self.bytes = b""
        self.node = {"mesh": 0}
        self.material = {"emissiveFactor": WHITE, "pbrMetallicRoughness": {"baseColorFactor": [0, 0, 0, 1]}}
        self.root = {
            "asset": {"version": "2.0"},
            "nodes": [self.node, {"camera": 0, "translation": [0, 0, 5]}],
            "cameras": [
                {"type": "orthographic", "orthographic": {"xmag": 1, "ymag": 1, "znear": 0, "zfar": 9}}
            ],
            "materials": [self.material],
            **{key: [] for key in ("bufferViews", "accessors", "images", "textures", "samplers")},
        }
        self.attributes = {"POSITION": self.array(points), "TEXCOORD_0": self.array(SQUARE_UVS)}
        indices = self.array([(corner,) for corner in corners], UNSIGNED_SHORT)
        self.primitive = {"attributes": self.attributes, "indices": indices, "material": 0}
        self.root["meshes"] = [{"primitives": [self.primitive]}]

    def add(self, key, item):
        self.root.setdefault(key, []).append(item)
        return len(self.root[key]) - 1

    def view(self, data):
        view = {"buffer": 0, "byteOffset": len(self.bytes), "byteLength": len(data)}
        self.bytes += data + bytes(-len(data) % 4)
        return self.add("bufferViews", view)

    def array(self, rows, kind=FLOAT, **more):
        code = {FLOAT: "f", UNSIGNED_BYTE: "B", UNSIGNED_SHORT: "H"}[kind]
        view = self.view(struct.pack(f"<{len(flat(rows))}{code}", *flat(rows)))
        shape = {1: "SCALAR", 16: "MAT4"}.get(len(rows[0]), f"VEC{len(rows[0])}")
        return self.add(
            "accessors",
            {"bufferView": view, "componentType": kind, "count": len(rows), "type": shape, **more},
        )

    def texture(self, quarters=QUARTERS, image=None, sampler=None):
        source = self.add("images", image or {"bufferView": self.view(png(quarters))})
        return {
            "index": self.add("textures", {"source": source, "sampler": self.add("samplers", sampler or {})})
        }

    def surface(self, extensions=None, **model):
        """Stops the glow."""
        self.material.update(emissiveFactor=BLACK, pbrMetallicRoughness=model, extensions=extensions or {})
        return self

    def light(self, light, **node):
        self.root["extensions"] = {"KHR_lights_punctual": {"lights": [light]}}
        self.add("nodes", {"extensions": {"KHR_lights_punctual": {"light": 0}}, **node})

    def gltf(self, uri=None):
        buffer = {"byteLength": len(self.bytes), "uri": uri or data_uri(self.bytes)}
        return json.dumps({"buffers": [buffer]} | self.root)

    def glb(self):
        text = json.dumps(self.root | {"buffers": [{"byteLength": len(self.bytes)}]}).encode()
        text += b" " * (-len(text) % 4)
        chunks = b"".join(
            struct.pack("<I", len(data)) + kind + data
            for kind, data in ((b"JSON", text), (b"BIN\0", self.bytes))
        )
        return b"glTF" + struct.pack("<2I", 2, 12 + len(chunks)) + chunks


class GltfTest(SceneFileTest):
    def show(self, model, *arguments, warnings=(), sky="none"):
        """An empty `sky` leaves the scene's lights alone."""
        scene = self.write("a.gltf", model.gltf())
        return self.warned_picture(warnings, scene, *(("--sky", sky) if sky else ()), *arguments)

    def under_white_sky(self, model, warnings=()):
        return self.show(model, "--spp", 256, warnings=warnings, sky=self.write("white.exr", exr(Y=1)))


class Containers(GltfTest):
    def test_buffers_and_images_inside_and_outside(self):
        self.write("Maps/four colours.PNG", png())
        for image in (None, {"uri": data_uri(png())}, {"uri": "maps/four%20colours.png"}):
            model = Model()
            model.material["emissiveTexture"] = model.texture(image=image)
            self.write("a.bin", model.bytes)
            for name, data in (
                ("a.gltf", model.gltf()),
                ("b.GLTF", "\ufeff" + model.gltf("a.bin")),
                ("c.glb", model.glb()),
            ):
                self.assert_quarters(self.picture(self.write(name, data)), QUARTERS)

    def test_each_unsupported_extension_is_one_warning(self):
        model = Model()
        model.root["extensionsUsed"] = ["KHR_materials_iridescence", "KHR_materials_ior", "ACME_glitter"]
        model.root["extensionsRequired"] = ["KHR_materials_iridescence"]
        self.assert_colour(self.show(model, warnings=["iridescence", "ACME_glitter"]).mean(), 1, 1e-4)


class Geometry(GltfTest):
    def test_children_follow_their_parents(self):
        model = Model()
        model.node.update(TOP_LEFT)
        model.add("nodes", {"children": [0], "rotation": [0, 0, 0.5**0.5, 0.5**0.5]})
        model.add("nodes", {"mesh": 0, "matrix": [0.5, 0, 0, 0, 0, 0.5, 0, 0, 0, 0, 1, 0, 0.5, 0.5, 0, 1]})
        model.add("nodes", {"mesh": 0})
        model.root["scenes"] = [{"nodes": [1, 2, 3]}]
        self.assert_quarters(self.show(model), (0, 1, 1, 0))

    def test_the_front_survives_a_mirroring_and_the_back_needs_double_sided(self):
        for node, double_sided, value in (
            ({"scale": [-1, 1, 1]}, False, 1),
            (HALF_TURN, False, 0),
            (HALF_TURN, True, 1),
        ):
            model = Model()
            model.node.update(node)
            model.material["doubleSided"] = double_sided
            self.assert_colour(self.show(model).mean(), value, 1e-4)

    def test_the_camera_sees_through_a_back(self):
        model = Model().surface(baseColorFactor=[0, 0, 0, 1])
        model.node.update(HALF_TURN)
        self.assert_colour(self.under_white_sky(model).mean(), 1, 1e-3)

    def test_strips_and_fans(self):
        for mode, corners in ((5, (0, 1, 3, 2)), (6, (0, 1, 2, 3))):
            model = Model(corners=corners)
            model.primitive["mode"] = mode
            self.assert_colour(self.show(model).mean(), 1, 1e-4)

    def test_interleaved_normalised_and_sparse_accessors(self):
        model = Model()
        padded = model.array(
            [(255 * (x > 0), 255 * (y > 0), 0, 99) for x, y, _ in SQUARE],
            UNSIGNED_BYTE,
            normalized=True,
            type="VEC3",
        )
        model.root["bufferViews"][-1]["byteStride"] = 4
        model.attributes["POSITION"] = padded
        self.assert_quarters(self.show(model), (0, 1, 0, 0))
        model.root["accessors"][padded]["sparse"] = {
            "count": 2,
            "indices": {"bufferView": model.view(bytes((1, 2))), "componentType": UNSIGNED_BYTE},
            "values": {"bufferView": model.view(bytes((128, 0, 0, 128, 255, 0)))},
        }
        self.assert_colour(self.show(model).mean(), 1 / 8, 0.01)

    def test_default_morph_weights(self):
        model = Model()
        model.primitive["targets"] = [{"POSITION": model.array([(2, 0, 0)] * 4)}]
        model.root["meshes"][0]["weights"] = [0.5]
        self.assert_quarters(self.show(model), (0, 1, 0, 1))

    def test_a_skin_follows_its_joints_and_not_its_node(self):
        model = Model()
        model.attributes.update(
            JOINTS_0=model.array([(0, 0, 0, 0)] * 4, UNSIGNED_BYTE), WEIGHTS_0=model.array([(1, 0, 0, 0)] * 4)
        )
        inverse = model.array([(1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0, 2, 0, 0, 1)])
        skin = {"joints": [model.add("nodes", TOP_LEFT)], "inverseBindMatrices": inverse}
        model.node.update(skin=model.add("skins", skin), translation=[9, 0, 0])
        self.assert_quarters(self.show(model), (0, 1, 0, 0))

    def test_gpu_instancing(self):
        model = Model()
        copies = {"TRANSLATION": model.array([(-1, 1, 0), (1, -1, 0)])}
        model.node["extensions"] = {"EXT_mesh_gpu_instancing": {"attributes": copies}}
        self.assert_quarters(self.show(model), (1, 0, 0, 1))

    def test_a_perspective_view_angle_spans_the_height(self):
        model = Model()
        model.root["cameras"][0] = {
            "type": "perspective",
            "perspective": {"yfov": 2 * math.atan(0.4), "znear": 1},
        }
        self.assert_colour(self.show(model, "--size", "16x8").mean(), 4 / 32, 0.01)


class Materials(GltfTest):
    def test_emission_is_srgb_times_its_factor_and_strength(self):
        model = Model()
        model.material.update(
            emissiveFactor=[1, 0.5, 0],
            emissiveTexture=model.texture([(0.6, 0.6, 0.6)] * 4),
            extensions={"KHR_materials_emissive_strength": {"emissiveStrength": 8}},
        )
        self.assert_colour(self.show(model).mean(), (8 * from_srgb(0.6), 4 * from_srgb(0.6), 0), 1e-3)

    def test_transforms_and_wrapping(self):
        for transform, sampler, quarters in (
            ({"offset": [0, 0.5]}, {}, (BLUE, WHITE, RED, GREEN)),
            ({"scale": [0.5, 1]}, {}, (RED, RED, BLUE, BLUE)),
            ({"rotation": math.pi / 2}, {}, (BLUE, RED, WHITE, GREEN)),
            ({"offset": [1, 1]}, {"wrapS": 33648, "wrapT": 33071}, (WHITE, BLUE, WHITE, BLUE)),
        ):
            with self.subTest(transform):
                model = Model()
                model.material["emissiveTexture"] = model.texture(sampler=sampler) | {
                    "extensions": {"KHR_texture_transform": transform}
                }
                self.assert_quarters(self.show(model), quarters)

    def test_the_second_set_of_coordinates(self):
        model = Model()
        model.attributes["TEXCOORD_1"] = model.array([(1 - u, v) for u, v in SQUARE_UVS])
        model.material["emissiveTexture"] = model.texture() | {"texCoord": 1}
        self.assert_quarters(self.show(model), (GREEN, RED, WHITE, BLUE))
        model.material["pbrMetallicRoughness"]["baseColorTexture"] = model.texture()
        self.assert_colour(self.show(model, warnings=["mean colour"]).pixel(1, 1), 0.5, 0.01)

    def test_unlit(self):
        model = Model().surface({"KHR_materials_unlit": {}}, baseColorFactor=[0.1, 0.2, 0.3, 1])
        self.assert_colour(self.under_white_sky(model).mean(), (0.1, 0.2, 0.3), 1e-3)

    def test_alpha_modes(self):
        for mode, quarters in (("OPAQUE", (0, 0, 0, 0)), ("MASK", (1, 1, 0, 0)), ("BLEND", (1, 0.6, 0.4, 0))):
            with self.subTest(mode):
                model = Model()
                model.surface(
                    baseColorTexture=model.texture([(0, 0, 0, alpha) for alpha in (0, 0.4, 0.6, 1)])
                )
                model.material["alphaMode"] = mode
                self.assert_quarters(self.under_white_sky(model), quarters, 0.1)

    def test_vertex_colours_are_linear_and_multiply(self):
        model = Model().surface(baseColorFactor=[1, 1, 0.5, 1], roughnessFactor=0)
        model.attributes["COLOR_0"] = model.array([(51, 102, 204, 255)] * 4, UNSIGNED_BYTE, normalized=True)
        self.assert_colour(self.under_white_sky(model).mean(), (0.2, 0.4, 0.4), 0.01)

    def test_green_is_roughness_and_blue_is_metal(self):
        model = Model()
        model.surface(
            metallicRoughnessTexture=model.texture([(0, 0.4, 1), (0, 0.6, 1), (1, 0.4, 0), (1, 0.4, 1)]),
            baseColorFactor=[1, 0, 0, 1],
        )
        model.light({"type": "directional"})
        picture = self.show(model, sky="")
        peak = 1 / (4 * math.pi * 0.4**4)
        self.assert_colour(picture.pixel(1, 1), (peak, 0, 0), 0.1)
        self.assert_colour(picture.pixel(6, 1), (1 / (4 * math.pi * 0.6**4), 0, 0), 0.1)
        self.assertAlmostEqual(picture.pixel(1, 6)[1], 0.04 * peak, delta=0.01)

    def test_a_normal_map_tilts_green_up_the_image(self):
        model = Model().surface(roughnessFactor=0)
        model.material["normalTexture"] = model.texture([(0.5, 0.65, 0.98)] * 2 + [(0.5, 0.35, 0.98)] * 2)
        sky = self.write("sky.png", png([RED, RED, BLUE, BLUE]))
        self.assert_quarters(self.show(model, sky=sky), (RED, RED, BLUE, BLUE), 0.05)

    def test_what_extensions_reflect(self):
        black = {"baseColorFactor": [0, 0, 0, 1], "roughnessFactor": 0}
        glossy = {"diffuseFactor": [0, 0, 0, 1], "specularFactor": [0.6, 0.4, 0.2], "glossinessFactor": 0.9}
        for name, extension, metallic, colour, warnings in (
            ("ior", {"ior": 3}, 0, 0.25, []),
            ("clearcoat", {"clearcoatFactor": 1}, 1, 0.04, []),
            ("pbrSpecularGlossiness", glossy, 0, (0.6, 0.4, 0.2), ["specular-glossiness"]),
            ("sheen", {"sheenColorFactor": RED}, 1, (0.15, 0, 0), ["sheen"]),
        ):
            with self.subTest(name):
                model = Model().surface(
                    {f"KHR_materials_{name}": extension}, metallicFactor=metallic, **black
                )
                self.assert_colour(self.under_white_sky(model, warnings).mean(), colour, 0.01)

    def test_a_volume_leaves_its_colour_after_its_distance(self):
        volume = {"thicknessFactor": 1, "attenuationColor": [1, 0.5, 0.1], "attenuationDistance": 1}
        extensions = {"transmission": {"transmissionFactor": 1}, "volume": volume, "ior": {"ior": 1.001}}
        model = Model().surface(
            {f"KHR_materials_{name}": value for name, value in extensions.items()},
            metallicFactor=0,
            roughnessFactor=0,
        )
        model.add("nodes", {"mesh": 0, "translation": [0, 0, -2], **HALF_TURN})
        self.assert_colour(self.under_white_sky(model).mean(), (1, 0.25, 0.01), 0.02)


class Lights(GltfTest):
    def test_candela_and_lux(self):
        narrow = {"type": "spot", "intensity": 400, "spot": {"innerConeAngle": 0.2, "outerConeAngle": 0.3}}
        for light, place, irradiance in (
            ({"type": "directional", "intensity": 2, "color": RED}, [0, 0, 0], (2, 0, 0)),
            ({"type": "point", "intensity": 400}, [0, 0, 20], (1, 1, 1)),
            (narrow, [0, 0, 20], (1, 1, 1)),
            (narrow, [9, 0, 20], (0, 0, 0)),
        ):
            with self.subTest(light):
                model = Model().surface({"KHR_materials_ior": {"ior": 1}}, metallicFactor=0)
                model.light(light, translation=place)
                self.assert_colour(
                    self.show(model, sky="").mean(), [value / math.pi for value in irradiance], 0.01
                )


class BadInput(GltfTest):
    def test_truncated_files(self):
        model = Model()
        for name, data in (("a.gltf", model.gltf()), ("a.glb", model.glb())):
            for size in (10, len(data) // 2, len(data) - 1):
                self.assert_refused(self.write(name, data[:size]), f"{name}: ", "truncated")
        self.write("a.bin", model.bytes[:-1])
        self.assert_refused(self.write("a.gltf", model.gltf("a.bin")), "a.bin: ", "truncated")

    def test_faults(self):
        def changed(path, value):
            model = Model()
            model.material["emissiveTexture"] = model.texture()
            owner = model.root
            for key in path[:-1]:
                owner = owner[key]
            owner[path[-1]] = value
            return model

        chain = [{"children": [i + 1]} for i in range(1024)] + [{"mesh": 0}]
        for model, cause in (
            (Model(corners=(0, 1, 4)), "vertex index 4 is out of range"),
            (Model(corners=(0, 1, 2, 3)), "no whole number of triangles"),
            (Model(points=((math.nan, 0, 0), *SQUARE[1:])), "finite"),
            (changed(["buffers"], [{"uri": "gone.bin"}]), "gone.bin, which cannot be found"),
            (changed(["images", 0], {"uri": "gone.png"}), "gone.png, which cannot be found"),
            (changed(["images", 0], {"uri": data_uri(png()[:60])}), "image 0: the image is truncated"),
            (changed(["images", 0], {"uri": "data:;base64,A*"}), "base64"),
            (changed(["nodes", 0, "mesh"], 1), "index 1 is out of range: 'meshes' has 1"),
            (changed(["nodes", 0, "children"], [0]), "cycle"),
            (changed(["nodes"], [{"children": [1]}, {"children": [0]}]), "cycle"),
            (changed(["nodes"], chain), "limit is 1024"),
            (changed(["nodes", 0, "scale"], [1, 1]), "'scale' needs 3 numbers"),
            (changed(["accessors", 0, "count"], 5), "POSITION is out of range"),
            (changed(["accessors", 0, "count"], 2 * 10**9), "over the limit"),
            (changed(["accessors", 1, "count"], 3), "TEXCOORD_0 has 3 elements"),
            (changed(["bufferViews", 0, "byteOffset"], 10**6), "buffer view is out of range"),
            (changed(["extensionsRequired"], ["KHR_draco_mesh_compression"]), "needs KHR_draco"),
            (changed(["cameras", 0, "type"], "fisheye"), "unknown type 'fisheye'"),
            (changed(["asset", "version"], "1.0"), "not glTF 2"),
            (changed(["nodes"], []), "nothing to render"),
        ):
            with self.subTest(cause):
                self.assert_refused(self.write("a.gltf", model.gltf()), "a.gltf: ", cause)


if __name__ == "__main__":
    unittest.main()
