"""However a run ends or stops, the owner's settings come back."""

import errno
import fcntl
import os
import pty
import shutil
import signal

from machine import BUILD, GAME, NOT_SUPPORTED, RDNA3, MachineTest, main


class Endings(MachineTest):
    def test_normal_exit(self):
        self.add()
        self.add(RDNA3, ceiling_mhz=1800, cap_w=280)
        summary = self.run_game("--apply", "--", GAME, *[c.named for c in self.cards], "--", "120:20")
        self.assertTrue(all(gpu["writes"] > 0 for gpu in summary["gpus"]))
        self.assert_restored()

    def test_terminating_signals_reach_the_program(self):
        self.add(cap_w=250)
        for number in (signal.SIGTERM, signal.SIGINT, signal.SIGHUP, signal.SIGUSR1, signal.SIGRTMIN):
            with self.subTest(number):
                process = self.start_governing()
                process.send_signal(number)
                self.assertEqual(process.wait(20), 128 + number)
                self.assert_restored()

    def test_a_program_that_ignores_the_signal_does_not_delay_the_restore(self):
        card = self.add()
        process = self.start_governing(game=["-s"])
        process.terminate()
        self.wait_for_restore()
        writes = card.writes
        self.wait_for(lambda: "outlived a signal" in self.output(), "an explanation")
        self.assertEqual(card.writes, writes)

    def test_sigkill_and_crashes_are_covered_by_the_guardian(self):
        self.add(lock_error=NOT_SUPPORTED, cap_w=260)
        self.add(RDNA3)
        self.env["ASAN_OPTIONS"] += ":handle_segv=0"
        for send, number in (
            (os.kill, signal.SIGKILL),
            (os.killpg, signal.SIGKILL),
            (os.kill, signal.SIGSEGV),
        ):
            with self.subTest((send, number)):
                process = self.start_governing(phases=["5000:20"])
                send(process.pid, number)
                self.wait_for(lambda: not self.journal(), "the guardian")
                self.assert_restored()
                self.end(process)

    def test_the_program_runs_on_unpaced_when_the_governor_dies(self):
        self.add()
        self.start_governing(phases=["100000:2"]).kill()

        def unpaced():
            starts = [frame[0] for frame in self.frames()[-100:]]
            return len(starts) == 100 and starts[-1] - starts[0] < 1

        self.wait_for(unpaced, "frames at over twice the target")

    def test_a_journal_that_is_deleted_meanwhile_is_written_again(self):
        card = self.add()
        process = self.start_governing()
        shutil.rmtree(self.state / "journal")
        self.wait_for(self.journal, "the entry")
        card.unjournaled_writes = 0
        self.end(process)
        self.assert_restored()

    def test_a_killed_guardian_is_replaced(self):
        self.add()
        process = self.start_governing()
        (first,) = self.guardians(process)
        self.assertNotEqual(os.getsid(first), process.pid)
        os.kill(first, signal.SIGKILL)
        self.wait_for(lambda: self.guardians(process) not in ([], [first]), "a new guardian")
        self.wait_for_frames(10)
        os.killpg(process.pid, signal.SIGKILL)
        self.wait_for_restore()

    def test_a_restore_that_is_refused_keeps_the_journal_and_is_tried_again(self):
        nvidia, amd = self.add(), self.add(RDNA3)
        process = self.start_governing(phases=["5000:20"])
        self.wait_for(lambda: amd.ceiling_mhz < 1900 and nvidia.ceiling_mhz, "both ceilings")
        nvidia.undo_error, amd.undo_error = NOT_SUPPORTED, errno.EBUSY
        process.terminate()
        process.wait(20)
        self.assertEqual((len(self.journal()), self.summary()["restored"]), (2, False))
        nvidia.undo_error = amd.undo_error = 0
        self.wait_for(lambda: not self.journal(), "the guardian")
        self.assert_restored()

    def test_a_full_pipe_on_standard_error_does_not_hold_up_the_restore(self):
        card, _ = self.add(), self.add()
        os.mkfifo(self.folder / "pipe")
        pipe = os.open(self.folder / "pipe", os.O_RDWR)
        self.addCleanup(os.close, pipe)
        os.write(pipe, bytes(fcntl.fcntl(pipe, fcntl.F_GETPIPE_SZ)))
        process = self.start("--apply", "--", GAME, card.named, "1=unknown", "--", "5000:20", stderr=pipe)
        self.wait_for(card.changed, "a first change")
        process.terminate()
        self.wait_for_restore()

    def test_a_driver_that_blocks_holds_up_neither_other_cards_nor_the_restore(self):
        stuck, other = self.add(), self.add()
        process = self.start_governing(phases=["5000:20"])
        stuck.block_s = 600
        calls = other.calls
        self.wait_for(lambda: stuck.block_s == 0 and other.calls > calls + 20, "the other card's samples")
        self.wait_for(lambda: "stopped answering" in self.output(), "the silence to be reported")
        process.terminate()
        process.wait(20)
        self.wait_for_restore()
        self.assertEqual(
            (self.summary()["energy_complete"], self.summary()["estimated_saving"]), (False, None)
        )


class Pauses(MachineTest):
    def test_a_suspended_job_gives_the_card_back_and_takes_it_again(self):
        card = self.add()
        process = self.start_governing()
        for send, number in (
            (os.killpg, signal.SIGTSTP),
            (os.killpg, signal.SIGSTOP),
            (os.kill, signal.SIGSTOP),
        ):
            send(process.pid, number)
            self.wait_for_restore()
            os.killpg(process.pid, signal.SIGCONT)
            self.wait_for(lambda: 0 < card.ceiling_mhz < card.top_mhz, "governing to resume")
        self.assertNotIn("another program", self.output())

    def test_a_job_that_is_continued_before_it_has_stopped_runs_on(self):
        card = self.add()
        process = self.start_governing()
        card.block_s = 0.7
        self.wait_for(lambda: card.block_s == 0, "a slow driver call")
        os.killpg(process.pid, signal.SIGTSTP)
        self.wait_for_frames(3)
        os.killpg(process.pid, signal.SIGCONT)
        calls = card.calls
        self.wait_for(lambda: card.calls > calls + 60, "sampling to go on")

    def test_a_job_killed_while_suspended_leaves_nothing(self):
        self.add(RDNA3)
        process = self.start_governing()
        os.killpg(process.pid, signal.SIGSTOP)
        self.wait_for_restore()
        self.end(process)
        self.assert_restored()

    def test_when_frames_stop_the_card_is_handed_back_until_they_resume(self):
        card = self.add(RDNA3)
        self.start_governing(phases=["100:10", "pause:2.5", "5000:10"])
        self.wait_for_restore()
        self.assertEqual(len(self.frames()), 100)
        self.wait_for(card.changed, "governing to resume")


class Terminal(MachineTest):
    def type_into_shell(self, line):
        pid, terminal = pty.fork()
        if pid == 0:
            os.chdir(self.folder)
            for number in (signal.SIGINT, signal.SIGTSTP):
                signal.signal(number, signal.SIG_DFL)
            os.execvpe("bash", ["bash", "--norc", "-i"], self.env | {"HISTFILE": ""})
        self.addCleanup(os.waitpid, pid, 0)
        self.addCleanup(os.close, terminal)
        os.write(terminal, f"{line}\n".encode())
        return terminal

    def test_ctrl_z_and_fg_then_ctrl_c_ends_the_whole_script(self):
        card = self.add()
        run = f"{BUILD}/part run --fps 50 --apply -- {GAME} {card.named} -- 3000:10"
        terminal = self.type_into_shell(f"bash -c '{run}; touch went-on'")
        self.wait_for(card.changed, "a first change")
        os.write(terminal, b"\x1a")
        self.wait_for_restore()
        os.write(terminal, b"fg\n")
        self.wait_for(card.changed, "governing to resume")
        os.write(terminal, b"\x03")
        self.wait_for(lambda: not self.journal(), "the run's end")
        os.write(terminal, b"touch prompt\n")
        self.wait_for((self.folder / "prompt").exists, "the prompt")
        self.assertFalse((self.folder / "went-on").exists())
        self.assert_restored()

    def test_a_program_that_stops_itself_gives_the_prompt_back(self):
        run = f"{BUILD}/part run --fps 50 -- sh -c 'kill -STOP $$; touch resumed'"
        terminal = self.type_into_shell(f"{run}\ntouch prompt")
        self.wait_for((self.folder / "prompt").exists, "the prompt")
        os.write(terminal, b"fg; touch ended\n")
        self.wait_for((self.folder / "ended").exists, "the job's end")
        self.assertTrue((self.folder / "resumed").exists())


if __name__ == "__main__":
    main()
