"""diagnose, restore and explain. Layouts are spelled out here with NumPy alone."""

import re

import numpy as np
import pytest

from support import EXAMPLE, ROOT, run

RNG = np.random.default_rng(6)


def blocked(x, axis, length):
    """Splits an axis into whole blocks, padded with rubbish."""
    padding = [(0, -size % length if k == axis else 0) for k, size in enumerate(x.shape)]
    x = np.pad(x, padding, constant_values=99)
    return x.reshape(*x.shape[:axis], -1, length, *x.shape[axis + 1 :])


def nc1hwc0(x, c0=16):
    return blocked(x, 1, c0).transpose(0, 1, 3, 4, 2)


def fractal_nz(x):
    return np.moveaxis(blocked(blocked(x, x.ndim - 1, 16), x.ndim - 2, 16), -2, -4)


def nhwc(x):
    return x.transpose(0, 2, 3, 1)


def text(shape):
    return ",".join(map(str, shape))


def diagnose(flags, *more):
    return run("diagnose", *flags.split(), *more, "--json", status=0).json


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        # The three cases of the story, and what NC1HWC0 really looks like.
        ("--expected 1,21,512,512 --got 1,512,512,21 --bytes 22020096", "nhwc"),
        ("--expected 1,16,128,128 --got 1,16,128,128,1", "extra-unit-axis"),
        ("--expected 1,16,128,128 --got 1,16,128,128,1 --format NC1HWC0", "extra-unit-axis"),
        ("--expected 1,64,64;1,64,64 --got 1,64,64;1,64,64,1", "extra-unit-axis"),
        ("--expected 1,21,512,512 --got 1,2,512,512,16", "nc1hwc0"),
        ("--expected 1,21,8,8 --got 1,21,8,8 --format 3", "nc1hwc0"),
        ("--expected 1,21,8,8 --got 1,21,8,8 --format NC1HWC0 --bytes 5376", "none"),
        ("--expected 1,21,8,8 --got 1,21,8,8 --format NHWC", "none"),
        ("--expected 1,8,8,8 --got 1,8,8,8", "ambiguous"),
        ("--expected 1,8,8,8 --got 1,8,8,8 --format NHWC", "nhwc"),
        ("--expected 1,8,8,8 --got 1,8,8,8 --format NCHW", "none"),
        ("--expected 1,1,1,1 --got 1,1,1,1", "none"),
        ("--expected 1,1,8,8 --got 1,8,8,1", "nhwc"),
        ("--expected 1,16,16,16 --got 1,1,16,16,16", "ambiguous"),
        ("--expected 100,1568 --got 98,7,16,16", "fractal-nz"),
        ("--expected 1,3,224,224 --got 1,3,512,512", "largest-gear"),
        ("--expected 2,10 --got 2,10 --bytes 240", "largest-gear"),
        ("--expected 2,100 --got 2,100 --bytes 832", "none"),
        ("--expected 2,100 --got 2,100 --bytes 400", "dtype"),
        ("--expected 2,100 --got 2,100 --bytes 1600", "ambiguous"),
        ("--expected 2,100 --got 2,100 --dtype int64 --got-dtype ACL_INT32", "dtype"),
        ("--expected 2,100 --got 2,100 --bytes 333", "unknown"),
        ("--expected 1,4;1,80 --got 1,80;1,4", "swapped-outputs"),
        ("--expected 8,8;8,8,1 --got 8,8,1;8,8", "swapped-outputs"),
        ("--expected 1,4;1,80 --got 8,4;8,80", "largest-gear"),
        ("--expected 1,4;1,80;1,9 --got 1,4;1,9", "missing-output"),
        ("--expected 1,4 --got 1,4;1,9", "unknown"),
        ("--expected 1,3,224,224 --got 1,3,100,100", "unknown"),
        ("--expected 1,16,128,128 --got 1,1,128,128,16", "nc1hwc0"),
        ("--expected 1,8,8,8 --got 1,8,8,8,1 --format NHWC", "nhwc"),
        ("--expected 1,21,8,8 --bytes 5,376 --format NHWC", "nhwc"),
        ("--expected 1,21,8,8 --got 1,21,8,8 --format NC1HWC0 --bytes 2688", "dtype"),
        ("--expected 1,21,8,8 --got 1,21,8,8 --format -1 --got-dtype 1", "dtype"),
        ("--expected 1,21,8,8 --got 5376", "ambiguous"),
        ("--expected 2,8,20,8 --got 2,52,40,8", "ambiguous"),
        ("--expected 1,3,8,8 --got 1,512,512,21", "unknown"),
        ("--expected 1,21,8,8 --got 1,21,16,16 --bytes 100", "unknown"),
        ("--expected 1,4;1,80 --got 8,80;8,4", "swapped-outputs"),
        ("--expected [1，21，4，5] --got 1x4x5x21", "nhwc"),
    ],
)
def test_causes(flags, cause):
    assert diagnose(flags)["cause"] == cause


def in_larger_buffer(x, shape):
    return np.resize(np.append(x, np.full(999, 99, x.dtype)), shape)


@pytest.mark.parametrize(
    ("shape", "store", "cause"),
    [
        ((2, 21, 5, 7), nhwc, "nhwc"),
        ((2, 21, 5, 7), lambda x: nhwc(x)[..., None], "nhwc"),
        ((2, 21, 5, 7), nc1hwc0, "nc1hwc0"),
        ((2, 21, 5, 7), lambda x: nc1hwc0(x, 8), "nc1hwc0"),
        ((2, 21, 5, 7), lambda x: nc1hwc0(x).astype(np.float16), "nc1hwc0"),
        ((1, 21, 3, 4, 5), lambda x: blocked(x, 1, 16).transpose(0, 3, 1, 4, 5, 2), "nc1hwc0"),
        ((3, 20, 37), fractal_nz, "fractal-nz"),
        ((4, 5), lambda x: x[None, :, None], "extra-unit-axis"),
        ((1, 3, 5, 7), lambda x: in_larger_buffer(x, (2, 3, 8, 8)), "largest-gear"),
        ((1, 9, 5, 7), lambda x: in_larger_buffer(nhwc(x), (1, 6, 8, 9)), "largest-gear"),
        ((1, 21, 5, 7), lambda x: in_larger_buffer(nhwc(x), (1, 32, 32, 21)), "largest-gear"),
        ((2, 50), lambda x: in_larger_buffer(x.astype(np.float16), (8, 50)), "largest-gear"),
        ((2, 50), lambda x: nc1hwc0(x[..., None, None]), "nc1hwc0"),
        ((21, 5, 7), lambda x: nhwc(x[None]), "nhwc"),
        ((21, 5, 7), lambda x: nhwc(x[None])[0], "nhwc"),
        ((4, 50), lambda x: x.astype(np.float16), "dtype"),
    ],
)
def test_both_conversions_give_the_tensor_back(shape, store, cause, tmp_path):
    x = RNG.integers(-50, 50, shape).astype(np.float32)
    y = np.ascontiguousarray(store(x))
    result = diagnose(f"--expected {text(shape)} --got {text(y.shape)} --bytes {y.nbytes}")
    assert result["cause"] == cause
    [reading] = result["outputs"][0]["readings"]
    np.testing.assert_array_equal(eval(reading["numpy"], {"y": y, "np": np}), x, strict=True)
    y.tofile(tmp_path / "output.bin")
    run(*reading["restore"][1:], cwd=tmp_path, status=0)
    np.testing.assert_array_equal(np.load(tmp_path / "output.npy").reshape(shape), x)


@pytest.mark.parametrize(
    ("channels", "store", "flags"),
    [
        (21, lambda x: nc1hwc0(x).astype(np.float16), "--got {dims}"),
        (21, lambda x: nc1hwc0(x).astype(np.float16), "--got {dims} --format NC1HWC0"),
        (32, lambda x: nc1hwc0(x).astype(np.float16), "--got {dims} --format NC1HWC0"),
        (21, lambda x: in_larger_buffer(nc1hwc0(x), 9000), "--got {dims} --format NC1HWC0"),
        (21, nhwc, "--got {bytes} --format NHWC"),
        (21, nc1hwc0, "--got {bytes} --got-dtype uint8"),
        (21, lambda x: x.astype(np.float16), "--got {bytes} --got-dtype uint8 --format NCHW"),
    ],
)
def test_dims_that_do_not_describe_the_bytes(channels, store, flags):
    x = RNG.integers(-50, 50, (1, channels, 5, 7)).astype(np.float32)
    y = store(x).tobytes()
    flags = flags.format(dims=text(x.shape), bytes=len(y))
    result = diagnose(f"--expected {text(x.shape)} --bytes {len(y)} {flags}")
    # A larger buffer holds blocks of 8 as well.
    [reading] = [r for r in result["outputs"][0]["readings"] if "--c0=8" not in r["restore"]]
    np.testing.assert_array_equal(eval(reading["numpy"], {"y": y, "np": np}), x, strict=True)


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        ("--expected 1,21,8,8 --got 1,21,8,8 --format NHWC", "do not bear out"),
        ("--expected 1,1000 --got 1,1001", "this assumes"),
        ("--expected 1,8,9,21 --got 1,2,8,9,16", "give that as [1, 21, 8, 9]"),
    ],
)
def test_doubts_are_stated(flags, words):
    assert words in " ".join(diagnose(flags)["outputs"][0]["evidence"])


@pytest.mark.parametrize(
    ("store", "cause"),
    [
        (lambda x: x, "none"),
        (nhwc, "nhwc"),
        (lambda x: nhwc(x).astype(np.float16), "nhwc"),
        (nc1hwc0, "nc1hwc0"),
        (lambda x: x[:, ::-1], "unknown"),
    ],
)
def test_the_data_settles_what_shapes_cannot(store, cause, tmp_path):
    x = RNG.standard_normal((1, 8, 8, 8), np.float32)
    noisy = x + np.float32(0.01) * RNG.standard_normal(x.shape, np.float32)
    np.save(tmp_path / "right.npy", x)
    np.ascontiguousarray(store(noisy)).tofile(tmp_path / "got.bin")
    files = ("--data", tmp_path / "got.bin", "--reference", tmp_path / "right.npy")
    result = diagnose("--got 1,8,8,8", *files)
    assert result["cause"] == cause
    if cause != "unknown":
        [reading] = result["outputs"][0]["readings"]
        cosine = (x * noisy).sum() / np.linalg.norm(x) / np.linalg.norm(noisy)
        assert reading["max_error"] == pytest.approx(abs(x - noisy).max(), abs=2e-3)
        assert reading["cosine"] == pytest.approx(cosine, abs=1e-5)


def test_the_data_shows_a_padded_input_a_swap_or_nothing(tmp_path):
    def files(flag, *arrays):
        for k, array in enumerate(arrays):
            np.save(tmp_path / f"{flag}{k}.npy", array)
            yield from (f"--{flag}", tmp_path / f"{flag}{k}.npy")

    a, b = RNG.standard_normal((2, 5, 7))
    padded = diagnose("", *files("reference", a), *files("data", np.pad(a, (0, 3))))
    assert padded["outputs"][0]["readings"][0]["numpy"] == "y[:5, :7]"
    swapped = diagnose("", *files("reference", a, b), *files("data", b, a))
    assert [output["got"] for output in swapped["outputs"]] == [1, 0]
    ones = np.ones((1, 4, 4, 4))
    assert diagnose("", *files("reference", ones), *files("data", ones))["cause"] == "ambiguous"


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ("--got 1,1,8,12;1,16;1,16,2", "none"),
        ("--got 1,16;1,1,8,12;1,16,2 --name top:0:scores;a:0:heatmap;centres", "swapped-outputs"),
        ("--got 1,1,8,12", "missing-output"),
        ("--got 4,16 --name top:0:scores", "largest-gear"),
        ("--got 1,32 --name top:0:scores", "unknown"),
        ("--got 1,16,2 --name centres --bytes 128", "dtype"),
    ],
)
def test_with_a_model(flags, cause):
    assert (
        diagnose(f"--model {EXAMPLE} --dims batch=1,height=64,width=96 {flags}")["cause"] == cause
    )


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        ("--got 1,2", "--expected"),
        ("--expected 1,2", "--got"),
        ("--expected 1,-1 --got 1,2", "sizes such as"),
        ("--expected 1,2 --got 1,-1", "aclmdlGetCurOutputDims"),
        ("--expected 1;2 --got 1;2 --bytes 4", "1 of 2"),
        ("--expected 1 --got 1 --format XYZ", "XYZ"),
        ("--expected 99999999999,99999999999 --got 1", "64 bits"),
        (f"--model {EXAMPLE} --got 1", "--dims"),
        (f"--model {EXAMPLE} --dims batch=1,height=500,width=64 --got 1", "neck/cat2"),
    ],
)
def test_bad_flags(flags, words):
    assert words in run("diagnose", *flags.split(), status=2).stderr


def test_restore_says_what_it_assumed_and_refuses_what_cannot_fit(tmp_path):
    x = RNG.standard_normal((1, 21, 3, 3), np.float32)
    raw, out = tmp_path / "raw.bin", tmp_path / "out.npy"

    def restore(data, *flags, status=0):
        raw.write_bytes(data)
        given = ("--format", "NC1HWC0", "--dtype", "FP32", "--shape", "1,21,3,3", "--json")
        return run("restore", raw, *given, *flags, status=status)

    assert "only 100" in restore(bytes(100), "-o", out, status=2).stderr
    assert "would replace" in restore(bytes(9999), "-o", raw, status=2).stderr
    assert not out.exists()
    assert restore(nc1hwc0(x, 8).tobytes(), "-o", out).codes() == ["assumed-c0"]
    np.testing.assert_array_equal(np.load(out), x)
    longer = nc1hwc0(x).tobytes() + bytes(500)
    assert "--c0" in restore(longer, "-o", out, status=2).stderr
    assert restore(longer, "-o", out, "--crop", "1,21,2,2", "--c0", 16).codes() == ["unused-bytes"]
    np.testing.assert_array_equal(np.load(out), x[:, :, :2, :2])


@pytest.mark.parametrize(
    ("typed", "source", "words"),
    [
        ("145013", "ACL", "gears"),
        ("５０７０１５", "ACL", "AI Core"),
        ("acl_error_rt_memory_allocation", "ACL", "memory"),
        ("e19010:", "ATC", "parser"),
        ("E19010: No parser is registered for Op [a]", "ATC", "parser"),
        ("retCode=0x7BC87", "ACL", "AI Core"),
        ("warning[ai-cpu]", "shapewright", "AI CPU"),
    ],
)
def test_explain(typed, source, words):
    result = run("explain", typed, "--json", status=0).json
    assert result["source"] == source
    assert words in result["meaning"]
    assert result["hint"] in run("explain", typed).stdout


def test_an_unknown_code():
    assert "did you mean illegal-size" in run("explain", "ilegal-size", status=2).stderr
    assert "did you mean" not in run("explain", "145099", status=2).stderr


def test_every_code_in_the_sources_is_explained():
    sources = "".join(path.read_text() for path in (ROOT / "src").rglob("*.cc"))
    pattern = r'\.code = "([a-z0-9-]+)"|"([a-z0-9-]+)",\s+Severity::'
    codes = {a or b for a, b in re.findall(pattern, sources)}
    rows = (ROOT / "data" / "codes.txt").read_text().splitlines()
    known = {code.strip() for row in rows for code in row.split("|")[0].split(",")}
    assert len(codes) > 40
    # Those about outputs are put together from "output-" and a word.
    assert {code for code in codes - known if f"output-{code}" not in known} == set()
