"""`op new`. The tutorial's test runs what it writes."""

import json
import re

import pytest

from support import run


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.mark.parametrize(
    ("name", "op", "entry"),
    [
        ("my_add", "MyAdd", "my_add"),
        ("Conv2DCustom", "Conv2DCustom", "conv2_d_custom"),
        ("RMSThing", "RMSThing", "rms_thing"),
        ("my_operator_2", "MyOperator2", "my_operator2"),
    ],
)
def test_every_file_takes_the_name(tmp_path, name, op, entry):
    result = run("op", "new", name, "--json", cwd=tmp_path, status=0).json
    folder = tmp_path / name
    assert (result["op"], result["diagnostics"]) == (op, [])
    assert set(contents(folder)) == {folder / file for file in result["files"]}
    assert f"OP_ADD({op});" in (folder / "op_host" / f"{entry}.cpp").read_text()
    assert re.search(rf"void {entry}\(", (folder / "op_kernel" / f"{entry}.cpp").read_text())
    assert json.loads((folder / f"{entry}.json").read_text())[0]["op"] == op
    plugin = folder / "framework" / "onnx_plugin" / f"{entry}_plugin.cc"
    assert f'REGISTER_CUSTOM_OP("{op}")' in plugin.read_text()


@pytest.mark.parametrize(
    "name", ["", "2x", "a-b", "../up", "加法", "class", "Float", "main", "input"]
)
def test_names_that_would_not_compile_are_refused(tmp_path, name):
    run("op", "new", name, cwd=tmp_path, status=2)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("name", ["add", "MatMulV2", "reshape", "pdist"])
def test_a_clash_with_cann_is_a_warning(tmp_path, name):
    assert run("op", "new", name, "--json", cwd=tmp_path, status=0).codes() == ["name-clash"]


def test_nothing_is_overwritten(tmp_path):
    run("op", "new", "first", "-o", tmp_path, status=0)
    before = contents(tmp_path)
    for place in (tmp_path, tmp_path / "reference.py", tmp_path / "reference.py" / "inside"):
        run("op", "new", "second", "-o", place, status=2)
    assert contents(tmp_path) == before
