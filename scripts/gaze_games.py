"""Three games that tempt a gaze to settle too early. With this folder on PYTHONPATH, set `env.gym=gaze_games:Lure-v0`.

Each has ten rounds of four steps. The last action of a round earns 1 if it tells whether a tile's stripes are level.
"""

from typing import Any

import gymnasium as gym
import numpy as np
from numpy.typing import NDArray

Picture = NDArray[np.uint8]

ROUNDS, ROUND_STEPS = 10, 4
# All tiles have the same mean, so that only a fovea tells them apart.
UPRIGHT = np.tile(np.array([255, 0], np.uint8), (4, 2))
STRIPES = [UPRIGHT, UPRIGHT.T]
CUES = [*STRIPES, UPRIGHT ^ UPRIGHT.T, ~UPRIGHT ^ UPRIGHT.T]
CORNERS = [(2, 2), (2, 26), (26, 2), (26, 26)]


def put(tile: Picture, picture: Picture, y: int, x: int) -> None:
    picture[y : y + len(tile), x : x + len(tile)] = tile


class Rounds(gym.Env[Picture, np.int64]):
    observation_space = gym.spaces.Box(0, 255, (32, 32), np.uint8)
    action_space = gym.spaces.Discrete(2)

    def deal(self) -> tuple[Picture, int]:
        """The picture of a new round, and the action that it asks for."""
        raise NotImplementedError

    def show(self) -> Picture:
        return self.picture.copy()

    def reset(self, *, seed: int | None = None, options: Any = None) -> tuple[Picture, dict[str, Any]]:
        super().reset(seed=seed)
        self.steps = 0
        self.picture, self.answer = self.deal()
        return self.show(), {}

    def step(self, action: np.int64) -> tuple[Picture, float, bool, bool, dict[str, Any]]:
        self.steps += 1
        reward = 0.0
        if self.steps % ROUND_STEPS == 0:
            reward = float(action == self.answer)
            self.picture, self.answer = self.deal()
        return self.show(), reward, self.steps == ROUNDS * ROUND_STEPS, False, {}


class Lure(Rounds):
    """A red tile lies anywhere, and a patch of noise flickers in a corner."""

    observation_space = gym.spaces.Box(0, 255, (40, 56, 3), np.uint8)

    def deal(self) -> tuple[Picture, int]:
        y, x, answer = (int(self.np_random.integers(*ends)) for ends in [(0, 36), (14, 52), (0, 2)])
        picture = np.full((40, 56, 3), 40, np.uint8)
        put(np.full_like(UPRIGHT, 200), picture[..., 0], y, x)
        put(STRIPES[answer], picture[..., 1], y, x)
        return picture, answer

    def show(self) -> Picture:
        picture = super().show()
        put(self.np_random.integers(0, 256, (12, 12, 3)).astype(np.uint8), picture, 0, 0)
        return picture


class Clutter(Rounds):
    """The tile lies anywhere on a random texture, which is new in each round."""

    def deal(self) -> tuple[Picture, int]:
        picture = self.np_random.integers(0, 100, (32, 32)).astype(np.uint8)
        answer = int(self.np_random.integers(2))
        put(STRIPES[answer] // 2 + 127, picture, *self.np_random.integers(29, size=2))
        return picture, answer


class Cue(Rounds):
    """A tile in the centre names the one of four corners that counts. The periphery does not notice a new round."""

    def deal(self) -> tuple[Picture, int]:
        cue, answers = self.np_random.integers(4), self.np_random.integers(2, size=4)
        picture = np.zeros((32, 32), np.uint8)
        put(CUES[cue], picture, 14, 14)
        for answer, corner in zip(answers, CORNERS, strict=True):
            put(STRIPES[answer], picture, *corner)
        return picture, int(answers[cue])


for game in Lure, Clutter, Cue:
    gym.register(f"{game.__name__}-v0", f"{__name__}:{game.__name__}")
