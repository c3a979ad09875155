// Constants, sizes and questions.

#include <algorithm>
#include <limits>
#include <string>
#include <utility>

#include "absl/container/flat_hash_set.h"
#include "absl/strings/str_cat.h"
#include "ir/hint.h"
#include "ops/core/builder.h"
#include "ops/core/known_sizes.h"
#include "ops/core/rules.h"

namespace inlet::core {
namespace {

// Bounds a list of constants that a lowering reads, which may be a splat of any length.
constexpr int64_t kLongestList = 1 << 22;

std::optional<int64_t> AsInteger(const Operand& operand) {
  if (const auto* number = std::get_if<int64_t>(&operand.held)) return *number;
  if (const auto* flag = std::get_if<bool>(&operand.held)) return *flag;
  const auto* dim = std::get_if<Dim>(&operand.held);
  return dim != nullptr && dim->is_static() ? std::optional(dim->value()) : std::nullopt;
}

// The tensor that `x` always is, if its type or its node tells.
std::optional<Tensor> KnownTensor(Value x) {
  if (const Tensor* constant = x.constant()) return *constant;
  const std::optional<Shape> shape = x.type().StaticShape();
  if (!shape || !IsNumeric(x.dtype()) || !ElementCount(*shape)) return std::nullopt;
  Ints elements;
  if (const Dims* content = x.type().content()) {
    for (const Dim element : *content) {
      if (element.is_static()) elements.push_back(element.value());
    }
  }
  if (std::ssize(elements) != ElementCount(*shape)) return std::nullopt;
  return Tensor::FromInts(x.dtype(), *shape, elements);
}

// A value whose dimensions are `dims`, among those that define their symbols.
Value DefinerOfShape(const Module& module, const Dims& dims) {
  for (const Dim dim : dims) {
    if (!dim.is_symbol()) continue;
    const Value value = module.Definition(dim).value;
    if (value.dims() == dims) return value;
  }
  return {};
}

// Collects the pieces of a vector. Adjacent integers, and adjacent sizes of one tensor, are one
// piece.
class VectorPieces {
 public:
  explicit VectorPieces(Builder& builder) : b_(builder) {}

  void Add(const Operand& part) {
    const auto* value = std::get_if<Value>(&part.held);
    const auto* dim = std::get_if<Dim>(&part.held);
    if (const std::optional<int64_t> number = AsInteger(part)) {
      Extend({}, *number);
    } else if (value != nullptr) {
      AddValue(*value);
    } else if (dim != nullptr && dim->is_symbol() && b_.module().Definition(*dim).value) {
      const SymbolDefinition definition = b_.module().Definition(*dim);
      Extend(definition.value, definition.axis);
    } else {
      AddValue(b_.Scalar(part, DType::kInt64));
    }
  }

  Value Finish() {
    if (pieces_.empty() && run_.empty()) return Constant();
    Flush();
    return b_.Concat(pieces_, 0);
  }

 private:
  void AddValue(Value value) {
    if (!b_.Require(IsInteger(value.dtype()) && value.rank() <= 1,
                    "sizes must be an integer scalar or vector, not ", value.type())) {
      return;
    }
    if (const Tensor* constant = value.constant(); constant && IsSmall(value.type())) {
      for (const int64_t number : constant->ToInts()) Extend({}, number);
      return;
    }
    Flush();
    value = b_.Cast(value, DType::kInt64);
    if (value.rank() == 0) value = b_.ExpandDims(value, {0});
    pieces_.push_back(value.rank() == 1 ? value : b_.Reshape(value, {-1}));
  }

  void Extend(Value source, int64_t number) {
    if (source != source_) Flush();
    source_ = source;
    run_.push_back(number);
  }

  Value Constant() { return b_.Const(Tensor::FromInts(DType::kInt64, {std::ssize(run_)}, run_)); }

  void Flush() {
    if (run_.empty()) return;
    const Value numbers = Constant();
    pieces_.push_back(source_ ? b_.Gather(b_.ShapeOf(source_), numbers) : numbers);
    run_.clear();
  }

  Builder& b_;
  Values pieces_;
  Value source_;  // If there is one, `run_` holds its axes, and otherwise the integers themselves.
  Ints run_;
};

const OpDef& OperatorOf(Dim::Kind kind) {
  switch (kind) {
    case Dim::Kind::kSum:
      return kAdd;
    case Dim::Kind::kProduct:
      return kMul;
    case Dim::Kind::kFloorDiv:
      return kFloorDiv;
    case Dim::Kind::kMod:
      return kMod;
    case Dim::Kind::kMin:
      return kMin;
    default:
      return kMax;
  }
}

// An input or an opaque call whose unknown rank is why that of `x` is unknown; null if none is
// near.
Value SourceOfUnknownRank(Value x) {
  constexpr size_t kMaxVisits = 1000;
  std::vector<Value> queue = {x};
  absl::flat_hash_set<Value> seen = {x};
  const auto visit = [&](absl::Span<const Value> values) {
    for (const Value value : values.first(std::min(values.size(), kMaxVisits))) {
      const bool open_shape =
          value.rank() == 1 && IsInteger(value.dtype()) && !value.dim(0).is_static();
      if ((value.rank() < 0 || open_shape) && seen.insert(value).second) queue.push_back(value);
    }
  };
  for (size_t next = 0; next < queue.size() && queue.size() < kMaxVisits; ++next) {
    const Value value = queue[next];
    const Node& node = *value.node();
    if (value.rank() < 0 && node.Is(kCall)) return value;
    if (!value.is_argument()) {
      visit(node.operands());
      for (const Region* region : node.regions()) visit(region->results());
    } else if (value.rank() < 0 && &node.parent() == &node.module().main()) {
      return value;
    }
  }
  return {};
}

absl::Status ExplainUnknownRank(const Module& module, Value x) {
  const Value source = SourceOfUnknownRank(x);
  if (const Node* call = source.DefinedBy(kCall)) {
    return Invalid("needs the rank of a result of the opaque operator ",
                   Quoted(Call(*call).callee()), ": give that a type rule");
  }
  for (const Variable& variable : module.variables()) {
    if (source && variable.argument == source) {
      return Invalid("needs the rank of variable ", Quoted(variable.name));
    }
  }
  for (const Value input : module.inputs()) {
    if (source ? input != source : input.rank() >= 0) continue;
    const std::string& name = module.input_names()[input.index()];
    return Invalid(source ? "needs" : "needs a rank that may follow from", " the rank of input ",
                   Quoted(name), ": give it a shape, as in ",
                   Hint{Option::kInputs, name + "[?,?]"});
  }
  return Invalid("needs the rank of a tensor whose rank depends on data");
}

}  // namespace

std::optional<Dims> KnownSizes(const Sizes& sizes) {
  Dims known;
  for (const Operand& part : sizes.parts) {
    if (const auto* value = std::get_if<Value>(&part.held)) {
      const Type& type = value->type();
      if (!IsInteger(type.dtype()) || type.rank() > 1 || !IsSmall(type)) return std::nullopt;
      for (int64_t i = 0; i < type.ElementCount().value(); ++i) {
        known.push_back(type.content() != nullptr ? (*type.content())[i] : Dim::Unknown());
      }
    } else if (const auto* dim = std::get_if<Dim>(&part.held)) {
      known.push_back(*dim);
    } else {
      const std::optional<int64_t> number = AsInteger(part);
      known.push_back(number ? *number : Dim::Unknown());
    }
  }
  return known;
}

Value Builder::Scalar(Operand number, DType dtype) {
  if (const auto* value = std::get_if<Value>(&number.held)) return Cast(*value, dtype);
  if (dtype == DType::kString && AsInteger(number) == 0) return Text("");
  if (!Require(IsNumeric(dtype), "a number cannot be of type ", dtype)) return {};
  if (const auto* real = std::get_if<double>(&number.held)) {
    return Const(Tensor::FromDoubles(dtype, {}, {*real}));
  }
  if (const std::optional<int64_t> integer = AsInteger(number)) {
    return Const(Tensor::FromInts(dtype, {}, {*integer}));
  }
  return Cast(Materialize(std::get<Dim>(number.held)), dtype);
}

Value Builder::Text(std::string_view text) {
  return Const(Tensor::FromStrings({}, {std::string(text)}));
}

Value Builder::Vector(const Sizes& sizes) {
  const auto* only = sizes.parts.size() == 1 ? std::get_if<Value>(&sizes.parts[0].held) : nullptr;
  if (only != nullptr && only->rank() == 1 && only->dtype() == DType::kInt64) return *only;
  if (const std::optional<Dims> known = KnownSizes(sizes)) {
    if (const Value source = DefinerOfShape(module(), *known)) return ShapeOf(source);
  }
  VectorPieces pieces(*this);
  for (const Operand& part : sizes.parts) pieces.Add(part);
  return pieces.Finish();
}

Value Builder::Lowest(DType dtype) {
  if (!Require(!IsComplex(dtype), "complex numbers have no order")) return {};
  if (IsUnsigned(dtype) || dtype == DType::kBool) return Scalar(0, dtype);
  return Scalar(-std::numeric_limits<double>::infinity(), dtype);  // An integer saturates.
}

Value Builder::Highest(DType dtype) {
  if (!Require(!IsComplex(dtype), "complex numbers have no order")) return {};
  return Scalar(std::numeric_limits<double>::infinity(), dtype);
}

Value Builder::Full(const Sizes& shape, Operand element, DType dtype) {
  return Broadcast(Scalar(element, dtype), shape);
}

Value Builder::FullLike(Value x, Operand element) {
  return Full(x.type().StaticShape() ? Sizes(x.dims()) : Sizes(ShapeOf(x)), element, x.dtype());
}

Value Builder::Materialize(Dim dim) {
  if (dim.is_static()) return Scalar(dim, DType::kInt64);
  const SymbolDefinition definition =
      dim.is_symbol() ? module().Definition(dim) : SymbolDefinition();
  if (definition.value) return Gather(ShapeOf(definition.value), definition.axis);
  if (!Require(!dim.operands().empty(), "needs a size that nothing in the graph has: ", dim)) {
    return {};
  }
  // Arithmetic could compute a broadcast size too, but its type would not say that it is one.
  const bool broadcasts = dim.kind() == Dim::Kind::kBroadcast;
  Value result;
  for (const Dim operand : dim.operands()) {
    const Value next = broadcasts ? Iota(operand) : Materialize(operand);
    result = result ? Binary(broadcasts ? kAdd : OperatorOf(dim.kind()), result, next) : next;
  }
  return broadcasts ? Gather(ShapeOf(result), 0) : result;
}

bool Builder::CanMaterialize(Dim dim) const {
  return !dim.is_unknown() && std::ranges::all_of(dim.Symbols(), [&](Dim symbol) {
    const Value value = module().Definition(symbol).value;
    if (!value) return false;
    // A region without an owner is the main one, or one that is being built around this place.
    const Region& home = value.node()->parent();
    return home.owner() == nullptr || home.Contains(region());
  });
}

int Builder::Rank(Value x) {
  if (x.rank() >= 0) return x.rank();
  if (Require(static_cast<bool>(x), "an operand is missing")) {
    Fail(ExplainUnknownRank(module(), x));
  }
  return 0;
}

int Builder::Axis(int64_t axis, int rank) {
  const bool valid = axis >= -rank && axis < rank;
  Require(valid, "axis ", axis, " is out of range for rank ", rank);
  return valid ? static_cast<int>(axis < 0 ? axis + rank : axis) : 0;
}

Ints Builder::ConstantInts(Value x, std::string_view what) {
  const std::optional<Tensor> known = KnownTensor(x);
  if (!known) Fail(absl::UnimplementedError(absl::StrCat(what, " must be a constant")));
  if (!known ||
      !Require(!Contains(kInexact, x.dtype()), what, " must hold integers, not ", x.dtype()) ||
      !Require(known->size() <= kLongestList, what, " has too many elements: ", known->size())) {
    return {};
  }
  return known->ToInts();
}

int64_t Builder::ConstantInt(Value x, std::string_view what) {
  const Ints ints = ConstantInts(x, what);
  return Require(ints.size() == 1, what, " must be one integer, not ", x.type()) ? ints[0] : 0;
}

Values Builder::Elements(Value x) {
  Rank(x);
  const Dim count = x.type().ElementCount();
  const bool countable = count.is_static() && count.value() <= module().limits().max_nodes;
  if (!countable) {
    Fail(absl::UnimplementedError(absl::StrCat("needs each element of ", x.type(),
                                               ", which must have a small, static shape")));
    return {};
  }
  Values elements(count.value(), x);
  if (x.rank() == 0) return elements;
  const Value flat = Reshape(x, {count});
  for (int64_t i = 0; i < count.value(); ++i) elements[i] = Gather(flat, i);
  return elements;
}

}  // namespace inlet::core
