"""Scores tracking from key frames, as a simulated user gives them. Prints a table, and plots AUC against boxes.

    python scripts/simulated_user.py FOVEATE RUN OUT SEQUENCE...        (needs NumPy and matplotlib)

The user gives the first box. Each further one is the true box at the `frame` of the first span in `review`, or
without one in the middle of the longest gap. Beside that are as many evenly spaced boxes, tracked and interpolated.
Figures that OUT already holds are kept, and the plot is OUT/key-frames.svg.
"""

import json
import math
import subprocess
import sys
import tempfile
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
from numpy.typing import NDArray
from tracking_cases import TRUTH, read_boxes

# Boxes for every 100 frames or part of them. At 0 there is the first box alone.
RATES = [0, 0.5, 1, 2]
WAYS = ["Where `review` says", "Evenly spaced", "Evenly spaced, with the last frame", "Those, interpolated"]

Boxes = NDArray[np.float64]


def auc(boxes: Boxes, truth: Boxes) -> float:
    ends = np.minimum(boxes[:, :2] + boxes[:, 2:], truth[:, :2] + truth[:, 2:])
    shared = (ends - np.maximum(boxes[:, :2], truth[:, :2])).clip(0).prod(1)
    overlap = shared / (boxes[:, 2:].prod(1) + truth[:, 2:].prod(1) - shared)
    return float((overlap[is_present(truth), None] > np.linspace(0, 1, 21)).mean())


def is_present(truth: Boxes) -> NDArray[np.bool_]:
    return (truth[:, 2] > 0) & (truth[:, 3] > 0)


def middle_of_longest_gap(keys: list[int], length: int) -> int:
    ends = [0, *sorted(keys), length + 1]
    longest = int(np.diff(ends).argmax())
    return (ends[longest] + ends[longest + 1]) // 2


def interpolated(keys: list[int], truth: Boxes) -> Boxes:
    given = np.array([key - 1 for key in keys if is_present(truth)[key - 1]])
    return np.stack([np.interp(range(len(truth)), given, column[given]) for column in truth.T], 1)


def measure(command: list[str], sequence: Path, folder: Path) -> list[list[float]]:
    """The AUC of each way at each rate."""
    truth = np.array(read_boxes(sequence / TRUTH))
    length, prompts, out = len(truth), folder / "prompts.csv", folder / "boxes.txt"

    def track(keys: list[int]) -> tuple[float, int]:
        """The AUC, and the frame that the user turns to next."""
        cells = {key: ",".join(map(str, truth[key - 1])) if is_present(truth)[key - 1] else ",,," for key in keys}
        prompts.write_text("frame,id,label,x,y,w,h\n" + "".join(f"{key},1,,{box}\n" for key, box in cells.items()))
        options = ["--prompts", str(prompts), "--out", str(out), f"--end={length}", "--device=cpu", "--json"]
        reply = subprocess.run([*command, sequence, *options], check=True, capture_output=True).stdout
        review = json.loads(reply)["review"]
        return auc(np.array(read_boxes(out)), truth), review[0]["frame"] if review else middle_of_longest_gap(
            keys, length
        )

    counts = [max(1, math.ceil(rate * length / 100)) for rate in RATES]
    keys, reviewed = [1], []
    for _ in range(counts[-1]):
        score, frame = track(keys)
        reviewed.append(score)
        keys.append(frame)
    rows = []
    for count in counts:
        even = [1 + step * length // count for step in range(count)]
        to_last = [round(key) for key in np.linspace(1, length, count)]
        tracked = [reviewed[0] if count == 1 else track(keys)[0] for keys in (even, to_last)]
        rows.append([reviewed[count - 1], *tracked, auc(interpolated(to_last, truth), truth)])
    return rows


def main(foveate: str, run: str, out: Path, sequences: list[Path]) -> None:
    out.mkdir(parents=True, exist_ok=True)
    files = [out / f"{sequence.name}.json" for sequence in sequences]
    for sequence, file in zip(sequences, files, strict=True):
        if not file.exists():
            with tempfile.TemporaryDirectory() as folder:
                file.write_text(json.dumps(measure([foveate, "track", run], sequence, Path(folder))))
    scores = np.array([json.loads(file.read_text()) for file in files])

    plt.rcParams["svg.fonttype"] = "none"
    figure, axes = plt.subplots(figsize=(6.5, 3.6), layout="constrained")
    print(f"| Boxes for 100 frames | {' | '.join(map(str, RATES))} |\n|---{'|---' * len(RATES)}|")
    for way, means in zip(WAYS, scores.mean(0).T, strict=True):
        print(f"| {way} | {' | '.join(f'{mean:.3f}' for mean in means)} |")
        axes.plot(RATES, means, "o-", label=way.replace("`", ""))
    for other in (1, 2):
        gains = scores[:, RATES.index(1), 0] - scores[:, RATES.index(1), other]
        error = gains.std(ddof=1) / math.sqrt(len(gains))
        print(f"At 1, the review leads '{WAYS[other]}' by {gains.mean():.3f}, with a standard error of {error:.3f}.")
    axes.set(xlabel="boxes given for every 100 frames", ylabel="AUC", title=f"Key frames with {run}")
    axes.set_xticks(RATES, ["the first alone", *map(str, RATES[1:])])
    axes.legend()
    figure.savefig(out / "key-frames.svg", metadata={"Date": None})


if __name__ == "__main__":
    main(sys.argv[1], sys.argv[2], Path(sys.argv[3]), [Path(sequence) for sequence in sys.argv[4:]])
