"""Finds objects in images."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from numpy.typing import ArrayLike

from . import _arguments, _native
from ._arguments import Box, Path, Settings


@dataclass(frozen=True)
class Detection:
    """An object in an image."""

    box: Box
    """Its x, y, w and h in the image's own pixels, counted from 0."""
    score: float
    label: str | None
    """Its class. A thing that was found by example has none."""


class Detector:
    """The detector of a run folder.

    With `examples`, each an image and a box in it, `run` is a tracker such as "pretrained". It finds things like them.
    """

    def __init__(
        self,
        run: Path,
        *,
        examples: Iterable[tuple[ArrayLike, Sequence[float]]] = (),
        min_score: float | None = None,
        best: bool = False,
        set: Settings | None = None,
        device: str = "auto",
    ) -> None:
        self._native = _native.Detector(
            _arguments.path(run, "run"),
            bool(best),
            _arguments.overrides(set),
            _arguments.device(device),
            [(_arguments.rgb(image, "an example"), _arguments.box(box)) for image, box in examples],
            None if min_score is None else float(min_score),
        )

    @property
    def min_score(self) -> float:
        """The least score of a detection. Unless it was given, it is the one that validation chose."""
        return self._native.min_score

    def detect(self, images: Iterable[ArrayLike]) -> list[list[Detection]]:
        """The objects in each H×W×3 RGB array of uint8, the surest first. The images' sizes may differ."""
        return [
            [Detection(_arguments.box(box), score, label) for box, score, label in found]
            for batch in _arguments.batches(images, "detect")
            for found in self._native.detect(batch)
        ]
