"""Runs programs as a user would who has nothing of the checkout in the environment."""

import os
import subprocess
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
COMPLETIONS = [
    "share/bash-completion/completions/shapewright",
    "share/fish/vendor_completions.d/shapewright.fish",
    "share/zsh/site-functions/_shapewright",
]


def call(*words, cwd, status=0, **variables):
    """The program's standard output, followed by its standard error."""
    ours = ("SHAPEWRIGHT", "PYTHONPATH", "LD_LIBRARY_PATH", "VIRTUAL_ENV")
    env = {name: value for name, value in os.environ.items() if not name.startswith(ours)}
    env.update({name: str(value) for name, value in variables.items()})
    done = subprocess.run(
        list(map(str, words)), cwd=cwd, env=env, capture_output=True, text=True, check=False
    )
    assert done.returncode == status, done.stdout + done.stderr
    return done.stdout + done.stderr


def files_in(folder):
    return {str(path.relative_to(folder)) for path in folder.rglob("*") if path.is_file()}
