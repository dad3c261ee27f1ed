"""Writes a tiny run of each kind of model, for tests/formats.rs to open in every later release.

    python scripts/write_fixtures.py FOVEATE

The runs go to tests/fixtures/format-N, where N is the format that FOVEATE writes. Existing runs are kept.
"""

import json
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
from PIL import Image
from safetensors.numpy import save_file

FIXTURES = Path(__file__).parents[1] / "tests" / "fixtures"
# A run saves absolute paths. On Linux, this one names the working folder on any machine.
DATA = "/proc/self/cwd/data"
KEPT = [
    "run.json",
    "config.toml",
    "metrics.jsonl",
    "result.json",
    "checkpoint/last.ckpt",
]

COMMON = "train.batch=2 optimizer.lr=0.02 optimizer.warmup=0 eval.episodes=4 eval.validation=2 log.every=2"
WIDTHS = "model.patch_units=3 model.gaze_units=2 model.glimpse_units=3 model.hidden_units=3"
SMALL = f"train.episodes=12 {WIDTHS}"
TRACKER = f"{SMALL} env.max_steps=4 env.width=32 env.height=32 env.size=8 env.speed=1 env.clutter=1"
PPO = "train.steps=40 env.copies=2 env.max_steps=7 ppo.rollout=5 ppo.epochs=1"
# Each run's preset and overrides.
RUNS = {
    "track-ram": f"track {SMALL} model.patch=2 env.max_steps=6",
    "track-burn-adam": f"track-ram {SMALL} model.patch=2 env.max_steps=6 optimizer.builtin=true",
    "track-burn-nesterov": f"track {SMALL} model.patch=2 model.core=rnn optimizer.builtin=true optimizer.rule=nesterov",
    "track-dram": f"track-shapes {TRACKER} env.objects=2 model.patch=4 model.span=3 model.convolutions=[[2,2,2]]",
    "track-filter": f"track-video {TRACKER} model.patch=16 model.span=4 model.convolutions=[[2,2,2]] model.matching=2",
    "video": f"track-builtin train.episodes=12 train.teacher= env.videos={DATA}/video model.patch=32 model.span=12 "
    "model.convolutions=[[2,4,4],[2,3,2]] model.hidden_units=2 model.matching=2",
    "digits-ram": f"mnist {SMALL} model.patch=3 env.glimpses=3",
    "digits-dram": f"mnist-pairs {SMALL} model.patch=3 model.scales=2 model.convolutions=[[2,2,1]] model.context=20 "
    "model.context_convolutions=[[2,3,2]] env.glimpses=2",
    "digits-conv": f"mnist {SMALL} model.kind=conv model.convolutions=[[2,7,7]]",
    "images-fc": f"images {SMALL} model.kind=fc env.canvas=8 env.colour=false env.folder={DATA}/images",
    "images-ram": f"images {SMALL} model.patch=2 env.canvas=8 env.folder={DATA}/images",
    "photos": f"photos train.episodes=12 env.folder={DATA}/images model.encoder={DATA}/resnet18.safetensors "
    "env.canvas=16 env.glimpses=2 model.patch=16 model.glimpse_sizes=[0.5,0.25] model.gaze_units=2 "
    "model.hidden=[2] model.convolutions=[[2,2,2]] model.tuned_stages=1 train.glimpses=2 train.cells=4",
    "photos-one-class": f"photos train.episodes=12 env.folder={DATA}/good model.encoder={DATA}/resnet18.safetensors",
    "detect": f"detect train.episodes=12 env.folder={DATA}/boxes model.encoder={DATA}/resnet18.safetensors "
    "model.hidden_units=2 model.glance=32 model.patch=64 model.span=32 train.crop=32 train.glimpses=2",
    "svhn-dram": f"svhn {SMALL} model.patch=3 model.convolutions=[[2,2,1]] model.context=0",
    "catch-ram": f"catch-ram {SMALL} model.patch=2",
    "dqn-replay": "forage-dqn model.convolutions=[[2,2,1]] model.hidden=[3] env.copies=2 env.max_steps=15 "
    "train.steps=44 dqn.replay=30 dqn.start=20 dqn.every=4 dqn.target_every=4",
    "ppo-retina": f"ppo-retina {WIDTHS} {PPO} model.kind=ram model.patch=2 env.stack=2 env.difference=2 env.resize=12",
    "ppo-whole": f"ppo {PPO} env.game=catch env.resize=8 model.hidden=[2] model.recurrent=true",
}
# These need Gymnasium, so tests/python/test_gym.py opens them.
GYM_RUNS = {"ppo-gym": f"ppo {PPO} env.gym=Pendulum-v1 model.hidden=[2]"}


def write_encoder(file: Path, width: int = 8) -> None:
    """A ResNet whose stem has random edge filters, and whose later stages only blur their responses."""
    stem = np.random.default_rng(0).normal(0, 0.3, (width, 3, 3, 3))
    identity = np.eye(width)[..., None, None]
    weights = {"conv1": stem - stem.mean((2, 3), keepdims=True)}
    for stage in range(1, 5):
        weights[f"layer{stage}.0.conv1"] = identity * np.full((3, 3), 1 / 9)
        weights[f"layer{stage}.0.conv2"] = identity
        weights |= {f"layer{stage}.0.downsample.0": 0.1 * identity} if stage > 1 else {}
    tensors = {f"{name}.weight": weight for name, weight in weights.items()}
    tensors |= {f"{name}.bias": np.full(width, 0.01) for name in weights}
    save_file({name: np.ascontiguousarray(tensor, np.float32) for name, tensor in tensors.items()}, file)


def write_video(folder: Path) -> None:
    """A white square that moves over black."""
    folder.mkdir()
    for time in range(10):
        frame = Image.new("L", (32, 24))
        frame.paste(255, (4 + time, 8, 12 + time, 16))
        frame.save(folder / f"{time}.png")
    (folder / "groundtruth.txt").write_text("".join(f"{5 + time},9,8,8\n" for time in range(10)))


def write_boxes(folder: Path) -> None:
    """A white square on noise, in YOLO's layout."""
    folder.mkdir()
    for number in range(5):
        picture = Image.fromarray(np.random.default_rng(number).integers(0, 99, (6, 8), np.uint8)).resize((64, 48), 0)
        picture.paste(255, (8 * number, 16, 8 * number + 16, 32))
        picture.save(folder / f"{number}.png")
        (folder / f"{number}.txt").write_text(f"0 {(number + 1) / 8} 0.5 0.25 {1 / 3:.6f}\n")


def write(binary: Path, name: str, folder: Path) -> None:
    def foveate(*arguments: str) -> None:
        words = ["foveate", "--device=cpu", f"--data={DATA}", *arguments]
        subprocess.run(words, executable=binary, cwd=folder, check=True)

    preset, *overrides = (RUNS | GYM_RUNS)[name].split()
    foveate("train", preset, f"--out={name}", *(f"--set={key}" for key in COMMON.split() + overrides))
    run = folder / name
    version = json.loads((run / "run.json").read_text())["format"]
    fixture = FIXTURES / (f"gym/format-{version}" if name in GYM_RUNS else f"format-{version}/{name}")
    if fixture.exists():
        return
    (fixture / "checkpoint").mkdir(parents=True)
    for file in [*KEPT, *(events.name for events in run.glob("events.*"))]:
        shutil.copyfile(run / file, fixture / file)
    foveate("resume", name, "--set=train.steps=68" if name.startswith(("dqn", "ppo")) else "--set=train.episodes=24")
    shutil.copyfile(run / "metrics.jsonl", fixture / "resumed.jsonl")


def main() -> None:
    if not (encoder := FIXTURES / "data" / "resnet18.safetensors").exists():
        write_encoder(encoder)
    if not (video := FIXTURES / "data" / "video").exists():
        write_video(video)
    if not (boxes := FIXTURES / "data" / "boxes").exists():
        write_boxes(boxes)
    if not (good := FIXTURES / "data" / "good").exists():
        shutil.copytree(min((FIXTURES / "data" / "images").iterdir()), good / "part")
    with tempfile.TemporaryDirectory() as folder:
        shutil.copytree(FIXTURES / "data", Path(folder, "data"))
        for name in RUNS | GYM_RUNS:
            write(Path(sys.argv[1]).resolve(), name, Path(folder))


if __name__ == "__main__":
    main()
