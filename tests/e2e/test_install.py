"""What `make install` puts in place, in a folder of the test's own."""

import os
import subprocess

from machine import BUILD, MachineTest, main

UNIT = "lib/systemd/system/partd.service"


def tool(*words, **options):
    result = subprocess.run([*map(str, words)], capture_output=True, text=True, check=False, **options)
    assert result.returncode == 0, result.stdout + result.stderr
    return result


class InstallTest(MachineTest):
    def install(self, prefix, destdir=""):
        tool("cmake", "--install", BUILD, "--prefix", prefix, env=os.environ | {"DESTDIR": str(destdir)})
        return prefix


class Files(InstallTest):
    def test_the_installed_part_finds_its_hooks_and_data(self):
        prefix = self.install(self.folder / "prefix")
        part = prefix / "bin/part"
        show = 'echo "$XDG_DATA_DIRS"; grep -o "/.*libpart-gl.so" /proc/self/maps'
        result = self.part("run", "--fps", 30, "--", "sh", "-c", show, executable=part)
        folders, loaded, *_ = result.stdout.splitlines()
        self.assertTrue(loaded.startswith(f"{prefix}/lib/part/hooks/"), loaded)
        self.assertEqual(folders.split(":")[-1], f"{prefix}/lib/part/hooks")
        self.assertNotIn("cannot be seen", result.stderr)
        self.assertTrue((prefix / "lib/part/hooks/vulkan/implicit_layer.d/part.json").exists())
        load = min((prefix / "share/part/loads").iterdir())
        result = self.part("compare", "--load", load, "--fps", 30, "--policy", "static", executable=part)
        self.assertEqual(result.returncode, 0, result.stderr)
        if (prefix / "bin/part-render").exists():
            self.assertEqual(self.part("--help", executable=prefix / "bin/part-render").returncode, 0)

    def test_a_program_builds_against_the_installed_library(self):
        prefix = self.install(self.folder / "prefix")
        source = "#include <part.h>\nint main(void) { return part_connect == 0; }"
        flags = [f"-I{prefix}/include", f"-L{prefix}/lib", "-lpart", "-Wl,--allow-shlib-undefined"]
        tool("cc", "-xc", "-", "-o", self.folder / "program", *flags, input=source)

    def test_a_staged_install_names_the_final_places_and_keeps_an_edited_configuration(self):
        stage = self.folder / "stage"
        self.install("/usr", stage)
        unit = (stage / "usr" / UNIT).read_text()
        self.assertIn('ExecStart="/usr/bin/partd" --config "/etc/part/partd.conf"', unit)
        config = stage / "etc/part/partd.conf"
        self.assertEqual(config.stat().st_mode & 0o777, 0o644)
        config.write_text("# mine\n")
        self.install("/usr", stage)
        self.assertEqual(config.read_text(), "# mine\n")
        plan = tool("systemd-sysusers", "--dry-run", f"--root={stage}")
        self.assertIn("group 'part'", plan.stdout + plan.stderr)


class Unit(InstallTest):
    def test_systemd_accepts_the_unit_and_finds_it_hardened(self):
        unit = self.install(self.folder / "with space") / UNIT
        self.assertNotIn("partd.service", tool("systemd-analyze", "verify", unit).stderr)
        tool("systemd-analyze", "security", "--offline=true", "--threshold=35", unit)  # an exposure of 3.5


if __name__ == "__main__":
    main()
