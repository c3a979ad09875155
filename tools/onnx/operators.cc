#include "tools/onnx/operators.h"

#include <algorithm>
#include <vector>

#include "absl/base/no_destructor.h"
#include "absl/container/flat_hash_map.h"
#include "absl/strings/str_split.h"
#include "tools/onnx/workarounds.h"

namespace inlet::onnx {
namespace {

using enum DType;
using enum OperatorSpec::Widening;

// bfloat16 is only moved: few operators have it in every opset, and few runtimes compute it.
constexpr uint32_t kFloats = SetOf(kFloat16, kFloat32, kFloat64);
constexpr uint32_t kCommon = kFloats | SetOf(kInt32, kInt64, kUInt32, kUInt64);
constexpr uint32_t kBytes = SetOf(kInt8, kUInt8);
constexpr uint32_t kShorts = SetOf(kInt16, kUInt16);
constexpr uint32_t kNumbers = kCommon | kBytes | kShorts;
constexpr uint32_t kSigned = kFloats | SetOf(kInt8, kInt16, kInt32, kInt64);
constexpr uint32_t kAny = kNumbers | SetOf(kBool, kString);

// An operator that gained dtypes has a further row.
constexpr OperatorSpec kOperators[] = {
    {"Acos Acosh Asin Asinh Atan Atanh Cos Cosh Erf Sin Sinh Tan Tanh", "T", "T", kFloats},
    {"Ceil Exp Floor Log Pow Reciprocal Round Sqrt Sum", "T", "T", kFloats},
    {"Elu LeakyRelu Relu Selu Sigmoid Softplus Softsign", "T", "T", kFloats},
    {"Relu", "T", "T", kSigned, 14, kCompares},
    {"HardSigmoid InstanceNormalization PRelu", "T", "T", kFloats},
    {"HardSwish", "T", "T", kFloats, 14},
    {"GroupNormalization", "T", "T", kFloats, 21},
    {"QuantizeLinear", "--T", "T", kBytes, 13, kNever},
    {"QuantizeLinear", "--T", "T", kBytes | kShorts, 21, kNever},
    {"DequantizeLinear", "T-T", "f", kBytes | SetOf(kInt32), 13, kNever},
    {"DequantizeLinear", "T-T", "f", kBytes | kShorts | SetOf(kInt32), 21, kNever},
    {"MatMulInteger", "T-", "w", kBytes, 13, kNever},
    {"Gelu", "T", "T", kFloats, 20},
    {"AveragePool Conv ConvTranspose Gemm LogSoftmax Softmax", "T", "T", kFloats},
    {"BatchNormalization LRN", "T", "T", kFloats},
    {"GRU RNN", "TTTT-T", "TT", kFloats},
    {"LSTM", "TTTT-T", "TTT", kFloats},
    {"LayerNormalization", "T", "T", kFloats, 17},
    {"RandomNormalLike RandomUniformLike ReduceMean", "T-", "T", kFloats},
    {"DFT", "T-", "T", kFloats, 17},
    {"Trilu", "T-", "T", kFloats, 14},
    {"IsNaN", "T", "b", kFloats},
    {"IsInf", "T", "b", SetOf(kFloat32, kFloat64)},
    {"Add Div MatMul Mul Sub", "T", "T", kCommon},
    {"Add Div Mul Sub", "T", "T", kNumbers, 14},
    {"Abs Mod", "T", "T", kNumbers},
    {"Neg", "T", "T", kSigned},
    {"Clip Max Min Sign", "T", "T", kNumbers, 13, kCompares},
    {"Equal", "T", "b", kAny},
    {"Less LessOrEqual", "T", "b", kNumbers},
    {"And Not Or Xor", "T", "T", SetOf(kBool)},
    {"BitwiseAnd BitwiseOr BitwiseXor", "T", "T", kNumbers & ~kFloats, 18},
    {"BitShift", "T", "T", SetOf(kUInt64)},
    {"Where", "-T", "T", kAny},
    {"Range", "T", "T", SetOf(kInt64)},
    {"CumSum", "T-", "T", kCommon & ~SetOf(kFloat16)},
    {"ReduceProd ReduceSum", "T-", "T", kCommon},
    {"ReduceMax ReduceMin", "T-", "T", kCommon | kBytes, 13, kCompares},
    {"ArgMax ArgMin", "T", "i", kNumbers, 13, kCompares},
    {"TopK", "T-", "Ti", kNumbers, 13, kCompares},
    {"Unique", "T", "Tiii", kAny},
    {"MaxPool", "T", "T", kFloats | kBytes, 13, kCompares},
    {"NonMaxSuppression", "TT-T", "i", SetOf(kFloat32)},
    {"NonZero", "T", "i", SetOf(kBool)},
    {"DepthToSpace Expand Resize SpaceToDepth Tile", "T-", "T", kAny},
    {"Pad", "T-T", "T", kAny},
    {"ScatterElements ScatterND", "T-T", "T", kAny},
    {"Shape", "T", "i", kAny | SetOf(kBFloat16)},
    {"Concat Identity Transpose", "T", "T", kAny | SetOf(kBFloat16)},
    {"Gather GatherElements GatherND Reshape Slice Squeeze Unsqueeze", "T-", "T",
     kAny | SetOf(kBFloat16)},
    {"LabelEncoder", "T", "i", SetOf(kInt64, kString)},
    {"StringNormalizer", "T", "T", SetOf(kString)},
    {"StringConcat", "T", "T", SetOf(kString), 20},
    {"StringSplit", "T", "Ti", SetOf(kString), 20},
    {"RegexFullMatch", "T", "b", SetOf(kString), 20},
};

// How many binary digits a value may have. A 16-bit float can stand in for no other dtype.
int Digits(DType dtype) {
  if (dtype == kBool) return 1;
  if (IsFloat(dtype)) return dtype == kFloat64 ? 53 : 24;
  return 8 * ByteSize(dtype) - (IsSigned(dtype) ? 1 : 0);
}

bool StandsIn(DType wide, DType dtype, OperatorSpec::Widening widening) {
  if (widening == kNever || (IsFloat(dtype) && !IsFloat(wide))) return false;
  if (widening == kWraps && !IsFloat(dtype) && IsFloat(wide)) return false;
  if (widening == kWraps && dtype == kUInt64 && wide == kInt64) return true;
  return Digits(wide) >= Digits(dtype) && !(IsSigned(dtype) && IsUnsigned(wide));
}

struct Versions {
  std::vector<OperatorSpec> specs;  // Oldest first.
  uint32_t faulty_dtypes = 0;       // In onnxruntime.
};

absl::flat_hash_map<std::string_view, Versions> IndexByName() {
  absl::flat_hash_map<std::string_view, Versions> index;
  for (const OperatorSpec& spec : kOperators) {
    for (std::string_view name : absl::StrSplit(spec.names, ' ')) index[name].specs.push_back(spec);
  }
  for (const Workaround& workaround : Workarounds()) {
    for (std::string_view name : absl::StrSplit(workaround.operators, ' ', absl::SkipEmpty())) {
      index.at(name).faulty_dtypes |= workaround.dtypes;
    }
  }
  return index;
}

}  // namespace

OperatorSpec OperatorSpec::Of(std::string_view name, Target target) {
  static const absl::NoDestructor kByName(IndexByName());
  const Versions& versions = kByName->at(name);
  OperatorSpec found = versions.specs.front();
  for (const OperatorSpec& spec : versions.specs) {
    if (spec.since <= target.opset) found = spec;
  }
  if (target.runtime == Runtime::kOnnxRuntime) found.dtypes &= ~versions.faulty_dtypes;
  return found;
}

bool OperatorSpec::IsTyped(size_t input) const {
  return inputs[std::min(input, inputs.size() - 1)] == 'T';
}

DType OperatorSpec::Widen(DType dtype) const {
  if ((dtypes & SetOf(dtype)) != 0) return dtype;
  for (DType wide : {kUInt8, kInt32, kUInt32, kInt64, kFloat32, kFloat64}) {
    if ((dtypes & SetOf(wide)) != 0 && StandsIn(wide, dtype, widening)) return wide;
  }
  return kUnknown;
}

bool Has(Target target, std::string_view name, DType dtype) {
  const OperatorSpec spec = OperatorSpec::Of(name, target);
  return spec.since <= target.opset && spec.Widen(dtype) != kUnknown;
}

}  // namespace inlet::onnx
