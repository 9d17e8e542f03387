"""`part doctor`: each finding, its step, and the exit status."""

import json
import os
import shutil
import signal
import socket
import subprocess

from machine import BUILD, GPU_IS_LOST, RDNA3, MachineTest, main, write_tree


class Examining:
    def examine(self, status=0, **options):
        result = self.part("doctor", "--json", **options)
        self.assertEqual(result.returncode, status, result.stdout + result.stderr)
        self.findings = json.loads(result.stdout)["findings"]

    def assert_found(self, check, state, detail="", step="", card=None):
        found = [f for f in self.findings if (f["check"], f["card"], f["state"]) == (check, card, state)]
        fitting = [f for f in found if detail in f["detail"] and step in (f["step"] or "")]
        self.assertTrue(fitting, [f for f in self.findings if f["check"] == check])


class Doctor(Examining, MachineTest):
    def test_what_is_absent_is_no_failure_and_nothing_is_changed_or_woken(self):
        cards = [self.add(mig=1), self.add(), self.add(RDNA3), self.add(RDNA3)]
        self.set_asleep(cards[1])
        self.set_asleep(cards[3])
        self.env |= {"PART_READ_ONLY": "1", "container": "podman"}
        self.examine()
        self.assert_found("readings", "ok", "; no load", card=0)
        self.assert_found("mig", "note", card=0)
        self.assert_found("clock_control", "unknown", "NVML tells only", card=0)
        self.assert_found("card", "unknown", "asleep", card=1)
        self.assert_found("power_control", "ok", "directly", card=2)
        self.assert_found("nvml", "ok", "999.01")
        self.assert_found("partd", "absent", "no socket", "partd")
        self.assert_found("read_only", "note", step="unset PART_READ_ONLY")
        self.assert_found("container", "note", step="/run/part")
        self.assertEqual([c.writes for c in cards] + [cards[1].calls, cards[3].calls], [0] * 6)
        self.assertFalse(self.state.exists())
        self.assertRegex(
            self.part("doctor").stdout, r"(?s)absent +partd +not running.*\n +-> .*Nothing is broken"
        )

    def test_drivers_that_fail_are_broken_and_those_that_are_missing_are_not(self):
        card = self.add(read_error=GPU_IS_LOST)
        self.examine(1)
        self.assert_found("nvml", "broken", "GPU is lost")
        card.read_error = 0
        self.env["STANDIN_NVML_INIT"] = "18"
        self.examine(1)
        self.assert_found("nvml", "broken", "differ in version", "reboot")
        self.env["PART_NVML_LIBRARY"] = str(self.folder / "absent.so")
        uevent = "DRIVER={}\nPCI_CLASS=30000\nPCI_ID=10DE:2204"
        files = {
            "0000:01:00.0/uevent": uevent.format("nvidia"),
            "0000:09:00.0/uevent": uevent.format("nouveau"),
        }
        write_tree(self.sysfs / "bus/pci/devices", files)
        self.examine()
        self.assert_found("nvml", "absent", step="libnvidia-ml.so.1")
        self.assert_found("driver", "absent", "0000:09:00.0 is run by nouveau", "NVIDIA's driver")

    def test_a_vgpu_guest_is_sent_to_the_host(self):
        self.add(vgpu_guest=1)
        self.examine()
        self.assert_found("readings", "ok", card=0)
        self.assert_found("power_control", "absent", "vGPU guest", "on the host", card=0)

    def test_the_overdrive_step_keeps_the_owners_mask(self):
        (self.add(RDNA3).folder / "device/pp_od_clk_voltage").unlink()
        for mask in ("0xfff73fff", 0xFFF73FFF):
            write_tree(self.sysfs, {"module/amdgpu/parameters/ppfeaturemask": mask})
            self.examine()
            self.assert_found("amd_overdrive", "absent", step="amdgpu.ppfeaturemask=0xfff77fff")
        self.assert_found("clock_control", "absent", "no overdrive table", "boot with", card=0)

    def test_the_journal_is_broken_only_by_what_no_live_run_accounts_for(self):
        card = self.add()
        run = self.start_governing()
        self.examine()
        self.assert_found("journal", "ok")
        left = self.journal()[0].read_text()
        run.send_signal(signal.SIGTERM)
        run.wait(60)
        write_tree(self.state, {"journal/left.json": left, "journal/torn.json": left[:20]})
        self.examine(1)
        self.assert_found("journal", "broken", card.id, "part restore")
        self.assert_found("journal", "broken", "corrupt", "delete the file")
        self.assertEqual(len(self.journal()), 2)
        self.env["PART_STATE_DIR"] = str(self.folder / "cards/state")
        self.examine(1)
        self.assert_found("state", "broken", "Not a directory", "PART_STATE_DIR")

    def test_hooks_and_the_renderer_are_looked_for_beside_part(self):
        part = shutil.copy(BUILD / "part", self.folder)
        self.examine(executable=part)
        for check in ("vulkan_layer", "opengl_hook", "renderer"):
            self.assert_found(check, "absent", step="make")
        shutil.copytree(BUILD / "hooks", self.folder / "hooks", symlinks=True)
        shutil.copy(part, self.folder / "part-render")
        self.examine(executable=part)
        for check in ("vulkan_layer", "opengl_hook", "renderer"):
            self.assert_found(check, "ok")
        (self.folder / "hooks/vulkan/implicit_layer.d/part.json").unlink()
        (self.folder / "hooks/i686/libpart-gl.so").unlink(missing_ok=True)
        self.examine(1, executable=part)
        self.assert_found("vulkan_layer", "broken", "part.json")
        if os.uname().machine == "x86_64":
            self.assert_found("hooks_32", "absent", "OpenGL", "gcc-multilib")
            self.assert_found("hooks_32", "absent", step="make install")

    def test_rapl_and_a_rival_tool_are_seen(self):
        write_tree(self.sysfs / "class/powercap/intel-rapl:0", {"name": "package-0", "energy_uj": 5})
        rival = subprocess.Popen(
            [shutil.copy(shutil.which("sleep"), self.folder / "power-profiles-daemon"), "60"]
        )
        self.addCleanup(rival.wait)
        self.addCleanup(rival.kill)
        self.examine()
        self.assert_found("rapl", "ok")
        self.assert_found("rivals", "note", "power-profiles-daemon", "--block-action")

    def test_a_mistake_in_the_profiles_is_broken_and_the_power_source_is_told(self):
        self.examine()
        self.assert_found("profiles", "ok", "on mains")
        write_tree(self.sysfs / "class/power_supply/BAT0", {"type": "Battery", "status": "Discharging"})
        write_tree(self.folder, {"config/part/profiles.conf": "[profile all]\nfps = 60\nbudget_w = 40"})
        self.examine()
        self.assert_found("profiles", "ok", "on battery")
        write_tree(self.folder, {"config/part/profiles.conf": "[profile all]\nfsp = 60"})
        self.examine(1)
        self.assert_found("profiles", "broken", "profiles.conf: line 2: unknown key 'fsp'", "--no-profiles")

    def test_a_stale_socket_is_broken(self):
        with socket.socket(socket.AF_UNIX) as listener:
            listener.bind(self.env["PART_SOCKET"])
        self.examine(1)
        self.assert_found("partd", "broken", "nothing listens", "systemctl restart partd.service")


if __name__ == "__main__":
    main()
