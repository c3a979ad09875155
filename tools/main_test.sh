#!/usr/bin/env bash
# Under `bazel run`, a tool of any name finds relative paths in the folder where the user was.
set -euo pipefail
export BUILD_WORKING_DIRECTORY="$PWD/testdata"
ln -s "$PWD/tools/inlet" "$TEST_TMPDIR/my_tool"
mkdir -p "$TEST_TMPDIR"/{my_tool,other}.runfiles/workspace

cd "$TEST_TMPDIR/my_tool.runfiles/workspace"
"$TEST_TMPDIR/my_tool" import identity.pbtxt

# Started by another program under `bazel run`, it stays where it is.
cd "$TEST_TMPDIR/other.runfiles/workspace"
ln -s "$BUILD_WORKING_DIRECTORY/identity.pbtxt" only_here.pbtxt
"$TEST_TMPDIR/my_tool" import only_here.pbtxt
