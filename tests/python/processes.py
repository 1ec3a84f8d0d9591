"""Runs a script in a Python of its own."""

import os
import subprocess
import sys
import textwrap

IS_SANITIZED = "asan" in os.environ.get("LD_PRELOAD", "")


def python(script, *args, **options):
    """What the script printed. It must end well, and with nothing on standard error."""
    command = [sys.executable, "-c", textwrap.dedent(script), *map(str, args)]
    done = subprocess.run(command, capture_output=True, text=True, timeout=120, **options)
    assert (done.returncode, done.stderr) == (0, "")
    return done.stdout
