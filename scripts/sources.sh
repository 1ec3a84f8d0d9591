#!/bin/sh
# Lists the project's files that match the given Git pathspecs, new ones included, NUL-separated.
set -eu
git ls-files -z --cached --others --exclude-standard -- "$@" |
  xargs -0 -r sh -c 'for file; do [ ! -e "$file" ] || printf "%s\0" "$file"; done' sh
