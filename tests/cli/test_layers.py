"""scripts/layers.py, on small trees that break each rule."""

import runpy

import pytest

from support import ROOT

find_faults = runpy.run_path(str(ROOT / "scripts" / "layers.py"))["find_faults"]
LAYERS = ["base", "tensor", "program", "kernels", "graph"]
HEADERS = [f"src/{layer}/a.h" for layer in LAYERS] + [
    "include/shapewright/a.h",
    "ascendc/emulator/include/kernel_operator.h",
    "cli/command.h",
]


@pytest.mark.parametrize(
    ("source", "include", "why"),
    [
        ("src/graph/b.cc", '"tensor/a.h"', None),
        ("src/base/b.cc", '"shapewright/a.h"', None),
        ("cli/b.cc", '"graph/a.h"', None),
        ("include/shapewright/b.h", "<vector>", None),
        ("src/tensor/b.cc", '"graph/a.h"', "tensor may not use graph"),
        ("src/tensor/b.cc", "<graph/a.h>", "tensor may not use graph"),
        ("src/tensor/b.cc", '"../graph/a.h"', "tensor may not use graph"),
        ("src/kernels/b.cc", '"program/a.h"', "kernels may not use program"),
        ("src/graph/b.cc", '"kernel_operator.h"', "does not use ascendc"),
        ("src/graph/b.cc", '"cli/command.h"', "does not use cli"),
        ("ascendc/emulator/src/b.cc", '"base/a.h"', "stands apart"),
        ("include/shapewright/b.h", '"base/a.h"', "only public ones"),
        ("include/shapewright/b.h", "<fmt/core.h>", "no third-party types"),
        ("src/new/b.cc", '"base/a.h"', "does not list this layer"),
    ],
)
def test_each_rule(tmp_path, source, include, why):
    files = dict.fromkeys(HEADERS, "")
    files["docs/architecture.md"] = "".join(f"| `src/{layer}/` | x |\n" for layer in LAYERS)
    files[source] = f"#include {include}\n"
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    faults = list(find_faults(tmp_path.resolve()))
    assert [why in fault for fault in faults] == ([True] if why else [])
