"""Prints pycocotools' AP50 of what `detect --coco` wrote, and of any other results, on the images of one COCO file.

    python scripts/score_detections.py TRUTH.json FOUND.json [RESULTS.json...]

Images are matched by their files' names. All classes count as one, so it also scores what an example has found.
"""

import contextlib
import io
import json
import sys
from pathlib import Path
from typing import Any

from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval


def ap50(truth: COCO, results: list[dict[str, Any]], images: list[int]) -> float:
    scores = COCOeval(truth, truth.loadRes(results), "bbox")
    scores.params.useCats, scores.params.imgIds = 0, images
    scores.evaluate()
    scores.accumulate()
    scores.summarize()
    return float(scores.stats[1])


def main(truth_file: str, found_file: str, *others: str) -> None:
    with contextlib.redirect_stdout(io.StringIO()):
        truth, found = COCO(truth_file), COCO(found_file)
        truth.dataset.setdefault("info", {})
        by_name = {Path(image["file_name"]).name: number for number, image in truth.imgs.items()}
        names = {number: Path(image["file_name"]).name for number, image in found.imgs.items()}
        ids = {number: by_name[name] for number, name in names.items() if name in by_name}
        ours = [
            each | {"image_id": ids[each["image_id"]], "category_id": min(truth.cats)}
            for each in found.anns.values()
            if each["image_id"] in ids
        ]
        results = {found_file: ours} | {file: json.loads(Path(file).read_text()) for file in others}
        scores = {file: ap50(truth, rows, list(ids.values())) for file, rows in results.items()}
    for file, score in scores.items():
        print(f"{file}: {score:.3f} on {len(ids)} images")


if __name__ == "__main__":
    if len(sys.argv) < 3:
        sys.exit(__doc__)
    main(*sys.argv[1:])
