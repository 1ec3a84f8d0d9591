"""The manual's Python examples run. One that imports nothing is a fragment."""

import pytest

from manual import PAGES, blocks, follow


def whole(page):
    # The page on Python is one program, whose later blocks go on from the first.
    return [x for x in blocks(page, "python") if page == "docs/python.md" or "import " in x]


@pytest.mark.parametrize("page", [page for page in PAGES if whole(page)])
def test_the_examples_run(page, tmp_path, monkeypatch):
    follow(page, tmp_path)
    monkeypatch.chdir(tmp_path)
    names = {}
    for block in whole(page):
        exec(compile(block, page, "exec"), names)
