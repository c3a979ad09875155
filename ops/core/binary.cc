// Element-wise functions of two operands.

#include <algorithm>
#include <cmath>
#include <complex>

#include "ir/evaluator.h"
#include "ops/core/elementwise.h"

namespace inlet::core {
namespace {

template <DTypeSet Set, ContentRule Content = nullptr>
absl::Status InferArithmetic(TypeContext& c) {
  INLET_RETURN_IF_ERROR(CheckCommonDType(c, Set));           // C1
  return BroadcastResult(c, c.operand(0).dtype(), Content);  // C2
}

template <DTypeSet Set, ContentRule Content>
absl::Status InferComparison(TypeContext& c) {
  INLET_RETURN_IF_ERROR(CheckCommonDType(c, Set));   // C1
  return BroadcastResult(c, DType::kBool, Content);  // C2
}

template <ContentRule OfBooleans>
absl::Status InferLogic(TypeContext& c) {
  return c.operand(0).dtype() == DType::kBool ? InferArithmetic<kBools, OfBooleans>(c)
                                              : InferArithmetic<kBools | kIntegers>(c);
}

absl::Status InferComplex(TypeContext& c) {
  INLET_RETURN_IF_ERROR(CheckCommonDType(c, kFloats));  // C1
  const DType part = c.operand(0).dtype();
  INLET_REQUIRE(ByteSize(part) >= 4, "no complex number has parts of ", part);  // C1
  return BroadcastResult(c,
                         part == DType::kFloat32 ? DType::kComplex64 : DType::kComplex128);  // C2
}

Dim AddContent(const Dim* x) { return x[0] + x[1]; }
Dim SubContent(const Dim* x) { return x[0] - x[1]; }
Dim MulContent(const Dim* x) { return x[0] * x[1]; }
Dim FloorDivContent(const Dim* x) { return FloorDiv(x[0], x[1]); }
Dim ModContent(const Dim* x) { return Mod(x[0], x[1]); }
Dim MaxContent(const Dim* x) { return Max(x[0], x[1]); }
Dim MinContent(const Dim* x) { return Min(x[0], x[1]); }
Dim AndContent(const Dim* x) { return x[0] == 0 || x[1] == 0 ? 0 : Min(x[0], x[1]); }
Dim OrContent(const Dim* x) { return x[0] == 1 || x[1] == 1 ? 1 : Max(x[0], x[1]); }
Dim XorContent(const Dim* x) { return Mod(x[0] + x[1], 2); }

// 1 or -1, where 0 counts as either.
Dim SignOf(Dim x) {
  if (ProvablyAtMost(0, x)) return 1;
  return ProvablyAtMost(x, 0) ? -1 : Dim::Unknown();
}

Dim DivContent(const Dim* x) {
  const Dim a = SignOf(x[0]);
  const Dim b = SignOf(x[1]);
  return FloorDiv(x[0] * a, x[1] * b) * a * b;
}

Dim RemContent(const Dim* x) {
  const Dim a = SignOf(x[0]);
  return Mod(x[0] * a, x[1] * SignOf(x[1])) * a;
}

Dim PowContent(const Dim* x) { return x[1] == 2 ? x[0] * x[0] : Dim::Unknown(); }

Dim Truth(bool proved, bool refuted) { return proved || refuted ? proved : Dim::Unknown(); }
Dim EqContent(const Dim* x) {
  return Truth(ProvablyEqual(x[0], x[1]), ProvablyDifferent(x[0], x[1]));
}
Dim NeContent(const Dim* x) { return 1 - EqContent(x); }
Dim LtContent(const Dim* x) { return Truth(ProvablyLess(x[0], x[1]), ProvablyAtMost(x[1], x[0])); }
Dim LeContent(const Dim* x) { return Truth(ProvablyAtMost(x[0], x[1]), ProvablyLess(x[1], x[0])); }

constexpr auto kQuotient = []<typename T>(T x, T y) -> T {
  if constexpr (std::signed_integral<T>) {
    if (y == -1) return WrappingSub(T{0}, x);
  }
  return x / y;
};

constexpr auto kRemainder = []<typename T>(T x, T y) -> T {
  if constexpr (std::integral<T>) {
    return WrappingSub(x, WrappingMul(kQuotient(x, y), y));
  } else {
    return std::fmod(x, y);
  }
};

// Whether rounding down differs from rounding towards zero.
template <typename T>
bool RoundsAway(T x, T y) {
  const T rest = kRemainder(x, y);
  return rest != 0 && (rest < 0) != (y < 0);
}

constexpr auto kFlooredQuotient = []<typename T>(T x, T y) -> T {
  return kQuotient(x, y) - (RoundsAway(x, y) ? 1 : 0);
};

constexpr auto kModulus = []<typename T>(T x, T y) -> T {
  return RoundsAway(x, y) ? kRemainder(x, y) + y : kRemainder(x, y);
};

constexpr auto kPower = []<typename T>(T x, T y) -> T {
  if constexpr (std::integral<T>) {
    T power = 1;
    for (; y != 0; y /= 2, x = WrappingMul(x, x)) {
      if (y % 2 != 0) power = WrappingMul(power, x);
    }
    return power;
  } else {
    return std::pow(x, y);
  }
};

template <typename T>
int ShiftAmount(T y) {
  return static_cast<int>(std::clamp<T>(y, 0, sizeof(T) * 8 - 1));
}

template <DTypeSet Set, typename Function>
absl::Status EvaluateWidened(KernelContext& c) {
  return Dispatch<Set>(c.operand(0).dtype(),
                       [&]<typename T>(T) { return Map<T, T>(c, Function()); });
}

template <DTypeSet Set, typename Function>
constexpr KernelFunction Applying(Function /*of_two_elements*/) {
  return InFloat32<EvaluateWidened<Set, Function>>;
}

// Whether the kernel would meet an integer in `y` of which `is_bad` holds.
bool MeetsInteger(const KernelContext& c, bool (*is_bad)(int64_t)) {
  const Tensor& y = c.operand(1);
  if (!IsInteger(y.dtype()) || c.operand(0).size() == 0) return false;
  for (int64_t i = 0; i < y.size(); ++i) {
    if (is_bad(y.IntAt(i))) return true;
  }
  return false;
}

template <KernelFunction Divide>
absl::Status EvaluateDivision(KernelContext& c) {
  INLET_REQUIRE(!MeetsInteger(c, [](int64_t y) { return y == 0; }),
                "integer division by zero");  // C3
  return Divide(c);
}

absl::Status EvaluateFloorDiv(KernelContext& c) {
  if (IsInteger(c.operand(0).dtype())) {
    return EvaluateDivision<Applying<kIntegers>(kFlooredQuotient)>(c);
  }
  // A 16-bit quotient is rounded before it is floored. Allocating applies the limits.
  INLET_RETURN_IF_ERROR(c.Allocate(0).status());
  INLET_ASSIGN_OR_RETURN(auto results, EvaluateOp(kDiv, {c.operand(0), c.operand(1)}, {}, {}));
  INLET_ASSIGN_OR_RETURN(results, EvaluateOp(kFloor, results, {}, {}));
  c.SetResult(0, std::move(results[0]));
  return absl::OkStatus();
}

absl::Status EvaluatePow(KernelContext& c) {
  INLET_REQUIRE(
      !IsSigned(c.operand(1).dtype()) || !MeetsInteger(c, [](int64_t y) { return y < 0; }),
      "an integer cannot be raised to a negative power");  // C3
  return Applying<kNumbers>(kPower)(c);
}

constexpr OpDef BinaryOp(std::string_view name, absl::Status (*infer)(TypeContext&),
                         KernelFunction evaluate, std::string_view doc, uint8_t traits = 0) {
  return {
      .dialect = "core",
      .name = name,
      .operands = "x, y",
      .results = "result",
      .doc = doc,
      .traits = static_cast<uint8_t>(kElementwise | traits),
      .infer = infer,
      .evaluate = evaluate,
  };
}

constexpr DTypeSet kBits = kBools | kIntegers;

}  // namespace

#define INLET_OF(elements) \
  "\n\n(C1) `x` and `y` have one dtype" elements ".\n(C2) Their shapes broadcast."
#define INLET_OF_ANY INLET_OF("")
#define INLET_OF_NUMBERS INLET_OF(", of numbers")
#define INLET_OF_REALS INLET_OF(", of integers or floats")
#define INLET_OF_INTEGERS INLET_OF(", of integers")
#define INLET_OF_BITS INLET_OF(", of booleans or integers")
#define INLET_NO_ZERO "\n(C3) No integer in `y` is 0."

// clang-format off
constinit const OpDef kAdd = BinaryOp("add", InferArithmetic<kNumbers, AddContent>,
    Applying<kNumbers>([](auto x, auto y) { return WrappingAdd(x, y); }),
    "x + y. Integers wrap around." INLET_OF_NUMBERS, kCommutative);
constinit const OpDef kSub = BinaryOp("sub", InferArithmetic<kNumbers, SubContent>,
    Applying<kNumbers>([](auto x, auto y) { return WrappingSub(x, y); }),
    "x - y. Integers wrap around." INLET_OF_NUMBERS);
constinit const OpDef kMul = BinaryOp("mul", InferArithmetic<kNumbers, MulContent>,
    Applying<kNumbers>([](auto x, auto y) { return WrappingMul(x, y); }),
    "x * y. Integers wrap around." INLET_OF_NUMBERS, kCommutative);
constinit const OpDef kDiv = BinaryOp("div", InferArithmetic<kNumbers, DivContent>,
    EvaluateDivision<Applying<kNumbers>(kQuotient)>,
    "x / y. Integers round towards zero, and the lowest divided by -1 stays itself."
    INLET_OF_NUMBERS INLET_NO_ZERO);
constinit const OpDef kRem = BinaryOp("rem", InferArithmetic<kReals, RemContent>,
    EvaluateDivision<Applying<kReals>(kRemainder)>,
    "The remainder of x / y with the sign of `x`, as C's `%` and `fmod` give it."
    INLET_OF_REALS INLET_NO_ZERO);
constinit const OpDef kFloorDiv = BinaryOp("floor_div", InferArithmetic<kReals, FloorDivContent>,
    EvaluateFloorDiv,
    "x / y, rounded down. For floats this is `floor` of `div`." INLET_OF_REALS INLET_NO_ZERO);
constinit const OpDef kMod = BinaryOp("mod", InferArithmetic<kReals, ModContent>,
    EvaluateDivision<Applying<kReals>(kModulus)>,
    "The remainder of x / y with the sign of `y`: `rem`, plus `y` where that is not 0 and has the "
    "other sign." INLET_OF_REALS INLET_NO_ZERO);
constinit const OpDef kPow = BinaryOp("pow", InferArithmetic<kNumbers, PowContent>, EvaluatePow,
    "`x` to the power `y`, as C's `pow` gives it. Integers are exact, and wrap around."
    INLET_OF_NUMBERS "\n(C3) No integer in `y` is negative.");
constinit const OpDef kMax = BinaryOp("max", InferArithmetic<kReals, MaxContent>,
    Applying<kReals>([](auto x, auto y) { return Larger(x, y); }),
    "The larger of the two; NaN if either is." INLET_OF_REALS, kCommutative);
constinit const OpDef kMin = BinaryOp("min", InferArithmetic<kReals, MinContent>,
    Applying<kReals>([](auto x, auto y) { return Smaller(x, y); }),
    "The smaller of the two; NaN if either is." INLET_OF_REALS, kCommutative);
constinit const OpDef kAtan2 = BinaryOp("atan2", InferArithmetic<kFloats>,
    Applying<kFloats>([](auto x, auto y) { return std::atan2(x, y); }),
    "C's `atan2(x, y)`: the angle in [-pi, pi] whose tangent is x / y." INLET_OF(", of floats"));
constinit const OpDef kAnd = BinaryOp("and", InferLogic<AndContent>,
    Applying<kBits>([]<typename T>(T x, T y) -> T { return x & y; }),
    "Whether both booleans hold, or both of each pair of bits." INLET_OF_BITS, kCommutative);
constinit const OpDef kOr = BinaryOp("or", InferLogic<OrContent>,
    Applying<kBits>([]<typename T>(T x, T y) -> T { return x | y; }),
    "Whether either boolean holds, or either of each pair of bits." INLET_OF_BITS, kCommutative);
constinit const OpDef kXor = BinaryOp("xor", InferLogic<XorContent>,
    Applying<kBits>([]<typename T>(T x, T y) -> T { return x ^ y; }),
    "Whether the booleans differ, or each pair of bits." INLET_OF_BITS, kCommutative);
constinit const OpDef kShiftLeft = BinaryOp("shift_left", InferArithmetic<kIntegers>,
    Applying<kIntegers>([]<typename T>(T x, T y) -> T {
      return static_cast<uint64_t>(x) << ShiftAmount(y);
    }),
    "x << y, with `y` clamped to [0, bits - 1]." INLET_OF_INTEGERS);
constinit const OpDef kShiftRight = BinaryOp("shift_right", InferArithmetic<kIntegers>,
    Applying<kIntegers>([]<typename T>(T x, T y) -> T { return x >> ShiftAmount(y); }),
    "x >> y, with `y` clamped to [0, bits - 1]. A signed `x` keeps its sign." INLET_OF_INTEGERS);
constinit const OpDef kComplex = BinaryOp("complex", InferComplex,
    Applying<kFloats>([](auto x, auto y) { return std::complex(x, y); }),
    "The complex number x + y i." INLET_OF(": float32 or float64"));
constinit const OpDef kEq = BinaryOp("eq", InferComparison<kNumeric | kStrings, EqContent>,
    Applying<kNumeric | kStrings>([](auto x, auto y) { return x == y; }),
    "The boolean x == y, which is false if either is NaN." INLET_OF_ANY, kCommutative);
constinit const OpDef kNe = BinaryOp("ne", InferComparison<kNumeric | kStrings, NeContent>,
    Applying<kNumeric | kStrings>([](auto x, auto y) { return x != y; }),
    "The boolean x != y, which is true if either is NaN." INLET_OF_ANY, kCommutative);
constinit const OpDef kLt = BinaryOp("lt", InferComparison<kReals, LtContent>,
    Applying<kReals>([](auto x, auto y) { return x < y; }),
    "The boolean x < y, which is false if either is NaN." INLET_OF_REALS);
constinit const OpDef kLe = BinaryOp("le", InferComparison<kReals, LeContent>,
    Applying<kReals>([](auto x, auto y) { return x <= y; }),
    "The boolean x <= y, which is false if either is NaN." INLET_OF_REALS);
// clang-format on

}  // namespace inlet::core
