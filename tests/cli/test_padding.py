"""The padding command: borders, control flow, flags and reports."""

from pathlib import Path

import pytest

from graph_text import build
from padding_oracle import try_padding
from support import EXAMPLE, Run, run, save_model

SIZES = tuple(range(8, 28))
K3 = "$[[[0.5,1.0,0.7]]]"
CONV = f"c = Conv<pads=[1,1]>(x, {K3}, $[0.3])"

#: Each width is the least that holds.
BORDERS = {
    "two convolutions": (f"{CONV}; y = Conv<pads=[1,1]>(c, {K3})", 1),
    "three": (f"{CONV}; d = Conv<pads=[1,1]>(c, {K3}); y = Conv<pads=[1,1]>(d, {K3})", 2),
    "dilated": (f"{CONV}; y = Conv<pads=[3,3], dilations=[3]>(c, {K3})", 3),
    "strided": (f"{CONV}; y = Conv<pads=[1,1], strides=[2]>(c, {K3})", 1),
    "max pooling": ("y = MaxPool<kernel_shape=[5], pads=[2,2]>(x)", 2),
    "average pooling": ("y = AveragePool<kernel_shape=[3], pads=[1,1]>(x)", 1),
    "reflection": ('y = Pad<mode="reflect">(x, $[0,0,1,0,0,2])', 2),
    "linear upsampling": ('y = Resize<mode="linear">(x, , $[1.0,1.0,4.0])', 2),
    "transposed": (f"{CONV}; y = ConvTranspose<strides=[2]>(c, {K3})", 1),
    "upsampled border": (
        f"{CONV}; d = Conv<pads=[1,1]>(c, {K3}); y = Resize(d, , $[1.0,1.0,3.0])",
        3,
    ),
}


@pytest.mark.parametrize("case", BORDERS)
def test_border_is_as_wide_as_real_runs_show(case: str, tmp_path: Path) -> None:
    body, width = BORDERS[case]
    trial = try_padding(build("float[b,1,n] x", body, 18), tmp_path, ["n"], SIZES)
    assert trial.outputs["y"]["verdict"] == "border"
    assert trial.outputs["y"]["borders"] == [{"axis": 2, "width": width}]
    assert trial.depths["y", 2] == width


RECURRENT = "t = Transpose<perm=[2,0,1]>(x);"
BODY = "body = b (int64 i, bool go, float[b,1,n] v) => (bool more, float[b,1,n] w)"
VERDICTS = {
    "one convolution": (f"y = Conv<pads=[1,1]>(x, {K3}, $[0.3])", "exact"),
    "a causal convolution": (f"{CONV}; y = Conv<pads=[2,0]>(c, {K3})", "exact"),
    "max pooling after Relu": (
        "r = Relu(x); y = MaxPool<kernel_shape=[3], pads=[1,1]>(r)",
        "exact",
    ),
    "a sum of zeros": ("r = Tanh(x); y = ReduceSum(r, $[2])", "exact"),
    "a sum of ones": ("r = Cos(x); y = ReduceSum(r, $[2])", "leaks"),
    "global pooling": ("y = GlobalAveragePool(x)", "leaks"),
    "instance norm": ("y = InstanceNormalization(x, $[1.0], $[0.0])", "leaks"),
    "corners aligned": (
        'y = Resize<mode="linear", coordinate_transformation_mode="align_corners">'
        "(x, , $[1.0,1.0,2.0])",
        "leaks",
    ),
    "flattened": ("y = Reshape(x, $[-1])", "leaks"),
    "a forward RNN": (f"{RECURRENT} y = RNN<hidden_size=1>(t, $[[[0.5]]], $[[[0.5]]])", "exact"),
    "its last state": (
        f"{RECURRENT} all, y = RNN<hidden_size=1>(t, $[[[0.5]]], $[[[0.5]]])",
        "leaks",
    ),
    "a backward RNN": (
        f'{RECURRENT} y = RNN<hidden_size=1, direction="reverse">'
        "(t, $[[[0.5]]], $[[[0.5]]], $[[0.5,0.5]])",
        "leaks",
    ),
    "a branch on the data": (
        """sum = ReduceSum<keepdims=0>(x); up = Greater(sum, $0.0)
        y = If(up) <then_branch = t () => (float[b,1,n] p) { p = Relu(x) },
                    else_branch = e () => (float[b,1,n] q) { q = Neg(x) }>""",
        "exact",
    ),
    "a branch on the size": (
        """size = Shape<start=2>(x); up = Greater(size, $[20])
        y = If(up) <then_branch = t () => (float[b,1,n] p) { p = Relu(x) },
                    else_branch = e () => (float[b,1,n] q) { q = Neg(x) }>""",
        "leaks",
    ),
    "a loop": (f"y = Loop($3, , x) <{BODY} {{ more = Identity(go); w = Cos(v) }}>", "exact"),
    "a loop whose second trip sums ones": (
        f"""y = Loop($3, , x) <{BODY} {{ more = Identity(go); s = ReduceSum(v, $[2])
        u = Add(v, s); w = Cos(u) }}>""",
        "leaks",
    ),
    "a function": ("y = local.Pool(x)", "leaks"),
}
POOL = '<domain: "local", opset_import: ["": 18]> Pool (a) => (m) { m = GlobalAveragePool(a) }'


@pytest.mark.parametrize("case", VERDICTS)
def test_verdict_agrees_with_real_runs(case: str, tmp_path: Path) -> None:
    body, verdict = VERDICTS[case]
    model = build("float[b,1,n] x", body, 18, POOL if "local." in body else "")
    trial = try_padding(model, tmp_path, ["n"], SIZES)
    assert trial.outputs["y"]["verdict"] == verdict, trial.outputs["y"]
    assert trial.pairs_run and ("y" in trial.changed) == (verdict == "leaks")


def padding(folder: Path, inputs: str, body: str, *flags: str, status: int = 0) -> Run:
    path = save_model(build(inputs, body, 18), folder / "model.onnx")
    return run("padding", path, *flags, status=status)


def test_an_operator_without_roles_is_unknown(tmp_path: Path) -> None:
    body = "y = ms.Mystery(x); z = Relu(x)"
    outputs = padding(tmp_path, "float[n] x", body, "--pad", "n", "--json").json["outputs"]
    assert (outputs["y"]["verdict"], outputs["y"]["node"]) == ("unknown", "Mystery@y")
    assert (outputs["z"]["verdict"], outputs["z"]["node"]) == ("exact", None)


def test_sizes_that_must_be_equal_are_padded_together(tmp_path: Path) -> None:
    body = "y = Concat<axis=1>(a, b)"
    result = padding(tmp_path, "float[n,2] a, float[m,3] b", body, "--pad", "n", "--json").json
    assert (result["pad"], result["fills"]) == (["n", "m"], {"a": 0, "b": 0})
    assert result["outputs"]["y"]["verdict"] == "exact"


def test_a_mask_that_must_be_long_enough_is_padded_too(tmp_path: Path) -> None:
    body = """n = Shape(x); at = Squeeze(n); all = Range($0, at, $1); m = Gather(mask, all)
        y = Mul(x, m)"""
    result = padding(tmp_path, "float[seq] x, float[total] mask", body, "--pad", "seq", "--json")
    assert result.json["pad"] == ["seq", "total"]
    assert result.json["outputs"]["y"]["verdict"] == "exact"


def test_same_padding_that_crops_is_unknown(tmp_path: Path) -> None:
    body = 'y = AveragePool<kernel_shape=[1], strides=[3], auto_pad="SAME_UPPER">(x)'
    trial = try_padding(build("float[b,1,n] x", body, 18), tmp_path, ["n"], SIZES)
    assert trial.outputs["y"]["verdict"] == "unknown" and "y" in trial.changed


def test_a_resize_that_short_inputs_skip(tmp_path: Path) -> None:
    model = build("float[b,1,n] x", 'y = Resize<mode="linear">(x, , $[1.0,1.0,1.125])', 18)
    trial = try_padding(model, tmp_path, ["n"], range(3, 12))
    assert trial.outputs["y"]["verdict"] == "border"
    assert trial.depths["y", 2] > 1 and not trial.contradictions


@pytest.mark.parametrize("op", ["Div", "Mod"])
def test_integers_are_not_divided_by_padding(op: str, tmp_path: Path) -> None:
    flags = ("int64[n] x", f"y = {op}($7, x)", "--pad", "n", "--json")
    assert padding(tmp_path, *flags).json["outputs"]["y"]["verdict"] == "unknown"
    assert padding(tmp_path, *flags, "--fill", "x=1").json["outputs"]["y"]["verdict"] == "exact"


def test_a_better_fill_is_suggested(tmp_path: Path) -> None:
    flags = ("float[n] x", "y = ReduceMax(x)", "--pad", "n", "--json")
    plain = padding(tmp_path, *flags)
    assert plain.json["outputs"]["y"]["verdict"] == "leaks"
    assert "--fill x=-inf" in plain.json["diagnostics"][0]["hint"]
    filled = padding(tmp_path, *flags, "--fill", "x=-inf").json
    assert (filled["outputs"]["y"]["verdict"], filled["fills"]) == ("exact", {"x": "-inf"})


def test_known_sizes_can_close_a_border(tmp_path: Path) -> None:
    body = f"{CONV}; y = Conv<pads=[1,1], strides=[2]>(c, {K3})"

    def verdict(size: int) -> str:
        flags = ("--dims", f"n={size}", "--pad", "n=64", "--json")
        return padding(tmp_path, "float[1,1,n] x", body, *flags).json["outputs"]["y"]["verdict"]

    assert (verdict(20), verdict(21)) == ("exact", "border")


def test_text_names_the_node_the_fills_and_the_assumptions() -> None:
    spatial = run("padding", EXAMPLE, "--pad", "height,width", status=0).stdout
    assert "heatmap: exact but for a border" in spatial and "Fill values: image=0" in spatial
    assert "nothing was run" in spatial
    assert "heatmap, scores, centres: exact\n" in run("padding", EXAMPLE, "--pad", "batch").stdout


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ([], "--pad"),
        (["--pad", "heigth"], "height"),
        (["--pad", "height=x"], "--pad"),
        (["--pad", "height=32", "--dims", "height=64"], "below its size"),
        (["--pad", "batch", "--fill", "img=1"], 'no input "img"'),
        (["--pad", "batch", "--fill", "image=one"], "--fill"),
    ],
)
def test_bad_flags_are_explained(flags: list[str], message: str) -> None:
    assert message in run("padding", EXAMPLE, *flags, status=2).stderr


def test_a_fill_must_fit_the_dtype(tmp_path: Path) -> None:
    flags = ("--pad", "n", "--fill", "x=0.5")
    assert "cannot hold" in padding(tmp_path, "int64[n] x", "y = Neg(x)", *flags, status=2).stderr
