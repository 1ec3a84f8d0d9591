"""C0 is taken from the dims or the size, or asked for. Layouts are spelled out with NumPy alone."""

import itertools

import numpy as np
import pytest

import shapewright as sw
from support import run
from test_diagnose import blocked


def stored(x, layout, c0):
    if layout == "NC1HWC0":
        return blocked(x, 1, c0).transpose(0, 1, 3, 4, 2)
    if layout == "NDC1HWC0":
        return blocked(x, 1, c0).transpose(0, 3, 1, 4, 5, 2)
    if layout == "FRACTAL_NZ":
        return blocked(blocked(x, 1, c0), 0, 16).transpose(2, 0, 1, 3)
    if x.ndim == 2:
        return blocked(blocked(x, 1, 16), 0, c0).transpose(0, 2, 3, 1)
    y = blocked(blocked(x, 1, c0), 0, 16).transpose(2, 4, 5, 0, 1, 3)
    return y.reshape(-1, *y.shape[3:])


SIZES = (1, 8, 9, 16, 21, 32)
CASES = [
    *(("NC1HWC0", (n, c, h, 1)) for n, c, h in itertools.product((1, 2), SIZES, (1, 3))),
    *(("NDC1HWC0", (1, c, 2, h, 1)) for c, h in itertools.product(SIZES, (1, 3))),
    *(("FRACTAL_NZ", shape) for shape in itertools.product((1, 17), SIZES)),
    *(("FRACTAL_Z", shape) for shape in itertools.product(SIZES, (1, 17))),
    *(("FRACTAL_Z", (3, c, 2, 1)) for c in SIZES),
]


def test_flat_float32_is_right_or_asked_about_just_where_it_could_be_misread():
    asked = 0
    for (layout, shape), (c0, other) in itertools.product(CASES, [(8, 16), (16, 8)]):
        x = np.arange(100, 100 + np.prod(shape), dtype=np.float32).reshape(shape)
        flat, rival = stored(x, layout, c0).ravel(), stored(x, layout, other).ravel()
        np.testing.assert_array_equal(sw.restore(stored(x, layout, c0), layout, shape), x)
        np.testing.assert_array_equal(sw.restore(flat, layout, shape, c0=c0), x)
        # CANN may add 32 bytes to a buffer.
        fits_both = flat.size - rival.size in (0, 8)
        is_open = fits_both and (flat[: rival.size] != rival).any()
        for read in (sw.restore, lambda y, f, s: sw.convert_format(y, f, "ND", shape=s)):
            if is_open:
                asked += 1
                with pytest.raises(sw.UsageError, match="c0="):
                    read(flat, layout, shape)
            else:
                np.testing.assert_array_equal(read(flat, layout, shape), x)
    assert asked > 40


@pytest.mark.parametrize(("dtype", "c0"), [(np.float16, 16), (np.int8, 32)])
def test_a_dtype_with_one_block_length_needs_none(dtype, c0):
    x = np.arange(128).astype(dtype).reshape(1, 32, 2, 2)
    data = stored(x, "NC1HWC0", c0).tobytes()
    np.testing.assert_array_equal(sw.restore(data, "NC1HWC0", x.shape, dtype=dtype), x)


@pytest.mark.parametrize(
    ("flags", "lengths"),
    [
        ("--got 288", {8, 16}),
        ("--got 1,32,3,3", {8, 16}),
        ("--got 1,4,3,3,8", {8}),
        ("--got 288 --dtype float16", {16}),
    ],
)
def test_diagnose_offers_every_block_length_that_fits(flags, lengths):
    given = f"diagnose --expected 1,32,3,3 --format NC1HWC0 --json {flags}"
    (output,) = run(*given.split(), status=0).json["outputs"]
    words = [word for reading in output["readings"] for word in reading["restore"]]
    assert {int(word[5:]) for word in words if word.startswith("--c0=")} == lengths
    assert output["cause"] == "nc1hwc0"
