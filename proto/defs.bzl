"""Compiles .proto files with the installed protoc, in this workspace or as an external one."""

load("//third_party:cc.bzl", "cc_library")

def inlet_proto_library(name, srcs, **kwargs):
    """A C++ library for .proto files of this package, which may import each other.

    Args:
      name: The library's name.
      srcs: The files' names. "x.proto" gives the header "<package>/x.pb.h".
      **kwargs: Passed to cc_library.
    """
    stems = [src.removesuffix(".proto") for src in srcs]

    # The include root is external/inlet when another workspace depends on this one.
    root = Label("//proto").workspace_root or "."
    native.genrule(
        name = name + "_sources",
        srcs = srcs,
        outs = [stem + suffix for stem in stems for suffix in (".pb.cc", ".pb.h")],
        cmd = "$(location @com_google_protobuf//:protoc) -I{0} --cpp_out=$(GENDIR)/{0} $(SRCS)".format(root),
        tools = ["@com_google_protobuf//:protoc"],
    )
    cc_library(
        name = name,
        srcs = [stem + ".pb.cc" for stem in stems],
        hdrs = [stem + ".pb.h" for stem in stems],
        deps = ["@com_google_protobuf//:protobuf"],
        **kwargs
    )
