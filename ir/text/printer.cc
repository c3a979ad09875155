#include "ir/text/printer.h"

#include <algorithm>
#include <optional>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/strip.h"
#include "ir/internal/dim_expression.h"
#include "ir/status.h"
#include "ir/text/elements.h"
#include "ir/text/scanner.h"
#include "ir/text/side_file.h"
#include "ir/text/syntax.h"

namespace inlet {
namespace text {
namespace {

using Kind = Attribute::Kind;

constexpr size_t kMaxValueNameLength = 32;
constexpr size_t kBufferSize = 64 << 10;

template <typename Items, typename Format>
std::string Commas(const Items& items, Format format) {
  std::string text;
  std::string_view separator;
  for (const auto& item : items) {
    absl::StrAppend(&text, separator, format(item));
    separator = ", ";
  }
  return text;
}

std::string FormatString(std::string_view text) {
  return absl::StrCat("\"", Printable(absl::StrReplaceAll(text, {{"\\", "\\\\"}, {"\"", "\\\""}})),
                      "\"");
}

std::string FormatName(std::string_view name) {
  return IsIdentifier(name) ? std::string(name) : FormatString(name);
}

std::string FormatType(const Type& type) {
  return absl::StrCat(type.dtype(), "[", type.has_rank() ? Commas(type.dims(), ToExactString) : "*",
                      "]");
}

std::string FormatShape(const PartialShape& shape) {
  const auto format = [](int64_t size) { return size == -1 ? "?" : absl::StrCat(size); };
  return absl::StrCat("shape[", shape ? Commas(*shape, format) : "*", "]");
}

std::string FormatElements(const Tensor& tensor) {
  const DType part = RealPart(tensor.dtype());
  const size_t width = ByteSize(part);
  std::vector<std::string> elements;
  for (size_t at = 0; at < tensor.bytes().size(); at += ByteSize(tensor.dtype())) {
    if (part == DType::kString) {
      elements.push_back(FormatString(tensor.StringAt(std::ssize(elements))));
      continue;
    }
    std::string& text =
        elements.emplace_back(FormatElement(part, tensor.bytes().substr(at, width)));
    if (!IsComplex(tensor.dtype())) continue;
    text = absl::StrCat("(", text, ", ",
                        FormatElement(part, tensor.bytes().substr(at + width, width)), ")");
  }
  return absl::StrJoin(elements, ", ");
}

bool HoldsStrings(const Module& module) {
  const auto is_string = [](Value value) { return value.dtype() == DType::kString; };
  const bool is_core = module.level() == Level::kCore;
  bool found = is_core && std::ranges::any_of(module.inputs(), is_string);
  for (const Variable& variable : module.variables()) {
    found |= variable.type.dtype() == DType::kString;
  }
  module.main().Walk([&](const Node& node) {
    for (int i = 0; is_core && i < node.result_count(); ++i) found |= is_string(node.result(i));
    for (const auto& [name, value] : node.attrs().entries()) {
      found |= value.kind() == Kind::kTensor && value.tensor().dtype() == DType::kString;
    }
  });
  return found;
}

// Formats attributes, and refers to the side file for large tensors if there is one.
class LiteralPrinter {
 public:
  explicit LiteralPrinter(const WrittenSideFile* side_file) : side_file_(side_file) {}

  std::string FormatTensor(const Tensor& tensor) {
    if (!IsData(tensor.dtype())) return "none";
    const std::string type = FormatType(Type::Of(tensor));
    if (!IsLarge(tensor)) return absl::StrCat(type, " {", FormatElements(tensor), "}");
    if (side_file_ == nullptr) return type + " {...}";
    return absl::StrCat(type, " @ ", side_file_->OffsetOf(tensor));
  }

  std::string Format(const Attribute& value) {
    const auto list = [&](const auto& items, auto format) {
      const bool ambiguous = items.empty() && value.kind() != Kind::kInts;
      return absl::StrCat(ambiguous ? KindName(value.kind()) : "", "[", Commas(items, format), "]");
    };
    // clang-format off
    switch (value.kind()) {
      case Kind::kBool: return value.b() ? "true" : "false";
      case Kind::kInt: return absl::StrCat(value.i());
      case Kind::kFloat: return FormatFloat(value.f());
      case Kind::kString: return FormatString(value.s());
      case Kind::kDType: return absl::StrCat(value.dtype());
      case Kind::kShape: return FormatShape(value.shape());
      case Kind::kTensor: return FormatTensor(value.tensor());
      case Kind::kInts: return list(value.ints(), std::identity());
      case Kind::kFloats: return list(value.floats(), FormatFloat);
      case Kind::kStrings: return list(value.strings(), FormatString);
      case Kind::kDTypes: return list(value.dtypes(), DTypeName);
      case Kind::kShapes: break;
    }
    // clang-format on
    return list(value.shapes(), FormatShape);
  }

 private:
  const WrittenSideFile* side_file_;
};

// A name for each operand, or none where the order is plain without them.
std::vector<std::string_view> OperandLabels(const Node& node) {
  std::vector<std::string_view> labels(node.operand_count());
  if (node.operand_count() < 2 || node.op().Has(kElementwise)) return labels;
  for (const std::string_view name : DeclaredNames(node.op().operands)) {
    const absl::Span<const Value> named = node.inputs(name);
    if (named.size() == 1) labels[named.data() - node.operands().data()] = name;
  }
  return labels;
}

class Printer {
 public:
  Printer(const Module& module, const ByteWriter& out, const PrintOptions& options,
          const WrittenSideFile* side_file)
      : module_(module),
        out_(out),
        options_(options),
        side_file_(side_file),
        literals_(side_file),
        numbers_(module.value_id_limit(), -1) {}

  void Print() {
    PrintHeader();
    if (!module_.inputs().empty() || !module_.variables().empty()) Add("\n");
    for (size_t i = 0; i < module_.inputs().size(); ++i) {
      const std::string& name = module_.input_names()[i];
      Add("input ", FormatString(name), " ", NamedArgument(module_.inputs()[i], name), "\n");
    }
    for (const Variable& variable : module_.variables()) PrintVariable(variable);
    if (module_.main().first() != nullptr) Add("\n");
    for (const Node& node : module_.main()) PrintNode(node, "");
    Add("\n");
    for (size_t i = 0; i < module_.outputs().size(); ++i) {
      Add("output ", FormatString(module_.output_names()[i]), " ", Use(module_.outputs()[i]), "\n");
    }
    for (const Variable& variable : module_.variables()) {
      if (variable.result < 0) continue;
      Add("assign ", FormatString(variable.name), " ", Use(module_.main().result(variable.result)),
          "\n");
    }
    out_(buffer_);
  }

 private:
  template <typename... Pieces>
  void Add(const Pieces&... pieces) {
    absl::StrAppend(&buffer_, pieces...);
    if (buffer_.size() < kBufferSize) return;
    out_(buffer_);
    buffer_.clear();
  }

  void PrintHeader() {
    int version = side_file_ != nullptr ? kFirstVersionWithChecksum : 1;
    if (HoldsStrings(module_)) version = kFirstVersionWithStrings;
    Add("inlet ", version, module_.level() == Level::kTf ? " tf\n" : " core\n");
    if (side_file_ == nullptr) return;
    const auto [size, crc32c] = side_file_->fingerprint();
    Add("weights ", FormatString(options_.side_file_name), " size ", size, " crc32c ",
        absl::Hex(crc32c, absl::kZeroPad8), "\n");
  }

  std::string Use(Value value) {
    if (const auto found = names_.find(value); found != names_.end()) return found->second;
    int& number = numbers_[value.id()];
    if (number < 0) number = next_number_++;
    return absl::StrCat("%", number);
  }

  std::string Uses(absl::Span<const Value> values) {
    return Commas(values, [&](Value value) { return Use(value); });
  }

  std::string Argument(Value value) {
    return absl::StrCat(Use(value), ": ", FormatType(value.type()));
  }

  std::string NamedArgument(Value value, std::string_view hint) {
    std::string name(absl::StripSuffix(hint, ":0"));
    std::ranges::replace_if(name, [](char c) { return !absl::ascii_isalnum(c); }, '_');
    if (IsIdentifier(name) && name.size() <= kMaxValueNameLength && taken_.insert(name).second) {
      names_[value] = "%" + name;
    }
    return Argument(value);
  }

  void PrintVariable(const Variable& variable) {
    std::vector<std::string> fields;
    for (const auto& [field, member] : kVariableFields) {
      const std::string& text = variable.*member;
      if (!text.empty()) fields.push_back(absl::StrCat(field, "=", FormatString(text)));
    }
    if (variable.stored) fields.push_back("stored=" + literals_.FormatTensor(*variable.stored));
    Add("variable ", FormatString(variable.name), " ", FormatType(variable.type));
    if (!fields.empty()) Add(" (", absl::StrJoin(fields, ", "), ")");
    if (variable.argument) Add(" as ", NamedArgument(variable.argument, variable.name));
    Add("\n");
  }

  void PrintCall(const Node& node) {
    const OpDef& op = node.op();
    if (op.dialect != "core") Add(op.dialect, ".");
    Add(FormatName(op.name), "(");
    const std::vector<std::string_view> labels = OperandLabels(node);
    std::string_view separator;
    for (int i = 0; i < node.operand_count(); ++i) {
      Add(std::exchange(separator, ", "), labels[i], labels[i].empty() ? "" : "=",
          Use(node.operand(i)));
    }
    for (const auto& [name, value] : node.attrs().entries()) {
      Add(std::exchange(separator, ", "), FormatName(name), "=", literals_.Format(value));
    }
    Add(")");
  }

  void PrintNode(const Node& node, const std::string& indent) {
    const Values results = node.results();
    Add(indent, Uses(results), results.empty() ? "" : " = ");
    if (node.Is(kConst)) {
      Add("const ", literals_.Format(node.attr("value")));
    } else {
      PrintCall(node);
    }
    if (!node.controls().empty()) Add(" after(", Uses(node.controls()), ")");
    if (!results.empty() && !node.Is(kConst)) {
      Add(" : ", Commas(results, [](Value value) { return FormatType(value.type()); }));
    }
    if (options_.origins && !node.origin().empty()) {
      Add(" from ", Commas(node.origin().Names(), FormatString));
    }
    for (size_t i = 0; i < node.regions().size(); ++i) {
      Add(" ", RegionName(node.op(), i));
      PrintRegion(*node.regions()[i], indent);
    }
    Add("\n");
  }

  void PrintRegion(const Region& region, const std::string& indent) {
    if (!region.arguments().empty()) {
      Add("(", Commas(region.arguments(), [&](Value value) { return Argument(value); }), ")");
    }
    Add(" {\n");
    const std::string inner = indent + "  ";
    for (const Node& node : region) PrintNode(node, inner);
    if (!region.results().empty()) Add(inner, "yield ", Uses(region.results()), "\n");
    Add(indent, "}");
  }

  const Module& module_;
  const ByteWriter& out_;
  const PrintOptions& options_;
  const WrittenSideFile* side_file_;
  LiteralPrinter literals_;
  std::string buffer_;
  std::vector<int> numbers_;  // By value id.
  int next_number_ = 0;
  absl::flat_hash_map<Value, std::string> names_;
  absl::flat_hash_set<std::string> taken_;
};

}  // namespace
}  // namespace text

void PrintModule(const Module& module, const ByteWriter& out, const PrintOptions& options) {
  // The side file comes first, since its checksum stands at the top of the text.
  std::optional<text::WrittenSideFile> side_file;
  if (options.side_file && NeedsSideFile(module)) side_file.emplace(module, options.side_file);
  text::Printer(module, out, options, side_file ? &*side_file : nullptr).Print();
}

std::string ToText(const Module& module, const PrintOptions& options) {
  std::string text;
  PrintModule(module, [&](std::string_view bytes) { text += bytes; }, options);
  return text;
}

bool NeedsSideFile(const Module& module) { return !text::LargeTensors(module).empty(); }

std::string ToText(const Attribute& attribute) {
  return text::LiteralPrinter(nullptr).Format(attribute);
}

}  // namespace inlet
