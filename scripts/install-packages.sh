#!/bin/sh
# Installs the Debian packages that are missing from the given groups.
set -eu

packages=
for group in "$@"; do
  case $group in
    build) packages="$packages g++ cmake ninja-build libcli11-dev libfmt-dev libprotozero-dev
                     libhwy-dev libxxhash-dev nlohmann-json3-dev rapidjson-dev libfccp-dev" ;;
    test) packages="$packages libgmock-dev libgtest-dev python3 python3-dev python3-venv
                    ca-certificates" ;;
    aarch64) packages="$packages g++-aarch64-linux-gnu qemu-user" ;;
    numpy) packages="$packages python3-numpy" ;;
    browser) packages="$packages chromium" ;;
    shells) packages="$packages fish zsh" ;;
    clang) packages="$packages ccache git clang-22 clang-format-22 clang-tidy-22 clang-tools-22
                     libclang-rt-22-dev lld-22 llvm-22" ;;
    *) echo "usage: $0 [build] [test] [browser] [shells] [clang] [aarch64] [numpy]" >&2; exit 2 ;;
  esac
done

if ! command -v apt-get >/dev/null; then
  # CMake fetches the libraries, so only the tools have to be there.
  for tool in c++ cmake ninja; do
    command -v $tool >/dev/null && continue
    echo "$tool is missing: install a C++20 compiler, CMake 3.25 or later, and Ninja." >&2
    exit 1
  done
  exit 0
fi

missing=
for package in $packages; do
  dpkg-query -W -f '${db:Status-Status}\n' "$package" 2>/dev/null | grep -qx installed ||
    missing="$missing $package"
done
[ -n "$missing" ] || exit 0

ask_for_root() {
  echo "They could not be installed as this user. Run this as root, then try again:" >&2
  echo "  apt-get update && apt-get install --no-install-recommends$missing" >&2
  exit 1
}

echo "About to install these Debian packages:$missing"
sudo=
if [ "$(id -u)" -ne 0 ]; then
  command -v sudo >/dev/null || ask_for_root
  sudo true || ask_for_root
  sudo=sudo
fi
# One broken third-party source fails the update without harming the lists that we need.
$sudo apt-get update -qq || echo "apt-get update failed; trying with the lists at hand." >&2
# shellcheck disable=SC2086 # one word per package
$sudo env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends $missing
