"""Fails if the modules of a crate import each other in a circle.

    python scripts/import_cycles.py [SRC ...]

Within each folder, the modules and the folder's own file must be free of cycles. A module counts with all
that lies below it. Re-exports are imports too. Unit tests and comments are left out.
"""

import re
import sys
from collections import defaultdict
from collections.abc import Iterator
from graphlib import CycleError, TopologicalSorter
from pathlib import Path

Module = tuple[str, ...]

ROOT = Path(__file__).parents[1]
CRATES = [ROOT / crate / "src" for crate in (".", "env", "models", "models/kernels", "experiments", "python")]
NOT_CODE = re.compile(r"""//[^\n]*|'(?:[^'\\]|\\.)'|"(?:[^"\\]|\\.)*"|pub\(in [^)]*\)""", re.DOTALL)
UNIT_TESTS = re.compile(r"#\[cfg\(test\)\]\s*mod \w+ \{.*", re.DOTALL)
INNERMOST_GROUP = re.compile(r"((?:\w+::)+)\{([^{}]*)\}")
PATH = re.compile(r"(?<![\w:])\w+(?:::[\w*]+)+")


def module_of(file: Path, src: Path) -> Module:
    parts = file.relative_to(src).with_suffix("").parts
    return parts[:-1] if parts[-1] in ("mod", "lib", "main") else parts


def paths(source: str) -> Iterator[list[str]]:
    """Every path in the code, with `a::{b, c}` as `a::b` and `a::c`."""

    def expand(group: re.Match[str]) -> str:
        return ", ".join(group[1] + item.strip() for item in group[2].split(",") if item.strip())

    code = UNIT_TESTS.sub("", NOT_CODE.sub("", source))
    while INNERMOST_GROUP.search(code):
        code = INNERMOST_GROUP.sub(expand, code)
    return (path.split("::") for path in PATH.findall(code))


def target_of(path: list[str], module: Module, modules: set[Module]) -> Module | None:
    """The deepest module of this crate that `path` names, as seen from `module`."""
    if path[0] not in ("crate", "super", "self") and (*module, path[0]) not in modules:
        return None
    target = module
    for part in path:
        if part == "crate":
            target = ()
        elif part == "super":
            target = target[:-1]
        elif (*target, part) in modules:
            target = (*target, part)
        elif part != "self":
            break
    return target


def faults(src: Path) -> Iterator[str]:
    files = [(module_of(file, src), file) for file in sorted(src.rglob("*.rs")) if file.stem != "tests"]
    modules = {module for module, _ in files}
    imports: dict[Module, set[Module]] = defaultdict(set)
    for module, file in files:
        for target in {target_of(path, module, modules) for path in paths(file.read_text())}:
            if target is None or target == module:
                continue
            # The edge joins the two modules where their paths part.
            depth = next(n for n in range(len(module) + 1) if module[: n + 1] != target[: n + 1]) + 1
            imports[module[:depth]].add(target[:depth])
    try:
        TopologicalSorter(imports).prepare()
    except CycleError as error:
        yield f"{src}: " + " -> ".join("::".join(("crate", *module)) for module in reversed(error.args[1]))


def main() -> None:
    found = [fault for src in sys.argv[1:] or CRATES for fault in faults(Path(src))]
    sys.exit("\n".join(found) or None)


if __name__ == "__main__":
    main()
