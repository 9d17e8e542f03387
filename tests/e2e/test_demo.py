"""`part demo`, and the renderer under `part run`."""

import base64
import json
import re
import subprocess

from machine import BUILD, MachineTest, main


class Demo(MachineTest):
    def test_renders_simulates_and_writes_one_self_contained_report(self):
        card = self.add()
        result = self.part("demo", "--quick", "--out", "deep/demo")
        self.assertEqual(result.returncode, 0, result.stderr)
        self.assertIn("Simulated: GeForce RTX 3090 + GeForce RTX 4080 + Radeon RX 7900 XTX", result.stdout)
        self.assertIn("3/3", result.stderr)
        self.assertEqual(card.calls, 0)

        out = self.folder / "deep/demo"
        page = (out / "report.html").read_text()
        markup = re.sub(r"<script.*?</script>", "", page, flags=re.DOTALL)
        self.assertEqual(set(re.findall(r'(?:src|href)="(\w*)', markup)), {"data"})
        picture = base64.b64decode(re.search(r'base64,([^"]*)', page)[1], validate=True)
        self.assertEqual(picture, (out / "picture.png").read_bytes())
        self.assertIn("Results (simulated)", markup)

        shown = json.loads(re.search(r'id="data">(.*?)</script>', page)[1])["policies"]
        again = self.part("compare", "--load", out / "load.csv", "--fps", 40, "--json")
        for name, figures in json.loads(again.stdout)["policies"].items():
            self.assertIn(f"<td>{figures['joules_per_frame']:.3f}<td>", markup)
            for point in shown[name]["points"]:
                self.assertAlmostEqual(sum(point["share"]), 1, places=3)

    def test_a_folder_that_cannot_be_made_is_refused_before_rendering(self):
        (self.folder / "file").write_text("")
        self.assert_refused(self.part("demo", "--out", "file/demo"), 2, "file/demo", "--out")

    def test_the_renderer_is_paced_through_libpart(self):
        summary = self.run_game(
            "--", BUILD / "part-render", "--size", "8x8", "--spp", 1, "--frames", 20, fps=20
        )
        self.assertEqual(summary["frames"], 20)
        self.assertLess(summary["fps"], 20.5)

    def test_a_governed_split_gives_the_same_picture_as_one_device_alone(self):
        work = (BUILD / "part-render", "box", "--size", "64x48", "--spp", 1, "--frames", 30)
        self.run_game(
            "--", *work, "--device", "cpu:1,cpu:2", "--output", "split.pfm", "--summary", "split.json", fps=20
        )
        subprocess.run(
            [*map(str, work), "--quiet", "--device", "cpu", "--output", "alone.pfm"],
            cwd=self.folder,
            check=True,
        )
        self.assertEqual((self.folder / "split.pfm").read_bytes(), (self.folder / "alone.pfm").read_bytes())
        first, second = json.loads((self.folder / "split.json").read_text())["devices"]
        self.assertGreater(min(first["share"], second["share"]), 0.05)

    def test_a_governed_still_uses_every_device(self):
        still = ("box", "--size", "128x96", "--spp", 16, "--device", "cpu:1,cpu:1", "--summary", "still.json")
        self.run_game("--", BUILD / "part-render", *still, fps=20)
        devices = json.loads((self.folder / "still.json").read_text())["devices"]
        self.assertGreater(min(device["share"] for device in devices), 0)


if __name__ == "__main__":
    main()
