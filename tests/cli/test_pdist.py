"""The pdist command, against NumPy in float64."""

import io
import signal
import subprocess
from pathlib import Path

import numpy as np
import pytest

from support import BINARY, run

X = np.random.default_rng(0).standard_normal((23, 5)).astype(np.float32)


def reference(x: np.ndarray, p: float = 2) -> np.ndarray:
    i, j = np.triu_indices(len(x), 1)
    return np.linalg.norm(x[i].astype(np.float64) - x[j], p, axis=1)


def pdist(folder: Path, x: np.ndarray, *flags: object) -> np.ndarray:
    np.save(folder / "in.npy", x)
    run("pdist", folder / "in.npy", "-o", folder / "out.npy", *flags, status=0)
    return np.load(folder / "out.npy")


@pytest.mark.parametrize("p", ["0", "1", "1.7", "2", "inf", "２．５"])
def test_any_p(p: str, tmp_path: Path) -> None:
    wanted = reference(X, float(p.replace("．", ".")))
    np.testing.assert_allclose(pdist(tmp_path, X, "-p", p), wanted, rtol=1e-6)


@pytest.mark.parametrize(
    "x",
    [X.astype(">f4"), np.asfortranarray(X), X.astype(np.float16), X.astype(">f8"), X[:1], X[:, :0]],
    ids=["big-endian", "fortran", "float16", "float64", "one row", "no columns"],
)
def test_any_layout(x: np.ndarray, tmp_path: Path) -> None:
    result = pdist(tmp_path, x)
    assert result.dtype == x.dtype.newbyteorder("=")
    np.testing.assert_allclose(result, reference(x), rtol=4 * np.finfo(x.dtype).eps)


@pytest.mark.parametrize("version", [(1, 0), (2, 0), (3, 0)])
def test_any_version_from_a_pipe(version: tuple[int, int], tmp_path: Path) -> None:
    file = io.BytesIO()
    np.lib.format.write_array(file, X, version)
    done = run("pdist", "/dev/stdin", "-o", tmp_path / "o.npy", "--json", stdin=file.getvalue())
    assert (done.json["schema"], done.json["count"], done.json["dtype"]) == (1, 253, "float32")
    np.testing.assert_allclose(np.load(tmp_path / "o.npy"), reference(X), rtol=1e-6)


def test_bfloat16_as_numpy_saves_it(tmp_path: Path) -> None:
    high = (X.view(np.uint32) >> 16).astype(np.uint16)
    result = pdist(tmp_path, high.view("V2"), "--dtype", "float32")
    wanted = reference((high.astype(np.uint32) << 16).view(np.float32))
    np.testing.assert_allclose(result, wanted, rtol=1e-6)


def test_rows_and_normalisations(tmp_path: Path) -> None:
    d = reference(X)
    weights = pdist(tmp_path, X, "--normalization", "softmax", "--scale", "-2", "--rows", "1:3")
    np.testing.assert_allclose(weights, (np.exp(-2 * d) / np.exp(-2 * d).sum())[22:63], rtol=1e-5)
    normed = pdist(tmp_path, X, "--normalization", "layer-norm", "--epsilon", "0")
    np.testing.assert_allclose(normed, (d - d.mean()) / d.std(), atol=1e-5)


def test_streams_in_chunks_with_progress(tmp_path: Path) -> None:
    rows = 3000
    np.save(tmp_path / "in.npy", np.arange(rows, dtype=np.float64)[:, None])
    done = run("pdist", tmp_path / "in.npy", "-o", tmp_path / "out.npy", "--progress", status=0)
    assert "distances [########################] 100%" in done.stderr and not done.stdout
    wanted = np.concatenate([np.arange(1, rows - i) for i in range(rows)])
    np.testing.assert_array_equal(np.load(tmp_path / "out.npy"), wanted)


def test_ctrl_c_leaves_the_old_file_alone(tmp_path: Path) -> None:
    np.save(tmp_path / "in.npy", np.random.default_rng(0).random((4000, 1000), np.float32))
    (tmp_path / "out.npy").write_text("old")
    command = [BINARY, "pdist", "in.npy", "-o", "out.npy", "-p", "0.3", "--progress"]
    with subprocess.Popen(
        command,
        cwd=tmp_path,
        stderr=subprocess.PIPE,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        process.stderr.readline()
        process.send_signal(signal.SIGINT)
        assert process.wait(60) == -signal.SIGINT
    assert sorted(path.name for path in tmp_path.iterdir()) == ["in.npy", "out.npy"]
    assert (tmp_path / "out.npy").read_text() == "old"


def saved(x: np.ndarray, save=np.save) -> bytes:
    file = io.BytesIO()
    save(file, x)
    return file.getvalue()


@pytest.mark.parametrize(
    ("data", "flags", "message"),
    [
        (saved(X), ["-p", "-1"], "p must be 0 or more"),
        (saved(X), ["-p", "nan"], "p must be 0 or more"),
        (saved(X), ["-p", "two"], "-p takes a number"),
        (saved(X), ["--rows", "5"], "--rows takes a range"),
        (saved(X), ["--rows", "5:99"], "not a range within"),
        (saved(X), ["--scale", "2"], "needs --normalization softmax"),
        (saved(X), ["--normalization", "max"], "softmax, layer_norm or none"),
        (saved(X), ["--dtype", "int8"], "gives float32"),
        (saved(X[0]), [], "not [5]"),
        (saved(X.astype(int)), [], "not int64"),
        (saved(X.astype(object)), [], "is not supported"),
        (saved(np.zeros(2, "f4,f4")), [], "records"),
        (saved(X, np.savez), [], "archive"),
        (saved(X)[:-1], [], "459 bytes of data"),
        (saved(X)[:40], [], "ends inside its header"),
        (saved(X).replace(b"(23,", b"(-3,"), [], "negative"),
        (b"1,2\n3,4\n", [], "cannot be read as a .npy file"),
        (saved(np.zeros((10**9, 0), np.float32)), [], "the disk has"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_input_writes_nothing(data: bytes, flags: list, message: str, tmp_path: Path) -> None:
    done = run("pdist", "/dev/stdin", "-o", tmp_path / "out.npy", *flags, stdin=data, status=2)
    assert message in done.stderr
    assert not list(tmp_path.iterdir())


def test_the_input_is_not_overwritten(tmp_path: Path) -> None:
    np.save(tmp_path / "in.npy", X)
    assert "replace" in run("pdist", "in.npy", "-o", "./in.npy", cwd=tmp_path, status=2).stderr
    np.testing.assert_array_equal(np.load(tmp_path / "in.npy"), X)
