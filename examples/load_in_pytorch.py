"""Plays an exported agent in PyTorch.

    foveate export runs/track --out agent.safetensors
    foveate eval runs/track --trace trace.jsonl
    python load_in_pytorch.py agent.safetensors trace.jsonl

Replays the trace's episodes, and prints how far PyTorch's gazes are from foveate's.
"""

import json
import sys
import tomllib
from pathlib import Path

import torch
from safetensors import safe_open
from safetensors.torch import load_file
from torch import Tensor
from torch.nn import functional as F

FIELD = 24


class Agent:
    def __init__(self, path: str) -> None:
        self.weights = load_file(path)
        with safe_open(path, "pt") as file:
            self.model = tomllib.loads(file.metadata()["config"])["model"]

    def layer(self, name: str, values: Tensor) -> Tensor:
        # Burn stores a weight as [inputs, outputs].
        return values @ self.weights[f"{name}.weight"] + self.weights[f"{name}.bias"]

    def retina(self, image: Tensor, gaze: Tensor) -> Tensor:
        size = torch.tensor([image.shape[2], image.shape[1]])
        x, y = ((gaze + 1) * (size / 2) + 0.5).floor().long().tolist()
        pool = F.max_pool2d if self.model["pooling"] == "max" else F.avg_pool2d
        squares = []
        for scale in range(self.model["scales"]):
            side = self.model["patch"] << scale
            padded = F.pad(image, (side // 2, side) * 2)
            squares.append(pool(padded[:, y : y + side, x : x + side], 1 << scale).flatten())
        return torch.cat(squares)

    def step(self, image: Tensor, gaze: Tensor, hidden: Tensor, cell: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """Looks at a [channels, height, width] image. Returns the next gaze and the new memory."""
        joined = torch.cat([self.layer("glimpse.patch", self.retina(image, gaze)), self.layer("glimpse.gaze", gaze)])
        gates = self.layer("core", torch.cat([self.layer("glimpse.mix", joined.relu()).relu(), hidden]))
        if self.model["core"] == "lstm":
            write, forget, candidate, output = gates.chunk(4)
            cell = forget.sigmoid() * cell + write.sigmoid() * candidate.tanh()
            hidden = output.sigmoid() * cell.tanh()
        else:
            hidden = gates.relu()
        return (self.layer("location", hidden) * self.model["gaze_scale"]).clamp(-1, 1), hidden, cell


def largest_gap(agent: Agent, ball: list[list[float]], gazes: Tensor) -> float:
    """The largest distance, in pixels, from the agent's gazes to those of the trace."""
    hidden = cell = torch.zeros(agent.model["hidden_units"])
    gaze, gap = gazes[0] / (FIELD / 2) - 1, 0.0
    for (x, y), expected in zip(ball, gazes[1:], strict=False):
        image = torch.zeros(1, FIELD, FIELD)
        image[0, int(y), int(x)] = 1
        gaze, hidden, cell = agent.step(image, gaze, hidden, cell)
        gap = max(gap, ((gaze + 1) * (FIELD / 2) - expected).abs().max().item())
    return gap


if __name__ == "__main__":
    agent = Agent(sys.argv[1])
    episodes = [json.loads(line) for line in Path(sys.argv[2]).read_text().splitlines()[:50]]
    gaps = [largest_gap(agent, episode["ball"], torch.tensor(episode["gaze"])) for episode in episodes]
    print(json.dumps({"episodes": len(gaps), "largest_gap_px": max(gaps)}))
