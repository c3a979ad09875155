#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/strings/str_split.h"
#include "ops/tf/idioms/idioms.h"
#include "ops/tf/lowering.h"

namespace inlet::tf {
namespace {

// A tensor with a label for each axis: a character, or -1, -2... counting back within an ellipsis.
struct Labeled {
  Value value;
  Ints labels;

  bool Has(int64_t label) const { return absl::c_linear_search(labels, label); }
  int AxisOf(int64_t label) const {
    return static_cast<int>(absl::c_find(labels, label) - labels.begin());
  }
  Dims SizesOf(const Ints& some) const {
    Dims sizes;
    for (int64_t label : some) sizes.push_back(value.dim(AxisOf(label)));
    return sizes;
  }
};

constexpr std::string_view kEllipsis = "...";

int CountLetters(std::string_view subscripts) {
  return static_cast<int>(subscripts.size() - absl::c_count(subscripts, '.'));
}

Ints ParseLabels(Lowering& op, std::string_view subscripts, int ellipsis_rank) {
  const size_t ellipsis = subscripts.find(kEllipsis);
  Ints labels;
  for (size_t i = 0; i < subscripts.size(); ++i) {
    if (i == ellipsis) {
      for (int label = -ellipsis_rank; label < 0; ++label) labels.push_back(label);
      i += kEllipsis.size() - 1;
    } else {
      op.Require(subscripts[i] != '.', "the equation has a stray '.'");
      labels.push_back(static_cast<unsigned char>(subscripts[i]));
    }
  }
  return labels;
}

Labeled ParseOperand(Lowering& op, std::string_view subscripts, Value x) {
  const int letters = CountLetters(subscripts);
  if (!op.Require(letters <= op.module().limits().max_rank, "the equation has too many labels")) {
    return {};
  }
  if (subscripts.find(kEllipsis) == std::string_view::npos) x = op.EnsureRank(x, letters);
  const int rank = op.Rank(x);
  op.Require(rank >= letters, Quoted(subscripts), " does not fit an operand of rank ", rank);
  return {x, ParseLabels(op, subscripts, rank - letters)};
}

Ints Chain(Ints first, const Ints& second, const Ints& third = {}) {
  first.insert(first.end(), second.begin(), second.end());
  first.insert(first.end(), third.begin(), third.end());
  return first;
}

Value Arrange(Lowering& op, const Labeled& term, const Ints& order) {
  Ints permutation;
  for (int64_t label : order) permutation.push_back(term.AxisOf(label));
  return op.Transpose(term.value, permutation);
}

// Leaves one axis for each label.
Labeled TakeDiagonals(Lowering& op, Labeled term) {
  for (int axis = static_cast<int>(term.labels.size()) - 1; axis > 0; --axis) {
    const int64_t label = term.labels[axis];
    const int first = term.AxisOf(label);
    if (first == axis) continue;
    const Value x = EnsureSize(op, term.value, axis, term.value.dim(first));
    const Value diagonal = MainDiagonal(op, op.MoveAxis(op.MoveAxis(x, axis, -1), first, -1));
    term.value = op.MoveAxis(diagonal, -1, first);
    term.labels.erase(term.labels.begin() + axis);
  }
  return term;
}

Labeled SumAllBut(Lowering& op, const Labeled& term, const Ints& needed) {
  Ints kept, summed;
  for (int64_t label : term.labels) {
    if (absl::c_linear_search(needed, label)) {
      kept.push_back(label);
    } else {
      summed.push_back(term.AxisOf(label));
    }
  }
  return {op.Reduce("sum", term.value, summed), kept};
}

// Every label is in the output or in both terms.
Labeled Contract(Lowering& op, const Labeled& a, Labeled b, const Ints& output) {
  Ints batch, rows, columns, inner;
  for (int64_t label : output) {
    (!b.Has(label) ? rows : a.Has(label) ? batch : columns).push_back(label);
  }
  for (int64_t label : a.labels) {
    if (!absl::c_linear_search(output, label)) inner.push_back(label);
    // Only an ellipsis broadcasts.
    if (label >= 0 && b.Has(label)) {
      b.value = EnsureSize(op, b.value, b.AxisOf(label), a.value.dim(a.AxisOf(label)));
    }
  }
  const Dim depth = Product(a.SizesOf(inner)), width = Product(b.SizesOf(columns));
  // With no batch, matmul takes any number of row axes as they are.
  const Dims height =
      batch.empty() && !rows.empty() ? a.SizesOf(rows) : Dims{Product(a.SizesOf(rows))};
  const Value left = op.Reshape(Arrange(op, a, Chain(batch, rows, inner)),
                                Joined({a.SizesOf(batch), height, {depth}}));
  const bool transposed = !inner.empty() && b.labels.back() == inner.back();
  const Value right = op.Reshape(
      Arrange(op, b, transposed ? Chain(batch, columns, inner) : Chain(batch, inner, columns)),
      Joined({b.SizesOf(batch), transposed ? Dims{width, depth} : Dims{depth, width}}));
  const Value product = op.MatMul(left, right, false, transposed);
  const Dims batch_sizes = DimsOf(product, 0, static_cast<int>(batch.size()));
  return {op.Reshape(product, Joined({batch_sizes, a.SizesOf(rows), b.SizesOf(columns)})),
          Chain(batch, rows, columns)};
}

INLET_TF_OP(Einsum,
            "(inputs: N * T) -> (output: T) {equation: string} "
            "# No label may repeat in the output.") {
  const std::string& equation = op.attr("equation").s();
  const Values inputs =
      op.has_input("inputs") ? op.inputs("inputs") : Values{op.input("a"), op.input("b")};
  const std::vector<std::string_view> sides = absl::StrSplit(equation, "->");
  const std::vector<std::string_view> subscripts = absl::StrSplit(sides[0], ',');
  if (!op.Require(sides.size() == 2 && subscripts.size() == inputs.size() && inputs.size() <= 2,
                  "the equation ", Quoted(equation), " does not fit ", inputs.size(),
                  " operands")) {
    return {};
  }
  Labeled a = TakeDiagonals(op, ParseOperand(op, subscripts[0], inputs[0])), b;
  if (inputs.size() == 2) b = TakeDiagonals(op, ParseOperand(op, subscripts[1], inputs[1]));
  int ellipsis_rank = 0;
  while (a.Has(-ellipsis_rank - 1) || b.Has(-ellipsis_rank - 1)) ++ellipsis_rank;
  const Ints output = ParseLabels(op, sides[1], ellipsis_rank);
  op.Require(ellipsis_rank == 0 || absl::c_linear_search(output, -1), "the output lacks '...'");
  for (int64_t label : output) {
    if (!op.Require(a.Has(label) || b.Has(label), "the output has a label that no operand has")) {
      return {};
    }
    if (absl::c_count(output, label) > 1) return op.Unsupported("a repeated label in the output");
  }
  a = SumAllBut(op, a, Chain(output, b.labels));
  if (b.value) a = Contract(op, a, SumAllBut(op, b, Chain(output, a.labels)), output);
  return Arrange(op, a, output);
}

INLET_TF_OP_WITH(XlaEinsum, "(a: T, b: T) -> (product: T) {equation: string}", LowerEinsum);

}  // namespace
}  // namespace inlet::tf
