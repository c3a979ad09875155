#include "tools/onnx/kernels.h"

#include <algorithm>

#include "absl/base/no_destructor.h"
#include "absl/container/flat_hash_map.h"
#include "absl/strings/str_split.h"

namespace inlet::onnx {
namespace {

using enum DType;

template <typename... DTypes>
constexpr uint32_t Set(DTypes... dtypes) {
  return ((uint32_t{1} << static_cast<int>(dtypes)) | ...);
}

constexpr uint32_t kSingle = Set(kFloat32);
constexpr uint32_t kFloats = Set(kFloat32, kFloat64);
constexpr uint32_t kCommon = kFloats | Set(kInt32, kInt64);
constexpr uint32_t kBytes = Set(kInt8, kUInt8);
constexpr uint32_t kIntegers = kBytes | Set(kInt16, kInt32, kInt64, kUInt16, kUInt32, kUInt64);
constexpr uint32_t kNumbers = kFloats | kIntegers;
constexpr uint32_t kAll = kNumbers | Set(kBool, kFloat16, kBFloat16);

// As of onnxruntime 1.24. It would widen float16 itself, but then skips the rounding between
// nodes. Where int64 is missing beside int32, it compares the low halves as if they had a sign.
constexpr Kernel kKernels[] = {
    {"Acos Acosh Asin Asinh Atan Atanh Cos Cosh Erf Sinh Tan", "T", "T", kSingle},
    {"Elu Gelu LeakyRelu Selu Softplus Softsign", "T", "T", kSingle},
    {"AveragePool Conv ConvTranspose LRN", "T", "T", kSingle},
    {"Ceil Exp Floor Log Pow Reciprocal Round Sigmoid Sin Sqrt Tanh", "T", "T", kFloats},
    {"BatchNormalization Gemm LayerNormalization LogSoftmax Softmax", "T", "T", kFloats},
    {"DFT RandomNormalLike RandomUniformLike ReduceMean Trilu", "T-", "T", kFloats},
    {"IsInf IsNaN", "T", "b", kFloats},
    {"Abs Add Div Mod Mul Sub", "T", "T", kNumbers},
    {"Neg", "T", "T", kCommon | Set(kInt8, kInt16)},
    {"Sign", "T", "T", kNumbers & ~Set(kInt64), Kernel::kCompares},
    {"Clip Max Min", "T", "T", kFloats | kBytes | Set(kInt32, kUInt32), Kernel::kCompares},
    {"Relu", "T", "T", kFloats | Set(kInt8, kInt32), Kernel::kCompares},
    {"Equal", "T", "b", kNumbers | Set(kBool)},
    {"Less LessOrEqual", "T", "b", kNumbers},
    {"And Not Or Xor", "T", "T", Set(kBool)},
    {"BitwiseAnd BitwiseNot BitwiseOr BitwiseXor", "T", "T", kIntegers},
    {"BitShift", "T", "T", Set(kUInt8, kUInt32, kUInt64)},
    {"Where", "-T", "T", kCommon | Set(kUInt8)},
    {"MatMul", "T", "T", kCommon},
    {"Range", "T", "T", Set(kInt64)},
    {"CumSum ReduceProd ReduceSum", "T-", "T", kCommon},
    {"ReduceMax ReduceMin", "T-", "T", kFloats | kBytes | Set(kInt32), Kernel::kCompares},
    {"ArgMax ArgMin", "T", "i", kCommon | kBytes, Kernel::kCompares},
    {"TopK", "T-", "Ti", kCommon, Kernel::kCompares},
    {"Unique", "T", "Tiii", kFloats | Set(kInt8, kInt64)},
    {"MaxPool", "T", "T", kFloats | kBytes, Kernel::kCompares},
    {"Resize", "T-", "T", kSingle | kBytes | Set(kInt32)},
    {"NonMaxSuppression", "TT-T", "i", kSingle},
    {"NonZero", "T", "i", Set(kBool)},
    {"DepthToSpace SpaceToDepth", "T", "T", kFloats},
    {"Shape", "T", "i", kAll},
    {"Concat Identity Transpose", "T", "T", kAll},
    {"Gather GatherElements GatherND Reshape Slice Squeeze Unsqueeze", "T-", "T", kAll},
    {"Expand", "T-", "T", kAll & ~Set(kBFloat16)},
    {"Tile", "T-", "T", kNumbers | Set(kBool)},
    {"Pad", "T-T-", "T", (kNumbers | Set(kBool)) & ~Set(kInt16, kUInt16)},
    {"ScatterElements ScatterND", "T-T", "T", kNumbers | Set(kBool)},
};

// How many binary digits a value may have.
int Digits(DType dtype) {
  if (dtype == kBool) return 1;
  if (IsFloat(dtype)) return dtype == kFloat64 ? 53 : 24;
  return 8 * ByteSize(dtype) - (IsSigned(dtype) ? 1 : 0);
}

bool StandsIn(DType wide, DType dtype, Kernel::Widening widening) {
  if (IsFloat(dtype) && !IsFloat(wide)) return false;
  if (widening == Kernel::kWraps && !IsFloat(dtype) && IsFloat(wide)) return false;
  if (widening == Kernel::kWraps && dtype == kUInt64 && wide == kInt64) return true;
  return Digits(wide) >= Digits(dtype) && !(IsSigned(dtype) && IsUnsigned(wide));
}

}  // namespace

const Kernel& Kernel::Of(std::string_view name) {
  using Index = absl::flat_hash_map<std::string_view, const Kernel*>;
  static const absl::NoDestructor<Index> kByName([] {
    Index index;
    for (const Kernel& kernel : kKernels) {
      for (std::string_view each : absl::StrSplit(kernel.names, ' ')) index[each] = &kernel;
    }
    return index;
  }());
  return *kByName->at(name);
}

bool Kernel::IsTyped(size_t input) const {
  return inputs[std::min(input, inputs.size() - 1)] == 'T';
}

bool Kernel::Has(DType dtype) const { return (dtypes & Set(dtype)) != 0; }

DType Kernel::Widen(DType dtype) const {
  if (Has(dtype)) return dtype;
  for (DType wide : {kUInt8, kInt32, kUInt32, kInt64, kFloat32, kFloat64}) {
    if (Has(wide) && StandsIn(wide, dtype, widening)) return wide;
  }
  return kUnknown;
}

}  // namespace inlet::onnx
