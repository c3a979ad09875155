#include <algorithm>
#include <string>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/strings/strip.h"
#include "ir/status.h"
#include "ops/tf/signature.h"

namespace inlet::tf {

using Kind = Attribute::Kind;

// Keeps the first fault, like the builder, so that the grammar reads straight.
class SignatureParser {
 public:
  explicit SignatureParser(std::string_view text) : rest_(text) {}

  absl::StatusOr<OpSignature> Parse() && {
    Expect("(");
    Items(")", [&] { signature_.inputs_.push_back(ParseArgument()); });
    Expect("->");
    Expect("(");
    Items(")", [&] { signature_.outputs_.push_back(ParseArgument()); });
    if (Take("{")) Items("}", [&] { ParseAttribute(); });
    if (Take("#")) signature_.limit_ = absl::StripAsciiWhitespace(std::exchange(rest_, ""));
    Check(rest_.empty());
    for (Argument& input : signature_.inputs_) Imply(input);
    for (Argument& output : signature_.outputs_) Imply(output);
    INLET_RETURN_IF_ERROR(status_);
    return std::move(signature_);
  }

 private:
  void Check(bool holds) {
    if (!holds) status_.Update(Invalid("malformed signature before \"", rest_, "\""));
  }

  bool Take(std::string_view token) {
    rest_ = absl::StripLeadingAsciiWhitespace(rest_);
    return absl::ConsumePrefix(&rest_, token);
  }

  void Expect(std::string_view token) { Check(Take(token)); }

  std::string_view TakeUntil(std::string_view ends) {
    const std::string_view taken = rest_.substr(0, rest_.find_first_of(ends));
    rest_.remove_prefix(taken.size());
    return taken;
  }

  std::string_view Word() {
    rest_ = absl::StripLeadingAsciiWhitespace(rest_);
    const std::string_view word = TakeUntil(" ,:=*()[]{}");
    Check(!word.empty());
    return word;
  }

  void Items(std::string_view end, absl::FunctionRef<void()> item) {
    if (Take(end)) return;
    do {
      item();
    } while (status_.ok() && Take(","));
    Expect(end);
  }

  Argument ParseArgument() {
    Argument argument{.name = Word()};
    Expect(":");
    argument.is_ref = Take("ref ");
    std::string_view type = Word();
    if (Take("*")) argument.count_attribute = std::exchange(type, Word());
    if (const std::optional<DType> dtype = ParseDType(type)) {
      argument.dtype = *dtype;
    } else {
      argument.type_attribute = type;
    }
    return argument;
  }

  void ParseAttribute() {
    const bool is_implied = Take("~");
    const std::string_view name = Word();
    Expect(":");
    std::string_view kind_name = absl::StripAsciiWhitespace(TakeUntil("=,}"));
    // Functions are known by their names.
    if (kind_name == "func") kind_name = "string";
    if (kind_name == "list(func)") kind_name = "list(string)";
    const std::optional<Kind> kind = ParseKind(kind_name);
    Check(kind.has_value());
    AttributeSpec spec{name, kind.value_or(Kind::kInt), std::nullopt, is_implied};
    if (Take("=")) spec.default_value = ParseValue(spec.kind);
    signature_.attributes_.push_back(std::move(spec));
  }

  int64_t Int() {
    int64_t value = 0;
    Check(absl::SimpleAtoi(Word(), &value));
    return value;
  }

  // Files hold attributes as float32.
  double Float() {
    float value = 0;
    Check(absl::SimpleAtof(Word(), &value));
    return value;
  }

  std::string String() {
    Expect("'");
    const std::string_view text = TakeUntil("'");
    Expect("'");
    return std::string(text);
  }

  DType Type() {
    const std::optional<DType> dtype = ParseDType(Word());
    Check(dtype.has_value());
    return dtype.value_or(DType::kUnknown);
  }

  template <typename T>
  std::vector<T> List(T (SignatureParser::*item)()) {
    std::vector<T> list;
    Expect("[");
    Items("]", [&] { list.push_back((this->*item)()); });
    return list;
  }

  PartialShape Shape() { return Take("?") ? PartialShape() : List(&SignatureParser::Int); }

  Attribute ParseValue(Kind kind) {
    switch (kind) {
      case Kind::kBool: {
        bool value = false;
        Check(absl::SimpleAtob(Word(), &value));
        return value;
      }
      case Kind::kInt:
        return Int();
      case Kind::kFloat:
        return Float();
      case Kind::kString:
        return String();
      case Kind::kDType:
        return Type();
      case Kind::kShape:
        return Shape();
      case Kind::kInts:
        return List(&SignatureParser::Int);
      case Kind::kFloats:
        return List(&SignatureParser::Float);
      case Kind::kStrings:
        return List(&SignatureParser::String);
      case Kind::kDTypes:
        return List(&SignatureParser::Type);
      case Kind::kShapes:
        return List(&SignatureParser::Shape);
      case Kind::kTensor:
        break;
    }
    Check(false);
    return false;
  }

  // Declares the attributes that `argument` mentions, unless the text does.
  void Imply(Argument& argument) {
    const auto declare = [&](std::string_view name, Kind kind) {
      const int index = signature_.FindAttribute(name);
      AttributeSpec& spec = index >= 0 ? signature_.attributes_[index]
                                       : signature_.attributes_.emplace_back(name, kind);
      spec.is_implied = true;
      return spec.kind;
    };
    if (!argument.count_attribute.empty()) declare(argument.count_attribute, Kind::kInt);
    if (!argument.type_attribute.empty()) {
      argument.is_type_list = declare(argument.type_attribute, Kind::kDType) == Kind::kDTypes;
    }
  }

  std::string_view rest_;
  OpSignature signature_;
  absl::Status status_;
};

absl::StatusOr<OpSignature> OpSignature::Parse(std::string_view text) {
  return SignatureParser(text).Parse();
}

}  // namespace inlet::tf
