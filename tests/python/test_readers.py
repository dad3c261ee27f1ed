"""Other people's readers open what foveate writes, and the reverse. FOVEATE names the binary."""

import json
import os
import subprocess
import sys
from pathlib import Path

import cv2
import numpy as np
import pytest
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

EXAMPLE = Path(__file__).parents[2] / "examples" / "load_in_pytorch.py"


def foveate(*arguments):
    subprocess.run([os.environ["FOVEATE"], "--device=cpu", *arguments], check=True, capture_output=True)


def train(run, *settings):
    settings = ["train.episodes=480", "eval.every=20", "eval.episodes=20", *settings]
    foveate("train", "track", "--out", run, *(f"--set={setting}" for setting in settings))


def test_tensorboard_reads_the_rows_of_an_extended_run(tmp_path):
    train(tmp_path)
    foveate("resume", tmp_path, "--set=train.episodes=800")
    rows = [json.loads(line) for line in (tmp_path / "metrics.jsonl").read_text().splitlines()]
    assert [row["update"] for row in rows] == [10, 20, 30, 40, 50]
    events = EventAccumulator(str(tmp_path)).Reload()
    for tag in ["loss", "lr", "validation"]:
        expected = [(row["update"], pytest.approx(row[tag])) for row in rows if tag in row]
        assert [(event.step, event.value) for event in events.Scalars(tag)] == expected


@pytest.mark.parametrize("settings", [[], ["model.core=rnn", "model.pooling=mean", "model.patch=5"]])
def test_pytorch_gives_the_same_gazes(tmp_path, settings):
    run, weights, trace = tmp_path / "run", tmp_path / "agent.safetensors", tmp_path / "trace.jsonl"
    train(run, *settings)
    foveate("export", run, "--out", weights)
    foveate("eval", run, "--trace", trace)
    reply = json.loads(subprocess.check_output([sys.executable, EXAMPLE, weights, trace]))
    assert reply["episodes"] == 20
    assert reply["largest_gap_px"] < 1e-3


def test_opencvs_jpegs_are_whole_without_their_end_marker_and_cut_anywhere_else(tmp_path):
    y, x = np.mgrid[:120, :160]
    image = np.stack([x * y % 256, 5 * x % 256, x ^ y], -1).astype(np.uint8)
    progressive, restarts = [cv2.IMWRITE_JPEG_PROGRESSIVE, 1], [cv2.IMWRITE_JPEG_RST_INTERVAL, 3]
    for kind, options in enumerate([[], progressive, restarts, progressive + restarts]):
        jpeg = cv2.imencode(".jpg", image, options)[1].tobytes()
        (tmp_path / f"whole{kind}.jpg").write_bytes(jpeg[:-2])
        (tmp_path / f"zeros{kind}.jpg").write_bytes(jpeg[: len(jpeg) // 10].ljust(len(jpeg), b"\0"))
        for tenths in range(1, 10):
            (tmp_path / f"cut{kind}-{tenths}.jpg").write_bytes(jpeg[: len(jpeg) * tenths // 10])
    run = Path(__file__).parents[1] / "fixtures/format-2/images-ram"
    predict = [os.environ["FOVEATE"], "--device=cpu", "--json", "predict", run, ".", "--out", "drawings"]
    reply = json.loads(subprocess.run(predict, cwd=tmp_path, capture_output=True).stdout)
    assert [one["file"] for one in reply["predictions"]] == [f"./whole{kind}.jpg" for kind in range(4)]
