"""--accumulate, --checkpoint and --resume."""

import hashlib
import shutil
import signal

from machine import ROOT, main
from ranks import SCENE, ClusterTest
from rendering import Picture

MEAN = (*SCENE, "--accumulate")
KEPT = ("--checkpoint", "kept", "--resume", "--summary", "summary.json")


class Checkpoints(ClusterTest):
    def test_accumulating_gives_the_mean_of_frames_with_a_still_camera(self):
        self.render(*MEAN, "--orbit", 1, "--frames", 2, "--output", "mean.pfm")
        for frame in (0, 1):
            self.render(*SCENE, "--orbit", 1e6, "--fps", 1e6, "--first", frame, "--output", f"{frame}.pfm")
        mean, first, second = (Picture(self.folder / f"{name}.pfm").values for name in ("mean", 0, 1))
        self.assertNotEqual(first, second)
        self.assertLess(
            max(abs(m - (a + b) / 2) / (m + 1) for m, a, b in zip(mean, first, second, strict=True)), 1e-6
        )

    def test_a_mean_goes_on_with_any_number_of_ranks(self):
        self.render(*MEAN, "--frames", 9, "--output", "right.pfm")
        for frames, ranks in (
            (2, ("--ranks", 3)),
            (4, ()),
            (9, ("--ranks", 2, "--key", self.write_key("key"))),
        ):
            self.render(*MEAN, *KEPT, "--frames", frames, *ranks, "--output", "got.pfm")
        self.assertEqual((self.summary()["frames"], self.summary()["resumed_frames"]), (9, 4))
        self.assert_same_file("got.pfm", "right.pfm")
        self.render(*MEAN, *KEPT, "--frames", 9, "--output", "again.pfm")
        self.assertIn("already has 9 frames", self.output())
        self.assert_same_file("again.pfm", "right.pfm")
        self.refused(1, "has 9 frames already", *MEAN, *KEPT, "--frames", 4)

    def test_resuming_removes_only_its_own_drafts_and_names_a_missing_frame(self):
        self.render(*SCENE, *KEPT)
        for name in ("f1.pfm.77.tmp", "kept.77.tmp", "f1.pfm.mine.tmp", "other.77.tmp"):
            (self.folder / name).touch()
        self.render(*SCENE, *KEPT, "--frames", 2, "--output", "f%d.pfm")
        self.assertIn("f0.pfm is not there", self.output())
        self.assertEqual(
            {path.name for path in self.folder.glob("*.tmp")}, {"f1.pfm.mine.tmp", "other.77.tmp"}
        )

    def test_a_sequence_goes_on_after_ctrl_c_and_after_a_kill(self):
        words = (*SCENE, *KEPT, "--checkpoint-every", 0, "--target-fps", 50)
        job = self.begin_sequence(*words, "--ranks", 4, count=90)
        job.send_signal(signal.SIGINT)
        self.finish(job, -signal.SIGINT)
        self.assertEqual(self.summary()["frames"], self.saved())
        job = self.begin_sequence(*words, "--ranks", 2, count=90)
        job.kill()
        self.wait_for(lambda: not self.processes(), "the end of the job")
        self.assert_nothing_left()
        self.assertLess(self.saved(), 90)
        self.finish(self.begin_sequence(*words, "--ranks", 3, count=90))
        self.assertGreater(self.summary()["resumed_frames"], 1)
        self.assert_sequence_is_right(*SCENE, count=90)

    def test_a_resumed_run_keeps_the_exposure_that_its_first_frame_set(self):
        (self.folder / "lamp.mtl").write_text("newmtl lamp\nKe 900 900 900\n")
        (self.folder / "lamp.obj").write_text(
            "mtllib lamp.mtl\nusemtl lamp\nv 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3\n"
        )
        words = ("lamp.obj", "--size", "20x20", "--view", "0.3,0.3,1,0.3,0.3,0")
        self.render(*words, "--frames", 2, "--output", "right.png")
        self.render(*words, *KEPT)
        self.render(*words, *KEPT, "--frames", 2, "--output", "got.png")
        self.assert_same_file("got.png", "right.png")

    def test_a_checkpoint_of_version_1_opens(self):
        """It has two frames by two ranks. Processors round differently, so pictures are compared loosely."""
        shutil.copy(ROOT / "tests/fixtures/checkpoint-1", self.folder / "kept")
        words = ("box", "--size", "20x12", "--spp", 1, "--accumulate", "--frames", 3)
        self.render(*words, *KEPT, "--ranks", 2, "--output", "got.pfm")
        self.render(*words, "--output", "right.pfm")
        self.assertEqual(self.summary()["resumed_frames"], 2)
        got, right = (Picture(self.folder / name) for name in ("got.pfm", "right.pfm"))
        self.assertAlmostEqual(got.mean()[0] / right.mean()[0], 1, delta=0.1)

    def test_a_checkpoint_that_does_not_fit_is_refused_and_left_alone(self):
        self.render(*MEAN, *KEPT)
        kept = self.folder / "kept"
        whole = kept.read_bytes()
        self.refused(2, "add --resume", *MEAN, "--checkpoint", "kept")
        self.refused(2, "add --checkpoint", *MEAN, "--resume")
        self.refused(1, "of another render", *MEAN, *KEPT, "--seed", 2, "--ranks", 2)
        self.refused(1, "of another render", *SCENE, *KEPT)
        self.assertEqual(kept.read_bytes(), whole)
        forged = whole[:64] + b"\xff\xff\xff\x7f" + whole[68:-32]
        for contents, phrase in (
            (b"", "is not a checkpoint"),
            (whole[:30], "cut short or damaged"),
            (whole[:-1], "cut short or damaged"),
            (whole[:500] + bytes([whole[500] ^ 1]) + whole[501:], "cut short or damaged"),
            (forged + hashlib.blake2b(forged, digest_size=32).digest(), "cut short or damaged"),
            (whole[:16] + b"\2" + whole[17:], "version 2, from a newer PART"),
        ):
            kept.write_bytes(contents)
            self.refused(1, phrase, *MEAN, *KEPT, "--frames", 2)
            self.assertEqual(kept.read_bytes(), contents)


if __name__ == "__main__":
    main()
