"""ops=: shapes from an Ascend C operator's InferShape."""

from concurrent.futures import ThreadPoolExecutor

import pytest

import shapewright as sw
from support import ROOT, infer, parse_model, save_model

OPS = ROOT / "tests" / "data" / "shape_ops"
PAIRS = parse_model("g (float[n, 8] x) => (y) { y = Pairs(x) }")


def test_it_gives_what_the_command_gives(tmp_path):
    path = save_model(PAIRS, tmp_path / "pairs.onnx")
    assert sw.load(path).infer(ops=OPS).to_dict() == infer(path, "--ops", OPS).json
    checked = sw.load(path).check(soc="Ascend910B3", ops=[str(OPS)]).to_dict()
    assert checked["placement"][0]["engine"] == "ai_core"


def test_it_adds_to_a_registry_without_changing_it():
    registry = sw.Registry()

    @registry.op("Twice", inputs={"x": "T"}, outputs={"y": "T"})
    def twice(op):
        op.set_shape(0, [2 * op.shape(0)[0]])

    model = sw.load(parse_model("g (float[5, 8] x) => (y) { p = Pairs(x) y = Twice(p) }"))
    assert model.infer(registry=registry, ops=OPS).to_dict()["tensors"]["y"]["shape"] == [20]
    assert model.infer(registry=registry).to_dict()["tensors"]["p"]["shape"] is None


def test_threads():
    model = sw.load(PAIRS)

    def pairs(n):
        return model.infer(ops=OPS, dims={"n": n}).to_dict()["tensors"]["y"]["shape"]

    with ThreadPoolExecutor(3) as pool:
        assert list(pool.map(pairs, [3, 4, 5])) == [[3], [6], [10]]


def test_bad_folders(tmp_path):
    with pytest.raises(sw.FileError):
        sw.load(PAIRS).infer(ops=tmp_path)
    with pytest.raises(TypeError, match="ops"):
        sw.load(PAIRS).infer(ops=3)
