import subprocess
import sys
from pathlib import Path

import pytest

SCRIPT = Path(__file__).parents[2] / "scripts" / "import_cycles.py"


@pytest.mark.parametrize(
    ("files", "complaint"),
    [
        ({"a.rs": "use crate::b::B;", "b.rs": ""}, None),
        ({"a.rs": "use crate::b::B;", "b.rs": '// use crate::a::A;\nconst S: &str = "crate::a::A";'}, None),
        ({"a.rs": "use crate::b::B;", "b.rs": "#[cfg(test)]\nmod tests { use crate::a::A; }"}, None),
        ({"a.rs": "use crate::{b::{B, C}, c};", "b.rs": "fn f() { super::a::g() }", "c.rs": ""}, "crate::b -> "),
        ({"a/mod.rs": "", "a/x.rs": "use crate::b::y::Y;", "b/mod.rs": "use crate::a;", "b/y.rs": ""}, "crate::b -> "),
        ({"a/mod.rs": "pub use x::X;", "a/x.rs": "use super::A;"}, "crate::a::x -> "),
    ],
)
def test_cycles_are_found_and_nothing_else(tmp_path, files, complaint):
    for name, text in {"lib.rs": "", **files}.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(text)
    result = subprocess.run([sys.executable, SCRIPT, tmp_path], capture_output=True, text=True)
    assert result.returncode == bool(complaint)
    assert (complaint or "") in result.stderr
