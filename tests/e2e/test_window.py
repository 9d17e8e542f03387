"""part-render's window on a private X server, driven by xdotool."""

import os
import re
import signal
import statistics
import struct
import subprocess
import tempfile
import time
from pathlib import Path

import machine
from lavapipe import NVIDIA_DRIVER, environment, needs_lavapipe
from rendering import RENDERER, Picture, RenderingTest

SCREEN_WIDTH_PX, SCREEN_HEIGHT_PX = 800, 600
HOLD_S = 0.4

# A glowing square in the dark, straight ahead of the camera, with z up.
SQUARE_SCENE = """scene.camera.lookat = 0 {distance} 0 0 0 0
scene.materials.glow.kd = 0 0 0
scene.materials.glow.emission = 1 1 1
scene.objects.square.material = glow
scene.objects.square.ply = square.ply
"""
SQUARE_MESH = """ply
format ascii 1.0
element vertex 4
property float x
property float y
property float z
element face 1
property list uchar uint vertex_indices
end_header
-{half} 0 -{half}
-{half} 0 {half}
{half} 0 {half}
{half} 0 -{half}
4 0 1 2 3
"""


class Square:
    """Where the square is in a picture: its centre, rightwards and upwards of the middle, and its area."""

    def __init__(self, picture):
        self.area_px = self.right_px = self.up_px = 0
        total = picture.mean()[0] * picture.width * picture.height
        for y in range(picture.height):
            for x in range(picture.width):
                lit = picture.pixel(x, y)[0]
                self.area_px += lit
                self.right_px += lit / total * (x + 0.5 - picture.width / 2)
                self.up_px -= lit / total * (y + 0.5 - picture.height / 2)


def hold(*keys):
    return "keydown", *keys, "sleep", HOLD_S, "keyup", *keys


def wheel(steps):
    return "click", "--repeat", abs(steps), "--delay", 1, 4 if steps > 0 else 5


class WindowTest(RenderingTest):
    DEFAULTS = ("--size", "64x48", "--threads", 1)

    @classmethod
    def setUpClass(cls):
        cls.screen_folder = Path(cls.enterClassContext(tempfile.TemporaryDirectory()))
        screen = ["-screen", "0", f"{SCREEN_WIDTH_PX}x{SCREEN_HEIGHT_PX}x24", "-fbdir", cls.screen_folder]
        command = ["Xvfb", "-displayfd", "1", "-nolisten", "tcp", "-noreset", "-nocursor", *screen]
        server = cls.enterClassContext(
            subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL)
        )
        cls.addClassCleanup(server.terminate)
        cls.display = f":{int(server.stdout.readline())}"

    def setUp(self):
        super().setUp()
        desktop = ("SDL_", "WAYLAND_", "XDG_", "XMODIFIERS")
        self.env = {name: value for name, value in self.env.items() if not name.startswith(desktop)}
        no_bus = f"unix:path={self.folder}/nowhere"
        self.env |= {
            "DISPLAY": self.display,
            "DBUS_SESSION_BUS_ADDRESS": no_bus,
            "DBUS_SYSTEM_BUS_ADDRESS": no_bus,
        }
        # OpenGL would reach for a real GPU, or else take long to start.
        self.env |= {"SDL_RENDER_DRIVER": "software", "SDL_FRAMEBUFFER_ACCELERATION": "0"}
        self.write_square(1)

    def write_square(self, scale):
        (self.folder / "square.scn").write_text(SQUARE_SCENE.format(distance=10 * scale))
        (self.folder / "square.ply").write_text(SQUARE_MESH.format(half=scale))

    def xdotool(self, *words):
        command = ["xdotool", *map(str, words)]
        return subprocess.run(
            command, env=self.env, capture_output=True, text=True, check=False
        ).stdout.strip()

    def wait_for(self, look, what):
        deadline = time.monotonic() + 300  # lavapipe may first have to compile the shaders
        while not (found := look()):
            self.assertIsNone(self.process.poll(), f"it ended before {what}")
            self.assertLess(time.monotonic(), deadline, f"waited in vain for {what}")
            time.sleep(0.02)
        return found

    def wait_for_title(self, pattern):
        return self.wait_for(lambda: re.search(pattern, self.xdotool("getwindowname", self.window)), pattern)

    def open(self, *arguments):
        words = (*self.DEFAULTS, "--window", "--quiet", "--output", "view.pfm", *arguments)
        self.process = self.enterContext(
            subprocess.Popen(
                [RENDERER, *map(str, words)],
                cwd=self.folder,
                env=self.env,
                stderr=subprocess.PIPE,
                text=True,
                preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),  # noqa: PLW1509
            )
        )
        self.addCleanup(self.process.kill)
        self.window = self.wait_for(lambda: self.xdotool("search", "--name", "[0-9] fps"), "a window")
        self.xdotool(
            "windowmove", self.window, 0, 0, "windowfocus", "--sync", self.window, "mousemove", 200, 200
        )

    def close(self, key="q"):
        self.xdotool("key", key)
        _, said = self.process.communicate(timeout=60)
        self.assertEqual((self.process.returncode, said), (0, ""), said)
        return Picture(self.folder / "view.pfm")

    def fly(self, *actions):
        self.open("square.scn")
        self.xdotool(*actions)
        self.wait_for_title("flying.*averaged")
        return Square(self.close())

    def screen_is_lit(self, xs, ys):
        """For each pixel, from the XWD file that the server draws in."""
        data = (self.screen_folder / "Xvfb_screen0").read_bytes()
        header = struct.unpack_from(">20I", data)
        first = header[0] + 12 * header[19]
        return [data[first + 4 * (y * SCREEN_WIDTH_PX + x) + 1] > 128 for y in ys for x in xs]

    def test_keys_move_the_camera(self):
        resting = Square(self.picture("square.scn"))
        for keys, sign in ("d e w", 1), ("a c s", -1), ("Right Prior Up", 1), ("Left Next Down", -1):
            with self.subTest(keys):
                square = self.fly(*hold(*keys.split()))
                self.assertLess(sign * square.right_px, -1)
                self.assertLess(sign * square.up_px, -1)
                self.assertGreater(sign * (square.area_px / resting.area_px - 1), 0.03)

    def test_the_speed_suits_the_scene_and_follows_shift_and_the_wheel(self):
        speed_px_per_s = 19.3  # a quarter of the square's distance
        for scale, actions, factor in (
            (1000, hold("a"), 1),
            (0.01, (*wheel(-9), "keydown", "shift", *hold("a"), "keyup", "shift"), 4 * 1.25**-9),
            (1, (*wheel(-9), *hold("a")), 1.25**-9),
            (1, (*wheel(-9), *wheel(8), *hold("a")), 1.25**-1),
        ):
            with self.subTest(actions):
                self.write_square(scale)
                self.open("square.scn")
                start_s = time.monotonic()
                self.xdotool(*actions)
                self.wait_for_title("flying.*averaged")
                longest_s = time.monotonic() - start_s
                held_s = Square(self.close()).right_px / (speed_px_per_s * factor)
                self.assertTrue(HOLD_S / 2 < held_s < longest_s, (held_s, longest_s))

    def test_dragging_turns_the_camera_and_moving_the_mouse_does_not(self):
        square = self.fly(
            "mousemove", 300, 100, "sleep", 0.1, "mousedown", 1, "mousemove", 380, 140, "mouseup", 1
        )
        self.assertAlmostEqual(square.right_px, -12.3, delta=0.5)  # 9 degrees
        self.assertAlmostEqual(square.up_px, 6.1, delta=0.5)

    def test_r_returns_to_the_path(self):
        self.open("square.scn")
        self.xdotool(*hold("d"))
        self.wait_for_title("flying")
        self.xdotool("key", "r")
        self.wait_for_title(r"unknown \| \d+ frames averaged")
        self.assertAlmostEqual(Square(self.close("Escape")).right_px, 0, delta=0.1)

    def test_space_pauses_the_path(self):
        self.open("square.scn", "--orbit", 100)
        self.wait_for_title(r"^square.scn \| [\d.]+ fps \| power unknown$")
        self.xdotool("key", "space")
        self.wait_for_title(r"paused \| \d+ frames averaged")
        self.xdotool("key", "space")
        self.wait_for_title("power unknown$")

    def test_a_resting_camera_gives_the_mean_of_its_frames(self):
        still = "courtyard", "--camera", 0, "--size", "16x12", "--spp", 1, "--frames", 5
        self.render(*still, "--output", "%04d.pfm")
        frames = [Picture(path).values for path in self.folder.glob("0*.pfm")]
        self.assertEqual(len(set(frames)), 5)
        for shown, *values in zip(self.picture(*still, "--window").values, *frames, strict=True):
            self.assertAlmostEqual(shown, statistics.fmean(values), delta=1e-5 * max(values))

    def test_the_picture_keeps_its_shape_under_the_figures_and_the_help(self):
        self.open("square.scn")
        self.xdotool("windowsize", self.window, 800, 300)
        side_px = 300 / 48 * Square(self.picture("square.scn")).area_px ** 0.5
        across, down = (range(300, 500), [150]), ([400], range(50, 250))
        self.wait_for(
            lambda: all(abs(sum(self.screen_is_lit(*line)) - side_px) < 8 for line in (across, down)),
            "a square in the middle",
        )
        self.wait_for(lambda: any(self.screen_is_lit(range(100), range(16))), "the figures")
        self.assertFalse(any(self.screen_is_lit(range(100), range(60, 120))))
        self.xdotool("key", "h")
        self.wait_for(lambda: any(self.screen_is_lit(range(100), range(60, 120))), "the help")

    @needs_lavapipe
    def test_the_title_follows_a_simulated_cards_power(self):
        standin = machine.MachineTest()
        standin.setUp()
        self.addCleanup(standin.doCleanups)
        card = standin.add(idle_w=123)
        self.env |= {name: standin.env[name] for name in ("STANDIN_DIR", "PART_NVML_LIBRARY")}
        settings = {"driver": NVIDIA_DRIVER, "bus": 1, "serial": int(card.serial)}
        self.env = environment(self.env, self.folder / "vulkan", [settings])
        self.env["ASAN_OPTIONS"] = "detect_leaks=0"  # lavapipe loses track of what LLVM allocates
        self.open("square.scn", "--device", "vulkan")
        self.wait_for_title(r"fps \| 123 W")
        card.idle_w = 45
        self.wait_for_title(r"fps \| 45 W")
        card.read_error = machine.GPU_IS_LOST
        self.wait_for_title(r"fps \| power unknown")
        self.close()
        self.assertEqual(card.writes, 0)

    def test_signals_end_it(self):
        for number in (signal.SIGINT, signal.SIGTERM):
            self.open("square.scn")
            self.process.send_signal(number)
            self.assertEqual(self.process.wait(60), -number)

    def test_without_a_display_it_says_so(self):
        del self.env["DISPLAY"]
        if os.path.exists("/dev/dri"):
            self.env["SDL_KMSDRM_DEVICE_INDEX"] = "999"  # a console's own screen is a display too
        for extra in ({}, {"SDL_VIDEODRIVER": ""}, {"XDG_RUNTIME_DIR": str(self.folder)}):
            self.env |= extra
            result = self.attempt("square.scn", "--window", "--frames", 1, "--output", "view.pfm")
            self.assertEqual((result.returncode, self.files()), (1, ["square.ply", "square.scn"]))
            self.assertRegex(result.stderr, r"\Apart-render: cannot open a window: there is no display.*\n\Z")
        self.env["SDL_VIDEODRIVER"] = "dummy"
        self.assertGreater(Square(self.picture("square.scn", "--window", "--frames", 2)).area_px, 100)


if __name__ == "__main__":
    machine.main()
