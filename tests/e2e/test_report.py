"""`part report` on traces that are made up here, and on one from a run on a stand-in card."""

import json
import subprocess
from pathlib import Path

from machine import GAME, MachineTest, main

TITLE = "# PART trace, version 1\n"
HEADER = "time_s,gpu,power_w,energy_j,temperature_c,frames,late_frames,activity\n"
SMALL = (
    "0.0,a,100.5,0,50,0,0,\n0.0,b,20.5,0,,0,0,\n"
    "0.5,a,100.5,50.25,61,30,3,\n0.5,b,20.5,10.25,,30,0,\n"
    "1.0,a,140.5,110.5,55,30,0,\n1.0,b,20.5,20.5,,10,0,\n"
)


class ReportTest(MachineTest):
    def write(self, text, name="trace.csv", encoding="utf-8"):
        (self.folder / name).write_bytes(text.encode(encoding))
        return name

    def totals(self, name):
        result = self.part("report", "--json", name)
        self.assertEqual(result.returncode, 0, result.stderr)
        return json.loads(result.stdout)["traces"][0]

    def draw(self, *names):
        """Each chart's lines by label, under the title of its vertical axis."""
        result = self.part("report", *names, "--out", "page.html")
        self.assertEqual(result.returncode, 0, result.stderr)
        self.page = (self.folder / "page.html").read_text()
        command = ["node", Path(__file__).with_name("draw_page.js"), self.folder / "page.html"]
        return {
            chart["y"]["title"]["text"]: {
                s["label"]: [at["y"] for at in s["data"]] for s in chart["datasets"]
            }
            for chart in json.loads(subprocess.check_output(command))["charts"]
        }

    def test_totals(self):
        totals = self.totals(self.write(TITLE + HEADER + SMALL))
        keys = (
            "energy_j",
            "power_w",
            "duration_s",
            "frames",
            "late_frames",
            "fps",
            "work",
            "energy_complete",
        )
        self.assertEqual([totals[key] for key in keys], [131, 131, 1, 60, 3, 60, None, True])
        cards = [(card["peak_power_w"], card["peak_temperature_c"]) for card in totals["gpus"]]
        self.assertEqual(cards, [(140.5, 61), (20.5, None)])
        self.assertEqual(list(self.folder.glob("*.html")), [])
        self.part("report", "trace.csv")
        self.assertIn("131 J", (self.folder / "trace.html").read_text())

    def test_a_runs_trace_agrees_with_its_summary(self):
        summary = self.run_game(
            "--apply", "--trace", "trace.csv", "--", GAME, self.add().named, "--", "100:8"
        )
        totals = self.totals("trace.csv")
        self.assertEqual((totals["frames"], totals["late_frames"]), (100, summary["late_frames"]))
        energies = [line.split(",")[4] for line in (self.folder / "trace.csv").read_text().splitlines()[2:]]
        self.assertAlmostEqual(
            totals["energy_j"] + float(next(filter(None, energies))),
            summary["energy_j"],
            delta=0.02 * summary["energy_j"],
        )
        self.assertLessEqual({"watts", "MHz", "frames a second", "milliseconds"}, set(self.draw("trace.csv")))

    def test_a_spreadsheets_copy_gives_the_same_figures(self):
        text = TITLE + HEADER + SMALL
        expected = self.totals(self.write(text))
        european = text.replace(",", ";").replace(".", ",").replace("\n", "\r\n")
        for copy, encoding in (
            (european, "utf-8-sig"),
            (text.replace(",", "\t"), "utf-16"),
            (text[:-1], "ascii"),
        ):
            self.assertEqual(self.totals(self.write(copy, encoding=encoding)), expected)

    def test_a_crash_may_cut_the_last_line_anywhere(self):
        expected = self.totals(self.write(TITLE + HEADER + SMALL)) | {"cut_off": True}
        last = "1.5,another,900.5,170.5,55,30,0"
        for length in range(1, len(last) + 1):
            self.assertEqual(self.totals(self.write(TITLE + HEADER + SMALL + last[:length])), expected)

    def test_unknown_readings_are_gaps_and_empty_columns_have_no_chart(self):
        rows = "".join(f"{i / 10},a,{'' if i in (2, 3) else 50},,,,,\n" for i in range(6))
        self.assertEqual(
            self.draw(self.write(HEADER + rows)), {"watts": {"power": [50, 50, None, None, 50, 50]}}
        )
        self.assertNotIn("<dt>Hottest", self.page)

    def test_a_failed_card_does_not_count_as_drawing_nothing(self):
        rows = "".join(f"{i},a,{100 if i <= 5 else ''},{100 * min(i, 5)},,,,\n" for i in range(11))
        totals = self.totals(self.write(HEADER + rows))
        self.assertEqual(
            [totals[key] for key in ("energy_j", "power_w", "energy_complete")], [500, 100, False]
        )

    def test_a_counter_that_begins_again_gives_no_negative_energy(self):
        rows = "0,a,50,100\n1,a,50,150\n2,a,50,0\n3,a,50,50\n"
        self.assertEqual(self.totals(self.write(HEADER + rows))["energy_j"], 150)

    def test_power_is_not_guessed_across_a_break(self):
        for times, expected in (((0, 1, 1000, 1001), [100, False]), ((0, 60, 120, 240), [12_000, True])):
            totals = self.totals(self.write(HEADER + "".join(f"{time},a,50\n" for time in times)))
            self.assertEqual([totals["energy_j"], totals["energy_complete"]], expected)

    def test_rounded_times_lose_no_frames(self):
        rows = "".join(f"{i // 10},{card},50,,,6,1,\n" for i in range(30) for card in "ab")
        totals = self.totals(self.write(HEADER + rows))
        self.assertEqual((totals["frames"], totals["late_frames"]), (180, 30))

    def test_a_spreadsheets_error_is_not_a_comment(self):
        expected = self.totals(self.write(HEADER + SMALL))
        comments = "#\n#####\n# A/B, again!\n#why?\n#TODO\n#1.5,a,900\n#,a,900\n"
        self.assertEqual(self.totals(self.write(HEADER + comments + SMALL)), expected)
        for cell in ("#DIV/0!", "#NAME?", "#REF!", "#WERT!", "####", "#N/A"):
            result = self.part("report", self.write(HEADER + SMALL + f"{cell},a,900\n"))
            self.assert_refused(result, 2, "line 8", "no time_s" if cell == "#N/A" else cell)

    def test_a_long_trace_keeps_its_peaks_on_a_small_page(self):
        odd = {40_002: 400, 70_000: 7}
        rows = (f"{t},c{c},{odd.get(t, 100)},,60,,,\n" for t in range(0, 86_400, 2) for c in range(2))
        power = self.draw(self.write(HEADER + "".join(rows)))["watts"]
        self.assertEqual((max(power["c1 highest"]), min(power["c1 lowest"])), (400, 7))
        self.assertLess(len(self.page), 400_000)
        self.assertIn("24.0 h", self.page)

    def test_activities_have_their_own_figures(self):
        rows = "0,a,,0,,0,0,\n1,a,,80,,50,1,governed\n2,a,,180,,50,0,limiter\n3,a,,260,,50,0,governed\n"
        found = self.totals(self.write(HEADER + rows.replace(",a,,", ",a,90,")))["activities"]
        figures = [(one["name"], one["duration_s"], one["power_w"], one["late_frames"]) for one in found]
        self.assertEqual(figures, [("governed", 2, 80, 1), ("limiter", 1, 100, 0)])

    def test_names_stay_text_and_traces_share_a_page(self):
        name = "</script><b>x"
        odd = self.write(HEADER + f"0,{name},5,,,,,{name}\n1,{name},5,,,,,{name}\n", "<i>.csv")
        self.draw(odd, self.write(HEADER + SMALL))
        self.assertNotIn("<b>x", self.page)
        self.assertNotIn("<i>.csv", self.page)
        self.assertEqual(self.page.count("<article>"), 2)

    def test_bad_traces_name_their_line_and_cause(self):
        for text, phrases in (
            (TITLE.replace("1", "2") + HEADER + SMALL, ["line 1", "newer PART"]),
            (HEADER + SMALL.replace("140.5", "lots"), ["line 6", "power_w", "lots"]),
            (HEADER + SMALL.replace("140.5", "-3"), ["line 6", "power_w is -3"]),
            (HEADER + SMALL + SMALL, ["line 8", "goes back"]),
            (HEADER + "0,,5\n", ["line 2", "no gpu"]),
            (HEADER + "".join(f"0,{i},5\n" for i in range(70)), ["64 GPUs"]),
            (TITLE + HEADER, ["no rows"]),
            ("frame_ms\n3\n", ["time_s"]),
        ):
            self.assert_refused(self.part("report", self.write(text)), 2, "trace.csv", *phrases)
        self.assertEqual(list(self.folder.glob("*.html")), [])

    def test_a_trace_is_never_overwritten(self):
        self.write(HEADER + SMALL, "report.html")
        (self.folder / "link.html").symlink_to(self.write(HEADER + SMALL))
        for words in (
            ["report.html"],
            ["trace.csv", "--out", "link.html"],
            ["--out", "trace.csv", "report.html"],
        ):
            self.assert_refused(self.part("report", *words), 2, "would replace a trace")
        for name in ("trace.csv", "report.html"):
            self.assertEqual((self.folder / name).read_text(), HEADER + SMALL)


if __name__ == "__main__":
    main()
