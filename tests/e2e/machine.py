"""A stand-in machine for one test: its cards, its sysfs tree, and the real `part` run against them."""

import contextlib
import ctypes
import json
import mmap
import os
import random
import re
import signal
import subprocess
import sys
import tempfile
import time
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("PART_BUILD", ROOT / "build")).resolve()
GAME, JOB = BUILD / "tests/game", BUILD / "tests/job"
NVIDIA, RDNA3, RDNA4, POLARIS, APU, I915, XE = range(1, 8)
AUTO, MANUAL, LOW = range(3)
COMPUTE, GRAPHICS, ROCM, OPEN_ONLY = range(4)
NOT_SUPPORTED, NO_PERMISSION, GPU_IS_LOST = 3, 4, 15
SLOTS = 16
POLARIS_MHZ = [300, 600, 900, 1050, 1150, 1230, 1300, 1366]
POLARIS_MV = [750, 760, 850, 900, 950, 1000, 1040, 1070]


def card_fields():
    header = (ROOT / "tests/standin/machine.h").read_text()
    body = header.split("BEGIN FIELDS */")[1].split("/* END FIELDS")[0].replace("double", "")
    found = re.findall(r"(\w+)(?:\[(\d+)\])?", body)
    return [(name, ctypes.c_double * int(size) if size else ctypes.c_double) for name, size in found]


class Card(ctypes.Structure):
    _fields_ = card_fields()

    def settings(self):
        clocks = (self.ceiling_mhz, self.boost_mhz, self.level, self.mask_top, self.memory_ceiling_mhz)
        return self.cap_w, clocks, list(self.level_mhz), list(self.level_mv), self.undervolt_mv

    def changed(self):
        return self.settings() != self.original


def write_tree(folder, files):
    for name, content in files.items():
        path = folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else f"{content}\n".encode())


def uevent(driver, address, pci_id="1002:744C"):
    return f"DRIVER={driver}\nPCI_ID={pci_id}\nPCI_SLOT_NAME={address}"


def amd_files(card):
    live = ["gpu_busy_percent", "power_dpm_force_performance_level", "pp_dpm_sclk", "pp_od_clk_voltage"]
    hwmon = {"power1_average": "", "freq1_input": "", "temp1_input": 51000, "temp1_label": "edge"}
    if card.memory_w:
        live.append("pp_dpm_mclk")
        hwmon["freq2_input"] = ""
    if card.kind != APU:
        limits = {"min": card.cap_min_w, "max": card.cap_max_w, "default": card.cap_default_w}
        hwmon |= {"power1_cap": ""} | {f"power1_cap_{key}": int(w * 1e6) for key, w in limits.items()}
    files = dict.fromkeys(live, "") | {f"hwmon/hwmon3/{name}": text for name, text in hwmon.items()}
    return {f"device/{name}": text for name, text in files.items()}


def intel_files(card):
    top = int(card.top_mhz)
    files = {"device/hwmon/hwmon1/energy1_input": "", "device/hwmon/hwmon1/power1_max": ""}
    if card.kind == I915:
        clocks = {"min": 300, "RPn": 300, "RP0": top, "max": "", "boost": "", "act": ""}
        return files | {f"gt_{k}_freq_mhz": v for k, v in clocks.items()} | {"gt/gt0/rc6_residency_ms": ""}
    clocks = {"min": 300, "rpn": 300, "rp0": top, "max": "", "act": ""}
    files |= {f"device/tile0/gt0/freq0/{k}_freq": v for k, v in clocks.items()}
    return files | {"device/tile0/gt0/gtidle/idle_residency_ms": ""}


class MachineTest(unittest.TestCase):
    """Every command gets this machine's driver paths, so none can reach a real card."""

    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory())).resolve()
        self.folder.chmod(0o777)
        with open(self.folder / "cards", "w+b") as file:
            file.truncate(SLOTS * ctypes.sizeof(Card))
            self.memory = mmap.mmap(file.fileno(), 0)
        (self.folder / "cards").chmod(0o666)
        self.cards = []
        self.sysfs, self.state = self.folder / "sys", self.folder / "state"
        self.sysfs.mkdir()
        foreign = ("PART_", "SUDO_", "CUDA_", "ROCR_", "HIP_")
        self.env = {k: v for k, v in os.environ.items() if not k.startswith(foreign)} | {
            "STANDIN_DIR": str(self.folder),
            "PART_SYSFS_ROOT": str(self.sysfs),
            "PART_STATE_DIR": str(self.state),
            "PART_SOCKET": str(self.folder / "socket"),
            "XDG_CONFIG_HOME": str(self.folder / "config"),
            "PART_NVML_LIBRARY": str(BUILD / "tests/libstandin-nvml.so"),
            "LD_PRELOAD": str(BUILD / "tests/libstandin-sysfs.so"),
            "ASAN_OPTIONS": "verify_asan_link_order=0",
        }

    def tearDown(self):
        self.assertNotRegex(self.output(), "Sanitizer|runtime error")
        self.assertEqual([card.unjournaled_writes for card in self.cards], [0] * len(self.cards))

    def add(self, kind=NVIDIA, **fields):
        """Adds a card. NVIDIA's must come first. At speed 1 and full clock, 10 ms of work takes 10 ms.

        It offers lower memory clocks only if `memory_w`, the memory's part of its busy power, is given."""
        index = len(self.cards)
        card = Card.from_buffer(self.memory, index * ctypes.sizeof(Card))
        values = {"kind": kind, "serial": random.getrandbits(40), "speed": 1, "top_mhz": 1950, "knee": 0.7}
        values |= {"busy_w": 290, "idle_w": 25, "delay_s": 0.05, "counter_scale": 1, "mask_top": 7}
        values |= {"cap_min_w": 100, "cap_max_w": 350, "cap_default_w": 300, "cap_w": 300}
        values |= {"memory_top_mhz": 9751 if kind == NVIDIA else 1249}
        values |= {
            RDNA3: {"ceiling_mhz": 1950, "cap_min_w": 270, "undervolt_mv": -80},
            RDNA4: {"top_mhz": 2900, "cap_min_w": 0, "undervolt_mv": -50},
            POLARIS: {"top_mhz": 1366, "cap_min_w": 0},
            APU: {"ceiling_mhz": 1950, "cap_w": 0},
            I915: {"ceiling_mhz": 1950, "boost_mhz": 1950},
            XE: {"ceiling_mhz": 1950},
        }.get(kind, {})
        for name, value in (values | fields).items():
            self.assertTrue(hasattr(card, name), name)
            setattr(card, name, value)
        card.staged_mhz = card.ceiling_mhz
        card.level_mhz[:] = card.staged_level_mhz[:] = POLARIS_MHZ
        card.level_mv[:] = card.staged_level_mv[:] = POLARIS_MV
        card.index, card.address, card.original = index, f"0000:{index + 1:02x}:00.0", card.settings()
        card.id = card.address
        card.folder = self.sysfs / f"class/drm/card{index}"
        driver = {NVIDIA: "nvidia", I915: "i915", XE: "xe"}.get(kind, "amdgpu")
        files = {"device/uevent": uevent(driver, card.address), "device/power/runtime_status": "active"}
        if kind == NVIDIA:
            card.id = f"GPU-{index + 1:08x}-0000-4000-8000-{int(card.serial):012x}"
        else:
            files |= amd_files(card) if driver == "amdgpu" else intel_files(card)
        write_tree(card.folder, files)
        card.named = f"{index}={card.id}"
        self.cards.append(card)
        return card

    def set_asleep(self, card, asleep=True):
        write_tree(card.folder, {"device/power/runtime_status": "suspended" if asleep else "active"})

    def part(self, *words, **options):
        command = [options.pop("executable", BUILD / "part"), *map(str, words)]
        options = {"env": self.env, "cwd": self.folder, "capture_output": True, "text": True} | options
        options.setdefault("timeout", 120)
        result = subprocess.run(command, stdin=subprocess.DEVNULL, check=False, **options)
        self.assertNotRegex(result.stderr, "Sanitizer|runtime error")
        return result

    def devices(self, *words):
        result = self.part("devices", "--json", *words)
        self.assertEqual(result.returncode, 0, result.stderr)
        return json.loads(result.stdout)["devices"]

    def assert_refused(self, result, status, *phrases):
        """One line, naming the cause, with nothing started or changed."""
        self.assertEqual(result.returncode, status, result.stderr)
        self.assertEqual(len(result.stderr.splitlines()), 1, result.stderr)
        for phrase in phrases:
            self.assertIn(phrase, result.stderr)
        self.assertFalse((self.folder / "frames").exists())

    def start(self, *words, fps=50, stderr=None):
        return self.launch("run", "--fps", fps, "--summary", "summary.json", *words, stderr=stderr)

    def launch(self, *words, stderr=None):
        """Starts `part` in a session of its own, with its signals at their defaults."""
        command = [BUILD / "part", *map(str, words)]

        def reset_signals():
            for number in (signal.SIGINT, signal.SIGQUIT, signal.SIGHUP, signal.SIGTSTP):
                signal.signal(number, signal.SIG_DFL)

        with open(self.folder / "output", "ab") as output:
            process = subprocess.Popen(
                command,
                env=self.env,
                cwd=self.folder,
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=stderr or output,
                start_new_session=True,
                preexec_fn=reset_signals,  # noqa: PLW1509
            )
        self.addCleanup(self.end, process)
        return process

    def end(self, process):
        """Kills the job, and waits for its guardian to leave."""
        guardians = self.guardians(process)
        with contextlib.suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()
        self.wait_for(lambda: not set(guardians) & set(self.guardians(process)), "the guardian's exit")

    def guardians(self, process):
        """The guardians that this test's own run has started."""
        found = []
        for path in Path("/proc").glob("[0-9]*"):
            with contextlib.suppress(OSError):
                words = (path / "cmdline").read_bytes().decode(errors="replace").split("\0")
                own = ["part-guardian", "guardian", str(self.state)]
                if words[:3] == own and words[4] == str(process.pid):
                    found.append(int(path.name))
        return found

    def start_governing(self, *flags, cards=None, game=(), phases=("5000:10",)):
        """Starts a long, light job with --apply, and waits until it has changed each card."""
        cards = cards or self.cards
        process = self.start("--apply", *flags, "--", GAME, *game, *[c.named for c in cards], "--", *phases)
        self.wait_for(lambda: all(card.changed() for card in cards), "a first change")
        return process

    def run_game(self, *words, fps=50):
        """Runs to the end; returns the summary."""
        process = self.start(*words, fps=fps)
        self.assertEqual(process.wait(120), 0, self.output())
        return self.summary()

    def summary(self):
        return json.loads((self.folder / "summary.json").read_text())

    def output(self):
        path = self.folder / "output"
        return path.read_text() if path.exists() else ""

    def frames(self):
        """Start, GPU seconds and shares of each finished frame."""
        path = self.folder / "frames"
        lines = path.read_text().split("\n")[:-1] if path.exists() else []
        return [[float(word) for word in line.split()] for line in lines]

    def writes(self, card, what=""):
        """(time, the rest) of each write to the card that starts with `what`."""
        path = self.folder / "writes"
        rows = [line.split(" ", 2) for line in (path.read_text().splitlines() if path.exists() else [])]
        own = [(float(at), text) for at, index, text in rows if int(index) == card.index]
        return [(at, text[len(what) :].strip()) for at, text in own if text.startswith(what)]

    def values(self, card, what):
        return [float(text.split()[-1]) for _, text in self.writes(card, what)]

    def journal(self):
        return sorted(self.state.glob("journal/*.json"))

    def wait_for(self, condition, what, seconds=20):
        deadline = time.monotonic() + seconds
        while not condition():
            self.assertLess(time.monotonic(), deadline, f"waited in vain for {what}\n{self.output()[-2000:]}")
            time.sleep(0.01)

    def wait_for_frames(self, count):
        goal = len(self.frames()) + count
        self.wait_for(lambda: len(self.frames()) >= goal, f"{count} more frames", 40)

    def wait_for_restore(self):
        self.wait_for(lambda: not any(card.changed() for card in self.cards), "the owner's settings")

    def assert_restored(self):
        self.assertEqual([c.settings() for c in self.cards], [c.original for c in self.cards], self.output())
        self.assertEqual(self.journal(), [])


def main():
    """Like unittest.main, but a skip is said aloud, and is a failure in CI."""
    result = unittest.main(exit=False, verbosity=2).result
    for test, reason in result.skipped:
        print(f"SKIPPED {test}: {reason}")
    if not result.wasSuccessful() or (result.skipped and os.environ.get("CI")):
        sys.exit(1)
    sys.exit(77 if len(result.skipped) >= result.testsRun else 0)
