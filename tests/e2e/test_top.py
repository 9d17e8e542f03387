"""`part top` without partd: the cards, and the terminal."""

import json
import os
import re
import signal
import time

from machine import BUILD, GPU_IS_LOST, RDNA3, XE, MachineTest, main, write_tree
from terminal import Terminal

TOP = (BUILD / "part", "top", "--interval", 0.2)


class Snapshots(MachineTest):
    def test_json_has_each_card_and_says_why_there_are_no_jobs(self):
        cards = [self.add(idle_w=40, foreign_utilization=0.5), self.add(RDNA3), self.add(XE), self.add(RDNA3)]
        self.set_asleep(cards[3])
        view = json.loads(self.part("top", "--json").stdout)
        self.assertEqual([c["state"] for c in view["cards"]], ["ready", "ready", "ready", "asleep"])
        first = {
            key: view["cards"][0][key] for key in ("id", "power_w", "utilization", "power_limit_w", "partd")
        }
        self.assertEqual(list(first.values()), [cards[0].id, 40, 0.5, 300, None])
        self.assertAlmostEqual(view["power_w"], 40 + 25 + view["cards"][2]["power_w"], places=3)
        self.assertEqual((view["cards"][3]["power_w"], view["jobs"], view["partd"]), (None, None, None))
        self.assertIn("partd is not running", view["partd_error"])
        self.assertEqual([c.writes for c in cards] + [cards[3].calls], [0] * 5)

    def test_a_pipe_gets_plain_text(self):
        self.add()
        self.add(idle_w=77)
        text = self.part("top", "--gpu", 1).stdout
        self.assertRegex(text, r"1 +Stand-in 1 +77 W +300 W +0% +1950 MHz")
        self.assertIn("partd is not running", text)
        self.assertNotRegex(text, "Stand-in 0|\x1b")

    def test_bad_options_are_refused(self):
        self.add()
        self.assert_refused(self.part("top", "--gpu", 7), 2, "--gpu 7")
        self.assert_refused(self.part("top", "--interval", 0), 2, "--interval")


class Screen(MachineTest):
    def show(self, *words, size=(100, 30), **variables):
        terminal = Terminal(self, *size)
        terminal.run(*TOP, *words, **variables)
        return terminal

    def test_graphs_follow_the_card_and_the_page_follows_the_terminal(self):
        card = self.add()
        self.add(RDNA3)
        terminal = self.show()
        terminal.wait_for("power 25 W of 300", "load 0%", "partd is not running")
        card.idle_w = 300
        screen = terminal.wait_for("power 300 W", "325 W")
        self.wait_for(
            lambda: re.search(r"(?m)^ ·*[▁-▇]+█+  ", terminal.screen()), "a step in the graph of power"
        )
        self.assertRegex(terminal.screen("-e"), r"\x1b\[33m")
        terminal.resize(50, 8)
        screen = terminal.wait_for("GPU  NAME", "q quit", without=["power"])
        self.assertRegex(screen, r"0 +Stand-in 0 +300 W")
        for size in ((1, 1), (9, 3), (1200, 200)):
            terminal.resize(*size)
            time.sleep(0.3)
        lines = terminal.wait_for("power 300 W", "q quit").splitlines()
        self.assertEqual(lines[199], " q quit")

    def test_a_low_terminal_gives_its_lines_to_the_cards(self):
        self.add()
        self.add(idle_w=77)
        self.show(size=(60, 6)).wait_for("77 W", "Jobs cannot be shown")

    def test_plain_locales_get_ascii_and_no_color_gets_none(self):
        self.add(idle_w=300)
        terminal = self.show(LC_ALL="C", NO_COLOR="1")
        self.assertTrue(terminal.wait_for("###", "temp 65 C").isascii())
        self.assertNotRegex(terminal.screen("-e"), r"\x1b\[(\d+;)*3[0-8]")

    def test_every_way_out_gives_the_terminal_back(self):
        self.add()
        terminal = Terminal(self)
        for way in ("q", "C-c", signal.SIGTERM, "C-z"):
            terminal.run(*TOP)
            terminal.wait_for("q quit")
            self.assertFalse(terminal.is_given_back())
            if way == signal.SIGTERM:
                os.kill(terminal.foreground_pid(), way)
            else:
                terminal.keys(way)
            self.wait_for(terminal.is_given_back, f"the terminal after {way}")
        terminal.keys("fg", "Enter")
        terminal.wait_for("q quit")
        terminal.keys("q")
        self.wait_for(terminal.is_given_back, "the terminal after fg")
        terminal.keys("echo status=$?", "Enter")
        terminal.wait_for("status=0")

    def test_a_terminal_that_cannot_draw_gets_a_snapshot(self):
        self.add()
        terminal = self.show(TERM="dumb")
        terminal.wait_for("TERM=dumb", "Stand-in 0")
        self.wait_for(terminal.is_given_back, "the end")

    def test_a_stuck_or_lost_card_holds_up_neither_the_others_nor_the_quit_key(self):
        stuck, lost, sound = self.add(), self.add(), self.add()
        terminal = self.show()
        terminal.wait_for("75 W")
        stuck.block_s, lost.read_error = 600, GPU_IS_LOST
        terminal.wait_for("driver not answering", "GPU is lost")
        sound.idle_w = 123
        terminal.wait_for("part top   123 W")
        terminal.keys("q")
        self.wait_for(terminal.is_given_back, "the terminal")

    def test_a_card_may_sleep_while_it_is_watched(self):
        card = self.add()
        self.set_asleep(card)
        write_tree(card.folder, {"device/power/runtime_suspended_time": 1000})
        terminal = self.show()
        terminal.wait_for("asleep")
        self.assertEqual((card.calls, card.nvml_sessions), (0, 0))
        self.set_asleep(card, False)
        terminal.wait_for("Stand-in 0", "power 25 W")
        self.assertEqual(card.nvml_sessions, 1)
        terminal.wait_for("so that it may sleep")
        calls = card.calls
        self.set_asleep(card)
        terminal.wait_for("asleep", "Stand-in 0")
        self.assertEqual((card.calls, card.nvml_sessions), (calls, 0))
        self.set_asleep(card, False)
        terminal.wait_for("power 25 W")


if __name__ == "__main__":
    main()
