"""Writes the manual's generated pages, from the built command and the tables in data/.

The command is the one that $SHAPEWRIGHT names, by default build/bin/shapewright.
"""

import argparse
import json
import os
import re
import subprocess
import sys
import tempfile
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

import onnx
import onnx.defs
from onnx import helper

ROOT = Path(__file__).resolve().parents[1]
COMMAND = Path(os.environ.get("SHAPEWRIGHT", ROOT / "build" / "bin" / "shapewright")).resolve()
HELP_COLUMN = 30
# A flag that this many commands have, with one meaning, is described once.
SHARED_BY = 3
OPSETS = range(7, 28)
FAMILIES = ("310", "310p", "310b", "910b")

STATUSES = [
    ("0", "Done, perhaps with warnings. A verdict of `padding` or `diagnose` is no error"),
    ("1", "The model, the operator or the inspected file has errors"),
    ("2", "The command could not run: bad usage, a bad file, a failed backend or no memory"),
]
VARIABLES = [
    ("SHAPEWRIGHT_NUM_THREADS", "The most [threads](operators.md#threads), or compilers, at once"),
    ("SHAPEWRIGHT_ONNXRUNTIME", "ONNX Runtime's shared library, for [`replay`](runtime.md#replay)"),
    ("SHAPEWRIGHT_ACL", "[ACL's](runtime.md#acl) shared library"),
    ("ASCEND_HOME_PATH", "The CANN install in whose `lib64` that library is otherwise sought"),
    ("SHAPEWRIGHT_PYTHON", "The Python that runs [a test's reference](op-test.md#the-reference)"),
    ("SHAPEWRIGHT_CACHE", "Where [compiled operators](op-test.md#the-compiler-and-the-cache) go"),
    ("XDG_CACHE_HOME", "Otherwise they go into its `shapewright`, or `~/.cache/shapewright`"),
    ("CXX", "The C++ compiler for operators; it may be several words"),
    ("CPATH", "More folders of headers for that compiler"),
]


def ask(*words: object) -> str:
    done = subprocess.run([COMMAND, *map(str, words)], capture_output=True, encoding="utf-8")
    if done.returncode not in (0, 1):
        sys.exit(f"{COMMAND} failed with status {done.returncode}: {done.stderr}{done.stdout}")
    return done.stdout


def example(*words: str) -> str:
    return f"```console\n$ shapewright {' '.join(words)}\n{ask(*words)}```"


def table(header: Iterable[str], rows: Iterable[Iterable[str]]) -> str:
    def line(cells: Iterable[str]) -> str:
        return "| " + " | ".join(cell.replace("|", "\\|") for cell in cells) + " |"

    names = list(header)
    return "\n".join([line(names), "|" + "---|" * len(names), *map(line, rows)])


def prose(text: str) -> str:
    """Keeps Markdown from reading plain text as markup, except for its code spans."""
    parts = text.split("`")
    parts[::2] = [re.sub(r"([<*~\\])", r"\\\1", part) for part in parts[::2]]
    return "`".join(parts)


def data_lines(name: str) -> list[str]:
    lines = (ROOT / "data" / name).read_text(encoding="utf-8").splitlines()
    return [line for line in lines if line.strip() and not line.startswith("#")]


def help_entries(text: str, section: str) -> list[tuple[str, str]]:
    """The names and descriptions under a heading of --help."""
    body = text.partition(f"\n{section}:\n")[2].partition("\n\n")[0]
    pairs = []
    for entry in re.split(r"^(?=  \S)", body, flags=re.MULTILINE)[1:]:
        name, _, meaning = entry.rstrip().partition("\n")
        # Only a long name pushes its description to the next line.
        if not meaning or "  " in name.strip():
            name, meaning = entry[:HELP_COLUMN], entry[HELP_COLUMN:]
        pairs.append((name.strip(), " ".join(meaning.split())))
    return pairs


def commands(*words: str) -> Iterator[tuple[str, str]]:
    """The name and the help of each command under these words."""
    text = ask(*words, "--help")
    inner = help_entries(text, "Subcommands")
    if not inner:
        yield " ".join(words), text
    for name, _ in inner:
        yield from commands(*words, name)


def argument_row(name: str, meaning: str) -> tuple[str, str]:
    flags, *form = name.split()
    notes = {"REQUIRED": ". Required", "...": ". May be repeated"}
    shown = " ".join([flags.replace(",", ", "), *(word for word in form if word not in notes)])
    return f"`{shown}`", prose(meaning) + "".join(notes.get(word, "") for word in form)


def argument_table(entries: Iterable[tuple[str, str]]) -> str:
    return table(["Argument", "Meaning"], [argument_row(*entry) for entry in entries])


def arguments(text: str) -> list[tuple[str, str]]:
    entries = help_entries(text, "Positionals") + help_entries(text, "Options")
    return [entry for entry in entries if entry[0] != "-h,--help"]


def reference() -> Iterator[str]:
    helps = dict(commands())
    yield "# Reference"
    yield "This page lists every command and flag, as `--help` gives them."
    yield example("explain", "--help")
    yield (
        'With `--json`, a command prints one object that holds `"schema": 1`, and progress and\n'
        "logs go to standard error. Its keys are on\n"
        "[the command's own page](../README.md#manual). `shapewright --version` gives the\n"
        "release, and [the supported operators](#supported-operators) are at the end."
    )
    yield "## Exit statuses"
    yield table(["Status", "Meaning"], STATUSES)
    yield "## Environment variables"
    yield table(["Variable", "Meaning"], [(f"`{name}`", text) for name, text in VARIABLES])

    uses = Counter(entry for text in helps.values() for entry in arguments(text))
    shared = [entry for entry, n in uses.items() if n >= SHARED_BY and entry[0].startswith("-")]
    yield "## Shared flags"
    yield "These mean the same in several commands. Each command below names those that it takes."
    yield argument_table(shared)
    for name, text in helps.items():
        entries = arguments(text)
        yield f"## {name}"
        yield prose(text.splitlines()[0]) + "."
        yield "    " + text.partition("Usage: ")[2].splitlines()[0]
        yield argument_table(entry for entry in entries if entry not in shared)
        also = [f"`{re.split('[, ]', entry[0])[0]}`" for entry in entries if entry in shared]
        if also:
            yield f"Of [the shared flags](#shared-flags), it takes {', '.join(also)}."
    yield from supported_operators()


def codes() -> Iterator[str]:
    sections: dict[str, list[list[str]]] = {}
    for line in data_lines("codes.txt"):
        if line.startswith("["):
            rows = sections.setdefault(line.strip("[]"), [])
            continue
        names, meaning, step = line.split(" | ")
        shown = ", ".join(f"`{name}`" for name in names.split(", "))
        rows.append([shown, prose(meaning), prose(step)])
    yield "# Diagnostic codes"
    yield "Each finding has a code, and `explain` says what it means and what to do next."
    yield example("explain", "ai-cpu")
    yield (
        "This page has all that it knows, of [our own codes](#shapewright), [ATC's](#atc)\n"
        "and [ACL's](#acl). The last two follow CANN 8.1.RC1 and CANN's open sources; an ACL\n"
        "name lacks its `ACL_ERROR_`. With a symptom and no code, start at\n"
        "[troubleshooting](troubleshooting.md)."
    )
    for title, rows in {"shapewright": sorted(sections.pop("shapewright")), **sections}.items():
        yield f"## {title}"
        yield table(["Code", "Meaning", "Next step"], rows)


def with_rules(names: set[str], domain: str, version: int) -> set[str]:
    """Those of the operators that the command does not call unknown."""
    nodes = [helper.make_node(name, [], [name], name, domain=domain) for name in sorted(names)]
    graph = helper.make_graph(nodes, "probe", [], [onnx.ValueInfoProto(name=n) for n in names])
    imports = [helper.make_opsetid(*pair) for pair in {"": OPSETS[-1], domain: version}.items()]
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "probe.onnx"
        path.write_bytes(helper.make_model(graph, opset_imports=imports).SerializeToString())
        found = json.loads(ask("infer", path, "--json"))["diagnostics"]
    return names - {each["node"] for each in found if each["code"] == "unknown-op"}


def engines(kernels: list[str], stores: dict[str, set[str]]) -> str:
    """Where the tables have one of these kernels."""
    special = {"view": "none needed", "shape": "host", "branch": "host", "opaque": "not modelled"}
    if kernels[0] in special:
        return special[kernels[0]]
    found = set().union(*(stores[re.split(r"[?:>]", kernel)[0]] for kernel in kernels))
    chips = [family.upper() for family in FAMILIES if family in found]
    places = ["AI Core" if len(chips) == len(FAMILIES) else f"AI Core ({', '.join(chips)})"]
    places = places if chips else []
    places += ["AI CPU"] if found & {"cpu", "tf"} else []
    places += ["host"] if "host" in found else []
    return ", ".join(places) or "none listed"


def supported_operators() -> Iterator[str]:
    # A row such as Conv/3d is for some attributes only.
    rows = [line.split() for line in data_lines("onnx_parsers.txt")]
    parsers = {name: rest for name, *rest in rows if "/" not in name}
    # The table lists no parser for Constant, which is read as a weight.
    parsers["Constant"] = ["all", "view"]
    stores: dict[str, set[str]] = defaultdict(set)
    for kernel, names, *_ in map(str.split, data_lines("kernels.txt")):
        stores[kernel].update(names.split(","))
    (version,) = stores.pop("version")

    # The sources only suggest names; the command says which of them have rules.
    standard = {schema.name for schema in onnx.defs.get_all_schemas() if schema.domain == ""}
    candidates = standard | set(parsers)
    for source in (ROOT / "src" / "ops").rglob("*.cc"):
        candidates.update(re.findall(r'"([A-Z]\w+)"', source.read_text(encoding="utf-8")))
    ruled = set().union(*(with_rules(candidates, "", opset) for opset in OPSETS))

    def facts(name: str) -> tuple[str, str, str]:
        rule = "yes" if name in ruled else "no"
        if name not in parsers:
            return rule, "none", ""
        opsets, *kernels = parsers[name]
        return rule, opsets.replace("-", " to ").replace(",", ", "), engines(kernels, stores)

    def operators(names: set[str]) -> str:
        alike: dict[tuple[str, str, str], list[str]] = defaultdict(list)
        for name in sorted(names):
            alike[facts(name)].append(name)
        header = ["Operators", "Shape rule", "Opsets that ATC parses", "Kernels"]
        return table(header, [(", ".join(alike[cells]), *cells) for cells in sorted(alike)])

    yield "## Supported operators"
    yield (
        f"The shape rules cover opsets {OPSETS[0]} to {OPSETS[-1]}. What is said of ATC is\n"
        f"**modelled**, from the op stores of CANN {version} and CANN's open parsers\n"
        "([the tables](../data/README.md)); none of it was confirmed by running ATC."
    )
    yield (
        '"AI Core" means that the 310, 310P, 310B and 910B, or the chips named, have a kernel for\n'
        "some dtype, in the operator's plain form. Dtypes, attributes, a third spatial dim and\n"
        "sizes that vary can each change that, so ask [`check`](ascend.md) about your model.\n"
        "[`fix`](fix.md) replaces many operators that have no parser, and an operator with no\n"
        "shape rule can be [given one](library.md#your-own-operator). MindSpore's operators are\n"
        "[read as ONNX operators](files.md#mindir)."
    )
    yield "### ai.onnx"
    yield operators(standard)
    yield "### com.microsoft"
    yield "These have shape rules, and no parser in ATC:"
    yield ", ".join(sorted(with_rules(candidates, "com.microsoft", 1))) + "."
    yield "### Outside the standard"
    yield "These are in the default domain, unless another comes before `::`."
    yield operators((ruled | set(parsers)) - standard)


PAGES: dict[str, Callable[[], Iterator[str]]] = {
    "reference.md": reference,
    "codes.md": codes,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", nargs="?", type=Path, default=ROOT / "docs", help="default: docs")
    folder = parser.parse_args().folder
    if not COMMAND.is_file():
        sys.exit(f"{COMMAND} is missing; run make first")
    note = "<!-- Written by scripts/make_pages.py; do not edit. -->"
    for name, blocks in PAGES.items():
        (folder / name).write_text("\n\n".join([note, *blocks()]) + "\n", encoding="utf-8")
        print("wrote", folder / name)


if __name__ == "__main__":
    main()
