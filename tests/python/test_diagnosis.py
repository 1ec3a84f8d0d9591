"""diagnose, restore and explain through Python."""

import numpy as np
import pytest

import shapewright as sw
from support import EXAMPLE, run

X = np.random.default_rng(7).standard_normal((1, 4, 4, 4), np.float32)
NHWC = X.transpose(0, 2, 3, 1)


def test_results_are_the_commands():
    result = sw.diagnose((1, 21, 8, 8), {"shape": [1, 2, 8, 8, 16], "format": 3, "bytes": 8192})
    flags = "--expected 1,21,8,8 --got 1,2,8,8,16 --format NC1HWC0 --bytes 8192 --json"
    assert result.to_dict() == run("diagnose", *flags.split()).json
    assert sw.explain(145013).to_dict() == run("explain", 145013, "--json").json


@pytest.mark.parametrize(
    ("expected", "got", "cause"),
    [
        (X.shape, X.shape, "ambiguous"),
        (X, NHWC, "nhwc"),
        (X, NHWC.tobytes(), "nhwc"),
        (X, X.astype(np.float16), "dtype"),
        ([(1, 4), (1, 9)], [(1, 9), (1, 4)], "swapped-outputs"),
    ],
)
def test_what_an_output_may_be(expected, got, cause):
    assert sw.diagnose(expected, got).cause == cause


def test_with_a_model():
    got = {"shape": (8, 16), "name": "scores"}
    result = sw.diagnose(sw.load(EXAMPLE), got, dims="batch=1,height=32,width=32")
    assert result.cause == "largest-gear"


def test_restore():
    np.testing.assert_array_equal(sw.restore(NHWC, "NHWC", X.shape), X)
    cropped = sw.restore(NHWC.tobytes(), 1, X.shape, dtype="float32", crop=(1, 4, 2, 3))
    np.testing.assert_array_equal(cropped, X[:, :, :2, :3])
    with pytest.raises(sw.UsageError, match="dtype"):
        sw.restore(b"", "ND", ())
