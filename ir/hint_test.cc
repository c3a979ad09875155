#include "ir/hint.h"

#include "absl/strings/cord.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"

namespace inlet {
namespace {

using testing::ElementsAre;

std::string InBrackets(const Hint& hint) { return "<" + hint.value.value_or("option") + ">"; }

absl::Status Refuse(const std::string& value) {
  INLET_REQUIRE(false, "try ", Hint{Option::kInputs, value}, " or ", Hint{Option::kTags}, "!");
}

TEST(HintTest, AMessageMakesSenseToAProgram) {
  EXPECT_EQ(Refuse("x[2]"), Diagnostic::Of(Refuse("x[2]")).ToStatus());
  EXPECT_EQ(Refuse("x[2]").message(), "try ModelSignature::inputs='x[2]' or ModelSignature::tags!");
}

TEST(HintTest, HintsSurviveContextAndJoining) {
  for (const std::string value : {"x[2]", "", "a b\n'\\\xff", "ModelSignature::tags"}) {
    const Diagnostic first = Diagnostic::Of(WithContext(Refuse(value), "file"));
    EXPECT_THAT(first.hints(), ElementsAre(Hint{Option::kInputs, value}, Hint{Option::kTags}));
    const absl::Status joined = Invalid(1, ". ", first, " ", Hint{Option::kOutputs, "y"});
    EXPECT_EQ(Diagnostic::Of(joined).Spell(InBrackets),
              "1. file: try <" + value + "> or <option>! <y>");
  }
}

TEST(HintTest, ANameThatLooksLikeAHintStaysText) {
  EXPECT_EQ(Diagnostic::Of(Invalid("no node ModelSignature::tags")).Spell(InBrackets),
            "no node ModelSignature::tags");
}

TEST(HintTest, APayloadOnAnotherMessageIsIgnored) {
  absl::Status other = Invalid("something else went wrong, at some length");
  Refuse("x").ForEachPayload(
      [&](std::string_view key, const absl::Cord& payload) { other.SetPayload(key, payload); });
  EXPECT_EQ(Diagnostic::Of(other).Spell(InBrackets), other.message());
}

}  // namespace
}  // namespace inlet
