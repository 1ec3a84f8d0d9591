"""Starts the `shapewright` command. It lies outside the package, so that NumPy is not imported."""

import os
import signal
import sys
from pathlib import Path


def main() -> None:
    # Python ignores these, and the command would inherit that.
    for number in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(number, signal.SIG_DFL)
    # This interpreter has NumPy, which `op test` needs for a reference.
    os.environ.setdefault("SHAPEWRIGHT_PYTHON", sys.executable)
    command = Path(__file__).parent / "shapewright" / "bin" / "shapewright"
    os.execv(command, ["shapewright", *sys.argv[1:]])
