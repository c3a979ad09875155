// TensorFlow 1's lists, which change in place behind a handle. The flow scalar only orders them.

#include "ops/tf/handle.h"
#include "ops/tf/idioms/idioms.h"
#include "ops/tf/lowering.h"
#include "ops/tf/signature.h"
#include "ops/tf/store.h"

namespace inlet::tf {
namespace {

Value Flow(Lowering& op) { return op.Scalar(0, DType::kFloat32); }

Results Create(Lowering& op) {
  const Type declared = DeclaredType(op.attr("dtype").dtype(), op.attr("element_shape").shape());
  if (!IsData(declared.dtype())) op.Unsupported(absl::StrCat("an array of ", declared.dtype()));
  const List list = ListBuilder(op).Empty(declared, op.input("size"));
  if (!op.ok()) return {};
  Cell& cell = op.store().DeclareLocal(op.node(), Cell::kArray, {}, MakeObject(list));
  cell.grows = op.attr("dynamic_size").b();
  const Object handle = MakeObject({Handle::kResource, &cell});
  return op.result_count() == 1 ? Results(handle) : Results{handle, Flow(op)};
}

// The array that the operand `handle` stands for. After an error it is empty and ignores writes.
class Array {
 public:
  explicit Array(Lowering& op) : op_(op) {
    const Object& handle = op.object("handle");
    Cell* cell = handle.handle != nullptr ? handle.handle->cell : nullptr;
    if (op.Require(cell != nullptr && Is(cell->current, Handle::kList),
                   "its handle is not that of a TensorArray")) {
      cell_ = cell;
    }
  }

  Cell* cell() const { return cell_; }
  // An array of gradients has the length of its original, and zeros until something is added.
  List list() const {
    if (cell_ == nullptr) return {};
    const List& own = cell_->current.handle->list;
    if (cell_->gradient_of == nullptr) return own;
    ListBuilder lists(op_);
    const List& original = cell_->gradient_of->current.handle->list;
    if (!own.buffer) return lists.ZerosLike(original);
    const List sums = grows() ? lists.Resize(own, lists.Length(original)) : own;
    // Only the original can tell the shape of an element that has no gradient yet.
    return sums.is_ragged() ? lists.Add(sums, lists.ZerosLike(original)) : sums;
  }
  bool grows() const { return cell_ != nullptr && cell_->grows; }

  bool adds_up() const { return cell_ != nullptr && cell_->gradient_of != nullptr; }

  Results Become(List list) const {
    if (op_.ok()) op_.store().Write(*cell_, MakeObject(std::move(list)), &op_.node());
    return Flow(op_);
  }

 private:
  Lowering& op_;
  Cell* cell_ = nullptr;
};

Results Write(Lowering& op) {
  const Array array(op);
  ListBuilder lists(op);
  const List list = array.list();
  Value value = op.input("value");
  if (array.adds_up() && list.buffer) value = op.Add(value, lists.Read(list, op.input("index")));
  return array.Become(lists.Write(list, op.input("index"), value, array.grows()));
}

Results Scatter(Lowering& op) {
  const Array array(op);
  ListBuilder lists(op);
  List list = array.list();
  const Value indices = op.input("indices"), value = op.input("value");
  if (!array.adds_up() || !list.buffer) {
    return array.Become(lists.Scatter(list, indices, value, array.grows()));
  }
  if (list.is_ragged()) {
    return array.Become(
        lists.Scatter(list, indices, op.Add(value, lists.Gather(list, indices)), false));
  }
  list.buffer = ScatterRows(op, list.buffer, indices, value, "add");
  return array.Become(list);
}

Results Split(Lowering& op) {
  const Array array(op);
  ListBuilder lists(op);
  const List pieces = lists.Split(array.list().declared, op.input("value"), op.input("lengths"));
  const Value length = lists.Length(array.list());
  op.Assert(op.Binary(array.grows() ? core::kLe : core::kEq, length, lists.Length(pieces)),
            "the array's size is not the number of pieces");
  return array.Become(array.adds_up() ? lists.Add(array.list(), pieces) : pieces);
}

Results Read(Lowering& op) { return ListBuilder(op).Read(Array(op).list(), op.input("index")); }

Results Gather(Lowering& op) {
  const Type declared = DeclaredType(op.result_dtype(), op.attr("element_shape").shape());
  return ListBuilder(op).Gather(ListBuilder::Declare(Array(op).list(), declared),
                                op.input("indices"));
}

Results Concat(Lowering& op) {
  PartialShape shape = op.attr("element_shape_except0").shape();
  if (shape) shape->insert(shape->begin(), -1);
  const List list = ListBuilder::Declare(Array(op).list(), DeclaredType(op.result_dtype(), shape));
  const auto [value, lengths] = ListBuilder(op).Concat(list);
  return {value, lengths};
}

Results Size(Lowering& op) {
  return op.Cast(ListBuilder(op).Length(Array(op).list()), DType::kInt32);
}

Results Close(Lowering& op) { return {}; }

#define CREATE                                                           \
  "{dtype: type, element_shape: shape = ?, dynamic_size: bool = false, " \
  "~clear_after_read: bool = true, ~tensor_array_name: string = ''"
INLET_TF_OP_WITH(TensorArrayV2, "(size: int32) -> (handle: string) " CREATE "}", Create);
INLET_TF_OP_WITH(TensorArrayV3,
                 "(size: int32) -> (handle: resource, flow: float32) " CREATE
                 ", ~identical_element_shapes: bool = false} # Elements must have one rank.",
                 Create);

// The two versions differ in the dtype of the handle.
#define ARRAY_OP(name, rest, lower)                                       \
  INLET_TF_OP_WITH(TensorArray##name##V2, "(handle: string" rest, lower); \
  INLET_TF_OP_WITH(TensorArray##name##V3, "(handle: resource" rest, lower)

ARRAY_OP(Write, ", index: int32, value: T, flow_in: float32) -> (flow_out: float32)", Write);
ARRAY_OP(Scatter, ", indices: int32, value: T, flow_in: float32) -> (flow_out: float32)", Scatter);
ARRAY_OP(Split, ", value: T, lengths: int64, flow_in: float32) -> (flow_out: float32)", Split);
ARRAY_OP(Read, ", index: int32, flow_in: float32) -> (value: dtype)", Read);
ARRAY_OP(Gather, ", indices: int32, flow_in: float32) -> (value: dtype) {element_shape: shape = ?}",
         Gather);
ARRAY_OP(Concat,
         ", flow_in: float32) -> (value: dtype, lengths: int64) "
         "{element_shape_except0: shape = ?}",
         Concat);
ARRAY_OP(Size, ", flow_in: float32) -> (size: int32)", Size);
ARRAY_OP(Close, ") -> ()", Close);

INLET_TF_OP(TensorArrayGradV3,
            "(handle: resource, flow_in: float32) -> (grad_handle: resource, flow_out: float32) "
            "{source: string}") {
  Cell* array = Array(op).cell();
  if (array == nullptr) return {};
  return {MakeObject({Handle::kResource, &op.store().GradientOf(*array, op.attr("source").s())}),
          Flow(op)};
}

}  // namespace
}  // namespace inlet::tf
