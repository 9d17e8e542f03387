"""Runs inside Blender, for cycles_peer.py: loads one scene, then renders it for each line of its input.

Arguments: -- SCENE.cfg WIDTH HEIGHT BOUNCES THREADS REPLY_FD. Requests and replies are lines of JSON.
"""

import importlib
import json
import os
import sys
import time
from array import array
from pathlib import Path
from typing import Any

sys.dont_write_bytecode = True
sys.path.insert(0, str(Path(__file__).parent))

from cycles_import import import_scene  # noqa: E402
from render_luxcore import Unsupported  # noqa: E402

bpy: Any = importlib.import_module("bpy")


def configure(scene: Any, width_px: int, height_px: int, bounces: int, threads: int) -> None:
    render, cycles = scene.render, scene.cycles
    render.engine, cycles.device = "CYCLES", "CPU"
    render.resolution_x, render.resolution_y, render.resolution_percentage = width_px, height_px, 100
    render.threads_mode, render.threads = "FIXED", threads
    render.image_settings.file_format, render.image_settings.color_depth = "OPEN_EXR", "32"
    cycles.max_bounces = cycles.diffuse_bounces = cycles.glossy_bounces = bounces
    cycles.pixel_filter_type, cycles.filter_width = "BOX", 1

    # Each of these would trade bias for noise.
    cycles.use_denoising = cycles.use_adaptive_sampling = False
    cycles.sample_clamp_direct = cycles.sample_clamp_indirect = cycles.blur_glossy = 0

    # Preparation is not timed, so Cycles gets its best tree, and keeps it between renders.
    cycles.debug_use_spatial_splits = render.use_persistent_data = True
    if hasattr(cycles, "use_light_tree"):  # since Blender 3.5
        cycles.use_light_tree = True


def save_rgba(path: Path) -> None:
    """As bare floats, bottom row first. Blender gives a render's pixels only by way of a file."""
    exr = str(path.with_suffix(".exr"))
    bpy.data.images["Render Result"].save_render(exr)
    image = bpy.data.images.load(exr)
    image.colorspace_settings.name = "Non-Color"
    values = array("f", bytes(4 * len(image.pixels)))
    image.pixels.foreach_get(values)
    bpy.data.images.remove(image)
    path.write_bytes(values.tobytes())


def main() -> None:
    path, *numbers = sys.argv[sys.argv.index("--") + 1 :]
    width_px, height_px, bounces, threads, reply_fd = map(int, numbers)
    with os.fdopen(reply_fd, "w", buffering=1) as replies:
        try:
            scene = import_scene(Path(path))
        except Unsupported as reason:
            print(json.dumps({"error": str(reason)}), file=replies)
            return
        configure(scene, width_px, height_px, bounces, threads)
        print(json.dumps({"version": bpy.app.version_string}), file=replies)
        for request in map(json.loads, sys.stdin):
            scene.cycles.samples, scene.cycles.seed = request["spp"], request["seed"]
            start_s = time.perf_counter()
            bpy.ops.render.render()
            seconds = time.perf_counter() - start_s
            save_rgba(Path(request["output"]))
            print(json.dumps({"seconds": seconds}), file=replies)


if __name__ == "__main__":
    main()
