"""Lays out the tracker's validation cases, each as an OTB sequence of links.

    python scripts/tracking_cases.py VIDEOS SEQUENCES OUT

VIDEOS has the labelled videos in `train` and `val`. SEQUENCES has those with several objects in `many`, in
MOTChallenge's layout, and those with absences in `long`. It writes OUT/KIND/SOURCE/CASE:

- `videos`: each validation video forwards, backwards, at a third of its rate, and from two later starts.
- `objects`: each validation object of SEQUENCES, from its first frame in clear view until 40 frames after its last.

The objects in the training halves of SEQUENCES are added to VIDEOS/train.
"""

import math
import re
import sys
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path

TRUTH = "groundtruth_rect.txt"
# The share of each video, from its start, that is for training. One that is not named is for the test.
TRAINING_SHARES = {"MOT16-09": 0.5, "flies": 0.5, "PETS09-S2L1": 0.0}
FRAMES_TO_ENTER = 8
FRAMES_AFTER = 40
MAX_COVER = 0.1

Box = tuple[float, ...]
ABSENT: Box = (math.nan,) * 4
Case = list[tuple[Path, Box]]


def read_boxes(file: Path) -> list[Box]:
    return [tuple(map(float, re.split(r"[,\s]+", row.strip()))) for row in file.read_text().strip().splitlines()]


def is_present(box: Box) -> bool:
    return box[2] > 0 and box[3] > 0


def shared_area(a: Box, b: Box) -> float:
    return math.prod(max(0, min(a[i] + a[i + 2], b[i] + b[i + 2]) - max(a[i], b[i])) for i in (0, 1))


def read_case(folder: Path) -> Case:
    return list(zip(sorted(folder.glob("img/*.jpg")), read_boxes(folder / TRUTH), strict=False))


def write_case(case: Case, folder: Path) -> None:
    case = case[next(index for index, (_, box) in enumerate(case) if is_present(box)) :]
    (folder / "img").mkdir(parents=True)
    for number, (frame, _) in enumerate(case, 1):
        (folder / "img" / f"{number:04}.jpg").symlink_to(frame.resolve())
    (folder / TRUTH).write_text("".join(",".join(f"{value:g}" for value in box) + "\n" for _, box in case))


def variants(case: Case) -> dict[str, Case]:
    third = len(case) // 3
    return {
        "forwards": case,
        "backwards": case[::-1],
        "thinned": case[::3],
        "second-third": case[third : 2 * third],
        "last-third": case[2 * third :],
    }


def objects(video: Path, part: Sequence[int]) -> Iterator[tuple[int, Case]]:
    """Each object that comes into clear view in a `part` of the frames, which count from 1."""
    frames = sorted(video.glob("img1/*.jpg"))
    tracks: dict[int, dict[int, Box]] = defaultdict(dict)
    counted = set()
    for frame, number, x, y, w, h, counts, *_ in read_boxes(video / "gt/gt.txt"):
        tracks[int(number)][int(frame)] = (x, y, w, h)
        counted |= {int(number)} if counts else set()

    def is_clear(track: dict[int, Box], frame: int) -> bool:
        box = track[frame]
        others = (other[frame] for other in tracks.values() if other is not track and frame in other)
        in_front = (other for other in others if other[1] + other[3] > box[1] + box[3])
        has_entered = 1 in track or frame >= min(track) + FRAMES_TO_ENTER
        return has_entered and all(shared_area(box, other) < MAX_COVER * box[2] * box[3] for other in in_front)

    for number in sorted(counted):
        track = tracks[number]
        first = next((frame for frame in part[:-1] if frame in track and is_clear(track, frame)), None)
        if first is not None and first < max(track):
            last = min(max(track) + FRAMES_AFTER, part[-1])
            yield number, [(frames[frame - 1], track.get(frame, ABSENT)) for frame in range(first, last + 1)]


def main(videos: Path, sequences: Path, out: Path) -> None:
    for video in sorted((videos / "val").iterdir()):
        # The parts of one video, such as group1_1 and group1_3, are one source.
        source = video.name.split("_")[0]
        for name, case in variants(read_case(video)).items():
            write_case(case, out / "videos" / source / f"{video.name}-{name}")
    for video in sorted((sequences / "long").iterdir()):
        write_case(read_case(video), out / "objects" / video.name / video.name)
    for name, share in TRAINING_SHARES.items():
        video = sequences / "many" / name
        frames = range(1, len(list(video.glob("img1/*.jpg"))) + 1)
        cut = int(share * len(frames))
        for folder, part in [(videos / "train", frames[:cut]), (out / "objects" / name, frames[cut:])]:
            for number, case in objects(video, part):
                write_case(case, folder / f"{name}-{number}")


if __name__ == "__main__":
    if len(sys.argv) != 4:
        sys.exit(__doc__)
    main(*map(Path, sys.argv[1:]))
