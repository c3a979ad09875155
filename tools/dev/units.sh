# shellcheck shell=bash
# Source this: checks a folder's files as one unit, which is several times quicker than one by one.
scratch="$(mktemp -d)"
trap 'rm -rf "$scratch"' EXIT

# together FILE...: prints a unit that includes these, each with names of its own for its constants.
together() {
  local file name names count=0
  for file in "$@"; do
    names="$(grep -oP '^constexpr [^=(]*?\b\Kk[A-Z]\w*' "$root/$file" | sort -u)"
    count=$((count + 1))
    for name in $names; do echo "#define $name ${name}_$count"; done
    echo "#include \"$file\""
    for name in $names; do echo "#undef $name"; done
  done
}

# check_together CHECK FILE...: other private names may still clash, so a unit that fails is halved,
# and a failure counts only for a file alone.
check_together() {
  local check="$1" unit="$scratch/${2//\//_}" status=0
  shift
  if (($# == 1)); then
    "$check" "$root/$1"
  elif ! { together "$@" >"$unit" && "$check" "$unit" -Wfatal-errors &>/dev/null; }; then
    check_together "$check" "${@:1:$# / 2}" || status=1
    check_together "$check" "${@:$# / 2 + 1}" || status=1
    return $status
  fi
}

# check_in_units CHECK: calls `CHECK UNIT [FLAG]` for the files that standard input lists. A folder's
# tests are one unit, and its other files another.
check_in_units() {
  local files
  while read -ra files; do
    while (($(jobs -rp | wc -l) >= $(nproc))); do wait -n || true; done
    { check_together "$1" "${files[@]}" || touch "$scratch/failed"; } &
  done < <(awk '{
    group = $0; sub(/[^\/]*$/, "", group)
    if (/_test[.]cc$/) group = group "tests"; else if (/_fuzzer[.]cc$|^examples/) group = $0
    files[group] = files[group] " " $0
  } END { for (group in files) print files[group] }')
  wait
  [[ ! -e "$scratch/failed" ]]
}
