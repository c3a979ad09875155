// Reference and resource variables, which differ only in when they are read.

#include "ops/tf/handle.h"
#include "ops/tf/idioms/idioms.h"
#include "ops/tf/lowering.h"
#include "ops/tf/signature.h"
#include "ops/tf/store.h"

namespace inlet::tf {
namespace {

Variable Describe(Lowering& op) {
  const Node& node = op.node();
  Variable variable{
      .name = node.origin().Name(),
      .type = DeclaredType(op.attr("dtype").dtype(), op.attr("shape").shape()),
      .placement = node.attrs().OrEmpty("_variable_placement", Attribute::Kind::kString).s(),
      .format = node.attrs().OrEmpty("_var_format", Attribute::Kind::kString).s()};
  if (!IsData(variable.type.dtype())) {
    op.Unsupported(absl::StrCat("a variable of type ", variable.type.dtype()));
  }
  // The oldest operator cannot tell a scalar from an unknown shape.
  if (op.name() == "Variable" && variable.type.rank() == 0) {
    variable.type = Type(variable.type.dtype());
  }
  if (const Attribute* stored = node.attrs().Find("_value")) {
    variable.stored = stored->tensor();
    const Type actual = Type::Of(*variable.stored).WithoutContent();
    if (op.name() == "Variable" && !variable.type.has_rank()) variable.type = actual;
    op.Require(Compatible(actual, variable.type), "is ", variable.type,
               ", but its stored value is ", actual);
  }
  const std::optional<Shape> shape = variable.type.StaticShape();
  op.Require(variable.type.rank() <= op.module().limits().max_rank &&
                 (!shape || ElementCount(*shape).has_value()),
             "no tensor can have the type ", variable.type);
  return variable;
}

template <Handle::Kind kind>
Results Declare(Lowering& op) {
  Variable variable = Describe(op);
  variable.container = op.attr("container").s();
  variable.shared_name = op.attr("shared_name").s();
  if (!op.ok()) return {};
  const bool is_anonymous = variable.shared_name == kAnonymousName;
  absl::StatusOr<Cell*> cell = op.store().DeclareVariable(op.node(), variable, is_anonymous);
  if (!cell.ok()) return op.Fail(cell.status());
  return MakeObject({kind, *cell});
}

// The variable that the first operand stands for; null after an error.
Cell* Target(Lowering& op) {
  const Object& handle = op.objects().front();
  Cell* cell = handle.handle != nullptr ? handle.handle->cell : nullptr;
  const bool is_variable = cell != nullptr && cell->kind != Cell::kArray && !cell->table;
  return op.Require(is_variable, "its first input is not a variable") ? cell : nullptr;
}

Value Current(Lowering& op) {
  Cell* cell = Target(op);
  return cell != nullptr ? op.store().Read(*cell, &op.node()).value : Value();
}

// Gives the variable again, which is the output of a reference operator.
Results Update(Lowering& op, Value value) {
  Cell* cell = Target(op);
  if (cell == nullptr) return {};
  const DType dtype = cell->variable.type.dtype();
  if (!op.Require(value.dtype() == dtype, "assigns ", value.dtype(), " to a variable of ", dtype)) {
    return {};
  }
  op.store().Write(*cell, value, &op.node());
  return op.objects().front();
}

Results Assign(Lowering& op) {
  const Cell* cell = Target(op);
  Value value = op.input("value");
  if (op.attr("validate_shape").b() && cell != nullptr && op.name() == "Assign") {
    value = ListBuilder(op).Ensure(value, cell->variable.type);
  }
  return Update(op, value);
}

template <const OpDef& combine>
Results AssignCombined(Lowering& op) {
  const Value old = Current(op);
  const Value change = op.EnsureShape(op.input("value"), op.ShapeOf(old));
  return Update(op, op.Binary(combine, old, change));
}

// How an update changes the element that it is aimed at.
enum class Change : uint8_t { kUpdate, kAdd, kSub, kMul, kDiv, kMin, kMax };

Value Scatter(Lowering& op, Change change, Value old, Value indices, Value updates) {
  switch (change) {
    case Change::kUpdate:
      return op.ScatterNd(old, indices, updates, "replace");
    case Change::kAdd:
      return op.ScatterNd(old, indices, updates, "add");
    case Change::kSub:
      return op.ScatterNd(old, indices, op.Sub(0, updates), "add");
    case Change::kMul:
      return op.ScatterNd(old, indices, updates, "mul");
    case Change::kMin:
      return ScatterUpdates(op, old, indices, updates, "min");
    case Change::kMax:
      return ScatterUpdates(op, old, indices, updates, "max");
    case Change::kDiv:
      break;
  }
  if (IsInteger(old.dtype())) return op.Unsupported("dividing integers");
  // The product of the divisors of one element may overflow although the quotient does not.
  const Value wide = op.Cast(old, IsComplex(old.dtype()) ? DType::kComplex128 : DType::kFloat64);
  const Value divisors =
      op.ScatterNd(op.FullLike(wide, 1), indices, op.Cast(updates, wide.dtype()), "mul");
  return op.Cast(op.Div(wide, divisors), old.dtype());
}

template <Change change>
Results ScatterRows(Lowering& op) {
  const Value old = Current(op);
  const Value indices = op.input("indices");
  Value updates = op.input("updates");
  if (!op.Require(op.Rank(old) > 0, "cannot scatter into a scalar")) return {};
  if (updates.rank() == 0) {
    Dims shape = indices.dims();
    shape.insert(shape.end(), old.dims().begin() + 1, old.dims().end());
    updates = op.Broadcast(updates, shape);
  }
  return Update(op, Scatter(op, change, old, op.ExpandDims(indices, {op.Rank(indices)}), updates));
}

template <Change change>
Results ScatterNd(Lowering& op) {
  if (op.has_attr("bad_indices_policy")) op.choice("bad_indices_policy", {"", "DEFAULT", "ERROR"});
  const Value old = Current(op);
  Value indices = op.input("indices");
  if (indices.rank() == 1) indices = op.ExpandDims(indices, {1});
  return Update(op, Scatter(op, change, old, indices, op.input("updates")));
}

Results IsInitialized(Lowering& op) {
  const Cell* cell = Target(op);
  const bool is_sure =
      cell != nullptr && (cell->variable.stored || (cell->current && !cell->on_entry));
  if (!is_sure) return op.Unsupported("asking this of a variable that may have no value");
  if (!cell->variable.stored) Current(op);  // The answer depends on coming after the write.
  return op.Scalar(true, DType::kBool);
}

constexpr std::string_view kReferenceVariable =
    "() -> (ref: ref dtype) {shape: shape, container: string = '', shared_name: string = ''}";
INLET_TF_OP_WITH(Variable, kReferenceVariable, Declare<Handle::kReference>);
INLET_TF_OP_WITH(VariableV2, kReferenceVariable, Declare<Handle::kReference>);
INLET_TF_OP_WITH(VarHandleOp,
                 "() -> (resource: resource) {container: string = '', shared_name: string = '', "
                 "~debug_name: string = '', dtype: type, shape: shape, "
                 "~allowed_devices: list(string) = []}",
                 Declare<Handle::kResource>);

INLET_TF_OP(TemporaryVariable, "() -> (ref: ref dtype) {shape: shape, var_name: string = ''}") {
  Variable variable = Describe(op);
  variable.shared_name = op.attr("var_name").s();
  if (!op.ok()) return {};
  return MakeObject(
      {Handle::kReference, &op.store().DeclareLocal(op.node(), Cell::kTemporary, variable)});
}

INLET_TF_OP(DestroyTemporaryVariable, "(ref: ref T) -> (value: T) {~var_name: string}") {
  return Current(op);
}

INLET_TF_OP(ReadVariableOp, "(resource: resource) -> (value: dtype)") { return Current(op); }

INLET_TF_OP(VariableShape, "(input: resource) -> (output: out_type) {out_type: type = int32}") {
  return op.Cast(op.ShapeOf(Current(op)), op.result_dtype());
}

INLET_TF_OP(ResourceGather,
            "(resource: resource, indices: Tindices) -> (output: dtype) "
            "{batch_dims: int = 0, ~validate_indices: bool = true}") {
  const Value indices = op.input("indices");
  int64_t batch_dims = op.attr("batch_dims").i();
  if (batch_dims < 0) batch_dims += op.Rank(indices);
  return op.Gather(Current(op), indices, batch_dims, batch_dims);
}

INLET_TF_OP(ResourceGatherNd, "(resource: resource, indices: Tindices) -> (output: dtype)") {
  return op.GatherNd(Current(op), op.input("indices"));
}

INLET_TF_OP_WITH(VarIsInitializedOp,
                 "(resource: resource) -> (is_initialized: bool) # Only of one that surely is.",
                 IsInitialized);
INLET_TF_OP_WITH(IsVariableInitialized,
                 "(ref: ref dtype) -> (is_initialized: bool) # Only of one that surely is.",
                 IsInitialized);

INLET_TF_OP_WITH(Assign,
                 "(ref: ref T, value: T) -> (output_ref: ref T) "
                 "{validate_shape: bool = true, ~use_locking: bool = true}",
                 Assign);
INLET_TF_OP_WITH(AssignVariableOp,
                 "(resource: resource, value: dtype) -> () {validate_shape: bool = false}", Assign);

constexpr std::string_view kChangeReference =
    "(ref: ref T, value: T) -> (output_ref: ref T) {~use_locking: bool = false}";
constexpr std::string_view kChangeResource = "(resource: resource, value: dtype) -> ()";
INLET_TF_OP_WITH(AssignAdd, kChangeReference, AssignCombined<core::kAdd>);
INLET_TF_OP_WITH(AssignSub, kChangeReference, AssignCombined<core::kSub>);
INLET_TF_OP_WITH(AssignAddVariableOp, kChangeResource, AssignCombined<core::kAdd>);
INLET_TF_OP_WITH(AssignSubVariableOp, kChangeResource, AssignCombined<core::kSub>);

#define SCATTER "(ref: ref T, indices: Tindices, updates: T) -> (output_ref: ref T) "
INLET_TF_OP_WITH(ScatterUpdate, SCATTER "{~use_locking: bool = true}",
                 ScatterRows<Change::kUpdate>);
constexpr std::string_view kScatter = SCATTER "{~use_locking: bool = false}";
INLET_TF_OP_WITH(ScatterAdd, kScatter, ScatterRows<Change::kAdd>);
INLET_TF_OP_WITH(ScatterSub, kScatter, ScatterRows<Change::kSub>);
INLET_TF_OP_WITH(ScatterMul, kScatter, ScatterRows<Change::kMul>);
INLET_TF_OP_WITH(ScatterDiv, SCATTER "{~use_locking: bool = false} # No integers.",
                 ScatterRows<Change::kDiv>);
INLET_TF_OP_WITH(ScatterMin, kScatter, ScatterRows<Change::kMin>);
INLET_TF_OP_WITH(ScatterMax, kScatter, ScatterRows<Change::kMax>);

INLET_TF_OP_WITH(ScatterNdUpdate,
                 SCATTER "{~use_locking: bool = true, bad_indices_policy: string = ''}",
                 ScatterNd<Change::kUpdate>);
constexpr std::string_view kScatterNd =
    SCATTER "{~use_locking: bool = false, bad_indices_policy: string = ''}";
INLET_TF_OP_WITH(ScatterNdAdd, kScatterNd, ScatterNd<Change::kAdd>);
INLET_TF_OP_WITH(ScatterNdSub, kScatterNd, ScatterNd<Change::kSub>);
INLET_TF_OP_WITH(ScatterNdMin, kScatterNd, ScatterNd<Change::kMin>);
INLET_TF_OP_WITH(ScatterNdMax, kScatterNd, ScatterNd<Change::kMax>);

#define RESOURCE_SCATTER "(resource: resource, indices: Tindices, updates: dtype) -> ()"
INLET_TF_OP_WITH(ResourceScatterUpdate, RESOURCE_SCATTER, ScatterRows<Change::kUpdate>);
INLET_TF_OP_WITH(ResourceScatterAdd, RESOURCE_SCATTER, ScatterRows<Change::kAdd>);
INLET_TF_OP_WITH(ResourceScatterSub, RESOURCE_SCATTER, ScatterRows<Change::kSub>);
INLET_TF_OP_WITH(ResourceScatterMul, RESOURCE_SCATTER, ScatterRows<Change::kMul>);
INLET_TF_OP_WITH(ResourceScatterDiv, RESOURCE_SCATTER " # No integers.", ScatterRows<Change::kDiv>);
INLET_TF_OP_WITH(ResourceScatterMin, RESOURCE_SCATTER, ScatterRows<Change::kMin>);
INLET_TF_OP_WITH(ResourceScatterMax, RESOURCE_SCATTER, ScatterRows<Change::kMax>);

constexpr std::string_view kResourceScatterNd =
    "(ref: resource, indices: Tindices, updates: T) -> () "
    "{~use_locking: bool = true, bad_indices_policy: string = ''}";
INLET_TF_OP_WITH(ResourceScatterNdUpdate, kResourceScatterNd, ScatterNd<Change::kUpdate>);
INLET_TF_OP_WITH(ResourceScatterNdAdd, kResourceScatterNd, ScatterNd<Change::kAdd>);
INLET_TF_OP_WITH(ResourceScatterNdSub, kResourceScatterNd, ScatterNd<Change::kSub>);
INLET_TF_OP_WITH(ResourceScatterNdMin, kResourceScatterNd, ScatterNd<Change::kMin>);
INLET_TF_OP_WITH(ResourceScatterNdMax, kResourceScatterNd, ScatterNd<Change::kMax>);

// The state of a tf.random.Generator is a counter of two words, and a key. Each number that is
// drawn may take 256 blocks.
INLET_TF_OP(RngReadAndSkip,
            "(resource: resource, alg: int32, delta: uint64) -> (value: int64) # Only Philox.") {
  const int64_t algorithm = op.constant_int("alg");
  if (algorithm != 1 && algorithm != 3) return op.Unsupported("an algorithm other than Philox");
  const Value state = op.EnsureShape(Current(op), {3});
  const Values words = AsIndices(op, state, 3);
  const Value low = op.Add(words[0], op.Mul(AsIndex(op, op.input("delta")), 256));
  const Value carry = op.Lt(op.Cast(low, DType::kUInt64), op.Cast(words[0], DType::kUInt64));
  Update(op, op.Vector({low, op.Add(words[1], op.Cast(carry, DType::kInt64)), words[2]}));
  return state;
}

}  // namespace
}  // namespace inlet::tf
