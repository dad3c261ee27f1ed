"""A detector's scores against pycocotools', its layouts against each other, and the package against the command."""

import json
from pathlib import Path

import cv2
import foveate
import numpy as np
import pytest
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval
from test_package import ORIGIN, command, save

ENCODER = Path(__file__).parents[1] / "fixtures/data/resnet18.safetensors"
TRAIN = f"train detect --set model.encoder={ENCODER} --set model.hidden_units=16 --set model.glance=96 "
TRAIN += "--set model.patch=32 --set model.span=16 --set train.crop=64 --set optimizer.lr=1e-2"
WIDTH, HEIGHT = 400, 300
NAMES = ["light", "dark"]
STATS = {"ap": 0, "ap50": 1, "ap75": 2, "ar": 8} | {
    f"{score}_{size}": first + index
    for score, first in [("ap", 3), ("ar", 9)]
    for index, size in enumerate(["small", "medium", "large"])
}


@pytest.fixture(autouse=True)
def desk(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def scenes(split, count):
    """Each name, with noise under light and dark blocks of all sizes, and their classes and boxes."""
    for number in range(count):
        rng = np.random.default_rng([number, len(split)])
        image, objects = rng.integers(90, 150, (HEIGHT, WIDTH, 3), np.uint8), []
        for side in np.sort(np.exp(rng.uniform(np.log(14), np.log(130), rng.integers(0, 6))))[::-1]:
            kind, (width, height) = int(rng.integers(2)), (side * rng.uniform(0.8, 1.2, 2)).astype(int).tolist()
            left, top = rng.integers([WIDTH - width, HEIGHT - height]).tolist()
            image[top : top + height, left : left + width] = rng.integers(0, 30, (height, width, 3)) + [220, 0][kind]
            objects.append((kind, [left, top, width, height]))
        yield f"{split}{number}", image, objects


def write_coco(folder, split, count, with_crowds=False):
    images, annotations = [], []
    for name, image, objects in scenes(split, count):
        save(f"{folder}/{split}2017/{name}.png", image)
        images.append({"id": len(images), "file_name": f"{name}.png", "width": WIDTH, "height": HEIGHT})
        for kind, box in objects:
            number = len(annotations) + 1
            extras = {"iscrowd": int(with_crowds and number % 7 == 0), "area": box[2] * box[3] * (1 - with_crowds / 4)}
            annotations.append({"id": number, "image_id": len(images) - 1, "category_id": kind, "bbox": box} | extras)
    categories = [{"id": kind, "name": name} for kind, name in enumerate(NAMES)]
    file = Path(f"{folder}/annotations/instances_{split}2017.json")
    file.parent.mkdir(exist_ok=True)
    file.write_text(json.dumps({"info": {}, "images": images, "annotations": annotations, "categories": categories}))
    return file


def test_the_scores_are_those_of_pycocotools_and_the_package_finds_what_the_command_does():
    write_coco("set", "train", 40, with_crowds=True)
    truth = COCO(write_coco("set", "test", 30, with_crowds=True))
    scores = command(f"{TRAIN} --set env.folder=set --set train.episodes=800 --out run")["eval"]
    command("detect run set/test2017 --min-score 0 --coco found.json")

    found = COCO("found.json")
    image_ids = {image["file_name"]: image["id"] for image in truth.imgs.values()}
    results = [
        each
        | {"image_id": image_ids[Path(found.imgs[each["image_id"]]["file_name"]).name]}
        | {"category_id": NAMES.index(found.cats[each["category_id"]]["name"])}
        for each in found.anns.values()
    ]
    reference = COCOeval(truth, truth.loadRes(results), "bbox")
    reference.evaluate(), reference.accumulate(), reference.summarize()
    assert 0.2 < scores["ap50"] < 0.99 and scores["score"] == scores["ap50"]
    assert {name: scores[name] for name in STATS} == pytest.approx(
        {name: reference.stats[index] for name, index in STATS.items()}, abs=1e-6
    )

    rows = command("detect run set/test2017/test1.png")["detections"]
    detector = foveate.Detector("run", device="cpu")
    [detections] = detector.detect([cv2.imread("set/test2017/test1.png")[..., ::-1]])
    assert rows and detector.min_score == pytest.approx(scores["detection"]["threshold"])
    for row, detection in zip(rows, detections, strict=True):
        assert [*(detection.box + ORIGIN), detection.score] == pytest.approx([*row["box"], row["score"]])
        assert detection.label == row["label"]
    with pytest.raises(ValueError, match=r"pass \[image\]"):
        detector.detect(np.zeros((9, 9, 3), np.uint8))


def test_the_three_layouts_give_the_same_run():
    for split, count in [("train", 20), ("test", 6)]:
        write_coco("coco", split, count)
        for name, image, objects in scenes(split, count):
            save(f"yolo/{split}/images/{name}.png", image)
            save(f"voc/JPEGImages/{name}.png", image)
            rows, tags = "", ""
            for kind, (x, y, w, h) in objects:
                shares = np.array([x + w / 2, y + h / 2, w, h]) / [WIDTH, HEIGHT, WIDTH, HEIGHT]
                rows += f"{kind} {' '.join(f'{share:.6f}' for share in shares)}\n"
                edges = f"<xmin>{x + 1}</xmin><ymin>{y + 1}</ymin><xmax>{x + w}</xmax><ymax>{y + h}</ymax>"
                tags += f"<object><name>{NAMES[kind]}</name><bndbox>{edges}</bndbox></object>"
            texts = {
                f"yolo/{split}/labels/{name}.txt": rows,
                f"voc/Annotations/{name}.xml": f"<annotation>{tags}</annotation>",
                f"voc/ImageSets/Main/{split}.txt": f"{name}\n",
            }
            for file, text in texts.items():
                Path(file).parent.mkdir(parents=True, exist_ok=True)
                with open(file, "a") as stream:
                    stream.write(text)
    Path("yolo/data.yaml").write_text(f"train: ../train/images\ntest: ../test/images\nnames: {NAMES}")

    def run(layout):
        scores = command(f"{TRAIN} --set env.folder={layout} --set train.episodes=80 --out runs/{layout}")["eval"]
        return scores["ap"], command(f"detect runs/{layout} voc/JPEGImages/test1.png --min-score 0")["detections"]

    assert run("yolo") == run("coco") == run("voc")


def test_an_example_finds_its_twins_in_a_picture_and_in_a_video():
    rng = np.random.default_rng(0)
    image = cv2.resize(rng.integers(90, 150, (6, 8, 3), np.uint8), (WIDTH, HEIGHT))
    ground, block = image.copy(), rng.integers(0, 256, (4, 3, 3), np.uint8).repeat(12, 0).repeat(12, 1)
    corners = [(40, 30), (190, 200), (310, 90)]
    for x, y in corners:
        image[y : y + 48, x : x + 36] = block
    found, nothing = foveate.Detector("builtin", examples=[(image, (40, 30, 36, 48))]).detect([image, ground])
    assert nothing == [] and all(each.label is None for each in found)
    assert np.array(sorted(each.box for each in found)) == pytest.approx(
        np.array([(*at, 36, 48) for at in corners]), abs=4
    )

    save("example.png", image)
    video = cv2.VideoWriter("clip.avi", cv2.VideoWriter.fourcc(*"MJPG"), 10, (WIDTH, HEIGHT))
    for frame in [ground] * 4 + [image]:
        video.write(np.ascontiguousarray(frame[..., ::-1]))
    video.release()
    rows = command("detect builtin clip.avi --example example.png:41,31,36,48 --out drawn")["detections"]
    assert [row["frame"] for row in rows] == [5, 5, 5]
    assert cv2.VideoCapture("drawn/1-clip-glimpses.mp4").get(cv2.CAP_PROP_FRAME_COUNT) == 5
