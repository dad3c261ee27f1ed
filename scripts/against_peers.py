"""Times foveate beside PyTorch and JAX, and prints a Markdown table.

    python scripts/against_peers.py FOVEATE cpu|gpu [--rounds N] [WORKLOAD:BATCH...]

The contenders take turns, and a speed-up is the median of the rounds' ratios, so that a noisy
machine favours nobody.
"""

import argparse
import importlib.util
import json
import subprocess
import sys
from collections import defaultdict
from pathlib import Path
from statistics import median

PEERS = Path(__file__).resolve().parent.parent / "experiments" / "peers"

Times = dict[tuple[str, str], float]


def output(*command: str | Path) -> str:
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


def one_round(foveate: str, gpu: bool, jobs: list[str]) -> Times:
    """Milliseconds per update, by job and contender. Our first device comes first."""
    rows = []
    for device in ["wgpu"] if gpu else ["flex", "ndarray"]:
        reply = json.loads(output(foveate, "bench", "--json", "--device", device, *jobs))
        rows += [row | {"peer": f"foveate {device}"} for row in reply["rows"]]
    lines = output(sys.executable, PEERS / "torch_peer.py", "cuda" if gpu else "cpu", *jobs)
    batches = [job.removeprefix("track:") for job in jobs if job.startswith("track:")]
    if batches and importlib.util.find_spec("optax"):
        lines += output(sys.executable, PEERS / "jax_peer.py", *batches)
    rows += [json.loads(line) for line in lines.splitlines()]
    return {(f"{row['workload']}:{row['batch']}", row["peer"]): row["ms_per_update"] for row in rows}


def table(rounds: list[Times], jobs: list[str]) -> str:
    contenders = list(dict.fromkeys(name for _, name in rounds[0]))
    cells: dict[tuple[str, str], str] = defaultdict(lambda: "not measured")
    for job, name in rounds[0]:
        ratio = median(times[job, name] / times[job, contenders[0]] for times in rounds)
        cells[job, name] = f"{median(times[job, name] for times in rounds):.1f} ms ({ratio:.2f}×)"
    rows = [["workload", *contenders], ["---"] * (1 + len(contenders))]
    rows += [[job, *(cells[job, name] for name in contenders)] for job in jobs]
    return "\n".join(f"| {' | '.join(row)} |" for row in rows)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("foveate")
    parser.add_argument("device", choices=["cpu", "gpu"])
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("jobs", nargs="*", default=["track:8", "track:128", "digits:128", "dqn:32"])
    options = parser.parse_intermixed_args()
    rounds = [one_round(options.foveate, options.device == "gpu", options.jobs) for _ in range(options.rounds)]
    print(table(rounds, options.jobs))
