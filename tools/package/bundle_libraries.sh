# shellcheck shell=bash
# Source this: what the tool's package and the wheel both do to need nothing of the toolchain.

linked_libraries() { ldd "$1" | awk '$2 == "=>" { print $3 }'; }

# toolchain_prefix BINARY: prints the folder of the packages that it was linked with.
toolchain_prefix() { readlink -f "$(dirname "$(linked_libraries "$1" | grep /libabsl_status.so)")/.."; }

# bundle_libraries BINARY LIBRARY_FOLDER LICENSE_FOLDER [PACKAGE...]: copies the libraries that the
# binary loads, and the licences of those and of the further packages that are compiled into it.
bundle_libraries() {
  local binary=$1 library_folder=$2 license_folder=$3 prefix hdf5 library package record name
  local records=() bundled=()
  prefix="$(toolchain_prefix "$binary")"
  # The tool loads HDF5 on demand, so ldd does not list it. frontend/keras/hdf5_library.cc has the name.
  hdf5="$prefix/lib/libhdf5.so.320"
  for library in $(linked_libraries "$binary") "$hdf5" $(linked_libraries "$hdf5"); do
    # The C library is the machine's own.
    [[ "$(readlink -f "$library")" == "$prefix"/* ]] || continue
    install -D "$library" "$library_folder/${library##*/}"
    bundled+=(-e "\"lib/${library##*/}\"")
  done
  "$prefix/bin/strip" --strip-unneeded "$library_folder"/libstdc++.*

  mapfile -t records < <(grep -lF "${bundled[@]}" "$prefix"/conda-meta/*.json)
  for package in eigen flatbuffers nlohmann_json "${@:4}"; do records+=("$prefix/conda-meta/$package"-*.json); done
  for record in "${records[@]}"; do
    name="$(basename "$record" .json)"
    install -D -m 644 -t "$license_folder/${name%-*}" "$prefix/licenses/$name"/*
  done
}
