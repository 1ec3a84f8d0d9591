"""The manual's Python examples run, and give the output that it shows."""

import doctest

import pytest

from manual import PAGES, blocks, follow


def whole(page):
    # A block that imports nothing is a fragment, except where it goes on from the page's session.
    return [x for x in blocks(page, "python") if page == "docs/library.md" or "import " in x]


@pytest.mark.parametrize("page", [page for page in PAGES if whole(page) or blocks(page, "pycon")])
def test_the_examples_run(page, tmp_path, monkeypatch):
    follow(page, tmp_path)
    monkeypatch.chdir(tmp_path)
    session = doctest.DocTestParser().get_doctest("".join(blocks(page, "pycon")), {}, page, page, 0)
    assert doctest.DocTestRunner(verbose=False).run(session, clear_globs=False).failed == 0
    for block in whole(page):
        exec(compile(block, page, "exec"), session.globs)
