#include "ops/tf/registry.h"

#include <thread>

#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "ops/tf/lowering.h"
#include "ops/tf/structure.h"

namespace inlet::tf {
namespace {

INLET_TF_OP(Early, "(x: T) -> (y: T)") { return op.input("x"); }

TEST(RegistryTest, FindsAnOperatorThatIsRegisteredAfterTheFirstLookup) {
  const Operator* early = FindOperator("Early");
  ASSERT_NE(early, nullptr);
  EXPECT_EQ(FindOperator("Late"), nullptr);
  std::thread loader([&] {
    for (int i = 0; i < 1000; ++i) EXPECT_EQ(FindOperator("Early"), early);
  });
  INLET_TF_OP_WITH(Late, "(x: T) -> (y: T)", LowerEarly);
  const Operator* late = FindOperator("Late");
  loader.join();
  ASSERT_NE(late, nullptr);
  EXPECT_EQ(TfDialect().Find("Late"), late);
  EXPECT_THAT(AllOperators(), testing::IsSupersetOf({early, late}));
}

TEST(RegistryTest, OnlyARegisteredDefinitionIsAnOperator) {
  const Operator* early = FindOperator("Early");
  const OpDef copy = static_cast<const OpDef&>(*early);
  EXPECT_EQ(AsOperator(*early), early);
  EXPECT_EQ(AsOperator(copy), nullptr);
  EXPECT_EQ(AsOperator(kUnknown), nullptr);
}

}  // namespace
}  // namespace inlet::tf
