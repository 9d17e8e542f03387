"""Unmodified Vulkan programs under `part run --fps`, on Mesa's software driver and a private X server."""

import contextlib
import itertools
import json
import os
import re
import shutil
import signal
import statistics
from pathlib import Path

import machine
import xvfb
from lavapipe import LAYER as STANDIN_LAYER
from machine import BUILD, MachineTest

GAME = BUILD / "tests/vulkan_game"
CUBE = "vkcube", "--width", 64, "--height", 64
VALIDATION = {
    "VK_INSTANCE_LAYERS": "VK_LAYER_KHRONOS_validation",
    "VK_LAYER_ENABLES": "VK_VALIDATION_FEATURE_ENABLE_SYNCHRONIZATION_VALIDATION_EXT",
}


class LayerTest(MachineTest):
    @classmethod
    def setUpClass(cls):
        cls.display = cls.enterClassContext(xvfb.server())

    def setUp(self):
        super().setUp()
        self.env = xvfb.environment(self.env, self.display, self.folder)
        self.env["VULKAN_GAME_LOG"] = "frames"
        self.env["ASAN_OPTIONS"] += ":detect_leaks=0"  # lavapipe loses track of what LLVM allocates

    def tearDown(self):
        super().tearDown()
        self.assertNotRegex(self.output(), "Validation|VUID|ld.so|not a selected|second process")

    def play(self, fps=30, **options):
        return self.run_game("--", GAME, *(f"{name}={value}" for name, value in options.items()), fps=fps)

    def intervals_s(self, window=0):
        times = [time_s for time_s, shown in self.frames() if shown == window]
        return [later - earlier for earlier, later in itertools.pairwise(times)]

    def assert_paced(self, intervals_s, fps):
        self.assertGreater(statistics.median(intervals_s), 0.7 / fps)

    def test_vkcube_is_held_within_2_percent_of_30_fps(self):
        def is_held():  # a machine that stalls loses that time for good, so it may need another run
            summary = self.run_game("--", *CUBE, "--c", 120, fps=30)
            self.assertLess(summary["fps"], 30.6)
            return summary["fps"] > 29.4 and abs(summary["frames"] - 120) < 3

        self.wait_for(is_held, "30 fps", 90)
        self.assertGreater(self.summary()["duration_s"], 115 / 30)

    def test_a_recording_counts_frames_and_does_not_pace_them(self):
        self.add(machine.RDNA3)
        result = self.part("record", "--", GAME, "frames=300", "pause_s=1.2")  # outlasts the first heartbeat
        self.assertIn(int(re.search(r"drew (\d+) frames", result.stderr)[1]), range(200, 301))
        self.assertLess(min(self.intervals_s()), 0.01)  # one such frame in 300, however busy the machine
        self.assertNotIn("drew", self.part("record", "--no-hooks", "--out", "plain.csv", "--", GAME).stderr)

    def test_a_forked_child_lets_go_of_the_channel_and_leaves_the_parent_paced(self):
        process = self.start("--", GAME, "frames=40", "fork_s=600", "linger_s=600")
        self.wait_for(lambda: len(self.frames()) == 40, "all frames")
        self.assert_paced(self.intervals_s()[20:], 50)

        def count_mappings():
            count = 0
            for path in Path("/proc").glob("[0-9]*"):
                with contextlib.suppress(OSError):
                    if os.getpgid(int(path.name)) == process.pid and (path / "exe").resolve() == GAME:
                        count += "part-channel" in (path / "maps").read_text()
            return count

        self.wait_for(lambda: count_mappings() == 1, "the parent alone to hold the channel")

    def test_its_commands_end_before_a_busy_device_is_destroyed(self):
        self.env |= VALIDATION
        result = self.part("run", "--fps", 100, "--", GAME, "frames=5", "abandon=1")
        faults = set(re.findall(r"VUID-(vk\w+)", result.stdout + result.stderr))
        self.assertEqual(faults, {"vkDestroyDevice"})  # for the pool that the game itself leaves

    def test_gpu_time_is_told_from_the_cpus_and_from_waiting_for_the_display(self):
        for cause, submit2 in itertools.product(("gpu_s", "cpu_s", "display_s"), (0, 1)):
            with self.subTest(cause=cause, submit2=submit2):
                summary = self.play(fps=20, frames=8, submit2=submit2, **{cause: 0.12})
                self.assertEqual(summary["late_frames"] > 4, cause == "gpu_s", summary)

    def test_frames_are_still_timed_when_every_timestamp_has_been_used(self):
        self.assertLess(self.play(fps=20, frames=14, batches=150, cpu_s=0.12)["late_frames"], 6)

    def test_it_is_valid_with_several_windows_resizing_and_new_instances(self):
        self.env |= VALIDATION
        for submit2 in (0, 1):
            summary = self.play(frames=15, windows=2, resize_every=4, rounds=2, batches=60, submit2=submit2)
            self.assertAlmostEqual(summary["frames"], 30, delta=4)
        self.assert_paced(self.intervals_s(), 30)
        self.run_game("--", *CUBE, "--c", 10)

    def test_the_largest_window_is_the_one_that_is_paced(self):
        self.start("--", GAME, "frames=1e6", "windows=2", fps=10)

        def sleeps_follow_the_large_window():  # a stall hands the small one the lead for a while
            recent = list(itertools.pairwise(self.frames()))[-12:]
            return len(recent) == 12 and all((b[0] - a[0] > 0.05) == (b[1] == 1) for a, b in recent)

        self.wait_for(sleeps_follow_the_large_window, "the large window to be paced", 60)

    def test_a_frame_with_more_batches_than_timestamps_is_still_paced(self):
        self.env |= VALIDATION
        self.assertAlmostEqual(self.play(frames=10, batches=600)["frames"], 10, delta=2)
        self.assert_paced(self.intervals_s(), 30)

    def test_a_loading_screen_is_a_pause_and_not_a_late_frame(self):
        summary = self.play(fps=5, frames=6, pause_s=1.5)
        self.assertEqual(summary["late_frames"], 0)
        self.assertIn("paused", self.output())

    def test_a_simulated_card_is_found_and_paced_without_timestamps(self):
        """The stand-in card has no memory that timestamps could be read from."""
        self.add(machine.RDNA3)
        card = self.add(machine.RDNA3)
        (self.folder / "layer.json").write_text(
            json.dumps({"file_format_version": "1.1.0", "layer": STANDIN_LAYER})
        )
        self.env |= {"VK_LAYER_PATH": str(self.folder), "VK_INSTANCE_LAYERS": STANDIN_LAYER["name"]}
        self.env["STANDIN_VULKAN_0"] = "bus=2"
        summary = self.play(fps=10, frames=10, gpu_s=0.05)
        self.assertEqual([found["id"] for found in summary["gpus"]], [card.id])
        self.assertGreater(summary["gpus"][0]["latency_ms"], 45)
        self.assert_paced(self.intervals_s(), 10)

    def test_libpart_takes_over_and_no_frame_counts_twice(self):
        self.assertAlmostEqual(self.play(frames=40, libpart=1)["frames"], 40, delta=4)

    def test_the_game_gets_the_channel_from_a_launcher_that_has_stopped_drawing(self):
        script = f"""
            VULKAN_GAME_LOG=launcher '{GAME}' frames=3 linger_s=600 &
            until [ -s launcher ] && [ $(wc -l < launcher) = 3 ]; do sleep 0.05; done
            '{GAME}' frames=60 cpu_s=0.02; kill $!"""
        self.run_game("--", "sh", "-c", script, fps=20)
        self.assert_paced(self.intervals_s()[-15:], 20)

    def test_the_game_gets_the_channel_from_a_smaller_launcher_that_draws_on(self):
        script = f"""
            VULKAN_GAME_LOG=launcher '{GAME}' frames=1e6 cpu_s=0.02 &
            until [ -s launcher ]; do sleep 0.05; done
            '{GAME}' frames=15 side_px=64; kill $!"""
        self.run_game("--", "sh", "-c", script, fps=20)
        self.assert_paced(self.intervals_s(), 20)

    def test_a_second_program_waits_while_the_first_is_drawing(self):
        script = f"""
            '{GAME}' frames=1e6 &
            until [ -s frames ]; do sleep 0.05; done
            VULKAN_GAME_LOG= '{GAME}' frames=200 cpu_s=0.005; kill $!"""
        summary = self.run_game("--", "sh", "-c", script, fps=10)
        self.assertAlmostEqual(summary["frames"], len(self.frames()), delta=3)

    def test_the_program_runs_on_unpaced_when_the_governor_stops_or_dies(self):
        process = self.start("--", GAME, "frames=1e6", "cpu_s=0.005", fps=2)

        def wait_until(paced):
            seen = len(self.frames())
            self.wait_for(lambda: any((s > 0.4) == paced for s in self.intervals_s()[seen:]), f"{paced=}")

        wait_until(paced=True)
        for number, paced in (signal.SIGSTOP, False), (signal.SIGCONT, True), (signal.SIGKILL, False):
            process.send_signal(number)
            wait_until(paced)
        self.wait_for_frames(100)

    def test_with_no_governor_it_does_nothing(self):
        self.env |= {"XDG_DATA_DIRS": f"/usr/share:{BUILD}/hooks", "VK_LOADER_DEBUG": "layer"}
        for channel in ({}, {"PART_CHANNEL": f"part-test-{os.getpid()}-nobody"}):
            result = self.part(executable=GAME, env=self.env | channel)
            self.assertEqual(result.returncode, 0, result.stderr)
            self.assertRegex(result.stderr, "Inserted device layer.*VK_LAYER_PART_frames")
        self.assertEqual(len(self.frames()), 60)

    def test_it_stacks_with_mangohud(self):
        self.env |= {
            "MANGOHUD": "1",
            "MANGOHUD_CONFIG": "gpu_stats=0,cpu_stats=0",
            "VK_LOADER_DEBUG": "layer",
        }
        summary = self.run_game("--", *CUBE, "--c", 30, fps=20)
        self.assertRegex(self.output(), "Inserted device layer.*MANGOHUD")
        self.assertAlmostEqual(summary["frames"], 30, delta=5)
        self.assertLess(summary["fps"], 21)

    def test_opengl_on_vulkan_counts_once(self):
        self.env |= {
            "MESA_LOADER_DRIVER_OVERRIDE": "zink",
            "GALLIUM_DRIVER": "zink",
            "VK_LOADER_DEBUG": "layer",
        }
        process = self.start("--", "glxgears", "-geometry", "64x64", fps=10)
        self.wait_for(lambda: "frames in" in self.output(), "glxgears' own count", 60)
        process.terminate()
        process.wait()
        self.assertRegex(self.output(), "Inserted device layer.*VK_LAYER_PART_frames")
        own_fps = float(re.search(r"= +([\d.]+) FPS", self.output())[1])
        self.assertLess(max(own_fps, self.summary()["fps"]), 12)

    def test_no_hooks_leaves_the_environment_alone(self):
        plain = self.part("run", "--fps", 30, "--no-hooks", "--", "env", "-0").stdout.split("\0")[:-1]
        found = dict(line.split("=", 1) for line in plain)
        del found["PART_CHANNEL"]
        self.assertEqual(found, self.env)

    def test_the_users_own_lists_are_kept(self):
        def seen(name):
            return self.part("run", "--fps", 30, "--", "printenv", name).stdout.strip()

        self.assertEqual(seen("XDG_DATA_DIRS"), f"/usr/local/share:/usr/share:{BUILD}/hooks")
        self.env["XDG_DATA_DIRS"] = "/mine"
        self.assertEqual(seen("XDG_DATA_DIRS"), f"/mine:{BUILD}/hooks")
        self.assertEqual(seen("LD_PRELOAD").split(":")[-1], self.env["LD_PRELOAD"])

    def test_a_moved_build_needs_its_hooks_and_may_have_spaces_in_its_path(self):
        moved = self.folder / "my games"
        moved.mkdir()
        words = "run", "--fps", 30, "--summary", "summary.json", "--", GAME, "frames=10"
        result = self.part(*words, executable=shutil.copy(BUILD / "part", moved))
        self.assertEqual((result.returncode, self.summary()["frames"]), (0, 0))
        self.assertIn("has no readable libpart-vulkan.so", result.stderr)
        shutil.copytree(BUILD / "hooks", moved / "hooks", symlinks=True)
        result = self.part(*words, executable=moved / "part")
        self.assertGreater(self.summary()["frames"], 5)
        self.assertNotIn("ld.so", result.stderr)


if __name__ == "__main__":
    machine.main()
