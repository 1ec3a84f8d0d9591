"""shapewright.dask on a cluster of two worker processes."""

import dask.array
import distributed
import numpy as np
import pytest

import shapewright as sw
import shapewright.dask

X = np.random.default_rng(2).standard_normal((120, 9)).astype(np.float32)
FIRST, SECOND = np.triu_indices(len(X), 1)
WANTED = np.linalg.norm(X[FIRST].astype(float) - X[SECOND], axis=1)


def test_on_a_cluster():
    with (
        distributed.LocalCluster(
            n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None
        ) as cluster,
        distributed.Client(cluster) as client,
    ):
        lazy = shapewright.dask.pdist(X, chunk_size=300)
        assert max(lazy.chunks[0]) <= 300
        np.testing.assert_allclose(lazy.compute(), WANTED, rtol=1e-5)

        weights = np.exp(-WANTED)
        scattered = dask.array.from_array(X, chunks=(50, 4))
        softmax = shapewright.dask.pdist(
            scattered, normalization="softmax", scale=-1, chunk_size=999
        )
        np.testing.assert_allclose(softmax.compute(), weights / weights.sum(), rtol=1e-5)

        normal = shapewright.dask.pdist(X, normalization="layer_norm", epsilon=0, chunk_size=1)
        wanted = (WANTED - WANTED.mean()) / WANTED.std()
        np.testing.assert_allclose(normal.compute(), wanted, atol=1e-5)

        loaded = client.run(lambda: "shapewright._core" in __import__("sys").modules)
        assert list(loaded.values()) == [True, True]


def test_a_huge_result_is_only_described():
    lazy = shapewright.dask.pdist(np.arange(400_000, dtype=np.float32)[:, None], 1)
    assert lazy.shape == (400_000 * 399_999 // 2,)
    assert lazy.blocks[-1].compute(scheduler="sync")[-3:].tolist() == [1, 2, 1]


@pytest.mark.parametrize("rows", [0, 1])
def test_no_pairs(rows):
    assert shapewright.dask.pdist(X[:rows]).compute(scheduler="sync").shape == (0,)


@pytest.mark.parametrize("options", [{"p": -1}, {"chunk_size": 0}, {"scale": 2}])
def test_bad_arguments_are_refused_before_any_work(options):
    with pytest.raises(sw.UsageError):
        shapewright.dask.pdist(X, **options)
