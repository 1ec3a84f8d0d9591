"""`infer -o`, judged by the onnx package and ONNX Runtime."""

import shutil

import numpy as np
import onnx
import onnxruntime
import pytest
from onnx import TensorProto, helper

from support import EXAMPLE, infer, parse_model, run


@pytest.fixture
def annotate(tmp_path):
    def write(path, *flags, status=0):
        run("infer", path, "-o", tmp_path / "annotated.onnx", *flags, status=status)
        return onnx.load(tmp_path / "annotated.onnx", load_external_data=False)

    return write


def entries(model):
    return {v.name: v for v in [*model.graph.input, *model.graph.value_info, *model.graph.output]}


def dims(entry):
    shape = entry.type.tensor_type.shape
    return [d.dim_value if d.HasField("dim_value") else d.dim_param or None for d in shape.dim]


def without_types(model):
    bare = onnx.ModelProto.FromString(model.SerializeToString())
    del bare.graph.value_info[:]
    for entry in [*bare.graph.input, *bare.graph.output]:
        entry.ClearField("type")
    return bare


def test_every_node_output_gets_one_entry_and_nothing_else_changes(annotate):
    model = annotate(EXAMPLE)
    onnx.checker.check_model(model, full_check=True)
    outputs = [name for node in model.graph.node for name in node.output]
    assert sorted(v.name for v in [*model.graph.value_info, *model.graph.output]) == sorted(outputs)
    assert dims(entries(model)["scores"]) == ["batch", 16]
    assert "height" in dims(entries(model)["heatmap"])[2]
    assert without_types(model) == without_types(onnx.load(EXAMPLE))


def test_concrete_types_are_those_of_a_real_run(annotate):
    written = entries(annotate(EXAMPLE, "--dims", "batch=2,height=57,width=96"))
    probe = onnx.load(EXAMPLE)
    names = [name for node in probe.graph.node for name in node.output]
    del probe.graph.output[:]
    probe.graph.output.extend(onnx.ValueInfoProto(name=name) for name in names)
    session = onnxruntime.InferenceSession(probe.SerializeToString())
    arrays = session.run(names, {"image": np.ones((2, 3, 57, 96), np.float32)})
    for name, array in zip(names, arrays, strict=True):
        assert dims(written[name]) == list(array.shape), name
        elem_type = written[name].type.tensor_type.elem_type
        assert helper.tensor_dtype_to_np_dtype(elem_type) == array.dtype, name


def test_the_annotated_model_computes_the_same(annotate):
    feed = {"image": np.random.default_rng(0).random((1, 3, 64, 64), np.float32)}
    before = onnxruntime.InferenceSession(EXAMPLE).run(["heatmap"], feed)
    after = onnxruntime.InferenceSession(annotate(EXAMPLE).SerializeToString())
    np.testing.assert_allclose(after.run(["heatmap"], feed)[0], before[0], rtol=1e-5)


def test_a_stale_entry_is_replaced_and_keeps_its_notes(annotate, model_file):
    model = parse_model("g (float[n, 3] x) => (float[?, ?] y) { t = Relu(x) y = Neg(t) }")
    stale = helper.make_tensor_value_info(
        "t", TensorProto.INT8, [1, 7], "notes", ["DATA_BATCH", "DATA_FEATURE"]
    )
    stale.metadata_props.add(key="source", value="layer 1")
    model.graph.value_info.append(stale)
    (fresh,) = annotate(model_file(model), status=None).graph.value_info
    stale.type.tensor_type.elem_type = TensorProto.FLOAT
    stale.type.tensor_type.shape.dim[0].dim_param = "n"
    stale.type.tensor_type.shape.dim[1].dim_value = 3
    assert fresh == stale


def test_an_output_of_an_unknown_op_keeps_its_declaration(annotate, model_file):
    path = model_file("g (float[n] x) => (int32[rows, 5] y) { y = my.Op(x) }", domains={"my": 1})
    assert annotate(path, status=None).graph.output == onnx.load(path).graph.output


def test_sequences_subgraphs_functions_and_node_order_survive(annotate, model_file):
    path = model_file(
        """g (float[n] x, bool c) => (float[?] y, seq(float[?]) s) {
            s = SequenceConstruct(y)
            y = If(c) <then_branch = a () => (float[?] p) { p = local.F(x) },
                       else_branch = b () => (float[?] q) { q = Neg(x) }>
        }
        <domain: "local", opset_import: ["": 17]> F (a) => (b) { b = Relu(a) }""",
        domains={"local": 1},
    )
    original, model = onnx.load(path), annotate(path)
    assert without_types(model) == without_types(original)
    assert entries(model)["s"] == entries(original)["s"]
    assert dims(entries(model)["y"]) == ["n"]


def test_external_weights_need_not_be_there(annotate, tmp_path):
    path = tmp_path / "split.onnx"
    onnx.save(onnx.load(EXAMPLE), path, save_as_external_data=True, location="weights")
    (tmp_path / "weights").unlink()
    original = onnx.load(path, load_external_data=False)
    assert annotate(path).graph.initializer == original.graph.initializer


def test_writing_over_the_input_twice_changes_nothing_more(tmp_path):
    path = shutil.copy(EXAMPLE, tmp_path / "model.onnx")
    run("infer", path, "-o", path, status=0)
    once = path.read_bytes()
    assert once != EXAMPLE.read_bytes()
    again = infer(path, "-o", path, status=0)
    assert again.json["diagnostics"] == infer(EXAMPLE).json["diagnostics"]
    assert path.read_bytes() == once
    assert list(tmp_path.iterdir()) == [path]


def test_an_unwritable_path_is_reported(tmp_path):
    result = run("infer", EXAMPLE, "-o", tmp_path / "absent" / "out.onnx", status=2)
    assert "folder does not exist" in result.stderr


def test_shapes_that_rest_on_a_range_record_it(annotate, model_file, tmp_path):
    model = parse_model(
        "g (float[1, 1, n] x) => (y) { y = MaxPool<kernel_shape=[1], strides=[4]>(x) }"
    )
    helper.set_model_props(model, {"author": "me"})
    path = model_file(model)
    assert len(annotate(path).metadata_props) == 1
    source = path
    for bounds in ("1..4", "2..3"):
        written = annotate(source, "--range", f"n={bounds}")
        source = shutil.copy(tmp_path / "annotated.onnx", tmp_path / "narrowed.onnx")
        onnx.checker.check_model(written)
        recorded = {entry.key: entry.value for entry in written.metadata_props}
        assert recorded == {"author": "me", "shapewright.range.x.2": bounds}
    assert "beyond this model" in run("infer", source, "--dims", "n=9", status=2).stderr


@pytest.mark.parametrize(
    "flags", [["--dims", "n=4"], ["--range", "n=1..4"], ["--input-shape", "x:n,n"]]
)
def test_the_model_is_not_replaced_by_a_narrower_one(model_file, flags):
    path = model_file(parse_model("g (float[n, m] x) => (float[?, ?] y) { y = Relu(x) }"))
    before = path.read_bytes()
    for source in (path, "/dev/stdin"):
        done = run("infer", source, *flags, "-o", path, stdin=before, status=2)
        assert "name another file" in done.stderr
    assert path.read_bytes() == before
