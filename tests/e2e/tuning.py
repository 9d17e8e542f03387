"""What the tests of `part tune` share."""

import csv
import json
import shlex

from machine import JOB, MachineTest

METRIC = ("--metric", "rate ([0-9.]+)")
ONCE = ("--repeats", 1, "--warm-up", 0)
WORK = "110:10"  # a little over a second at full speed


def busy_w(card, mhz, memory=1):
    """The stand-in's true power."""
    x = mhz / card.top_mhz
    voltage = (1 + 1.2 * max(0, x - card.knee)) / (1 + 1.2 * (1 - card.knee))
    core_w = (card.busy_w - card.idle_w - card.memory_w) * (0.2 + 0.8 * x * voltage**2)
    return card.idle_w + core_w + card.memory_w * memory


def steps_per_s(card, mhz):
    return 100 / (0.1 + 0.9 * card.top_mhz / mhz)


def shell(script):
    """A program that is a script, in which $JOB is the stand-in job and $SET the last setting written."""
    setting = "$(tail -n 1 writes 2>/dev/null | cut -d ' ' -f 3-)"
    return ("sh", "-c", f'JOB={shlex.quote(str(JOB))}; SET={setting}; echo "$SET" >>runs; {script}')


class TuningTest(MachineTest):
    def tune(self, *words):
        """Runs to a good end with the owner's settings back; returns the summary."""
        self.result = self.part("tune", "--summary", "summary.json", *words)
        self.assertEqual(self.result.returncode, 0, self.result.stderr)
        self.assert_restored()
        return json.loads((self.folder / "summary.json").read_text())

    def rows(self, name=None):
        paths = [self.folder / name] if name else list(self.folder.glob("part-tune/*.csv"))
        lines = paths[0].read_text().split("\n")[:-1] if paths and paths[0].exists() else []
        return list(csv.DictReader(line for line in lines if not line.startswith("#")))

    def runs(self):
        """The setting in force at each start of a `shell` program."""
        path = self.folder / "runs"
        return path.read_text().splitlines() if path.exists() else []

    def assert_near(self, value, expected, tolerance):
        self.assertLess(abs(value / expected - 1), tolerance, f"{value} against {expected}")
