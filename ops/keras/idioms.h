#ifndef INLET_OPS_KERAS_IDIOMS_H_
#define INLET_OPS_KERAS_IDIOMS_H_

#include <string>
#include <string_view>
#include <vector>

#include "ops/composite/composites.h"
#include "ops/idioms/idioms.h"
#include "ops/keras/lowering.h"

// What the lowerings of several families share. Like the builder's, these are safe after an error.
namespace inlet::keras {

// The registered layers and operations are written in these terms.
using idioms::AlongAxis;
using idioms::DimsAt;
using idioms::DimsOf;
using idioms::Joined;
using idioms::OtherAxes;
using idioms::Ramp;
using idioms::RampColumn;
using idioms::Sequence;
using idioms::WorkingDType;

inline constexpr double kEpsilon = 1e-7;  // keras.backend.epsilon().

// activations.cc

// The name of a saved function of Keras or TensorFlow; empty for a layer. Any other function's name
// comes after that of its module.
std::string ActivationName(const Json& activation);
bool IsActivation(std::string_view name);
// If the signature has the activation's own parameters, such as `alpha`, they apply.
Value Activate(Lowering& op, std::string_view name, Value x);
// Applies the function or the layer that an option holds.
Value ApplyActivation(Lowering& op, Value x, std::string_view option = "activation");
Value SoftmaxOver(Lowering& op, Value x, const Ints& axes);
// What stands for minus infinity in a masked softmax.
double LargeNegative(const Lowering& op, DType dtype);

// tensorflow.cc

// Lowers one of TensorFlow's operators, whose type attributes follow from the operands.
Values ApplyTensorFlow(Lowering& op, std::string_view name, const Values& operands,
                       Attributes attributes = {});
Value ApplyTensorFlow1(Lowering& op, std::string_view name, const Values& operands,
                       Attributes attributes = {});
Value Einsum(Lowering& op, const std::string& equation, const Values& operands);
bool IsTensorFlowOperator(std::string_view name);

// layers/categories.cc

// The option output_mode, in its current spelling.
std::string_view OutputMode(Lowering& op);
// Turns int64 ids into `dtype` as that mode says, where "tf_idf" only counts. An id that is not
// below `depth`, or negative, counts for nothing. `weights` may be null.
Value EncodeIds(Lowering& op, Value ids, int64_t depth, DType dtype, Value weights = {});

// idioms.cc

// The digit in the name of a layer such as Conv2D.
int SpatialRank(const Lowering& op);
// From the options strides, padding, data_format and dilation_rate.
core::Window ReadConvolutionWindow(Lowering& op, int rank);
// Casts the values to the dtype that Keras 3 computes them in together.
Values Promoted(Lowering& op, Values values);
Values ValuesOf(const std::vector<Masked>& tensors);
// Integers and bools become float32.
Value AsFloats(Lowering& op, Value x);
// x + y. But on TensorFlow, Keras 3 takes a `y` with one axis longer than 1 for a bias, and adds it
// along the last axis of `x` if that is as long, or else along axis 1 if that is. A model has
// learnt its weights that way, even where `y` was shaped for another axis.
Value AddAsKerasDoes(Lowering& op, Value x, Value y);
// Applies `function` with all but the last `rank` - 1 axes of `x` merged into one batch axis.
Value WithOneBatchAxis(Lowering& op, Value x, int rank, absl::FunctionRef<Value(Value)> function);
// x divided by its Euclidean norm over `axes`, which counts as at least `least`.
Value NormalizeL2(Lowering& op, Value x, const Ints& axes, double least);
Value OneHot(Lowering& op, Value indices, core::Operand depth, int64_t axis, Value on, Value off);
// Each element `count` times in a row.
Value RepeatElements(Lowering& op, Value x, int axis, int64_t count);
// tf.image.resize of [..., height, width, channels]. All but "nearest" give float32.
Value ResizeImages(Lowering& op, Value x, const core::Sizes& size, std::string_view method,
                   bool antialias = false);

}  // namespace inlet::keras

#endif  // INLET_OPS_KERAS_IDIOMS_H_
