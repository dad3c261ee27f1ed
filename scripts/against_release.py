"""Times foveate beside an earlier build on the CPU, and gives its share of the rate of NumPy's matrix product.

    python scripts/against_release.py FOVEATE EARLIER [--rounds N]

The three take turns, and each figure is the median of the rounds' own.
"""

import argparse
import json
import subprocess
import timeit
from statistics import median

import numpy as np

# Of one update, forwards and backwards, in billions.
MULTIPLY_ADDS = {"track:128": 5.52, "digits:128": 0.54, "dqn:32": 1.09}
SIDE = 2048


def seconds(foveate: str, job: str) -> float:
    reply = subprocess.run([foveate, "bench", job, "--json", "--device=flex"], capture_output=True, check=True).stdout
    return json.loads(reply)["rows"][0]["ms_per_update"] / 1e3


def matrix_rate() -> float:
    """In billions of multiply-adds a second."""
    square = np.ones((SIDE, SIDE), np.float32)
    return SIDE**3 / 1e9 / median(timeit.repeat(lambda: square @ square, number=1, repeat=5))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("foveate")
    parser.add_argument("earlier")
    parser.add_argument("--rounds", type=int, default=15)
    options = parser.parse_args()
    print("| Workload | Speed-up | Its quartiles | Matrix rate | Share of that |\n|---|---|---|---|---|")
    for job, work in MULTIPLY_ADDS.items():
        rounds = [
            (seconds(options.earlier, job), seconds(options.foveate, job), matrix_rate()) for _ in range(options.rounds)
        ]
        before, now, rate = np.transpose(rounds)
        low, middle, high = np.quantile(before / now, [0.25, 0.5, 0.75])
        share = median(work / now / rate)
        print(f"| {job} | {middle:.2f}× | {low:.2f} to {high:.2f} | {median(rate):.0f} G | {share:.0%} |", flush=True)
