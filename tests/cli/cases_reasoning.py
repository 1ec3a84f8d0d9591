"""Cases in which a shape or a requirement takes reasoning across branches, trips or many nodes."""

from cases_control import branch, loop
from rule_cases import Case

XY = "float[a] x, float[b] y"
SIZES = "n = Size(x); m = Size(y); "
TABLE = "$[1.0, 2.0, 3.0, 4.0]"
SMALL = (1, 2, 3, 4, 5, 6, 7)


def counting(step: str, test: str) -> str:
    """A while loop that counts up from 0, with one row per trip."""
    return (
        "last, z = Loop<body = g (int64 i, bool go, int64 state) => (more, next, row) {"
        f" next = Add(state, {step}); {test}; row = Cast<to=1>(state) }}>"
        "($9223372036854775807, $bool:1, $0)"
    )


def case(inputs: str, body: str, open_tensors: str = "") -> Case:
    return Case(inputs, body, since=18, until=18, open=open_tensors, sizes=SMALL)


BRANCHES = [
    # The broadcast is required on one side only, so it says nothing of the other.
    case(
        "float[b] y, float[a] x",
        SIZES
        + "few = Less(n, $5); "
        + branch("few", "p = Add(x, y)", "q = Identity(x)")
        + "; w = Add(z, y)",
    ),
    case(
        "float[1,1,a,b] x",
        "n = Size(x); few = Less(n, $9); "
        + branch("few", "p = Identity($[1.0,1.0,2.0,2.0])", "q = Identity($[1.0,1.0,1.5,1.0])")
        + '; w = Resize(x, "", z)',
    ),
    case(
        XY,
        SIZES
        + "few = Less(m, $3); "
        + branch("few", "p = Range($0, n, $1)", "q = Range($0, n, $1)")
        + f"; w = Gather({TABLE}, z)",
    ),
]

LOOPS = [
    # The state starts smaller, or of a lower rank, than it goes on.
    case(
        "float[a,b] x, float[c] y", "m = Size(y); " + loop("m", "next = Add(state, x)", "$[[0.0]]")
    ),
    case("float[a,b] x", "n = Size(x); " + loop("n", "next = Add(state, x)", "$0.0")),
    case(XY + ", float[c] w", "k = Size(w); " + loop("k", "next = Add(state, y)")),
    case(XY, SIZES + "k = Sub(m, $1); " + loop("k", "next = Add(state, y)")),
    case(XY, SIZES + counting("$1", "u = Less(next, n); v = Less(next, m); more = And(u, v)")),
    case(XY, SIZES + counting("m", "more = Less(next, n)")),
    case(XY, SIZES + counting("$1", "done = Equal(next, n); more = Not(done)")),
    case(
        XY,
        SIZES + "z, w = Loop<body = g (int64 i, bool go, one, two) => (more, next, copy) {"
        " more = Identity(go); next = Concat<axis=0>(one, y); copy = Relu(next) }>"
        "(m, $bool:1, x, y)",
    ),
    # The rows must agree, and a trip in the middle may fail.
    case(
        XY,
        SIZES + "z = Loop<body = g (int64 i, bool go) => (more, row) {"
        " more = Identity(go); end = Add(i, $[1]); row = Slice(x, $[0], end) }>(m, $bool:1)",
    ),
    case(
        XY,
        SIZES
        + loop(
            "m",
            "second = Equal(i, $1); "
            + branch("second", "p = Reshape(x, $[2,-1])", "q = Reshape(x, $[1,-1])").replace(
                "z =", "r ="
            )
            + "; next = Reshape(r, $[-1])",
        ),
        "z",
    ),
    case(
        "float[a,b] x",
        "n = Shape<end=1>(x); ones = ConstantOfShape<value=int64[1]{1}>(n);"
        " rows = SplitToSequence(x, ones); z = SequenceAt(rows, $0)",
    ),
]

VALUES = [
    case(XY, SIZES + "up = Add(n, $7); k = BitwiseAnd(up, $-8); z = Range($0, k, $1)"),
    case(XY, SIZES + "k = BitwiseAnd($3, n); z = Range($0, k, $1)"),
    case("float[a,b] x", "s = Shape(x); k = Compress(s, $bool:[0,1]); z = ConstantOfShape(k)"),
    # A hash of a size wraps around; assuming that it fits would leave no size.
    case(XY, SIZES + "k = Cast<to=6>(n); h = Mul(k, $int32:1103515245); z = Gather(x, $5)"),
    # A later requirement leaves a broadcast's requirement just one symbol.
    case(XY, "z = Add(y, x); m = Shape(y); g = Gather(x, m)"),
]

CASES = [*BRANCHES, *LOOPS, *VALUES]
