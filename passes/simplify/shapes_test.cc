#include <string>

#include "gmock/gmock.h"
#include "passes/test_util.h"

namespace inlet {
namespace {

TEST(Simplify, Shapes) {
  CheckPass("simplify", {
                            {"views", R"(
         input %x: float32[n, 6]
         %s = const int64[3] {-1, 2, 3}
         %a = reshape(%x, %s)
         %b = expand_dims(%a, axes=[1])
         %t = const int64[2] {-1, 6}
         %y = reshape(%b, %t)
         output %y)",
                             ""},
                            {"a solved target", R"(
         input %x: float32[n, 2, 3]
         %shape = shape(%x)
         %first = const int64[1] {0}
         %n = gather(%shape, %first, axis=0, batch_dims=0)
         %six = const int64[1] {6}
         %target = concat(%n, %six, axis=0)
         %y = reshape(%x, %target)
         output %y)",
                             "reshape", "{-1, 6}"},
                            {"no -1 beside a size that may be 0", R"(
         input %x: float32[n, m, 2]
         input %z: float32[m, n, 2]
         %target = shape(%z)
         %y = reshape(%x, %target)
         output %y)",
                             "shape reshape"},
                            {"shapes that hold", R"(
         input %x: float32[n, m]
         %shape = shape(%x)
         %a = broadcast(%x, %shape)
         %b = ensure_shape(%a, %shape)
         %two = const int64[2] {-1, 4}
         %y = ensure_shape(%b, %two)
         output %y)",
                             "ensure_shape"},
                            {"a reversal is no whole slice", R"(
         input %x: float32[4]
         %zero = const int64[1] {0}
         %one = const int64[1] {1}
         %back = const int64[1] {-1}
         %end = const int64[1] {9}
         %start = const int64[1] {-9}
         %a = slice(%x, %zero, %end, %one, axes=[0])
         %b = slice(%a, %back, %start, %back, axes=[0])
         %empty = const float32[0] {}
         %y = concat(%empty, %b, axis=0)
         output %y)",
                             "slice"},
                            {"transposes", R"(
         input %x: float32[2, 3, 4]
         %a = transpose(%x, permutation=[1, 2, 0])
         %b = transpose(%a, permutation=[0, 2, 1])
         %y = transpose(%a, permutation=[2, 0, 1])
         output %b
         output %y)",
                             "transpose", "[1, 0, 2]"},
                            {"a transpose of ones", R"(
         input %x: float32[n, 1, 1, 4]
         %y = transpose(%x, permutation=[0, 3, 1, 2])
         output %y)",
                             "reshape"},
                            {"matmul flags", R"(
         input %x: float32[2, 3, 4]
         input %z: float32[3, 2, 4]
         %a = transpose(%x, permutation=[0, 2, 1])
         %b = transpose(%z, permutation=[1, 0, 2])
         %y = matmul(%a, %b, transpose_a=true, transpose_b=true)
         output %y)",
                             "transpose matmul", "transpose_a=false"},
                        });
}

TEST(Simplify, DenseLayers) {
  const auto dense = [](const std::string& sizes) {
    return R"(
        input %x: float32[n, 2, 3, 4]
        %flat = const int64[2] {-1, 4}
        %w = const float32[4, 5] ~
        %rows = reshape(%x, %flat)
        %p = matmul(%rows, %w, transpose_a=false, transpose_b=false)
        %sizes = const int64[4] )" +
           sizes + "\n%y = reshape(%p, %sizes)\noutput %y";
  };
  CheckPass("simplify", {{"the same axes", dense("{-1, 2, 3, 5}"), "matmul"},
                         {"other axes", dense("{-1, 3, 2, 5}"), "reshape matmul reshape"}});
}

}  // namespace
}  // namespace inlet
