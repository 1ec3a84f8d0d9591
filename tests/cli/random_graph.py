"""Makes seeded random graphs with dynamic dims.

A graph grows by steps of a few nodes each. The generator knows no shape rules: it keeps a step if
ONNX Runtime can run it at one "home" size, and reads the new shapes from that run.
"""

import math
import random
from collections.abc import Callable
from dataclasses import dataclass, replace

import onnx

import runtime
from graph_text import build

SIZES = (0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 12, 13, 16)
STRIDES = (1, 1, 2, 3, -1, -2)
MAX_ELEMENTS = 4000
INT64_MAX = 2**63 - 1


@dataclass(frozen=True)
class Graph:
    """A graph in `graph_text.build`'s syntax, with a size at which it runs."""

    inputs: tuple[str, ...]
    steps: tuple[str, ...]
    functions: tuple[str, ...]
    opset: int
    home: dict[str, int]

    def model(self) -> onnx.ModelProto:
        inputs, body = ", ".join(self.inputs), "\n".join(self.steps)
        return build(inputs, body, self.opset, "\n".join(self.functions))

    def __str__(self) -> str:
        head = f"opset {self.opset} ({', '.join(self.inputs)})"
        return "\n  ".join([head, *self.steps, *self.functions])


@dataclass(frozen=True)
class Tensor:
    """A float tensor, with its shape at the home size."""

    name: str
    shape: tuple[int, ...]

    @property
    def rank(self) -> int:
        return len(self.shape)

    def __str__(self) -> str:
        return self.name


def ints(values: list[int]) -> str:
    return "$" + str(values).replace(" ", "")


class Step:
    """Writes one step. Each method named `op_*` adds nodes that work on a tensor."""

    def __init__(self, rng: random.Random, graph: Graph, tensors: list[Tensor], prefix: str):
        self.rng = rng
        self.graph = graph
        self.tensors = tensors
        self.prefix = prefix
        self.lines: list[str] = []
        self.inputs: list[str] = []
        self.functions: list[str] = []

    def emit(self, call: str, outputs: int = 1) -> str:
        """Adds a node, and gives the name of one of its outputs."""
        names = [f"{self.prefix}_{len(self.lines)}{'abcd'[k]}" for k in range(outputs)]
        self.lines.append(f"{', '.join(names)} = {call}")
        return self.rng.choice(names)

    def pick(self, *options: object) -> object:
        return self.rng.choice(options)

    def some(self, count: int, low: int, high: int) -> list[int]:
        return [self.rng.randint(low, high) for _ in range(count)]

    def axis(self, x: Tensor) -> int:
        return self.rng.randrange(-x.rank, x.rank)

    def axes(self, rank: int) -> list[int]:
        chosen = self.rng.sample(range(rank), self.rng.randint(1, min(rank, 2)))
        return [axis - rank * self.rng.randint(0, 1) for axis in chosen]

    def other(self, fits: Callable[[Tensor], bool] = lambda _: True) -> Tensor:
        return self.rng.choice([tensor for tensor in self.tensors if fits(tensor)])

    def weights(self, shape: list[int]) -> str:
        name = f"{self.prefix}_w{len(self.inputs)}"
        self.inputs.append(f"float{shape} {name}")
        return name

    # Shape arithmetic. Numbers are vectors of one element.

    def dim(self, x: Tensor | None = None, axis: int | None = None) -> str:
        x = x or self.other(lambda tensor: tensor.rank > 0)
        index = self.axis(x) if axis is None else axis
        shape = self.emit(f"Shape({x})")
        if self.rng.random() < 0.3:
            return self.emit(f"Unsqueeze({self.emit(f'Gather({shape}, ${index})')}, $[0])")
        return self.emit(f"Gather({shape}, $[{index}])")

    def number(self, depth: int = 2) -> str:
        if depth == 0 or self.rng.random() < 0.25:
            return self.dim()
        a = self.number(depth - 1)
        small = ints(self.some(1, 1, 5))
        kind = self.pick("ring", "ring", "divide", "divide", "float", "where", "unary")
        if kind == "ring":
            b = self.number(depth - 1) if self.rng.random() < 0.5 else small
            return self.emit(f"{self.pick('Add', 'Sub', 'Mul', 'Min', 'Max')}({a}, {b})")
        if kind == "divide":
            b = self.pick(small, small, "$[-2]", None) or self.emit(f"Add({self.dim()}, $[1])")
            return self.emit(f"{self.pick('Div', 'Div', 'Mod', 'Mod<fmod=1>')}({a}, {b})")
        if kind == "float":
            real = self.emit(f"Cast<to=1>({a})")
            factor = self.pick(0.5, 0.7, 1.3, 1.5, 2.0, 3.0, 0.1)
            real = self.emit(f"{self.pick('Mul', 'Div', 'Add')}({real}, ${factor})")
            real = self.emit(f"{self.pick('Floor', 'Ceil', 'Round', 'Identity')}({real})")
            return self.emit(f"Cast<to=7>({real})")
        if kind == "where":
            return self.emit(f"Where({self.condition()}, {a}, {self.number(depth - 1)})")
        return self.emit(f"{self.pick('Abs', 'Neg', 'Sign', 'Identity')}({a})")

    def condition(self) -> str:
        test = self.pick("Less", "Greater", "Equal", "LessOrEqual")
        holds = self.emit(f"{test}({self.number(1)}, {ints(self.some(1, 0, 6))})")
        return self.emit(f"Not({holds})") if self.rng.random() < 0.2 else holds

    def scalar(self, vector: str) -> str:
        return self.emit(f"Squeeze({vector}, $[0])")

    def vector(self, parts: list[str]) -> str:
        return self.emit(f"Concat<axis=0>({', '.join(parts)})")

    # Windows.

    def window(self, x: Tensor, kernel: list[int], dilates: bool = True) -> str:
        spatial = x.rank - 2
        options = [f"kernel_shape={kernel}", f"strides={self.some(spatial, 1, 3)}"]
        if self.rng.random() < 0.3:
            options.append(f'auto_pad="{self.pick("SAME_UPPER", "SAME_LOWER", "VALID")}"')
            return ", ".join(options)
        options.append(f"pads={[self.rng.randrange(k) for k in kernel * 2]}")
        if dilates:
            options.append(f"dilations={self.some(spatial, 1, 2)}")
        return ", ".join(options)

    def op_conv(self, x: Tensor) -> str:
        kernel = self.some(x.rank - 2, 1, 3)
        weights = self.weights([self.rng.randint(1, 4), x.shape[1], *kernel])
        return self.emit(f"Conv<{self.window(x, kernel)}>({x}, {weights})")

    def op_conv_transpose(self, x: Tensor) -> str:
        kernel = self.some(x.rank - 2, 3, 4)
        weights = self.weights([x.shape[1], self.rng.randint(1, 3), *kernel])
        return self.emit(f"ConvTranspose<{self.window(x, kernel)}>({x}, {weights})")

    def op_pool(self, x: Tensor) -> str:
        op = self.pick("MaxPool", "AveragePool")
        options = self.window(x, self.some(x.rank - 2, 1, 3), dilates=op == "MaxPool")
        if "auto_pad" not in options:
            options += f", ceil_mode={self.pick(0, 1)}"
        return self.emit(f"{op}<{options}>({x})")

    def op_resize(self, x: Tensor) -> str:
        if self.rng.random() < 0.5:
            scales = [self.pick(1.0, 1.0, 2.0, 0.5, 0.7, 1.3, 1.5) for _ in x.shape]
            return self.emit(f"Resize({x}, , ${scales})")
        sizes = [self.dim(x, axis) for axis in range(x.rank)]
        sizes[-1] = self.number()
        return self.emit(f"Resize({x}, , , {self.vector(sizes)})")

    def op_blocks(self, x: Tensor) -> str:
        return self.emit(f"{self.pick('SpaceToDepth', 'DepthToSpace')}<blocksize=2>({x})")

    # Cutting and joining.

    def op_slice(self, x: Tensor) -> str:
        def bound() -> str:
            if self.rng.random() < 0.35:
                return self.number()
            return f"$[{self.pick(0, 1, 2, 5, -1, -2, -4, INT64_MAX, -INT64_MAX)}]"

        step = self.pick(1, 1, 1, 2, 3, -1, -2)
        return self.emit(f"Slice({x}, {bound()}, {bound()}, $[{self.axis(x)}], $[{step}])")

    def op_pad(self, x: Tensor) -> str:
        if self.rng.random() < 0.5:
            mode = self.pick("constant", "constant", "edge", "reflect")
            pads = self.some(2 * x.rank, -1 if mode == "constant" else 0, 1)
            return self.emit(f'Pad<mode="{mode}">({x}, {ints(pads)})')
        pads = self.vector([ints([0] * (2 * x.rank - 1)), self.number()])
        return self.emit(f"Pad({x}, {pads})")

    def op_concat(self, x: Tensor) -> str:
        y = self.other(lambda tensor: tensor.rank == x.rank)
        axis = next((k for k in range(x.rank) if x.shape[k] != y.shape[k]), self.axis(x))
        return self.emit(f"Concat<axis={axis}>({x}, {y})")

    def op_split(self, x: Tensor) -> str:
        axis = self.axis(x)
        if self.rng.random() < 0.5:
            parts = self.rng.randint(2, 3)
            count = f", num_outputs={parts}" if self.graph.opset >= 18 else ""
            return self.emit(f"Split<axis={axis}{count}>({x})", parts)
        first = self.number(1)
        rest = self.emit(f"Sub({self.dim(x, axis)}, {first})")
        return self.emit(f"Split<axis={axis}>({x}, {self.vector([first, rest])})", 2)

    def op_gather(self, x: Tensor) -> str:
        if self.rng.random() < 0.5:
            indices = self.pick("$0", "$-2", "$[1,0,3]", "$[[0],[-1]]")
        else:
            op = self.pick("Add", "Sub", "Mul", "Div", "Mod", "Min", None, None, None)
            # The remainders of numbers that are not consecutive are not followed.
            indices = self.counting((1, -1) if op == "Mod" else STRIDES)
            if op:
                indices = self.emit(f"{op}({indices}, ${self.rng.randint(1, 3)})")
        return self.emit(f"Gather<axis={self.axis(x)}>({x}, {indices})")

    def op_top_k(self, x: Tensor) -> str:
        self.emit(f"TopK<axis={self.axis(x)}>({x}, {self.number(1)})", 2)
        return self.lines[-1].partition(",")[0]

    # Reshaping and broadcasting.

    def op_reshape(self, x: Tensor) -> str:
        parts = [self.pick("$[0]", None) or self.dim(x, axis) for axis in range(x.rank)]
        at = self.rng.randrange(x.rank)
        kind = self.pick("merge", "split", "computed", "rest")
        if kind == "merge":
            parts[at:] = [self.emit(f"Mul({self.dim(x, at)}, {self.dim(x, at + 1)})")]
            parts += [self.dim(x, axis) for axis in range(at + 2, x.rank)]
        elif kind == "split":
            factor = ints(self.some(1, 2, 3))
            parts[at:] = [self.emit(f"Div({self.dim(x, at)}, {factor})"), factor]
            parts += [self.dim(x, axis) for axis in range(at + 1, x.rank)]
        elif kind == "computed":
            parts = [self.emit(f"Abs({self.number(1)})"), "$[-1]"]
        else:
            parts[at:] = ["$[-1]", ints(self.some(1, 1, 4))]
        return self.emit(f"Reshape({x}, {self.vector([str(part) for part in parts])})")

    def op_flatten(self, x: Tensor) -> str:
        return self.emit(f"Flatten<axis={self.axis(x)}>({x})")

    def op_unit_axes(self, x: Tensor) -> str:
        if 1 in x.shape and self.rng.random() < 0.6:
            return self.emit(f"Squeeze({x}, $[{x.shape.index(1)}])")
        return self.emit(f"Unsqueeze({x}, {ints(self.axes(x.rank + 1))})")

    def op_transpose(self, x: Tensor) -> str:
        return self.emit(f"Transpose<perm={self.rng.sample(range(x.rank), x.rank)}>({x})")

    def op_broadcast(self, x: Tensor) -> str:
        y = self.other(lambda tensor: tensor != x)
        if self.rng.random() < 0.2:
            return self.emit(f"Where({self.emit(f'Less({x}, $1.0)')}, {y}, $0.0)")
        return self.emit(f"{self.pick('Add', 'Mul', 'Max')}({x}, {y})")

    def op_expand(self, x: Tensor) -> str:
        if self.rng.random() < 0.5:
            return self.emit(f"Expand({x}, {self.emit(f'Shape({self.other()})')})")
        return self.emit(f"Expand({x}, {self.vector([self.number(1), ints([1] * x.rank)])})")

    def op_tile(self, x: Tensor) -> str:
        repeats = [ints([count]) for count in self.some(x.rank, 1, 2)]
        repeats[self.axis(x)] = self.emit(f"Mod({self.number(1)}, $[3])")
        return self.emit(f"Tile({x}, {self.vector(repeats)})")

    def op_reduce(self, x: Tensor) -> str:
        # ONNX Runtime ignores negative axes when the tensor is empty.
        axes = ints([axis % x.rank for axis in self.axes(x.rank)])
        return self.emit(f"ReduceSum<keepdims={self.pick(0, 1)}>({x}, {axes})")

    def op_matmul(self, x: Tensor) -> str:
        if self.rng.random() < 0.3:
            return self.emit(f"MatMul({x}, {self.weights([x.shape[-1], 3])})")
        y = self.other(lambda tensor: x.shape[-1] in tensor.shape[-2:])
        if y.rank < 2 or y.shape[-2] == x.shape[-1]:
            return self.emit(f"MatMul({x}, {y})")
        order = [*range(y.rank - 2), y.rank - 1, y.rank - 2]
        return self.emit(f"MatMul({x}, {self.emit(f'Transpose<perm={order}>({y})')})")

    # New tensors.

    def counting(self, strides: tuple[int, ...]) -> str:
        start = self.pick("$0", "$0", "$1", None) or self.scalar(self.number(1))
        limit = self.scalar(self.number())
        return self.emit(f"Range({start}, {limit}, ${self.pick(*strides)})")

    def op_range(self, _: Tensor) -> str:
        return self.emit(f"Cast<to=1>({self.counting(STRIDES)})")

    def op_fill(self, _: Tensor) -> str:
        shape = self.vector([self.number(3), self.number(1)])
        return self.emit(f"ConstantOfShape({shape})")

    def op_fill_like(self, x: Tensor) -> str:
        op = self.pick("Add", "Sub", "Mul", "Div", "Max")
        shape = self.emit(f"{op}({self.emit(f'Shape({x})')}, {ints(self.some(x.rank, 1, 3))})")
        return self.emit(f"ConstantOfShape({shape})")

    # Subgraphs, sequences and functions.

    def inner(self, x: Tensor, ops: list[Callable[["Step", Tensor], str]]) -> tuple[str, str]:
        """The text of a subgraph that works on `x`, and its result."""
        step = Step(self.rng, self.graph, self.tensors, f"{self.prefix}_{self.rng.getrandbits(24)}")
        result = self.rng.choice(ops)(step, x)
        self.inputs += step.inputs
        self.functions += step.functions
        return "; ".join(step.lines), result

    def op_if(self, x: Tensor) -> str:
        (then, p), (otherwise, q) = self.inner(x, KEEP_RANK), self.inner(x, KEEP_RANK)
        return self.emit(
            f"If<then_branch = t () => ({p}) {{ {then} }},"
            f" else_branch = e () => ({q}) {{ {otherwise} }}>({self.condition()})"
        )

    def op_loop(self, x: Tensor) -> str:
        i, go, more, state, grown = (f"{self.prefix}_{name}" for name in "igmsn")
        head = f"body = b (int64 {i}, bool {go}, {state})"
        trips = self.scalar(self.emit(f"Mod({self.dim()}, $[4])"))
        kind = self.pick("unrolled", "growing", "stacking")
        if kind == "unrolled":
            body, result = self.inner(Tensor(state, x.shape), KEEP_RANK)
            trips = f"${self.rng.randint(1, 3)}"
        elif kind == "growing":
            body, result = f"{grown} = Concat<axis={self.axis(x)}>({state}, {x})", grown
        else:
            body, row = self.inner(x, KEEP_RANK)
            body, result = f"{body}; {grown} = Neg({state})", f"{grown}, {row}"
            # No runtime can tell the shape of rows that it never made.
            trips = self.emit(f"Add({trips}, $1)")
        return self.emit(
            f"Loop<{head} => ({more}, {result}) {{ {more} = Identity({go}); {body} }}>"
            f"({trips}, $bool:1, {x})",
            2 if kind == "stacking" else 1,
        )

    def op_scan(self, x: Tensor) -> str:
        axis = self.rng.randrange(x.rank)
        row = Tensor(f"{self.prefix}_r", x.shape[:axis] + x.shape[axis + 1 :])
        body, result = self.inner(row, KEEP_RANK)
        return self.emit(
            f"Scan<num_scan_inputs=1, scan_input_axes=[{axis}],"
            f" scan_output_axes=[{self.pick(0, 1)}], body = b ({row}) => ({result}) {{ {body} }}>"
            f"({x})"
        )

    def op_sequence(self, x: Tensor) -> str:
        axis = self.axis(x)
        if self.rng.random() < 0.5:
            items = self.emit(f"SplitToSequence<axis={axis}>({x}, ${self.rng.randint(1, 3)})")
        else:
            items = self.emit(f"SequenceConstruct({x}, {self.other(lambda t: t.rank == x.rank)})")
            if self.rng.random() < 0.5:
                items = self.emit(f"SequenceInsert({items}, {x}, ${self.pick(0, 1, -1)})")
        if self.rng.random() < 0.5:
            return self.emit(f"SequenceAt({items}, ${self.pick(0, 1, -1)})")
        return self.emit(f"ConcatFromSequence<axis={axis}>({items})")

    def op_function(self, x: Tensor) -> str:
        name = f"F{self.prefix}"
        self.functions.append(
            f'<domain: "local", opset_import: ["": {self.graph.opset}]>'
            f" {name} <along> (left, right) => (out) {{ sum = Add(left, right)"
            " out = Concat<axis: int = @along>(sum, left) }"
        )
        return self.emit(f"local.{name}<along={self.axis(x)}>({x}, {self.other()})")


OPS = [method for name, method in vars(Step).items() if name.startswith("op_")]
# These fit fewer tensors than the others, so they are tried more often.
OPS += 2 * [Step.op_conv, Step.op_gather, Step.op_pool, Step.op_reshape, Step.op_slice]
KEEP_RANK: list[Callable[[Step, Tensor], str]] = [
    Step.op_concat,
    Step.op_conv,
    Step.op_fill_like,
    Step.op_pad,
    Step.op_pool,
    Step.op_slice,
    Step.op_split,
    Step.op_tile,
    Step.op_transpose,
]


def random_inputs(rng: random.Random) -> tuple[Graph, list[Tensor]]:
    home = {symbol: rng.choice((2, 3, 4, 4, 6, 6, 8)) for symbol in "abcd"[: rng.randint(1, 4)]}
    inputs, tensors, used = [], [], set()
    for k in range(rng.randint(1, 3)):
        dims = [rng.choice([*home, *home, "1", "2", "3"]) for _ in range(rng.randint(1, 4))]
        dims[-1] = rng.choice(list(home))
        used.update(dims)
        inputs.append(f"float[{','.join(dims)}] x{k}")
        tensors.append(Tensor(f"x{k}", tuple(home.get(dim) or int(dim) for dim in dims)))
    home = {symbol: size for symbol, size in home.items() if symbol in used}
    return Graph(tuple(inputs), (), (), rng.choice((13, 17, 18, 21)), home), tensors


def random_graph(seed: int) -> Graph:
    rng = random.Random(seed)
    graph, tensors = random_inputs(rng)
    length = rng.randint(2, 8)
    for attempt in range(4 * length):
        step = Step(rng, graph, tensors, f"t{attempt}")
        try:
            name = rng.choice(OPS)(step, tensors[-1] if rng.random() < 0.6 else rng.choice(tensors))
        except (IndexError, ValueError):
            continue  # The tensor has too few axes, or no partner.
        longer = replace(
            graph,
            inputs=(*graph.inputs, *step.inputs),
            steps=(*graph.steps, "; ".join(step.lines)),
            functions=(*graph.functions, *step.functions),
        )
        shape = shape_at_home(longer, name)
        if shape is not None and len(shape) <= 5 and 0 < math.prod(shape) <= MAX_ELEMENTS:
            graph = longer
            tensors.append(Tensor(name, shape))
            if len(graph.steps) == length:
                break
    return graph


def shape_at_home(graph: Graph, name: str) -> tuple[int, ...] | None:
    try:
        (outcome,) = runtime.run(graph.model(), [graph.home])
    except (runtime.CannotLoadError, onnx.parser.ParseError):
        return None
    return None if outcome.error else outcome.tensors[name][1]


def shrink(graph: Graph, fails: Callable[[Graph], bool]) -> Graph:
    """Drops the steps that the failure does not need."""
    for k in reversed(range(len(graph.steps))):
        shorter = replace(graph, steps=graph.steps[:k] + graph.steps[k + 1 :])
        prefix = graph.steps[k].partition("_")[0] + "_"
        if shorter.steps and prefix not in " ".join(shorter.steps) and fails(shorter):
            graph = shorter
    return graph
