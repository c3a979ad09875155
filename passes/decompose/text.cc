// Joining strings by appending them.

#include "ops/host/ops.h"
#include "ops/idioms/idioms.h"
#include "passes/decompose/families.h"

namespace inlet::decompose {

// The strings are sorted by segment, and trip k appends the k-th string of every segment. A further
// segment holds one further string, so that no tensor is empty.
Value OfText(Builder& b, const Node& node) {
  const auto join = node.As<host::Join>();
  if (!join) return {};
  const Value size = SizeOf(b, join->x(), 0);
  const Value segments = b.Vector({join->segments(), join->count()});
  const Value order = b.TopK(b.Neg(segments), b.Add(size, 1)).indices;
  const Value sorted = b.Gather(b.Concat({join->x(), b.Full({1}, 0, DType::kString)}, 0), order);
  const Value slots = b.Add(join->count(), 1);
  const Value lengths = b.ScatterNd(b.Full({slots}, 0, DType::kInt64), b.ExpandDims(segments, {1}),
                                    b.FullLike(segments, 1), "add");
  const Value starts = b.Cumulate("sum", lengths, 0, /*exclusive=*/true);
  const Value nothing = b.Text(""), separator = b.Text(join->separator());
  const auto append = [&](Value k, absl::Span<const Value> joined) -> Values {
    const Value next = b.Apply1(host::kAppend, {b.Select(b.Gt(k, 0), separator, nothing),
                                                b.Gather(sorted, b.Min(b.Add(starts, k), size))});
    return {b.Apply1(host::kAppend, {joined[0], b.Select(b.Lt(k, lengths), next, nothing)})};
  };
  const Values joined = idioms::Repeat(b, b.Reduce("max", lengths, {0}),
                                       {b.Broadcast(nothing, b.ShapeOf(lengths))}, append);
  return b.ok() ? b.SliceAxis(joined[0], 0, 0, -1) : Value();
}

}  // namespace inlet::decompose
