"""What `fix` reads and writes: cuts, weights, and failures."""

import resource
import signal
import subprocess

import numpy as np
import onnx
import pytest

import test_mindir_files as mindir
from support import BINARY, parse_model, run, save_model
from test_fix import evaluate, fix

FEEDS = {"x": np.linspace(-1, 1, 128, dtype=np.float32).reshape(2, 64)}


def network():
    text = (
        "g (float[n, 64] x) => (float[n, 64] y) { a = MatMul(x, w)\n b = Gelu(a)\n y = Add(b, c) }"
    )
    weights = {"w": np.eye(64, dtype=np.float32)[::-1], "c": np.arange(64, dtype=np.float32)}
    return parse_model(text, opset=20, weights=weights)


@pytest.fixture
def source(tmp_path):
    """A model with external weights, and an empty folder `out` beside its own."""
    for folder in ("in", "out"):
        (tmp_path / folder).mkdir()
    path = tmp_path / "in" / "m.onnx"
    onnx.save(network(), path, save_as_external_data=True, location="weights", size_threshold=0)
    return path


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


@pytest.mark.parametrize(("folder", "files"), [("in", 1), ("out", 2)])
def test_external_weights_stay_valid(source, tmp_path, folder, files):
    target = tmp_path / folder / "new.onnx"
    for _ in range(2):
        assert len(fix(source, target).json["files"]) == files
    onnx.checker.check_model(target)
    np.testing.assert_allclose(
        evaluate(target, FEEDS)["y"], evaluate(source, FEEDS)["y"], atol=1e-5
    )
    assert len(contents(target.parent)) == {"in": 3, "out": 2}[folder]


def test_absent_weights_keep_their_place_and_are_reported(source, tmp_path):
    weights = (source.parent / "weights").rename(tmp_path / "weights")
    target = tmp_path / "out" / "new.onnx"
    assert "external-data" in fix(source, target).codes("warning")
    weights.rename(target.parent / "weights")
    np.testing.assert_allclose(
        evaluate(target, FEEDS)["y"], evaluate(network(), FEEDS)["y"], atol=1e-5
    )


@pytest.mark.parametrize("name", ["m.onnx", "weights", "link"])
def test_no_input_is_overwritten(source, name):
    (source.parent / "link").symlink_to(source)
    before = contents(source.parent)
    assert "would replace the input" in fix(source, source.parent / name, status=2).stderr
    assert contents(source.parent) == before


def test_a_failed_write_leaves_the_earlier_files(source, tmp_path):
    target = tmp_path / "out" / "new.onnx"
    fix(source, target, "--cut-at", "a")
    before = contents(target.parent)

    def fill_the_disk():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (4096, 4096))

    command = [BINARY, "fix", source, "--soc", "310P3", "-o", target]
    done = subprocess.run(command, preexec_fn=fill_the_disk, capture_output=True, check=False)
    assert done.returncode == 2
    assert contents(target.parent) == before


def test_a_cut_takes_off_post_processing_and_its_inputs(tmp_path):
    text = """g (float[n, 64] x, float limit) => (float[?] y) {
        a = Relu(x)  b = Neg(a)  y = vendor.Nms(a, b, limit) }"""
    source = save_model(parse_model(text, domains={"vendor": 1}), tmp_path / "m.onnx")
    target = tmp_path / "new.onnx"
    assert "Nms" in [u["op"] for u in fix(source, target, status=1).json["unfixed"]]
    fix(source, target, "--cut-at", "b", "--cut-at", "a")
    onnx.checker.check_model(target, full_check=True)
    outputs = evaluate(target, FEEDS)
    assert list(outputs) == ["b", "a"]
    np.testing.assert_array_equal(outputs["b"], -np.maximum(FEEDS["x"], 0))


def test_what_no_rewrite_touches_is_kept(tmp_path):
    model = network()
    model.doc_string = model.graph.doc_string = model.graph.node[0].doc_string = "about"
    model.graph.input[0].type.denotation = "IMAGE"
    model.graph.node[0].name = "product"
    model.graph.node[0].ClearField("domain")
    onnx.helper.set_model_props(model, {"labels": "cat,dog"})
    fix(save_model(model, tmp_path / "m.onnx"), tmp_path / "new.onnx")
    new = onnx.load(tmp_path / "new.onnx")
    assert (new.doc_string, new.metadata_props) == ("about", model.metadata_props)
    for field in ("name", "doc_string", "input", "output", "initializer"):
        assert getattr(new.graph, field) == getattr(model.graph, field)
    assert new.graph.node[0] == model.graph.node[0]


@pytest.mark.parametrize(
    ("flags", "status", "words"),
    [
        (["--cut-at", "nothing"], 2, "no node of the main graph makes"),
        (["--avoid", "Resize:smooth"], 2, "nearest, linear and cubic"),
        (["--avoid", "a:b:c"], 2, "OP:mode"),
        (["--dims", "m=1"], 2, "m"),
        (["--input-shape", "x:2,63"], None, "63"),
    ],
)
def test_bad_requests_write_nothing(source, tmp_path, flags, status, words):
    done = fix(source, tmp_path / "out" / "new.onnx", *flags, status=status)
    assert done.status != 0
    assert words in done.stdout
    assert not contents(tmp_path / "out")


def test_an_output_is_needed_and_a_slip_in_avoid_is_named(source, tmp_path):
    assert "-o OUT.onnx" in run("fix", source, "--soc", "310P3", status=2).stderr
    done = fix(source, tmp_path / "out" / "new.onnx", "--avoid", "Gelo")
    assert "did you mean Gelu?" in [d["hint"] for d in done.json["diagnostics"]]


def test_mindir_gets_advice_on_its_source_and_no_file(tmp_path):
    wide = mindir.field(1, 4) + mindir.field(2, onnx.TensorProto.INT64)
    main = mindir.field(1, mindir.field(1, "x") + mindir.field(2, "y") + mindir.field(4, "Abs"))
    main += mindir.field(5, mindir.field(1, "x") + mindir.field(2, wide))
    source = mindir.model(tmp_path, main + mindir.field(6, mindir.field(1, "y")))
    report = fix(source, tmp_path / "new.onnx").json
    assert [(u["op"], "mindspore.int32" in u["hint"]) for u in report["unfixed"]] == [("Abs", True)]
    assert list(contents(tmp_path)) == [source.name]
