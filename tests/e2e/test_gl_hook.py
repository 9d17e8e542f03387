"""The OpenGL hook: in real programs on Mesa under Xvfb, and on a stand-in libGL with a simulated GPU."""

import csv
import json
import mmap
import os
import platform
import socket
import statistics
import struct
import subprocess
import sys
import unittest
from itertools import pairwise
from pathlib import Path

import xvfb
from machine import BUILD, MachineTest, main

HOOK = BUILD / "hooks" / platform.machine() / "libpart-gl.so"
GL_GAME, GL_GAME_32 = BUILD / "tests/gl-game", BUILD / "tests/gl-game-32"
PROGRAM = sys.executable, Path(__file__).with_name("gl_program.py")
GEARS = "glxgears", "-geometry", "32x32"
STANDIN_GPU = "GPU-00010203-0405-0607-0809-0a0b0c0d0e0f"

# Where things are in channel_memory, on 32 bits as on 64.
PERIOD_AT, FRAME_COUNT_AT, NAMES_AT, FRAMES_AT, FRAME_BYTES = 16, 580, 584, 2120, 152

needs_32_bits = unittest.skipUnless(platform.machine() == "x86_64" and GL_GAME_32.exists(), "no gcc-multilib")


class HookTest(MachineTest):
    def setUp(self):
        super().setUp()
        self.env.pop("LD_PRELOAD")

    def run_alone(self, *command, **variables):
        """With the hook, but no governor."""
        env = self.env | {"LD_PRELOAD": str(HOOK)} | variables
        words = list(map(str, command))
        result = subprocess.run(
            words, env=env, cwd=self.folder, capture_output=True, timeout=120, check=False
        )
        self.assertEqual((result.returncode, result.stderr), (0, b""))

    def reported(self, *command, **variables):
        """Plays a governor that asks for 50 fps. Returns the GPU's name and each frame's milliseconds."""
        channel = f"part-test-{self.folder.name}"
        env = self.env | {"LD_PRELOAD": f"{BUILD}/hooks/$PLATFORM/{HOOK.name}", "PART_CHANNEL": channel}
        with (
            socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET) as listener,
            open(os.memfd_create("channel"), "r+b") as file,
        ):
            file.truncate(FRAMES_AT + 2048 * FRAME_BYTES + 64)
            memory = mmap.mmap(file.fileno(), 0)
            struct.pack_into("q", memory, 0, 2**62)  # a heartbeat that stays fresh
            struct.pack_into("d", memory, PERIOD_AT, 0.02)
            listener.bind(f"\0{channel}-hook")
            listener.listen()
            listener.settimeout(60)
            process = subprocess.Popen(list(map(str, command)), env=env | variables, cwd=self.folder)
            self.addCleanup(process.kill)
            with listener.accept()[0] as client:
                client.recv(64)
                socket.send_fds(client, [b"\0"], [file.fileno()])
                self.assertEqual(process.wait(120), 0)
        (count,) = struct.unpack_from("I", memory, FRAME_COUNT_AT)
        frames = [struct.unpack_from("3d32f", memory, FRAMES_AT + i * FRAME_BYTES) for i in range(count)]
        name = memory[NAMES_AT : NAMES_AT + 96].rstrip(b"\0").decode()
        return name, [1e3 * (frame[19] or frame[2] - frame[1]) for frame in frames]

    def assert_paced(self, *command, fps=50, frames=25):
        """Each frame is counted once, and they take at least their time."""
        (self.folder / "frames").unlink(missing_ok=True)
        summary = self.run_game("--", *command, fps=fps)
        self.assertTrue(frames / 2 <= summary["frames"] < 1.5 * frames, summary)
        self.assertEqual(len(self.frames()), frames)
        self.assertGreater(self.frames()[-1][0] - self.frames()[0][0], frames / fps / 2)


class StandIn(HookTest):
    def assert_gpu_ms(self, expected_ms, *steps, game=GL_GAME, **variables):
        name, times_ms = self.reported(game, 20, *steps, **variables)
        self.assertEqual(name, STANDIN_GPU)
        self.assertAlmostEqual(statistics.median(times_ms), expected_ms, delta=0.01)

    def test_a_cpu_bound_frame_is_told_from_a_gpu_bound_one(self):
        self.assert_gpu_ms(2, "gpu:1", "cpu:25", "gpu:1", "swap")
        self.assert_gpu_ms(25, "gpu:25", "cpu:2", "swap")

    def test_the_gpus_idle_time_after_a_flush_is_left_out(self):
        self.assert_gpu_ms(6, "gpu:1", "flush", "cpu:5", "gpu:2", "finish", "cpu:5", "gpu:3", "swap")
        self.assert_gpu_ms(3, "gpu:3", "swap", "release", "cpu:10", "bind")

    def test_no_work_is_lost_among_many_flushes(self):
        _, times_ms = self.reported(GL_GAME, 20, *["gpu:0.1", "flush"] * 100, "swap")
        self.assertGreater(statistics.median(times_ms), 9.99)

    def test_a_second_window_adds_gpu_time_but_no_frames(self):
        self.assert_gpu_ms(5, "gpu:2", "swap", "gpu:3", "swap2")
        self.assert_paced(GL_GAME, 25, "swap", "swap2")

    def test_opengl_es_is_timed_through_its_extension(self):
        extensions = "GL_EXT_disjoint_timer_query GL_EXT_memory_object"
        steps = "gpu:4", "cpu:8", "swap"
        self.assert_gpu_ms(4, *steps, STANDIN_GL_VERSION="OpenGL ES 2.0", STANDIN_GL_EXTENSIONS=extensions)

    def test_without_sound_timestamps_the_whole_frame_counts(self):
        for variables in {"STANDIN_GL_EXTENSIONS": ""}, {"STANDIN_GL_JUMP": "1"}:
            with self.subTest(variables):
                _, times_ms = self.reported(GL_GAME, 20, "gpu:1", "cpu:8", "swap", **variables)
                self.assertTrue(7 < statistics.median(times_ms) < 60_000, times_ms)

    def test_the_governor_hears_which_card_took_how_long(self):
        card = self.add()
        self.env["STANDIN_GL_UUID"] = card.id.removeprefix("GPU-").replace("-", "")
        self.run_game("--trace", "trace.csv", "--", GL_GAME, 60, "gpu:6", "cpu:12", "look-up")
        rows = list(csv.DictReader((self.folder / "trace.csv").read_text().splitlines()[1:]))
        times_ms = [float(row["latency_ms"]) for row in rows if row["latency_ms"] and row["gpu"] == card.id]
        self.assertAlmostEqual(statistics.median(times_ms), 6, delta=0.1)

    @needs_32_bits
    def test_a_32_bit_program(self):
        self.assert_gpu_ms(3, "gpu:3", "cpu:9", "swap", game=GL_GAME_32)
        self.assert_paced("sh", "-c", f"{GL_GAME_32} 25 look-up; true")

    @needs_32_bits
    def test_the_layers_manifest_leads_a_32_bit_program_to_a_library_that_it_can_load(self):
        folder = BUILD / "hooks/vulkan/implicit_layer.d"
        library = json.loads((folder / "part.json").read_text())["layer"]["library_path"]
        self.run_alone(GL_GAME_32, 1, LD_PRELOAD=f"{folder}/{library}")

    def test_with_no_governor_nothing_is_paced(self):
        for variables in {}, {"PART_CHANNEL": f"part-test-{self.folder.name}"}:
            self.run_alone(GL_GAME, 20_000, "flush", "swap", "look-up", **variables)

    def test_the_program_outlives_its_governor(self):
        process = self.start("--", GL_GAME, 20_000, "swap", fps=20)
        self.wait_for_frames(10)
        self.assertLess(len(self.frames()), 20_000)
        process.kill()
        self.wait_for(lambda: len(self.frames()) == 20_000, "the rest, unpaced", 60)

    def test_a_thread_that_is_cancelled_in_a_swap_holds_up_no_other(self):
        self.assert_paced("timeout", 30, GL_GAME, 25, "cancel", "swap")

    def test_a_child_that_is_forked_while_another_thread_is_in_the_hook_can_use_it(self):
        self.run_game("--", GL_GAME, 20, "swap", "fork", fps=200)

    def test_a_new_context_at_an_old_address_gets_none_of_the_old_queries(self):
        self.assert_paced(GL_GAME, 25, "swap", "release", "replace", "bind")

    def test_a_swap_within_a_swap_counts_once(self):
        _, times_ms = self.reported(GL_GAME, 20, "gpu:1", "look-up", STANDIN_GL_LAYERED="1")
        self.assertIn(len(times_ms), range(10, 21))

    def test_a_lost_context_gives_no_gpu_times(self):
        _, times_ms = self.reported(GL_GAME, 20, "gpu:4", "cpu:8", "swap", STANDIN_GL_LOST_AT="10")
        self.assertGreater(len(times_ms), 12)
        self.assertGreater(min(times_ms), 3.9)

    def test_a_program_without_opengl_finds_none(self):
        probe = "import ctypes; assert not hasattr(ctypes.CDLL(None), 'eglGetProcAddress')"
        self.run_alone(sys.executable, "-c", probe)
        self.run_game("--", sys.executable, "-c", probe)

    def test_a_plugin_with_a_private_libgl_keeps_its_lookups(self):
        library = f"ctypes.CDLL('{BUILD}/tests/libstandin-gl.so')"
        self.run_game(
            "--", sys.executable, "-c", f"import ctypes; assert {library}.standin_lookups_are_right() & 1"
        )

    def test_it_needs_only_libc(self):
        text = subprocess.run(["readelf", "-d", HOOK], capture_output=True, text=True, check=True).stdout
        self.assertEqual(
            [line.split()[-1] for line in text.splitlines() if "NEEDED" in line], ["[libc.so.6]"]
        )


class Mesa(HookTest):
    @classmethod
    def setUpClass(cls):
        cls.display = cls.enterClassContext(xvfb.server())

    def setUp(self):
        super().setUp()
        self.env = xvfb.environment(self.env, self.display, self.folder)

    def pictures_s(self):
        """When the X server was sent each picture, by a probe that knows nothing of the hook."""
        path = self.folder / "presents"
        data = path.read_bytes() if path.exists() else b""
        return struct.unpack_from(f"{len(data) // 8}d", data)

    def assert_held_at_30_fps(self, *command, window=30):
        """Waits for a stretch that is on time, since a loaded machine can hold any program back."""
        (self.folder / "presents").unlink(missing_ok=True)
        self.env["LD_PRELOAD"] = f"{self.env.get('LD_PRELOAD', '')}:{BUILD}/libbench-present-probe.so"
        process = self.start("--", *command, fps=30)

        def is_held():
            times_s = self.pictures_s()[-window - 1 :]
            return len(times_s) > window and abs(window / (times_s[-1] - times_s[0]) / 30 - 1) < 0.02

        self.wait_for(is_held, "30 fps", 60)
        self.end(process)
        times_s = self.pictures_s()
        self.assertLess(len(times_s), 1.02 * 30 * (times_s[-1] - times_s[0]) + 10)

    def test_glxgears_is_held_within_2_percent_of_30_fps(self):
        self.assert_held_at_30_fps(*GEARS, window=90)

    def test_a_program_linked_to_egl_is_too(self):
        self.assert_held_at_30_fps("es2gears_x11")

    def test_it_stacks_with_mangohud_in_either_order(self):
        self.env["MANGOHUD_CONFIG"] = "no_display"
        mangohud = next(Path("/usr/lib").glob(f"{platform.machine()}-*/mangohud"))
        # From outside it enters `part` too, where its dlsym would crash AddressSanitizer.
        outside = f"{mangohud}/libMangoHud.so"
        self.env["ASAN_OPTIONS"] += ":detect_leaks=0"
        for preloaded, launcher in ("", ("mangohud", "--dlsym")), (outside, ()):
            with self.subTest(launcher):
                self.env["LD_PRELOAD"] = preloaded
                self.assert_paced(*launcher, *PROGRAM, "glx", 25)
                self.assert_held_at_30_fps(*launcher, *GEARS)

    def test_mangohud_still_sees_every_frame(self):
        self.env["MANGOHUD_CONFIG"] = "no_display,fps_limit=25"
        self.run_game("--", "mangohud", "--dlsym", *PROGRAM, "glx", 15, fps=500)
        self.assertGreater(self.frames()[-1][0] - self.frames()[0][0], 0.4)

    def test_programs_that_use_dlopen_are_paced_and_undisturbed(self):
        for kind in "glx", "core", "es", "damage":
            with self.subTest(kind):
                self.assert_paced(*PROGRAM, kind, 25)

    def test_old_opengl_keeps_its_query_names_and_display_lists(self):
        for option in "own_names=1", "lists=1":
            with self.subTest(option):
                self.assert_paced(*PROGRAM, "glx", 25, option)

    def test_they_are_undisturbed_with_no_governor(self):
        self.run_alone(*PROGRAM, "glx", 10)
        self.run_alone(*PROGRAM, "es", 10, PART_CHANNEL=f"part-test-{self.folder.name}")

    def test_contexts_come_and_go_in_resized_windows_on_several_threads(self):
        for kind in "glx", "es":
            with self.subTest(kind):
                self.assert_paced(*PROGRAM, kind, 10, "lives=4", frames=40)
                self.run_game("--", *PROGRAM, kind, 10, "lives=3", "threads=3", fps=200)

    def test_a_cpu_bound_frame_is_told_from_a_gpu_bound_one(self):
        for kind in "glx", "core", "es":
            with self.subTest(kind):
                name, times_ms = self.reported(*PROGRAM, kind, 12, "sleep_ms=50")
                self.assertEqual(name, "cpu")
                self.assertLess(min(times_ms[2:]), 45)  # the whole frame could never be
        (self.folder / "frames").unlink()
        _, times_ms = self.reported(*PROGRAM, "glx", 12, "side_px=512", "layers=100")
        shortest_ms = 1e3 * min(b[0] - a[0] for a, b in pairwise(self.frames()))
        self.assertGreater(max(times_ms[2:]), shortest_ms / 3)


if __name__ == "__main__":
    main()
