#!/usr/bin/env bash
# make_wheel.sh WHEEL BUNDLER LICENSE ROBIN_MAP_HEADER EXTENSION FILE...: packs the extension, the
# libraries that it loads and the package's other files. The wheel's name gives its version and tag.
set -euo pipefail
wheel=$1 license=$3 robin_map_header=$4 extension=$5
source "$2"
shift 4

stage="$(mktemp -d)"
trap 'rm -rf "$stage"' EXIT
prefix="$(toolchain_prefix "$extension")"
IFS=- read -r _ version tag < <(basename "$wheel" .whl)
package="$stage/wheel/inlet" libraries="$stage/wheel/inlet.libs"
info="$stage/wheel/inlet-$version.dist-info"

install -D -m 644 -t "$package" "$@"
bundle_libraries "$extension" "$libraries" "$info/licenses" nanobind
install -D -m 644 "$license" "$info/licenses/inlet/LICENSE"
# nanobind holds this library, whose licence is its first comment.
sed '/\*\//q' "$robin_map_header" | install -D -m 644 /dev/stdin "$info/licenses/robin-map/LICENSE"
# Every manylinux system has this one, and a process can have only one unwinder.
rm -rf "$libraries"/libgcc_s.* "$info"/licenses/libgcc-*
extension="$package/${extension##*/}"
"$prefix/bin/strip" --strip-unneeded "$extension"

# The process may hold other versions of these libraries, for NumPy, TensorFlow or h5py. So ours get
# other names, and so do their C++ symbols, some of which the loader would share in any case.
"$prefix/bin/nm" --dynamic --defined-only --without-symbol-versions "$libraries"/* |
  awk '$3 ~ /^_Z/ { print $3, "inlet" $3 }' | sort -u >"$stage/symbols"
renames=()
for library in "$libraries"/*; do
  name="${library##*/}"
  renames+=(--replace-needed "$name" "inlet-$name")
  "$prefix/bin/patchelf" --set-soname "inlet-$name" "$library"
  mv "$library" "$libraries/inlet-$name"
done
for binary in "$extension" "$libraries"/*; do
  "$prefix/bin/patchelf" --rename-dynamic-symbols "$stage/symbols" "$binary"
  "$prefix/bin/patchelf" "${renames[@]}" "$binary"
  "$prefix/bin/patchelf" --force-rpath --set-rpath '$ORIGIN/../inlet.libs' "$binary"
done

cat >"$info/METADATA" <<END
Metadata-Version: 2.4
Name: inlet
Version: $version
Summary: Reads, runs and converts saved TensorFlow models, without TensorFlow
License-Expression: Apache-2.0
Requires-Python: >=3.12
Requires-Dist: numpy>=1.26
END
cat >"$info/WHEEL" <<END
Wheel-Version: 1.0
Generator: inlet
Root-Is-Purelib: false
Tag: $tag
END
cat >"$info/entry_points.txt" <<END
[console_scripts]
inlet = inlet.__main__:main
END
SOURCE_DATE_EPOCH=946684800 "$prefix/bin/python" -I -m wheel pack -d "$stage" "$stage/wheel" >/dev/null
mv "$stage/${wheel##*/}" "$wheel"
