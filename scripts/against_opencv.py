"""Scores and times the builtin tracker beside OpenCV's on OTB sequences, and prints a Markdown table.

    python scripts/against_opencv.py FOVEATE SEQUENCE...        (needs opencv-contrib-python-headless 4)

Each cell is the success AUC, then the frames a second without decoding.
"""

import json
import subprocess
import sys
import tempfile
from pathlib import Path
from statistics import mean

PEER = Path(__file__).resolve().parent.parent / "experiments" / "peers" / "opencv_peer.py"
TRACKERS = ["foveate", "csrt", "kcf", "stay-put"]

Figures = dict[str, float]


def replies(*command: str | Path) -> list[Figures]:
    lines = subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout.splitlines()
    return [json.loads(line) for line in lines]


def measure(foveate: str, sequence: Path) -> dict[str, Figures]:
    with tempfile.TemporaryDirectory() as folder:
        boxes = Path(folder) / "boxes.txt"
        [speed] = replies(foveate, "track", "builtin", sequence, "--out", boxes, "--device", "cpu", "--json")
        [scores] = replies(foveate, "score", boxes, sequence / "groundtruth_rect.txt", "--json")
    return {"foveate": speed | scores} | {str(row["tracker"]): row for row in replies(sys.executable, PEER, sequence)}


def cell(videos: list[dict[str, Figures]], tracker: str) -> str:
    auc, fps = (mean(video[tracker][key] for video in videos) for key in ("auc", "fps"))
    return f"{auc:.3f}" if tracker == "stay-put" else f"{auc:.3f} at {fps:.0f}"


if __name__ == "__main__":
    if len(sys.argv) < 3:
        sys.exit(__doc__)
    groups = {Path(sequence).name: [measure(sys.argv[1], Path(sequence))] for sequence in sys.argv[2:]}
    groups["mean"] = [videos[0] for videos in groups.values()]
    rows = [["video", *TRACKERS], ["---"] * (1 + len(TRACKERS))]
    rows += [[name, *(cell(videos, tracker) for tracker in TRACKERS)] for name, videos in groups.items()]
    print("\n".join(f"| {' | '.join(row)} |" for row in rows))
