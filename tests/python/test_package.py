"""The installed Python package against the command. FOVEATE names the binary, and FOVEATE_WHEEL the wheel."""

import csv
import functools
import json
import logging
import multiprocessing
import os
import pickle
import signal
import subprocess
import sys
import threading
import time
import venv
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import ale_py
import cv2
import foveate
import gymnasium as gym
import numpy as np
import pytest

HERE = Path(__file__).parent
BOX = (40, 30, 32, 24)
# The command counts pixels from 1.
ORIGIN = np.array([1, 1, 0, 0])
FEW = {"eval.episodes": 2, "eval.validation": 1}
ENDLESS = {"train.episodes": 10**9, "log.every": 1}


@pytest.fixture(autouse=True)
def desk(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PYTHONPATH", str(HERE))
    monkeypatch.syspath_prepend(HERE)


def command(line, program=None):
    words = [program or os.environ["FOVEATE"], "--device=cpu", "--json", *line.split()]
    result = subprocess.run(words, capture_output=True, text=True, timeout=300)
    assert result.returncode == 0, result.stderr
    return json.loads(result.stdout)


def save(path, image):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    assert cv2.imwrite(str(path), image[..., ::-1])


def clip(seed=0, frames=20):
    """A block of colours that moves right by 3 and down by 2, over blurred noise."""
    rng = np.random.default_rng(seed)
    ground = cv2.resize(rng.integers(60, 160, (12, 16, 3), np.uint8), (160, 120))
    block = rng.integers(0, 256, (3, 4, 3), np.uint8).repeat(8, 0).repeat(8, 1)
    video = np.tile(ground, (frames, 1, 1, 1))
    for index, frame in enumerate(video):
        frame[30 + 2 * index :, 40 + 3 * index :][:24, :32] = block
    return video


def track(frames, box=BOX, run="builtin"):
    tracker = foveate.Tracker(run, device="cpu")
    tracker.init(frames[0], box)
    return [tracker.update(frame) for frame in frames[1:]]


def assert_tracks_as_the_command(frames, box):
    for index, frame in enumerate(frames):
        save(f"frames/{index}.png", frame)
    command(f"track builtin frames --box {','.join(map(str, box + ORIGIN))} --csv boxes.csv")
    rows = list(csv.DictReader(Path("boxes.csv").read_text().splitlines()))[1:]
    results = track(frames, box)
    for row, result in zip(rows, results, strict=True):
        assert result.box + ORIGIN == pytest.approx([float(row[key]) for key in "xywh"], abs=0.006)
        assert (result.score, result.lost) == (pytest.approx(float(row["score"]), abs=1e-3), row["lost"] == "1")
        assert result.status == row["status"]
    return results


def test_png_frames_give_the_commands_boxes():
    assert assert_tracks_as_the_command(clip(), BOX)[-1].box == pytest.approx((97, 68, 32, 24), abs=4)


def test_a_multi_tracker_adds_corrects_and_removes_objects():
    frames, tracker = clip(), foveate.MultiTracker("builtin", device="cpu")
    assert tracker.update(frames[0]) == []
    assert (tracker.add(frames[0], BOX), tracker.add(frames[0], (110, 10, 30, 30))) == (1, 2)
    assert [result.id for result in tracker.update(frames[1])] == [1, 2]
    tracker.remove(1)
    tracker.correct(2, frames[1], (43, 32, 32, 24))
    alone = track(frames[1:], (43, 32, 32, 24))
    assert [tracker.update(frame)[0].box for frame in frames[2:]] == [result.box for result in alone]
    for mistake in (lambda: tracker.remove(1), lambda: tracker.correct(1, frames[0], BOX), lambda: tracker.remove(-1)):
        with pytest.raises(ValueError, match="no object has the id"):
            mistake()
    assert tracker.add(frames[-1], BOX) == 3


def test_a_multi_tracker_that_is_pickled_after_each_frame_goes_on_as_the_original():
    frames, kept = clip(frames=25), foveate.MultiTracker("builtin", device="cpu")
    frames[12:15] = 128
    for box in (BOX, (110, 10, 30, 30)):
        kept.add(frames[0], box)
    state = pickle.dumps(kept)
    for frame in frames[1:]:
        restored = pickle.loads(state)
        assert restored.update(frame) == kept.update(frame)
        state = pickle.dumps(restored)
    other = foveate.MultiTracker("builtin", set={"model.confidence": 0.9}, device="cpu")
    with pytest.raises(ValueError, match="other weights or settings"):
        other.__setstate__((other.__getstate__()[0], kept.__getstate__()[1]))


def test_so_do_those_of_a_real_video():
    folder = Path(os.environ.get("FOVEATE_DATA", ""), "otb/Crossing")
    if not folder.exists():
        pytest.skip("FOVEATE_DATA has no otb/Crossing")
    truth = np.loadtxt(folder / "groundtruth_rect.txt", delimiter=",") - ORIGIN
    frames = [cv2.imread(str(path))[..., ::-1] for path in sorted(folder.glob("img/*.jpg"))]
    assert assert_tracks_as_the_command(frames, truth[0])[-1].box == pytest.approx(truth[-1], abs=8)


def test_any_strides_give_the_same_boxes():
    frames = clip(frames=4)
    frozen = frames.copy()
    frozen.flags.writeable = False
    views = [
        frames[..., ::-1].copy()[..., ::-1],
        frames[:, ::-1].copy()[:, ::-1],
        frames.repeat(2, axis=2)[:, :, ::2],
        np.asfortranarray(frames),
        np.pad(frames, [(0, 0), (3, 3), (5, 5), (0, 1)])[:, 3:-3, 5:-5, :3],
        frozen,
        [memoryview(frame) for frame in frames],
    ]
    assert [track(view) for view in views] == [track(frames)] * len(views)
    grey = frames[..., 0]
    assert track(grey) == track(np.broadcast_to(grey[..., None], frames.shape))


BAD_IMAGES = {
    "None": None,
    "text": "frame.png",
    "floats": np.zeros((120, 160, 3)),
    "16 bits": np.zeros((120, 160, 3), np.uint16),
    "bools": np.zeros((120, 160, 3), bool),
    "objects": np.zeros((120, 160, 3), object),
    "ragged": [[1, 2], [3]],
    "a scalar": np.uint8(3),
    "a row": np.zeros(160, np.uint8),
    "alpha": np.zeros((120, 160, 4), np.uint8),
    "channels first": np.zeros((3, 120, 160), np.uint8),
    "a batch": np.zeros((1, 120, 160, 3), np.uint8),
    "empty": np.zeros((0, 160, 3), np.uint8),
    "huge": np.broadcast_to(np.uint8(0), (10**6, 10**6, 3)),
}


@pytest.mark.parametrize("image", BAD_IMAGES.values(), ids=BAD_IMAGES)
def test_a_bad_frame_is_refused_and_costs_the_track_nothing(image):
    frames = clip(frames=2)
    tracker = foveate.Tracker("builtin", device="cpu")
    tracker.init(frames[0], BOX)
    with pytest.raises(ValueError, match="a frame"):
        tracker.update(image)
    with pytest.raises(ValueError, match="a frame"):
        tracker.init(image, BOX)
    assert [tracker.update(frames[1])] == track(frames)


@pytest.mark.parametrize(
    "box",
    [
        None,
        "1,2,3,4",
        (1, 2, 3),
        [BOX],
        (1, 2, 0, 4),
        (1, 2, -3, 4),
        (np.nan, 2, 3, 4),
        (1, 2, np.inf, 4),
        (900, 2, 3, 4),
    ],
)
def test_a_bad_box_is_refused(box):
    with pytest.raises(ValueError, match="box"):
        foveate.Tracker("builtin").init(clip(frames=1)[0], box)


@pytest.mark.parametrize("shape", [(1, 1), (2, 3), (1, 16384), (16384, 1), (121, 159)])
def test_any_size_gives_a_box_or_an_error(shape):
    frame = np.random.default_rng(0).integers(0, 256, (*shape, 3), np.uint8)
    whole = (0, 0, *shape[::-1])
    for frames, box in [([frame] * 3, whole), ([clip()[0], frame], BOX), ([frame] * 2, (-1e30, -1e30, 2e30, 2e30))]:
        try:
            assert np.isfinite(track(frames, box)[-1].box).all()
        except ValueError:
            pass


@pytest.mark.parametrize(
    "call, cause",
    [
        (lambda: foveate.Tracker("builtin").update(clip()[0]), "init"),
        (lambda: foveate.Tracker("nowhere"), "nowhere"),
        (lambda: foveate.Tracker(3), "run"),
        (lambda: foveate.Tracker("builtin", device="tpu"), "tpu"),
        (lambda: foveate.Tracker("builtin", set={"model.confidnce": 0.5}), "model.confidence"),
        (lambda: foveate.Classifier("nowhere"), "nowhere"),
        (lambda: foveate.Agent("nowhere"), "nowhere"),
        (lambda: foveate.resume("nowhere"), "nowhere"),
        (lambda: foveate.train("trak", out="run"), "track"),
        (lambda: foveate.train("track", out="run", seed=-1), "seed"),
        (lambda: foveate.train("track", out="run", set=["optimizer.lr=1"]), "dict"),
        (lambda: foveate.train("track", out="run", set={"optimizer.lr": None}), "optimizer.lr"),
        (lambda: foveate.train("track", out="run", set={"optimizer.lr": float("nan")}), "optimizer.lr"),
        (lambda: foveate.train("track", out="r\0n"), "`out`"),
    ],
)
def test_bad_arguments_raise_value_error(call, cause):
    with pytest.raises(ValueError, match=cause):
        call()
    assert not os.listdir()


def test_two_threads_track_at_once():
    clips = [clip(seed) for seed in range(2)]
    together = threading.Barrier(2, timeout=60)

    def in_step(frames):
        tracker = foveate.Tracker("builtin", device="cpu")
        tracker.init(frames[0], BOX)
        return [(together.wait(), tracker.update(frame))[1] for frame in frames[1:]]

    with ThreadPoolExecutor(2) as pool:
        assert list(pool.map(in_step, clips)) == [track(frames) for frames in clips]
        shared, still = foveate.Tracker("builtin", device="cpu"), clips[0][[0] * 9]
        shared.init(still[0], BOX)
        assert {*pool.map(shared.update, still[1:])} == {*track(still)}


def test_a_forked_child_tracks_too():
    results = track(clip())
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert pool.apply_async(track, [clip()]).get(timeout=60) == results


def test_tracking_releases_the_gil():
    frames, tracker = clip(), foveate.Tracker("builtin", device="cpu")
    tracker.init(frames[0], BOX)
    results = []
    updates = (tracker._native.update((frame, False), None) for frame in frames)
    worker = threading.Thread(target=lambda: results.extend(updates))
    interval = sys.getswitchinterval()
    # Now a thread keeps the GIL until it gives it up.
    sys.setswitchinterval(1000)
    try:
        worker.start()
        assert len(results) < len(frames)
        worker.join()
    finally:
        sys.setswitchinterval(interval)
    assert len(results) == len(frames)


def test_training_gives_the_commands_result_and_weights(caplog):
    settings = {"train": {"episodes": np.int64(64)}, "optimizer.lr": 3e-3, "env.motion": "variable", **FEW}
    with caplog.at_level(logging.INFO, "foveate"):
        ours = foveate.train("track", out=Path("ours"), seed=3, set=settings, device="cpu")
    theirs = command(
        "train track --out theirs --seed 3 --set train.episodes=64 --set optimizer.lr=3e-3 --set env.motion=variable "
        "--set eval.episodes=2 --set eval.validation=1"
    )
    assert ours | {"run": 0, "seconds": 0} == theirs | {"run": 0, "seconds": 0}
    assert Path("ours/metrics.jsonl").read_text() == Path("theirs/metrics.jsonl").read_text()
    assert "flex" in caplog.text
    assert foveate.resume("ours", set={"train.episodes": 128})["updates"] == 2 * ours["updates"]
    with pytest.raises(ValueError, match="ours"):
        foveate.train("track", out="ours")
    with pytest.raises(ValueError, match="ours"):
        foveate.Agent("ours")


@pytest.mark.parametrize(
    "words, status",
    [
        (["-c", f"import foveate; foveate.train('track', out='run', set={ENDLESS})"], -signal.SIGINT),
        (["-m", "foveate", "train", "track", "--out=run", *(f"--set={k}={v}" for k, v in ENDLESS.items())], 1),
    ],
    ids=["call", "command"],
)
def test_ctrl_c_saves_and_stops(words, status):
    # A job in the background inherits the order to ignore it.
    heed = functools.partial(signal.signal, signal.SIGINT, signal.SIG_DFL)
    with subprocess.Popen([sys.executable, *words], stderr=subprocess.PIPE, text=True, preexec_fn=heed) as child:
        try:
            metrics = Path("run/metrics.jsonl")
            while not (metrics.exists() and metrics.stat().st_size):
                assert child.poll() is None, child.stderr.read()
                time.sleep(0.05)
            child.send_signal(signal.SIGINT)
            log = child.communicate(timeout=60)[1]
        finally:
            child.kill()
    assert child.returncode == status and ("KeyboardInterrupt" in log) == (status < 0), log
    assert command("eval run --set eval.episodes=2")["episodes"] == 2


@pytest.mark.parametrize("preset", ["images", "photos"])
def test_a_classifier_agrees_with_predict(preset):
    rng = np.random.default_rng(0)
    images = {}
    for index in range(20):
        image = rng.integers(0, 100, (40 + index, 70 - index, 3), np.uint8)
        image[..., 2 * (index % 2)] += 150
        images[f"colours/{['red', 'blue'][index % 2]}/{index}.png"] = image
    for path, image in images.items():
        save(path, image)
    settings = {"env.folder": Path("colours"), "train.episodes": 640, "env.canvas": 32}
    if preset == "photos":
        settings |= {"model.encoder": HERE.parent / "fixtures/data/resnet18.safetensors", "model.patch": 32}
    foveate.train(preset, out="run", set=settings)
    classifier = foveate.Classifier("run")
    rows = command(f"predict run {' '.join(images)} --no-drawings")["predictions"]
    for row, prediction in zip(rows, classifier.predict(images.values()), strict=True):
        assert prediction.label == row["label"] == Path(row["file"]).parent.name
        assert prediction.probabilities == pytest.approx(row["probabilities"], abs=1e-5)
        assert np.allclose(
            np.reshape(prediction.glimpses, (-1, 4)) + ORIGIN, np.reshape(row["glimpses"], (-1, 4)), atol=1e-2
        )
        assert prediction.unknown is row["unknown"] and prediction.novelty == pytest.approx(row["novelty"], abs=1e-5)
        assert (
            np.allclose(prediction.evidence + ORIGIN, row["evidence"])
            if preset == "photos"
            else not prediction.evidence
        )
    with pytest.raises(ValueError, match="miss rate"):
        foveate.Classifier("run", miss_rate=1.0)
    assert classifier.predict([]) == []
    assert len(classifier.predict([np.zeros(shape, np.uint8) for shape in [(1, 1), (1, 5000, 3)]])) == 2
    for bad in [None, image, *([image, bad] for bad in BAD_IMAGES.values())]:
        with pytest.raises(ValueError, match="image"):
            classifier.predict(bad)


def play(agent, env, seed, steps=10**6):
    """The return, and the actions."""
    observation, _ = env.reset(seed=seed)
    agent.reset()
    total, actions = 0.0, []
    while len(actions) < steps:
        actions.append(agent.act(observation))
        assert env.action_space.contains(actions[-1])
        observation, reward, *ends, _ = env.step(actions[-1])
        total += reward
        if any(ends):
            break
    return total, np.array(actions).tolist()


@pytest.mark.parametrize("game, steps, least", [("CartPole-v1", 40_000, 150), ("mock_games:Mock-v0", 20_000, 5)])
def test_a_trained_agent_plays_in_a_gymnasium_loop(game, steps, least):
    foveate.train("ppo", out="run", set={"env.gym": game, "train.steps": steps, **FEW})
    agent, env = foveate.Agent("run"), gym.make(game)
    assert np.mean([play(agent, env, seed)[0] for seed in range(5)]) >= least
    for bad in [None, "left", np.zeros(5), np.zeros((4, 4)), np.full(4, np.nan), {"time": 9}, np.zeros(4, complex)]:
        with pytest.raises(ValueError, match="observation"):
            agent.act(bad)


def test_continuous_actions_fit_their_space_and_reset_forgets():
    foveate.train("ppo", out="run", set={"env.gym": "Pendulum-v1", "model.recurrent": True, "train.steps": 2000, **FEW})
    agent, env = foveate.Agent("run"), gym.make("Pendulum-v1")
    first = play(agent, env, 0, 20)
    assert first == play(agent, env, 0, 20)
    assert agent.act(env.reset(seed=0)[0]).tolist() != first[1][0]


def test_an_atari_agent_takes_the_screen_or_the_usual_frame():
    gym.register_envs(ale_py)
    foveate.train("pong-retina", out="run", set={"train.steps": 1024, "env.max_steps": 20, **FEW})
    agent = foveate.Agent("run")
    screen = gym.make("ALE/Pong-v5", repeat_action_probability=0)
    grey = gym.make("ALE/Pong-v5", repeat_action_probability=0, obs_type="grayscale")
    usual = gym.wrappers.AtariPreprocessing(gym.make("ALE/Pong-v5", frameskip=1))
    # An agent's draws of the gaze go on from episode to episode, so each needs an agent of its own.
    assert play(agent, screen, 0, 40) == play(foveate.Agent("run"), grey, 0, 40)
    assert agent.gaze[1] == pytest.approx((0, 0, 160, 210))
    assert len(play(agent, usual, 0, 40)[1]) == 40
    agent.reset()
    assert agent.gaze == []
    agent.act(usual.reset(seed=0)[0])
    assert agent.gaze == [(30, 30, 24, 24), (0, 0, 84, 84)]
    with pytest.raises(ValueError, match="shape"):
        agent.act(np.zeros((96, 96, 3), np.uint8))


def test_an_agent_of_our_own_games_takes_arrays():
    foveate.train("catch-dqn", out="run", set={"train.steps": 64, "dqn.start": 32, **FEW})
    agent = foveate.Agent("run")
    assert agent.act(np.zeros((24, 24), np.uint8)) in range(3)
    for bad in [np.zeros((24, 23), np.uint8), np.full((24, 24), 0.5), np.full((24, 24), 256)]:
        with pytest.raises(ValueError, match="observation"):
            agent.act(bad)


def test_the_stubs_match_the_native_part():
    subprocess.run([sys.executable, "-m", "mypy.stubtest", "foveate._native"], check=True)


def test_the_wheel_is_all_that_a_fresh_environment_needs(monkeypatch):
    monkeypatch.delenv("PYTHONPATH")
    venv.create("fresh")
    install = [sys.executable, "-m", "pip", "--python=fresh/bin/python", "install", "--quiet", "--no-compile"]
    subprocess.run([*install, os.environ["FOVEATE_WHEEL"]], check=True)
    np.save("clip.npy", clip(frames=2))
    script = f"""import foveate, numpy
tracker, frames = foveate.Tracker("builtin", device="cpu"), numpy.load("clip.npy")
tracker.init(frames[0], {BOX})
print(tracker.update(frames[1]))"""
    assert subprocess.check_output(["fresh/bin/python", "-c", script], text=True) == f"{track(clip(frames=2))[0]}\n"
    # A sweep starts the command again for each trial.
    sweep = "sweep track --seeds 2 --out sweep --set train.episodes=32 --set eval.episodes=2 --set eval.validation=1"
    assert command(sweep, "fresh/bin/foveate")["rows"][0]["seeds"] == [0, 1]
    assert subprocess.run(["fresh/bin/foveate", "train", "trak"], capture_output=True).returncode == 2
