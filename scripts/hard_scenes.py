"""Tracks three scenes that no weights were trained on: a car that drives out, a cut, and a bottle among its twins.

    python scripts/hard_scenes.py CLIPS OTB COMMAND...        (needs ffmpeg)

CLIPS has car-detection.mp4 and bottle-detection.mp4 of intel-iot-devkit/sample-videos, and OTB has Crossing and Girl.
COMMAND is the start of a call, such as `foveate track pretrained`.
"""

import csv
import subprocess
import sys
import tempfile
from pathlib import Path
from statistics import mean

from tracking_cases import TRUTH, read_boxes

# From this frame on, nothing of the car shows.
CAR_IS_GONE = 110
# Our bottle never comes further right than this, and the other two never further left.
BOTTLE_BORDER = 200


def track(command: list[str], *arguments: str | Path) -> list[dict[str, str]]:
    call = [*command, *arguments, "--csv=-", "--device=cpu"]
    return list(csv.DictReader(subprocess.run(call, check=True, capture_output=True, text=True).stdout.splitlines()))


def extract(source: Path, filters: str, pattern: Path, first: int = 1) -> None:
    options = ["-vf", filters, "-fps_mode", "passthrough", "-q:v", "2", "-start_number", str(first)]
    subprocess.run(["ffmpeg", "-v", "error", "-i", source, *options, pattern], check=True)


def lost_share(rows: list[dict[str, str]], first: int) -> str:
    return f"{mean(int(row['lost']) for row in rows if int(row['frame']) >= first):.1%}"


def main(clips: Path, otb: Path, command: list[str]) -> None:
    car = track(command, clips / "car-detection.mp4", "--start=81", "--box=272,72,164,260")
    print("Lost after the car has left:", lost_share(car, CAR_IS_GONE))
    with tempfile.TemporaryDirectory() as folder:
        before = read_boxes(otb / "Crossing" / TRUTH)
        for name, first in [("Crossing", 1), ("Girl", len(before) + 1)]:
            extract(otb / name / "img/%04d.jpg", "scale=360:240", Path(folder) / "%04d.jpg", first)
        rows = track(command, folder, f"--box={','.join(map(str, before[0]))}")
        print("Lost after the cut:", lost_share(rows, len(before) + 1))
    with tempfile.TemporaryDirectory() as folder:
        extract(clips / "bottle-detection.mp4", "framestep=3", Path(folder) / "%04d.jpg")
        claims = [row for row in track(command, folder, "--box=57,108,66,205") if row["lost"] == "0"]
        wrong = [row["frame"] for row in claims if float(row["x"]) + float(row["w"]) / 2 > BOTTLE_BORDER]
        print(f"Claims of another bottle: {len(wrong)} of {len(claims)}", *(f"from frame {at} on" for at in wrong[:1]))


if __name__ == "__main__":
    if len(sys.argv) < 5:
        sys.exit(__doc__)
    main(Path(sys.argv[1]), Path(sys.argv[2]), sys.argv[3:])
