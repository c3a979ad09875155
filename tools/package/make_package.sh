#!/usr/bin/env bash
# make_package.sh ARCHIVE BINARY COMPLETION LICENSE: packs the tool with the libraries that it loads.
set -euo pipefail
archive=$1 binary=$2 completion=$3 license=$4
source "$(dirname "$0")/bundle_libraries.sh"

stage="$(mktemp -d)"
trap 'rm -rf "$stage"' EXIT
prefix="$(toolchain_prefix "$binary")"

install -D "$binary" "$stage/bin/inlet"
install -D -m 644 "$completion" "$stage/share/bash-completion/completions/inlet"
install -D -m 644 "$license" "$stage/share/licenses/inlet/LICENSE"
bundle_libraries "$binary" "$stage/lib" "$stage/share/licenses"

"$prefix/bin/strip" --strip-unneeded "$stage/bin/inlet"
"$prefix/bin/patchelf" --force-rpath --set-rpath '$ORIGIN/../lib' "$stage/bin/inlet"
tar -C "$stage" --sort=name --mtime=2000-01-01Z --owner=0 --group=0 --numeric-owner -c bin lib share |
  gzip -n >"$archive"
