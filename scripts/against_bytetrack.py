"""Scores `track --detections` and ByteTrack on public detections, and prints a Markdown table of HOTA.

    python scripts/against_bytetrack.py FOVEATE RUN MANY        (needs Roboflow's `trackers`)

MANY holds MOT16-09, PETS09-S2L1 and TUD-Campus. The first halves of the first two choose ByteTrack's settings.
It gets the scores as ours does: as shares of their 90th percentile.
"""

import itertools
import json
import subprocess
import sys
import tempfile
from pathlib import Path
from statistics import mean
from typing import Any

import numpy as np
import supervision
from trackers import ByteTrackTracker

# A video, its first and last frame, and its frames a second.
Part = tuple[str, int, int, int]
FIRST_HALVES: list[Part] = [("MOT16-09", 1, 262, 30), ("PETS09-S2L1", 1, 397, 7)]
TESTS: list[Part] = [("MOT16-09", 263, 525, 30), ("PETS09-S2L1", 398, 795, 7), ("TUD-Campus", 1, 71, 25)]
GRID = [
    {"track_activation_threshold": start, "high_conf_det_threshold": start * share, "lost_track_buffer": buffer}
    for start, share, buffer in itertools.product([0.1, 0.2, 0.3, 0.45, 0.6], [0.5, 0.9], [30, 90])
]


def hota(foveate: str, many: Path, part: Part, result: Path) -> float:
    name, first, last, _ = part
    rows = (many / name / "gt/gt.txt").read_text().splitlines()
    truth = result.with_name("truth.txt")
    truth.write_text("\n".join(row for row in rows if first <= int(row.split(",")[0]) <= last))
    reply = subprocess.run([foveate, "score", result, truth, "--mot", "--json"], check=True, capture_output=True)
    return float(json.loads(reply.stdout)["hota"])


def bytetrack(many: Path, part: Part, settings: dict[str, Any], result: Path) -> None:
    name, first, last, rate = part
    public = np.loadtxt(many / name / "det/det.txt", delimiter=",")
    public[:, 4:6] += public[:, 2:4]
    public[:, 6] = (public[:, 6] / np.quantile(public[:, 6], 0.9)).clip(0, 1)
    tracker, rows = ByteTrackTracker(frame_rate=rate, **settings), []
    for frame in range(first, last + 1):
        own = public[public[:, 0] == frame]
        found = tracker.update(supervision.Detections(own[:, 2:6], confidence=own[:, 6]))
        for (left, top, right, bottom), track in zip(found.xyxy, found.tracker_id, strict=True):
            if track >= 0:
                rows.append(f"{frame},{track + 1},{left},{top},{right - left},{bottom - top},1,-1,-1,-1\n")
    result.write_text("".join(rows))


def main(foveate: str, run: str, many: Path, result: Path) -> None:
    def theirs(part: Part, settings: dict[str, Any]) -> float:
        bytetrack(many, part, settings, result)
        return hota(foveate, many, part, result)

    def ours(part: Part, every: int) -> float:
        name, first, last, _ = part
        options = [f"--start={first}", f"--end={last}", f"--detect-every={every}", f"--out={result}", "--device=cpu"]
        command = [foveate, "track", run, str(many / name), f"--detections={many / name / 'det/det.txt'}", *options]
        subprocess.run(command, check=True, capture_output=True)
        return hota(foveate, many, part, result)

    chosen = max(GRID, key=lambda settings: mean(theirs(part, settings) for part in FIRST_HALVES))
    rows = {
        f"`{run}`": [ours(part, 1) for part in TESTS],
        "The same, with the detections of one frame in five": [ours(part, 5) for part in TESTS],
        "ByteTrack, with its default settings": [theirs(part, {}) for part in TESTS],
        f"ByteTrack, with {chosen}": [theirs(part, chosen) for part in TESTS],
        "ByteTrack, with the best settings for each test": [max(theirs(part, each) for each in GRID) for part in TESTS],
    }
    print(f"| HOTA | {' | '.join(part[0] for part in TESTS)} | Mean |\n|---|---|---|---|---|")
    for name, scores in rows.items():
        print(f"| {name} | {' | '.join(f'{100 * score:.1f}' for score in [*scores, mean(scores)])} |")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(sys.argv[1], sys.argv[2], Path(sys.argv[3]), Path(folder) / "result.txt")
