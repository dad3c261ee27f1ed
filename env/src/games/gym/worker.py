"""Plays Gymnasium environments for foveate. gym.rs describes the protocol."""

from __future__ import annotations

import importlib
import importlib.util
import json
import os
import signal
import struct
import sys
import threading
import time
import traceback
from typing import Any

OK, FAILED, REFUSED = range(3)
FIRST, MIDDLE, TERMINAL, TRUNCATED = range(4)
MAX_ACTIONS = 4096
MAX_VALUES = 1 << 20


class Atari:
    """The preprocessing of Mnih et al. 2015: no-op starts, four frames a step, the brighter of two, grey 84×84."""

    def __init__(self, env: Any) -> None:
        self.env, self.ale, self.render, self.close = env, env.ale, env.ale.getScreenRGB, env.close
        self.actions, self.action_space = self.ale.getMinimalActionSet(), env.action_space
        self.observation_space = gym.spaces.Box(0, 255, (84, 84), np.uint8)
        self.screens = np.zeros((2, *self.ale.getScreenDims()), np.uint8)
        self.down, self.across = (area_weights(size, 84) for size in self.screens.shape[1:])

    def reset(self, seed: int) -> tuple[Any, None]:
        self.env.reset(seed=seed)
        for _ in range(1 + seed % 30):
            self.ale.act(0)
        self.screens[:] = self.ale.getScreenGrayscale()
        return self.frame(), None

    def step(self, action: int) -> tuple[Any, float, bool, bool, None]:
        reward = 0.0
        for frame in range(4):
            reward += self.ale.act(self.actions[action])
            if frame >= 2:
                self.ale.getScreenGrayscale(self.screens[frame - 2])
        return self.frame(), reward, self.ale.game_over(with_truncation=False), self.ale.game_truncated(), None

    def frame(self) -> Any:
        return (self.down @ np.maximum(*self.screens) @ self.across.T + 0.5).astype(np.uint8)


def area_weights(size: int, cells: int) -> Any:
    """The share of each of `size` pixels in each of `cells` equal cells."""
    edges, pixels = np.linspace(0, size, cells + 1)[:, None], np.arange(size)
    overlap = np.minimum(edges[1:], pixels + 1) - np.maximum(edges[:-1], pixels)
    return (overlap.clip(0) * cells / size).astype(np.float32)


def register(name: str) -> str:
    """Imports the package that brings `name`, and returns the name in its registered letter case."""
    if name.lower().startswith("minatar/"):
        importlib.import_module("minatar.gym").register_envs()
    elif name.lower().startswith("ale/") or (name not in gym.registry and importlib.util.find_spec("ale_py")):
        ale_py = importlib.import_module("ale_py")
        ale_py.ALEInterface.setLoggerMode(ale_py.LoggerMode.Error)
    return next((known for known in gym.registry if known.lower() == name.lower()), name)


class Copies:
    """Copies of one environment, made as they are first reset."""

    def __init__(self, options: dict[str, Any]) -> None:
        self.name, self.sticky, self.render = register(options["id"]), options["sticky"], options["render"]
        self.envs = {0: self.make()}
        self.space, self.actions = self.envs[0].observation_space, self.envs[0].action_space
        if not isinstance(self.actions, gym.spaces.Discrete):
            raise ValueError(f"its actions are {self.actions}, and value-based learning needs Discrete ones")
        self.box = isinstance(self.space, gym.spaces.Box)
        self.floats = not (self.box and self.space.dtype in (np.uint8, np.bool_))
        self.values = gym.spaces.flatdim(self.space)
        if self.actions.n > MAX_ACTIONS or self.values > MAX_VALUES:
            raise ValueError(
                f"it has {self.actions.n} actions and {self.values} values in an observation, "
                f"and the limits are {MAX_ACTIONS} and {MAX_VALUES}"
            )
        shape: Any = self.space.shape if self.box and len(self.space.shape) in (2, 3) else (1, self.values)
        # Gymnasium's images have their channels last, unless the first axis is clearly the short one.
        self.channels_last = len(shape) == 3 and not shape[0] < min(shape[1:])
        self.shape = (shape[2], *shape[:2]) if self.channels_last else (1, *shape)[-3:]

    def make(self) -> Any:
        if "ale_py" in str(getattr(gym.registry.get(self.name), "entry_point", "")):
            return Atari(gym.make(self.name, repeat_action_probability=self.sticky, full_action_space=False).unwrapped)
        env = gym.make(self.name, disable_env_checker=True)
        if self.render and "rgb_array" in env.metadata.get("render_modes", []):
            env.close()
            return gym.make(self.name, disable_env_checker=True, render_mode="rgb_array")
        return env

    def describe(self) -> bytes:
        return json.dumps([list(map(int, self.shape)), self.floats, int(self.actions.n)]).encode()

    def encode(self, stage: int, reward: float, observation: Any) -> bytes:
        values = np.asarray(observation if self.box else gym.spaces.flatten(self.space, observation))
        if values.size != self.values:
            raise ValueError(f"an observation has {values.size} values, and its space has {self.values}")
        if self.channels_last:
            values = values.transpose(2, 0, 1)
        values = values.astype("<f4" if self.floats else np.uint8)
        if not (abs(reward) < 1e38 and (not self.floats or np.isfinite(values).all())):
            raise ValueError("a reward or an observation is not finite")
        if self.space.dtype == np.bool_:
            values *= 255
        return struct.pack("<Bf", stage, reward) + values.tobytes()

    def reset(self, copy: int, seed: int) -> bytes:
        if copy not in self.envs:
            self.envs[copy] = self.make()
        return self.encode(FIRST, 0.0, self.envs[copy].reset(seed=seed)[0])

    def act(self, copy: int, action: int) -> bytes:
        observation, reward, terminated, truncated, _ = self.envs[copy].step(int(self.actions.start) + action)
        return self.encode(TERMINAL if terminated else TRUNCATED if truncated else MIDDLE, float(reward), observation)

    def draw(self, copy: int, _: int) -> bytes:
        """The height, the width and the colour planes, within 240×240. Nothing if the game cannot render."""
        env = self.envs[copy]
        if not (self.render and (isinstance(env, Atari) or env.render_mode == "rgb_array")):
            return b""
        try:
            picture = np.asarray(env.render())
        except Exception as error:
            print(f"{self.name} cannot render, so the animation shows its observations: {error}", file=sys.stderr)
            self.render = False
            return b""
        stride = -(-max(picture.shape) // 240)
        picture = picture[::stride, ::stride, :3] * (255 if picture.dtype.kind == "f" else 1)
        return bytes(picture.shape[:2]) + picture.transpose(2, 0, 1).astype(np.uint8).tobytes()


def explain(error: Exception) -> str:
    if isinstance(error, ModuleNotFoundError):
        package = str(error.name).split(".")[0].replace("_", "-")
        return f"{sys.executable} has no module `{error.name}`: try `pip install {package}`, or set FOVEATE_PYTHON"
    return f"{type(error).__name__}: {error}"


def end_with(parent: int) -> None:
    """An environment that hangs never sees its pipe close."""
    while os.getppid() == parent:
        time.sleep(1)
    os._exit(1)


def main() -> None:
    global gym, np
    # The pipes move to descriptors of their own, where no print and no input() can reach them.
    requests, replies = os.fdopen(os.dup(0)), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    # Ctrl-C and Slurm signal every process, and foveate needs the worker until it has saved.
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, signal.SIG_IGN)
    threading.Thread(target=end_with, args=[os.getppid()], daemon=True).start()

    def reply(status: int, body: bytes) -> None:
        replies.write(struct.pack("<BI", status, len(body)) + body)
        replies.flush()

    replies.write(b"\nfoveate worker\n")
    options = json.loads(requests.readline())
    try:
        gym, np = importlib.import_module("gymnasium"), importlib.import_module("numpy")
        copies = Copies(options)
    except Exception as error:
        return reply(REFUSED, explain(error).encode())
    reply(OK, copies.describe())
    for line in requests:
        try:
            body = b"".join(getattr(copies, order)(copy, value) for order, copy, value in json.loads(line))
        except Exception as error:
            traceback.print_exc()
            return reply(FAILED, f"the environment failed with {explain(error)}".encode())
        reply(OK, body)
    for env in copies.envs.values():
        env.close()


# They are imported in main(), where a missing one can be reported.
gym: Any = None
np: Any = None

if __name__ == "__main__":
    main()
