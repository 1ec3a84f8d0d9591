"""The completion scripts, in the shells that they are for."""

import re
import shutil
import subprocess

import pytest

from support import run

# What is typed before Tab, and the line after it.
CASES = [
    ("che", "check"),
    ("op te", "op test"),
    ("completion zs", "completion zsh"),
    ("check --ht", "check --html"),
    ("op test --desc", "op test --description"),
    ("check my_mod", "check my_model.onnx"),
    ("check --json my_mod", "check --json my_model.onnx"),
    ("check my_model.onnx --html my_mod", "check my_model.onnx --html my_model.onnx"),
    ("check --html=my_mod", "check --html=my_model.onnx"),
    ("op test my_", "op test my_operator/"),
    ("op test op --desc", "op test op --description"),
    # Nothing is offered: a flag of another command, and a value that is not a file.
    ("explain --ht", "explain --ht"),
    ("check --dims my_mod", "check --dims my_mod"),
]


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "my_model.onnx").touch()
    (tmp_path / "my_operator").mkdir()
    return tmp_path


def in_shell(words, folder, typed=""):
    shell = words[0]
    if shutil.which(shell) is None:
        pytest.skip(f"{shell} is not installed")
    (folder / "script").write_text(run("completion", shell, status=0).stdout)
    return subprocess.run(
        [shutil.which(shell), *words[1:]],
        input=typed,
        cwd=folder,
        env={"HOME": str(folder), "PATH": "/usr/bin:/bin", "TERM": "dumb", "LANG": "C.UTF-8"},
        capture_output=True,
        text=True,
        # An interactive shell would otherwise take the terminal from pytest.
        start_new_session=True,
        timeout=60,
        check=True,
    ).stdout


def test_bash_completes_at_a_tab(folder):
    typed = 'source ./script; shapewright() { echo "$*"; }\n'
    typed += "".join(f"shapewright {before}\t\n" for before, _ in CASES)
    lines = in_shell(["bash", "--norc", "-i"], folder, typed).splitlines()
    assert lines == [after for _, after in CASES]


@pytest.mark.parametrize("command", ["check", "replay", "op test"])
def test_bash_offers_the_flags_that_help_lists(folder, command):
    listed = re.findall(r"^  (-\S+)", run(*command.split(), "--help").stdout, re.MULTILINE)
    typed = f'source ./script; shapewright() {{ echo "$*"; }}\nshapewright {command} -\x1b*\n'
    offered = in_shell(["bash", "--norc", "-i"], folder, typed).removeprefix(command).split()
    assert set(offered) == set(",".join(listed).split(","))


def test_zsh_completes_at_a_tab(folder):
    # Its line editor needs a terminal, which its zpty module gives.
    (folder / ".zshrc").write_text(
        "autoload compinit; compinit -u -D; source ./script; unsetopt auto_remove_slash\n"
        'shapewright() { echo "$*" >>lines; }\n'
    )
    (folder / "keys").write_text("".join(f"shapewright {before}\t\n" for before, _ in CASES))
    drive = 'zmodload zsh/zpty; zpty z zsh -d -i; zpty -w z "$(<keys)\nexit"; zpty -r z'
    in_shell(["zsh", "-fc", drive], folder)
    lines = (folder / "lines").read_text().splitlines()
    assert [line.rstrip("=") for line in lines] == [after for _, after in CASES]


def test_fish_offers_the_same(folder):
    asks = [f"echo (complete -C 'shapewright {before}' | cut -f1)" for before, _ in CASES]
    lines = in_shell(["fish", "-c", "; ".join(["source ./script", *asks])], folder).splitlines()
    assert lines == ["" if after == before else after.split()[-1] for before, after in CASES]


def test_an_unknown_shell_is_refused():
    assert "give bash, fish or zsh" in run("completion", "tcsh", status=2).stderr
