"""Each format of `dataset`, as the tools that own it read it."""

import csv
import json
from pathlib import Path

import datumaro
import numpy as np
import pytest
import supervision
from conftest import SIZE, true_box
from label_studio_sdk.converter import Converter
from label_studio_sdk.label_interface import LabelInterface
from PIL import Image
from pycocotools.coco import COCO

SPLITS = ["train", "val", "test"]
LABELS = ["<b>dog</b> & \"pup\", 'Rex'", "no: кошка"]
FRAMES = range(1, 41, 2)
DOUBTFUL, EMPTY, CLIPPED = 5, 9, 13
# The frame, the label and the box, with pixels counted from 0.
EXPECTED = sorted(
    (frame, LABELS[card], *((300, 0, 20, 30) if (frame, card) == (CLIPPED, 1) else true_box(card, frame)))
    for frame in FRAMES
    for card in (0, 1)
    if frame not in (DOUBTFUL, EMPTY)
)


@pytest.fixture
def export(foveate, video, tmp_path):
    with open(tmp_path / "tracks.csv", "w", newline="") as file:
        rows = csv.writer(file)
        rows.writerow("frame,time,id,x,y,w,h,angle,score,lost,status,label".split(","))
        for frame in range(1, 41):
            for card, label in enumerate(LABELS):
                x, y, w, h = (300, -10, 50, 40) if (frame, card) == (CLIPPED, 1) else true_box(card, frame)
                status = "left" if frame == EMPTY else "doubtful" if (frame, card) == (DOUBTFUL, 0) else "held"
                rows.writerow([frame, 0, card + 1, x + 1, y + 1, w, h, 0, 1, int(status == "left"), status, label])

    def export(name):
        out = tmp_path / name
        reply = foveate("dataset", video, tmp_path / "tracks.csv", "--format", name, "--out", out, "--every", 2)
        assert (reply["images"], reply["boxes"], reply["doubtful"]) == (len(FRAMES) - 1, len(EXPECTED), 1)
        return out

    return export


def number_of(image):
    return int(Path(image).stem.split("_")[-1])


def assert_expected(rows):
    assert sorted((frame, label, *np.round(box, 2)) for frame, label, box in rows) == EXPECTED


def coco_rows(file):
    coco = COCO(file)
    for row in coco.anns.values():
        yield number_of(coco.imgs[row["image_id"]]["file_name"]), coco.cats[row["category_id"]]["name"], row["bbox"]


def test_pycocotools_reads_coco_whose_splits_are_stretches_of_time(export, video):
    out = export("coco")
    splits = [list(coco_rows(out / f"annotations/instances_{split}.json")) for split in SPLITS]
    assert_expected(sum(splits, []))
    assert [(rows[0][0], rows[-1][0]) for rows in splits] == [(1, 31), (33, 35), (37, 39)]
    written, true = (Image.open(file) for file in (out / "images/val/two_cards_000033.jpg", video / "33.png"))
    assert written.size == SIZE and np.abs(np.array(written, float) - true).mean() < 1.5


@pytest.mark.parametrize("name", ["yolo", "coco"])
def test_supervision_reads(export, name):
    out, rows = export(name), []
    for split in SPLITS:
        images = str(out / "images" / split)
        if name == "yolo":
            data = supervision.DetectionDataset.from_yolo(images, str(out / "labels" / split), str(out / "data.yaml"))
        else:
            data = supervision.DetectionDataset.from_coco(images, str(out / f"annotations/instances_{split}.json"))
        for file, _, found in data:
            for (left, top, right, bottom), label in zip(found.xyxy.astype(float), found.class_id, strict=True):
                rows.append((number_of(file), data.classes[label], (left, top, right - left, bottom - top)))
    assert_expected(rows)


@pytest.mark.parametrize(
    ("name", "importer"), [("cvat", "cvat"), ("coco", "coco_instances"), ("mot", "mot_seq"), ("yolo", "yolo")]
)
def test_datumaro_reads(export, name, importer):
    data = datumaro.Dataset.import_from(str(export(name)), importer)
    names = data.categories()[datumaro.AnnotationType.label]
    # MOTChallenge's pixels count from 1, and Datumaro leaves them so.
    origin = [1, 1, 0, 0] if name == "mot" else 0
    boxes = [(item, box) for item in data for box in item.annotations if box.type == datumaro.AnnotationType.bbox]
    assert_expected(
        (number_of(item.id), names[box.label].name, np.subtract(box.get_bbox(), origin)) for item, box in boxes
    )
    assert all(item.media.data.shape[1::-1] == SIZE for item, _ in boxes)


def test_label_studio_validates_its_tasks_and_converts_them(export, tmp_path):
    out = export("label-studio")
    config = (out / "label_config.xml").read_text()
    interface = LabelInterface(config)
    interface.validate()
    for task in json.loads((out / "tasks.json").read_text()):
        assert (out / task["data"]["image"].split("?d=")[1]).is_file()
        assert interface.validate_annotation(task["annotations"][0])
    converter = Converter(config, str(tmp_path), download_resources=False)
    converter.convert_to_coco(str(out / "tasks.json"), str(tmp_path / "converted"), is_dir=False)
    assert_expected(coco_rows(tmp_path / "converted" / "result.json"))
