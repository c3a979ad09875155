// The functions that a layer's option `activation` may name.

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "ops/keras/idioms.h"

namespace inlet::keras {
namespace {

// A parameter that only an operation, or the activation's own layer, can set.
double Parameter(Lowering& op, std::string_view name, double otherwise) {
  return op.has(name) ? op.number(name) : otherwise;
}

int64_t AxisParameter(Lowering& op) { return op.has("axis") ? op.integer("axis") : -1; }

template <const composite::CompositeDef& kDefinition>
Value Plain(Lowering& op, Value x) {
  return composite::Apply1(op, kDefinition, {x});
}

Value Elu(Lowering& op, Value x) {
  const double alpha = Parameter(op, "alpha", 1);
  const Value y = Plain<composite::kElu>(op, x);
  return alpha == 1 ? y : op.Select(op.Gt(x, 0), y, op.Mul(y, alpha));
}

Value Celu(Lowering& op, Value x) {
  const double alpha = Parameter(op, "alpha", 1);
  return op.Mul(Plain<composite::kElu>(op, op.Div(x, alpha)), alpha);
}

Value Gelu(Lowering& op, Value x, bool approximate) {
  return composite::Apply1(op, composite::kGelu, {x}, {{"approximate", approximate}});
}

Value HardSigmoid(Lowering& op, Value x) {
  return op.Clamp(op.Add(op.Mul(x, op.is_keras3() ? 1.0 / 6 : 0.2), 0.5), 0, 1);
}

Value HardSwish(Lowering& op, Value x) {
  return op.Mul(x, op.Clamp(op.Add(op.Mul(x, 1.0 / 6), 0.5), 0, 1));
}

Value Glu(Lowering& op, Value x) {
  const Values halves = op.Split(x, AxisParameter(op), 2);
  return op.Mul(halves[0], op.Sigmoid(halves[1]));
}

// As Keras computes it: the threshold comes from the sum of the running sums in the support.
Value Sparsemax(Lowering& op, Value x) {
  const int64_t axis = AxisParameter(op);
  x = op.MoveAxis(x, axis, -1);
  const Value sorted = op.TopK(x, x.dim(-1)).values;
  const Value sums = op.Cumulate("sum", sorted, -1);
  const Value counts = op.Add(Ramp(op, x.dim(-1), x.dtype()), 1);
  const Value support = op.Gt(op.Sub(sorted, op.Div(op.Sub(sums, 1), counts)), 0);
  const Value total = op.Reduce("sum", op.Select(support, sums, 0), {-1}, true);
  const Value size = op.Reduce("sum", op.Cast(support, x.dtype()), {-1}, true);
  return op.MoveAxis(op.Relu(op.Sub(x, op.Div(op.Sub(total, 1), size))), -1, axis);
}

Value Softmax(Lowering& op, Value x) { return op.Softmax(x, AxisParameter(op)); }
Value LogSoftmax(Lowering& op, Value x) { return op.LogSoftmax(x, AxisParameter(op)); }

struct Function {
  std::string_view name;
  Value (*apply)(Lowering& op, Value x);
};

constexpr Function kFunctions[] = {
    {"celu", Celu},
    {"elu", Elu},
    {"exponential", [](Lowering& op, Value x) { return op.Exp(x); }},
    {"gelu", [](Lowering& op,
                Value x) { return Gelu(op, x, op.has("approximate") && op.flag("approximate")); }},
    {"gelu_new", [](Lowering& op, Value x) { return Gelu(op, x, true); }},
    {"glu", Glu},
    {"hard_shrink",
     [](Lowering& op, Value x) {
       return op.Select(op.Gt(op.Abs(x), Parameter(op, "threshold", 0.5)), x, 0);
     }},
    {"hard_sigmoid", HardSigmoid},
    {"hard_silu", HardSwish},
    {"hard_swish", HardSwish},
    {"hard_tanh", [](Lowering& op, Value x) { return op.Clamp(x, -1, 1); }},
    {"leaky_relu",
     [](Lowering& op, Value x) {
       return composite::Apply1(op, composite::kLeakyRelu, {x},
                                {{"alpha", Parameter(op, "negative_slope", 0.2)}});
     }},
    {"linear", [](Lowering&, Value x) { return x; }},
    {"log_sigmoid",
     [](Lowering& op, Value x) { return op.Neg(Plain<composite::kSoftplus>(op, op.Neg(x))); }},
    {"log_softmax", LogSoftmax},
    {"log_softmax_v2", LogSoftmax},
    {"mish",
     [](Lowering& op, Value x) { return op.Mul(x, op.Tanh(Plain<composite::kSoftplus>(op, x))); }},
    {"relu", [](Lowering& op, Value x) { return op.Relu(x); }},
    {"relu6", [](Lowering& op, Value x) { return op.Clamp(x, 0, 6); }},
    {"selu", Plain<composite::kSelu>},
    {"sigmoid", [](Lowering& op, Value x) { return op.Sigmoid(x); }},
    {"silu", Plain<composite::kSilu>},
    {"soft_shrink",
     [](Lowering& op, Value x) {
       const double threshold = Parameter(op, "threshold", 0.5);
       return op.Sub(x, op.Clamp(x, -threshold, threshold));
     }},
    {"softmax", Softmax},
    {"softmax_v2", Softmax},
    {"softplus", Plain<composite::kSoftplus>},
    {"softsign", Plain<composite::kSoftsign>},
    {"sparse_plus",
     [](Lowering& op, Value x) {
       return op.Select(op.Lt(x, 1), op.Mul(op.Square(op.Relu(op.Add(x, 1))), 0.25), x);
     }},
    {"sparse_sigmoid",
     [](Lowering& op, Value x) { return op.Clamp(op.Mul(op.Add(x, 1), 0.5), 0, 1); }},
    {"sparsemax", Sparsemax},
    {"squareplus",
     [](Lowering& op, Value x) {
       return op.Mul(op.Add(x, op.Sqrt(op.Add(op.Square(x), Parameter(op, "b", 4)))), 0.5);
     }},
    {"swish", Plain<composite::kSilu>},
    {"tanh", [](Lowering& op, Value x) { return op.Tanh(x); }},
    {"tanh_shrink", [](Lowering& op, Value x) { return op.Sub(x, op.Tanh(x)); }},
};

}  // namespace

std::string ActivationName(const Json& activation) {
  if (activation.is_null()) return "linear";
  if (!activation.is_dict()) return activation.text;
  if (activation["class_name"].text != "function") return "";
  const std::string &module = activation["module"].text, &name = activation["config"].text;
  // Keras files tf.nn.softmax and tf.nn.log_softmax under "builtins", like a function of the
  // user's.
  const bool is_built_in = module.starts_with("keras.") || module.starts_with("tf_keras.") ||
                           module.starts_with("tensorflow.") ||
                           (module == "builtins" && name.ends_with("softmax_v2"));
  return is_built_in ? name : absl::StrCat(module, ".", name);
}

bool IsActivation(std::string_view name) {
  return std::ranges::count(kFunctions, name, &Function::name) > 0;
}

Value Activate(Lowering& op, std::string_view name, Value x) {
  const auto* function = std::ranges::find(kFunctions, name, &Function::name);
  if (function == std::end(kFunctions)) return op.Unsupported("the activation " + Quoted(name));
  return function->apply(op, x);
}

Value ApplyActivation(Lowering& op, Value x, std::string_view option) {
  const Json& activation = op.option(option);
  if (const Layer* layer = op.layer().FindChild(option)) {
    return op.Apply(*layer, {Masked{x}}).first().value;
  }
  return Activate(op, ActivationName(activation), x);
}

Value SoftmaxOver(Lowering& op, Value x, const Ints& axes) {
  if (axes.size() == 1) return op.Softmax(x, axes[0]);
  const Value powers = op.Exp(op.Sub(x, op.Reduce("max", x, axes, true)));
  return op.Div(powers, op.Reduce("sum", powers, axes, true));
}

double LargeNegative(const Lowering& op, DType dtype) {
  if (dtype != DType::kFloat16) return -1e9;
  return op.is_keras3() ? -30000 : -32752;
}

}  // namespace inlet::keras
