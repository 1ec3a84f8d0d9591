"""`python -m shapewright` is the `shapewright` command."""

import os
import signal
import sys
from pathlib import Path

if __name__ == "__main__":
    # Python ignores these, and the command would inherit that.
    for number in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(number, signal.SIG_DFL)
    # This interpreter has NumPy, which `op test` needs for a reference.
    os.environ.setdefault("SHAPEWRIGHT_PYTHON", sys.executable)
    os.execv(Path(__file__).parent / "bin" / "shapewright", ["shapewright", *sys.argv[1:]])
