"""Times whole runs of foveate, of Stable-Baselines3 and of SBX on the CPU, and prints a Markdown table.

    python scripts/against_sb3.py FOVEATE [--rounds N] [--peer NAME] [--processes] [RUN...]

The peers take their settings from the config of foveate's run, and each round has another seed.
It needs stable-baselines3, sbx-rl, ale-py and OpenCV.
"""

import argparse
import json
import re
import subprocess
import tempfile
import time
import tomllib
from pathlib import Path
from statistics import median
from typing import Any

import ale_py
import gymnasium
import sbx
import stable_baselines3
import torch
from flax import linen
from stable_baselines3.common.env_util import make_atari_env, make_vec_env
from stable_baselines3.common.evaluation import evaluate_policy
from stable_baselines3.common.vec_env import DummyVecEnv, SubprocVecEnv, VecFrameStack, VecNormalize

# One line of the log then times all of the learning, as the peers' `learn` is timed.
SHARED = "eval.validation=1 eval.every=1e9 log.every=1e9"
# Stable-Baselines3 has Huber's loss alone, plain Adam, and no Double DQN.
PLAIN_DQN = "dqn.double=false dqn.loss=huber optimizer.rule=adam optimizer.weight_decay=0 dqn.replay=50000"
NETWORK_OF_2015 = "env.stack=4 env.copies=8 model.convolutions=[[32,8,4],[64,4,2],[64,3,1]] model.hidden=[512]"
DQN_OF_2015 = f"{NETWORK_OF_2015} env.resize=0 env.difference=0 dqn.n_step=1 dqn.every=4"
# Those of the RL Zoo, which normalises neither pictures nor returns.
PPO_ON_ATARI = (
    f"{NETWORK_OF_2015} env.gym=ALE/Pong-v5 ppo.rollout=128 ppo.epochs=4 ppo.clip=0.1 optimizer.lr=2.5e-4 "
    "train.entropy_weight=0.01 ppo.normalise_observations=false ppo.normalise_returns=false"
)
PEERS_DEFAULTS = "env.copies=1 ppo.rollout=2048 ppo.epochs=10 train.batch=64 optimizer.lr=3e-4"
# Each run's preset and overrides.
RUNS = {
    "cartpole": f"cartpole {PLAIN_DQN} train.steps=50000 eval.episodes=20",
    "pong": f"pong {PLAIN_DQN} {DQN_OF_2015} train.steps=5000 dqn.start=400 dqn.explore_steps=400 eval.episodes=1",
    "ppo": "ppo train.steps=102400 eval.episodes=20",
    "ppo-pong": f"ppo {PPO_ON_ATARI} train.steps=8192 eval.episodes=1",
    "ppo-one-game": f"ppo {PEERS_DEFAULTS} train.steps=20480 eval.episodes=20",
}
PEERS = {"Stable-Baselines3": stable_baselines3, "SBX": sbx}


def ours(foveate: str, name: str, seed: int) -> tuple[float, float, dict[str, Any]]:
    """Steps per second, the mean return in the test, and the config."""
    preset, *keys = f"{RUNS[name]} {SHARED}".split()
    with tempfile.TemporaryDirectory() as run:
        command = [foveate, "train", preset, "--json", "--device=cpu", f"--seed={seed}", "--out", run]
        command += [f"--set={key}" for key in keys]
        output = subprocess.run(command, capture_output=True, text=True, check=True)
        config = tomllib.loads(Path(run, "config.toml").read_text())
    [speed] = re.findall(r"(\d+) steps a second", output.stderr)
    return float(speed), json.loads(output.stdout)["eval"]["score"], config


def is_atari(config: dict[str, Any]) -> bool:
    return bool(config["env"]["gym"].startswith("ALE/"))


def policy_and_games(peer: Any, config: dict[str, Any], in_processes: bool) -> dict[str, Any]:
    env = config["env"]
    if not is_atari(config):
        relu = linen.relu if peer is sbx else torch.nn.ReLU
        layers = {"net_arch": config["model"]["hidden"], "activation_fn": relu}
        return {"policy": "MlpPolicy", "env": make_vec_env(env["gym"], env["copies"]), "policy_kwargs": layers}
    raw = {"frameskip": 1, "repeat_action_probability": env["sticky"]}
    vector = SubprocVecEnv if in_processes else DummyVecEnv
    games = make_atari_env(f"ale_py:{env['gym']}", env["copies"], env_kwargs=raw, vec_env_cls=vector)
    return {"policy": "CnnPolicy", "env": VecFrameStack(games, env["stack"])}


def peer_dqn(peer: Any, config: dict[str, Any], parts: dict[str, Any], seed: int) -> Any:
    env, train, dqn = config["env"], config["train"], config["dqn"]
    clipping = {} if peer is sbx else {"max_grad_norm": config["optimizer"]["clip"]}
    return peer.DQN(
        **parts,
        **clipping,
        learning_rate=config["optimizer"]["lr"],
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


def peer_ppo(peer: Any, config: dict[str, Any], parts: dict[str, Any], seed: int) -> Any:
    train, ppo = config["train"], config["ppo"]
    if ppo["normalise_observations"]:
        parts["env"] = VecNormalize(parts["env"], gamma=train["discount"])
    return peer.PPO(
        **parts,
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


def theirs(peer: Any, config: dict[str, Any], in_processes: bool, seed: int) -> tuple[float, float]:
    """Steps per second, and the mean return of the greedy policy."""
    parts = policy_and_games(peer, config, in_processes)
    model = (peer_ppo if config["task"] == "ppo" else peer_dqn)(peer, config, parts, seed)
    steps = config["train"]["steps"]
    start = time.perf_counter()
    model.learn(steps)
    speed = steps / (time.perf_counter() - start)
    model.env.training = False
    score = evaluate_policy(model, model.env, config["eval"]["episodes"])[0]
    model.env.close()
    return speed, score


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("foveate")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--peer", action="append", choices=PEERS)
    parser.add_argument("--processes", action="store_true", help="give each of a peer's Atari games a process")
    parser.add_argument("runs", nargs="*", default=list(RUNS))
    options = parser.parse_intermixed_args()
    gymnasium.register_envs(ale_py)
    print("| Run | Peer | foveate, steps a second | The peer | Ratio | foveate's return | The peer's |")
    print("|---" * 7 + "|")
    for name in options.runs:
        rounds: dict[str, list[tuple[float, ...]]] = {peer: [] for peer in options.peer or PEERS}
        for seed in range(options.rounds):
            speed, score, used = ours(options.foveate, name, seed)
            for peer, rows in rounds.items():
                peer_speed, peer_score = theirs(PEERS[peer], used, options.processes, seed)
                rows.append((speed, peer_speed, speed / peer_speed, score, peer_score))
        for peer, rows in rounds.items():
            medians = map(median, zip(*rows, strict=True))
            print("| {} | {} | {:.0f} | {:.0f} | {:.2f}× | {:.0f} | {:.0f} |".format(name, peer, *medians), flush=True)
