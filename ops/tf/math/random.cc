#include <array>
#include <cmath>
#include <cstdint>
#include <numbers>

#include "absl/functional/function_ref.h"
#include "ops/composite/composites.h"
#include "ops/tf/idioms/idioms.h"
#include "ops/tf/lowering.h"

namespace inlet::tf {
namespace {

// Stateful operators draw from core's generator: TensorFlow's distributions, but not its numbers.

INLET_TF_OP(RandomUniform,
            "(shape: T) -> (output: dtype) {~seed: int = 0, ~seed2: int = 0} "
            "# The seeds are ignored.") {
  return op.Random("uniform", op.input("shape", 1), op.result_dtype());
}

INLET_TF_OP(RandomStandardNormal,
            "(shape: T) -> (output: dtype) {~seed: int = 0, ~seed2: int = 0} "
            "# The seeds are ignored.") {
  return op.Random("normal", op.input("shape", 1), op.result_dtype());
}

// Normal, within two standard deviations: the quantile of a uniform number between theirs.
INLET_TF_OP(TruncatedNormal,
            "(shape: T) -> (output: dtype) {~seed: int = 0, ~seed2: int = 0} "
            "# The seeds are ignored.") {
  const Value uniform = op.Random("uniform", op.input("shape", 1), WorkingDType(op.result_dtype()));
  const Value offset = op.Mul(op.Sub(uniform, 0.5), std::erf(std::numbers::sqrt2));
  const Value normal = composite::Apply1(op, composite::kNdtri, {op.Add(offset, 0.5)});
  return op.Cast(op.Clamp(normal, -2, 2), op.result_dtype());
}

INLET_TF_OP(RandomUniformInt,
            "(shape: T, minval: Tout, maxval: Tout) -> (output: Tout) "
            "{~seed: int = 0, ~seed2: int = 0} # The seeds are ignored.") {
  const Value low = AsIndex(op, op.input("minval")), high = AsIndex(op, op.input("maxval"));
  const Value span = op.Sub(op.Cast(high, DType::kFloat64), op.Cast(low, DType::kFloat64));
  const Value uniform = op.Random("uniform", op.input("shape", 1), DType::kFloat64);
  const Value drawn = op.Floor(op.Add(op.Mul(uniform, span), op.Cast(low, DType::kFloat64)));
  Check(op, op.Lt(low, high), "minval must be below maxval");
  return op.Cast(op.Clamp(op.Cast(drawn, DType::kInt64), low, op.Sub(high, 1)), op.result_dtype());
}

// The classes in which uniform float64 numbers fall. One whose logit is not finite is never drawn.
Value DrawClasses(Lowering& op, absl::FunctionRef<Value(Value shape)> uniform) {
  Value logits = op.Cast(op.input("logits", 2), DType::kFloat64);
  logits = op.Select(IsFinite(op, logits), logits, op.Lowest(DType::kFloat64));
  const Value totals = op.Cumulate("sum", op.Softmax(logits), 1);
  const Value drawn = op.Mul(uniform(op.Vector({logits.dim(0), op.input("num_samples", 0)})),
                             op.Reduce("max", totals, {1}, /*keep_dims=*/true));
  return op.Cast(op.SearchSorted(totals, drawn, /*right=*/true), op.result_dtype());
}

INLET_TF_OP(Multinomial,
            "(logits: T, num_samples: int32) -> (output: output_dtype) "
            "{~seed: int = 0, ~seed2: int = 0, output_dtype: type = int64} "
            "# The seeds are ignored.") {
  return DrawClasses(op, [&](Value shape) { return op.Random("uniform", shape, DType::kFloat64); });
}

INLET_TF_OP(RandomShuffle,
            "(value: T) -> (output: T) {~seed: int = 0, ~seed2: int = 0} "
            "# The seeds are ignored.") {
  const Value x = op.input("value");
  if (op.Rank(x) == 0) return x;
  return op.Gather(x, op.TopK(op.Random("uniform", {x.dim(0)}, DType::kFloat64), x.dim(0)).indices);
}

// Stateless operators give TensorFlow's numbers, from Philox4x32-10 (Salmon et al., 2011).
// Each 32-bit word is held in an int64.

constexpr int64_t kPhiloxAlgorithm = 1, kAnyAlgorithm = 3;

using Block = std::array<Value, 4>;

struct Generator {
  Value key;                        // 64 bits.
  Value counter_low, counter_high;  // 64 bits each.
};

Value Low(Lowering& op, Value x) { return op.And(x, 0xffffffff); }
Value High(Lowering& op, Value x) { return Low(op, op.Binary(core::kShiftRight, x, 32)); }
Value Pair(Lowering& op, Value low, Value high) {
  return op.Or(low, op.Binary(core::kShiftLeft, high, 32));
}

// The words of the block that lies `offset` blocks after the counter.
Block Philox(Lowering& op, const Generator& generator, Operand offset) {
  Block block;
  Operand carry = offset;
  for (int i = 0; i < 4; ++i) {
    const Value half = i < 2 ? generator.counter_low : generator.counter_high;
    const Value sum = op.Add(i % 2 == 0 ? Low(op, half) : High(op, half), carry);
    block[i] = Low(op, sum);
    carry = High(op, sum);
  }
  for (int64_t round = 0; round < 10; ++round) {
    const auto mix = [&](Value product, Value word, Value key, int64_t key_step) {
      const Value round_key = Low(op, op.Add(key, round * key_step));
      return op.Binary(core::kXor, op.Binary(core::kXor, High(op, product), word), round_key);
    };
    const Value first = op.Mul(block[0], 0xd2511f53), second = op.Mul(block[2], 0xcd9e8d57);
    block = {mix(second, block[1], Low(op, generator.key), 0x9e3779b9), Low(op, second),
             mix(first, block[3], High(op, generator.key), 0xbb67ae85), Low(op, first)};
  }
  return block;
}

Generator ReadGenerator(Lowering& op) {
  if (op.has_input("seed")) {
    const Values seed = AsIndices(op, op.input("seed"), 2);
    const Value scrambler = op.Scalar(0x02461e293ec8f720, DType::kInt64);
    const Block mixed = Philox(op, {scrambler, seed[0], seed[1]}, 0);
    return {Pair(op, mixed[0], mixed[1]), op.Scalar(0, DType::kInt64),
            Pair(op, mixed[2], mixed[3])};
  }
  const int64_t algorithm = op.constant_int("alg");
  if (algorithm != kPhiloxAlgorithm && algorithm != kAnyAlgorithm) {
    op.Unsupported("an algorithm other than Philox");
  }
  const Values counter = AsIndices(op, op.input("counter"), 2);
  return {AsIndex(op, op.input("key")), counter[0], counter[1]};
}

INLET_TF_OP(StatelessRandomGetAlg, "() -> (alg: int32)") {
  return op.Scalar(kPhiloxAlgorithm, DType::kInt32);
}

INLET_TF_OP(StatelessRandomGetKeyCounter,
            "(seed: Tseed) -> (key: uint64, counter: uint64) {Tseed: type = int64}") {
  const Generator generator = ReadGenerator(op);
  return {op.Cast(op.Vector({generator.key}), DType::kUInt64),
          op.Cast(op.Vector({generator.counter_low, generator.counter_high}), DType::kUInt64)};
}

INLET_TF_OP(StatelessRandomGetKeyCounterAlg,
            "(seed: Tseed) -> (key: uint64, counter: uint64, alg: int32) {Tseed: type = int64}") {
  Results results = LowerStatelessRandomGetKeyCounter(op);
  results.objects.emplace_back(op.Scalar(kPhiloxAlgorithm, DType::kInt32));
  return results;
}

// `convert` turns the words of each block into its four results, or two of 64 bits.
Value Draw(Lowering& op, Value shape, DType dtype,
           absl::FunctionRef<Values(const Block&)> convert) {
  const Value count = op.ReduceAll("prod", shape);
  const int per_block = ByteSize(dtype) == 8 ? 2 : 4;
  const Value blocks = op.Iota(op.FloorDiv(op.Add(count, per_block - 1), per_block));
  const Value all = Flatten(op, op.Stack(convert(Philox(op, ReadGenerator(op), blocks)), 1));
  return op.Cast(op.Reshape(op.SliceAxis(all, 0, 0, count), shape), dtype);
}

Value Draw(Lowering& op, absl::FunctionRef<Values(const Block&)> convert) {
  return Draw(op, AsInt64(op, op.input("shape", 1)), op.result_dtype(), convert);
}

Values UniformBits(Lowering& op, const Block& block) {
  if (ByteSize(op.result_dtype()) < 8) return {block.begin(), block.end()};
  return {Pair(op, block[0], block[1]), Pair(op, block[2], block[3])};
}

// The low bits become the fraction.
Values UniformFloats(Lowering& op, const Block& block, DType dtype) {
  Values numbers(block.begin(), block.end());
  if (dtype == DType::kFloat64)
    numbers = {Pair(op, block[1], block[0]), Pair(op, block[3], block[2])};
  op.Require(IsFloat(dtype), "needs floats, not ", dtype);
  const int64_t range = int64_t{1} << FractionBits(dtype);
  for (Value& number : numbers) number = op.Div(op.Cast(op.And(number, range - 1), dtype), range);
  return numbers;
}

INLET_TF_OP(StatelessRandomUniform,
            "(shape: T, seed: Tseed) -> (output: dtype) "
            "{dtype: type = float32, T: type = int32, Tseed: type = int64}") {
  return Draw(op, [&](const Block& block) { return UniformFloats(op, block, op.result_dtype()); });
}
INLET_TF_OP_WITH(StatelessRandomUniformV2,
                 "(shape: Tshape, key: uint64, counter: uint64, alg: int32) -> (output: dtype) "
                 "{dtype: type = float32, Tshape: type = int32} # Only Philox.",
                 LowerStatelessRandomUniform);

// The Box-Muller transform.
INLET_TF_OP(StatelessRandomNormal,
            "(shape: T, seed: Tseed) -> (output: dtype) "
            "{dtype: type = float32, T: type = int32, Tseed: type = int64}") {
  return Draw(op, [&](const Block& block) {
    Values numbers = UniformFloats(op, block, WorkingDType(op.result_dtype()));
    for (size_t i = 0; i < numbers.size(); i += 2) {
      const Value radius = op.Sqrt(op.Mul(op.Log(op.Max(numbers[i], 1e-7)), -2));
      const Value angle = op.Mul(numbers[i + 1], 2 * std::numbers::pi);
      numbers[i] = op.Mul(radius, op.Sin(angle));
      numbers[i + 1] = op.Mul(radius, op.Cos(angle));
    }
    return numbers;
  });
}
INLET_TF_OP_WITH(StatelessRandomNormalV2,
                 "(shape: Tshape, key: uint64, counter: uint64, alg: int32) -> (output: dtype) "
                 "{dtype: type = float32, Tshape: type = int32} # Only Philox.",
                 LowerStatelessRandomNormal);

INLET_TF_OP(StatelessRandomUniformInt,
            "(shape: T, seed: Tseed, minval: dtype, maxval: dtype) -> (output: dtype) "
            "{Tseed: type = int64}") {
  const Value low = AsIndex(op, op.input("minval")), high = AsIndex(op, op.input("maxval"));
  const auto as_unsigned = [&](Value x) { return op.Cast(x, DType::kUInt64); };
  Check(op, op.Lt(op.input("minval"), op.input("maxval")), "minval must be below maxval");
  return Draw(op, [&](const Block& block) {
    Values numbers = UniformBits(op, block);
    for (Value& number : numbers) {
      number =
          op.Add(low, AsInt64(op, op.Rem(as_unsigned(number), as_unsigned(op.Sub(high, low)))));
    }
    return numbers;
  });
}
INLET_TF_OP_WITH(StatelessRandomUniformIntV2,
                 "(shape: Tshape, key: uint64, counter: uint64, alg: int32, minval: dtype, "
                 "maxval: dtype) -> (output: dtype) {Tshape: type = int32} # Only Philox.",
                 LowerStatelessRandomUniformInt);

INLET_TF_OP(StatelessRandomUniformFullInt,
            "(shape: T, seed: Tseed) -> (output: dtype) {dtype: type = uint64, T: type = int32, "
            "Tseed: type = int64}") {
  return Draw(op, [&](const Block& block) { return UniformBits(op, block); });
}
INLET_TF_OP_WITH(StatelessRandomUniformFullIntV2,
                 "(shape: Tshape, key: uint64, counter: uint64, alg: int32) -> (output: dtype) "
                 "{dtype: type = uint64, Tshape: type = int32} # Only Philox.",
                 LowerStatelessRandomUniformFullInt);

// TensorFlow's numbers depend on how it shares the rows among threads.
INLET_TF_OP(StatelessMultinomial,
            "(logits: T, num_samples: int32, seed: Tseed) -> (output: output_dtype) {Tseed: type = "
            "int64, output_dtype: type = int64} # As on one thread.") {
  return DrawClasses(op, [&](Value shape) {
    return Draw(op, shape, DType::kFloat64,
                [&](const Block& block) { return UniformFloats(op, block, DType::kFloat64); });
  });
}

}  // namespace
}  // namespace inlet::tf
