#include "support/compare.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <complex>
#include <vector>

#include "absl/container/flat_hash_set.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "ir/type.h"
#include "support/elements.h"

namespace inlet {
namespace {

// The base of compare.h. For [-1e9, -1e9, 0.1, 0.9] the distinct sizes are 0.1, 0.9 and 1e9, their
// lower quartile is 0.1, and so the base is 1.
double ToleranceBase(const Tensor& expected) {
  // Sizes that agree to about three digits count as one, like a mask that was added to scores.
  constexpr uint64_t kLeadingBits = ~uint64_t{0} << 42;
  absl::flat_hash_set<double> distinct;
  for (int64_t i = 0; i < expected.size(); ++i) {
    const double size = std::abs(ComplexAt(expected, i));
    if (!std::isfinite(size)) continue;
    distinct.insert(std::bit_cast<double>(std::bit_cast<uint64_t>(size) & kLeadingBits));
  }
  if (distinct.empty()) return 0;
  std::vector<double> sizes(distinct.begin(), distinct.end());
  std::ranges::sort(sizes);
  const double lower_quartile = sizes[(sizes.size() - 1) / 4];
  return std::min(std::max(lower_quartile, 1.0), sizes.back() / 10);
}

double Distance(double a, double b) {
  if (a == b || (std::isnan(a) && std::isnan(b))) return 0;
  return std::isnan(a - b) ? INFINITY : std::abs(a - b);
}

double DistanceAt(const Tensor& a, const Tensor& b, int64_t index) {
  if (a.dtype() == DType::kString) return a.StringAt(index) == b.StringAt(index) ? 0 : 1;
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
  if (!IsFloat(RealPart(expected.dtype()))) tolerance = 0;
  const double base = tolerance > 0 ? ToleranceBase(expected) : 0;

  double largest = 0;
  int64_t wrong = 0;
  int64_t first_wrong = 0;
  for (int64_t i = 0; i < expected.size(); ++i) {
    const double distance = DistanceAt(result, expected, i);
    largest = std::max(largest, distance);
    const double allowed = tolerance * (std::abs(ComplexAt(expected, i)) + base);
    const bool close = distance == 0 || (std::isfinite(distance + allowed) && distance <= allowed);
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

}  // namespace inlet
