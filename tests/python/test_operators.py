"""The operators through Python, against NumPy in float64. The kernels have tests of their own."""

import math
import tracemalloc

import ml_dtypes
import numpy as np
import pytest

import shapewright as sw

RNG = np.random.default_rng(4)
X = RNG.standard_normal((37, 19)).astype(np.float32)


def distances(x, p=2.0):
    i, j = np.triu_indices(len(x), 1)
    x = np.asarray(x, np.float64)
    return np.linalg.norm(x[i] - x[j], ord=p, axis=1)


class OnlyDLPack:
    """Offers nothing but the protocol, as a foreign tensor does."""

    def __init__(self, array):
        self._array = array

    def __dlpack__(self, **options):
        return self._array.__dlpack__(**options)


class OldDLPack(OnlyDLPack):
    def __dlpack__(self):
        return self._array.__dlpack__()


def unaligned(array):
    raw = np.zeros(array.nbytes + 1, np.uint8)[1:].view(array.dtype).reshape(array.shape)
    raw[...] = array
    return raw


@pytest.mark.parametrize("p", [0, 0.7, 1, 2, 3, math.inf])
@pytest.mark.parametrize(
    "form",
    [
        np.asarray,
        np.asfortranarray,
        lambda x: x[::-1].copy()[::-1],
        lambda x: x.astype(">f4"),
        lambda x: x.tolist(),
        unaligned,
        OnlyDLPack,
        OldDLPack,
        lambda x: OnlyDLPack(np.asfortranarray(x)),
    ],
)
def test_pdist_takes_every_kind_of_array(form, p):
    np.testing.assert_allclose(sw.pdist(form(X), p), distances(X, p), rtol=1e-5)


@pytest.mark.parametrize("dtype", [np.float16, ml_dtypes.bfloat16, np.float32, np.float64])
def test_pdist_keeps_the_dtype(dtype):
    x = X.astype(dtype)
    result = sw.pdist(x)
    assert result.dtype == dtype
    tolerance = max(float(ml_dtypes.finfo(dtype).eps), 1e-6)
    np.testing.assert_allclose(result.astype(np.float64), distances(x), rtol=tolerance)


def test_pdist_widens_on_request():
    x = np.array([[0, 0], [60000, 60000]], np.float16)
    assert sw.pdist(x, dtype=np.float32) == pytest.approx([60000 * math.sqrt(2)])


@pytest.mark.parametrize(("shape", "wanted"), [((0, 3), []), ((1, 3), []), ((3, 0), [0, 0, 0])])
def test_pdist_of_nothing(shape, wanted):
    assert sw.pdist(np.zeros(shape, np.float32)).tolist() == wanted


def test_row_ranges_make_up_the_whole():
    parts = [sw.pdist(X, rows=rows) for rows in ((0, 5), range(5, 20), slice(20, None))]
    np.testing.assert_array_equal(np.concatenate(parts), sw.pdist(X))


def test_normalisations():
    d = distances(X)
    weights = np.exp(-0.5 * d)
    softmax = sw.pdist(X, normalization="softmax", scale=-0.5)
    np.testing.assert_allclose(softmax, weights / weights.sum(), rtol=1e-5)
    normal = sw.pdist(X, normalization="layer_norm", epsilon=0.25)
    np.testing.assert_allclose(normal, (d - d.mean()) / np.sqrt(d.var() + 0.25), atol=1e-5)


@pytest.mark.parametrize("wrap", [np.asarray, OnlyDLPack])
def test_out_is_filled_and_returned(wrap):
    array = np.zeros(37 * 18, np.float32)
    out = wrap(array)
    assert sw.pdist(X, out=out) is out
    np.testing.assert_allclose(array, distances(X), rtol=1e-5)


def test_pdist_streams_to_a_file_with_progress(tmp_path):
    seen = []
    path = sw.pdist(X, out=tmp_path / "距离.npy", progress=lambda *step: seen.append(step))
    np.testing.assert_allclose(np.load(path), distances(X), rtol=1e-5)
    assert seen[-1][1:] == (666, 666)


def test_a_forced_bar_goes_to_standard_error(capsys):
    sw.pdist(X, progress=True)
    assert "100%" in capsys.readouterr().err


def test_a_failing_listener_leaves_no_file(tmp_path):
    with pytest.raises(ZeroDivisionError):
        sw.pdist(X, out=tmp_path / "d.npy", progress=lambda *_: 1 / 0)
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize("wrap", [np.asarray, OnlyDLPack])
def test_inputs_are_not_copied(wrap):
    x = np.ones((2000, 1000), np.float32)[:, ::2]
    out = np.empty_like(x)
    tracemalloc.start()
    sw.broadcast_add(wrap(x), wrap(x), out=wrap(out))
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < x.nbytes / 100
    assert (out == 2).all()


@pytest.mark.parametrize(
    "dtype", [np.float16, ml_dtypes.bfloat16, np.float32, np.float64, np.int32, np.int64]
)
@pytest.mark.parametrize(
    ("align", "aligned"),
    [("right", (1, 1, 1, 3)), ("left", (3, 1, 1, 1)), ("center", (1, 1, 3, 1))],
)
def test_broadcast_add(dtype, align, aligned):
    x = RNG.integers(-9, 9, (3, 3, 3, 3)).astype(dtype)
    y = RNG.integers(-9, 9, 3).astype(dtype)
    result = sw.broadcast_add(x, y, 2, -3, align)
    assert result.dtype == dtype
    np.testing.assert_array_equal(sw.broadcast_add(x, x[::-1].copy()), x + x[::-1], strict=True)
    np.testing.assert_array_equal(
        result.astype(float), 2 * x.astype(float) - 3 * y.astype(float).reshape(aligned)
    )


def test_broadcast_add_in_place_and_with_numbers():
    x = X.copy()
    assert sw.broadcast_add(x, 1.5, out=x) is x
    np.testing.assert_array_equal(x, X + np.float32(1.5))
    assert sw.broadcast_add(np.array([2**62]), 1, beta=2**53 + 1).tolist() == [2**62 + 2**53 + 1]
    assert sw.broadcast_add([1, 2], 0.5).tolist() == [1.5, 2.5]
    assert sw.broadcast_add(np.ones((2, 0)), np.ones((3, 1, 1))).shape == (3, 2, 0)
    np.testing.assert_array_equal(sw.broadcast_add(X.T, X.T), X.T + X.T)


def test_formats():
    x = RNG.standard_normal((2, 21, 3, 5)).astype(np.float16)
    wide = np.pad(x, ((0, 0), (0, 11), (0, 0), (0, 0)))
    blocked = wide.reshape(2, 2, 16, 3, 5).transpose(0, 1, 3, 4, 2)
    np.testing.assert_array_equal(sw.convert_format(x, "NCHW", "NC1HWC0"), blocked)
    for stored in (blocked, blocked.flatten()):
        np.testing.assert_array_equal(sw.convert_format(stored, "NC1HWC0", "NCHW", x.shape), x)
    out = np.empty((2, 3, 5, 21), np.float16)
    assert sw.convert_format(x, "nchw", "nhwc", out=out) is out
    np.testing.assert_array_equal(out, x.transpose(0, 2, 3, 1))
    assert sw.convert_format(x, "NCHW", "NC1HWC0", c0=8).shape == (2, 3, 3, 5, 8)


@pytest.mark.parametrize("dtype", [bool, np.int8, np.float16, np.int64, np.complex64])
def test_pad_and_crop(dtype):
    x = RNG.integers(0, 2, (2, 3)).astype(dtype)
    padded = sw.pad(x, (4, 5), fill=1)
    np.testing.assert_array_equal(padded, np.pad(x, 2, constant_values=1)[2:, 2:])
    np.testing.assert_array_equal(sw.crop(padded, (2, 3)), x)


def read_only(array):
    array.flags.writeable = False
    return array


@pytest.mark.parametrize(
    ("call", "kind", "words"),
    [
        (lambda: sw.pdist(X, -1), ValueError, "p "),
        (lambda: sw.pdist(X, math.nan), ValueError, "p "),
        (lambda: sw.pdist(X, "2"), TypeError, "p takes a number"),
        (lambda: sw.pdist(X[0]), ValueError, r"\[19\]"),
        (lambda: sw.pdist(None), TypeError, "x takes"),
        (lambda: sw.pdist([[1], [1, 2]]), ValueError, "x is not an array"),
        (lambda: sw.pdist(X.astype(int)), ValueError, "int64"),
        (lambda: sw.pdist(X, out=np.empty(5, np.float32)), ValueError, "666"),
        (lambda: sw.pdist(X, out=np.empty(666)), ValueError, "float64"),
        (lambda: sw.pdist(X, out=read_only(np.empty(666, np.float32))), ValueError, "read-only"),
        (lambda: sw.pdist(X, out=[0] * 666), TypeError, "out takes an array"),
        (lambda: sw.pdist(X, out="/no/such/folder/d.npy"), OSError, "d.npy"),
        (lambda: sw.pdist(X, scale=2), ValueError, "softmax"),
        (lambda: sw.pdist(X, rows=(5, 99)), ValueError, "99"),
        (lambda: sw.pdist(np.zeros((3_000_000, 1), np.float32)), MemoryError, "TB"),
        (lambda: sw.pdist(np.ma.masked_less(X, 0)), ValueError, "masked"),
        (lambda: sw.broadcast_add(X, X[0, :5]), ValueError, r"\[37, 19\]"),
        (lambda: sw.broadcast_add(X, X.astype(float)), ValueError, "float64"),
        (lambda: sw.broadcast_add(np.arange(3), np.arange(3), 0.5), ValueError, "alpha"),
        (lambda: sw.broadcast_add(np.arange(3), 0.5), ValueError, "0.5"),
        (lambda: sw.broadcast_add(np.arange(3), -(2**63) - 1), ValueError, "cannot hold"),
        (lambda: sw.broadcast_add(X, X, align="up"), ValueError, "center"),
        (lambda: sw.convert_format(X, "NCHW", "XYZ"), ValueError, "XYZ"),
        (lambda: sw.pad(X, (3, 3)), ValueError, r"\[3, 3\]"),
        (lambda: sw.pad(X, (2**70, 1)), OverflowError, "64 bits"),
        (lambda: sw.set_num_threads(-1), ValueError, "-1"),
    ],
)
def test_bad_calls(call, kind, words):
    with pytest.raises(sw.Error, match=words) as caught:
        call()
    assert isinstance(caught.value, kind)
