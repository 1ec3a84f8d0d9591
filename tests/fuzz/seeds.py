"""The first inputs of each fuzz target, from the files that the other tests make."""

import io
import json

import numpy as np

import ge_files
import test_inspect_graphs as graphs
import test_inspect_text as texts
from support import ROOT, parse_model
from test_rules import CASES

MODEL = """g (float[n, 3, h, w] x, int64[n, w] ids) => (y, z) {
  p = MaxPool<kernel_shape = [2, 2], strides = [2, 2]>(x)
  y = Softplus(p)
  z = Neg(ids)
}"""
FLAGS = """\
check --soc=Ascend310P3 --precision-mode=allow_mix_precision --dims=n=1,h=8，w=１６
check --soc=ascend910b3 --input-shape=x:1,3,-1,-1;ids:1,-1 --dynamic_dims=8,8,8;16,16,16
check --soc=Ascend310B1 --dims=h=8,w=8 --dynamic_batch_size=1,2,4 --fill=ids=1
check --soc=Ascend310 --dims=n=1 --dynamic_image_size=8,8;16,32
infer --input-shape=x：b,3,2*k+1,1~512;ids:b,-1 --range=k=0..64,b=1..
padding --pad=h=64,w --fill=x=-inf,ids=7 --dims=h=10
memory --gears=h=32,w=32;h=64,w=48 --dims=n=2 --memory-budget=1.5MB
plan --gears=w=64,128 --dims=n=1,h=4 --pad=w --fill=ids=1
gears --columns=h=1,w=w -k=2 --multiple-of=4x8 --max-size=64 --cost=elements --dims=n=1
gears --columns=h,w --memory-budget=2GiB --count=ms --soc=Ascend310P3
traffic --columns=h,w --boundaries=8x8,32x32 --thresholds=10,20 --cache-size=1,2 --latency=ms
traffic --columns=2 --batch-size=2 --boundaries=16
diagnose --expected=1,21,8,8 --got=1,2,8,8,16 --format=3 --name=a:0:y --bytes=4096
diagnose --expected=[4,40] --got=3x1x16x16 --dtype=float32 --got-dtype=1 --format=NZ
restore --format=NC1HWC0 --dtype=float16 --shape=1,3,2,1 --crop=1,2,1,1 --c0=4
fix --soc=Ascend310P3 --avoid=Softplus --cut-at=y --range=h=2..9
pdist -p=1.5 --rows=0:2 --normalization=softmax --scale=-1 --dtype=float32
pdist -p=inf --normalization=layer_norm --epsilon=1e-3
"""


def in_encodings(*samples):
    plain = [sample.encode() for sample in samples]
    windows = samples[0].replace("\n", "\r\n")
    return plain + [windows.encode(encoding) for encoding in ("utf-8-sig", "utf-16", "gbk")]


def npy(array, version=None):
    file = io.BytesIO()
    np.lib.format.write_array(file, array, version)
    return file.getvalue()


def files(*patterns):
    return [path.read_bytes() for pattern in patterns for path in sorted(ROOT.glob(pattern))]


def onnx():
    return [case.model(case.opsets()[-1]).SerializeToString() for case in CASES]


def mindir():
    return [each for each in files("tests/data/mindir/*.mindir") if len(each) < 100_000]


def encoded_graphs(*kinds):
    models = [graphs.network(atc_cmdline=graphs.COMMAND), graphs.geared(["0,0,1,5", "1,0,1,10"])]
    wanted = [encode for name, encode in graphs.ENCODINGS.items() if name.split()[0] in kinds]
    return [encode(model) for encode in wanted for model in models]


def om():
    return [*encoded_graphs("om", "air"), ge_files.om(graphs.network(), graphs.network())]


def ge_dump():
    return encoded_graphs("ge-dump")


def mindspore_dump():
    return in_encodings(texts.NEW_DUMP, texts.OLD_DUMP)


def log():
    cause = [{"code": 1, "message": "The type is not supported."}]
    failed = {"cause": cause, "name": "激活", "result": "failed", "type": "ai.onnx::13::Odd"}
    return in_encodings(
        f"{texts.FAILED}E19999: Inner Error!\n  TraceBack (most recent call last):\n"
        "  Call InferShapeAndType for node:加法(Add) failed[FUNC:Infer][FILE:a.cc][LINE:1]\n"
        "E19010: No parser is registered for Op [b, optype [ai.onnx::19::Relu]].\n",
        f"{texts.DEBUG}{texts.SUCCESS}W11001: [PID: 7] {texts.STAMP} Op [a] {texts.MISSED}\n",
        f"[ERROR] TBE(12,atc.bin):{texts.STAMP} [a.cc:1]1 \x1b[33mfailed\x1b[0m, ret=507011\n",
        json.dumps({"fail": 1, "name": "", "op": [failed], "result": "failed"}),
    )


def profile():
    shapes = ",Input Shapes,Input Data Types,Input Formats,Output Shapes,Output Formats\n"
    rows = "".join(",".join(run) + "\n" for run in texts.RUNS)
    return in_encodings(
        "Op Name,OP Type,Task Type,Task Duration(us)" + shapes + rows,
        "Name,Type,Accelerator Core,Duration(us)" + shapes + rows,
        "OP Type;Core Type;Count;Total Time(us)\nMod;AI_CPU;3;1,5\n",
    )


def traffic():
    return in_encodings(
        'height,width,count,latency_ms,备注\n480,640,3,1.5,"a,""b"""\n720,1280,1,2e1,\n',
        "sep=;\nHeight;Width\n# a comment\n1.024;768,0\n\nTotal;9\n",
        '{"height": 4, "width": 8, "more": {"a": [1, "\\u4e2d"]}}\n{"height": 1, "width": 2}\n',
        '[{"height": 4, "width": 8},\n {"height": 5, "width": 9}]\n',
        "1x3x224x224\n[1, 3, 32, 64]\n(2,3,8,8)\n",
        "| height | width |\n|---|---|\n| 1 | 2 |\n",
        "12\t7\n1,024\t9\n",
        "12\n7\n",
    )


def tables():
    return in_encodings(
        "id,lower,upper,size,alignment\n甲,0,3,64,32\nb,2,5,100,1\nc,3,9,64,8\n",
        '{"id": "a", "lower": 0, "upper": 2, "size": 8}\n',
        "height,width,latency_ms\n8,8,1.5\n32,8,2\n64,8,7e0\n",
        "height;width;ms\n16;8;1,5\n64;16;3\n",
    )


def arrays():
    matrix = np.arange(12).reshape(3, 4)
    kinds = ("<f2", "<f4", ">f8", "<i8", "|u1", "|b1", "|V2")
    plain = [npy(np.zeros((3, 4), kind)) for kind in kinds]
    return [*plain, npy(np.asfortranarray(matrix, "f4"), (2, 0)), npy(np.float32(1), (3, 0))]


def operator():
    return files("ascendc/**/op_test.json", "ascendc/**/*_plugin.cc", "ascendc/*/op_kernel/*.cpp")


def cann():
    port = {"name": "x", "dtype": "float16,float", "format": "ND,NC1HWC0", "paramType": "required"}
    flags = {"dynamicShapeSupport": {"flag": "true"}, "op": {"pattern": "formatAgnostic"}}
    return in_encodings(
        json.dumps({"Conv2D": {"input0": port, "output0": port, **flags}, "Relu": flags}),
        json.dumps({"Sigmoid": {"input0": {"type": "DT_FLOAT,DT_INT64"}, "opInfo": {}}}),
        "[version]\nShort_SoC_version=Ascend310P\n; note\n[SoCInfo]\nai_core_cnt=8\n",
        "Version=1.2.3\nversion_dir=9.9.T1\nload_priority=a,b\n",
    )


SEEDS = {
    "onnx": onnx,
    "mindir": mindir,
    "om": om,
    "ge_dump": ge_dump,
    "mindspore_dump": mindspore_dump,
    "log": log,
    "profile": profile,
    "traffic": traffic,
    "tables": tables,
    "npy": arrays,
    "plan": lambda: files("tests/data/*.plan"),
    "operator": operator,
    "cann": cann,
    "flags": lambda: [line.replace(" ", "\n").encode() for line in FLAGS.splitlines()],
}


def write_files(folder):
    """Those that the flags are tried on."""
    (folder / "model.onnx").write_bytes(parse_model(MODEL).SerializeToString())
    (folder / "array.npy").write_bytes(npy(np.arange(16, dtype="f2").reshape(4, 4)))
