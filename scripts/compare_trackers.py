"""Scores trackers on the cases of tracking_cases.py, and prints a Markdown table of means over the cases.

    python scripts/compare_trackers.py CASES RESULTS NAME=COMMAND...        (needs NumPy and SciPy)

COMMAND is the start of a call, such as `foveate track pretrained`. Its rows are kept in RESULTS/NAME, and a NAME
alone scores those. Each later tracker has its difference from the first beside it, with a 95% interval from a
bootstrap over source videos.
"""

import os
import shlex
import subprocess
import sys
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from scipy.stats import mannwhitneyu
from tracking_cases import TRUTH, read_boxes

OFF = 0.1
HELD = 0.3
RESAMPLES = 10_000
# Those of `track --csv` before its words.
NUMERIC_COLUMNS = range(10)

Floats = NDArray[np.float64]


@dataclass
class Track:
    """Each field has an entry for each frame."""

    overlap: Floats
    is_present: NDArray[np.bool_]
    is_claimed: NDArray[np.bool_]
    score: Floats


def auc(track: Track) -> float:
    return float((track.overlap[track.is_present, None] > np.linspace(0, 1, 21)).mean())


def claimed_off(track: Track) -> float:
    return float((track.overlap[track.is_claimed] < OFF).mean())


def held(track: Track) -> float:
    return float(((track.overlap >= HELD) & track.is_claimed)[track.is_present].mean())


FIGURES: list[tuple[str, tuple[str, ...], Callable[[Track], float]]] = [
    ("AUC, all cases", ("videos", "objects"), auc),
    ("AUC, videos", ("videos",), auc),
    ("AUC, objects", ("objects",), auc),
    ("Claimed boxes that are off, objects", ("objects",), claimed_off),
    ("True boxes held, objects", ("objects",), held),
]


def track(command: str, case: Path, results: Path) -> Track:
    file = results / f"{case.name}.csv"
    if not file.exists():
        call = [*shlex.split(command), str(case), f"--csv={file}.part", "--device=cpu"]
        subprocess.run(call, check=True, stdout=subprocess.DEVNULL, env=os.environ | {"RAYON_NUM_THREADS": "1"})
        Path(f"{file}.part").rename(file)
    rows = np.genfromtxt(file, delimiter=",", names=True, usecols=NUMERIC_COLUMNS)
    found, truth = np.stack([rows[key] for key in "xywh"], 1), np.array(read_boxes(case / TRUTH))
    low = np.maximum(found[:, :2], truth[:, :2])
    high = np.minimum(found[:, :2] + found[:, 2:], truth[:, :2] + truth[:, 2:])
    shared = (high - low).clip(0).prod(1)
    overlap = np.nan_to_num(shared / (found[:, 2:].prod(1) + truth[:, 2:].prod(1) - shared))
    return Track(overlap, truth[:, 2:].min(1) > 0, rows["lost"] == 0, rows["score"])


def paired_interval(differences: Floats, sources: list[str]) -> Floats:
    """Cases of one source video are alike, so whole sources are drawn."""
    _, source = np.unique(sources, return_inverse=True)
    sums, counts = np.bincount(source, differences), np.bincount(source)
    draws = np.random.default_rng(0).integers(len(sums), size=(RESAMPLES, len(sums)))
    return np.asarray(np.quantile(sums[draws].sum(1) / counts[draws].sum(1), [0.025, 0.975]))


def score_figures(tracks: list[Track]) -> list[str]:
    """How well the score tells the boxes that are off the object, over all frames but the given ones."""
    overlap, score, is_claimed = (
        np.concatenate([getattr(track, field)[1:] for track in tracks]) for field in ("overlap", "score", "is_claimed")
    )

    def auroc(among: NDArray[np.bool_]) -> str:
        on, off = score[among & (overlap >= OFF)], score[among & (overlap < OFF)]
        return f"{mannwhitneyu(on, off).statistic / len(on) / len(off):.3f}"

    near = overlap[abs(score - 0.9) <= 0.05]
    return [auroc(np.isfinite(score)), auroc(is_claimed), f"{(near >= OFF).mean():.3f} of {len(near)}"]


def print_row(cells: list[str]) -> None:
    print(f"| {' | '.join(cells)} |")


def main(folder: str, results: str, *trackers: str) -> None:
    cases = sorted(Path(folder).glob("*/*/*"))
    tracks = {}
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        for name, _, command in (tracker.partition("=") for tracker in trackers):
            own = Path(results) / name
            own.mkdir(parents=True, exist_ok=True)
            tracks[name] = dict(
                zip(cases, pool.map(track, [command] * len(cases), cases, [own] * len(cases)), strict=True)
            )
    print_row(["", *tracks])
    print_row(["---"] * (1 + len(tracks)))
    for label, kinds, figure in FIGURES:
        chosen = [case for case in cases if case.parts[-3] in kinds]
        first, *others = (np.array([figure(own[case]) for case in chosen]) for own in tracks.values())
        cells = [f"{label} ({len(chosen)})", f"{first.mean():.3f}"]
        for values in others:
            low, high = paired_interval(values - first, [case.parent.name for case in chosen])
            cells.append(f"{values.mean():.3f}, {(values - first).mean():+.3f} ({low:+.3f} to {high:+.3f})")
        print_row(cells)
    objects = [case for case in cases if case.parts[-3] == "objects"]
    labels = ["The score's AUROC, objects", "The same among claimed boxes", "On the object at 0.85 to 0.95"]
    for row in zip(labels, *(score_figures([own[case] for case in objects]) for own in tracks.values()), strict=True):
        print_row(list(row))


if __name__ == "__main__":
    if len(sys.argv) < 4:
        sys.exit(__doc__)
    main(*sys.argv[1:])
