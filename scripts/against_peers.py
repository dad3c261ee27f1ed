"""Times foveate beside PyTorch, JAX and ONNX Runtime, and prints a Markdown table, job by job.

    python scripts/against_peers.py FOVEATE cpu|gpu [--rounds N] [JOB...]

A job is what `foveate bench` takes, such as track:128 or "photos --set env.folder=DIR". The peers have no presets.
The contenders take turns, and a speed-up is the median of the rounds' ratios, so that a noisy machine favours nobody.
"""

import argparse
import importlib.util
import json
import shlex
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from statistics import median
from typing import Any

PEERS = Path(__file__).resolve().parent.parent / "experiments" / "peers"
# Each peer's script, the package that it needs, and its workloads.
WORKLOADS = {
    "torch_peer.py": ("torch", ("track:", "digits:", "dqn:", "encoder:")),
    "jax_peer.py": ("optax", ("track:",)),
    "onnx_peer.py": ("onnxruntime", ("encoder:",)),
}

FAILURES: list[str] = []

# What each contender reports of one job.
Rows = dict[str, dict[str, Any]]


def replies(*command: str | Path) -> list[dict[str, Any]]:
    """A contender that fails has no row, and costs the others nothing."""
    result = subprocess.run(command, stdout=subprocess.PIPE, text=True)
    if result.returncode:
        FAILURES.append(shlex.join(map(str, command)))
    return [json.loads(line) for line in result.stdout.splitlines()]


def one_round(foveate: str, gpu: bool, job: list[str]) -> Rows:
    """Our first device comes first."""
    rows: Rows = {}
    for device in ["wgpu", "flex"] if gpu else ["flex", "ndarray"]:
        for reply in replies(foveate, "bench", "--json", "--device", device, *job):
            rows[f"foveate {device}"] = reply["rows"][0]
    for script, (package, workloads) in WORKLOADS.items():
        is_wanted = job[0].startswith(workloads) and not (gpu and package == "onnxruntime")
        if is_wanted and importlib.util.find_spec(package):
            arguments = ["cuda" if gpu else "cpu", job[0]] if package == "torch" else [job[0].partition(":")[2]]
            rows |= {row["peer"]: row for row in replies(sys.executable, PEERS / script, *arguments)}
    return rows


def lines(job: str, rounds: list[Rows]) -> Iterator[str]:
    ours = next(iter(rounds[0]), "")
    for name, row in rounds[0].items():
        pairs = [[rows[key]["ms_per_update"] for key in (name, ours)] for rows in rounds if {name, ours} <= rows.keys()]
        ratio = median(theirs / first for theirs, first in pairs)
        counts = " | ".join(str(row.get(key) or "") for key in ["launches", "replayed", "read_backs"])
        yield f"| {job} | {name} | {median(theirs for theirs, _ in pairs):.2f} ms | {ratio:.2f}× | {counts} |"


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("foveate")
    parser.add_argument("device", choices=["cpu", "gpu"])
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument(
        "jobs", nargs="*", default=["track:8", "track:128", "digits:128", "dqn:32", "encoder:1", "encoder:8"]
    )
    options = parser.parse_intermixed_args()
    print(
        "| workload | contender | update | against the first | launches | replayed | read-backs |\n" + "|---" * 7 + "|"
    )
    for job in map(shlex.split, options.jobs):
        rounds = [one_round(options.foveate, options.device == "gpu", job) for _ in range(options.rounds)]
        for line in lines(job[0], rounds):
            print(line, flush=True)
    sys.exit("\n".join(f"failed: {command}" for command in FAILURES) or None)
