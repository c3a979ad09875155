load("//third_party:cc.bzl", "cc_library", "cc_test")

package(default_visibility = [
    "//frontend/tfjs:__pkg__",
    "//tests:__subpackages__",
])

exports_files(
    ["reader_test.cc"],
    visibility = ["//docs:__pkg__"],
)

# Link this to load .h5 and .keras files.
cc_library(
    name = "keras",
    srcs = ["reader.cc"],
    visibility = ["//:after_passes"],
    deps = [
        ":containers",
        ":model",
        ":parse_json",
        ":weights",
        "//frontend:reader",
        "//support",
        "@com_google_absl//absl/strings",
    ],
    alwayslink = True,
)

cc_library(
    name = "parse_json",
    srcs = ["parse_json.cc"],
    hdrs = ["parse_json.h"],
    deps = [
        "//ir",
        "//ops/keras:json",
        "@com_google_absl//absl/status:statusor",
        "@com_google_absl//absl/strings",
        "@nlohmann_json//:json",
    ],
)

cc_library(
    name = "containers",
    srcs = [
        "archive.cc",
        "bytes.cc",
        "hdf5_file.cc",
        "hdf5_heap.cc",
        "hdf5_heap.h",
        "hdf5_library.cc",
        "hdf5_library.h",
    ],
    hdrs = [
        "archive.h",
        "bytes.h",
        "hdf5_file.h",
    ],
    linkopts = ["-ldl"],
    deps = [
        "//ir",
        "//support",
        "@com_google_absl//absl/cleanup",
        "@com_google_absl//absl/status:statusor",
        "@com_google_absl//absl/strings",
        "@hdf5",
        "@libdeflate//:deflate",
        "@miniz",
    ],
)

# From an architecture to a module, which TF.js shares.
cc_library(
    name = "model",
    srcs = [
        "architecture.cc",
        "connections.cc",
        "connections.h",
        "import.cc",
    ],
    hdrs = [
        "architecture.h",
        "import.h",
    ],
    deps = [
        "//frontend:network",
        "//frontend:reader",
        "//ir",
        "//ops/keras",
        "//ops/keras:all_layers",
        "@com_google_absl//absl/container:flat_hash_map",
        "@com_google_absl//absl/status:statusor",
        "@com_google_absl//absl/strings",
    ],
)

cc_library(
    name = "weights",
    srcs = [
        "listed_weights.cc",
        "nested_weights.cc",
    ],
    hdrs = ["weights.h"],
    deps = [
        ":containers",
        "//ir",
        "//ops/keras",
        "@com_google_absl//absl/strings",
    ],
)

cc_test(
    name = "keras_test",
    srcs = glob(["*_test.cc"]),
    data = ["//testdata:keras"],
    deps = [
        ":containers",
        ":keras",
        ":parse_json",
        "//frontend",
        "//ir",
        "//ir/text",
        "//ops/keras",
        "//support",
        "//support:compare",
        "//tests/fuzz:json_mutator",
        "@com_google_absl//absl/strings",
        "@com_google_googletest//:gtest_main",
    ],
)
