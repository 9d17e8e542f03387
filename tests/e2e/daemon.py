"""A stand-in machine on which only the real `partd` may change settings, and its users."""

import contextlib
import json
import os
import shutil
import signal
import socket
import subprocess
import threading
import time
from pathlib import Path

from machine import BUILD, GAME, JOB, MachineTest

# These need no entry in the user database.
GROUP, ALICE, BOB, OUTSIDER = 61000, 61001, 61002, 61003
ADMITS_GROUP = f"[daemon]\ngroup = {GROUP}\n"


def groups_of(uid):
    return [] if uid == OUTSIDER else [GROUP]


@contextlib.contextmanager
def acting_as(uid):
    """The kernel notes a caller's effective user and groups when it connects."""
    groups = os.getgroups()
    os.setgroups(groups_of(uid))
    os.setegid(uid)
    os.seteuid(uid)
    try:
        yield
    finally:
        os.seteuid(0)
        os.setegid(0)
        os.setgroups(groups)


class Client:
    """Speaks partd's protocol by hand."""

    def __init__(self, path, uid=None):
        self.socket = socket.socket(socket.AF_UNIX)
        with acting_as(uid) if uid else contextlib.nullcontext():
            self.socket.connect(str(path))
        self.socket.settimeout(20)
        self.lines = self.socket.makefile("rb")
        self.quiet = threading.Event()

    def close(self):
        self.quiet.set()
        self.lines.close()
        self.socket.close()

    def send(self, request, **arguments):
        self.socket.sendall(json.dumps({"version": 1, "request": request} | arguments).encode() + b"\n")

    def reply(self):
        """The next one, or None if partd has closed the connection."""
        with contextlib.suppress(ConnectionResetError):
            for line in self.lines:
                if "reply" in (message := json.loads(line)):
                    return message
        return None

    def ask(self, request, **arguments):
        with contextlib.suppress(BrokenPipeError):
            self.send(request, **arguments)
        return self.reply()

    def govern(self, card, program="by-hand", **limits):
        """Becomes a job that wants these limits, and keeps reporting until `quiet` is set."""
        self.ask("job", program=program)
        reply = self.ask("claim", card=card.id, purpose="govern")
        assert "error" not in reply, reply
        self.send("want", card=card.id, limits=limits)
        threading.Thread(target=self.keep_reporting, daemon=True).start()
        return reply

    def keep_reporting(self):
        with contextlib.suppress(OSError):
            while not self.quiet.wait(0.2):
                self.send("report")


class DaemonTest(MachineTest):
    def setUp(self):
        super().setUp()
        self.socket, self.config = self.folder / "socket", self.folder / "partd.conf"
        self.status_count = 0
        self.daemon_env = dict(self.env)
        self.env["STANDIN_UNPRIVILEGED"] = "1"

    def tearDown(self):
        self.assertNotRegex(self.log(), "Sanitizer|runtime error")
        super().tearDown()

    def write_config(self, text):
        self.config.write_text(text)
        self.config.chmod(0o644)

    def start_daemon(self, config="", *words, wrapper=()):
        """Starts partd with this text as its file, and waits until it listens."""
        self.write_config(config)
        starts = self.log().count("listening at")
        with open(self.folder / "log", "ab") as log:
            self.daemon = subprocess.Popen(
                [*wrapper, BUILD / "partd", "--config", self.config, *map(str, words)],
                env=self.daemon_env,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                start_new_session=True,
            )
        self.addCleanup(self.end, self.daemon)
        self.wait_for_log("listening at", starts + 1)
        return self.daemon

    def reload(self, config):
        """Returns whether the new text was taken."""
        taken, refused = self.log().count("reloaded the config"), self.log().count("stays in force")
        self.write_config(config)
        self.daemon.send_signal(signal.SIGHUP)
        self.wait_for_log(("reloaded the config", "stays in force"), taken + refused + 1)
        return self.log().count("reloaded the config") > taken

    def log(self):
        path = self.folder / "log"
        return path.read_text(errors="replace") if path.exists() else ""

    def wait_for_log(self, phrases, count=1):
        phrases = [phrases] if isinstance(phrases, str) else phrases
        try:
            self.wait_for(lambda: sum(map(self.log().count, phrases)) >= count, f"{phrases} in the log")
        except AssertionError as failure:
            raise AssertionError(f"{failure}\n{self.log()[-2000:]}") from None

    def connect(self, uid=None):
        client = Client(self.socket, uid)
        self.addCleanup(client.close)
        return client

    def status(self):
        self.status_count += 1
        if self.status_count > 50:
            time.sleep(0.11)  # partd refuses a user who keeps asking faster
        with contextlib.closing(Client(self.socket)) as client:
            return client.ask("status")

    def open_to_users(self):
        """Copies the programs to where other users can run them, as `self.game` and `self.job`."""
        if os.geteuid() != 0:
            self.skipTest("acting as other users needs root")
        tools = self.folder / "tools"
        tools.mkdir()
        for name in ("LD_PRELOAD", "PART_NVML_LIBRARY"):
            self.env[name] = shutil.copy(self.env[name], tools)
        shutil.copy(BUILD / "libpart.so", tools)
        for library in BUILD.glob("libpart.so.*"):
            shutil.copy(library, tools)
        self.env["LD_LIBRARY_PATH"] = str(tools)
        self.user_part, self.game, self.job = (
            Path(shutil.copy(p, tools)) for p in (BUILD / "part", GAME, JOB)
        )

    def launch_as(self, uid, *command):
        """Runs a command as that user, in a folder of theirs that gets its "output" and "frames"."""
        home = self.folder / f"home-{uid}"
        home.mkdir(exist_ok=True)
        os.chown(home, uid, uid)
        with open(home / "output", "ab") as output:
            process = subprocess.Popen(
                list(map(str, command)),
                env=self.env | {"PART_STATE_DIR": str(home / "state")},
                cwd=home,
                user=uid,
                group=uid,
                extra_groups=groups_of(uid),
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
                start_new_session=True,
            )
        self.addCleanup(self.end, process)
        process.home = home
        return process
