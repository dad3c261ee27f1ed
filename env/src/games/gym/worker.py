"""Runs Gymnasium environments for foveate. mod.rs describes the messages, and worker.rs their framing."""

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
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from spaces import Actions, EarlyObservations, Observations, WrongObservation, import_packages

# Reply statuses and step types, numbered as on the Rust side.
OK, FAILED, REFUSED = range(3)
FIRST, MIDDLE, TERMINAL, TRUNCATED = range(4)
# The step type, `is_success` or NO_SUCCESS, and the reward.
STEP_HEADER = struct.Struct("<Bbf")
NO_SUCCESS = -1

MAX_ACTIONS = 4096
MAX_OBS_VALUES = 1 << 20
MAX_RENDER_SIDE = 240  # fits a byte

SCREEN_SIZE = 84
FRAME_SKIP = 4
POOLED_FRAMES = 2
NOOP_MAX = 30
NOOP = 0
# The arguments of an Atari game that its preprocessing leaves no choice in.
ATARI_KWARGS = {"frameskip": FRAME_SKIP, "obs_type": "grayscale", "continuous": False}
# Those that runs before format 3 passed over too.
LATE_ATARI_KWARGS = {"repeat_action_probability", "full_action_space", "max_episode_steps"}
# How long the programs that an environment started get to end by themselves.
GRACE_SECONDS = 0.5

KEEPS_OLD = "this run keeps its old preprocessing"

# Set in make_envs().
gym: Any = None
np: Any = None


class Atari:
    """The Atari preprocessing of Mnih et al. 2015: no-op starts, frame skip, max over two frames, 84×84 greyscale."""

    def __init__(self, env: Any, sticky: float = 0.0, all_actions: bool = False, limit: int | None = None) -> None:
        self.env = env
        self.ale = env.ale
        # It takes effect at the next reset, whose seed loads the game anew.
        self.ale.setFloat("repeat_action_probability", sticky)
        self.render = env.ale.getScreenRGB
        self.close = env.close
        self.action_set = self.ale.getLegalActionSet() if all_actions else self.ale.getMinimalActionSet()
        self.action_space = gym.spaces.Discrete(len(self.action_set))
        self.observation_space = gym.spaces.Box(0, 255, (SCREEN_SIZE, SCREEN_SIZE), np.uint8)
        height, width = self.ale.getScreenDims()
        self.screens = np.zeros((POOLED_FRAMES, height, width), np.uint8)
        self.row_weights = area_weights(height, SCREEN_SIZE)
        self.column_weights = area_weights(width, SCREEN_SIZE).T.copy()
        self.sticky = sticky
        self.start: Any = None
        self.limit, self.steps = limit, 0

    def reset(self, seed: int) -> tuple[Any, None]:
        # Loading the game takes as long as 600 steps, and only sticky actions draw on its seed.
        if self.sticky or self.start is None:
            self.env.reset(seed=seed)
            self.start = self.ale.cloneState()
        else:
            self.ale.restoreState(self.start)
        self.steps = 0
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
        self.steps += 1
        truncated = self.ale.game_truncated() or self.steps == self.limit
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


class VecEnv:
    """Instances of one environment, each made at its first reset. `spec`, `play` and `render` give replies."""

    def __init__(self, options: dict[str, Any]) -> None:
        self.env_id = resolve_id(options["id"])
        self.kwargs = options["kwargs"]
        self.sticky = options["sticky"]
        self.can_render = options["render"]
        self.format = options["format"]
        self.had_legacy_atari = ":" not in options["id"] and "ale_py" in str(
            getattr(gym.registry.get(self.env_id), "entry_point", "")
        )
        self.warnings: list[str] = []
        self.envs = {0: self.make()}
        if self.sticky and not isinstance(self.envs[0], Atari):
            self.warnings.append(f"`env.sticky` has no effect, since {self.env_id} is not played as an Atari game")
        self.obs_space = self.envs[0].observation_space
        self.actions = Actions(self.envs[0].action_space)

        size = gym.spaces.flatdim(self.obs_space)
        if size == 0:
            raise ValueError(f"its observations are {self.obs_space}, which hold no value")
        self.encode: Observations | EarlyObservations
        if self.format > 2:
            self.encode = Observations(self.obs_space)
        else:
            self.encode = EarlyObservations(self.obs_space, scales_bytes=self.format == 2)
            if self.encode.has_narrow_bytes and self.format == 1:
                self.warnings.append(f"{KEEPS_OLD}, which divides bytes by 255 whatever the bounds of their space")
        size = math.prod(self.encode.shape)
        if not 0 < self.actions.outputs <= MAX_ACTIONS or size > MAX_OBS_VALUES:
            raise ValueError(
                f"it has {self.actions.outputs} actions and {size} values in an observation, "
                f"and the limits are {MAX_ACTIONS} and {MAX_OBS_VALUES}"
            )

    def make(self) -> Any:
        kwargs = {"disable_env_checker": True, **self.kwargs}
        env = gym.make(self.env_id, **kwargs)
        is_atari = is_plain_atari(env)
        if self.format == 1 and is_atari != self.had_legacy_atari:
            is_atari = self.had_legacy_atari
            self.warnings.append(f"{KEEPS_OLD}, which takes {self.env_id} for {'an' if is_atari else 'no'} Atari game")
        elif not is_atari and hasattr(env.unwrapped, "ale"):
            self.warnings.append(f"{self.env_id} has observations or wrappers of its own, so no Atari preprocessing")
        if is_atari:
            return self.preprocessed(env)
        if self.can_render and "rgb_array" in env.metadata.get("render_modes", []):
            try:
                rendering = gym.make(self.env_id, **{**kwargs, "render_mode": "rgb_array"})
            except Exception as error:
                self.stop_rendering(error)
                return env
            env.close()
            return rendering
        return env

    def preprocessed(self, env: Any) -> Atari:
        kwargs = self.kwargs
        if self.format < 3:
            for name in sorted(kwargs.keys() & {*ATARI_KWARGS, *LATE_ATARI_KWARGS}):
                self.warnings.append(f"{KEEPS_OLD}, under which `env.kwargs.{name}` has no effect")
            return Atari(env.unwrapped, self.sticky)
        for name, value in ATARI_KWARGS.items():
            if kwargs.get(name, value) != value:
                raise ValueError(f"`env.kwargs.{name}` can only be {value} under the Atari preprocessing: leave it out")
        sticky = kwargs.get("repeat_action_probability", self.sticky)
        return Atari(env.unwrapped, sticky, kwargs.get("full_action_space", False), env.spec.max_episode_steps)

    def stop_rendering(self, error: Exception) -> None:
        message = f"warning: {self.env_id} cannot render, so the animation shows its observations: {error}"
        print(message, file=sys.stderr)
        self.can_render = False

    def spec(self) -> bytes:
        actions = [bool(self.actions.is_continuous), self.actions.outputs]
        return json.dumps([[*map(int, self.encode.shape)], self.encode.is_float, *actions, self.warnings]).encode()

    def play(self, commands: list[tuple[str, int, Any]]) -> bytes:
        steps = [(self.step if kind == "act" else self.reset)(index, argument) for kind, index, argument in commands]
        headers, observations = zip(*steps, strict=True)
        return b"".join(headers) + self.encode.join(observations)

    def reset(self, index: int, seed: int) -> tuple[bytes, Any]:
        if index not in self.envs:
            self.envs[index] = self.make()
        observation = self.envs[index].reset(seed=seed)[0]
        return STEP_HEADER.pack(FIRST, NO_SUCCESS, 0.0), self.encode.take(observation)

    def step(self, index: int, action: Any) -> tuple[bytes, Any]:
        observation, reward, terminated, truncated, info = self.envs[index].step(self.actions(action))
        if terminated:
            step_type = TERMINAL
        elif truncated:
            step_type = TRUNCATED
        else:
            step_type = MIDDLE
        success = info.get("is_success") if isinstance(info, dict) else None
        flag = NO_SUCCESS if success is None else bool(np.all(success))
        reward = reward if isinstance(reward, (float, int)) else np.asarray(reward).item()
        return STEP_HEADER.pack(step_type, flag, reward), self.encode.take(observation)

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


def end_descendants_at_exit() -> None:
    """Leaves a watcher that ends all that the environments have started, however this process ends."""
    os.setpgid(0, 0)
    watched, held = os.pipe()
    if os.fork() == 0:
        os.closerange(0, watched)
        os.close(held)
        os.read(watched, 1)
        os.killpg(0, signal.SIGTERM)
        time.sleep(GRACE_SECONDS)
        os.killpg(0, signal.SIGKILL)
    os.close(watched)
    handlers = {signal.SIGINT: signal.default_int_handler, signal.SIGTERM: signal.SIG_DFL}

    def release() -> None:
        os.dup2(os.open(os.devnull, os.O_WRONLY), held, inheritable=False)
        for number, handler in handlers.items():
            signal.signal(number, handler)  # type: ignore[arg-type]

    os.register_at_fork(after_in_child=release)


def make_envs(options: dict[str, Any]) -> VecEnv:
    global gym, np
    gym, np = import_packages()
    return VecEnv(options)


def main() -> None:
    # The pipes move to descriptors of their own, where no print() and no input() can reach them.
    requests = os.fdopen(os.dup(0))
    replies = os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    # Slurm signals every process, and foveate needs the worker until it has saved a checkpoint.
    # The programs that it starts would inherit an ignored signal, but not a handler.
    for signal_number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(signal_number, lambda *_: None)
    if hasattr(os, "fork"):
        end_descendants_at_exit()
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
            request = json.loads(line)
            body = envs.render(request) if isinstance(request, int) else envs.play(request)
        except WrongObservation as error:
            reply(REFUSED, str(error).encode())
            break
        except Exception as error:
            traceback.print_exc()
            reply(FAILED, f"the environment failed with {error_message(error)}".encode())
            break
        reply(OK, body)
    envs.close()


if __name__ == "__main__":
    main()
