"""A player's whole path: partd, the layer, and an unmodified Vulkan program as an ordinary user."""

import json
import shutil

import xvfb
from daemon import ADMITS_GROUP, ALICE, DaemonTest
from lavapipe import LAYER
from machine import BUILD, main


class Gaming(DaemonTest):
    def setUp(self):
        super().setUp()
        self.open_to_users()
        tools = self.user_part.parent
        shutil.copytree(BUILD / "hooks", tools / "hooks", symlinks=True)
        layer = LAYER | {"library_path": shutil.copy(LAYER["library_path"], tools)}
        (tools / "layer.json").write_text(json.dumps({"file_format_version": "1.1.0", "layer": layer}))
        self.env = xvfb.environment(self.env, self.enterContext(xvfb.server()), self.folder)
        self.env |= {"VK_LAYER_PATH": str(tools), "VK_INSTANCE_LAYERS": LAYER["name"]}
        self.env["MESA_SHADER_CACHE_DIR"] = str(self.folder)
        self.env["ASAN_OPTIONS"] += ":detect_leaks=0"  # lavapipe loses track of what LLVM allocates

    def test_vkcube_gets_its_own_card_turned_down_through_partd(self):
        other, card = self.add(), self.add()
        self.env["STANDIN_VULKAN_0"] = f"bus={card.index + 1} serial={int(card.serial)} is_plain=1"
        self.start_daemon(ADMITS_GROUP)
        cube = "vkcube", "--width", 64, "--height", 64
        run = self.launch_as(ALICE, self.user_part, "run", "--fps", 10, "--apply", "--", *cube)
        self.wait_for(
            lambda: run.poll() is not None or 0 < card.ceiling_mhz < card.top_mhz, "a lower clock", 90
        )
        self.assertIsNone(run.poll(), (run.home / "output").read_text())
        (job,) = self.status()["jobs"]
        self.assertEqual((job["uid"], job["program"], job["target_fps"]), (ALICE, "vkcube", 10))
        run.terminate()
        run.wait(60)
        self.wait_for(lambda: not self.journal(), "the card to be given back")
        self.assert_restored()
        self.assertEqual(self.writes(other), [])
        self.assertNotRegex((run.home / "output").read_text(), "Sanitizer|runtime error|ld.so")


if __name__ == "__main__":
    main()
