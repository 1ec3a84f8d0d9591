"""The commands that the READMEs show give the output that they show."""

import re
import shlex

import pytest

from support import ROOT, run


@pytest.mark.parametrize(
    ("page", "count"), [("README.md", 3), ("README.zh-CN.md", 3), ("docs/troubleshooting.md", 1)]
)
def test_the_shown_output_is_real(page, count):
    text = (ROOT / page).read_text(encoding="utf-8")
    sessions = re.findall(r"```console\n\$ shapewright (.*?)\n(.*?)```", text, re.DOTALL)
    assert len(sessions) == count
    for command, shown in sessions:
        # A line of three dots stands for any lines.
        pattern = re.escape(shown).replace(re.escape("...\n"), r"(?:.*\n)*")
        assert re.fullmatch(pattern, run(*shlex.split(command), cwd=ROOT).stdout), command
