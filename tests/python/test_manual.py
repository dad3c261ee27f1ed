"""Runs each command and Python example of the README and the manual, with trainings cut short.

A comment after an inline command, or on the line before a block, exempts it: `<!-- too long for a test -->`, or
`<!-- run by SCRIPT -->`. A line of `.ci/run` is not run again. It needs ffmpeg, and FOVEATE names the binary.
"""

import functools
import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import cv2
import numpy as np
import pytest

ROOT = Path(__file__).parents[2]
DATA = ROOT / "tests/fixtures/data"
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))]
CI = (ROOT / ".ci/run").read_text()

BLOCK = re.compile(r"(?:<!-- (?P<mark>[^\n]*) -->\n)?```(?P<language>[\w,]*)\n(?P<code>.*?)```", re.DOTALL)
PROGRAM = r"(?:\w+=\S+ )*(?:(?:foveate|cargo|python|pip|pytest|maturin) |scripts/\w+\.sh)"
INLINE = re.compile(rf"`(?P<code>{PROGRAM}[^`]*)`(?:<!-- (?P<mark>.*?) -->)?")
NEEDS_THE_HUB = re.compile(r"(track|train|detect|Detector)\W+(pretrained|photos|megapixel|track-real|detect(?!-))\b")
PLACEHOLDERS = {
    r"^foveate (bench|show|train)$": r"foveate \1 --help",
    r"^foveate track pretrained$": "foveate track pretrained otb/Crossing --out boxes.txt",
    r"play RUN --out FILE": "play runs/catch --out catch.gif",
    r"PRESET(?= --set env.folder)": "images",
    r"[][]": "",
    r"\bCOMMAND\b": "train",
    r"\bPRESET\b": "track",
    r"\bRUN\b": "runs/track",
    r"\bFILE\b": "file.jsonl",
    r"\bDIR\b": "pets",
    r"\bID\b": "CartPole-v1",
    r"\bD\b": "flex",
    r"\bN\b": "1",
    "…": "track:4",
}
PRELUDES = {
    "sh": r"""set -euo pipefail
foveate() {
    local short=(--set eval.episodes=2 --set eval.validation=2)
    case "$*" in
    *--help) short=() ;;
    label\ *) exec 3< <(exec "$FOVEATE" "$@") && grep -m 1 127.0.0.1 <&3 && kill $!; return ;;
    train\ pong* | train\ *dqn*) short+=(--set dqn.start=32) ;;&
    train\ *ppo* | train\ pong* | train\ *dqn* | train\ camera*) short+=(--set train.steps=64 --set env.max_steps=20) ;;
    reproduce\ camera*) ;;
    train\ * | sweep\ * | reproduce\ *) short+=(--set train.episodes=8 --set train.batch=4) ;;
    resume\ *) short=(--set train.episodes=16) ;;
    compare\ *) short=(--steps 3 --seeds 1) ;;
    race\ *) short=(--steps 3) ;;
    *) short=() ;;
    esac
    "$FOVEATE" "$@" "${short[@]}"
}
cargo() {
    case "$*" in
    "run --release -- "*) foveate "${@:4}" ;;
    "run --release --example "*) "$(dirname "$FOVEATE")/examples/$4" "${@:6}" ;;
    *) echo "cargo $* is not run" && false ;;
    esac
}
""",
    "python": """import foveate
def short(config, *, set={}, train=foveate.train, **options):
    budget = {"train.steps" if "env.gym" in set else "train.episodes": 32, "eval.episodes": 2}
    return train(config, set=set | budget, **options)
foveate.train = short
""",
}
MAZE = """import gymnasium as gym
class Maze(gym.Env):
    observation_space, action_space = gym.spaces.Box(0, 255, (64, 64, 3), "uint8"), gym.spaces.Discrete(4)
    def reset(self, *, seed=None, options=None):
        return self.observation_space.sample(), {}
    def step(self, action):
        return self.observation_space.sample(), 1.0, action == 0, False, {}
gym.register("Maze-v0", Maze)
"""


def examples(text):
    """The language, code and mark of each."""
    for block in BLOCK.finditer(text):
        assert block["language"] in ("sh", "python", "rust,no_run", "toml", "json", "text", "diff"), block[0]
        if block["language"] in PRELUDES:
            yield block["language"], block["code"], block["mark"]
    for inline in INLINE.finditer(BLOCK.sub("", text)):
        code = functools.reduce(lambda code, pair: re.sub(*pair, code), PLACEHOLDERS.items(), inline["code"])
        yield "sh", code, inline["mark"]


def is_in_ci(command):
    """Whether one line there has its words, in their order."""
    words = command.partition("#")[0].split()
    return bool(words) and any(
        all(word in line for word in words) for line in map(iter, map(str.split, CI.splitlines()))
    )


def cases():
    found = {example: page.relative_to(ROOT) for page in PAGES for example in examples(page.read_text())}
    for (language, code, mark), page in found.items():
        name = f"{page}: {code.strip().splitlines()[-1 if language == 'python' else 0][:70]}"
        if language == "sh":
            code = "\n".join(line for line in code.splitlines() if not is_in_ci(line))
        if not code:
            mark = "run by .ci/run"
        assert mark in (None, "too long for a test", "run by .ci/run") or is_in_ci(mark.removeprefix("run by ")), mark
        yield pytest.param(language, code, id=name, marks=[pytest.mark.skip(reason=mark)] if mark else [])


def run(language, code, folder):
    environment = os.environ | {"FOVEATE_DATA": str(DATA), "FOVEATE_PYTHON": sys.executable, "PYTHONPATH": "."}
    words = [{"sh": "bash", "python": sys.executable}[language], "-c", PRELUDES[language] + code]
    result = subprocess.run(words, cwd=folder, env=environment, capture_output=True, text=True, timeout=600)
    assert result.returncode == 0, result.stderr
    return result.stdout


@functools.cache
def hub_answers():
    return (
        subprocess.run(["hf", "download", "timm/resnet18.a1_in1k", "config.json"], capture_output=True).returncode == 0
    )


@pytest.fixture(scope="module")
def users_files(tmp_path_factory):
    """Whatever the pages speak of."""
    folder = tmp_path_factory.mktemp("files")
    ground = cv2.resize(np.random.default_rng(0).integers(0, 256, (30, 40, 3), np.uint8), (640, 480))
    frames = [np.roll(ground, 2 * index, axis=1) for index in range(12)]
    video = cv2.VideoWriter(str(folder / "clip.mp4"), cv2.VideoWriter.fourcc(*"mp4v"), 30, (640, 480))
    for index, frame in enumerate(frames):
        video.write(frame)
        places = ["otb/Crossing/img", "my-videos/walk/img", "holiday"]
        for place in places:
            (folder / place).mkdir(parents=True, exist_ok=True)
            cv2.imwrite(str(folder / place / f"{index + 1}.jpg"), frame)
    video.release()
    for index in range(12):
        file = folder / f"pets/{['cat', 'dog'][index % 2]}/{index}.jpg"
        file.parent.mkdir(parents=True, exist_ok=True)
        noise = np.random.default_rng(index).integers(0, 256, (30, 40, 3), np.uint8)
        cv2.imwrite(str(file), cv2.resize(noise, (640, 480)))
        (folder / "signs").mkdir(exist_ok=True)
        shutil.copyfile(file, folder / "signs" / file.name)
        (folder / f"signs/{index}.txt").write_text("0 0.5 0.5 0.1 0.1")

    def boxes(count, prefix="", suffix=""):
        return "".join(f"{prefix.format(index + 1)}{310 + 2 * index},130,100,260{suffix}\n" for index in range(count))

    texts = {
        "otb/Crossing/groundtruth_rect.txt": boxes(12),
        "my-videos/walk/groundtruth_rect.txt": boxes(12),
        "results/Crossing.txt": boxes(12),
        "groundtruth_rect.txt": boxes(70),
        "result.txt": boxes(70),
        "late.txt": boxes(11),
        "gt.txt": boxes(3, "{},1,", ",1,-1,-1,-1"),
        "test.txt": boxes(3, "{},1,", ",1,-1,-1,-1"),
        "det.txt": boxes(12, "{},-1,", ",0.9"),
        "prompts.csv": "frame,id,label,x,y,w,h\n3,1,dog,314,130,100,260\n",
        "steps.json": json.dumps({"params": [1, 2], "gradients": [[0.5, -1]]}),
        "mine.json": re.search(r"```json\n(.*?)```", (ROOT / "docs/tabular.md").read_text(), re.DOTALL)[1],
        "my_module.py": MAZE,
    }
    for name in ["results", "new", "experiments/weights"]:
        (folder / name).mkdir(parents=True)
    for name, text in texts.items():
        (folder / name).write_text(text)
    cv2.imwrite(str(folder / "shelf.jpg"), ground)
    for name in ["page.png", "new/rex.jpg"]:
        cv2.imwrite(str(folder / name), ground[:100, :100])
    shutil.copytree(ROOT / "examples", folder / "examples")
    run("sh", "foveate train track; foveate train track-digit; foveate train catch-dqn --out runs/catch", folder)
    return folder


@pytest.mark.parametrize("language, code", list(cases()))
def test_the_example_runs(language, code, users_files, tmp_path):
    if NEEDS_THE_HUB.search(code) and not hub_answers():
        pytest.skip("the model hub does not answer")
    run(language, code, shutil.copytree(users_files, tmp_path / "files"))


# For each row of the table of commands, commands whose replies together hold its keys.
REPLIES = {
    "train": ["train track --out run"],
    "resume": ["resume runs/track"],
    "eval": ["eval runs/track", "train ppo-retina --out retina >&2; foveate eval retina"],
    "play": ["play runs/catch --out catch.gif"],
    "predict": ["train images --set env.folder=pets --out images >&2; foveate predict images new"],
    "track": ["track builtin otb/Crossing --prompts prompts.csv --out boxes.txt"],
    "follow RUN VIDEO [": ["follow builtin otb/Crossing --csv views.csv"],
    "follow RUN VIDEO --live": ["follow builtin otb/Crossing --live --json 2>&1 >/dev/null | tail -1; :"],
    "label": ["label otb/Crossing"],
    "dataset": ["dataset clip.mp4 gt.txt --format coco --out set"],
    "sample": ["sample"],
    "frame": ["frame otb/Crossing --out first.png"],
    "detect": [
        "train track-photos --set env.folder=holiday --out shapes >&2; foveate detect shapes page.png",
        "detect builtin clip.mp4 --example shelf.jpg:310,130,200,260",
    ],
    "show": ["show runs/track"],
    "export": ["export runs/track --out agent.safetensors"],
    "sweep": ["sweep track --seeds 1 --out sweep"],
    "reproduce tracking": ["reproduce tracking --seeds 1"],
    "reproduce digits": ["reproduce digits --seeds 1 --only cluttered-100"],
    "reproduce scenes": ["reproduce detection --seeds 1"],
    "reproduce catch": ["reproduce cost"],
    "reproduce camera": ["reproduce camera --set env.videos=my-videos"],
    "solve": ["solve cliff"],
    "score RESULT_DIR": ["score results otb"],
    "score RESULT TRUTH": ["score result.txt groundtruth_rect.txt", "score test.txt gt.txt --mot"],
    "compare": ["compare adam"],
    "race": ["race saddle"],
    "optimize": ["optimize adam --gradients steps.json"],
    "bench": ["bench track:2"],
    "check": ["check"],
    "presets": ["presets", "devices"],
    "completions": ["completions bash"],
}


def documented_keys():
    table = (ROOT / "docs/commands.md").read_text().partition("\n## ")[0]
    keys = []
    for command, cell in re.findall(r"^\| `(.*?)`.* \| (.*) \|$", table, re.MULTILINE):
        keys = keys if cell == "the same" else re.findall(r"`(\w+)`", cell)
        [name] = [name for name in REPLIES if command.startswith(name)]
        yield pytest.param(REPLIES[name], keys, id=name)


@pytest.mark.parametrize("commands, keys", list(documented_keys()))
def test_replies_hold_the_keys_that_the_manual_names(commands, keys, users_files, tmp_path):
    folder = shutil.copytree(users_files, tmp_path / "files")
    found = set()
    for command in commands:
        json.loads(run("sh", f"foveate {command} --json", folder), object_hook=found.update)
    assert keys and set(keys) <= found


def test_a_wrong_command_is_found_and_fails(tmp_path):
    [(language, code, mark)] = examples("Run `foveate train PRESET --sead N`, but not `foveate` alone.")
    assert (code, mark) == ("foveate train track --sead 1", None) and not is_in_ci(code)
    with pytest.raises(AssertionError, match="--sead"):
        run(language, code, tmp_path)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_links_lead_somewhere(page):
    for file, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", BLOCK.sub("", page.read_text())):
        target = page.parent / (file or page.name)
        assert target.exists(), file
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text().lower(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", heading).replace(" ", "-") for heading in headings], (file, anchor)
