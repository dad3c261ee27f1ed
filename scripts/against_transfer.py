"""Trains `photos` beside a linear layer on whole-image features. Prints tables, and plots accuracy against cost.

    python scripts/against_transfer.py FOVEATE OUT FOLDER... [--masks DIR] [--seeds N]

It needs timm, transformers and matplotlib.
Each FOLDER has train/ and test/. Runs and figures that OUT already holds are kept, and the plot is OUT/photos.svg.
A PNG file below --masks that is named as a test image marks where its evidence should lie.
"""

import argparse
import json
import os
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from statistics import mean
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.axes import Axes
from PIL import Image

PEER = Path(__file__).resolve().parent.parent / "experiments" / "peers" / "transfer_peer.py"
PEER_MODELS = {
    "mobilenetv3_large_100.ra_in1k:224": "MobileNetV3-Large",
    "resnet18.a1_in1k:224": "ResNet-18",
    "facebook/dinov2-small:224": "DINOv2-small",
}

Json = dict[str, Any]


def measured(*command: str | Path) -> Json:
    """What a command prints, with its time and its peak memory."""
    start = time.perf_counter()
    child = subprocess.Popen(command, stdout=subprocess.PIPE)
    reply = child.stdout.read() if child.stdout else b""
    _, status, usage = os.wait4(child.pid, 0)
    if status != 0:
        sys.exit(f"error: {' '.join(map(str, command))} failed")
    return json.loads(reply) | {"wall_seconds": time.perf_counter() - start, "peak_mib": usage.ru_maxrss >> 10}


def kept(file: Path, measure: Callable[[], Json]) -> Json:
    if not file.exists():
        file.write_text(json.dumps(measure()))
    return json.loads(file.read_text())


def train_and_predict(foveate: str, folder: Path, run: Path, seed: int) -> Json:
    common = ["--device=cpu", "--json"]
    trained = measured(
        foveate, "train", "photos", f"--set=env.folder={folder}", f"--seed={seed}", f"--out={run}", *common
    )
    return trained | {"predict": measured(foveate, "predict", run, folder / "test", "--no-drawings", *common)}


def unknown_share(foveate: str, run: Path, folder: Path) -> float:
    predictions = measured(foveate, "predict", run, folder / "test", "--no-drawings", "--json")["predictions"]
    return mean(float(prediction["unknown"]) for prediction in predictions)


def mask_hits(predictions: list[Json], masks: dict[str, Path]) -> Iterator[tuple[bool, bool]]:
    """For each right label with a mask: whether its evidence is small and meets the mask, and is centred on it."""
    for prediction in predictions:
        image = Path(prediction["file"])
        if prediction["label"] != image.parent.name or image.stem not in masks:
            continue
        mask = np.array(Image.open(masks[image.stem]).convert("L")) > 127
        x, y, w, h = np.array(prediction["evidence"]) - [1, 1, 0, 0]
        if mask.any():
            is_small = w * h <= mask.size / 4
            meets = mask[round(y) : round(y + h), round(x) : round(x + w)].any()
            yield bool(is_small and meets), bool(is_small and mask[int(y + h / 2), int(x + w / 2)])


def scores(runs: list[Json]) -> dict[str, list[tuple[float, float, float | None]]]:
    """Accuracy, balanced accuracy and G multiply-adds of each seed."""
    evals = [run["eval"] for run in runs]
    rows = {"`photos`": [(1 - e["score"], e["balanced_accuracy"], e["macs_per_image"] / 1e9) for e in evals]}
    for name, label in [("random", "with a random gaze"), ("no_glimpses", "its glance alone")]:
        rows[label] = [(1 - e["baselines"][name], e["balanced_baselines"][name], None) for e in evals]
    return rows


def report(name: str, runs: list[Json], peers: dict[str, Json], masks: dict[str, Path], axes: Axes) -> None:
    rows = scores(runs)
    rows |= {label: [(peer["accuracy"], peer["balanced"], peer["gmacs"])] for label, peer in peers.items()}
    print(f"\n| {name} | Accuracy | Balanced | Multiply-adds |\n|---|---|---|---|")
    for label, seeds in rows.items():
        accuracies, balanced, costs = zip(*seeds, strict=True)
        cells = [f"{mean(shares):.1%} ({min(shares):.1%} to {max(shares):.1%})" for shares in [accuracies, balanced]]
        print(f"| {label} | {' | '.join(cells)} | {'' if costs[0] is None else f'{mean(costs):.3f} G'} |")
        if costs[0] is not None:
            [dots] = axes.plot(costs, 100 * np.array(accuracies), "o", label=label.strip("`"))
            axes.plot(costs, 100 * np.array(balanced), "x", color=dots.get_color())
    axes.set(title=name, xscale="log", xlabel="G multiply-adds an image", ylabel="accuracy (•) and balanced (×), %")
    axes.set_xticks([0.1, 0.2, 0.5, 1, 2, 5], ["0.1", "0.2", "0.5", "1", "2", "5"])
    axes.minorticks_off()

    milliseconds = mean(1e3 * run["predict"]["wall_seconds"] for run in runs) / len(runs[0]["predict"]["predictions"])
    seconds, mib = (max(run[key] for run in runs) for key in ["wall_seconds", "peak_mib"])
    print(f"\nTraining: at most {seconds:.0f} s and {mib} MiB.")
    theirs = ", ".join(f"{label} {peer['ms_per_image']:.1f}" for label, peer in peers.items())
    print(f"ms an image, with decoding: predict {milliseconds:.1f}, {theirs}.")
    if hits := [hit for run in runs for hit in mask_hits(run["predict"]["predictions"], masks)]:
        meets, is_centred = np.mean(hits, axis=0)
        print(f"The evidence of a right label meets the mask in {meets:.1%}, and is centred on it in {is_centred:.1%}.")
    print(f"Unknown: {mean(run['eval']['unknown_rate'] for run in runs):.1%} of its own test.")


def main() -> None:
    parser = argparse.ArgumentParser()
    parser.add_argument("foveate")
    parser.add_argument("out", type=Path)
    parser.add_argument("folders", type=Path, nargs="+")
    parser.add_argument("--masks", type=Path)
    parser.add_argument("--seeds", type=int, default=3)
    options = parser.parse_args()
    options.out.mkdir(parents=True, exist_ok=True)
    masks = {file.stem: file for file in options.masks.rglob("*.png")} if options.masks else {}

    plt.rcParams["svg.fonttype"] = "none"
    figure, [panels] = plt.subplots(1, len(options.folders), figsize=(11, 3.4), squeeze=False, layout="constrained")
    for folder, axes in zip(options.folders, panels, strict=True):
        paths = [options.out / f"{folder.name}-{seed}" for seed in range(options.seeds)]
        runs = [
            kept(Path(f"{run}.json"), partial(train_and_predict, options.foveate, folder, run, seed))
            for seed, run in enumerate(paths)
        ]
        peers = {}
        for model, label in PEER_MODELS.items():
            file = options.out / f"{folder.name}-{label}.json"
            peers[label] = kept(file, partial(measured, sys.executable, PEER, folder, model))
        report(folder.name, runs, peers, masks, axes)
        for other in options.folders:
            if other != folder:
                print(
                    f"Unknown: {mean(unknown_share(options.foveate, run, other) for run in paths):.1%} of {other.name}."
                )
    panels[0].legend()
    figure.savefig(options.out / "photos.svg", metadata={"Date": None})


if __name__ == "__main__":
    main()
