"""part-render on several ranks, when nothing goes wrong but the user's input."""

import shutil

from machine import BUILD, main
from ranks import RENDERER, SCENE, ClusterTest

TRIANGLE = "v 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3\n"
SEQUENCE = ("--frames", 3, "--output", "got%04d.pfm", "--summary", "summary.json")


class Pictures(ClusterTest):
    def test_any_number_of_ranks_renders_what_one_process_does(self):
        for ranks, sync in ((2, "flat"), (4, "tree"), (16, "timed")):
            with self.subTest(ranks=ranks):
                self.render(*SCENE, *SEQUENCE, "--ranks", ranks, "--sync", sync, "--fan-out", 2)
                self.assert_sequence_is_right(*SCENE, count=3)
                summary = self.summary()
                self.assertEqual((summary["frames"], summary["ranks"], summary["ranks_lost"]), (3, ranks, 0))
                self.assertEqual((summary["sync"], summary["encrypted"]), (sync, False))
                self.assertAlmostEqual(sum(node["share"] for node in summary["nodes"]), 1, 6)
                self.assertLess(summary["nodes"][0]["share"], 1)
                self.assertIn(f"on {ranks} ranks", self.output())

    def test_ranks_without_a_tile_do_no_harm(self):
        scene = ("box", "--size", "9x9")
        self.render(*scene, *SEQUENCE, "--ranks", 3, "--quiet")
        self.assertEqual(self.output(), "")
        self.assert_sequence_is_right(*scene, count=3)

    def test_it_runs_directly_under_mpirun(self):
        self.assertEqual(self.mpirun(*[(*SCENE, *SEQUENCE)] * 3), 0, self.output())
        self.assertEqual(self.summary()["ranks"], 3)
        self.assertNotIn("-----", self.output())
        self.assert_sequence_is_right(*SCENE, count=3)
        self.assert_nothing_left()

    def test_one_rank_needs_no_mpi(self):
        (self.folder / "bin").mkdir()
        alone = shutil.copy(RENDERER, self.folder / "bin")
        self.env |= {"LD_LIBRARY_PATH": str(BUILD), "PATH": "/nonexistent"}
        self.render(*SCENE, *SEQUENCE, "--ranks", 1, executable=alone)
        self.assert_sequence_is_right(*SCENE, count=3)
        self.assertEqual(self.summary()["release_spread_ms"]["p99"], 0)
        self.refused(1, "install libopenmpi-dev", *SCENE, "--ranks", 2, executable=alone)
        self.refused(1, "needs mpirun on the PATH", *SCENE, "--ranks", 2)

    def test_sync_only_reports_the_spread_and_keeps_a_rate(self):
        self.render(
            "--ranks", 5, "--sync-only", "--frames", 30, "--target-fps", 50, "--summary", "summary.json"
        )
        summary = self.summary()
        self.assertEqual((summary["frames"], summary["sync"], summary["clock_doubt_ms"]), (30, "timed", 0))
        self.assertTrue(0 < summary["release_spread_ms"]["p50"] <= summary["release_spread_ms"]["p99"])
        self.assertLess(summary["fps"], 60)


class Agreement(ClusterTest):
    def test_ranks_with_different_scenes_refuse_to_work(self):
        for folder, text in (("a", TRIANGLE), ("b", TRIANGLE), ("c", TRIANGLE.replace("v 1", "v 2"))):
            (self.folder / folder).mkdir()
            (self.folder / folder / "scene.obj").write_text(text)
        first = ("a/scene.obj", "--size", "40x40", "--output", "got.pfm")
        for other in (("c/scene.obj", *first[1:]), (*first, "--seed", 2)):
            self.assertNotEqual(self.mpirun(first, other), 0)
            self.assertRegex(self.output(), "rank 1 on .* holds another scene than rank 0")
            self.assertFalse((self.folder / "got.pfm").exists())
        self.assertNotEqual(self.mpirun(first, ("d/scene.obj", *first[1:])), 0)
        self.assertRegex(self.output(), "part-render: rank 1: .*d/scene.obj")
        self.assertEqual(self.mpirun(first, ("b/scene.obj", *first[1:])), 0, self.output())

    def test_a_rank_of_another_version_is_refused(self):
        version = self.part("--version", executable=RENDERER).stdout.split()[1].encode()
        other = self.folder / "other-render"
        other.write_bytes(RENDERER.read_bytes().replace(version, b"9" + version[1:]))
        other.chmod(0o755)
        (self.folder / "part-mpi.so").symlink_to(BUILD / "part-mpi.so")
        self.env["LD_LIBRARY_PATH"] = str(BUILD)
        self.assertNotEqual(self.mpirun((RENDERER, *SCENE), (other, *SCENE), executable="env"), 0)
        self.assertIn(f"runs part-render 9{version[1:].decode()}, and rank 0 runs", self.output())

    def test_a_scene_that_nobody_can_read_is_reported_once(self):
        self.refused(1, "missing.obj", "missing.obj", "--ranks", 3)
        self.assertEqual(len(self.output().splitlines()), 1, self.output())

    def test_bad_options_are_named(self):
        for words, phrase in {
            "--ranks 0": "--ranks takes a whole number from 1",
            "--ranks 2 --sync fast": "flat, tree or timed",
            "--sync tree": "add --ranks",
            "--hosts a,-oProxyCommand": "not '-oProxyCommand'",
            "--hosts a/b/c/d": "[[SITE/]RACK/]HOST",
            "--hosts a:0": "can take 1 to",
            "--hosts x/a,y/a": "names a twice",
            "--hosts a:2,b --ranks 2": "at least 3 ranks",
            "--ranks 2 --budget 300": "add --target-fps",
            "--ranks 2 --apply": "add --target-fps",
            "--ranks 2 --record costs.csv": "cannot go with a cluster",
            "--sync-only --output a.png": "renders nothing",
            "--ranks 2 --summary /dev/stderr": "ranks cannot write to",
            "--frames 5 --output e%d.png --checkpoint e3.png": "named for two outputs",
            "--ranks 2 --output none/a.png": "create its folder",
        }.items():
            with self.subTest(words):
                self.assert_refused(self.part(*words.split(), executable=RENDERER), 2, phrase)


class Keys(ClusterTest):
    def test_a_sealed_run_renders_the_same(self):
        self.render(*SCENE, *SEQUENCE, "--ranks", 4, "--fan-out", 2, "--key", self.write_key("key"))
        self.assert_sequence_is_right(*SCENE, count=3)
        self.assertTrue(self.summary()["encrypted"])
        self.assertEqual(self.summary()["communication"]["rejected_messages"], 0)

    def test_a_wrong_or_missing_key_is_named(self):
        right = (*SCENE, "--key", self.write_key("key"))
        (self.folder / self.write_key("open")).chmod(0o604)
        for other, phrase in (
            (
                (*SCENE, "--key", self.write_key("wrong", b"sixteen or more bytez")),
                "rank 2 holds another key",
            ),
            (SCENE, "rank 0 was given --key and rank 2 was not"),
            ((*SCENE, "--key", "open"), "rank 2: other users have access"),
        ):
            self.assertNotEqual(self.mpirun(right, right, other), 0)
            self.assertIn(phrase, self.output())

    def test_a_poor_key_file_is_refused_before_anything_starts(self):
        (self.folder / self.write_key("open")).chmod(0o640)
        for words, phrase in (
            (("open",), "chmod 600 open"),
            ((self.write_key("short", b"secret"),), "at least 16"),
            (("absent",), "No such file"),
            ((self.write_key("key"), "--summary", "key"), "would overwrite it"),
        ):
            self.assert_refused(self.part("--ranks", 2, "--key", *words, executable=RENDERER), 2, phrase)


if __name__ == "__main__":
    main()
