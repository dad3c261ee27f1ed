"""Agents that choose where to look: they track and detect objects, classify images, steer a camera and play games.

Bad input raises ValueError. Messages go to the logger `foveate`.
"""

from . import _native
from ._agent import Agent
from ._camera import Camera, Speeds
from ._classifier import Classifier, Prediction
from ._detector import Detection, Detector
from ._tracker import MultiTracker, Tracker, TrackResult
from ._training import resume, train

__all__ = [
    "Agent",
    "Camera",
    "Classifier",
    "Detection",
    "Detector",
    "MultiTracker",
    "Prediction",
    "Speeds",
    "TrackResult",
    "Tracker",
    "resume",
    "train",
]
__version__: str = _native.VERSION
