#include "frontend/tensorflow/checkpoint/slice.h"

#include <algorithm>
#include <bit>
#include <vector>

#include "absl/strings/numbers.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "ir/status.h"

namespace inlet {
namespace {

constexpr int64_t kWholeAxis = -1;

int64_t Length(const proto::TensorSliceProto::Extent& extent) {
  return extent.has_length() ? extent.length() : kWholeAxis;
}

// Keys are in "ordered code", whose bytes sort as its values do.
void AppendBigEndian(std::string& key, uint64_t value, int bytes) {
  while (bytes-- > 0) key.push_back(static_cast<char>(value >> (8 * bytes)));
}

void AppendUnsigned(std::string& key, uint64_t value) {
  const int bytes = (std::bit_width(value) + 7) / 8;
  key.push_back(static_cast<char>(bytes));
  AppendBigEndian(key, value, bytes);
}

// One leading bit for each byte. Eight bytes hold 2^55, which is more than any file does.
void AppendSigned(std::string& key, int64_t value) {
  const auto bits = static_cast<uint64_t>(value);
  const int bytes = std::min<int>(std::bit_width(value < 0 ? ~bits : bits) / 7 + 1, 8);
  AppendBigEndian(key, bits ^ (((uint64_t{1} << bytes) - 1) << (7 * bytes)), bytes);
}

void AppendText(std::string& key, std::string_view text) {
  for (const char c : text) {
    key.push_back(c);
    if (c == '\0' || c == '\xff') key.push_back(static_cast<char>(~c));
  }
  key.append({'\0', '\1'});
}

// The place of the element at `index` in a tensor that holds `box`.
int64_t Offset(const Shape& index, const Box& box) {
  int64_t offset = 0;
  for (size_t axis = 0; axis < index.size(); ++axis) {
    offset = offset * box.size[axis] + (index[axis] - box.start[axis]);
  }
  return offset;
}

}  // namespace

absl::StatusOr<Box> DecodeBox(const proto::TensorSliceProto& slice, const Shape& shape) {
  INLET_REQUIRE(slice.extent_size() == shape.size(), "a slice has rank ", slice.extent_size(),
                ", not ", shape.size());
  Box box = Box::Whole(shape);
  for (int axis = 0; axis < slice.extent_size(); ++axis) {
    const int64_t start = slice.extent(axis).start();
    const int64_t length = Length(slice.extent(axis));
    if (length == kWholeAxis) continue;
    INLET_REQUIRE(start >= 0 && length >= 0 && length <= shape[axis] - start,
                  "a slice lies outside the shape [", absl::StrJoin(shape, ", "), "]");
    box.start[axis] = start;
    box.size[axis] = length;
  }
  return box;
}

absl::StatusOr<Box> ParseBox(std::string_view text, const Shape& shape) {
  std::vector<std::string_view> words = absl::StrSplit(text, ' ', absl::SkipEmpty());
  if (words.empty()) return Box::Whole(shape);
  proto::TensorSliceProto slice;
  for (std::string_view axis : absl::StrSplit(words.back(), ':')) {
    auto& extent = *slice.add_extent();
    if (axis == "-") continue;
    const std::pair<std::string_view, std::string_view> numbers =
        absl::StrSplit(axis, absl::MaxSplits(',', 1));
    int64_t start = 0;
    int64_t length = 0;
    INLET_REQUIRE(
        absl::SimpleAtoi(numbers.first, &start) && absl::SimpleAtoi(numbers.second, &length),
        "the slice ", Quoted(text), " is malformed");
    extent.set_start(start);
    extent.set_length(length);
  }
  words.pop_back();
  const std::string stated = absl::StrJoin(words, ", ");
  const std::string stored = absl::StrJoin(shape, ", ");
  INLET_REQUIRE(stated == stored, "it is a part of shape [", Printable(stated),
                "], but the stored shape is [", stored, "]");
  return DecodeBox(slice, shape);
}

std::string SliceKey(std::string_view key, const proto::TensorSliceProto& slice) {
  std::string code;
  AppendUnsigned(code, 0);
  AppendText(code, key);
  AppendUnsigned(code, slice.extent_size());
  for (const auto& extent : slice.extent()) {
    AppendSigned(code, extent.start());
    AppendSigned(code, Length(extent));
  }
  return code;
}

Box Intersect(const Box& a, const Box& b) {
  Box shared = a;
  for (size_t axis = 0; axis < a.size.size(); ++axis) {
    const int64_t end = std::min(a.start[axis] + a.size[axis], b.start[axis] + b.size[axis]);
    shared.start[axis] = std::max(a.start[axis], b.start[axis]);
    shared.size[axis] = std::max<int64_t>(end - shared.start[axis], 0);
  }
  return shared;
}

void CopyShared(const Tensor& source, const Box& from, Tensor& target, const Box& to,
                std::vector<bool>& is_filled) {
  const Box shared = Intersect(from, to);
  const int64_t count = ElementCount(shared.size).value_or(0);
  const int64_t row = shared.size.empty() ? 1 : shared.size.back();
  const int64_t width = ByteSize(source.dtype());
  Shape index = shared.start;
  for (int64_t copied = 0; copied < count; copied += row) {
    const int64_t place = Offset(index, to);
    CopyElements(source.dtype(), source.bytes().data() + Offset(index, from) * width, row,
                 target.mutable_bytes() + place * width);
    std::fill_n(is_filled.begin() + place, row, true);
    for (int axis = static_cast<int>(index.size()) - 2; axis >= 0; --axis) {
      if (++index[axis] < shared.start[axis] + shared.size[axis]) break;
      index[axis] = shared.start[axis];
    }
  }
}

}  // namespace inlet
