"""Runs Gymnasium environments for foveate. mod.rs describes the messages, and worker.rs their framing."""

from __future__ import annotations

import importlib
import importlib.util
import json
import math
import os
import signal
import struct
import sys
import threading
import time
import traceback
from typing import Any

# Reply statuses and step types, numbered as on the Rust side.
OK, FAILED, REFUSED = range(3)
FIRST, MIDDLE, TERMINAL, TRUNCATED = range(4)

MAX_ACTIONS = 4096
MAX_OBS_VALUES = 1 << 20
MAX_RENDER_SIDE = 240  # fits a byte

SCREEN_SIZE = 84
FRAME_SKIP = 4
POOLED_FRAMES = 2
NOOP_MAX = 30
NOOP = 0
# The arguments of an Atari game that its preprocessing overrides.
ATARI_KWARGS = {"frameskip", "repeat_action_probability", "full_action_space", "obs_type"}

KEEPS_OLD = "this run keeps its old preprocessing"

# Imported in make_envs(), where a missing package can be reported.
gym: Any = None
np: Any = None


class Atari:
    """The Atari preprocessing of Mnih et al. 2015: no-op starts, frame skip, max over two frames, 84×84 greyscale."""

    def __init__(self, env: Any, sticky: float = 0.0) -> None:
        self.env = env
        self.ale = env.ale
        # It takes effect at the next reset, whose seed loads the game anew.
        self.ale.setFloat("repeat_action_probability", sticky)
        self.render = env.ale.getScreenRGB
        self.close = env.close
        self.action_set = self.ale.getMinimalActionSet()
        self.action_space = gym.spaces.Discrete(len(self.action_set))
        self.observation_space = gym.spaces.Box(0, 255, (SCREEN_SIZE, SCREEN_SIZE), np.uint8)
        height, width = self.ale.getScreenDims()
        self.screens = np.zeros((POOLED_FRAMES, height, width), np.uint8)
        self.row_weights = area_weights(height, SCREEN_SIZE)
        self.column_weights = area_weights(width, SCREEN_SIZE).T.copy()
        self.sticky = sticky
        self.start: Any = None

    def reset(self, seed: int) -> tuple[Any, None]:
        # Loading the game takes as long as 600 steps, and only sticky actions draw on its seed.
        if self.sticky or self.start is None:
            self.env.reset(seed=seed)
            self.start = self.ale.cloneState()
        else:
            self.ale.restoreState(self.start)
        for _ in range(1 + seed % NOOP_MAX):
            self.ale.act(NOOP)
        self.screens[:] = self.ale.getScreenGrayscale()
        return self.frame(), None

    def step(self, action: int) -> tuple[Any, float, bool, bool, None]:
        reward = 0.0
        first_pooled = FRAME_SKIP - POOLED_FRAMES
        for frame in range(FRAME_SKIP):
            reward += self.ale.act(self.action_set[action])
            if frame >= first_pooled:
                self.ale.getScreenGrayscale(self.screens[frame - first_pooled])
        terminated = self.ale.game_over(with_truncation=False)
        truncated = self.ale.game_truncated()
        return self.frame(), reward, terminated, truncated, None

    def frame(self) -> Any:
        return self.resize(np.maximum(*self.screens))

    def resize(self, screen: Any) -> Any:
        rows = self.row_weights @ screen.astype(np.float32).reshape(-1, self.row_weights.shape[1], screen.shape[1])
        resized = rows.reshape(-1, len(self.column_weights)) @ self.column_weights
        return (resized + 0.5).astype(np.uint8).reshape(SCREEN_SIZE, SCREEN_SIZE)


def area_weights(in_size: int, out_size: int) -> Any:
    """The matrix that resizes an axis by area averaging is block diagonal. This is one of its equal blocks."""
    blocks = math.gcd(in_size, out_size)
    in_size, out_size = in_size // blocks, out_size // blocks
    edges = np.linspace(0, in_size, out_size + 1)[:, None]
    pixels = np.arange(in_size)
    overlap = np.minimum(edges[1:], pixels + 1) - np.maximum(edges[:-1], pixels)
    return (overlap.clip(0) * out_size / in_size).astype(np.float32)


def resolve_id(env_id: str) -> str:
    """Imports the package that registers `env_id`, and returns the id in its registered letter case."""
    module, _, env_id = env_id.rpartition(":")
    if module:
        importlib.import_module(module)
    lowercase = env_id.lower()
    if lowercase.startswith("minatar/") and env_id not in gym.registry:
        importlib.import_module("minatar.gym").register_envs()
    elif lowercase.startswith("ale/") or (env_id not in gym.registry and importlib.util.find_spec("ale_py")):
        importlib.import_module("ale_py")
    if ale_py := sys.modules.get("ale_py"):
        ale_py.ALEInterface.setLoggerMode(ale_py.LoggerMode.Error)
    return next((known for known in gym.registry if known.lower() == lowercase), env_id)


def is_plain_atari(env: Any) -> bool:
    """Whether `env` shows the emulator's screen, with no wrapper or subclass whose work would be lost."""
    while isinstance(env, (gym.wrappers.OrderEnforcing, gym.wrappers.PassiveEnvChecker, gym.wrappers.TimeLimit)):
        env = env.env
    return str(type(env).step.__module__).startswith("ale_py") and len(env.observation_space.shape) > 1


class ByteScaler:
    """Stretches the bytes of a Box from its bounds to 0 and 255, which stand for 0 and 1."""

    def __init__(self, space: Any) -> None:
        self.low = space.low.astype(np.float32)
        self.high = space.high.astype(np.float32)
        self.gain = 255 / np.maximum(self.high - self.low, 1)
        self.has_warned = False

    def __call__(self, values: Any) -> Any:
        values = values.reshape(self.low.shape)
        clipped = values.clip(self.low, self.high)
        if not self.has_warned and (clipped != values).any():
            print("warning: an observation lies outside the bounds of its space, and is clipped", file=sys.stderr)
            self.has_warned = True
        return ((clipped - self.low) * self.gain).round()


class Actions:
    """Turns foveate's actions into those of a space: an index from 0, or values from -1 to 1."""

    def __init__(self, space: Any) -> None:
        self.space = space
        self.is_continuous = isinstance(space, gym.spaces.Box) and space.dtype.kind == "f" and space.is_bounded()
        if not (self.is_continuous or isinstance(space, gym.spaces.Discrete)):
            raise ValueError(f"its actions are {space}, and must be Discrete, or a Box of floats with finite bounds")
        self.outputs = int(gym.spaces.flatdim(space))

    def __call__(self, action: Any) -> Any:
        if not self.is_continuous:
            return int(self.space.start) + action
        share = (np.reshape(action, self.space.shape) + 1) / 2
        return np.asarray((1 - share) * self.space.low + share * self.space.high, self.space.dtype)


class VecEnv:
    """Instances of one environment, each made at its first reset. Methods return the bytes of a reply."""

    def __init__(self, options: dict[str, Any]) -> None:
        self.env_id = resolve_id(options["id"])
        self.kwargs = options["kwargs"]
        self.sticky = options["sticky"]
        self.can_render = options["render"]
        self.is_legacy = options["legacy"]
        self.had_legacy_atari = ":" not in options["id"] and "ale_py" in str(
            getattr(gym.registry.get(self.env_id), "entry_point", "")
        )
        self.warnings: list[str] = []
        self.envs = {0: self.make()}
        if self.sticky and not isinstance(self.envs[0], Atari):
            self.warnings.append(f"`env.sticky` has no effect, since {self.env_id} is not played as an Atari game")
        self.obs_space = self.envs[0].observation_space
        self.actions = Actions(self.envs[0].action_space)

        self.is_box = isinstance(self.obs_space, gym.spaces.Box)
        self.is_float = not (self.is_box and self.obs_space.dtype in (np.uint8, np.bool_))
        self.obs_size = gym.spaces.flatdim(self.obs_space)
        if self.obs_size == 0:
            raise ValueError(f"its observations are {self.obs_space}, which hold no value")
        if not 0 < self.actions.outputs <= MAX_ACTIONS or self.obs_size > MAX_OBS_VALUES:
            raise ValueError(
                f"it has {self.actions.outputs} actions and {self.obs_size} values in an observation, "
                f"and the limits are {MAX_ACTIONS} and {MAX_OBS_VALUES}"
            )

        self.scale_bytes = None
        if (
            self.is_box
            and self.obs_space.dtype == np.uint8
            and ((self.obs_space.high - self.obs_space.low) < 255).any()
        ):
            if self.is_legacy:
                self.warnings.append(f"{KEEPS_OLD}, which divides bytes by 255 whatever the bounds of their space")
            else:
                self.scale_bytes = ByteScaler(self.obs_space)

        is_image = self.is_box and len(self.obs_space.shape) in (2, 3)
        shape: Any = self.obs_space.shape if is_image else (1, self.obs_size)
        # Gymnasium's images have their channels last, unless the first axis is strictly the shortest.
        self.channels_last = len(shape) == 3 and shape[0] >= min(shape[1:])
        if self.channels_last:
            height, width, channels = shape
            shape = (channels, height, width)
        elif len(shape) == 2:
            shape = (1, *shape)
        self.obs_shape = [int(size) for size in shape]

    def make(self) -> Any:
        kwargs = {"disable_env_checker": True, **self.kwargs}
        env = gym.make(self.env_id, **kwargs)
        is_atari = is_plain_atari(env)
        if self.is_legacy and is_atari != self.had_legacy_atari:
            is_atari = self.had_legacy_atari
            self.warnings.append(f"{KEEPS_OLD}, which takes {self.env_id} for {'an' if is_atari else 'no'} Atari game")
        elif not is_atari and hasattr(env.unwrapped, "ale"):
            self.warnings.append(f"{self.env_id} has observations or wrappers of its own, so no Atari preprocessing")
        if is_atari:
            for name in sorted(ATARI_KWARGS & kwargs.keys()):
                self.warnings.append(f"`env.kwargs.{name}` has no effect under the Atari preprocessing")
            return Atari(env.unwrapped, self.sticky)
        if self.can_render and "rgb_array" in env.metadata.get("render_modes", []):
            try:
                rendering = gym.make(self.env_id, **{**kwargs, "render_mode": "rgb_array"})
            except Exception as error:
                self.stop_rendering(error)
                return env
            env.close()
            return rendering
        return env

    def stop_rendering(self, error: Exception) -> None:
        message = f"warning: {self.env_id} cannot render, so the animation shows its observations: {error}"
        print(message, file=sys.stderr)
        self.can_render = False

    def spec(self) -> bytes:
        actions = [bool(self.actions.is_continuous), self.actions.outputs]
        return json.dumps([self.obs_shape, self.is_float, *actions, self.warnings]).encode()

    def execute(self, command: str, index: int, argument: Any) -> bytes:
        if command == "reset":
            return self.reset(index, argument)
        if command == "act":
            return self.step(index, argument)
        return self.render(index)

    def reset(self, index: int, seed: int) -> bytes:
        if index not in self.envs:
            self.envs[index] = self.make()
        observation = self.envs[index].reset(seed=seed)[0]
        return self.encode_step(FIRST, 0.0, observation)

    def step(self, index: int, action: Any) -> bytes:
        observation, reward, terminated, truncated, _ = self.envs[index].step(self.actions(action))
        if terminated:
            step_type = TERMINAL
        elif truncated:
            step_type = TRUNCATED
        else:
            step_type = MIDDLE
        return self.encode_step(step_type, float(reward), observation)

    def render(self, index: int) -> bytes:
        """The height, the width and the [3, H, W] pixels. Empty if the environment cannot render."""
        env = self.envs[index]
        if not (self.can_render and (isinstance(env, Atari) or env.render_mode == "rgb_array")):
            return b""
        try:
            return encode_picture(env.render())
        except Exception as error:
            self.stop_rendering(error)
            return b""

    def close(self) -> None:
        for env in self.envs.values():
            env.close()

    def encode_step(self, step_type: int, reward: float, observation: Any) -> bytes:
        return struct.pack("<Bf", step_type, reward) + self.encode(observation)

    def encode(self, observation: Any) -> bytes:
        values = np.asarray(observation if self.is_box else gym.spaces.flatten(self.obs_space, observation))
        if values.size != self.obs_size:
            raise ValueError(f"an observation has {values.size} values, and its space has {self.obs_size}")
        if self.scale_bytes:
            values = self.scale_bytes(values)
        if self.channels_last:
            values = values.transpose(2, 0, 1)
        values = values.astype("<f4" if self.is_float else np.uint8)
        if self.obs_space.dtype == np.bool_:
            values *= 255
        return values.tobytes()


def encode_picture(picture: Any) -> bytes:
    image = np.atleast_3d(picture)
    if np.ndim(picture) not in (2, 3) or image.size == 0:
        raise ValueError(f"render() gave {type(picture).__name__} of shape {np.shape(picture)}, and no picture")
    stride = math.ceil(max(image.shape[:2]) / MAX_RENDER_SIDE)
    image = image[::stride, ::stride, [0, 1, 2] if image.shape[2] >= 3 else [0, 0, 0]]
    if image.dtype.kind == "f":
        image = image * 255
    return bytes(image.shape[:2]) + image.transpose(2, 0, 1).astype(np.uint8).tobytes()


def error_message(error: Exception) -> str:
    if isinstance(error, ModuleNotFoundError):
        package = str(error.name).split(".")[0].replace("_", "-")
        return f"{sys.executable} has no module `{error.name}`: try `pip install {package}`, or set FOVEATE_PYTHON"
    return f"{type(error).__name__}: {error}"


def exit_with_parent(parent_pid: int) -> None:
    """Polls for the parent's exit, since a worker whose environment hangs never sees its pipe close."""
    while os.getppid() == parent_pid:
        time.sleep(1)
    os._exit(1)


def make_envs(options: dict[str, Any]) -> VecEnv:
    global gym, np
    gym = importlib.import_module("gymnasium")
    np = importlib.import_module("numpy")
    return VecEnv(options)


def main() -> None:
    # The pipes move to descriptors of their own, where no print() and no input() can reach them.
    requests = os.fdopen(os.dup(0))
    replies = os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    # Ctrl-C and Slurm signal every process, and foveate needs the worker until it has saved a checkpoint.
    for signal_number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(signal_number, signal.SIG_IGN)
    threading.Thread(target=exit_with_parent, args=[os.getppid()], daemon=True).start()

    def reply(status: int, body: bytes) -> None:
        replies.write(struct.pack("<BI", status, len(body)) + body)
        replies.flush()

    replies.write(b"\nfoveate worker\n")
    options = json.loads(requests.readline())
    try:
        envs = make_envs(options)
    except Exception as error:
        reply(REFUSED, error_message(error).encode())
        return
    reply(OK, envs.spec())

    for line in requests:
        try:
            body = b"".join(envs.execute(*command) for command in json.loads(line))
        except Exception as error:
            traceback.print_exc()
            reply(FAILED, f"the environment failed with {error_message(error)}".encode())
            return
        reply(OK, body)
    envs.close()


if __name__ == "__main__":
    main()
