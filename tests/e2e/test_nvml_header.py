"""PART's own NVML declarations against NVIDIA's header, from conda-forge's cuda-nvml-dev."""

import os
import re
import shutil
import subprocess
import unittest

from machine import ROOT, main


@unittest.skipUnless(shutil.which("micromamba"), "micromamba is not on the PATH")
class Declarations(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        command = [ROOT / "scripts/conda-env", "nvml", "cuda-nvml-dev=13.2.51"]
        prefix = subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout.strip()
        cls.include = next((ROOT / prefix).glob("targets/*/include/nvml.h")).parent

    def check(self, name):
        command = [os.environ.get("CC", "cc"), "-std=c17", "-fsyntax-only", "-Wno-deprecated-declarations"]
        command += ["-I", ROOT / "src", "-isystem", self.include, ROOT / "tests/abi" / name]
        result = subprocess.run(command, check=False, capture_output=True, text=True)
        self.assertEqual(result.returncode, 0, result.stderr)

    def test_constants_and_layouts_match(self):
        self.check("layouts.c")

    def test_signatures_match(self):
        self.check("signatures.c")

    def test_no_constant_is_left_unchecked(self):
        declared = re.findall(r"\b(NV_\w+) = ", (ROOT / "src/gpu/nvml_api.h").read_text())
        checks = (ROOT / "tests/abi/layouts.c").read_text().replace("SAME_ERROR(", "NV_")
        self.assertEqual([name for name in declared if not re.search(rf"\b{name}\b", checks)], [])


if __name__ == "__main__":
    main()
