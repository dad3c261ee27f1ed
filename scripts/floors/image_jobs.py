"""The commands and calls for photographs."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from os import sched_getaffinity
from pathlib import Path

import cv2
import foveate
import numpy as np
from inputs import Inputs, photograph
from timing import Cost, Job, Timer, call, command, in_turn, quoted, reply

FILES = 24
# Those of `foveate bench encoder`, for each picture.
ENCODER_MULTIPLY_ADDS = 0.215e9
DRAWING_WIDTH = 1280


def jobs(inputs: Inputs) -> Iterator[Job]:
    folder = inputs.photographs(inputs.pick(1264, 4000), FILES)
    files = sorted(folder.rglob("*.jpg"))
    classifier = foveate.Classifier(inputs.classifier(), device="cpu")
    detector = foveate.Detector(inputs.detector(), device="cpu")
    pool = ThreadPoolExecutor(len(sched_getaffinity(0)))

    def read(file: Path) -> np.ndarray:
        return np.asarray(cv2.imread(str(file), cv2.IMREAD_COLOR_RGB))

    predict = f"{inputs.foveate} predict {quoted(inputs.classifier())} {quoted(folder)} --csv labels.csv"
    plain = command(f"{predict} --no-drawings")
    floor = call(lambda: classifier.predict(list(pool.map(read, files))))
    yield Job(f"`predict`, {FILES} files of 1.2 or 12 megapixels", plain, "OpenCV's decoding, and `Classifier`", floor)
    small = photograph(DRAWING_WIDTH, False, 0)
    floor = in_turn(plain, call(lambda: list(pool.map(lambda _: cv2.imencode(".png", small), files))))
    yield Job("`predict`, with drawings", command(predict), "That, and a small PNG file each", floor)
    detect = command(f"{inputs.foveate} detect {quoted(inputs.detector())} {quoted(folder)} --csv boxes.csv")
    floor = call(lambda: detector.detect(list(pool.map(read, files))))
    yield Job("`detect`, on those files", detect, "OpenCV's decoding, and `Detector`", floor)

    count = inputs.pick(10, 100)
    photographs = list(map(read, sorted(inputs.photographs(640, 120).rglob("*.jpg"))[:count]))
    yield Job(
        "`Classifier.predict`, 10 or 100 images",
        call(lambda: classifier.predict(photographs)),
        "As much arithmetic in the encoder, on a batch",
        encoding(inputs, inputs.classifier(), count),
    )
    frames = list(map(read, sorted((inputs.folder / "koi/images/train").iterdir())[:count]))
    yield Job(
        "`Detector.detect`, 10 or 100 images",
        call(lambda: detector.detect(frames)),
        "The same",
        encoding(inputs, inputs.detector(), len(frames)),
    )


def encoding(inputs: Inputs, run: Path, count: int) -> Timer:
    def timer() -> Cost:
        multiply_adds = reply(f"{inputs.foveate} eval {quoted(run)}")["multiply_adds"]
        [row] = reply(f"{inputs.foveate} bench encoder:8")["rows"]
        return Cost(count * multiply_adds / ENCODER_MULTIPLY_ADDS * row["ms_per_update"] / row["batch"] / 1000)

    return timer
