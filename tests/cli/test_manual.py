"""The manual's commands give what it shows, and its links lead somewhere."""

import functools
import re
import shlex
import subprocess

import pytest

from manual import DOCS, PAGES, READMES, blocks, follow, matches, read, steps
from support import ROOT, run

# The tutorial also runs other programs, in test_op_tutorial.py.
WITH_OUTPUT = [p for p in PAGES if blocks(p, "console") and p != "docs/writing-an-operator.md"]


@pytest.mark.parametrize("page", WITH_OUTPUT)
def test_the_shown_output_is_real(page, tmp_path):
    assert steps(page)
    follow(page, tmp_path)


@pytest.mark.parametrize("page", [page for page in DOCS if page != "docs/architecture.md"])
def test_a_page_opens_with_an_example_and_its_output(page):
    opening, _, rest = read(page).partition("```")
    assert len(opening.split()) < 100
    assert "\n|" not in opening
    language, *lines = rest.partition("```")[0].splitlines()
    assert language in ("console", "pycon")
    assert [line for line in lines if not line.startswith(("$ ", ">>> ", "..."))]


def test_only_the_generated_pages_list_flags_and_codes():
    written = [page for page in DOCS if not read(page).startswith("<!-- Written by")]
    assert [page for page in written if re.search(r"^\| (Flag|Code) \|", read(page), re.M)] == []


# What the C++ examples take as given.
CPP_SETTING = """#include <iostream>
#include "shapewright/emulator/operator.h"
#include "shapewright/shapewright.h"
namespace sw = shapewright;
extern const sw::Model model;
extern const sw::InferResult shapes;
extern const std::vector<sw::Input> inputs;
void use(const std::vector<float>& values);
"""


def test_the_cpp_examples_compile():
    examples = [text for page in PAGES for text in blocks(page, "cpp")]
    assert len(examples) > 5
    source = CPP_SETTING
    for number, text in enumerate(examples):
        outside = re.compile(r"^#include.*?\n|^void .*?^}\n", re.DOTALL | re.MULTILINE)
        source += "".join(outside.findall(text))
        source += f"void example{number}() {{\n{outside.sub('', text)}}}\n"
    folders = [f"-I{ROOT}/include", f"-I{ROOT}/ascendc/emulator/include"]
    command = ["c++", "-std=c++20", "-fsyntax-only", *folders, "-xc++", "-"]
    done = subprocess.run(command, input=source, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stderr


def test_only_a_line_of_dots_stands_for_other_lines():
    assert matches("a\n...\nd\n", "a\nb\nc\nd\n")
    assert not matches("a\n...\nd\n", "a\nb\n")
    assert not matches("a...\n", "a\nb\n")


@functools.cache
def flags_of(*command):
    text = run(*command, "--help", status=0).stdout
    assert " ".join(["Usage: shapewright", *command]) in text, f"no command {command}"
    return {flag for names in re.findall(r"^  (-\S+)", text, re.M) for flag in names.split(",")}


def test_commands_on_the_readers_own_files_have_real_flags():
    lines = [
        (page, line)
        for page in PAGES
        if page != "docs/reference.md"
        for line in re.findall(
            r"(?:^ {4}|^|`|\| |&& )shapewright ([a-z][^`|&#<>\n]*)",
            "\n".join(code_of(read(page))).replace("\\\n", ""),
            re.MULTILINE,
        )
    ]
    assert len(lines) > 40
    for page, line in lines:
        words = shlex.split(line)
        known = flags_of(*words[: 2 if words[0] == "op" else 1])
        used = {word.partition("=")[0] for word in words if re.match(r"--?[a-zA-Z]", word)}
        assert used <= known, f"{page}: shapewright {line}"


CODE = re.compile(r"^```.*?^```|^ {4}[^\n]*|`[^`]+`", re.DOTALL | re.MULTILINE)


def code_of(text):
    return CODE.findall(text)


def anchors(path):
    """As GitHub makes them from the headings."""
    text = re.sub(r"^```.*?^```", "", read(path), flags=re.DOTALL | re.MULTILINE)
    titles = re.findall(r"^#+ (.*)", text, re.MULTILINE)
    names = [re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles]
    return {f"{n}-{names[:i].count(n)}" if n in names[:i] else n for i, n in enumerate(names)}


def test_every_link_resolves():
    links = [
        (page, link)
        for page in [*PAGES, "CHANGELOG.md", "data/README.md"]
        for link in re.findall(r"\]\(([^)\s]+)\)", CODE.sub("", read(page)))
        if "://" not in link
    ]
    assert len(links) > 100
    broken = []
    for page, link in links:
        name, _, anchor = link.partition("#")
        target = (ROOT / page).parent / name if name else ROOT / page
        if not target.exists() or (anchor and anchor not in anchors(target)):
            broken.append(f"{page}: {link}")
    assert broken == []


@pytest.mark.parametrize("readme", READMES)
def test_the_table_lists_every_page_once(readme):
    assert sorted(re.findall(r"^\| \[.*?\]\((docs/.*?)\)", read(readme), re.MULTILINE)) == DOCS


def test_both_readmes_show_the_same_examples():
    for language in ("console", "python"):
        english, chinese = (blocks(readme, language) for readme in READMES)
        assert english == chinese != []
