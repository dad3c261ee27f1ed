"""Converts observations and actions between Gymnasium's spaces and foveate's. It runs as one script with worker.py."""

from __future__ import annotations

import importlib
import math
import sys
from collections.abc import Sequence
from typing import Any

# Bounds that lie further apart stand for none.
MAX_SPAN = 1e6
# Inside a Dict or a Tuple, a Box with a shorter side is a table of numbers.
MIN_PICTURE_SIDE = 8
# Beside a picture, so many other values get a channel each. More share them, in stripes.
VALUE_CHANNELS = 16
# Several choices are one action while they have at most so many combinations.
MAX_COMBINATIONS = 256

# Imported in import_packages(), where a missing one can be reported.
gym: Any = None
np: Any = None


def import_packages() -> tuple[Any, Any]:
    global gym, np
    gym, np = importlib.import_module("gymnasium"), importlib.import_module("numpy")
    return gym, np


class WrongObservation(ValueError):
    """The environment breaks its own space."""


def channels_first(values: Any) -> Any:
    """[N, C, H, W], from N pictures or stacks. Channels come last, unless their axis is strictly the shortest."""
    if values.ndim > 3 and values.shape[-3] >= min(values.shape[-2:]):
        values = values.swapaxes(-1, -2).swapaxes(-2, -3)
    return values.reshape(len(values), -1, *values.shape[-2:])


class Part:
    """A space that holds no others. It gives bytes, where 255 stands for 1, or floats."""

    def __init__(self, space: Any, keys: tuple[Any, ...]) -> None:
        self.space, self.keys = space, keys
        self.is_box = isinstance(space, gym.spaces.Box)
        self.is_float = not (self.is_box and space.dtype in (np.uint8, np.bool_))
        self.size = gym.spaces.flatdim(space)
        self.shape: tuple[int, ...] = (1, 1, self.size)
        self.is_picture = self.is_scaled = self.has_warned = False
        if not self.is_box or not self.size:
            return
        if len(space.shape) > 1:
            shape = channels_first(space.low[None]).shape[1:]
            self.is_picture = min(shape[1:]) >= MIN_PICTURE_SIDE or (not keys and len(space.shape) < 4)
            self.shape = shape if self.is_picture else self.shape
        self.gain, self.offset = self.scaling()
        self.is_scaled = bool((self.gain != 1).any() or self.offset.any())

    def scaling(self) -> tuple[Any, Any]:
        """From its bounds to 0 and 255 for bytes, and for floats to 0 and 1, or to -1 and 1 if they can be negative."""
        with np.errstate(all="ignore"):
            low, span = self.space.low.astype(float), self.space.high.astype(float) - self.space.low
            bottom, top = (np.where(low < 0, -1, 0), 1) if self.is_float else (0, 255)
            is_bounded = (span > 0) & (span <= MAX_SPAN)
            gain = np.where(is_bounded, (top - bottom) / span, 1)
            return gain, np.where(is_bounded, bottom - low * gain, 0)

    def take(self, observation: Any) -> Any:
        """A flat copy of its values, since an environment may write its next observation over this one."""
        for key in self.keys:
            observation = observation[key]
        values = np.asarray(observation).flatten() if self.is_box else gym.spaces.flatten(self.space, observation)
        if values.size != self.size:
            raise ValueError(f"an observation has {values.size} values, and its space has {self.size}")
        return values

    def __call__(self, rows: Sequence[Any]) -> Any:
        """[N, C, H, W], from what `take` gave for N observations."""
        values = np.array(rows)
        if self.is_box:
            values = self.scaled(values.reshape(len(rows), *self.space.shape))
        return channels_first(values) if self.is_picture else values.reshape(len(rows), *self.shape)

    def scaled(self, values: Any) -> Any:
        space = self.space
        if values.dtype != space.dtype and space.dtype.kind != "f":
            with np.errstate(invalid="ignore"):
                if (values.astype(space.dtype) != values).any():
                    raise WrongObservation(
                        f"its space holds {space.dtype}, but it gave other values, of {values.dtype}"
                    )
        if not self.is_scaled:
            return values
        if self.is_float:
            return values * self.gain + self.offset
        clipped = values.clip(space.low, space.high)
        if not self.has_warned and (clipped != values).any():
            print("warning: an observation lies outside the bounds of its space, and is clipped", file=sys.stderr)
            self.has_warned = True
        return (clipped * self.gain + self.offset).round()


def parts_of(space: Any, keys: tuple[Any, ...] = ()) -> list[Part]:
    if isinstance(space, (gym.spaces.Dict, gym.spaces.Tuple)):
        inner = space.spaces.items() if isinstance(space, gym.spaces.Dict) else enumerate(space.spaces)
        return [part for key, subspace in inner for part in parts_of(subspace, (*keys, key))]
    return [Part(space, keys)]


class Observations:
    """Joins the parts of a space into one [C, H, W] array. If any is a picture, each of them becomes channels.

    It converts a batch at once, since NumPy's calls on single observations take as long as a small game's step.
    """

    def __init__(self, space: Any) -> None:
        parts = parts_of(space)
        self.pictures = [part for part in parts if part.is_picture]
        vectors = [part for part in parts if not part.is_picture]
        self.parts = self.pictures + vectors
        self.is_float = any(part.is_float for part in parts)
        count = sum(part.size for part in vectors)
        self.shape = (1, 1, count)
        if self.pictures:
            height, width = (max(part.shape[axis] for part in self.pictures) for axis in (1, 2))
            self.value_channels = max(min(count, VALUE_CHANNELS), math.ceil(count / height))
            self.shape = (sum(part.shape[0] for part in self.pictures) + self.value_channels, height, width)

    def take(self, observation: Any) -> list[Any]:
        return [part.take(observation) for part in self.parts]

    def join(self, taken: Sequence[Any]) -> bytes:
        """The bytes of the observations that `take` was given, one after another."""
        batches = list(map(self.read, self.parts, zip(*taken, strict=True)))
        if len(batches) == 1:
            return bytes(batches[0].tobytes())
        planes, vectors = batches[: len(self.pictures)], batches[len(self.pictures) :]
        if vectors:
            values = np.concatenate(vectors, axis=3)
            if not planes:
                return bytes(values.tobytes())
            count = values.shape[3]
            stripes = np.resize(np.arange(count), (self.value_channels, math.ceil(count / self.value_channels), 1))
            planes.append(values[:, 0, 0, stripes])
        return bytes(np.concatenate([self.enlarged(plane) for plane in planes], axis=1).tobytes())

    def read(self, part: Part, rows: Sequence[Any]) -> Any:
        values = part(rows)
        if not self.is_float:
            return values.astype(np.uint8, copy=False)
        return (values if part.is_float else values / 255).astype("<f4", copy=False)

    def enlarged(self, planes: Any) -> Any:
        for axis in (-2, -1):
            if planes.shape[axis] != self.shape[axis]:
                planes = planes.take(np.arange(self.shape[axis]) * planes.shape[axis] // self.shape[axis], axis)
        return planes


class EarlyObservations:
    """Those of runs of the formats 1 and 2. Only a lone Box is a picture, and only format 2 scales its bytes."""

    def __init__(self, space: Any, scales_bytes: bool) -> None:
        self.space = space
        self.is_box = isinstance(space, gym.spaces.Box)
        self.is_float = not (self.is_box and space.dtype in (np.uint8, np.bool_))
        self.is_picture = self.is_box and len(space.shape) in (2, 3)
        self.shape = channels_first(space.low[None]).shape[1:] if self.is_picture else (1, 1, gym.spaces.flatdim(space))
        self.has_narrow_bytes = self.is_box and space.dtype == np.uint8 and (space.high - space.low < 255).any()
        self.scales_bytes = scales_bytes and self.has_narrow_bytes

    def take(self, observation: Any) -> bytes:
        space = self.space
        values = np.reshape(observation, space.shape) if self.is_box else gym.spaces.flatten(space, observation)
        if self.scales_bytes:
            low, high = space.low.astype(np.float32), space.high.astype(np.float32)
            values = ((values.clip(low, high) - low) * (255 / np.maximum(high - low, 1))).round()
        values = channels_first(values[None]) if self.is_picture else values
        values = values.astype("<f4" if self.is_float else np.uint8)
        return bytes((values * 255 if space.dtype == np.bool_ else values).tobytes())

    def join(self, taken: Sequence[Any]) -> bytes:
        return b"".join(taken)


class Actions:
    """Turns foveate's actions into those of a space: an index from 0, or values from -1 to 1.

    Several choices at once are the index of their combination, or else a value for each option, and the largest wins.
    """

    def __init__(self, space: Any) -> None:
        self.space = space
        self.options: list[int] = []
        if isinstance(space, (gym.spaces.MultiDiscrete, gym.spaces.MultiBinary)):
            self.options = np.broadcast_to(getattr(space, "nvec", 2), space.shape).ravel().tolist()
            self.is_continuous = math.prod(self.options) > MAX_COMBINATIONS
            self.outputs = sum(self.options) if self.is_continuous else math.prod(self.options)
            return
        self.is_continuous = isinstance(space, gym.spaces.Box) and space.dtype.kind == "f" and space.is_bounded()
        if not (self.is_continuous or isinstance(space, gym.spaces.Discrete)):
            raise ValueError(
                f"its actions are {space}, and must be Discrete, MultiDiscrete, MultiBinary, "
                "or a Box of floats with finite bounds"
            )
        self.outputs = int(gym.spaces.flatdim(space))

    def __call__(self, action: Any) -> Any:
        space = self.space
        if self.options:
            return (np.reshape(self.choices(action), space.shape) + getattr(space, "start", 0)).astype(space.dtype)
        if not self.is_continuous:
            return int(space.start) + action
        share = (np.array(action).reshape(space.shape) + 1) / 2
        return np.asarray((1 - share) * space.low + share * space.high, space.dtype)

    def choices(self, action: Any) -> Any:
        if self.is_continuous:
            return [values.argmax() for values in np.split(np.array(action), np.cumsum(self.options)[:-1])]
        return np.unravel_index(action, self.options)
