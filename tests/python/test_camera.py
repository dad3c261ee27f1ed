"""The camera's controller from Python. FOVEATE names the binary."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

import cv2
import foveate
import numpy as np
import pytest

GROUND = np.random.default_rng(0).integers(60, 160, (30, 120, 3), np.uint8).repeat(8, 0).repeat(8, 1)
CARD = np.random.default_rng(1).integers(0, 256, (4, 4, 3), np.uint8).repeat(8, 0).repeat(8, 1)


def test_the_example_keeps_its_card_framed():
    example = Path(__file__).parents[2] / "examples/pan_tilt.py"
    text = subprocess.run([sys.executable, example], capture_output=True, text=True, check=True).stdout
    assert int(re.search(r"(\d+)% of 299", text)[1]) >= 90, text


def test_speeds_equal_the_commands(tmp_path):
    frames = [GROUND[:, 2 * index : 2 * index + 320].copy() for index in range(10)]
    for index, frame in enumerate(frames):
        frame[50:82, 200 + 3 * index : 232 + 3 * index] = CARD
        cv2.imwrite(str(tmp_path / f"{index}.png"), frame[..., ::-1])
    words = [os.environ["FOVEATE"], "follow", "builtin", tmp_path, "--box=201,51,32,32", "--live"]
    lines = map(json.loads, subprocess.run(words, capture_output=True, check=True).stdout.splitlines())
    tracker, camera = foveate.Tracker("builtin"), foveate.Camera()
    tracker.init(frames[0], (200, 50, 32, 32))
    results = [foveate.TrackResult((200, 50, 32, 32), 1, False, 0, "held"), *map(tracker.update, frames[1:])]
    assert results[-1].shift == pytest.approx((-2, 0), abs=0.5)
    speeds = [camera.act(result, frames[0].shape) for result in results]
    assert np.allclose(speeds, [[line[axis] for axis in ("pan", "tilt", "zoom")] for line in lines], atol=1e-6)
    camera.reset()
    assert camera.act(results[0], (240, 320)) == speeds[0]


def test_a_told_pan_keeps_the_object_from_a_twin_that_lands_on_its_place():
    scene = np.full((240, 500, 3), 110, np.uint8)
    scene[100:132, 200:232] = scene[100:132, 360:392] = CARD
    places = []
    for told in {}, {"shift": (-160, 0)}:
        tracker = foveate.Tracker("builtin")
        tracker.init(scene[:, :320], (200, 100, 32, 32))
        places.append(tracker.update(scene[:, 160:480], **told).box[0])
    assert places == pytest.approx([200, 40], abs=4)


def test_bad_arguments_are_value_errors():
    tracker, camera = foveate.Tracker("builtin"), foveate.Camera("pretrained")
    tracker.init(GROUND, (9, 9, 32, 32))
    result = tracker.update(GROUND)
    for call, words in [
        (lambda: camera.act([result], GROUND.shape), "one object"),
        (lambda: camera.act(result, GROUND), "shape"),
        (lambda: camera.act(result, (0, 9)), "shape"),
        (lambda: tracker.update(GROUND, shift=(np.nan, 0)), "finite"),
        (lambda: tracker.update(GROUND, zoom=0), "zoom"),
        (lambda: foveate.Camera("nowhere"), "nowhere"),
    ]:
        with pytest.raises(ValueError, match=words):
            call()
