#include "frontend/tensorflow/read/text_proto.h"

#include "absl/strings/match.h"
#include "absl/strings/str_replace.h"
#include "frontend/tensorflow/read/sniff.h"
#include "google/protobuf/io/tokenizer.h"
#include "google/protobuf/text_format.h"
#include "ir/status.h"

namespace inlet {
namespace {

constexpr int kMaxNesting = 100;
constexpr size_t kMaxQuoted = 200;  // The parser quotes a whole token, which may be a weight.

class FirstMessages : public google::protobuf::io::ErrorCollector {
 public:
  explicit FirstMessages(std::string_view file) : file_(file) {}

  void RecordError(int line, int column, std::string_view message) override {
    if (error.empty()) error = Format(line, column, message);
  }
  void RecordWarning(int line, int column, std::string_view message) override {
    if (!warning.empty() || absl::StrContains(message, "inlet.proto.Ignored")) return;
    warning = Format(line, column, message) + " It is ignored.";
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
  INLET_REQUIRE(parser.ParseFromString(WithoutByteOrderMark(text), &message), messages.error);
  return std::move(messages.warning);
}

}  // namespace inlet
