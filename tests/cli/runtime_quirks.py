"""Where the runtimes depart from the specification, which shapewright follows."""

import math
import re
from collections.abc import Callable

import onnx

from graph_text import all_nodes
from runtime import CRASH, Outcome, Sizes, input_shapes

Shape = tuple[int, ...]
Shapes = list[Shape]
Excuse = Callable[[onnx.NodeProto, Shapes], bool]


def has_empty_input(_: onnx.NodeProto, shapes: Shapes) -> bool:
    return any(0 in shape for shape in shapes)


def window_is_too_large(node: onnx.NodeProto, shapes: Shapes) -> bool:
    given = {attribute.name: attribute.ints for attribute in node.attribute}
    kernel = given["kernel_shape"]
    dilations = given.get("dilations", [1] * len(kernel))
    pads = given.get("pads", [0] * 2 * len(kernel))
    return any(
        (taps - 1) * dilations[k] >= shapes[0][2 + k] + pads[k] + pads[k + len(kernel)]
        for k, taps in enumerate(kernel)
    )


def bias_differs(node: onnx.NodeProto, shapes: Shapes) -> bool:
    weights = shapes[3 if node.op_type == "QLinearConv" else 1]
    groups = next((attribute.i for attribute in node.attribute if attribute.name == "group"), 1)
    filters = weights[1] * groups if node.op_type == "ConvTranspose" else weights[0]
    return len(shapes[-1]) == 1 and shapes[-1] != (filters,)


# Operators that run, for the inputs described, although the specification gives no result.
LENIENT: list[tuple[str, Excuse]] = [
    # These return before their checks when there is nothing to compute, or skip empty operands.
    (
        "ArgMax ArgMin AveragePool Concat ConcatFromSequence Conv ConvTranspose GatherND LpPool"
        " MaxPool Pad STFT",
        has_empty_input,
    ),
    # The count of windows is rounded towards zero, which gives a clipped window or none.
    ("AveragePool LpPool MaxPool", window_is_too_large),
    # The kernels read past the end of the shorter operand without a check.
    ("Conv ConvTranspose QLinearConv", bias_differs),
    ("MatMul", lambda _, s: len(s[0]) == len(s[1]) == 1 and s[0] != s[1]),
    ("LSTM", lambda _, s: s[0][2] != s[1][2]),
    ("DynamicQuantizeLSTM", lambda _, s: s[0][2] != s[1][1]),
    ("GatherND", lambda node, s: bool(node.attribute) and s[0][0] != s[1][0]),
    # The skip is repeated cyclically.
    ("SkipLayerNormalization", lambda _, s: s[1][0] not in (1, s[0][0])),
    # These run as graphs of other operators, or in NumPy, which broadcast and slice silently.
    ("GroupNormalization", lambda _, s: math.prod(s[1]) == 1),
    (
        "NegativeLogLikelihoodLoss SoftmaxCrossEntropyLoss",
        lambda _, s: s[1] != s[0][:1] + s[0][2:],
    ),
    ("CausalConvWithState", lambda _, s: s[3][2] != s[1][2] - 1),
    ("RoiAlign", lambda _, s: s[1][1] > 4 or s[1][0] > s[2][0]),
]

# Complaints about inputs that the specification allows.
STRICT = [
    # Empty tensors that these kernels were not written for.
    r"(left|right) operand cannot broadcast on dim",
    r"The candidate output cannot be reshaped into the op's output",
    r"Size of X.shape\[axis:\] must be at least 1",
    r"StringNormalizer node.*(greater than 0|C > 0)",
    r"dimensions with B > 0",
    r"Scan node.*Invalid dim0_offset of 0. Dimension 0 is 0",
    # Their function bodies reshape with 0 and -1, which is ambiguous for empty tensors.
    r"Name:'(?!Reshape@)[^']*'.*(value zero exceeds|Input shape:\{[\d,]*\b0\b.*requested shape)",
]


def real_shapes(model: onnx.ModelProto, sizes: Sizes, outcome: Outcome) -> dict[str, Shape]:
    constants = {constant.name: tuple(constant.dims) for constant in model.graph.initializer}
    results = {name: shape for name, (_, shape) in outcome.tensors.items()}
    return input_shapes(model, sizes) | constants | results


def is_miscomputed(model: onnx.ModelProto, sizes: Sizes, outcome: Outcome) -> bool:
    """MatMul takes a batch of right operands with no rows for a single matrix."""
    known = real_shapes(model, sizes, outcome)
    operands = [
        known.get(node.input[1], ()) for node in model.graph.node if node.op_type == "MatMul"
    ]
    return any(len(shape) > 2 and shape[-2] == 0 for shape in operands)


def is_lenient(model: onnx.ModelProto, label: str, sizes: Sizes, outcome: Outcome) -> bool:
    """Whether it is a known departure that the node with this label ran."""
    owners = (model.graph, *model.functions)
    nodes = {node.name: node for owner in owners for node in all_nodes(owner.node)}
    node = nodes.get(label.rpartition("/")[2])
    if node is None:
        return False
    excuses = [excuse for ops, excuse in LENIENT if node.op_type in ops.split()]
    known = real_shapes(model, sizes, outcome)
    if all(name in known for name in node.input if name):
        return any(excuse(node, [known[name] for name in node.input if name]) for excuse in excuses)
    # A run does not show the shapes inside subgraphs, functions and sequences.
    is_any_empty = has_empty_input(node, list(known.values()))
    return window_is_too_large in excuses or (has_empty_input in excuses and is_any_empty)


def leaves_last_part_empty(error: str) -> bool:
    """Split's last part may be smaller than the others, but ONNX Runtime refuses an empty one."""
    if found := re.search(r"num_outputs value of (\d+).*being split is (\d+)", error):
        parts, dim = int(found[1]), int(found[2])
    elif found := re.search(r"Axis=(-?\d+) Input shape=\{(.*)\} NumOutputs=(\d+)", error):
        parts, dim = int(found[3]), int(found[2].split(",")[int(found[1])])
    else:
        return False
    return dim == math.ceil(dim / parts) * (parts - 1)


def is_strict(outcome: Outcome) -> bool:
    """Whether a failed run says nothing against the sizes."""
    error = outcome.error or ""
    is_listed = any(re.search(text, error, re.DOTALL) for text in STRICT)
    return outcome == CRASH or is_listed or leaves_last_part_empty(error)
