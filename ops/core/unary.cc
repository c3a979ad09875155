// Element-wise functions of one operand.

#include <cmath>
#include <complex>

#include "ops/core/elementwise.h"

namespace inlet::core {
namespace {

enum class Gives : uint8_t { kSame, kRealPart };

template <DTypeSet Set, ContentRule Content, Gives Result>
absl::Status InferUnary(TypeContext& c) {
  INLET_RETURN_IF_ERROR(CheckDType(c, 0, Set));  // C1
  const DType dtype = c.operand(0).dtype();
  return BroadcastResult(c, Result == Gives::kSame ? dtype : RealPart(dtype), Content);
}

template <DTypeSet Set, typename Function>
absl::Status EvaluateUnary(KernelContext& c) {
  return Dispatch<Set>(c.operand(0).dtype(), [&]<typename T>(T) { return Map<T>(c, Function()); });
}

template <DTypeSet Set, ContentRule Content = nullptr, Gives Result = Gives::kSame,
          typename Function>
constexpr OpDef UnaryOp(std::string_view name, Function /*of_one_element*/, std::string_view doc) {
  return {
      .dialect = "core",
      .name = name,
      .operands = "x",
      .results = "result",
      .doc = doc,
      .traits = kElementwise,
      .infer = InferUnary<Set, Content, Result>,
      .evaluate = InFloat32<EvaluateUnary<Set, Function>>,
  };
}

Dim AbsContent(const Dim* x) { return Max(*x, -*x); }
Dim NegContent(const Dim* x) { return -*x; }
Dim SignContent(const Dim* x) { return Max(Min(*x, 1), -1); }
Dim ReluContent(const Dim* x) { return Max(*x, 0); }

constexpr auto kNegate = []<typename T>(T x) -> T {
  if constexpr (std::integral<T>) return WrappingSub(T{0}, x);
  return -x;
};

constexpr auto kMagnitude = []<typename T>(T x) {
  if constexpr (std::integral<T>) {
    return x < 0 ? kNegate(x) : x;
  } else {
    return std::abs(x);
  }
};

constexpr auto kSignum = []<typename T>(T x) -> T {
  if constexpr (ComplexNumber<T>) {
    return x == T{0} ? T{0} : x / std::abs(x);
  } else {
    return std::isnan(x) ? x : static_cast<T>((x > 0) - (x < 0));
  }
};

constexpr auto kExpMinusOne = []<typename T>(T x) -> T {
  if constexpr (ComplexNumber<T>) {
    const auto half_sine = std::sin(x.imag() / 2);
    return {std::expm1(x.real()) * std::cos(x.imag()) - 2 * half_sine * half_sine,
            std::exp(x.real()) * std::sin(x.imag())};
  } else {
    return std::expm1(x);
  }
};

constexpr auto kLogOfOnePlus = []<typename T>(T x) -> T {
  if constexpr (ComplexNumber<T>) {
    if (std::abs(x) > 0.5) return std::log(T{1} + x);
    return {std::log1p(2 * x.real() + std::norm(x)) / 2, std::arg(T{1} + x)};
  } else {
    return std::log1p(x);
  }
};

constexpr auto kLogistic = []<typename T>(T x) -> T {
  if (std::real(x) >= 0) return T{1} / (T{1} + std::exp(-x));
  const T small = std::exp(x);
  return small / (T{1} + small);
};

constexpr auto kInvert = []<typename T>(T x) -> T {
  if constexpr (std::same_as<T, bool>) {
    return !x;
  } else {
    return ~x;
  }
};

absl::Status InferNot(TypeContext& c) {
  INLET_RETURN_IF_ERROR(CheckDType(c, 0, kBools | kIntegers));  // C1
  const DType dtype = c.operand(0).dtype();
  if (dtype == DType::kBool) return BroadcastResult(c, dtype, [](const Dim* x) { return 1 - *x; });
  return BroadcastResult(c, dtype, [](const Dim* x) { return -1 - *x; });
}

}  // namespace

#define INLET_OF_NUMBERS "\n\n(C1) `x` holds numbers."
#define INLET_OF_FLOATS "\n\n(C1) `x` holds floats."
#define INLET_OF_INEXACT "\n\n(C1) `x` holds floats or complex numbers."
#define INLET_OF_COMPLEX "\n\n(C1) `x` holds complex numbers."

// clang-format off
constinit const OpDef kAbs = UnaryOp<kNumbers, AbsContent, Gives::kRealPart>("abs", kMagnitude,
    "|x|, which is a float if `x` is complex. The lowest integer stays itself." INLET_OF_NUMBERS);
constinit const OpDef kNeg = UnaryOp<kNumbers, NegContent>("neg", kNegate,
    "-x. Integers wrap around." INLET_OF_NUMBERS);
constinit const OpDef kSign = UnaryOp<kNumbers, SignContent>("sign", kSignum,
    "x / |x|, or 0 where `x` is 0. NaN gives NaN." INLET_OF_NUMBERS);
constinit const OpDef kRelu = UnaryOp<kReals, ReluContent>("relu",
    []<typename T>(T x) { return x < T{0} ? T{0} : x; },
    "max(x, 0). NaN gives NaN.\n\n(C1) `x` holds integers or floats.");
constinit const OpDef kFloor = UnaryOp<kFloats>("floor", [](auto x) { return std::floor(x); },
    "The largest whole number that is at most `x`." INLET_OF_FLOATS);
constinit const OpDef kCeil = UnaryOp<kFloats>("ceil", [](auto x) { return std::ceil(x); },
    "The smallest whole number that is at least `x`." INLET_OF_FLOATS);
constinit const OpDef kRound = UnaryOp<kFloats>("round", [](auto x) { return std::nearbyint(x); },
    "The nearest whole number; halves go to the even one." INLET_OF_FLOATS);
constinit const OpDef kExp = UnaryOp<kInexact>("exp", [](auto x) { return std::exp(x); },
    "e to the power `x`." INLET_OF_INEXACT);
constinit const OpDef kExpm1 = UnaryOp<kInexact>("expm1", kExpMinusOne,
    "exp(x) - 1, accurate near 0." INLET_OF_INEXACT);
constinit const OpDef kLog = UnaryOp<kInexact>("log", [](auto x) { return std::log(x); },
    "The natural logarithm." INLET_OF_INEXACT);
constinit const OpDef kLog1p = UnaryOp<kInexact>("log1p", kLogOfOnePlus,
    "log(1 + x), accurate near 0." INLET_OF_INEXACT);
constinit const OpDef kSqrt = UnaryOp<kInexact>("sqrt", [](auto x) { return std::sqrt(x); },
    "The square root." INLET_OF_INEXACT);
constinit const OpDef kRsqrt = UnaryOp<kInexact>("rsqrt",
    []<typename T>(T x) { return T{1} / std::sqrt(x); },
    "1 / sqrt(x)." INLET_OF_INEXACT);
constinit const OpDef kSin = UnaryOp<kInexact>("sin", [](auto x) { return std::sin(x); },
    "The sine of an angle in radians." INLET_OF_INEXACT);
constinit const OpDef kCos = UnaryOp<kInexact>("cos", [](auto x) { return std::cos(x); },
    "The cosine of an angle in radians." INLET_OF_INEXACT);
constinit const OpDef kTan = UnaryOp<kInexact>("tan", [](auto x) { return std::tan(x); },
    "The tangent of an angle in radians." INLET_OF_INEXACT);
constinit const OpDef kAsin = UnaryOp<kInexact>("asin", [](auto x) { return std::asin(x); },
    "The inverse sine, in radians." INLET_OF_INEXACT);
constinit const OpDef kAcos = UnaryOp<kInexact>("acos", [](auto x) { return std::acos(x); },
    "The inverse cosine, in radians." INLET_OF_INEXACT);
constinit const OpDef kAtan = UnaryOp<kInexact>("atan", [](auto x) { return std::atan(x); },
    "The inverse tangent, in radians." INLET_OF_INEXACT);
constinit const OpDef kSinh = UnaryOp<kInexact>("sinh", [](auto x) { return std::sinh(x); },
    "The hyperbolic sine." INLET_OF_INEXACT);
constinit const OpDef kCosh = UnaryOp<kInexact>("cosh", [](auto x) { return std::cosh(x); },
    "The hyperbolic cosine." INLET_OF_INEXACT);
constinit const OpDef kTanh = UnaryOp<kInexact>("tanh", [](auto x) { return std::tanh(x); },
    "The hyperbolic tangent." INLET_OF_INEXACT);
constinit const OpDef kAsinh = UnaryOp<kInexact>("asinh", [](auto x) { return std::asinh(x); },
    "The inverse hyperbolic sine." INLET_OF_INEXACT);
constinit const OpDef kAcosh = UnaryOp<kInexact>("acosh", [](auto x) { return std::acosh(x); },
    "The inverse hyperbolic cosine." INLET_OF_INEXACT);
constinit const OpDef kAtanh = UnaryOp<kInexact>("atanh", [](auto x) { return std::atanh(x); },
    "The inverse hyperbolic tangent." INLET_OF_INEXACT);
constinit const OpDef kErf = UnaryOp<kFloats>("erf", [](auto x) { return std::erf(x); },
    "Gauss's error function." INLET_OF_FLOATS);
constinit const OpDef kErfc = UnaryOp<kFloats>("erfc", [](auto x) { return std::erfc(x); },
    "1 - erf(x), accurate for large `x`." INLET_OF_FLOATS);
constinit const OpDef kSigmoid = UnaryOp<kInexact>("sigmoid", kLogistic,
    "1 / (1 + exp(-x))." INLET_OF_INEXACT);
constinit const OpDef kReal = UnaryOp<kComplexes, nullptr, Gives::kRealPart>("real",
    [](auto x) { return x.real(); },
    "The real part, as a float." INLET_OF_COMPLEX);
constinit const OpDef kImag = UnaryOp<kComplexes, nullptr, Gives::kRealPart>("imag",
    [](auto x) { return x.imag(); },
    "The imaginary part, as a float." INLET_OF_COMPLEX);
// clang-format on

constinit const OpDef kNot = {
    .dialect = "core",
    .name = "not",
    .operands = "x",
    .results = "result",
    .doc =
        "The opposite of a boolean, or of each bit of an integer.\n\n"
        "(C1) `x` holds booleans or integers.",
    .traits = kElementwise,
    .infer = InferNot,
    .evaluate = EvaluateUnary<kBools | kIntegers, decltype(kInvert)>,
};

}  // namespace inlet::core
