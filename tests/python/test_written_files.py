"""What Python writes never replaces what it was made from."""

import numpy as np
import pytest

import shapewright as sw
from support import EXAMPLE
from test_output_guard import contents, save_external


def test_results_remember_their_files(tmp_path):
    source = save_external(tmp_path / "m.onnx")
    traffic, latencies, weights = tmp_path / "t.csv", tmp_path / "l.csv", tmp_path / "weights"
    traffic.write_text("n\n1\n5\n")
    latencies.write_text("n,latency\n1,1\n5,2\n")
    before = contents(tmp_path)
    model = sw.load(source)
    tables = {"traffic": sw.read_traffic(traffic), "latencies": latencies}
    result = model.check("Ascend310P3", **tables)
    for write, inputs in [
        (result.save_html, [source, weights, traffic, latencies]),
        (model.plan(**tables).save, [source, weights, traffic, latencies]),
        (lambda path: model.save(path, result), [weights, traffic]),
        (lambda path: model.fix(path, "Ascend310P3"), [source, weights]),
    ]:
        for path in inputs:
            with pytest.raises(sw.UsageError, match="would replace"):
                write(path)
    assert contents(tmp_path) == before


def test_a_model_knows_its_files_from_another_working_directory(tmp_path, monkeypatch):
    save_external(tmp_path / "in" / "m.onnx")
    save_external(tmp_path / "other" / "m.onnx", weight=1.0)
    monkeypatch.chdir(tmp_path / "in")
    model = sw.load("m.onnx")
    monkeypatch.chdir(tmp_path / "other")
    for path in ("../in/weights", "new.onnx"):
        with pytest.raises(sw.UsageError, match="weights"):
            model.save(path, model.infer())


def test_a_model_is_not_saved_over_itself_with_fixed_sizes(tmp_path):
    path = tmp_path / "m.onnx"
    path.write_bytes(EXAMPLE.read_bytes())
    for model in (sw.load(path), sw.load(path.read_bytes())):
        with pytest.raises(sw.UsageError, match="name another file"):
            model.save(path, model.infer(dims={"batch": 4}))
    assert path.read_bytes() == EXAMPLE.read_bytes()


def test_a_model_from_bytes_takes_no_weights_that_it_finds(tmp_path):
    model = sw.load(save_external(tmp_path / "m.onnx").read_bytes())
    with pytest.raises(sw.UsageError, match="empty folder"):
        model.save(tmp_path / "new.onnx", model.infer())
    with pytest.raises(sw.UsageError, match="empty folder"):
        model.fix(tmp_path / "new.onnx", "Ascend310P3")
    (tmp_path / "empty").mkdir()
    notes = model.save(tmp_path / "empty" / "new.onnx", model.infer())
    assert [d.code for d in notes] == ["external-data"]
    with pytest.raises(sw.UsageError, match="would replace"):
        model.save(tmp_path / "weights", model.infer())


def test_pdist_keeps_the_file_that_its_input_maps(tmp_path):
    path = tmp_path / "x.npy"
    np.save(path, np.eye(4))
    with pytest.raises(sw.UsageError, match="would replace"):
        sw.pdist(np.asarray(np.load(path, mmap_mode="r"))[1:], out=path)
    np.testing.assert_array_equal(np.load(path), np.eye(4))
