"""A formula in a dim's name is believed only as far as the graph bears it out."""

import itertools

import numpy as np
import pytest

from graph_text import build
from runtime import input_shapes
from support import infer
from test_fix import evaluate, fix

JOIN = "all = Concat<axis=0>(past, x);"
BROADCASTS = JOIN + "y = Mul(all, mask)"
READS_A_PREFIX = JOIN + "n = Shape(all); cut = Slice(mask, $[0], n); y = Concat<axis=0>(all, cut);"
GATHERS = JOIN + "n = Size(all); at = Range($0, n, $1); y = Gather(mask, at)"


def labelled(label, body):
    model = build("float[seq] x, float[past] past, float[m] mask", body, 17)
    model.graph.input[2].type.tensor_type.shape.dim[0].dim_param = label
    return model


@pytest.mark.parametrize("body", [BROADCASTS, GATHERS])
@pytest.mark.parametrize("label", ["past + seq", "seq+past"])
def test_a_label_that_the_graph_implies_is_the_dim(model_file, label, body):
    path = model_file(labelled(label, body))
    assert [s["name"] for s in infer(path).json["symbols"]] == ["seq", "past"]
    assert infer(path, "--dims", "past=7,seq=10", status=0).shape("mask") == [17]
    assert infer(path, "--input-shape", "x:3;past:p").shape("mask") == ["p + 3"]


@pytest.mark.parametrize("body", [BROADCASTS, GATHERS, READS_A_PREFIX, "y = Relu(mask)"])
@pytest.mark.parametrize("label", ["past + 1", "2*seq", "past + seq + 1", "past - seq", "2*other"])
def test_any_other_label_forbids_no_size_that_runs(model_file, label, body):
    model = labelled(label, body)
    result = infer(model_file(model), status=0)
    assert result.shape("mask") == ["mask_dim0"]
    for seq, past, mask in itertools.product((1, 3), (1, 2), (1, 2, 5, 6)):
        shapes = input_shapes(model, {"seq": seq, "past": past, label: mask})
        try:
            runs = bool(evaluate(model, {n: np.ones(s, "f") for n, s in shapes.items()}))
        except Exception:
            runs = False
        sizes = {"seq": seq, "past": past, "mask_dim0": mask}
        assert all(eval(c["expr"], sizes) for c in result.json["constraints"]) == runs


def test_dims_with_one_label_share_a_symbol_and_a_number_is_a_size(model_file):
    model = labelled("past + 1", "y = Relu(x)")
    model.graph.input[0].type.tensor_type.shape.dim[0].dim_param = "past + 1"
    assert infer(model_file(model)).shape("mask") == ["x_dim0"]
    assert infer(model_file(labelled("224", "y = Relu(mask)"))).shape("y") == [224]


def test_a_label_on_an_output_constrains_nothing(model_file):
    model = build("float[seq] x, float[past] past", JOIN, 17)
    model.graph.output[0].type.tensor_type.elem_type = 1
    model.graph.output[0].type.tensor_type.shape.dim.add().dim_param = "past + 1"
    result = infer(model_file(model), "--dims", "seq=3,past=2", status=0)
    assert (result.shape("all"), result.json["legal_sizes"]) == ([5], [])


def test_fix_rests_on_no_label(model_file, tmp_path):
    model = labelled(
        "past + seq",
        BROADCASTS + "; a = Size(mask); b = Size(all); same = Equal(a, b);"
        "z = If<then_branch = t () => (float[?] p) { p = Neg(y) },"
        "       else_branch = e () => (float[?] q) { q = Abs(y) }>(same)",
    )
    fix(model_file(model), tmp_path / "out.onnx", status=None)
    for length in (1, 5):
        feeds = {"x": np.ones(3, "f"), "past": np.ones(2, "f"), "mask": np.ones(length, "f")}
        got = evaluate(tmp_path / "out.onnx", feeds)["z"]
        np.testing.assert_array_equal(got, evaluate(model, feeds)["z"])
