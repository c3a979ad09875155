#!/usr/bin/env bash
# Runs each "$ " line of the pages' console blocks, which must print what follows it.
set -euo pipefail
stated="$(sed -n '/^```console$/,/^```$/{/^```/!p}' "$@")"
[[ -n "$stated" ]]
PATH="$PWD/tools:$PATH"
ln -s "$PWD/testdata" "$TEST_TMPDIR"
cd "$TEST_TMPDIR"
grep '^\$ ' <<<"$stated" | while read -r line; do
  echo "$line"
  bash -c "${line#\$ }" 2>&1 || true
done | diff <(echo "$stated") -
