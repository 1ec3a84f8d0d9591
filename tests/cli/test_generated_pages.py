"""The pages that scripts/make_pages.py writes are current, and agree with the product."""

import os
import re
import subprocess
import sys

import onnx
from onnx import helper

from manual import read
from support import BINARY, ROOT, SANITIZER_OPTIONS, check, run

GENERATED = ["reference.md", "codes.md"]


def test_the_pages_are_current(tmp_path):
    env = {**SANITIZER_OPTIONS, **os.environ, "SHAPEWRIGHT": str(BINARY), "LD_PRELOAD": ""}
    script = ROOT / "scripts" / "make_pages.py"
    subprocess.run([sys.executable, script, tmp_path], env=env, check=True, timeout=300)
    assert sorted(path.name for path in tmp_path.iterdir()) == sorted(GENERATED)
    stale = [name for name in GENERATED if read(tmp_path / name) != read(f"docs/{name}")]
    assert not stale, "to regenerate them: make && .venv/bin/python scripts/make_pages.py"


def test_the_reference_names_every_variable_of_ours():
    sources = [path for folder in ("src", "cli") for path in (ROOT / folder).rglob("*.cc")]
    pattern = r'(?:getenv|variable)\("(SHAPEWRIGHT_\w+)"'
    used = {name for path in sources for name in re.findall(pattern, read(path))}
    listed = re.findall(r"^\| `(SHAPEWRIGHT_\w+)`", read("docs/reference.md"), re.MULTILINE)
    assert used == set(listed) != set()


def test_every_argument_in_the_reference_has_a_meaning():
    meanings = re.findall(r"^\| `.*?` \| (.*) \|$", read("docs/reference.md"), re.MULTILINE)
    assert len(meanings) > 100
    assert [text for text in meanings if not text or text[0] in ". "] == []


def test_the_reference_gives_each_command_just_its_flags():
    def first_spellings(pattern, text):
        return set(re.findall(pattern + r"(-[\w-]+)", text, re.MULTILINE))

    parts = re.split(r"^## (.*)\n", read("docs/reference.md"), flags=re.MULTILINE)
    sections = dict(zip(parts[1::2], parts[2::2], strict=True))
    shared = first_spellings(r"^\| `", sections["Shared flags"])
    commands = [name for name in sections if name.islower()]
    assert len(commands) > 15
    for name in commands:
        own, _, borrowed = sections[name].partition("(#shared-flags)")
        assert first_spellings("`", borrowed) <= shared, name
        listed = first_spellings(r"^\| `", own) | first_spellings("`", borrowed)
        assert listed | {"-h"} == first_spellings("^  ", run(*name.split(), "--help").stdout), name


def test_every_code_of_ours_on_the_page_is_explained_alike():
    ours = read("docs/codes.md").partition("## ATC")[0].replace("\\", "")
    rows = re.findall(r"^\| (`.*?`) \| .* \| (.*) \|$", ours, re.MULTILINE)
    assert len(rows) > 100
    for codes, step in rows:
        for code in re.findall(r"`(.*?)`", codes):
            assert run("explain", code, "--json", status=0).json["hint"] == step


def test_check_refuses_just_the_operators_listed_without_a_parser(model_file):
    standard = read("docs/reference.md").partition("### com.microsoft")[0]
    rows = re.findall(r"^\| ([\w, ]+) \| (?:yes|no) \| (.*?) \|", standard, re.MULTILINE)
    opsets = {op: text for names, text in rows for op in names.split(", ")}
    assert len(opsets) > 190
    needed = {"Constant": {"value_int": 1}, "Transpose": {"perm": [0]}}
    nodes = [helper.make_node(op, [], [op], op, **needed.get(op, {})) for op in opsets]
    graph = helper.make_graph(nodes, "g", [], [onnx.ValueInfoProto(name=op) for op in opsets])
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 18)])
    placement = check(model_file(model)).json["placement"]
    refused = {each["op"] for each in placement if each["engine"] == "unsupported"}
    assert refused == {op for op, text in opsets.items() if not text.endswith(("18", "all"))}
