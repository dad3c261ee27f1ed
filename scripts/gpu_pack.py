"""Packs all that `gpu.sh run` needs into one archive. It needs micromamba and the model hub."""

import argparse
import gzip
import shutil
import struct
import subprocess
import sys
import tempfile
from pathlib import Path

from huggingface_hub import snapshot_download
from PIL import Image

REPOSITORY = Path(__file__).resolve().parent.parent
NAME = "foveate-gpu"
MAX_MIB = 50
ENCODER = "timm/mobilenetv3_large_100.ra_in1k"
SCRIPTS = ["scripts/gpu.sh", "scripts/against_cpu.py", "scripts/against_peers.py"]
PEERS = ["experiments/peers/torch_peer.py", "experiments/peers/jax_peer.py"]
# The Vulkan loader, and the libraries without which NVIDIA's driver does not start.
PACKAGES = ["libvulkan-loader", "libegl", "xorg-libxext"]
LIBRARIES = ["vulkan", "EGL", "GLdispatch", "X11", "Xext", "xcb", "Xau", "Xdmcp"]
# The preset holds 5,000 of the training digits out for validation.
DIGITS = {"train": 15_000, "t10k": 2_000}
PHOTOS_PER_CLASS = {"train": 40, "test": 10}
PHOTO_SIDE = 256


def copy_libraries(to: Path) -> None:
    with tempfile.TemporaryDirectory() as folder:
        prefix = Path(folder, "packages")
        create = ["micromamba", "create", "--yes", "--quiet", "--channel=conda-forge", f"--prefix={prefix}"]
        subprocess.run([*create, *PACKAGES], check=True)
        to.mkdir()
        for name in LIBRARIES:
            shutil.copy(next(prefix.glob(f"lib/lib{name}.so.?")), to)


def copy_digits(source: Path, to: Path) -> None:
    """Without gzip, since xz does better."""
    to.mkdir(parents=True)
    for split, count in DIGITS.items():
        for name, header, size in [("images-idx3-ubyte", 16, 28 * 28), ("labels-idx1-ubyte", 8, 1)]:
            data = gzip.decompress((source / f"{split}-{name}.gz").read_bytes())
            (to / f"{split}-{name}").write_bytes(data[:4] + struct.pack(">I", count) + data[8 : header + count * size])


def copy_photos(source: Path, to: Path) -> None:
    for split, count in PHOTOS_PER_CLASS.items():
        for label in sorted((source / split).iterdir()):
            (to / split / label.name).mkdir(parents=True)
            for file in sorted(label.iterdir())[:count]:
                photo = Image.open(file).convert("RGB")
                photo.thumbnail((PHOTO_SIDE, PHOTO_SIDE))
                photo.save(to / split / label.name / f"{file.stem}.jpg")


def copy_encoder(hub: Path) -> None:
    snapshot = Path(snapshot_download(ENCODER, allow_patterns=["config.json", "model.safetensors"]))
    model = snapshot.parent.parent
    for part in [snapshot, model / "refs"]:
        shutil.copytree(part, hub / part.relative_to(model.parent))


def pack(options: argparse.Namespace, root: Path) -> None:
    for script in SCRIPTS + PEERS:
        (root / script).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(REPOSITORY / script, root / script)
    subprocess.run(["strip", "-o", root / "foveate", options.foveate], check=True)
    copy_libraries(root / "lib")
    copy_digits(options.mnist, root / "data" / "mnist")
    copy_photos(options.photos, root / "data" / "photos")
    shutil.copytree(options.video, root / "data" / "video")
    copy_encoder(root / "hub")
    # The filter for x86 code saves a tenth of the binary.
    compress = "--use-compress-program=xz --x86 --lzma2=preset=9 --threads=1"
    tar = ["tar", "--create", "--mode=u+w", "--owner=0", "--group=0", compress]
    subprocess.run([*tar, "--file", options.out, "--directory", root.parent, NAME], check=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(prog="gpu.sh pack", description=__doc__)
    parser.add_argument("foveate", type=Path)
    parser.add_argument("--mnist", type=Path, required=True, help="the folder of its four gzip files")
    parser.add_argument("--photos", type=Path, required=True, help="train/ and test/, with a folder for each class")
    parser.add_argument("--video", type=Path, required=True, help="a short OTB sequence, such as Crossing")
    parser.add_argument("--out", type=Path, default=Path(f"{NAME}.tar.xz"))
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as parent:
        pack(arguments, Path(parent, NAME))
    mib = arguments.out.stat().st_size / 2**20
    print(f"{arguments.out}: {mib:.1f} MiB")
    if mib >= MAX_MIB:
        sys.exit(f"error: {arguments.out} is not under {MAX_MIB} MiB: take a shorter video, or fewer classes")
