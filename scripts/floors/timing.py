"""What a job is, and how commands and calls are timed."""

import json
import os
import shlex
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Cost:
    seconds: float
    mib: float = 0
    """The peak memory of a command's largest process."""


Timer = Callable[[], Cost]


@dataclass(frozen=True)
class Job:
    name: str
    time: Timer
    floor_name: str = ""
    floor: Timer | None = None
    has_sizes: bool = True


def run(line: str) -> tuple[Cost, bytes]:
    """Runs a line of the shell in an empty folder, and returns its cost and its output."""
    with tempfile.TemporaryDirectory() as folder, tempfile.NamedTemporaryFile("r") as memory:
        # A child of this large process would report this process's memory as its own.
        words = ["time", "--format=%M", f"--output={memory.name}", "bash", "-eo", "pipefail", "-c", line]
        start = time.perf_counter()
        result = subprocess.run(words, cwd=folder, capture_output=True)
        seconds = time.perf_counter() - start
        if result.returncode:
            sys.exit(f"{line}\n{os.fsdecode(result.stderr)}")
        return Cost(seconds, int(memory.read()) / 1024), result.stdout


def reply(line: str) -> Any:
    return json.loads(run(f"{line} --json")[1])


def quoted(path: os.PathLike[str]) -> str:
    return shlex.quote(os.fspath(path))


def command(line: str) -> Timer:
    return lambda: run(line)[0]


def call(work: Callable[[], object], count: int = 1) -> Timer:
    """`work` does the job `count` times, and the cost is that of one."""

    def timer() -> Cost:
        start = time.perf_counter()
        work()
        return Cost((time.perf_counter() - start) / count)

    return timer


def times(factor: float, timer: Timer) -> Timer:
    return lambda: Cost(factor * timer().seconds)


def in_turn(*timers: Timer) -> Timer:
    return lambda: Cost(sum(timer().seconds for timer in timers))


def slower_of(*timers: Timer) -> Timer:
    return lambda: Cost(max(timer().seconds for timer in timers))
