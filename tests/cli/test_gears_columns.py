"""Which column gives which size or time, and which requests count as served."""

import numpy as np
import onnxruntime
import pytest

from gear_cases import gears, write_table
from support import check, parse_model, run


def relu(dims):
    return parse_model(f"g (float[{dims}] x) => (float[?, ?, ?, ?] y) {{ y = Relu(x) }}")


@pytest.mark.parametrize("header", ["w,h", "img_width,img_height", "imageW,imageH", "宽度,高度"])
@pytest.mark.parametrize(
    ("dims", "height", "width"),
    [
        ("1, 3, height, width", "height", "width"),
        ("1, 3, a, b", "a", "b"),
        ("1, a, b, 3", "a", "b"),
    ],
)
def test_names_decide_and_not_their_order(tmp_path, model_file, header, dims, height, width):
    path = write_table(tmp_path / "t.csv", header, [(64, 48), (128, 72)])
    result = gears(path, "--columns", header, "--model", model_file(relu(dims))).json
    assert result["dims"] == [{height: 48, width: 64}, {height: 72, width: 128}]


def test_names_that_say_nothing_are_not_taken_in_order(tmp_path, model_file):
    path = write_table(tmp_path / "t.csv", "x,y", [(64, 48), (128, 72)])
    model = ["--model", model_file(relu("1, 3, height, width"))]
    assert "--columns height=x,width=y" in gears(path, "--columns", "x,y", *model, status=2).stderr
    named = ["--columns", "width=x,height=y", *model]
    assert gears(path, *named).json["dims"][0] == {"height": 48, "width": 64}
    assert "width (column x) x height (column y)" in run("gears", path, *named).stdout


def test_a_name_is_overruled_only_by_the_user(tmp_path, model_file):
    path = write_table(tmp_path / "t.csv", "w", [48, 72])
    model = ["--model", model_file(relu("1, 3, height, 8"))]
    assert "SYMBOL=w" in gears(path, *model, status=2).stderr
    assert gears(path, "--columns", "height=w", *model).json["gears"] == [[48], [72]]


def with_latencies(tmp_path, header, *flags, status=0):
    """The third column makes 8 the cheaper gear, and the second would not."""
    table = write_table(tmp_path / "l.csv", header, [(4, 1, 9), (8, 2, 3), (16, 3, 20)])
    path = write_table(tmp_path / "t.csv", "seq", [4, 4, 4, 16])
    return gears(path, "-k", 2, "--latencies", table, *flags, status=status)


@pytest.mark.parametrize(
    "names", ["latency_std,latency_mean", "compile_time,infer_ms", "time,Latency (ms)", "qps,p50"]
)
def test_the_latency_is_the_column_that_says_so(tmp_path, names):
    result = with_latencies(tmp_path, f"seq,{names}").json
    assert (result["gears"], result["latency_column"]) == ([[8], [16]], names.split(",")[1])


@pytest.mark.parametrize("names", ["prefill_ms,decode_ms", "latency_mean,latency_p50", "a,b"])
def test_two_columns_may_be_the_latency(tmp_path, names):
    assert "--latency COLUMN" in with_latencies(tmp_path, f"seq,{names}", status=2).stderr
    chosen = with_latencies(tmp_path, f"seq,{names}", "--latency", names.split(",")[1])
    assert chosen.json["gears"] == [[8], [16]]


def test_the_sizes_of_a_latency_table_go_by_name(tmp_path):
    path = write_table(tmp_path / "t.csv", "height,width", [(2, 8), (4, 16)])
    flags = ["--columns", "height,width", "--latencies", tmp_path / "l.csv"]
    write_table(tmp_path / "l.csv", "w,h,ms", [(8, 2, 1), (16, 4, 2)])
    assert gears(path, *flags).json["gears"] == [[2, 8], [4, 16]]
    write_table(tmp_path / "l.csv", "a,b,ms", [(8, 2, 1), (16, 4, 2)])
    assert '"height", "width"' in gears(path, *flags, status=2).stderr


def test_requests_that_the_model_refuses_are_unserved_and_do_not_steer(tmp_path, model_file):
    model = model_file(
        parse_model(
            "g (float[1, n] x) => (float[?, 8] y) { y = Reshape(x, rows) }",
            weights={"rows": np.array([-1, 8])},
        )
    )
    onnxruntime.set_default_logger_severity(4)
    session = onnxruntime.InferenceSession(model)

    def runs(size):
        try:
            return bool(session.run(None, {"x": np.ones((1, size), np.float32)}))
        except Exception:
            return False

    sizes = [*range(1, 70), *[21] * 50]
    legal = list(filter(runs, sizes))
    alone = gears(write_table(tmp_path / "legal.csv", "n", legal), "--model", model, "-k", 3).json
    path = write_table(tmp_path / "all.csv", "n", sizes)
    checked = check(model, "--traffic", path, "-k", 3).json
    for result in (gears(path, "--model", model, "-k", 3).json, checked):
        assert (result["served"], result["unserved"]) == (len(legal), len(sizes) - len(legal))
        assert (result["gears"], result["total_padded"]) == (alone["gears"], alone["total_padded"])
        assert result["bands"][-1]["advice"] == "none"


def test_a_range_says_which_requests_are_served(tmp_path, model_file):
    path = write_table(tmp_path / "t.csv", "h", [0, 3, 9])
    model = ["--model", model_file(relu("1, 3, h, 8"))]
    served = [gears(path, *model, "--range", f"h={low}..").json["served"] for low in (0, 1, 4)]
    assert served == [3, 2, 1]


@pytest.mark.parametrize(
    "body",
    [
        "y = Mul(all, mask)",
        "n = Shape<start = 1>(all)  cut = Slice(mask, zero, n, one)  y = Mul(all, cut)",
        "n = Shape<start = 1>(mask)  cut = Slice(all, zero, n, one)  y = Mul(mask, cut)",
        "both = Mul(mask, other)  y = Mul(all, both)",
    ],
)
def test_a_mask_that_could_also_broadcast_covers_the_cache_and_the_tokens(
    tmp_path, model_file, body
):
    other = ", float[1, more] other" if "other" in body else ""
    model = parse_model(
        f"""g (float[1, total] mask, float[1, seq] x, float[1, past] cache{other})
            => (float[?, ?] y) {{
          all = Concat<axis = 1>(cache, x)
          {body}
        }}""",
        weights={"zero": np.array([0]), "one": np.array([1])},
    )
    path = write_table(tmp_path / "t.csv", "past,seq", [(10, 3), (50, 20)])
    result = gears(path, "--columns", "past,seq", "--model", model_file(model)).json
    assert [gear["total"] for gear in result["dims"]] == [13, 70]
    assert result["served"] == 2
