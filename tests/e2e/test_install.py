"""What `make install` puts in place, in a folder of the test's own."""

import os
import re
import subprocess
import sys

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

    def test_the_examples_work_against_the_installed_library(self):
        prefix = self.install(self.folder / "first").rename(self.folder / "moved")
        examples = prefix / "share/doc/part/examples"
        search = os.environ | {"PKG_CONFIG_PATH": f"{prefix}/lib/pkgconfig", "CMAKE_PREFIX_PATH": str(prefix)}
        flags = tool("pkg-config", "--cflags", "--libs", "libpart", env=search).stdout.split()
        tool("cc", examples / "frames.c", "-o", self.folder / "frames-c", *flags)
        tool("cmake", "-S", examples, "-B", self.folder / "built", env=search)
        tool("cmake", "--build", self.folder / "built")
        self.env["LD_LIBRARY_PATH"] = f"{prefix}/lib"
        for program in ("./frames-c", "built/frames"):
            self.assertEqual(self.run_game("--", program, fps=150)["frames"], 60)
        self.add()
        command = ("--summary", "summary.json", "--", sys.executable, examples / "progress.py")
        self.assertEqual(self.part("run", "--slowdown", "5%", "--gpu", 0, *command).returncode, 0)
        self.assertAlmostEqual(self.summary()["work"], 6400, delta=64)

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


class Help(InstallTest):
    def setUp(self):
        super().setUp()
        self.prefix = self.install(self.folder / "prefix")
        self.env["PATH"] = f"{self.prefix}/bin:{self.env['PATH']}"

    def test_each_command_has_a_manual_page_with_all_its_options(self):
        commands = re.findall(r"^  ([a-z]+) ", self.part("--help").stdout, re.MULTILINE)
        programs = [[path.name] for path in (self.prefix / "bin").iterdir()]
        self.assertIn("inspect", commands)
        for words in programs + [["part", command] for command in commands]:
            shown = tool("man", "--warnings", "-M", self.prefix / "share/man", "-".join(words), env=self.env)
            self.assertEqual(shown.stderr, "", words)
            for option in re.findall(
                r"^  (--\S+)", tool(*words, "--help", env=self.env).stdout, re.MULTILINE
            ):
                self.assertRegex(shown.stdout, rf"\n +{option}\s", words)

    def complete(self, *words):
        """What bash and zsh offer, which must be the same."""
        bash = 'source "$0"; COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1)); _part "$1"; echo "${COMPREPLY[@]}"'
        zsh = """words=("$@") CURRENT=$# service=$1 PREFIX=$@[-1]; _files() {}; _normal() {}
            _describe() { print -- ${(M)${${(P)2}%%:*}:#$PREFIX*} }; source $0"""
        share = self.prefix / "share"
        offers = tool(
            "bash", "-c", bash, share / "bash-completion/completions" / words[0], *words, env=self.env
        )
        others = tool("zsh", "-fc", zsh, share / "zsh/vendor-completions/_part", *words, env=self.env)
        self.assertEqual(offers.stdout.split(), others.stdout.split())
        return offers.stdout.split()

    def test_shells_complete_commands_and_options_but_not_the_governed_programs(self):
        self.assertEqual(self.complete("part", "re"), ["record", "report", "restore"])
        self.assertEqual(self.complete("part", "run", "--fps", "60", "--app"), ["--apply"])
        self.assertEqual(self.complete("partd", "--conf"), ["--config"])
        self.assertEqual(self.complete("part", "inspect", "re"), [])
        self.assertEqual(self.complete("part", "run", "--", "game", "--app"), [])


class Unit(InstallTest):
    def test_systemd_accepts_the_unit_and_finds_it_hardened(self):
        unit = self.install(self.folder / "with space") / UNIT
        self.assertNotIn("partd.service", tool("systemd-analyze", "verify", unit).stderr)
        tool("systemd-analyze", "security", "--offline=true", "--threshold=35", unit)  # an exposure of 3.5


if __name__ == "__main__":
    main()
