"""Each question gives what the command gives."""

import gc
import pickle
import typing

import onnx
import pytest

import shapewright as sw
from support import EXAMPLE, ROOT, parse_model, run

TRAFFIC = ROOT / "examples" / "generated_traffic.csv"
MODEL = sw.load(EXAMPLE)
SOC = "Ascend310P3"
SIZES = {"batch": 1, "height": 64, "width": 96}
BUFFER = {"id": "a", "lower": 0, "upper": 1, "size": 8}

QUESTIONS = {
    f"infer {EXAMPLE}": MODEL.infer,
    f"infer {EXAMPLE} --dims batch=1,height=500": lambda: MODEL.infer(dims="batch=1,height=500"),
    f"infer {EXAMPLE} --input-shape image:2,3,h,-1 --range h=32..64": lambda: MODEL.infer(
        input_shape={"image": [2, 3, "h", -1]}, ranges={"h": (32, 64)}
    ),
    f"check {EXAMPLE} --soc {SOC} --precision-mode force_fp32": lambda: MODEL.check(
        soc=SOC, precision_mode="force_fp32"
    ),
    f"check {EXAMPLE} --soc {SOC} --dims batch=1 --traffic {TRAFFIC} --columns height,width -k 3 "
    "--fill image=1": lambda: MODEL.check(
        SOC, dims={"batch": 1}, traffic=TRAFFIC, columns="height,width", k=3, fills={"image": 1}
    ),
    f"gears {TRAFFIC} --columns h=height -k 4 --multiple-of 32 --max-size 512": (
        lambda: sw.choose_gears(TRAFFIC, columns={"h": "height"}, k=4, multiple_of=32, max_size=512)
    ),
    f"gears {TRAFFIC} --columns height,width -k 2 --model {EXAMPLE} --dims batch=1 --cost elements "
    "--memory-budget 1GB --dynamic_image_size 224,224;640,640": lambda: MODEL.gears(
        sw.read_traffic(TRAFFIC, columns=["height", "width"]),
        k=2,
        dims={"batch": 1},
        cost="elements",
        memory_budget=1e9,
        dynamic_image_size="224,224;640,640",
    ),
    f"padding {EXAMPLE} --pad height,width": lambda: MODEL.padding(["height", "width"]),
    f"inspect {EXAMPLE} --soc {SOC}": lambda: sw.inspect(EXAMPLE, soc=SOC),
    f"padding {EXAMPLE} --pad batch=8": lambda: MODEL.padding({"batch": 8}),
    f"memory {EXAMPLE} --dims batch=1,width=64 --gears height=32,64 --memory-budget 1kB": (
        lambda: MODEL.memory(
            dims="batch=1,width=64", gears=[{"height": 32}, {"height": 64}], memory_budget="1kB"
        )
    ),
    f"traffic {TRAFFIC} --columns height --boundaries 64,512 --thresholds 300,600 --cache-size 4": (
        lambda: sw.describe_traffic(
            TRAFFIC, columns="height", boundaries=[64, 512], thresholds=(300, 600), cache_size=4
        )
    ),
}


def as_json(value):
    """Through the attributes, which must therefore cover every key."""
    if isinstance(value, list):
        return [as_json(item) for item in value]
    if isinstance(value, dict):
        return {key: as_json(item) for key, item in value.items()}
    if not hasattr(value, "to_dict"):
        return value
    assert set(value.to_dict()) <= set(typing.get_type_hints(type(value)))
    return {key: as_json(getattr(value, key)) for key in value.to_dict()}


@pytest.mark.parametrize("command", QUESTIONS, ids=lambda command: command.split()[0])
def test_results_are_the_commands(command):
    result = QUESTIONS[command]()
    printed = run(*command.split(), "--json")
    assert result.to_dict() == as_json(result) == printed.json
    assert pickle.loads(pickle.dumps(result)) == result
    assert result.ok == (printed.status == 0)
    assert f"{result}\n" == run(*command.split()).stdout


@pytest.mark.parametrize("form", [str, type(EXAMPLE).read_bytes, onnx.load])
def test_load(form):
    result = sw.load(form(EXAMPLE)).infer(dims=SIZES)
    gc.collect()
    assert result.tensors["heatmap"].shape == [1, 1, 8, 12]


def test_names_stay_text_in_a_notebook():
    model = parse_model("g (float[n] x) => (float[?] y) { y = Relu(x) }")
    model.graph.input[0].name = model.graph.node[0].input[0] = "<b>输入</b>"
    assert "&lt;b&gt;输入" in sw.load(model).infer()._repr_html_()


def test_the_page_is_the_commands(tmp_path):
    run("check", EXAMPLE, "--soc", SOC, "--html", tmp_path / "a.html")
    result = MODEL.check(SOC)
    result.save_html(tmp_path / "b.html")
    assert (
        (tmp_path / "a.html").read_text() == (tmp_path / "b.html").read_text() == result.to_html()
    )


def test_fix_writes_what_the_command_writes(tmp_path):
    source, fixed = tmp_path / "a.onnx", tmp_path / "b.onnx"
    onnx.save(parse_model("g (float[n] x) => (z) { y = Gelu(x) \n z = Neg(y) }", opset=20), source)
    printed = run("fix", source, "--soc", SOC, "-o", fixed, "--cut-at", "y", "--json", status=0)
    written = fixed.read_bytes()
    result = sw.load(source).fix(fixed, SOC, cut_at="y")
    assert as_json(result) == printed.json
    assert fixed.read_bytes() == written
    with pytest.raises(sw.UsageError):
        sw.load(source).fix(source, SOC)


def test_save(tmp_path):
    assert MODEL.save(tmp_path / "m.onnx", MODEL.infer(dims=SIZES)) == []
    dims = onnx.load(tmp_path / "m.onnx").graph.output[0].type.tensor_type.shape.dim
    assert [dim.dim_value for dim in dims] == [1, 1, 8, 12]


def test_a_compiled_program():
    program = MODEL.infer().compile()
    assert program.shapes(SIZES)["heatmap"] == (1, 1, 8, 12)
    assert program.shapes(SIZES, ["image"]) == {"image": (1, 3, 64, 96)}
    assert program.violation(SIZES) is None
    assert program.violation({**SIZES, "height": 500}).node == "neck/cat2"
    with pytest.raises(sw.UsageError, match="neck/cat2"):
        program.shapes({**SIZES, "height": 500})


def test_traffic_in_memory():
    traffic = sw.read_traffic({"seq": [3, 9, 3, 100]})
    assert (traffic.symbols, traffic.requests) == (["seq"], 4)
    assert traffic.shapes == {(3,): 2, (9,): 1, (100,): 1}
    assert sw.choose_gears(traffic, k=2).gears == [[9], [100]]


def test_buffers_in_memory():
    spans = {"a": (0, 2), "b": (1, 3), "c": (2, 4)}
    buffers = [{"id": name, "lower": a, "upper": b, "size": 8} for name, (a, b) in spans.items()]
    result = sw.plan_memory(buffers)
    assert result.arena == 16
    assert result.buffers[0].offset == result.buffers[2].offset != result.buffers[1].offset


def test_rule_calls_are_reported():
    calls = []
    MODEL.infer(on_rule=lambda *call: calls.append(call))
    assert [call[1] for call in calls] == [node.op_type for node in onnx.load(EXAMPLE).graph.node]


@pytest.mark.parametrize(
    ("call", "kind", "words"),
    [
        (lambda: sw.load("absent.onnx"), OSError, "absent.onnx"),
        (lambda: sw.load(b"nonsense"), sw.FileError, "ONNX"),
        (lambda: sw.load(5), TypeError, "a path, bytes"),
        (lambda: MODEL.infer(dim={}), TypeError, "did you mean dims"),
        (lambda: MODEL.infer(dims={"heigth": 1}), ValueError, "height"),
        (lambda: MODEL.infer(dims={"height": 1.5}), TypeError, "whole number"),
        (lambda: MODEL.infer(dims={"height": -1}), ValueError, "height"),
        (lambda: MODEL.infer(ranges={"height": (9, 3)}), ValueError, "height"),
        (lambda: MODEL.infer(ranges={"height": range(3, 5)}), ValueError, "min, max"),
        (lambda: MODEL.check("Ascend999"), ValueError, "Ascend999"),
        (lambda: MODEL.check(SOC, k=3), ValueError, "need traffic"),
        (lambda: MODEL.check(SOC, fills={"image": 1}), ValueError, "need gears"),
        (lambda: MODEL.padding([]), ValueError, "pad"),
        (lambda: MODEL.memory(memory_budget=-5), ValueError, "memory_budget"),
        (lambda: MODEL.save("m.onnx", None), TypeError, "infer"),
        (lambda: MODEL.infer().compile().shapes({"batch": 1}), ValueError, "height"),
        (lambda: sw.choose_gears({"a": [1], "b": [1, 2]}), ValueError, "length"),
        (lambda: sw.choose_gears({"a": [-1]}), ValueError, "-1"),
        (lambda: sw.choose_gears({"a": [1]}, dims={"a": 1}), TypeError, "dims"),
        (lambda: sw.choose_gears({"a": []}), ValueError, "no requests"),
        (lambda: sw.choose_gears({"a": [1], "n": [5]}, count="n"), ValueError, "for a file"),
        (lambda: sw.plan_memory([{**BUFFER, "aligment": 64}]), TypeError, "alignment"),
        (lambda: pickle.loads(pickle.dumps(MODEL.infer())).compile(), ValueError, "pickled"),
        (lambda: sw.plan_memory([{"id": "a"}]), ValueError, "lower"),
    ],
)
def test_bad_calls(call, kind, words):
    with pytest.raises(sw.Error, match=words) as caught:
        call()
    assert isinstance(caught.value, kind)
    assert type(pickle.loads(pickle.dumps(caught.value))) is type(caught.value)


def test_a_result_of_another_model_is_not_saved(tmp_path):
    other = sw.load(parse_model("g (float[n] x) => (float[?] y) { y = Relu(x) }"))
    with pytest.raises(sw.UsageError):
        MODEL.save(tmp_path / "m.onnx", other.infer())
