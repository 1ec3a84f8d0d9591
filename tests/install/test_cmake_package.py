"""`cmake --install`, and a separate project that uses the prefix after it has been moved."""

import json
import re
import shutil

import pytest
from installing import COMPLETIONS, ROOT, call, files_in


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    folder = tmp_path_factory.mktemp("prefix")
    call("cmake", "--install", ROOT / "build", "--prefix", folder / "first", cwd=folder)
    return (folder / "first").rename(folder / "moved here")


def configure(prefix, folder, version, status=0):
    shutil.copytree(ROOT / "tests/install/consumer", folder, dirs_exist_ok=True)
    shutil.copytree(ROOT / "examples", folder / "examples")
    options = (f"-DCMAKE_PREFIX_PATH={prefix}", "-DCMAKE_EXPORT_COMPILE_COMMANDS=ON")
    return call(
        "cmake", "-GNinja", "-Bbuild", f"-DWANTED={version}", *options, cwd=folder, status=status
    )


@pytest.fixture(scope="module")
def built(prefix, tmp_path_factory):
    folder = tmp_path_factory.mktemp("consumer")
    configure(prefix, folder, call(prefix / "bin/shapewright", "--version", cwd=folder).split()[1])
    call("cmake", "--build", "build", "-j2", cwd=folder)
    return folder / "build"


def test_the_command_and_its_completions_are_installed(prefix):
    model = ROOT / "examples/tiny_detector.onnx"
    output = call(prefix / "bin/shapewright", "check", model, "--soc", "Ascend310P3", cwd=prefix)
    assert "height % 32 is 0 or 25..31" in output
    assert all((prefix / name).stat().st_size > 0 for name in COMPLETIONS)


def test_only_public_headers_are_installed(prefix):
    emulator = {f"shapewright-emulator/{n}" for n in files_in(ROOT / "ascendc/emulator/include")}
    assert files_in(prefix / "include") == files_in(ROOT / "include") | emulator


def test_the_package_names_no_folder_of_the_build(prefix):
    (package,) = prefix.glob("lib*/cmake/shapewright")
    texts = [path.read_text() for path in package.iterdir()]
    texts.append(call("readelf", "--dynamic", prefix / "bin/shapewright", cwd=prefix))
    for folder in (ROOT, prefix.with_name("first")):
        assert not any(f"{folder}/" in text for text in texts)


def test_each_library_runs_in_another_project(built):
    model, plan = ROOT / "examples/tiny_detector.onnx", ROOT / "tests/data/echo.plan"
    assert "every symbol at 64: legal" in call(built / "custom_op", model, cwd=built)
    assert "y is 7 wide" in call(built / "service", plan, cwd=built)
    assert call(built / "host_side", cwd=built) == "Scale\n"
    assert "right on" in call(built / "examples/scale/scale_test", cwd=built)


def test_no_warning_flag_or_macro_reaches_that_project(built):
    for unit in json.loads((built / "compile_commands.json").read_text()):
        assert not re.findall(r" -[WDf]\S+", unit["command"])


def test_another_major_version_is_refused(prefix, tmp_path):
    output = configure(prefix, tmp_path, "99", status=1)
    assert 'compatible with requested version "99"' in " ".join(output.split())
