"""Keeps an object in view with a simulated pan-and-tilt head, which sees a third of a video's width and height.

    python examples/pan_tilt.py [VIDEO X,Y,W,H]        (needs the wheel, and OpenCV for a VIDEO)

The box is the object's in the first frame, with pixels counted from 0. Without a video, the scene is generated.
"""

import sys
from collections import deque
from collections.abc import Iterator

import foveate
import numpy as np
from numpy.typing import NDArray

Picture = NDArray[np.uint8]
Pair = NDArray[np.float64]

RATE = 30
DELAY = 0.15  # seconds
TOP_SPEED = 2.0  # views a second
AGILITY = 0.3  # the share of a change of speed that is made in a frame


class Head:
    """A stand-in for the hardware. The camera is told none of the constants above."""

    def __init__(self, scene: Picture, centre: Pair) -> None:
        self.size = np.array(scene.shape[1::-1]) // 3
        self.limit = np.array(scene.shape[1::-1]) - self.size
        self.corner = (centre - self.size / 2).clip(0, self.limit)
        self.velocity = np.zeros(2)
        self.commands = deque([np.zeros(2)] * round(DELAY * RATE))

    def turn(self, pan: float, tilt: float) -> None:
        self.commands.append(np.array([pan, tilt]))
        self.velocity += AGILITY * (self.commands.popleft() * TOP_SPEED * self.size / RATE - self.velocity)
        self.corner = (self.corner + self.velocity).clip(0, self.limit)

    def encoders(self) -> NDArray[np.int64]:
        return self.corner.round().astype(np.int64)

    def capture(self, scene: Picture) -> Picture:
        (left, top), (width, height) = self.encoders(), self.size
        return scene[top : top + height, left : left + width]


def follow(scenes: Iterator[Picture], box: Pair) -> None:
    scene = next(scenes)
    head = Head(scene, box[:2] + box[2:] / 2)
    tracker, camera = foveate.Tracker("builtin"), foveate.Camera("builtin")
    position, framed = head.encoders(), []
    tracker.init(head.capture(scene), (*(box[:2] - position), *box[2:]))
    for scene in scenes:
        frame, last, position = head.capture(scene), position, head.encoders()
        # A head without encoders leaves out the shift, and the tracker then measures it.
        result = tracker.update(frame, shift=last - position)
        pan, tilt, _zoom = camera.act(result, frame.shape)
        head.turn(pan, tilt)  # <- A real motor goes here.

        offset = (np.array(result.box[:2]) + np.array(result.box[2:]) / 2) / head.size - 0.5
        framed.append(not result.lost and abs(offset).max() <= 0.25)
    print(f"The tracked box was in the middle half of the view in {np.mean(framed):.0%} of {len(framed)} frames.")


def generated() -> Iterator[Picture]:
    """A card that loops over a tiled floor, from the box 456,246,48,48 on."""
    rng = np.random.default_rng(0)
    floor = rng.integers(70, 140, (27, 48, 3), np.uint8).repeat(20, 0).repeat(20, 1)
    card = rng.integers(0, 256, (4, 4, 3), np.uint8).repeat(12, 0).repeat(12, 1)
    for time in np.arange(10 * RATE) / RATE:
        left, top = round(456 + 300 * np.sin(0.6 * time)), round(246 + 120 * np.sin(0.9 * time))
        scene = floor.copy()
        scene[top : top + 48, left : left + 48] = card
        yield scene


def filmed(path: str) -> Iterator[Picture]:
    import cv2

    video = cv2.VideoCapture(path)
    if not video.isOpened():
        sys.exit(f"error: {path} is no readable video")
    while (scene := video.read()[1]) is not None:
        yield np.asarray(scene[..., ::-1], np.uint8)


if __name__ == "__main__":
    match sys.argv[1:]:
        case []:
            follow(generated(), np.array([456.0, 246, 48, 48]))
        case [path, box]:
            follow(filmed(path), np.array(box.split(","), float))
        case _:
            sys.exit(__doc__)
