"""Scores `photos` on all magnetic tiles by five-fold cross-validation. All shots of a tile are in one fold.

    python scripts/tile_folds.py FOVEATE TILES OUT

TILES has train/ and test/, which are pooled. Folds that OUT already holds are kept.
"""

import shutil
import sys
from collections import Counter, defaultdict
from functools import partial
from pathlib import Path
from statistics import mean

from against_transfer import kept, train_and_predict

FOLDS = 5


def tile_of(image: Path) -> int:
    """The shots of one tile have neighbouring numbers."""
    return int(image.stem.split("_")[-1]) // 1000


def deal(images: list[Path]) -> dict[int, int]:
    """Each tile's fold: the one that has the fewest images of the tile's rarest class so far."""
    sizes = Counter(image.parent.name for image in images)
    tiles: dict[int, list[str]] = defaultdict(list)
    for image in images:
        tiles[tile_of(image)].append(image.parent.name)
    rarest = {tile: min(labels, key=sizes.__getitem__) for tile, labels in tiles.items()}
    held: list[Counter[str]] = [Counter() for _ in range(FOLDS)]
    folds = {}
    for tile in sorted(tiles, key=lambda tile: (sizes[rarest[tile]], -len(tiles[tile]), tile)):
        counts = [fold[rarest[tile]] for fold in held]
        folds[tile] = counts.index(min(counts))
        held[folds[tile]].update(tiles[tile])
    return folds


def main(foveate: str, tiles: Path, out: Path) -> None:
    images = sorted(tiles.glob("*/*/*.jpg"))
    folds = deal(images)
    hits, costs = defaultdict(list), []
    for fold in range(FOLDS):
        folder = out / f"tiles-{fold}"
        for image in images:
            place = folder / ("test" if folds[tile_of(image)] == fold else "train") / image.parent.name
            place.mkdir(parents=True, exist_ok=True)
            shutil.copy(image, place)
        run = kept(out / f"run-{fold}.json", partial(train_and_predict, foveate, folder, out / f"run-{fold}", fold))
        costs.append(run["eval"]["macs_per_image"] / 1e9)
        for prediction in run["predict"]["predictions"]:
            label = Path(prediction["file"]).parent.name
            hits[label].append(float(prediction["label"] == label))
    print("Recall:", ", ".join(f"{label} {mean(found):.0%} of {len(found)}" for label, found in sorted(hits.items())))
    print(f"Balanced: {mean(map(mean, hits.values())):.1%}")
    print(f"Multiply-adds: {mean(costs):.2f} G ({min(costs):.2f} to {max(costs):.2f})")


if __name__ == "__main__":
    main(sys.argv[1], Path(sys.argv[2]), Path(sys.argv[3]))
