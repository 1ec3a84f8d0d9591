"""Makes seeded random graphs in which padding is often harmless, and often only just not.

Unlike those of random_graph.py they mix sizes into little, and are rich in what the tail of an axis
decides: masks, windows, reductions and constants.
"""

import math
import random

from onnx.parser import ParseError

import runtime
from random_graph import MAX_ELEMENTS, Graph, Step, Tensor, ints

UNARY = ["Relu", "Neg", "Abs", "Tanh", "Sigmoid", "Erf", "Sin", "Cos", "Exp", "Floor", "Sign"]
UNARY += ["LeakyRelu", "Softplus", "Elu", "HardSigmoid", "Softsign", "Selu", "Ceil"]
REDUCE = ["Sum", "Sum", "Max", "Max", "Min", "Mean", "Prod", "L2", "LogSumExp"]
CLOSED = ["$-10000.0", "$-1000000000.0", "$-1.0", "-inf"]


class Layer(Step):
    """Writes one step. Each method named `layer_*` adds nodes that work on a tensor."""

    def number_like(self) -> str:
        return f"${self.pick(0.0, 0.0, 1.0, -1.0, 0.5, 2.0)}"

    def spread(self, vector: str, x: Tensor, axis: int) -> str:
        others = [k for k in range(x.rank) if k != axis % x.rank]
        return self.emit(f"Unsqueeze({vector}, {ints(others)})") if others else vector

    def positions(self, x: Tensor, axis: int) -> str:
        count = self.scalar(self.dim(x, axis))
        return self.spread(self.emit(f"Range($0, {count}, $1)"), x, axis)

    def opening(self, x: Tensor) -> str:
        """A bool tensor that broadcasts to `x`, if the sizes allow."""
        kind = self.pick("mask", "mask", "causal", "data")
        if kind == "mask":
            return self.spread(self.emit("Cast<to=9>(mask)"), x, self.pick(-1, self.axis(x)))
        test = self.pick("LessOrEqual", "LessOrEqual", "Less", "Greater", "GreaterOrEqual")
        if kind == "data":
            return self.emit(f"{test}({x}, {self.number_like()})")
        later = self.emit(f"Add({self.positions(x, self.axis(x))}, ${self.pick(0, 0, 1, -1)})")
        return self.emit(f"{test}({self.positions(x, self.pick(-1, self.axis(x)))}, {later})")

    def layer_unary(self, x: Tensor) -> str:
        return self.emit(f"{self.pick(*UNARY)}({x})")

    def layer_binary(self, x: Tensor) -> str:
        other = self.pick(self.number_like(), self.other(), x)
        return self.emit(f"{self.pick('Add', 'Sub', 'Mul', 'Mul', 'Max', 'Min')}({x}, {other})")

    def layer_normalise(self, x: Tensor) -> str:
        norm = self.emit(f"ReduceL2({x}, $[{self.axis(x)}])")
        norm = self.emit(f"Add({norm}, ${self.pick(0.0, 0.01)})")
        return self.emit(f"Div({x}, {norm})")

    def layer_mask(self, x: Tensor) -> str:
        if self.rng.random() < 0.5:
            return self.emit(f"Mul({x}, {self.emit(f'Cast<to=1>({self.opening(x)})')})")
        return self.emit(f"Where({self.opening(x)}, {x}, {self.number_like()})")

    def layer_attend(self, x: Tensor) -> str:
        order = [*range(x.rank - 2), x.rank - 1, x.rank - 2]
        scores = self.emit(f"MatMul({x}, {self.emit(f'Transpose<perm={order}>({x})')})")
        square = Tensor(scores, (*x.shape[:-1], x.shape[-2]))
        closed = self.pick(*CLOSED)
        closed = self.emit("Log($0.0)") if closed == "-inf" else closed
        # The first key is always open, as the verdicts assume.
        first = self.emit(f"Less({self.positions(square, -1)}, $1)")
        is_open = self.emit(f"Or({self.opening(square)}, {first})")
        if self.rng.random() < 0.5:
            scores = self.emit(f"Where({is_open}, {scores}, {closed})")
        else:
            scores = self.emit(f"Add({scores}, {self.emit(f'Where({is_open}, $0.0, {closed})')})")
        return self.emit(f"MatMul({self.emit(f'Softmax({scores})')}, {x})")

    def layer_reduce(self, x: Tensor) -> str:
        axes = ints(self.axes(x.rank))
        return self.emit(f"Reduce{self.pick(*REDUCE)}<keepdims={self.pick(0, 1, 1)}>({x}, {axes})")

    def layer_along(self, x: Tensor) -> str:
        axis = self.axis(x)
        kind = self.pick("sum", "sum", "arg", "Softmax", "LogSoftmax")
        if kind == "sum":
            options = f"reverse={self.pick(0, 1)}, exclusive={self.pick(0, 1)}"
            return self.emit(f"CumSum<{options}>({x}, ${axis})")
        if kind == "arg":
            index = self.emit(f"{self.pick('ArgMax', 'ArgMin')}<axis={axis}>({x})")
            return self.emit(f"GatherElements<axis={axis}>({x}, {index})")
        return self.emit(f"{kind}<axis={axis}>({x})")

    def layer_window(self, x: Tensor) -> str:
        return self.pick(self.op_conv, self.op_conv, self.op_conv_transpose, self.op_pool)(x)

    def layer_average(self, x: Tensor) -> str:
        options = self.window(x, self.some(x.rank - 2, 1, 3), dilates=False)
        return self.emit(f"AveragePool<{options}, count_include_pad=1>({x})")

    def layer_resize(self, x: Tensor) -> str:
        scales = [1.0, 1.0, *(self.pick(1.0, 2.0, 2.0, 3.0, 0.5, 1.5) for _ in range(x.rank - 2))]
        grid = self.pick("half_pixel", "asymmetric", "pytorch_half_pixel", "align_corners")
        rounding = self.pick("floor", "ceil", "round_prefer_floor", "round_prefer_ceil")
        mode = self.pick("nearest", "nearest", "linear", "cubic")
        options = f'coordinate_transformation_mode="{grid}", nearest_mode="{rounding}"'
        options += f', mode="{mode}", antialias={int(mode != "nearest" and self.pick(0, 0, 1))}'
        return self.emit(f"Resize<{options}>({x}, , ${str(scales).replace(' ', '')})")

    def layer_pad(self, x: Tensor) -> str:
        mode = self.pick("constant", "constant", "reflect", "edge")
        pads = ints(self.some(2, -1 if mode == "constant" else 0, 2))
        return self.emit(
            f'Pad<mode="{mode}">({x}, {pads}, {self.number_like()}, $[{self.axis(x)}])'
        )

    def layer_slice(self, x: Tensor) -> str:
        start, end = self.pick(0, 0, 1, 2, -1), self.pick(2**62, 2**62, 1, 3, -1)
        step = self.pick(1, 1, 2)
        return self.emit(f"Slice({x}, $[{start}], $[{end}], $[{self.axis(x)}], $[{step}])")

    def layer_gather(self, x: Tensor) -> str:
        return self.emit(f"Gather<axis={self.axis(x)}>({x}, {self.pick('$0', '$-1', '$[1,0,0]')})")

    def layer_concat(self, x: Tensor) -> str:
        return self.emit(f"Concat<axis={self.axis(x)}>({self.other()}, {x})")

    def layer_transpose(self, x: Tensor) -> str:
        return self.emit(f"Transpose<perm={self.rng.sample(range(x.rank), x.rank)}>({x})")

    def layer_merge(self, x: Tensor) -> str:
        flat = self.emit(f"Flatten<axis={self.rng.randint(0, x.rank)}>({x})")
        flat = self.emit(self.pick(f"Relu({flat})", f"CumSum({flat}, $1)", f"Softmax({flat})"))
        return self.pick(flat, self.emit(f"Reshape({flat}, {self.emit(f'Shape({x})')})"))

    def layer_repeat(self, x: Tensor) -> str:
        if self.rng.random() < 0.5:
            return self.emit(f"Tile({x}, {ints(self.some(x.rank, 1, 2))})")
        return self.emit(f"Expand({x}, {self.emit(f'Shape({self.other()})')})")

    def layer_triangle(self, x: Tensor) -> str:
        return self.emit(f"Trilu<upper={self.pick(0, 1)}>({x}, ${self.pick(0, 0, 1, -1)})")


LAYERS = [name for name in dir(Layer) if name.startswith("layer_")]
LAYERS += ["layer_unary", "layer_binary", "layer_mask", "layer_window", "layer_attend"] * 2
SHAPES = {"b,n,4": (2, 7, 4), "b,2,n": (2, 2, 7), "b,2,n,m": (2, 2, 7, 6), "1,2,m,n": (1, 2, 6, 7)}


class IndexLayer(Layer):
    """Layers that read where the request says, or where the graph works out from it."""

    def whole_number(self, x: Tensor, axis: int) -> str:
        """A vector of one element."""
        kind = self.pick("start", "start", "end", "count", "first", "best")
        if kind == "count":
            number = self.emit("ReduceSum(mask)")
        elif kind == "first":
            is_pad = self.emit(f"Cast<to=6>({self.emit(f'Equal(mask, ${self.pick(1, 2)})')})")
            number = self.emit(f"ArgMax({is_pad})")
        elif kind == "best":
            is_open = self.spread(self.emit("Cast<to=9>(mask)"), x, axis)
            kept = self.emit(f"Where({is_open}, {self.emit(f'Tanh({x})')}, $-9.0)")
            others = [k for k in range(x.rank) if k != axis % x.rank]
            best = self.emit(f"ReduceMax<keepdims=0>({kept}, {ints(others)})")
            number = self.emit(f"ArgMax({best})")
        else:
            number = kind
        for _ in range(self.pick(0, 1, 1, 2)):
            op = self.pick("Add", "Sub", "Sub", "Mul", "Div", "Max", "Min", "Mod")
            other = self.pick("$1", "$1", "$2", *(() if op in ("Div", "Mod") else ("$0", "end")))
            number = self.emit(f"{op}({number}, {other})")
        return number

    def long_axis(self, x: Tensor) -> int:
        return self.rng.choice([k for k, n in enumerate(x.shape) if n == self.graph.home["n"]])

    def window_in(self, x: Tensor, axis: int) -> str:
        def test(*ops: str) -> str:
            number = self.whole_number(x, axis)
            return self.emit(f"{self.pick(*ops)}({self.positions(x, axis)}, {number})")

        is_open = test("Less", "Less", "LessOrEqual")
        if self.rng.random() < 0.3:
            is_open = self.spread(self.emit("Cast<to=9>(mask)"), x, axis)
        if self.rng.random() < 0.4:
            is_open = self.emit(f"And({is_open}, {test('GreaterOrEqual', 'Greater', 'Less')})")
        return is_open

    def index_read(self, x: Tensor) -> str:
        axis = self.long_axis(x)
        index = self.whole_number(x, axis)
        if self.rng.random() < 0.3:
            index = self.emit(f"Add({index}, $[0,1])")
        read = self.emit(f"Gather<axis={axis}>({x}, {index})")
        return self.emit(f"Add({x}, {self.emit(f'ReduceSum({read}, $[{axis}])')})")

    def index_pool(self, x: Tensor) -> str:
        axis = self.long_axis(x)
        op, closed = self.pick(("Sum", "$0.0"), ("Max", "$-10000.0"), ("Min", "$1000000000.0"))
        kept = self.emit(f"Where({self.window_in(x, axis)}, {x}, {closed})")
        pooled = self.emit(f"Tanh({self.emit(f'Reduce{op}({kept}, $[{axis}])')})")
        return self.emit(f"Add({x}, {pooled})")

    def index_softmax(self, x: Tensor) -> str:
        axis = self.long_axis(x)
        is_open = self.emit(f"Cast<to=1>({self.window_in(x, axis)})")
        bias = self.emit(f"Mul({self.emit(f'Sub($1.0, {is_open})')}, $-1000000000.0)")
        return self.emit(f"Softmax<axis={axis}>({self.emit(f'Add({x}, {bias})')})")

    def index_attend(self, x: Tensor) -> str:
        """With rows that may be closed. Those of masked queries are set to 0 afterwards."""
        order = [*range(x.rank - 2), x.rank - 1, x.rank - 2]
        scores = self.emit(f"MatMul({x}, {self.emit(f'Transpose<perm={order}>({x})')})")
        square = Tensor(scores, (*x.shape[:-1], x.shape[-2]))
        is_kept = self.emit("Cast<to=9>(mask)")
        shift = self.pick("$0", "$0", "$0", "start")
        edge = self.emit(f"Sub({self.positions(square, -2)}, {shift})")
        test = self.pick("LessOrEqual", "LessOrEqual", "GreaterOrEqual", "Less")
        is_near = self.emit(f"{test}({self.positions(square, -1)}, {edge})")
        is_open = self.emit(f"And({is_near}, {self.spread(is_kept, square, -1)})")
        weights = self.emit(f"Softmax({self.emit(f'Where({is_open}, {scores}, $-10000.0)')})")
        mixed = self.emit(f"MatMul({weights}, {x})")
        return self.emit(f"Where({self.spread(is_kept, x, -2)}, {mixed}, $0.0)")

    def move_backwards(self, x: Tensor) -> str:
        return self.emit(f"Slice({x}, $[-1], $[{-(2**62)}], $[{self.axis(x)}], $[-1])")

    def move_flatten(self, x: Tensor) -> str:
        flat = self.emit(f"Flatten<axis={self.rng.randint(0, x.rank)}>({x})")
        return self.pick(flat, self.emit(f"Reshape({flat}, {self.emit(f'Shape({x})')})"))

    def move_append(self, x: Tensor) -> str:
        axis = self.axis(x)
        first = self.emit(f"Slice({x}, $[0], $[1], $[{axis}])")
        return self.emit(f"Concat<axis={axis}>({', '.join(self.rng.sample([str(x), first], 2))})")

    def move_nothing(self, x: Tensor) -> str:
        """It leaks by the graph, and changes no value."""
        mean = self.emit(f"ReduceMean({x}, $[{self.axis(x)}])")
        return self.emit(f"Add({x}, {self.emit(f'Mul({mean}, $0.0)')})")


INDEXING = [name for name in dir(IndexLayer) if name.startswith("index_")] * 2
INDEXING += ["layer_unary", "layer_transpose"]
#: These give each element of the true run, or another one.
MOVES = [name for name in dir(IndexLayer) if name.startswith("move_")] + ["move_nothing"] * 2
MOVES += [f"layer_{name}" for name in ("slice", "gather", "concat", "transpose", "repeat")]


def random_network(seed: int, layers: list[str] = LAYERS, attempts: int = 16) -> Graph:
    rng = random.Random(seed)
    dims = rng.choice(list(SHAPES))
    home = {name: size for name, size in {"b": 2, "n": 7, "m": 6}.items() if name in dims}
    numbers = ("int64[1] start", "int64[1] end") if layers is INDEXING else ()
    graph = Graph((f"float[{dims}] x", "int64[n] mask", *numbers), (), (), 18, home)
    tensors = [Tensor("x", SHAPES[dims])]
    for attempt in range(attempts):
        layer = IndexLayer(rng, graph, tensors, f"t{attempt}")
        x = rng.choice([tensors[-1], tensors[-1], rng.choice(tensors)])
        try:
            name = getattr(layer, rng.choice(layers))(x)
            inputs, steps = (*graph.inputs, *layer.inputs), (*graph.steps, "; ".join(layer.lines))
            grown = Graph(inputs, steps, (), graph.opset, home)
            shape = runtime.run(grown.model(), [home])[0].tensors[name][1]
        except (IndexError, KeyError, ParseError, runtime.CannotLoadError):
            continue
        if len(shape) >= 2 and 0 < math.prod(shape) <= MAX_ELEMENTS:
            graph = grown
            tensors.append(Tensor(name, shape))
    return graph
