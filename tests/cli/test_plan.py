"""The plan and replay commands."""

import json

import numpy as np
import pytest

import session_models
from support import EXAMPLE, ROOT, parse_model, run, skip_without_onnxruntime

ECHO_GEARS = "n=1,h=4,w=4;n=2,h=8,w=8;n=2,h=4,w=32;n=4,h=16,w=16"


@pytest.fixture
def plan(model_file, tmp_path):
    def make(model, *flags, status=0):
        path = model if model == EXAMPLE else model_file(model)
        return run("plan", path, "-o", tmp_path / "m.plan", "--json", *flags, status=status)

    return make


def test_the_saved_plan_is_what_the_command_writes(plan, tmp_path):
    plan(session_models.echo(), "--gears", ECHO_GEARS, "--fill", "ids=7")
    written = json.loads((tmp_path / "m.plan").read_text())["plan"]
    saved = json.loads((ROOT / "tests" / "data" / "echo.plan").read_text())["plan"]
    for key in ("inputs", "outputs", "gears", "padded", "atc_flags"):
        assert written[key] == saved[key]


@pytest.mark.parametrize(
    ("flags", "dims"),
    [
        (["--gears", "seq=4,8"], [4, 8]),
        (["--dims", "batch=1", "--dynamic_dims", "4,4;9,9"], [4, 9]),
        (["--traffic", "traffic.csv", "-k", "2"], [5, 40]),
        ([], []),
    ],
)
def test_where_the_gears_come_from(plan, flags, dims, tmp_path):
    (tmp_path / "traffic.csv").write_text("seq\n3\n5\n4\n40\n")
    flags = [tmp_path / flag if flag.endswith(".csv") else flag for flag in flags]
    gears = plan(session_models.attention(), *flags).json["dims"]
    assert [(gear["seq"], gear["mask_len"]) for gear in gears] == [(n, n) for n in dims]


@pytest.mark.parametrize(
    ("flags", "padded", "verdict"),
    [
        (["--gears", "n=2,t=8;n=4,t=8"], ["n"], "exact"),
        (["--gears", "n=2,t=8;n=2,t=16"], ["t"], "leaks"),
        (["--gears", "n=2,t=8"], ["n", "t"], "leaks"),
        (["--gears", "n=2,t=8;n=2,t=16", "--pad", "n"], ["n"], "exact"),
    ],
)
def test_which_symbols_are_padded(plan, flags, padded, verdict):
    result = plan(session_models.pooled(), *flags)
    assert result.json["padding"]["pad"] == padded
    assert result.json["padding"]["outputs"]["mean"]["verdict"] == verdict
    assert ("padding-leaks" in result.codes()) == (verdict == "leaks")


def test_an_illegal_gear_writes_nothing(plan, tmp_path):
    result = plan(EXAMPLE, "--gears", "height=500,width=512", status=1)
    assert result.json["diagnostics"][0]["node"] == "neck/cat2"
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        (["--gears", "sq=4,8"], "did you mean"),
        (["--gears", "seq=4,4"], "twice"),
        (["--gears", "seq=4;batch=2"], "same symbols"),
        (["--gears", "batch=2,seq=4", "--dims", "batch=1"], "--dims"),
        (["--gears", "seq=4,8", "--dynamic_batch_size", "1,2"], "one way"),
        (["--fill", "ids=1"], "need gears"),
        (["-k", "3"], "--traffic"),
    ],
)
def test_bad_flags(plan, flags, words):
    assert words in plan(session_models.attention(), *flags, status=2).stderr


@pytest.mark.parametrize(
    ("inputs", "words"), [("string[n] x", "dtype is string"), ("float[] x", "--input-shape")]
)
def test_what_a_session_cannot_carry(plan, inputs, words):
    assert words in plan(f"g ({inputs}) => (y) {{ y = Identity(x) }}", status=2).stderr


def test_the_model_is_not_overwritten(model_file):
    path = model_file(session_models.echo())
    assert "would replace" in run("plan", path, "-o", path, status=2).stderr


@pytest.fixture
def replay(model_file, tmp_path):
    def go(model, lengths, *flags, status=0):
        (tmp_path / "traffic.csv").write_text("\n".join(map(str, lengths)))
        result = run("replay", model_file(model), tmp_path / "traffic.csv", "--json", *flags)
        skip_without_onnxruntime(result)
        assert result.status == status, result.stderr + result.stdout
        return result

    return go


def test_replay_records_every_request(replay, tmp_path):
    files = ("--trace", tmp_path / "t.json", "--latency-table", tmp_path / "l.csv")
    flags = ("--gears", "seq=4,8", "--verify", "--values", "ids=0..49", *files)
    result = replay(session_models.attention(), ["seq", 3, 4, 3, 7, 20], *flags).json
    strategies = result["strategies"]
    assert list(strategies) == ["pad_to_max", "gears", "dynamic"]
    assert strategies["pad_to_max"]["dims"] == [{"batch": 1, "mask_len": 20, "seq": 20}]
    requests = strategies["gears"]["requests"]
    assert [(r["path"], r["gear"], r["cache_hit"]) for r in requests] == [
        ("padded", 0, False),
        ("exact", 0, False),
        ("padded", 0, True),
        ("padded", 1, False),
        ("dynamic", None, False),
    ]
    times = [request["latency_ms"] for request in requests]
    assert strategies["gears"]["p50_ms"] == pytest.approx(np.median(times))
    assert strategies["gears"]["throughput"] == pytest.approx(5000 / sum(times))
    assert result["differences"]["hidden"]["difference"] < 1e-6

    events = json.loads((tmp_path / "t.json").read_text())["traceEvents"]
    assert sum(event["name"] == "backend" for event in events) == 15
    gears = run("gears", tmp_path / "traffic.csv", "--latencies", tmp_path / "l.csv", "--json")
    assert gears.json["cost"] == "latency"


def test_replay_refuses_a_leak_and_then_shows_it(replay):
    asked = (session_models.pooled(), ["t", 3, 8], "--gears", "t=4,8", "--verify")
    assert '"mean"' in replay(*asked, status=2).stderr
    result = replay(*asked, "--allow-inexact", status=1)
    assert result.codes("error") == ["outputs-differ"]
    assert result.json["differences"]["mean"]["request"] == 0


@pytest.mark.parametrize("log", [[], ["width", 64, 63]])
def test_verify_tries_sizes_that_a_stride_does_not_hide(model_file, tmp_path, log):
    model = parse_model(
        """g (float[1, 1, width] x) => (y) {
            half = MaxPool<kernel_shape = [1], strides = [2]>(x)
            y = GlobalAveragePool(half)
        }"""
    )
    (tmp_path / "log.csv").write_text("\n".join(map(str, log)))
    flags = ("--gears", "width=64,128", "--verify", "--allow-inexact", "--json")
    result = run("replay", model_file(model), *[tmp_path / "log.csv"][: len(log)], *flags)
    skip_without_onnxruntime(result)
    assert (result.status, result.codes("error")) == (1, ["outputs-differ"])
    assert result.json["differences"]["y"]["dims"] == {"width": 1}


def test_verify_measures_a_crop_that_a_session_would_not_make(replay):
    model = "g (float[2, n] x) => (y) { y = Flatten<axis = 0>(x) }"
    result = replay(model, ["n", 3], "--gears", "n=4,8", "--allow-inexact", "--verify", status=1)
    assert [r["path"] for r in result.json["strategies"]["gears"]["requests"]] == ["dynamic"]
    assert result.codes("error") == ["outputs-differ"]


def test_replay_makes_requests_that_may_be_padded(replay):
    model = parse_model(
        """g (float[n] x, int64[1] count, int64[1] at) => (y) {
            size = Size(x)
            places = Range(zero, size, one)
            is_open = Less(places, count)
            scores = Where(is_open, x, closed)
            weights = Softmax(scores)
            y = Gather(weights, at)
        }""",
        weights={"zero": np.int64(0), "one": np.int64(1), "closed": np.float32(-1e9)},
    )
    result = replay(model, ["n", 1, 2, 5], "--gears", "n=4,8", "--verify").json
    assert result["strategies"]["gears"]["padded"] == 3


def test_replay_counts_illegal_requests(replay):
    result = replay(session_models.attention(), ["seq", 3, 0, 5, 6], "-k", "2", "--limit", "3")
    assert (result.json["requests"], result.json["refused"]) == (3, 1)


def test_outputs_that_depend_on_the_data_or_are_no_nodes_own(replay):
    model = parse_model(
        "g (float[n] x) => (found, x, fixed) { found = NonZero(x) }",
        weights={"fixed": np.arange(3.0)},
    )
    result = replay(model, ["n", 3, 4], "--gears", "n=3,4", "--allow-inexact", "--verify")
    assert [output["difference"] for output in result.json["differences"].values()] == [0] * 3


def test_a_failure_inside_onnx_runtime(replay):
    flags = ("--gears", "seq=4,8", "--values", "ids=500..600")
    result = replay(session_models.attention(), ["seq", 3], *flags, status=2)
    assert result.codes() == ["backend-error"]


def test_a_plan_of_another_model_is_refused_by_name(replay):
    other = ROOT / "tests" / "data" / "echo.plan"
    result = replay(session_models.pooled(), ["t", 3], "--plan", other, status=2)
    assert 'echo.plan" was made from another model' in result.stderr


NON_ZERO = "g (float[n, 8] x) => (y) { y = NonZero(x) }"
RELU = "g (float[n, 8] x) => (y) { y = Relu(x) }"


@pytest.mark.parametrize("body", [NON_ZERO, RELU])
def test_plan_check_and_gears_give_the_same_flags(plan, model_file, tmp_path, body):
    (tmp_path / "log.csv").write_text("n\n4\n8\n")
    path, log = model_file(parse_model(body)), tmp_path / "log.csv"
    given = ("--dynamic_batch_size", "4,8")
    answers = [
        plan(parse_model(body), "--soc", "310P3", *flags).json["atc_flags"]
        for flags in [("--gears", "n=4,8"), given, ("--traffic", log)]
    ]
    answers.append(run("gears", log, "--model", path, "--json").json["atc_flags"])
    for flags in [given, ("--traffic", log)]:
        answers.append(run("check", path, "--soc", "310P3", *flags, "--json").json["atc"])
    wanted = ["--dynamic_batch_size=4,8"] if body == RELU else []
    assert [[word for word in words if "dynamic_" in word] for words in answers] == [wanted] * 6


@pytest.mark.parametrize(
    ("gears", "code"), [("0,8", "zero-dim"), (",".join(map(str, range(1, 102))), "invalid-gears")]
)
def test_gears_that_atc_refuses_serve_only_other_backends(plan, gears, code):
    flags = (parse_model(RELU), "--gears", f"n={gears}")
    assert code in plan(*flags, "--soc", "310P3", status=1).codes("error")
    other = plan(*flags)
    assert code in other.codes("warning")
    assert (other.json["atc_flags"], len(other.json["dims"])) == ([], gears.count(",") + 1)


def test_a_plan_records_its_chip_and_precision(plan, tmp_path):
    model, gears = parse_model(RELU), ("--gears", "n=4,8")
    assert plan(model, *gears).json["soc"] is None
    made = plan(model, *gears, "--soc", "910b3", "--precision-mode", "must_keep_origin_dtype")
    saved = json.loads((tmp_path / "m.plan").read_text())["plan"]
    for json_ in (made.json, saved):
        assert (json_["soc"], json_["precision_mode"]) == ("Ascend910B3", "must_keep_origin_dtype")
    plan(model, *gears, "--soc", "NoSuchChip", status=2)
    plan(model, *gears, "--precision-mode", "force_fp16", status=2)
