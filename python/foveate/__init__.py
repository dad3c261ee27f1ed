"""Agents that choose where to look: they track and detect objects, classify images and play games.

Bad input raises ValueError. Messages go to the logger `foveate`.
"""

from . import _native
from ._agent import Agent
from ._classifier import Classifier, Prediction
from ._detector import Detection, Detector
from ._tracker import MultiTracker, Tracker, TrackResult
from ._training import resume, train

__all__ = [
    "Agent",
    "Classifier",
    "Detection",
    "Detector",
    "MultiTracker",
    "Prediction",
    "TrackResult",
    "Tracker",
    "resume",
    "train",
]
__version__: str = _native.VERSION
