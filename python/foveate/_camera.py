"""Steers a pan-tilt-zoom head."""

from collections.abc import Sequence
from typing import NamedTuple

from . import _arguments, _native
from ._arguments import Path
from ._tracker import TrackResult


class Speeds(NamedTuple):
    """The shares of their top speeds at which the motors should turn, from -1 to 1."""

    pan: float
    """Positive to the right."""
    tilt: float
    """Positive downwards, as a frame's rows count."""
    zoom: float
    """Positive to zoom in."""


class Camera:
    """A controller that keeps one object framed, and is told nothing of the motors.

    `run` is a run folder of the task `camera`. "builtin" and "pretrained" both give the shipped Kalman predictor.
    """

    def __init__(self, run: Path = "builtin", *, best: bool = False, device: str = "auto") -> None:
        self._native = _native.Camera(_arguments.path(run, "run"), bool(best), _arguments.device(device))

    def act(self, result: TrackResult, shape: Sequence[int]) -> Speeds:
        """The speeds until the next frame, from a tracker's result in a frame of this `shape`: its height and width."""
        if not (hasattr(result, "box") and hasattr(result, "lost")):
            raise ValueError(f"`result` must be one object's result from a tracker, and is {result!r}")
        sides = _arguments.numbers(shape, "`shape`")
        if sides.shape not in [(2,), (3,)] or sides.dtype.kind not in "iu" or sides.min() < 1:
            raise ValueError(f"`shape` must be a frame's, such as (480, 640, 3), and is {shape!r}")
        shift = _arguments.shift(getattr(result, "shift", (0, 0)))
        size = int(sides[1]), int(sides[0])
        return Speeds(*self._native.act(_arguments.box(result.box), bool(result.lost), shift, size))

    def reset(self) -> None:
        """Forgets the object, and the commands that are under way."""
        self._native.reset()
