"""Where `check` puts nodes, the formats it expects and the command it prints."""

import json
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path

import numpy as np
import onnx
import pytest

from support import EXAMPLE, Run, check, parse_model, run

ModelFile = Callable[..., Path]


def engines(result: Run) -> list[str]:
    return [p["engine"] for p in result.json["placement"]]


def conversions(result: Run, when: str = "conversions") -> list[tuple[object, ...]]:
    return [(c["tensor"], c["from"], c["to"], c["shape"]) for c in result.json[when]]


def test_size_arithmetic_is_on_the_host_or_folded(model_file: ModelFile) -> None:
    text = """g (float[n, 4] x) => (y) {
      s = Shape(x) d = Div(s, two) m = Mod(d, three) e = Add(m, two) y = Tile(x, e) }"""
    model = model_file(text, weights={"two": np.array([2]), "three": np.array([3])})
    varying = check(model, status=0)
    assert engines(varying) == ["host", "host", "ai_cpu", "ai_core", "ai_core"]
    assert "--dims" in varying.json["diagnostics"][0]["hint"]
    fixed = check(model, "--dims", "n=6", status=0)
    assert engines(fixed) == ["folded"] * 4 + ["ai_core"]
    assert fixed.codes() == []


def test_unused_nodes_are_dropped_and_random_ones_are_not_folded(model_file: ModelFile) -> None:
    text = "g (double[n] x) => (y) { unused = Sin(x) y = RandomNormal <shape = [2]> () }"
    assert engines(check(model_file(text))) == ["folded", "ai_cpu"]


def test_rewritten_operators_raise_no_alarm(model_file: ModelFile) -> None:
    text = """g (float[n, 8, 16, 16] x) => (y) {
      a = Slice(x, zero, four, one)
      b = Resize <mode = "linear"> (a, "", scales)
      c, i = TopK(b, four)
      d = Dropout(c)
      e = Einsum <equation = "nchw,nckw->nchk"> (d, d)
      f = Trilu(e)
      y = GlobalAveragePool(f) }"""
    weights = {name: np.array([v]) for name, v in {"zero": 0, "one": 1, "four": 4}.items()}
    model = model_file(text, weights={**weights, "scales": np.array([1, 1, 2, 2], np.float32)})
    for soc in ("Ascend310P3", "Ascend910B3"):
        result = check(model, soc=soc, status=0)
        assert result.codes() == []
        assert set(engines(result)) == {"ai_core", "folded"}
        assert result.json["placement"][0]["confidence"] == "medium"
        assert {p["cann_version"] for p in result.json["placement"]} == {"8.1.RC1"}


def test_the_precision_mode_moves_pooling(model_file: ModelFile) -> None:
    model = model_file("g (float[n, 3, 8, 8] x) => (y) { y = MaxPool <kernel_shape = [2, 2]> (x) }")
    assert engines(check(model)) == ["ai_core"]
    kept = check(model, "--precision-mode", "must_keep_origin_dtype", status=0)
    assert (engines(kept), kept.codes()) == (["ai_cpu"], ["ai-cpu"])
    assert kept.json["atc"][-1] == "--precision_mode=must_keep_origin_dtype"


@pytest.mark.parametrize(
    ("node", "soc", "engine"),
    [
        ("MaxPool <kernel_shape = [15, 17]>", "Ascend310P3", "ai_core"),
        ("MaxPool <kernel_shape = [16, 16]>", "Ascend310P3", "ai_cpu"),
        ("MaxPool <kernel_shape = [2, 2], strides = [64, 1]>", "Ascend910B3", "ai_cpu"),
        ("AveragePool <kernel_shape = [16, 16]>", "Ascend910B3", "ai_cpu"),
        ("AveragePool <kernel_shape = [16, 16]>", "Ascend310P3", "ai_core"),
        ("AveragePool <kernel_shape = [80, 80]>", "Ascend910B3", "ai_core"),
    ],
)
def test_large_pooling_windows(model_file: ModelFile, node: str, soc: str, engine: str) -> None:
    model = model_file(f"g (float[n, 3, 80, 80] x) => (y) {{ y = {node} (x) }}")
    result = check(model, soc=soc, status=0)
    assert engines(result) == [engine]
    assert all("window" in d["message"] for d in result.json["diagnostics"])


def test_a_blocked_format_spreads_both_ways(model_file: ModelFile) -> None:
    text = """g (float[n, 3, 8, 8] x) => (y) {
      a = Relu(x) b = Conv(a, w) c = Sigmoid(b) y = Mul(b, c) }"""
    model = model_file(text, weights={"w": np.ones((21, 3, 3, 3), np.float32)})
    result = check(model, "--dims", "n=2", status=0)
    assert [p["format"] for p in result.json["placement"]] == ["NC1HWC0"] * 4
    assert conversions(result) == [
        ("x", "NCHW", "NC1HWC0", [2, 1, 8, 8, 16]),
        ("y", "NC1HWC0", "NCHW", [2, 21, 6, 6]),
    ]
    assert conversions(result, "weight_conversions") == [("w", "NCHW", "FRACTAL_Z", [9, 2, 16, 16])]
    assert result.json["acl_outputs"] == [
        {
            "name": "y",
            "acl_name": f"{result.json['placement'][3]['node']}:0:y",
            "dtype": "float32",
            "format": "NCHW",
            "shape": [2, 21, 6, 6],
            "bytes": 2 * 21 * 6 * 6 * 4,
            "max_bytes": 2 * 21 * 6 * 6 * 4,
        }
    ]
    single = check(model, "--precision-mode", "must_keep_origin_dtype", soc="Ascend910B3")
    assert conversions(single, "weight_conversions")[0][3] == [9, 2, 16, 8]


def test_matmul_needs_fractals_only_on_older_socs(model_file: ModelFile) -> None:
    text = "g (float[100, 40] x) => (y) { y = MatMul(x, w) }"
    model = model_file(text, weights={"w": np.ones((40, 20), np.float32)})
    assert conversions(check(model)) == [
        ("x", "ND", "FRACTAL_NZ", [3, 7, 16, 16]),
        ("y", "FRACTAL_NZ", "ND", [100, 20]),
    ]
    assert conversions(check(model, soc="Ascend910B3")) == []


def test_ranges_come_from_the_flags_and_from_the_model(model_file: ModelFile) -> None:
    text = """g (float[batch, seq] x, float[2] fixed) => (y) {
      n = Shape <start = 1> (x) p = Slice(table, zero, n) y = Add(x, p) }"""
    model = model_file(text, weights={"table": np.ones(512, np.float32), "zero": np.array([0])})
    free = check(model, status=0).json
    assert "--input_shape=x:-1,1~512;fixed:2" in free["atc"]
    assert free["acl_outputs"][0]["max_bytes"] is None
    bounded = check(model, "--range", "batch=2..8", status=0).json
    assert "--input_shape=x:2~8,1~512;fixed:2" in bounded["atc"]
    assert bounded["acl_outputs"][0]["shape"] == [-1, -1]
    assert bounded["acl_outputs"][0]["max_bytes"] == 8 * 512 * 4
    assert check(model, "--dims", "batch=1,seq=513", status=1).json["atc"] is None


def renamed(name: str, dim: str = "n") -> onnx.ModelProto:
    model = parse_model(f"g (float[{dim}] x) => (float[?] y) {{ y = Relu(x) }}")
    model.graph.input[0].name = model.graph.node[0].input[0] = name
    return model


@pytest.mark.parametrize(
    "name", ["in:0", "a b", 'it\'s $HOME `id` "q" \\ *!', "输入", "a\n\x1b[2J'\\b"]
)
def test_a_shell_reads_the_printed_command_back(tmp_path: Path, name: str) -> None:
    model = tmp_path / "my model's.onnx"
    onnx.save(renamed(name), model)
    words = check(model, status=0).json["atc"]
    assert f"--input_shape={name}:-1" in words
    assert "--output=my_model_s" in words

    text = run("check", model, "--soc", "Ascend310P3", "--verbose").stdout
    assert "\x1b" not in text
    echo = "import json, sys; print(json.dumps(sys.argv[1:]))"
    script = f'atc() {{ "{sys.executable}" -c "{echo}" atc "$@"; }}\n{text.splitlines()[-1]}'
    shell = subprocess.run(["bash", "-c", script], capture_output=True, check=True, cwd=tmp_path)
    assert json.loads(shell.stdout) == words


@pytest.mark.parametrize("name", ["a;b", " a", "a\0b"])
def test_a_name_that_atc_cannot_read_matters_only_if_the_input_varies(
    model_file: ModelFile, name: str
) -> None:
    varying = check(model_file(renamed(name)), status=0)
    assert (varying.json["atc"], varying.codes()) == (None, ["inexpressible-input"])
    fixed = check(model_file(renamed(name, "4")), status=0).json["atc"]
    assert not any(word.startswith("--input_shape") for word in fixed)


def test_the_short_view_fits_a_screen_and_verbose_lists_every_node() -> None:
    short = run("check", EXAMPLE, "--soc", "Ascend310P3").stdout
    assert len(short.splitlines()) <= 40
    assert "modelled" in short
    verbose = run("check", EXAMPLE, "--soc", "Ascend310P3", "--verbose").stdout
    for placement in check(EXAMPLE).json["placement"]:
        assert f'"{placement["node"]}"' in verbose
