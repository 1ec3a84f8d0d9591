#!/bin/sh
# Installs conda-forge's ONNX Runtime for C++ where CMake looks for it, if micromamba is there.
# With --prefix, only prints that folder.
set -eu

version=1.24.2
prefix=${XDG_CACHE_HOME:-${HOME:-}/.cache}/shapewright/onnxruntime-$version
if [ "${1:-}" = --prefix ]; then
  echo "$prefix"
elif [ -e "$prefix/lib/libonnxruntime.so" ]; then
  exit 0
elif command -v micromamba >/dev/null; then
  echo "About to install ONNX Runtime $version from conda-forge into $prefix"
  rm -rf "$prefix"
  micromamba create --quiet --yes --prefix "$prefix" --override-channels --channel conda-forge \
    "onnxruntime-cpp=$version=*cpu*" || echo "That failed; going on without it." >&2
else
  echo "micromamba is missing, so ONNX Runtime is not installed; see docs/building.md."
fi
