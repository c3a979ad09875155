// The recurrent layers that TensorFlow runs only on a GPU. Their `params` are one vector: for each
// layer and direction the gates' input matrices [units, inputs] and state matrices [units, units],
// and after all of those, for each layer and direction, the gates' input biases and state biases.

#include "absl/algorithm/container.h"
#include "ops/composite/sequences.h"
#include "ops/tf/idioms/idioms.h"
#include "ops/tf/lowering.h"

namespace inlet::tf {
namespace {

using composite::Activation;

// Far more than any model has. Each takes some nodes, so a file must not choose freely.
constexpr int64_t kMaxLayers = 1024;

struct Stack {
  composite::Recurrence layer;  // The definition and the attributes.
  Ints gates;                   // Where cuDNN has each of the composite's gates.
  int64_t directions = 1;

  int64_t gate_count() const { return std::ssize(gates); }
};

Stack ReadStack(Lowering& op) {
  const std::string_view mode = op.choice("rnn_mode", {"rnn_relu", "rnn_tanh", "lstm", "gru"});
  Stack stack = {{.definition = &composite::kRnn}, {0}};
  if (mode == "rnn_relu") stack.layer.activation = Activation::kRelu;
  if (mode == "lstm") stack = {{.definition = &composite::kLstm}, {0, 1, 2, 3}};
  if (mode == "gru") stack = {{.definition = &composite::kGru, .reset_after = true}, {1, 0, 2}};
  if (op.choice("direction", {"unidirectional", "bidirectional"}) == "bidirectional") {
    stack.directions = 2;
  }
  return stack;
}

// Takes consecutive pieces of the parameters.
class Pieces {
 public:
  Pieces(Lowering& op, Value params, Dim start = 0) : op_(op), params_(params), start_(start) {}

  Value Take(const Dims& shape) {
    const Dim first = start_;
    start_ = start_ + Product(shape);
    return op_.Reshape(op_.SliceAxis(params_, 0, first, start_), shape);
  }

 private:
  Lowering& op_;
  Value params_;
  Dim start_;
};

// How many of the parameters are in matrices.
Dim WeightCount(const Stack& stack, int64_t layers, Dim inputs, Dim units) {
  const Dim later_inputs = units * stack.directions * (layers - 1);
  return (inputs + later_inputs + units * layers) * units * stack.gate_count() * stack.directions;
}

Dim BiasCount(const Stack& stack, int64_t layers, Dim units) {
  return units * stack.gate_count() * stack.directions * layers * 2;
}

int64_t LayerCount(Lowering& op, Dim layers) {
  const bool fits = layers.is_static() && layers.value() >= 1 && layers.value() <= kMaxLayers;
  return op.Require(fits, "needs a known number of layers, from 1 to ", kMaxLayers) ? layers.value()
                                                                                    : 0;
}

// Keras gives every sequence the full length.
Value LengthsUnlessFull(Lowering& op, Dim steps) {
  const Value lengths = op.input("sequence_lengths", 1);
  const Node* fill = lengths.DefinedBy(core::kBroadcast);
  if (fill != nullptr && ProvablyEqual(ContentOf(fill->operand(0)), steps)) return {};
  const Dims* known = lengths.type().content();
  const auto is_full = [&](Dim length) { return ProvablyEqual(length, steps); };
  return known != nullptr && absl::c_all_of(*known, is_full) ? Value() : lengths;
}

void ReadWeights(Lowering& op, const Stack& stack, Pieces& matrices, Pieces& biases, Dim units,
                 composite::Recurrence& layer) {
  const Value order = op.Vector(stack.gates);
  const Dim columns = units * stack.gate_count();
  const auto take = [&](Pieces& pieces, const Dims& each) {
    const Value gates = pieces.Take(Joined({{stack.gate_count(), units}, each}));
    return op.Reshape(absl::c_is_sorted(stack.gates) ? gates : op.Gather(gates, order),
                      Joined({{columns}, each}));
  };
  layer.input_weights = op.Transpose(take(matrices, {layer.x.dim(2)}), {1, 0});
  layer.state_weights = op.Transpose(take(matrices, {units}), {1, 0});
  layer.bias = take(biases, {});
  const Value state_bias = take(biases, {});
  if (layer.reset_after) {
    layer.state_bias = state_bias;
  } else {
    layer.bias = op.Add(layer.bias, state_bias);
  }
}

Results Recurrent(Lowering& op) {
  const Stack stack = ReadStack(op);
  const bool is_lstm = stack.layer.definition == &composite::kLstm;
  const bool time_major = !op.has_attr("time_major") || op.attr("time_major").b();
  const auto swapped = [&](Value x) { return time_major ? x : op.Transpose(x, {1, 0, 2}); };
  Value x = swapped(op.input("input", 3));
  const Value h = swapped(op.input("input_h", 3));
  const Value c = is_lstm ? swapped(op.input("input_c", 3)) : Value();
  const Dim units = h.dim(2);
  const int64_t layers = LayerCount(op, FloorDiv(h.dim(0), stack.directions));
  op.Require(h.dim(0) == layers * stack.directions, "input_h needs a row for each direction");
  if (!time_major && h.dim(0) != 1) {
    op.Unsupported("several layers or directions without time_major");
  }
  if (op.attr("dropout").f() != 0 && op.attr("is_training").b() && layers > 1) {
    op.Unsupported("dropout between layers, in training");
  }
  op.attr("is_training");  // It changes nothing else.
  for (int i = 3; i < op.result_count(); ++i) {
    if (op.needs_result(i)) op.Unsupported("the space that cuDNN reserves for gradients");
  }
  if (!op.ok()) return {};

  const Dim weight_count = WeightCount(stack, layers, x.dim(2), units);
  const Value params =
      op.EnsureShape(op.input("params"), {weight_count + BiasCount(stack, layers, units)});
  Pieces matrices(op, params), biases(op, params, weight_count);
  const Value lengths =
      op.has_input("sequence_lengths") ? LengthsUnlessFull(op, x.dim(0)) : Value();
  Values final_h, final_c;
  for (int64_t i = 0; i < layers; ++i) {
    Values sequences;
    for (int64_t direction = 0; direction < stack.directions; ++direction) {
      composite::Recurrence layer = stack.layer;
      const int64_t row = i * stack.directions + direction;
      layer.x = x;
      layer.steps = {.mask = lengths, .reverse = direction == 1};
      layer.initial_h = op.Gather(h, row);
      if (is_lstm) layer.initial_c = op.Gather(c, row);
      ReadWeights(op, stack, matrices, biases, units, layer);
      const Values results = ApplyRecurrence(op, layer);
      sequences.push_back(results[0]);
      final_h.push_back(results[1]);
      final_c.push_back(results.back());
    }
    x = op.Concat(sequences, 2);
  }
  // For other cells, TensorFlow's output_c is a scalar that it never writes.
  Values results = {swapped(x), swapped(op.Stack(final_h, 0)),
                    is_lstm ? swapped(op.Stack(final_c, 0)) : op.Scalar(0, x.dtype())};
  results.resize(op.result_count());
  return results;
}

// Inputs that skip their matrix, and projections, keep their defaults or are refused.
#define INLET_CUDNN_ATTRIBUTES                                                           \
  "rnn_mode: string = 'lstm', input_mode: string = 'linear_input', direction: string = " \
  "'unidirectional', ~seed: int = 0, ~seed2: int = 0, "

INLET_TF_OP_WITH(CudnnRNN,
                 "(input: T, input_h: T, input_c: T, params: T) -> (output: T, output_h: T, "
                 "output_c: T, reserve_space: T) {" INLET_CUDNN_ATTRIBUTES
                 "dropout: float = 0.0, is_training: bool = true}",
                 Recurrent);
INLET_TF_OP_WITH(CudnnRNNV2,
                 "(input: T, input_h: T, input_c: T, params: T) -> (output: T, output_h: T, "
                 "output_c: T, reserve_space: T, host_reserved: int8) {" INLET_CUDNN_ATTRIBUTES
                 "dropout: float = 0.0, is_training: bool = true}",
                 Recurrent);
INLET_TF_OP_WITH(CudnnRNNV3,
                 "(input: T, input_h: T, input_c: T, params: T, sequence_lengths: int32) -> "
                 "(output: T, output_h: T, output_c: T, reserve_space: T, host_reserved: int8) "
                 "{" INLET_CUDNN_ATTRIBUTES
                 "dropout: float = 0.0, num_proj: int = 0, is_training: bool = true, time_major: "
                 "bool = true}",
                 Recurrent);

INLET_TF_OP(CudnnRNNParamsSize,
            "(num_layers: int32, num_units: int32, input_size: int32) -> (params_size: S) "
            "{~T: type, " INLET_CUDNN_ATTRIBUTES "~dropout: float = 0.0, num_proj: int = 0}") {
  const Stack stack = ReadStack(op);
  const int64_t layers = LayerCount(op, op.constant_int("num_layers"));
  const Dim units = op.constant_int("num_units"), inputs = op.constant_int("input_size");
  const Dim size = WeightCount(stack, layers, inputs, units) + BiasCount(stack, layers, units);
  return op.Cast(op.Vector({size}), op.result_dtype());
}

// The canonical tensors already come in the order of the parameters.
Results Pack(Lowering& op) {
  ReadStack(op);
  Values pieces;
  for (const std::string_view name : {"weights", "biases"}) {
    for (const Value piece : op.inputs(name)) pieces.push_back(Flatten(op, piece));
  }
  return op.Concat(pieces, 0);
}

INLET_TF_OP_WITH(CudnnRNNCanonicalToParams,
                 "(num_layers: int32, num_units: int32, input_size: int32, weights: num_params * "
                 "T, biases: num_params * T) -> (params: T) {" INLET_CUDNN_ATTRIBUTES
                 "~dropout: float = 0.0}",
                 Pack);
INLET_TF_OP_WITH(CudnnRNNCanonicalToParamsV2,
                 "(num_layers: int32, num_units: int32, input_size: int32, weights: "
                 "num_params_weights * T, biases: num_params_biases * T) -> (params: T) "
                 "{" INLET_CUDNN_ATTRIBUTES "~dropout: float = 0.0, num_proj: int = 0}",
                 Pack);

Results Unpack(Lowering& op) {
  const Stack stack = ReadStack(op);
  const int64_t layers = LayerCount(op, op.constant_int("num_layers"));
  const Dim units = op.constant_int("num_units"), inputs = op.constant_int("input_size");
  const int64_t gates = stack.gate_count(), count = layers * stack.directions * 2 * gates;
  if (!op.Require(op.result_count() == 2 * count, "must give ", count, " weights and biases"))
    return {};
  const Dim size = WeightCount(stack, layers, inputs, units) + BiasCount(stack, layers, units);
  Pieces pieces(op, op.EnsureShape(op.input("params"), {size}));
  Values results;
  for (int64_t i = 0; i < count; ++i) {
    const Dim width = i < stack.directions * 2 * gates ? inputs : units * stack.directions;
    results.push_back(pieces.Take({units, i / gates % 2 == 0 ? width : units}));
  }
  for (int64_t i = 0; i < count; ++i) results.push_back(pieces.Take({units}));
  return results;
}

INLET_TF_OP_WITH(CudnnRNNParamsToCanonical,
                 "(num_layers: int32, num_units: int32, input_size: int32, params: T) -> (weights: "
                 "num_params * T, biases: num_params * T) {" INLET_CUDNN_ATTRIBUTES
                 "~dropout: float = 0.0}",
                 Unpack);
INLET_TF_OP_WITH(CudnnRNNParamsToCanonicalV2,
                 "(num_layers: int32, num_units: int32, input_size: int32, params: T) -> (weights: "
                 "num_params_weights * T, biases: num_params_biases * T) {" INLET_CUDNN_ATTRIBUTES
                 "~dropout: float = 0.0, num_proj: int = 0}",
                 Unpack);

}  // namespace
}  // namespace inlet::tf
