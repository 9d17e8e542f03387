"""A real terminal for one test: a private tmux server, with a shell that has job control."""

import contextlib
import os
import shlex
import signal
import subprocess
import termios
from pathlib import Path


class Terminal:
    def __init__(self, test, columns=100, rows=30):
        self.test = test
        self.env = {"PATH": os.environ["PATH"], "LC_ALL": "C.UTF-8", "PS1": "ready>"}
        # Unlike bash, dash does not mend the terminal's modes after a program.
        self.tmux("-f", "/dev/null", "new-session", "-d", "-x", columns, "-y", rows, "dash", "-i")
        test.addCleanup(self.tmux, "kill-server")
        self.wait_for("ready>")
        test.addCleanup(self.end_program)
        self.first_modes = self.modes()

    def end_program(self):
        """A hang-up that arrives during LeakSanitizer's last check can leave the program spinning."""
        group = self.foreground_pid()
        if group > 0 and group != int(self.fact("pane_pid")):
            with contextlib.suppress(ProcessLookupError):
                os.killpg(group, signal.SIGKILL)

    def tmux(self, *words):
        command = ["tmux", "-u", "-S", self.test.folder / "tmux", *map(str, words)]
        return subprocess.check_output(command, env=self.env, encoding="utf-8", timeout=60)

    def run(self, *words, **variables):
        """Types a command that runs on the test's machine."""
        own = {k: v for k, v in self.test.env.items() if k.startswith(("PART_", "STANDIN_", "LD_", "ASAN_"))}
        settings = [f"{name}={value}" for name, value in (own | variables).items()]
        script = self.test.folder / "typed"
        script.write_text("exec " + shlex.join(["env", *settings, *map(str, words)]))
        self.keys(f"dash {script}", "Enter")

    def keys(self, *keys):
        self.tmux("send-keys", *keys)

    def resize(self, columns, rows):
        self.tmux("resize-window", "-x", columns, "-y", rows)

    def screen(self, *flags):
        return self.tmux("capture-pane", "-p", *flags)

    def fact(self, name):
        return self.tmux("display-message", "-p", "#{" + name + "}").strip()

    def modes(self):
        fd = os.open(self.fact("pane_tty"), os.O_RDONLY | os.O_NOCTTY)
        try:
            return termios.tcgetattr(fd)
        finally:
            os.close(fd)

    def foreground_pid(self):
        return int(Path(f"/proc/{self.fact('pane_pid')}/stat").read_text().split()[7])

    def is_given_back(self):
        shown = (self.fact("alternate_on"), self.fact("cursor_flag"), self.modes())
        return shown == ("0", "1", self.first_modes) and self.screen().rstrip().endswith("ready>")

    def wait_for(self, *phrases, without=()):
        """Returns the first screen that has all the phrases."""
        seen = [""]

        def matches():
            seen[0] = self.screen()
            return all(p in seen[0] for p in phrases) and not any(p in seen[0] for p in without)

        try:
            self.test.wait_for(matches, f"{phrases} without {without}")
        except AssertionError as error:
            raise AssertionError(f"{error}\n{seen[0]}") from None
        return seen[0]
