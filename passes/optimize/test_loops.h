#ifndef INLET_PASSES_OPTIMIZE_TEST_LOOPS_H_
#define INLET_PASSES_OPTIMIZE_TEST_LOOPS_H_

#include <string>
#include <string_view>

#include "absl/strings/str_cat.h"

// Recurrent loops in the text form, with 3 inputs and 2 units.
namespace inlet {

// `step` has %t, the row %xt and the states %h, %c and %p, which start as inputs, inputs and zeros.
// It defines %out, %h2, %c2 and %p2. `before` may define %limit, the number of trips.
inline std::string RecurrentLoop(std::string_view step,
                                 std::string_view before = "%limit = cast(%steps, dtype=int32)") {
  return absl::StrCat(R"(
      input %x: float32[t, n, 3]
      input %h0: float32[n, 2]
      input %c0: float32[n, 2]
      input %lengths: int32[n]
      input %levels: float32[t, n, 1]
      %zero = const float32[] {0.0}
      %one = const float32[] {1.0}
      %start = const int32[] {0}
      %increment = const int32[] {1}
      %k0 = const int64[1] {0}
      %k1 = const int64[1] {1}
      %k2 = const int64[1] {2}
      %k4 = const int64[1] {4}
      %k6 = const int64[1] {6}
      %k8 = const int64[1] {8}
      %w = const float32[3, 8] ~
      %u = const float32[2, 8] ~
      %wu = const float32[5, 8] ~
      %b = const float32[8] ~
      %b2 = const float32[8] ~
      %square = const float32[2, 2] ~
      %square2 = const float32[2, 2] ~
      %narrow = const float32[5, 2] ~
      %v = const float32[2] ~
      %v2 = const float32[2] ~
      %mask = lt(%zero, %levels)
      %sizes = shape(%x)
      %steps = gather(%sizes, %start, axis=0, batch_dims=0)
      %rows = slice(%sizes, %k0, %k2, %k1, axes=[0])
      %y_sizes = concat(%rows, %k2, axis=0)
      %y0 = broadcast(%zero, %y_sizes)
      %h_sizes = shape(%h0)
      %zeros = broadcast(%zero, %h_sizes)
      )",
                      before, R"(
      %count, %y, %last_h, %last_c, %last_p = while(%start, %y0, %h0, %c0, %zeros) condition(%i, %a0, %a1, %a2, %a3) {
        %more = lt(%i, %limit)
        yield %more
      } body(%t, %buffer, %h, %c, %p) {
        %next = add(%t, %increment)
        %xt = gather(%x, %t, axis=0, batch_dims=0)
        )",
                      step, R"(
        %filled = put(%buffer, %t, %out, grow=false)
        yield %next, %filled, %h2, %c2, %p2
      }
      output %y
      output %last_h
      output %last_c
      output %last_p)");
}

// Defines %NAME0 to %NAME3, the quarters of %NAME.
inline std::string Quarters(std::string_view name) {
  std::string text;
  for (int i = 0; i < 4; ++i) {
    absl::StrAppend(&text, "\n%", name, i, " = slice(%", name, ", %k", 2 * i, ", %k", 2 * i + 2,
                    ", %k1, axes=[1])");
  }
  return text + "\n";
}

}  // namespace inlet

#endif  // INLET_PASSES_OPTIMIZE_TEST_LOOPS_H_
