"""What was released stays, and nothing is public by accident. See docs/compatibility.md."""

import os
import shutil
from pathlib import Path

import pytest

from command_names import arguments_of, command_names
from cpp_names import CLANG, cpp_names
from json_keys import COMMANDS, json_keys
from python_names import python_names

PINNED = Path(__file__).with_name("pinned")


def compare(name, offered):
    file = PINNED / f"{name}.txt"
    pinned = set(file.read_text().splitlines()) if file.exists() else set()
    if os.environ.get("SHAPEWRIGHT_PIN"):
        pinned |= offered
        file.write_text("".join(f"{line}\n" for line in sorted(pinned)))
    # A key that was pinned while it was null may come with a type now.
    gone = pinned - offered - {line.partition(": ")[0] for line in offered}
    assert sorted(gone) == [], "programs written for an earlier release would break"
    assert sorted(offered - pinned) == [], "if these are meant to be public, set SHAPEWRIGHT_PIN=1"


@pytest.mark.skipif(not shutil.which(CLANG), reason=f"it needs {CLANG}, which `make lint` installs")
def test_cpp():
    compare("cpp", cpp_names())


def test_python():
    compare("python", python_names())


def test_command_line():
    compare("command", command_names())


@pytest.mark.parametrize("command", COMMANDS)
def test_json(tmp_path, command):
    compare("json_" + command.replace(" ", "_"), json_keys(command, tmp_path))


def test_the_json_of_every_command_is_pinned():
    with_json = {line for line in arguments_of([]) if line.endswith(" --json")}
    assert with_json == {f"shapewright {command} --json" for command in COMMANDS}
