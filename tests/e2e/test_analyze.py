"""`part analyze`, on sweeps and HEPscore reports generated here."""

import json
import re
import shutil
import subprocess
import unittest
from pathlib import Path

from machine import MachineTest, main

HEADER = "gpu,workload,power_limit_w,core_mhz,mem_mhz,power_w,throughput"
# Work for each joule: 0.1, 0.12, 0.125, 0.1. Squared throughput for each watt is highest at 200 W.
CAPS = [
    ("A", "job", 300, "", "", 300, 30),
    ("A", "job", 200, "", "", 200, 24.6),
    ("A", "job", 160, "", "", 160, 20),
    ("A", "job", 100, "", "", 100, 10),
]


def table(rows, header=HEADER):
    return "".join(f"{line}\n" for line in [header, *(",".join(map(str, row)) for row in rows)])


def hepscore(score, **more):
    return {
        "benchmarks": {},
        "settings": {"name": "HEPscore23"},
        "wl-scores": {},
        "score": score,
        "status": "success",
    } | more


def suite(score, gpu_w, machine_w=None, host="node1"):
    stage = {
        "status": "success",
        "gpu-power-consumption": {"values": [gpu_w - 1, None, gpu_w + 1], "statistics": {}},
    }
    if machine_w:
        stage["power-consumption"] = {"values": [], "statistics": {"mean": machine_w, "q25": float("nan")}}
    idle = {"gpu-power-consumption": {"values": [30], "statistics": {"mean": 30}}}
    return {
        "host": {"hostname": host},
        "suite": {},
        "profiles": {"hepscore": hepscore(score)},
        "plugins": {"CommandExecutor": {"pre": idle, "hepscore": stage}},
    }


def summary(**scores):
    return {"run_info": {}, "report": {"wl-scores": scores}, "app": {}}


def controls(point):
    return point["power_limit_w"], point["core_mhz"], point["mem_mhz"]


class AnalyzeTest(MachineTest):
    def write(self, name, content):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(content if isinstance(content, str) else json.dumps(content, indent=1))
        return name

    def run_ok(self, *words):
        result = self.part("analyze", *words)
        self.assertEqual(result.returncode, 0, result.stderr)
        return result

    def analyze(self, *words):
        return json.loads(self.run_ok(*words, "--json").stdout)

    def sweep(self, rows, *words, header=HEADER):
        return self.analyze(self.write("sweep.csv", table(rows, header)), *words)

    def refuse(self, words, *phrases):
        self.assert_refused(self.part("analyze", *words), 2, *phrases)


class Sweeps(AnalyzeTest):
    def test_each_objective_has_its_own_best(self):
        for words, cap_w in (
            ([], 160),
            (["--objective", "edp"], 200),
            (["--slowdown", "20%"], 200),
            (["--slowdown", "5%"], 300),
            (["--host-watts", 400], 300),
        ):
            self.assertEqual(controls(self.sweep(CAPS, *words)["best"]), (cap_w, None, None), words)
        result = self.sweep(CAPS)
        self.assertEqual((result["format"], result["version"]), ("part-analysis", 1))
        self.assertAlmostEqual(result["best"]["energy_saved"], 0.2)
        self.assertAlmostEqual(result["best"]["efficiency_gain"], 0.25)
        self.assertAlmostEqual(result["best"]["throughput_lost"], 1 / 3)
        self.assertRegex(self.run_ok("sweep.csv").stdout, r"job +cap 160 W +160.0 +20 +20.0% +33.3%")
        self.assertAlmostEqual(
            self.sweep(CAPS, "--baseline", "200W")["best"]["throughput_lost"], 1 - 20 / 24.6
        )
        self.refuse(["sweep.csv", "--baseline", "210W"], "cap 210 W")
        self.refuse(["sweep.csv", "--baseline", "200W,1380MHz,mem877"], "core 1380 MHz, memory 877 MHz")
        self.refuse(["sweep.csv", "--baseline", "200W,1380"], "--baseline takes")
        self.refuse(["sweep.csv", "--whole-machine"], "sweep.csv", "host_w")

    def test_one_setting_for_all_and_what_it_costs(self):
        other = [
            ("A", "other", cap, "", "", cap, rate)
            for cap, rate in ((300, 30), (200, 25), (160, 16), (100, 5))
        ]
        result = self.sweep(CAPS + other, "--profile", "all.json", "--profile-gpu", "Maker A-1")
        (gpu,) = result["gpus"]
        self.assertEqual([row["best"]["power_limit_w"] for row in result["workloads"]], [160, 200])
        self.assertEqual(gpu["shared"]["power_limit_w"], 200)
        self.assertAlmostEqual(gpu["each_tuned"]["energy_saved"], 0.2)
        self.assertAlmostEqual(gpu["shared"]["energy_saved"], 1 - (200 / 24.6 + 200 / 25) / 20)
        self.assertAlmostEqual(gpu["shared"]["worst_shortfall"], 1 - 0.123 / 0.125)
        profile = json.loads((self.folder / "all.json").read_text())
        self.assertEqual((profile["gpu"], controls(profile)), ("Maker A-1", (200, None, None)))
        self.assertEqual(self.analyze("sweep.csv", "--workload", "J*")["best"]["power_limit_w"], 160)
        self.refuse(["sweep.csv", "--workload", "jbo"], "'jbo'", "'job' 'other'")

    def test_a_fleet_is_compared_at_equal_work(self):
        words = "--cards", 100, "--duty", 0.5, "--price", 0.3, "--grid", 50, "--pue", 1.5
        (gpu,) = self.sweep(CAPS, *words)["gpus"]
        kwh = 100 * 4380 * 0.3 * 1.5
        for key, value in {"kwh": 0.2 * kwh, "cost": 0.06 * kwh, "co2_kg": 0.01 * kwh}.items():
            self.assertAlmostEqual(gpu["year"]["saved"][key], value, 3)
        self.assertAlmostEqual(gpu["year"]["extra_cards"], 50)
        self.assertAlmostEqual(gpu["year"]["extra_hours"], 2190)
        self.assertAlmostEqual(gpu["break_even_host_w"], 120)  # (160 + 120) / 20 = (300 + 120) / 30
        self.assertEqual(self.sweep(CAPS, "--duty", "50%")["fleet"]["hours"], 4380)
        self.refuse(["sweep.csv", "--duty", 50], "80%")
        self.assertIn("0.2 a kWh (assumed)", self.sweep(CAPS)["fleet"]["assumptions"])

    def test_failures_ties_and_the_front(self):
        rows = [
            ("A", "job", cap, "", "", cap, rate * noise, "ok")
            for cap, rate in ((300, 30), (310, 29), (200, 24.9), (160, 20), (100, 19))
            for noise in (0.99, 1, 1.01)
        ]
        rows.append(("A", "job", 100, "", "", 0, 0, "crashed"))
        result = self.sweep(rows, "--points", header=HEADER + ",status")
        (workload,) = result["workloads"]
        self.assertEqual(workload["best"]["power_limit_w"], 160)
        self.assertEqual([tie["power_limit_w"] for tie in workload["ties"]], [200])
        self.assertEqual(
            [(one["power_limit_w"], one["status"]) for one in workload["failed"]], [(100, "crashed")]
        )
        self.assertEqual(
            [point["power_limit_w"] for point in result["points"] if point["pareto"]], [300, 200, 160]
        )
        self.assertIn("Cannot be told from the best: cap 200 W.", self.run_ok("sweep.csv").stdout)

    def test_hosts_stay_apart_unless_merged(self):
        rows = [
            (*row[:6], row[6] * speed, host, kind)
            for host, kind, speed in (("a", "bare metal", 1), ("b", "KVM", 0.9))
            for row in CAPS
        ]
        result = self.sweep(rows, header=HEADER + ",host,platform")
        self.assertEqual([gpu["label"] for gpu in result["gpus"]], ["A on a, bare metal", "A on b, KVM"])
        self.refuse(["sweep.csv", "--profile", "p.json"], "--host")
        self.assertEqual(self.analyze("sweep.csv", "--host", "b")["best"]["throughput"], 18)
        self.assertEqual(self.analyze("sweep.csv", "--merge-hosts")["best"]["throughput"], 19)

    def test_settings_without_the_hosts_power_are_pointed_out(self):
        rows = [(*row, "" if row[2] == 160 else 10) for row in CAPS]
        result = self.sweep(rows, "--whole-machine", header=HEADER + ",host_w")
        self.assertEqual(result["best"]["power_limit_w"], 200)
        self.assertIn("1 of 4 settings lack the host's power", " ".join(result["warnings"]))

    def test_power_far_above_the_cap_is_pointed_out(self):
        rows = [("A", "job", 250, "", "", 255, 30), ("A", "job", 150, "", "", 243, 30)]
        self.assertRegex(
            self.sweep(rows)["warnings"][0], "Do not trust.* 1 setting: .* 243 W .* cap of 150 W"
        )
        on_two_cards = self.sweep([(*row, 2) for row in rows], header=HEADER + ",gpu_count")
        self.assertNotIn("above the cap", " ".join(on_two_cards["warnings"]))

    def test_workloads_tried_at_different_settings_have_none_for_all(self):
        rows = [CAPS[0], CAPS[1], ("A", "other", *CAPS[0][2:]), ("A", "other", *CAPS[2][2:])]
        (gpu,) = self.sweep(rows)["gpus"]
        self.assertEqual((gpu["shared"], gpu["tried_apart"]), (None, True))
        self.assertRegex(self.run_ok("sweep.csv").stdout, r"No tuned setting was measured.*\n.*full sweep")
        self.refuse(["sweep.csv", "--profile", "p.json"], "full sweep")
        (gpu,) = self.sweep([*rows, CAPS[2]], "--slowdown", "5%")["gpus"]
        self.assertEqual((gpu["shared"]["power_limit_w"], gpu["tried_apart"]), (300, False))

    def test_a_saving_has_an_interval_if_there_are_repeats(self):
        self.assertIsNone(self.sweep(CAPS)["best"]["energy_saved_margin"])
        rows = [(*row[:5], row[5] * noise, row[6]) for row in CAPS for noise in (0.99, 1, 1.01)]
        result = self.sweep(rows)
        margin = 0.8 * 4.303 * 0.01 * (2 / 3) ** 0.5  # Student's t for three runs, at two settings
        for gain in (result["best"], result["gpus"][0]["shared"]):
            self.assertAlmostEqual(gain["energy_saved_margin"], margin, 4)
        self.assertIn("20.0% +-2.8", self.run_ok("sweep.csv", "--out", ".").stdout)
        self.assertIn("20.0%<small>&plusmn;2.8", (self.folder / "report.html").read_text())

    def test_copies_and_parts_own_json_are_passed_over(self):
        self.sweep(CAPS, "--profile", "p.json")
        self.write("copy.csv", table(CAPS))
        self.write("again.csv", table(CAPS).replace("24.6", "24.7"))
        result = self.run_ok("p.json", "sweep.csv", "copy.csv", "again.csv", "--json")
        self.assertEqual(json.loads(result.stdout)["best"]["runs"], 2)
        self.assertRegex(result.stderr, r"copy.csv: it is a copy of sweep.csv.*\n.*passed over JSON")
        self.refuse(["p.json"], "name the sweep")
        self.refuse(["sweep.csv", self.write("other.json", {"format": "x"})], "other.json is not a report")

    def test_merging_is_advised_only_for_several_hosts(self):
        for hosts in ("a", "ab"):
            result = self.sweep([(*CAPS[0], host) for host in hosts], header=HEADER + ",host")
            self.assertEqual("--merge-hosts" in result["warnings"][0], len(hosts) > 1)

    def test_names_that_look_alike_are_pointed_out(self):
        warnings = self.sweep([*CAPS, ("a", "Job.", *CAPS[0][2:])])["warnings"]
        self.assertIn("'job' on 'A' and 'Job.' on 'a' are kept apart", " ".join(warnings))

    def test_an_observed_clock_is_not_recommended(self):
        under_caps = [(*row[:3], 50 * int(row[6]), *row[4:]) for row in CAPS]
        best = self.sweep(under_caps)["best"]
        self.assertEqual((controls(best), best["observed_core_mhz"]), ((160, None, None), 1000))
        self.assertEqual(controls(self.sweep(under_caps, "--clocks", "set")["best"]), (160, 1000, None))
        below_caps = [(*row[:2], 2 * row[2], *row[3:]) for row in under_caps]
        self.assertEqual(controls(self.sweep(below_caps)["best"]), (320, 1000, None))
        grid = [("A", "job", cap, mhz, "", cap, mhz) for cap in (100, 200, 300) for mhz in (900, 1200)]
        self.assertEqual(controls(self.sweep(grid)["best"]), (100, 1200, None))
        means = [
            ("A", "job", "", mhz + off, "", watts, mhz)
            for mhz, watts in ((2000, 170), (2300, 220))
            for off in (0.5, 3.2, 8.1)
        ]
        best = self.sweep(means)["best"]
        self.assertEqual((best["core_mhz"], best["setting_unknown"], best["runs"]), (None, True, 3))
        self.refuse(["sweep.csv", "--profile", "p.json"], "not what was set")

    def test_a_last_line_that_was_cut_is_left_out_and_not_misread(self):
        whole = f"{HEADER}\nA,job,300,,,300,300.5\nA,job,200,,,200,250.5\n"
        for rest in ("A,job,100,,,100,2", "A,job,10"):
            result = self.run_ok(self.write("cut.csv", whole + rest), "--json")
            self.assertEqual(result.stdout, self.run_ok(self.write("cut.csv", whole), "--json").stdout)
            self.assertIn("cut.csv stops in the middle of a line", result.stderr)

    def test_bad_sweeps_are_named_by_file_line_and_cause(self):
        good = "A,job,300,,,300,30\n"
        for text, *phrases in (
            (HEADER.replace(",power_w", "") + "\nA,job,300,,,30\n", "line 1", "no column named power_w"),
            (HEADER.replace(",throughput", "") + "\n", "line 1", "no column named throughput"),
            ("gpu,workload,power_w,throughput\n", "line 1", "power_limit_w, core_mhz or mem_mhz"),
            (f"{HEADER},Power (W)\n", "line 1", "two columns"),
            (f"{HEADER}\n{good}A,job,200,,,0,20\n", "line 3", "power_w is 0"),
            (f"{HEADER}\n{good}A,job,200,,,200,-1", "line 3", "throughput is -1"),
            (f"{HEADER}\n{good}A,job,200,1.2,,200,9\n", "line 3", "core_mhz is 1.2"),
            (f"{HEADER}\n{good}A,job,200,,,lots,9\n", "line 3", "'lots'"),
            (f"{HEADER}\n,job,200,,,200,9\n", "line 2", "no gpu"),
            (f"{HEADER}\nA,job,200,,,,9\n", "line 2", "power_w is empty"),
            (f"{HEADER}\nA,job,200,,,[N/A],9\n", "line 2", "N/A"),
            (f"{HEADER}\n", "no rows"),
            (f"{HEADER}\n{good}{HEADER}\n{good}{HEADER.replace('core', 'mem')}\n", "line 5", "column 4"),
            (f"# PART sweep, version 2\n{HEADER}\n{good}", "line 1", "newer PART"),
            (f"# PART sweep, version 1\n{HEADER},status\nA,job,200\n{good}", "line 3", "status"),
        ):
            self.refuse([self.write("bad.csv", text)], "bad.csv", *phrases)
        result = self.run_ok(self.write("gaps.csv", table([*CAPS, ("A", "job", 50, "", "", "", 99)])))
        self.assertIn("gaps.csv, line 6: power_w is empty", result.stderr)

    def test_a_long_file_reads_the_same_in_any_encoding(self):
        """Long enough that pieces of it end within characters and line endings."""
        rows = [("A", "\N{NO-BREAK SPACE}".join("\N{ROCKET}" * 9), *row[2:]) for row in CAPS] * 12000
        text = table([*rows, ("A", "job", 1, "", "", 0, 1)])
        for encoding in ("utf-8", "utf-8-sig", "utf-16", "utf-16-be"):
            for padding in range(4):
                (self.folder / "long.csv").write_bytes(
                    (" " * padding + text).replace("\n", "\r\n").encode(encoding)
                )
                self.refuse(["long.csv"], f"line {len(rows) + 2}: power_w is 0")
        self.assertEqual(self.sweep(rows)["best"]["runs"], 12000)

    def test_inputs_are_never_overwritten(self):
        self.write("sweep.txt", table(CAPS))
        self.write("other.csv", "kept")
        (self.folder / "link.html").symlink_to("sweep.txt")
        for words in (["--out", "link.html"], ["--profile", "sweep.txt"], ["--out", "other.csv"]):
            self.refuse(["sweep.txt", *words], "overwrit")
        self.refuse(["sweep.txt", "--out", self.write("other.tsv", "kept")], "overwrit")
        self.refuse(["sweep.txt", "--profile", self.write("150W.json", hepscore(-1))], "overwrit")
        for _ in range(2):
            self.run_ok("sweep.txt", "--profile", "profile.json")
        self.refuse(["sweep.txt", "link.html"], "twice")
        self.assertEqual((self.folder / "sweep.txt").read_text(), table(CAPS))
        self.assert_refused(self.part("analyze", "sweep.txt", "--out", "/dev/full"), 1, "/dev/full")


class Report(AnalyzeTest):
    def report(self, rows):
        printed = self.run_ok(self.write("sweep.csv", table(rows)), "--out", ".").stdout
        page = (self.folder / "report.html").read_text()
        return printed, page, json.loads(re.search(r'id="data">(.*?)</script>', page).group(1))

    def test_a_new_folder_is_made_only_for_a_report(self):
        self.refuse(["sweep.csv", "--out", "new/dir/"], "sweep.csv")
        self.assertFalse((self.folder / "new").exists())
        self.run_ok(self.write("sweep.csv", table(CAPS)), "--out", "new/dir/")
        self.assertIn("cap 160 W", (self.folder / "new/dir/report.html").read_text())

    @unittest.skipUnless(shutil.which("node"), "needs nodejs: scripts/setup test")
    def test_the_scattered_settings_of_a_search_are_all_drawn(self):
        self.report(
            [
                ("A", "job", *row)
                for row in (
                    ("", "", "", 300, 30),
                    ("", 1100, "", 200, 20),
                    ("", 1200, 5000, 150, 21),
                    ("", 1400, 5000, 160, 24),
                    (150, "", 5000, 150, 18),
                    (170, "", 5000, 170, 22.1),
                )
            ]
        )
        command = ["node", Path(__file__).with_name("draw_page.js"), self.folder / "report.html"]
        drawn = json.loads(subprocess.check_output(command))
        for chart, expected in zip(
            drawn["charts"][:2], ([[150, 170]], [[1100, "default"], [1200, 1400]]), strict=True
        ):
            lines = [one["data"] for one in chart["datasets"] if one.get("showLine")]
            self.assertEqual(
                [["default" if "isDefault" in at else at["x"] for at in line] for line in lines], expected
            )
            points = [point for one in chart["datasets"] for point in one["data"]]
            self.assertEqual(len({point["words"] for point in points}), 6)
            self.assertIn("best: 1400 MHz, mem 5000", [point.get("tag") for point in points])
            for axis in "xy":
                self.assertTrue(all(chart[axis]["min"] < at[axis] < chart[axis]["max"] for at in points))
        self.assertEqual(drawn["rows"][1], ["core 1400 MHz, memory 5000 MHz", "33.3%", "20.0%", "best"])
        self.assertIn(["1100", "1200", "1400", "default"], drawn["rows"])
        self.assertIn(["default / 5000", "", "+40.0", "+50.0", ""], drawn["rows"])

    def test_names_stay_text(self):
        name = "</script><img src=x>\x1b[2J"
        printed, page, data = self.report(
            [(name, name, *row[2:]) for row in CAPS] + [(name, "<img>", *CAPS[0][2:])]
        )
        self.assertNotIn("<img", page)
        self.assertNotIn("\x1b", printed)
        self.assertEqual(data["gpus"][0]["label"], name.replace("\x1b", "?"))
        self.assertNotRegex(page, r"""(src|href)=["']?http""")

    def test_a_large_sweep_makes_a_small_page_that_keeps_the_best(self):
        grid = [
            ("A", "grid", cap, mhz, "", cap, mhz * (9 if (cap, mhz) == (177, 613) else 1))
            for cap in range(100, 300)
            for mhz in range(500, 700)
        ]
        _, page, data = self.report(grid + [("B", f"job{i}", *row[2:]) for i in range(3000) for row in CAPS])
        self.assertLess(len(page), 1e6)
        self.assertEqual(data["workloads"], 3001)
        points = data["gpus"][0]["members"][0]["points"]
        self.assertIn([177, 613], [point[1:3] for point in points])
        self.assertIn([299, 699], [point[1:3] for point in points])


class Folders(AnalyzeTest):
    def test_settings_are_read_from_names(self):
        for index, (name, gpu, expected) in enumerate(
            (
                ("a100_150W_1005MHz.json", "A100", (150, 1005, None)),
                ("A100/powercap_150/bmkrun_report.json", "A100", (150, None, None)),
                ("v100s-pcie-32gb/freq/975/2024-05-01/report.json", "V100S PCIE 32GB", (None, 975, None)),
                ("rtx_4090/pl=312.5-mem10501MHz-core1800.json", "RTX 4090", (312.5, 1800, 10501)),
                ("A100_1.005GHz/150W/mem_1p2ghz.json", "A100", (150, 1005, 1200)),
                ("T4/default/run_2.json", "T4", (None, None, None)),
                ("newcard/cap_70W.json", "newcard", (70, None, None)),
            )
        ):
            self.write(f"{index}/{name}", suite(900, 140))
            result = self.analyze(index)
            self.assertEqual((result["gpus"][0]["gpu"], controls(result["best"])), (gpu, expected))

    def test_only_the_outermost_report_of_a_run_counts(self):
        for cap_w, score, machine_w in ((250, 1000, 650), (150, 800, 550)):
            self.write(f"runs/A100/{cap_w}W/bmkrun_report.json", suite(score, cap_w, machine_w))
            self.write(f"runs/A100/{cap_w}W/HEPSCORE/HEPscore23.json", hepscore(score))
            self.write(f"runs/A100/{cap_w}W/HEPSCORE/sim/run0/sim_summary.json", summary())
        self.write("runs/config.json", {"global": {}})
        self.write("runs/smi.csv", "timestamp, power.draw [W]\n")
        result = self.analyze("runs")
        self.assertEqual(
            [result["best"][key] for key in ("power_w", "throughput", "host_w", "runs")], [150, 800, 400, 1]
        )
        self.assertEqual(result["workloads"][0]["workload"], "HEPscore23")
        self.assertEqual(self.analyze("runs", "--whole-machine")["best"]["power_limit_w"], 250)
        self.refuse(["runs", "--profile", "runs/A100/150W/bmkrun_report.json"], "overwrit")

    def test_a_settings_file_gives_what_the_reports_lack(self):
        self.write("runs/one.json", summary(sim=4, reco=9, sim_ref=1))
        self.write("runs/two/result.json", summary(sim=4, reco=4))
        self.refuse(["runs"], "runs/one.json", "settings.csv")
        self.write("runs/settings.csv", "file,gpu,core_mhz,power_w\none.json,L40,,300\ntwo,L40,1200,100\n")
        (workload,) = self.analyze("runs")["workloads"]
        self.assertEqual((workload["gpu"], controls(workload["best"])), ("L40", (None, 1200, None)))
        self.assertAlmostEqual(workload["reference"]["throughput"], 6)

    def test_summaries_of_unlike_workloads_are_no_repeats(self):
        for cap_w in (150, 250):
            self.write(f"runs/{cap_w}W/atlas-sim_summary.json", summary(sim=1))
            self.write(f"runs/{cap_w}W/lhcb-sim_summary.json", summary(sim=900))
        self.write("runs/settings.csv", "file,power_w\n150W,150\n250W,250\n")
        found = [(one["workload"], one["best"]["throughput"]) for one in self.analyze("runs")["workloads"]]
        self.assertEqual(found, [("atlas-sim", 1), ("lhcb-sim", 900)])

    def test_what_is_ambiguous_or_missing_is_an_error(self):
        for index, (files, *phrases) in enumerate(
            (
                ({"150W/a100_200W.json": suite(1, 99)}, "150 and 200"),
                ({"A100/v100_200W.json": suite(1, 99)}, "A100 and V100"),
                ({"monday.json": suite(1, 99)}, "nothing says how the card was set"),
                ({"1005MHz/cap_70%.json": suite(1, 99)}, "--default-cap"),
                ({"150W/clock_70%.json": suite(1, 99)}, "'70%'"),
                ({"150W/1_2GHz.json": suite(1, 99)}, "'2GHz'"),
                ({"150W.json": hepscore(900)}, "no GPU power"),
                ({"150W.json": suite(900, 0)}, "no GPU power"),
                ({"150W.json": '{\n"score": 1,\n'}, "150W.json, line 3", "JSON"),
                (
                    {"150W.json": suite(1, 99), "settings.csv": "file,power_limit_w\n150W.json,160\n"},
                    "line 2",
                    "cap 160 W",
                    "cap 150 W",
                ),
                (
                    {"150W.json": suite(1, 99), "settings.csv": "file,power_w\n150W.json,9\n.,9\n"},
                    "line 3",
                    "already",
                ),
                (
                    {"150W.json": suite(1, 99), "settings.csv": "file,power_w\n160W.json,9\n"},
                    "line 2",
                    "160W.json",
                ),
                ({"notes.txt": ""}, "no sweep"),
            )
        ):
            for name, content in files.items():
                self.write(f"{index}/{name}", content)
            self.refuse([index], *phrases)
        self.write("linked/250W.json", suite(1, 99))
        (self.folder / "linked/150W.json").symlink_to("gone.json")
        self.refuse(["linked"], "cannot read linked/150W.json")

    def test_a_cap_in_per_cent_is_of_the_default_cap(self):
        for name, score, watts in (("cap_100%", 1000, 240), ("cap_70%", 900, 170), ("pl60pct", 850, 150)):
            self.write(f"runs/1005MHz/{name}/report.json", suite(score, watts))
        for words in (["--baseline", "250W"], ["--default-cap", 250]):
            points = self.analyze("runs", "--points", *words)["points"]
            self.assertEqual(sorted(map(controls, points)), [(cap, 1005, None) for cap in (150, 175, 250)])
        self.write("runs/200W/cap_70%.json", suite(900, 170))
        self.refuse(["runs", "--default-cap", 250], "200 W and 70% of 250 W")

    def test_the_current_folder_may_name_the_card(self):
        self.write("A100/150W/report.json", suite(900, 140))
        self.folder /= "A100"
        self.assertEqual(self.analyze(".")["gpus"][0]["gpu"], "A100")

    def test_a_failed_run_is_named(self):
        self.write("runs/a100_250W.json", suite(1000, 250))
        failed = suite(1, 100) | {
            "profiles": {"hepscore": hepscore(-1, status="failed", error="cms-reco-bmk")}
        }
        lines = (self.folder / self.write("runs/a100_100W.json", failed)).read_text().splitlines()
        line = 1 + next(i for i, text in enumerate(lines) if '"score"' in text)
        self.refuse(["runs"], f"runs/a100_100W.json, line {line}:", "-1", "cms-reco-bmk")
        (workload,) = self.analyze("runs", "--allow-failed")["workloads"]
        self.assertEqual(
            (workload["best"]["power_limit_w"], workload["failed"][0]["power_limit_w"]), (250, 100)
        )

    def test_a_run_that_fails_before_it_names_its_workload_counts(self):
        self.write("runs/a100_250W.json", suite(1000, 250))
        self.write("runs/a100_100W.json", suite(900, 100))
        self.write("runs/again/a100_100W.json", suite(900, 100) | {"profiles": {}})
        (workload,) = self.analyze("runs", "--allow-failed")["workloads"]
        self.assertEqual(workload["best"]["power_limit_w"], 250)


if __name__ == "__main__":
    main()
