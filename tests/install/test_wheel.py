"""The sdist, the wheel that is built from it, and that wheel in an environment of its own."""

import os
import re
import shutil
import sys
import sysconfig
import tarfile
from pathlib import Path

import pytest
from installing import COMPLETIONS, ROOT, call, files_in

EXAMPLE = ROOT / "examples" / "tiny_detector.onnx"
BACKEND = "import sys, scikit_build_core.build as backend; backend.{}"


@pytest.fixture(scope="module")
def sdist(tmp_path_factory):
    folder = tmp_path_factory.mktemp("sdist")
    call(sys.executable, "-c", BACKEND.format("build_sdist(sys.argv[1])"), folder, cwd=ROOT)
    return next(folder.glob("*.tar.gz"))


@pytest.fixture(scope="module")
def wheel(sdist, tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheel")
    shutil.unpack_archive(sdist, folder)
    (source,) = folder.iterdir()
    # With the checkout's relative paths and flags, ccache has every object from `make test`.
    # nanobind resolves links, so it is copied.
    installed = Path(sysconfig.get_path("purelib"))
    packages = source / ".venv" / installed.relative_to(sys.prefix)
    for path in installed.glob("nanobind*"):
        shutil.copytree(path, packages / path.name)
    (packages / "numpy").symlink_to(installed / "numpy")
    call(
        *(sys.executable, "-m", "pip", "wheel", ".", "--wheel-dir", folder),
        *("--no-deps", "--no-build-isolation", "--config-settings=build-dir=build"),
        cwd=source,
        CCACHE_BASEDIR=source,
        CMAKE_ARGS=" ".join(re.findall(r"\S*WERROR\S*", os.environ.get("CMAKE_FLAGS", ""))),
        CMAKE_BUILD_PARALLEL_LEVEL=os.cpu_count(),
        CXX=os.environ.get("CXX", "c++"),
        PYTHONPATH=packages,
    )
    shutil.rmtree(source)
    return next(folder.glob("*.whl"))


@pytest.fixture(scope="module")
def venv(wheel, tmp_path_factory):
    folder = tmp_path_factory.mktemp("venv") / "my 环境"
    call(sys.executable, "-m", "venv", "--without-pip", folder, cwd=folder.parent)
    pip = (sys.executable, "-m", "pip", "--python", folder / "bin/python")
    call(*pip, "install", "--no-compile", wheel, cwd=folder)
    return folder


def test_the_sdist_holds_only_files_of_the_project(sdist):
    with tarfile.open(sdist) as archive:
        names = {member.name.split("/", 1)[1] for member in archive if member.isfile()}
    if not (ROOT / ".git").exists():
        pytest.skip("this is not a Git checkout")
    known = call("git", "ls-files", "-z", "-co", "--exclude-standard", cwd=ROOT).split("\0")
    assert names - set(known) == {"PKG-INFO"}
    assert "LICENSE" in names


def test_only_the_c_and_cxx_runtimes_come_from_outside(venv):
    (package,) = venv.glob("lib/*/site-packages/shapewright")
    for binary in (package / "bin/shapewright", *package.glob("_core*.so")):
        found = dict(
            re.findall(r"(\S+?)\.so\S* => (.+?)(?: \(0x|\n)", call("ldd", binary, cwd=venv))
        )
        outside = {name for name, path in found.items() if not Path(path).is_relative_to(package)}
        assert "libc" in outside
        assert outside <= {"libc", "libm", "libdl", "libpthread", "libgcc_s", "libstdc++"}


def test_licences_and_completions_are_installed(venv):
    (metadata,) = venv.glob("lib/*/site-packages/shapewright-*.dist-info")
    assert "License-Expression: Apache-2.0" in (metadata / "METADATA").read_text()
    assert {"LICENSE", "third-party/nanobind/LICENSE"} <= files_in(metadata / "licenses")
    assert all((venv / name).stat().st_size > 0 for name in COMPLETIONS)


def test_check_runs(venv, tmp_path):
    for command in ([venv / "bin/shapewright"], [venv / "bin/python", "-m", "shapewright"]):
        output = call(*command, "check", EXAMPLE, "--soc", "Ascend310P3", cwd=tmp_path)
        assert "height % 32 is 0 or 25..31" in output


def test_the_package_imports_and_has_the_commands_version(venv, wheel, tmp_path):
    code = "import numpy, shapewright as sw; print(sw.__version__, *sw.pdist(numpy.{}))"
    output = call(venv / "bin/python", "-c", code.format("float32([[0, 0], [3, 4]])"), cwd=tmp_path)
    version = wheel.name.split("-")[1]
    assert output == f"{version} 5.0\n"
    assert call(venv / "bin/shapewright", "--version", cwd=tmp_path) == f"shapewright {version}\n"


def test_a_new_operator_passes_and_says_when_it_has_no_compiler(venv, tmp_path):
    command = venv / "bin/shapewright"
    call(command, "op", "new", "my_add", cwd=tmp_path)
    refusal = call(command, "op", "test", "my_add", cwd=tmp_path, status=2, PATH=tmp_path, CXX="")
    assert "need a C++ compiler" in refusal
    assert " passed" in call(command, "op", "test", "my_add", "--dtype", "float32", cwd=tmp_path)
