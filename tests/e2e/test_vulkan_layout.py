"""The structures that the host fills and the shaders read lie alike in C and in the compiled SPIR-V."""

import os
import re
import subprocess
import unittest

from machine import BUILD, ROOT, main

SHARED_HEADERS = [ROOT / "src/render/shading/data.h", ROOT / "src/render/vulkan/shaders/interface.h"]
STAYS_ON_THE_CARD = {"ray_hit"}


def shader_layouts():
    """The offset of each (structure, member) in memory, and the stride of each structure in an array."""
    command = ["spirv-dis", "--raw-id", BUILD / "src/render/vulkan/paths.rgen.spv"]
    text = subprocess.run(command, check=True, capture_output=True, text=True).stdout
    names = dict(re.findall(r'OpName (%\d+) "(\w+)"', text))
    members = {(of, at): name for of, at, name in re.findall(r'OpMemberName (%\d+) (\d+) "(\w+)"', text)}
    elements = dict(re.findall(r"(%\d+) = OpTypeRuntimeArray (%\d+)", text))
    placed = re.findall(r"OpMemberDecorate (%\d+) (\d+) Offset (\d+)", text)
    spaced = re.findall(r"OpDecorate (%\d+) ArrayStride (\d+)", text)
    offsets = [(names[of], members[of, at], offset) for of, at, offset in placed]
    strides = [(names.get(elements.get(array)), stride) for array, stride in spaced]
    return offsets, strides


class Layouts(unittest.TestCase):
    def test_every_offset_and_stride_is_the_same_in_c(self):
        shared = {
            name for path in SHARED_HEADERS for name in re.findall(r"STRUCT\((\w+)\)", path.read_text())
        }
        offsets, strides = shader_layouts()
        self.assertEqual(shared - {name for name, _, _ in offsets}, STAYS_ON_THE_CARD)
        claims = [f"offsetof({name}, {member}) == {at}" for name, member, at in offsets if name in shared]
        claims += [f"sizeof({name}) == {stride}" for name, stride in strides if name in shared]
        self.assertIn("sizeof(scene_vertex) == 32", claims)

        lines = ["#include <stddef.h>", '#include "render/vulkan/shaders/interface.h"']
        lines += [f'_Static_assert({claim}, "in GLSL, {claim}");' for claim in claims]
        command = [os.environ.get("CC", "cc"), "-std=c17", "-fsyntax-only", "-I", ROOT / "src", "-xc", "-"]
        result = subprocess.run(command, input="\n".join(lines), check=False, capture_output=True, text=True)
        self.assertEqual(result.returncode, 0, result.stderr)


if __name__ == "__main__":
    main()
