"""`op build`, and the CMake function on top of it."""

import os
import shutil
import subprocess
import time
import uuid
from pathlib import Path

import pytest

from support import BINARY, ROOT, SANITIZER_OPTIONS, run


@pytest.fixture
def scale(tmp_path):
    return Path(shutil.copytree(ROOT / "examples" / "scale", tmp_path / "我的 算子"))


def edit(path, old, new):
    """Replaces the first `old`, and gives its place."""
    text = path.read_text()
    path.write_text(text.replace(old, new, 1))
    return f"{path}:{text[: text.index(old)].count(chr(10)) + 1}"


def build(folder, *flags, status=0):
    return run("op", "build", folder, "--json", *flags, status=status).json


def errors(result):
    return [(d["code"], d["node"]) for d in result["diagnostics"] if d["severity"] == "error"]


def test_a_plain_entry_takes_no_template_arguments(scale):
    with (scale / "op_host" / "scale.cpp").open("a") as host:
        host.write(
            '#include "ascendc/host_api/tiling/template_argument.h"\n'
            "ASCENDC_TPL_ARGS_DECL(Scale, ASCENDC_TPL_BOOL_DECL(fast, 0, 1));\n"
            "ASCENDC_TPL_SEL(ASCENDC_TPL_ARGS_SEL(ASCENDC_TPL_BOOL_SEL(fast, 0, 1)));\n"
        )
    assert build(scale)["kernels"][0]["variants"] == 2


def test_only_what_changed_is_compiled_and_errors_name_the_line(scale, tmp_path):
    kernel = scale / "op_kernel" / "scale.cpp"
    (tmp_path / "extra").mkdir()
    header = tmp_path / "extra" / "depth.h"
    header.write_text("constexpr int kDepth = DEPTH;\n")
    edit(kernel, "using namespace", "#include <depth.h>\nusing namespace")
    # The cache outlives tmp_path, whose name may come again.
    flags = ("-I", tmp_path / "extra", "-D", "DEPTH=1", "-D", f"RUN_{uuid.uuid4().hex}")
    files = sorted(scale.rglob("*"))

    first = build(scale, *flags)
    assert first["kernels"] == [
        {"op": "Scale", "family": "ascend910b", "variants": 1, "libraries": 1}
    ]
    assert first["compiled"] >= 2
    assert build(scale, *flags)["compiled"] == 0
    assert sorted(scale.rglob("*")) == files

    assert errors(build(scale, *flags, "--soc", "Ascend310P3", status=1)) == [
        ("unsupported-soc", None)
    ]
    assert "Ascend910B3" in run("op", "build", scale, *flags, "--soc", "x", status=2).stderr

    header.write_text("\nconstexpr int kDepth = ;\n")
    lacking = edit(kernel, "Muls(", "AscendC::Conv3D(")
    failed = build(scale, *flags, "-o", tmp_path / "out", status=1)
    assert errors(failed) == [("build-error", f"{header}:2"), ("unsupported-call", lacking)]
    assert "Conv3D" in failed["diagnostics"][1]["message"]
    assert failed["compiled"] == 1
    assert not (tmp_path / "out").exists()

    kernel.write_text("void helper();\n__global__ void scale(GM_ADDR x, GM_ADDR y) { helper(); }")
    assert "helper() is used" in build(scale, *flags, status=1)["diagnostics"][0]["message"]

    kernel.unlink()
    assert errors(build(scale, *flags, status=1)) == [("missing-kernel", None)]


def test_an_entry_must_fit_the_definition(scale):
    place = edit(scale / "op_kernel" / "scale.cpp", "scale(GM_ADDR x", "other(int a, GM_ADDR x")
    said = {d["code"]: d for d in build(scale, status=1)["diagnostics"]}
    assert said["kernel-name"]["node"] == said["build-error"]["node"] == place
    assert "2 inputs and outputs" in said["build-error"]["message"]


@pytest.mark.parametrize(
    ("source", "code", "line", "words"),
    [
        ("\nint a = b;", "build-error", 2, "b"),
        ("int a;", "bad-definition", None, "registers no operator"),
        ("int missing(int);\nint a = missing(1);", "build-error", None, "missing(int)"),
        ("int* p;\nint a = *p;", "crash", 2, "bad address"),
        ("int f() {\nthrow 1; }\nint a = f();", "crash", 2, "threw 'int'"),
    ],
)
def test_a_host_side_that_cannot_be_loaded(tmp_path, source, code, line, words):
    path = tmp_path / "op_host" / "a.cpp"
    path.parent.mkdir()
    path.write_text(source)
    result = build(tmp_path, status=1)
    assert errors(result) == [(code, f"{path}:{line}" if line else None)]
    assert words in result["diagnostics"][0]["message"]


def test_bad_usage(scale, tmp_path):
    def refusal(*args, **env):
        return run("op", "build", *args, status=2, env=env).stderr

    assert "no such file" in refusal(tmp_path / "missing")
    assert "is not a folder" in refusal(scale / "scale_test.cc")
    assert "holds no operator" in refusal(ROOT / "docs")
    assert "NAME=VALUE" in refusal(scale, "-D", "a b")
    assert "new or empty folder" in refusal(scale, "-o", scale)
    assert "no such program" in refusal(scale, CXX="no-such-compiler -O2")
    assert "install g++ or clang" in refusal(scale, CXX="", PATH=str(tmp_path))
    assert "does not work as a compiler" in refusal(scale, CXX="false")
    cache = str(tmp_path / "cache")
    assert "cannot build the emulator" in refusal(scale, CXX="true", SHAPEWRIGHT_CACHE=cache)


def wait_until(condition):
    deadline = time.monotonic() + 100
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def test_a_busy_runner_ends_with_the_command(tmp_path):
    (tmp_path / "op_host").mkdir()
    pipe = tmp_path / "alive"
    os.mkfifo(pipe)
    (tmp_path / "op_host" / "a.cpp").write_text(
        f'#include <fcntl.h>\n#include <unistd.h>\nint a = write(open("{pipe}", O_WRONLY), "!", 1)'
        " + sleep(1000);"
    )
    reader = os.open(pipe, os.O_RDONLY | os.O_NONBLOCK)

    def read():
        try:
            return os.read(reader, 1)
        except BlockingIOError:
            return None

    with subprocess.Popen([BINARY, "op", "build", tmp_path]) as command:
        wait_until(lambda: read() == b"!")
        assert read() is None
        command.kill()
    killed = time.monotonic()
    wait_until(lambda: read() == b"")
    os.close(reader)
    # The runner's own deadline is a minute.
    assert time.monotonic() - killed < 30


def test_the_cmake_function_needs_only_the_command_and_follows_edits(scale, tmp_path):
    (tmp_path / "CMakeLists.txt").write_text(
        "cmake_minimum_required(VERSION 3.25)\nproject(mine CXX)\n"
        f'include("{ROOT}/cmake/add_operator.cmake")\nadd_subdirectory("{scale}" scale)\n'
    )
    env = {**SANITIZER_OPTIONS, **os.environ, "LD_PRELOAD": ""}
    out = tmp_path / "the build"
    command = f"-DSHAPEWRIGHT_COMMAND={BINARY}"
    subprocess.run(["cmake", "-GNinja", "-S", tmp_path, "-B", out, command], env=env, check=True)

    def build_and_run():
        subprocess.run(["cmake", "--build", out], env=env, check=True)
        return subprocess.run(out / "scale" / "scale_test", capture_output=True, env=env).stdout

    assert build_and_run() == b"right on 4 cores\n"
    edit(scale / "op_kernel" / "scale.cpp", "Muls(", "Adds(")
    assert build_and_run() == b"wrong on 4 cores\n"
