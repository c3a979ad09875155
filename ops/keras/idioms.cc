#include "ops/keras/idioms.h"

#include <algorithm>

namespace inlet::keras {
namespace {

// Bools are lowest, then integers, floats and complex numbers.
int Category(DType dtype) { return IsComplex(dtype) ? 3 : IsFloat(dtype) ? 2 : IsInteger(dtype); }

DType Promote(DType a, DType b) {
  if (a == b) return a;
  if (Category(a) != Category(b)) return Category(a) > Category(b) ? a : b;
  if (ByteSize(a) > ByteSize(b)) std::swap(a, b);
  if (IsFloat(a) && ByteSize(b) == 2) return DType::kFloat32;
  if (IsSigned(a) == IsSigned(b) || (IsSigned(b) && ByteSize(a) < ByteSize(b))) return b;
  return ByteSize(b) == 1 ? DType::kInt16 : ByteSize(b) == 2 ? DType::kInt32 : DType::kInt64;
}

}  // namespace

int SpatialRank(const Lowering& op) {
  const std::string& name = op.layer().type;
  return name[name.find_first_of("123")] - '0';
}

core::Window ReadConvolutionWindow(Lowering& op, int rank) {
  // Theano flips its kernels, and converters differ in whether they undo that.
  if (op.layer().producer.backend == "theano" && op.has("dilation_rate")) {
    op.Fail(absl::UnimplementedError(
        "Theano saved this convolution, and flips its kernels; load the weights in Keras 2.2 on "
        "TensorFlow, which converts them, and save the model again"));
  }
  core::Window window{.channels_first = op.channels_first(), .strides = op.sizes("strides", rank)};
  if (op.has("dilation_rate")) window.dilations = op.sizes("dilation_rate", rank);
  const std::string_view padding = op.choice("padding", {"valid", "same", "causal"});
  window.same = padding == "same";
  if (padding == "causal" && op.Require(rank == 1, "only one axis can be causal")) {
    window.pad_low = {(op.positive("kernel_size") - 1) * window.dilation(0)};
    window.pad_high = {0};
  }
  op.Fail(window.Check());
  return window;
}

Values Promoted(Lowering& op, Values values) {
  DType dtype = DType::kBool;
  for (const Value value : values) dtype = Promote(dtype, value.dtype());
  for (Value& value : values) value = op.Cast(value, dtype);
  return values;
}

Values ValuesOf(const std::vector<Masked>& tensors) {
  Values values;
  for (const Masked& tensor : tensors) values.push_back(tensor.value);
  return values;
}

Value AsFloats(Lowering& op, Value x) {
  return Category(x.dtype()) < Category(DType::kFloat32) ? op.Cast(x, DType::kFloat32) : x;
}

Value AddAsKerasDoes(Lowering& op, Value x, Value y) {
  const Producer& producer = op.layer().producer;
  const bool is_on_tensorflow =
      !producer.is_tfjs && (producer.backend.empty() || producer.backend == "tensorflow");
  const Dim length = y.type().ElementCount();
  const bool is_vector =
      length.is_static() && length.value() > 1 && std::ranges::count(y.dims(), length) == 1;
  if (!op.is_keras3() || !is_on_tensorflow || !is_vector || x.rank() < std::max(y.rank(), 2)) {
    return op.Add(x, y);
  }
  if (x.dim(-1) == length) return op.Add(x, op.Reshape(y, {length}));
  return op.Add(x, x.dim(1) == length ? AlongAxis(op, op.Reshape(y, {length}), 1, x.rank()) : y);
}

Value WithOneBatchAxis(Lowering& op, Value x, int rank, absl::FunctionRef<Value(Value)> function) {
  const int batch_axes = x.rank() - rank + 1;
  if (batch_axes < 0 || batch_axes == 1) return function(op.EnsureRank(x, rank));
  const Dims batch = DimsOf(x, 0, batch_axes);
  const Value y = function(op.Reshape(x, Joined({{Product(batch)}, DimsOf(x, batch_axes)})));
  return op.Reshape(y, Joined({batch, DimsOf(y, 1)}));
}

Value NormalizeL2(Lowering& op, Value x, const Ints& axes, double least) {
  const Value squares = op.Reduce("sum", op.Square(x), axes, true);
  return op.Mul(x, op.Min(op.Rsqrt(squares), 1 / least));
}

Value OneHot(Lowering& op, Value indices, core::Operand depth, int64_t axis, Value on, Value off) {
  return composite::Apply1(
      op, composite::kOneHot,
      {op.Cast(indices, DType::kInt64), op.Scalar(depth, DType::kInt64), on, off},
      {{"axis", op.Axis(axis, op.Rank(indices) + 1)}});
}

Value RepeatElements(Lowering& op, Value x, int axis, int64_t count) {
  if (count == 1) return x;
  const Dims before = DimsOf(x, 0, axis), after = DimsOf(x, axis + 1);
  const Value copies =
      op.Broadcast(op.ExpandDims(x, {axis + 1}), Joined({before, {x.dim(axis), count}, after}));
  return op.Reshape(copies, Joined({before, {x.dim(axis) * count}, after}));
}

Value ResizeImages(Lowering& op, Value x, const core::Sizes& size, std::string_view method,
                   bool antialias) {
  return WithOneBatchAxis(op, x, 4, [&](Value images) {
    if (method == "nearest") return op.Resize(images, size, "nearest", "half_pixel");
    images = op.Cast(images, DType::kFloat32);
    if (method == "bilinear" && !antialias) return op.Resize(images, size, "linear", "half_pixel");
    if (method == "bicubic" && !antialias) return op.Resize(images, size, "cubic", "half_pixel");
    const Value to = op.Cast(op.Vector(size), DType::kInt32);
    if (method == "area") return ApplyTensorFlow1(op, "ResizeArea", {images, to});
    const Value from = op.Cast(op.Vector(DimsOf(images, 1, 3)), DType::kFloat32);
    const Value scale = op.Div(op.Cast(to, DType::kFloat32), from);
    const std::string_view kernel = method == "bilinear"  ? "triangle"
                                    : method == "bicubic" ? "keyscubic"
                                                          : method;
    return ApplyTensorFlow1(op, "ScaleAndTranslate", {images, to, scale, op.FullLike(scale, 0)},
                            {{"kernel_type", kernel}, {"antialias", antialias}});
  });
}

}  // namespace inlet::keras
