"""Trains a small model for 100,000 updates, and prints its memory and speed along the way (Linux).

python scripts/soak.py FOVEATE [OPTION...]
"""

import re
import subprocess
import sys
import tempfile
import time
from pathlib import Path

STRETCH = 10_000
SETTINGS = [f"model.{layer}_units=16" for layer in ["patch", "gaze", "glimpse", "hidden"]]
SETTINGS += ["train.batch=4", f"train.episodes={4 * 10 * STRETCH}", f"eval.every={STRETCH}"]


def resident_mib(pid: int) -> float:
    return int(Path(f"/proc/{pid}/status").read_text().split("VmRSS:")[1].split()[0]) / 1024


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        command = [sys.argv[1], "train", "track", "--out", folder, *(f"--set={key}" for key in SETTINGS), *sys.argv[2:]]
        process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True)
        last = time.perf_counter()
        for line in process.stderr or []:
            if update := re.search(r"update (\d+) of", line):
                ms, last = (time.perf_counter() - last) * 1e3 / STRETCH, time.perf_counter()
                print(f"update {update[1]}: {resident_mib(process.pid):.1f} MiB, {ms:.3f} ms per update", flush=True)
        sys.exit(process.wait())
