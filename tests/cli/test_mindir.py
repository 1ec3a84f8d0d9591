"""MindSpore's own exports, against what MindSpore computed for them (tests/data/mindir)."""

import html
import json
import re
from pathlib import Path

import pytest

from formula import evaluate
from support import ROOT, check, infer, run

DATA = ROOT / "tests" / "data" / "mindir"
RECORDS = {path.stem: json.loads(path.read_text()) for path in sorted(DATA.glob("*.json"))}
COMPLETE = [name for name in RECORDS if name != "ruleless"]


def dynamic(name: str) -> list[object]:
    """The file, and the flag that names its dims as the record does."""
    shapes = (f"{key}:{','.join(map(str, dims))}" for key, dims in RECORDS[name]["inputs"].items())
    return [DATA / f"{name}_dynamic.mindir", "--input-shape", ";".join(shapes)]


def dims_flag(dims: dict[str, int]) -> list[str]:
    return ["--dims", ",".join(f"{symbol}={size}" for symbol, size in dims.items())]


def outputs_of(report: dict) -> list[list]:
    tensors = (report["tensors"][output["name"]] for output in report["outputs"])
    return [[tensor["dtype"], tensor["shape"]] for tensor in tensors]


def verdicts(name: str, symbol: str) -> list[str]:
    report = run("padding", *dynamic(name), "--pad", symbol, "--json", status=0).json
    order = infer(*dynamic(name)).json["outputs"]
    return [report["outputs"][output["name"]]["verdict"] for output in order]


@pytest.mark.parametrize("name", [n for n in COMPLETE if (DATA / f"{n}_static.mindir").exists()])
def test_a_static_export_needs_no_stored_shape(name: str) -> None:
    result = infer(DATA / f"{name}_static.mindir", status=0)
    assert result.codes() == []
    assert outputs_of(result.json) == RECORDS[name]["runs"][0]["outputs"]


@pytest.mark.parametrize("name", COMPLETE)
def test_a_dynamic_export_has_the_shapes_that_mindspore_computes(name: str) -> None:
    general = infer(*dynamic(name), status=0)
    assert general.codes("warning") == []
    for tensor in general.json["tensors"].values():
        assert tensor["shape"] is not None and None not in tensor["shape"]
    for measured in RECORDS[name]["runs"]:
        at = measured["dims"]
        formulas = [
            [dtype, [evaluate(dim, at) for dim in shape]]
            for dtype, shape in outputs_of(general.json)
        ]
        assert formulas == measured["outputs"]
        assert outputs_of(infer(*dynamic(name), *dims_flag(at), status=0).json) == formulas


def test_an_illegal_size_is_blamed_on_the_mindspore_operator() -> None:
    result = infer(*dynamic("unet"), "--dims", "n=1,h=7,w=8", status=1)
    (error,) = (d for d in result.json["diagnostics"] if d["severity"] == "error")
    assert (error["code"], error["node"]) == ("illegal-size", "Default/Concat-op0")


def test_an_operator_without_a_rule_says_that_it_uses_the_stored_shape() -> None:
    result = infer(*dynamic("ruleless"), status=0)
    assert outputs_of(result.json) == RECORDS["ruleless"]["runs"][0]["outputs"]
    (warning,) = result.json["diagnostics"]
    assert (warning["code"], warning["node"]) == ("stored-shape", "Default/Diag-op0")
    checked = check(*dynamic("ruleless")).json
    assert {item["name"]: item["status"] for item in checked["checklist"]}["fallback"] != "ok"
    placed = {p["op"]: p["engine"] for p in checked["placement"]}
    assert placed["Diag"] == "unknown"


@pytest.mark.parametrize("name", RECORDS)
def test_no_output_that_padding_changes_is_called_exact(name: str) -> None:
    for symbol, survivors in RECORDS[name]["survives_padding"].items():
        for verdict, survives in zip(verdicts(name, symbol), survivors, strict=True):
            assert survives or verdict != "exact", symbol


def test_padding_is_followed_through_masks_and_pools() -> None:
    assert verdicts("transformer", "s") == ["exact", "exact"]
    assert verdicts("encoder", "s") == ["leaks"]
    assert verdicts("resnet", "n") == ["exact"]
    assert verdicts("resnet", "h") == ["leaks"]


def test_check_places_each_mindspore_operator_once() -> None:
    result = check(DATA / "resnet_static.mindir", status=0)
    placement = result.json["placement"]
    assert result.json["atc"] is None
    assert result.codes() == ["inferred-placement"]
    assert len({p["node"] for p in placement}) == len(placement)
    assert [p["engine"] for p in placement if p["op"] == "Conv2D"] == ["ai_core"] * 4
    assert {p["op"] for p in placement} == {
        *("Conv2D", "BatchNorm", "ReLU", "MaxPool", "InplaceAddExt", "ReduceMean"),
        *("Flatten", "MatMul", "BiasAdd"),
    }
    assert "high" not in {p["confidence"] for p in placement if p["engine"] == "ai_core"}


def test_no_finding_about_the_onnx_parser_applies() -> None:
    result = check(DATA / "transformer_static.mindir", status=0)
    assert {p["op"]: p["engine"] for p in result.json["placement"]}["GeLU"] == "ai_core"
    assert not {"unsupported-op", "unsupported-opset", "newer-opset"} & set(result.codes())


def test_the_lite_config_has_the_sizes_gears_and_precision(tmp_path: Path) -> None:
    def page(*flags: object) -> str:
        check(*flags, "--html", tmp_path / "report.html", status=0)
        return html.unescape(re.sub("<[^>]*>", "", (tmp_path / "report.html").read_text()))

    fixed = page(*dynamic("transformer"), "--dims", "n=2,s=9")
    assert "converter_lite --fmk=MINDIR" in fixed
    assert 'input_shape="ids:2,9;mask:2,9"' in fixed
    geared = page(
        DATA / "resnet_dynamic.mindir",
        *("--input-shape", "x:-1,3,32,32", "--dynamic-batch-size", "1,4"),
        *("--precision-mode", "force_fp32"),
    )
    assert "input_shape=x:[-1,3,32,32]\ndynamic_dims=[1],[4]\nprecision_mode=enforce_fp32" in geared


def test_gears_memory_and_plan_read_mindir_whatever_it_is_called(tmp_path: Path) -> None:
    model = tmp_path / "model.csv"
    model.write_bytes((DATA / "segmenter_dynamic.mindir").read_bytes())
    shape = ["--input-shape", "x:1,3,h,w"]
    traffic = tmp_path / "traffic.csv"
    traffic.write_text("h,w\n" + "32,48\n64,64\n" * 3)
    chosen = ["--columns", "h,w", "-k", 2]
    gears = run("gears", traffic, "--model", model, *shape, *chosen, "--json", status=0).json
    assert gears["gears"] == [[32, 48], [64, 64]]
    assert "dynamic_dims=[32,48],[64,64]" in gears["lite_config"]
    memory = run("memory", model, *shape, "--dims", "h=64,w=64", "--json", status=0).json
    assert memory["arena"] >= memory["peak_live"] >= 21 * 64 * 64 * 2
    planned = run("plan", model, *shape, "-o", tmp_path / "plan", "--json", status=0)
    assert "needs-lite" in planned.codes()
    assert "needs-lite" in [found["code"] for found in gears["diagnostics"]]
    assert (tmp_path / "plan").stat().st_size > 0


def test_shapes_are_not_written_into_mindir(tmp_path: Path) -> None:
    result = run("infer", DATA / "resnet_static.mindir", "-o", tmp_path / "out", status=2)
    assert "MindIR" in result.stderr
    assert not list(tmp_path.iterdir())
