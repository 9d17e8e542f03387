"""`part tune` on stand-in cards: what it tries, what it measures and what it concludes."""

import json
import socket
import threading
import time
from pathlib import Path

from machine import AUTO, JOB, RDNA3, main, write_tree
from tuning import METRIC, ONCE, WORK, TuningTest, busy_w, shell, steps_per_s


class Search(TuningTest):
    def test_a_few_trials_find_the_best_setting_and_leave_a_profile(self):
        card = self.add(cap_w=295)
        summary = self.tune(
            "--apply", "--trials", 6, "--repeats", 1, *METRIC, "--", *shell(f"exec $JOB 0 -- {WORK}")
        )
        self.assertEqual(len(self.runs()), 7)
        self.assertEqual(len(summary["trials"]), 6)
        best = summary["best"]
        merits = {mhz: steps_per_s(card, mhz) / busy_w(card, mhz) for mhz in range(690, 1951, 15)}
        allowed = [
            mhz
            for mhz in merits
            if mhz <= (best["core_mhz"] or 1950) and busy_w(card, mhz) <= (best["power_limit_w"] or 295)
        ]
        self.assert_near(merits[max(allowed)], max(merits.values()), 0.05)
        self.assert_near(best["power_w"], busy_w(card, max(allowed)), 0.08)
        self.assertEqual(
            [summary["reference"][key] for key in ("power_limit_w", "core_mhz", "mem_mhz")], [None] * 3
        )
        self.assertLessEqual(max(self.values(card, "cap")), 295)
        self.assertRegex(self.result.stderr, r"\[2/6\] .* W, throughput .*; \d+:\d\d left")
        self.assertIn("No setting was repeated", self.result.stdout)

        profile = json.loads((self.folder / summary["profile"]).read_text())
        self.assertEqual(profile["gpu"], "Stand-in 0")
        self.assertEqual(
            [profile[key] for key in ("power_limit_w", "core_mhz")], [best["power_limit_w"], best["core_mhz"]]
        )
        applied = self.part(
            "run", "--apply", "--profile", summary["profile"], "--", JOB, 0, "--", "pause:0.5", "30:10"
        )
        self.assertEqual(applied.returncode, 0, applied.stderr)
        self.assert_near(float(applied.stdout.split()[-1]), best["throughput"], 0.02)
        analysed = self.part("analyze", "--json", summary["sweep"])
        self.assertEqual(analysed.returncode, 0, analysed.stderr)

        row = self.rows()[0]
        self.assertEqual((row["host"], row["driver"]), (socket.gethostname(), "nvidia 999.01"))
        self.assertTrue(0 <= float(row["cpu_load"]) <= 1)
        if "\nflags" in (cpuinfo := Path("/proc/cpuinfo").read_text()):
            self.assertEqual(row["platform"], "virtual machine" if " hypervisor" in cpuinfo else "bare metal")


class Sweeps(TuningTest):
    def test_repeats_are_shuffled_and_show_ties_and_drift(self):
        self.add(busy_w=200)
        # Neither cap is ever reached, and each run is slower than the one before.
        script = f"$JOB 0 -- {WORK} >/dev/null; echo rate $((1000 - 15 * $(wc -l <runs)))"
        summary = self.tune(
            "--apply", "--caps", "280,90%", "--repeats", 4, "--warm-up", 0, *METRIC, "--", *shell(script)
        )
        order = [row["power_limit_w"] for row in self.rows()]
        rounds = [order[at : at + 3] for at in range(0, 12, 3)]
        self.assertEqual([sorted(one) for one in rounds], [["", "270", "280"]] * 4)
        self.assertEqual(order[0], "")
        self.assertEqual(sum(trial["ties_best"] for trial in summary["trials"]), 2)
        self.assertGreater(summary["best"]["throughput_margin"], 0)
        self.assertIn("cannot be told apart", self.result.stdout)
        self.assertTrue(summary["drift"]["found"])
        self.assertIn("Results drifted by -", self.result.stdout)
        self.assertEqual(self.writes(self.cards[0], "lock"), [])

    def test_a_slowdown_bounds_the_choice(self):
        self.add()
        summary = self.tune(
            "--apply",
            "--core-clocks",
            "1800,1365",
            "--slowdown",
            "10%",
            *ONCE,
            *METRIC,
            "--",
            JOB,
            0,
            "--",
            WORK,
        )
        self.assertEqual(summary["best"]["core_mhz"], 1800)
        self.assertRegex(self.result.stdout, r"1365 .* too slow")

    def test_a_metric_that_is_a_time_is_pointed_out_and_can_be_declared(self):
        self.add()
        script = f"$JOB 0 -- {WORK} | awk '/rate/ {{ print \"took\", 100 / $2 }}'"
        words = ("--apply", "--core-clocks", 1200, *ONCE, "--metric", "took (.*)", "--", *shell(script))
        self.tune(*words)
        self.assertIn("without --lower-is-better", self.result.stderr)
        slower = self.tune("--lower-is-better", *words)["trials"][1]
        self.assert_near(slower["throughput"], steps_per_s(self.cards[0], 1200) / 100, 0.01)

    def test_the_rest_of_the_machine_moves_the_best_up(self):
        self.add()
        words = ("--apply", "--core-clocks", "1365", *ONCE, *METRIC, "--", *shell(f"exec $JOB 0 -- {WORK}"))
        self.assertEqual(self.tune(*words)["best"]["core_mhz"], 1365)
        self.assertIsNone(self.tune("--host-watts", 600, *words)["best"]["core_mhz"])
        self.assertEqual(len(self.runs()), 2)

    def test_a_lower_memory_clock_suits_work_that_does_not_need_it(self):
        card = self.add(memory_w=80)
        best = self.tune("--apply", "--sweep", "memory", *ONCE, *METRIC, "--", JOB, 0, "--", f"{WORK}:0")[
            "best"
        ]
        self.assertEqual(best["mem_mhz"], 5001)
        self.assert_near(best["power_w"], busy_w(card, 1950, 5001 / 9751), 0.08)

    def test_an_amd_card_holds_all_three_controls_at_once(self):
        card = self.add(RDNA3, memory_w=80)
        profile = {"format": "part-profile", "version": 1, "gpu": self.devices()[0]["name"]}
        write_tree(
            self.folder,
            {"p.json": json.dumps(profile | {"power_limit_w": 280, "core_mhz": 1550, "mem_mhz": 772})},
        )
        process = self.launch("run", "--apply", "--profile", "p.json", "--", JOB, 0, "--", "9000:10")

        def holds_all():
            return (card.cap_w, card.ceiling_mhz, card.memory_ceiling_mhz) == (280, 1550, 772)

        self.wait_for(holds_all, "all three")
        for _ in range(2):  # as after a reset, whichever check sees it first
            card.level, card.cap_w, card.memory_ceiling_mhz = AUTO, 300, 0
            card.ceiling_mhz = card.staged_mhz = 1950
            self.wait_for(holds_all, "all three again")
        process.kill()
        self.wait_for_restore()


class Measuring(TuningTest):
    """Without --apply, so at the present settings alone."""

    def measure(self, *words):
        summary = self.tune(*ONCE, *words)
        self.assertEqual([card.writes for card in self.cards], [0] * len(self.cards))
        self.assertEqual(list(self.folder.glob("part-tune")), [])
        self.assertIn("Add --apply", self.result.stdout)
        (trial,) = summary["trials"]
        return trial

    def test_power_is_that_of_the_working_phase(self):
        self.add()
        trial = self.measure(*METRIC, "--", JOB, 0, "--", "pause:1.5", "150:10", "pause:1")
        self.assert_near(trial["power_w"], 290, 0.08)
        self.assert_near(trial["throughput"], 100, 0.001)

    def test_a_card_that_only_averages_its_power(self):
        self.add(RDNA3)
        self.assert_near(self.measure(*METRIC, "--", JOB, 0, "--", "pause:2", "300:10")["power_w"], 290, 0.08)

    def test_progress_gives_the_rate_between_its_first_and_last_count(self):
        self.add()
        trial = self.measure("--progress", r"step (\d+)", "--", JOB, 0, "--", "pause:1", "200:10")
        self.assert_near(trial["throughput"], 100, 0.1)
        self.assert_near(trial["power_w"], 290, 0.08)

    def test_progress_before_the_card_works_is_left_out(self):
        self.add()
        script = "for i in 1000 2000 3000 4000 5000; do echo step $i; sleep 0.3; done; $JOB 0 -- 200:10"
        self.assert_near(
            self.measure("--progress", r"step (\d+)", "--", *shell(script))["throughput"], 100, 0.1
        )

    def test_run_time_counts_the_energy_of_the_whole_run(self):
        self.add()
        trial = self.measure("--", JOB, 0, "--", "pause:1", "100:10")
        duration_s = 1 / trial["throughput"]
        self.assertGreaterEqual(duration_s, 2)
        self.assert_near(trial["power_w"] * duration_s, 265 + 25 * duration_s, 0.08)

    def test_the_newest_hepscore_report_gives_the_score(self):
        self.add()
        report = {
            "score": 7.5,
            "status": "success",
            "settings": {"name": "HEPscore23"},
            "wl-scores": {},
            "benchmarks": {},
        }
        write_tree(
            self.folder, {"new.json": json.dumps(report), "out/z/r.json": json.dumps(report | {"score": 1})}
        )
        script = f"$JOB 0 -- {WORK}; mkdir out/a; cp new.json out/a/r.json"
        self.assertEqual(self.measure("--result", "out/*/r.json", "--", *shell(script))["throughput"], 7.5)

    def test_alike_cards_count_together_and_an_unused_one_does_not(self):
        self.add(), self.add(), self.add()
        self.env["STANDIN_ALIKE"] = "1"
        self.assert_near(self.measure(*METRIC, "--", JOB, 0, 2, "--", "150:10")["power_w"], 580, 0.08)

    def test_rapl_counts_packages_and_memory_across_a_wrap(self):
        self.add()
        zones = {"0": ("package-0", 80), "0:0": ("core", 60), "0:1": ("dram", 20), "1": ("psys", 500)}
        folder, done = self.sysfs / "class/powercap", threading.Event()

        def count():
            for zone, (_, watts) in zones.items():
                draft = folder / f"intel-rapl:{zone}/draft"
                draft.write_text(f"{int(time.monotonic() * watts * 1e6) % 10**8}\n")
                draft.rename(draft.with_name("energy_uj"))

        def keep_counting():
            while not done.wait(0.01):
                count()

        for zone, (name, _) in zones.items():
            write_tree(folder / f"intel-rapl:{zone}", {"name": name, "max_energy_range_uj": 10**8})
        count()
        counter = threading.Thread(target=keep_counting)
        counter.start()
        self.addCleanup(counter.join)
        self.addCleanup(done.set)
        trial = self.measure("--whole-machine", *METRIC, "--", JOB, 0, "--", "250:10")
        self.assert_near(trial["host_w"], 100, 0.08)
        self.assert_near(trial["merit"], trial["throughput"] / (trial["power_w"] + trial["host_w"]), 0.001)


if __name__ == "__main__":
    main()
