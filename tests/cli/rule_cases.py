"""The form of an entry in the tables of operator cases."""

from dataclasses import dataclass
from functools import cache

import onnx

from graph_text import all_nodes, build

FIRST_OPSET = 7
LAST_OPSET = 27


@cache
def versions() -> dict[str, list[int]]:
    """For each standard operator, the opsets that define it or change more than its dtypes."""
    found: dict[str, dict[str, int]] = {}
    for schema in sorted(onnx.defs.get_all_schemas_with_history(), key=lambda s: s.since_version):
        if schema.domain == "" and not schema.deprecated:
            parts = [*schema.inputs, *schema.outputs, *schema.attributes.values()]
            text = str([schema.doc, sorted((part.name, part.description) for part in parts)])
            found.setdefault(schema.name, {}).setdefault(text, schema.since_version)
    return {name: list(opsets.values()) for name, opsets in found.items()}


@dataclass(frozen=True)
class Case:
    """A graph in `graph_text.build`'s syntax, whose last node is the one under test."""

    inputs: str
    body: str
    since: int = FIRST_OPSET
    until: int = LAST_OPSET
    functions: str = ""
    #: Tensors whose shapes do not follow from the sizes alone.
    open: str = ""
    #: Runs in onnx's reference evaluator even where ONNX Runtime has a kernel.
    reference: bool = False
    #: The sizes that are tried for each symbol.
    sizes: tuple[int, ...] = (0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 12)

    def model(self, opset: int) -> onnx.ModelProto:
        return build(self.inputs, self.body, opset, self.functions.replace("OPSET", str(opset)))

    def nodes(self) -> list[onnx.NodeProto]:
        return list(self.model(self.since).graph.node)

    def opsets(self) -> list[int]:
        """The first opset that has all the operators, and each later one that changes the last."""
        nodes = self.nodes()
        used = [node.op_type for node in all_nodes(nodes) if node.domain == ""]
        first = max([self.since, *(versions()[op][0] for op in used if op in versions())])
        changes = versions().get(nodes[-1].op_type, []) if nodes[-1].domain == "" else []
        return [first, *(opset for opset in changes if first < opset <= self.until)]
