channels: [conda-forge]
dependencies:
  - bazel=7.7.1
  - clangxx=21.1.8
  - compiler-rt=21.1.8
  - lld=21.1.8
  - clang-tools=21.1.8
  - buildifier=8.5.1
  - pkg-config
  - libprotobuf=6.33.5
  - libabseil=20260107.1
  - re2=2025.11.05
  - gtest=1.17.0
  - gmock=1.17.0
  - benchmark=1.9.5
  - leveldb=1.23
  - eigen=5.0.1
  - nlohmann_json=3.12.0
  - onnxruntime-cpp=1.24.2=*cpu  # For tests only.
  - patchelf
