#include "tools/cli/display.h"

#include <algorithm>
#include <cstring>

#include "absl/strings/ascii.h"
#include "absl/strings/str_format.h"
#include "ir/status.h"
#include "ops/core/ops.h"
#include "ops/tf/structure.h"

namespace inlet::cli {
namespace {

// One long name must not push a whole column off the screen.
constexpr size_t kWidestColumn = 48;

template <typename Part>
std::complex<double> LoadComplex(const Tensor& tensor, int64_t index) {
  Part parts[2];
  std::memcpy(parts, tensor.bytes().data() + (tensor.is_splat() ? 0 : index * sizeof(parts)),
              sizeof(parts));
  return {parts[0], parts[1]};
}

}  // namespace

std::string ByteCount(double bytes) {
  if (bytes < 1024) return Count(static_cast<int64_t>(bytes), "byte");
  std::string_view prefixes = "KMGTPE";
  for (bytes /= 1024; bytes >= 1024 && prefixes.size() > 1; bytes /= 1024) {
    prefixes.remove_prefix(1);
  }
  return absl::StrFormat("%.1f %ciB", bytes, prefixes.front());
}

std::string Count(int64_t count, std::string_view noun) {
  return absl::StrCat(count, " ", noun, count == 1 ? "" : "s");
}

std::string_view Detail(const Node& node) {
  if (node.Is(core::kComposite)) return node.attr("name").s();
  if (node.Is(core::kCall)) return node.attr("callee").s();
  if (node.Is(tf::kUnknown)) return node.attr("_op").s();
  return "";
}

std::string OperatorLabel(const Node& node) {
  const std::string_view detail = Detail(node);
  if (detail.empty()) return node.op().FullName();
  return absl::StrCat(node.op().FullName(), "(", Printable(detail), ")");
}

const Tensor* ConstantOf(const Node& node) {
  if (!node.Is(kConst) && node.op().name != "Const") return nullptr;
  const Attribute& value = node.attr("value");
  return value.kind() == Attribute::Kind::kTensor ? &value.tensor() : nullptr;
}

std::complex<double> ComplexAt(const Tensor& tensor, int64_t index) {
  if (tensor.dtype() == DType::kComplex64) return LoadComplex<float>(tensor, index);
  if (tensor.dtype() == DType::kComplex128) return LoadComplex<double>(tensor, index);
  return tensor.DoubleAt(index);
}

std::string ElementText(const Tensor& tensor, int64_t index) {
  const DType dtype = tensor.dtype();
  if (dtype == DType::kBool) return tensor.IntAt(index) != 0 ? "true" : "false";
  if (IsSigned(dtype)) return absl::StrCat(tensor.IntAt(index));
  if (IsUnsigned(dtype)) return absl::StrCat(static_cast<uint64_t>(tensor.IntAt(index)));
  const std::complex<double> value = ComplexAt(tensor, index);
  if (IsFloat(dtype)) return absl::StrCat(value.real());
  return absl::StrFormat("%g%+gj", value.real(), value.imag());
}

std::string ElementsText(const Tensor& tensor, int64_t limit) {
  if (tensor.rank() == 0 && tensor.size() == 1) return ElementText(tensor, 0);
  std::string text = "[";
  for (int64_t i = 0; i < std::min(limit, tensor.size()); ++i) {
    absl::StrAppend(&text, i == 0 ? "" : ", ", ElementText(tensor, i));
  }
  return text + (tensor.size() > limit ? ", ...]" : "]");
}

void Report::Heading(std::string_view title) {
  if (!title.empty()) out_.Print(paint_(Colour::kBold, title), "\n");
}

void Report::Table(std::string_view title, const std::vector<Row>& rows, size_t limit) {
  if (rows.empty()) return;
  Heading(title);
  const auto shown = absl::MakeSpan(rows).first(rows.size() > limit ? limit - 1 : rows.size());
  std::vector<size_t> widths;
  for (const Row& row : shown) {
    widths.resize(std::max(widths.size(), row.size()));
    for (size_t i = 0; i < row.size(); ++i) {
      widths[i] = std::max(widths[i], std::min(row[i].size(), kWidestColumn));
    }
  }
  for (const Row& row : shown) {
    std::string line = title.empty() ? "" : "  ";
    for (size_t i = 0; i < row.size(); ++i) {
      if (widths[i] > 0) absl::StrAppendFormat(&line, "%-*s  ", widths[i], row[i]);
    }
    out_.Print(absl::StripTrailingAsciiWhitespace(line), "\n");
  }
  if (shown.size() < rows.size()) out_.Print("  and ", rows.size() - shown.size(), " more\n");
}

void Report::List(std::string_view title, const std::vector<std::string>& items, size_t limit) {
  if (items.empty()) return;
  Heading(title);
  constexpr size_t kRoomForRest = std::string_view(", and 1000 more").size();
  std::string line = "  " + items.front();
  for (size_t i = 1; i < items.size(); ++i) {
    if (line.size() + items[i].size() + 3 + (limit == 1 ? kRoomForRest : 0) <= kScreenWidth) {
      absl::StrAppend(&line, ", ", items[i]);
    } else if (--limit > 0) {
      out_.Print(line, ",\n");
      line = "  " + items[i];
    } else {
      absl::StrAppend(&line, ", and ", items.size() - i, " more");
      break;
    }
  }
  out_.Print(line, "\n");
}

}  // namespace inlet::cli
