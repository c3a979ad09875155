#include <random>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "ir/text/parser.h"
#include "ir/text/printer.h"
#include "ir/type_context.h"
#include "ops/core/ops.h"
#include "support/mapped_file.h"

namespace inlet {
namespace {

using testing::HasSubstr;

constinit const OpDef kAnything = {
    .dialect = "tf",
    .name = "Any>Thing",
    .operands = "first?, rest...",
    .regions = "only?",
    .traits = kNeedsLowering | kOpenAttributes,
    .infer =
        [](TypeContext& c) {
          c.KeepStatedResults();
          return absl::OkStatus();
        },
};

class OpenDialect : public Dialect {
 public:
  std::string_view name() const override { return "tf"; }
  const OpDef* Find(std::string_view op) const override { return &kAnything; }
  std::vector<const OpDef*> Operators() const override { return {&kAnything}; }
};

absl::StatusOr<std::unique_ptr<Module>> Parse(std::string_view text,
                                              const ParseOptions& options = {}) {
  const OpenDialect open;
  return ParseModule(text, {&core::CoreDialect(), &open}, options);
}

// The text again, or the error.
std::string Reprint(std::string_view text, const ParseOptions& options = {}) {
  const auto module = Parse(text, options);
  return module.ok() ? ToText(**module) : std::string(module.status().message());
}

constexpr std::string_view kCore = R"(inlet 1 core

input "x:0" %x: float32[a, 3]
input "x" %0: float32[b, 1]
input "i" %i: int32[]
variable "unused" int8[?] (container="c", placement="host", format="4D")
variable "w" float32[3, 2] (shared_name="w", stored=float32[3, 2] {0.5}) as %w: float32[3, 2]

%1 = add(%x, %0) : float32[broadcast(a, b), 3] from "add", "line\x0a\"\\é\xffa"
%2 = matmul(a=%1, b=%w, transpose_a=false, transpose_b=false) : float32[broadcast(a, b), 2]
%3 = while(%i) : int32[] from "loop" condition(%4: int32[]) {
  %5 = lt(%4, %i) : bool[]
  assert(%5, message="no")
  yield %5
} body(%6: int32[]) {
  yield %6
}

output "y" %2
output "z" %3
assign "w" %w
)";

constexpr std::string_view kTf = R"(inlet 1 tf

%0, %1 = tf."Any>Thing"() : string[*], resource[]
%2 = tf."Any>Thing"(first=%0, rest=%1) after(%0, %1) : control[*] only {
}
%3 = tf."Any>Thing"() : unknown[-(n // 2) + 9, (n + 1) % 3, max(m, min(n, 2)), n // (m + 1)]

output "y" %3
)";

TEST(Text, RoundTripsAtBothLevels) {
  EXPECT_EQ(Reprint(kCore), kCore);
  EXPECT_EQ(Reprint(kTf), kTf);
  EXPECT_THAT(ToText(**Parse(kCore), {.origins = false}), testing::Not(HasSubstr(" from ")));
}

std::string WithAttribute(std::string_view value) {
  return absl::StrCat("inlet 1 tf\n\ntf.\"Any>Thing\"(\"a b\"=", value, ")\n\n");
}

TEST(Text, RoundTripsAttributes) {
  for (const char* value : {"true",
                            "-9223372036854775808",
                            "1.0",
                            "-0.0",
                            "0.1",
                            "0.1f",
                            "5e-324",
                            "-inf",
                            "nan",
                            "nan_fff8000000000001",
                            R"("")",
                            "bfloat16",
                            "shape[*]",
                            "shape[]",
                            "shape[?, 2]",
                            "none",
                            "[]",
                            "[1, -2]",
                            "[1.0, inf]",
                            R"(["a", ""])",
                            "[bool, string]",
                            "[shape[1], shape[*]]",
                            "list(float)[]",
                            "list(string)[]",
                            "list(type)[]",
                            "list(shape)[]",
                            "int8[0, 2] {}",
                            "bool[2] {true, false}",
                            "uint64[] {18446744073709551615}",
                            "int8[1000, 1000] {-128}",
                            "complex64[1] {(1.0, -2.0)}"}) {
    EXPECT_EQ(Reprint(WithAttribute(value)), WithAttribute(value));
  }
}

TEST(Text, RoundTripsTheBitsOfEveryDType) {
  std::mt19937 random(1);
  for (int round = 0; round < 1400; ++round) {
    Tensor tensor = *Tensor::Allocate(static_cast<DType>(2 + round % 14), {64});
    for (int i = 0; i < tensor.byte_size(); ++i)
      tensor.mutable_bytes()[i] = static_cast<char>(random());
    const std::string text = ToText(Attribute(tensor));
    const auto module = Parse(WithAttribute(text));
    ASSERT_TRUE(module.ok()) << module.status();
    ASSERT_EQ((*module)->main().first()->attr("a b").tensor(), tensor) << text;
  }
}

TEST(Text, InfersWhatIsLeftOut) {
  const std::string text =
      "\xef\xbb\xbf# A comment.\r\ninlet 1 core\r\ninput %x: int8[n, ?]\r\n"
      "%s = shape(%x) : int64[?]\r\n%y = reshape(%x, %s)  # Another.\r\noutput %y";
  EXPECT_TRUE(LooksLikeText(text));
  EXPECT_FALSE(LooksLikeText("node { name: 'inlet 1' }"));
  EXPECT_THAT(Reprint(text), HasSubstr("shape=%0) : int8[n, x_1]\n\noutput \"y\" %1\n"));
  EXPECT_THAT(Reprint("inlet 1 core\ninput %x: int8[2]\n%y = neg(%x) : unknown[2]\noutput %y"),
              HasSubstr("neg(%x) : int8[2]"));
}

TEST(Text, ACarriageReturnAloneEndsALine) {
  EXPECT_THAT(Reprint("inlet 1 core\rinput %x: int8[] # A comment.\rneg(%x)\rabs(%x)\routput %x\r"),
              HasSubstr("output \"x\" %x"));
}

TEST(Text, SaysWhereAndWhatIsWrong) {
  const std::pair<std::string, std::string_view> cases[] = {
      {"%y = neg(%z)", "line 3, column 10: %z is not defined here"},
      {"%x = neg(%x)", "line 3, column 1: %x is already defined"},
      {"%y = nag(%x)", "column 6: dialect core has no operator 'nag'"},
      {"%y = neg(%x) : int8[3]", "neg: result 0 is stated as int8[3], but is int8[2, 2]"},
      {"%y, %z = neg(%x)", "has 1 results, but 2 names"},
      {"%y = neg(%x, %x)", "takes the operands (x), but has 2"},
      {"%y = neg(filter=%x)", "operand 0 is not named 'filter'"},
      {"%y = concat(%x)", "lacks the attribute 'axis'"},
      {"%y = concat(%x, axis=0.0)", "must be of kind int, not float"},
      {"%y = concat(%x, axis=0, axis=0)", "is set twice"},
      {"%y = transpose(%x, permutation=[1, 0.0])", "holds items of kind int, not float"},
      {"%y = neg(%x, names=[\"a\", ])", "expected a value, but found ']'"},
      {"%y = neg(%x", "expected ',' or ')', but found the end of the text"},
      {"%y = neg(%x) from \"a\n\"", "does not end on its line"},
      {"%y = neg(%x) after(%x)", "cannot have control operands"},
      {"%y = const int8[] {128}", "'128' is no int8"},
      {"%y = const float64[] {nan_ffc00000}", "'nan_ffc00000' is no float64"},
      {"%y = const int8[3] {1, 2}", "needs 3 elements"},
      {"%y = const int8[99] {...}", "export the text to a file"},
      {"%y = const int8[99] @ 0", "names none"},
      {"%y = const(value=none)", "has no value"},
      {"input %y: int8[-1]", "no tensor can have the type int8[-1]"},
      {"input %y: int8[" + std::string(100'000, '('), "nests too deeply"},
      {"tf.Any()", "cannot be at level core"},
      {"assign \"v\" %x", "no variable is named 'v'"},
  };
  for (const auto& [line, message] : cases) {
    EXPECT_THAT(Reprint("inlet 1 core\ninput %x: int8[2, 2]\n" + line), HasSubstr(message));
  }
  EXPECT_THAT(Reprint("inlet 3 core"), HasSubstr("this is version 3"));
}

TEST(Text, ObeysLimits) {
  EXPECT_THAT(Reprint(kCore, {{.max_nodes = 4}}), HasSubstr("limit of 4 nodes"));
  EXPECT_THAT(Reprint(kCore, {{.max_depth = 0}}), HasSubstr("limit of 0 nested regions"));
  EXPECT_THAT(Reprint(kCore, {{.max_rank = 1}}), HasSubstr("rank 2, past the limit of 1"));
}

TEST(Text, WhatSurvivesDamageStillRoundTrips) {
  std::mt19937 random(1);
  for (int round = 0; round < 4000; ++round) {
    std::string text(round % 2 == 0 ? kCore : kTf);
    const std::string piece = text.substr(random() % text.size(), random() % 4);
    const size_t place = random() % text.size();
    text.replace(place, random() % 4, piece);
    if (const auto module = Parse(text); module.ok()) {
      ASSERT_EQ(Reprint(ToText(**module)), ToText(**module)) << text;
    }
  }
}

TEST(Text, TheManualsExamplesParse) {
  const auto manual = MappedFile::Open("docs/text-form.md");
  ASSERT_TRUE(manual.ok()) << manual.status();
  const std::vector<std::string_view> parts = absl::StrSplit((*manual)->bytes(), "```\n");
  ASSERT_EQ(parts.size(), 7);
  EXPECT_EQ(Reprint(parts[1]), parts[1]);
  EXPECT_THAT(Reprint(parts[3]), HasSubstr(": float32[2 * n, 4]"));
  EXPECT_TRUE(
      (*MappedFile::Open("testdata/text_form/version2.inlet"))->bytes().starts_with(parts[5]));
}

}  // namespace
}  // namespace inlet
