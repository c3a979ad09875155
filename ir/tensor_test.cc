// Tensors, and the types and attributes that describe or hold them.

#include "ir/tensor.h"

#include <cmath>
#include <fstream>

#include "gtest/gtest.h"
#include "ir/attribute.h"
#include "ir/status.h"
#include "ir/type.h"
#include "support/mapped_file.h"

namespace inlet {
namespace {

using enum DType;

uint16_t Bits(DType dtype, double value) {
  return Tensor::FromDoubles(dtype, {}, {value}).data<uint16_t>()[0];
}

double FromBits(DType dtype, uint16_t bits) {
  return Tensor::View(dtype, {}, {reinterpret_cast<const char*>(&bits), 2}, nullptr)->DoubleAt(0);
}

TEST(Tensor, RoundsShortFloatsToNearestEven) {
  EXPECT_EQ(Bits(kFloat16, -1.5), 0xbe00);
  EXPECT_EQ(Bits(kFloat16, 65519), 0x7bff);
  EXPECT_EQ(Bits(kFloat16, 65520), 0x7c00);
  EXPECT_EQ(Bits(kFloat16, 0x1p-24), 1);
  EXPECT_EQ(Bits(kBFloat16, 1), 0x3f80);
  EXPECT_EQ(Bits(kBFloat16, 1e300), 0x7f80);
  for (const DType dtype : {kFloat16, kBFloat16}) {
    EXPECT_TRUE(std::isnan(FromBits(dtype, Bits(dtype, NAN))));
    for (uint16_t bits = 0; std::isfinite(FromBits(dtype, bits + 1)); ++bits) {
      const double middle = (FromBits(dtype, bits) + FromBits(dtype, bits + 1)) / 2;
      ASSERT_EQ(Bits(dtype, std::nextafter(middle, 0)), bits);
      ASSERT_EQ(Bits(dtype, middle), bits + bits % 2);
      ASSERT_EQ(Bits(dtype, std::nextafter(middle, INFINITY)), bits + 1);
    }
  }
}

TEST(Tensor, ConvertsWithoutOverflow) {
  EXPECT_EQ(Tensor::FromDoubles(kInt8, {4}, {1e9, -1e9, NAN, -2.9}).ToInts(),
            (Ints{127, -128, 0, -2}));
  EXPECT_EQ(Tensor::FromInts(kBool, {2}, {0, 256}).ToInts(), (Ints{0, 1}));
  EXPECT_EQ(Tensor::FromInts(kComplex64, {2}, {3, 4}).data<float>()[1], 0);
  EXPECT_EQ(Tensor::View(kBool, {2}, "\x01\x07", nullptr)->bytes(), "\x01\x01");
}

TEST(Tensor, RefusesWhatCannotExist) {
  EXPECT_FALSE(Tensor::Allocate(kResource, {}).ok());
  EXPECT_FALSE(Tensor::Allocate(kInt8, {-1}).ok());
  EXPECT_FALSE(Tensor::Allocate(kInt8, {0, int64_t{1} << 40, int64_t{1} << 40}).ok());
  EXPECT_FALSE(Tensor::View(kInt32, {1}, "abc", nullptr).ok());
}

TEST(Tensor, StorageDoesNotChangeEqualityOrHash) {
  const Tensor dense = Tensor::FromInts(kInt16, {3}, {0x101, 0x101, 0x101});
  alignas(2) const char bytes[] = "\1\1\1\1\1\1\1";
  for (const Tensor& other : {*Tensor::Splat(Tensor::FromInts(kInt16, {}, {0x101}), {3}),
                              *Tensor::View(kInt16, {3}, {bytes + 1, 6}, nullptr)}) {
    EXPECT_FALSE(other.is_dense() || other.is_exclusive());
    EXPECT_EQ(other, dense);
    EXPECT_EQ(other.Dense()->bytes(), dense.bytes());
    EXPECT_EQ(Attribute(other).Hash(), Attribute(dense).Hash());
  }
}

TEST(Tensor, GrowsOnlyWhileExclusive) {
  Tensor tensor = *Tensor::Allocate(kInt32, {1, 2}, 24);
  EXPECT_FALSE(Tensor(tensor).Grow(2));
  EXPECT_TRUE(tensor.Grow(3));
  EXPECT_FALSE(tensor.Grow(4));
  EXPECT_EQ(tensor.ToInts(), Ints(6));
}

TEST(Type, CarriesOnlyContentThatIsCertain) {
  SymbolTable symbols;
  const Dim n = symbols.Named("n");
  const Type vector(kInt32, {3});
  EXPECT_EQ(*vector.WithContent({n, n * (1 << 30), int64_t{1} << 31}).content(), (Dims{n, {}, {}}));
  EXPECT_EQ(vector.WithContent({1, 2}).content(), nullptr);
  EXPECT_EQ(vector.WithContent(Dims(3)).content(), nullptr);
  EXPECT_EQ(Type(kFloat32, {1}).WithContent({1}).content(), nullptr);
  EXPECT_EQ(Join(vector.WithContent({n, 1, 2}), vector.WithContent({n, 0, 2})),
            vector.WithContent({n, {}, 2}));
  EXPECT_EQ(Join(Type(kBool, {n, 2}), Type(kBool, {n, 3})).ToString(), "bool[n, ?]");
  EXPECT_TRUE(Compatible(vector, Type(kInt32, {n})));
  EXPECT_FALSE(Compatible(vector, Type(kInt32, {n + 4})));
  EXPECT_TRUE(AtLeastAsPrecise(vector, Type(kInt32, {n})));
  EXPECT_FALSE(AtLeastAsPrecise(Type(kInt32, {n}), vector));
}

TEST(Attributes, CopyOnWriteAndIgnoreOrder) {
  const Attributes first = {{"a", 1}, {"b", std::nan("")}};
  Attributes second = first;
  second.Set("a", 2);
  EXPECT_EQ(first["a"].i(), 1);
  EXPECT_NE(first, second);
  second.Erase("a");
  second.Set("a", 1);
  EXPECT_EQ(first, second);
  EXPECT_EQ(first.Hash(), second.Hash());
  EXPECT_NE(Attribute(0.0), Attribute(-0.0));
  EXPECT_TRUE(first.OrEmpty("missing", Attribute::Kind::kInts).ints().empty());
}

TEST(MappedFile, MapsOnlyRegularFiles) {
  const std::string path = testing::TempDir() + "/mapped";
  EXPECT_TRUE(absl::IsNotFound(MappedFile::Open(path + ".missing").status()));
  EXPECT_FALSE(MappedFile::Open(testing::TempDir()).ok());
  for (const std::string_view text : {"", "abc"}) {
    std::ofstream(path) << text;
    EXPECT_EQ((*MappedFile::Open(path))->bytes(), text);
  }
}

TEST(Printable, EscapesWhatCouldSteerATerminal) {
  EXPECT_EQ(Printable("é\n\x1b[\xc2\x9b\xff\xe2\x82"), R"(é\x0a\x1b[\xc2\x9b\xff\xe2\x82)");
}

}  // namespace
}  // namespace inlet
