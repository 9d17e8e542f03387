"""`part devices`: readings, controls and selection."""

import json
import os
import shutil
import struct

from machine import (
    BUILD,
    GPU_IS_LOST,
    I915,
    LOW,
    NOT_SUPPORTED,
    POLARIS,
    RDNA3,
    RDNA4,
    XE,
    MachineTest,
    main,
    uevent,
    write_tree,
)


def metrics(revision=3, activity=40, throttle=0):
    table = bytearray(b"\xff" * 120)
    struct.pack_into("=HBB", table, 0, 120, 1, revision)
    struct.pack_into("=H", table, 16, activity)
    struct.pack_into("=Q", table, 112, throttle)
    return bytes(table)


class Readings(MachineTest):
    def assert_has(self, device, **expected):
        self.assertEqual({key: device[key] for key in expected}, expected)

    def plain_amd(self, files):
        """A card of plain files, which no stand-in driver is behind."""
        files = {"uevent": uevent("amdgpu", "0000:0c:00.0")} | files
        shutil.rmtree(self.sysfs / "class", ignore_errors=True)
        write_tree(self.sysfs / "class/drm/card12/device", files)
        return self.devices()[0]

    def test_three_vendors_in_one_process_and_nothing_written(self):
        nvidia, amd, _ = self.add(cap_w=250), self.add(RDNA3), self.add(I915)
        devices = self.devices()
        self.assertEqual([d["vendor"] for d in devices], ["nvidia", "amd", "intel"])
        self.assert_has(devices[0], id=nvidia.id, name="Stand-in 0", power_w=25, utilization=0)
        self.assert_has(devices[0], power_limit_w=250, power_limit_min_w=100, power_limit_max_w=350)
        self.assert_has(devices[0], power_limit_default_w=300, temperature_c=37, throttle_reasons=["power"])
        self.assert_has(devices[1], id=amd.address, core_mhz=1950, core_ceiling_mhz=1950, temperature_c=51)
        self.assertAlmostEqual(devices[2]["power_w"], 25, delta=6)
        self.assertEqual([d["clock_control"]["state"] for d in devices], ["unknown", "yes", "yes"])
        self.assertEqual([card.writes for card in self.cards], [0, 0, 0])
        self.assertFalse(self.state.exists())

    def test_text_says_what_can_be_set(self):
        self.add()
        self.add(RDNA4)
        self.add(POLARIS)
        self.add(XE)
        text = self.part("devices").stdout
        self.assertIn("unknown until tried", text)
        self.assertIn("yes, from -500 to 0 MHz of offset", text)
        self.assertIn("yes, from 600 to 1366 MHz", text)
        self.assertIn("yes, from 150 to 300 W", text)

    def test_missing_symbols_are_missing_features(self):
        self.add()
        self.env["PART_NVML_LIBRARY"] = str(BUILD / "tests/libstandin-nvml-old.so")
        device = self.devices()[0]
        self.assert_has(device, energy_j=None, power_w=25)
        self.assertEqual(device["clock_control"]["state"], "no")
        self.assertIn("update the driver", device["clock_control"]["reason"])

    def test_a_failed_reading_is_null_and_a_lost_card_spares_the_others(self):
        self.add(power_error=NOT_SUPPORTED)
        self.add(read_error=GPU_IS_LOST)
        self.add()
        result = self.part("devices", "--json")
        devices = json.loads(result.stdout)["devices"]
        self.assertEqual([(d["index"], d["power_w"]) for d in devices], [(0, None), (2, 25)])
        self.assertIn("GPU 1: cannot reach the card: GPU is lost", result.stderr)

    def test_a_named_library_never_falls_back_to_the_systems(self):
        self.add()
        shutil.copy(self.env["PART_NVML_LIBRARY"], self.folder / "libnvidia-ml.so.1")
        self.env |= {"LD_LIBRARY_PATH": str(self.folder), "PART_NVML_LIBRARY": str(self.folder / "absent.so")}
        self.assertEqual(self.devices(), [])
        self.assertEqual(self.cards[0].calls, 0)

    def test_a_driver_mismatch_is_explained(self):
        self.env["STANDIN_NVML_INIT"] = "18"
        self.assertIn("reboot after a driver update", self.part("devices").stderr)

    def test_amd_power_comes_from_whichever_file_exists(self):
        for present, power_w in (
            ({"power1_input": 41500000}, 41.5),
            ({"power1_average": 9000000}, 9),
            ({}, None),
        ):
            files = {f"hwmon/hwmon0/{name}": text for name, text in (present | {"power1_cap": ""}).items()}
            self.assert_has(self.plain_amd(files), power_w=power_w, power_limit_w=None, utilization=None)

    def test_amd_metrics_fill_gaps_unless_unsupported_or_of_unknown_layout(self):
        device = self.plain_amd({"gpu_metrics": metrics(throttle=1 | 1 << 36)})
        self.assert_has(device, utilization=0.4, power_w=None, throttle_reasons=["power", "thermal"])
        self.assert_has(self.plain_amd({"gpu_metrics": metrics(activity=0xFFFF)}), utilization=None)
        self.assert_has(self.plain_amd({"gpu_metrics": metrics(revision=9)}), throttle_reasons=None)

    def test_amd_clock_falls_back_to_the_starred_level(self):
        self.assert_has(self.plain_amd({"pp_dpm_sclk": "S: 19Mhz *\n1: 800Mhz\n2: 2070Mhz"}), core_mhz=19)

    def test_what_cannot_be_set_comes_with_a_remedy(self):
        limits = {f"hwmon/hwmon0/power1_cap{end}": 95000000 for end in ("", "_min", "_max", "_default")}
        laptop = self.plain_amd(limits | {"power_dpm_force_performance_level": "auto"})
        self.assertIn("amdgpu.ppfeaturemask=0xfff7ffff", laptop["clock_control"]["reason"])
        self.assertIn("already as low", laptop["power_control"]["reason"])
        self.add(RDNA3, level=LOW)
        self.assertIn("write 'auto'", self.devices()[0]["clock_control"]["reason"])

    def test_intel_counters_that_stand_still_are_unknown(self):
        files = {"device/uevent": uevent("i915", "0000:0d:00.0"), "gt_act_freq_mhz": 600}
        files |= {"device/hwmon/hwmon0/energy1_input": 5000000, "gt/gt0/rc6_residency_ms": 6534}
        files |= {"gt/gt0/throttle_reason_status": 1, "gt/gt0/throttle_reason_pl1": 1}
        write_tree(self.sysfs / "class/drm/card13", files)
        device = self.devices()[0]
        self.assert_has(device, power_w=None, utilization=None, energy_j=5, throttle_reasons=["power"])

    def test_without_permission_the_remedy_is_sudo(self):
        card = self.add(RDNA3)
        for path in card.folder.rglob("p*"):
            path.chmod(0o555)
        (self.folder / "cards").chmod(0o666)
        self.env["LD_PRELOAD"] = shutil.copy(self.env["LD_PRELOAD"], self.folder)
        user = {"user": 65534} if os.geteuid() == 0 else {}
        part = shutil.copy(BUILD / "part", self.folder)
        self.assertIn("run PART with sudo", self.part("devices", executable=part, **user).stdout)
        result = self.part("run", "--fps", 60, "--apply", "--", "touch", "frames", executable=part, **user)
        self.assert_refused(result, 125, "no permission", "sudo")
        for path in card.folder.rglob("p*"):
            path.chmod(0o755)


class Selection(MachineTest):
    def indices(self, *words, **variables):
        self.env |= variables
        return [device["index"] for device in self.devices(*words)]

    def test_gpu_takes_a_number_an_id_a_prefix_or_an_address(self):
        _, second, amd = self.add(), self.add(), self.add(RDNA3)
        for name in ("1", second.id, second.id[:12], second.address, "00000000:02:00.0", "02:00.0"):
            self.assertEqual(self.indices("--gpu", name), [1], name)
        self.assertEqual(self.indices("--gpu", amd.id, "--gpu", "0"), [0, 2])

    def test_unknown_ambiguous_and_hidden_names_are_refused(self):
        self.add()
        self.add()
        self.assert_refused(self.part("devices", "--gpu", "7"), 2, "--gpu 7", "part devices")
        self.assert_refused(self.part("devices", "--gpu", "GPU-0"), 2, "fits 2 cards")
        self.env["CUDA_VISIBLE_DEVICES"] = "0"
        self.assert_refused(self.part("devices", "--gpu", "1"), 2, "CUDA_VISIBLE_DEVICES")

    def test_cards_that_are_not_selected_get_no_call(self):
        for kind in (1, 1, 1, RDNA3, RDNA3):
            self.add(kind)
        self.assertEqual(self.indices(CUDA_VISIBLE_DEVICES="2", ROCR_VISIBLE_DEVICES="1"), [2, 4])
        self.assertEqual([card.calls > 0 for card in self.cards], [False, False, True, False, True])

    def test_every_form_of_the_visibility_variables(self):
        _, second, _, amd = self.add(), self.add(), self.add(), self.add(RDNA3)
        write_tree(amd.folder, {"device/unique_id": "abc123"})
        forms = {"": [], "-1": [], "2,0": [0, 2], "0,-1,2": [0], second.id: [1], second.id[:12]: [1]}
        forms |= {"MIG" + second.id[3:]: [1], f"MIG-{second.id}/1/0": [1]}
        for value, expected in forms.items():
            self.assertEqual(
                self.indices(CUDA_VISIBLE_DEVICES=value, ROCR_VISIBLE_DEVICES=""), expected, value
            )
        self.assertEqual(self.indices(CUDA_VISIBLE_DEVICES="", ROCR_VISIBLE_DEVICES="GPU-abc123"), [3])

    def test_sleeping_cards_are_listed_but_not_woken(self):
        cards = [self.add(), self.add(), self.add(RDNA3), self.add(XE)]
        for card in (cards[0], cards[2], cards[3]):
            self.set_asleep(card)
        devices = self.devices()
        self.assertEqual([d["state"] for d in devices], ["asleep", "ready", "asleep", "asleep"])
        self.assertEqual([d["power_w"] for d in devices], [None, 25, None, None])
        self.assertEqual([card.calls > 0 for card in cards], [False, True, False, False])


if __name__ == "__main__":
    main()
