"""Lays out the people of MOTChallenge videos as a COCO data set: the first halves train, and the second halves test.

    python scripts/people_boxes.py OUT VIDEO...

A VIDEO is a folder with img1/, gt/gt.txt and det/det.txt. Boxes that the benchmark ignores become crowds. OUT also gets
NAME.truth.json and NAME.public.json for each video: its second half's labels, and its public detections there.
"""

import json
import shutil
import sys
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

# In MOT16, a person on a vehicle, a static person, a distractor and a reflection. Its other classes are no people.
LOOK_ALIKES = (2, 7, 8, 12)
Record = dict[str, Any]


def clipped(box: np.ndarray, size: tuple[int, int]) -> list[float]:
    """MOTChallenge counts pixels from 1, and lets a box reach past the picture."""
    start, end = np.clip([box[:2] - 1, box[:2] - 1 + box[2:]], 0, size)
    return [*map(float, start), *map(float, end - start)]


def half(video: Path, frames: list[Path], out: Path, first_id: int) -> tuple[list[Record], list[Record], list[Record]]:
    """Copies `frames` to `out`, and gives their images, annotations and public detections."""
    truth, public = (np.loadtxt(video / name, delimiter=",") for name in ("gt/gt.txt", "det/det.txt"))
    size = Image.open(frames[0]).size
    images, annotations, detections = [], [], []
    for frame in frames:
        number, name = int(frame.stem), f"{video.name}-{frame.name}"
        shutil.copyfile(frame, out / name)
        images.append({"id": first_id + number, "file_name": name, "width": size[0], "height": size[1]})
        person = {"image_id": first_id + number, "category_id": 1}
        for row in truth[truth[:, 0] == number]:
            box = clipped(row[2:6], size)
            if (row[6] or len(row) > 9 or row[7] in LOOK_ALIKES) and box[2] * box[3] > 0:
                annotations.append(person | {"bbox": box, "area": box[2] * box[3], "iscrowd": int(not row[6])})
        detections += [
            person | {"bbox": clipped(row[2:6], size), "score": row[6]} for row in public[public[:, 0] == number]
        ]
    return images, annotations, detections


def write_coco(file: Path, images: list[Record], annotations: list[Record]) -> None:
    numbered = [annotation | {"id": number} for number, annotation in enumerate(annotations, 1)]
    file.write_text(
        json.dumps({"images": images, "annotations": numbered, "categories": [{"id": 1, "name": "person"}]})
    )


def main(out: Path, videos: list[Path]) -> None:
    for split in "train", "test":
        (out / split).mkdir(parents=True)
        all_images, all_annotations = [], []
        for index, video in enumerate(videos):
            frames = sorted((video / "img1").iterdir())
            frames = frames[: len(frames) // 2] if split == "train" else frames[len(frames) // 2 :]
            images, annotations, detections = half(video, frames, out / split, index * 100_000)
            all_images += images
            all_annotations += annotations
            if split == "test":
                write_coco(out / f"{video.name}.truth.json", images, annotations)
                (out / f"{video.name}.public.json").write_text(json.dumps(detections))
        write_coco(out / split / "_annotations.coco.json", all_images, all_annotations)


if __name__ == "__main__":
    if len(sys.argv) < 3:
        sys.exit(__doc__)
    main(Path(sys.argv[1]), [Path(video) for video in sys.argv[2:]])
