"""Builds a LuxCore scene inside Blender: matte, mirror, mix, emission, image maps and an environment.

Anything else is refused, since a stand-in would make the comparison unfair. Whatever can be worked out
beforehand is, so that Cycles evaluates as few shader nodes as it can.
"""

import importlib
import math
from pathlib import Path
from typing import Any

from render_luxcore import Properties, Unsupported, read_ply

# These exist only in Blender's own Python.
bpy: Any = importlib.import_module("bpy")
mathutils: Any = importlib.import_module("mathutils")
numpy: Any = importlib.import_module("numpy")


def add_node(tree: Any, kind: str, inputs: dict[Any, Any], **settings: Any) -> Any:
    """Inputs go by name or number; each is a value or another node's output. Returns the first output."""
    node = tree.nodes.new(f"ShaderNode{kind}")
    for name, value in settings.items():
        setattr(node, name, value)
    for name, value in inputs.items():
        if isinstance(value, bpy.types.NodeSocket):
            tree.links.new(value, node.inputs[name])
        else:
            node.inputs[name].default_value = value
    return node.outputs[0] if node.outputs else None


def empty_tree(owner: Any) -> Any:
    owner.use_nodes = True
    owner.node_tree.nodes.clear()
    return owner.node_tree


class Importer:
    def __init__(self, properties: Properties, scene: Any) -> None:
        self.properties, self.scene = properties, scene
        self.materials: dict[str, Any] = {}
        self.meshes: dict[Path, Any] = {}

    def matrix(self, key: str) -> Any:
        values = self.properties.numbers(key)
        columns = [values[start : start + 4] for start in range(0, len(values), 4)]
        return mathutils.Matrix(columns).transposed() if values else mathutils.Matrix.Identity(4)

    def image(self, prefix: str) -> Any:
        """With its gamma and gain applied to the texels, before any interpolation, as LuxCore does."""
        source = bpy.data.images.load(str(self.properties.file(f"{prefix}.file")))
        source.colorspace_settings.name = "Non-Color"
        texels = numpy.empty(len(source.pixels), numpy.float32)
        source.pixels.foreach_get(texels)
        colours = texels.reshape(-1, 4)[:, :3]
        colours[:] = colours.clip(min=0) ** self.properties.number(f"{prefix}.gamma", 2.2)
        colours *= self.properties.colour(f"{prefix}.gain", 1)
        image = bpy.data.images.new("linear", *source.size, float_buffer=True, is_data=True)
        image.pixels.foreach_set(texels)
        image.pack()
        return image

    def colour(self, tree: Any, key: str, default: float) -> Any:
        texture = f"scene.textures.{self.properties.text(key)}"
        kind = self.properties.text(f"{texture}.type")
        if kind in ("", "constfloat3"):
            return [*self.properties.colour(f"{texture}.value" if kind else key, default), 1]
        if kind != "imagemap" or self.properties.text(f"{texture}.channel"):
            raise Unsupported(f"{texture} is neither a colour nor a plain image")
        # LuxCore's v runs down the image, and Blender's up.
        scale_u, scale_v = self.properties.numbers(f"{texture}.mapping.uvscale", 1, 1)
        shift_u, shift_v = self.properties.numbers(f"{texture}.mapping.uvdelta", 0, 0)
        mapping = {"Location": (shift_u, 1 - shift_v, 0), "Scale": (scale_u, -scale_v, 1)}
        position = add_node(tree, "Mapping", {"Vector": add_node(tree, "UVMap", {}), **mapping})
        return add_node(tree, "TexImage", {"Vector": position}, image=self.image(texture))

    def reflection(self, tree: Any, prefix: str) -> Any:
        kind = self.properties.text(f"{prefix}.type", "matte")
        if kind == "matte":
            return add_node(tree, "BsdfDiffuse", {"Color": self.colour(tree, f"{prefix}.kd", 0.75)})
        if kind == "mirror":
            return add_node(
                tree, "BsdfGlossy", {"Color": self.colour(tree, f"{prefix}.kr", 1), "Roughness": 0}
            )
        amount = self.colour(tree, f"{prefix}.amount", 0.5)
        if kind != "mix" or not isinstance(amount, list):
            raise Unsupported(f"{prefix} is not matte, a mirror or an even mix")
        first, second = (self.shader(tree, self.properties.text(f"{prefix}.material{n}")) for n in (1, 2))
        return add_node(tree, "MixShader", {0: amount[0], 1: first, 2: second})

    def shader(self, tree: Any, name: str) -> Any:
        prefix = f"scene.materials.{name}"
        reflection = self.reflection(tree, prefix)
        emission = self.colour(tree, f"{prefix}.emission", 0)
        if not isinstance(emission, list):
            raise Unsupported(f"{prefix} emits through a texture")
        radiance = numpy.multiply(emission[:3], self.properties.colour(f"{prefix}.emission.gain", 1))
        if not radiance.any():
            return reflection
        is_back = tree.nodes.new("ShaderNodeNewGeometry").outputs["Backfacing"]
        is_front = add_node(tree, "Math", {0: 1, 1: is_back}, operation="SUBTRACT")
        light = add_node(tree, "Emission", {"Color": [*radiance, 1], "Strength": is_front})
        return add_node(tree, "AddShader", {0: reflection, 1: light})

    def material(self, name: str) -> Any:
        if name not in self.materials:
            self.materials[name] = bpy.data.materials.new(name)
            tree = empty_tree(self.materials[name])
            add_node(tree, "OutputMaterial", {"Surface": self.shader(tree, name)})
        return self.materials[name]

    def mesh(self, path: Path) -> Any:
        if path in self.meshes:
            return self.meshes[path]
        ply = read_ply(path)
        mesh = self.meshes[path] = bpy.data.meshes.new(path.stem)
        mesh.from_pydata(ply.vectors("x", "y", "z"), [], ply.triangles)
        mesh.materials.append(None)
        if uvs := ply.vectors("s", "t"):
            of_corners = [value for triangle in ply.triangles for corner in triangle for value in uvs[corner]]
            mesh.uv_layers.new().data.foreach_set("uv", of_corners)
        normals = ply.vectors("nx", "ny", "nz")
        mesh.polygons.foreach_set("use_smooth", [bool(normals)] * len(ply.triangles))
        if normals:
            if hasattr(mesh, "use_auto_smooth"):  # before Blender 4.1, custom normals need it
                mesh.use_auto_smooth = True
            mesh.normals_split_custom_set_from_vertices(normals)
        return mesh

    def place(self, data: Any, to_world: Any) -> Any:
        placed = bpy.data.objects.new(data.name, data)
        placed.matrix_world = to_world
        self.scene.collection.objects.link(placed)
        return placed

    def add_objects(self) -> None:
        for prefix in self.properties.children("scene.objects"):
            mesh = self.mesh(self.properties.file(f"{prefix}.ply"))
            slot = self.place(mesh, self.matrix(f"{prefix}.transformation")).material_slots[0]
            slot.link = "OBJECT"
            slot.material = self.material(self.properties.text(f"{prefix}.material"))

    def add_environment(self) -> None:
        lights = self.properties.children("scene.lights")
        if self.properties.children("scene.infinitelight"):
            lights.append("scene.infinitelight")
        if not lights:
            return
        prefix = lights[0]
        if len(lights) > 1 or self.properties.text(f"{prefix}.type", "infinite") != "infinite":
            raise Unsupported("it has a light that is neither a surface nor the one environment")
        # Blender's longitude runs the other way and starts opposite LuxCore's: x is mirrored.
        to_image = (
            mathutils.Matrix.Diagonal((-1, 1, 1, 1)) @ self.matrix(f"{prefix}.transformation").inverted()
        )
        _, rotation, scale = to_image.decompose()
        self.scene.world = bpy.data.worlds.new("environment")
        tree = empty_tree(self.scene.world)
        mapping = {"Vector": add_node(tree, "TexCoord", {}), "Rotation": rotation.to_euler(), "Scale": scale}
        direction = add_node(tree, "Mapping", mapping)
        radiance = add_node(tree, "TexEnvironment", {"Vector": direction}, image=self.image(prefix))
        add_node(tree, "OutputWorld", {"Surface": add_node(tree, "Background", {"Color": radiance})})

    def add_camera(self) -> None:
        numbers, number = self.properties.numbers, self.properties.number
        if numbers("scene.camera.screenwindow"):
            raise Unsupported("its camera has a screen window")
        packed = numbers("scene.camera.lookat")
        eye = mathutils.Vector(packed[:3] or numbers("scene.camera.lookat.orig"))
        forward = (mathutils.Vector(packed[3:] or numbers("scene.camera.lookat.target")) - eye).normalized()
        right = forward.cross((0, 0, 1) if packed else numbers("scene.camera.up", 0, 0, 1)).normalized()
        axes = mathutils.Matrix((right, right.cross(forward), -forward)).transposed()
        camera = bpy.data.cameras.new("camera")
        self.scene.camera = self.place(camera, mathutils.Matrix.Translation(eye) @ axes.to_4x4())
        camera.angle = math.radians(number("scene.camera.fieldofview", 45))
        camera.clip_start = number("scene.camera.cliphither", 1e-3)
        camera.clip_end = min(number("scene.camera.clipyon", math.inf), 1e5)
        if lens_radius := number("scene.camera.lensradius", 0):
            camera.dof.use_dof = True
            camera.dof.aperture_fstop = camera.lens * 1e-3 / (2 * lens_radius)
            camera.dof.focus_distance = self.focus_distance(eye, forward)

    def focus_distance(self, eye: Any, forward: Any) -> float:
        if self.properties.number("scene.camera.autofocus.enable", 0):
            found, point, *_ = self.scene.ray_cast(bpy.context.evaluated_depsgraph_get(), eye, forward)
            if found:
                return float((point - eye).length)
        return self.properties.number("scene.camera.focaldistance", 10)


def import_scene(path: Path) -> Any:
    """Replaces whatever Blender holds, and returns its scene."""
    bpy.ops.wm.read_factory_settings(use_empty=True)
    importer = Importer(Properties(path), bpy.context.scene)
    importer.add_objects()
    importer.add_environment()
    importer.add_camera()
    return importer.scene
