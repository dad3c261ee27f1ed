"""Holds our encoders against timm's: their features, their multiply-adds and their speed.

    python scripts/against_timm.py ENCODE [--mode plain|wgpu] [--batch N] [--size H W] [MODEL]...

ENCODE is the built example `encode`. The exit status is 1 if a feature is off by more than 1e-4 of its map's scale.
"""

import argparse
import json
import logging
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import timm
import torch
from safetensors.torch import load_file, save_file
from torch.utils.flop_counter import FlopCounterMode

MODELS = [
    "mobilenetv3_small_100.lamb_in1k",
    "mobilenetv4_conv_small.e2400_r224_in1k",
    "mobilenetv3_large_100.ra_in1k",
    "resnet18.a1_in1k",
    "resnet50.a1_in1k",
]
TOLERANCE = 1e-4


def ours(encode: str, name: str, images: torch.Tensor, mode: str | None) -> tuple[dict[str, torch.Tensor], dict]:
    with tempfile.TemporaryDirectory() as folder:
        files = [str(Path(folder, name)) for name in ["images", "features"]]
        save_file({"images": images}, files[0])
        command = [encode, f"timm/{name}", *files, *([mode] if mode else [])]
        figures = json.loads(subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout)
        return load_file(files[1]), figures


@torch.inference_mode()
def theirs(name: str, images: torch.Tensor) -> tuple[dict[str, torch.Tensor], dict]:
    model = timm.create_model(name, pretrained=True, num_classes=0).eval()
    mean, std = (
        torch.tensor(timm.data.resolve_model_data_config(model)[key]).view(1, 3, 1, 1) for key in ["mean", "std"]
    )
    inputs = (images - mean) / std
    maps = timm.create_model(name, pretrained=True, features_only=True).eval()(inputs)
    with FlopCounterMode(display=False) as counter:
        features = {"pooled": model(inputs)} | {f"stride{2 << stage}": map for stage, map in enumerate(maps)}

    # Channels last is PyTorch's faster layout on the CPU.
    model.to(memory_format=torch.channels_last)
    inputs = inputs.contiguous(memory_format=torch.channels_last)
    model(inputs)
    start, passes = time.perf_counter(), 0
    while time.perf_counter() - start < 0.5:
        model(inputs)
        passes += 1
    ms_per_image = 1e3 * (time.perf_counter() - start) / (passes * len(images))
    return features, {"ms_per_image": ms_per_image, "multiply_adds": counter.get_total_flops() // (2 * len(images))}


def main() -> None:
    parser = argparse.ArgumentParser()
    parser.add_argument("encode")
    parser.add_argument("models", nargs="*", default=MODELS)
    parser.add_argument("--mode")
    parser.add_argument("--batch", type=int, default=1)
    parser.add_argument("--size", type=int, nargs=2, default=[224, 224])
    # timm warns of the head that `features_only` drops.
    logging.getLogger("timm").setLevel(logging.ERROR)
    options = parser.parse_intermixed_args()
    images = torch.rand(options.batch, 3, *options.size, generator=torch.Generator().manual_seed(0))

    print("| Model | Multiply-adds | Largest error | foveate, ms an image | timm |\n|---|---|---|---|---|")
    for name in options.models:
        features, figures = ours(options.encode, name, images, options.mode)
        expected, reference = theirs(name, images)
        error = max(float((features[key] - map).abs().max() / map.abs().max()) for key, map in expected.items())
        times = f"{figures['ms_per_image']:.1f} | {reference['ms_per_image']:.1f}"
        print(f"| `{name}` | {figures['multiply_adds'] / 1e9:.2f} G | {error:.0e} | {times} |", flush=True)
        if not error <= TOLERANCE or figures["multiply_adds"] != reference["multiply_adds"]:
            sys.exit(f"error: {name} differs from timm's, which has {reference['multiply_adds']} multiply-adds")


if __name__ == "__main__":
    main()
