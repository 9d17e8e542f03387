"""What the tests of `part run --slowdown` and `--profile` share."""

import csv
import signal
import subprocess

from machine import BUILD, MachineTest

STEPS = ("--progress", "step ([0-9]+)")
TOUCH = ("--", "touch", "frames")


class BatchTest(MachineTest):
    def start_run(self, *words):
        """Like `start`, with no --fps, and with the program's standard output in a file of its own."""
        command = [BUILD / "part", "run", "--summary", "summary.json", "--trace", "trace.csv"]
        with open(self.folder / "output", "ab") as notes, open(self.folder / "printed", "wb") as printed:
            process = subprocess.Popen(
                [*command, *map(str, words)],
                env=self.env,
                cwd=self.folder,
                stdin=subprocess.DEVNULL,
                stdout=printed,
                stderr=notes,
                start_new_session=True,
                preexec_fn=lambda: signal.signal(signal.SIGTSTP, signal.SIG_DFL),  # noqa: PLW1509
            )
        self.addCleanup(self.end, process)
        return process

    def run_to_end(self, *words):
        self.assertEqual(self.start_run(*words).wait(120), 0, self.output())
        self.assert_restored()
        return self.summary()

    def stop(self, process):
        """Ends the job; returns the summary."""
        process.terminate()
        process.wait(20)
        self.assert_restored()
        return self.summary()

    def printed(self):
        return (self.folder / "printed").read_text()

    def trace(self):
        return list(csv.DictReader((self.folder / "trace.csv").read_text().splitlines()[1:]))
