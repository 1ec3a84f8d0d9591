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
    "names",
    [
        "latency_std,latency_mean",
        "compile_time,infer_ms",
        "time,Latency (ms)",
        "qps,p50",
        "it/s,p99",
        "items_per_s,ms/it",
        "infer/sec,time/s",
    ],
)
def test_the_latency_is_the_column_that_says_so(tmp_path, names):
    result = with_latencies(tmp_path, f"seq,{names}").json
    assert (result["gears"], result["latency_column"]) == ([[8], [16]], names.split(",")[1])


@pytest.mark.parametrize("names", ["prefill_ms,decode_ms", "latency_mean,latency_p50", "a,b"])
def test_two_columns_may_be_the_latency(tmp_path, names):
    assert "--latency COLUMN" in with_latencies(tmp_path, f"seq,{names}", status=2).stderr
    chosen = with_latencies(tmp_path, f"seq,{names}", "--latency", names.split(",")[1])
    assert chosen.json["gears"] == [[8], [16]]


@pytest.mark.parametrize("name", ["lat_ms", "acl_time_ms", "om (us)"])
def test_the_only_column_of_times_may_have_any_name_with_a_unit(tmp_path, name):
    path = write_table(tmp_path / "t.csv", "seq", [8, 16])
    times = write_table(tmp_path / "l.csv", f"seq,{name}", [(8, 1), (16, 2)])
    assert gears(path, "--latencies", times).json["latency_column"] == name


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


@pytest.mark.parametrize("header", ["time_ms,length", "耗时,长度"])
def test_the_times_may_come_first(tmp_path, header):
    table = write_table(tmp_path / "l.csv", header, [(100, 64), (800, 512)])
    result = gears(write_table(tmp_path / "t.csv", "seq", [64, 512]), "--latencies", table).json
    assert (result["gears"], result["latency_column"]) == ([[64], [512]], header.split(",")[0])


@pytest.mark.parametrize("name", ["req/s", "tok_s", "score"])
def test_the_only_other_column_need_not_be_a_time(tmp_path, name):
    table = write_table(tmp_path / "l.csv", f"seq,{name}", [(64, 9), (512, 1)])
    path = write_table(tmp_path / "t.csv", "seq", [64, 512])
    assert "--latency COLUMN" in gears(path, "--latencies", table, status=2).stderr


@pytest.mark.parametrize(
    ("head", "row"),
    [
        ("# w,h", "1920,1080"),
        ("# img_w img_h", "1920 1080"),
        ("WxH", "1920x1080"),
        ("# WxH", "1920x1080"),
        ("宽×高", "1920x1080"),
    ],
)
def test_a_file_that_has_the_width_first(tmp_path, model_file, head, row):
    asked = "height=2,width=1"
    path = tmp_path / "t.csv"
    path.write_text(f"{head}\n{row}\n{row}\n")
    model = ["--model", model_file(relu("1, 3, height, width"))]
    right = [{"height": 1080, "width": 1920}]
    error = gears(path, "--columns", "height,width", *model, status=2).stderr
    assert gears(path, "--columns", asked, *model).json["dims"] == right
    if "x" in row:
        assert f"--columns {asked}" in error
        assert gears(path, *model).json["dims"] == right


def test_the_shapes_of_a_latency_table_say_their_order(tmp_path):
    path = write_table(tmp_path / "t.csv", "height,width", [(2, 8), (4, 16)])
    flags = ["--columns", "height,width", "--latencies", tmp_path / "l.csv"]
    for text in ("WxH,ms\n8x2,1\n16x4,2\n", "HxW,ms\n2x8,1\n4x16,2\n"):
        (tmp_path / "l.csv").write_text(text)
        assert gears(path, *flags).json["gears"] == [[2, 8], [4, 16]]
    (tmp_path / "l.csv").write_text("resolution,ms\n8x2,1\n16x4,2\n")
    assert '"height", "width"' in gears(path, *flags, status=2).stderr


def test_times_of_different_work_are_not_pooled(tmp_path, model_file):
    path = write_table(tmp_path / "t.csv", "seq", [64, 128])
    rows = [(batch, seq, batch * seq) for batch in (1, 8, 32) for seq in (64, 128)]
    table = ["--latencies", tmp_path / "l.csv"]
    model = ["--model", model_file(relu("batch, 1, 1, seq"))]
    for name in ("batch", "bs"):
        write_table(table[1], f"{name},seq,ms", rows)
        for batch in (1, 8):
            result = gears(path, *table, *model, "--dims", f"batch={batch}").json
            assert result["padded_cost"] == pytest.approx(192 * batch)
        assert f"{name}=2" in gears(path, *table, *model, "--dims", "batch=2", status=2).stderr
    for name in ("batch", "threads"):
        write_table(table[1], f"{name},seq,ms", rows)
        assert "different work" in gears(path, *table, status=2).stderr
    write_table(table[1], "run,seq,ms", rows)
    assert gears(path, *table).json["padded_cost"] == pytest.approx(192 * 8)
