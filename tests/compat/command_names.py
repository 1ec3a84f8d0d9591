"""The commands, flags, codes, variables and CMake names, a line each."""

import re

from manual import read
from support import run


def command_names():
    variables = re.findall(r"^\| `(SHAPEWRIGHT_\w+)`", read("docs/reference.md"), re.MULTILINE)
    codes = re.findall(r"^([a-z][a-z0-9-]+) \|", read("data/codes.txt"), re.MULTILINE)
    targets = re.findall(r"shapewright(?:::|_add_)\w+", read("cmake/shapewright-config.cmake.in"))
    cached = re.findall(r"find_program\((\w+)", read("cmake/add_operator.cmake"))
    keywords = re.search(r"PARSE_ARGV 2 arg (.*)", read("cmake/add_operator.cmake"))[1]
    return {
        *arguments_of([]),
        *(f"${name}" for name in variables),
        *(f"code {code}" for code in codes),
        *(f"cmake {name}" for name in targets + cached),
        *(f"cmake shapewright_add_operator {word}" for word in re.findall(r"\w+", keywords)),
    }


def entries(text, heading):
    section = text.partition(f"\n{heading}:\n")[2].partition("\n\n")[0]
    return re.findall(r"^  (\S+)((?: \S+)*)", section, re.MULTILINE)


def arguments_of(words):
    command = " ".join(["shapewright", *words])
    text = run(*words, "--help", status=0).stdout
    yield command
    for position, (_, form) in enumerate(entries(text, "Positionals")):
        yield f"{command} <{position}>{' required' * ('REQUIRED' in form)}"
    for names, form in entries(text, "Options"):
        facts = " VALUE" * bool(form) + " required" * ("REQUIRED" in form)
        yield from (f"{command} {name}{facts}" for name in names.split(","))
    for name, _ in entries(text, "Subcommands"):
        yield from arguments_of([*words, name])
