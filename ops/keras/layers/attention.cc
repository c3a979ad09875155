#include <algorithm>
#include <cmath>

#include "ops/composite/sequences.h"
#include "ops/keras/idioms.h"

namespace inlet::keras {
namespace {

Value Both(Lowering& op, Value a, Value b) { return a && b ? op.And(a, b) : a ? a : b; }

// How far each query is after each key: int64 [queries, keys].
Value Distances(Lowering& op, Dim queries, Dim keys) {
  return op.Sub(RampColumn(op, queries), Ramp(op, keys));
}

// What a mask adds to the scores.
Value Penalty(Lowering& op, Value mask, DType dtype, double low) {
  return op.Mul(op.Cast(op.Not(mask), dtype), low);
}

Value FusedAttention(Lowering& op, Values operands, Value mask, Attributes attributes) {
  if (mask) operands.push_back(mask);
  return composite::Apply1(op, composite::kAttention, operands, attributes);
}

// Attention and AdditiveAttention.

// [..., queries, keys, depth].
Value PairwiseSums(Lowering& op, Value query, Value key) {
  return op.Add(op.ExpandDims(query, {-2}), op.ExpandDims(key, {-3}));
}

Value Scaled(Lowering& op, Value x, Value scale) { return scale ? op.Mul(x, scale) : x; }

Results SingleHead(Lowering& op) {
  const std::vector<Masked> inputs = op.inputs();
  if (!op.Require(inputs.size() == 2 || inputs.size() == 3, "it takes two or three inputs")) {
    return {};
  }
  const auto [query, query_mask] = inputs[0];
  const auto [value, value_mask] = inputs[1];
  const Value key = inputs.back().value;
  Value mask = value_mask ? op.ExpandDims(value_mask, {-2}) : Value();
  op.option("use_scale");  // It decides whether there is a weight.
  const bool is_causal = op.flag("causal");
  if (op.flag("use_causal_mask") || is_causal) {
    mask = Both(op, mask, op.Ge(Distances(op, query.dim(-2), key.dim(-2)), 0));
  }
  const DType dtype = query.dtype();
  if (mask) mask = Penalty(op, mask, dtype, dtype == DType::kFloat16 ? -65504 : -1e9);

  const bool is_additive = op.variant() == "additive";
  const bool is_dot = !is_additive && op.choice("score_mode", {"dot", "concat"}) == "dot";
  const Value scale = op.weight("scale", is_additive ? Dims{query.dim(-1)} : Dims{});
  const bool wants_scores = op.flag("return_attention_scores");
  Value y, scores;
  if (is_dot && !wants_scores) {
    y = FusedAttention(op, {Scaled(op, query, scale), key, value}, mask, {{"scale", 1.0}});
  } else {
    if (is_dot) {
      scores = Scaled(op, op.MatMul(query, key, false, true), scale);
    } else if (is_additive) {
      scores = op.Reduce("sum", Scaled(op, op.Tanh(PairwiseSums(op, query, key)), scale), {-1});
    } else {
      const Value terms = op.Tanh(Scaled(op, PairwiseSums(op, query, key), scale));
      scores = op.Mul(op.Reduce("sum", terms, {-1}), op.weight("concat_score_weight", {}));
    }
    scores = op.Softmax(mask ? op.Add(scores, mask) : scores);
    y = op.MatMul(scores, value);
  }
  if (query_mask) y = op.Select(op.ExpandDims(query_mask, {-1}), y, 0);
  Results results = Masked{y, query_mask};
  if (wants_scores) results.tensors.push_back({scores});
  return results;
}

const Registration kSingleHeads[] = {
    {"Attention",
     "(inputs, return_attention_scores = false, use_causal_mask = false) {use_scale, score_mode = "
     "'dot', causal = false, ~dropout} [scale if use_scale, concat_score_weight if "
     "score_mode=concat]",
     SingleHead},
    {"AdditiveAttention",
     "(inputs, return_attention_scores = false, use_causal_mask = false) {use_scale, causal = "
     "false, ~dropout} [scale if use_scale]",
     SingleHead, "additive"},
};

// Several heads.

// Multiplies the last `bound` axes of `x` by the sublayer's kernel, and gives the axes `outputs`.
Value Project(Lowering& op, std::string_view sublayer, Value x, int bound, const Dims& outputs) {
  const int free = op.Rank(x) - bound;
  const Dims inputs = DimsOf(x, std::max(free, 0)), leading = DimsOf(x, 0, free);
  const Value kernel = op.weight(absl::StrCat(sublayer, "/kernel"), Joined({inputs, outputs}));
  if (!op.ok()) return {};
  const Dim depth = Product(DimsOf(kernel, 0, bound)), width = Product(outputs);
  Value y =
      op.MatMul(op.Reshape(x, Joined({leading, {depth}})), op.Reshape(kernel, {depth, width}));
  if (const Value bias = op.weight(absl::StrCat(sublayer, "/bias"), outputs)) {
    y = op.Add(y, op.Reshape(bias, {width}));
  }
  return op.Reshape(y, Joined({leading, outputs}));
}

struct Sequences {
  Masked query, value, key;
};

Sequences ReadSequences(Lowering& op) {
  const auto read = [&](std::string_view name, std::string_view mask_name) {
    Masked x = op.tensor(name);
    if (x.value) x.value = op.Cast(x.value, op.float_dtype());
    if (const Value mask = op.tensor(mask_name).value) x.mask = op.Cast(mask, DType::kBool);
    return x;
  };
  Sequences in = {read("query", "query_mask"), read("value", "value_mask"),
                  read("key", "key_mask")};
  if (!in.key.value) in.key.value = in.value.value;
  return in;
}

// Null, or which keys each query may see.
Value ReadMask(Lowering& op, const Sequences& in) {
  Value mask = op.tensor("attention_mask").value;
  if (mask) mask = op.Cast(mask, DType::kBool);
  if (in.query.mask) mask = Both(op, mask, op.ExpandDims(in.query.mask, {-1}));
  if (in.value.mask) mask = Both(op, mask, op.ExpandDims(in.value.mask, {-2}));
  if (in.key.mask) mask = Both(op, mask, op.ExpandDims(in.key.mask, {-2}));
  const auto distances = [&] {
    return op.ExpandDims(Distances(op, in.query.value.dim(1), in.value.value.dim(1)), {0});
  };
  if (op.flag("use_causal_mask")) mask = Both(op, mask, op.Ge(distances(), 0));
  if (!op.option("sliding_window").is_null()) {
    mask = Both(op, mask, op.Lt(op.Abs(distances()), op.integer("sliding_window")));
  }
  return mask;
}

struct Attended {
  Value values, scores;
};

// Of [..., length, depth]. A query that may see no key gets the mean of the values, except where
// Keras 3 takes the path through its Softmax layer, which gives zeros.
Attended Attend(Lowering& op, Value query, Value key, Value value, Value mask, double scale,
                bool may_fuse) {
  const bool wants_scores = op.flag("return_attention_scores");
  const double low = LargeNegative(op, query.dtype());
  const bool zeroes_masked = mask && op.is_keras3() && (wants_scores || !may_fuse);
  if (mask && !op.is_keras3()) mask = Penalty(op, mask, query.dtype(), low);
  if (!wants_scores) {
    Attributes attributes = {{"scale", scale}};
    if (mask && op.is_keras3()) attributes.Set("masked_score", low);
    const Value y = FusedAttention(op, {query, key, value}, mask, attributes);
    return {zeroes_masked ? op.Select(op.Reduce("any", mask, {-1}, true), y, 0) : y};
  }
  Value scores = op.MatMul(op.Mul(query, scale), key, false, true);
  if (mask) scores = op.is_keras3() ? op.Select(mask, scores, low) : op.Add(scores, mask);
  scores = op.Softmax(scores);
  if (zeroes_masked) scores = op.Select(mask, scores, 0);
  return {op.MatMul(scores, value), scores};
}

// Of [..., heads, depth], over `axes`, which become one axis before the last.
Attended AttendOver(Lowering& op, const Ints& axes, Value query, Value key, Value value, Value mask,
                    int64_t depth) {
  const int rank = op.Rank(query), count = static_cast<int>(axes.size());
  const int outer = rank - 1 - count;
  Ints order = Sequence(0, rank - 1);
  std::erase_if(order, [&](int64_t axis) { return std::ranges::count(axes, axis) > 0; });
  if (!op.Require(std::ssize(order) == outer, "attention_axes does not fit the query")) return {};
  order.insert(order.end(), axes.begin(), axes.end());
  order.push_back(rank - 1);
  query = op.Transpose(query, order);
  key = op.Transpose(key, order);
  const Dims queries = DimsOf(query, outer, rank - 1), keys = DimsOf(key, outer, rank - 1);
  const auto merge = [&](Value x) {
    return op.Reshape(
        x, Joined({DimsOf(x, 0, outer), {Product(DimsOf(x, outer, rank - 1)), x.dim(-1)}}));
  };
  while (mask && op.ok() && op.Rank(mask) < outer + 2 * count) {
    mask = op.ExpandDims(mask, {std::max(mask.rank() - 2 * count, 0)});
  }
  if (mask && count != 1) {
    const Dims leading = DimsOf(mask, 0, outer);
    mask = op.Reshape(op.Broadcast(mask, Joined({leading, queries, keys})),
                      Joined({leading, {Product(queries), Product(keys)}}));
  }
  const bool may_fuse = rank == 4 && op.number("dropout") == 0;
  auto [y, scores] = Attend(op, merge(query), merge(key), merge(op.Transpose(value, order)), mask,
                            1 / std::sqrt(static_cast<double>(depth)), may_fuse);
  if (scores) scores = op.Reshape(scores, Joined({DimsOf(scores, 0, outer), queries, keys}));
  Ints back(rank);
  for (int i = 0; i < rank; ++i) back[order[i]] = i;
  return {op.Transpose(op.Reshape(y, Joined({DimsOf(y, 0, outer), queries, {y.dim(-1)}})), back),
          scores};
}

Results ProjectBack(Lowering& op, const Sequences& in, Attended attended, const Dims& outputs) {
  if (op.flag("use_gate")) {
    const Dims heads = {attended.values.dim(-2), attended.values.dim(-1)};
    const Value gate = op.Sigmoid(Project(op, "gate_dense", in.query.value, 1, heads));
    attended.values = op.Mul(attended.values, gate);
  }
  Results results = Masked{Project(op, "output_dense", attended.values, 2, outputs), in.query.mask};
  if (attended.scores) results.tensors.push_back({attended.scores});
  return results;
}

#define INLET_HEADS_ARGUMENTS                                                                    \
  "(query, value, key = null, query_mask = null, value_mask = null, key_mask = null, "           \
  "attention_mask = null, return_attention_scores = false, use_causal_mask = false) {~use_bias " \
  "= true, use_gate = false, sliding_window = null, dropout = 0, ~flash_attention, "
#define INLET_HEADS_WEIGHTS                                                                      \
  "} [query_dense/kernel, query_dense/bias if use_bias, key_dense/kernel, key_dense/bias if "    \
  "use_bias, gate_dense/kernel if use_gate, gate_dense/bias if use_gate and use_bias, "          \
  "value_dense/kernel, value_dense/bias if use_bias, output_dense/kernel, output_dense/bias if " \
  "use_bias]"

INLET_KERAS_LAYER("MultiHeadAttention", INLET_HEADS_ARGUMENTS
                  "num_heads, key_dim, value_dim = null, output_shape = null, attention_axes = "
                  "null, ~query_shape, ~key_shape, ~value_shape" INLET_HEADS_WEIGHTS) {
  Sequences in = ReadSequences(op);
  in.query.mask = op.tensor("query").mask;  // Keras overwrites the argument query_mask.
  for (const Value x : {in.query.value, in.value.value, in.key.value}) {
    if (x && op.is_keras3()) op.RemoveMask(x);  // Keras 3 does, and does not put them back.
  }
  const int64_t heads = op.positive("num_heads"), depth = op.positive("key_dim");
  const int64_t width = op.flag("value_dim") ? op.positive("value_dim") : depth;
  const int rank = op.Rank(in.query.value);
  Ints axes =
      op.option("attention_axes").is_null() ? Sequence(1, rank - 1) : op.integers("attention_axes");
  for (int64_t& axis : axes) axis = op.Axis(axis, rank);
  const Value query = Project(op, "query_dense", in.query.value, 1, {heads, depth});
  const Value key = Project(op, "key_dense", in.key.value, 1, {heads, depth});
  const Value value = Project(op, "value_dense", in.value.value, 1, {heads, width});
  const Ints shape = op.integers("output_shape");
  return ProjectBack(
      op, in, AttendOver(op, axes, query, key, value, ReadMask(op, in), depth),
      shape.empty() ? Dims{in.query.value.dim(-1)} : Dims(shape.begin(), shape.end()));
}

INLET_KERAS_LAYER("GroupQueryAttention GroupedQueryAttention", INLET_HEADS_ARGUMENTS
                  "head_dim, num_query_heads, num_key_value_heads" INLET_HEADS_WEIGHTS) {
  const Sequences in = ReadSequences(op);
  const int64_t heads = op.positive("num_query_heads"), depth = op.positive("head_dim");
  const int64_t groups = op.positive("num_key_value_heads");
  const auto shared = [&](std::string_view sublayer, Value x) {
    return RepeatElements(op, Project(op, sublayer, x, 1, {groups, depth}), 2, heads / groups);
  };
  const Value query =
      Project(op, "query_dense", op.EnsureRank(in.query.value, 3), 1, {heads, depth});
  const Value key = shared("key_dense", in.key.value);
  const Value value = shared("value_dense", in.value.value);
  return ProjectBack(op, in, AttendOver(op, {1}, query, key, value, ReadMask(op, in), depth),
                     {in.query.value.dim(-1)});
}

}  // namespace
}  // namespace inlet::keras
