"""The journal, `part restore`, and one writer for each card."""

import json
import os
import signal
from pathlib import Path

from machine import GAME, GPU_IS_LOST, RDNA3, MachineTest, main

BOOT_ID = Path("/proc/sys/kernel/random/boot_id").read_text().strip()
TOUCH = ("run", "--fps", 60, "--apply", "--", "touch", "frames")


class Journal(MachineTest):
    def crash(self, *flags, phases=("5000:10",)):
        """Kills a run and its guardian together, so that the settings stay changed."""
        process = self.start_governing(*flags, phases=phases)
        guardians = self.guardians(process)
        for pid in guardians:
            os.kill(pid, signal.SIGSTOP)
        os.killpg(process.pid, signal.SIGKILL)
        process.wait()
        for pid in guardians:
            os.kill(pid, signal.SIGKILL)
        (self.folder / "frames").unlink()
        self.assertTrue(all(card.changed() for card in self.cards))

    def write_entry(self, card, **changes):
        """An entry exactly as version 1 stores it."""
        owner = {"cap_w": 280.0, "clock_method": "maximum", "ceiling_mhz": 1900.0, "boost_mhz": None}
        owner |= {"performance_level": "auto", "levels": []}
        entry = {
            "format": "part-journal",
            "version": 1,
            "boot_id": BOOT_ID,
            "card": card.id,
            "writer": "gone",
        }
        entry |= {"cap_changed": True, "clocks_changed": True, "owner": owner} | changes
        path = self.state / "journal" / f"{card.id.replace(':', '_')}.json"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(json.dumps(entry))
        return path

    def test_restore_repairs_what_a_crash_left(self):
        self.add()
        self.add(RDNA3, ceiling_mhz=1880)
        self.crash(phases=["5000:20"])
        self.assertIn("run `part restore`", self.part("devices").stderr)
        self.env["CUDA_VISIBLE_DEVICES"] = ""
        self.assertEqual(self.part("restore").returncode, 0)
        self.assert_restored()
        self.assertEqual(self.part("restore").stdout, "Nothing to restore.\n")

    def test_the_next_start_repairs_first_and_does_not_take_leftovers_for_the_owners(self):
        card = self.add(cap_w=280)
        self.crash("--control", "caps")
        self.run_game("--apply", "--control", "caps", "--", GAME, card.named, "--", "80:10")
        self.assert_restored()

    def test_without_apply_leftovers_are_pointed_out_but_not_touched(self):
        card = self.add()
        self.crash()
        writes = card.writes
        self.assertIn("run `part restore`", self.part("run", "--fps", 60, "--", "true").stderr)
        self.env["PART_READ_ONLY"] = "1"
        self.assert_refused(self.part("restore"), 1, "PART_READ_ONLY")
        self.assertEqual((card.writes, len(self.journal())), (writes, 1))

    def test_a_version_1_entry_is_restored(self):
        card = self.add(RDNA3, cap_w=270, ceiling_mhz=1400, level=1)
        self.write_entry(card)
        self.assertEqual(json.loads(self.part("restore", "--json").stdout)["restored"], 1)
        self.assertEqual((card.cap_w, card.ceiling_mhz, card.level, card.undervolt_mv), (280, 1900, 0, -80))

    def test_an_entry_from_before_a_reboot_is_dropped_unapplied(self):
        card = self.add(RDNA3)
        self.write_entry(card, boot_id="an-earlier-boot")
        self.assertIn("reboot", self.part("restore").stderr)
        self.assertEqual((card.writes, self.journal()), (0, []))

    def test_a_recorded_cap_beyond_todays_range_is_clamped_with_a_warning(self):
        card = self.add(RDNA3, cap_w=200, cap_min_w=100, cap_max_w=220)
        self.write_entry(card)
        self.assertIn("outside the card's range", self.part("restore").stderr)
        self.assertEqual(card.cap_w, 220)

    def test_a_corrupt_or_newer_entry_stops_everything_and_is_kept(self):
        card = self.add(RDNA3)
        whole = self.write_entry(card).read_text()
        damaged = [whole[:50], "", "[]", whole.replace("280.0", "0"), whole.replace("maximum", "other")]
        for text in [*damaged, whole.replace('"version": 1', '"version": 2')]:
            path = self.write_entry(card)
            path.write_text(text)
            remedy = "delete the file" if text in damaged else "newer PART"
            self.assert_refused(self.part(*TOUCH), 125, str(path), remedy)
            self.assert_refused(self.part("restore"), 1, str(path), remedy)
            self.assertEqual((path.read_text(), card.writes), (text, 0))

    def test_a_lost_card_keeps_its_entry_until_it_is_back(self):
        card = self.add()
        self.crash()
        card.read_error = GPU_IS_LOST
        self.assert_refused(self.part("restore"), 1, card.id, "when the card is back")
        card.read_error = 0
        self.part("restore")
        self.assert_restored()

    def test_nothing_is_written_if_the_journal_cannot_be(self):
        self.add()
        self.add(RDNA3)
        self.state.mkdir()
        (self.state / "journal").write_text("in the way")
        for index in (0, 1):
            self.assert_refused(self.part(*TOUCH[:3], "--gpu", index, *TOUCH[3:]), 125, "journal")
        self.assertEqual([card.writes for card in self.cards], [0, 0])


class OneWriter(MachineTest):
    def test_a_second_run_is_refused_even_from_another_state_folder(self):
        card = self.add()
        (self.sysfs / "bus/pci/devices").mkdir(parents=True)
        (self.sysfs / "bus/pci/devices" / card.address).symlink_to(card.folder / "device")
        self.start_governing()
        for state in (self.state, self.folder / "elsewhere"):
            env = self.env | {"PART_STATE_DIR": str(state)}
            result = self.part("run", "--fps", 60, "--apply", "--gpu", 0, "--", "true", env=env)
            self.assertEqual(result.returncode, 125)
            self.assertIn("another PART", result.stderr)

    def test_restore_leaves_a_live_run_alone(self):
        card = self.add()
        self.start_governing()
        self.assertIn("Left 1 card", self.part("restore").stdout)
        self.assertEqual((len(self.journal()), self.writes(card, "reset")), (1, []))

    def test_runs_on_different_cards_are_independent(self):
        first, second = self.add(), self.add()
        doomed = self.start_governing("--gpu", 0, cards=[first])
        self.start_governing("--gpu", 1, cards=[second])
        self.end(doomed)
        self.assertEqual((first.changed(), second.changed()), (False, True))


if __name__ == "__main__":
    main()
