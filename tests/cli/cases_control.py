"""Cases for control flow, sequences, optionals and local functions."""

from rule_cases import Case

X2 = "float[a,b] x"
TWO = "float[a,b] x, float[c,d] y"
TRIPS = X2 + ", float[t] clock"
LOOP = "body = g (int64 i, bool go, state) => (more, {}) {{ more = Identity(go); {} }}"


def branch(condition: str, then: str, otherwise: str) -> str:
    """An If whose branches compute `p` and `q`."""
    return (
        f"z = If<then_branch = t () => (p) {{ {then} }},"
        f" else_branch = e () => (q) {{ {otherwise} }}>({condition})"
    )


def loop(trips: str, step: str, start: str = "x") -> str:
    """A Loop whose body computes `next` from `state`."""
    return f"z = Loop<{LOOP.format('next', step)}>({trips}, $bool:1, {start})"


IS_LARGE = "n = Size(x); large = Greater(n, $6); "
COUNT = "n = Size(clock); "

BRANCH = [
    Case(X2 + ", bool k", branch("k", "p = Relu(x)", "q = Neg(x)")),
    Case(X2 + ", bool k", branch("k", "p = Relu(x)", "q = Concat<axis=0>(x, x)"), open="z"),
    Case(X2, branch("$bool:0", "p = Relu(x)", "q = Transpose(x)")),
    Case(X2, IS_LARGE + branch("large", "p = Transpose(x)", "q = Tile(x, $[2,1])"), since=9),
    Case(TWO, IS_LARGE + branch("large", "p = MatMul(x, y)", "q = Add(x, y)"), since=9),
    Case(
        X2,
        IS_LARGE
        + branch("large", "p = Reshape(x, $[-1])", "q = Neg(x)")
        + "; f = Flatten<axis=0>(z)",
        since=11,
        open="z",
    ),
]

LOOPS = [
    Case(X2, loop("$3", "next = Concat<axis=0>(state, state)"), since=11),
    Case(TRIPS, COUNT + loop("n", "next = Relu(state)")),
    Case(TRIPS, COUNT + loop("n", "next = Concat<axis=1>(state, x)"), since=11),
    Case(TRIPS, COUNT + loop("n", "next = Transpose(state)"), since=11, open="z"),
    Case(
        TRIPS,
        COUNT
        + f"z, rows = Loop<{LOOP.format('next, row', 'next = Neg(state); row = Transpose(x)')}>"
        "(n, , x)",
        sizes=(1, 2, 3, 5),
    ),
    Case(
        X2,
        "z, rows = Loop<body = g (int64 i, bool go, state) => (more, next, row) {"
        " next = Add(state, state); sum = ReduceSum<keepdims=0>(next); more = Less(sum, $50.0);"
        " row = Neg(x) }>($9, $bool:1, x)",
        open="rows",
    ),
    Case(
        "float[n,a] x, float[m,t,a] rows",
        "z, out = Scan<num_scan_inputs=1, body = g (s, r) => (next, o) {"
        " next = Add(s, r); o = Concat<axis=0>(r, r) }>( , x, rows)",
        until=8,
        sizes=(1, 2, 3),
    ),
    Case(
        "float[a] x, float[t,a] rows, float[b,u] columns",
        "z, out = Scan<num_scan_inputs=2, scan_input_axes=[0,1], scan_output_axes=[1],"
        " body = g (s, r, c) => (next, o) { next = Add(s, r); o = Concat<axis=0>(r, c) }>"
        "(x, rows, columns)",
        since=9,
    ),
]

PAIR = "s = SequenceConstruct(x, y); "
SEQUENCE = [
    Case(TWO, PAIR + "z = SequenceAt(s, $-1)"),
    Case(TWO, PAIR + "z = ConcatFromSequence<axis=1>(s)"),
    Case(TWO, PAIR + "z = ConcatFromSequence<axis=-1, new_axis=1>(s)"),
    Case(TWO, PAIR + "t = SequenceErase(s, $0); z = SequenceAt(t, $0)"),
    Case(TWO, PAIR + "t = SequenceInsert(s, y, $0); z = SequenceAt(t, $1)"),
    Case(TWO + ", float[k] t", PAIR + "i = Size(t); z = SequenceAt(s, i)"),
    Case(X2, "e = SequenceEmpty(); s = SequenceInsert(e, x); z = ConcatFromSequence<axis=0>(s)"),
    Case(X2, "s = SplitToSequence<keepdims=0>(x); z = SequenceAt(s, $2)"),
    Case(X2, "s = SplitToSequence<axis=1>(x, $3); z = ConcatFromSequence<axis=1>(s)"),
    Case(X2, "s = SplitToSequence(x, $[1,3]); z = SequenceAt(s, $1)"),
    Case(X2, "s = SplitToSequence(x, $2); n = SequenceLength(s); z = Range($0, n, $1)"),
    Case(
        TWO,
        PAIR + "t = SequenceMap<body = g (float[?,?] item) => (float[?,?] out) {"
        " out = Transpose(item) }>(s); z = ConcatFromSequence<axis=0>(t)",
    ),
    Case(
        TRIPS,
        COUNT
        + "e = SequenceEmpty(); "
        + loop("n", "next = SequenceInsert(state, x)", "e")
        + "; all = ConcatFromSequence<axis=0, new_axis=1>(z)",
        since=13,
    ),
    Case(X2, "o = Optional(x); z = OptionalGetElement(o)"),
    Case(X2, "o = Optional(x); z = OptionalHasElement(o)"),
    Case(X2, "z = OptionalGetElement(x)", since=18),
]

FUNCTION = [
    Case(
        TWO,
        "p = local.Join<along=0>(x, y); q = local.Join<along=1>(p, p)",
        since=13,
        functions='<domain: "local", opset_import: ["": OPSET]>'
        " Join <along> (l, r) => (out) { out = Concat<axis: int = @along>(l, r) }",
    ),
]

CASES = [*BRANCH, *LOOPS, *SEQUENCE, *FUNCTION]
