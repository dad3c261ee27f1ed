"""Times whole DQN runs of foveate and of Stable-Baselines3 on the CPU, and prints a Markdown table.

    python scripts/against_sb3.py FOVEATE [--rounds N] [PRESET...]

The peer takes its settings from the config of foveate's run. It needs stable-baselines3, ale-py and OpenCV.
"""

import argparse
import json
import subprocess
import tempfile
import time
import tomllib
from pathlib import Path
from statistics import median
from typing import Any

import ale_py
import gymnasium
from stable_baselines3 import DQN
from stable_baselines3.common.env_util import make_atari_env, make_vec_env
from stable_baselines3.common.vec_env import VecFrameStack

# Stable-Baselines3 has Huber's loss alone, plain Adam, and no Double DQN.
SHARED = ["dqn.double=false", "dqn.loss=huber", "optimizer.rule=adam", "optimizer.weight_decay=0", "dqn.replay=50000"]
# The one validation and the checkpoints count against foveate alone.
SHARED += ["eval.validation=1", "eval.episodes=1", "eval.every=1e9"]
RUNS = {
    "cartpole": ["train.steps=50000"],
    "pong": ["train.steps=5000", "dqn.start=400", "dqn.explore_steps=400"],
}


def ours(foveate: str, preset: str) -> tuple[float, dict[str, Any]]:
    """Steps per second, and the config."""
    with tempfile.TemporaryDirectory() as run:
        settings = [f"--set={key}" for key in SHARED + RUNS[preset]]
        command = [foveate, "train", preset, "--json", "--device=cpu", "--out", run, *settings]
        seconds = json.loads(subprocess.check_output(command, stderr=subprocess.DEVNULL))["seconds"]
        config = tomllib.loads(Path(run, "config.toml").read_text())
    return config["train"]["steps"] / seconds, config


def theirs(config: dict[str, Any]) -> float:
    env, train, dqn = config["env"], config["train"], config["dqn"]
    is_atari = env["gym"].startswith("ALE/")
    if is_atari:
        raw = {"frameskip": 1, "repeat_action_probability": env["sticky"]}
        games: Any = VecFrameStack(make_atari_env(env["gym"], env["copies"], env_kwargs=raw), env["stack"])
    else:
        games = make_vec_env(env["gym"], env["copies"])
    model = DQN(
        "CnnPolicy" if is_atari else "MlpPolicy",
        games,
        policy_kwargs=None if is_atari else {"net_arch": config["model"]["hidden"]},
        learning_rate=config["optimizer"]["lr"],
        max_grad_norm=config["optimizer"]["clip"],
        buffer_size=dqn["replay"],
        learning_starts=dqn["start"],
        batch_size=train["batch"],
        gamma=train["discount"],
        train_freq=1,
        gradient_steps=env["copies"] // dqn["every"],
        target_update_interval=dqn["target_every"] * dqn["every"],
        exploration_fraction=dqn["explore_steps"] / train["steps"],
        exploration_final_eps=dqn["explore_to"],
        device="cpu",
    )
    start = time.perf_counter()
    model.learn(train["steps"])
    return float(train["steps"] / (time.perf_counter() - start))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("foveate")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("presets", nargs="*", default=list(RUNS))
    options = parser.parse_intermixed_args()
    gymnasium.register_envs(ale_py)
    print("| preset | foveate, steps/s | Stable-Baselines3 | ratio |\n|---|---|---|---|")
    for name in options.presets:
        rounds = []
        for _ in range(options.rounds):
            speed, used = ours(options.foveate, name)
            rounds.append((speed, peer := theirs(used), speed / peer))
        print("| {} | {:.0f} | {:.0f} | {:.2f}× |".format(name, *map(median, zip(*rounds, strict=True))), flush=True)
