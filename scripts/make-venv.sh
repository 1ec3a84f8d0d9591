#!/bin/sh
# Brings .venv up to date with requirements-dev.txt.
set -eu
cd "$(dirname "$0")/.."

# A virtual environment holds absolute paths, so one that was moved is made again.
wanted=$(pwd -P && cat requirements-dev.txt)
[ "$(cat .venv/installed 2>/dev/null)" != "$wanted" ] || exit 0

echo "About to install these Python packages into .venv:" \
  "$(grep -v '^#' requirements-dev.txt | xargs)"
"${PYTHON:-python3}" -m venv --clear .venv
.venv/bin/pip install --quiet --disable-pip-version-check --no-compile -r requirements-dev.txt
printf '%s\n' "$wanted" >.venv/installed
