"""Runs each libFuzzer target: briefly and with a fixed seed, or for $SHAPEWRIGHT_FUZZ_SECONDS."""

import os
import re
import subprocess

import pytest

from seeds import SEEDS, write_files
from support import BINARY

FUZZ = BINARY.with_name("fuzz")
SECONDS = os.environ.get("SHAPEWRIGHT_FUZZ_SECONDS")
# The long runs go on from the inputs that earlier ones kept.
KEPT = BINARY.parents[1] / "fuzz"
SHORT_RUNS = 500


def test_every_target_has_seeds():
    listed = subprocess.run([FUZZ], capture_output=True, text=True, check=False).stdout
    assert listed.split() == [f"--target={name}" for name in SEEDS]


@pytest.mark.parametrize("target", SEEDS)
def test_no_input_breaks(tmp_path, target):
    folder = KEPT / target if SECONDS else tmp_path
    corpus = folder / "corpus"
    corpus.mkdir(parents=True, exist_ok=True)
    seeds = SEEDS[target]()
    for number, seed in enumerate(seeds):
        (corpus / f"seed{number}").write_bytes(seed)
    write_files(folder)
    length = [f"-runs={len(seeds) + SHORT_RUNS}", "-seed=1"]
    if SECONDS:
        length = [f"-max_total_time={SECONDS}"]
    # The sanitizers slow the library about sixfold, so 60 s here stands for 10 s without them.
    # Leaks are sought once, at exit: seeking them after each input takes longer than reading it.
    limits = ["-timeout=60", "-rss_limit_mb=2048", "-close_fd_mask=3", "-detect_leaks=0"]
    env = {
        "ASAN_OPTIONS": "quarantine_size_mb=64:detect_stack_use_after_return=0",
        "SHAPEWRIGHT_FUZZ_FILES": str(folder),
        "SHAPEWRIGHT_NUM_THREADS": "1",
    }
    done = subprocess.run(
        [FUZZ, f"--target={target}", *length, *limits, corpus],
        cwd=folder,
        env={**os.environ, **env},
        stdin=subprocess.DEVNULL,
        capture_output=True,
        check=False,
    )
    said = done.stderr.decode(errors="replace")
    (folder / "log").write_text(said)
    assert done.returncode == 0, f"the input is in {folder}\n{said[-6000:]}"
    assert int(re.search(r"^Done (\d+) runs", said, re.MULTILINE)[1]) > len(seeds)
