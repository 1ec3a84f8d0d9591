"""The Ascend C operators under ascendc/ops, in strict mode on both families of chips."""

import json
import math

import numpy as np
import pytest

from support import ROOT, run

OPS = ROOT / "ascendc" / "ops"
EVERY_P = [0, 0.5, 1, 2, 3, 40, "inf"]


def assert_clean(operator, *flags):
    result = run("op", "test", OPS / operator, "--strict", "--json", *flags).json
    assert result["diagnostics"] == []
    assert result["failed"] == result["skipped"] == 0
    assert result["compared"] > 0
    assert {case["soc"][:10] for case in result["cases"]} == {"Ascend910B", "Ascend310P"}
    return result


class Cases:
    """Cases whose right values are written out, and so owe nothing to the CPU kernels."""

    def __init__(self, folder):
        self.folder = folder
        self.cases = []

    def add(self, inputs, outputs, tolerance=None, **attributes):
        def saved(tensors):
            files = {name: f"{len(self.cases)}_{name}.npy" for name in tensors}
            for name, values in tensors.items():
                np.save(self.folder / files[name], values)
            return files

        (dtype,) = {values.dtype.name for values in outputs.values()}
        self.cases.append(
            {
                "inputs": saved(inputs),
                "outputs": saved(outputs),
                "attributes": {k: v if isinstance(v, list) else [v] for k, v in attributes.items()},
                "tolerance": {dtype: tolerance or {"ulps": 0}},
            }
        )

    def pdist(self, x, y, dtype=np.float32, tolerance=None, **attributes):
        self.add({"x": np.array(x, dtype)}, {"y": np.array(y, dtype)}, tolerance, **attributes)

    def check(self, operator):
        description = self.folder / "op_test.json"
        description.write_text(json.dumps({"sweeps": [], "cases": self.cases}))
        result = assert_clean(operator, "--description", description)
        assert result["compared"] == result["passed"] >= 2 * len(self.cases)


@pytest.fixture
def cases(tmp_path):
    return Cases(tmp_path)


def distances(x, p=2):
    first, second = np.triu_indices(len(x), 1)
    wide = x.astype(np.float64)
    return np.linalg.norm(wide[first] - wide[second], ord=float(p), axis=1)


@pytest.mark.parametrize("operator", ["broadcast_add", "pdist"])
def test_the_sweep_agrees_with_the_cpu_kernel(operator):
    assert assert_clean(operator)["refused"] == 0


def test_pdist_on_inputs_that_others_get_wrong(cases):
    near = {"relative": 1e-6}
    long_rows = np.zeros((2, 1025))
    long_rows[1, -1] = 3
    cases.pdist(long_rows, [3], p=[1, 2, "inf"])
    cases.pdist([[600000], [600100]], [100], p=2)
    cases.pdist([[0, 0], [300, 400]], [500], np.float16, p=2)
    cases.pdist([[1, 2, 3], [1, 0, 8]], [5], p="inf")
    cases.pdist([[1, 2, 3], [1, 0, 8]], [2], p=0)
    cases.pdist([[0, 0], [1e-44, 3e38]], [2], p=0)
    cases.pdist([[0, 0], [30, 40]], [40.00001], tolerance={"ulps": 1}, p=40)
    for dtype in (np.float16, np.float32):
        cases.pdist([[0, math.nan, 1], [0, 0, 0]], [math.nan], dtype, p=EVERY_P)
        cases.pdist([[0.1, -7, 1e3]] * 2, [0], dtype, p=EVERY_P)
        cases.pdist(np.zeros((3, 0)), [0, 0, 0], dtype, p=EVERY_P)
    cases.pdist([[0, math.inf], [1, 2]], [math.inf], p=EVERY_P[1:])
    for scale in (1e25, 1e-25):
        cases.pdist([[0, 0], [3 * scale, 4 * scale]], [5 * scale], tolerance=near, p=2)
    cases.pdist([[0] * 4, [1e-30] * 4], [2.0**160 * 1e-30], tolerance={"relative": 5e-5}, p=1 / 80)
    line = np.arange(300)[:, None]
    cases.pdist(line, distances(line), p=2)
    cases.check("pdist")


def test_pdist_with_the_columns_divided_between_cores(cases):
    random = np.random.default_rng(0)
    near = {"relative": 5e-5}
    x = random.standard_normal((3, 9001)).astype(np.float32)
    for p in EVERY_P:
        cases.pdist(x, distances(x, p), tolerance=near, p=p)
    huge = x * np.float32(1e25)
    cases.pdist(huge, distances(huge), tolerance=near, p=2)
    two_tiles = random.standard_normal((35, 5121)).astype(np.float16)
    cases.pdist(two_tiles, distances(two_tiles), np.float16, {"ulps": 1}, p=2)
    cases.check("pdist")


def test_pdist_normalised(cases):
    random = np.random.default_rng(1)
    for shape in ((2, 3), (4, 3000), (92, 5)):
        for dtype, near in ((np.float16, {"ulps": 1}), (np.float32, {"relative": 5e-5})):
            x = (random.standard_normal(shape) / 8).astype(dtype)
            d = distances(x)
            weights = np.exp(-2 * d)
            cases.pdist(x, weights / weights.sum(), dtype, near, normalization="softmax", scale=-2)
            spread = (d - d.mean()) / np.sqrt(d.var() + 0.25)
            near = {**near, "absolute": 1e-5}
            cases.pdist(x, spread, dtype, near, normalization="layer_norm", epsilon=0.25)
    for scale in (2e6, 1e25):
        x = (random.standard_normal((70, 1)) * scale).astype(np.float32)
        d = distances(x)
        near = {"relative": 5e-5, "absolute": 1e-5}
        cases.pdist(x, (d - d.mean()) / d.std(), tolerance=near, normalization="layer_norm")
    cases.pdist([[0], [1000], [3000]], [0, 1, 0], normalization="softmax")
    cases.pdist([[0], [1], [math.inf]], [1, 0, 0], normalization="softmax", scale=-1)
    cases.pdist(np.eye(70) * 1e3, np.zeros(70 * 69 // 2), normalization="layer_norm")
    cases.check("pdist")


def test_broadcast_add_at_the_edges_of_its_dtypes(cases):
    def add(dtype, x, y, z, tolerance=None, **attributes):
        x, y, z = (np.array(values, dtype) for values in (x, y, z))
        cases.add({"x": x, "y": y}, {"z": z}, tolerance, **attributes)

    add(np.int32, [2**31 - 1, 2**24 + 1], [1], [-(2**31), 2**24 + 2])
    add(np.int32, [2**30], [7], [-7], alpha=4, beta=-1)
    add(np.float16, [60000, math.inf], [60000], [60000, math.inf], alpha=2, beta=-1)
    # Terms that cancel, down to the last bits of their factors.
    x = np.arange(1000, 2000)
    alpha, beta = float(np.float32(0.3)), float(np.float32(-0.3000001))
    add(np.float16, x, x, alpha * x + beta * x, {"ulps": 1}, alpha=alpha, beta=beta)
    # Several tiles to a core, none of them a whole number of blocks.
    x, y = np.arange(211 * 3).reshape(211, 1, 3), np.arange(401).reshape(401, 1) * 1000
    add(np.float32, x, y, x + y)
    cases.check("broadcast_add")
