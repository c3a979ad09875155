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
#include "support/utf8.h"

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
  // Strings are read as rows of this many characters of `dtype`, padded with zeros.
  std::optional<int64_t> string_length;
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
  const std::string_view stated = descr.substr(descr.find_first_of("<>|=") == 0 ? 1 : 0);
  for (const auto& [dtype, code] : kCodes) {
    if (stated == code) header.dtype = dtype;
  }
  if (int32_t length = 0; stated.find_first_of("SU") == 0 &&
                          absl::SimpleAtoi(stated.substr(1), &length) && length > 0) {
    header.dtype = stated[0] == 'S' ? DType::kUInt8 : DType::kUInt32;
    header.string_length = length;
  }
  INLET_REQUIRE(
      stated != "O",
      "the array holds Python objects; for strings, save array.astype(str) or array.astype(bytes)");
  INLET_REQUIRE(header.dtype != DType::kUnknown, "the array holds ", Quoted(descr),
                ", but only numbers, booleans and strings can be read");
  for (const std::string_view text : absl::StrSplit(sizes, ',', absl::SkipEmpty())) {
    // Python 2 wrote "3L".
    INLET_REQUIRE(absl::SimpleAtoi(absl::StripSuffix(text, "L"), &header.shape.emplace_back()),
                  "the header's shape has ", Quoted(text), " for a size");
    INLET_REQUIRE(header.shape.size() <= kMostAxes, "the array has too many axes");
  }
  return header;
}

void CopyFromColumnMajor(const char* from, const Shape& shape, int64_t width, char* to) {
  Ints strides;
  int64_t stride = width;
  for (const int64_t size : shape) strides.push_back(std::exchange(stride, stride * size));
  for (int64_t i = 0; i < stride / width; ++i) {
    int64_t offset = 0;
    for (int64_t axis = std::ssize(shape) - 1, rest = i; rest > 0; rest /= shape[axis--]) {
      offset += rest % shape[axis] * strides[axis];
    }
    std::memcpy(to + i * width, from + offset, width);
  }
}

absl::StatusOr<Tensor> RowsAsStrings(const Tensor& characters, const Shape& shape) {
  const int64_t length = characters.shape().back();
  std::vector<std::string> strings(characters.size() / length);
  for (int64_t i = 0; i < characters.size(); ++i) {
    std::string& text = strings[i / length];
    const int64_t character = characters.IntAt(i);
    if (characters.dtype() == DType::kUInt8) {
      text += static_cast<char>(character);
    } else {
      INLET_REQUIRE(IsCodePoint(character), "the array holds ", character,
                    ", which is no Unicode character");
      AppendUtf8(static_cast<char32_t>(character), text);
    }
  }
  for (std::string& text : strings) text.erase(text.find_last_not_of('\0') + 1);
  return Tensor::FromStrings(shape, std::move(strings));
}

}  // namespace

absl::StatusOr<Tensor> ParseNpy(std::string_view bytes) {
  INLET_ASSIGN_OR_RETURN(const std::string dictionary, TakeDictionary(bytes));
  INLET_ASSIGN_OR_RETURN(const Header header, ParseHeader(dictionary));
  Shape shape = header.shape;
  if (header.string_length) shape.push_back(*header.string_length);
  // The view checks the size before anything is allocated, and makes each boolean 0 or 1.
  INLET_ASSIGN_OR_RETURN(const Tensor view, Tensor::View(header.dtype, shape, bytes, nullptr));
  INLET_ASSIGN_OR_RETURN(Tensor tensor, Tensor::Allocate(header.dtype, shape));
  char* const out = tensor.mutable_bytes();
  if (header.column_major) {
    CopyFromColumnMajor(view.bytes().data(), header.shape,
                        header.string_length.value_or(1) * ByteSize(header.dtype), out);
  } else {
    std::ranges::copy(view.bytes(), out);
  }
  const int width = ByteSize(RealPart(header.dtype));
  for (int64_t at = 0; header.big_endian && at < tensor.byte_size(); at += width) {
    std::reverse(out + at, out + at + width);
  }
  return header.string_length ? RowsAsStrings(tensor, header.shape) : tensor;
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
