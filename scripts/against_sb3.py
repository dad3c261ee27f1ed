"""Times whole runs of foveate and of Stable-Baselines3 on the CPU, and prints a Markdown table.

    python scripts/against_sb3.py FOVEATE [--rounds N] [RUN...]

The peer takes its settings from the config of foveate's run, and each round has another seed.
It needs stable-baselines3, ale-py and OpenCV.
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
import torch
from stable_baselines3 import DQN, PPO
from stable_baselines3.common.env_util import make_atari_env, make_vec_env
from stable_baselines3.common.evaluation import evaluate_policy
from stable_baselines3.common.vec_env import VecFrameStack, VecNormalize

# The one validation and the checkpoints count against foveate alone.
SHARED = "eval.validation=1 eval.every=1e9"
# Stable-Baselines3 has Huber's loss alone, plain Adam, and no Double DQN.
PLAIN_DQN = "dqn.double=false dqn.loss=huber optimizer.rule=adam optimizer.weight_decay=0 dqn.replay=50000"
DQN_OF_2015 = (
    "env.resize=0 env.stack=4 env.difference=0 env.copies=8 dqn.n_step=1 dqn.every=4 "
    "model.convolutions=[[32,8,4],[64,4,2],[64,3,1]] model.hidden=[512]"
)
PEERS_DEFAULTS = "env.copies=1 ppo.rollout=2048 ppo.epochs=10 train.batch=64 optimizer.lr=3e-4"
# Each run's preset and overrides.
RUNS = {
    "cartpole": f"cartpole {PLAIN_DQN} train.steps=50000 eval.episodes=20",
    "pong": f"pong {PLAIN_DQN} {DQN_OF_2015} train.steps=5000 dqn.start=400 dqn.explore_steps=400 eval.episodes=1",
    "ppo": "ppo train.steps=102400 eval.episodes=20",
    "ppo-one-game": f"ppo {PEERS_DEFAULTS} train.steps=20480 eval.episodes=20",
}


def ours(foveate: str, name: str, seed: int) -> tuple[float, float, dict[str, Any]]:
    """Steps per second, the mean return in the test, and the config."""
    preset, *keys = f"{RUNS[name]} {SHARED}".split()
    with tempfile.TemporaryDirectory() as run:
        command = [foveate, "train", preset, "--json", "--device=cpu", f"--seed={seed}", "--out", run]
        command += [f"--set={key}" for key in keys]
        result = json.loads(subprocess.check_output(command, stderr=subprocess.DEVNULL))
        config = tomllib.loads(Path(run, "config.toml").read_text())
    return config["train"]["steps"] / result["seconds"], result["eval"]["score"], config


def peer_dqn(config: dict[str, Any], seed: int) -> Any:
    env, train, dqn = config["env"], config["train"], config["dqn"]
    is_atari = env["gym"].startswith("ALE/")
    if is_atari:
        raw = {"frameskip": 1, "repeat_action_probability": env["sticky"]}
        games: Any = VecFrameStack(make_atari_env(env["gym"], env["copies"], env_kwargs=raw), env["stack"])
    else:
        games = make_vec_env(env["gym"], env["copies"])
    return DQN(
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
        seed=seed,
        device="cpu",
    )


def peer_ppo(config: dict[str, Any], seed: int) -> Any:
    env, train, ppo = config["env"], config["train"], config["ppo"]
    return PPO(
        "MlpPolicy",
        VecNormalize(make_vec_env(env["gym"], env["copies"]), gamma=train["discount"]),
        policy_kwargs={"net_arch": config["model"]["hidden"], "activation_fn": torch.nn.ReLU},
        learning_rate=lambda remaining: remaining * config["optimizer"]["lr"],
        max_grad_norm=config["optimizer"]["clip"],
        n_steps=ppo["rollout"],
        n_epochs=ppo["epochs"],
        batch_size=train["batch"],
        gamma=train["discount"],
        gae_lambda=train["lambda"],
        clip_range=ppo["clip"],
        ent_coef=train["entropy_weight"],
        vf_coef=ppo["value_weight"],
        seed=seed,
        device="cpu",
    )


def theirs(config: dict[str, Any], seed: int) -> tuple[float, float]:
    """Steps per second, and the mean return of the greedy policy."""
    model = (peer_ppo if config["task"] == "ppo" else peer_dqn)(config, seed)
    steps = config["train"]["steps"]
    start = time.perf_counter()
    model.learn(steps)
    speed = steps / (time.perf_counter() - start)
    model.env.training = False
    return speed, evaluate_policy(model, model.env, config["eval"]["episodes"])[0]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("foveate")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("runs", nargs="*", default=list(RUNS))
    options = parser.parse_intermixed_args()
    gymnasium.register_envs(ale_py)
    print(
        "| run | foveate, steps/s | Stable-Baselines3 | ratio | foveate's return | the peer's |"
        + "\n"
        + "|---" * 6
        + "|"
    )
    for name in options.runs:
        rounds = []
        for number in range(options.rounds):
            speed, score, used = ours(options.foveate, name, number)
            peer_speed, peer_score = theirs(used, number)
            rounds.append((speed, peer_speed, speed / peer_speed, score, peer_score))
        medians = map(median, zip(*rounds, strict=True))
        print("| {} | {:.0f} | {:.0f} | {:.2f}× | {:.0f} | {:.0f} |".format(name, *medians), flush=True)
