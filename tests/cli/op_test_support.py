"""Runs `op test` on an operator whose attribute `fault` turns faults on."""

import json
from pathlib import Path
from typing import Any

from support import ROOT, Run, run

PROBE = ROOT / "tests" / "data" / "probe"
REFERENCE = "def reference(x, bias, scale):\n    return scale * x\n"


def describe(folder: Path, code: str | None = REFERENCE, **keys: Any) -> Path:
    """Writes a description for float32, with `code` as its reference."""
    if code is not None:
        (folder / "reference.py").write_text(code)
        keys = {"reference": "reference.py", **keys}
    path = folder / "described.json"
    path.write_text(json.dumps({"dtypes": ["float32"], **keys}))
    return path


def probe(description: Path | None, *flags: object, status: int = 0, **options: Any) -> Run:
    chosen = ("--description", description) if description else ("--dtype", "float32")
    return run("op", "test", PROBE, "--json", *chosen, *flags, status=status, **options)


def found(done: Run, code: str) -> dict[str, Any]:
    """The one diagnostic with this code, together with its finding."""
    result = done.json
    (index,) = [k for k, each in enumerate(result["diagnostics"]) if each["code"] == code]
    finding = next((each for each in result["findings"] if each["diagnostic"] == index), {})
    return {**result["diagnostics"][index], **finding}


def shapes(done: Run, name: str = "x") -> list[list[int]]:
    return [case["inputs"][name] for case in done.json["cases"]]
