"""Dim names, and the flags that every model command takes."""

import pytest
from onnx import TensorProto, helper

from support import EXAMPLE, ROOT, infer, run


@pytest.fixture
def with_inputs(model_file):
    def make(**shapes):
        inputs = [helper.make_tensor_value_info(n, TensorProto.FLOAT, s) for n, s in shapes.items()]
        node = helper.make_node("Relu", [inputs[0].name], ["out"])
        output = helper.make_tensor_value_info("out", TensorProto.FLOAT, None)
        graph = helper.make_graph([node], "g", inputs, [output])
        return model_file(helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)]))

    return make


def test_placeholders_are_unrelated_symbols(with_inputs):
    result = infer(with_inputs(x=["?", "?", "None", -1, None, "-1"]))
    assert result.shape("out") == [f"x_dim{axis}" for axis in range(6)]


def test_a_fresh_symbol_never_takes_a_name_in_use(with_inputs):
    result = infer(with_inputs(x=["?", "a.b"], y=["x_dim0", "a_b", "a.b"]))
    assert result.shape("x") == ["x_dim0_2", "a_b_2"]
    assert result.shape("y") == ["x_dim0", "a_b", "a_b_2"]


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("past + seq", 17),
        ("seq-past", 3),
        ("2*seq", 20),
        ("(seq - 1)//4 + 1", 3),
        ("floor(seq/4 + 1/2)", 3),
        ("ceiling(past/2)", 4),
        ("seq % 4", 2),
    ],
)
def test_a_dim_may_be_a_formula(with_inputs, name, expected):
    flags = ["--input-shape", f"x:{name}", "--dims", "past=7,seq=10"]
    path = with_inputs(x=["?"], y=["past", "seq"])
    assert infer(path, *flags, status=0).shape("out") == [expected]


@pytest.mark.parametrize(
    ("name", "symbol"),
    [("batch-size", "batch_size"), ("batch size", "batch_size"), ("in", "in_"), ("批次", "批次")],
)
def test_any_other_name_becomes_an_identifier(with_inputs, name, symbol):
    path = with_inputs(x=[name])
    assert infer(path).shape("out") == [symbol]
    assert infer(path, "--dims", f"{name}=3").shape("out") == [3]


def test_input_shape_names_sizes_and_ranges(with_inputs):
    path = with_inputs(**{"x:0": ["?", "?", "?"], "y": ["batch", "seq"]})
    result = infer(path, "--input-shape", "x:0:n,3,-1;y:-1,1~512", status=0)
    assert result.shape("x:0") == ["n", 3, "x_0_dim2"]
    assert result.shape("y") == ["batch", "seq"]
    assert {s["name"]: s["max"] for s in result.json["symbols"]}["seq"] == 512


def test_input_shape_reaches_the_inputs_that_share_a_name(with_inputs):
    path = with_inputs(ids=["batch", "seq"], mask=["batch", "seq"])
    assert infer(path, "--input-shape", "ids:2,s").shape("mask") == [2, "s"]


def test_input_shape_can_part_two_dims_of_one_name(with_inputs):
    path = with_inputs(a=["n"], b=["n"])
    for flag, expected in [("a:2;b:3", [3]), ("a:2;b:-1", ["n"])]:
        result = infer(path, "--input-shape", flag, status=0)
        assert (result.shape("a"), result.shape("b")) == ([2], expected)


def test_input_shape_gives_a_rank_or_warns_of_changing_a_fixed_dim(with_inputs):
    path = with_inputs(x=None)
    assert infer(path).codes() == ["unknown-input-shape"]
    assert infer(path, "--input-shape", "x:n,3").shape("out") == ["n", 3]
    assert infer(path, "--input-shape", "x:").shape("out") == []
    result = infer(with_inputs(x=[1, 3]), "--input-shape", "x:8,3", status=0)
    assert (result.shape("out"), result.codes()) == ([8, 3], ["input-shape-override"])


@pytest.mark.parametrize(
    "flags",
    [
        ["--dims", "a=2", "--dims", "b=5"],
        ["--dims", " a = 2 , b = 5 ,"],
        ["--dims=a\uff1d2\uff0cb=\uff15"],
        ["--input_shape", "x\uff1a2\uff0c 5\uff1b"],
        ["--input-shape", "x:[2,5]"],
    ],
)
def test_flags_as_people_type_them(with_inputs, flags):
    assert infer(with_inputs(x=["a", "b"]), *flags, status=0).shape("out") == [2, 5]


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        (["--dim", "height=32"], 'unknown flag "--dim"; did you mean --dims?'),
        (["--dims", "heigth=32"], 'did you mean "height"?'),
        (["--dims", "zzz=32"], "its symbols are batch, height, width"),
        (["--dims", "height"], "write it like"),
        (["--dims", "height=-1"], "not a size"),
        (["--dims", "height=1.5"], "not a size"),
        (["--dims", "height=99999999999999999999"], "overflows"),
        (["--dims", "height=32,height=64"], "another value"),
        (["--dims", "height=32", "--range", "height=64.."], "outside its range"),
        (["--range", "height=9..3"], "empty"),
        (["--range", "height=9"], "write a range"),
        (["--input-shape", "imag:1,3,32,32"], 'did you mean "image"?'),
        (["--input-shape", "image:1,3,32"], "3 dims, but it has 4"),
        (["--input-shape", "image:1,3,32,-2"], '"-2" is not a size'),
        (["--input-shape", "1,3,32,32"], "write it like"),
        (["--input-shape", "image:1,3,32,32", "--dims", "height=64"], "disagree"),
        (["--dims"], "--dims"),
        (["extra.onnx"], "unexpected argument"),
    ],
)
def test_a_bad_flag_gets_one_line(flags, words):
    result = run("infer", EXAMPLE, *flags, status=2)
    assert result.stdout == ""
    (line,) = result.stderr.splitlines()
    assert words in line


def test_a_bad_command_gets_one_line():
    assert "did you mean check?" in run("chekc", EXAMPLE, status=2).stderr
    assert "give a command" in run(status=2).stderr
    assert "did you mean --soc?" in run("check", EXAMPLE, "--sco=Ascend310P3", status=2).stderr
    assert "--soc is required" in run("check", EXAMPLE, status=2).stderr


def test_with_json_a_refusal_is_an_object_too():
    result = infer(EXAMPLE, "--dims", "zzz=1", status=2)
    assert (result.json["schema"], result.codes("error")) == (1, ["bad-usage"])


def test_sizes_that_overflow_together_are_an_error():
    result = infer(EXAMPLE, "--dims", f"batch=1,height={2**40},width={2**40}", status=1)
    assert set(result.codes("error")) == {"overflow"}


@pytest.mark.parametrize(
    ("words", "plain", "typed"),
    [
        (["diagnose", "--expected", "1,21,8,8", "--got"], "1,2,8,8,16", "【1，2，8，8，16】"),
        (
            ["traffic", ROOT / "examples/generated_traffic.csv", "--columns"],
            "height,width",
            "height； width",
        ),
        (
            ["fix", EXAMPLE, "--soc", "Ascend310P3", "-o", "cut.onnx", "--cut-at"],
            "heatmap",
            " ｈeatmap ",
        ),
    ],
)
def test_a_chinese_keyboard_gives_the_same_answer(tmp_path, words, plain, typed):
    first, second = (run(*words, text, cwd=tmp_path, status=0) for text in (plain, typed))
    assert first.stdout == second.stdout != ""
