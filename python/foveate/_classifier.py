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
    evidence: Box | None = None
    """The box that decided the label. Only a run of `photos` has this and the next two."""
    novelty: float | None = None
    """How unlike the training images it is, where 1 is the threshold."""
    unknown: bool | None = None
    """Whether the novelty is above 1. The label is then merely the likeliest of the known classes."""


class Classifier:
    """The classifier of a run folder.

    With a `miss_rate`, it labels at the threshold that missed this share of the rarer classes in validation.
    """

    def __init__(
        self,
        run: Path,
        *,
        best: bool = False,
        set: Settings | None = None,
        miss_rate: float | None = None,
        device: str = "auto",
    ) -> None:
        folder, overrides = _arguments.path(run, "run"), _arguments.overrides(set)
        self._native = _native.Classifier(folder, bool(best), overrides, miss_rate, _arguments.device(device))

    def predict(self, images: Iterable[ArrayLike]) -> list[Prediction]:
        """Labels each H×W×3 RGB array of uint8. Their sizes may differ."""
        predictions = []
        for batch in _arguments.batches(images, "predict"):
            for label, probability, probabilities, glimpses, evidence, novelty, unknown in self._native.predict(batch):
                boxes = [_arguments.box(glimpse) for glimpse in glimpses]
                box = None if evidence is None else _arguments.box(evidence)
                predictions.append(Prediction(label, probability, dict(probabilities), boxes, box, novelty, unknown))
        return predictions
