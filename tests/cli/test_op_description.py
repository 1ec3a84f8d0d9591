"""op_test.json, and the NumPy reference that it names."""

import json
import sys

import numpy as np
import pytest

from op_test_support import describe, found, probe, shapes


def test_dims_keep_their_limits_and_their_formulas(tmp_path):
    path = describe(
        tmp_path,
        inputs={"x": "batch...,n,2*m", "bias": ["m"]},
        outputs={"y": "batch...,n,m+m"},
        dims={"batch": {"min_rank": 0, "max_rank": 2, "max": 3}, "n": [1, 5],
              "m": {"min": 5, "max": 70, "multiple_of": 4}},
    )  # fmt: skip
    done = probe(path)
    assert done.json["compared"] == done.json["passed"] > 10
    assert {len(x) for x in shapes(done)} == {2, 3, 4}
    assert {x[-2] for x in shapes(done)} == {1, 5}
    assert [x[-1] for x in shapes(done)] == [2 * m for (m,) in shapes(done, "bias")]
    sizes = {m for (m,) in shapes(done, "bias")}
    assert {8, 68} <= sizes <= set(range(8, 69, 4))
    assert all(size <= 3 for x in shapes(done) for size in x[:-2])


def test_inputs_that_broadcast_always_fit_together(tmp_path):
    both = {"shape": "s...", "broadcast": True}
    done = probe(describe(tmp_path, inputs={"x": both, "bias": both}, dims={"s": {"max": 5}}))
    pairs = list(zip(shapes(done), shapes(done, "bias"), strict=True))
    wholes = [list(np.broadcast_shapes(tuple(x), tuple(bias))) for x, bias in pairs]
    assert any(x == [] for x, _ in pairs) and any(bias == [] for _, bias in pairs)
    assert any(whole not in pair for whole, pair in zip(wholes, pairs, strict=True))


def test_the_reference_gets_values_and_attributes(tmp_path):
    code = "def twice(x, bias, *, scale, axes, tag):\n    print(x, bias, scale, axes, tag)\n"
    path = describe(
        tmp_path,
        code + "    return x * scale\n",
        reference={"function": "reference.py:twice", "arguments": {"tag": "t"}},
        inputs={"x": {"shape": "3", "values": [1, "-inf"]}, "bias": None},
        attributes={"scale": [0.5, "inf"], "axes": [[0], [1, -1]]},
    )
    assert [case["printed"] for case in probe(path).json["cases"]] == [
        f"[  1. -inf   1.] None {scale} {axes} t\n"
        for axes in ([0], [1, -1])
        for scale in (0.5, "inf")
    ]
    assert sorted(file.name for file in tmp_path.iterdir()) == ["described.json", "reference.py"]


def test_flags_choose_among_the_sweeps(tmp_path):
    loose = {"attributes": {"fault": "unscaled"}, "tolerance": {"float32": {"absolute": 1}}}
    path = describe(tmp_path, sweeps=[{"attributes": {"scale": [3, 4]}}, loose])
    (case,) = probe(path, "--dims", "s=9").json["cases"]
    assert case["attributes"] == {"fault": "none", "scale": "3", "axes": "[]"}
    probe(path, "--dims", "s=9", "--attr", "fault=unscaled")
    probe(path, "--dims", "s=9", "--attr", "fault=unscaled", "--only", "sweep1", status=1)


@pytest.mark.parametrize(
    ("body", "line", "said"),
    [
        ("return 1 // 0", ":3", "ZeroDivisionError"),
        ("pass", "", "returned None"),
        ("return x, x", "", "2 arrays for 1 outputs"),
        ("os._exit(0)", "", "ended Python"),
        ("time.sleep(60)", "", "did not return"),
    ],
)
def test_a_failing_reference_fails_the_case(tmp_path, body, line, said):
    path = describe(tmp_path, f"import os, time\ndef reference(x, bias):\n    {body}\n")
    failure = found(probe(path, "--dims", "s=3", "--timeout", 1, status=1), "reference-failed")
    assert failure["node"] == f"{tmp_path / 'reference.py'}{line}"
    assert said in failure["message"]


@pytest.mark.parametrize(
    ("code", "said"),
    [("\ndef reference(:\n", "reference.py:2"), ("def other(): pass\n", "no function reference")],
)
def test_a_reference_that_cannot_be_loaded_is_a_bad_file(tmp_path, code, said):
    assert said in probe(describe(tmp_path, code), status=2).stderr


def test_an_interpreter_without_numpy_is_named(tmp_path):
    bare = tmp_path / "bare"
    bare.write_text(f'#!/bin/sh\nexec "{sys.executable}" -S -E "$@"\n')
    bare.chmod(0o755)
    done = probe(describe(tmp_path), status=2, env={"SHAPEWRIGHT_PYTHON": str(bare)})
    assert f"{bare} (ModuleNotFoundError: No module named 'numpy')" in done.stderr


@pytest.mark.parametrize("encoding", ["utf-16", "gb18030"])
def test_the_description_may_come_from_windows_as_utf8(tmp_path, encoding):
    np.save(tmp_path / "输入.npy", np.ones((2, 5), np.float32))
    path = tmp_path / "described.json"
    text = '{\r\n// 注释\r\n"inputs": {"x": "输入.npy"}\r\n}\r\n'
    path.write_bytes(text.encode(encoding))
    assert "save it as UTF-8" in probe(path, status=2).stderr
    path.write_bytes(text.encode("utf-8-sig"))
    assert shapes(probe(path)) == [[2, 5]]


@pytest.mark.parametrize(
    ("description", "said"),
    [
        ("", "is not JSON"),
        ('{\n"dims": {},\n}', "line 3"),
        ('{"dims": {}, "dims": {}}', '"dims" twice'),
        ("[" * 5000, "nested too deeply"),
        ([], "expected an object"),
        ({"input": {}}, 'did you mean "inputs"'),
        ({"cases": [{"inputs": {"x": {"shap": "3"}}}]}, 'cases[0].inputs.x: unknown key "shap"'),
        ({"inputs": {"bais": "3"}}, 'did you mean "bias"'),
        ({"inputs": {"x": "n,-1"}}, '"-1" is not a size'),
        ({"inputs": {"x": "n...,n"}}, "with dots and without"),
        ({"inputs": {"x": None}}, "x is required"),
        ({"inputs": {"x": "absent.npy"}}, "there is no file"),
        ({"inputs": {"x": {"range": [2, 1]}}}, "lower one first"),
        ({"outputs": {"y": "k"}}, "no input's shape gives"),
        ({"dims": {"n": 3}}, 'no dim "n"'),
        ({"dims": {"s": {"min": 1, "max": 3, "multiple_of": 4}}}, "no size meets"),
        ({"attributes": {"axes": [0.5]}}, "takes a list of whole numbers"),
        ({"tolerance": {"relative": 1}}, "under a dtype"),
        ({"reference": "shapewright.pdsit"}, 'did you mean "shapewright.pdist"'),
        ({"sweeps": []}, "no sweep and no case"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_bad_description_says_what_and_where(tmp_path, description, said):
    path = tmp_path / "described.json"
    path.write_text(description if isinstance(description, str) else json.dumps(description))
    assert said in probe(path, status=2).stderr
