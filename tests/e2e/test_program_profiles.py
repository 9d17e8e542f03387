"""Profiles by program name and power source, from the user's own file."""

import os
import statistics
import unittest

from batch_run import STEPS, TOUCH, BatchTest
from machine import GAME, JOB, main, write_tree

SHORT_GAME = ("--", GAME, "--", "3:1")
BY_POWER = "[profile plugged]\nfps = 50\n[profile unplugged]\npower = battery\nfps = 20\n"
BATTERY = {"BAT0/type": "Battery", "BAT0/status": "Discharging"}


class ProfileTest(BatchTest):
    def write_profiles(self, text):
        write_tree(self.folder, {"config/part/profiles.conf": text})

    def supply(self, files):
        write_tree(self.sysfs / "class/power_supply", files)

    def plug(self, online):
        self.supply(BATTERY | {"AC/type": "Mains", "AC/online": int(online)})

    def switch(self, online):
        """Changes the source under a run, and waits for it to say so."""
        note = f"now on {'mains' if online else 'battery'}"
        before = self.output().count(note)
        write_tree(self.folder, {"online": int(online)})
        (self.folder / "online").replace(self.sysfs / "class/power_supply/AC/online")
        self.wait_for(lambda: self.output().count(note) > before, note)

    def recent_interval_s(self, count):
        self.wait_for_frames(count + 5)
        starts = [frame[0] for frame in self.frames()[-count:]]
        return statistics.median(after - before for before, after in zip(starts, starts[1:], strict=False))


class Choosing(ProfileTest):
    def test_a_profile_gives_the_target_through_a_launcher_and_flags_win(self):
        self.write_profiles(
            "[profile all]\nfps = 70\nmax_temp_c = 80\n[profile mine]\nprogram = x, ga*\nfps = 40"
        )
        summary = self.run_to_end("--", "env", "A=1", *SHORT_GAME[1:])
        self.assertEqual((summary["target_fps"], summary["max_temp_c"]), (40, 80))
        self.assertIsNone(summary["power_sources"])
        self.assertIn("using profile mine, all: 40 fps, under 80 C", self.output())
        summary = self.run_to_end("--fps", 55, *SHORT_GAME)
        self.assertEqual((summary["target_fps"], summary["max_temp_c"]), (55, 80))
        self.assertEqual(self.run_to_end("--name", "other", *SHORT_GAME)["target_fps"], 70)
        self.assertIsNone(self.run_to_end("--no-profiles", "--fps", 55, *SHORT_GAME)["max_temp_c"])

    def test_a_batch_job_gets_its_preset_and_is_not_stopped_by_a_profile_for_games(self):
        self.write_profiles(
            "[profile all]\nfps = 60\nbudget_w = 90\n"
            "[profile b]\nprogram = sh\nslowdown = 7%\nprogress = tqdm"
        )
        bars = "; sleep 0.2; ".join(f"echo '| {n}/9 [00:0{n}<00:01, 1.00it/s]'" for n in (1, 5))
        summary = self.run_to_end("--", "sh", "-c", bars)
        self.assertEqual(
            [summary[key] for key in ("target_slowdown", "target_fps", "budget_w")], [0.07, None, None]
        )
        self.assertGreater(summary["work"], 0)
        self.assertIn("budget_w and max_temp_c are left out", self.output())

    def test_what_is_missing_or_wrong_is_named(self):
        self.assert_refused(self.part("run", *TOUCH), 125, "give a target", "a profile for 'touch'")
        self.write_profiles("[profile a]\npower = battery\nfps = 30")
        self.assert_refused(self.part("run", *TOUCH), 125, "only on battery")
        self.write_profiles("[profile a]\n\nfps = fast")
        self.assert_refused(self.part("run", "--fps", 30, *TOUCH), 125, "profiles.conf: line 3", "'fast'")
        self.assert_refused(self.part("run", "--fps", 30, "--priority", 0, *TOUCH), 125, "--priority", "0.01")

    def test_only_the_machine_s_own_battery_counts(self):
        self.write_profiles(BY_POWER)
        mouse = {"mouse/type": "Battery", "mouse/scope": "Device", "mouse/status": "Discharging"}
        for files, fps in [
            (mouse, 50),
            ({"usb/type": "USB", "usb/online": 0, "BAT0/type": "Battery", "BAT0/status": "Full"}, 50),
            (BATTERY, 20),
            ({"usb/online": 1}, 50),  # a weak charger, under which the battery still drains
            ({"usb/online": 0, "AC/type": "Mains", "AC/online": 0, "BAT0/status": "Unknown"}, 20),
        ]:
            self.supply(files)
            self.assertEqual(self.run_to_end(*SHORT_GAME)["target_fps"], fps, files)

    @unittest.skipUnless(os.geteuid() == 0, "needs root")
    def test_under_sudo_the_file_is_read_as_the_user(self):
        self.write_profiles("[profile secret]\nfps = 30")
        (self.folder / "config/part/profiles.conf").chmod(0o600)
        result = self.part("run", *TOUCH, env=self.env | {"SUDO_UID": "65534", "SUDO_GID": "65534"})
        self.assert_refused(result, 125, "profiles.conf", "Permission denied")


class Following(ProfileTest):
    def test_a_game_follows_the_power_source_both_ways(self):
        card = self.add()
        self.write_profiles(BY_POWER + "max_temp_c = 90")
        self.plug(True)
        process = self.start_run("--apply", "--", GAME, card.named, "--", "9000:14")
        self.wait_for(card.changed, "a first change")
        self.assertLess(self.recent_interval_s(25), 0.035)
        self.switch(False)
        self.assertGreater(self.recent_interval_s(15), 0.045)
        # At 20 fps the work needs under a third of the top clock, and at 50 fps 70%.
        self.wait_for(lambda: 0 < card.ceiling_mhz < 0.65 * card.top_mhz, "a clock that suits 20 fps")
        self.switch(True)
        self.assertLess(self.recent_interval_s(25), 0.035)
        summary = self.stop(process)
        self.assertEqual((summary["target_fps"], summary["max_temp_c"], summary["limited_by"]), (None,) * 3)
        mains, battery = (summary["power_sources"][source] for source in ("mains", "battery"))
        self.assertEqual(
            [mains["fps"], mains["max_temp_c"], battery["fps"], battery["max_temp_c"]], [50, None, 20, 90]
        )
        self.assertAlmostEqual(mains["duration_s"] + battery["duration_s"], summary["duration_s"], delta=1)
        self.assertRegex(
            self.output(), r"\(target changed\).*\n.* s on mains: 50 fps\n.* s on battery: 20 fps, under 90 C"
        )

    def test_a_budget_comes_and_goes_with_the_battery_under_a_flag_s_rate(self):
        card = self.add()
        self.write_profiles("[profile unplugged]\npower = battery\nfps = 20\nbudget_w = 60")
        self.plug(True)
        process = self.start_run("--fps", 50, "--", GAME, card.named, "--", "9000:14")
        self.wait_for_frames(10)
        self.switch(False)
        self.wait_for(lambda: "the budget of 60 W holds the rate under 50 fps" in self.output(), "the budget")
        self.switch(True)
        self.assertLess(self.recent_interval_s(25), 0.035)
        summary = self.stop(process)
        self.assertEqual((summary["target_fps"], summary["budget_w"]), (50, None))
        self.assertGreater(summary["held_by_budget_s"], 0)

    def test_a_batch_job_speeds_up_when_less_slowdown_is_allowed(self):
        card = self.add()
        self.write_profiles("[profile a]\nslowdown = 1%\n[profile b]\npower = battery\nslowdown = 40%")
        self.plug(False)
        process = self.start_run("--apply", *STEPS, "--gpu", 0, "--", JOB, 0, "--", "90000:10")
        self.wait_for(lambda: 0 < card.ceiling_mhz < 0.85 * card.top_mhz, "a low clock", 60)
        self.switch(True)
        seen = len(self.trace())

        def stays_fast():
            rows = self.trace()[seen:-1][-25:]
            return len(rows) == 25 and all(
                float(row["ceiling_mhz"] or "inf") > 0.85 * card.top_mhz for row in rows
            )

        self.wait_for(stays_fast, "a high clock")
        summary = self.stop(process)
        self.assertIsNone(summary["target_slowdown"])
        self.assertEqual(summary["power_sources"]["battery"]["slowdown"], 0.4)


if __name__ == "__main__":
    main()
