"""`check --cann`, on small mock installs."""

import json
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path

import pytest

from support import ROOT, Run, check, run

ModelFile = Callable[..., Path]

CORE = "op_impl/ai_core/tbe/config"
MODEL = "g (float[n, 3] x) => (y) { a = Relu(x) y = Tanh(a) }"


def write(path: Path, content: object) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(content if isinstance(content, str) else json.dumps(content))


def kernel(*ports: str, dynamic: bool = True) -> dict[str, dict[str, str]]:
    inputs = {f"input{i}": {"dtype": dtypes} for i, dtypes in enumerate(ports)}
    return {**inputs, "dynamicShapeSupport": {"flag": str(dynamic)}}


def add_store(package: Path, store: object, soc: str = "ascend310p", part: str = "") -> None:
    write(package / CORE / soc / f"aic-{soc}-ops-info{part}.json", store)


def placed(result: Run) -> list[tuple[str, str]]:
    return [(p["engine"], p["confidence"]) for p in result.json["placement"]]


@pytest.fixture
def install(tmp_path: Path) -> Path:
    """Has Relu on the AI Core, but Tanh only on the AI CPU."""
    root = tmp_path / "Ascend/ascend-toolkit/9.9.T1"
    write(root / "opp/version.info", "Version=1.2.3\nversion_dir=9.9.T1\n")
    add_store(root / "opp/built-in", {"Relu": kernel("float16")})
    cpu = root / "opp/built-in/op_impl/aicpu"
    for file in ("aicpu_kernel", "host_cpu_kernel"):
        write(cpu / f"aicpu_kernel/config/{file}.json", {"NoOp": {}})
    write(cpu / "tf_kernel/config/tf_kernel.json", {"Tanh": {"input0": {"type": "DT_FLOAT"}}})
    return root


@pytest.mark.parametrize("level", [".", "opp", "opp/built-in/op_impl", "..", "../..", "../../.."])
def test_the_install_replaces_the_tables(model_file: ModelFile, install: Path, level: str) -> None:
    result = check(model_file(MODEL), "--cann", install / level, status=0)
    assert [engine for engine, _ in placed(result)] == ["ai_core", "ai_cpu"]
    assert result.codes() == ["ai-cpu"]
    assert (
        result.json["target"]["cann_version"]
        == result.json["placement"][0]["cann_version"]
        == "9.9.T1"
    )


def test_split_stores_are_merged(model_file: ModelFile, install: Path) -> None:
    add_store(install / "opp/built-in", {"Tanh": kernel("float")}, part="-math")
    assert placed(check(model_file(MODEL), "--cann", install)) == [("ai_core", "high")] * 2


def test_a_platform_file_adds_a_soc(model_file: ModelFile, install: Path) -> None:
    ini = "[version]\nShort_SoC_version=Ascend910_93\n[SoCInfo]\nai_core_cnt=22\n"
    write(install / "x86_64-linux/data/platform_config/Ascend910_9391.ini", ini)
    add_store(install / "opp/built-in", {"Relu": kernel("float")}, "ascend910_93")
    result = check(model_file(MODEL), "--cann", install, soc="ascend910_9391", status=0).json
    assert result["target"]["ai_cores"] == 22
    assert "--soc_version=Ascend910_9391" in result["atc"]


def test_an_install_can_place_the_first_910(model_file: ModelFile, install: Path) -> None:
    add_store(install / "opp/built-in", {"Relu": kernel("float")}, "ascend910")
    result = check(model_file(MODEL), "--cann", install, soc="Ascend910B", status=0)
    assert "ambiguous-soc" in result.codes("warning")
    assert placed(result)[0] == ("ai_core", "high")


def test_custom_operators(model_file: ModelFile, install: Path) -> None:
    model = model_file("g (float[n] x, int32[n] i) => (y) { y = Shuffle(x, i) }")
    assert "unsupported-op" in check(model, "--cann", install, status=1).codes()

    vendor = install / "opp/vendors/mine"
    add_store(vendor, {"Shuffle": kernel("float16,float", "int64,int32")})
    bare = check(model, "--cann", install)
    assert "missing-plugin" in bare.codes()
    assert "unsupported-op" not in bare.codes()

    write(vendor / "framework/onnx/libcust_onnx_parsers.so", "")
    whole = check(model, "--cann", install)
    assert placed(whole) == [("ai_core", "medium")]
    # Only the second column has int32 indices.
    assert "in float32" in whole.json["placement"][0]["reason"]
    assert "missing-plugin" not in whole.codes()


def test_vendors_come_first_in_their_order(model_file: ModelFile, install: Path) -> None:
    for name in ("first", "second"):
        add_store(install / "opp/vendors" / name, {"Relu": kernel("float")})
    write(install / "opp/vendors/config.ini", "load_priority=second,first\n")
    assert '"second"' in check(model_file(MODEL), "--cann", install).json["placement"][0]["reason"]


def test_missing_cpu_stores_cause_no_false_alarm(model_file: ModelFile, install: Path) -> None:
    (install / "opp/built-in/op_impl/aicpu/tf_kernel/config/tf_kernel.json").unlink()
    result = check(model_file(MODEL), "--cann", install, status=0)
    assert result.codes() == ["ai-cpu", "incomplete-install"]


def test_bad_installs_name_the_cause(model_file: ModelFile, install: Path, tmp_path: Path) -> None:
    def error(directory: Path, soc: str = "Ascend310P3") -> str:
        return run("check", model_file(MODEL), "--soc", soc, "--cann", directory, status=2).stderr

    assert "not a directory" in error(tmp_path / "nothing")
    (tmp_path / "empty").mkdir()
    assert "no CANN install" in error(tmp_path / "empty")
    assert "it has ascend310p" in error(install, "Ascend910B3")
    add_store(install.with_name("9.8") / "opp/built-in", '{"Relu": ')
    assert "several" in error(install.parent)
    install.with_name("latest").symlink_to("9.8")
    assert "aic-ascend310p-ops-info.json" in error(install.parent)


def test_the_table_script_keeps_only_what_onnx_reaches(install: Path) -> None:
    for soc in ("ascend310", "ascend310b", "ascend910b"):
        store = {"Relu": kernel("float,float16,float", dynamic=False), "ApplyAdam": kernel("float")}
        add_store(install / "opp/built-in", store, soc)
    script = [sys.executable, str(ROOT / "data/derive_kernels.py"), str(install)]
    table = subprocess.run(script, capture_output=True, text=True, check=True).stdout
    assert [line for line in table.splitlines() if line and line[0] != "#"] == [
        "version 9.9.T1",
        "Relu 310,310b,910b - 0=f16,f32",
        "Relu 310p dynamic 0=f16",
        "Tanh tf - 0=f32",
    ]
