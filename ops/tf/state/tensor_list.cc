// TensorFlow 2's lists, which are values.

#include "ops/tf/handle.h"
#include "ops/tf/idioms/idioms.h"
#include "ops/tf/lowering.h"
#include "ops/tf/signature.h"

namespace inlet::tf {
namespace {

// What the operand element_shape says. The scalar -1 leaves the rank open, and -1 a size.
Type Declared(Lowering& op, DType dtype) {
  if (!IsData(dtype)) op.Unsupported(absl::StrCat("a list of ", dtype));
  if (!op.has_input("element_shape")) return Type(dtype);
  const Type& shape = op.input("element_shape").type();
  if (shape.rank() != 1 || !shape.dim(0).is_static() ||
      shape.dim(0).value() > op.module().limits().max_rank) {
    return Type(dtype);
  }
  Dims dims(shape.dim(0).value());
  for (size_t axis = 0; shape.content() != nullptr && axis < dims.size(); ++axis) {
    if (const Dim dim = (*shape.content())[axis]; ProvablyAtMost(0, dim)) dims[axis] = dim;
  }
  return {dtype, dims};
}

// The list that is the first operand.
List Input(Lowering& op) {
  const Object& object = op.objects().front();
  if (!op.Require(Is(object, Handle::kList), "its first input is not a list")) return {};
  const List& list = object.handle->list;
  return ListBuilder::Declare(list, Declared(op, list.declared.dtype()));
}

// A list of variants is a bundle, and so is each of its elements.
bool OfVariants(Lowering& op) { return Is(op.objects().front(), Handle::kBundle); }
bool MakesVariants(Lowering& op) { return op.attr("element_dtype").dtype() == DType::kVariant; }

Bundle Variants(Lowering& op, const Object& object) {
  if (!Is(object, Handle::kBundle)) op.Unsupported("a list of lists");
  return op.ok() ? object.handle->bundle : Bundle();
}
Bundle Variants(Lowering& op) { return Variants(op, op.objects().front()); }

Type NewElements(Lowering& op) { return Declared(op, op.attr("element_dtype").dtype()); }

// `list`, as one that the node has made.
List New(Lowering& op, List list) {
  if (const Tensor* shape = op.input("element_shape").constant()) list.stated_shape = *shape;
  return list;
}

List Empty(Lowering& op, Value length) {
  return New(op, ListBuilder(op).Empty(NewElements(op), length));
}

Results Scatter(Lowering& op, List list) {
  return MakeObject(
      ListBuilder(op).Scatter(std::move(list), op.input("indices"), op.input("tensor"), true));
}

Results Concat(Lowering& op, List list, Value leading_sizes = {}) {
  const auto [tensor, lengths] = ListBuilder(op).Concat(std::move(list), leading_sizes);
  return {tensor, lengths};
}

INLET_TF_OP(EmptyTensorList,
            "(element_shape: shape_type, max_num_elements: int32) -> (handle: variant) "
            "{element_dtype: type} # max_num_elements is not enforced.") {
  if (MakesVariants(op)) return MakeObject(Bundle{op.Scalar(0, DType::kInt64)});
  return MakeObject(Empty(op, op.Scalar(0, DType::kInt64)));
}

INLET_TF_OP(TensorListReserve,
            "(element_shape: shape_type, num_elements: int32) -> (handle: variant) "
            "{element_dtype: type} # Elements must have one rank.") {
  if (MakesVariants(op)) return MakeObject(Bundle{AsIndex(op, op.input("num_elements"))});
  return MakeObject(Empty(op, op.input("num_elements")));
}

INLET_TF_OP(TensorListFromTensor,
            "(tensor: element_dtype, element_shape: shape_type) -> (output_handle: variant)") {
  if (OfVariants(op)) return MakeObject(Bundle{Variants(op).length, Variants(op).parts});
  return MakeObject(New(op, ListBuilder(op).FromTensor(NewElements(op), op.input("tensor"))));
}

INLET_TF_OP(TensorListSplit,
            "(tensor: element_dtype, element_shape: shape_type, lengths: int64) -> "
            "(output_handle: variant)") {
  return MakeObject(
      New(op, ListBuilder(op).Split(NewElements(op), op.input("tensor"), op.input("lengths"))));
}

INLET_TF_OP(TensorListScatter,
            "(tensor: element_dtype, indices: int32, element_shape: shape_type) -> "
            "(output_handle: variant)") {
  return Scatter(op, Empty(op, op.Scalar(0, DType::kInt64)));
}

INLET_TF_OP(TensorListScatterV2,
            "(tensor: element_dtype, indices: int32, element_shape: shape_type, "
            "num_elements: int32) -> (output_handle: variant)") {
  return Scatter(op, Empty(op, op.Max(op.input("num_elements"), 0)));
}

INLET_TF_OP(TensorListScatterIntoExistingList,
            "(input_handle: variant, tensor: element_dtype, indices: int32) -> "
            "(output_handle: variant)") {
  return Scatter(op, Input(op));
}

INLET_TF_OP(TensorListSetItem,
            "(input_handle: variant, index: int32, item: element_dtype) -> "
            "(output_handle: variant) {resize_if_index_out_of_bounds: bool = false}") {
  const bool grow = op.attr("resize_if_index_out_of_bounds").b();
  if (OfVariants(op)) {
    return MakeObject(
        WriteVariant(op, Variants(op), op.input("index"), Variants(op, op.object("item")), grow));
  }
  return MakeObject(ListBuilder(op).Write(Input(op), op.input("index"), op.input("item"), grow));
}

INLET_TF_OP(TensorListPushBack,
            "(input_handle: variant, tensor: element_dtype) -> (output_handle: variant)") {
  if (OfVariants(op)) {
    const Bundle list = Variants(op);
    return MakeObject(WriteVariant(op, list, list.length, Variants(op, op.object("tensor")), true));
  }
  ListBuilder lists(op);
  const List list = Input(op);
  return MakeObject(lists.Write(list, lists.Length(list), op.input("tensor"), true));
}

INLET_TF_OP(TensorListPopBack,
            "(input_handle: variant, element_shape: int32) -> "
            "(output_handle: variant, tensor: element_dtype)") {
  if (OfVariants(op)) {
    const Bundle list = Variants(op);
    const Value last = op.Sub(list.length, 1);
    return {MakeObject(Bundle{last, list.parts}), MakeObject(ReadVariant(op, list, last))};
  }
  ListBuilder lists(op);
  const List list = Input(op);
  const Value last = op.Sub(lists.Length(list), 1);
  return {MakeObject(lists.Resize(list, last)), lists.Read(list, last)};
}

INLET_TF_OP(TensorListResize, "(input_handle: variant, size: int32) -> (output_handle: variant)") {
  return MakeObject(ListBuilder(op).Resize(Input(op), op.input("size")));
}

INLET_TF_OP(TensorListLength, "(input_handle: variant) -> (length: int32)") {
  return op.Cast(OfVariants(op) ? Variants(op).length : ListBuilder(op).Length(Input(op)),
                 DType::kInt32);
}

INLET_TF_OP(TensorListElementShape,
            "(input_handle: variant) -> (element_shape: shape_type) "
            "# Only of a list that was made with a constant shape.") {
  const std::optional<Tensor> shape = Input(op).stated_shape;
  if (!shape) return op.Unsupported("asking this of a list whose stated shape is not a constant");
  return op.Cast(op.Const(*shape), op.result_dtype());
}

INLET_TF_OP(TensorListConcatLists,
            "(input_a: variant, input_b: variant) -> (output: variant) {~element_dtype: type}") {
  const Object& second = op.object("input_b");
  if (!op.Require(Is(second, Handle::kList), "its second input is not a list")) return {};
  return MakeObject(ListBuilder(op).Append(Input(op), second.handle->list));
}

INLET_TF_OP(TensorListGetItem,
            "(input_handle: variant, index: int32, element_shape: int32) -> "
            "(item: element_dtype)") {
  if (OfVariants(op)) return MakeObject(ReadVariant(op, Variants(op), op.input("index")));
  const Value item = ListBuilder(op).Read(Input(op), op.input("index"));
  // It gives an unwritten element its shape, also if it is known only at run time.
  const Value shape = op.input("element_shape");
  return shape.rank() == 1 && shape.constant() == nullptr ? op.EnsureShape(item, shape) : item;
}

INLET_TF_OP(TensorListGather,
            "(input_handle: variant, indices: int32, element_shape: int32) -> "
            "(values: element_dtype)") {
  return ListBuilder(op).Gather(Input(op), op.input("indices"));
}

INLET_TF_OP(TensorListStack,
            "(input_handle: variant, element_shape: int32) -> (tensor: element_dtype) "
            "{num_elements: int = -1}") {
  if (OfVariants(op)) {
    op.attr("num_elements");  // It only repeats the length.
    return MakeObject(Bundle{Variants(op).length, Variants(op).parts, /*is_vector=*/true});
  }
  const Value stacked = ListBuilder(op).Stack(Input(op));
  Ints shape(std::max(stacked.rank(), 1), -1);
  shape[0] = op.attr("num_elements").i();
  return op.EnsureShape(stacked, shape);
}

INLET_TF_OP(TensorListConcat,
            "(input_handle: variant) -> (tensor: element_dtype, lengths: int64) "
            "{element_shape: shape = ?}") {
  const Type declared = DeclaredType(op.result_dtype(), op.attr("element_shape").shape());
  return Concat(op, ListBuilder::Declare(Input(op), declared));
}

INLET_TF_OP(TensorListConcatV2,
            "(input_handle: variant, element_shape: shape_type, leading_dims: int64) -> "
            "(tensor: element_dtype, lengths: int64)") {
  return Concat(op, Input(op), Flatten(op, op.input("leading_dims")));
}

}  // namespace
}  // namespace inlet::tf
