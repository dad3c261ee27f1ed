"""Follows objects through frames."""

import numbers
import os
from dataclasses import dataclass

from numpy.typing import ArrayLike

from . import _arguments, _native
from ._arguments import Box, Path, Settings

SHIPPED = ("builtin", "pretrained")
# The run, `best`, the overrides and the device.
Source = tuple[str, bool, list[str], str]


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
    id: int = 1
    """The object, as `MultiTracker.add` numbered it."""
    shift: tuple[float, float] = (0.0, 0.0)
    """The pixels that the scene has moved through the frame since the last one: as it was told, or else measured."""


class Tracker:
    """A tracker of one object. `run` is "builtin", "pretrained" or a run folder."""

    def __init__(self, run: Path, *, best: bool = False, set: Settings | None = None, device: str = "auto") -> None:
        self._native = _native.Tracker(*source(run, best, set, device))

    def init(self, frame: ArrayLike, box: ArrayLike) -> None:
        """Starts anew, on the object at x, y, w, h in an H×W×3 RGB array of uint8. Pixels count from 0."""
        self._native.init(_arguments.rgb(frame, "a frame"), _arguments.box(box))

    def update(self, frame: ArrayLike, *, shift: ArrayLike | None = None, zoom: float = 1.0) -> TrackResult:
        """Finds the object in the next frame.

        A camera that knows its own motion passes it: the scene grew by the factor `zoom` about the frame's middle,
        and then moved by the pixels `shift`, along x and y.
        """
        for result in results(self._native, frame, shift, zoom):
            return result
        raise ValueError("call `init` before `update`")


class MultiTracker:
    """A tracker of up to 256 objects, of which no two take one place. It takes the arguments of `Tracker`.

    A pickle of it holds the objects' state and the name of `run`, and goes on as the tracker itself would.
    """

    def __init__(self, run: Path, *, best: bool = False, set: Settings | None = None, device: str = "auto") -> None:
        self._source = source(run, best, set, device)
        self._native = _native.Tracker(*self._source)

    def add(self, frame: ArrayLike, box: ArrayLike) -> int:
        """Follows the object at x, y, w, h in the frame of the last update, or in the first. Returns its id."""
        return self._native.add(_arguments.rgb(frame, "a frame"), _arguments.box(box))

    def correct(self, id: int, frame: ArrayLike, box: ArrayLike) -> None:
        """Starts an object anew from its right box in the frame of the last update. It keeps its id."""
        self._native.correct(checked_id(id), _arguments.rgb(frame, "a frame"), _arguments.box(box))

    def remove(self, id: int) -> None:
        """Stops following an object. Its id is not used again."""
        if not self._native.remove(checked_id(id)):
            raise ValueError(f"no object has the id {id}")

    def update(self, frame: ArrayLike, *, shift: ArrayLike | None = None, zoom: float = 1.0) -> list[TrackResult]:
        """Finds each object in the next frame, as `Tracker.update` does. The results are in the order of their ids."""
        return results(self._native, frame, shift, zoom)

    def __getstate__(self) -> tuple[Source, bytes]:
        return self._source, self._native.save()

    def __setstate__(self, state: tuple[Source, bytes]) -> None:
        self._source, objects = state
        self._native = _native.Tracker(*self._source)
        self._native.restore(objects)


def source(run: Path, best: bool, settings: Settings | None, device: str) -> Source:
    name = _arguments.path(run, "run")
    # A pickle may be opened in another working directory.
    place = os.path.abspath(name) if name not in SHIPPED and os.path.exists(name) else name
    return place, bool(best), _arguments.overrides(settings), _arguments.device(device)


def results(tracker: _native.Tracker, frame: ArrayLike, shift: ArrayLike | None, zoom: float) -> list[TrackResult]:
    if not isinstance(zoom, numbers.Real):
        raise ValueError(f"`zoom` must be a number, and is {zoom!r}")
    is_told = shift is not None or zoom != 1
    told = (_arguments.shift((0, 0) if shift is None else shift), float(zoom)) if is_told else None
    rows = tracker.update(_arguments.rgb(frame, "a frame"), told)
    return [TrackResult(_arguments.box(row[0]), *row[1:]) for row in rows]


def checked_id(id: object) -> int:
    if not (isinstance(id, numbers.Integral) and 0 <= int(id) < 2**32):
        raise ValueError(f"no object has the id {id!r}")
    return int(id)
