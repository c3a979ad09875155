// Naming symbols and interning the expressions over them.

#include <algorithm>
#include <deque>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "ir/internal/dim_expression.h"

namespace inlet {

struct SymbolTable::Impl {
  std::deque<DimExpression> storage;
  // The keys of these two point into `storage`.
  absl::flat_hash_map<std::string_view, Dim> symbols;
  absl::flat_hash_map<std::pair<Dim::Kind, absl::Span<const Dim>>, Dim> expressions;
  absl::flat_hash_map<std::string, int64_t> next_suffix;
};

namespace {

constexpr int kMaxPythonLeaves = 16 * kMaxDimLeaves;
constexpr size_t kMaxHintLength = 200;

constexpr std::string_view kReserved[] = {
    "False",  "None",    "True",  "__debug__", "and",      "as",    "assert", "async",
    "await",  "break",   "class", "continue",  "def",      "del",   "elif",   "else",
    "except", "finally", "for",   "from",      "global",   "if",    "import", "in",
    "is",     "lambda",  "max",   "min",       "nonlocal", "not",   "or",     "pass",
    "raise",  "return",  "try",   "while",     "with",     "yield",
};

std::string ToIdentifier(std::string_view hint) {
  // The end of a long path tells more than its start.
  std::string name(hint.substr(hint.size() - std::min(hint.size(), kMaxHintLength)));
  std::ranges::replace_if(name, [](char c) { return !absl::ascii_isalnum(c); }, '_');
  if (absl::ascii_isdigit(name[0])) name.insert(0, "_");
  if (std::ranges::count(kReserved, name) > 0) name += '_';
  return name;
}

}  // namespace

SymbolTable::SymbolTable() : impl_(std::make_unique<Impl>()) {}
SymbolTable::~SymbolTable() = default;

int SymbolTable::size() const { return static_cast<int>(impl_->symbols.size()); }

Dim SymbolTable::Named(std::string_view name) {
  if (const auto found = impl_->symbols.find(name); found != impl_->symbols.end()) {
    return found->second;
  }
  const DimExpression& symbol = impl_->storage.emplace_back(DimExpression{
      .table = impl_.get(),
      .kind = Dim::Kind::kSymbol,
      .bounds = {.low = 0},
      .symbol_id = size(),
      .symbol_name = std::string(name),
  });
  return impl_->symbols[symbol.symbol_name] = Dim(&symbol);
}

Dim SymbolTable::Fresh(std::string_view hint) {
  std::string stem = "s";
  if (!hint.empty()) {
    stem = ToIdentifier(hint);
    if (!impl_->symbols.contains(stem)) return Named(stem);
    stem += '_';
  }
  int64_t& suffix = impl_->next_suffix.try_emplace(stem, hint.empty() ? 0 : 2).first->second;
  while (true) {
    const std::string name = absl::StrCat(stem, suffix++);
    if (!impl_->symbols.contains(name)) return Named(name);
  }
}

Dim InternDim(Dim::Kind kind, Dims operands) {
  DimExpression made = {.kind = kind, .leaves = 0, .python_leaves = 0};
  for (const Dim operand : operands) {
    if (operand.is_unknown()) return Dim::Unknown();
    const DimExpression* inner = operand.expression();
    if (inner != nullptr) made.table = inner->table;
    made.leaves += operand.size();
    made.python_leaves += inner != nullptr ? inner->python_leaves : 1;
  }
  if (kind == Dim::Kind::kBroadcast) made.python_leaves *= 2;
  if (made.leaves > kMaxDimLeaves || made.python_leaves > kMaxPythonLeaves) return Dim::Unknown();

  SymbolTable::Impl& table = *made.table;
  const auto found = table.expressions.find(std::pair(kind, absl::MakeConstSpan(operands)));
  if (found != table.expressions.end()) return found->second;
  made.bounds = BoundsOf(kind, operands);
  if (made.bounds.low == made.bounds.high) return made.bounds.low;
  made.operands = std::move(operands);
  const DimExpression& stored = table.storage.emplace_back(std::move(made));
  return table.expressions[std::pair(kind, absl::MakeConstSpan(stored.operands))] = Dim(&stored);
}

}  // namespace inlet
