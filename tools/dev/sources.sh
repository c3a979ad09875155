# shellcheck shell=bash
# Source this: the project's files and compiler flags, for the scripts that work outside Bazel.
source "$(dirname "$(readlink -f "${BASH_SOURCE[0]}")")/../../third_party/toolchain.sh"
cd "$root" || exit

cxx_sources() { find examples frontend ir ops passes support tests tools -name '*.cc' | sort; }
cxx_headers() { find examples frontend ir ops passes support tests tools -name '*.h' | sort; }
bazel_files() {
  find . \( -name .git -o -name no_java \) -prune -o \( -name BUILD -o -name WORKSPACE -o -name '*.bzl' -o -name '*.bazel' \) -print
}

cxx_flags=(-std=c++20 -DNDEBUG -I. -isystem "$root/bazel-bin"
  -isystem "$prefix/include" -isystem "$prefix/include/eigen3" -isystem "$prefix/include/miniz"
  -isystem "$prefix/include/python3.12" -isystem "$prefix/lib/python3.12/site-packages/nanobind/include"
  "--sysroot=$(echo "$prefix"/*-conda-linux-gnu/sysroot)")

generate_headers() {
  local targets
  targets="$(./bazelw query --noshow_progress 'filter("[.]h$", kind("generated file", //...:*))')"
  xargs ./bazelw build --noshow_progress --show_result=0 <<<"$targets"
}

# python_tool PROGRAM [ARGUMENT...]: runs a program of the generators' environment.
python_tool() {
  local python_prefix
  python_prefix="$(environment "$root/testdata/generate/environment.yml")" || return
  PYTHONDONTWRITEBYTECODE=1 "$python_prefix/bin/$1" "${@:2}"
}
