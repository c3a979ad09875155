// Joining, cutting and changing strings.

#include <algorithm>
#include <memory>

#include "absl/strings/ascii.h"
#include "ops/core/elementwise.h"
#include "ops/host/kernels.h"
#include "ops/host/linked_kernel.h"
#include "re2/re2.h"

namespace inlet::host {
namespace {

constexpr std::string_view kWhitespace = " \t\n\v\f\r";

bool StartsCharacter(char byte) { return (byte & 0xc0) != 0x80; }

absl::Status InferAppend(TypeContext& c) {
  INLET_RETURN_IF_ERROR(core::CheckCommonDType(c, core::kStrings));  // C1
  return core::BroadcastResult(c, DType::kString);
}

absl::Status EvaluateAppend(KernelContext& c) {
  absl::Status status;
  int64_t bytes = 0;
  status.Update(core::Map<String, String>(c, [&](const String& x, const String& y) {
    if (status.ok()) status = c.CheckBytes(bytes += std::ssize(x.view()) + std::ssize(y.view()));
    return status.ok() ? String(absl::StrCat(x.view(), y.view())) : String();
  }));
  return status;
}

absl::Status InferJoin(TypeContext& c) {
  INLET_RETURN_IF_ERROR(CheckStringVector(c));                                         // C1
  INLET_REQUIRE(c.operand(1).dtype() == DType::kInt64, "the segments must be int64");  // C2
  INLET_RETURN_IF_ERROR(core::CheckRank(c, 1, 1));
  INLET_RETURN_IF_ERROR(
      c.Unify(c.operand(0).dim(0), c.operand(1).dim(0), "the numbers of strings and segment ids")
          .status());
  INLET_ASSIGN_OR_RETURN(const Dim count, core::ScalarOperand(c, 2));  // C3
  INLET_RETURN_IF_ERROR(core::CheckSizes({count}, "the number of segments"));
  return c.Result({DType::kString, {count}});
}

absl::Status EvaluateJoin(KernelContext& c) {
  INLET_ASSIGN_OR_RETURN(Tensor* const result, c.Allocate(0));
  const std::string& separator = Join(c.attrs()).separator();
  std::vector<std::string> joined(result->size());
  std::vector<bool> has_begun(result->size());
  int64_t bytes = 0;
  for (int64_t i = 0; i < c.operand(0).size(); ++i) {
    const int64_t segment = c.operand(1).IntAt(i);
    INLET_REQUIRE(segment >= 0 && segment < result->size(), "segment ", segment, " is not in [0, ",
                  result->size(), ")");
    const std::string_view text = c.operand(0).StringAt(i);
    INLET_RETURN_IF_ERROR(c.CheckBytes(bytes += std::ssize(separator) + std::ssize(text)));
    if (has_begun[segment]) joined[segment] += separator;
    joined[segment] += text;
    has_begun[segment] = true;
  }
  c.SetResult(0, Tensor::FromStrings(result->shape(), std::move(joined)));
  return absl::OkStatus();
}

absl::Status InferSplit(TypeContext& c) {
  INLET_RETURN_IF_ERROR(core::CheckScalar(c, 1, DType::kString));  // C2
  const Split split(c.attrs());
  INLET_REQUIRE(split.max_splits() <= 0 || split.mode() == SplitMode::kSequence,
                "only the mode 'sequence' takes max_splits");  // C3
  return RaggedResults(c, DType::kString);                     // C1
}

absl::Status SplitAtSequence(std::string_view text, std::string_view separator, int64_t most,
                             StringList& tokens) {
  for (int64_t splits = 0; most <= 0 || splits < most; ++splits) {
    const size_t end = text.find(separator);
    if (end == std::string_view::npos) break;
    INLET_RETURN_IF_ERROR(tokens.Add(text.substr(0, end)));
    text.remove_prefix(end + separator.size());
  }
  return tokens.Add(text);
}

absl::Status SplitAtWhitespace(std::string_view text, int64_t most, StringList& tokens) {
  text = absl::StripLeadingAsciiWhitespace(text);
  for (int64_t splits = 1; !text.empty(); ++splits) {
    const std::string_view token = text.substr(0, text.find_first_of(kWhitespace));
    INLET_RETURN_IF_ERROR(tokens.Add(token));
    text = absl::StripLeadingAsciiWhitespace(text.substr(token.size()));
    if (splits == most) return tokens.Add(text);
  }
  return absl::OkStatus();
}

absl::Status SplitAtBytes(std::string_view text, std::string_view bytes, bool keep_empty,
                          StringList& tokens) {
  if (bytes.empty()) {
    for (size_t i = 0; i < text.size(); ++i) INLET_RETURN_IF_ERROR(tokens.Add(text.substr(i, 1)));
    return absl::OkStatus();
  }
  for (size_t start = 0; !text.empty() && start <= text.size();) {
    const size_t end = std::min(text.find_first_of(bytes, start), text.size());
    if (keep_empty || end > start) {
      INLET_RETURN_IF_ERROR(tokens.Add(text.substr(start, end - start)));
    }
    start = end + 1;
  }
  return absl::OkStatus();
}

absl::Status EvaluateSplit(KernelContext& c) {
  const SplitMode mode = Split(c.attrs()).mode();
  const int64_t most = Split(c.attrs()).max_splits();
  const std::string_view separator = c.operand(1).StringAt(0);
  StringList tokens(c);
  Ints splits = {0};
  for (const String& text : c.operand(0).data<String>()) {
    INLET_RETURN_IF_ERROR(
        mode != SplitMode::kSequence
            ? SplitAtBytes(text.view(), separator, mode == SplitMode::kAnyByte, tokens)
        : separator.empty() ? SplitAtWhitespace(text.view(), most, tokens)
                            : SplitAtSequence(text.view(), separator, most, tokens));
    splits.push_back(tokens.size());
  }
  c.SetResult(0, tokens.Finish({splits.back()}));
  c.SetResult(1, IntVector(splits));
  return absl::OkStatus();
}

absl::Status EvaluateChangeCase(KernelContext& c) {
  if (ChangeCase(c.attrs()).unicode()) return LinkedKernel::Run(c, "//ops/host/libraries:unicode");
  const bool upper = ChangeCase(c.attrs()).upper();
  return MakeStrings(c, [&](int64_t i) {
    const std::string_view text = c.operand(0).StringAt(i);
    return upper ? absl::AsciiStrToUpper(text) : absl::AsciiStrToLower(text);
  });
}

absl::Status EvaluateStrip(KernelContext& c) {
  return MakeStrings(c, [&](int64_t i) {
    return std::string(absl::StripAsciiWhitespace(c.operand(0).StringAt(i)));
  });
}

absl::Status EvaluateLength(KernelContext& c) {
  const bool in_bytes = Length(c.attrs()).unit() == Unit::kByte;
  INLET_ASSIGN_OR_RETURN(Tensor* const result, c.Allocate(0));
  for (int64_t i = 0; i < result->size(); ++i) {
    const std::string_view text = c.operand(0).StringAt(i);
    result->mutable_data<int64_t>()[i] =
        in_bytes ? std::ssize(text) : std::ranges::count_if(text, StartsCharacter);
  }
  return absl::OkStatus();
}

absl::Status InferSubstring(TypeContext& c) {
  INLET_RETURN_IF_ERROR(core::CheckDType(c, 0, core::kStrings));  // C1
  INLET_REQUIRE(c.operand(1).dtype() == DType::kInt64 && c.operand(2).dtype() == DType::kInt64,
                "the start and the length must be int64");  // C2
  return core::BroadcastResult(c, DType::kString);
}

absl::StatusOr<std::string_view> Cut(std::string_view text, int64_t start, int64_t length,
                                     Unit unit) {
  Ints edges;  // Where each character starts, and then the end.
  for (int64_t i = 0; unit == Unit::kCharacter && i <= std::ssize(text); ++i) {
    if (i == 0 || i == std::ssize(text) || StartsCharacter(text[i])) edges.push_back(i);
  }
  const int64_t size = unit == Unit::kByte ? std::ssize(text) : std::ssize(edges) - 1;
  INLET_REQUIRE(start >= -size && start <= size, "position ", start, " is outside ", Excerpt(text));
  if (start < 0) start += size;
  if (unit == Unit::kByte) return text.substr(start, length);
  const int64_t end = start + std::clamp<int64_t>(length, 0, size - start);
  return text.substr(edges[start], edges[end] - edges[start]);
}

absl::Status EvaluateSubstring(KernelContext& c) {
  const Unit unit = Substring(c.attrs()).unit();
  absl::Status status;
  int64_t bytes = 0;
  const auto cut = [&](const String& text, int64_t start, int64_t length) {
    if (!status.ok()) return String();
    const absl::StatusOr<std::string_view> part = Cut(text.view(), start, length, unit);
    status = part.ok() ? c.CheckBytes(bytes += std::ssize(*part)) : part.status();
    return status.ok() ? String(std::string(*part)) : String();
  };
  status.Update(core::Map<String, int64_t, int64_t>(c, cut));
  return status;
}

// Operand 1, which is compiled once for all the trips of a loop.
absl::StatusOr<const RE2*> Pattern(KernelContext& c) {
  const std::string_view pattern = c.operand(1).StringAt(0);
  auto compiled = std::static_pointer_cast<RE2>(c.memo());
  if (compiled == nullptr || compiled->pattern() != pattern) {
    c.memo() = compiled = std::make_shared<RE2>(pattern, RE2::Quiet);
  }
  INLET_REQUIRE(compiled->ok(), Excerpt(pattern),
                " is no regular expression: ", Printable(compiled->error()));
  return compiled.get();
}

absl::Status EvaluateFullMatch(KernelContext& c) {
  INLET_ASSIGN_OR_RETURN(const RE2* pattern, Pattern(c));
  INLET_ASSIGN_OR_RETURN(Tensor* const result, c.Allocate(0));
  for (int64_t i = 0; i < result->size(); ++i) {
    result->mutable_data<bool>()[i] = RE2::FullMatch(c.operand(0).StringAt(i), *pattern);
  }
  return absl::OkStatus();
}

absl::Status EvaluateReplace(KernelContext& c) {
  INLET_ASSIGN_OR_RETURN(const RE2* pattern, Pattern(c));
  const std::string_view rewrite = c.operand(2).StringAt(0);
  const bool all = Replace(c.attrs()).all();
  return MakeStrings(c, [&](int64_t i) -> absl::StatusOr<std::string> {
    std::string text(c.operand(0).StringAt(i));
    // RE2 cannot be stopped halfway, so the longest possible result is what counts.
    INLET_RETURN_IF_ERROR(c.CheckBytes((std::ssize(text) + 1) * std::ssize(rewrite)));
    if (all) {
      RE2::GlobalReplace(&text, *pattern, rewrite);
    } else {
      RE2::Replace(&text, *pattern, rewrite);
    }
    return text;
  });
}

}  // namespace

constinit const OpDef kAppend =
    Define<Append>("append", "result", InferAppend, EvaluateAppend,
                   R"(Each string of `x` followed by that of `y`, with NumPy's broadcasting.

(C1) `x` and `y` hold strings.)");

constinit const OpDef kJoin = Define<Join>(
    "join", "result", InferJoin, EvaluateJoin,
    R"(A vector of `count` strings. Element `i` is all strings of `x` whose segment is `i`, in their
order and with `separator` between them.)" INLET_X_IS_STRING_VECTOR R"(
(C2) `segments` is an int64 vector of the same length, with elements in [0, count).
(C3) `count` is an int64 scalar that is not negative.)");

constinit const OpDef kSplit = Define<Split>(
    "split", "tokens, splits", InferSplit, EvaluateSplit,
    R"(The tokens of all strings. Those of `x[i]` are `tokens[splits[i]:splits[i + 1]]`.

The mode `sequence` cuts at each occurrence of `separator`, so "" gives one empty token. If the
separator is empty, the tokens are the runs of bytes other than ASCII whitespace. Where `max_splits`
is positive, what follows that many tokens is one more, even if it is empty.

The mode `any_byte` cuts at each byte that `separator` holds, and "" gives no token. If the separator
is empty, each byte is a token. The mode `words` is the same without empty tokens.)" INLET_X_IS_STRING_VECTOR
    R"(
(C2) `separator` is a scalar string.
(C3) Only the mode `sequence` has a positive `max_splits`.)");

constinit const OpDef kChangeCase = Define<ChangeCase>(
    "change_case", "result", InferStrings, EvaluateChangeCase,
    R"(Each string in upper or lower case. Only ASCII letters change, unless `unicode` asks for
Unicode's full mapping of UTF-8. To run that, link `//ops/host/libraries:unicode`.)" INLET_X_HOLDS_STRINGS);

constinit const OpDef kStrip =
    Define<Strip>("strip", "result", InferStrings, EvaluateStrip,
                  "Each string without the ASCII whitespace at its ends." INLET_X_HOLDS_STRINGS);

constinit const OpDef kLength = Define<Length>(
    "length", "result", [](TypeContext& c) { return InferForEachString(c, DType::kInt64); },
    EvaluateLength,
    R"(The length of each string, as int64. In characters, it counts the bytes that do not continue a
UTF-8 sequence.)" INLET_X_HOLDS_STRINGS);

constinit const OpDef kSubstring = Define<Substring>(
    "substring", "result", InferSubstring, EvaluateSubstring,
    R"(At most `length` units of each string from `start` on, with NumPy's broadcasting. A negative
start counts from the end. A negative length takes all bytes, but no characters.)" INLET_X_HOLDS_STRINGS
    R"(
(C2) `start` and `length` are int64.
(C3) The absolute value of `start` is at most the length of the string.)");

constinit const OpDef kFullMatch = Define<FullMatch>(
    "full_match", "result", [](TypeContext& c) { return InferForEachString(c, DType::kBool); },
    EvaluateFullMatch,
    "Whether `pattern` matches the whole of each string." INLET_X_HOLDS_STRINGS R"(
(C2) `pattern` is a scalar string in the syntax of RE2.)");

constinit const OpDef kReplace = Define<Replace>(
    "replace", "result", InferStrings, EvaluateReplace,
    R"(Each string with its first match of `pattern`, or `all` of them, replaced by `rewrite`. In that,
`\0` stands for the match and `\1` to `\9` for its groups.)" INLET_X_HOLDS_STRINGS R"(
(C2) `pattern` and `rewrite` are scalar strings in the syntax of RE2.)");

}  // namespace inlet::host
