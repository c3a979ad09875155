#ifndef INLET_PASSES_OPTIMIZE_CELLS_H_
#define INLET_PASSES_OPTIMIZE_CELLS_H_

#include <cstdint>
#include <optional>
#include <vector>

#include "ir/graph.h"
#include "ops/composite/sequences.h"

// Finds the recurrent cells that one trip of a loop computes. It changes nothing; recurrences.cc
// builds the layers.
namespace inlet::cells {

// Adjacent columns of a matrix [batch, columns].
struct Part {
  Value value;  // Null if there is no such part.
  int64_t first = 0;
  int64_t width = 0;

  bool is_whole() const { return value.dim(1) == width; }
  friend bool operator==(const Part&, const Part&) = default;
};

// Where a gate's share starts in a matrix or a row that is the same on every trip.
struct Block {
  Value tensor;
  int64_t row = 0;
  int64_t column = 0;
  bool transposed = false;  // The tensor holds the transpose.
};

// What goes into a gate's activation.
struct Gate {
  std::vector<Block> input_weights;  // One for each of the cell's inputs.
  Block state_weights;
  std::vector<Block> offsets;        // They add up to the bias.
  std::vector<Block> state_offsets;  // Those that a GRU's reset gate multiplies.
  Block peephole;
  bool negated = false;  // The loop uses 1 - gate where the composite uses the gate.
};

// A condition with an entry for each member of the batch.
struct Mask {
  Value condition;  // [batch] or [batch, 1]; null for none.
  bool negated = false;

  friend bool operator==(const Mask&, const Mask&) = default;
};

// `taken` where the mask holds, and `otherwise` elsewhere.
struct Masked {
  Mask mask;
  Value taken, otherwise;
};

// A carried matrix, or the part of one that is computed separately.
struct State {
  Part old;   // Of the body's argument.
  Part next;  // Unless the mask keeps the old one.
  Mask mask;
};

struct Cell {
  composite::Recurrence layer;  // Its definition and attributes.
  State h, c;
  std::vector<Part> inputs;  // What the gates multiply beside the state.
  std::vector<Gate> gates;   // In the composite's order.
  bool joins_state = false;  // A concat holds h and an input.
};

// Reads the body of a `while`.
class Body {
 public:
  explicit Body(const Node& loop) : loop_(loop) {}

  // Whether `value` is the same on every trip.
  bool IsFixed(Value value) const;
  // Looks through checks of shapes, and into the composites for one step.
  Value Plain(Value value) const;
  // Looks through slices and concats too.
  Part Resolve(Part part) const;
  Part Whole(Value matrix) const;
  // Null unless `value` is a `select` of whole rows.
  std::optional<Masked> AsMasked(Value value) const;

  // Those of the carried value `index`, from left to right.
  std::vector<State> StatesOf(int index) const;
  std::vector<Cell> FindCells() const;

  // The parts that a concat has joined into `part`.
  std::vector<Part> Pieces(Part part) const;

 private:
  const Node& loop_;
};

}  // namespace inlet::cells

#endif  // INLET_PASSES_OPTIMIZE_CELLS_H_
