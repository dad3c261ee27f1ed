"""Times `solve` on grid worlds of 36,000 and 360,000 states, with the reading of the file and the report.

python scripts/solve_scaling.py FOVEATE
"""

import json
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

SHAPES = [(180, 200), (600, 600)]
MOVES = [(-1, 0), (0, 1), (1, 0), (0, -1)]
ROUNDS = 5


def write_grid(file: Path, rows: int, columns: int, slip: float) -> None:
    """Each step costs 1, and the last cell ends the episode. A move slips to either side, in all with `slip`."""
    outcomes = [(turn, chance) for turn, chance in [(0, 1 - slip), (1, slip / 2), (3, slip / 2)] if chance > 0]
    transitions = []
    for state in range(rows * columns - 1):
        row, column = divmod(state, columns)
        for action in range(len(MOVES)):
            for turn, chance in outcomes:
                down, right = MOVES[(action + turn) % len(MOVES)]
                to = min(max(row + down, 0), rows - 1) * columns + min(max(column + right, 0), columns - 1)
                transitions.append({"from": state, "action": action, "to": to, "probability": chance, "reward": -1})
    file.write_text(json.dumps({"gamma": 0.99, "start": 0, "transitions": transitions}))


def seconds(file: Path, method: str) -> float:
    start = time.perf_counter()
    solve = [sys.argv[1], "solve", str(file), "--method", method, "--out", str(file.parent)]
    subprocess.run(solve, check=True, stdout=subprocess.DEVNULL)
    return time.perf_counter() - start


def main() -> None:
    print("| Slip | Method | 36,000 states | 360,000 states | Ratio |\n|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        files = [Path(folder, f"{rows}.json") for rows, _ in SHAPES]
        for slip in [0, 0.2]:
            for file, shape in zip(files, SHAPES, strict=True):
                write_grid(file, *shape, slip)
            for method in ["value-iteration", "policy-iteration"]:
                rounds = [[seconds(file, method) for file in files] for _ in range(ROUNDS)]
                small, large = map(statistics.median, zip(*rounds, strict=True))
                print(f"| {slip} | `{method}` | {small:.2f} s | {large:.2f} s | {large / small:.1f} |", flush=True)


if __name__ == "__main__":
    main()
