#include "passes/optimize/cell_weights.h"

#include <algorithm>
#include <vector>

#include "absl/functional/function_ref.h"

namespace inlet::cells {
namespace {

// `width` columns, from `rows` rows of a matrix or, if that is 0, from a row or a number.
Value Cut(core::Builder& b, const Block& block, int64_t rows, int64_t width) {
  const Value tensor = Outside(b, block.tensor);
  const int64_t end = block.column + width;
  if (rows == 0) {
    const Dim count = tensor.type().ElementCount();
    const Value row = b.Reshape(tensor, {count});
    return count == 1 ? b.Broadcast(row, {width}) : b.SliceAxis(row, 0, block.column, end);
  }
  const Value cut = b.Slice(tensor, block.transposed ? Ints{1, 0} : Ints{0, 1},
                            {block.row, block.column}, {block.row + rows, end});
  return block.transposed ? b.Transpose(cut, {1, 0}) : cut;
}

// The gates side by side, each as the sum of its blocks.
Value Join(core::Builder& b, const Cell& cell, int64_t rows,
           absl::FunctionRef<std::vector<Block>(const Gate&)> blocks_of) {
  const int64_t units = cell.h.old.width;
  const auto continues = [&](const Gate& left, const Gate& right) {
    const auto adjacent = [&](const Block& x, const Block& y) {
      return x.tensor == y.tensor && x.row == y.row && x.transposed == y.transposed &&
             x.column + units == y.column;
    };
    return left.negated == right.negated &&
           std::ranges::equal(blocks_of(left), blocks_of(right), adjacent);
  };
  Values runs;
  for (size_t first = 0, end = 1; first < cell.gates.size(); first = end++) {
    while (end < cell.gates.size() && continues(cell.gates[end - 1], cell.gates[end])) ++end;
    const int64_t width = units * static_cast<int64_t>(end - first);
    Value sum;
    for (const Block& block : blocks_of(cell.gates[first])) {
      const Value cut = Cut(b, block, rows, width);
      sum = sum ? b.Add(sum, cut) : cut;
    }
    if (!sum) sum = b.Full({width}, 0, cell.h.old.value.dtype());
    runs.push_back(cell.gates[first].negated ? b.Neg(sum) : sum);
  }
  return b.Concat(runs, rows == 0 ? 0 : 1);
}

}  // namespace

Value Outside(core::Builder& b, Value value) {
  const Tensor* constant = value.constant();
  const bool is_visible = constant == nullptr || value.node()->parent().Contains(b.region());
  return is_visible ? value : b.Const(*constant);
}

composite::Recurrence WithWeights(core::Builder& b, const Cell& cell) {
  composite::Recurrence layer = cell.layer;
  const int64_t units = cell.h.old.width;
  Values input_weights;
  for (size_t i = 0; i < cell.inputs.size(); ++i) {
    input_weights.push_back(Join(b, cell, cell.inputs[i].width, [&](const Gate& gate) {
      return std::vector{gate.input_weights[i]};
    }));
  }
  layer.input_weights = b.Concat(input_weights, 0);
  layer.state_weights =
      Join(b, cell, units, [](const Gate& gate) { return std::vector{gate.state_weights}; });
  layer.bias = Join(b, cell, 0, [](const Gate& gate) { return gate.offsets; });
  if (!cell.gates.back().state_offsets.empty()) {
    layer.state_bias = Join(b, cell, 0, [](const Gate& gate) { return gate.state_offsets; });
  }
  Values peepholes;
  for (const Gate& gate : cell.gates) {
    if (gate.peephole.tensor) peepholes.push_back(Cut(b, gate.peephole, 0, units));
  }
  if (!peepholes.empty()) layer.peepholes = b.Stack(peepholes, 0);
  return layer;
}

}  // namespace inlet::cells
