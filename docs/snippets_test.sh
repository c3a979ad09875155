#!/usr/bin/env bash
# Each line of the page's C++ blocks must be a line of a source file that the test is given.
set -euo pipefail
quoted="$(sed -n '/^```cpp$/,/^```$/{/^```/!p}' "$1")"
[[ -n "$quoted" ]]
if grep -vxFf <(find -L . \( -name '*.cc' -o -name '*.h' \) -exec cat {} +) <<<"$quoted"; then
  echo "These lines of $1 are not in the code." && exit 1
fi
