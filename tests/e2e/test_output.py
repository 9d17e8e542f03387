"""With --progress, the program's output and its terminal stay as they are without PART."""

import contextlib
import fcntl
import os
import pty
import pwd
import random
import select
import signal
import subprocess
import sys
import termios
import unittest
from pathlib import Path

from machine import BUILD, MachineTest, main

AWAIT_GO = "while [ ! -e go ]; do sleep 0.02; done"
FLAGS = ["run", "--slowdown", "5%", "--progress", r"step (\d+)", "--trace", "trace.csv"]


class OutputTest(MachineTest):
    def setUp(self):
        super().setUp()
        self.add()

    def launch(self, script, python=False, **options):
        program = [sys.executable if python else "sh", "-c", script]
        return self.spawn([BUILD / "part", *FLAGS, "--", *program], **options)

    def spawn(self, command, **options):
        streams = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        process = subprocess.Popen(
            command, env=self.env, cwd=self.folder, start_new_session=True, **(streams | options)
        )
        self.enterContext(process)
        self.addCleanup(self.end, process)
        return process

    def go(self):
        (self.folder / "go").touch()

    def wait_for_file(self, name):
        self.wait_for((self.folder / name).exists, name)

    def relays(self):
        """The relays of this test's own runs."""
        found = []
        for folder in Path("/proc").glob("[0-9]*"):
            with contextlib.suppress(OSError):
                relay = (folder / "comm").read_text() == "part-relay\n"
                if relay and f"={self.folder}\0".encode() in (folder / "environ").read_bytes():
                    found.append(folder)
        return found


class Streams(OutputTest):
    def test_bytes_are_exact_and_streams_stay_apart(self):
        out, err = random.Random(1).randbytes(3_000_000), random.Random(2).randbytes(500_000)
        (self.folder / "out").write_bytes(out)
        (self.folder / "err").write_bytes(err)
        process = self.launch("test -t 1 || test -t 2 || { cat err >&2 & cat out; wait; exit 3; }")
        stdout, stderr = process.communicate(timeout=60)
        self.assertEqual(process.returncode, 3)
        self.assertTrue(stdout == out)
        self.assertTrue(err in stderr)

    def test_streams_to_one_file_keep_their_order_and_come_before_the_summary(self):
        with open(self.folder / "output", "wb") as output:
            script = "for i in $(seq 3000); do echo step $i; echo note $i >&2; done"
            self.assertEqual(self.launch(script, stdout=output, stderr=output).wait(60), 0)
        expected = "".join(f"step {i}\nnote {i}\n" for i in range(1, 3001))
        _, found, after = self.output().partition(expected)
        self.assertTrue(found and "part: " in after, self.output()[-500:])
        self.assertNotIn("never matched", after)

    def test_a_closed_reader_gives_the_program_sigpipe(self):
        process = self.launch("exec yes")
        self.assertEqual(process.stdout.read(4), b"y\ny\n")
        process.stdout.close()
        self.assertIn(process.wait(20), (128 + signal.SIGPIPE, -signal.SIGPIPE))

    def test_a_slow_reader_holds_back_the_program_but_not_the_governor_or_the_other_stream(self):
        process = self.launch("head -c 5000000 /dev/zero & sleep 0.3; echo apart >&2; wait; touch written")
        self.assertIn(b"apart\n", iter(process.stderr.readline, b""))
        trace = self.folder / "trace.csv"
        self.wait_for(lambda: len(trace.read_text().splitlines()) > 8, "the governor's trace")
        self.assertFalse((self.folder / "written").exists())
        self.assertEqual(len(process.communicate(timeout=60)[0]), 5_000_000)

    def test_part_waits_for_a_slow_reader_until_it_is_asked_to_end(self):
        process = self.launch("head -c 100000 /dev/zero; touch written")
        self.wait_for_file("written")
        self.assertRaises(subprocess.TimeoutExpired, process.wait, 0.5)
        process.terminate()
        process.wait(20)
        self.assertEqual(len(process.stdout.read()), 100_000)

    def test_progress_is_found_after_a_flood(self):
        script = """if True:
            import os, time
            for i in range(3):
                os.write(1, f"step {i}\\n".encode().rjust(1 << 22, b"\\n"))
                time.sleep(0.2)"""
        process = self.launch(script, python=True, stdout=subprocess.DEVNULL)
        self.assertNotRegex(process.communicate(timeout=60)[1], b"never (matched|grew)")

    def test_a_full_disk_ends_nothing_and_is_reported(self):
        with open("/dev/full", "wb") as full:
            process = self.launch("head -c 1000000 /dev/zero && touch written", stdout=full)
        stderr = process.communicate(timeout=60)[1]
        self.assertTrue((self.folder / "written").exists())
        self.assertIn(b"standard output was lost: No space left", stderr)

    def test_output_flows_while_part_is_stopped_and_after_it_is_killed(self):
        numbers = "".join(f"{i}\n" for i in range(1, 200_001)).encode()
        process = self.launch(f"kill -STOP $PPID; seq 200000; {AWAIT_GO}; seq 200000")
        self.assertTrue(process.stdout.read(len(numbers)) == numbers)
        process.kill()
        process.wait()
        self.go()
        self.assertTrue(process.communicate(timeout=60)[0] == numbers)
        self.wait_for(lambda: not self.relays(), "the relays' exit")

    def test_a_descendant_neither_keeps_part_nor_loses_its_output(self):
        process = self.launch(f"({AWAIT_GO}; echo late) & echo early")
        self.assertEqual(process.wait(20), 0)
        self.go()
        self.assertEqual(process.communicate(timeout=20)[0], b"early\nlate\n")

    @unittest.skipUnless(os.geteuid() == 0, "only root can stand in for sudo")
    def test_under_sudo_the_streams_are_the_users_and_the_relays_hold_nothing_else(self):
        user = pwd.getpwnam("nobody")
        self.env |= {"SUDO_UID": str(user.pw_uid), "SUDO_GID": str(user.pw_gid)}
        del self.env["LD_PRELOAD"]
        master, terminal = pty.openpty()
        self.addCleanup(os.close, master)
        self.addCleanup(os.close, terminal)
        script = f"echo a > /dev/stdout && echo b > /dev/stderr && touch written && {AWAIT_GO}"
        process = self.launch(script, stderr=terminal, pass_fds=[master])
        self.wait_for_file("written")
        self.assertEqual(len(self.relays()), 2)
        for relay in self.relays():
            self.assertIn("Uid:" + f"\t{user.pw_uid}" * 4, (relay / "status").read_text())
            self.wait_for(lambda r=relay: len(os.listdir(r / "fd")) == 5, "only the relay's own files")
        self.go()
        self.assertEqual(process.communicate(timeout=20)[0], b"a\n")


class Terminal(OutputTest):
    def setUp(self):
        super().setUp()
        self.master, self.terminal = pty.openpty()
        self.addCleanup(os.close, self.master)
        self.addCleanup(os.close, self.terminal)
        termios.tcsetwinsize(self.terminal, (31, 97))
        self.screen = b""

    def spawn(self, command, **options):
        def take_terminal():
            fcntl.ioctl(0, termios.TIOCSCTTY, 0)
            for number in (signal.SIGINT, signal.SIGTSTP, signal.SIGTTIN, signal.SIGTTOU):
                signal.signal(number, signal.SIG_DFL)

        streams = dict.fromkeys(("stdin", "stdout", "stderr"), self.terminal)
        return super().spawn(command, preexec_fn=take_terminal, **(streams | options))

    def expect(self, text):
        """Waits for the text, and forgets all up to its end."""

        def shown():
            while text not in self.screen and select.select([self.master], [], [], 0.01)[0]:
                self.screen += os.read(self.master, 65536)
            return text in self.screen

        try:
            self.wait_for(shown, text[:80])
        except AssertionError:
            print(self.screen[-500:])
            raise
        self.screen = self.screen.partition(text)[2]

    def type(self, keys):
        os.write(self.master, keys)

    def test_the_program_sees_the_same_size_and_settings(self):
        modes = termios.tcgetattr(self.terminal)
        modes[6][termios.VERASE] = b"\b"
        termios.tcsetattr(self.terminal, termios.TCSANOW, modes)
        self.launch('[ "$(stty -g)" = "$(stty -g <&2)" ] && test -t 1 && echo "$(stty size <&2) $(tty)"')
        self.expect(f"31 97 {os.ttyname(self.terminal)}\r\n".encode())

    def test_each_stream_keeps_its_kind(self):
        process = self.launch(
            "test -t 2 && ! test -t 1 && echo piped && echo shown >&2", stdout=subprocess.PIPE
        )
        self.expect(b"shown\r\n")
        self.assertEqual(process.communicate(timeout=20)[0], b"piped\n")

    def test_bytes_reach_the_screen_as_they_would_have(self):
        data = bytes(random.Random(3).choices(b"\r\n\n\tx\0\xff", k=300_000))
        (self.folder / "data").write_bytes(data)
        self.launch(f"cat data; {AWAIT_GO}; stty -opost; cat data")
        self.expect(data.replace(b"\n", b"\r\n"))
        self.go()
        self.expect(data)

    def test_a_resize_reaches_the_program(self):
        script = """if True:
            import os, signal
            signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGWINCH])
            print("ready")
            while signal.sigwait([signal.SIGWINCH]):
                print(*reversed(os.get_terminal_size(1)))"""
        self.launch(script, python=True)
        self.expect(b"ready")
        termios.tcsetwinsize(self.terminal, (40, 120))
        self.expect(b"40 120")

    def test_a_prompt_works_and_ctrl_c_loses_no_last_words(self):
        process = self.launch(f"trap 'echo bye; exit 7' INT; printf 'name? '; read n; echo hi $n; {AWAIT_GO}")
        self.expect(b"name? ")
        self.type(b"Ada\n")
        self.expect(b"Ada\r\nhi Ada\r\n")
        self.type(b"\x03")
        self.expect(b"bye\r\n")
        self.assertEqual(process.wait(20), 7)

    def test_modes_set_through_the_output_act_on_the_keyboard_and_are_put_back(self):
        before = termios.tcgetattr(self.terminal)
        script = """if True:
            import os, termios, tty
            modes = termios.tcgetattr(1)
            tty.setcbreak(1)
            os.write(1, b"ready ")
            os.write(1, b"got " + os.read(0, 1) + b" ")
            os.write(1, b"then " + os.read(2, 1) + b" ")
            termios.tcsetattr(1, termios.TCSADRAIN, modes)"""
        process = self.launch(script, python=True)
        self.expect(b"ready ")
        self.type(b"k")
        self.expect(b"got k ")
        self.type(b"q")
        self.expect(b"then q ")
        self.assertEqual(process.wait(20), 0)
        self.assertEqual(termios.tcgetattr(self.terminal), before)

    def test_job_control(self):
        (self.folder / "program").write_text('echo ready; read line; echo "read $line"; exit 9')
        script = 'set -m; "$@" -- sh program; echo "stopped $?"; read line; fg; echo "ended $?"'
        self.spawn(["bash", "-c", script, "bash", BUILD / "part", *FLAGS])
        self.expect(b"ready")
        self.type(b"\x1a")
        self.expect(f"stopped {128 + signal.SIGTSTP}".encode())
        self.type(b"first\nsecond\n")
        self.expect(b"read second")
        self.expect(b"ended 9")


if __name__ == "__main__":
    main()
