"""Trains `detect` on some sets over several seeds, and prints the tables of the manual.

    python scripts/detection_study.py FOVEATE OUT scores|transfer FOLDER... [--seeds N] [--jobs N] [--set KEY=VALUE]...

`scores` gives the test's scores and costs. `transfer` starts from the tracker's weights and from the encoder alone,
with 10, 100 and all training pictures. Runs that OUT already holds are kept.
"""

import argparse
import json
import os
import subprocess
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from statistics import mean
from typing import Any

Scores = dict[str, Any]
# For `train.images`, 0 stands for all.
PICTURES = {"10": 10, "100": 100, "all": 0}
STARTS = {"encoder": "", "tracker": "pretrained"}


def train(options: argparse.Namespace, name: str, seed: int, changes: list[str]) -> Scores:
    run = options.out / f"{name}-{seed}"
    if not (run / "result.json").exists():
        threads = {"RAYON_NUM_THREADS": str(max(1, len(os.sched_getaffinity(0)) // options.jobs))}
        words = ["resume", run] if run.exists() else ["train", "detect", f"--seed={seed}", f"--out={run}"]
        words += [f"--set={change}" for change in changes + options.set]
        subprocess.run([options.foveate, *words], env=os.environ | threads, stdout=subprocess.DEVNULL, check=True)
    scores: Scores = json.loads((run / "result.json").read_text())["eval"]
    return scores


def train_all(options: argparse.Namespace, settings: dict[str, list[str]]) -> dict[str, list[Scores]]:
    """The scores of each named setting, for each seed."""
    with ThreadPoolExecutor(options.jobs) as pool:
        runs = {
            (name, seed): pool.submit(train, options, name, seed, changes)
            for seed in range(options.seeds)
            for name, changes in settings.items()
        }
    return {name: [runs[name, seed].result() for seed in range(options.seeds)] for name in settings}


def spread(seeds: list[Scores]) -> str:
    scores = [scores["ap50"] for scores in seeds]
    return f"{mean(scores):.3f} ({min(scores):.3f} to {max(scores):.3f})"


def print_table(header: list[str], rows: Iterable[list[str]]) -> None:
    for row in [header, ["---"] * len(header), *rows]:
        print("|", " | ".join(row), "|")


def scores(options: argparse.Namespace) -> None:
    results = train_all(options, {folder.name: [f"env.folder={folder}"] for folder in options.folders})
    columns: dict[str, Callable[[Scores], float]] = {
        "AP": lambda scores: scores["ap"],
        "Glimpses": lambda scores: scores["glimpses_per_image"],
        "G multiply-adds": lambda scores: scores["macs_per_image"] / 1e9,
        "AP50, glance alone": lambda scores: scores["baselines"]["no_glimpses"],
        "AP50, random gaze": lambda scores: scores["baselines"]["random"],
    }
    print_table(
        ["Set", "AP50", *columns],
        (
            [name, spread(seeds), *(f"{mean(map(column, seeds)):.3g}" for column in columns.values())]
            for name, seeds in results.items()
        ),
    )


def transfer(options: argparse.Namespace) -> None:
    settings = {
        f"{folder.name}-{pictures}-{start}": [f"env.folder={folder}", f"train.images={count}", f"train.init={weights}"]
        for folder in options.folders
        for pictures, count in PICTURES.items()
        for start, weights in STARTS.items()
    }
    results = train_all(options, settings)
    print_table(
        ["Set", "Pictures", *(f"AP50 from the {start}" for start in STARTS)],
        (
            [folder.name, pictures, *(spread(results[f"{folder.name}-{pictures}-{start}"]) for start in STARTS)]
            for folder in options.folders
            for pictures in PICTURES
        ),
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("foveate")
    parser.add_argument("out", type=Path)
    parser.add_argument("study", choices=["scores", "transfer"])
    parser.add_argument("folders", type=Path, nargs="+")
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--jobs", type=int, default=1, help="the runs at a time, which share the cores")
    parser.add_argument("--set", action="append", default=[], help="a change to every run")
    arguments = parser.parse_args()
    {"scores": scores, "transfer": transfer}[arguments.study](arguments)
