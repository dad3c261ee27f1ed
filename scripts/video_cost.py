"""Prints what more objects, more frames and larger frames cost a tracker on the CPU.

    python scripts/video_cost.py FOVEATE RUN SEQUENCE        (needs Linux and Pillow, and an OTB sequence of 100 frames)

The long video plays the sequence forwards and backwards. The nine further boxes lie in a row across its frames.
"""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

from PIL import Image

FRAMES = 100
WIDTH_4K = 3840


def track(foveate: str, run: str, frames: list[Path], boxes: list[list[float]]) -> dict[str, float]:
    with tempfile.TemporaryDirectory() as folder:
        for number, frame in enumerate(frames):
            Path(folder, f"{number}.jpg").symlink_to(frame.resolve())
        flags = [f"--box={','.join(map(str, box))}" for box in boxes]
        command = [foveate, "track", run, folder, *flags, f"--csv={folder}/tracks.csv", "--device=cpu", "--json"]
        child = subprocess.Popen(command, stdout=subprocess.PIPE)
        _, status, usage = os.wait4(child.pid, 0)
        if status or not child.stdout:
            sys.exit("tracking failed")
        reply = json.load(child.stdout)
    tracking = 1000 / reply["fps"]
    rest = 1000 * reply["seconds"] / reply["frames"] - tracking
    lost = sum(reply["lost_frames"]) / len(boxes) / len(frames)
    return {"tracking": tracking, "rest": rest, "mib": usage.ru_maxrss / 1024, "lost": lost}


def main(foveate: str, run: str, sequence: str) -> None:
    frames = sorted(Path(sequence).glob("img/*.jpg"))[:FRAMES]
    row = Path(sequence, "groundtruth_rect.txt").read_text().splitlines()[0]
    box = [float(cell) for cell in row.replace(",", " ").split()]
    width, height = Image.open(frames[0]).size
    others = [[width * (index + 0.5) / 10, height / 4, *box[2:]] for index in range(9)]
    print("| Video | Tracking, a frame | Decoding and the rest | Peak memory | Lost |\n|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        scale = WIDTH_4K / width
        large = [Path(folder, frame.name) for frame in frames]
        for frame, copy in zip(frames, large, strict=True):
            Image.open(frame).resize((WIDTH_4K, round(height * scale))).save(copy, quality=90)
        cases = {
            "One object": (frames, [box]),
            "Ten objects": (frames, [box, *others]),
            "10,000 frames": ((frames + frames[::-1]) * (5000 // FRAMES), [box]),
            "4K": (large, [[value * scale for value in box]]),
        }
        for name, case in cases.items():
            line = "| {} | {tracking:.1f} ms | {rest:.1f} ms | {mib:.0f} MiB | {lost:.0%} |"
            print(line.format(name, **track(foveate, run, *case)), flush=True)


if __name__ == "__main__":
    if len(sys.argv) != 4:
        sys.exit(__doc__)
    main(*sys.argv[1:])
