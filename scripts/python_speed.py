"""Times a loop over OpenCV's frames with the Python package, beside `foveate track` on the same video file.

    python scripts/python_speed.py FOVEATE RUN VIDEO X,Y,W,H [--rounds N]

The box counts from 1, as the command's does. The two take turns, and a ratio is the median of the rounds' ratios.
"""

import argparse
import json
import subprocess
import tempfile
import time
from statistics import median

import cv2
import foveate

# Frames a second: of the tracker alone, and with decoding.
Speeds = tuple[float, float]


def command(program: str, run: str, video: str, box: str) -> Speeds:
    with tempfile.TemporaryDirectory() as folder:
        words = [program, "track", run, video, f"--box={box}", f"--out={folder}/boxes.txt", "--device=cpu", "--json"]
        reply = json.loads(subprocess.run(words, stdout=subprocess.PIPE, check=True).stdout)
    return reply["fps"], reply["frames"] / reply["seconds"]


def package(run: str, video: str, box: str) -> Speeds:
    x, y, width, height = map(float, box.split(","))
    tracker = foveate.Tracker(run, device="cpu")
    capture = cv2.VideoCapture(video)
    start = time.perf_counter()
    frames, tracking = 0, 0.0
    while (frame := capture.read()[1]) is not None:
        frame = cv2.cvtColor(frame, cv2.COLOR_BGR2RGB)
        before = time.perf_counter()
        if frames:
            tracker.update(frame)
        else:
            tracker.init(frame, (x - 1, y - 1, width, height))
        tracking += time.perf_counter() - before
        frames += 1
    return frames / tracking, frames / (time.perf_counter() - start)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ["foveate", "run", "video", "box"]:
        parser.add_argument(name)
    parser.add_argument("--rounds", type=int, default=7)
    options = parser.parse_args()
    job = options.run, options.video, options.box
    rounds = [(command(options.foveate, *job), package(*job)) for _ in range(options.rounds)]
    print("| Frames a second | The command | Python | Ratio |\n|---|---|---|---|")
    for index, name in enumerate(["Tracking alone", "With decoding"]):
        pairs = [(ours[index], pythons[index]) for ours, pythons in rounds]
        speeds = " | ".join(f"{median(side):.0f}" for side in zip(*pairs, strict=True))
        print(f"| {name} | {speeds} | {median(python / ours for ours, python in pairs):.2f} |")
