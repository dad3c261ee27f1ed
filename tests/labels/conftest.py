"""A video of two cards, and the program that FOVEATE names."""

import json
import os
import subprocess

import numpy as np
import pytest
from PIL import Image

SIZE = (320, 200)
FRAMES = 60


def true_box(card, frame):
    """With pixels counted from 0, and frames from 1."""
    return [(20 + 2 * frame, 20, 40, 48), (250 - frame, 120, 50, 36)][card]


@pytest.fixture(scope="session")
def video(tmp_path_factory):
    folder = tmp_path_factory.mktemp("videos") / "two cards"
    folder.mkdir()
    rng = np.random.default_rng(0)
    ground = Image.fromarray(rng.integers(90, 130, (10, 16, 3), np.uint8)).resize(SIZE, Image.Resampling.BICUBIC)
    cards = [Image.fromarray(rng.integers(0, 256, (4, 4, 3), np.uint8)) for _ in range(2)]
    for frame in range(1, FRAMES + 1):
        picture = ground.copy()
        for index, card in enumerate(cards):
            x, y, *size = true_box(index, frame)
            picture.paste(card.resize(size, Image.Resampling.NEAREST), (x, y))
        picture.save(folder / f"{frame}.png")
    return folder


@pytest.fixture(scope="session")
def program():
    return os.environ.get("FOVEATE") or pytest.skip("FOVEATE does not name the program")


@pytest.fixture(scope="session")
def foveate(program):
    def run(*words):
        command = [program, *map(str, words), "--json", "--device=cpu"]
        return json.loads(subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout)

    return run
