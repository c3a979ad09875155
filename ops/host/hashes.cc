// The hash functions that TensorFlow promises never to change. All arithmetic wraps around, and
// words are read in little-endian order.

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>
#include <utility>

#include "ops/host/kernels.h"

namespace inlet::host {
namespace {

using std::rotl;
using std::rotr;

constexpr uint64_t kMurmurFactor = 0xc6a4a7935bd1e995;

// Up to `count` bytes from `start` on.
uint64_t Word(std::string_view text, size_t start, size_t count = 8) {
  uint64_t word = 0;
  text.copy(reinterpret_cast<char*>(&word), count, start);
  return word;
}

uint64_t Fold47(uint64_t x) { return x ^ (x >> 47); }

uint64_t Absorb(uint64_t state, uint64_t word) {
  return (state ^ (Fold47(word * kMurmurFactor) * kMurmurFactor)) * kMurmurFactor;
}

uint64_t Avalanche(uint64_t state) { return Fold47(Fold47(state) * kMurmurFactor); }

uint64_t MurmurHash64A(std::string_view text) {
  uint64_t state = 0xdecafcaffe ^ (text.size() * kMurmurFactor);
  for (; text.size() >= 8; text.remove_prefix(8)) state = Absorb(state, Word(text, 0));
  if (!text.empty()) state = (state ^ Word(text, 0)) * kMurmurFactor;
  return Avalanche(state);
}

uint64_t SipHash24(std::string_view text, uint64_t key0, uint64_t key1) {
  uint64_t a = key0 ^ 0x736f6d6570736575, b = key1 ^ 0x646f72616e646f6d;
  uint64_t c = key0 ^ 0x6c7967656e657261, d = key1 ^ 0x7465646279746573;
  const auto rounds = [&](int count) {
    for (; count > 0; --count) {
      a += b;
      c += d;
      b = rotl(b, 13) ^ a;
      d = rotl(d, 16) ^ c;
      a = rotl(a, 32) + d;
      c += b;
      b = rotl(b, 17) ^ c;
      d = rotl(d, 21) ^ a;
      c = rotl(c, 32);
    }
  };
  const auto absorb = [&](uint64_t word) {
    d ^= word;
    rounds(2);
    a ^= word;
  };
  const uint64_t length = text.size();
  for (; text.size() >= 8; text.remove_prefix(8)) absorb(Word(text, 0));
  absorb(Word(text, 0) | length << 56);
  c ^= 0xff;
  rounds(4);
  return a ^ b ^ c ^ d;
}

// FarmHash's Fingerprint64 has one formula for each range of lengths. They share three primes.
constexpr uint64_t kPrime0 = 0xc3a5c85c97cb3127;
constexpr uint64_t kPrime1 = 0xb492b66fbe98f273;
constexpr uint64_t kPrime2 = 0x9ae16a3b2f90404f;

uint64_t Blend(uint64_t u, uint64_t v, uint64_t factor) {
  return Fold47((v ^ Fold47((u ^ v) * factor)) * factor) * factor;
}

uint64_t FingerprintUpTo64(std::string_view text) {
  const uint64_t n = text.size();
  const uint64_t factor = kPrime2 + 2 * n;
  if (n == 0) return kPrime2;
  if (n < 4) {
    const uint64_t low = Word(text, 0, 1) + (Word(text, n / 2, 1) << 8);
    const uint64_t high = n + (Word(text, n - 1, 1) << 2);
    return Fold47((low * kPrime2) ^ (high * kPrime0)) * kPrime2;
  }
  if (n < 8) return Blend(n + (Word(text, 0, 4) << 3), Word(text, n - 4, 4), factor);
  const uint64_t last = Word(text, n - 8);
  if (n <= 16) {
    const uint64_t first = Word(text, 0) + kPrime2;
    return Blend(rotr(last, 37) * factor + first, (rotr(first, 25) + last) * factor, factor);
  }
  const uint64_t a = Word(text, 0) * (n <= 32 ? kPrime1 : kPrime2), b = Word(text, 8);
  const uint64_t c = last * factor;
  const uint64_t sum = rotr(a + b, 43) + rotr(c, 30) + Word(text, n - 16) * kPrime2;
  const uint64_t ends = Blend(sum, a + rotr(b + kPrime2, 18) + c, factor);
  if (n <= 32) return ends;
  const uint64_t e = Word(text, 16) * factor, f = Word(text, 24);
  const uint64_t g = (sum + Word(text, n - 32)) * factor;
  const uint64_t h = (ends + Word(text, n - 24)) * factor;
  return Blend(rotr(e + f, 43) + rotr(g, 30) + h, e + rotr(f + a, 18) + g, factor);
}

using Lane = std::array<uint64_t, 2>;

// Takes in the first 32 bytes.
Lane Stir(std::string_view bytes, uint64_t a, uint64_t b) {
  a += Word(bytes, 0);
  const uint64_t sum = a + Word(bytes, 8) + Word(bytes, 16);
  return {sum + Word(bytes, 24), rotr(b + a + Word(bytes, 24), 21) + rotr(sum, 44) + a};
}

uint64_t Fingerprint64(std::string_view text) {
  if (text.size() <= 64) return FingerprintUpTo64(text);
  constexpr uint64_t kSeed = 81;
  uint64_t x = kSeed * kPrime2 + Word(text, 0);
  uint64_t y = kSeed * kPrime1 + 113;
  uint64_t z = Fold47(y * kPrime2 + 113) * kPrime2;
  Lane v{}, w{};
  const auto absorb = [&](std::string_view block, uint64_t factor, uint64_t weight) {
    x = (rotr(x + y + v[0] + Word(block, 8), 37) * factor) ^ (w[1] * weight);
    y = rotr(y + v[1] + Word(block, 48), 42) * factor + v[0] * weight + Word(block, 40);
    z = rotr(z + w[0], 33) * factor;
    v = Stir(block, v[1] * factor, x + w[0]);
    w = Stir(block.substr(32), z + w[1], y + Word(block, 16));
    std::swap(x, z);
  };
  for (std::string_view rest = text; rest.size() > 64; rest.remove_prefix(64)) {
    absorb(rest, kPrime1, 1);
  }
  // The last block overlaps the one before it.
  const uint64_t factor = kPrime1 + 2 * (z & 0xff);
  w[0] += (text.size() - 1) % 64;
  v[0] += w[0];
  w[0] += v[0];
  absorb(text.substr(text.size() - 64), factor, 9);
  return Blend(Blend(v[0], w[0], factor) + Fold47(y) * kPrime0 + z, Blend(v[1], w[1], factor) + x,
               factor);
}

absl::Status InferHash(TypeContext& c) {
  const Hash hash(c.attrs());
  INLET_REQUIRE(hash.buckets() >= 0, "the number of buckets is negative");  // C2
  INLET_REQUIRE(hash.key().size() == (hash.function() == HashFunction::kSip ? 2 : 0),
                "SipHash takes a key of two numbers, and the other functions none");  // C3
  return InferForEachString(c, DType::kInt64);                                        // C1
}

absl::Status EvaluateHash(KernelContext& c) {
  const HashFunction function = Hash(c.attrs()).function();
  const uint64_t buckets = Hash(c.attrs()).buckets();
  const Ints& key = Hash(c.attrs()).key();
  INLET_ASSIGN_OR_RETURN(Tensor* const result, c.Allocate(0));
  for (int64_t i = 0; i < result->size(); ++i) {
    const std::string_view text = c.operand(0).StringAt(i);
    const uint64_t hash = function == HashFunction::kFarm     ? Fingerprint64(text)
                          : function == HashFunction::kMurmur ? MurmurHash64A(text)
                                                              : SipHash24(text, key[0], key[1]);
    result->mutable_data<uint64_t>()[i] = buckets > 0 ? hash % buckets : hash;
  }
  return absl::OkStatus();
}

absl::Status InferMixHashes(TypeContext& c) {
  INLET_RETURN_IF_ERROR(core::CheckScalar(c, 0, DType::kInt64));    // C1
  INLET_REQUIRE(c.operand_count() > 1, "there is no hash to mix");  // C2
  Dim count = c.operand(1).dim(0);
  for (int i = 1; i < c.operand_count(); ++i) {
    INLET_RETURN_IF_ERROR(core::CheckSameDType(c, 0, i));
    INLET_RETURN_IF_ERROR(core::CheckRank(c, i, 1));
    INLET_ASSIGN_OR_RETURN(count, c.Unify(count, c.operand(i).dim(0), "the numbers of hashes"));
  }
  return c.Result({DType::kInt64, {count}});
}

absl::Status EvaluateMixHashes(KernelContext& c) {
  const int64_t stated = c.operand(0).IntAt(0);
  const uint64_t buckets = stated > 0 ? stated : INT64_MAX;
  INLET_ASSIGN_OR_RETURN(Tensor* const result, c.Allocate(0));
  for (int64_t i = 0; i < result->size(); ++i) {
    uint64_t state = c.operand(1).data<uint64_t>()[i];
    for (int k = 2; k < c.operand_count(); ++k) {
      state = Avalanche(Absorb(state ^ kMurmurFactor, c.operand(k).data<uint64_t>()[i]));
    }
    result->mutable_data<uint64_t>()[i] = state % buckets;
  }
  return absl::OkStatus();
}

}  // namespace

constinit const OpDef kHash = Define<Hash>(
    "hash", "result", InferHash, EvaluateHash,
    R"(The unsigned 64-bit hash of each string modulo `buckets`, as int64. Without buckets it is all
64 bits. The functions are FarmHash's Fingerprint64, MurmurHash64A with the seed 0xDECAFCAFFE, and
SipHash-2-4 with `key`.)" INLET_X_HOLDS_STRINGS R"(
(C2) `buckets` is not negative.
(C3) `key` has two numbers for SipHash, and otherwise none.)");

constinit const OpDef kMixHashes = Define<MixHashes>(
    "mix_hashes", "result", InferMixHashes, EvaluateMixHashes,
    R"(Folds the `hashes` from the left with TensorFlow's FingerprintCat64, element by element, and gives
the unsigned remainder by `buckets`. If that is not positive, 2^63 - 1 takes its place.

(C1) `buckets` is an int64 scalar.
(C2) `hashes` are one or more int64 vectors of one length.)");

}  // namespace inlet::host
