"""How the commands scale with the number of inputs whose dims have no names. Prints Markdown."""

import argparse
import resource
import subprocess
import sys
import tempfile
from pathlib import Path

import onnx
from onnx import NodeProto, TensorProto, helper

from measure import ROOT, Target, report, row, table

GRAPHS = ("Add chain", "Where chain", "Add tree", "Sum", "Concat", "Add chain, 3 dims")
COMMANDS = ("infer", "check", "fix", "memory", "padding", "plan")
FEW, SOME, MANY = 39, 250, 1000


def write_model(path: Path, graph: str, count: int) -> None:
    shape = [None, None, None] if graph.endswith("3 dims") else [None, 8]
    names = [f"x{i}" for i in range(count)]
    inputs = [helper.make_tensor_value_info(name, TensorProto.FLOAT, shape) for name in names]
    nodes: list[NodeProto] = []

    def add(op: str, *operands: str) -> str:
        nodes.append(helper.make_node(op, operands, [f"t{len(nodes)}"]))
        if op == "Concat":
            nodes[-1].attribute.append(helper.make_attribute("axis", 1))
        return f"t{len(nodes) - 1}"

    if graph in ("Sum", "Concat"):
        names = [add(graph, *names)]
    while len(names) > 1:
        a, b = names.pop(0), names.pop(0)
        new = add("Where", add("Less", a, b), a, b) if graph == "Where chain" else add("Add", a, b)
        names.insert(len(names) if graph == "Add tree" else 0, new)
    output = helper.make_tensor_value_info(names[0], TensorProto.FLOAT, None)
    whole = helper.make_graph(nodes, "many", inputs, [output])
    opsets = [helper.make_opsetid("", 14)]
    onnx.save(helper.make_model(whole, ir_version=8, opset_imports=opsets), path)


def seconds(binary: Path, command: str, model: Path, count: int) -> float:
    """Processor time, the least of three runs."""
    flags = {
        "check": ["--soc", "Ascend310P3"],
        "fix": ["--soc", "Ascend310P3", "-o", f"{model}.out"],
        "padding": ["--pad", ",".join(f"x{i}_dim0" for i in range(count))],
        "plan": ["-o", f"{model}.out"],
    }.get(command, [])
    times = []
    for _ in range(3):
        before = resource.getrusage(resource.RUSAGE_CHILDREN)
        subprocess.run([binary, command, model, "--json", *flags], capture_output=True, check=True)
        after = resource.getrusage(resource.RUSAGE_CHILDREN)
        times.append(after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime)
    return min(times)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--binary", type=Path, default=ROOT / "build" / "bin" / "shapewright")
    binary = parser.parse_args().binary
    table(f"Seconds with {MANY:,} inputs, and over those with {SOME}", "Graph", *COMMANDS)
    ratios = []
    with tempfile.TemporaryDirectory() as scratch:
        model = Path(scratch) / "model.onnx"
        for graph in GRAPHS:
            times = {}
            for count in (SOME, MANY):
                write_model(model, graph, count)
                times[count] = [seconds(binary, command, model, count) for command in COMMANDS]
            pairs = list(zip(times[SOME], times[MANY], strict=True))
            row(graph, *(f"{many:.2f} ({many / some:.1f})" for some, many in pairs))
            ratios += [many / some for some, many in pairs]
        write_model(model, GRAPHS[0], FEW)
        few = seconds(binary, "check", model, FEW)
    return report(
        [
            Target(f"`check` on {FEW} inputs, ms", few * 1e3, 1000),
            # Linear is 4, and quadratic 16.
            Target("Four times the inputs, the worst ratio of times", max(ratios), 8),
        ]
    )


if __name__ == "__main__":
    sys.exit(main())
