#ifndef INLET_OPS_TF_LIST_H_
#define INLET_OPS_TF_LIST_H_

#include <optional>

#include "ops/core/builder.h"

namespace inlet::tf {

// A TensorList, or what a TensorArray holds, as ordinary tensors: a buffer with a row for each
// element. There is no buffer until a write tells the elements' rank. Where their sizes may differ,
// rows are padded with zeros and a second tensor keeps the true sizes.
struct List {
  // What the model says of every element. Dimensions may be unknown.
  Type declared;
  // What the writes have in common, once there is a buffer. Unknown where they may differ.
  std::optional<Type> element;

  Value length;  // An int64 scalar, until there is a buffer.
  Value buffer;
  // int64 [length, rank]: each size plus 1, or 0 in an unwritten row. Null if all rows are full.
  // Only a ragged list reads it, so for any other it is dead code.
  Value sizes;
  // The `element_shape` that a TensorList was made with, if that is one constant.
  std::optional<Tensor> stated_shape;

  bool is_ragged() const;
};

// Operations on lists, which give a new list and leave the old one as it was.
class ListBuilder {
 public:
  explicit ListBuilder(core::Builder& builder) : b_(builder) {}

  List Empty(Type declared, Value length);
  List FromTensor(Type declared, Value tensor);
  // Pieces of `tensor` along its first axis.
  List Split(Type declared, Value tensor, Value lengths);

  Value Length(const List& list);
  List Resize(List list, Value length);

  Value Read(List list, Value index);
  Value Stack(List list);
  Value Gather(List list, Value indices);
  struct Joined {
    Value tensor, lengths;
  };
  // `leading_sizes`, which may be null or empty, has the first size of each unwritten element.
  Joined Concat(List list, Value leading_sizes = {});

  // Element by element. One that was never written counts as zeros.
  List Add(List a, List b);
  List ZerosLike(List list);
  // The elements of `a`, and then those of `b`.
  List Append(List a, List b);

  // With `grow`, an index past the end lengthens the list.
  List Write(List list, Value index, Value element, bool grow);
  List Scatter(List list, Value indices, Value elements, bool grow);

  // Adds to what is declared of the elements.
  static List Declare(List list, const Type& declared);
  // `x` with every size that `declared` states, after its `leading` axes.
  Value Ensure(Value x, const Type& declared, int leading = 0);
  // The same list with a buffer for `element`, which is at least as general as its own.
  List Conform(List list, const Type& element);

 private:
  List WithBuffer(List list);
  List Admit(List list, const Type& element);
  Value Rows(const List& list);
  Value PadTo(Value rows, const core::Sizes& shape);
  Value Trim(const List& list, Value padded, Value sizes, int leading);
  Value TrimToCommonShape(const List& list, Value rows, Value sizes, int first_axis);

  core::Builder& b_;
};

}  // namespace inlet::tf

#endif  // INLET_OPS_TF_LIST_H_
