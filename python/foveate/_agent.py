"""Plays a game."""

import json
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _arguments, _native
from ._arguments import Box, Path

# ITU-R BT.601, as in the Atari emulator.
LUMA = np.array([0.299, 0.587, 0.114])


class Agent:
    """The player of a run folder, as it plays in its test.

    For a Gymnasium environment, it makes that once to learn its spaces.
    """

    def __init__(self, run: Path, *, best: bool = False, device: str = "auto") -> None:
        _arguments.play_games_in_this_python()
        self._native = _native.Agent(_arguments.path(run, "run"), bool(best), _arguments.device(device))
        options = self._native.gym_options
        self._spaces = GymSpaces(json.loads(options)) if options else OwnSpaces(self._native)
        self._is_first = True

    def reset(self) -> None:
        """Forgets the episode so far. Call it whenever the environment is reset."""
        self._is_first = True

    def act(self, observation: Any) -> Any:
        """Takes what the environment gave, and returns what its `step` takes."""
        action = self._native.act(self._spaces.encode(observation), self._is_first)
        self._is_first = False
        return self._spaces.decode(action)

    @property
    def gaze(self) -> list[Box]:
        """The boxes of the retina's last glimpse, the sharpest first, in the observation's pixels from 0.

        It is empty before an episode's first `act`, and for an agent that sees whole observations.
        """
        boxes = [] if self._is_first else self._native.gaze()
        return [_arguments.box(np.multiply(box, self._spaces.scale)) for box in boxes]


class OwnSpaces:
    """Those of a game in Rust: C×H×W observations, and an index or values from -1 to 1."""

    scale = np.ones(4)

    def __init__(self, agent: _native.Agent) -> None:
        self.shape = tuple(agent.shape)
        self.dtype = np.dtype("<f4" if agent.is_float else np.uint8)

    def encode(self, observation: Any) -> bytes:
        return checked(observation, self.shape, self.dtype).tobytes()

    def decode(self, action: int | list[float]) -> int | NDArray[np.float32]:
        return action if isinstance(action, int) else np.array(action, np.float32)


class GymSpaces:
    """Converts with the code that did so in training."""

    def __init__(self, options: dict[str, Any]) -> None:
        worker: dict[str, Any] = {"__name__": "foveate_worker"}
        self.worker = worker
        exec(_native.GYM_WORKER, worker)
        try:
            self.envs = worker["make_envs"](options | {"render": False})
        except Exception as error:
            raise ValueError(f"{options['id']}: {worker['error_message'](error)}") from error
        self.envs.close()
        env = self.envs.envs[0]
        self.atari = env if isinstance(env, worker["Atari"]) else None
        # From a box in what `encode` last gave to one in what it took.
        self.scale = np.ones(4)

    def encode(self, observation: Any) -> bytes:
        space = self.envs.obs_space
        self.scale = np.ones(4)
        if self.atari and np.shape(observation)[:2] == self.atari.screens.shape[1:]:
            self.scale = np.tile(np.divide(np.shape(observation)[1::-1], space.shape[::-1]), 2)
            pixels, is_reversed = _arguments.rgb(observation, "an observation")
            luma = np.flip(LUMA) if is_reversed else LUMA
            observation = self.atari.resize(pixels if pixels.ndim == 2 else (pixels @ luma).round())
        if isinstance(space, self.worker["gym"].spaces.Box):
            return self.converted(checked(observation, space.shape, space.dtype))
        try:
            # A Dict or a Tuple has no shape. The Boxes in it may be a little out of bounds, as they were in training.
            if space.shape is None or space.contains(observation):
                return self.converted(observation)
        except (TypeError, ValueError, LookupError):
            pass
        raise ValueError(f"the observation {observation!r} is not in its space, {space}")

    def converted(self, observation: Any) -> bytes:
        encode = self.envs.encode
        return bytes(encode.join([encode.take(observation)]))

    def decode(self, action: int | list[float]) -> Any:
        return self.envs.actions(action)


def checked(observation: Any, shape: tuple[int, ...], dtype: np.dtype[Any]) -> NDArray[Any]:
    """`observation` in this shape and type. Axes of length 1 may be missing or added."""
    array = _arguments.numbers(observation, "an observation")
    if array.squeeze().shape != tuple(size for size in shape if size != 1):
        raise ValueError(f"an observation must have the shape {shape}, and has {array.shape}")
    with np.errstate(invalid="ignore", over="ignore"):
        converted = array.astype(dtype).reshape(shape)
    # Floats for bytes may count up to 1 or up to 255.
    if dtype.kind != "f" and (array.dtype.kind == "f" or (converted != array.reshape(shape)).any()):
        raise ValueError(f"an observation must hold values of {dtype}, and has others, of {array.dtype}")
    return converted
