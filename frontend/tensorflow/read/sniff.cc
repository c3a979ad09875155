#include "frontend/tensorflow/read/sniff.h"

#include <algorithm>
#include <climits>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/strip.h"
#include "frontend/tensorflow/read/wire.h"
#include "ir/hint.h"
#include "ir/status.h"

namespace inlet {
namespace {

using std::string_view_literals::operator""sv;

struct Foreign {
  size_t offset;
  std::string_view magic;
  std::string_view description;
};

constexpr std::string_view kUtf16 = "text in UTF-16; save it as UTF-8";
constexpr Foreign kForeignFiles[] = {
    {0, "\x89HDF",
     "an HDF5 file, as Keras writes; load it in Keras and write a SavedModel with "
     "model.export(FOLDER)"},
    {4, "TFL3", "a TensorFlow Lite model; import the model that it was converted from"},
    {0, "PK\3\4",
     "a zip archive; unpack it or, if it is a .keras file, load it in Keras and write a SavedModel "
     "with model.export(FOLDER)"},
    {0, "\x1f\x8b", "compressed with gzip; unpack it first"},
    {257, "ustar\0"sv, "a tar archive; unpack it first"},
    {257, "ustar  \0"sv, "a tar archive; unpack it first"},
    {0, "\x93NUMPY", "a NumPy array, not a model"},
    {0, "\xff\xfe", kUtf16},
    {0, "\xfe\xff", kUtf16},
};

absl::Status RefuseForeign(std::string_view bytes) {
  for (const Foreign& foreign : kForeignFiles) {
    INLET_REQUIRE(!bytes.substr(std::min(foreign.offset, bytes.size())).starts_with(foreign.magic),
                  "this is ", foreign.description);
  }
  INLET_REQUIRE(!IsLfsPointer(bytes), "this is ", kLfsAdvice);
  INLET_REQUIRE(!IsCheckpointTable(bytes),
                "this is a checkpoint, which holds values but no graph; name the graph's file, and "
                "this one with ",
                Hint{Option::kCheckpoint});
  return absl::OkStatus();
}

// Every binary model soon has a field 2, whose tag is 0x12; other binary files soon have a zero.
bool LooksBinary(std::string_view bytes) {
  return bytes.substr(0, 64 << 10).find_first_of("\x12\0"sv) != std::string_view::npos;
}

// Whether field 1 is a node. Its own field 2 is then an operator's name, where in a MetaGraph's
// header it is a message.
bool StartsWithNode(std::string_view message) {
  const std::string_view op = FirstField(FirstField(message, 1), 2);
  return !op.empty() && absl::ascii_isgraph(op[0]);
}

absl::StatusOr<Container> BinaryContainer(std::string_view bytes) {
  // Both a SavedModel and a MetaGraph hold the next container in field 2.
  std::string_view message = bytes;
  WireField first;
  const bool has_version =
      WireReader(bytes).Next(first) && first.number == 1 && !first.is_delimited;
  if (has_version && first.encoded == "\x08\x01") return Container::kSavedModel;
  for (const Container container :
       {Container::kGraphDef, Container::kMetaGraph, Container::kSavedModel}) {
    if (StartsWithNode(message)) return container;
    message = FirstField(message, 2);
  }
  constexpr int kOnnxGraph = 7;
  INLET_REQUIRE(!has_version || FirstField(bytes, kOnnxGraph).empty(),
                "this seems to be an ONNX model, not a TensorFlow one");
  return Invalid(
      "this is not a TensorFlow GraphDef, MetaGraph or SavedModel with any nodes, or it "
      "is truncated");
}

absl::StatusOr<Container> TextContainer(std::string_view text) {
  text = absl::StripLeadingAsciiWhitespace(WithoutByteOrderMark(text));
  INLET_REQUIRE(!text.empty(), "the file is empty");
  while (text.starts_with('#')) {
    text = absl::StripLeadingAsciiWhitespace(text.substr(std::min(text.find('\n'), text.size())));
  }
  INLET_REQUIRE(!text.empty(), "the file is empty but for comments, which only a line feed ends");
  INLET_REQUIRE(!text.starts_with('<'),
                "this is an HTML or XML page, not a model; download the raw file instead");
  INLET_REQUIRE(!text.starts_with('{'),
                "this is JSON, but not a model in any format that this program reads");
  for (std::string_view field : {"saved_model_schema_version", "meta_graphs"}) {
    if (text.starts_with(field)) return Container::kSavedModel;
  }
  for (std::string_view field :
       {"meta_info_def", "graph_def", "saver_def", "collection_def", "signature_def"}) {
    if (text.starts_with(field)) return Container::kMetaGraph;
  }
  return Container::kGraphDef;
}

}  // namespace

absl::StatusOr<Content> Sniff(std::string_view bytes, Format format) {
  INLET_REQUIRE(!bytes.empty(), "the file is empty");
  const bool is_text = format == Format::kDetect ? !LooksBinary(bytes) : format == Format::kText;
  const absl::StatusOr<Container> container =
      is_text ? TextContainer(bytes) : BinaryContainer(bytes);
  // A binary model's weights may hold any other format's magic.
  if (is_text || !container.ok()) INLET_RETURN_IF_ERROR(RefuseForeign(bytes));
  INLET_RETURN_IF_ERROR(container.status());
  INLET_REQUIRE(bytes.size() <= INT_MAX,
                "a graph's file cannot exceed 2 GiB; keep the weights in a checkpoint");
  return Content{*container, is_text};
}

std::string_view WithoutByteOrderMark(std::string_view text) {
  return absl::StripPrefix(text, "\xef\xbb\xbf");
}

bool IsCheckpointTable(std::string_view bytes) {
  return bytes.ends_with("\x57\xfb\x80\x8b\x24\x75\x47\xdb");
}

bool IsLfsPointer(std::string_view bytes) {
  // The size comes first, so that a large file's pages stay untouched.
  return bytes.size() <= 1024 && bytes.starts_with("version https://git-lfs");
}

}  // namespace inlet
