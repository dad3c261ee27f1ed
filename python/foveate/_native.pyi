from collections.abc import Sequence
from typing import final

import numpy as np
from numpy.typing import NDArray

__all__ = ["VERSION", "GYM_WORKER", "Agent", "Classifier", "Detector", "Tracker", "train", "resume", "main"]

VERSION: str
GYM_WORKER: str

@final
class Agent:
    def __new__(cls, run: str, best: bool, device: str) -> Agent: ...
    @property
    def shape(self) -> list[int]: ...
    @property
    def is_float(self) -> bool: ...
    @property
    def gym_options(self) -> str | None: ...
    def act(self, observation: bytes, is_first: bool) -> int | list[float]: ...

@final
class Classifier:
    def __new__(
        cls, run: str, best: bool, overrides: Sequence[str], miss_rate: float | None, device: str
    ) -> Classifier: ...
    def predict(
        self, images: Sequence[NDArray[np.uint8]]
    ) -> list[
        tuple[str, float, list[tuple[str, float]], list[list[float]], list[float] | None, float | None, bool | None]
    ]: ...

@final
class Detector:
    def __new__(
        cls,
        run: str,
        best: bool,
        overrides: Sequence[str],
        device: str,
        examples: Sequence[tuple[NDArray[np.uint8], Sequence[float]]],
        min_score: float | None,
    ) -> Detector: ...
    @property
    def min_score(self) -> float: ...
    def detect(self, images: Sequence[NDArray[np.uint8]]) -> list[list[tuple[list[float], float, str | None]]]: ...

@final
class Tracker:
    def __new__(cls, run: str, best: bool, overrides: Sequence[str], device: str) -> Tracker: ...
    def init(self, pixels: NDArray[np.uint8], xywh: Sequence[float]) -> None: ...
    def update(self, pixels: NDArray[np.uint8]) -> tuple[list[float], float, bool, float, str]: ...

def train(config: str, out: str, seed: int, overrides: Sequence[str], device: str, data: str | None) -> str: ...
def resume(run: str, overrides: Sequence[str], device: str, data: str | None) -> str: ...
def main(program: str, words: Sequence[str]) -> int: ...
