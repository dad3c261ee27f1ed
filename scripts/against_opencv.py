"""Scores and times our trackers and OpenCV's in turns on OTB sequences, and prints a Markdown table.

    python scripts/against_opencv.py FOVEATE --models DIR [--ours RUN,…] [--peers NAME,…] [--every N] SEQUENCE...

Each cell is the success AUC, then the frames a second without decoding. `--every 3` keeps each third frame alone.
"""

import argparse
import json
import subprocess
import sys
import tempfile
from pathlib import Path
from statistics import mean

PEER = Path(__file__).resolve().parent.parent / "experiments" / "peers" / "opencv_peer.py"
TRUTH = "groundtruth_rect.txt"

Figures = dict[str, float]


def replies(*command: str | Path) -> list[Figures]:
    lines = subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout.splitlines()
    return [json.loads(line) for line in lines]


def thin(sequence: Path, every: int, copy: Path) -> None:
    rows = (sequence / TRUTH).read_text().strip().splitlines()
    (copy / TRUTH).write_text("\n".join(rows[::every]))
    (copy / "img").mkdir()
    for frame in sorted(sequence.glob("img/*.jpg"))[: len(rows) : every]:
        (copy / "img" / frame.name).symlink_to(frame.resolve())


def measure(args: argparse.Namespace, sequence: Path) -> list[Figures]:
    figures = []
    with tempfile.TemporaryDirectory() as name:
        copy, boxes = Path(name), Path(name) / "boxes.txt"
        thin(sequence, args.every, copy)
        for run in args.ours.split(","):
            [speed] = replies(args.foveate, "track", run, copy, "--out", boxes, "--device", "cpu", "--json")
            [scores] = replies(args.foveate, "score", boxes, copy / TRUTH, "--json")
            figures.append(speed | scores)
        return figures + replies(sys.executable, PEER, "--trackers", args.peers, "--models", args.models, copy)


def cell(videos: tuple[Figures, ...]) -> str:
    auc, fps = (mean(video[key] for video in videos) for key in ("auc", "fps"))
    return f"{auc:.3f} at {fps:.0f}"


def print_row(cells: list[str]) -> None:
    print(f"| {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("foveate")
    parser.add_argument("sequences", nargs="+", type=Path)
    parser.add_argument("--models", required=True, help="the folder of NanoTrack's and VitTrack's ONNX files")
    parser.add_argument("--ours", default="pretrained,builtin")
    parser.add_argument("--peers", default="nano,nano3,vit")
    parser.add_argument("--every", type=int, default=1)
    args = parser.parse_intermixed_args()
    trackers = [*args.ours.split(","), *args.peers.split(",")]
    print_row(["AUC at frames a second", *trackers])
    print_row(["---"] * (1 + len(trackers)))
    results = []
    for sequence in args.sequences:
        results.append(measure(args, sequence))
        print_row([sequence.name, *(cell((figures,)) for figures in results[-1])])
    print_row(["Mean", *map(cell, zip(*results, strict=True))])
