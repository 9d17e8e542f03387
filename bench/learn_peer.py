"""Stable-Baselines3's PPO and Gymnasium's tasks, for learn.py."""

import importlib
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

gymnasium: Any = importlib.import_module("gymnasium")
numpy: Any = importlib.import_module("numpy")
sb3: Any = importlib.import_module("stable_baselines3")
torch: Any = importlib.import_module("torch")
vec_env: Any = importlib.import_module("stable_baselines3.common.vec_env")

VERSIONS = (
    f"Stable-Baselines3 {sb3.__version__}, Gymnasium {gymnasium.__version__}, PyTorch {torch.__version__}"
)

# From a batch of observations to a batch of actions, without exploration.
Policy = Callable[[Any], Any]


@dataclass(frozen=True)
class Recipe:
    """What both learners are given. The defaults are Stable-Baselines3's, but for the rate."""

    task: str
    solved_at: float
    updates: int
    copies: int
    steps_per_copy: int
    batch_size: int
    epochs: int
    discount: float
    gae_lambda: float
    anneal: bool  # the rate and the clip fall linearly to zero
    rate: float = 1e-3
    clip: float = 0.2
    value_weight: float = 0.5
    entropy_weight: float = 0.0
    epsilon: float = 1e-5
    max_norm: float = 0.5
    width: int = 64


@dataclass(frozen=True)
class Trained:
    policy: Policy
    steps: int
    parameter_count: int
    cpu_s: float
    environment_s: float = 0.0


def make_task(name: str) -> Any:
    """A task with two discrete actions takes a real number instead, whose sign chooses."""
    task = gymnasium.make(name)
    if isinstance(task.action_space, gymnasium.spaces.Box):
        return task
    space = gymnasium.spaces.Box(-1.0, 1.0, (1,))
    return gymnasium.wrappers.TransformAction(task, lambda action: int(action[0] > 0), space)


def score(name: str, policy: Policy, starts: int) -> float:
    """The mean return. Every policy meets the same starts."""
    tasks = [make_task(name) for _ in range(starts)]
    running = {task: task.reset(seed=1_000_000 + index)[0] for index, task in enumerate(tasks)}
    total = 0.0
    while running:
        actions = policy(numpy.stack(list(running.values())))
        for task, action in zip(list(running), actions, strict=True):
            running[task], reward, finished, cut_off, _ = task.step(action)
            total += float(reward)
            if finished or cut_off:
                del running[task]
    return total / starts


def train_peer(recipe: Recipe, seed: int) -> Trained:
    torch.set_num_threads(1)
    tasks = vec_env.DummyVecEnv([lambda: make_task(recipe.task)] * recipe.copies)
    untimed_step, environment_s = tasks.step, 0.0

    def timed_step(actions: Any) -> Any:
        nonlocal environment_s
        before_s = time.process_time()
        outcome = untimed_step(actions)
        environment_s += time.process_time() - before_s
        return outcome

    def schedule(first: float) -> Callable[[float], float]:
        return lambda left: first * left if recipe.anneal else first

    tasks.step = timed_step
    model = sb3.PPO(
        "MlpPolicy",
        tasks,
        learning_rate=schedule(recipe.rate),
        n_steps=recipe.steps_per_copy,
        batch_size=recipe.batch_size,
        n_epochs=recipe.epochs,
        gamma=recipe.discount,
        gae_lambda=recipe.gae_lambda,
        clip_range=schedule(recipe.clip),
        ent_coef=recipe.entropy_weight,
        vf_coef=recipe.value_weight,
        max_grad_norm=recipe.max_norm,
        policy_kwargs={"net_arch": [recipe.width] * 2, "optimizer_kwargs": {"eps": recipe.epsilon}},
        seed=seed,
        device="cpu",
    )
    start_s = time.process_time()
    model.learn(recipe.updates * recipe.copies * recipe.steps_per_copy)
    cpu_s = time.process_time() - start_s
    return Trained(
        policy=lambda observations: model.predict(observations, deterministic=True)[0],
        steps=model.num_timesteps,
        parameter_count=sum(tensor.numel() for tensor in model.policy.parameters()),
        cpu_s=cpu_s,
        environment_s=environment_s,
    )
