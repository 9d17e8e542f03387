"""Other tools' captures, through `inspect`, `compare`, `forecast` and `report`."""

import csv
import json
import math
import statistics

from capture_files import (
    COUNT,
    FRAME_MS,
    MEAN_MS,
    PROCESS,
    TABLES,
    capframex_json,
    frame_ms,
    saved,
    spreadsheet_forms,
    table,
)
from machine import MachineTest, main

FIGURES = (
    "format",
    "frames",
    "rows",
    "mean_frame_ms",
    "p99_frame_ms",
    "duration_s",
    "mean_power_w",
    "gpu_busy",
    "limited_by",
)


def power_log(times_s):
    return [
        ["timestamp", "power.draw [W]"],
        *([f"{s // 3600}:{s // 60 % 60}:{s % 60}", "50"] for s in times_s),
    ]


class CaptureTest(MachineTest):
    def write(self, content, name="capture.txt"):
        content = saved(content) if isinstance(content, list) else content
        (self.folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return name

    def ask(self, *words):
        result = self.part(*words, "--json")
        self.assertEqual(result.returncode, 0, result.stderr)
        self.notes = result.stderr
        return json.loads(result.stdout)

    def inspect(self, content, *flags):
        return self.ask("inspect", self.write(content), *flags)

    def work_ms(self, content):
        """Of each frame, as the simulator and the forecaster get it."""
        result = self.part("forecast", self.write(content), "--block", 1)
        self.assertEqual(result.returncode, 0, result.stderr)
        self.notes = result.stderr
        rows = csv.DictReader(result.stdout.splitlines())
        return [cost_ms for row in rows if not math.isnan(cost_ms := float(row["actual_ms"] or "nan"))]


class Formats(CaptureTest):
    def test_each_is_recognised_by_its_content(self):
        files = [*TABLES.values(), ("capframex-json", capframex_json(), 150)]
        for name, content, power_w in files:
            with self.subTest(name):
                found = self.inspect(content)
                self.assertEqual((found["format"], found["rows"]), (name, COUNT))
                self.assertEqual(found["mean_power_w"] and round(found["mean_power_w"], 3), power_w)
                if not name.startswith("nvidia"):
                    self.assertAlmostEqual(found["mean_frame_ms"], MEAN_MS, 5)

    def test_each_can_be_compared_forecast_and_reported(self):
        for name, content, power_w in [*TABLES.values(), ("capframex-json", capframex_json(), 150)]:
            with self.subTest(name):
                work_ms = self.work_ms(content)
                self.assertGreater(statistics.correlation(work_ms, FRAME_MS[-len(work_ms) :]), 0.99)
                if name == "load":
                    continue
                compared = self.ask("compare", "--load", "capture.txt", "--fps", 60, "--policy", "limiter")
                self.assertEqual(compared["capture"]["format"], name)
                (report,) = self.ask("report", "capture.txt", "--out", "page.html")["traces"]
                self.assertAlmostEqual(report["power_w"] or 0, power_w or 0, delta=0.01)

    def test_a_spreadsheet_changes_nothing(self):
        for name, (_, rows, _) in TABLES.items():
            plain = self.inspect(rows)
            for form, content in spreadsheet_forms(rows).items():
                with self.subTest(name, form=form):
                    found = self.inspect(content)
                    self.assertEqual([found[key] for key in FIGURES], [plain[key] for key in FIGURES])
                    self.assertEqual(found["cut_off"], "cut-off" in form)

    def test_runs_of_a_json_capture_are_joined_in_any_encoding(self):
        for encoding in ("utf-8-sig", "utf-16"):
            self.assertEqual(self.inspect(capframex_json(3).encode(encoding))["frames"], 3 * COUNT)

    def test_the_game_is_chosen_over_the_desktop_and_others_by_name_or_id(self):
        columns = PROCESS | {"MsBetweenPresents": frame_ms}
        desktop = table(columns | {"Application": "dwm.exe", "ProcessID": 8}, [5] * 2 * COUNT)[1:]
        header, *game = table(columns)
        rows = [header] + [
            row for rows in zip(game, desktop[::2], desktop[1::2], strict=True) for row in rows
        ]
        self.assertAlmostEqual(self.inspect(rows)["mean_frame_ms"], MEAN_MS)
        for name in ("DWM", "8"):
            self.assertEqual(self.inspect(rows, "--only", name)["mean_frame_ms"], 5)
        self.assert_refused(self.part("inspect", "capture.txt", "--only", "other"), 2, "no process 'other'")

    def test_generated_frames_are_not_work(self):
        rows = table(
            PROCESS
            | {
                "FrameType": lambda ms, _: "Application" if ms == 9 else "AMD AFMF",
                "MsBetweenPresents": frame_ms,
            },
            [7, 9] * 20,
        )
        found = self.inspect(rows)
        self.assertEqual((found["frames"], found["mean_frame_ms"]), (20, 16))

    def test_a_log_of_two_gpus_adds_their_power(self):
        rows = "index, power.draw [W]\n" + "0, 100.00 W\n1, 50.00 W\n1, [N/A]\n" * 3
        self.assertEqual(self.inspect(rows)["mean_power_w"], 150)
        self.assertEqual(self.inspect(rows, "--only", 1)["mean_power_w"], 50)


class Mangled(CaptureTest):
    def test_processes_stay_apart_without_their_ids(self):
        rows = "Application,ProcessID,MsBetweenPresents\n" + "a,7,10\nb,N/A,50\na,###,10\n" * 3
        found = self.inspect(rows)
        self.assertEqual((found["frames"], found["mean_frame_ms"]), (6, 10))

    def test_a_process_whose_name_starts_like_a_comment_is_a_process(self):
        found = self.inspect("Application,MsBetweenPresents\n#game.exe,10\n# a note, too\n#game.exe,20\n")
        self.assertEqual((found["mean_frame_ms"], found["missing_rows"]), (15, 0))

    def test_other_text_in_a_log_costs_no_rows(self):
        self.assertEqual(
            self.inspect("# gpu pwr sm\n0 10 5\n# note\n3 more to go\n0 30 5\n")["mean_power_w"], 20
        )
        self.assertEqual(len(self.inspect("index, power.draw [W]\n0, 5\nUnable to go on\n")["streams"]), 1)

    def test_a_title_does_not_choose_the_format(self):
        for title in ("# GPU pwr test run", "{draft} run 2"):
            self.assertEqual(self.inspect([[title], *TABLES["presentmon1"][1]])["frames"], COUNT)

    def test_a_title_may_be_the_name_of_a_column(self):
        rows = TABLES["presentmon1"][1]
        for title in (["MsBetweenPresents"], ["Ms between presents", "", ""], ["Frametime"], ["FPS"]):
            self.assertEqual(self.inspect([title, [], *rows]), self.inspect(rows), title)

    def test_a_comment_under_a_lone_column_is_no_header(self):
        for comment in ("# frame_ms, from run 2", "# from PresentMon, MsBetweenPresents"):
            self.assertAlmostEqual(
                self.inspect(f"frame_ms\n{comment}\n" + "12,5\n" * 50)["duration_s"], 0.625
            )

    def test_rewritten_timestamps_keep_the_duration(self):
        for stamps in (
            ("2026/12/31 23:59:59.5", "2027/01/01 00:00:01.0"),
            ("31.12.2026 23:59:59,5", "01.01.2027 00:00:01"),
            ("12/31/2026 11:59:59.5 PM", "1/1/2027 12:00:01 AM"),
            ("59:59.5", "00:01.0"),
        ):
            rows = "timestamp;power.draw [W]\n" + "".join(f"{stamp};100\n" for stamp in stamps)
            self.assertEqual(self.inspect(rows)["duration_s"], 1.5, stamps)

    def test_gpus_that_cannot_be_told_apart_get_a_note(self):
        self.inspect(
            "timestamp, power.draw [W]\n"
            + "".join(f"9:00:0{s}.00{i}, 50\n" for s in range(4) for i in (1, 3))
        )
        self.assertIn("several GPUs", self.notes)

    def test_a_pause_in_a_log_is_not_taken_for_several_gpus(self):
        for hours, seconds in (((9, 20), 500), ((9, 10), 30), (range(10), 30)):
            self.inspect(power_log(3600 * hour + s for hour in hours for s in range(seconds)))
            self.assertNotIn("several GPUs", self.notes)
        self.inspect(power_log([*range(600), *range(600, 18000, 60)]))
        self.assertEqual(self.notes, "")

    def test_a_break_is_left_out_with_a_note(self):
        times_s = [*range(31), *range(3630, 3661)]
        header, *paused = power_log(times_s)
        for rows in (
            [header, *paused],
            power_log([0, *range(3600, 3661)]),
            [[*header, "index"], *([*row, str(i // 31)] for i, row in enumerate(paused))],
            "fps,frametime,gpu_power,elapsed\n" + "".join(f"100,10,50,{s * 10**9}\n" for s in times_s),
        ):
            self.assertEqual(self.inspect(rows)["duration_s"], 60)
            self.assertIn("left out 3600 s", self.notes)
            (report,) = self.ask("report", "capture.txt")["traces"]
            self.assertEqual((report["duration_s"], report["energy_j"]), (60, 3000))
            self.assertIn("left out 3600 s", self.notes)

    def test_a_slow_log_has_no_breaks(self):
        for gpus in (1, 8):
            self.assertEqual(
                self.inspect(power_log(sorted([*range(0, 3601, 60)] * gpus)))["duration_s"], 3600
            )
            self.assertNotIn("left out", self.notes)

    def test_a_slow_log_of_two_gpus_loses_no_energy_beside_a_break(self):
        _, *rows = power_log([*range(0, 1801, 60), *range(9000, 10801, 60)])
        both = [[f"{stamp}.00{gpu}", power_w, gpu] for stamp, power_w in rows for gpu in "01"]
        (report,) = self.ask("report", self.write([["timestamp", "power.draw [W]", "index"], *both]))[
            "traces"
        ]
        self.assertAlmostEqual(report["energy_j"], 100 * 3600, delta=1)

    def test_a_break_hides_no_disorder(self):
        self.assertIsNone(self.inspect(power_log([*range(30), *range(30), 3600]))["duration_s"])

    def test_a_lost_timestamp_costs_a_report_nothing(self):
        rows = power_log(range(0, 61, 2))
        rows[9][0] = "N/A"
        (report,) = self.ask("report", self.write(rows))["traces"]
        self.assertEqual((report["duration_s"], report["energy_j"]), (60, 3000))

    def test_a_log_without_dates_may_cross_midnight_and_be_sorted_by_gpu(self):
        header, *rows = power_log(s % 86400 for s in range(86370, 86431))
        found = self.inspect([[*header, "index"], *([*row, gpu] for gpu in "01" for row in rows)])
        self.assertEqual((found["duration_s"], self.notes), (60, ""))

    def test_sorted_or_joined_rows_have_no_duration(self):
        log = TABLES["query"][1]
        sampled = table({"fps": 1000, "frametime": 1, "elapsed": lambda _, s: int(s * 1e9)})
        for header, *rows in (log, sampled):
            for mixed in (rows + rows, rows[::-1], rows[::2] + rows[1::2]):
                found = self.inspect([header, *mixed])
                self.assertEqual((found["duration_s"], found["sampled"]), (None, header[0] == "fps"))
                self.assertIn("sorted or joined", self.notes)
                self.ask("report", "capture.txt")
                self.assertIn("sorted or joined", self.notes)

    def test_a_log_keeps_its_duration_if_sorted_by_gpu_or_its_clock_is_nudged(self):
        header, *rows = TABLES["query"][1]
        duration_s = self.inspect([header, *rows])["duration_s"]
        other_gpu = [[row[0], "1", *row[2:]] for row in rows]
        for mixed in (rows + other_gpu, rows[:9] + rows[7:]):
            found = self.inspect([header, *mixed])
            self.assertEqual((found["duration_s"], self.notes), (duration_s, ""))
            (report,) = self.ask("report", "capture.txt")["traces"]
            self.assertAlmostEqual(report["duration_s"], duration_s, 3)
            self.assertAlmostEqual(report["energy_j"], found["mean_power_w"] * duration_s, delta=1)

    def test_a_log_without_times_is_reported_alike_if_sorted_by_gpu(self):
        rows = [[str(gpu), str(50 + s)] for s in range(20) for gpu in (0, 1)]
        plain, by_gpu = (
            self.ask("report", self.write([["index", "power.draw [W]"], *order]))
            for order in (rows, sorted(rows))
        )
        self.assertEqual(by_gpu, plain)

    def test_joined_dmon_logs_may_each_have_a_byte_order_mark(self):
        text = saved(TABLES["dmon"][1])
        for encoding in ("utf-8-sig", "utf-16"):
            self.assertEqual(self.inspect(2 * text.encode(encoding))["rows"], 2 * COUNT)

    def test_a_zero_gives_way_to_another_power_column(self):
        found = self.inspect(
            "MsBetweenPresents,PCAT Power Total(W),NV Pwr(W) (API),GPU0Temp(C)\n10,0,150,50 °C\n"
        )
        self.assertEqual((found["mean_power_w"], found["mean_temperature_c"]), (150, 50))

    def test_a_last_number_that_was_cut_is_not_taken_for_a_reading(self):
        self.assertEqual(self.inspect("power.draw [W]\n95.50 W\n35")["mean_power_w"], 95.5)
        (trace,) = self.ask("report", self.write("time_s;gpu;power_w\n0;a;250,5\n1;a;250,5\n2;a;2"))["traces"]
        self.assertEqual((trace["power_w"], trace["cut_off"]), (250.5, True))


class Limiters(CaptureTest):
    def held(self, **columns):
        return table(PROCESS | {"MsBetweenPresents": frame_ms} | columns, [16.6, 16.733] * 60)

    def test_the_gpus_own_time_is_the_load_under_vsync_or_a_limiter(self):
        for sync, holder in ((1, "vsync"), (0, "limiter")):
            rows = self.held(SyncInterval=sync, MsGPUBusy=6.0)
            found = self.inspect(rows)
            self.assertEqual((found["limited_by"], round(found["limit_fps"])), (holder, 60))
            self.assertEqual(set(self.work_ms(rows)), {6})
            self.assertIn("held at 60.0 fps", self.notes)

    def test_without_gpu_times_the_load_reading_serves_or_else_the_user_is_told(self):
        self.assertAlmostEqual(statistics.mean(self.work_ms(self.held(GPUUtilization=30))), 5, delta=0.01)
        self.work_ms(self.held())
        self.assertIn("says nothing of the GPU's load", self.notes)

    def test_a_steady_gpu_that_is_saturated_is_no_limiter(self):
        self.assertEqual(self.inspect(self.held(MsGPUBusy=16.5))["limited_by"], "gpu")


class Trouble(CaptureTest):
    def test_what_is_missing_is_not_zero(self):
        found = self.inspect("MsBetweenPresents,GPUPower,MsGPUBusy\n10,100,NA\nN/A,0,NA\n30,,NA\n0,0,0\n")
        self.assertEqual(
            [found[key] for key in ("mean_frame_ms", "mean_power_w", "gpu_busy", "missing_rows")],
            [20, 100, None, 2],
        )

    def test_what_is_ambiguous_or_wrong_names_the_file_the_line_and_the_cause(self):
        for content, *phrases in (
            ('Application,MsBetweenPresents\na,10\na,"1,234"\n', "line 3", "decimals or thousands"),
            ("Application,MsBetweenPresents\na,16,5\n", "line 2", "3 cells under a header of 2"),
            ("power.draw [W]\tclocks.current.sm [MHz]\n100\t1,800\n", "line 2", "thousands"),
            ("index;power.draw [W]\n0;900\n0;1.150\n0;1.250\n", "line 3", "thousands"),
            ("MsBetweenPresents,msbetweenpresents\n1,2\n", "line 1", "two columns"),
            ("MsBetweenPresents\n10\n-4\n", "line 3", "-4"),
            ("power.draw [W]\n0.2 kW\n", "line 2", "'0.2 kW'"),
            ("# gpu pwr sm\n0 10 5\n0 10\n0 10 5\n", "line 3", "2 values"),
            ("gpu;pwr;sm;mclk;pclk\nIdx;W;%;MHz;MHz\n0;;5;1,215;900\n", "line 3", "4 values"),
            ('gpu,pwr,pclk\nIdx,W,MHz\n0,90,"1,410"\n', "line 3", "'1,410'"),
            ("0.1% Min FPS,1% Min FPS\n1,2\n", "summary"),
            ("MsBetweenPresents\n", "no frames"),
            ('{"Runs": [{"CaptureData": {"MsBetweenPresents": [1,\n2,\nx]}}]}', "line 3", "item 3"),
            ('{"Runs": [{"CaptureData": {"A": [1,\n2],\n]}}]}', "line 3"),
            ('{"a":' * 3000, "depth"),
            ("frame_ms\n" + "1" * (2 << 20), "line 2", "over 1048576 bytes"),
            ("frame_ms,a\n" + "," * 600 + "\n", "line 2", "512 columns"),
            (b"PK\x03\x04\0\0", "not a text file"),
        ):
            with self.subTest(content[:50]):
                self.assert_refused(self.part("inspect", self.write(content)), 2, "capture.txt", *phrases)

    def test_a_users_text_stays_text(self):
        name = "</script><b>\x1b[31m"
        rows = table(PROCESS | {"Application": name, "GPU": name, "MsBetweenPresents": frame_ms})
        shown = self.part("inspect", self.write(rows)).stdout
        self.assertEqual(shown.count("</script><b>?[31m"), 2)
        self.ask("report", "capture.txt", "--output", "page.html")
        page = (self.folder / "page.html").read_text()
        self.assertIn("&#60;/script&#62;&#60;b&#62;", page)
        self.assertNotIn("<b>?", page)


if __name__ == "__main__":
    main()
