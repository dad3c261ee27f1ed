"""Real and mock Gymnasium environments. FOVEATE names the binary."""

import contextlib
import json
import os
import re
import runpy
import shutil
import signal
import subprocess
import sys
import time
import urllib.error
import urllib.request
import venv
from pathlib import Path

import ale_py
import gymnasium as gym
import numpy as np
import pytest
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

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
    frame = {"pong": 42 * 42, "minatar-breakout": 400}[preset]
    assert (Path("run/checkpoint/last.ckpt").stat().st_size - size) / frame == pytest.approx(300, abs=15)
    assert reply["eval"] == foveate("eval run")
    assert Path("run/episodes.gif").read_bytes().startswith(b"GIF89a")


@pytest.mark.parametrize("version", [2, 3])
def test_a_stored_run_keeps_its_preprocessing(version):
    """Pendulum's observations have bounds, by which format 3 scales them."""
    shutil.copytree(HERE.parent / f"fixtures/gym/format-{version}", "run")
    stored = json.loads(Path("run/result.json").read_text())["eval"]["score"]
    assert foveate("eval run")["score"] == pytest.approx(stored, rel=1e-4)
    foveate("resume run", "train.steps=68")
    rows, expected = (Path(f"run/{name}.jsonl").read_text().splitlines() for name in ["metrics", "resumed"])
    assert [json.loads(row)["loss"] for row in rows] == pytest.approx(
        [json.loads(row)["loss"] for row in expected], rel=1e-4
    )


def test_a_file_needs_only_the_id_in_any_letter_case():
    Path("lake.toml").write_text("env.gym = 'frozenlake-v1'")
    assert 0 <= foveate("train lake.toml", *SMALL)["eval"]["score"] <= 1


@pytest.mark.parametrize(
    ("name", "preset", "network"),
    [
        ("Acrobot-v1", "cartpole", "vectors of 6 values, and the network has convolutions []"),
        ("Pendulum-v1", "ppo", "vectors of 3 values"),
        ("mock_games:Window-v0", "dqn-pictures", "3×20×30, and the network has convolutions [[16, 4, 2], [32, 4, 2]]"),
    ],
)
def test_a_file_with_only_the_id_starts_from_what_its_spaces_need(name, preset, network):
    Path("game.toml").write_text(f"env.gym = '{name}'")
    short = ["train.steps=2100", "eval.episodes=1", "eval.validation=1", "env.max_steps=20"]
    result = subprocess.run(command("train game.toml", short), capture_output=True, text=True)
    assert result.returncode == 0 and f"preset `{preset}`" in result.stderr and network in result.stderr, result.stderr


def test_ppo_learns_cartpole_and_logs_against_steps_on_any_number_of_workers():
    short = ["train.steps=40000", "eval.episodes=10"]
    assert foveate("train ppo --out one", *short)["eval"]["score"] > 200
    foveate("train ppo --out three", *short, "env.workers=3")
    assert Path("one/metrics.jsonl").read_text() == Path("three/metrics.jsonl").read_text()
    rows = [json.loads(row) for row in Path("one/metrics.jsonl").read_text().splitlines()]
    assert rows[-1]["episode_return"] == rows[-1]["episode_length"] > 2 * rows[0]["episode_length"]
    events = EventAccumulator("one").Reload()
    for tag in ["episode_return", "entropy", "steps_per_second"]:
        assert [event.step for event in events.Scalars(tag)] == [row["steps"] for row in rows]
    assert foveate("resume one", "train.steps=42000")["updates"] == 21 * 64


def test_continuous_actions_reach_the_bounds_and_arguments_reach_the_environment():
    dial = ["env.gym=mock_games:Dial-v0", "env.kwargs.Target=[16, -0.5]", "train.steps=30000", "eval.episodes=1"]
    assert foveate("train ppo --out run", *dial)["eval"]["score"] > -0.5
    assert foveate("eval run", "env.kwargs.Target=[10, -0.5]")["score"] == pytest.approx(-6, abs=0.5)
    assert "target" in foveate("train ppo", *dial, "env.kwargs.target=1", status=2)


def test_a_retina_plays_a_users_pictures_resized_and_grey():
    keys = ["env.gym=mock_games:Window-v0", "env.grey=true", "env.resize=10"]
    reply = foveate("train ppo-retina --out run", *keys, "train.steps=15000")["eval"]
    assert reply["score"] == reply["is_success"] == 1 and reply["pixels_per_step"] == 3 * 3 + 4 * 4
    assert foveate("play run --out run/one.gif") == {"file": "run/one.gif", "return": 1, "steps": 1}
    assert "needs pictures" in foveate("train ppo-retina", "env.gym=CartPole-v1", status=2)


@pytest.mark.parametrize(("preset", "limit"), [("pong-retina", 0.15 * 84 * 84), ("minatar-retina", 400 / 4)])
def test_the_published_retinas_stay_within_their_share(preset, limit):
    short = ["train.steps=64", "env.copies=2", "env.max_steps=20", "eval.episodes=1", "eval.validation=1"]
    assert 0 < foveate(f"train {preset}", *short)["eval"]["pixels_per_step"] <= limit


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

    # A later reset restores the first state, and does not load the game again.
    fresh = worker(second.unwrapped)
    assert np.array_equal(ours.reset(seed=7)[0], fresh.reset(seed=7)[0])
    for action in np.random.default_rng(1).integers(6, size=200):
        assert np.array_equal(ours.step(action)[0], fresh.step(action)[0])


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("CartPoll-v1", ["CartPoll", "CartPole"]),
        ("Pendulum-v1", ["Box", "Discrete", "ppo"]),
        ("mock_games:Words-v0", ["Text", "Discrete"]),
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


def test_several_switches_and_a_reward_in_an_array_are_learnt():
    assert foveate("train cartpole", *SMALL, "env.gym=mock_games:Switches-v0", "train.steps=3000")["eval"]["score"] == 1


def test_an_atari_games_arguments_are_honoured_or_refused():
    game = ["env.gym=ALE/Pong-v5", "env.kwargs.max_episode_steps=20", "env.copies=1", *SMALL, "dqn.replay=200"]
    foveate("train pong --out run", *game, "train.steps=108")
    assert foveate("play run --out one.gif")["steps"] == 20
    assert "env.kwargs.continuous" in foveate("train pong", *game, "env.kwargs.continuous=true", status=2)


@pytest.mark.parametrize("ending", [None, signal.SIGTERM, signal.SIGKILL])
def test_no_simulator_outlives_foveate(ending):
    steps = "train.steps=1e9" if ending else "train.steps=400"
    process = subprocess.Popen(command("train cartpole --out run", [*SMALL, "env.gym=mock_games:Simulator-v0", steps]))
    if ending:
        while not Path("run/metrics.jsonl").exists():
            time.sleep(0.01)
        process.send_signal(ending)
    process.wait()

    def is_running(pid):
        state = subprocess.run(["ps", "-o", "stat=", "-p", pid], capture_output=True, text=True).stdout
        return state.strip() and not state.startswith("Z")

    children = Path("children").read_text().split()
    deadline = time.monotonic() + 20
    while any(map(is_running, children)) and time.monotonic() < deadline:
        time.sleep(0.1)
    assert children and not any(map(is_running, children))


def test_an_agent_below_random_play_is_told_so():
    dial = ["env.gym=mock_games:Dial-v0", "env.kwargs.Target=[10, -1]", "train.steps=10000", "eval.episodes=20"]
    assert "warnings" not in foveate("train ppo --out run", *dial)["eval"]
    assert "worse than the random" in foveate("eval run", "env.kwargs.Target=[18, 0]")["warnings"][0]


def poll_losses(address):
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    for _ in range(60):
        time.sleep(0.5)
        with contextlib.suppress(urllib.error.HTTPError):
            points = json.load(opener.open(f"{address}data/plugin/scalars/scalars?run=run&tag=loss"))
            yield [value for _, _, value in points]


def test_an_open_tensorboard_shows_the_run_that_took_anothers_place():
    words = ["tensorboard", "--logdir=.", "--host=127.0.0.1", "--port=0", "--reload_interval=1"]
    with subprocess.Popen(words, stderr=subprocess.PIPE, text=True) as server:
        try:
            address = next(found[0] for line in server.stderr if (found := re.search(r"http://127\S+", line)))
            for seed, steps in (0, 400), (1, 300):
                shutil.rmtree("run", ignore_errors=True)
                foveate(f"train cartpole --out run --seed {seed}", *MOCK, "log.every=5", f"train.steps={steps}")
                rows = Path("run/metrics.jsonl").read_text().splitlines()
                losses = pytest.approx([json.loads(row)["loss"] for row in rows])
                assert any(shown == losses for shown in poll_losses(address))
        finally:
            server.terminate()
