"""Reads the manual's pages, and runs the commands that they show."""

import re
import shlex
from pathlib import Path

from support import ROOT, run

READMES = ["README.md", "README.zh-CN.md"]
DOCS = sorted(path.relative_to(ROOT).as_posix() for path in (ROOT / "docs").glob("*.md"))
PAGES = READMES + DOCS


def read(page: str | Path) -> str:
    return (ROOT / page).read_text(encoding="utf-8")


def blocks(page: str, language: str) -> list[str]:
    return re.findall(rf"^```{language}\n(.*?)^```", read(page), re.DOTALL | re.MULTILINE)


def steps(page: str) -> list[tuple[str, str]]:
    """Each command in a page's console blocks, with the output shown for it."""
    text = "".join(blocks(page, "console"))
    return re.findall(r"^\$ (.*)\n((?:(?!\$ ).*\n)*)", text, re.MULTILINE)


def matches(shown: str, output: str) -> bool:
    """A line of three dots stands for any lines."""
    lines = [r"(?:.*\n)*" if x == "...\n" else re.escape(x) for x in shown.splitlines(True)]
    return re.fullmatch("".join(lines), output) is not None


def follow(page: str, folder: Path) -> None:
    """Runs a page's commands in order, in an empty folder that stands for the checkout."""
    for name in ("examples", "ascendc", "tests"):
        (folder / name).symlink_to(ROOT / name)
    for command, shown in steps(page):
        program, *words = shlex.split(command)
        assert program == "shapewright", f"{page}: show `{command}` in an sh block"
        output = run(*words, cwd=folder, status=int("error[" in shown)).stdout
        assert matches(shown, output), f"{page}: `{command}` now prints\n{output}"
