"""Small environments of the kinds that users write."""

import os
import subprocess
import time
from pathlib import Path

import gymnasium as gym
import numpy as np

print("a banner on import")


class Mock(gym.Env):
    """Action 5 earns 1 and action 6 nothing, for five steps. The file `trouble` makes it misbehave."""

    action_space = gym.spaces.Discrete(2, start=5)
    observation_space = gym.spaces.Dict({"time": gym.spaces.Discrete(6), "noise": gym.spaces.Box(0, 1, (2,))})

    def observe(self):
        return {"time": self.time, "noise": self.np_random.random(2, np.float32)}

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.time = 0
        return self.observe(), {}

    def step(self, action):
        trouble = Path("trouble").read_text() if Path("trouble").exists() else ""
        if trouble == "die":
            os._exit(7)
        if trouble == "hang":
            time.sleep(1000)
        if trouble == "raise":
            raise RuntimeError("the paddle broke")
        if trouble == "print":
            print("chatter", flush=True)
            os.write(1, b"\0\xff from C\n")
        self.time += 1
        return self.observe(), float("nan") if trouble == "nan" else float(action == 5), self.time == 5, False, {}


gym.register("Mock-v0", Mock)


class Lamp(gym.Env):
    """The action that names the lit lamp earns 1. Lamps are one-hot bytes, between the bounds `off` and `on`."""

    metadata = {"render_modes": ["rgb_array"], "render_fps": 4}
    action_space = gym.spaces.Discrete(2)

    def __init__(self, off=0, on=1, lamps=2):
        self.levels = np.array([off, on], np.uint8)
        self.observation_space = gym.spaces.Box(off, on, (lamps,), np.uint8)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.lit = self.np_random.integers(2)
        return self.levels[[1 - self.lit, self.lit]], {}

    def step(self, action):
        return self.levels, float(action == self.lit), True, False, {}


class BlindLamp(Lamp):
    def __init__(self, render_mode=None):
        super().__init__()
        self.render_mode = render_mode

    def render(self):
        return None


class Switches(Lamp):
    """The switch of the lit lamp earns 1, and the other loses 1. The reward is an array."""

    action_space = gym.spaces.MultiBinary(2)

    def step(self, action):
        return self.levels, np.array([action[self.lit] - action[1 - self.lit]]), True, False, {}


class Words(Lamp):
    action_space = gym.spaces.Text(2)


class Simulator(Lamp):
    """It starts a program, and never ends it."""

    def __init__(self):
        super().__init__()
        quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        with open("children", "a") as file:
            print(subprocess.Popen(["sleep", "1000"], **quiet).pid, file=file)


class Window(gym.Env):
    """The action that names the green half of a colour picture earns 1."""

    action_space = gym.spaces.Discrete(2)
    observation_space = gym.spaces.Box(0, 255, (20, 30, 3), np.uint8)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.lit = self.np_random.integers(2)
        self.picture = np.zeros((20, 30, 3), np.uint8)
        self.picture[:, 15 * self.lit : 15 * self.lit + 15, 1] = 255
        return self.picture, {}

    def step(self, action):
        return self.picture, float(action == self.lit), True, False, {"is_success": action == self.lit}


class Dial(gym.Env):
    """An action loses its distance from `Target`."""

    action_space = gym.spaces.Box(np.float32([10, -1]), np.float32([18, 0]))
    observation_space = gym.spaces.Discrete(1)

    def __init__(self, Target):
        self.target = Target

    def reset(self, *, seed=None, options=None):
        return 0, {}

    def step(self, action):
        assert self.action_space.contains(action)
        return 0, -np.abs(action - self.target).sum(), True, False, {}


def make_pong(**options):
    return gym.make("ale_py:ALE/Pong-v5", **options)


gym.register("Lamp-v0", Lamp)
gym.register("FullLamp-v0", Lamp, kwargs={"on": 255})
gym.register("OffsetLamp-v0", Lamp, kwargs={"off": 7, "on": 9})
gym.register("NoLamp-v0", Lamp, kwargs={"lamps": 0})
gym.register("BlindLamp-v0", BlindLamp)
gym.register("Switches-v0", Switches)
gym.register("Words-v0", Words)
gym.register("Simulator-v0", Simulator)
gym.register("Window-v0", Window)
gym.register("Dial-v0", Dial)
gym.register("MyPong-v0", make_pong)
