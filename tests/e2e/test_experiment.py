"""`part experiment`, on short loads. Every figure is simulated."""

import json
import math
import re
import statistics
import unittest

from machine import BUILD, MachineTest, main
from test_compare import make_load

POLICIES = ["static", "simple", "paper", "part", "limiter", "zeus", "autotdp", "geopm", "oracle"]
VARIANTS = [
    "full",
    "no_forecast",
    "moving_average",
    "plain_forecaster",
    "no_ppo",
    "neither_learned",
    "no_split",
    "caps_only",
]
BRIEF = ("--warm-up", 1, "--seeds", 1)
TETRAHEDRON = "v 0 0 0\nv 1 0 0\nv 0 2 0\nv 0 0 3\nf 1 3 2\nf 1 2 4\nf 1 4 3\nf 2 3 4\n"
needs_renderer = unittest.skipUnless((BUILD / "part-render").exists(), "part-render is not built")


def t_of(differences):
    return statistics.mean(differences) / statistics.stdev(differences) * math.sqrt(len(differences))


class Experiment(MachineTest):
    def write_load(self, name, costs):
        (self.folder / name).parent.mkdir(parents=True, exist_ok=True)
        (self.folder / name).write_text("frame_ms\n" + "".join(f"{ms}\n" for ms in costs))
        return name

    def experiment(self, *words):
        result = self.part("experiment", "--json", *words)
        self.assertEqual(result.returncode, 0, result.stderr)
        return json.loads(result.stdout)

    def page(self):
        return (self.folder / "part-experiment/report.html").read_text()

    def test_both_cases_hold_their_rates_and_no_driver_is_called(self):
        card = self.add()
        results = self.experiment(self.write_load("a.csv", make_load([(400, 10)])), "--seeds", 1, "--fps", 48)
        self.assertEqual(results, json.loads((self.folder / "part-experiment/results.json").read_text()))
        self.assertEqual(
            (results["format"], results["version"], results["simulated"]), ("part-experiment", 1, True)
        )
        for name, static_fps in [("as_published", 42), ("equal_rate", 48)]:
            policies, ablation = results["cases"][name]["policies"], results["cases"][name]["ablation"]
            self.assertEqual((list(policies), list(ablation)), (POLICIES, VARIANTS))
            rivals = [policy for policy, figures in policies.items() if figures.get("reimplementation")]
            self.assertEqual(rivals, ["zeus", "autotdp", "geopm"])
            self.assertAlmostEqual(policies["static"]["fps"]["mean"], static_fps, delta=0.1)
            self.assertAlmostEqual(policies["part"]["fps"]["mean"], 48, delta=0.5)
            self.assertLess(policies["part"]["against"]["limiter"]["joules_per_frame"]["ratio"]["mean"], 0.9)
            self.assertIsNone(policies["part"]["power_w"]["margin"], "one seed has no interval")
            energies = {figures["joules_per_frame"]["mean"] for figures in ablation.values()}
            self.assertEqual(len(energies), len(VARIANTS), "every variant is a different controller")

            ratio = results["published"]["ratios"]["power_part_to_static"]
            watts = {policy: figures["power_w"]["mean"] for policy, figures in policies.items()}
            self.assertAlmostEqual(ratio["published"], 340 / 450)
            self.assertAlmostEqual(ratio[name]["mean"], watts["part"] / watts["static"])

            clusters = results["cases"][name]["nodes"]
            self.assertEqual([cluster["nodes"] for cluster in clusters], [1, 2, 4, 16])
            for cluster in clusters:
                own = {policy: figures["power_w"]["mean"] for policy, figures in cluster["policies"].items()}
                for policy, power_w in own.items():
                    self.assertAlmostEqual(power_w / watts[policy] / cluster["nodes"], 1, delta=0.15)
                saved_w = own["limiter"] - own["part"]
                self.assertAlmostEqual(cluster["saved_w"]["limiter"]["mean"], saved_w, places=3)
                times = saved_w / (watts["limiter"] - watts["part"])
                self.assertAlmostEqual(cluster["times_one_node"]["limiter"]["mean"], times, places=4)
        self.assertEqual(card.calls, 0)

    def test_intervals_and_tests_follow_from_the_seeds_and_the_scenes(self):
        loads = [self.write_load(f"{ms}.csv", make_load([(60, 10), (60, ms)])) for ms in (6, 9)]
        case = self.experiment(*loads, "--seeds", 3, "--warm-up", 1)["cases"]["equal_rate"]
        part, simple = (case["policies"][name]["power_w"] for name in ("part", "simple"))
        self.assertAlmostEqual(part["mean"], statistics.mean(part["seeds"]), places=5)
        self.assertAlmostEqual(part["margin"], 4.302653 * statistics.stdev(part["seeds"]) / 3**0.5, places=3)

        # Student's distribution has closed forms for one and for two degrees of freedom.
        test = case["policies"]["simple"]["against"]["part"]["power_w"]
        t = abs(t_of([a - b for a, b in zip(simple["seeds"], part["seeds"], strict=True)]))
        self.assertAlmostEqual(test["p_seeds"] / (1 - t / math.sqrt(2 + t * t)), 1, places=4)
        by_scene = [
            {name: figures["power_w"]["mean"] for name, figures in scene["policies"].items()}
            for scene in case["scenes"]
        ]
        self.assertAlmostEqual(part["mean"], statistics.mean(watts["part"] for watts in by_scene), places=5)
        t = abs(t_of([watts["simple"] - watts["part"] for watts in by_scene]))
        self.assertAlmostEqual(test["p_scenes"] / (1 - math.atan(t) * 2 / math.pi), 1, places=4)

    def test_a_seed_moves_the_start_but_counts_every_frame_once(self):
        load = self.write_load("step.csv", [30] * 30 + [5] * 90)
        starts = set()
        for seed in (1, 2, 3):
            cases = self.experiment(load, *BRIEF, "--seed", seed)["cases"]
            self.assertEqual(cases["equal_rate"]["policies"]["limiter"]["unavoidably_late"]["mean"], 30 / 120)
            self.assertAlmostEqual(cases["equal_rate"]["policies"]["static"]["fps"]["mean"], 40, delta=0.2)
            charts = json.loads(re.search(r'id="data">(.*?)</script>', self.page())[1])
            starts.add(tuple(fps < 40 for fps in charts["cases"][0]["series"][0]["fps"]["static"]))
        self.assertGreater(len(starts), 1)

    def test_results_depend_on_the_seed_and_not_on_the_threads(self):
        words = (self.write_load("a.csv", make_load([(100, 10)])), "--warm-up", 1)
        both = self.experiment(*words, "--seeds", 2, "--threads", 1)
        self.assertEqual(both, self.experiment(*words, "--seeds", 2, "--threads", 5))
        second = self.experiment(*words, "--seeds", 1, "--seed", 2)
        watts = [
            each["cases"]["equal_rate"]["policies"]["part"]["power_w"]["seeds"] for each in (both, second)
        ]
        self.assertEqual(watts[0][1:], watts[1])
        self.assertNotEqual(*watts[0])

    def test_by_default_it_studies_every_built_in_scene_and_marks_those_trained_on(self):
        results = self.experiment(*BRIEF, "--cards", "rtx4080", "--fps", 400)
        trained = {scene["name"]: scene["trained_on"] for scene in results["scenes"]}
        self.assertEqual(list(trained), ["box", "turntable", "market", "courtyard", "gallery", "forest"])
        self.assertEqual([name for name in trained if not trained[name]], ["gallery", "forest"])
        for predictor in ("gru", "last_block", "block_average", "frame_average"):
            errors = [scene["forecast"]["error"][predictor] for scene in results["scenes"][4:]]
            self.assertAlmostEqual(results["forecast"]["unseen"]["error"][predictor], statistics.mean(errors))
        case = results["cases"]["equal_rate"]
        watts = [scene["ablation"]["full"]["power_w"]["mean"] for scene in case["scenes"][4:]]
        unseen = case["unseen"]["ablation"]["full"]["power_w"]["mean"]
        self.assertAlmostEqual(unseen, statistics.mean(watts), places=5)

    def test_the_report_and_the_summary_show_the_results_and_keep_names_as_text(self):
        name = "<img src=x>&\x1b[2J"
        costs = ([10] * 6 + [20] * 6) * 10 + [10] * 6
        loads = [self.write_load(f"{folder}/{name}.csv", costs) for folder in "ab"]
        result = self.part("experiment", *loads, *BRIEF)
        self.assertEqual(result.returncode, 0, result.stderr)
        self.assertNotIn("\x1b", result.stdout + result.stderr)
        self.assertIn("2/2 simulating <img src=x>&?[2J-2", result.stderr)
        self.assertNotIn("<img", self.page())
        markup = re.sub(r"<script.*?</script>", "", self.page(), flags=re.DOTALL)
        self.assertEqual(set(re.findall(r'(?:src|href)="(\w*)', markup)), {"data"})
        self.assertIn("&#60;img src=x&#62;&#38;?[2J", markup)
        results = json.loads((self.folder / "part-experiment/results.json").read_text())
        for text in (markup, result.stdout):
            self.assertIn("Simulated", text)
            self.assertIn("repeating the last block is 25.0% accurate", text)
            self.assertNotRegex(text, r"\b(nan|inf)\b")
            for case in results["cases"].values():
                for figures in [*case["policies"].values(), *case["ablation"].values()]:
                    self.assertIn(f"{figures['joules_per_frame']['mean']:.2f}", text)

    def test_bad_input_is_refused_before_anything_is_made(self):
        good = self.write_load("good.csv", [10] * 100)
        self.write_load("short.csv", [10] * 79)
        self.write_load("bad.csv", [10, "x"])
        (self.folder / "weights").write_text("not weights")
        for words, named in [
            (["galery"], "gallery"),
            (["absent.csv"], "absent.csv"),
            (["short.csv"], "at least 80"),
            (["bad.csv"], "line 3"),
            (["./good.csv"], "twice"),
            (["--seeds", 0], "--seeds"),
            (["--cards", "rtx1"], "rtx1"),
            (["--weights", "weights"], "weights"),
            (["--out", "good.csv/out"], "--out"),
        ]:
            with self.subTest(words):
                result = self.part("experiment", good, *words)
                self.assert_refused(result, 2, named)
                self.assertNotIn("simulating", result.stderr)
                self.assertFalse((self.folder / "part-experiment").exists())

    def test_a_recording_never_replaces_a_given_load(self):
        given = self.write_load("out/recordings/box.csv", [10] * 100)
        self.assert_refused(self.part("experiment", "box", given, "--render", "--out", "out"), 2, "overwrite")
        self.assertEqual((self.folder / given).read_text().count("10\n"), 100)

    @needs_renderer
    def test_scenes_are_rendered_with_a_moving_camera_and_their_recordings_give_the_same_results(self):
        (self.folder / "model.obj").write_text(TETRAHEDRON)
        first = self.experiment("model.obj", "box", "--render", "--size", "32x18", "--frames", 80, *BRIEF)
        self.assertEqual([(s["origin"], s["frames"]) for s in first["scenes"]], [("rendered", 80)] * 2)
        recordings = [self.folder / f"part-experiment/recordings/{name}.csv" for name in ("model", "box")]
        for recording in recordings:
            rays = [int(line.split(",")[2]) for line in recording.read_text().splitlines()[2:]]
            self.assertGreater(max(rays) / min(rays), 1.05)
        self.assertEqual(first["cases"], self.experiment(*recordings, *BRIEF)["cases"])

    @needs_renderer
    def test_a_bad_scene_is_refused_before_the_others_are_rendered(self):
        (self.folder / "broken.gltf").write_text("{")
        result = self.part("experiment", "box", "broken.gltf", "--render")
        self.assertEqual(result.returncode, 2)
        self.assertIn("broken.gltf", result.stderr)
        self.assertFalse((self.folder / "part-experiment").exists())


if __name__ == "__main__":
    main()
