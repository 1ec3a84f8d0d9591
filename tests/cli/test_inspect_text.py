"""`inspect` on logs, prechecks, profiles and MindSpore's dumps."""

import csv
import io
import json
from pathlib import Path

import pytest

from ge_files import inspect
from support import parse_model, run, save_model

START = "ATC start working now, please wait for a moment.\n...\n"
FAILED = START + "ATC run failed, Please check the detail log\n"
SUCCESS = START + "ATC run success, welcome to the next use.\n"
MISSED = "does not hit the high-priority operator information library, which might be slow."
STAMP = "2025-11-15-10:47:10.434.860"
DEBUG = f"[INFO] GE(12,atc.bin):{STAMP} [error_manager.cc:1]12 registered E10001: x\n"


@pytest.mark.parametrize(
    "line",
    [
        "W11001: Op [{}] " + MISSED,
        "W11001: Op[{}] " + MISSED,
        f"W11001: [PID: 7] {STAMP} Op [{{}}] " + MISSED,
        f"[PID: 7] {STAMP} Performance_Not_Optimal(W11001): Op {{}} " + MISSED,
        "W11001: High-priority service of op[{}] is invalid.",
        "W11001:\u00a0Op\u00a0[{}] " + MISSED,
        "> W11001\uff1aOp [{}] " + MISSED,
        "12:00:01 \x1b[33mW11001\x1b[0m: Op [{}] " + MISSED,
    ],
)
def test_each_form_of_the_fallback_warning(tmp_path: Path, line: str) -> None:
    names = ["/model.22/Div", "Net/Linear[fc]/Mod 2"]
    text = DEBUG + SUCCESS + "".join(line.format(name) + "\n" for name in [*names, names[0]])
    result = inspect(tmp_path, text).json
    assert result["build"]["succeeded"] is True
    assert [(op["name"], op["engine"]) for op in result["ops"]] == [(n, "ai_cpu") for n in names]
    assert [(m["line"], m["count"]) for m in result["messages"]] == [(5, 2), (6, 1)]
    first = result["diagnostics"][0]
    assert (first["code"], first["severity"], first["node"]) == ("W11001", "warning", names[0])
    assert run("explain", "W11001", "--json").json["hint"] in first["hint"]


@pytest.mark.parametrize(
    ("code", "text"),
    [
        ("E19010", "No parser is registered for Op [act, optype [ai.onnx::20::Gelu]]."),
        ("E13010", "No operator plugin is registered for Op: act, optype: ai.onnx::20::Gelu."),
        ("E10501", "IR for Op act with optype Gelu is not registered."),
        ("EZ3003", "No supported Ops kernel and engine are found for [act], optype [Gelu]."),
    ],
)
def test_refused_ops(tmp_path: Path, code: str, text: str) -> None:
    log = f"{FAILED}W11001: Op [act] {MISSED}\n{code}: {text}\n        Solution: Ask.\n"
    done = inspect(tmp_path, log, status=1)
    assert done.json["ops"] == [{"name": "act", "type": "Gelu", "engine": "unsupported"}]
    assert done.codes() == [code, "W11001"]
    assert done.json["messages"][1]["details"] == ["Solution: Ask."]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "gbk"])
@pytest.mark.parametrize("end", ["\r\n", "\r"])
def test_a_traceback_as_windows_saves_it(tmp_path: Path, encoding: str, end: str) -> None:
    log = f"""{FAILED}E19999: Inner Error!
        TraceBack (most recent call last):
        Call InferShapeAndType for node:加法(Add) failed[FUNC:Infer][FILE:a.cc][LINE:1]
        No parser is registered for Op [b, optype [ai.onnx::19::Relu]].
"""
    saved = log.replace("\n", end).encode(encoding)
    if encoding != "utf-8-sig":
        assert "--encoding" in run("inspect", "-", stdin=saved, status=2).stderr
    done = inspect(tmp_path, saved, "--encoding", encoding, status=1)
    found = [(m["code"], m["line"], m["op"]) for m in done.json["messages"]]
    assert found == [("E19999", 4, "加法"), ("E19010", 7, "b")]


def test_messages_that_share_a_line(tmp_path: Path) -> None:
    log = f"{SUCCESS}W11001: Op [a] {MISSED} W11001: [PID: 7] {STAMP} Op [b] {MISSED}"
    messages = inspect(tmp_path, log).json["messages"]
    assert [m["text"] for m in messages] == [f"Op [a] {MISSED}", f"Op [b] {MISSED}"]


def test_logs_without_a_coded_message(tmp_path: Path) -> None:
    error = f"[ERROR] TBE(12,atc.bin):{STAMP} [a.cc:1]145013 out of disk\n"
    failed = inspect(tmp_path, error + FAILED, status=1)
    assert failed.codes() == ["atc-failed"]
    assert "out of disk" in failed.json["diagnostics"][0]["message"]
    assert inspect(tmp_path, START + DEBUG).codes() == ["unfinished-log"]
    acl = "read 507015 bytes\nset batch failed, errorCode is 145013\nexecute: ret=507011\n"
    assert run("inspect", "-", "--json", stdin=acl.encode()).codes() == ["145013", "507011"]


def test_errors_in_a_debug_log(tmp_path: Path) -> None:
    lead = f"[ERROR] GE(12,atc.bin):{STAMP} [a.cc:1]12 Parse: "
    refusal = "No parser is registered for Op [act, optype [ai.onnx::20::Gelu]].\n"
    log = f"{DEBUG}{lead}{refusal}{lead}E19999: op[cat], the dims differ\nE19010: {refusal}"
    found = inspect(tmp_path, log + "load failed with 145001\n", status=1).json["messages"]
    assert [(m["code"], m["op"], m["count"]) for m in found[:2]] == [
        ("E19010", "act", 2),
        ("E19999", "cat", 1),
    ]
    assert [m["code"] for m in found[2:]] == ["145001"]


def test_a_crash_of_atc(tmp_path: Path) -> None:
    log = START + "/opt/bin/atc: line 17: 33 Segmentation fault ${PKG_PATH}/bin/atc.bin\n"
    [found] = inspect(tmp_path, log, status=1).json["diagnostics"]
    assert found["code"] == "atc-failed"
    assert "Segmentation fault" in found["message"]


def test_an_error_after_endless_warnings_is_kept(tmp_path: Path) -> None:
    warnings = "".join(f"W11001: Op [op{i}] {MISSED}\n" for i in range(20_100))
    path = tmp_path / "log"
    path.write_text(warnings + "EA0000: a new kind\n")
    text = run("inspect", path, status=1).stdout
    assert "error[EA0000]" in text and "does not know this code" in text
    assert "more-messages" in text


def test_a_log_is_traced_to_the_model(tmp_path: Path) -> None:
    model = parse_model("g (double[n] x) => (y) { y = Sin(x) }")
    model.graph.node[0].name = "/head/Sin"
    flags = ("--model", save_model(model, tmp_path / "m.onnx"), "--soc", "Ascend310P3")
    log = f"{SUCCESS}W11001: Op [/head/Sin_ascend_mbatch_batch_1] {MISSED}\n"
    result = inspect(tmp_path, log, *flags).json
    assert result["diagnostics"][0]["node"] == "/head/Sin"
    assert (result["placement_score"]["compared"], result["placement_score"]["agreed"]) == (1, 1)


@pytest.mark.parametrize("indent", [None, 2])
def test_precheck(tmp_path: Path, indent: int | None) -> None:
    cause = [{"code": 1, "message": "The type is not supported."}]
    ops = [
        {"cause": cause, "name": '激活"😀', "result": "failed", "type": "ai.onnx::13::Odd"},
        {"name": "x", "result": "success", "type": "Input"},
    ]
    text = json.dumps({"fail": 1, "name": "", "op": ops, "result": "failed"}, indent=indent)
    done = inspect(tmp_path, text, status=1)
    assert done.json["ops"] == [
        {"name": '激活"😀', "type": "Odd", "engine": "unsupported"},
        {"name": "x", "type": "Input", "engine": "unknown"},
    ]
    assert (done.codes(), done.json["build"]["succeeded"]) == (["unsupported-op"], False)
    assert "is truncated" in inspect(tmp_path, text[:-30], status=2).stderr


RUNS = [
    ("conv", "Conv2D", "AI_CORE", "10.5", '"1,1,8,8,16;9"', "FLOAT16;FLOAT16", "NC1HWC0;ND"),
    ("trans_TransData_1", "TransData", "AI_VECTOR_CORE", "2.25", '"1,3"', "FLOAT", "FORMAT_ND"),
    ("mod", "Mod", "AI_CPU", "40", "N/A", "N/A", "N/A"),
    ("conv", "Conv2D", "AI_CORE", "11.5", '"1,1,8,8,16;9"', "FLOAT16;FLOAT16", "NC1HWC0;ND"),
    ("hcom", "AllReduce", "HCCL", "15.75", "N/A"),
    ("untimed", "Add", "AI_CORE", "N/A", "N/A", "N/A", "N/A"),
]


@pytest.mark.parametrize(
    ("header", "separator", "encoding"),
    [
        ("Op Name,OP Type,Task Type,Task Duration(us)", ",", "utf-8"),
        ("Op Name,OP Type,Task Type,Task Duration(us)", ";", "utf-8-sig"),
        ("Name,Type,Accelerator Core,Duration(us)", "\t", "utf-16"),
    ],
)
def test_profile(tmp_path: Path, header: str, separator: str, encoding: str) -> None:
    text = io.StringIO()
    writer = csv.writer(text, delimiter=separator)
    writer.writerow(
        ["Task ID", *header.split(","), "Input Shapes", "Input Data Types", "Input Formats"]
    )
    for number, row in enumerate(RUNS):
        duration = row[3].replace(".", ",") if separator == ";" else row[3]
        writer.writerow([number, *row[:3], duration, *row[4:]])
    done = inspect(tmp_path, text.getvalue().encode(encoding), "--encoding", encoding)
    result = done.json
    assert [
        (t["engine"], t["library"], t["runs"], t["time_us"]) for t in result["engine_times"]
    ] == [
        ("ai_cpu", None, 1, 40),
        ("ai_core", None, 3, 24.25),
        ("unknown", "HCCL", 1, 15.75),
    ]
    assert [(op["name"], op["time_us"]) for op in result["ops"][:2]] == [("mod", 40), ("conv", 22)]
    (conversion,) = result["conversions"]
    assert [conversion["from"][k] for k in ("dtype", "format", "shape")] == [
        "float32",
        "ND",
        [1, 3],
    ]
    assert "50.0% of the time" in result["diagnostics"][0]["message"]
    assert "no duration" in result["diagnostics"][1]["message"]


NEW_DUMP = """# IR entry: @main
# Params:
%para1_w: <Ref[Tensor[Float32]], (4), ref_key=w>  :  has_default
%para2_x: <Tensor[Float32], (-1, 4)> : [s1<[1,inf]>, 4]  :  <Float16xND[const vector]{-1, 4}>

subgraph @main() {
  %0(a) = PrimFunc_Split(%para2_x, I64(1), I64(2)) primitive_attrs: {primitive_target: "CPU"}
      : (<Tensor[Float32], (-1, 4)>) -> (<Tuple[Tensor[Float32]*2], TupleShape((-1, 1), (-1, 3))>)
      : (S:[s1<[1,inf]>, 4], V:1, V:2) -> (S:[[s1<[1,inf]>, 1], [s1<[1,inf]>, 3]])
      : (<Float16xND[const vector]{-1, 4}>) -> (<Float16xND[const vector]{-1, 1}>, <Float16xND[const vector]{-1, 3}>)
      # Fullname with scope: (Default/Split-op0)
      # In file net.py:3/    return f(x)/
  %1(b) = TupleGetItem(%0, I64(1))
      : (<Tuple[Tensor[Float32]*2], TupleShape((-1, 1), (-1, 3))>) -> (<Tensor[Float32], (-1, 3)>)
  %2(c) = PrimFunc_Cast(%1) primitive_attrs: {is_backend_cast: Bool(1)}
      : (<Tensor[Float32], (-1, 3)>) -> (<Tensor[Int32], ()>)
      # Fullname with scope: (Default/Cast-op0)
  %3(d) = MakeTuple(%2, %1)
  %4(e) = Depend(%3, UMonad[U])
  Return(%4)
}
subgraph @other(%para3_y) {
  %0(f) = call @main(%para3_y)
  Return(%0)
}
"""  # noqa: E501

OLD_DUMP = """#IR entry      : @1_net
%para1_x : <Tensor[Float16]x[const vector][1, 3, 8, 8]>
subgraph @1_net() {
  %0(a) = TransData(%para1_x)
      : (<Tensor[Float16]x[const vector][1, 3, 8, 8]>) -> (<Tensor[Float16]x[const vector][1, 3, 8, 8]>)
      : (<Float16xDefaultFormat[const vector][1, 3, 8, 8]>) -> (<Float16xNC1HWC0[const vector][1, 1, 8, 8, 16]>)
      : (Default/TransData-op7)
  return(%0)
}
"""  # noqa: E501


def test_a_mindspore_dump(tmp_path: Path) -> None:
    result = inspect(tmp_path, NEW_DUMP).json
    tensors = [(t["name"], t["dtype"], t["shape"]) for t in result["inputs"] + result["outputs"]]
    assert tensors == [
        ("x", "float16", [-1, 4]),
        ("Default/Cast-op0:0", "int32", []),
        ("Default/Split-op0:1", "float16", [-1, 3]),
    ]
    ops = result["ops"]
    assert ops[0] == {"name": "Default/Split-op0", "type": "Split", "engine": "host"}
    assert (len(ops), ops[6]["type"], ops[6]["subgraph"]) == (8, "call", "other")
    assert [each["name"] for each in result["conversions"]] == ["Default/Cast-op0"]
    assert "but truncated" in inspect(tmp_path, NEW_DUMP[:700], status=2).stderr


def test_an_old_mindspore_dump_from_an_ascend(tmp_path: Path) -> None:
    done = inspect(tmp_path, OLD_DUMP)
    assert done.json["inputs"][0]["shape"] == [1, 3, 8, 8]
    (output,) = done.json["outputs"]
    assert (output["name"], output["format"]) == ("Default/TransData-op7:0", "NC1HWC0")
    assert (output["shape"], output["origin_shape"]) == ([1, 1, 8, 8, 16], [1, 3, 8, 8])
    assert "output-format" in done.codes()
    assert (
        "do not end"
        in inspect(tmp_path, OLD_DUMP.replace("TransData(%para1_x)", "Depend(%0)"), status=2).stderr
    )
