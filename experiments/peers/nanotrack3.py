"""NanoTrack v3 on ONNX Runtime, with the interface of OpenCV's trackers, which cannot load it.

The sizes and the three rates are those of its makers' configv3.yaml, in HonglinChu/SiamTrackers.
"""

from pathlib import Path
from typing import Any

import cv2
import numpy as np
import onnx
import onnxruntime

TEMPLATE = 127
SEARCH = 255
CELLS = 15
STRIDE = 16
WINDOW_SHARE = 0.455
SHAPE_PENALTY = 0.138
SIZE_RATE = 0.348
MIN_SIDE = 10

HANN = np.outer(np.hanning(CELLS), np.hanning(CELLS))
# The x and the y of each cell, from the middle of the search region.
CELL_OFFSETS = (np.mgrid[:CELLS, :CELLS][::-1] - CELLS // 2) * STRIDE


def context_side(size: Any) -> Any:
    """The side of a box with its margin. The first axis has the width and the height."""
    return np.sqrt((size + size.mean(0)).prod(0))


def of_any_size(file: Path) -> onnxruntime.InferenceSession:
    """The backbone was exported for search regions, and must read the template too."""
    model = onnx.load(file)
    del model.graph.value_info[:]
    for tensor in (model.graph.input[0], model.graph.output[0]):
        for axis in tensor.type.tensor_type.shape.dim[2:]:
            axis.dim_param = tensor.name
    return onnxruntime.InferenceSession(model.SerializeToString())


class NanoTrack3:
    def __init__(self, models: Path) -> None:
        self.backbone_file = models / "nanotrack_backbone.onnx"
        # Two sessions whose idle threads spin would starve each other.
        options = onnxruntime.SessionOptions()
        options.add_session_config_entry("session.force_spinning_stop", "1")
        self.backbone = onnxruntime.InferenceSession(self.backbone_file, options)
        self.head = onnxruntime.InferenceSession(models / "nanotrack_head.onnx", options)
        self.template_backbone = of_any_size(self.backbone_file)

    def init(self, frame: Any, box: tuple[float, ...]) -> None:
        self.size = np.array(box[2:], float)
        self.centre = np.array(box[:2]) + self.size / 2
        self.padding = cv2.mean(frame)
        [self.template] = self.template_backbone.run(None, {"input": self.crop(frame, TEMPLATE)})

    def crop(self, frame: Any, side: int) -> Any:
        scale = TEMPLATE / context_side(self.size)
        to_crop = np.column_stack([scale * np.eye(2), (side - 1) / 2 - scale * (self.centre - 0.5)])
        pixels = cv2.warpAffine(frame, to_crop, (side, side), borderValue=self.padding)
        return cv2.dnn.blobFromImage(pixels)

    def update(self, frame: Any) -> tuple[bool, tuple[float, ...]]:
        [features] = self.backbone.run(None, {"input": self.crop(frame, SEARCH)})
        [logits], [reach] = self.head.run(None, {"input1": self.template, "input2": features})
        pixel = context_side(self.size) / TEMPLATE
        sizes, steps = (reach[:2] + reach[2:]) * pixel, (CELL_OFFSETS + (reach[2:] - reach[:2]) / 2) * pixel
        zoom = np.log(context_side(sizes) / context_side(self.size))
        stretch = np.log(sizes[0] / sizes[1] * self.size[1] / self.size[0])
        penalty = SHAPE_PENALTY * np.expm1(abs(zoom) + abs(stretch))
        scores = np.exp(-penalty) / (1 + np.exp(logits[0] - logits[1]))
        row, column = divmod(int((scores + WINDOW_SHARE * (HANN - scores)).argmax()), CELLS)

        bounds = frame.shape[1::-1]
        self.centre = np.clip(self.centre + steps[:, row, column], 0, bounds)
        self.size += SIZE_RATE * scores[row, column] * (sizes[:, row, column] - self.size)
        self.size = np.clip(self.size, MIN_SIDE, bounds)
        return True, (*(self.centre - self.size / 2), *self.size)
