"""The commands that the READMEs show give the output that they show."""

import re
import shlex

import pytest

from support import ROOT, run


@pytest.mark.parametrize("page", ["README.md", "README.zh-CN.md"])
def test_the_shown_output_is_real(page):
    text = (ROOT / page).read_text(encoding="utf-8")
    sessions = re.findall(r"```console\n\$ shapewright (.*?)\n(.*?)```", text, re.DOTALL)
    assert len(sessions) == 3
    for command, shown in sessions:
        # A line of three dots stands for any lines.
        pattern = re.escape(shown).replace(re.escape("...\n"), r"(?:.*\n)*")
        assert re.fullmatch(pattern, run(*shlex.split(command), cwd=ROOT).stdout), command
