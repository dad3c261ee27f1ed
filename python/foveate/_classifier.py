"""Labels images."""

from collections.abc import Iterable
from dataclasses import dataclass

from numpy.typing import ArrayLike

from . import _arguments, _native
from ._arguments import Box, Path, Settings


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
        predictions = []
        for batch in _arguments.batches(images, "predict"):
            for label, probability, probabilities, glimpses in self._native.predict(batch):
                boxes = [_arguments.box(glimpse) for glimpse in glimpses]
                predictions.append(Prediction(label, probability, dict(probabilities), boxes))
        return predictions
