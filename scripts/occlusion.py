"""Covers the object of OTB sequences for 30 frames, and prints how well a tracker's lost flag follows.

    python scripts/occlusion.py FOVEATE RUN SEQUENCE...        (needs Pillow, and at least two sequences)

The cover moves with the object. It is plain grey, or the middle of the next sequence's first frame.
Sequences without a box in each of their first 100 frames are left out.
"""

import csv
import math
import subprocess
import sys
import tempfile
from pathlib import Path
from statistics import mean

from PIL import Image, ImageOps

FRAMES = 100
HIDDEN = range(40, 70)
RETURNED = range(70, 80)
MARGIN = 0.15

Box = list[float]


def true_boxes(sequence: Path) -> list[Box]:
    rows = (sequence / "groundtruth_rect.txt").read_text().replace(",", " ").splitlines()[:FRAMES]
    return [box for row in rows if not math.isnan(sum(box := [float(cell) for cell in row.split()]))]


def frames(sequence: Path) -> list[Path]:
    return sorted(sequence.glob("img/*.jpg"))[:FRAMES]


def overlap(a: Box, b: Box) -> float:
    shared = math.prod(max(0, min(a[i] + a[i + 2], b[i] + b[i + 2]) - max(a[i], b[i])) for i in (0, 1))
    return shared / (a[2] * a[3] + b[2] * b[3] - shared)


def track_covered(foveate: str, run: str, sequence: Path, cover: Image.Image) -> list[dict[str, float]]:
    truth = true_boxes(sequence)
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for index, (file, (x, y, w, h)) in enumerate(zip(frames(sequence), truth, strict=True)):
            if index in HIDDEN:
                frame = Image.open(file).convert("RGB")
                size = (round(w * (1 + 2 * MARGIN)), round(h * (1 + 2 * MARGIN)))
                frame.paste(ImageOps.fit(cover, size), (round(x - 1 - MARGIN * w), round(y - 1 - MARGIN * h)))
                frame.save(folder / file.name, quality=95)
            else:
                (folder / file.name).symlink_to(file.resolve())
        first = ",".join(map(str, truth[0]))
        command = [foveate, "track", run, name, f"--box={first}", f"--csv={folder / 'tracks.csv'}", "--device=cpu"]
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
        rows = csv.DictReader((folder / "tracks.csv").read_text().splitlines())
        found = [{key: float(row[key]) for key in (*"xywh", "lost")} for row in rows]
    return [
        row | {"overlap": overlap([row[key] for key in "xywh"], box)} for row, box in zip(found, truth, strict=True)
    ]


def main(foveate: str, run: str, *names: str) -> None:
    sequences = [sequence for sequence in map(Path, names) if len(true_boxes(sequence)) == FRAMES]
    photographs = [Image.open(frames(other)[0]).convert("RGB") for other in sequences[1:] + sequences[:1]]
    covers = {"Plain": [Image.new("RGB", (8, 8), "grey")] * len(sequences), "A photograph": photographs}
    print(f"| Cover, on {len(sequences)} videos | Lost while hidden | Lost otherwise | Held again within ten frames |")
    print("|---|---|---|---|")
    for label, images in covers.items():
        tracks = [track_covered(foveate, run, *pair) for pair in zip(sequences, images, strict=True)]
        hidden = mean(track[index]["lost"] for track in tracks for index in HIDDEN)
        others = mean(track[index]["lost"] for track in tracks for index in range(FRAMES) if index not in HIDDEN)
        held = mean(any(track[i]["overlap"] > 0.5 and not track[i]["lost"] for i in RETURNED) for track in tracks)
        print(f"| {label} | {hidden:.0%} | {others:.1%} | {held:.0%} |")


if __name__ == "__main__":
    if len(sys.argv) < 5:
        sys.exit(__doc__)
    main(*sys.argv[1:])
