"""What `check` says that ATC refuses or silently changes."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import pytest

from support import Run, check, run

ModelFile = Callable[..., Path]

RELU = "g (float[n, 3] x) => (float[?, ?] y) { y = Relu(x) }"


def only(result: Run, code: str) -> dict[str, Any]:
    (found,) = (d for d in result.json["diagnostics"] if d["code"] == code)
    assert found["hint"]
    return found


def engines(result: Run) -> dict[str, str]:
    return {p["op"]: p["engine"] for p in result.json["placement"]}


@pytest.mark.parametrize(
    ("opset", "codes"),
    [
        (7, ["unsupported-opset"]),
        (9, ["old-opset"]),
        (11, []),
        (18, []),
        (19, ["unsupported-opset"]),
    ],
)
def test_opsets(model_file: ModelFile, opset: int, codes: list[str]) -> None:
    refused = "unsupported-opset" in codes
    result = check(model_file(RELU, opset=opset), status=int(refused))
    assert result.codes() == codes
    assert (result.json["atc"] is None) == refused
    assert engines(result) == {"Relu": "ai_core"}


def test_the_suggested_opset_has_every_parser(model_file: ModelFile) -> None:
    norm = "g (float[n, 3] x) => (float[?, ?] y) { y = ReduceL2(x) }"
    assert "=17" in only(check(model_file(norm, opset=20)), "unsupported-opset")["hint"]
    assert "opset 17" in only(check(model_file(norm, opset=18)), "unsupported-op")["hint"]
    assert check(model_file(norm, opset=17), status=0).codes() == []


def test_an_unused_second_import_is_refused(model_file: ModelFile) -> None:
    found = only(check(model_file(RELU, domains={"ai.onnx.ml": 3}), status=1), "unsupported-opset")
    assert "ai.onnx.ml" in found["message"]
    assert "no node uses" in found["hint"]


def test_repeats_fold_into_one_diagnostic(model_file: ModelFile) -> None:
    nodes = " ".join(f"d{i} = DequantizeLinear(x, s)" for i in range(30))
    text = f"g (int8[n] x, float s) => (float[?] d29) {{ {nodes} }}"
    found = only(check(model_file(text), status=1), "unsupported-op")
    assert "29 more" in found["message"]
    assert "AMCT" in found["hint"]


def test_the_parser_sees_a_branch_that_is_never_taken(model_file: ModelFile) -> None:
    text = """g (float[n, 4, 2] x) => (float[?, ?, ?] y) {
      y = If(yes) <then_branch = a () => (float[?, ?, ?] p) { p = Relu(x) },
                   else_branch = b () => (float[?, ?, ?] q) { e = Exp(x) q = DFT(e) }> }"""
    result = check(model_file(text, weights={"yes": np.array(True)}), status=1)
    assert engines(result) == {
        "If": "folded",
        "Relu": "ai_core",
        "Exp": "folded",
        "DFT": "unsupported",
    }


def test_local_functions_and_their_bodies(model_file: ModelFile) -> None:
    text = """g (float[n, 4, 2] x) => (float[?, ?, ?] y) { y = local.Block(x) }
      <domain: "local", opset_import: ["": 17]> Block (a) => (b) { b = DFT(a) }
      <domain: "local", opset_import: ["": 17]> Unused (a) => (b) { b = HannWindow(a) }"""
    found = check(model_file(text, domains={"local": 1}), status=1).json["diagnostics"]
    call, body = (d for d in found if d["code"] == "unsupported-op")
    assert "inline" in call["hint"]
    assert "DFT" in body["message"]


def test_huaweis_own_operators_are_not_refused(model_file: ModelFile) -> None:
    text = "g (float[n, 3] x) => (int8[?, ?] y) { y = AscendQuant <scale = 1.0, offset = 0.0> (x) }"
    assert "unsupported-op" not in check(model_file(text)).codes()


@pytest.mark.parametrize(
    ("node", "refused"),
    [
        ("y = ArgMax <select_last_index = 1> (x)", True),
        ("y = ArgMax <select_last_index = 0> (x)", False),
        ("y, i = MaxPool <kernel_shape = [2, 2]> (x)", True),
        ("y = Transpose(x)", True),
    ],
)
def test_refused_attributes(model_file: ModelFile, node: str, refused: bool) -> None:
    result = check(model_file(f"g (float[1, 2, 4, 4] x) => (y) {{ {node} }}"))
    assert result.codes("error") == ["unsupported-attribute"] * refused


@pytest.mark.parametrize(
    ("attributes", "scale", "differs"),
    [
        ('coordinate_transformation_mode = "asymmetric", nearest_mode = "floor"', 1.5, False),
        ('coordinate_transformation_mode = "asymmetric", nearest_mode = "ceil"', 2, True),
        ('mode = "nearest"', 2, False),
        ('mode = "nearest"', 0.5, True),
        ('mode = "linear", nearest_mode = "ceil"', 2, False),
        ('mode = "linear", antialias = 1', 2, False),
        ('mode = "linear", antialias = 1', 0.5, True),
        ('mode = "linear", axes = [0, 1, 2, 3], keep_aspect_ratio_policy = "stretch"', 2, False),
        ('mode = "linear", axes = [2, 3, 0, 1]', 2, True),
    ],
)
@pytest.mark.parametrize("dims", [(), ("--dims", "h=8,w=12")])
def test_resize_attributes_count_only_if_they_matter(
    model_file: ModelFile, attributes: str, scale: float, differs: bool, dims: tuple[str, ...]
) -> None:
    text = f'g (float[1, 3, h, w] x) => (y) {{ y = Resize <{attributes}> (x, "", s) }}'
    scales = np.array([1, 1, scale, scale], np.float32)
    result = check(model_file(text, opset=18, weights={"s": scales}), *dims, status=0)
    assert ("ignored-attribute" in result.codes()) == differs


@pytest.mark.parametrize(
    ("nodes", "differs"),
    [
        ("y = Mod(x, seven)", True),
        ("y = Mod <fmod = 1> (x, seven)", False),
        ("s = Shape(x) y = Mod(s, seven)", False),
        ("s = Shape(x) t = Sub(seven, s) y = Mod(t, seven)", True),
        ("v, i = TopK(x, seven) y = Mod(i, seven)", False),
        ("v, i = TopK(x, seven) y = Mod(v, seven)", True),
    ],
)
def test_fmod_counts_only_for_negative_operands(
    model_file: ModelFile, nodes: str, differs: bool
) -> None:
    model = model_file(f"g (int64[n] x) => (y) {{ {nodes} }}", weights={"seven": np.array([7])})
    assert ("ignored-attribute" in check(model, status=0).codes()) == differs


@pytest.mark.parametrize(("side", "differs"), [(2, True), (3, False)])
def test_same_lower_counts_only_for_odd_padding(
    model_file: ModelFile, side: int, differs: bool
) -> None:
    pool = f'AveragePool <auto_pad = "SAME_LOWER", kernel_shape = [{side}, {side}]> (x)'
    result = check(model_file(f"g (float[1, 3, h, w] x) => (y) {{ y = {pool} }}"), status=0)
    assert ("ignored-attribute" in result.codes()) == differs


def test_310b_takes_only_fixed_sizes(model_file: ModelFile) -> None:
    model = model_file(RELU)
    refused = check(model, soc="Ascend310B4", status=1)
    assert "--dims" in only(refused, "unsupported-range")["hint"]
    assert refused.json["atc"] is None
    for flags in (("--dims", "n=2"), ("--range", "n=2..2")):
        assert (
            "--input_shape=x:2,3" in check(model, *flags, soc="Ascend310B4", status=0).json["atc"]
        )


def test_the_bare_910b_is_explained_and_not_placed(model_file: ModelFile) -> None:
    result = check(model_file(RELU), soc="ascend910b", status=1)
    assert "Ascend910B3" in only(result, "ambiguous-soc")["hint"]
    assert engines(result) == {"Relu": "unknown"}


@pytest.mark.parametrize(
    ("flags", "offered"),
    [
        (("--soc", "Ascend310P"), "Ascend310P3"),
        (("--soc", "Atlas300I"), "Ascend910B4"),
        (("--soc", "Ascend310P3", "--precision-mode", "fp16"), "force_fp16"),
    ],
)
def test_wrong_names_get_the_right_ones(
    model_file: ModelFile, flags: tuple[str, ...], offered: str
) -> None:
    assert offered in run("check", model_file(RELU), *flags, status=2).stderr


def test_an_empty_input_needs_a_range(model_file: ModelFile) -> None:
    model = model_file(RELU)
    assert check(model, "--dims", "n=0", status=1).codes("error") == ["zero-dim"]
    assert "--input_shape=x:0~4,3" in check(model, "--range", "n=0..4", status=0).json["atc"]


@pytest.mark.parametrize(
    ("attributes", "codes"),
    [
        ("", ["missing-attribute"]),
        ('<kernel_shape = [1, 1, 1], auto_pad = "VALID">', []),
        ('<kernel_shape = [1, 1, 1], auto_pad = "SAME_UPPER">', ["unsupported-attribute"]),
    ],
)
def test_convolution_attributes(model_file: ModelFile, attributes: str, codes: list[str]) -> None:
    text = f"g (float[1, 1, 4, 4, 4] x) => (y) {{ y = Conv {attributes} (x, w) }}"
    model = model_file(text, weights={"w": np.ones((1, 1, 1, 1, 1), np.float32)})
    assert check(model).codes() == codes


def test_only_the_standard_constant_is_built_in(model_file: ModelFile) -> None:
    model = model_file("g (float[n] x) => (y) { c = mine.Constant() y = Add(x, c) }")
    assert "unsupported-op" in check(model, status=1).codes()


def test_a_quantised_convolution_raises_no_alarm(model_file: ModelFile) -> None:
    text = """g (int8[1, 3, 8, 8] x) => (y) {
      c = Conv <kernel_shape = [1, 1]> (x, w) y = AscendDequant(c, scale) }"""
    weights = {"w": np.ones((2, 3, 1, 1), np.int8), "scale": np.ones(2, np.uint64)}
    assert engines(check(model_file(text, weights=weights)))["AscendDequant"] == "ai_core"


def test_a_size_read_from_values_rules_out_gears(model_file: ModelFile) -> None:
    text = """g (int64[4] x) => (y) {
      n = ReduceSum <keepdims = 0> (x) r = Range(zero, n, one) y = Add(r, r) }"""
    model = model_file(text, weights={"zero": np.array(0), "one": np.array(1)})
    assert only(check(model, status=0), "data-dependent-shape")["node"].startswith("Range")


def test_data_dependent_sizes_rule_out_gears(model_file: ModelFile) -> None:
    result = check(model_file("g (float[4] x) => (y) { y = NonZero(x) }"), status=0)
    assert "gears" in only(result, "data-dependent-shape")["message"]
    (output,) = result.json["acl_outputs"]
    assert (output["shape"], output["max_bytes"]) == ([1, -1], 32)


@pytest.mark.parametrize(
    ("nodes", "value", "codes"),
    [
        ("y = Mul(x, c)", -3.4e38, ["fp16-overflow"]),
        ("y = Mul(x, c)", 65504, []),
        ("y = Mul(x, c)", -np.inf, []),
        ("d = Neg(c) e = Identity(d) y = Add(x, e)", 1e9, ["fp16-overflow"]),
        ("d = Sqrt(c) y = Add(x, d)", 1e6, []),
        ('y = Clip(x, "", c)', 3.4e38, []),
        ("s = Shape(x) y = ConstantOfShape <value = float[1] {1e9}> (s)", 0, ["fp16-overflow"]),
        ("d = Constant <value_float = -1e9> () y = Add(x, d)", 0, ["fp16-overflow"]),
        ("d = Constant <value_floats = [0.0, 1.0, -1e9]> () y = Add(x, d)", 0, ["fp16-overflow"]),
        ("m = Sign(c) d = Mul(m, c) y = Add(x, d)", -1e9, ["fp16-overflow"]),
        ("d = Mul(c, c) y = Add(x, d)", 300, ["fp16-overflow"]),
        ("m = Constant <value_float = 1e-6> () d = Mul(m, c) y = Add(x, d)", -1e9, []),
        ("s = Shape <start = 1> (x) d = Expand(c, s) y = Add(x, d)", 1e9, ["fp16-overflow"]),
        ("y = Add(x, c)", 1e-12, ["fp16-underflow"]),
    ],
)
def test_constants_beyond_float16(
    model_file: ModelFile, nodes: str, value: float, codes: list[str]
) -> None:
    text = f"g (float[n, 3] x) => (y) {{ {nodes} }}"
    model = model_file(text, weights={"c": np.array(value, np.float32)})
    result = check(model, status=0)
    assert result.codes() == codes
    for code in codes:
        assert "--precision_mode=allow_fp32_to_fp16" in only(result, code)["hint"]
        assert check(model, "--precision-mode", "allow_fp32_to_fp16").codes() == []


def test_the_float16_hint_depends_on_the_kernel(model_file: ModelFile) -> None:
    text = "g (float[n, 2] x) => (y) { y = MatMul(x, w) }"
    model = model_file(text, weights={"w": np.full((2, 2), 1e6, np.float32)})
    assert "rescale" in only(check(model), "fp16-overflow")["hint"]
    assert (
        "must_keep_origin_dtype" in only(check(model, soc="Ascend910B3"), "fp16-overflow")["hint"]
    )
