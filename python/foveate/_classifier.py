"""Labels images."""

import itertools
import os
from collections.abc import Iterable
from dataclasses import dataclass

from numpy.typing import ArrayLike

from . import _arguments, _native
from ._arguments import Box, Path, Settings

# Enough to keep each core busy. Between batches, Ctrl-C takes effect and memory is freed.
BATCH = 4 * (os.cpu_count() or 1)


@dataclass(frozen=True)
class Prediction:
    """What a classifier made of one image."""

    label: str
    probability: float
    probabilities: dict[str, float]
    """That of each label. House numbers are too many, and have only the answer here."""
    glimpses: list[Box]
    """Where it looked, as x, y, w and h in the image's own pixels, counted from 0."""


class Classifier:
    """The classifier of a run folder."""

    def __init__(self, run: Path, *, best: bool = False, set: Settings | None = None, device: str = "auto") -> None:
        overrides = _arguments.overrides(set)
        self._native = _native.Classifier(_arguments.path(run, "run"), bool(best), overrides, _arguments.device(device))

    def predict(self, images: Iterable[ArrayLike]) -> list[Prediction]:
        """Labels each H×W×3 RGB array of uint8. Their sizes may differ."""
        # The rows of one image would pass for grey images.
        if not isinstance(images, Iterable) or getattr(images, "ndim", 4) != 4:
            raise ValueError("`predict` takes a list of images, or an N×H×W×3 array: for one, pass [image]")
        arrays = (_arguments.rgb(image, f"image {index}") for index, image in enumerate(images))
        predictions = []
        while batch := list(itertools.islice(arrays, BATCH)):
            for label, probability, probabilities, glimpses in self._native.predict(batch):
                boxes = [_arguments.box(glimpse) for glimpse in glimpses]
                predictions.append(Prediction(label, probability, dict(probabilities), boxes))
        return predictions
