"""Follows an object through frames."""

from dataclasses import dataclass

from numpy.typing import ArrayLike

from . import _arguments, _native
from ._arguments import Box, Path, Settings


@dataclass(frozen=True)
class TrackResult:
    """Where the object is in one frame."""

    box: Box
    """x, y, w and h, with pixels counted from 0. That of a lost object is a guess."""
    score: float
    """From 0 to 1: for a run of `video`, the probability that the box is on the object. NaN if there is none."""
    lost: bool
    """Whether the object seems to be hidden or gone."""
    angle: float
    """How far it has turned clockwise, in radians. It is 0 unless the tracker turns."""
    status: str
    """`held` or `doubtful`, or for a lost object `hidden` or `left`."""


class Tracker:
    """A tracker of one object. `run` is "builtin", "pretrained" or a run folder."""

    def __init__(self, run: Path, *, best: bool = False, set: Settings | None = None, device: str = "auto") -> None:
        self._native = _native.Tracker(
            _arguments.path(run, "run"), bool(best), _arguments.overrides(set), _arguments.device(device)
        )

    def init(self, frame: ArrayLike, box: ArrayLike) -> None:
        """Starts anew, on the object at x, y, w, h in an H×W×3 RGB array of uint8. Pixels count from 0."""
        self._native.init(_arguments.rgb(frame, "a frame"), _arguments.box(box))

    def update(self, frame: ArrayLike) -> TrackResult:
        """Finds the object in the next frame."""
        box, score, lost, angle, status = self._native.update(_arguments.rgb(frame, "a frame"))
        return TrackResult(_arguments.box(box), score, lost, angle, status)
