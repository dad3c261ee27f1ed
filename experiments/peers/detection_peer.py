"""The peers of `detect`, on a set in YOLO's layout with images/train and images/test. Both use its frozen encoder.

    python detection_peer.py whole FOLDER           times a small head over all of each test picture, by ONNX Runtime
    python detection_peer.py fcos FOLDER SECONDS    trains torchvision's FCOS for so long, and scores and times it

Times include decoding. `whole` has random weights in its head, so it gives no score.
"""

import contextlib
import io
import json
import os
import random
import sys
import time
import warnings
from pathlib import Path
from typing import Any

import numpy as np
import timm
import torch
from PIL import Image
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval
from torch import Tensor, nn
from torchvision.models.detection import FCOS
from torchvision.models.detection.anchor_utils import AnchorGenerator
from torchvision.ops import FeaturePyramidNetwork
from torchvision.transforms.functional import to_tensor

ENCODER = "mobilenetv3_large_100.ra_in1k"
# `whole` sees a picture at this share of its side, at which a street's signs span about 32 pixels.
WHOLE_SCALE = 0.8
CHANNELS = 64
CROP, BATCH, RATE = 256, 8, 2e-3


def encoder(stages: tuple[int, ...]) -> nn.Module:
    """It ends at stride 16."""
    model: Any = timm.create_model(ENCODER, pretrained=True, features_only=True, out_indices=stages)
    model.blocks = model.blocks[:5]
    return model.eval().requires_grad_(False)


class WholePicture(nn.Module):
    """The encoder up to stride 16, and a head of 48 channels at stride 8."""

    def __init__(self) -> None:
        super().__init__()
        self.encoder = encoder((1, 2, 3))
        self.laterals = nn.ModuleList([nn.Conv2d(24, 48, 2, 2), nn.Conv2d(40, 48, 1), nn.Conv2d(112, 48, 1)])
        self.head = nn.Sequential(nn.ReLU(), nn.Conv2d(48, 48, 3, padding=1), nn.ReLU(), nn.Conv2d(48, 8, 3, padding=1))

    def forward(self, pixels: Tensor) -> Tensor:
        maps = self.encoder(pixels.permute(0, 3, 1, 2) / 255)
        fine, middle, coarse = (layer(features) for layer, features in zip(self.laterals, maps, strict=True))
        outputs: Tensor = self.head(fine + middle + nn.functional.interpolate(coarse, scale_factor=2))
        return outputs


def time_whole(files: list[Path]) -> dict[str, float]:
    import onnxruntime

    width, height = (16 * round(side * WHOLE_SCALE / 16) for side in Image.open(files[0]).size)
    graph, example = io.BytesIO(), torch.zeros(1, height, width, 3, dtype=torch.uint8)
    with warnings.catch_warnings(action="ignore"):
        torch.onnx.export(WholePicture().eval(), (example,), graph, input_names=["pixels"], dynamo=False)  # type: ignore[arg-type]
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = len(os.sched_getaffinity(0))
    session = onnxruntime.InferenceSession(graph.getvalue(), options, ["CPUExecutionProvider"])
    start, network = time.perf_counter(), 0.0
    for file in files:
        pixels = np.asarray(Image.open(file).convert("RGB").resize((width, height), Image.Resampling.BILINEAR))
        network -= time.perf_counter()
        session.run(None, {"pixels": pixels[None]})
        network += time.perf_counter()
    return {"ms_per_image": 1e3 * (time.perf_counter() - start) / len(files), "network_ms": 1e3 * network / len(files)}


class Backbone(nn.Module):
    out_channels = CHANNELS

    def __init__(self) -> None:
        super().__init__()
        # In a list, it stays out of training mode.
        self.frozen = [encoder((2, 3)).to(memory_format=torch.channels_last)]  # type: ignore[call-overload]
        self.pyramid = FeaturePyramidNetwork([40, 112], CHANNELS)

    def forward(self, images: Tensor) -> dict[str, Tensor]:
        maps = self.frozen[0](images.contiguous(memory_format=torch.channels_last))
        merged: dict[str, Tensor] = self.pyramid({str(level): features for level, features in enumerate(maps)})
        return merged


def labels(file: Path) -> tuple[np.ndarray, np.ndarray]:
    """The class of each object, and its left, top, right and bottom."""
    text = (file.parents[2] / "labels" / file.parent.name / f"{file.stem}.txt").read_text()
    rows = np.array(text.split(), float).reshape(-1, 5)
    edges = np.hstack([rows[:, 1:3] - rows[:, 3:] / 2, rows[:, 1:3] + rows[:, 3:] / 2])
    return rows[:, 0].astype(int), edges * (Image.open(file).size * 2)


def training_crop(file: Path) -> tuple[Tensor, dict[str, Tensor]]:
    """A square at the picture's own scale, mostly around an object, and mirrored at random."""
    image, (classes, boxes) = Image.open(file).convert("RGB"), labels(file)
    centre = random.choice(boxes).reshape(2, 2).mean(0) if len(boxes) and random.random() < 0.8 else None
    centre = np.random.rand(2) * image.size if centre is None else centre + np.random.uniform(-0.4, 0.4, 2) * CROP
    left, top = np.clip(centre - CROP / 2, 0, np.array(image.size) - CROP).astype(int)
    pixels, boxes = to_tensor(image.crop((left, top, left + CROP, top + CROP))), boxes - [left, top, left, top]
    if random.random() < 0.5:
        pixels, boxes = pixels.flip(2), [CROP, 0, CROP, 0] + boxes[:, [2, 1, 0, 3]] * [-1, 1, -1, 1]
    inside = (np.abs(boxes[:, :2] + boxes[:, 2:] - CROP) < CROP).all(1)
    return pixels, {"boxes": torch.tensor(boxes[inside]).float(), "labels": torch.tensor(classes[inside])}


def train_fcos(files: list[Path], seconds: float) -> FCOS:
    classes = 1 + max(labels(file)[0].max(initial=0) for file in files)
    anchors = AnchorGenerator(((8,), (16,)), ((1.0,),) * 2)
    model = FCOS(Backbone(), int(classes), CROP, CROP, anchor_generator=anchors, score_thresh=0.05, nms_thresh=0.5)
    optimizer = torch.optim.AdamW(model.parameters(), RATE, weight_decay=0.05)
    start = time.perf_counter()
    while (progress := (time.perf_counter() - start) / seconds) < 1:
        optimizer.param_groups[0]["lr"] = RATE * min(progress / 0.03, 1 - progress)
        images, targets = zip(*map(training_crop, random.choices(files, k=BATCH)), strict=True)
        optimizer.zero_grad()
        torch.stack([*model(list(images), list(targets)).values()]).sum().backward()
        nn.utils.clip_grad_norm_(model.parameters(), 10)
        optimizer.step()
    return model.eval()


@torch.inference_mode()
def score_fcos(model: FCOS, files: list[Path]) -> dict[str, float]:
    size = Image.open(files[0]).size
    model.transform.min_size, model.transform.max_size = (min(size),), max(size)
    start = time.perf_counter()
    found = [model([to_tensor(Image.open(file).convert("RGB"))])[0] for file in files]
    seconds = time.perf_counter() - start

    def record(image: int, kind: int, edges: list[float]) -> dict[str, object]:
        box = [edges[0], edges[1], edges[2] - edges[0], edges[3] - edges[1]]
        return {"image_id": image, "category_id": int(kind), "bbox": box, "area": box[2] * box[3], "iscrowd": 0}

    objects = [record(image, *each) for image, file in enumerate(files) for each in zip(*labels(file), strict=True)]
    results = [
        record(image, kind, edges) | {"score": score}
        for image, each in enumerate(found)
        for kind, edges, score in zip(*(each[key].tolist() for key in ("labels", "boxes", "scores")), strict=True)
    ]
    with contextlib.redirect_stdout(sys.stderr):
        truth = COCO()
        truth.dataset = {
            "info": {},
            "images": [{"id": image} for image in range(len(files))],
            "annotations": [each | {"id": number} for number, each in enumerate(objects, 1)],
            "categories": [{"id": kind} for kind in {each["category_id"] for each in objects}],
        }
        truth.createIndex()
        scores = COCOeval(truth, truth.loadRes(results), "bbox")
        scores.evaluate()
        scores.accumulate()
        scores.summarize()
    return {"ap50": scores.stats[1], "ap": scores.stats[0], "ms_per_image": 1e3 * seconds / len(files)}


def main(peer: str, folder: str, seconds: str = "0") -> None:
    random.seed(0)
    np.random.seed(0)
    torch.manual_seed(0)
    torch.set_num_threads(len(os.sched_getaffinity(0)))
    train, test = (sorted(Path(folder, "images", split).iterdir()) for split in ("train", "test"))
    figures = time_whole(test) if peer == "whole" else score_fcos(train_fcos(train, float(seconds)), test)
    print(json.dumps({"peer": peer} | {name: round(float(value), 3) for name, value in figures.items()}))


if __name__ == "__main__":
    if len(sys.argv) != {"whole": 3, "fcos": 4}.get(sys.argv[1] if sys.argv[1:] else ""):
        sys.exit(__doc__)
    main(*sys.argv[1:])
