"""`part compare`, on loads generated here. Every figure is simulated."""

import json
import random
import re

from machine import ROOT, MachineTest, main

POLICIES = ["static", "limiter", "simple", "paper", "part", "zeus", "autotdp", "geopm", "oracle"]
RIVALS = ["zeus", "autotdp", "geopm"]


def make_load(scenes, noise=0.04, seed=1):
    """`scenes` holds (frames, mean milliseconds); one frame in 300 is a hitch."""
    chance = random.Random(seed)
    costs = [ms * chance.lognormvariate(0, noise) for frames, ms in scenes for _ in range(frames)]
    return [round(ms * (3 if chance.random() < 1 / 300 else 1), 3) for ms in costs]


def read_curve(card):
    return json.loads((ROOT / f"data/cards/{card}.json").read_text())["curve"]


def slowdown(curve, mhz):
    return 1 + curve["clock_bound"] * (curve["top_mhz"] / mhz - 1)


def busy_w(curve, mhz):
    voltage = 1 + curve["voltage_rise"] * max(0, mhz - curve["knee_mhz"]) / curve["top_mhz"]
    return curve["static_w"] + curve["dynamic_w"] * mhz / curve["top_mhz"] * voltage**2


class CompareTest(MachineTest):
    def write_load(self, costs, name="load.csv"):
        (self.folder / name).write_text("frame_ms\n" + "".join(f"{ms}\n" for ms in costs))

    def compare(self, *words, load="load.csv", fps=40):
        result = self.part("compare", "--load", load, "--fps", fps, "--json", *words)
        self.assertEqual(result.returncode, 0, result.stderr)
        answer = json.loads(result.stdout)
        self.assertIs(answer["simulated"], True)
        return answer["policies"]


class Compare(CompareTest):
    def assert_near_oracle(self, policies, fps, ratio=1.06):
        part, oracle = policies["part"], policies["oracle"]
        self.assertTrue(0.995 < part["joules_per_frame"] / oracle["joules_per_frame"] < ratio, policies)
        self.assertLess(part["late"], 0.015)
        self.assertLessEqual(oracle["late"], 0.01)
        self.assertAlmostEqual(part["fps"] / fps, 1, delta=0.01)

    def test_policies_rank_as_they_should_and_no_driver_is_called(self):
        card = self.add()
        self.env["PART_READ_ONLY"] = "1"
        self.write_load(make_load([(1200, 10), (700, 7), (900, 11)]))
        policies = self.compare()
        self.assertEqual(list(policies), POLICIES)
        self.assert_near_oracle(policies, 40)
        energy = {name: policies[name]["joules_per_frame"] for name in POLICIES}
        self.assertLess(energy["part"], 0.8 * energy["static"])
        self.assertLess(energy["part"], 0.9 * energy["simple"])
        self.assertLess(energy["simple"], energy["limiter"])
        for figures in policies.values():
            self.assertAlmostEqual(figures["power_w"], figures["joules_per_frame"] * figures["fps"], places=4)
        self.assertEqual(card.calls, 0)

    def test_every_shipped_card_alone_and_other_rates_and_mixes(self):
        self.write_load(make_load([(3000, 10)]))
        singles = [(path.stem, 60, 0.8) for path in sorted((ROOT / "data/cards").glob("*.json"))]
        self.assertEqual(len(singles), 7)
        eight = "a100,a100,v100,v100s,h100,rtx3090,rtx4080,rx7900xtx"
        for cards, fps, demand in [
            *singles,
            ("a100,v100", 120, 0.6),
            ("h100,rtx4080", 20, 0.5),
            (eight, 60, 0.6),
        ]:
            with self.subTest(cards):
                self.assert_near_oracle(
                    self.compare("--cards", cards, "--demand", demand, fps=fps), fps, 1.07
                )

    def test_static_matches_arithmetic_on_a_constant_load(self):
        self.write_load([5] * 1000)
        static = self.compare("--cards", "a100", "--demand", 0.5, "--policy", "static")["static"]
        self.assertAlmostEqual(static["fps"], 80, places=3)

    def test_an_impossible_demand_runs_flat_out_and_nothing_is_avoidably_late(self):
        self.write_load([5] * 1000)
        part = self.compare("--cards", "v100", "--demand", 2)["part"]
        self.assertEqual((round(part["fps"]), part["late"], part["unavoidably_late"]), (20, 0, 1))

    def test_a_seed_repeats_exactly_and_another_differs(self):
        self.write_load(make_load([(800, 10)]))
        self.assertEqual(self.compare("--seed", 5), self.compare("--seed", 5))
        self.assertNotEqual(self.compare("--seed", 5)["part"], self.compare("--seed", 6)["part"])

    def test_the_table_says_that_it_is_simulated(self):
        self.write_load(make_load([(500, 10)]))
        lines = self.part("compare", "--load", "load.csv", "--fps", 40).stdout.splitlines()
        self.assertTrue(lines[0].startswith("Simulated"))
        self.assertEqual([line.split()[0] for line in lines[4:13]], POLICIES)

    def test_nodes_add_their_power_and_together_keep_the_limit_on_late_frames(self):
        self.write_load(make_load([(1600, 10)], noise=0.015))
        words = ("--policy", "limiter,part,geopm,oracle")
        alone, cluster = self.compare(*words), self.compare(*words, "--nodes", 16)
        self.assertEqual(alone, self.compare(*words, "--nodes", 1))
        self.assertAlmostEqual(cluster["limiter"]["power_w"] / alone["limiter"]["power_w"], 16, delta=0.1)
        self.assert_near_oracle(cluster, 40)
        self.assertLessEqual(cluster["geopm"]["late"], 0.015)

    def test_a_frame_waits_for_the_slowest_node(self):
        self.write_load([5] * 2400)
        words = ("--cards", "a100", "--demand", 0.5, "--policy", "static", "--nodes")
        # The expected largest of n normal values, in standard deviations; a slice's is 2%.
        for nodes, largest in {2: 0.564, 4: 1.029, 16: 1.766}.items():
            fps = self.compare(*words, nodes)["static"]["fps"]
            self.assertAlmostEqual(80 / fps, 1 + 0.02 * largest, delta=0.0015)

    def test_control_chooses_between_clocks_and_caps(self):
        self.write_load(make_load([(1000, 10)]))
        # Its cap can go only a little below its draw.
        words = ("--cards", "rx7900xtx", "--policy", "limiter,simple,part", "--control")
        for control, saving in {"auto": ["part"], "clocks": ["simple", "part"], "caps": []}.items():
            watts = {
                name: figures["power_w"]
                for name, figures in self.compare(*words, control, "--demand", 0.5).items()
            }
            self.assertEqual([name for name in watts if watts[name] < 0.93 * watts["limiter"]], saving)

    def test_stability_matches_arithmetic(self):
        self.write_load(([10] * 404 + [20] * 202) * 2 + [10])  # unpaced: 40 fps, then 20, for 10.1 s each
        words = ("--cards", "a100", "--policy", "static", "--demand", 4 / 3, "--warm-up")
        static = self.compare(*words, 0)["static"]
        self.assertAlmostEqual(static["low_fps"], 20, delta=0.05)
        self.assertAlmostEqual(static["fps_deviation"], 9.7, delta=0.1)  # three windows have some of each
        self.assertEqual(static["steady_fraction"], 19 / 40)
        brief = self.compare(*words, 30)["static"]
        self.assertEqual((brief["fps_deviation"], brief["steady_fraction"]), (None, None))

    def test_a_load_reads_the_same_however_it_was_saved(self):
        costs = make_load([(500, 10)])
        self.write_load(costs)
        expected = self.compare("--policy", "part")
        plain = (self.folder / "load.csv").read_text()
        forms = {
            "Windows": b"\xef\xbb\xbf" + plain.replace("\n", "\r\n").encode(),
            "UTF-16": plain.encode("utf-16"),
            "decimal commas": plain.replace(".", ",").encode(),
            "title, gaps and units": (
                "My run\n\nFrame ms\n" + "".join(f"{c} ms\n\n" for c in costs)
            ).encode(),
            "semicolons": ("n;FRAME_MS\n" + "".join(f"1;{c}\n" for c in costs)).replace(".", ",").encode(),
            "missing": (plain + "N/A\n").encode(),
            "record": (
                "# PART render record, version 1\nframe,frame_ms\n0," + "\n0,".join(map(str, costs))
            ).encode(),
        }
        for name, content in forms.items():
            with self.subTest(name):
                (self.folder / "other.csv").write_bytes(content)
                self.assertEqual(self.compare("--policy", "part", load="other.csv"), expected)

    def test_a_bad_load_names_the_file_the_line_and_the_cause(self):
        faults = {
            b"": "no column named frame_ms",
            b"fps\n60\n": "no column named frame_ms",
            b"frame_ms\n": "no frames",
            b"frame_ms\n16\nfast\n": "line 3: frame_ms is 'fast'",
            b"frame_ms\n16\n\n-2\n": "line 4: frame_ms is -2",
            b"frame_ms\n0\n": "line 2: frame_ms is 0",
            b"frame_ms\n1e999\n": "line 2",
            b"frame_ms\n16.5\n1,250\n": "line 3: frame_ms is '1,250'",
            b"frame,frame_ms\n1,16,5\n": "line 2: 3 cells",
            b'frame_ms\n16\n"17\n18\n': "never closed",
            b"frame_ms,frame_ms\n1,2\n": "two columns",
            b"# PART render record, version 2\nframe,frame_ms\n0,1\n": "newer PART",
            b"\x89PNG\r\n\x1a\n\0\0\0": "not a text file",
        }
        for content, cause in faults.items():
            with self.subTest(content):
                (self.folder / "bad.csv").write_bytes(content)
                self.assert_refused(
                    self.part("compare", "--load", "bad.csv", "--fps", 40), 2, "bad.csv", cause
                )

    def test_bad_options_are_refused(self):
        self.write_load([10] * 500)
        mistakes = {
            ("--cards", "rtx9999"): "rtx3090",
            ("--cards", "a100,,v100"): "empty entry",
            ("--demand", 0): "--demand",
            ("--policy", "best"): "unknown policy 'best'",
            ("--nodes", 0): "--nodes",
            ("--nodes", 65): "--nodes",
            ("--control", "fans"): "auto, clocks or caps",
            ("--warm-up", 60): "shorter --warm-up",
            ("--load", "absent.csv"): "cannot read absent.csv",
            ("--report", "absent/report.html"): "absent/report.html",
            ("--report", "./load.csv"): "would overwrite the load",
            ("extra",): "unexpected argument",
        }
        for words, cause in mistakes.items():
            with self.subTest(words):
                self.assert_refused(self.part("compare", "--load", "load.csv", "--fps", 40, *words), 2, cause)

    def test_users_text_stays_text_in_the_report(self):
        name = "<img src=x onerror=alert(1)>.csv"
        self.write_load([10] * 500, name)
        profile = json.loads((ROOT / "data/cards/a100.json").read_text()) | {"name": "</script><b>mine"}
        (self.folder / "mine.json").write_text(json.dumps(profile))
        self.compare("--cards", "mine.json", "--report", "report.html", load=name)
        page = (self.folder / "report.html").read_text()
        self.assertIn("&#60;img src=x", page)
        self.assertNotRegex(page, "<img src=x|<b>mine")


class Rivals(CompareTest):
    def follow(self, name, *words):
        """A policy's figures, with the points of its charts."""
        self.compare("--policy", name, "--report", "report.html", *words)
        page = (self.folder / "report.html").read_text()
        return json.loads(re.search(r'id="data">(.*?)</script>', page)[1])["policies"][name]

    def clocks(self, figures, from_s, to_s):
        return [point["mhz"][0] for point in figures["points"] if from_s < point["time_s"] < to_s]

    def test_each_keeps_the_limits_and_saves_but_less_than_part(self):
        self.write_load(make_load([(2000, 10)], noise=0.08))
        policies = self.compare("--demand", 0.75)
        energy = {name: figures["joules_per_frame"] for name, figures in policies.items()}
        for name in RIVALS:
            with self.subTest(name):
                self.assertLessEqual(policies[name]["late"], 0.015)
                self.assertAlmostEqual(policies[name]["fps"], 40, delta=0.6)
                self.assertTrue(energy["part"] < energy[name] < 0.9 * energy["limiter"], energy)

    def test_each_runs_flat_out_when_the_target_is_out_of_reach(self):
        self.write_load([10] * 600)
        policies = self.compare("--demand", 1.5)
        for name in RIVALS:
            self.assertAlmostEqual(policies[name]["fps"] / policies["limiter"]["fps"], 1, delta=0.005)

    def test_each_is_labelled_in_the_json_the_table_and_the_report(self):
        self.write_load([10] * 500)
        policies = self.compare("--report", "report.html")
        self.assertEqual([name for name in policies if policies[name].get("reimplementation")], RIVALS)
        page = (self.folder / "report.html").read_text()
        self.assertEqual(re.findall(r"<th>(\w+) <small>re-implementation", page), RIVALS)
        table = self.part("compare", "--load", "load.csv", "--fps", 40).stdout
        self.assertEqual(re.findall(r"^(\w+) +\*", table, re.MULTILINE), RIVALS)
        self.assertIn("* A re-implementation", table)

    def test_zeus_holds_one_cap_that_just_fits_the_heaviest_scene(self):
        self.write_load([10] * 800 + [12] * 400 + [10] * 400)
        zeus = self.follow("zeus", "--cards", "rtx3090", "--demand", 0.7)
        self.assertEqual(len(set(self.clocks(zeus, 1, 40))), 1)
        heaviest_budgets = 0.7 * 12 / 10.5 * slowdown(read_curve("rtx3090"), self.clocks(zeus, 1, 40)[0])
        self.assertTrue(0.95 < heaviest_budgets < 1.05, heaviest_budgets)

    def test_autotdp_follows_the_load_in_steps_a_second_apart(self):
        self.write_load([10] * 1200 + [11] * 1200 + [10] * 1200)
        autotdp = self.follow("autotdp", "--cards", "rtx3090", "--demand", 0.75)
        light, heavy, light_again = (self.clocks(autotdp, end_s - 10, end_s) for end_s in (30, 60, 90))
        self.assertGreater(min(heavy), 1.05 * max(light + light_again))
        falling = self.clocks(autotdp, 0, 4)
        self.assertEqual(falling, sorted(falling, reverse=True))
        self.assertIn(len(set(falling)), range(4, 8))  # four settings, and the points that span a change

    def test_geopm_follows_activity_but_never_goes_below_the_efficient_clock(self):
        curve = read_curve("rtx4080")
        efficient_mhz = min(range(210, 2760, 15), key=lambda mhz: busy_w(curve, mhz) * slowdown(curve, mhz))
        self.write_load([10] * 800)
        for demand in (0.5, 0.7):
            clocks = self.clocks(self.follow("geopm", "--cards", "rtx4080", "--demand", demand), 1, 20)
            self.assertEqual(set(clocks), {efficient_mhz})
        self.write_load([10] * 800 + [16] * 400)
        geopm = self.follow("geopm", "--cards", "rtx4080", "--demand", 0.72)
        self.assertGreater(min(self.clocks(geopm, 22, 30)), max(self.clocks(geopm, 1, 20)) + 50)


if __name__ == "__main__":
    main()
