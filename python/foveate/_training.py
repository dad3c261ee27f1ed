"""Trains in a run folder. Ctrl-C saves a checkpoint, and then raises KeyboardInterrupt."""

import json
import numbers
import os
from typing import Any

from . import _arguments, _native
from ._arguments import Path, Settings


def train(
    config: Path,
    out: Path,
    *,
    seed: int = 0,
    set: Settings | None = None,
    device: str = "auto",
    data: Path | None = None,
) -> dict[str, Any]:
    """Trains a preset or a TOML file in the new folder `out`, and returns what `foveate train --json` prints."""
    if not isinstance(seed, numbers.Integral) or not 0 <= seed < 2**64:
        raise ValueError(f"`seed` must be a whole number from 0 to 2⁶⁴ − 1, and is {seed!r}")
    _arguments.play_games_in_this_python()
    source, folder = _arguments.path(config, "config"), _arguments.path(out, "out")
    return json.loads(
        _native.train(source, folder, seed, _arguments.overrides(set), _arguments.device(device), data_folder(data))
    )


def resume(run: Path, *, set: Settings | None = None, device: str = "auto", data: Path | None = None) -> dict[str, Any]:
    """Continues a run to its end, and returns the same."""
    _arguments.play_games_in_this_python()
    folder = _arguments.path(run, "run")
    return json.loads(_native.resume(folder, _arguments.overrides(set), _arguments.device(device), data_folder(data)))


def data_folder(data: Path | None) -> str | None:
    return os.environ.get("FOVEATE_DATA") or None if data is None else _arguments.path(data, "data")
