"""What the tests of part-render on a cluster share: real jobs under Open MPI, on a stand-in machine."""

import contextlib
import os
import signal
import subprocess
from pathlib import Path

from machine import BUILD, MachineTest

RENDERER, STANDIN = BUILD / "part-render", BUILD / "standin-render"
# Neither side is a whole number of tiles.
SCENE = ("box", "--size", "150x85", "--spp", 1)
FAILS, HANGS = 1, 2
# Open MPI keeps memory until its process ends, and unloads the modules that would name it.
SANITIZER = "verify_asan_link_order=0:detect_leaks=0"


class ClusterTest(MachineTest):
    def setUp(self):
        super().setUp()
        (self.folder / "tmp").mkdir()
        self.env = {k: v for k, v in self.env.items() if not k.startswith(("OMPI_", "PMI", "SLURM_"))}
        self.env |= {"TMPDIR": str(self.folder / "tmp"), "VK_DRIVER_FILES": str(self.folder / "nowhere")}
        self.env["ASAN_OPTIONS"] = SANITIZER
        self.tokens = set()
        self.addCleanup(self.end_strays)

    def processes(self):
        """{pid: environment} of the living processes that this test has started."""
        found = {}
        for path in Path("/proc").glob("[0-9]*"):
            with contextlib.suppress(OSError):
                pairs = (path / "environ").read_bytes().decode(errors="replace").split("\0")
                environment = dict(pair.split("=", 1) for pair in pairs if "=" in pair)
                if environment.get("STANDIN_DIR") == str(self.folder):
                    found[int(path.name)] = environment
                    self.tokens.add(environment.get("PART_JOB_TOKEN"))
        return found

    def end_strays(self):
        for pid in self.processes():
            with contextlib.suppress(ProcessLookupError):
                os.kill(pid, signal.SIGKILL)

    def pids_of(self, rank):
        """A governed rank has more than one process. The one that renders comes first."""
        own = {
            pid: env for pid, env in self.processes().items() if env.get("OMPI_COMM_WORLD_RANK") == str(rank)
        }
        return sorted(own, key=lambda pid: "PART_CHANNEL" not in own[pid])

    def signal_rank(self, rank, number):
        pid = self.pids_of(rank)[0]
        os.kill(pid, number)
        return pid

    def begin(self, *words, executable=RENDERER, before=()):
        """Starts a job in a session of its own, with its signals at their defaults."""
        with open(self.folder / "output", "wb") as output:
            job = subprocess.Popen(
                [*map(str, (*before, executable, *words))],
                env=self.env,
                cwd=self.folder,
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
                start_new_session=True,
                preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),  # noqa: PLW1509
            )
        self.addCleanup(job.wait)
        self.addCleanup(job.kill)
        return job

    def finish(self, job, status=0):
        self.assertEqual(job.wait(180), status, self.output())
        self.assertNotRegex(self.output(), "Sanitizer|runtime error")
        self.assert_nothing_left()

    def assert_nothing_left(self):
        self.assertEqual(self.processes(), {})
        self.assertEqual(list((self.folder / "tmp").iterdir()), [])
        for token in self.tokens:
            self.assertEqual(list(Path("/dev/shm").glob(f"part-render-{token}-*")), [])

    def render(self, *words, status=0, **options):
        self.finish(self.begin(*words, **options), status)

    def refused(self, status, phrase, *words, **options):
        self.render(*words, status=status, **options)
        self.assertIn(phrase, self.output())

    def mpirun(self, *each_rank, executable=RENDERER):
        """Runs ranks, each with its own arguments, without PART's launcher. Returns mpirun's status."""
        words = ["--allow-run-as-root", "--oversubscribe", "--bind-to", "none"]
        settings = {"plm": "isolated", "pml": "ob1", "btl": "self,vader", "oob_tcp_if_include": "lo"}
        for name, value in settings.items():
            words += ["--mca", name, value]
        for index, own in enumerate(each_rank):
            words += [*[":"][:index], "-n", 1, executable, *own]
        return self.begin(*words, executable="mpirun", before=("env", "HWLOC_COMPONENTS=-gl,-opencl")).wait(
            180
        )

    def begin_sequence(self, *words, count, **options):
        """Starts a job that saves each frame, and waits until it is under way."""
        job = self.begin(
            *words, "--frames", count, "--output", "got%04d.pfm", "--summary", "summary.json", **options
        )
        self.wait_for_saved(2)
        return job

    def saved(self):
        return len(list(self.folder.glob("got*.pfm")))

    def wait_for_saved(self, more):
        goal = self.saved() + more
        self.wait_for(lambda: self.saved() >= goal, f"{more} more frames", 90)

    def assert_sequence_is_right(self, *words, count, executable=RENDERER):
        """Every saved frame is what one process renders, bit for bit."""
        if not (self.folder / f"right{count - 1:04d}.pfm").exists():
            command = [executable, *words, "--frames", count, "--output", "right%04d.pfm", "--quiet"]
            quick = self.env | {"STANDIN_FRAME_MS": "0.1"}
            subprocess.run([*map(str, command)], env=quick, cwd=self.folder, check=True, timeout=180)
        for frame in range(count):
            self.assert_same_file(f"got{frame:04d}.pfm", f"right{frame:04d}.pfm")

    def assert_same_file(self, one, other):
        self.assertTrue(
            (self.folder / one).read_bytes() == (self.folder / other).read_bytes(), f"{one} differs"
        )

    def write_key(self, name, secret=b"sixteen or more bytes"):
        (self.folder / name).write_bytes(secret)
        (self.folder / name).chmod(0o600)
        return name
