load(":defs.bzl", "inlet_proto_library")

# Public for callers that hand the importer a GraphDef.
inlet_proto_library(
    name = "proto",
    srcs = [
        "checkpoint.proto",
        "graph.proto",
        "object_graph.proto",
        "saved_model.proto",
    ],
    visibility = ["//:after_passes"],
)
