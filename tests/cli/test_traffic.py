"""The `traffic` command's figures, against plain Python."""

import itertools
import math
import os
import pty
import random
import subprocess
import time
from collections import OrderedDict

import pytest

from support import BINARY, run


def describe(requests, *flags, status=0):
    """Runs `traffic --json` on sizes or shapes, one on each line."""
    lines = ("x".join(map(str, r)) if isinstance(r, tuple) else str(r) for r in requests)
    return run("traffic", "-", "--json", *flags, stdin="\n".join(lines).encode(), status=status)


def volume_of_largest(shapes):
    return math.prod(map(max, zip(*shapes, strict=True)))


def lru_hits(shapes, capacity):
    cache, hits = OrderedDict(), 0
    for shape in shapes:
        hits += shape in cache
        cache[shape] = None
        cache.move_to_end(shape)
        if len(cache) > capacity:
            cache.popitem(last=False)
    return hits


def percentile(values, percent):
    return sorted(values)[-(-len(values) * percent // 100) - 1]


def test_hit_ratio_is_the_share_of_repeats():
    assert describe([(8, 512)] * 4).json["hit_ratio"] == 0.75
    varied = describe([(8, 128), (8, 512), (8, 128), (8, 2048)]).json
    assert (varied["requests"], varied["distinct_shapes"], varied["hit_ratio"]) == (4, 3, 0.25)


def test_padding_goes_to_the_largest_request_or_to_the_boundaries():
    lengths = [64, 128, 256, 520, 800]
    plain = describe(lengths).json
    assert (plain["useful"], plain["wasted"], plain["padding_ratio"]) == (1768, 2232, 2232 / 4000)
    bucketed = describe(lengths, "--boundaries", "1024,128,256,512,128")
    assert (bucketed.json["wasted"], bucketed.json["padding_ratio"]) == (792, 792 / 2560)
    assert bucketed.codes() == []


def test_buckets_that_do_worse_than_none_are_called_out():
    result = describe([65, 66], "--boundaries", "128")
    assert (result.json["wasted"], result.json["padding"]["pad_to_max"]["wasted"]) == (125, 1)
    assert result.codes("warning") == ["buckets-worse"]


def test_requests_above_the_top_boundary_are_counted():
    result = describe([100, 300, 400], "--boundaries", "128")
    assert (result.json["useful"], result.json["wasted"]) == (800, 28 + 100)
    assert result.json["padding"]["to_boundaries"]["above_top"] == 2
    assert result.codes("warning") == ["above-top-boundary"]


def test_a_size_that_never_varies_is_not_padded():
    result = describe([(3, 100, 60), (3, 20, 64)], "--boundaries", "64,128").json
    assert result["padding"]["to_boundaries"]["total_padded"] == 3 * 128 * 64 + 3 * 64 * 64


def test_a_size_on_a_threshold_takes_the_longer_path():
    assert describe([128, 128, 128]).json["path_transitions"] == 0
    mixed = describe([128, 512, 128, 2048]).json
    assert (mixed["unique_paths"], mixed["path_transitions"]) == (3, 3)
    assert describe([255, 256, 1023, 1024]).json["paths"] == {"short": 1, "long": 2, "very_long": 1}


def test_empty_requests_waste_nothing():
    result = describe([0, 0]).json
    assert (result["useful"], result["wasted"], result["padding_ratio"]) == (0, 0, 0)


@pytest.mark.parametrize("seed", range(12))
def test_random_logs_match_plain_python(seed):
    rng = random.Random(seed)
    rank, batch, counted = 1 + seed % 3, rng.randint(1, 9), seed % 2 == 1
    pool = [tuple(rng.randint(0, 40) for _ in range(rank)) for _ in range(rng.choice([8, 900]))]
    rows = [
        (rng.choice(pool), rng.randint(0, 20) if counted else 1, round(rng.uniform(1, 900), 3))
        for _ in range(1500)
    ]
    gears = [tuple(rng.randint(1, 45) for _ in range(rank)) for _ in range(5)]
    names = ",".join("abc"[:rank])
    text = f"{names},n,took\n" + "".join(f"{','.join(map(str, (*s, n, t)))}\n" for s, n, t in rows)
    flags = [
        "--columns",
        names,
        "--latency",
        "took",
        "--thresholds",
        "15,30",
        "--cache-size",
        "1,5,200",
    ]
    flags += ["--boundaries", ",".join("x".join(map(str, gear)) for gear in gears)]
    flags += ["--batch-size", batch, *(["--count", "n"] if counted else [])]
    result = run("traffic", "-", "--json", *flags, stdin=text.encode(), status=0).json

    shapes = [shape for shape, count, _ in rows for _ in range(count)]
    assert (result["requests"], result["distinct_shapes"]) == (len(shapes), len(set(shapes)))
    assert [cache["hits"] for cache in result["caches"]] == [
        lru_hits(shapes, capacity) for capacity in (math.inf, 1, 5, 200)
    ]
    for summary, sizes in zip(result["sizes"], zip(*shapes, strict=True), strict=True):
        expected = [min(sizes), percentile(sizes, 50), percentile(sizes, 99), max(sizes)]
        assert [summary[key] for key in ("min", "p50", "p99", "max")] == expected

    largest = volume_of_largest(shapes)
    batches = [shapes[i : i + batch] for i in range(0, len(shapes), batch)]
    holding = [[g for g in gears if all(map(int.__le__, shape, g))] for shape in shapes]
    assert result["useful"] == sum(map(math.prod, shapes))
    assert {name: way["total_padded"] for name, way in result["padding"].items()} == {
        "pad_to_max": largest * len(shapes),
        "per_batch": sum(volume_of_largest(b) * len(b) for b in batches),
        "to_boundaries": sum(min(map(math.prod, held), default=largest) for held in holding),
    }

    paths = ["short" if max(s) < 15 else "long" if max(s) < 30 else "very_long" for s in shapes]
    assert result["path_transitions"] == sum(a != b for a, b in itertools.pairwise(paths))
    groups, seen = {}, set()
    for i, took in enumerate(took for _, count, took in rows for _ in range(count)):
        names = ["all", paths[i], "seen_before" if shapes[i] in seen else "first_seen"]
        names += ["same_path" if paths[i] == paths[i - 1] else "after_switch"] if i else []
        seen.add(shapes[i])
        for name in names:
            groups.setdefault(name, []).append(took)
    assert set(result["latency"]) == {"column", *groups}
    for name, values in groups.items():
        assert result["latency"][name] == {
            "requests": len(values),
            "mean": pytest.approx(sum(values) / len(values)),
            "p50": pytest.approx(percentile(values, 50), rel=1e-3),
            "p99": pytest.approx(percentile(values, 99), rel=1e-3),
            "max": max(values),
        }


def test_a_row_without_a_latency_still_counts_and_is_reported():
    log = b"seq,Latency (ms)\n100,5\n100,\n300,n/a\n300,7\n"
    result = run("traffic", "-", "--columns", "seq", "--json", stdin=log, status=0)
    assert (result.json["requests"], result.json["latency"]["all"]["mean"]) == (4, 6)
    assert "2 rows have no latency" in result.json["diagnostics"][0]["message"]
    assert "line 3" in result.json["diagnostics"][0]["message"]


def test_the_text_gives_the_figures_and_claims_no_cause():
    log = "长度,latency_ms\n1000,5\n3000,9\n1000,4\n".encode()
    text = run(
        "traffic", "-", "--columns", "seq=长度", "--cache-size", "1", stdin=log, status=0
    ).stdout
    words = " ".join(text.split())
    assert words.startswith("3 requests with 2 distinct shapes in standard input")
    assert "seq (长度) 1,000 1,000 3,000 3,000" in words
    assert "unbounded 1 33.3% LRU of 1 shape 0 0.0%" in words
    assert "to the largest request 5,000 4,000 44.4%" in words
    assert "first seen 2 7.00" in words
    assert "does not show its cause" in words


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (["--thresholds", "256"], "two numbers"),
        (["--thresholds", "9,9"], "increasing"),
        (["--boundaries", "0,8"], "not positive"),
        (["--boundaries", "8,,9"], "whole numbers"),
        (["--boundaries", "8x8"], "has 2 dims"),
        (["--cache-size", "0"], "1 shape or more"),
        (["--batch-size", "0"], "1 or more"),
        (["--count", "1", "--no-count"], "not both"),
        (["--columns", "a,a"], "twice"),
        (["--columns", "a="], "such as"),
    ],
)
def test_senseless_flags_are_refused(flags, cause):
    assert cause in describe([1, 2], *flags, status=2).stderr


def test_totals_do_not_wrap():
    assert "overflows" in describe([2**62, 2**62], status=2).stderr
    counts = f"seq,count\n1,{2**62}\n1,{2**62}\n".encode()
    assert "line 3" in run("traffic", "-", stdin=counts, status=2).stderr


def test_progress_goes_to_standard_error_when_asked_for(tmp_path):
    path = tmp_path / "long.txt"
    path.write_text("123\n" * 100_000)
    assert run("traffic", path, "--json").stderr == ""
    shown = run("traffic", path, "--json", "--progress")
    assert shown.json["requests"] == 100_000
    assert shown.stderr.endswith("] 100%  100000 rows\n")


def test_a_terminal_gets_a_bar_for_slow_work_and_is_left_clean():
    ours, theirs = pty.openpty()
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.DEVNULL, "stderr": theirs}
    with subprocess.Popen([BINARY, "traffic", "-"], **pipes) as process:
        process.stdin.write(b"123\n" * 100_000)
        time.sleep(0.3)
        process.communicate(b"123\n" * 100_000)
    os.close(theirs)
    shown = os.read(ours, 4096)
    os.close(ours)
    assert b"\rreading" in shown
    assert shown.endswith(b"\r\x1b[K")
