"""`inspect` on compiled models and graph dumps, alone and beside their source."""

import random
import struct
from collections.abc import Callable
from pathlib import Path
from typing import Any

import onnx
import pytest

from ge_files import CORE, CPU, LOCAL, compressed, inspect, model, om, onnx_dump, op, port
from ge_files import proto_dump as dump
from support import EXAMPLE, ROOT, check, parse_model, run, save_model

IMAGE = port([1, 21, 8, 8])
HALF = port([1, 21, 8, 8], "FLOAT16")
BLOCKED = port(
    [1, 2, 8, 8, 16], "FLOAT16", "NC1HWC0", origin_format="NCHW", origin_shape=[1, 21, 8, 8]
)
IDS = port([5], "INT64", "ND")
COMMAND = "atc.bin --model=net.onnx --soc_version=Ascend310P3 --output=net"


def network(**attributes: Any) -> Any:
    fused = {"_datadump_original_op_names": ["conv", "relu"]}
    ops = [
        op("ids", "Data", LOCAL, outputs=[IDS], index=1),
        op("图像", "Data", LOCAL, outputs=[IMAGE], index=0),
        op("w", "Const", LOCAL, value=b'"}\\\x00\xff#{\\'),
        op("trans_Cast_0", "Cast", CORE, [("图像:0", IMAGE)], [HALF]),
        op("trans_TransData_1", "TransData", CORE, [("trans_Cast_0:0", HALF)], [BLOCKED]),
        op("convrelu", "Conv2D", CORE, [("trans_TransData_1:0", BLOCKED)], [BLOCKED], **fused),
        op("mod", "FrameworkOp", "aicpu_tf_kernel", [("ids:0", IDS)], [IDS], original_type="Mod"),
        op("mine", "Cast", None, imply_type=1),
        op("sum", "HcomAllReduce", "ops_kernel_info_hccl"),
        op("out", "NetOutput", LOCAL, [("convrelu:0", BLOCKED), ("mod:0", IDS), ("w:-1", None)]),
    ]
    branch = [op("size", "Mul", "DNN_VM_HOST_CPU_OP_STORE")]
    return model({"main": ops, "branch": branch}, **attributes)


ENCODINGS: dict[str, Callable[[Any], bytes]] = {
    "om": om,
    "om 32-bit": lambda m: om(m, wide=False),
    "om compressed": lambda m: om(compressed(m)),
    "air": lambda m: m.SerializeToString(),
    "ge-dump": dump,
    "ge-dump compressed": lambda m: dump(compressed(m)),
    "ge-dump on one line": lambda m: dump(m, as_one_line=True, use_short_repeated_primitives=True),
    "ge-dump from Windows": lambda m: dump(m).decode().replace("\n", "\r\n").encode("utf-8-sig"),
    "ge-dump for viewers": onnx_dump,
    "ge-dump with JSON ports": lambda m: onnx_dump(m, as_json=True),
}


def described(tensors: list[dict[str, Any]]) -> list[tuple[Any, ...]]:
    return [(t["name"], t["dtype"], t["shape"], t["format"]) for t in tensors]


@pytest.mark.parametrize("encoding", ENCODINGS)
def test_every_encoding_of_a_graph_reads_alike(tmp_path: Path, encoding: str) -> None:
    done = inspect(tmp_path, ENCODINGS[encoding](network()))
    result = done.json
    assert result["kind"] == encoding.split()[0]
    assert described(result["inputs"]) == [
        ("图像", "float32", [1, 21, 8, 8], "NCHW"),
        ("ids", "int64", [5], "ND"),
    ]
    assert described(result["outputs"]) == [
        ("convrelu:0", "float16", [1, 2, 8, 8, 16], "NC1HWC0"),
        ("mod:0", "int64", [5], "ND"),
    ]
    first = result["outputs"][0]
    assert (first["origin_format"], first["origin_shape"]) == ("NCHW", [1, 21, 8, 8])
    assert first["bytes"] == 2 * 8 * 8 * 16 * 2
    engines = ["folded"] * 3 + ["ai_core"] * 3 + ["ai_cpu", "ai_core", "unknown", "folded", "host"]
    assert [each["engine"] for each in result["ops"]] == engines
    assert result["ops"][5]["fused"] == ["conv", "relu"]
    assert (result["ops"][6]["type"], result["ops"][10]["subgraph"]) == ("Mod", "branch")
    assert [(c["from"]["name"], c["type"], c["to"]["name"]) for c in result["conversions"]] == [
        ("图像", "Cast", "trans_TransData_1"),
        ("trans_Cast_0", "TransData", "convrelu"),
    ]
    assert done.codes() == ["ai-cpu", "output-format"]


@pytest.mark.parametrize("wide", [True, False])
def test_further_models_in_a_file_are_counted_and_their_ops_are_not(
    tmp_path: Path, wide: bool
) -> None:
    root = network(atc_cmdline=COMMAND, attr_model_out_nodes_name=["a:0:y", "b:0:z"])
    part = model({"branch": [op("size", "Mul")]})
    result = inspect(tmp_path, om(root, part, part, wide=wide)).json
    build = result["build"]
    assert (build["models"], build["soc"], build["command"]) == (3, "Ascend310P3", COMMAND)
    assert len(result["ops"]) == 11
    assert [output["name"] for output in result["outputs"]] == ["a:0:y", "b:0:z"]


def test_ranges_and_unknown_ranks(tmp_path: Path) -> None:
    ranged = port([-1, 3], shape_range=[[1, -1], [3, 3]])
    ops = [op("x", "Data", LOCAL, [], [ranged]), op("o", "NetOutput", LOCAL, [("x:0", port([-2]))])]
    for encode in (om, dump):
        result = inspect(tmp_path, encode(model({"g": ops}))).json
        x = result["inputs"][0]
        assert (x["shape"], x["ranges"], x["bytes"]) == ([-1, 3], [[1, None], [3, 3]], None)
        assert result["outputs"][0]["shape"] is None


def test_an_uncompiled_graph_has_no_engines_and_no_made_up_scalars(tmp_path: Path) -> None:
    ops = [op("x", "Data", None, [], [IMAGE]), op("f", "Relu", None, [], [port([]), HALF])]
    air = model({"g": ops})
    air.graph[0].output.extend(["f:0", "f:1"])
    done = inspect(tmp_path, air.SerializeToString())
    assert [output["shape"] for output in done.json["outputs"]] == [None, [1, 21, 8, 8]]
    assert (done.json["ops"][1]["engine"], done.codes()) == ("unknown", ["no-engines"])


def geared(output_dims: list[str]) -> Any:
    """Gears (a's length, b's length), with b before a in the file."""
    case = {
        "_pred_value_0": [2, 3],
        "_pred_value_1": [4, 6],
        "mbatch_dynamic_type": 3,
        "user_designate_shape_order": ["a", "b"],
    }
    root = [
        op("b", "Data", LOCAL, [], [port([1, 6])], _mbatch_origin_input_dims=[1, -1]),
        op("a", "Data", LOCAL, [], [port([1, 4])], _mbatch_origin_input_dims=[1, -1]),
        op("ascend_mbatch_shape_data", "Data", LOCAL, [], [port([2], "INT32")]),
        op("ascend_mbatch_shape_case", "Case", LOCAL, subgraphs=["small", "large"], **case),
        op("o", "NetOutput", LOCAL, [("case:0", port([1, 10]))], _dynamic_output_dims=output_dims),
    ]
    small = [op("join_ascend_mbatch_batch_0", "ConcatD", CPU)]
    large = [op("join_ascend_mbatch_batch_1", "ConcatD", CPU), op("plain", "Identity")]
    return model({"main": root, "small": small, "large": large}, soc_version="Ascend310P3")


def source(folder: Path, text: str, *names: str) -> Path:
    parsed = parse_model(text)
    for node, name in zip(parsed.graph.node, names, strict=True):
        node.name = name
    return save_model(parsed, folder / "source.onnx")


def test_gears_with_their_shapes_and_ops(tmp_path: Path) -> None:
    done = inspect(tmp_path, om(compressed(geared(["0,0,1,5", "1,0,1,10"]))))
    result = done.json
    assert (result["gear_flag"], result["gears"]) == ("--dynamic_dims", [[2, 3], [4, 6]])
    assert {x["name"]: x["gear_shapes"] for x in result["inputs"]} == {
        "b": [[1, 3], [1, 6]],
        "a": [[1, 2], [1, 4]],
    }
    assert result["outputs"][0]["gear_shapes"] == [[1, 5], [1, 10]]
    assert [each.get("gear") for each in result["ops"]] == [None] * 5 + [0, 1, 1]
    assert done.codes() == ["ai-cpu"]


def test_gears_from_the_command_alone(tmp_path: Path) -> None:
    command = 'atc --dynamic_image_size "416,416;832,640" --output=x'
    assert inspect(tmp_path, om(network(atc_cmdline=command))).json["gears"] == [
        [416, 416],
        [832, 640],
    ]


def test_every_gear_is_compared_with_the_model(tmp_path: Path) -> None:
    text = "g (float[1, n] a, float[1, m] b) => (y) { y = Concat <axis = 1> (a, b) }"
    path = source(tmp_path, text, "join")
    good = inspect(tmp_path, om(geared(["0,0,1,5", "1,0,1,10"])), "--model", path)
    assert good.json["output_comparison"][0]["differences"] == []
    assert good.json["diagnostics"][0]["node"] == "join"
    bad = inspect(tmp_path, om(geared(["-1,0,1,10"])), "--model", path, status=1)
    assert "[1, 10] in the file in gear 0, but [1, 5]" in bad.json["diagnostics"][0]["message"]


TWO_OUTPUTS = """g (float[n, 21, 8, 8] x) => (y, z) { t = Relu(x) y = Sigmoid(t) z = Tanh(t) }"""
NHWC = port([1, 8, 8, 21], layout="NHWC")


@pytest.mark.parametrize(
    ("outputs", "differences", "status"),
    [
        ({"s:0:y": IMAGE, "fused:0:z": IMAGE}, [[], []], 0),
        ({"t:0:z": IMAGE, "s:0:y": IMAGE}, [["order"], ["order"]], 0),
        ({"Tanh_1:0": IMAGE, "Sigmoid_1:0": IMAGE}, [["order"], ["order"]], 0),
        ({"t:0:z": IMAGE}, [["missing"], ["order"]], 1),
        ({"s:0:y": IMAGE, "t:0:z": IMAGE, "r:0:t": IMAGE}, [[], [], ["extra"]], 0),
        ({"s:0:y": IMAGE, "t:0:other": IMAGE}, [[], ["name"]], 0),
        ({"s:0:y": NHWC, "t:0:z": HALF}, [["shape"], ["dtype", "bytes"]], 1),
        ({"s:0:y": BLOCKED, "t:0:z": IMAGE}, [["format", "dtype", "bytes"], []], 0),
        ({"s:0:y": port([2, 21, 8, 8]), "t:0:z": IMAGE}, [["shape", "bytes"], []], 1),
    ],
)
def test_outputs_against_the_model(
    tmp_path: Path, outputs: dict[str, Any], differences: list[list[str]], status: int
) -> None:
    path = source(tmp_path, TWO_OUTPUTS, "Relu_1", "Sigmoid_1", "Tanh_1")
    ends = [("Relu_1:0", desc) for desc in outputs.values()]
    ops = [op("x", "Data", LOCAL, [], [IMAGE]), op("Relu_1", "Relu")]
    ops.append(op("o", "NetOutput", LOCAL, ends))
    built = model({"g": ops}, attr_model_out_nodes_name=list(outputs))
    done = inspect(tmp_path, om(built), "--model", path, status=status)
    assert [pair["differences"] for pair in done.json["output_comparison"]] == differences
    assert done.codes("note") == ["not-scored"]


def test_ops_are_traced_and_the_prediction_is_scored(tmp_path: Path) -> None:
    text = """g (float[n, 4] x) => (y) {
      a = Relu(x) b = Sigmoid(a) c = Tanh(b) d = Exp(c) y = Abs(d) }"""
    path = source(tmp_path, text, "Relu_1", "/m/Sigmoid", "Tanh_2", "Exp_3", "Abs_4")
    ops = [
        op("Relu_1/m/Sigmoid", "Relu"),
        op("PartitionedCall_Tanh_2_7", "Mul"),
        op("Tanh_2_cast", "Cast", CPU),
        op("renamed", "Exp", _datadump_original_op_names=["Exp_3"]),
        op("Abs_45", "Abs", CPU),
    ]
    built = om(model({"g": ops}, soc_version="Ascend310P3"))
    result = inspect(tmp_path, built, "--model", path).json
    traced = [["Relu_1", "/m/Sigmoid"], ["Tanh_2"], ["Tanh_2"], ["Exp_3"], None]
    assert [each.get("nodes") for each in result["ops"]] == traced
    score = result["placement_score"]
    assert [score[key] for key in ("soc", "nodes", "compared", "agreed")] == [
        "Ascend310P3",
        5,
        4,
        3,
    ]
    assert [(m["node"], m["predicted"], m["actual"]) for m in score["misses"]] == [
        ("Tanh_2", "ai_core", "ai_cpu")
    ]
    other = inspect(tmp_path, built, "--model", path, "--soc", "Ascend910B3").json
    assert other["placement_score"]["soc"] == "Ascend910B3"


def test_the_wrong_model_is_noticed(tmp_path: Path) -> None:
    path = source(tmp_path, "g (float[n] ids, float[3] b) => (y) { y = Add(ids, b) }", "add")
    done = inspect(tmp_path, om(network()), "--model", path, status=1)
    assert {"untraced", "input-mismatch"} <= set(done.codes())


def test_a_source_model_is_described_from_its_shapes() -> None:
    graph = onnx.load(EXAMPLE).graph
    result = run("inspect", EXAMPLE, "--json", status=0).json
    assert [each["type"] for each in result["ops"]] == [node.op_type for node in graph.node]
    assert [each["name"] for each in result["outputs"]] == [each.name for each in graph.output]
    dims = graph.input[0].type.tensor_type.shape.dim
    assert result["inputs"][0]["shape"] == [dim.dim_value or -1 for dim in dims]
    placed = run("inspect", "-", "--json", "--soc", "Ascend310P3", stdin=EXAMPLE.read_bytes()).json
    assert "ai_core" in {each["engine"] for each in placed["ops"]}


def test_a_mindir_model_lists_mindspore_s_own_operators() -> None:
    path = ROOT / "tests" / "data" / "mindir" / "encoder_dynamic.mindir"
    result = run("inspect", path, "--json", status=0).json
    placed = check(path).json["placement"]
    assert result["kind"] == "mindir"
    assert [(op["name"], op["type"]) for op in result["ops"]] == [
        (p["node"], p["op"]) for p in placed
    ]


def field(number: int, payload: bytes) -> bytes:
    size = len(payload)
    assert size < 1 << 21
    return bytes([number << 3 | 2, size & 127 | 128, size >> 7 & 127 | 128, size >> 14]) + payload


def test_a_lite_model_shows_the_om_inside_it(tmp_path: Path) -> None:
    parameter = field(7, b"graph:ACL_om_data") + field(9, om(network()))
    done = inspect(tmp_path, b"\n\x050.1.1\x12\x09MindSpore" + field(7, field(3, parameter)))
    assert (done.json["kind"], len(done.json["ops"])) == ("om", 11)
    assert "wrapped-om" in done.codes()


def test_a_folder_gives_its_final_graph(tmp_path: Path) -> None:
    early = dump(model({"g": [op("f", "Relu", None)]}))
    folder = tmp_path / "pid_7_deviceid_0"
    folder.mkdir()
    assert "no ge_proto" in run("inspect", tmp_path, status=2).stderr
    for name in ("00000009_graph_0_PreRunBegin", "00000010_graph_0_AfterInfershape"):
        (folder / f"ge_proto_{name}.txt").write_bytes(early)
    assert "AfterInfershape" in run("inspect", tmp_path, "--json", status=0).json["path"]
    (folder / "ge_proto_00000011_graph_0_Build.txt").write_bytes(dump(network()))
    (folder / "ge_proto_00000012_graph_1_PreRunBegin.txt").write_bytes(early)
    assert len(run("inspect", tmp_path, "--json", status=0).json["ops"]) == 11


def patched(content: bytes, offset: int, new: bytes) -> bytes:
    return content[:offset] + new + content[offset + len(new) :]


WHOLE = om(network())
BAD_FILES = {
    "encrypted: om": patched(WHOLE, 80, b"\1"),
    "encrypted: mindir": struct.pack("<I", 0x7F3A5ED8) + bytes(range(64)),
    "truncated: header": WHOLE[:100],
    "truncated: om": WHOLE[:-1],
    "truncated: air": network().SerializeToString()[:300],
    "truncated: proto dump": dump(network())[:900],
    "truncated: onnx dump": onnx_dump(network())[:900],
    "damaged: longer": WHOLE + b"x",
    "damaged: table": patched(WHOLE, 256, b"\xff" * 4),
    "damaged on line 3:": b'graph {\n  name: "g"\n  op ? {\n}\n}',
    "bundle:": patched(WHOLE, 82, b"\5"),
    "OM2:": b"PK\3\4" + bytes(60),
    "unknown kind: noise": random.Random(1).randbytes(4000),
    "unknown kind: prose": b"\nDear reader,\nthe name: is not a dump.\n",
    "Git LFS:": b"version https://git-lfs.github.com/spec/v1\n",
    "empty:": b"",
}


@pytest.mark.parametrize("case", BAD_FILES)
def test_a_file_that_cannot_be_read_is_named_for_what_it_is(tmp_path: Path, case: str) -> None:
    done = inspect(tmp_path, BAD_FILES[case], status=2)
    assert done.codes() == ["bad-file"]
    assert case.split(":")[0] in done.stderr.replace(str(tmp_path), "")


def test_nesting_has_no_limit_and_damage_never_crashes(tmp_path: Path) -> None:
    deep = b"graph { " + b"x { " * 200_000 + b"}" * 200_000 + b' op { name: "a" type: "B" } }'
    assert len(inspect(tmp_path, deep).json["ops"]) == 1
    chance = random.Random(0)
    gears = geared(["0,0,1,5", "1,0,1,10"])
    for whole in (om(compressed(gears)), dump(gears), onnx_dump(gears, as_json=True)):
        for _ in range(25):
            content = bytearray(whole)
            for _ in range(3):
                content[chance.randrange(len(content))] = chance.randrange(256)
            done = run("inspect", "-", stdin=bytes(content))
            assert "internal error" not in done.stderr
