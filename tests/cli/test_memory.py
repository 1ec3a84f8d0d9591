"""`memory`, for lists of buffers and for models."""

import collections
import itertools
import math
import random
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import pytest

import runtime
from formula import evaluate
from random_graph import random_graph
from support import EXAMPLE, Run, run

ModelFile = Callable[..., Path]
Json = dict[str, Any]

CLEAN = "id,lower,upper,size\na,0,3,4\nb,3,9,4\nc,0,9,4\nd,9,21,4\ne,0,21,4\n"


def memory(path: object, *flags: object, status: int = 0, stdin: bytes = b"") -> Run:
    return run("memory", path, "--json", *flags, status=status, stdin=stdin)


def height(buffers: list[Json], offsets: list[int]) -> int:
    """Fails if two buffers overlap."""
    placed = [(b, o) for b, o in zip(buffers, offsets, strict=True) if b["lower"] < b["upper"]]
    for (a, at), (b, bt) in itertools.combinations(placed, 2):
        together = max(a["lower"], b["lower"]) < min(a["upper"], b["upper"])
        assert not together or max(at, bt) >= min(at + a["size"], bt + b["size"]), (a, b)
    return max((offset + b["size"] for b, offset in placed), default=0)


def checked(done: Run) -> Json:
    """The JSON, once its figures are shown to be those of its buffers."""
    result = done.json
    buffers = result["buffers"]

    def live(time: int) -> int:
        return sum(b["size"] for b in buffers if b["lower"] <= time < b["upper"])

    assert len({b["id"] for b in buffers}) == len(buffers)
    assert result["arena"] == height(buffers, [b["offset"] for b in buffers])
    assert result["peak_live"] == max((live(b["lower"]) for b in buffers), default=0)
    if "steps" not in result:
        return result
    assert [s["live"] for s in result["steps"]] == list(map(live, range(len(result["steps"]))))
    if result["peak_formula"]:
        assert evaluate(result["peak_formula"], result["dims"]) == result["peak_live"]
    offsets = [0] * len(buffers)
    for _ in buffers:
        offsets = [
            max((offsets[k] + buffers[k]["size"] for k in b["below"]), default=0) for b in buffers
        ]
    assert result["any_size_arena"] == height(buffers, offsets) >= result["arena"]
    return result


def of_table(text: str | bytes, *flags: object) -> Json:
    return checked(memory("-", *flags, stdin=text.encode() if isinstance(text, str) else text))


def holder(result: Json, tensor: str) -> Json:
    """The first buffer that holds a tensor."""
    return next(b for b in result["buffers"] if tensor in b["tensors"])


def step_of(result: Json, op: str) -> int:
    return [step["op"] for step in result["steps"]].index(op)


def allocated(size: int) -> int:
    return math.ceil(size / 32) * 32 + 32


@pytest.mark.parametrize("seed", range(5))
def test_random_buffers_are_packed_to_their_peak(seed: int) -> None:
    rng = random.Random(seed)
    rows = [
        (i, t := rng.randrange(60), t + rng.randint(1, 20), rng.randint(1, 999)) for i in range(150)
    ]
    result = of_table("id,lower,upper,size\n" + "\n".join(",".join(map(str, r)) for r in rows))
    assert [(int(b["id"]), b["lower"], b["upper"], b["size"]) for b in result["buffers"]] == rows
    assert result["arena"] == result["peak_live"]


@pytest.mark.parametrize(
    "saved",
    [
        CLEAN.replace("\n", "\r\n").encode("utf-8-sig"),
        CLEAN.replace(",", "\t").encode(),
        CLEAN.replace(",", ";").replace("size", "SIZE").replace("4", "4.0").encode(),
        ("My buffers\n\n" + CLEAN).encode(),
        CLEAN.partition("\n")[2].encode(),
    ],
)
def test_a_table_is_known_by_its_content_however_it_was_saved(saved: bytes, tmp_path: Path) -> None:
    path = tmp_path / "buffers.onnx"
    path.write_bytes(saved)
    assert checked(memory(path))["buffers"] == of_table(CLEAN)["buffers"]


@pytest.mark.parametrize("encoding", ["utf-16", "gbk"])
def test_a_table_in_another_encoding(encoding: str, tmp_path: Path) -> None:
    path = tmp_path / "buffers.csv"
    path.write_bytes("id,lower,upper,size\n权重,0,1,8\n".encode(encoding))
    assert "--encoding" in memory(path, status=2).stderr
    assert memory(path, "--encoding", encoding).json["buffers"][0]["id"] == "权重"


def test_a_model_is_known_by_its_content(tmp_path: Path) -> None:
    path = tmp_path / "model.csv"
    path.write_bytes(EXAMPLE.read_bytes())
    assert memory(path).json == memory(EXAMPLE).json


def test_buffers_without_size_or_lifetime_take_no_room() -> None:
    result = of_table("id,lower,upper,size\na,0,5,0\nb,2,2,100\nc,0,5,7\n")
    assert (result["arena"], len(result["buffers"])) == (7, 3)
    assert of_table("id,lower,upper,size\n")["arena"] == 0


def test_alignment_is_kept_and_other_columns_are_noted() -> None:
    result = of_table("id,lower,upper,size,alignment,hint\na,0,1,3,8,x\nb,0,1,3,8,y\nc,0,1,1,,z\n")
    assert (result["arena"], result["peak_live"], result["optimal"]) == (11, 7, True)
    assert [d["code"] for d in result["diagnostics"]] == ["unused-column"]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (CLEAN + "b,0,1,1\n", ["line 7", '"b"', "line 3"]),
        (CLEAN + "f,5,4,1\n", ["line 7", "less than lower"]),
        (CLEAN + "f,0,1,-1\n", ["line 7", "-1"]),
        (CLEAN + "f,0,1,large\n", ["line 7", "large"]),
        (CLEAN + f"f,0,1,{2**62}\ng,0,1,{2**62}\n", ["overflows"]),
        ("id,lower,size\na,0,1\n", ['no column "upper"']),
        ("", ["empty"]),
    ],
)
def test_a_bad_table_gets_its_line_and_cause(text: str, words: list[str]) -> None:
    done = memory("-", stdin=text.encode(), status=2)
    assert all(word in done.stderr for word in words), done.stderr


def test_a_row_of_totals_is_no_buffer() -> None:
    table = "id,lower,upper,size\na,0,3,4\nb,3,9,4\n"
    result = of_table(table + "Total,3,12,8\n")
    assert (result["arena"], len(result["buffers"])) == (4, 2)
    assert "line 4 as a total" in result["diagnostics"][0]["message"]
    assert of_table(table + "total,3,10,8\nc,0,1,1\n")["arena"] == 12
    assert of_table(table + "sum,3,10,8\n")["arena"] == 12


def test_memory_budget() -> None:
    assert "takes bytes" in memory(EXAMPLE, "--memory-budget", -1, status=2).stderr
    assert of_table(CLEAN, "--memory-budget", "1KiB")["arena"] == 12
    assert of_table(CLEAN, "--memory-budget", 12)["arena"] == 12
    done = memory("-", "--memory-budget", 11, stdin=CLEAN.encode(), status=1)
    assert done.codes() == ["over-budget"]
    assert memory(EXAMPLE, "--memory-budget", 1000, status=1).codes("error") == ["over-budget"]


def test_a_bad_gear_names_its_flag() -> None:
    assert "--gears" in memory(EXAMPLE, "--gears", "height=32,x", status=2).stderr


def test_flags_for_models_are_refused_with_a_table() -> None:
    assert "for a model" in memory("-", "--dims", "n=1", stdin=CLEAN.encode(), status=2).stderr


@pytest.fixture
def convolution(model_file: ModelFile) -> Path:
    return model_file(
        "g (float[n, 3, h, 10] x) => (float[?, ?, ?, ?] y) { c = Conv(x, w)  y = Relu(c) }",
        weights={"w": np.zeros((20, 3, 1, 1), np.float32)},
    )


def test_buffers_are_sized_as_on_the_device(convolution: Path) -> None:
    result = checked(memory(convolution, "--dims", "n=2,h=7"))
    pixels = 2 * 7 * 10
    assert [(b["id"], b["size"]) for b in result["buffers"]] == [
        ("x", allocated(pixels * 3 * 4)),
        ("x@float16:NCHW", allocated(pixels * 3 * 2)),
        ("x@float16:NC1HWC0", allocated(pixels * 16 * 2)),
        ("c", allocated(pixels * 32 * 2)),
        ("y@float16:NCHW", allocated(pixels * 20 * 2)),
        ("y", allocated(pixels * 20 * 4)),
    ]
    assert holder(result, "y")["id"] == "c"
    assert result["weight_bytes"] == allocated(2 * 16 * 16 * 2)
    assert (result["soc"], result["precision_mode"]) == ("Ascend310P3", "force_fp16")


def test_float32_on_the_cube_unit_has_blocks_of_eight(convolution: Path) -> None:
    flags = ("--soc", "Ascend910B3", "--precision-mode", "must_keep_origin_dtype")
    result = checked(memory(convolution, "--dims", "n=2,h=7", *flags))
    assert holder(result, "c")["size"] == allocated(2 * 7 * 10 * 24 * 4)


def test_matrices_are_padded_to_fractals(model_file: ModelFile) -> None:
    path = model_file("g (float[n, 5] a, float[5, 40] b) => (float[?, ?] y) { y = MatMul(a, b) }")
    product = holder(checked(memory(path, "--dims", "n=17")), "y")
    assert (product["format"], product["size"]) == ("FRACTAL_NZ", allocated(32 * 48 * 2))


def test_only_what_nobody_needs_any_more_is_overwritten(model_file: ModelFile) -> None:
    path = model_file(
        """g (float16[n, 4] x) => (float16[?, ?] early, float16[?, ?] y) {
            a = Neg(x)  view = Identity(a)  b = Abs(a)  c = Add(b, view)
            early = Relu(c)  y = Neg(early) }"""
    )
    result = checked(memory(path, "--dims", "n=100"))
    assert [b["tensors"] for b in result["buffers"]] == [
        ["x"],
        ["a", "view"],
        ["b", "c", "early"],
        ["y"],
    ]
    assert {holder(result, t)["upper"] for t in ("x", "early", "y")} == {len(result["steps"])}


def test_an_output_never_shares_an_input(model_file: ModelFile) -> None:
    path = model_file(
        "g (float[n] x) => (float[?] y, float[?] z) { y = Identity(x)  z = Identity(y) }"
    )
    assert [b["id"] for b in checked(memory(path))["buffers"]] == ["x", "y", "z"]


def test_a_loop_keeps_what_it_reads_and_counts_what_it_makes(model_file: ModelFile) -> None:
    path = model_file(
        """g (float16[n] x, int64 trips) => (float16[?] y) {
            outer = Neg(x)
            y = Loop(trips, , x) <
                body = b (int64 i, bool on, float16[?] v) => (bool on, float16[?] w) {
                sum = Add(outer, v)  wide = Concat <axis = 0> (sum, sum, sum)
                most = ReduceMax(wide)  w = Mul(v, most) }> }"""
    )
    result = checked(memory(path, "--dims", "n=64"))
    assert holder(result, "outer")["tensors"] == ["outer"]
    assert holder(result, "outer")["upper"] > step_of(result, "Mul")
    assert holder(result, "wide")["size"] == allocated(3 * 64 * 2)


def test_a_branch_counts_only_at_the_sizes_that_take_it(model_file: ModelFile) -> None:
    path = model_file(
        """g (float16[n] x) => (float16[?] y) {
            size = Size(x)  limit = Constant <value = int64 {50}> ()  small = Less(size, limit)
            y = If(small) <
                then_branch = t () => (float16[?] a) {
                    wide = Concat <axis = 0> (x, x)  most = ReduceMax(wide)  a = Mul(x, most) },
                else_branch = e () => (float16[?] b) { b = Neg(x) }> }"""
    )
    sizes = [holder(checked(memory(path, "--dims", f"n={n}")), "wide")["size"] for n in (49, 50)]
    assert sizes == [allocated(2 * 49 * 2), 0]


def test_each_call_of_a_function_has_its_own_temporaries(model_file: ModelFile) -> None:
    path = model_file(
        """g (float16[n] x) => (float16[?] y) {
            [first] m = local.Twice <along = 0> (x)  [second] y = local.Twice <along = 0> (m) }
        <domain: "local", opset_import: ["": 17]>
        Twice <along> (a) => (b) { t = Neg(a)  b = Concat <axis: int = @along> (t, t) }""",
        domains={"local": 1},
    )
    result = checked(memory(path, "--dims", "n=64"))
    assert holder(result, "first/t")["size"] == allocated(128)
    assert holder(result, "second/t")["size"] == allocated(256)


def test_a_data_dependent_dim_stands_at_its_bound(model_file: ModelFile) -> None:
    path = model_file("g (float[n, 5] x) => (int64[?, ?] y) { y = NonZero(x) }")
    assert holder(checked(memory(path, "--dims", "n=9")), "y")["size"] == allocated(2 * 45 * 8)


def test_unknown_sizes_are_reported(model_file: ModelFile) -> None:
    path = model_file("g (float[n] x) => (float[?] y) { y = own.Mystery(x) }", domains={"own": 1})
    done = memory(path, "--dims", "n=9")
    assert checked(done)["unsized"] == ["y"]
    assert "unknown-size" in done.codes("warning")


def test_a_model_that_atc_refuses_is_still_estimated(model_file: ModelFile) -> None:
    path = model_file("g (float[n] x) => (float[?] y) { y = Gelu(x) }", opset=20)
    result = checked(memory(path, "--dims", "n=64"))
    assert result["peak_live"] == 2 * allocated(256) + allocated(128)


def test_without_dims_it_takes_legal_sizes_and_says_so() -> None:
    result = checked(memory(EXAMPLE))
    assert sorted(result["example_symbols"]) == sorted(result["dims"]) != []
    dims = ",".join(f"{name}={size}" for name, size in result["dims"].items())
    assert memory(EXAMPLE, "--dims", dims).json["buffers"] == result["buffers"]
    text = run("memory", EXAMPLE, status=0).stdout
    assert "an estimate of what ATC will allocate" in text
    assert "an example" in text


@pytest.fixture
def cache(model_file: ModelFile) -> Path:
    return model_file(
        """g (float[past, 2] old, float[seq, 2] new, float[total, 2] mask) => (float[?, ?] y) {
            all = Concat <axis = 0> (old, new)  y = Concat <axis = 1> (all, mask) }"""
    )


def test_a_symbol_that_follows_from_the_others_is_filled_in(cache: Path) -> None:
    assert checked(memory(cache, "--dims", "past=90000,seq=7"))["dims"]["total"] == 90007
    assert checked(memory(cache, "--dims", "past=0,seq=7"))["dims"]["total"] == 7


def test_illegal_sizes_are_errors(cache: Path) -> None:
    for flag in ("--dims", "--gears"):
        done = memory(cache, flag, "past=1,seq=1,total=3", status=1)
        assert done.codes() == ["illegal-size"]
        assert (done.json["arena"], done.json["buffers"]) == (None, [])


def test_each_gear_has_the_figures_of_its_sizes(convolution: Path) -> None:
    result = checked(memory(convolution, "--dims", "n=2", "--gears", "h=64,256,8"))
    assert result["dims"] == {"n": 2, "h": 256}
    for gear, h in zip(result["gears"], (64, 256, 8), strict=True):
        alone = memory(convolution, "--dims", f"n=2,h={h}").json
        assert gear == {key: alone[key] for key in gear}
    listed = memory(convolution, "--gears", "n=2,h=64;n=2,h=256", "--gears", "h=8,n=2")
    assert listed.json["gears"] == result["gears"]


@pytest.mark.parametrize("gears", ["64,128", "depth=1,2", "h=-1", "h=x"])
def test_bad_gears_are_refused(convolution: Path, gears: str) -> None:
    assert memory(convolution, "--gears", gears, status=2).codes() == ["bad-usage"]


def assert_inputs_are_intact(graph: onnx.GraphProto, result: Json) -> None:
    """When a node runs, each input that has buffers is live in one, and not yet overwritten."""
    steps = {(step["node"], step["op"]): time for time, step in enumerate(result["steps"])}
    runs = [(steps[key], n) for n in graph.node if (key := (n.name, n.op_type)) in steps]
    written = {name: time for time, node in runs for name in node.output}
    holders = collections.defaultdict(list)
    for buffer in result["buffers"]:
        for k, name in enumerate(buffer["tensors"]):
            later = [written[t] + 1 for t in buffer["tensors"][k + 1 :] if t in written]
            holders[name].append(range(buffer["lower"], min([buffer["upper"], *later])))
    for time, node in runs:
        for name in node.input[: 1 if node.op_type == "CastLike" else None]:
            assert name not in holders or any(time in life for life in holders[name]), node.name


@pytest.mark.parametrize("seed", range(25))
def test_random_graphs_hold_what_onnx_runtime_computes(seed: int, model_file: ModelFile) -> None:
    graph = random_graph(seed)
    model = graph.model()
    for index, node in enumerate(model.graph.node):
        node.name = f"node{index}"
    (outcome,) = runtime.run(model, [graph.home])
    dims = ",".join(f"{name}={size}" for name, size in graph.home.items())
    result = checked(memory(model_file(model), *(("--dims", dims) if dims else ())))
    assert_inputs_are_intact(model.graph, result)
    buffers = {b["id"]: b for b in result["buffers"]}
    for name, (dtype, shape) in outcome.tensors.items():
        if name not in result["unsized"]:
            assert buffers[name]["size"] >= allocated(math.prod(shape) * np.dtype(dtype).itemsize)
            assert buffers[name]["upper"] == len(result["steps"])
