"""Scores the verdicts of `shapewright padding` against recorded runs.

    python benchmarks/padding.py DIR

DIR holds NAME.onnx files and padding.json: rows of `model`, `pad`, `output` and `observed`, which
is `same` or `changed`. The verdicts are asked for all sizes, not only the recorded ones.
"""

import argparse
import functools
import json
import subprocess
import sys
from collections import Counter
from pathlib import Path
from typing import Any

from measure import ROOT, Target, report, row, table

VERDICTS = ("exact", "border", "leaks", "unknown")


@functools.cache
def outputs_of(binary: Path, model: Path, pad: str) -> Any:
    command = [str(binary), "padding", str(model), "--pad", pad, "--json"]
    return json.loads(subprocess.check_output(command))["outputs"]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--binary", type=Path, default=ROOT / "build" / "bin" / "shapewright")
    args = parser.parse_args()

    counts: Counter[tuple[str, str]] = Counter()
    table("Borders", "Model", "Padded", "Output", "Width")
    for run in json.loads((args.folder / "padding.json").read_text()):
        model = args.folder / f"{run['model']}.onnx"
        output = outputs_of(args.binary, model, run["pad"])[run["output"]]
        counts[run["observed"], output["verdict"]] += 1
        for border in output["borders"]:
            row(run["model"], run["pad"], run["output"], border["width"])

    table("Verdicts", "Observed", *VERDICTS)
    for observed in ("same", "changed"):
        row(observed, *(counts[observed, verdict] for verdict in VERDICTS))
    found = counts["same", "exact"] / sum(counts["same", verdict] for verdict in VERDICTS)
    return report(
        [
            Target("Changed outputs called exact", counts["changed", "exact"], 0),
            Target("Unchanged outputs called exact, %", 100 * found, 85, is_floor=True),
        ]
    )


if __name__ == "__main__":
    sys.exit(main())
