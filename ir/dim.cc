// Reading, substituting and printing dimensions.

#include "ir/dim.h"

#include <algorithm>
#include <cstdlib>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "ir/internal/dim_expression.h"

namespace inlet {
namespace {

using Kind = Dim::Kind;

void CollectSymbols(Dim dim, std::vector<Dim>& symbols) {
  if (dim.is_symbol() && std::ranges::count(symbols, dim) == 0) symbols.push_back(dim);
  for (const Dim operand : dim.operands()) CollectSymbols(operand, symbols);
}

Dim Combine(Kind kind, Dim a, Dim b) {
  // clang-format off
  switch (kind) {
    case Kind::kSum: return a + b;
    case Kind::kProduct: return a * b;
    case Kind::kFloorDiv: return FloorDiv(a, b);
    case Kind::kMod: return Mod(a, b);
    case Kind::kMin: return Min(a, b);
    case Kind::kMax: return Max(a, b);
    default: return Broadcast(a, b);
  }
  // clang-format on
}

class Formatter {
 public:
  explicit Formatter(bool python) : python_(python) {}

  std::string Format(Dim dim) const {
    const absl::Span<const Dim> operands = dim.operands();
    switch (dim.kind()) {
      case Kind::kUnknown:
        return "?";
      case Kind::kInteger:
        return absl::StrCat(dim.value());
      case Kind::kSymbol:
        return std::string(dim.symbol_name());
      case Kind::kSum:
      case Kind::kProduct:
        return Polynomial(TermsOf(dim));
      case Kind::kFloorDiv:
        return absl::StrCat(Factor(operands[0]), " // ", Factor(operands[1]));
      case Kind::kMod:
        return absl::StrCat(Factor(operands[0]), " % ", Factor(operands[1]));
      case Kind::kMin:
        return absl::StrCat("min(", List(operands), ")");
      case Kind::kMax:
        return absl::StrCat("max(", List(operands), ")");
      case Kind::kBroadcast:
        break;
    }
    const std::string list = List(operands);
    return python_ ? absl::StrCat("max(", list, ") * min(", list, ", 1)")
                   : absl::StrCat("broadcast(", list, ")");
  }

 private:
  std::string List(absl::Span<const Dim> dims) const {
    return absl::StrJoin(dims, ", ", [&](std::string* out, Dim dim) { *out += Format(dim); });
  }

  std::string Factor(Dim dim) const {
    const bool bare = dim.operands().empty() || dim.kind() == Kind::kMin ||
                      dim.kind() == Kind::kMax || (dim.kind() == Kind::kBroadcast && !python_);
    return bare ? Format(dim) : absl::StrCat("(", Format(dim), ")");
  }

  std::string Polynomial(const DimTerms& terms) const {
    std::string text;
    for (const DimTerm& term : terms) {
      const bool negative = term.coefficient < 0;
      // Python's unary minus binds more tightly than // and %.
      const bool negated = text.empty() && negative;
      if (!text.empty()) text += negative ? " - " : " + ";
      if (negated) text += "-";
      Dims factors = term.factors;
      if (std::abs(term.coefficient) != 1 || factors.empty()) {
        factors.insert(factors.begin(), std::abs(term.coefficient));
      }
      text += absl::StrJoin(factors, " * ", [&](std::string* out, Dim factor) {
        *out += factors.size() == 1 && !negated ? Format(factor) : Factor(factor);
      });
    }
    return text;
  }

  bool python_;
};

}  // namespace

Kind Dim::kind() const {
  if (is_static()) return Kind::kInteger;
  return is_unknown() ? Kind::kUnknown : expression()->kind;
}

absl::Span<const Dim> Dim::operands() const {
  if (expression() == nullptr) return {};
  return expression()->operands;
}

int Dim::symbol_id() const { return expression()->symbol_id; }
std::string_view Dim::symbol_name() const { return expression()->symbol_name; }
int Dim::size() const { return expression() != nullptr ? expression()->leaves : 1; }

std::vector<Dim> Dim::Symbols() const {
  std::vector<Dim> symbols;
  CollectSymbols(*this, symbols);
  std::ranges::sort(symbols, {}, &Dim::symbol_id);
  return symbols;
}

Dim Dim::Substitute(absl::FunctionRef<Dim(Dim symbol)> replacement) const {
  if (is_symbol()) return replacement(*this);
  Dims replaced;
  for (const Dim operand : operands()) replaced.push_back(operand.Substitute(replacement));
  if (std::ranges::equal(replaced, operands())) return *this;
  Dim result = replaced[0];
  for (size_t i = 1; i < replaced.size(); ++i) result = Combine(kind(), result, replaced[i]);
  return result;
}

std::string Dim::ToString() const { return Formatter(/*python=*/true).Format(*this); }
std::string ToExactString(Dim dim) { return Formatter(/*python=*/false).Format(dim); }

std::string ToString(absl::Span<const Dim> dims) {
  return absl::StrCat("[", absl::StrJoin(dims, ", "), "]");
}

std::strong_ordering CompareDims(Dim a, Dim b) {
  if (a == b) return std::strong_ordering::equal;
  if (a.is_static() != b.is_static()) return a.is_static() <=> b.is_static();
  if (a.is_static()) return a.value() <=> b.value();
  if (a.kind() != b.kind()) return a.kind() <=> b.kind();
  if (a.is_symbol()) return a.symbol_name() <=> b.symbol_name();
  return std::lexicographical_compare_three_way(a.operands().begin(), a.operands().end(),
                                                b.operands().begin(), b.operands().end(),
                                                CompareDims);
}

}  // namespace inlet
