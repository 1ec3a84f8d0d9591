"""--ops: an Ascend C operator's InferShape as a plug-in."""

import itertools
import random

import numpy as np
import pytest

from formula import evaluate
from support import ROOT, check, infer, run

OPS = ("--ops", ROOT / "tests" / "data" / "shape_ops")
B3 = "Ascend910B3"


def graph(inputs, body, output="float"):
    return f"g ({inputs}) => ({output}[] y) {{ {body} }}"


def diagnostic(result, code):
    (found,) = [d for d in result.json["diagnostics"] if d["code"] == code]
    return found


def symbol(result, name):
    return next(s for s in result.json["symbols"] if s["name"] == name)


def sizes_to_try(names):
    yield from itertools.product(range(5), repeat=len(names))
    rng = random.Random(1)
    for _ in range(300):
        pool = [1, 5999, 6000, 6001, *(rng.randrange(rng.choice([30, 9000])) for _ in range(3))]
        yield [rng.choice(pool) for _ in names]


def blend(a, b, c):
    return [b if a == 1 else a, c] if a == b or 1 in (a, b) else None


# Inputs, nodes, and the shape of y in plain Python: None where the operator refuses.
CASES = {
    "polynomial": ("float[a, b] x", "y = Pairs(x)", lambda a, b: [a * (a - 1) // 2]),
    "broadcast": ("float[a, c] x, float[b, 1] w", "y = HalfBlend(x, w)", blend),
    "against_a_number": (
        "float[a, b] x, float[768, b] w",
        "y = HalfBlend(x, w)",
        lambda a, b: blend(a, 768, b),
    ),
    "default_attributes": (
        "float[a, b, 80] x",
        "y = StackFrames(x)",
        lambda a, b: [a, b // 2, 160] if b % 2 == 0 and b <= 6000 else None,
    ),
    "attributes_and_optional_input": (
        "float[1, a, b] x, float[c] w",
        "y = StackFrames<pad=1, factor=7>(x, w)",
        lambda a, b, c: [1, -(-a // 7), 7 * b] if b == c and a <= 6000 else None,
    ),
    "dynamic_input": (
        "float[a, b] x, float[3, c] w",
        "y = JoinRows(x, w, x)",
        lambda a, b, c: [2 * a + 3, b] if b == c else None,
    ),
    "formulas_in": (
        "float[a, 4] x, float[b, 4] w",
        "s = Concat<axis=0>(x, w, x) y = RowPairs(s)",
        lambda a, b: [(2 * a + b) * (2 * a + b - 1) // 2],
    ),
    "constant_values": (
        "float[a, b] x",
        "t = Constant<value=int64[2] {3, 5}>() y = Repeat(x, t)",
        lambda a, b: [3 * a, 5 * b],
    ),
    "symbolic_values": (
        "float[a, 2] x, float[b, c] w",
        "t = Shape(w) y = Repeat(x, t)",
        lambda a, b, c: [a * b, 2 * c],
    ),
}


@pytest.mark.parametrize("case", CASES)
def test_formulas_and_requirements_match_a_python_model(model_file, case):
    inputs, body, expected = CASES[case]
    names = "abc"[: expected.__code__.co_argcount]
    ranges = ",".join(f"{name}=0.." for name in names)
    result = infer(model_file(graph(inputs, body)), *OPS, "--range", ranges, status=0)
    assert result.codes() == ["declared-shapes"]
    assert result.json["tensors"]["y"]["dtype"] == "float32"
    for values in sizes_to_try(names):
        sizes = dict(zip(names, values, strict=True))
        is_legal = all(evaluate(c["expr"], sizes) for c in result.json["constraints"])
        shape = [evaluate(dim, sizes) for dim in result.shape("y")] if is_legal else None
        assert shape == expected(**sizes), sizes


def test_fixed_shapes_get_the_exact_answer(model_file):
    result = infer(model_file(graph("float[100, 3] x", "y = Awkward<kind=0>(x)")), *OPS, status=0)
    assert result.shape("y") == [128, 3]
    assert result.codes() == []


def test_a_refusal_quotes_the_operator_and_offers_sizes(model_file):
    path = model_file(graph("float[1, t, 8] x", "y = StackFrames<factor=4>(x)"))
    error = diagnostic(check(path, *OPS, "--dims", "t=10", soc=B3, status=1), "illegal-size")
    assert "cannot stack 10 frames" in error["message"]
    assert error["hint"] == "try t=8 or t=12"


def test_a_node_that_fails_at_every_size(model_file):
    result = infer(model_file(graph("float[n, 2, 3] x", "y = Pairs(x)")), *OPS, status=1)
    assert "x must be a matrix, but has rank 3" in diagnostic(result, "illegal-size")["message"]


def test_a_requirement_that_the_formulas_rule_out(model_file):
    body = "odd = Concat<axis=1>(x, x, w) y = StackFrames(odd)"
    result = infer(model_file(graph("float[1, t, 8] x, float[1, 1, 8] w", body)), *OPS, status=1)
    assert "(t % factor) == 0" in diagnostic(result, "illegal-size")["message"]


def test_a_data_dependent_dim_is_bounded_by_the_range(model_file):
    path = model_file(graph("float[a, b] x", "y, mask = Hits(x)", "int64"))
    for flags, bound in [((), 35), (("--dims", "a=2,b=3"), 6)]:
        result = infer(path, *OPS, *flags, status=0)
        count, width = result.shape("y")
        assert width == 2
        assert evaluate(symbol(result, count)["bound"], {"a": 5, "b": 7}) == bound
        assert result.json["tensors"]["mask"]["dtype"] == "bool"


def test_values_that_only_a_run_has_give_data_dependent_dims(model_file):
    result = infer(model_file(graph("float[2] x, int64[1] t", "y = Repeat(x, t)")), *OPS, status=0)
    assert symbol(result, result.shape("y")[0])["kind"] == "data"


def awkward(model_file, kind):
    return model_file(graph("float[n, 2] x", f"y = Awkward<kind={kind}>(x)"))


def test_a_dim_without_a_formula_is_unknown(model_file):
    result = infer(awkward(model_file, 0), *OPS, status=0)
    assert result.shape("y") == [None, 2]
    assert "no formula for dim 0" in result.json["tensors"]["y"]["reason"]
    assert result.codes("warning") == ["unfitted-shape"]


@pytest.mark.parametrize(("kind", "n", "shape"), [(3, 1, [2]), (4, 3000, [3008, 2])])
def test_without_a_rule_only_fixed_sizes_have_shapes(model_file, kind, n, shape):
    path = awkward(model_file, kind)
    result = infer(path, *OPS, status=0)
    assert (result.shape("y"), result.json["tensors"]["y"]["dtype"]) == (None, "float32")
    assert str(OPS[1] / "op_test.json") in diagnostic(result, "unfitted-shape")["hint"]
    fixed = infer(path, *OPS, "--dims", f"n={n}", status=0)
    assert (fixed.shape("y"), fixed.codes()) == (shape, ["unfitted-requirement"])


def test_without_a_rule_each_gear_gets_its_shapes_and_memory(model_file):
    path = awkward(model_file, 4)
    geared = check(path, *OPS, "--dynamic-batch-size", "8,3000,4000", soc=B3, status=0).json
    shapes = [gear["outputs"][0]["shape"] for gear in geared["gear_outputs"]]
    assert shapes == [[8, 2], [3008, 2], [4000, 2]]
    memory = run("memory", path, *OPS, "--gears", "n=8;n=3000", "--json", status=0)
    alone = run("memory", path, *OPS, "--dims", "n=3000", "--json", status=0)
    assert memory.json["arena"] == alone.json["arena"] >= 3008 * 2 * 4
    assert "unknown-size" not in memory.codes()


@pytest.mark.parametrize(("kind", "said"), [(1, "x [3, 2]"), (5, "InferShape makes it [2, 2]")])
def test_a_rule_that_is_plainly_wrong_gives_no_formula(model_file, kind, said):
    result = infer(awkward(model_file, kind), *OPS, status=1)
    assert result.shape("y") is None
    assert said in diagnostic(result, "wrong-shape-rule")["message"]


def test_a_rule_is_held_to_infer_shape_at_every_size_that_is_named(model_file, tmp_path):
    path = awkward(model_file, 6)
    (tmp_path / "traffic.csv").write_text("n\n8\n3000\n4000\n")
    traffic = ("--columns", "n", "-k", "3")
    gears = ("--gears", "n=8;n=3000;n=4000")
    assert infer(path, *OPS, "--dims", "n=2999", status=0).shape("y") == [2999, 2]
    for words in [
        ("infer", path, "--dims", "n=3000"),
        ("check", path, "--soc", B3, "--dynamic-batch-size", "8,3000,4000"),
        ("gears", tmp_path / "traffic.csv", "--model", path, *traffic),
        ("memory", path, *gears),
        ("plan", path, "-o", tmp_path / "model.plan", *gears),
    ]:
        message = diagnostic(run(*words, *OPS, "--json", status=1), "wrong-shape-rule")["message"]
        assert "[3000, 2], but InferShape makes it [3008, 2]" in message


def test_a_crash_at_a_fixed_size_is_an_error(model_file):
    result = infer(model_file(graph("float[40, 2] x", "y = Awkward<kind=2>(x)")), *OPS, status=1)
    assert result.codes("error") == ["crash"]


@pytest.mark.parametrize(
    ("body", "problem"),
    [
        ("y = Awkward(x)", "attribute kind is missing"),
        ("y = Awkward<kind=1.5>(x)", "attribute kind has the wrong type"),
        ("y = HalfBlend(x)", "input y is missing"),
        ("y = Pairs(x, x)", "it has 2 inputs"),
        ("y, z = Pairs(x)", "it has 2 outputs"),
    ],
)
def test_a_node_that_does_not_fit_the_definition(model_file, body, problem):
    result = check(model_file(graph("float[4, 2] x", body)), *OPS, soc=B3, status=1)
    assert problem in diagnostic(result, "invalid-node")["message"]


def test_attributes_that_the_operator_does_not_declare(model_file):
    def with_attribute(name):
        body = f"y = StackFrames<{name}=4>(x)"
        return infer(model_file(graph("float[1, 8, 1] x", body)), *OPS, status=0)

    misspelt = with_attribute("facter")
    assert (misspelt.shape("y"), misspelt.codes()) == ([1, 4, 2], ["ignored-attribute"])
    # The plug-in reads this one, and what it does with it is not known.
    renamed = with_attribute("stride")
    assert (renamed.shape("y"), renamed.codes()) == (None, ["unfitted-shape"])


def test_nodes_that_ask_the_same_share_the_work(model_file, tmp_path):
    def calls(count):
        inputs = ", ".join(f"float[n{k}, m{k}] x{k}" for k in range(count))
        body = " ".join(f"y{k or ''} = Pairs(x{k})" for k in range(count))
        log = tmp_path / f"calls{count}"
        path = model_file(graph(inputs, body))
        run("infer", path, *OPS, status=0, env={"PAIRS_CALLS": str(log)})
        return log.stat().st_size

    assert calls(30) == calls(1) > 0


def test_placement_and_the_package(model_file):
    path = model_file(graph("float[n, 8] x", "y = Pairs<p=1.0>(x)"))
    result = check(path, *OPS, status=0)
    (node,) = result.json["placement"]
    assert (node["engine"], node["kernel"]) == ("ai_core", "RowPairs")
    assert result.codes("warning") == []
    assert "needs-op-package" in result.codes("note")
    assert "package" in result.json["checklist"][0]["detail"]
    text = run("check", path, "--soc", B3, *OPS, status=0).stdout
    assert "Install the custom operator package, then convert with" in text


@pytest.mark.parametrize(
    ("dtype", "soc", "mode", "engine", "reason"),
    [
        ("float", B3, "force_fp16", "ai_core", "in float16, from float32"),
        ("float16", B3, "must_keep_origin_dtype", "ai_core", "in float16"),
        ("float", B3, "must_keep_origin_dtype", "unsupported", "forbids float16"),
        ("int32", B3, "force_fp16", "unsupported", "takes float16, not int32"),
        ("float16", "Ascend310P3", "force_fp16", "unsupported", "no AddConfig for ascend310p"),
    ],
)
def test_placement_by_chip_and_dtype(model_file, dtype, soc, mode, engine, reason):
    path = model_file(graph(f"{dtype}[2, 8] x", "y = HalfBlend(x, x)", dtype))
    result = check(path, *OPS, "--precision-mode", mode, soc=soc)
    (node,) = result.json["placement"]
    assert node["engine"] == engine
    assert reason in node["reason"]
    assert result.codes("error") == ([] if engine == "ai_core" else ["unsupported-op"])


def test_a_constant_beyond_float16(model_file):
    weights = {"w": np.full((1, 1), 1e9, np.float32)}
    path = model_file(graph("float[2, 8] x", "y = HalfBlend(x, w)"), weights=weights)
    assert "only a float16 kernel" in diagnostic(check(path, *OPS, soc=B3), "fp16-overflow")["hint"]


@pytest.mark.parametrize(
    ("body", "opset", "message"),
    [
        ("y = JoinRows(x)", 17, "has no ONNX plug-in for JoinRows"),
        ("y = Pairs(x)", 18, 'does not list "ai.onnx::18::Pairs"'),
        ("y = RowPairs(x)", 17, 'does not list "ai.onnx::17::RowPairs"'),
    ],
)
def test_a_node_that_no_plugin_maps(model_file, body, opset, message):
    result = check(model_file(graph("float[4, 8] x", body), opset=opset), *OPS, soc=B3, status=0)
    assert message in diagnostic(result, "missing-plugin")["message"]
    assert result.json["placement"][0]["confidence"] == "low"


def test_names_that_the_plugin_computes(model_file):
    path = model_file(graph("float[4, 8] x", "y, mask = FindHits(x)", "int64"))
    result = check(path, *OPS, soc=B3, status=0)
    assert result.json["placement"][0]["kernel"] == "Hits"
    assert "missing-plugin" not in result.codes()
    assert "ai.onnx::17::FindHits" in diagnostic(result, "computed-opset")["message"]


def test_the_plugin_is_found_from_the_host_folder(model_file):
    path = model_file(graph("float[4, 8] x", "y = Pairs(x)"))
    assert infer(path, "--ops", OPS[1] / "op_host", status=0).shape("y") == [6]


@pytest.mark.parametrize("domain", ["com.example", "org.other"])
def test_any_domain(model_file, domain):
    path = model_file(graph("float[4, 8] x", f"y = {domain}.Pairs(x)"), domains={domain: 1})
    assert infer(path, *OPS, status=0).shape("y") == [6]
    assert ("missing-plugin" in check(path, *OPS).codes()) == (domain != "com.example")


def test_a_standard_operator_keeps_its_meaning(model_file):
    result = infer(model_file(graph("float[2, 3] x", "y = Concat<axis=1>(x, x)")), *OPS, status=0)
    assert (result.shape("y"), result.codes()) == ([2, 6], ["unused-ops"])


def test_without_the_flag_the_hints_name_it(model_file):
    result = check(model_file(graph("float[4, 8] x", "y = Pairs(x)")), status=1)
    for code in ("unknown-op", "unsupported-op"):
        assert "--ops" in diagnostic(result, code)["hint"]


def test_the_other_commands(model_file, tmp_path):
    path = model_file(graph("float[n, 8] x", "y = Pairs(x)"))
    memory = run("memory", path, *OPS, "--dims", "n=1000", "--json", status=0)
    assert memory.json["arena"] >= 1000 * 999 // 2 * 2
    padding = run("padding", path, *OPS, "--pad", "n", "--json", status=0)
    assert padding.json["outputs"]["y"]["verdict"] == "unknown"
    run("fix", path, *OPS, "--soc", B3, "-o", tmp_path / "fixed.onnx", status=0)
    (tmp_path / "traffic.csv").write_text("n\n3\n9\n9\n40\n")
    geared = check(path, *OPS, "--traffic", tmp_path / "traffic.csv", "--columns", "n", "-k", "2")
    assert geared.json["gear_outputs"][-1]["outputs"][0]["shape"] == [780]


def test_folders_that_cannot_be_used(model_file, tmp_path):
    path = model_file(graph("float[4, 8] x", "y = Relu(x)"))
    folder = tmp_path / "broken"
    assert "broken" in run("infer", path, "--ops", folder, status=2).stderr
    (folder / "op_host").mkdir(parents=True)
    (folder / "op_host" / "a.cpp").write_text("\nint a = nonsense;\n")
    error = run("infer", path, "--ops", folder, status=2).stderr
    assert "does not build" in error and "a.cpp:2" in error and "nonsense" in error
