"""The keys that each command prints, with the types of their values, a line each."""

import shlex

import numpy as np

import ge_files
import test_inspect_graphs as graphs
import test_inspect_text as texts
from op_test_support import PROBE
from support import EXAMPLE, ROOT, parse_model, run, save_model, skip_without_onnxruntime

# Objects whose keys are names from the user's files.
NAMED = {"tensors", "dims", "fills", "attributes", "inputs", "outputs"}
TYPES = {bool: "bool", int: "number", float: "number", str: "string", list: "list", dict: "object"}

MODELS = {
    "odd": """g (float[n, 4] x, seq(float[2]) s) => (i, u, t) {
        i = NonZero(x)  u = Mystery(x)  t = Identity(s) }""",
    "conv": """g (float[1, 1, h, 8] x) => (y) <float[1, 1, 3, 3] w = {1,1,1,1,1,1,1,1,1}> {
        c = Conv<pads = [1, 1, 1, 1]>(x, w)  r = Softplus(c)
        y = Conv<pads = [1, 1, 1, 1]>(r, w) }""",
    "relu": "g (float[n, 4] x) => (float[n, 4] y) { y = Relu(x) }",
    "stuck": "g (float[n, 4] x) => (y) { a = Softplus(x) y = Mystery(a) }",
    "two": graphs.TWO_OUTPUTS,
}
TEXTS = {
    "sizes.csv": "n,latency_ms\n" + "".join(f"{n % 9 + 1},{n}\n" for n in range(40)),
    "buffers.csv": "id,lower,upper,size,alignment\na,0,2,8,4\nb,1,3,8,1\n",
    "atc.log": f"{texts.FAILED}W11001: Op [Tanh_2] {texts.MISSED}\n"
    "E19010: No parser is registered for Op [b, optype [ai.onnx::19::Relu]].\n  Solution: Ask.\n",
    "profile.csv": "Op Name,OP Type,Task Type,Task Duration(us)\na,Mod,AI_CPU,4\nb,Sum,HCCL,1\n",
    "fault.json": '{"dtypes": ["float32"], "inputs": {"x": "64"},'
    '"attributes": {"fault": ["print", "leak"]}}',
}
SOC = "--soc Ascend310P3"
TRAFFIC = f"{ROOT}/examples/generated_traffic.csv --columns height,width -k 2 --dims batch=1"
COMMANDS = {
    "infer": [f"{EXAMPLE} --range height=1..99 --dims batch=1", "odd.onnx", "absent.onnx"],
    "check": [
        f"{EXAMPLE} {SOC} --traffic {TRAFFIC} --memory-budget 1GB",
        f"conv.onnx {SOC} --dynamic_dims '8;16' --fill x=1",
        f"odd.onnx {SOC} --range n=1..8",
        f"{ROOT}/tests/data/mindir/resnet_dynamic.mindir {SOC}",
    ],
    "gears": ["sizes.csv --columns n -k 2 --model relu.onnx --dynamic_batch_size 4,9"],
    "traffic": ["sizes.csv --columns n --boundaries 4,8 --cache-size 2 --thresholds 3,6"],
    "padding": ["conv.onnx --pad h"],
    "memory": [f"{EXAMPLE} --gears 'height=32,width=32;height=64,width=64'", "buffers.csv"],
    "plan": ["conv.onnx --gears h=8,16 -o conv.plan"],
    "replay": ["relu.onnx sizes.csv --columns n --gears n=4,9 --verify"],
    "inspect": [
        f"network.om --model two.onnx {SOC}",
        "geared.om",
        "ranged.om",
        f"atc.log --model two.onnx {SOC}",
        "profile.csv",
        "relu.onnx",
    ],
    "explain": ["507011"],
    "diagnose": ["--expected 3,4 --name y --data x.npy --reference x.npy"],
    "restore": ["x.npy --shape 3,4 -o restored.npy"],
    "fix": [f"stuck.onnx {SOC} --avoid Softplus -o fixed.onnx", f"relu.onnx {SOC} -o same.onnx"],
    "pdist": ["x.npy -o distances.npy"],
    "op new": ["my_add"],
    "op build": [f"{PROBE} --soc Ascend910B3 -o bundle"],
    "op test": [f"{PROBE} --soc Ascend910B3 --description fault.json --trace trace.json"],
}


def write_files(folder):
    for name, text in MODELS.items():
        save_model(parse_model(text), folder / f"{name}.onnx")
    for name, text in TEXTS.items():
        (folder / name).write_text(text)
    np.save(folder / "x.npy", np.arange(12, dtype="f4").reshape(3, 4))
    ranged = ge_files.port([-1], shape_range=[[1, 8]])
    compiled = {
        "network": graphs.network(atc_cmdline=graphs.COMMAND, memory_size=8, weight_size=8),
        "geared": graphs.geared(["0,0,1,5", "1,0,1,10"]),
        "ranged": ge_files.model({"g": [ge_files.op("x", "Data", ge_files.LOCAL, [], [ranged])]}),
    }
    for name, model in compiled.items():
        (folder / f"{name}.om").write_bytes(ge_files.om(model))


def paths(value, path):
    """Any value may also be null."""
    if path and not path.endswith("]"):
        yield path if value is None else f"{path}: {TYPES[type(value)]}"
    if isinstance(value, list):
        for item in value:
            yield from paths(item, path + "[]")
    elif isinstance(value, dict):
        is_named = path.removesuffix("[]").rpartition(".")[2] in NAMED and not (
            path.endswith(("inputs[]", "outputs[]"))
        )
        for key, item in value.items():
            yield from paths(item, f"{path}.{'*' if is_named else key}")


def json_keys(command, folder):
    write_files(folder)
    found = set()
    for words in COMMANDS[command]:
        done = run(*command.split(), *shlex.split(words), "--json", cwd=folder)
        skip_without_onnxruntime(done)
        assert done.status < 2 or "absent" in words, done.stderr
        found.update(paths(done.json, ""))
    typed = {line.partition(": ")[0] for line in found if ": " in line}
    return found - typed
