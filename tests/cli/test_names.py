"""Names from a model stay text in every command, and Chinese ones can be typed in flags."""

import numpy as np
import onnx
import pytest
from onnx import helper

from support import infer, parse_model, run, save_model

SOC = ("--soc", "Ascend310P3")
CONTROLS = "\x1b\x07\r\x7f\x9b\u202e\u2066"


def softmax(x, y, node, dim):
    graph = helper.make_graph(
        [helper.make_node("Softmax", [x], [y], name=node)],
        node,
        [helper.make_tensor_value_info(x, 1, [1, dim])],
        [helper.make_tensor_value_info(y, 1, None)],
    )
    return helper.make_model(graph, opset_imports=[helper.make_opsetid("", 13)], ir_version=8)


@pytest.mark.parametrize("view", ["-v", "--json"])
@pytest.mark.parametrize(
    "command",
    [
        ("infer", "--log-rules"),
        ("check", *SOC),
        ("padding", "--pad", "n"),
        ("memory",),
        ("plan", "-o", "plan", "--gears", "n=8,16"),
        ("fix", *SOC, "-o", "fixed.onnx", "--avoid", "Softmax"),
        ("inspect",),
    ],
    ids=lambda command: command[0],
)
def test_no_control_character_reaches_the_terminal(model_file, tmp_path, command, view):
    path = model_file(softmax(*(f"{name}{CONTROLS}name" for name in "xyz"), "n"))
    result = run(command[0], path, *command[1:], view, cwd=tmp_path, status=0)
    assert not set(result.stdout + result.stderr) & set(CONTROLS)


def test_json_keeps_a_name_whole_and_chinese_readable(model_file):
    name = f"输入{CONTROLS}😀"
    result = infer(model_file(softmax(name, "y", "node", "n")), status=0)
    assert result.shape(name) == [1, "n"]
    assert "输入" in result.stdout


# Each name has full-width brackets, which a flag's own punctuation must not be confused with.
INPUT, DIM, SYMBOL = "输入\uff08一\uff09", "长度\uff08字\uff09", "长度_字"


@pytest.fixture
def chinese(tmp_path):
    (tmp_path / "模型 目录").mkdir()
    return save_model(softmax(INPUT, "输出", "节点", DIM), tmp_path / "模型 目录" / "模型.onnx")


@pytest.mark.parametrize(
    "flags",
    [
        ("--dims", f"{DIM}\uff1d\uff14"),
        ("--dims", f"{SYMBOL}=4"),
        ("--input-shape", f"{INPUT}\uff1a1\uff0c4\uff1b"),
    ],
)
def test_chinese_names_take_sizes(chinese, flags):
    assert infer(chinese, *flags, status=0).shape("输出") == [1, 4]


def test_chinese_names_take_padding_and_fills(chinese):
    result = run("padding", chinese, "--pad", DIM, "--fill", f"{INPUT}=-inf", "--json", status=0)
    assert result.json["pad"] == [SYMBOL]
    assert result.json["outputs"]["输出"]["verdict"] == "exact"


def test_chinese_names_take_gears_and_traffic(chinese):
    plan = chinese.with_name("计划")
    listed = run("plan", chinese, "-o", plan, "--gears", f"{DIM}=8\uff0c16", status=0)
    assert f"{SYMBOL}=16" in listed.stdout
    traffic = chinese.with_name("流量.csv")
    traffic.write_text(f"{DIM},其他\n3,1\n9,1\n", encoding="utf-8")
    flags = ("--columns", f"{DIM}={DIM}", "-k", "\uff12", "--model", chinese, "--json")
    assert run("gears", traffic, *flags, status=0).json["gears"] == [[3], [9]]


def test_a_full_width_question_mark_names_no_dim(model_file):
    model = softmax("x", "y", "node", "\uff1f")
    assert infer(model_file(model), status=0).shape("y") == [1, "x_dim1"]


@pytest.mark.parametrize("location", ["../secret", "link", "{folder}/secret"])
def test_fix_copies_no_file_from_outside_the_models_folder(tmp_path, location):
    secret = b"not the model's."
    (tmp_path / "secret").write_bytes(secret)
    for folder in ("in", "out"):
        (tmp_path / folder).mkdir()
    (tmp_path / "in" / "link").symlink_to(tmp_path / "secret")
    weights = {"w": np.ones(4, np.float32)}
    model = parse_model("g (float[4] x) => (float[4] y) { y = Add(x, w) }", weights=weights)
    weight = model.graph.initializer[0]
    weight.ClearField("raw_data")
    weight.data_location = onnx.TensorProto.EXTERNAL
    weight.external_data.add(key="location", value=location.format(folder=tmp_path))
    path = save_model(model, tmp_path / "in" / "m.onnx")
    result = run("fix", path, *SOC, "-o", tmp_path / "out" / "m.onnx", "--json", status=0)
    assert "external-data" in result.codes("warning")
    (written,) = (tmp_path / "out").iterdir()
    assert secret not in written.read_bytes()
