"""Trains PART's PPO and Stable-Baselines3's on the same tasks, and compares their scores and processor time.

`make bench-learn` runs this with a Python that has the peers. Each learner gets one thread. PART trains on
the C tasks in control_tasks.c, which are first checked against Gymnasium's; all scoring is in Gymnasium.
"""

import argparse
import importlib
import json
import math
import os
import subprocess
import sys
from dataclasses import asdict, replace
from itertools import pairwise
from pathlib import Path
from statistics import fmean, stdev
from typing import Any

sys.dont_write_bytecode = True
os.environ.update(OMP_NUM_THREADS="1", MKL_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1")

from learn_peer import VERSIONS, Policy, Recipe, Trained, make_task, score, train_peer  # noqa: E402

numpy: Any = importlib.import_module("numpy")
stats: Any = importlib.import_module("scipy.stats")

# The RL Baselines3 Zoo's tuned settings (hyperparams/ppo.yml), without its state-dependent exploration.
# CartPole's mark is Gymnasium's. Pendulum has none: a policy that never swings up scores below -1000.
RECIPES = [
    Recipe(
        "Pendulum-v1",
        solved_at=-250,
        updates=25,
        copies=4,
        steps_per_copy=1024,
        batch_size=64,
        epochs=10,
        discount=0.9,
        gae_lambda=0.95,
        anneal=False,
    ),
    Recipe(
        "CartPole-v1",
        solved_at=475,
        updates=400,
        copies=8,
        steps_per_copy=32,
        batch_size=256,
        epochs=20,
        discount=0.98,
        gae_lambda=0.8,
        anneal=True,
    ),
]
CHECKED_STEPS = 5000
STARTS = 100
SPEED_TARGET = 10


def ask(build: Path, request: dict[str, Any]) -> Any:
    done = subprocess.run(
        [build / "bench-ppo"], input=json.dumps(request), stdout=subprocess.PIPE, text=True, check=True
    )
    return json.loads(done.stdout)


def check_task(build: Path, name: str) -> float:
    """Repeats Gymnasium's steps under random actions in C, and returns the largest difference."""
    task, chance = make_task(name), numpy.random.default_rng(1)
    task.reset(seed=1)
    moves, expected = [], []
    for action in chance.normal(0, 2, (CHECKED_STEPS, 1)).astype("float32"):
        moves.append({"state": task.unwrapped.state.tolist(), "action": float(action[0])})
        observation, reward, finished, cut_off, _ = task.step(action)
        expected.append([*observation, reward, finished])
        if finished or cut_off:
            task.reset()
    reply = ask(build, {"task": name, "moves": moves})
    actual = [[*observation, reward, finished] for observation, reward, finished in reply["outcomes"]]
    difference = float(numpy.abs(numpy.array(actual) - expected).max())
    if not difference < 1e-5 or reply["max_steps"] != task.spec.max_episode_steps:
        sys.exit(f"The C version of {name} is not Gymnasium's: a step differs by {difference:g}.")
    return difference


def actor_policy(parameters: list[float], widths: list[int]) -> Policy:
    layers, rest = [], numpy.array(parameters, "float32")
    for inputs, outputs in pairwise(widths):
        weights, biases, rest = numpy.split(rest, [inputs * outputs, (inputs + 1) * outputs])
        layers.append((weights.reshape(inputs, outputs), biases))

    def act(values: Any) -> Any:
        for weights, biases in layers[:-1]:
            values = numpy.tanh(values @ weights + biases)
        return values @ layers[-1][0] + layers[-1][1]

    return act


def train_part(build: Path, recipe: Recipe, seed: int, plain: bool = False) -> Trained:
    reply = ask(build, asdict(recipe) | {"seed": seed, "plain": plain})
    widths = [make_task(recipe.task).observation_space.shape[0], recipe.width, recipe.width, 1]
    policy = actor_policy(reply["actor"], widths)
    return Trained(policy, reply["steps"], reply["parameter_count"], reply["cpu_s"])


def lead_interval(ours: list[float], theirs: list[float]) -> tuple[float, float]:
    """Welch's 95% interval for how far our mean score is above theirs."""
    lead = fmean(ours) - fmean(theirs)
    variances = [stdev(scores) ** 2 / len(scores) for scores in (ours, theirs)]
    if not any(variances):
        return lead, lead
    freedom = (len(ours) - 1) * sum(variances) ** 2 / sum(variance**2 for variance in variances)
    margin = float(stats.t.ppf(0.975, freedom)) * math.sqrt(sum(variances))
    return lead - margin, lead + margin


def verdict(met: bool, text: str) -> bool:
    print(f"{'ok   ' if met else 'SHORT'} {text}", flush=True)
    return met


def judge_scores(recipe: Recipe, ours: list[float], theirs: list[float]) -> bool:
    low, high = lead_interval(ours, theirs)
    return verdict(
        high >= 0 and fmean(ours) >= recipe.solved_at,
        f"return {fmean(ours):.1f} (deviation {stdev(ours):.1f}) against {fmean(theirs):.1f} "
        f"({stdev(theirs):.1f}); 95% interval of the lead {low:+.1f} to {high:+.1f}; "
        f"solved at {recipe.solved_at:g}",
    )


def judge_speed(ours: list[Trained], theirs: list[Trained]) -> bool:
    our_s, their_s = fmean(run.cpu_s for run in ours), fmean(run.cpu_s for run in theirs)
    environment_s = fmean(run.environment_s for run in theirs)
    return verdict(
        their_s / our_s >= SPEED_TARGET,
        f"{our_s:.2f} s against {their_s:.2f} s: {their_s / our_s:.1f} times as fast (at least "
        f"{SPEED_TARGET}); {(their_s - environment_s) / our_s:.1f} times without the "
        f"{environment_s / their_s:.0%} that the peer spends in its Python environment",
    )


def compare(build: Path, recipe: Recipe, seeds: int) -> bool:
    print(f"\n{recipe.task}: {recipe.updates * recipe.copies * recipe.steps_per_copy} steps")
    difference = check_task(build, recipe.task)
    print(f"The C task is within {difference:.1g} of Gymnasium's over {CHECKED_STEPS} steps.")
    print(f"{'seed':>5}{'PART return':>14}{'CPU s':>8}{'peer return':>14}{'CPU s':>8}", flush=True)
    ours, theirs, our_scores, their_scores = [], [], [], []
    for seed in range(1, seeds + 1):
        part, peer = train_part(build, recipe, seed), train_peer(recipe, seed)
        if (part.steps, part.parameter_count) != (peer.steps, peer.parameter_count):
            sys.exit("The two learners differ in their number of steps or of parameters.")
        ours.append(part)
        theirs.append(peer)
        our_scores.append(score(recipe.task, part.policy, STARTS))
        their_scores.append(score(recipe.task, peer.policy, STARTS))
        row = f"{seed:5}{our_scores[-1]:14.1f}{part.cpu_s:8.2f}{their_scores[-1]:14.1f}{peer.cpu_s:8.2f}"
        print(row, flush=True)
    print(f"With the plain kernels, seed 1 takes {train_part(build, recipe, 1, plain=True).cpu_s:.2f} s.")
    return all([judge_scores(recipe, our_scores, their_scores), judge_speed(ours, theirs)])


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path, help="the build folder")
    parser.add_argument("--seeds", type=int, default=5, help="trainings of each learner on each task")
    parser.add_argument("--updates", type=int, help="shortens each training, for trying the benchmark out")
    options = parser.parse_args()
    if options.seeds < 2:
        parser.error("an interval needs at least 2 seeds")
    subprocess.run([options.build / "bench-kernels"], check=True)
    print(f"\nThe peer is {VERSIONS}. A return is the mean over {STARTS} starts.")
    recipes = [replace(recipe, updates=options.updates or recipe.updates) for recipe in RECIPES]
    met = [compare(options.build, recipe, options.seeds) for recipe in recipes]
    return 0 if all(met) else 1


if __name__ == "__main__":
    sys.exit(main())
