"""part-fit and the card profiles, on sweeps generated from known curves."""

import json
import os
import random
import shutil
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("PART_BUILD", ROOT / "build")).resolve()
CARDS = ["a100", "h100", "rtx3090", "rtx4080", "rx7900xtx", "v100", "v100s"]
HEADER = "gpu,workload,power_limit_w,core_mhz,mem_mhz,power_w,throughput"
TRUTH = dict(top_mhz=2000, knee_mhz=1430, voltage_rise=1.2, static_w=60, dynamic_w=130, clock_bound=0.8)
CLOCKS_MHZ = range(600, 2001, 100)


def power_w(curve, mhz):
    voltage = 1 + curve["voltage_rise"] * max(0, mhz - curve["knee_mhz"]) / curve["top_mhz"]
    return curve["static_w"] + curve["dynamic_w"] * mhz / curve["top_mhz"] * voltage**2


def speed(curve, mhz):
    return 1 / (1 - curve["clock_bound"] + curve["clock_bound"] * curve["top_mhz"] / mhz)


def rows(name, rate=100, clocks_mhz=CLOCKS_MHZ, noise=0, hide_clock=False, **changes):
    curve, draw = {**TRUTH, **changes}, random.Random(1)
    return [
        f"Test GPU,{name},300,{'' if hide_clock else mhz},9000,"
        f"{power_w(curve, mhz) * draw.gauss(1, noise)},{rate * speed(curve, mhz) * draw.gauss(1, noise)}"
        for mhz in clocks_mhz
    ]


def shipped(card):
    return json.loads((ROOT / "data" / "cards" / f"{card}.json").read_text())


class FitCase(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)
        self.program = BUILD / "part-fit"

    def run_fit(self, lines, *options, header=HEADER, ending="\n"):
        (self.folder / "sweep.csv").write_text("\n".join([header, *lines]) + ending)
        command = [self.program, "sweep.csv", *options]
        return subprocess.run(
            command, cwd=self.folder, capture_output=True, text=True, timeout=60, check=False
        )

    def fit(self, lines, *options):
        result = self.run_fit(lines, "--json", *options)
        self.assertEqual((result.returncode, result.stderr), (0, ""))
        return json.loads(result.stdout)

    def assert_refused(self, result, *phrases):
        self.assertEqual((result.returncode, result.stdout), (1, ""))
        self.assertEqual(len(result.stderr.splitlines()), 1, result.stderr)
        for phrase in phrases:
            self.assertIn(phrase, result.stderr)


class Fitting(FitCase):
    def test_recovers_a_known_curve(self):
        self.assertEqual(self.fit(rows("trace"))["curve"], TRUTH)

    def test_finds_the_knee_through_noise(self):
        report = self.fit(rows("trace", clocks_mhz=range(600, 2001, 20), noise=0.01))
        self.assertAlmostEqual(report["curve"]["knee_mhz"], TRUTH["knee_mhz"], delta=40)
        self.assertAlmostEqual(report["fitted"][0]["in_fit"]["power"]["mean"], 0.008, delta=0.003)

    def test_joint_fit_has_the_mean_power(self):
        lines = rows("light") + rows("heavy", rate=7, static_w=120, dynamic_w=260)
        curve = self.fit(lines, "--fit", "light,Test GPU/heavy")["curve"]
        self.assertEqual(curve, {**TRUTH, "static_w": 90, "dynamic_w": 195})

    def test_chooses_the_most_clock_bound_workloads(self):
        lines = rows("copy", clock_bound=0.2) + rows("trace") + rows("mixed", clock_bound=0.5)
        self.assertEqual([entry["workload"] for entry in self.fit(lines)["fitted"]], ["trace"])
        lines += rows("add", clock_bound=1) + rows("multiply", clock_bound=0.98)
        self.assertEqual([entry["workload"] for entry in self.fit(lines)["fitted"]], ["add", "multiply"])

    def test_keeps_a_given_knee(self):
        curve = self.fit(rows("trace"), "--knee-mhz", "1300", "--voltage-rise", "0.9")["curve"]
        self.assertEqual((curve["knee_mhz"], curve["voltage_rise"], curve["clock_bound"]), (1300, 0.9, 0.8))

    def test_scales_to_a_related_card(self):
        curve = self.fit(rows("trace"), "--scale-to-mhz", "3000", "--scale-to-w", "400")["curve"]
        self.assertEqual((curve["top_mhz"], curve["knee_mhz"]), (3000, 2145))
        self.assertAlmostEqual(power_w(curve, 3000), 400, delta=0.2)

    def test_warns_of_incomplete_rows_and_of_an_implausible_curve(self):
        no_power = "Test GPU,trace,300,950,9000,,50"
        result = self.run_fit(rows("trace", voltage_rise=30, dynamic_w=3) + [no_power])
        self.assertEqual(result.returncode, 0)
        self.assertIn("for lack of power_w or throughput: 1", result.stderr)
        self.assertIn("voltage rise is not plausible", result.stderr)

    def test_leaves_out_a_last_line_that_was_cut(self):
        result = self.run_fit([*rows("a"), "Test GPU,a,300,2100,9000,2"], "--json", ending="")
        self.assertIn("stops in the middle of a line", result.stderr)
        self.assertEqual(json.loads(result.stdout), self.fit(rows("a")))

    def test_ignores_rows_that_are_off_the_curve(self):
        low_limit, low_memory = "Test GPU,trace,150,2000,9000,149,70", "Test GPU,trace,300,1850,5000,120,40"
        throttled = "Test GPU,trace,300,2100,9000,299,100"
        report = self.fit(rows("trace") + [low_limit, low_memory, throttled], "--max-w", "295")
        self.assertEqual(report["curve"], TRUTH)


class LeftOut(FitCase):
    def left_out(self, lines):
        return self.fit(rows("trace") + lines, "--fit", "trace")["left_out"]

    def test_reports_both_measures(self):
        changes = dict(static_w=140, dynamic_w=70, clock_bound=0.3)
        [entry] = self.left_out(rows("copy", **changes))
        other = {**TRUTH, **changes}
        for quantity, model in (("power", power_w), ("throughput", speed)):
            scale = model(other, 2000) / model(TRUTH, 2000)
            errors = [abs(scale * model(TRUTH, mhz) / model(other, mhz) - 1) for mhz in CLOCKS_MHZ[:-1]]
            self.assertAlmostEqual(entry["as_is"][quantity]["mean"], sum(errors) / len(errors), places=4)
            self.assertAlmostEqual(entry["as_is"][quantity]["worst"], max(errors), places=4)
            self.assertLess(entry["refitted"][quantity]["worst"], 1e-4)

    def test_a_refit_cannot_move_the_knee(self):
        [entry] = self.left_out(rows("other", rate=5, knee_mhz=1850, voltage_rise=6))
        self.assertGreater(entry["refitted"]["power"]["worst"], 0.05)

    def test_scores_a_sweep_without_clocks_on_throughput(self):
        lines = rows("same", rate=3, hide_clock=True) + rows("copy", hide_clock=True, clock_bound=0.3)
        same, copy = self.left_out(lines)
        self.assertIsNone(same["as_is"]["power"]["mean"])
        self.assertLess(same["as_is"]["throughput"]["worst"], 1e-4)
        self.assertGreater(copy["as_is"]["throughput"]["mean"], 0.1)

    def test_ignores_a_copied_throughput_column(self):
        lines = rows("first", rate=2) + rows("second", rate=2, static_w=10)
        self.assertEqual([e["as_is"]["throughput"]["mean"] for e in self.left_out(lines)], [None, None])
        self.assert_refused(self.run_fit(lines, "--fit", "first"), "same throughput column")

    def test_prints_the_curve_and_then_a_table(self):
        lines = rows("trace") + rows("copy", clock_bound=0.3) + rows("brief", clocks_mhz=[900])
        text = self.run_fit(lines).stdout
        self.assertEqual(json.JSONDecoder().raw_decode(text)[0], {"curve": TRUTH})
        self.assertRegex(text, r"(?s)Left out.*\( 40\.7\).*Test GPU/copy, 15 rows.*Skipped.*Test GPU/brief")


class BadInput(FitCase):
    def test_bad_sweeps(self):
        for lines, phrase in [
            ([], "no row with both power_w and throughput"),
            (["G,trace,,1000,,lots,5"], "line 2: power_w is 'lots'"),
            (["G,trace,,1000,,100,-5"], "line 2: throughput is -5"),
            (["G,,,1000,,100,5"], "names no workload"),
            (rows("trace", clocks_mhz=[900, 1000, 1100]), "needs 5 different core_mhz values"),
            (rows("trace", hide_clock=True), "needs 5 different core_mhz values"),
        ]:
            with self.subTest(phrase):
                self.assert_refused(self.run_fit(lines), phrase)
        self.assert_refused(self.run_fit(["16.7"], header="frame_ms"), "no column named throughput")

    def test_bad_options(self):
        for options, phrase in [
            (["--fit", "trce"], "no workload is named 'trce'; the sweeps have trace"),
            (["--fit", "trace,trace"], "names trace twice"),
            (["--top-mhz", "500"], "lowest one swept, 600 MHz"),
            (["--knee-mhz", "1500"], "go together"),
            (["--output", "mine.json"], "go together"),
            (["absent.csv"], "absent.csv"),
        ]:
            with self.subTest(phrase):
                self.assert_refused(self.run_fit(rows("trace"), *options), phrase)


class Profiles(FitCase):
    def make_like(self, card):
        return self.run_fit(rows("trace"), "--like", card, "--output", "mine.json")

    def assert_origins_cover(self, profile):
        covered = {field for entry in profile["measured"] + profile["assumed"] for field in entry["fields"]}
        labels = {"format", "version", "name", "vendor", "measured", "assumed"}
        self.assertEqual(covered, set(profile) - labels)

    def test_shipped_profiles_load_and_state_their_origins(self):
        for card in CARDS:
            with self.subTest(card):
                self.assertEqual(self.make_like(card.upper()).stderr, "")
                self.assert_origins_cover(shipped(card))
                for entry in shipped(card)["measured"]:
                    self.assertTrue(entry["what"] and entry["by"] and entry["source"].startswith("https://"))

    def test_writes_a_profile_that_loads(self):
        self.make_like("rtx3090")
        mine = json.loads((self.folder / "mine.json").read_text())
        self.assertEqual((mine["name"], mine["curve"], mine["cap_default_w"]), ("Test GPU", TRUTH, 350))
        self.assert_origins_cover(mine)
        self.assertEqual(self.make_like("mine.json").stderr, "")

    def test_unknown_card_lists_the_known_ones(self):
        self.assert_refused(self.make_like("gtx480"), "unknown card 'gtx480'", ", ".join(CARDS))

    def test_finds_profiles_when_installed(self):
        (self.folder / "bin").mkdir()
        self.program = shutil.copy(self.program, self.folder / "bin")
        self.assert_refused(self.make_like("a100"), "not installed")
        shutil.copytree(ROOT / "data" / "cards", self.folder / "share" / "part" / "cards")
        self.assertEqual(self.make_like("a100").returncode, 0)

    def test_bad_profiles_name_the_file_and_field(self):
        good = shipped("rtx3090")
        for profile, phrase in [
            ({key: value for key, value in good.items() if key != "delay_s"}, '"delay_s" is missing'),
            ({**good, "idle_w": "27"}, '"idle_w" must be a number'),
            ({**good, "speed": 0}, '"speed" must be a number from'),
            ({**good, "curve": {**good["curve"], "clock_bound": 1.2}}, '"clock_bound" must be a number from'),
            ({**good, "curve": {**good["curve"], "static_w": 0}}, '"idle_w" (27.23) is above the busy power'),
            ({**good, "max_mhz": 1000}, 'is above "max_mhz"'),
            ({**good, "cap_min_w": 360}, 'is above "cap_default_w"'),
            ({**good, "max_mhz": 4306, "step_mhz": 1}, "more than 4096 clock steps"),
            ({**good, "has_energy_counter": 1}, '"has_energy_counter" must be true or false'),
            ({**good, "version": 2}, "newer PART"),
        ]:
            with self.subTest(phrase):
                (self.folder / "bad.json").write_text(json.dumps(profile))
                self.assert_refused(self.make_like("bad.json"), "bad.json", phrase)


class Captures(FitCase):
    def test_limited_captures_give_back_the_curve(self):
        idle_w, awake_fraction = 10, 0.2
        lines = ["game,cap_folder,setting,fps,gpu_util_pct,core_mhz,mem_mhz,power_w"]
        lines.append(f"Game,Unlimited,High,100,100,2000,9000,{power_w(TRUTH, 2000)}")
        for mhz in CLOCKS_MHZ:
            busy, busy_w = 30 / (100 * speed(TRUTH, mhz)), power_w(TRUTH, mhz)
            mean_w = busy * busy_w + (1 - busy) * (idle_w + awake_fraction * (busy_w - idle_w))
            lines.append(f"Game,30fps,High,30,{100 * busy},{mhz},9000,{mean_w}")
        (self.folder / "captures.csv").write_text("\n".join(lines))
        command = [sys.executable, ROOT / "tools" / "captures_to_sweep.py", self.folder / "captures.csv"]
        options = ["--gpu", "Test GPU", "--idle-w", str(idle_w), "--awake-fraction", str(awake_fraction)]
        sweep = subprocess.check_output(command + options, text=True)
        self.assertEqual(self.fit(sweep.splitlines()[1:])["curve"], TRUTH)


if __name__ == "__main__":
    unittest.main()
