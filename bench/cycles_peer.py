"""Blender's Cycles, kept running with one scene loaded."""

import json
import os
import shutil
import subprocess
from array import array
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

from render_common import Failure, Job, Picture


class Cycles:
    def __init__(self, job: Job, requests: IO[str], replies: IO[str], log: Path) -> None:
        self.job, self.requests, self.replies, self.log = job, requests, replies, log
        self.version = str(self.reply()["version"])

    def reply(self) -> Any:
        line = self.replies.readline()
        if not line:
            raise Failure(f"Blender stopped. Its last words:\n{self.log.read_text(errors='replace')[-2000:]}")
        reply = json.loads(line)
        if "error" in reply:
            raise Failure(f"{self.job.scene} cannot be given to Cycles faithfully: {reply['error']}")
        return reply

    def render(self, spp: int, seed: int) -> tuple[float, Picture]:
        """The seconds include what Cycles does before and after sampling, but no file."""
        output = self.log.with_name("cycles.rgba")
        print(json.dumps({"spp": spp, "seed": seed, "output": str(output)}), file=self.requests, flush=True)
        seconds = float(self.reply()["seconds"])
        values = array("f", output.read_bytes())
        del values[3::4]
        return seconds, Picture.from_bottom_up(self.job.width_px, self.job.height_px, values)


@contextmanager
def start_cycles(job: Job, folder: Path) -> Iterator[Cycles]:
    blender = shutil.which("blender")
    if not blender:
        raise Failure("blender is missing: run `scripts/setup bench`")
    # Debian's Blender takes its library from the first Python on the PATH, which must be the system's.
    environment = os.environ | {"PATH": f"{Path(blender).parent}{os.pathsep}{os.environ['PATH']}"}
    read_fd, write_fd = os.pipe()
    worker = Path(__file__).with_name("cycles_worker.py")
    arguments = [job.scene, job.width_px, job.height_px, job.bounces, job.threads, write_fd]
    command = [blender, "--background", "--factory-startup", "--python", worker, "--", *arguments]
    log = folder / "blender.log"
    with log.open("w") as output, os.fdopen(read_fd) as replies:
        process = subprocess.Popen(
            list(map(str, command)),
            env=environment,
            stdin=subprocess.PIPE,
            stdout=output,
            stderr=output,
            pass_fds=[write_fd],
            text=True,
        )
        os.close(write_fd)
        assert process.stdin
        with process:
            try:
                yield Cycles(job, process.stdin, replies, log)
            finally:
                process.terminate()
