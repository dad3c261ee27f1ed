"""What a user would do instead of `foveate train photos`: a linear layer on a frozen pretrained network.

    python transfer_peer.py FOLDER [MODEL:SIDE]...        (needs torch and timm; FOLDER has train/ and test/)

A MODEL with a slash is one of transformers', such as facebook/dinov2-small, whose class token is read.
Whole images are squeezed to SIDE. Classes weigh the same, and the penalty is chosen by five-fold validation.
"""

import json
import sys
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import timm
import torch
from PIL import Image
from torch.nn.functional import cross_entropy
from torch.utils.flop_counter import FlopCounterMode

MEAN, STD = torch.tensor([0.485, 0.456, 0.406]), torch.tensor([0.229, 0.224, 0.225])

Encoder = Callable[[torch.Tensor], torch.Tensor]


def encoder(name: str) -> Encoder:
    if "/" not in name:
        return timm.create_model(name, pretrained=True, num_classes=0).eval()
    from transformers import AutoModel

    # The counter of multiply-adds does not see into the CPU's fused attention.
    model = AutoModel.from_pretrained(name, attn_implementation="eager").eval()
    return lambda images: model(images).pooler_output


@torch.no_grad()
def features(model: Encoder, files: list[Path], side: int) -> torch.Tensor:
    def load(file: Path) -> torch.Tensor:
        pixels = np.array(Image.open(file).convert("RGB").resize((side, side), Image.Resampling.BILINEAR))
        return ((torch.from_numpy(pixels) / 255 - MEAN) / STD).permute(2, 0, 1)

    return torch.cat(
        [model(torch.stack([load(file) for file in files[at : at + 16]])) for at in range(0, len(files), 16)]
    )


def fit(x: torch.Tensor, y: torch.Tensor, classes: int, penalty: float) -> torch.nn.Linear:
    layer, weight = torch.nn.Linear(x.shape[1], classes), 1 / y.bincount(minlength=classes).clamp(min=1)
    optimizer = torch.optim.LBFGS(layer.parameters(), max_iter=60, line_search_fn="strong_wolfe")

    def loss() -> torch.Tensor:
        optimizer.zero_grad()
        value = cross_entropy(layer(x), y, weight) + penalty * layer.weight.square().sum()
        value.backward()
        return value

    optimizer.step(loss)
    return layer


def balanced(guess: torch.Tensor, y: torch.Tensor) -> float:
    return float(np.mean([(guess[y == label] == label).float().mean() for label in y.unique()]))


def validated(x: torch.Tensor, y: torch.Tensor, classes: int, penalty: float) -> float:
    folds = [torch.arange(len(y)) * 7919 % 5 == k for k in range(5)]
    return sum(balanced(fit(x[~held], y[~held], classes, penalty)(x[held]).argmax(1), y[held]) for held in folds)


def measure(root: Path, name: str, side: int) -> dict[str, float]:
    names = sorted(folder.name for folder in (root / "train").iterdir())
    train, test = (sorted((root / split).glob("*/*")) for split in ("train", "test"))
    y, y_test = (torch.tensor([names.index(file.parent.name) for file in files]) for files in (train, test))
    model = encoder(name)
    with FlopCounterMode(display=False) as counter:
        features(model, train[:1], side)
    x, start = features(model, train, side), time.perf_counter()
    x_test = features(model, test, side)
    ms_per_image = 1e3 * (time.perf_counter() - start) / len(test)

    mean, std = x.mean(0), x.std(0) + 1e-3
    x, x_test = (x - mean) / std, (x_test - mean) / std
    penalty = max([1e-3, 1e-2, 1e-1], key=lambda penalty: validated(x, y, len(names), penalty))
    guess = fit(x, y, len(names), penalty)(x_test).argmax(1)
    figures = {"accuracy": float((guess == y_test).float().mean()), "balanced": balanced(guess, y_test)}
    return figures | {"gmacs": counter.get_total_flops() / 2e9, "ms_per_image": ms_per_image}


torch.manual_seed(0)
for job in sys.argv[2:] or ["resnet18.a1_in1k:224"]:
    name, side = job.split(":")
    figures = {key: round(value, 3) for key, value in measure(Path(sys.argv[1]), name, int(side)).items()}
    print(json.dumps({"set": Path(sys.argv[1]).name, "model": job} | figures), flush=True)
