"""What `infer` says: legal sizes, illegal ones, unknowns and stale claims."""

import pytest
from onnx import helper

from support import EXAMPLE, infer, parse_model, run

# Strides 8 and 32 meet after upsampling by 4.
PYRAMID = """
g (float[batch, 1, height, width] x) => (float[?, ?, ?, ?] y) {
  [c3] fine = MaxPool<kernel_shape = [1, 1], strides = [8, 8]>(x)
  [c5] coarse = MaxPool<kernel_shape = [1, 1], strides = [4, 4]>(fine)
  scales = Constant<value = float[4] {1, 1, 4, 4}>()
  [up1] up = Resize(coarse, "", scales)
  [cat1] y = Concat<axis = 1>(up, fine)
}"""

CACHE = """
g (float[seq, 4] new, float[past, 4] cache, float[total, 1] mask) => (float[?, ?] y) {
  keys = Concat<axis = 0>(cache, new)
  [join] y = Concat<axis = 1>(keys, mask)
}"""

POSITIONS = """
g (float[batch, seq] x, float[512, 8] table) => (float[?, ?] y) {
  zero = Constant<value = int64 {0}>()
  one = Constant<value = int64 {1}>()
  shape = Shape(x)
  seq = Gather(shape, one)
  positions = Range(zero, seq, one)
  [lookup] y = Gather(table, positions)
}"""


def legal(result):
    return {entry["text"]: entry["nodes"] for entry in result.json["legal_sizes"]}


def test_a_pyramid_has_eight_legal_residues(model_file):
    result = infer(model_file(PYRAMID), status=0)
    assert legal(result) == {
        "height % 32 is 0 or 25..31": ["cat1"],
        "width % 32 is 0 or 25..31": ["cat1"],
    }
    assert result.json["legal_sizes"][0]["multiple_of"] == 32
    assert result.json["legal_sizes"][0]["min"] == 25


def test_an_illegal_size_names_the_node_the_numbers_and_the_nearest_sizes(model_file):
    result = infer(model_file(PYRAMID), "--dims", "batch=1,height=500,width=512", status=1)
    (error,) = result.json["diagnostics"]
    assert (error["code"], error["node"]) == ("illegal-size", "cat1")
    assert error["message"] == (
        'height=500 fails at Concat "cat1": axis 2 is 64 from "up" but 63 from "fine"'
    )
    assert error["hint"] == "try height=480 or height=505"


def test_each_illegal_symbol_gets_its_own_nearest_sizes(model_file):
    result = infer(model_file(PYRAMID), "--input-shape", "x:1,1,500,10", status=1)
    assert result.json["diagnostics"][0]["hint"] == "try height=480 or height=505, and width=25"


def test_legal_dims_give_integers_and_partial_dims_leave_the_rest(model_file):
    path = model_file(PYRAMID)
    assert infer(path, "--dims", "batch=2,height=505,width=64").shape("y") == [2, 2, 64, 8]
    assert infer(path, "--dims", "height=64").shape("y") == ["batch", 2, 8, "4 * ceil(width / 32)"]


def test_a_relation_is_stated_and_used(model_file):
    path = model_file(CACHE)
    result = infer(path, "--range", "past=0..", status=0)
    assert legal(result) == {"total == seq + past": ["join"]}
    assert result.shape("mask") == ["total", 1]
    assert infer(path, "--dims", "seq=3,past=0,total=3", status=0).shape("y") == [3, 5]
    error = infer(path, "--dims", "seq=3,past=4,total=9", status=1).json["diagnostics"][0]
    assert error["hint"] == "try seq=5 or past=6 or total=7"


def test_a_position_table_limits_the_length(model_file):
    path = model_file(POSITIONS)
    assert legal(infer(path)) == {"seq <= 512": ["lookup"]}
    error = infer(path, "--dims", "seq=600", status=1).json["diagnostics"][0]
    assert "index 599" in error["message"]
    assert error["hint"] == "try seq=512"


def test_ranges_are_checked_against_the_legal_sizes(model_file):
    path = model_file(POSITIONS)
    assert legal(infer(path, "--range", "seq=1..256")) == {}
    (warning,) = infer(path, "--range", "seq=1..1024", status=0).json["diagnostics"]
    assert (warning["code"], warning["hint"]) == ("range-too-wide", "use --range seq=1..512")
    assert infer(path, "--range", "seq=600..", status=1).codes() == ["illegal-size"]


def test_sizes_beyond_an_assumption_are_inferred_exactly(model_file):
    path = model_file("""g (float[n] x) => (float[?] y) {
      scales = Constant<value = float[1] {2}>()
      y = Resize(x, "", scales)
    }""")
    result = infer(path)
    assert result.shape("y") == ["2 * n"]
    assert [(c["expr"], c["kind"]) for c in result.json["constraints"]] == [
        ("n <= 16777216", "assumption")
    ]
    # float32 has no 2^24 + 1.
    assert infer(path, "--dims", f"n={2**24 + 1}", status=0).shape("y") == [2**25]


def test_an_unknown_op_costs_only_what_depends_on_it(model_file):
    path = model_file(
        """g (float[n, 3, h, w] x, float[8, 3, 1, 1] k) => (float[] a, float[] b, float[] c) {
          [magic] a = acme.Magic(x)
          b = Conv(a, k)
          c = Relu(x)
        }""",
        domains={"acme": 1},
    )
    result = infer(path, status=0)
    assert result.codes() == ["unknown-op"]
    assert result.shape("a") is None
    assert result.shape("b") == [None, 8, None, None]
    assert result.shape("c") == ["n", 3, "h", "w"]
    assert 'acme::Magic "magic"' in result.json["tensors"]["b"]["reason"]
    assert result.json["constraints"] == []


def test_a_data_dependent_dim_has_a_name_and_a_bound_and_limits_no_input(model_file):
    path = model_file("""g (float[a, b] x, int64[2, 5] five) => (int64[?, ?] y) {
      [find] found = NonZero(x)
      y = Add(found, five)
    }""")
    result = infer(path, status=0)
    count = result.json["symbols"][-1]
    assert (count["name"], count["node"], count["bound"]) == ("nonzero_count", "find", "a * b")
    assert [c["kind"] for c in result.json["constraints"]] == ["run_time"]
    assert legal(result) == {}


def test_stated_shapes_are_compared_and_never_used(model_file):
    model = parse_model(
        "g (float[n, 4] x) => (float[n, 8] y) { a = Relu(x) y = Concat<axis=1>(a, a) }"
    )
    assert infer(model_file(model)).codes() == []
    model.graph.value_info.append(helper.make_tensor_value_info("a", 1, [1, 4]))
    result = infer(model_file(model), status=0)
    assert result.codes("warning") == ["stale-value-info"]
    assert result.shape("y") == ["n", 8]


@pytest.mark.parametrize(
    ("node", "code", "words"),
    [
        ("y = Add(x, i)", "invalid-node", "int64"),
        ("y = Concat<axis = 5>(x, x)", "invalid-node", "axis 5"),
        ("y = Concat(x, x)", "invalid-node", "axis is missing"),
        ("y = MatMul(x, x)", "illegal-size", "3 against 2"),
        ("y = ConstantOfShape(huge)", "overflow", "64 bits"),
    ],
)
def test_a_broken_node_is_one_error(model_file, node, code, words):
    path = model_file(f"""g (float[2, 3] x, int64[3] i) => (float[] z) {{
      huge = Constant<value = int64[2] {{4611686018427387904, 4}}>()
      [bad] {node}
      z = Relu(y)
    }}""")
    (error,) = infer(path, status=1).json["diagnostics"]
    assert (error["code"], error["node"]) == (code, "bad")
    assert words in error["message"]


@pytest.mark.parametrize(
    ("align", "y", "expected"),
    [
        ("right", "[5]", [2, 3, 4, 5]),
        ("left", "[2]", [2, 3, 4, 5]),
        ("center", "[3, 4]", [2, 3, 4, 5]),
        ("center", "[4]", [2, 3, 4, 5]),
        ("center", "[3]", None),
        ("left", "[5]", None),
        ("middle", "[5]", None),
    ],
)
def test_broadcast_add_aligns(model_file, align, y, expected):
    path = model_file(
        f"""g (float[2, 3, 4, 5] x, float{y} y) => (float[] z) {{
          z = shapewright.BroadcastAdd<alpha = 2.0, align = "{align}">(x, y)
        }}""",
        domains={"shapewright": 1},
    )
    assert infer(path, status=0 if expected else 1).shape("z") == expected


@pytest.mark.parametrize("rows", [0, 1, 2, 7, 46342])
def test_pdist_has_one_output_per_pair(model_file, rows):
    path = model_file(
        "g (float[n, m] x) => (float[?] y) { y = shapewright.Pdist(x) }", domains={"shapewright": 1}
    )
    assert infer(path, "--dims", f"n={rows}", status=0).shape("y") == [sum(range(rows))]


def test_log_rules_shows_and_counts_each_call(model_file):
    result = infer(model_file(POSITIONS), "--log-rules", status=0)
    assert "(int64[2] = {batch, seq}, int64[] = {1}) -> (int64[] = {seq})" in result.stderr
    assert "6 rule calls" in result.stderr
    assert "2  Gather" in result.stderr
    assert result.shape("y") == ["seq", 8]


def test_the_text_is_short_unless_verbose():
    assert len(run("infer", EXAMPLE, status=0).stdout.splitlines()) < 15
    verbose = run("infer", EXAMPLE, "--verbose", status=0).stdout
    assert all(name in verbose for name in infer(EXAMPLE).json["tensors"])


def test_symbols_that_must_be_equal_move_together(model_file):
    path = model_file("""g (float[a, 1] x, float[b, 1] y) => (float[] z, float[] r) {
      z = Concat<axis = 1>(x, y)
      rows = Constant<value = int64[2] {4, -1}>()
      r = Reshape(y, rows)
    }""")
    for dims, hint in [
        ("a=6,b=6", "try a=4,b=4 or a=8,b=8"),
        ("a=4,b=6", "try b=4 or a=8,b=8"),
        ("b=6", "try b=4 or b=8"),
    ]:
        assert infer(path, "--dims", dims, status=1).json["diagnostics"][0]["hint"] == hint


def test_sizes_must_suit_one_of_the_branches_that_the_data_choose(model_file):
    path = model_file("""g (float[n] x, bool k) => (float[] y, float[] z) {
      four = Constant<value = int64 {4}>()
      nine = Constant<value = int64 {9}>()
      y, z = If<
        then_branch = t () => (a, b) { unused = Gather(x, four) a = Relu(x) b = Relu(x) },
        else_branch = e () => (c, d) {
          idle = Gather(x, nine) c = Concat<axis = 0>(x, x) d = Relu(c)
        }
      >(k)
    }""")
    result = infer(path, status=0)
    assert list(legal(result)) == ["n >= 5"]
    assert result.shape("y") == result.shape("z") == ["branch_size"]


def test_a_loop_body_that_always_fails_is_an_error(model_file):
    path = model_file("""g (float[3] x, float[2] y, float[t] clock) => (float[] z) {
      trips = Size(clock)
      z = Loop<body = g (int64 i, bool go, state) => (go, next) {
        next = Add(state, y)
      }>(trips, "", x)
    }""")
    assert infer(path, status=1).codes() == ["illegal-size"]


def test_what_a_loop_hides_from_us_is_not_blamed_on_the_data(model_file):
    path = model_file("""g (float[n] x, float[t] clock) => (float[] z) {
      trips = Size(clock)
      z = Loop<body = g (int64 i, bool go, state) => (go, next) {
        next = Concat<axis = 0>(state, state)
      }>(trips, "", x)
    }""")
    result = infer(path, status=0)
    assert result.shape("z") == [None]
    assert "no formula" in result.json["tensors"]["z"]["reason"]
    assert infer(path, "--dims", "t=5").shape("z") == ["32 * n"]


def test_many_unnamed_dims_broadcast_together(model_file):
    names = [f"x{i}" for i in range(12)]
    inputs = ", ".join(f"float[?] {name}" for name in names)
    path = model_file(f"g ({inputs}) => (float[] y) {{ y = Sum({', '.join(names)}) }}")
    assert len(infer(path, status=0).json["constraints"]) == len(names) - 1


def test_a_requirement_that_is_only_tried_is_shown_as_it_is(model_file):
    path = model_file("""g (float[n] x) => (float[] y) {
      seconds = Constant<value = int64[2] {-1, 16000}>()
      y = Reshape(x, seconds)
    }""")
    (text,) = legal(infer(path, status=0))
    assert text.startswith("n is 16000, 32000, ")
    assert text.endswith("as n % 16000 == 0")


def test_a_late_trip_that_fails_shows_its_numbers(model_file):
    path = model_file("""g (float[n] x, float[t] clock) => (float[] z) {
      trips = Size(clock)
      z = Loop<body = g (int64 i, bool go) => (go, row) { row = Gather(x, i) }>(trips, "")
    }""")
    assert list(legal(infer(path))) == ["n >= t"]
    (error,) = infer(path, "--dims", "n=150,t=200", status=1).json["diagnostics"]
    assert "index 150" in error["message"]
    assert error["hint"] == "try n=200 or t=150"


def test_a_float_divisor_is_assumed_not_to_be_zero(model_file):
    path = model_file("""g (float[n] x) => (float[] q) {
      size = Size(x)
      real = Cast<to = 1>(size)
      one = Constant<value = float {1}>()
      gaps = Sub(real, one)
      q = Div(one, gaps)
    }""")
    constraints = infer(path, status=0).json["constraints"]
    assert [(c["expr"], c["kind"]) for c in constraints] == [("n >= 2", "assumption")]


def test_operators_that_atc_needs_in_the_default_domain_have_rules(model_file):
    path = model_file("""g (float[n, 8] x, int32[n, 8] sums, uint64[8] scale) => (float[] d) {
      q = AscendQuant<scale = 2.0, offset = 0.0>(x)
      y = AscendDequant(sums, scale)
      d = Pdist(y)
    }""")
    tensors = infer(path, "--dims", "n=4", status=0).json["tensors"]
    assert tensors["q"] == {"dtype": "int8", "shape": [4, 8]}
    assert tensors["d"] == {"dtype": "float32", "shape": [6]}
