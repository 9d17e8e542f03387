"""`part tune --replay`, on generated sweeps."""

import itertools
import json
import os
import random
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path
from statistics import fmean

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("PART_BUILD", ROOT / "build")).resolve()
SETTING = ("power_limit_w", "core_mhz", "mem_mhz")
COLUMNS = ("gpu", "workload", *SETTING, "power_w", "throughput", "status")


def measure(core_mhz, mem_mhz=5000, core_share=0.8, **others):
    power_w = 40 + 0.008 * mem_mhz + 0.07 * core_mhz * (1 + 0.0008 * max(0, core_mhz - 1100)) ** 2
    throughput = 50 / (core_share * 1600 / core_mhz + (1 - core_share) * 5000 / mem_mhz)
    row = dict(gpu="Card", workload="solver", power_limit_w=None, core_mhz=core_mhz, mem_mhz=mem_mhz)
    return {**row, "power_w": power_w, "throughput": throughput, **others}


def grid(**others):
    return [
        measure(core, memory, **others) for core in range(600, 1601, 100) for memory in (3000, 4000, 5000)
    ]


def cap_sweep():
    rows = [measure(core) for core in range(600, 1601, 200)]
    return [
        {**row, "power_limit_w": round(row["power_w"]), "core_mhz": None, "mem_mhz": None} for row in rows
    ]


def setting(row):
    return tuple(row[key] for key in SETTING)


def efficiency(row):
    return row["throughput"] / row["power_w"]


class Replay(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)
        self.sweep = self.folder / "sweep.csv"

    def write(self, rows):
        lines = [",".join(str(row.get(key) or "") for key in COLUMNS) for row in rows]
        self.sweep.write_text("\n".join([",".join(COLUMNS), *lines, ""]))

    def replay(self, rows, *options, status=0):
        self.write(rows)
        result = subprocess.run(
            [BUILD / "part", "tune", "--replay", self.sweep, *map(str, options)],
            env={**os.environ, "PART_READ_ONLY": "1"},
            cwd=self.folder,
            capture_output=True,
            text=True,
            check=False,
        )
        self.assertEqual(result.returncode, status, result.stderr)
        return result

    def summary(self, rows, trials, *options):
        return json.loads(self.replay(rows, "--trials", trials, "--summary", "-", *options).stdout)

    def refusal(self, rows, *options):
        return self.replay(rows, *options, status=2).stderr

    def test_finds_the_best_with_rows_as_the_file_has_them(self):
        rows = {setting(row): row for row in grid()}
        summary = self.summary(rows.values(), 8)
        self.assertEqual(len({setting(trial) for trial in summary["trials"]}), 8)
        self.assertEqual(setting(summary["trials"][0]), (None, 1600, 5000))
        for trial in summary["trials"]:
            self.assertAlmostEqual(efficiency(trial), efficiency(rows[setting(trial)]))
        best = setting(max(rows.values(), key=efficiency))
        self.assertEqual((setting(summary["best"]), setting(summary["replay"]["true_best"])), (best, best))
        self.assertEqual(summary["replay"]["shortfall"]["search"], 0)
        self.assertEqual(list(self.folder.iterdir()), [self.sweep])

    def test_rows_that_it_never_asked_for_change_nothing(self):
        before = self.summary(grid(), 8)
        asked, draw = {setting(trial) for trial in before["trials"]}, random.Random(1)
        rows = [
            row
            if setting(row) in asked
            else {**row, "power_w": draw.uniform(5, 50), "throughput": draw.uniform(9, 99)}
            for row in grid()
        ]
        after = self.summary(rows, 8)
        self.assertEqual((after["trials"], after["best"]), (before["trials"], before["best"]))
        expected = 1 - efficiency(after["best"]) / max(map(efficiency, rows))
        self.assertGreater(expected, 0.5)
        self.assertAlmostEqual(after["replay"]["shortfall"]["search"], expected)

    def test_a_default_row_is_the_reference_and_lies_above_the_clocks_that_were_set(self):
        rows = [measure(1600, memory, core_share=1) for memory in (4000, 5000)]
        rows = [{**row, "core_mhz": None} for row in rows]
        rows[1]["mem_mhz"] = None
        summary = self.summary(rows, 2)
        self.assertEqual([trial["mem_mhz"] for trial in summary["trials"]], [None, 4000])

    def test_objectives_choose_differently(self):
        full = measure(1600)["throughput"]
        merits = {
            ("--objective", "edp"): lambda row: row["throughput"] * efficiency(row),
            ("--slowdown", "6%"): lambda row: efficiency(row) * (row["throughput"] >= 0.94 * full),
            ("--host-watts", 900): lambda row: row["throughput"] / (row["power_w"] + 900),
        }
        for options, merit in merits.items():
            best = self.summary(grid(), 8, *options)["best"]
            self.assertEqual(setting(best), setting(max(grid(), key=merit)), options)
            self.assertNotEqual(setting(best), setting(max(grid(), key=efficiency)))

    def test_random_search_is_the_mean_over_all_draws(self):
        rows = cap_sweep()
        most = max(map(efficiency, rows))
        expected = fmean(1 - max(map(efficiency, draw)) / most for draw in itertools.combinations(rows, 3))
        self.assertAlmostEqual(self.summary(rows, 3)["replay"]["shortfall"]["random"], expected)

        merits = [efficiency(row) * (row["throughput"] >= 0.7 * rows[-1]["throughput"]) for row in rows]
        expected = fmean(
            1 - max(merits[-1], *draw) / max(merits) for draw in itertools.combinations(merits[:-1], 2)
        )
        self.assertAlmostEqual(
            self.summary(rows, 3, "--slowdown", 30)["replay"]["shortfall"]["random"], expected
        )

    def test_the_ridge_method_moves_the_core_clock_alone(self):
        rows = grid(core_share=1)
        replay = self.summary(rows, 8)["replay"]
        near = [
            row
            for row in rows
            if row["mem_mhz"] == 5000 and abs(row["core_mhz"] - replay["ridge_mhz"]) <= 100
        ]
        self.assertAlmostEqual(replay["ridge_mhz"], 1100, delta=200)
        self.assertEqual(replay["ridge_trials"], len(near))
        expected = 1 - max(map(efficiency, near)) / max(map(efficiency, rows))
        self.assertAlmostEqual(replay["shortfall"]["ridge"], expected)
        self.assertIsNone(self.summary(cap_sweep(), 3)["replay"]["shortfall"]["ridge"])
        self.assertRegex(self.replay(rows, "--objective", "edp").stdout, r"ridge method +n/a")

    def test_repeats_are_averaged_and_failures_stay_failures(self):
        rows = [measure(1600, power_w=300), measure(1600, power_w=320), measure(1400)]
        rows += [measure(1100), measure(1100, status="crashed", power_w=None, throughput=None)]
        summary = self.summary(rows, 100)
        trials = {trial["core_mhz"]: trial for trial in summary["trials"]}
        self.assertEqual((len(trials), trials[1600]["power_w"]), (3, 310))
        self.assertEqual((trials[1100]["status"], trials[1100]["throughput"]), ("crashed", None))
        self.assertEqual(summary["best"]["core_mhz"], 1400)
        self.assertNotIn("No setting was repeated", self.replay(rows).stdout)
        self.assertIn("No setting was repeated", self.replay(rows[1:3]).stdout)

    def test_several_workloads_get_a_row_each_and_a_mean(self):
        rows = grid() + grid(workload="copy", core_share=0.2) + grid(workload="blind", power_w=None)
        result = self.replay(rows, "--trials", 2, "--summary", "all.json")
        summary = json.loads((self.folder / "all.json").read_text())
        self.assertEqual([one["workload"] for one in summary["workloads"]], ["solver", "copy"])
        mean = fmean(one["replay"]["shortfall"]["search"] for one in summary["workloads"])
        self.assertAlmostEqual(summary["shortfall"]["search"], mean)
        self.assertRegex(result.stdout, rf"Card/solver .*\nCard/copy .*\nmean +{mean:.2%}")
        self.assertIn("Card/blind: power_w is empty", result.stderr)
        self.assertEqual(self.summary(rows, 2, "--workload", "Card/copy"), summary["workloads"][1])

    def test_writes_a_profile_when_asked(self):
        best = self.summary(cap_sweep(), 4, "--profile", "best.json")["best"]
        self.assertEqual(setting(json.loads((self.folder / "best.json").read_text())), setting(best))

    def test_a_profile_locks_no_clock_that_was_only_observed(self):
        profile = self.folder / "best.json"
        means = [measure(core + 0.4) for core in range(600, 1601, 200)]
        self.assertIn("no profile was written", self.replay(means, "--profile", profile, status=1).stderr)
        self.assertFalse(profile.exists())

        capped = [measure(core) for core in range(600, 1601, 200)]
        capped = [{**row, "power_limit_w": round(row["power_w"])} for row in capped]
        result = self.replay(capped, "--profile", profile, "--summary", "-")
        self.assertIn("the clock that the card ran at", result.stderr)
        best = max(capped, key=efficiency)
        self.assertEqual(setting(json.loads(result.stdout)["best"]), setting(best))
        self.assertEqual(setting(json.loads(profile.read_text())), (best["power_limit_w"], None, 5000))

        best = self.summary(grid(), 4, "--profile", profile)["best"]
        written = json.loads(profile.read_text())
        self.assertEqual(setting(written), setting(best))
        self.assertAlmostEqual(written["measured"]["energy_saved"], best["energy_saved"], places=3)

    def test_a_setting_that_was_once_refused_still_counts(self):
        best = max(cap_sweep(), key=efficiency)
        rows = [*cap_sweep(), {**best, "status": "not-set", "power_w": None, "throughput": None}]
        chosen = self.summary(rows, 6)["best"]
        self.assertEqual((setting(chosen), chosen["status"]), (setting(best), "ok"))

    def test_a_slowdown_counts_from_a_default_that_once_failed(self):
        rows = [*grid(), measure(1600, status="crashed", power_w=None, throughput=None)]
        summary = self.summary(rows, 8, "--slowdown", 10)
        self.assertTrue(summary["reference"]["unstable"])
        shortfall = 1 - efficiency(summary["best"]) / efficiency(summary["replay"]["true_best"])
        self.assertAlmostEqual(summary["replay"]["shortfall"]["search"], shortfall)

    def test_the_reference_is_the_whole_sweeps_off_a_grid(self):
        rows = [measure(1600, 3000), measure(1550, 4900), measure(300, 5000)]
        summary = self.summary(rows, 2, "--slowdown", 5)
        self.assertEqual([trial["core_mhz"] for trial in summary["trials"]], [1600, 1550])
        self.assertEqual(summary["reference"]["core_mhz"], 1600)

    def test_bad_requests_are_refused_with_the_cause(self):
        both = grid() + grid(workload="copy")
        self.assertIn(
            "no workload 'sover'; it has Card/solver, Card/copy", self.refusal(both, "--workload", "sover")
        )
        self.assertIn("choose with --workload", self.refusal(both, "--profile", "best.json"))
        self.assertIn("power_w is empty", self.refusal(grid(power_w=None)))
        self.assertIn("host_w", self.refusal(grid(), "--whole-machine"))
        self.assertRegex(self.refusal(grid(power_w="0")), r"sweep.csv.*2.*power_w")
        self.assertIn("same file", self.refusal(grid(), "--summary", "a", "--profile", "a"))
        for option in ("--summary", "--profile"):
            self.assertIn("would overwrite the sweep", self.refusal(grid(), option, "./sweep.csv"))
            self.assertTrue(self.sweep.read_text().startswith("gpu,"))

    def test_the_benchmark_judges_by_the_mean_shortfall(self):
        self.write(grid())
        command = [sys.executable, ROOT / "bench" / "search.py", "--build", BUILD, self.sweep]
        for options, status, ending in (([], 0, "| ok |\n"), (["--trials", "1"], 1, "| SHORT |\n")):
            result = subprocess.run(command + options, capture_output=True, text=True, check=False)
            self.assertEqual((result.returncode, result.stdout[-len(ending) :]), (status, ending))

    def test_the_benchmark_allows_more_trials_where_clocks_are_set(self):
        command = [sys.executable, ROOT / "bench" / "search.py", "--build", BUILD, self.sweep]
        default = {**measure(1700), "core_mhz": None, "mem_mhz": None}
        for rows, trials in (([default, *grid()], 8), (cap_sweep(), 5)):
            self.write(rows)
            result = subprocess.run(command, capture_output=True, text=True, check=False)
            self.assertIn(f"| sweep | 1 | {len(rows)} | {trials} |", result.stdout)


if __name__ == "__main__":
    unittest.main()
