"""Runs the three main jobs on a GPU and on the CPU, and prints a row for each as it ends.

    python scripts/against_cpu.py FOVEATE follow|whole --photos DIR --video DIR

`follow` fails unless the GPU's first losses and boxes are the CPU's. Later ones drift apart, as two seeds would.
`whole` takes the presets' budgets, and compares times and test scores. FOVEATE_DATA names the folder that has mnist/.
"""

import argparse
import json
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

# A GPU replays its launches from the ninth update on, so these cover both ways.
FIRST_UPDATES = 12
FIRST_BATCHES = {"mnist": 32, "photos": 2}
# As many as `gpu.sh pack` packs.
TEST_DIGITS = 2000
LOSS_TOLERANCE = 1e-3
BOX_TOLERANCE = 0.5


@dataclass
class Outcome:
    seconds: float
    score: float
    # The losses, or the coordinates of the boxes.
    series: list[float]


def call(foveate: str, *words: str | Path) -> dict[str, Any]:
    reply: dict[str, Any] = json.loads(subprocess.check_output([foveate, "--json", *words]))
    return reply


def train(options: argparse.Namespace, preset: str, device: str, out: Path) -> Outcome:
    changes = [f"env.folder={options.photos}" if preset == "photos" else f"eval.episodes={TEST_DIGITS}"]
    if options.updates:
        batch = FIRST_BATCHES[preset]
        changes += [f"train.batch={batch}", f"train.episodes={batch * options.updates}", "log.every=1"]
        changes += [f"eval.episodes={batch}", f"eval.validation={batch}", "optimizer.warmup=0"]
    start = time.perf_counter()
    reply = call(options.foveate, "train", preset, "--device", device, "--out", out, *(f"--set={c}" for c in changes))
    rows = map(json.loads, (out / "metrics.jsonl").read_text().splitlines())
    return Outcome(time.perf_counter() - start, reply["eval"]["score"], [row["loss"] for row in rows if "loss" in row])


def track(options: argparse.Namespace, device: str, out: Path) -> Outcome:
    end = ["--end", str(options.updates)] if options.updates else []
    start = time.perf_counter()
    call(options.foveate, "track", "pretrained", options.video, "--device", device, "--out", out, *end)
    seconds = time.perf_counter() - start
    boxes = out.read_text().splitlines()
    truth = out.with_suffix(".truth")
    truth.write_text("\n".join((options.video / "groundtruth_rect.txt").read_text().splitlines()[: len(boxes)]))
    score = call(options.foveate, "score", out, truth)["auc"]
    return Outcome(seconds, score, [float(value) for box in boxes for value in box.split(",")])


def compare(options: argparse.Namespace, folder: Path) -> list[str]:
    """Returns the jobs in which the GPU did not follow the CPU."""
    jobs = {
        "train mnist": (partial(train, options, "mnist"), LOSS_TOLERANCE),
        "track pretrained": (partial(track, options), BOX_TOLERANCE),
        "train photos": (partial(train, options, "photos"), LOSS_TOLERANCE),
    }
    print("| job | GPU | CPU | largest difference of a loss, or of a box in pixels |\n|---|---|---|---|", flush=True)
    strayed = []
    for name, (job, tolerance) in jobs.items():
        gpu, cpu = (job(device, folder / f"{name} {device}") for device in ["wgpu", "cpu"])
        differences = [abs(ours - theirs) for ours, theirs in zip(gpu.series, cpu.series, strict=False)]
        cells = [f"{outcome.score:.4f} in {outcome.seconds:.1f} s" for outcome in [gpu, cpu]]
        print(f"| {name} | {' | '.join(cells)} | {max(differences):.2g} |", flush=True)
        if len(gpu.series) != len(cpu.series) or not all(difference <= tolerance for difference in differences):
            strayed.append(name)
    return strayed


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("foveate")
    parser.add_argument("mode", choices=["follow", "whole"])
    parser.add_argument("--photos", type=Path, required=True, help="what `env.folder` takes")
    parser.add_argument("--video", type=Path, required=True, help="an OTB sequence")
    parser.add_argument("--updates", type=int, help="ends each job after so many small updates, or frames")
    arguments = parser.parse_args()
    if arguments.mode == "follow":
        arguments.updates = arguments.updates or FIRST_UPDATES
    with tempfile.TemporaryDirectory() as temporary:
        failed = compare(arguments, Path(temporary))
    if failed and arguments.mode == "follow":
        sys.exit(f"error: the GPU does not follow the CPU in: {', '.join(failed)}")
