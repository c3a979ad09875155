#!/usr/bin/env bash
# tutorial_test.sh PAGE SOURCE PROGRAM MODEL: the page quotes the source, and what the program prints.
set -euo pipefail
block() { sed -n "/^\`\`\`$1\$/,/^\`\`\`\$/{/^\`\`\`/!p}" "$2"; }
[[ -n "$(block cpp "$1")" ]]
if block cpp "$1" | grep -vxFf "$2"; then
  echo "These lines of $1 are not in $2." && exit 1
fi
"$3" "$4" | diff <(block text "$1") -
