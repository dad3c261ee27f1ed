"""Times foveate beside PyTorch, JAX and ONNX Runtime, and prints a Markdown table.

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
from collections import defaultdict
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

# What each contender reports of each job.
Rows = dict[tuple[str, str], dict[str, Any]]


def replies(*command: str | Path) -> list[dict[str, Any]]:
    """A contender that fails leaves its cells empty, and costs the others nothing."""
    result = subprocess.run(command, stdout=subprocess.PIPE, text=True)
    if result.returncode:
        FAILURES.append(shlex.join(map(str, command)))
    return [json.loads(line) for line in result.stdout.splitlines()]


def one_round(foveate: str, gpu: bool, jobs: list[list[str]]) -> Rows:
    """Our first device comes first."""
    rows: Rows = {}
    for device in ["wgpu", "flex"] if gpu else ["flex", "ndarray"]:
        for job in jobs:
            for reply in replies(foveate, "bench", "--json", "--device", device, *job):
                rows[job[0], f"foveate {device}"] = reply["rows"][0]
    for script, (package, workloads) in WORKLOADS.items():
        names = [job[0] for job in jobs if job[0].startswith(workloads)]
        if not names or not importlib.util.find_spec(package) or (gpu and package == "onnxruntime"):
            continue
        batches = [name.partition(":")[2] for name in names]
        arguments = ["cuda" if gpu else "cpu", *names] if package == "torch" else batches
        for row in replies(sys.executable, PEERS / script, *arguments):
            rows[f"{row['workload']}:{row['batch']}", row["peer"]] = row
    return rows


def table(rounds: list[Rows]) -> str:
    jobs, contenders = (list(dict.fromkeys(names)) for names in zip(*rounds[0], strict=True))
    cells: dict[tuple[str, str], str] = defaultdict(lambda: "not measured")
    for (job, name), row in rounds[0].items():
        keys = [(job, name), (job, contenders[0])]
        times = [[rows[key]["ms_per_update"] for key in keys] for rows in rounds if rows.keys() >= {*keys}]
        if not times:
            continue
        ratio = median(theirs / ours for theirs, ours in times)
        cells[job, name] = f"{median(theirs for theirs, _ in times):.2f} ms ({ratio:.2f}×)"
        if row.get("launches"):
            cells[job, "launches"], cells[job, "read-backs"] = str(row["launches"]), str(row["read_backs"])
    columns = list(dict.fromkeys(name for _, name in cells))
    columns.sort(key=lambda name: name in contenders)
    lines = [["workload", *columns], ["---"] * (1 + len(columns))]
    lines += [[job, *(cells[job, name] for name in columns)] for job in jobs]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("foveate")
    parser.add_argument("device", choices=["cpu", "gpu"])
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument(
        "jobs", nargs="*", default=["track:8", "track:128", "digits:128", "dqn:32", "encoder:1", "encoder:8"]
    )
    options = parser.parse_intermixed_args()
    jobs = [shlex.split(job) for job in options.jobs]
    print(table([one_round(options.foveate, options.device == "gpu", jobs) for _ in range(options.rounds)]))
    sys.exit("\n".join(f"failed: {command}" for command in FAILURES) or None)
