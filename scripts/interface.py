"""Prints what scripts can rely on, a fact a line: flags, keys of the JSON replies, and the resolved presets.

    python scripts/interface.py FOVEATE

tests/fixtures/interface.txt is the output of the last release, and each of its lines must stay.
"""

import json
import re
import subprocess
import sys
import tempfile
import tomllib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

DATA = Path(__file__).resolve().parents[1] / "tests" / "fixtures" / "data"
IMAGE = f"{DATA}/images/dark/0.png"
FEW = "--set=eval.episodes=2 --set=eval.validation=2 --set=train.batch=2"
TINY = f"{FEW} --set=train.episodes=2 --set=model.hidden_units=4"
# A label for each reply, and its command. Later commands use the runs of earlier ones.
COMMANDS = {
    "train track": f"train track-ram {TINY} --out=ball",
    "train shapes": f"train track-shapes {TINY} --set=env.objects=2 --set=env.dark=2 --out=shapes",
    "train digits": f"train mnist {TINY} --out=digits",
    "train catch": f"train catch-ram {TINY}",
    "train dqn": f"train catch-dqn {FEW} --set=train.steps=2008 --set=dqn.backup=sarsa",
    "resume": "resume ball",
    "eval": "eval ball",
    "predict": f"predict digits {IMAGE}",
    "track": f"track builtin {DATA}/images/dark --box=2,2,6,6 --out=boxes.txt",
    "detect": f"detect shapes {IMAGE}",
    "show": "show ball",
    "export": "export ball --out=weights.safetensors",
    "sweep": f"sweep track {TINY} --seeds=2 --out=sweep",
    "reproduce tracking": f"reproduce tracking {TINY} --seeds=1",
    "reproduce scenes": f"reproduce scenes {TINY} --seeds=1",
    "reproduce detection": f"reproduce detection {TINY} --seeds=1",
    "reproduce digits": f"reproduce digits {TINY} --seeds=1 --only=mnist.ram",
    "compare": f"compare adam {TINY} --steps=2",
    "race": f"race track {TINY} --steps=2",
    "optimize": "optimize adam --gradients=gradients.json",
    "solve": "solve cliff",
    "solve sarsa": "solve cliff --method=sarsa --episodes=9",
    "solve bandit": "solve bandit --episodes=9",
    "score": "score boxes.txt boxes.txt",
    "score --mot": "score mot.txt mot.txt --mot",
    "bench": "bench track:1",
    "check": "check",
    "presets": "presets",
    "devices": "devices",
}


class Foveate:
    def __init__(self, binary: Path, folder: Path) -> None:
        self.binary, self.folder = binary, folder

    def output(self, line: str, check: bool = True) -> str:
        command = [str(self.binary), "--device=cpu", f"--data={DATA}", *line.split()]
        result = subprocess.run(command, cwd=self.folder, env={"PATH": ""}, capture_output=True, text=True)
        if check and result.returncode != 0:
            sys.exit(f"`foveate {line}` failed: {result.stderr}")
        return result.stdout


def leaves(value: Any, path: str = "") -> Iterator[tuple[str, Any]]:
    if isinstance(value, dict):
        for key, inner in value.items():
            yield from leaves(inner, f"{path}.{key}" if path else key)
    elif isinstance(value, list) and value and isinstance(value[0], dict):
        for inner in value:
            yield from leaves(inner, f"{path}[]")
    else:
        yield path, value


def flags(foveate: Foveate) -> Iterator[str]:
    commands = foveate.output("--help").split("Commands:")[1].split("\n\n")[0]
    for command in re.findall(r"^  (?!help)(\w+)", commands, re.MULTILINE):
        text = foveate.output(f"{command} -h")
        for flag in re.findall(r"^ +(?:-\w, )?(--[\w-]+(?: <\S+>)?|<\S+|\[\S+)", text, re.MULTILINE):
            yield f"flag: {command} {flag}"


def json_keys(foveate: Foveate) -> Iterator[str]:
    (foveate.folder / "gradients.json").write_text('{"params": [1], "gradients": [[1]]}')
    (foveate.folder / "mot.txt").write_text("1,1,1,1,9,9\n")
    for label, line in COMMANDS.items():
        for key, _ in leaves(json.loads(foveate.output(f"{line} --json"))):
            yield f"json: {label}: {key}"


def presets(foveate: Foveate) -> Iterator[str]:
    for preset in json.loads(foveate.output("presets --json"))["presets"]:
        name = preset["name"]
        # A sweep writes each trial's whole config, and then stops for want of sbatch.
        foveate.output(f"sweep {name} --seeds=1 --slurm --out=presets/{name}", check=False)
        config = tomllib.loads((foveate.folder / f"presets/{name}/base/seed-0/config.toml").read_text())
        for key, value in leaves(config):
            yield f"preset: {name}: {key} = {json.dumps(value)}"


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        foveate = Foveate(Path(sys.argv[1]).resolve(), Path(folder))
        print("\n".join(sorted({*flags(foveate), *json_keys(foveate), *presets(foveate)})))


if __name__ == "__main__":
    main()
