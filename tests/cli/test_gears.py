"""`gears` without a model, against plain Python."""

import itertools
import math
import random

import numpy as np
import pytest

from gear_cases import flag_values, gears, write_table
from support import run, seeds


def padded(requests, chosen, cost=math.prod):
    """The total cost, with each request in the cheapest gear that holds it."""
    return sum(
        min((cost(g) for g in chosen if all(map(int.__ge__, g, r))), default=math.inf)
        for r in requests
    )


@pytest.fixture
def lengths(tmp_path):
    return lambda sizes: write_table(tmp_path / "lengths.csv", "seq", sizes)


@pytest.mark.parametrize("seed", range(12))
def test_one_dimension_is_optimal_for_every_k(lengths, seed):
    rng = random.Random(seed)
    sizes = [rng.randint(1, 60) for _ in range(10)] * 2 + [rng.randint(1, 9)] * 7
    multiple = [1, 4, 7][seed % 3]
    result = gears(lengths(sizes), "-k", 3, "--multiple-of", multiple).json
    requests = [(size,) for size in sizes]
    candidates = {(-(-size // multiple) * multiple,) for size in sizes}
    for point in result["curve"][:5]:
        best = min(padded(requests, c) for c in itertools.combinations(candidates, point["k"]))
        assert point["total_padded"] == padded(requests, point["gears"]) == best
    assert result["gears"] == result["curve"][2]["gears"]
    assert result["total_useful"] == sum(sizes)
    assert result["optimal"]
    assert result["lower_bound"] == result["total_padded"]


@pytest.mark.parametrize("seed", seeds("0..5"))
def test_two_dimensions_match_enumeration(tmp_path, seed):
    rng = random.Random(seed)
    requests = [(rng.randint(1, 40), rng.randint(1, 40)) for _ in range(30)]
    path = write_table(tmp_path / "t.csv", "height,width", requests)
    result = gears(path, "--columns", "height,width", "-k", 3, "--multiple-of", "8,10").json
    grid = list(itertools.product(range(8, 41, 8), range(10, 41, 10)))
    best = min(padded(requests, chosen) for chosen in itertools.combinations(grid, 3))
    assert result["total_padded"] == padded(requests, result["gears"]) == best
    assert result["total_useful"] <= result["lower_bound"] <= best
    assert {tuple(gear) for gear in result["gears"]} <= set(grid)


def test_baselines_and_the_current_gears(lengths):
    sizes = [3, 20, 33, 70, 100]
    baselines = gears(lengths(sizes), "-k", 3, "--dynamic_dims=32,32;80,80").json["baselines"]
    assert baselines["pad_to_max"]["total_padded"] == 500
    assert baselines["powers_of_two"]["gears"] == [[32], [64], [100]]
    current = baselines["current"]
    assert (current["total_padded"], current["total_useful"]) == (224, 126)
    assert (current["unserved"], current["unserved_elements"]) == (1, 100)


def test_earlier_gears_are_scored_on_later_traffic(lengths, tmp_path):
    path = lengths([10, 10, 20, 20, 5, 15, 15, 30])
    later = gears(path, "-k", 2).json["later"]
    old = later["fitted_earlier"]
    assert (old["gears"], old["total_padded"], old["unserved"]) == ([[10], [20]], 50, 1)
    assert later["fitted_later"]["gears"] == [[15], [30]]

    tomorrow = write_table(tmp_path / "later.csv", "seq", [1, 31, 32])
    result = gears(path, "-k", 2, "--later", tomorrow).json
    assert result["later"]["fitted_earlier"]["gears"] == result["gears"]
    assert result["later"]["fitted_earlier"]["unserved"] == 2


def test_a_table_of_counts_has_no_later_half(tmp_path):
    path = write_table(tmp_path / "t.csv", "seq,count", [(1, 5), (9, 5)])
    assert gears(path, "--columns", "seq").json["later"] is None


def test_requests_above_the_top_gear_are_counted(lengths):
    path = lengths([4, 8, 8, 50, 60])
    result = gears(path, "-k", 2, "--max-size", 32)
    assert result.json["gears"] == [[4], [8]]
    assert (result.json["served"], result.json["unserved"]) == (3, 2)
    assert result.json["total_useful"] + result.json["unserved_elements"] == 130
    assert result.codes("warning") == ["unserved-requests"]
    assert result.json["bands"][-1]["advice"] == "dynamic"
    on_310b = gears(path, "--max-size", 32, "--soc", "Ascend310B1")
    assert on_310b.json["bands"][-1]["advice"] == "none"
    assert "not counting 2 requests" in run("gears", path, "--max-size", 32).stdout
    assert gears(path, "--max-size", 2, status=1).codes("error") == ["unserved-requests"]


def test_advice_for_each_band(lengths):
    path = lengths([32] * 400 + list(range(100, 200)) * 4 + [900, 2000, 5000])
    advice = [band["advice"] for band in gears(path, "-k", 3).json["bands"]]
    assert advice == ["fixed", "geared", "dynamic"]
    bands = gears(path, "-k", 3, "--soc", "310B4").json["bands"]
    assert bands[2]["advice"] == "geared"


@pytest.mark.parametrize(
    ("sizes", "k", "expected", "code"),
    [
        ([7, 7, 7], 8, [[7]], "fixed-shape"),
        ([1, 2, 3], 1, [[3]], "fixed-shape"),
        ([1, 2, 2], 8, [[1], [2]], "fewer-gears"),
        ([0, 0, 9], 8, [[1], [9]], "fewer-gears"),
    ],
)
def test_few_sizes(lengths, sizes, k, expected, code):
    result = gears(lengths(sizes), "-k", k)
    assert result.json["gears"] == expected
    assert code in result.codes()
    assert bool(result.json["atc_flags"]) == (len(expected) > 1)


def test_totals_are_exact_up_to_64_bits_and_refused_beyond(lengths):
    result = gears(lengths([1, 2, 2**62 + 1]), "-k", 2).json
    assert result["total_padded"] == 2**62 + 5
    assert "pad_to_max" not in result["baselines"]
    assert "64 bits" in gears(lengths([2**62] * 3), status=2).stderr


@pytest.mark.parametrize(
    ("text", "flags", "expected"),
    [
        ("batch\n1\n4\n", [], {"--dynamic_batch_size": "1,4"}),
        ("5\n9\n", [], {"--input_format": "ND", "--dynamic_dims": "5;9"}),
        ("1x3x8x8\n4x3x8x8\n", [], {"--dynamic_batch_size": "1,4"}),
        (
            "1x3x7x9\n1x3x30x20\n",
            ["--multiple-of", 8],
            {"--input_format": "NCHW", "--dynamic_image_size": "8,16;32,24"},
        ),
        (
            "width,height\n1,2\n3,4\n",
            ["--columns", "width,height"],
            {"--input_format": "NCHW", "--dynamic_image_size": "2,1;4,3"},
        ),
        (
            "batch,seq\n1,2\n3,4\n",
            ["--columns", "batch,seq"],
            {"--input_format": "ND", "--dynamic_dims": "1,2;3,4"},
        ),
    ],
)
def test_the_flag_that_fits(tmp_path, text, flags, expected):
    path = tmp_path / "t.txt"
    path.write_text(text)
    words = gears(path, *flags).json["atc_flags"]
    assert flag_values(words) == expected
    again = gears(path, *flags, words[-1]).json
    assert again["baselines"]["current"]["gears"] == again["gears"]


@pytest.mark.parametrize(
    ("flags", "says"),
    [
        (["--dynamic_dims=8"], "E10035"),
        (["--dynamic_dims", ""], "E10035"),
        (["--dynamic_batch_size=" + ",".join(map(str, range(1, 102)))], "E10036"),
        (["--dynamic_dims=1,2;3"], "E10037"),
        (["--dynamic_dims=0;3"], "E10038"),
        (["--dynamic_batch_size=1,2,1"], "E10039"),
        (["--dynamic_image_size=1,2,3;4,5,6"], "E10020"),
        (["--dynamic_dims=1;2", "--dynamic_batch_size=1,2"], "E10009"),
        (["--dynamic_batch_size=1 2,3"], '"1 2"'),
        (["--dynamic_batch_size=1~4"], "~"),
        (["--dynamic_batch_size=1;2"], "commas"),
        (["--dynamic_dims=1;two"], '"two"'),
    ],
)
def test_flags_that_atc_would_refuse(lengths, flags, says):
    result = gears(lengths([1, 2, 3]), *flags, status=1)
    assert result.codes("error") == ["invalid-gears"]
    assert says in result.json["diagnostics"][0]["message"]
    assert result.json["gears"] == [[1], [2], [3]]


@pytest.mark.parametrize("flag", ["--dynamic_batch_size= 2, 3 ", "--dynamic_dims=２；３；"])
def test_gears_are_read_however_they_are_typed(lengths, flag):
    result = gears(lengths([1, 2, 3]), flag, status=0)
    assert result.json["baselines"]["current"]["gears"] == [[2], [3]]
    assert result.codes("warning") == ["gear-spelling"]


@pytest.mark.parametrize(
    ("flags", "says"),
    [
        (["-k", 0], "2 to 100"),
        (["-k", 101], "2 to 100"),
        (["--multiple-of", 0], "from 1 up"),
        (["--multiple-of", "2,2"], "one for each"),
        (["--max-size", "big"], "whole number"),
        (["--cost", "money"], "elements, operations or latency"),
        (["--cost", "operations"], "--model"),
        (["--cost", "latency"], "--latencies"),
        (["--memory-budget", "2GB"], "--model"),
        (["--memory-budget", "2 parsecs"], "500MB"),
        (["--dims", "n=1"], "--model"),
        (["--soc", "Ascend999"], "Ascend999"),
    ],
)
def test_bad_usage(lengths, flags, says):
    assert says in gears(lengths([1, 2]), *flags, status=2).stderr


@pytest.mark.parametrize("seed", range(8))
def test_latencies_need_not_grow_with_size(lengths, tmp_path, seed):
    rng = random.Random(seed)
    measured = [*sorted(rng.sample(range(2, 40), 5)), 44]
    times = [rng.uniform(1, 9) + size / 8 for size in measured]
    table = write_table(tmp_path / "ms.csv", "seq,latency_ms", zip(measured, times, strict=True))
    sizes = [rng.randint(1, 42) for _ in range(25)]
    multiple = [1, 3][seed % 2]
    flags = ["-k", 2 + seed % 2, "--multiple-of", multiple, "--latencies", table]
    result = gears(lengths([*sizes, 45]), *flags).json

    cost = {(s,): np.interp(s, measured, times) for s in range(multiple, 45, multiple)}
    requests = [(size,) for size in sizes]
    best = min(padded(requests, c, cost.get) for c in itertools.combinations(cost, result["k"]))
    assert result["padded_cost"] == pytest.approx(best)
    assert (result["cost"], result["unserved"]) == ("latency", 1)
    assert 0 <= result["waste"] < 1


def test_in_two_dimensions_only_measured_sizes_are_gears(tmp_path):
    path = write_table(tmp_path / "t.csv", "h,w", [(3, 3), (3, 7), (7, 7)])
    rows = [(4, 4, 1), (4, 4, 90), (4, 4, 2), (4, 8, 6), (8, 8, 5)]
    table = write_table(tmp_path / "ms.csv", "w,h,latency", [(w, h, t) for h, w, t in rows])
    result = gears(path, "--columns", "h,w", "--latencies", table).json
    assert (result["gears"], result["padded_cost"]) == ([[4, 4], [8, 8]], 12)


@pytest.mark.parametrize(
    ("text", "says"),
    [
        ("seq,latency\n4,0\n", "line 2"),
        ("seq,latency\n4,1\n8,slow\n", "line 3"),
        ("seq,latency\n", "no latencies"),
        ("seq\n4\n", "column of times"),
    ],
)
def test_bad_latency_tables(lengths, tmp_path, text, says):
    table = tmp_path / "ms.csv"
    table.write_text(text)
    assert says in gears(lengths([1, 2]), "--latencies", table, status=2).stderr


def test_a_log_without_a_header_is_given_no_column_name(tmp_path):
    log = tmp_path / "log.txt"
    log.write_text("5\n5\n9\n")
    text = run("gears", log, status=0).stdout
    assert text.splitlines()[0] == "Traffic: 3 requests with 2 distinct shapes"
