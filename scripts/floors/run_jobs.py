"""The commands and calls that train, that read runs, and that need no pictures."""

import json
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import foveate
import numpy as np
import scipy.sparse
import torch
from inputs import Inputs
from timing import Cost, Job, call, command, in_turn, quoted, reply, times

BATCH = 16
ACTIONS = 1000
DISCOUNT = 0.99


def jobs(inputs: Inputs) -> Iterator[Job]:
    yield from training(inputs)
    yield from playing(inputs)
    yield from on_files(inputs)
    for name in "presets", "devices", "completions bash", "export builtin --out weights.safetensors", "check":
        yield Job(f"`{name.split()[0]}`", command(f"{inputs.foveate} {name}"), has_sizes=False)


def training(inputs: Inputs) -> Iterator[Job]:
    program, updates = inputs.foveate, inputs.pick(40, 400)
    keys = {"train.episodes": BATCH * updates, "eval.episodes": updates, "eval.validation": 20}
    settings = " ".join(f"--set {key}={value}" for key, value in keys.items())
    train = command(f"{program} train track {settings}")
    run = quoted(inputs.trained(f"track-{updates}", f"track {settings}"))

    def updates_alone() -> Cost:
        [row] = reply(f"{program} bench track")["rows"]
        return Cost(updates * row["ms_per_update"] / 1000)

    def in_python() -> None:
        with tempfile.TemporaryDirectory() as folder:
            foveate.train("track", out=folder, set=keys, device="cpu")

    show = command(f"cp -r {run} run; {program} show run")
    yield Job("`train track`, 40 or 400 updates", train, "Those by `bench`, and `show`", in_turn(updates_alone, show))
    yield Job("`foveate.train`", call(in_python), "`train`", train)
    resume = f"cp -r {run} run; {program} resume run --set train.episodes={2 * BATCH * updates}"
    yield Job("`resume`, for as many again", command(resume), "`train`", train)
    sweep = f"{program} sweep track {settings} --seeds 2 --out sweep"
    yield Job("`sweep`, of two seeds", command(sweep), "`train`, twice", times(2, train))
    race = f"{program} race track {settings} --steps {updates} --rules adam"
    yield Job("`race`, of one rule at three rates", command(race), "`train`, three times", times(3, train))
    compare = f"{program} compare adam --on track {settings} --steps {updates} --seeds 1"
    yield Job("`compare`, with one seed", command(compare), "`train`, three times", times(3, train))
    yield Job("`eval`", command(f"{program} eval {run}"))
    yield Job("`show`", show)


def playing(inputs: Inputs) -> Iterator[Job]:
    run = inputs.trained("ppo", "ppo --set train.steps=20480 --set eval.episodes=1")
    yield Job("`play`, CartPole", command(f"{inputs.foveate} play {quoted(run)} --out play.gif"), has_sizes=False)
    observations = np.random.default_rng(0).normal(size=(ACTIONS, 4)).astype(np.float32)
    agent, layer, relu = foveate.Agent(run, device="cpu"), torch.nn.Linear, torch.nn.ReLU
    peer = torch.nn.Sequential(layer(4, 64), relu(), layer(64, 64), relu(), layer(64, 2)).requires_grad_(False)
    yield Job(
        "`Agent.act`",
        call(lambda: list(map(agent.act, observations)), ACTIONS),
        "Its layers in PyTorch",
        call(lambda: [peer(torch.from_numpy(row)).argmax().item() for row in observations], ACTIONS),
        has_sizes=False,
    )


def on_files(inputs: Inputs) -> Iterator[Job]:
    rng, rows = np.random.default_rng(0), inputs.pick(30_000, 300_000)
    result, truth = (inputs.folder / f"{name}-{rows}.txt" for name in ("result", "truth"))
    for file in result, truth:
        np.savetxt(file, rng.uniform(50, 100, (rows, 4)), "%.2f", ",")
    files = f"{quoted(result)} {quoted(truth)}"
    read = "import numpy, sys; [numpy.loadtxt(file, delimiter=',') for file in sys.argv[1:]]"
    yield Job(
        "`score`, 30,000 or 300,000 boxes",
        command(f"{inputs.foveate} score {files}"),
        "NumPy's reading of them",
        command(f'{quoted(Path(sys.executable))} -c "{read}" {files}'),
    )

    states = inputs.pick(3_000, 30_000)
    problem = inputs.folder / f"problem-{states}.json"
    problem.write_text(json.dumps(random_problem(states, rng)))
    yield Job(
        "`solve`, 3,000 or 30,000 states",
        command(f"{inputs.foveate} solve {quoted(problem)}"),
        "Value iteration in SciPy",
        call(lambda: value_iteration(problem, states)),
    )

    steps = inputs.pick(100, 1000)
    gradients = inputs.folder / f"gradients-{steps}.json"
    gradients.write_text(json.dumps({"params": [0.0] * 1000, "gradients": rng.normal(size=(steps, 1000)).tolist()}))
    yield Job(
        "`optimize`, 100 or 1,000 steps",
        command(f"{inputs.foveate} optimize adam --gradients {quoted(gradients)} --json"),
        "Python's reading and writing of them",
        call(lambda: json.dumps(json.loads(gradients.read_text()))),
    )


def random_problem(states: int, rng: np.random.Generator) -> dict[str, object]:
    """Each of two actions leads to one of two random states."""
    transitions = [
        {"from": state, "action": action, "to": int(to), "probability": 0.5, "reward": round(rng.normal(), 3)}
        for state in range(states)
        for action in range(2)
        for to in rng.choice(states, 2, replace=False)
    ]
    return {"gamma": DISCOUNT, "start": 0, "transitions": transitions}


def value_iteration(problem: Path, states: int) -> np.ndarray:
    transitions = json.loads(problem.read_text())["transitions"]
    start, action, to, probability, reward = np.array([list(row.values()) for row in transitions]).T
    choices = (2 * start + action).astype(int)
    moves = scipy.sparse.csr_array((probability, (choices, to.astype(int))), shape=(2 * states, states))
    rewards, values, change = np.bincount(choices, probability * reward), np.zeros(states), np.inf
    while change > 1e-9:
        returns = rewards + DISCOUNT * (moves @ values)
        better = np.maximum(returns[::2], returns[1::2])
        values, change = better, np.abs(better - values).max()
    return values
