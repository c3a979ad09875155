#include "frontend/tensorflow/read/text_proto.h"

#include <optional>

#include "absl/strings/match.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/strip.h"
#include "frontend/tensorflow/read/sniff.h"
#include "google/protobuf/descriptor.h"
#include "google/protobuf/io/tokenizer.h"
#include "google/protobuf/text_format.h"
#include "ir/status.h"
#include "re2/re2.h"
#include "support/suggest.h"

namespace inlet {
namespace {

constexpr int kMaxNesting = 100;
constexpr size_t kMaxQuoted = 200;  // The parser quotes a whole token, which may be a weight.

// Newer versions of TensorFlow add fields, but skipping one is not safe if it looks like a known
// one, or is part of an attribute's value: "float_vals: 5" would give zeros. For such a warning of
// the parser, gives the end of the error.
std::optional<std::string> Misspelling(std::string_view warning) {
  static const LazyRE2 kUnknownField = {R"re(Message type "(.*)" has no field named "(.*)"\.)re"};
  static const LazyRE2 kPartOfValue = {
      R"(inlet\.proto\.(AttrEntry|AttrValue|NameAttrList|TensorProto|TensorShapeProto)\b)"};
  std::string type;
  std::string field;
  if (!RE2::FullMatch(warning, *kUnknownField, &type, &field)) return std::nullopt;
  const auto* known =
      google::protobuf::DescriptorPool::generated_pool()->FindMessageTypeByName(type);
  Suggester suggester(field);
  for (int i = 0; known != nullptr && i < known->field_count(); ++i) {
    suggester.Consider(known->field(i)->name());
  }
  if (suggester.Hint().empty() && !RE2::PartialMatch(type, *kPartOfValue)) return std::nullopt;
  return suggester.Hint();
}

class FirstMessages : public google::protobuf::io::ErrorCollector {
 public:
  explicit FirstMessages(std::string_view file) : file_(file) {}

  void RecordError(int line, int column, std::string_view message) override {
    if (error.empty()) error = Format(line, column, message);
  }
  void RecordWarning(int line, int column, std::string_view message) override {
    if (!error.empty() || absl::StrContains(message, "inlet.proto.Ignored")) return;
    if (const std::optional<std::string> hint = Misspelling(message)) {
      error = Format(line, column, absl::StripSuffix(message, ".")) + *hint;
    } else if (warning.empty()) {
      warning = Format(line, column, message) + " It is ignored.";
    }
  }

  std::string error;
  std::string warning;

 private:
  std::string Format(int line, int column, std::string_view message) const {
    return absl::StrCat(
        Printable(file_), ":", line + 1, ":", column + 1, ": ",
        Printable(absl::StrReplaceAll(message.substr(0, kMaxQuoted), {{"inlet.proto.", ""}})));
  }

  std::string_view file_;
};

}  // namespace

absl::StatusOr<std::string> ParseTextProto(std::string_view text, std::string_view file,
                                           google::protobuf::Message& message) {
  FirstMessages messages(file);
  google::protobuf::TextFormat::Parser parser;
  parser.RecordErrorsTo(&messages);
  parser.AllowUnknownField(true);
  parser.SetRecursionLimit(kMaxNesting);
  const bool is_parsed = parser.ParseFromString(WithoutByteOrderMark(text), &message);
  INLET_REQUIRE(is_parsed && messages.error.empty(), messages.error);
  return std::move(messages.warning);
}

}  // namespace inlet
