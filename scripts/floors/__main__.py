"""Times every command and Python call on a small and a large input, beside its floor, and prints a Markdown table.

    python scripts/floors FOVEATE INPUTS [--rounds N] [TEXT...]

The inputs are generated into the folder INPUTS, once. With TEXT, only the jobs that have it in their names are run.
It needs Linux, ffmpeg, the model hub, the package foveate, OpenCV, Gymnasium, SciPy and PyTorch.
"""

import argparse
from pathlib import Path
from statistics import median

import image_jobs
import run_jobs
import video_jobs
from inputs import Inputs
from timing import Job


def cell(job: Job, rounds: int) -> str:
    """A job and its floor take turns, and the ratio is the median of the rounds' ratios."""
    costs, ratios = [], []
    for _ in range(rounds):
        costs.append(job.time())
        if job.floor:
            ratios.append(costs[-1].seconds / job.floor().seconds)
    seconds, mib = median(cost.seconds for cost in costs), max(cost.mib for cost in costs)
    time = f"{seconds:.2f} s" if seconds >= 0.1 else f"{1000 * seconds:.2g} ms"
    return time + (f", {mib:.0f} MiB" if mib else "") + (f" | {median(ratios):.2f}" if ratios else " |")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("foveate", type=Path)
    parser.add_argument("inputs", type=Path)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("texts", nargs="*", default=[""])
    options = parser.parse_intermixed_args()
    sizes = [Inputs(options.foveate.resolve(), options.inputs.resolve(), is_large) for is_large in (False, True)]
    print("| Job | Floor | Small | Ratio | Large | Ratio |\n" + "|---" * 6 + "|")
    for module in video_jobs, image_jobs, run_jobs:
        for small, large in zip(*map(module.jobs, sizes), strict=True):
            if any(text in small.name for text in options.texts):
                cells = [cell(small, options.rounds), cell(large, options.rounds) if small.has_sizes else "|"]
                print(f"| {small.name} | {small.floor_name} | {' | '.join(cells)} |", flush=True)
