"""`check` on a geared build."""

import shlex

import pytest

from gear_cases import DATA_DEPENDENT, decoder, encoder, flag_values, gears, write_table
from support import EXAMPLE, check, run

SUM = "g (float[1, n] x) => (float[1, 1] y) { y = ReduceSum(x, axes) }"


@pytest.fixture
def images(tmp_path):
    path = write_table(tmp_path / "t.csv", "height,width", [(57, 60), (96, 60), (121, 128)] * 3)
    return ["--traffic", path, "--columns", "height,width", "-k", 2]


@pytest.fixture
def lengths(tmp_path):
    return ["--traffic", write_table(tmp_path / "n.csv", "n", [3, 4, 9, 12]), "-k", 2]


def test_traffic_ends_in_the_command_with_gears(images):
    result = check(EXAMPLE, *images, status=0).json
    alone = gears(*images[1:], "--model", EXAMPLE).json
    assert result["gears"] == alone["gears"]
    assert result["atc"][-3:] == alone["atc_flags"]
    assert [gear["dims"] for gear in result["memory"]["gears"]] == result["dims"]
    text = run("check", EXAMPLE, "--soc", "Ascend310P3", *images, status=0).stdout
    assert shlex.split(text.splitlines()[-1]) == result["atc"]


def test_a_geared_build_is_placed_as_its_static_gears(images):
    assert "unsupported-range" in check(EXAMPLE, soc="Ascend310B1", status=1).codes()
    geared = check(EXAMPLE, *images, soc="Ascend310B1", status=0).json
    dims = ",".join(f"{name}={size}" for name, size in geared["dims"][-1].items())
    static = check(EXAMPLE, "--dims", dims, soc="Ascend310B1", status=0).json
    assert geared["placement"] == static["placement"]
    assert geared["acl_outputs"] == static["acl_outputs"]
    assert geared["inputs"] == check(EXAMPLE).json["inputs"]


def test_padding_that_is_not_exact_is_a_warning(lengths, model_file):
    model = model_file(SUM, weights={"axes": [1]})
    exact = check(model, *lengths, status=0)
    assert exact.json["padding"]["outputs"]["y"]["verdict"] == "exact"
    assert exact.codes("warning") == []
    ones = check(model, *lengths, "--fill", "x=1", status=0)
    assert "padding-leaks" in ones.codes("warning")
    assert ones.json["atc"]
    warning = next(d for d in ones.json["diagnostics"] if d["code"] == "padding-leaks")
    assert "ReduceSum" in warning["message"]


def test_gears_that_fit_the_log_exactly_still_get_a_verdict(lengths, model_file):
    model = model_file(SUM, weights={"axes": [1]})
    result = check(model, *lengths[:2], "-k", 4, "--fill", "x=1", status=0)
    assert result.json["total_padded"] == result.json["total_useful"]
    assert "padding-leaks" in result.codes("warning")


def test_requests_below_a_fixed_size_are_unserved(lengths, model_file, tmp_path):
    flags = [model_file(SUM, weights={"axes": [1]}), "--dims", "n=12", "--fill", "x=1"]
    assert check(*flags, *lengths, status=0).json["unserved"] == 3
    full = write_table(tmp_path / "full.csv", "n", [12, 12])
    assert check(*flags, "--traffic", full, status=0).codes("warning") == []


@pytest.mark.parametrize("k", [1, 2])
def test_a_size_that_grows_with_the_gear_is_padded_too(lengths, model_file, k):
    # The mask may be longer than the tokens, so the model alone does not tie the two.
    model = model_file(
        """g (float[1, n] x, float[1, total] mask) => (float[?, ?] y, float[1, 1] mean) {
          n = Shape<start = 1>(x)
          used = Slice(mask, zero, n, axes)
          y = Concat<axis = 0>(x, used)
          mean = ReduceMean<axes = [1]>(mask)
        }""",
        weights={"zero": [0], "axes": [1]},
        opset=17,
    )
    result = check(model, *lengths[:2], "-k", k, status=0).json
    assert result["dims"][-1] == {"n": 12, "total": 12}
    assert result["padding"]["outputs"]["mean"]["verdict"] == "leaks"


def test_one_gear_is_a_fixed_shape(lengths, model_file):
    model = model_file(SUM, weights={"axes": [1]})
    words = check(model, *lengths[:2], "-k", 1, status=0).json["atc"]
    assert words[-1] == "--input_shape=x:1,12"


def test_data_dependence_falls_back_to_a_range_model(lengths, model_file):
    model = model_file(DATA_DEPENDENT)
    result = check(model, *lengths, status=0)
    assert result.codes().count("data-dependent-shape") == 1
    assert result.json["atc"][-1] == "--input_shape=x:1,-1"
    assert check(model, *lengths, soc="Ascend310B1", status=1).json["atc"] is None


def test_the_users_gears_follow_the_order_of_input_shape(model_file):
    model = model_file(decoder())
    shapes = "cache:1,-1,4;x:1,-1,4;mask:1,-1,4"
    result = check(model, "--input_shape", shapes, "--dynamic_dims=7,1,8;14,2,16", status=0).json
    assert result["dims"][1] == {"batch": 1, "past": 14, "seq": 2, "total": 16}
    flags = flag_values(result["atc"])
    assert (flags["--input_shape"], flags["--dynamic_dims"]) == (shapes, "7,1,8;14,2,16")


def test_a_symbol_that_is_only_part_of_a_dim(model_file):
    model = model_file("g (float[n, 2] x) => (float[?, ?] y) { y = Relu(x) }")
    flags = ["--input-shape", "x:4*blocks,2", "--dynamic_batch_size"]
    assert check(model, *flags, "4,12", status=0).json["dims"] == [{"blocks": 1}, {"blocks": 3}]
    assert check(model, *flags, "4,10", status=1).codes("error") == ["illegal-size"]


@pytest.mark.parametrize(
    ("flags", "code", "says"),
    [
        (["--dynamic_batch_size=1,2"], "invalid-gears", "E10018"),
        (["--dynamic_image_size=32,32;64,64"], "invalid-gears", "E10019"),
        (["--dynamic_dims=32,32;64,64"], "invalid-gears", "E10046"),
        (
            ["--dims=batch=1,height=32,width=32", "--dynamic_batch_size=1,2"],
            "invalid-gears",
            "E10031",
        ),
        (
            ["--input_shape=image:1~2,3,32,32", "--dynamic_batch_size=1,2"],
            "invalid-gears",
            "E10040",
        ),
        (
            ["--input_shape=image:1,3,-1,-1", "--dynamic_image_size=64,64;500,64"],
            "illegal-size",
            "height=480 or height=505",
        ),
        (
            ["--dims=batch=1", "--range=width=1..64", "--dynamic_image_size=64,64;64,96"],
            "illegal-size",
            "width <= 64",
        ),
    ],
)
def test_gears_that_do_not_suit_the_model(flags, code, says):
    result = check(EXAMPLE, *flags, soc="Ascend310B1", status=1)
    assert result.codes("error") == [code]
    error = result.json["diagnostics"][0]
    assert says in error["message"] + error["hint"]
    assert result.json["atc"] is None


def test_inputs_that_share_a_size_must_agree(model_file):
    flags = ["--dims", "batch=1", "--dynamic_dims=8,8;16,32"]
    assert check(model_file(encoder()), *flags, status=1).codes("error") == ["illegal-size"]


@pytest.mark.parametrize("flags", [["-k", 4], ["--columns", "n"], ["--fill", "image=1"]])
def test_flags_that_need_traffic(flags):
    assert "--traffic" in check(EXAMPLE, *flags, status=2).stderr
