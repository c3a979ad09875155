channels: [conda-forge]
dependencies:
  - bazel=9.0.0
