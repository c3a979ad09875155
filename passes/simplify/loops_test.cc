#include <string>

#include "absl/strings/str_cat.h"
#include "gmock/gmock.h"
#include "passes/test_util.h"

namespace inlet {
namespace {

struct Loop {
  std::string_view limit = "cast(%steps, dtype=int32)";
  std::string_view second_step = "%one";
  std::string_view rows = "%size";  // Of the buffer.
  std::string_view index = "cast(%j, dtype=int64)";
  std::string_view row = "%next";
  std::string_view rest;  // Defines %y.

  std::string Text() const {
    return absl::StrCat(R"(
        input %x: float32[n]
        input %start: float32[]
        %zero = const int32[] {0}
        %one = const int32[] {1}
        %two = const int32[] {2}
        %single = const int64[1] {1}
        %nothing = const float32[] {0.0}
        %size = shape(%x)
        %steps = gather(%size, %zero, axis=0, batch_dims=0)
        %limit = )",
                        limit, R"(
        %empty = broadcast(%nothing, )",
                        rows, R"()
        %trips, %count, %last, %all = while(%zero, %zero, %start, %empty) condition(%a, %b, %c, %d) {
          %first = lt(%a, %limit)
          %second = lt(%b, %limit)
          %more = and(%first, %second)
          yield %more
        } body(%i, %j, %state, %buffer) {
          %i2 = add(%i, %one)
          %j2 = add(%j, )",
                        second_step, R"()
          %next = cos(%state)
          %other = sin(%state)
          %index = )",
                        index, R"(
          %filled = put(%buffer, %index, )",
                        row, R"(, grow=false)
          yield %i2, %j2, %next, %filled
        }
        )",
                        rest, "\noutput %y");
  }
};

TEST(Simplify, CountersAndBuffers) {
  constexpr std::string_view kAll = "%y = neg(%all)";
  constexpr std::string_view kLast =
      "%k = sub(%count, %one)\n%y = gather(%all, %k, axis=0, batch_dims=0)";
  constexpr std::string_view kFirst = "%y = gather(%all, %zero, axis=0, batch_dims=0)";
  constexpr std::string_view kZero = "const int64[] {0}";
  const RewriteCase cases[] = {
      {"equal counters", Loop{.rest = kAll}.Text(),
       "shape gather cast broadcast while{lt}{add cos put} neg"},
      {"other steps", Loop{.second_step = "%two", .rest = kAll}.Text(),
       "shape gather cast broadcast while{lt lt and}{add add cos put} neg"},
      {"one trip", Loop{.limit = "const int32[] {1}", .rows = "%single", .rest = kFirst}.Text(),
       "cos"},
      {"the last row", Loop{.rest = kLast}.Text(), "shape gather cast while{lt}{add cos}"},
      {"a last row that is no state", Loop{.row = "%other", .rest = kLast}.Text(),
       "shape gather cast while{lt}{add cos sin}"},
      {"another row", Loop{.rest = kFirst}.Text(),
       "shape gather cast broadcast while{lt}{add cos put} gather"},
      {"the only row", Loop{.rows = "%single", .index = kZero, .rest = kFirst}.Text(),
       "shape gather cast while{lt}{add cos}"},
  };
  for (const RewriteCase& test : cases) CheckRewrite(test);
}

// As `x[t]` is lowered.
TEST(Simplify, IndexThatMayCountFromTheEnd) {
  const auto loop = [](std::string_view start) {
    return absl::StrCat("%start = const int32[] ", start, R"(
        %zero = const int64[] {0}
        %one = const int32[] {1}
        %three = const int32[] {3}
        %size = const int64[] {3}
        %count, %y = while(%start, %initial) condition(%a, %b) {
          %more = lt(%a, %three)
          yield %more
        } body(%t, %sum) {
          %next = add(%t, %one)
          %begin = expand_dims(%t, axes=[0])
          %wide = cast(%begin, dtype=int64)
          %i = gather(%wide, %zero, axis=0, batch_dims=0)
          %from_end = lt(%i, %zero)
          %wrapped = add(%i, %size)
          %index = select(%from_end, %wrapped, %i)
          %row = gather(%x, %index, axis=0, batch_dims=0)
          %total = add(%sum, %row)
          yield %next, %total
        }
        output %y)");
  };
  const std::string inputs = "input %x: float32[3]\ninput %initial: float32[]\n";
  CheckRewrite({"from zero", inputs + loop("{0}"), "while{lt}{add cast gather add}"});
  CheckRewrite(
      {"from below", inputs + loop("{-2}"), "while{lt}{add cast lt add select gather add}"});
}

}  // namespace
}  // namespace inlet
