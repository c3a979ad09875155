#include "tools/cli/compare.h"

#include <algorithm>
#include <cmath>
#include <complex>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "ir/type.h"
#include "tools/cli/display.h"

namespace inlet::cli {
namespace {

// Larger values, such as the lowest float in a mask, would make any difference seem small.
constexpr double kLargestScale = 1e30;

double Distance(double a, double b) {
  if (a == b || (std::isnan(a) && std::isnan(b))) return 0;
  return std::isnan(a - b) ? INFINITY : std::abs(a - b);
}

double DistanceAt(const Tensor& a, const Tensor& b, int64_t index) {
  const std::complex<double> x = ComplexAt(a, index);
  const std::complex<double> y = ComplexAt(b, index);
  const double distance = std::hypot(Distance(x.real(), y.real()), Distance(x.imag(), y.imag()));
  // A double cannot tell large neighbours apart.
  if (IsInteger(a.dtype()) && a.IntAt(index) != b.IntAt(index)) return std::max(distance, 1.0);
  return distance;
}

std::string Position(const Shape& shape, int64_t index) {
  Shape position = shape;
  for (size_t axis = shape.size(); axis-- > 0; index /= shape[axis]) {
    position[axis] = index % shape[axis];
  }
  return absl::StrCat("[", absl::StrJoin(position, ", "), "]");
}

}  // namespace

Comparison Compare(const Tensor& result, const Tensor& expected, double tolerance) {
  if (result.dtype() != expected.dtype() || result.shape() != expected.shape()) {
    return {false, absl::StrCat("expected ", Type::Of(expected))};
  }
  const DType part = RealPart(expected.dtype());
  tolerance *= !IsFloat(part) ? 0 : ByteSize(part) == 2 ? 10 : 1;
  double scale = 0;
  for (int64_t i = 0; i < expected.size(); ++i) {
    const double size = std::abs(ComplexAt(expected, i));
    if (size < kLargestScale) scale = std::max(scale, size);
  }

  double largest = 0;
  int64_t wrong = 0;
  int64_t first_wrong = 0;
  for (int64_t i = 0; i < expected.size(); ++i) {
    const double distance = DistanceAt(result, expected, i);
    largest = std::max(largest, distance);
    const double allowed = tolerance * (std::abs(ComplexAt(expected, i)) + scale / 10);
    const bool close = distance == 0 || (std::isfinite(distance) && distance <= allowed);
    if (!close && wrong++ == 0) first_wrong = i;
  }
  std::string text = absl::StrCat("largest difference ", largest);
  if (wrong > 0) {
    absl::StrAppend(&text, "; ", wrong, " of ", expected.size(), " too far, first ",
                    ElementText(result, first_wrong), " for ", ElementText(expected, first_wrong),
                    " at ", Position(expected.shape(), first_wrong));
  }
  return {wrong == 0, text};
}

}  // namespace inlet::cli
