"""Environments that misbehave once the file `trouble` exists in the working folder."""

import os
import time
from pathlib import Path

import gymnasium as gym
import numpy as np

print("a banner on import")


class Mock(gym.Env):
    """Action 5 earns 1 and action 6 nothing, for five steps."""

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
