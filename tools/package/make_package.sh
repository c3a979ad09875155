#!/usr/bin/env bash
# make_package.sh ARCHIVE BINARY COMPLETION LICENSE: packs the tool with the libraries that it loads.
set -euo pipefail
archive=$1 binary=$2 completion=$3 license=$4

stage="$(mktemp -d)"
trap 'rm -rf "$stage"' EXIT
libraries="$(ldd "$binary" | awk '$2 == "=>" { print $3 }')"
prefix="$(readlink -f "$(dirname "$(grep /libabsl_status.so <<<"$libraries")")/..")"
# The tool loads HDF5 on demand, so ldd does not list it. frontend/keras/hdf5_library.cc has the name.
hdf5="$prefix/lib/libhdf5.so.320"
libraries+=" $hdf5 $(ldd "$hdf5" | awk '$2 == "=>" { print $3 }')"

install -D "$binary" "$stage/bin/inlet"
install -D -m 644 "$completion" "$stage/share/bash-completion/completions/inlet"
install -D -m 644 "$license" "$stage/share/licenses/inlet/LICENSE"

# These two are compiled in. The C library is the machine's own.
records=("$prefix"/conda-meta/{eigen,nlohmann_json}-*.json)
for library in $libraries; do
  [[ "$(readlink -f "$library")" == "$prefix"/* ]] || continue
  install -D "$library" "$stage/lib/${library##*/}"
  echo "\"lib/${library##*/}\""
done >"$stage/bundled"
mapfile -t -O 2 records < <(grep -lFf "$stage/bundled" "$prefix"/conda-meta/*.json)
for record in "${records[@]}"; do
  name="$(basename "$record" .json)"
  install -D -m 644 -t "$stage/share/licenses/${name%-*}" "$prefix/licenses/$name"/*
done

"$prefix/bin/strip" --strip-unneeded "$stage/bin/inlet" "$stage"/lib/libstdc++.*
"$prefix/bin/patchelf" --force-rpath --set-rpath '$ORIGIN/../lib' "$stage/bin/inlet"
tar -C "$stage" --sort=name --mtime=2000-01-01Z --owner=0 --group=0 --numeric-owner -c bin lib share |
  gzip -n >"$archive"
