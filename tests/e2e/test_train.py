"""`part train`, in runs of a few rounds."""

import json
import signal
import subprocess

from machine import BUILD, MachineTest, main
from weight_files import read_weights

QUICK = ["--only", "forecaster,paper", "--effort", 0.005, "--trial", 0]


class Train(MachineTest):
    def train(self, out, *words):
        result = self.part("train", "--out", out, *words, timeout=500)
        self.assertEqual(result.returncode, 0, result.stderr)
        self.assertFalse((self.folder / f"{out}.checkpoint").exists())
        return result

    def interrupt(self, out, number, *words):
        command = [BUILD / "part", "train", "--out", out, *map(str, words)]
        with subprocess.Popen(
            command, cwd=self.folder, env=self.env, stderr=subprocess.PIPE, text=True
        ) as process:
            self.assertIn("round 1 of", process.stderr.readline())
            process.send_signal(number)
            said = process.stderr.read()
        self.assertEqual(process.returncode, -number)
        self.assertFalse((self.folder / out).exists())
        return said

    def write_load(self, costs):
        (self.folder / "game.csv").write_text("frame_ms\n" + "".join(f"{ms}\n" for ms in costs))

    def forecast_error(self, *words):
        return json.loads(self.part("forecast", "game.csv", "--json", *words).stdout)["error"]

    def test_a_seed_gives_the_same_file_on_any_threads_and_through_any_interruption(self):
        result = self.train("whole", *QUICK, "--threads", 2)
        self.assertRegex(
            result.stderr, r"forecaster +round 1 of \d+ +loss [\d.]+ +\d+:\d\d left(.|\n)*100% +paper"
        )
        whole = (self.folder / "whole").read_bytes()
        self.assertIn("--resume", self.interrupt("stopped", signal.SIGTERM, *QUICK, "--threads", 1))

        checkpoint = self.folder / "stopped.checkpoint"
        kept = checkpoint.read_bytes()
        self.assert_refused(self.part("train", "--out", "stopped", *QUICK), 2, "unfinished", "--resume")
        self.assert_refused(
            self.part("train", "--out", "stopped", *QUICK, "--resume", "--seed", 2), 2, "another --seed"
        )
        self.assertEqual(checkpoint.read_bytes(), kept)
        checkpoint.write_bytes(kept[:-1])
        self.assert_refused(self.part("train", "--out", "stopped", *QUICK, "--resume"), 2, "damaged")
        checkpoint.write_bytes(kept)
        self.assertNotIn(
            "forecaster  round 1 of", self.train("stopped", *QUICK, "--resume", "--threads", 3).stderr
        )
        self.assertEqual((self.folder / "stopped").read_bytes(), whole)

        self.interrupt("killed", signal.SIGKILL, *QUICK, "--seed", 2)
        self.train("killed", *QUICK, "--seed", 2, "--resume")
        first, second, built_in = (
            read_weights(*path)[2] for path in ([self.folder / "whole"], [self.folder / "killed"], [])
        )
        self.assertNotEqual(first["forecaster"], second["forecaster"])
        self.assertEqual(first["margin"], built_in["margin"])

        self.write_load([10 + i / 50 for i in range(900)])
        error = self.forecast_error("--weights", "whole")
        self.assertLess(error["gru"], error["last_block"], "even a few rounds teach it to follow a ramp")

    def test_fine_tuning_learns_a_users_load_and_is_judged_on_its_end(self):
        self.write_load([(10, 10, 10, 10, 10, 10, 10, 13, 13, 13, 13, 13, 13)[i % 13] for i in range(1500)])
        words = ["game.csv", "--only", "forecaster,margin", "--effort", 0.03, "--trial", 4, "--json"]
        answer = json.loads(self.train("tuned", *words).stdout)
        before, after = (answer[key]["forecast_error"]["gru"] for key in ("before", "after"))
        self.assertLess(after, 0.7 * before)
        self.assertAlmostEqual(after, self.forecast_error("--weights", "tuned")["gru"], delta=0.3 * before)
        self.assertIs(answer["after"]["simulated"], True)
        _, about, arrays = read_weights(self.folder / "tuned")
        self.assertIn("game", about["trained_on"])
        moves = [abs(a - b) for a, b in zip(arrays["margin"], read_weights()[2]["margin"], strict=True)]
        self.assertTrue(0 < max(moves) < 0.1)

    def test_a_trace_can_be_learned_from(self):
        rows = "".join(f"{i / 10},a,{10 + i % 50 / 10},1,1500\n" for i in range(400))
        (self.folder / "run.csv").write_text(f"time_s,gpu,latency_ms,share,core_mhz\n{rows}")
        result = self.train("tuned", "run.csv", "--only", "paper", "--effort", 0.01, "--trial", 2)
        self.assertIn("run.csv is a trace", result.stderr)
        self.assertRegex(result.stdout, r"starting weights, on 2 simulated(.|\n)*new weights, on 2 simulated")
        self.assertNotEqual(read_weights(self.folder / "tuned")[2]["paper"], read_weights()[2]["paper"])

    def test_bad_requests_are_refused_before_any_work(self):
        self.write_load([10] * 100)
        for words, phrase in (
            ([], "--out"),
            (["--out", "w", "--resume"], "no w.checkpoint"),
            (["--out", "w", "--only", "gru"], "--only"),
            (["--out", "no/folder/w"], "no/folder"),
            (["--out", "w", "game.csv"], "at least 300"),
            (["--out", "game.csv"], "overwrite"),
            (["--out", "w", "missing.csv"], "missing.csv"),
            (["--out", "w", "--from", "game.csv"], "not a PART weight file"),
        ):
            self.assert_refused(self.part("train", *words), 2, phrase)
        self.assertEqual(list(self.folder.glob("w*")), [])


if __name__ == "__main__":
    main()
