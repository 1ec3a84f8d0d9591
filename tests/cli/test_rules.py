"""Each operator's rule, against real runs at many sizes."""

from collections.abc import Callable
from pathlib import Path

import onnx
import pytest

import cases_control
import cases_layers
import cases_microsoft
import cases_reasoning
import cases_tensor
import test_rules_without_kernels
from compare import Comparison, compare
from graph_text import all_nodes, build
from rule_cases import FIRST_OPSET, LAST_OPSET, Case, versions
from runtime import CannotLoadError
from support import infer

CASES = [
    *cases_tensor.CASES,
    *cases_layers.CASES,
    *cases_control.CASES,
    *cases_microsoft.CASES,
    *cases_reasoning.CASES,
]


def compare_case(case: Case, opset: int, folder: Path, thorough: bool) -> Comparison:
    """Uses ONNX Runtime, or the reference evaluator where that has no kernel."""

    def attempt(reference: bool) -> Comparison:
        return compare(
            case.model(opset),
            folder,
            case.sizes,
            open_tensors=case.open.split(),
            reference=reference,
            thorough=thorough,
        )

    try:
        return attempt(case.reference)
    except CannotLoadError as error:
        if "NOT_IMPLEMENTED" not in str(error) and "official support" not in str(error):
            raise
        return attempt(True)


@pytest.mark.parametrize("case", CASES, ids=lambda case: case.nodes()[-1].op_type)
def test_rule_agrees_with_real_runs(case: Case, tmp_path: Path) -> None:
    opsets = case.opsets()
    for opset in opsets:
        result = compare_case(case, opset, tmp_path, thorough=opset == opsets[-1])
        where = f"({case.inputs}) {case.body} at opset {opset}"
        assert not result.faults, f"{where}\n{result}"
        assert result.ran, f"no size ran for {where}"


def test_every_operator_has_a_case() -> None:
    models = [case.model(case.since) for case in CASES]
    models += [build(*case[:2], LAST_OPSET) for case in test_rules_without_kernels.CASES]
    nodes = [node for model in models for node in all_nodes(model.graph.node)]
    assert set(versions()) - {node.op_type for node in nodes if node.domain == ""} == set()


@pytest.mark.parametrize("opset", range(FIRST_OPSET, LAST_OPSET + 1))
def test_every_operator_has_a_rule_with_all_its_ports(
    opset: int, model_file: Callable[..., Path]
) -> None:
    graph = onnx.GraphProto(input=[onnx.helper.make_tensor_value_info("x", 1, None)])
    # Nothing is known of this operator's result, so it fits any port.
    graph.node.append(onnx.helper.make_node("Opaque", ["x"], ["any"], "Opaque", domain="test"))
    for op, changes in versions().items():
        if changes[0] <= opset and not (schema := onnx.defs.get_schema(op, opset)).deprecated:
            outputs = [f"{op}_{k}" for k in range(len(schema.outputs))]
            graph.node.append(onnx.helper.make_node(op, ["any"] * len(schema.inputs), outputs, op))
            graph.output.add(name=outputs[0])
    imports = [onnx.helper.make_opsetid("", opset), onnx.helper.make_opsetid("test", 1)]
    model = onnx.helper.make_model(graph, opset_imports=imports)
    diagnostics = infer(model_file(model)).json["diagnostics"]
    assert [d["node"] for d in diagnostics if d["code"] == "unknown-op"] == ["Opaque"]
    complaints = ("at most", ": input ")
    assert [d for d in diagnostics if any(text in d["message"] for text in complaints)] == []
