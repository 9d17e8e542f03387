"""Runs part-render on Mesa's software Vulkan driver, under Khronos's validation layer."""

import functools
import json
import shutil
import statistics
import subprocess
import unittest

from machine import BUILD, ROOT
from rendering import RenderingTest

NVIDIA_DRIVER, RADV_DRIVER, NVK_DRIVER = 4, 3, 24  # VkDriverId
LAYER = {
    "name": "VK_LAYER_PART_standin",
    "type": "GLOBAL",
    "library_path": str(BUILD / "tests/libstandin-vulkan.so"),
    "api_version": "1.3.0",
    "implementation_version": "1",
    "description": "Simulated cards",
}
# They leak by themselves. The validation layer reports any Vulkan object that part-render leaves behind.
LEAKY_LIBRARIES = ("libLLVM", "libvulkan_lvp", "libVkLayer_khronos_validation")
needs_lavapipe = unittest.skipUnless(shutil.which("micromamba"), "micromamba is not on the PATH")


@functools.cache
def driver_manifest():
    command = [ROOT / "scripts/conda-env", "lavapipe", "mesa-lavapipe=26.2.3"]
    prefix = subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout.strip()
    return next((ROOT / prefix).glob("share/vulkan/icd.d/lvp_icd*.json"))


def environment(base, folder, cards):
    """`base`, with one device for each of `cards`: the settings of standin/vulkan_layer.h, or None for the
    software driver as it is. No other driver, and no other layer, can be found."""
    (folder / "layers").mkdir(parents=True, exist_ok=True)
    (folder / "layers/standin.json").write_text(json.dumps({"file_format_version": "1.1.0", "layer": LAYER}))
    (folder / "leaks").write_text("".join(f"leak:{name}\n" for name in LEAKY_LIBRARIES))
    drivers = [shutil.copy(driver_manifest(), folder / f"driver{i}.json") for i in range(len(cards))]
    env = {name: value for name, value in base.items() if not name.startswith(("VK_", "STANDIN_VULKAN_"))}
    for i, settings in enumerate(cards):
        if settings is not None:
            env[f"STANDIN_VULKAN_{i}"] = " ".join(f"{name}={value}" for name, value in settings.items())
    return env | {
        "VK_DRIVER_FILES": ":".join(map(str, drivers)),
        "VK_LOADER_LAYERS_DISABLE": "~implicit~",
        "VK_LAYER_PATH": f"{folder / 'layers'}:/usr/share/vulkan/explicit_layer.d",
        "VK_INSTANCE_LAYERS": f"{LAYER['name']}:VK_LAYER_KHRONOS_validation",
        "VK_LAYER_ENABLES": "VK_VALIDATION_FEATURE_ENABLE_SYNCHRONIZATION_VALIDATION_EXT",
        "STANDIN_VULKAN_LOG": str(folder / "launches"),
        "LSAN_OPTIONS": f"suppressions='{folder / 'leaks'}':print_suppressions=0",
        "XDG_CACHE_HOME": str(BUILD / "tests"),
        "MESA_SHADER_CACHE_DIR": str(BUILD / "tests"),
    }


def srgb_level(value):
    value = min(value, 1)
    return 255 * (12.92 * value if value <= 0.0031308 else 1.055 * value ** (1 / 2.4) - 0.055)


def levels_apart(a, b):
    """The mean difference of two pictures, on sRGB's scale of 0 to 255."""
    return statistics.fmean(
        abs(srgb_level(x) - srgb_level(y)) for x, y in zip(a.values, b.values, strict=True)
    )


class VulkanTest(RenderingTest):
    """`render` fails on any output, and so on any message of the validation layer."""

    def plug_in(self, *cards):
        self.env = environment(self.env, self.folder / "vulkan", cards)

    def launches(self, card=0):
        """(tiles, simulated seconds) of each launch so far, without the one that warms the card up."""
        rows = [line.split() for line in (self.folder / "vulkan/launches").read_text().splitlines()]
        return [(int(tiles), float(seconds)) for number, tiles, seconds in rows if int(number) == card][1:]
