"""Generates the videos, images and runs that the jobs read. A large input has nine or ten times a small one's size."""

from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
from timing import quoted, run

FFMPEG = "ffmpeg -v error -nostdin"
FRAMES = 150
SAMPLE_HEIGHT = 360
# The first boxes of `foveate sample`.
KOI = [(68, 174, 67, 85), (500, 151, 59, 77), (359, 236, 65, 57)]


def boxes(height: int) -> list[tuple[int, ...]]:
    return [tuple(value * height // SAMPLE_HEIGHT for value in box) for box in KOI]


def box_flags(height: int, count: int = 1) -> str:
    return " ".join(f"--box={','.join(map(str, box))}" for box in boxes(height)[:count])


def photograph(width: int, has_disc: bool, seed: int) -> np.ndarray:
    """Clouds under grain, of which one class has a small disc."""
    rng, size = np.random.default_rng(seed), (width, width * 3 // 4)
    clouds = cv2.resize(rng.integers(0, 240, (9, 12, 3), np.uint8), size, interpolation=cv2.INTER_CUBIC)
    image = cv2.add(clouds, rng.integers(0, 16, clouds.shape, np.uint8))
    if has_disc:
        cv2.circle(image, (rng.uniform(0.1, 0.9, 2) * size).astype(int).tolist(), width // 25, (255, 255, 255), -1)
    return image


@dataclass(frozen=True)
class Inputs:
    program: Path
    folder: Path
    is_large: bool

    @property
    def foveate(self) -> str:
        return f"{quoted(self.program)} --device=cpu"

    def pick(self, small: int, large: int) -> int:
        return large if self.is_large else small

    def made(self, name: str, line: str) -> Path:
        """The file or folder that a line of the shell writes as `$OUT`."""
        path = self.folder / name
        if not path.exists():
            self.folder.mkdir(parents=True, exist_ok=True)
            run(f"OUT={quoted(Path(name))}; {line}; mv $OUT {quoted(path)}")
        return path

    def video(self, height: int) -> Path:
        """The sample clip under grain, which costs a decoder what a camera's noise does."""
        sample = quoted(self.made("sample.mp4", f"{self.foveate} sample"))
        filters = f"scale=-2:{height},noise=alls=6:allf=t"
        encode = f"{FFMPEG} -i {sample} -frames:v {FRAMES} -vf {filters} -preset veryfast $OUT"
        return self.made(f"{height}p-{FRAMES}.mp4", encode)

    def long_video(self, minutes: int) -> Path:
        loops = minutes * 60 * 30 // FRAMES - 1
        loop = f"{FFMPEG} -stream_loop {loops} -i {quoted(self.video(1080))} -c copy $OUT"
        return self.made(f"{minutes}-minutes.mp4", loop)

    def frame_folder(self, frames: int) -> Path:
        first = f"mkdir $OUT; {FFMPEG} -i {quoted(self.video(1080))} -frames:v 1 -q:v 2 $OUT/1.jpg"
        links = f"for number in $(seq 2 {frames}); do ln $OUT/1.jpg $OUT/$number.jpg; done"
        return self.made(f"{frames}-frames", f"{first}; {links}")

    def tracks(self, height: int) -> Path:
        track = f"{self.foveate} track builtin {quoted(self.video(height))} {box_flags(height, len(KOI))} --csv $OUT"
        return self.made(f"{height}p.csv", track)

    def photographs(self, width: int, count: int) -> Path:
        folder = self.folder / f"photographs-{width}-{count}"
        for seed in range(count):
            file = folder / ["plain", "disc"][seed % 2] / f"{seed}.jpg"
            if not file.exists():
                file.parent.mkdir(parents=True, exist_ok=True)
                cv2.imwrite(str(file), photograph(width, bool(seed % 2), seed))
        return folder

    def trained(self, name: str, arguments: str) -> Path:
        return self.made(f"{name}-run", f"{self.foveate} train {arguments} --out $OUT")

    def classifier(self) -> Path:
        folder = quoted(self.photographs(640, 120))
        return self.trained("photos", f"photos --set env.folder={folder} --set train.episodes=800")

    def detector(self) -> Path:
        frames = f"{quoted(self.video(SAMPLE_HEIGHT))} {quoted(self.tracks(SAMPLE_HEIGHT))}"
        folder = quoted(self.made("koi", f"{self.foveate} dataset {frames} --format yolo --out $OUT"))
        return self.trained("detect", f"detect --set env.folder={folder} --set train.episodes=1200")
