"""A real partd on the stand-in machine, seen through its metrics."""

import http.client
import re
import socket

from daemon import ADMITS_GROUP, DaemonTest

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


def metrics_at(port, more=""):
    return f"{ADMITS_GROUP}[metrics]\nport = {port}\n{more}\n"


class ScrapingTest(DaemonTest):
    def start_serving(self, more=""):
        self.port = free_port()
        self.start_daemon(metrics_at(self.port, more))

    def tearDown(self):
        if hasattr(self, "daemon"):  # an orderly end, at which the sanitizer looks for leaks
            self.daemon.terminate()
            self.assertEqual(self.daemon.wait(30), 0, self.log())
        super().tearDown()

    def start_job(self, name, card, goal, *program, user=None):
        words = ["run", *goal, "--apply", "--no-profiles", "--name", name, "--gpu", card.id, "--", *program]
        return self.launch_as(user, self.user_part, *words) if user else self.launch(*words)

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
