#include "support/npy.h"

#include <algorithm>
#include <cstring>
#include <utility>

#include "absl/strings/numbers.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "ir/status.h"
#include "support/mapped_file.h"

namespace inlet {
namespace {

constexpr std::string_view kMagic = "\x93NUMPY";
constexpr size_t kMostAxes = 64;  // As in NumPy.
constexpr size_t kAlignment = 64;

constexpr std::pair<DType, std::string_view> kCodes[] = {
    {DType::kBool, "b1"},    {DType::kInt8, "i1"},      {DType::kInt16, "i2"},
    {DType::kInt32, "i4"},   {DType::kInt64, "i8"},     {DType::kUInt8, "u1"},
    {DType::kUInt16, "u2"},  {DType::kUInt32, "u4"},    {DType::kUInt64, "u8"},
    {DType::kFloat16, "f2"}, {DType::kBFloat16, "V2"},  {DType::kFloat32, "f4"},
    {DType::kFloat64, "f8"}, {DType::kComplex64, "c8"}, {DType::kComplex128, "c16"},
};

struct Header {
  DType dtype = DType::kUnknown;
  bool big_endian = false;
  bool column_major = false;
  Shape shape;
};

// Removes the header, a Python dictionary, from `bytes`, and returns it without its spaces.
absl::StatusOr<std::string> TakeDictionary(std::string_view& bytes) {
  INLET_REQUIRE(absl::ConsumePrefix(&bytes, kMagic), "not a .npy file; write it with numpy.save",
                bytes.starts_with("PK") ? ", not numpy.savez" : "");
  INLET_REQUIRE(bytes.size() >= 6, "the file ends in its header");
  INLET_REQUIRE(bytes[0] >= 1 && bytes[0] <= 3, "unknown version of the .npy format");
  const size_t length_size = bytes[0] == 1 ? 2 : 4;
  uint32_t length = 0;
  std::memcpy(&length, &bytes[2], length_size);
  bytes.remove_prefix(2 + length_size);
  INLET_REQUIRE(length <= bytes.size(), "the file ends in its header");
  std::string dictionary(bytes.substr(0, length));
  bytes.remove_prefix(length);
  std::erase(dictionary, ' ');
  std::ranges::replace(dictionary, '"', '\'');
  return dictionary;
}

absl::StatusOr<std::string_view> Between(std::string_view text, std::string_view start,
                                         std::string_view any_end) {
  const size_t found = text.find(start);
  const size_t end = found == text.npos ? found : text.find_first_of(any_end, found + start.size());
  INLET_REQUIRE(end != text.npos, "the header does not describe a plain array");
  return text.substr(0, end).substr(found + start.size());
}

absl::StatusOr<Header> ParseHeader(std::string_view dictionary) {
  INLET_ASSIGN_OR_RETURN(const std::string_view descr, Between(dictionary, "'descr':'", "'"));
  INLET_ASSIGN_OR_RETURN(const std::string_view order,
                         Between(dictionary, "'fortran_order':", ",}"));
  INLET_ASSIGN_OR_RETURN(const std::string_view sizes, Between(dictionary, "'shape':(", ")"));
  INLET_REQUIRE(order == "True" || order == "False", "the header's fortran_order is ",
                Quoted(order));
  Header header{.big_endian = descr.starts_with('>'), .column_major = order == "True"};
  for (const auto& [dtype, code] : kCodes) {
    if (descr.substr(descr.find_first_of("<>|=") == 0 ? 1 : 0) == code) header.dtype = dtype;
  }
  INLET_REQUIRE(header.dtype != DType::kUnknown, "the array holds ", Quoted(descr),
                ", but only numbers and booleans can be read");
  for (const std::string_view text : absl::StrSplit(sizes, ',', absl::SkipEmpty())) {
    // Python 2 wrote "3L".
    INLET_REQUIRE(absl::SimpleAtoi(absl::StripSuffix(text, "L"), &header.shape.emplace_back()),
                  "the header's shape has ", Quoted(text), " for a size");
    INLET_REQUIRE(header.shape.size() <= kMostAxes, "the array has too many axes");
  }
  return header;
}

void CopyFromColumnMajor(const char* from, Tensor& tensor) {
  const int64_t width = ByteSize(tensor.dtype());
  Ints strides;
  int64_t stride = width;
  for (const int64_t size : tensor.shape()) strides.push_back(std::exchange(stride, stride * size));
  for (int64_t i = 0; i < tensor.size(); ++i) {
    int64_t offset = 0;
    for (int64_t axis = tensor.rank() - 1, rest = i; rest > 0; rest /= tensor.dim(axis--)) {
      offset += rest % tensor.dim(axis) * strides[axis];
    }
    std::memcpy(tensor.mutable_bytes() + i * width, from + offset, width);
  }
}

}  // namespace

absl::StatusOr<Tensor> ParseNpy(std::string_view bytes) {
  INLET_ASSIGN_OR_RETURN(const std::string dictionary, TakeDictionary(bytes));
  INLET_ASSIGN_OR_RETURN(const Header header, ParseHeader(dictionary));
  // The view checks the size before anything is allocated, and makes each boolean 0 or 1.
  INLET_ASSIGN_OR_RETURN(const Tensor view,
                         Tensor::View(header.dtype, header.shape, bytes, nullptr));
  INLET_ASSIGN_OR_RETURN(Tensor tensor, Tensor::Allocate(header.dtype, header.shape));
  char* const out = tensor.mutable_bytes();
  if (header.column_major) {
    CopyFromColumnMajor(view.bytes().data(), tensor);
  } else {
    std::ranges::copy(view.bytes(), out);
  }
  const int width = ByteSize(RealPart(header.dtype));
  for (int64_t at = 0; header.big_endian && at < tensor.byte_size(); at += width) {
    std::reverse(out + at, out + at + width);
  }
  return tensor;
}

absl::StatusOr<Tensor> ReadNpy(const std::string& path) {
  INLET_ASSIGN_OR_RETURN(const auto file, MappedFile::Open(path));
  absl::StatusOr<Tensor> tensor = ParseNpy(file->bytes());
  INLET_RETURN_IF_ERROR(WithContext(tensor.status(), Quoted(path)));
  return tensor;
}

std::string NpyHeader(const Tensor& tensor) {
  const auto* code =
      std::ranges::find_if(kCodes, [&](auto c) { return c.first == tensor.dtype(); });
  std::string dictionary =
      absl::StrCat("{'descr': '", ByteSize(tensor.dtype()) == 1 ? "|" : "<", code->second,
                   "', 'fortran_order': False, 'shape': (", absl::StrJoin(tensor.shape(), ", "),
                   tensor.rank() == 1 ? "," : "", "), }");
  std::string header = absl::StrCat(kMagic, std::string_view("\1\0", 2));
  while ((header.size() + 2 + dictionary.size() + 1) % kAlignment != 0) dictionary += ' ';
  dictionary += '\n';
  header += static_cast<char>(dictionary.size() & 0xff);
  header += static_cast<char>(dictionary.size() >> 8);
  return header + dictionary;
}

}  // namespace inlet
