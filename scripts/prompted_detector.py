"""Trains a detector on a simulated user's prompts, and another on the truth. Prints their AP50 on later frames.

    python scripts/prompted_detector.py FOVEATE RUN VIDEO OUT        (needs pycocotools)

VIDEO is a sequence of MOTChallenge, of which both learn from the first half and are scored on the second.
The user gives each person's first box, and then answers the first span in `review` with a true box or an absence.
There is one prompt for every 100 frames, or part of them, in which a person is there. What OUT already holds is kept.
"""

import json
import math
import subprocess
import sys
from collections import defaultdict
from pathlib import Path
from typing import Any

import people_boxes
import score_detections

# The cells of each person's box, by id and frame.
Truth = dict[int, dict[int, str]]


def foveate(program: str, *words: str | Path) -> dict[str, Any]:
    command = [program, *words, "--json", "--device=cpu"]
    return json.loads(subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout)


def read_truth(video: Path, last: int) -> Truth:
    truth: Truth = defaultdict(dict)
    for frame, person, *box in (row.split(",") for row in (video / "gt/gt.txt").read_text().splitlines()):
        if int(frame) <= last:
            truth[int(person)][int(frame)] = ",".join(box[:4])
    return truth


def write_rows(file: Path, truth: Truth, keys: list[tuple[int, int]]) -> None:
    rows = [f"{frame},{person},person,{truth[person].get(frame, ',,,')}\n" for person, frame in keys]
    file.write_text("frame,id,label,x,y,w,h\n" + "".join(rows))


def prompt(program: str, run: str, video: Path, truth: Truth, last: int, out: Path) -> None:
    keys = [(person, min(frames)) for person, frames in truth.items()]
    budget = sum(math.ceil(len(frames) / 100) for frames in truth.values())
    while True:
        write_rows(out / "prompts.csv", truth, keys)
        options = [f"--prompts={out / 'prompts.csv'}", f"--end={last}", f"--csv={out / 'prompted.csv'}"]
        review = foveate(program, "track", run, video, *options)["review"]
        if len(keys) == budget or not review:
            return print(f"{len(keys)} prompts for {len(truth)} people, who have {sum(map(len, truth.values()))} boxes")
        keys.append((review[0]["id"], review[0]["frame"]))


def main(program: str, run: str, video: Path, out: Path) -> None:
    last = len(list((video / "img1").iterdir())) // 2
    truth = read_truth(video, last)
    if not out.exists():
        people_boxes.main(out, [video])
        write_rows(out / "true.csv", truth, [(person, frame) for person in truth for frame in truth[person]])
        prompt(program, run, video, truth, last, out)
    for name in "prompted", "true":
        folder, trained, found = out / name, out / f"{name}-run", out / f"{name}.json"
        if not folder.exists():
            print(foveate(program, "dataset", video, out / f"{name}.csv", "--format=yolo", f"--out={folder}"))
        if not found.exists():
            foveate(program, "train", "detect", f"--set=env.folder={folder}", f"--out={trained}")
            foveate(program, "detect", trained, out / "test", "--min-score=0.01", f"--coco={found}")
        score_detections.main(str(out / f"{video.name}.truth.json"), str(found))


if __name__ == "__main__":
    main(sys.argv[1], sys.argv[2], Path(sys.argv[3]), Path(sys.argv[4]))
