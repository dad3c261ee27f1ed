"""Checks what users pass, and gives it the form that the native part takes."""

import itertools
import json
import os
import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

Path = str | os.PathLike[str]
Box = tuple[float, float, float, float]
Settings = Mapping[str, Any]
# Adjacent bytes, H×W×3 or grey H×W, and whether their colours are in reverse.
Pixels = tuple[NDArray[np.uint8], bool]

MAX_SIDE = 16_384
# Enough to keep each core busy. Between batches, Ctrl-C takes effect and memory is freed.
BATCH = 4 * (os.cpu_count() or 1)


def path(value: Path, name: str) -> str:
    if not isinstance(value, str | os.PathLike) or "\0" in os.fsdecode(value):
        raise ValueError(f"`{name}` must be a name or a path, and is {value!r}")
    return os.fsdecode(value)


def overrides(settings: Settings | None) -> list[str]:
    """The same as arguments of `--set`."""
    if not isinstance(settings, Mapping | None):
        raise ValueError(f"`set` must be a dict such as {{'optimizer.lr': 1e-3}}, and is {settings!r}")
    return list(flatten(settings or {}, ""))


def flatten(settings: Settings, prefix: str) -> Iterator[str]:
    for key, value in settings.items():
        name = f"{prefix}{key}"
        value = value.tolist() if isinstance(value, np.ndarray | np.generic) else value
        if isinstance(value, Mapping):
            yield from flatten(value, f"{name}.")
        elif isinstance(value, str | os.PathLike):
            yield f"{name}={os.fsdecode(value)}"
        elif isinstance(value, int | float | list | tuple):
            yield f"{name}={json.dumps(value, default=lambda number: numbers(number, 'a setting').tolist())}"
        else:
            raise ValueError(f"`{name}` must be a number, a bool, a text, a path or a list, and is {value!r}")


def numbers(value: object, name: str) -> NDArray[Any]:
    try:
        array = np.asarray(value)
    except (TypeError, ValueError, RuntimeError) as error:
        raise ValueError(f"{name} is no array: {error}") from error
    if array.dtype.kind not in "buif":
        raise ValueError(f"{name} must hold real numbers, and is a {type(value).__name__} of {array.dtype}")
    return array


def rgb(image: ArrayLike, name: str) -> Pixels:
    array = numbers(image, name)
    if array.dtype != np.uint8:
        raise ValueError(f"{name} must be of uint8, from 0 to 255, and is of {array.dtype}")
    if array.ndim < 2 or array.shape[2:] not in [(), (3,)]:
        raise ValueError(f"{name} must be H×W×3 in RGB or H×W in grey, and has the shape {array.shape}")
    height, width = array.shape[:2]
    if not (0 < height <= MAX_SIDE and 0 < width <= MAX_SIDE):
        raise ValueError(f"{name} is {width}×{height}, and a side must be from 1 to {MAX_SIDE}")
    # OpenCV's users pass `frame[..., ::-1]`, which NumPy would copy a byte at a time.
    is_reversed = array.ndim == 3 and array.strides[2] < 0
    return np.ascontiguousarray(array[..., ::-1] if is_reversed else array), is_reversed


def batches(images: Iterable[ArrayLike], method: str) -> Iterator[list[Pixels]]:
    # The rows of one image would pass for grey images.
    if not isinstance(images, Iterable) or getattr(images, "ndim", 4) != 4:
        raise ValueError(f"`{method}` takes a list of images, or an N×H×W×3 array: for one, pass [image]")
    arrays = (rgb(image, f"image {index}") for index, image in enumerate(images))
    while batch := list(itertools.islice(arrays, BATCH)):
        yield batch


def box(values: Sequence[float] | ArrayLike) -> Box:
    array = numbers(values, "a box")
    if array.shape != (4,):
        raise ValueError(f"a box is x, y, w and h, and not {values!r}")
    x, y, width, height = map(float, array)
    return x, y, width, height


def shift(values: ArrayLike) -> tuple[float, float]:
    array = numbers(values, "a shift")
    if array.shape != (2,):
        raise ValueError(f"a shift is x and y, and not {values!r}")
    return float(array[0]), float(array[1])


def play_games_in_this_python() -> None:
    """Gymnasium's games run in worker processes, which should see the packages that this one sees."""
    os.environ.setdefault("FOVEATE_PYTHON", sys.executable)


def device(name: str) -> str:
    """Without a desktop, Mesa's layer that sorts adapters by display prints an error whenever GPUs are looked for."""
    if not any(os.environ.get(key) for key in ("XDG_RUNTIME_DIR", "MESA_VK_DEVICE_SELECT", "DRI_PRIME")):
        os.environ.setdefault("NODEVICE_SELECT", "1")
    return str(name)
