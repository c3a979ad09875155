#include "ops/tf/list.h"

#include <algorithm>
#include <utility>

#include "ops/tf/idioms/idioms.h"

namespace inlet::tf {
namespace {

// Whether `indices` is 0, 1, 2 and so on.
bool CountsUp(Value indices) {
  // A cast to anything narrower may wrap.
  while (indices.DefinedBy(core::kCast) != nullptr && IsInteger(indices.dtype()) &&
         ByteSize(indices.dtype()) >= 4) {
    indices = indices.node()->operand(0);
  }
  const Tensor* known = indices.constant();
  if (known == nullptr) return indices.DefinedBy(core::kIota) != nullptr;
  for (int64_t i = 0; i < known->size(); ++i) {
    if (known->IntAt(i) != i) return false;
  }
  return known->rank() == 1;
}

Dim KnownLength(const List& list) {
  return list.buffer ? list.buffer.dim(0) : ContentOf(list.length);
}

}  // namespace

bool List::is_ragged() const {
  return element && std::ranges::any_of(element->dims(), &Dim::is_unknown);
}

List ListBuilder::Empty(Type declared, Value length) {
  return {.declared = std::move(declared), .length = AsIndex(b_, length)};
}

List ListBuilder::FromTensor(Type declared, Value tensor) {
  tensor = Ensure(tensor, declared, 1);
  b_.Require(b_.Rank(tensor) > 0, "cannot make a list of a scalar");
  b_.Require(tensor.dtype() == declared.dtype(), "the list holds ", declared.dtype(), ", not ",
             tensor.dtype());
  return {std::move(declared), Type(tensor.dtype(), DimsOf(tensor, 1)), {}, tensor};
}

List ListBuilder::Split(Type declared, Value tensor, Value lengths) {
  if (!b_.Require(b_.Rank(tensor) > 0, "cannot split a scalar")) return {};
  lengths = b_.ExpandDims(b_.EnsureRank(b_.Cast(lengths, DType::kInt64), 1), {1});
  b_.Assert(b_.And(b_.Eq(b_.ReduceAll("sum", lengths), tensor.dim(0)),
                   b_.ReduceAll("all", b_.Ge(lengths, 0))),
            "the lengths do not add up to the tensor's");
  const Value place = b_.Iota(b_.Max(b_.ReduceAll("max", lengths), 0));
  const Value rows = b_.Select(b_.Lt(place, lengths),
                               b_.Add(b_.Cumulate("sum", lengths, 0, true), place), tensor.dim(0));
  Ints one_row(tensor.rank(), 0);
  one_row[0] = 1;
  const Value padded = b_.Pad(tensor, Ints(tensor.rank(), 0), one_row);
  const Value others =
      b_.Broadcast(b_.Vector(DimsOf(tensor, 1)), {lengths.dim(0), tensor.rank() - 1});
  Dims element = tensor.dims();
  element[0] = Dim::Unknown();
  return {std::move(declared),
          Type(tensor.dtype(), element),
          {},
          b_.Gather(padded, rows),
          b_.Add(b_.Concat({lengths, others}, 1), 1)};
}

Value ListBuilder::Length(const List& list) {
  return list.buffer ? b_.Materialize(list.buffer.dim(0)) : list.length;
}

List ListBuilder::Resize(List list, Value length) {
  if (!list.buffer) {
    list.length = AsIndex(b_, length);
    return list;
  }
  list = Conform(list, *list.element);
  length = b_.Cast(length, DType::kInt64);
  const Value added = b_.Max(b_.Sub(length, Length(list)), 0);
  for (Value* rows : {&list.buffer, &list.sizes}) {
    if (!b_.ok()) return {};
    const Ints none(rows->rank(), 0);
    Sizes high = none;
    high.parts[0] = added;
    Sizes exact = Ints(rows->rank(), -1);
    exact.parts[0] = length;
    *rows = b_.EnsureShape(b_.SliceAxis(b_.Pad(*rows, none, high), 0, 0, length), exact);
  }
  return list;
}

List ListBuilder::Declare(List list, const Type& declared) {
  if (!declared.has_rank()) return list;
  Dims dims = declared.dims();
  if (list.declared.rank() == declared.rank()) {
    for (int axis = 0; axis < declared.rank(); ++axis) {
      if (dims[axis].is_unknown()) dims[axis] = list.declared.dim(axis);
    }
  }
  list.declared = Type(list.declared.dtype(), dims);
  return list;
}

Value ListBuilder::Ensure(Value x, const Type& declared, int leading) {
  if (!declared.has_rank()) return x;
  Dims dims(leading, -1);
  for (const Dim dim : declared.dims()) dims.push_back(dim.is_unknown() ? -1 : dim);
  return b_.EnsureShape(x, dims);
}

List ListBuilder::Conform(List list, const Type& element) {
  const bool was_written = static_cast<bool>(list.buffer);
  list.element = element;
  if (!was_written) {
    Sizes shape = {std::exchange(list.length, {})};
    // A size may be negative where the branch or loop that writes such an element does not run.
    for (const Dim dim : element.dims()) {
      shape.parts.emplace_back(dim.is_unknown() ? 0 : inlet::Max(dim, 0));
    }
    list.buffer = b_.Full(shape, 0, element.dtype());
  }
  if (!list.sizes) {
    const Value row =
        was_written ? b_.Add(b_.Vector(DimsOf(list.buffer, 1)), 1) : b_.Scalar(0, DType::kInt64);
    list.sizes = b_.Broadcast(row, {list.buffer.dim(0), element.rank()});
  }
  return list;
}

// Elements that were never written are zeros, if their shape is known.
List ListBuilder::WithBuffer(List list) {
  if (list.buffer) return list;
  const Type declared = list.declared;
  b_.Require(declared.has_rank() && std::ranges::none_of(declared.dims(), &Dim::is_unknown),
             "reads a list that has no element yet, and no complete element shape");
  return Conform(std::move(list), declared);
}

List ListBuilder::Admit(List list, const Type& element) {
  b_.Require(element.dtype() == list.declared.dtype(), "the list holds ", list.declared.dtype(),
             ", not ", element.dtype());
  const Type common = list.element ? Join(*list.element, element) : element;
  b_.Require(common.has_rank(), "a list whose elements differ in rank is not supported");
  return Conform(std::move(list), common);
}

// The buffer, with the sizes that all elements share.
Value ListBuilder::Rows(const List& list) {
  return list.element ? Ensure(list.buffer, *list.element, 1) : Value();
}

// Cuts the axes of `padded` after the `leading` ones to `sizes`, a row like those of List::sizes.
Value ListBuilder::Trim(const List& list, Value padded, Value sizes, int leading) {
  const Value stops = b_.Select(b_.Eq(sizes, 0), core::kToEnd, b_.Sub(sizes, 1));
  for (int axis = 0; axis < list.element->rank(); ++axis) {
    if (!list.element->dim(axis).is_unknown()) continue;
    padded = b_.SliceAxis(padded, leading + axis, 0, b_.Gather(stops, axis));
  }
  return padded;
}

// The elements must agree from `first_axis` on. Their rows may be padded for one that is gone.
Value ListBuilder::TrimToCommonShape(const List& list, Value rows, Value sizes, int first_axis) {
  const Value largest = b_.Reduce("max", b_.Pad(sizes, {0, 0}, {1, 0}), {0});
  const Value agrees = b_.Or(b_.Eq(sizes, largest), b_.Eq(sizes, 0));
  b_.Assert(b_.ReduceAll("all", b_.SliceAxis(agrees, 1, first_axis, core::kToEnd)),
            "the elements of a list differ in shape");
  return Trim(list, rows, largest, 1);
}

Value ListBuilder::Read(List list, Value index) {
  list = WithBuffer(std::move(list));
  index = b_.Reshape(index, {});
  Value row = b_.Gather(Rows(list), index);
  if (list.is_ragged()) {
    const Value sizes = b_.Gather(list.sizes, index);
    b_.Assert(b_.Gt(b_.Gather(sizes, 0), 0),
              "reads a list element that was never written, and whose shape is not stated");
    row = Trim(list, row, sizes, 0);
  }
  return Ensure(row, list.declared);
}

Value ListBuilder::Stack(List list) {
  list = WithBuffer(std::move(list));
  Value rows = Rows(list);
  if (list.is_ragged()) rows = TrimToCommonShape(list, rows, list.sizes, 0);
  return Ensure(rows, list.declared, 1);
}

Value ListBuilder::Gather(List list, Value indices) {
  indices = b_.EnsureRank(indices, 1);
  if (CountsUp(indices) && ProvablyEqual(indices.dim(0), KnownLength(list))) {
    return Stack(std::move(list));
  }
  list = WithBuffer(std::move(list));
  Value rows = b_.Gather(Rows(list), indices);
  if (list.is_ragged()) rows = TrimToCommonShape(list, rows, b_.Gather(list.sizes, indices), 0);
  return Ensure(rows, list.declared, 1);
}

// Makes each axis at least as long as `shape` says.
Value ListBuilder::PadTo(Value rows, const Sizes& shape) {
  const Value missing = b_.Max(b_.Sub(b_.Vector(shape), b_.ShapeOf(rows)), 0);
  return b_.Pad(rows, Ints(b_.Rank(rows), 0), missing);
}

ListBuilder::Joined ListBuilder::Concat(List list, Value leading_sizes) {
  const bool has_leading_sizes = leading_sizes && leading_sizes.dim(0) != 0;
  const Type& known = list.element ? *list.element : list.declared;
  if (known.rank() > 0 && (has_leading_sizes || known.dim(0).is_unknown())) {
    // The first size may differ from element to element, and an empty list needs none.
    Dims dims = known.dims();
    dims[0] = Dim::Unknown();
    const Type element(known.dtype(), dims);
    if (list.buffer || std::ranges::count_if(dims, &Dim::is_unknown) == 1) {
      list = Conform(std::move(list), element);
    }
  }
  list = WithBuffer(std::move(list));
  Value rows = Rows(list);
  if (!b_.Require(rows.rank() >= 2, "cannot concatenate scalars")) return {};
  if (!list.is_ragged()) {
    Dims shape = DimsOf(rows, 1);
    shape[0] = shape[0] * rows.dim(0);
    return {b_.Reshape(rows, shape), b_.Full({rows.dim(0)}, rows.dim(1), DType::kInt64)};
  }
  rows = TrimToCommonShape(list, rows, list.sizes, 1);
  // An unwritten element has the length that is given for it, or else the one that all others have.
  Value lengths = b_.Sub(b_.Gather(list.sizes, 0, 1), 1);
  const Value is_unwritten = b_.Lt(lengths, 0);
  const Value longest = b_.ReduceAll("max", lengths);
  Value assumed =
      b_.Select(b_.ReduceAll("all", b_.Or(is_unwritten, b_.Eq(lengths, longest))), longest, -1);
  if (has_leading_sizes) {
    const Dim count = lengths.dim(0);
    assumed = b_.Gather(b_.Pad(leading_sizes, {0}, {count}, assumed), b_.Iota(count));
    Sizes shape = Ints(rows.rank(), 0);
    shape.parts[1] = b_.Max(b_.ReduceAll("max", assumed), 0);
    rows = PadTo(rows, shape);
  }
  lengths = b_.Select(is_unwritten, assumed, lengths);
  b_.Assert(b_.ReduceAll("all", b_.Ge(lengths, 0)), "a list has an element that was never written");
  const Value is_filled = b_.Lt(b_.Iota(rows.dim(1)), b_.ExpandDims(lengths, {1}));
  return {b_.GatherNd(rows, b_.NonZero(is_filled)), lengths};
}

List ListBuilder::Add(List a, List b) {
  b_.Require(a.declared.dtype() == b.declared.dtype(), "cannot add lists of ", a.declared.dtype(),
             " and ", b.declared.dtype());
  b_.Assert(b_.Eq(Length(a), Length(b)), "cannot add lists of different lengths");
  if (!a.buffer) std::swap(a, b);
  a = Declare(std::move(a), b.declared);
  if (a.stated_shape != b.stated_shape) a.stated_shape.reset();
  if (!b.buffer) return a;
  a = Admit(std::move(a), *b.element);
  b = Conform(std::move(b), *a.element);
  if (!b_.ok()) return {};
  if (a.is_ragged()) {
    const Value is_unwritten = b_.Eq(b_.Min(a.sizes, b.sizes), 0);
    b_.Assert(b_.ReduceAll("all", b_.Or(is_unwritten, b_.Eq(a.sizes, b.sizes))),
              "cannot add list elements of different shapes");
    a.buffer = PadTo(a.buffer, b_.ShapeOf(b.buffer));
    b.buffer = PadTo(b.buffer, b_.ShapeOf(a.buffer));
  }
  a.buffer = b_.Add(a.buffer, EnsureShapeOf(b_, b.buffer, a.buffer));
  a.sizes = b_.Max(a.sizes, EnsureShapeOf(b_, b.sizes, a.sizes));
  return a;
}

List ListBuilder::ZerosLike(List list) {
  if (list.buffer) list.buffer = b_.FullLike(list.buffer, 0);
  return list;
}

List ListBuilder::Append(List a, List b) {
  const Value length = b_.Add(Length(a), Length(b));
  if (!b.buffer) return Resize(std::move(a), length);
  a = Admit(std::move(a), *b.element);
  b = Conform(std::move(b), *a.element);
  if (!b_.ok()) return {};
  if (a.is_ragged()) {
    const auto row_shape = [&](Value rows) { return Sizes{0, b_.Vector(DimsOf(rows, 1))}; };
    a.buffer = PadTo(a.buffer, row_shape(b.buffer));
    b.buffer = PadTo(b.buffer, row_shape(a.buffer));
  }
  a.buffer = b_.Concat({a.buffer, b.buffer}, 0);
  a.sizes = b_.Concat({a.sizes, b.sizes}, 0);
  return a;
}

List ListBuilder::Write(List list, Value index, Value element, bool grow) {
  element = Ensure(element, list.declared);
  b_.Rank(element);
  list = Admit(std::move(list), element.type().WithoutContent());
  index = AsIndex(b_, index);
  list.buffer = b_.Put(list.buffer, index, element, grow);
  list.sizes = b_.Put(list.sizes, index, b_.Add(b_.Vector(element.dims()), 1), grow);
  return list;
}

List ListBuilder::Scatter(List list, Value indices, Value elements, bool grow) {
  indices = b_.Cast(b_.EnsureRank(indices, 1), DType::kInt64);
  List added = FromTensor(list.declared, elements);
  if (!b_.ok()) return {};
  const Dim count = added.buffer.dim(0);
  if (CountsUp(indices) && ProvablyEqual(indices.dim(0), count) &&
      (grow ? ProvablyAtMost(KnownLength(list), count) : ProvablyEqual(KnownLength(list), count))) {
    added.stated_shape = list.stated_shape;
    return added;
  }
  if (grow) list = Resize(list, b_.Max(Length(list), IndexLimit(b_, indices)));
  list = Admit(std::move(list), *added.element);
  list.buffer = ScatterRows(b_, list.buffer, indices, added.buffer, "replace");
  list.sizes =
      ScatterRows(b_, list.sizes, indices, Conform(added, *added.element).sizes, "replace");
  return list;
}

}  // namespace inlet::tf
