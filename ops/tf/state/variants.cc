// Optionals, ragged tensors in a variant, and stacks. Each is a bundle of lists.

#include "ops/tf/handle.h"
#include "ops/tf/idioms/idioms.h"
#include "ops/tf/signature.h"
#include "ops/tf/sparse/components.h"
#include "ops/tf/store.h"

namespace inlet::tf {
namespace {

Value Count(Lowering& op, Operand count) { return op.Scalar(count, DType::kInt64); }

Bundle Input(Lowering& op, const Object& object) {
  return op.Require(Is(object, Handle::kBundle), "its input holds another kind of value")
             ? object.handle->bundle
             : Bundle();
}

// The one part that can be the `component` of that type.
List PartOf(Lowering& op, const Bundle& bundle, int component, const Type& type) {
  const List* found = nullptr;
  for (const auto& [key, list] : bundle.parts) {
    if (key.component != component || key.dtype != type.dtype()) continue;
    if (type.has_rank() && key.rank != type.rank()) continue;
    if (found != nullptr) op.Unsupported("a value whose rank depends on the branch or trip");
    found = &list;
  }
  return op.Require(found != nullptr, "its input holds no ", type) ? *found : List();
}

// The gradient of a conditional gets what a branch computed through optionals.

INLET_TF_OP(OptionalNone, "() -> (optional: variant)") { return MakeObject(BundleOf(op, {})); }

INLET_TF_OP(OptionalFromValue,
            "(components: Toutput_types) -> (optional: variant) {Toutput_types: list(type)} # Only "
            "of plain tensors.") {
  return MakeObject(BundleOf(op, op.inputs("components")));
}

INLET_TF_OP(OptionalGetValue,
            "(optional: variant) -> (components: output_types) {output_types: list(type), "
            "output_shapes: list(shape)} # An optional without a value may give zeros.") {
  const Bundle bundle = Input(op, op.object("optional"));
  const std::vector<PartialShape>& shapes = op.attr("output_shapes").shapes();
  op.Require(std::ssize(shapes) == op.result_count(), "needs a shape for each result");
  Values results;
  for (int i = 0; i < op.result_count() && op.ok(); ++i) {
    const List part = PartOf(op, bundle, i, DeclaredType(op.result_dtype(i), shapes[i]));
    results.push_back(EnsureStatedShape(op, ListBuilder(op).Read(part, Count(op, 0)), shapes[i]));
  }
  return results;
}

// map_fn passes the rows of a ragged tensor as variants. Their components are the lengths of the
// rows along each ragged axis, and then the values: unlike splits, lengths can be cut and joined.

INLET_TF_OP(RaggedTensorToVariant,
            "(rt_nested_splits: RAGGED_RANK * Tsplits, rt_dense_values: Tvalues) -> "
            "(encoded_ragged: variant) {Tsplits: type = int64, batched_input: bool} # Only for "
            "lists and RaggedTensorFromVariant.") {
  Values splits = op.inputs("rt_nested_splits"), components;
  for (Value& each : splits) {
    each = AsInt64(op, op.EnsureRank(each, 1));
    components.push_back(host::RowLengths(op, each));
  }
  components.push_back(op.input("rt_dense_values"));
  if (!op.attr("batched_input").b()) return MakeObject(BundleOf(op, components));
  if (splits.empty()) {
    const Value values = components[0];
    const List rows = ListBuilder(op).FromTensor(Type(values.dtype()), values);
    return MakeObject(Bundle{Count(op, values.dim(0)),
                             {{{0, values.dtype(), values.rank() - 1}, rows}},
                             /*is_vector=*/true});
  }
  Bundle bundle = {.length = Count(op, components[0].dim(0)), .is_vector = true};
  Value bounds = splits[0];
  for (int i = 1; i < std::ssize(components); ++i) {
    const Value x = components[i];
    bundle.parts[{i - 1, x.dtype(), x.rank()}] =
        ListBuilder(op).Split(Type(x.dtype()), x, host::RowLengths(op, bounds));
    if (i < std::ssize(splits)) bounds = op.Gather(splits[i], bounds);
  }
  return MakeObject(bundle);
}

INLET_TF_OP(RaggedTensorFromVariant,
            "(encoded_ragged: variant) -> (output_nested_splits: output_ragged_rank * Tsplits, "
            "output_dense_values: Tvalues) {~input_ragged_rank: int, Tsplits: type = int64} # Of a "
            "scalar or a vector.") {
  const Bundle bundle = Input(op, op.object("encoded_ragged"));
  const int count = static_cast<int>(bundle.parts.size());
  const bool is_vector = bundle.is_vector;
  if (!op.Require(count > 0 && count + (is_vector ? 1 : 0) == op.result_count(),
                  "output_ragged_rank does not fit the input")) {
    return {};
  }
  Values results;
  for (int i = 0; i < count; ++i) {
    const DType dtype = i + 1 < count ? DType::kInt64 : op.result_dtype(op.result_count() - 1);
    const List part = PartOf(op, bundle, i, Type(dtype));
    if (!is_vector) {
      results.push_back(ListBuilder(op).Read(part, Count(op, 0)));
      continue;
    }
    const auto [joined, lengths] =
        ListBuilder(op).Concat(ListBuilder(op).Resize(part, bundle.length));
    if (i == 0) results.push_back(lengths);
    results.push_back(joined);
  }
  for (int i = 0; i + 1 < op.result_count(); ++i) {
    results[i] = op.Cast(host::SplitsOfLengths(op, results[i]), op.result_dtype());
  }
  return results;
}

// TensorFlow 1 keeps on stacks what the gradient of a loop needs from each trip. Popping only
// shortens the bundle, and leaves the rows where they are.

INLET_TF_OP(StackV2,
            "(max_size: int32) -> (handle: resource) {~elem_type: type, ~stack_name: string = ''} "
            "# max_size is not enforced.") {
  Cell& cell =
      op.store().DeclareLocal(op.node(), Cell::kArray, {}, MakeObject(Bundle{Count(op, 0)}));
  return MakeObject({Handle::kResource, &cell});
}

Cell* StackCell(Lowering& op) {
  const Object& handle = op.object("handle");
  Cell* cell = handle.handle != nullptr ? handle.handle->cell : nullptr;
  const bool is_stack = cell != nullptr && Is(cell->current, Handle::kBundle);
  return op.Require(is_stack, "its handle is not that of a stack") ? cell : nullptr;
}

INLET_TF_OP(StackPushV2,
            "(handle: resource, elem: T) -> (output: T) {~swap_memory: bool = false}") {
  Cell* cell = StackCell(op);
  if (cell == nullptr) return {};
  const Bundle& stack = cell->current.handle->bundle;
  const Value element = op.input("elem");
  const Bundle longer =
      WriteVariant(op, stack, stack.length, BundleOf(op, {element}), /*grow=*/true);
  if (op.ok()) op.store().Write(*cell, MakeObject(longer), &op.node());
  return element;
}

INLET_TF_OP(StackPopV2, "(handle: resource) -> (elem: elem_type)") {
  Cell* cell = StackCell(op);
  if (cell == nullptr) return {};
  Bundle stack = cell->current.handle->bundle;
  stack.length = op.Sub(stack.length, 1);
  const List part = PartOf(op, stack, 0, Type(op.result_dtype()));
  if (op.ok()) op.store().Write(*cell, MakeObject(stack), &op.node());
  return ListBuilder(op).Read(part, stack.length);
}

INLET_TF_OP(StackCloseV2, "(handle: resource) -> ()") { return {}; }

}  // namespace
}  // namespace inlet::tf
