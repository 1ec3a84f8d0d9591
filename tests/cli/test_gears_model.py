"""`gears --model`: its flags are read as ATC reads them, and run in ONNX Runtime."""

import itertools
import random

import numpy as np
import onnxruntime
import pytest

from gear_cases import (
    DATA_DEPENDENT,
    decoder,
    encoder,
    flag_values,
    geared_shapes,
    gears,
    write_table,
)
from support import EXAMPLE, run


def run_every_gear(model, words):
    session = onnxruntime.InferenceSession(model)
    shapes = geared_shapes(words)
    for gear in shapes:
        session.run(None, {name: np.ones(dims, np.float32) for name, dims in gear.items()})
    return shapes


@pytest.fixture
def traffic(tmp_path):
    return lambda header, rows: write_table(tmp_path / "traffic.csv", header, rows)


@pytest.mark.parametrize("multiple", [1, 7])
def test_gears_keep_to_the_legal_residues(traffic, multiple):
    rng = random.Random(0)
    legal = [size for size in range(40, 150) if size % 32 in (0, *range(25, 32))]
    path = traffic("height,width", [rng.choices(legal, k=2) for _ in range(50)])
    flags = ["--columns", "height,width", "--model", EXAMPLE, "--multiple-of", multiple]
    result = gears(path, *flags, "-k", 4).json
    shapes = run_every_gear(EXAMPLE, result["atc_flags"])
    assert [gear["image"] for gear in shapes] == [[1, 3, *gear] for gear in result["gears"]]
    assert all(size % multiple == 0 for gear in result["gears"] for size in gear)
    assert flag_values(result["atc_flags"])["--input_format"] == "NCHW"
    assert result["unserved"] == 0


def test_whole_shapes_map_onto_the_input(tmp_path):
    path = tmp_path / "shapes.txt"
    # Two numbers alone may be a width and a height.
    for prefix, flags in (("1x3x", []), ("3x", []), ("", ["--columns", "height=1,width=2"])):
        path.write_text(f"{prefix}60x89\n{prefix}128x128\n")
        result = gears(path, "--model", EXAMPLE, *flags).json
        assert result["dims"] == [
            {"batch": 1, "height": 60, "width": 89},
            {"batch": 1, "height": 128, "width": 128},
        ]
    assert "--columns height=1,width=2" in gears(path, "--model", EXAMPLE, status=2).stderr


def test_attention_counts_quadratically(traffic, model_file):
    model = model_file(encoder())
    flags = ["--columns", "seq=tokens", "--model", model, "-k", 2]
    # In elements a gear at 4 saves 44 * 6, and one at 36 saves 12 * 20. In squares, 36 wins.
    path = traffic("tokens", [4] * 6 + [36] * 14 + [48])
    assert gears(path, *flags, "--cost", "elements").json["gears"] == [[4], [48]]
    assert gears(path, *flags).json["gears"] == [[36], [48]]


def test_requests_beyond_the_model_are_reported(traffic, model_file):
    model = model_file(encoder())
    result = gears(traffic("tokens", [10, 64, 65, 900]), "--model", model)
    assert result.json["gears"] == [[10], [64]]
    assert (result.json["unserved"], result.json["bands"][-1]["advice"]) == (2, "none")
    assert result.json["columns"] == [{"symbol": "seq", "column": "tokens"}]
    assert result.codes("note").count("assumed-size") == 2
    assert flag_values(result.json["atc_flags"]) == {
        "--input_format": "ND",
        "--input_shape": "x:1,-1,4;mask:1,-1,1",
        "--dynamic_dims": "10,10;64,64",
    }


@pytest.mark.parametrize("columns", ["past,seq", "past,seq,total"])
def test_a_tied_symbol_follows_the_others(traffic, model_file, columns):
    model = model_file(decoder())
    pairs = list(itertools.product([3, 9, 20], [1, 5, 12]))[:-1]
    path = traffic("past,seq,total", [(past, seq, past + seq) for past, seq in pairs])
    result = gears(path, "--columns", columns, "--model", model, "-k", 3).json
    run_every_gear(model, result["atc_flags"])
    assert all(d["total"] == d["past"] + d["seq"] for d in result["dims"])
    assert result["unserved"] == result["unpadded"]


def test_a_limit_on_a_sum_holds_in_every_gear(traffic, model_file):
    model = model_file(decoder())
    path = traffic("past,seq", [(1, 19), (10, 10), (19, 1), (19, 1), (1, 19), (15, 15)])
    flags = ["--columns", "past,seq", "--model", model, "--range", "total=1..20"]
    result = gears(path, *flags, "-k", 2).json
    assert result["gears"] == [[1, 19], [19, 1]]
    assert [band["advice"] for band in result["bands"][2:]] == ["none", "dynamic"]
    assert result["lower_bound"] is None
    assert gears(path, *flags, "-k", 3).json["unserved"] == 1


def test_the_sum_may_be_the_column_only_if_the_rest_is_fixed(traffic, model_file):
    model = model_file(decoder())
    path = traffic("total,seq", [(8, 1), (30, 2)])
    result = gears(path, "--columns", "total", "--model", model, "--dims", "seq=1").json
    assert [d["past"] for d in result["dims"]] == [7, 29]
    assert "shrink" in gears(path, "--columns", "total,seq", "--model", model, status=2).stderr


def test_a_relation_that_is_no_tie_is_met_by_search(traffic, model_file):
    model = model_file(
        """g (float[a, b] x) => (float[?, ?] y) {
          shape = Constant<value = int64[2] {-1, 6}>()
          y = Reshape(x, shape)
        }"""
    )
    path = traffic("a,b", [(5, 6), (6, 11), (15, 2)])
    result = gears(path, "--columns", "a,b", "--model", model, "-k", 2).json
    run_every_gear(model, result["atc_flags"])
    assert (result["unserved"], result["optimal"]) == (result["unpadded"], False)


def test_batch_gears_and_scalars(traffic, model_file):
    path = traffic("batch", [1, 4])
    plain = model_file(
        "g (float[batch, 2] a, float[batch, 2] b) => (float[?, ?] y) { y = Add(a, b) }"
    )
    result = gears(path, "--model", plain).json
    assert result["atc_flags"][1:] == ["--input_shape=a:-1,2;b:-1,2", "--dynamic_batch_size=1,4"]
    assert 'ge.dynamicDims="1,1;4,4"' in result["lite_config"]
    scaled = model_file("g (float[batch, 2] a, float s) => (float[?, ?] y) { y = Mul(a, s) }")
    words = gears(path, "--model", scaled).json["atc_flags"]
    assert words[1:] == ["--input_shape=a:-1,2;s:", "--dynamic_dims=1;4"]


def test_lite_config_for_images(traffic):
    path = traffic("height,width", [(32, 64), (64, 96)])
    lite = run("gears", path, "--columns", "height,width", "--model", EXAMPLE, "--lite", status=0)
    assert lite.stdout.splitlines() == [
        "[ascend_context]",
        "input_format=NCHW",
        "input_shape=image:[1,3,-1,-1]",
        "dynamic_dims=[32,64],[64,96]",
    ]


def test_a_memory_budget_caps_the_gears(traffic, model_file):
    model = model_file(encoder())
    path = traffic("seq", range(1, 65))
    top = gears(path, "--model", model, "--memory-budget", "1GB").json["bands"][-1]["arena"]
    result = gears(path, "--model", model, "--memory-budget", top // 2).json
    largest = result["gears"][-1][0]
    assert result["unserved"] == 64 - largest > 0
    memory = run("memory", model, "--dims", f"batch=1,seq={largest}", "--json", status=0).json
    assert memory["peak_live"] <= result["bands"][-2]["arena"] <= top // 2


def test_a_data_dependent_shape_rules_gears_out(traffic, model_file):
    result = gears(traffic("n", [2, 9]), "--model", model_file(DATA_DEPENDENT))
    assert "data-dependent-shape" in result.codes("warning")
    assert result.json["atc_flags"] == []
    assert {band["advice"] for band in result.json["bands"]} == {"dynamic"}


def test_current_gears_may_leave_out_or_include_an_assumed_size(traffic, model_file):
    model = model_file(encoder())
    path = traffic("seq", [5, 20])
    for value in ("16,16;32,32", "1,16,1,16;1,32,1,32"):
        result = gears(path, "--model", model, "--dynamic_dims", value).json
        assert result["baselines"]["current"]["total_padded"] == 48


def test_columns_that_fit_no_symbol(traffic, model_file):
    path = traffic("tokens", [5, 20])
    typo = gears(path, "--columns", "sq=tokens", "--model", model_file(encoder()), status=2)
    assert "did you mean" in typo.stderr
    assert "SYMBOL=tokens" in gears(path, "--model", model_file(decoder()), status=2).stderr
    fixed = model_file("g (float[2] x) => (float[2] y) { y = Relu(x) }")
    assert "all fixed" in gears(path, "--model", fixed, status=2).stderr
