#!/bin/sh
# Unpacks Debian's arm64 libraries into the cache folder, and prints where. Installing them instead
# would add an architecture to the whole system, and often upgrade its C library.
set -eu

packages="libfmt-dev libfmt9 libgmock-dev libgtest-dev libhwy-dev libhwy1"
root=${XDG_CACHE_HOME:-$HOME/.cache}/shapewright/aarch64

if [ "$(cat "$root/packages" 2>/dev/null)" != "$packages" ]; then
  echo "About to unpack these arm64 packages into $root: $packages" >&2
  work=$(mktemp -d)
  trap 'rm -rf "$work"' EXIT
  mkdir -p "$work/lists/partial"
  : >"$work/status"
  apt_arm64() {
    apt-get -qq -o APT::Architecture=arm64 -o APT::Architectures::=arm64 \
      -o Dir::State::Lists="$work/lists" -o Dir::State::Status="$work/status" \
      -o Dir::Cache="$work" -o APT::Sandbox::User="$(id -un)" "$@" >&2
  }
  apt_arm64 update || echo "apt-get update failed; trying with the lists that came." >&2
  # shellcheck disable=SC2086 # one word per package
  (cd "$work" && apt_arm64 download $packages)
  rm -rf "$root"
  mkdir -p "$root"
  for package in "$work"/*.deb; do dpkg-deb --extract "$package" "$root"; done
  echo "$packages" >"$root/packages"
fi
echo "$root"
