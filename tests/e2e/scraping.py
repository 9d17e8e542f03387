"""A real partd on the stand-in machine, seen through its metrics."""

import grp
import http.client
import os
import re
import shutil
import signal
import socket
import subprocess
from pathlib import Path

from machine import BUILD, MachineTest

SAMPLE = re.compile(r"(\w+)(?:\{(.*)\})? (\S+)")
LABEL = re.compile(r'(\w+)="((?:[^"\\]|\\.)*)"')


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


class Page:
    def __init__(self, text):
        self.text, self.samples = text, []
        for line in text.split("\n")[:-1]:
            if not line.startswith("#"):
                name, labels, value = SAMPLE.fullmatch(line).groups("")
                labels = {key: re.sub(r"\\(.)", r"\1", text) for key, text in LABEL.findall(labels)}
                self.samples.append((name, labels, float(value)))

    def find(self, metric, **wanted):
        return [
            (on, value)
            for name, on, value in self.samples
            if name == f"part_{metric}" and wanted.items() <= on.items()
        ]

    def value(self, metric, **wanted):
        """None if it is left out."""
        found = self.find(metric, **wanted)
        assert len(found) <= 1, found
        return found[0][1] if found else None


class ScrapingTest(MachineTest):
    def configure(self, metrics):
        group = grp.getgrgid(os.getegid()).gr_name
        (self.folder / "partd.conf").write_text(f"[daemon]\ngroup = {group}\n[metrics]\n{metrics}\n")

    def start_partd(self, metrics=None):
        self.port = free_port()
        self.configure(f"port = {self.port}" if metrics is None else metrics)
        self.partd = self.spawn(BUILD / "partd", "--config", "partd.conf")
        self.wait_for(lambda: "listening at" in self.output(), "partd's start")

    def tearDown(self):
        if hasattr(self, "partd"):
            self.partd.terminate()
            self.assertEqual(self.partd.wait(30), 0, self.output())
        super().tearDown()

    def spawn(self, *words, **options):
        with open(self.folder / "output", "ab") as output:
            options = {"env": self.env, "stdin": subprocess.DEVNULL, "stdout": subprocess.DEVNULL} | options
            process = subprocess.Popen(
                list(map(str, words)), cwd=self.folder, stderr=output, start_new_session=True, **options
            )
        self.addCleanup(self.end, process)
        return process

    def within_reach(self, path):
        """A copy that any user can run, wherever the build is."""
        copy = self.folder / Path(path).name
        return copy if copy.exists() else shutil.copy(path, copy)

    def start_job(self, name, card, goal, *program, user=None, through=()):
        """`part run --apply`, which can change the card only through partd."""
        env = self.env | {"STANDIN_UNPRIVILEGED": "1", "HOME": str(self.folder)}
        env |= {key: str(self.within_reach(env[key])) for key in ("PART_NVML_LIBRARY", "LD_PRELOAD")}
        env["LD_LIBRARY_PATH"] = str(Path(self.within_reach(BUILD / "libpart.so.0")).parent)
        words = ["run", *goal, "--apply", "--no-profiles", "--name", name, "--gpu", card.id, "--"]
        program = [*through, self.within_reach(program[0]), *program[1:]]
        return self.spawn(self.within_reach(BUILD / "part"), *words, *program, env=env, user=user)

    def reload(self, metrics, answer):
        self.configure(metrics)
        before = self.output().count(answer)
        self.partd.send_signal(signal.SIGHUP)
        self.wait_for(lambda: self.output().count(answer) > before, answer)

    def ask(self, method="GET", path="/metrics"):
        connection = http.client.HTTPConnection("127.0.0.1", self.port, timeout=30)
        try:
            connection.request(method, path)
            response = connection.getresponse()
            return response, response.read().decode()
        finally:
            connection.close()

    def scrape(self):
        response, text = self.ask()
        self.assertEqual(response.status, 200)
        return Page(text)

    def scrape_until(self, condition, what):
        pages = []
        self.wait_for(lambda: pages.insert(0, self.scrape()) or condition(pages[0]), what, 40)
        return pages[0]
