"""What `op test` sweeps, finds and reports."""

import json
import math
import shutil
import subprocess

import numpy as np
import pytest

from op_test_support import PROBE, REFERENCE, describe, found, probe, shapes
from support import run


def line_of(text):
    kernel = PROBE / "op_kernel" / "probe.cpp"
    (number,) = [k for k, line in enumerate(kernel.read_text().splitlines(), 1) if text in line]
    return f"{kernel}:{number}"


def test_with_no_description_every_input_gets_the_same_awkward_shapes():
    done = probe(None, "--strict")
    assert done.codes() == ["not-compared"]
    assert (done.json["passed"], done.json["failed"], done.json["compared"]) == (0, 0, 0)
    assert done.json["uncompared"] == len(done.json["cases"])
    assert shapes(done) == shapes(done, "bias")
    assert {len(shape) for shape in shapes(done)} == {1, 2, 3, 4}
    counts = {math.prod(shape) for shape in shapes(done)}
    # Blocks and repeats hold 8 and 64 floats, and a 910B3 has 40 buffers of 192 KiB.
    assert counts >= {0, 1, 7, 8, 9, 63, 64, 65, 40 * 8 + 1}
    assert 4 * max(counts) >= 40 * 192 * 1024
    assert math.prod(done.json["timeline"]["of"]["inputs"]["x"]) == max(counts)


def test_a_run_that_compared_no_value_does_not_say_passed(tmp_path):
    refused = {"inputs": {"x": "5"}, "attributes": {"fault": "matrices"}, "refused": True}
    path = describe(tmp_path, sweeps=[], cases=[refused, {"inputs": {"x": "0"}}])
    text = run("op", "test", PROBE, "--description", path, "--verbose", status=0).stdout
    assert "passed" not in text.replace(str(tmp_path), "")
    assert "Values not compared: 2 ran without a fault, 0 failed" in text
    cases = [refused, {"inputs": {"x": "3"}}, {"inputs": {"x": "4"}, "reference": None}]
    mixed = probe(describe(tmp_path, sweeps=[], cases=cases)).json
    statuses = {case["inputs"]["x"][0]: case["status"] for case in mixed["cases"]}
    assert statuses == {5: "passed", 3: "passed", 4: "uncompared"}


# One copy of the folder serves both, as each costs a compilation.
def test_the_folders_reference_needs_no_naming_and_no_case_passes_without_a_kernel(tmp_path):
    folder = shutil.copytree(PROBE, tmp_path / "probe")
    (folder / "reference.py").write_text(REFERENCE)
    flags = ("--dtype", "float32", "--dims", "s=9", "--json", "--attr", "fault=unscaled")
    assert run("op", "test", folder, *flags, status=1).codes() == ["mismatch"]
    (folder / "op_test.json").write_text("{}")
    assert run("op", "test", folder, *flags, status=1).codes() == ["mismatch"]
    (folder / "op_test.json").write_text('{"reference": null}')
    assert run("op", "test", folder, *flags, status=0).codes() == ["not-compared"]

    (folder / "op_kernel" / "probe.cpp").write_text("#error broken\n")
    done = run("op", "test", folder, "--dtype", "float32", "--json", status=1)
    assert [0] in shapes(done)
    assert (done.json["passed"], done.json["failed"]) == (0, len(done.json["cases"]))


@pytest.mark.parametrize("dtype", ["float32", "bfloat16"])
def test_zeros_fail_however_small_the_right_values_are(tmp_path, dtype):
    code = "def reference(x, bias):\n    return 1e-9 * x\n"
    path = describe(tmp_path, code, dtypes=[dtype], attributes={"scale": 1e-9})
    cases = probe(path, "--dims", "s=1", "--attr", "scale=0", status=1).json["cases"]
    assert [case["status"] for case in cases] == ["failed"]
    assert probe(path, "--dims", "s=1").json["passed"] == 1


def test_only_cancellation_excuses_an_error_in_a_small_value(tmp_path):
    # The kernel doubles 1e-7 too, where each reference gives 0.
    inputs = {"x": {"values": [1, 1e-7, 1]}, "bias": {"values": [1, 1, 1]}}
    code = (
        "def cuts(x, bias):\n    return 2 * x * (x > 0.5)\n"
        "def subtracts(x, bias):\n    return 2 * x * (x > 0.5) + (bias - 1)\n"
    )
    cases = [{"reference": f"reference.py:{name}"} for name in ("cuts", "subtracts")]
    done = probe(
        describe(tmp_path, code, reference=None, inputs=inputs, sweeps=[], cases=cases), status=1
    )
    assert [case["status"] for case in done.json["cases"]] == ["failed", "passed"]


@pytest.mark.parametrize(
    ("rule", "said"),
    [
        ({"outputs": {"y": "n,m"}}, None),
        ({"outputs": {"y": "n,min(m,4)"}}, "makes y [2, 4], but InferShape makes it [2, 5]"),
        ({"outputs": {"y": "n*m"}}, "makes y [6], but"),
        ({"outputs": {"y": "n,<=m"}}, "makes y [2, <=3], but"),
        ({"outputs": {}, "requires": "m % 3 == 0"}, "needs m % 3 == 0, but the operator takes"),
    ],
)
def test_a_shape_rule_is_checked_on_every_case(tmp_path, rule, said):
    rule = {"inputs": {"x": "n,m"}, **rule}
    path = describe(tmp_path, None, shapes=rule, inputs={"x": "2,m"}, dims={"m": [3, 5]})
    done = probe(path, status=int(said is not None))
    assert said is None or said in found(done, "wrong-shape-rule")["message"]


@pytest.mark.parametrize(
    ("rule", "said"),
    [
        ({"inputs": {"x": "n"}}, "give `outputs`"),
        ({"inputs": {"x": "2*n"}, "outputs": {"y": "n"}}, '"n" is neither'),
        ({"inputs": {"x": "a...,b..."}, "outputs": {}}, "only one name may have dots"),
        ({"inputs": {"bais": "n"}, "outputs": {}}, 'did you mean "bias"'),
        ({"inputs": {"x": "n"}, "outputs": {}, "requires": ["n = 1"]}, "compare two formulas"),
    ],
)
def test_a_bad_shape_rule_says_what(tmp_path, rule, said):
    assert said in probe(describe(tmp_path, None, shapes=rule), status=2).stderr


def test_a_seed_names_a_sweep(tmp_path):
    path = describe(tmp_path, None, dims={"s": {"max": 9}})
    first = probe(path, "--seed", 5)
    second = probe(path, "--seed", 5)
    assert second.json == {**first.json, "compiled": 0}
    assert shapes(probe(path, "--seed", 6)) != shapes(first)


def test_a_mismatch_is_shrunk_and_its_command_shows_it_again(tmp_path):
    path = describe(tmp_path, inputs={"x": {"range": [1, 2]}}, dims={"s": {"max": 3000}})
    done = probe(path, "--attr", "fault=late", "--seed", 3, status=1)
    assert done.codes() == ["mismatch"]
    mismatch = found(done, "mismatch")
    assert (
        mismatch["count"] == done.json["failed"] == sum(math.prod(s) > 1024 for s in shapes(done))
    )
    assert mismatch["example"]["inputs"]["x"] == [1025]
    assert mismatch["message"].startswith("y[1024] is 1.")
    assert mismatch["message"].endswith("1 of 1025 elements differ")

    again = run(*mismatch["rerun"][1:], "--json", status=1)
    assert (again.json["passed"], again.json["failed"]) == (0, 1)
    assert found(again, "mismatch")["message"] == mismatch["message"]


def test_a_kernels_fault_is_reported_once_at_its_line():
    done = probe(None, "--attr", "fault=leak", status=1)
    hang = found(done, "hang")
    assert hang["node"] == line_of("inQueue.AllocTensor")
    assert math.prod(hang["example"]["inputs"]["x"]) == 2 * 1024 + 1
    assert hang["count"] > 1
    assert done.json["skipped"] == 0
    assert hang["gdb"][:2] == ["gdb", "--args"]
    alone = subprocess.run(hang["gdb"][2:], capture_output=True, text=True, check=False)
    assert "inQueue" in alone.stdout + alone.stderr


def test_the_sweep_stops_after_a_loop_and_after_several_crashes():
    looped = probe(None, "--attr", "fault=spin", "--timeout", 0.3, status=1)
    assert looped.codes("error") == ["hang"]
    assert looped.json["failed"] == 1 and looped.json["skipped"] > 10

    crashed = probe(None, "--attr", "fault=crash", status=1)
    assert crashed.json["failed"] == 3 and crashed.json["skipped"] > 10
    assert math.prod(found(crashed, "crash")["example"]["inputs"]["x"]) == 20


def test_refusals_fail_only_shapes_that_were_asked_for(tmp_path):
    done = probe(None, "--attr", "fault=matrices")
    for case in done.json["cases"]:
        x = case["inputs"]["x"]
        assert 0 in x or case["status"] == ("uncompared" if len(x) == 2 else "refused")
    reason = found(done, "tiling-failed")
    assert reason["severity"] == "note" and "x must be a matrix" in reason["message"]
    assert reason["count"] == done.json["refused"] > 0

    assert probe(None, "--attr", "fault=refuses", status=1).codes("error") == ["all-refused"]
    asked = probe(None, "--attr", "fault=matrices", "--input-shape", "x:5", status=1)
    assert asked.codes("error") == ["tiling-failed"]

    cases = [{"inputs": {"x": shape}, "refused": True} for shape in ("5", "2,3")]
    path = describe(tmp_path, sweeps=[], cases=cases, attributes={"fault": "matrices"})
    expected = probe(path, status=1)
    assert [case["status"] for case in expected.json["cases"]] == ["uncompared", "failed"]
    assert "case2" in found(expected, "not-refused")["rerun"]


@pytest.mark.parametrize(
    ("fault", "code", "said"),
    [
        ("flattens", "wrong-dynamic-shape", "x [-1, -1], bias [-1, -1], InferShape makes y [1]"),
        ("narrow", "wrong-range", "InferShapeRange makes y [2, 3] to [2, 3]"),
        ("static", "dynamic-shape-refused", "given x [-1, -1]"),
    ],
)
def test_inference_must_hold_for_unknown_dims_and_ranges(fault, code, said):
    flags = ("--attr", f"fault={fault}", "--input-shape", "x:4,6")
    assert said in found(probe(None, *flags), code)["message"]
    fails = int(fault != "static")
    assert probe(None, *flags, "--strict", status=fails).json["failed"] == fails


def test_the_kernel_runs_though_infer_shape_sets_nothing(tmp_path):
    done = probe(describe(tmp_path), "--attr", "fault=unset", "--input-shape", "x:4,6")
    assert (done.json["passed"], done.json["compared"]) == (1, 1)
    assert set(done.codes()) == {"bad-inference", "assumed-shape"}


def test_the_kernel_runs_though_infer_data_type_contradicts_the_definition(tmp_path):
    flags = ("--attr", "fault=integer", "--input-shape", "x:4,6")
    assert "int32" in found(probe(None, *flags), "bad-inference")["message"]
    described = probe(describe(tmp_path), *flags, status=1)
    assert described.codes("error") == ["bad-inference"]
    assert (described.json["failed"], described.json["compared"]) == (1, 1)


def test_a_loop_in_tiling_stops_the_sweep():
    done = probe(None, "--attr", "fault=loops", status=1)
    assert done.codes("error") == ["hang"]
    assert done.json["failed"] == 1 and done.json["skipped"] > 10


def test_what_the_kernel_prints_is_shown():
    flags = ("--attr", "fault=print", "--dims", "s=17")
    assert "the length is 17\n" in probe(None, *flags).stderr
    assert "the length is 17\n" in run("op", "test", PROBE, "--dtype", "float", *flags).stdout


def test_timing_only_needs_no_memory_and_writes_a_trace(tmp_path):
    trace = tmp_path / "trace.json"
    # The second input would take 4 TB.
    flags = ("--input-shape", "x:100,1000;bias:1000000,1000000", "--timing-only", "--trace", trace)
    done = probe(None, *flags)
    assert done.codes() == []
    timeline = done.json["timeline"]
    assert timeline["basis"] == "modelled"
    assert timeline["bytes_read"] == timeline["bytes_written"] == 4 * 100 * 1000
    assert json.loads(trace.read_text())["traceEvents"]
    assert probe(None, *flags).json["timeline"] == timeline
    assert "--timing-only" in probe(None, *flags[:2], status=2).stderr


def test_a_trace_replaces_only_a_trace(tmp_path):
    path = describe(tmp_path)
    before = path.read_text()
    assert "not a trace" in probe(path, "--trace", path, status=2).stderr
    assert path.read_text() == before
    probe(path, "--trace", tmp_path / "absent" / "trace.json", status=2)


def test_files_give_inputs_and_expected_values(tmp_path):
    x = np.asfortranarray(np.arange(6, dtype=np.float32).reshape(2, 3))
    np.save(tmp_path / "x.npy", x)
    np.save(tmp_path / "right.npy", 2 * x.astype(np.float64))
    np.save(tmp_path / "wrong.npy", np.where(x < 4, 2 * x, x))
    np.save(tmp_path / "flat.npy", 2 * x.ravel())
    cases = [{"outputs": {"y": f"{name}.npy"}} for name in ("right", "wrong", "flat")]
    done = probe(describe(tmp_path, None, inputs={"x": "x.npy"}, sweeps=[], cases=cases), status=1)
    assert [case["status"] for case in done.json["cases"]] == ["passed", "failed", "failed"]
    message = "y[1, 1] is 8, but 4 was expected; 2 of 6 elements differ"
    assert found(done, "mismatch")["message"] == message
    assert "[2, 3]" in found(done, "wrong-shape")["message"]


def test_bfloat16_reaches_the_reference_as_float32(tmp_path):
    code = (
        "def reference(x, bias, scale):\n"
        "    assert x.dtype == 'float32' and not (x.view('uint32') & 0xFFFF).any()\n"
        "    return scale * x\n"
    )
    exact = {"bfloat16": {}}
    path = describe(tmp_path, code, dtypes=["bf16"], tolerance=exact, attributes={"scale": 0.3})
    assert probe(path, "--dims", "s=500").json["compared"] == 1
    assert probe(path, "--dims", "s=500", "--attr", "fault=unscaled", status=1).codes() == [
        "mismatch"
    ]


@pytest.mark.parametrize(
    ("flags", "said"),
    [
        (("--soc", "Ascend999"), "Ascend910B3"),
        (("--dtype", "int8"), "it takes float32, bfloat16"),
        (("--attr", "scal=1"), 'did you mean "scale"'),
        (("--attr", "scale=big"), "takes a number"),
        (("--attr", "scale"), "NAME=VALUE"),
        (("--input-shape", "x:-1"), "only sizes"),
        (("--input-shape", "bais:1"), 'did you mean "bias"'),
        (("--dims", "n=3"), 'no dim "n"'),
        (("--only", "case1"), "sweep1"),
        (("--timeout", "0"), "above 0"),
    ],
)
def test_bad_flags_are_refused(flags, said):
    assert said in probe(None, *flags, status=2).stderr


def test_a_missing_folder_or_compiler_is_bad_usage(tmp_path):
    assert run("op", "test", tmp_path / "absent", "--json", status=2).codes() == ["bad-file"]
    assert "no-such-c++" in probe(None, status=2, env={"CXX": "no-such-c++"}).stderr


def test_flags_may_come_from_a_chinese_keyboard(tmp_path):
    description = describe(tmp_path, cases=[{"inputs": {"x": "8"}}])
    (case,) = probe(description, "--only", " case１", "--attr", "scale＝ ３").json["cases"]
    assert (case["inputs"]["x"], case["attributes"]["scale"]) == ([8], "3")
