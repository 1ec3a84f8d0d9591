"""Shape rules written in Python."""

import gc
import itertools
import weakref

import numpy as np
import pytest

import shapewright as sw
from support import parse_model


def infer(rule, node="y = my.Op(x)", given="float[n, t, 4] x", sizes=None, **declared):
    registry = sw.Registry()
    ports = {"inputs": {"x": "T"}, "outputs": {"y": "T"}}
    registry.op("Op", domain="my", **{**ports, **declared})(rule)
    model = parse_model(f"g ({given}) => (y) {{ {node} }}", domains={"my": 1})
    return sw.load(model).infer(registry=registry, dims=sizes)


def stack_frames(op):
    batch, frames, width = op.shape(0, rank=3)
    factor = op.attribute("factor")
    op.require(frames % factor == 0, "the frames must fill whole groups")
    op.set_shape(0, [batch, frames // factor, width * factor])


def test_a_rule_gives_shapes_and_legal_sizes():
    result = infer(stack_frames, "y = my.Op<factor=3>(x)", attributes={"factor": 2})
    assert result.tensors["y"].dtype == "float32"
    assert result.compile().shapes({"n": 5, "t": 12}) == {"y": (5, 4, 12)}
    assert [legal.multiple_of for legal in result.legal_sizes] == [3]


def test_an_illegal_size_gets_the_rules_message():
    result = infer(stack_frames, attributes={"factor": 2}, sizes={"n": 1, "t": 7})
    assert [d.code for d in result.diagnostics] == ["illegal-size"]
    assert "whole groups" in result.diagnostics[0].message


def test_arithmetic_is_pythons():
    class Plain:
        min, max = min, max
        ceil_div = staticmethod(lambda a, b: -(-a // b))
        select = staticmethod(lambda holds, a, b: a if holds else b)

    def dims(op, n, t):
        tests = [n < t, n <= 2, t >= n, n != t, (n > 2) & (t == 3), (n == 1) | (t > 4)]
        plain = [2 + n * t, 20 - -n, (1 - t) // 3 + 9, (1 - t) % 3, 30 // n, 7 % t]
        others = [op.min(n, t), op.max(n, 3), op.ceil_div(t, 4)]
        return (*plain, *others, *(op.select(test, n, t + 9) for test in tests))

    program = infer(lambda op: op.set_shape(0, dims(op, *op.shape(0)[:2]))).compile()
    for n, t in itertools.product(range(1, 7), repeat=2):
        assert program.shapes({"n": n, "t": t})["y"] == dims(Plain, n, t)


def test_ports_attributes_and_values():
    seen = []

    def rule(op):
        seen.append([op.attribute(name) for name in "ifsIF"])
        seen.append((op.input_count, op.output_count, op.has_input(1), op.dtype(2)))
        op.set_shape(0, [*op.broadcast(op.values(2), [1]), op.data_dependent(int(op.shape(0)[2]))])
        op.set_dtype(0, "int8")
        op.set_shape(1, [])

    result = infer(
        rule,
        's = Shape(x)\n y = my.Op<i=7, F=[0.5]>(x, "", s)',
        attributes={"i": int, "f": 1.5, "s": "a", "I": [1, 2], "F": list[float]},
        outputs={"y": None, "z?": None},
        inputs={"x": "T", "mask?": None, "shapes...": "int64"},
    )
    assert seen == [[7, 1.5, "a", [1, 2], [0.5]], (3, 1, False, "int64")]
    assert result.tensors["y"].dtype == "int8"
    assert result.tensors["y"].shape[:3] == ["n", "t", 4]
    assert (result.symbols[-1].kind, result.symbols[-1].bound) == ("data", 4)


@pytest.mark.parametrize(
    ("declared", "words"),
    [
        ({"attributes": {"factor": int}}, "factor is missing"),
        ({"attributes": {"factor": 2}, "types": {"T": ["float16"]}}, "float32"),
        ({"attributes": {"factor": 2}, "given": "float[n] x"}, "rank"),
        ({"attributes": {"factor": 0}}, "zero"),
    ],
)
def test_a_faulty_node_is_a_diagnostic(declared, words):
    assert words in infer(stack_frames, **declared).diagnostics[0].message


def test_a_rule_cannot_swallow_its_end():
    def rule(op):
        try:
            op.shape(0, 9)
        except BaseException:
            op.set_shape(0, [1])

    assert not infer(rule).ok


def test_a_fault_in_the_rule_reaches_the_caller():
    with pytest.raises(KeyError):
        infer(lambda op: {}["absent"])


@pytest.mark.parametrize(
    ("rule", "words"),
    [
        (lambda op: op.shape(0), "set_shape"),
        (lambda op: min(op.shape(0)), "depends on the sizes"),
        (lambda op: range(op.shape(0)[0]), "not a fixed number"),
        (lambda op: op.shape(0)[0] * 0.5, "whole number"),
        (lambda op: op.require(1, "no"), "condition"),
        (lambda op: op.attribute("absent"), "absent"),
        (lambda op: op.shape(-1), "negative"),
    ],
)
def test_misuse(rule, words):
    with pytest.raises(sw.UsageError, match=words):
        infer(rule)


def test_nothing_of_a_rule_outlives_it():
    kept = []
    infer(lambda op: kept.extend([op, op.shape(0)[0]]))
    op, n = kept
    assert "ended" in repr(n)
    for use in (lambda: op.shape(0), lambda: n + 1, lambda: infer(lambda o: o.set_shape(0, [n]))):
        with pytest.raises(sw.UsageError, match="valid only"):
            use()


@pytest.mark.parametrize("declared", [{"outputs": {}}, {"attributes": {"a": {}}}, {"since": "1"}])
def test_a_bad_declaration(declared):
    with pytest.raises(sw.UsageError):
        infer(stack_frames, **declared)


def test_a_registry_in_a_cycle_is_collected():
    class Owner:
        def __init__(self):
            self.registry = sw.Registry()
            self.registry.op("Op", inputs={"x": "T"}, outputs={"y": "T"})(self.rule)

        def rule(self, op):
            op.require(np.True_, "always")

    owner = weakref.ref(Owner())
    gc.collect()
    assert owner() is None
