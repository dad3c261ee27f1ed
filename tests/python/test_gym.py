"""Real and mock Gymnasium environments. FOVEATE names the binary."""

import json
import os
import runpy
import shutil
import signal
import subprocess
import sys
import time
import venv
from pathlib import Path

import ale_py
import gymnasium as gym
import numpy as np
import pytest

HERE = Path(__file__).parent
SMALL = ["dqn.start=100", "eval.episodes=2", "eval.validation=1", "train.steps=400"]
MOCK = ["env.gym=mock_games:Mock-v0", *SMALL]


@pytest.fixture(autouse=True)
def desk(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PYTHONPATH", str(HERE))
    monkeypatch.setenv("FOVEATE_PYTHON", sys.executable)


def command(line, settings):
    return [os.environ["FOVEATE"], "--device=cpu", "--json", *line.split(), *(f"--set={key}" for key in settings)]


def foveate(line, *settings, status=0):
    """The JSON of a command that succeeds, or the log of one that fails."""
    result = subprocess.run(command(line, settings), capture_output=True, text=True, errors="replace", timeout=300)
    assert result.returncode == status, result.stderr
    return result.stderr if status else json.loads(result.stdout)


def test_cartpole_is_learnt():
    reply = foveate("train cartpole", "train.steps=60000", "eval.episodes=20")["eval"]
    assert reply["metric"] == "return"
    assert reply["score"] > 100 and 15 < reply["baselines"]["random"] < 30


@pytest.mark.parametrize("preset", ["minatar-breakout", "pong"])
def test_a_real_game_trains_saves_and_resumes(preset):
    foveate(f"train {preset} --out run", *SMALL, "env.max_steps=100", "env.copies=2")
    size = Path("run/checkpoint/last.ckpt").stat().st_size
    reply = foveate("resume run", "train.steps=700")
    frame = {"pong": 84 * 84, "minatar-breakout": 400}[preset]
    assert (Path("run/checkpoint/last.ckpt").stat().st_size - size) / frame == pytest.approx(300, abs=15)
    assert reply["eval"] == foveate("eval run")
    assert Path("run/episodes.gif").read_bytes().startswith(b"GIF89a")


def test_a_file_needs_only_the_id_in_any_letter_case():
    Path("lake.toml").write_text("env.gym = 'frozenlake-v1'")
    assert 0 <= foveate("train lake.toml", *SMALL)["eval"]["score"] <= 1


def test_bytes_count_from_the_bounds_of_their_space():
    for name in ["Lamp", "OffsetLamp", "FullLamp"]:
        reply = foveate(f"train cartpole --out {name}", *SMALL, f"env.gym=mock_games:{name}-v0", "train.steps=3000")
        assert reply["eval"]["score"] == 1
    assert len({Path(name, "metrics.jsonl").read_text() for name in ["Lamp", "OffsetLamp", "FullLamp"]}) == 1


def test_an_old_run_keeps_its_scale_of_bytes_and_says_so():
    shutil.copytree(HERE.parent / "fixtures/gym-format-1", "run")
    result = subprocess.run(command("resume run", ["train.steps=200"]), capture_output=True, text=True)
    assert "keeps its old preprocessing" in result.stderr
    rows, expected = (Path("run", name).read_text().splitlines() for name in ["metrics.jsonl", "resumed.jsonl"])
    assert [json.loads(row)["loss"] for row in rows] == pytest.approx(
        [json.loads(row)["loss"] for row in expected], 1e-4
    )


@pytest.mark.parametrize("name", ["Lamp", "BlindLamp"])
def test_a_game_that_cannot_render_is_drawn_from_its_observations(name):
    foveate("train cartpole --out run", *SMALL, f"env.gym=mock_games:{name}-v0")
    assert Path("run/result.json").exists() and Path("run/episodes.gif").exists()


def test_an_atari_game_is_known_under_any_id():
    short = ["dqn.start=40", "train.steps=48", "env.max_steps=40", "env.copies=1", "env.sticky=0.5", "dqn.replay=99"]
    ids = ["ALE/Pong-v5", "ale_py:ALE/Pong-v5", "mock_games:MyPong-v0"]
    for number, name in enumerate(ids):
        foveate(f"train pong --out run{number}", *SMALL, *short, f"env.gym={name}")
    assert len({Path(f"run{number}/metrics.jsonl").read_text() for number in range(3)}) == 1
    Path("pong.toml").write_text("env.gym = 'ale_py:ALE/Pong-v5'")
    foveate("train pong.toml --out file", *SMALL, *short)
    assert Path("file/metrics.jsonl").read_text() == Path("run0/metrics.jsonl").read_text()


def test_atari_frames_are_those_of_gymnasiums_own_wrapper():
    gym.register_envs(ale_py)
    worker = runpy.run_path(str(HERE.parents[1] / "env/src/games/gym/worker.py"))["Atari"]
    worker.frame.__globals__.update(gym=gym, np=np)
    first, second = (gym.make("ALE/Pong-v5", frameskip=1, repeat_action_probability=0) for _ in range(2))
    ours, theirs = worker(first.unwrapped), gym.wrappers.AtariPreprocessing(second, noop_max=0)
    ours.reset(seed=0)
    theirs.reset(seed=0)
    second.step(0)
    points = 0
    for action in np.random.default_rng(0).integers(6, size=200):
        (frame, reward, *_), (expected, expected_reward, *_) = ours.step(action), theirs.step(action)
        assert np.abs(frame.astype(int) - expected).max() <= 1 and reward == expected_reward
        points += abs(reward)
    assert points > 0


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("CartPoll-v1", ["CartPoll", "CartPole"]),
        ("Pendulum-v1", ["Box", "Discrete"]),
        ("mock_games:NoLamp-v0", ["NoLamp", "no value"]),
        ("absent_package:Game-v0", ["absent_package"]),
    ],
)
def test_an_environment_that_cannot_work_is_refused(name, words):
    log = foveate("train cartpole", f"env.gym={name}", status=2)
    assert all(word in log for word in words) and "Traceback" not in log
    assert not Path("runs").exists()


def test_a_python_without_gymnasium_gets_advice(monkeypatch):
    venv.create("bare")
    monkeypatch.setenv("FOVEATE_PYTHON", "bare/bin/python")
    assert "pip install gymnasium" in foveate("train cartpole", status=2)


def test_prints_do_no_harm():
    Path("trouble").write_text("print")
    assert foveate("train cartpole", *MOCK, "train.steps=3000")["eval"]["score"] == 5


@pytest.mark.parametrize(
    ("trouble", "cause"),
    [("die", "died (exit status: 7)"), ("hang", "no reply for 2 s"), ("raise", "paddle broke"), ("nan", "not finite")],
)
def test_a_failing_worker_is_named_and_loses_no_checkpoint(trouble, cause):
    foveate("train cartpole --out run", *MOCK)
    saved = Path("run/checkpoint/last.ckpt").read_bytes()
    Path("trouble").write_text(trouble)
    assert cause in foveate("resume run", "train.steps=800", "env.timeout=2", status=1)
    assert Path("run/checkpoint/last.ckpt").read_bytes() == saved
    Path("trouble").unlink()
    assert foveate("resume run", "env.timeout=60")["updates"] == (800 - 100) // 8


def test_ctrl_c_reaches_the_worker_too_and_still_saves():
    line = command("train cartpole --out run", [*MOCK, "train.steps=1e9", "log.every=1", "checkpoint.every=1e9"])
    process = subprocess.Popen(line, stderr=subprocess.PIPE, text=True, start_new_session=True)
    metrics = Path("run/metrics.jsonl")
    while process.poll() is None and not (metrics.exists() and metrics.stat().st_size):
        time.sleep(0.01)
    os.killpg(process.pid, signal.SIGINT)
    assert "stopped and saved" in process.communicate(timeout=60)[1]
    assert foveate("eval run")["episodes"] == 2
