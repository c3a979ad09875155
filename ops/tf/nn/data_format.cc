#include <algorithm>
#include <string>

#include "ops/tf/lowering.h"

namespace inlet::tf {
namespace {

// For each letter of the format in the attribute `from`, where the one in `to` has it.
Value Places(Lowering& op, std::string_view from, std::string_view to, bool spatial_only,
             DType dtype) {
  std::string letters = op.attr(from).s(), order = op.attr(to).s();
  if (!op.Require((letters.size() == 4 || letters.size() == 5) &&
                      std::ranges::is_permutation(letters, order),
                  "src_format and dst_format must be orders of the same 4 or 5 letters")) {
    return {};
  }
  if (spatial_only) {
    const auto is_not_spatial = [](char letter) { return letter == 'N' || letter == 'C'; };
    std::erase_if(letters, is_not_spatial);
    std::erase_if(order, is_not_spatial);
  }
  Ints places;
  for (const char letter : letters) places.push_back(static_cast<int64_t>(order.find(letter)));
  return op.Cast(op.Vector(places), dtype);
}

INLET_TF_OP(DataFormatDimMap,
            "(x: T) -> (y: T) {T: type = int32, src_format: string = 'NHWC', dst_format: string = "
            "'NCHW'}") {
  const Value x = op.input("x");
  const Value places = Places(op, "src_format", "dst_format", false, x.dtype());
  return op.Gather(places, op.Mod(x, places.dim(0)));
}

INLET_TF_OP(DataFormatVecPermute,
            "(x: T) -> (y: T) {T: type = int32, src_format: string = 'NHWC', dst_format: string = "
            "'NCHW'} # The first size of x is known.") {
  const Value x = op.input("x");
  const bool spatial_only = x.dim(0) == std::ssize(op.attr("src_format").s()) - 2;
  const Value places = Places(op, "dst_format", "src_format", spatial_only, DType::kInt64);
  op.Require(x.dim(0) == places.dim(0), "x must be known to have an entry for each axis or each ",
             "spatial axis, but is ", x.type());
  return op.Gather(x, places);
}

}  // namespace
}  // namespace inlet::tf
