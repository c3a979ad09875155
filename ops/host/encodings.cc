// UTF-8, base64, CSV and plain bytes.

#include <algorithm>

#include "absl/strings/escaping.h"
#include "absl/strings/strip.h"
#include "ops/host/kernels.h"
#include "ops/host/linked_kernel.h"
#include "support/utf8.h"

namespace inlet::host {
namespace {

absl::Status CheckReplacement(int64_t replacement) {
  INLET_REQUIRE(IsCodePoint(replacement), "the replacement ", replacement, " is no code point");
  return absl::OkStatus();
}

absl::Status InferDecodeUtf8(TypeContext& c) {
  INLET_RETURN_IF_ERROR(CheckReplacement(DecodeUtf8(c.attrs()).replacement()));  // C2
  INLET_RETURN_IF_ERROR(RaggedResults(c, DType::kInt32));                        // C1
  return c.Result({DType::kInt64, {Dim::Unknown()}});
}

absl::Status EvaluateDecodeUtf8(KernelContext& c) {
  const DecodeUtf8 decode(c.attrs());
  const int32_t lowest = decode.controls_are_errors() ? 0x20 : 0;
  Ints characters, offsets, splits = {0};
  for (const String& string : c.operand(0).data<String>()) {
    const std::string_view text = string.view();
    INLET_RETURN_IF_ERROR(c.CheckBytes(8 * (std::ssize(offsets) + std::ssize(text))));
    for (std::string_view rest = text; !rest.empty();) {
      const int64_t offset = std::ssize(text) - std::ssize(rest);
      int64_t character = TakeUtf8(rest);
      if (character < lowest) {
        INLET_REQUIRE(decode.errors() != OnError::kFail, Excerpt(text),
                      " has an invalid character at byte ", offset);
        if (decode.errors() == OnError::kSkip) continue;
        character = decode.replacement();
      }
      characters.push_back(character);
      offsets.push_back(offset);
    }
    splits.push_back(std::ssize(characters));
  }
  c.SetResult(0, IntVector(characters, DType::kInt32));
  c.SetResult(1, IntVector(splits));
  c.SetResult(2, IntVector(offsets));
  return absl::OkStatus();
}

absl::Status InferEncodeUtf8(TypeContext& c) {
  INLET_RETURN_IF_ERROR(core::CheckDType(c, 0, core::kSignedInts));              // C1
  INLET_RETURN_IF_ERROR(CheckReplacement(EncodeUtf8(c.attrs()).replacement()));  // C2
  return c.Result(c.operand(0).WithDType(DType::kString));
}

absl::Status EvaluateEncodeUtf8(KernelContext& c) {
  const EncodeUtf8 encode(c.attrs());
  return MakeStrings(c, [&](int64_t i) -> absl::StatusOr<std::string> {
    int64_t character = c.operand(0).IntAt(i);
    std::string text;
    const bool is_noncharacter =
        (character >= 0xfdd0 && character <= 0xfdef) || (character & 0xfffe) == 0xfffe;
    if (encode.errors() == OnError::kSkip) {
      if (character < 0 || character > 0x10ffff) return text;
      // TensorFlow would join it with its neighbour.
      INLET_REQUIRE(IsCodePoint(character), "the surrogate ", character, " cannot be ignored");
    } else if (!IsCodePoint(character) || is_noncharacter) {
      INLET_REQUIRE(encode.errors() != OnError::kFail, character, " is no Unicode character");
      character = encode.replacement();
    }
    AppendUtf8(static_cast<char32_t>(character), text);
    return text;
  });
}

absl::Status InferScript(TypeContext& c) {
  INLET_REQUIRE(c.operand(0).dtype() == DType::kInt32, "the code points must be int32");  // C1
  return c.Result(c.operand(0).WithDType(DType::kInt32));
}

absl::Status EvaluateEncodeBase64(KernelContext& c) {
  const bool pad = EncodeBase64(c.attrs()).pad();
  return MakeStrings(c, [&](int64_t i) {
    std::string text = absl::WebSafeBase64Escape(c.operand(0).StringAt(i));
    if (pad) text.append(-text.size() % 4, '=');
    return text;
  });
}

absl::Status EvaluateDecodeBase64(KernelContext& c) {
  return MakeStrings(c, [&](int64_t i) -> absl::StatusOr<std::string> {
    std::string bytes;
    INLET_REQUIRE(absl::WebSafeBase64Unescape(c.operand(0).StringAt(i), &bytes),
                  Excerpt(c.operand(0).StringAt(i)),
                  " is not web-safe base64, which has '-' and '_' in place of '+' and '/'");
    return bytes;
  });
}

absl::Status InferToBytes(TypeContext& c) {
  INLET_RETURN_IF_ERROR(CheckStringVector(c));                          // C1
  INLET_ASSIGN_OR_RETURN(const Dim length, core::ScalarOperand(c, 1));  // C2
  INLET_RETURN_IF_ERROR(core::CheckSizes({length}, "the length"));
  return c.Result({DType::kUInt8, {c.operand(0).dim(0), length}});
}

absl::Status EvaluateToBytes(KernelContext& c) {
  INLET_ASSIGN_OR_RETURN(Tensor* const result, c.Allocate(0));
  for (int64_t i = 0; i < result->dim(0); ++i) {
    c.operand(0).StringAt(i).copy(result->mutable_bytes() + i * result->dim(1), result->dim(1));
  }
  return absl::OkStatus();
}

absl::Status InferFromBytes(TypeContext& c) {
  INLET_RETURN_IF_ERROR(core::CheckDType(c, 0, core::kNumeric));  // C1
  INLET_RETURN_IF_ERROR(core::CheckRanked(c, 0, 1));
  return c.Result({DType::kString, {c.operand(0).dim(0)}});
}

absl::Status EvaluateFromBytes(KernelContext& c) {
  const Tensor& x = c.operand(0);
  return MakeStrings(c, [&](int64_t i) {
    const int64_t width = x.byte_size() / x.dim(0);
    return std::string(x.bytes().substr(i * width, width));
  });
}

absl::Status InferSplitCsv(TypeContext& c) {
  INLET_RETURN_IF_ERROR(CheckStringVector(c));  // C1
  const SplitCsv csv(c.attrs());
  INLET_REQUIRE(csv.delimiter().size() == 1, "the delimiter must be one byte");  // C2
  const Ints& columns = csv.columns();                                           // C3
  INLET_REQUIRE(csv.count() >= 0 && (columns.empty() || std::ssize(columns) == csv.count()) &&
                    std::ranges::adjacent_find(columns, std::greater_equal()) == columns.end(),
                "the columns must be ascending, and one for each field");
  return c.Result({DType::kString, {c.operand(0).dim(0), csv.count()}});
}

// Removes the first field from `rest`, up to the delimiter that follows it.
absl::StatusOr<std::string> TakeCsvField(std::string_view& rest, char delimiter, bool quotes) {
  if (!quotes || !absl::ConsumePrefix(&rest, "\"")) {
    const std::string_view field = rest.substr(0, rest.find(delimiter));
    INLET_REQUIRE(field.find_first_of(quotes ? "\"\r\n" : "\r\n") == std::string_view::npos,
                  "a field with a quote or a line break must be in quotes");
    rest.remove_prefix(field.size());
    return std::string(field);
  }
  std::string field;
  while (true) {
    const size_t quote = rest.find('"');
    INLET_REQUIRE(quote != std::string_view::npos, "a quoted field does not end");
    field += rest.substr(0, quote);
    rest.remove_prefix(quote + 1);
    if (rest.empty() || rest.front() == delimiter) return field;
    INLET_REQUIRE(absl::ConsumePrefix(&rest, "\""), "a quote inside a field must be doubled");
    field += '"';
  }
}

absl::Status SplitRecord(std::string_view record, const SplitCsv& csv, StringList& fields) {
  const char delimiter = csv.delimiter().front();
  const Ints& columns = csv.columns();
  const bool ends_with_empty_field = record.ends_with(delimiter);
  int64_t column = 0, kept = 0;
  for (bool is_last = false; !is_last && (columns.empty() || kept < csv.count()); ++column) {
    record.remove_prefix(std::min(record.find_first_not_of("\r\n"), record.size()));
    is_last = record.empty();
    if (is_last && !ends_with_empty_field) break;
    INLET_ASSIGN_OR_RETURN(const std::string field, TakeCsvField(record, delimiter, csv.quotes()));
    if (!record.empty()) record.remove_prefix(1);
    if (!columns.empty() && columns[kept] != column) continue;
    INLET_RETURN_IF_ERROR(fields.Add(field));
    ++kept;
  }
  INLET_REQUIRE(kept == csv.count(), "it has ", kept, " fields, but must have ", csv.count());
  return absl::OkStatus();
}

absl::Status EvaluateSplitCsv(KernelContext& c) {
  const SplitCsv csv(c.attrs());
  StringList fields(c);
  for (int64_t i = 0; i < c.operand(0).size(); ++i) {
    const absl::Status status = SplitRecord(c.operand(0).StringAt(i), csv, fields);
    if (!status.ok()) return WithContext(status, absl::StrCat("record ", i));
  }
  c.SetResult(0, fields.Finish({c.operand(0).size(), csv.count()}));
  return absl::OkStatus();
}

}  // namespace

constinit const OpDef kDecodeUtf8 = Define<DecodeUtf8>(
    "decode_utf8", "characters, splits, offsets", InferDecodeUtf8, EvaluateDecodeUtf8,
    R"(The int32 code points of all strings, and for each the int64 offset of its first byte. Those of
`x[i]` lie from `splits[i]` up to `splits[i + 1]`. Each broken sequence is an error, becomes
`replacement`, or is left out, as `errors` says. With `controls_are_errors`, so is each character
below 32.)" INLET_X_IS_STRING_VECTOR R"(
(C2) `replacement` is a code point, and no surrogate.)");

constinit const OpDef kEncodeUtf8 = Define<EncodeUtf8>(
    "encode_utf8", "result", InferEncodeUtf8, EvaluateEncodeUtf8,
    R"(Each code point as a string of one character. A number out of range, a surrogate or a
noncharacter is an error or becomes `replacement`, as `errors` says. With `ignore`, the first gives "",
the second is an error, and the third stays.

(C1) `x` holds signed integers.
(C2) `replacement` is a code point, and no surrogate.)");

constinit const OpDef kScript = Define<Script>(
    "script", "result", InferScript,
    [](KernelContext& c) { return LinkedKernel::Run(c, "//ops/host/libraries:unicode"); },
    R"(The script of each code point as an int32 `UScriptCode` of ICU, such as 25 for Latin. A number out of
range gives -1. To run it, link `//ops/host/libraries:unicode`.

(C1) `x` is int32.)");

constinit const OpDef kEncodeBase64 = Define<EncodeBase64>(
    "encode_base64", "result", InferStrings, EvaluateEncodeBase64,
    "Each string in web-safe base64, filled up with `=` if `pad`." INLET_X_HOLDS_STRINGS);

constinit const OpDef kDecodeBase64 = Define<DecodeBase64>(
    "decode_base64", "result", InferStrings, EvaluateDecodeBase64,
    "The bytes that each string holds in web-safe base64, padded or not." INLET_X_HOLDS_STRINGS);

constinit const OpDef kToBytes = Define<ToBytes>(
    "to_bytes", "result", InferToBytes, EvaluateToBytes,
    "A uint8 matrix with a row for each string, which is cut or filled with zeros to "
    "`length`." INLET_X_IS_STRING_VECTOR
    "\n(C2) `length` is an int64 scalar that is not negative.");

constinit const OpDef kFromBytes = Define<FromBytes>(
    "from_bytes", "result", InferFromBytes, EvaluateFromBytes,
    R"(A vector whose element `i` is the little-endian bytes of `x[i]`, as a string.

(C1) `x` holds numbers or booleans, and has at least one axis.)");

constinit const OpDef kSplitCsv = Define<SplitCsv>(
    "split_csv", "fields", InferSplitCsv, EvaluateSplitCsv,
    R"(A matrix of strings with the `count` fields of each record. If there are `columns`, they choose the
fields, and a record may have more. With `quotes`, a field may be quoted as in RFC 4180.)" INLET_X_IS_STRING_VECTOR
    R"(
(C2) `delimiter` is one byte.
(C3) `columns` is empty, or has `count` ascending numbers.)");

}  // namespace inlet::host
