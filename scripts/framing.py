"""Scores the views of `follow` at 9:16, from the true boxes and from a tracker. Prints a Markdown table.

    python scripts/framing.py FOVEATE RUN SEQUENCE...        (needs NumPy and Pillow)

An object is framed if its true centre is in the middle half of the view's width. Frames in which no view could
have it there are left out. The acceleration is a share of that of a view centred on the true box.
"""

import json
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
from PIL import Image
from tracking_cases import TRUTH, read_boxes


def measure(command: list[str], sequence: Path, views: Path) -> tuple[float, float, int]:
    """The share of the frames that are framed, the acceleration, and the cuts that were found."""
    truth = np.array(read_boxes(sequence / TRUTH))
    options = [f"--csv={views}", f"--end={len(truth)}", "--aspect=9:16", "--device=cpu", "--json"]
    reply = json.loads(subprocess.run([*command, sequence, *options], check=True, capture_output=True).stdout)
    left, width = np.loadtxt(views, delimiter=",", skiprows=1, usecols=(2, 4)).T
    frame_width = Image.open(next(sequence.glob("img/*"))).width
    centres, middles = truth[:, 0] - 1 + truth[:, 2] / 2, left - 1 + width / 2
    centred = centres.clip(width / 2, frame_width - width / 2)
    can_be_framed = np.abs(centres - centred) <= width / 4
    framed = (np.abs(centres - middles) <= width / 4)[can_be_framed].mean()
    ours, theirs = (np.nanmean(np.abs(np.diff(path, 2))) for path in (middles, centred))
    return float(framed), float(ours / theirs), len(reply["cuts"])


def main(foveate: str, run: str, sequences: list[Path], views: Path) -> None:
    print(
        "| Boxes | Framed | In the worst video | Acceleration | In the worst video | Cuts |\n|---|---|---|---|---|---|"
    )
    for name in "True", f"`{run}`":
        rows = []
        for sequence in sequences:
            given = [f"--tracks={sequence / TRUTH}"] if name == "True" else []
            rows.append(measure([foveate, "follow", run, *given], sequence, views))
        framed, acceleration, cuts = np.array(rows).T
        shares = [framed.mean(), framed.min(), acceleration.mean(), acceleration.max()]
        print(f"| {name} | {' | '.join(f'{share:.1%}' for share in shares)} | {cuts.sum():.0f} |")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(sys.argv[1], sys.argv[2], [Path(sequence) for sequence in sys.argv[3:]], Path(folder) / "views.csv")
