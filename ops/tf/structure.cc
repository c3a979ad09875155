#include "ops/tf/structure.h"

#include "ir/graph.h"
#include "ir/status.h"
#include "ir/type_context.h"

namespace inlet::tf {
namespace {

bool Agree(DType a, DType b) { return a == b || a == DType::kUnknown || b == DType::kUnknown; }

absl::Status InferBranches(TypeContext& c) {
  INLET_REQUIRE(c.operand_count() == 1 && !c.regions().empty(), "needs a selector and a branch");
  const absl::Span<const Value> first = c.regions().front()->results();
  for (const Value result : first) c.results().emplace_back(result.dtype());
  for (const Region* branch : c.regions()) {
    INLET_REQUIRE(branch->arguments().empty(), "a branch takes no arguments");
    INLET_REQUIRE(branch->results().size() == first.size(), "one branch has ", first.size(),
                  " results, and another ", branch->results().size());
    for (size_t i = 0; i < first.size(); ++i) {
      const DType dtype = branch->results()[i].dtype();
      INLET_REQUIRE(Agree(dtype, c.results()[i].dtype()), "result ", i, " is ",
                    c.results()[i].dtype(), " in one branch, and ", dtype, " in another");
      if (dtype != DType::kUnknown) c.results()[i] = Type(dtype);
    }
  }
  return first.empty() ? c.Result(Type(DType::kControl)) : absl::OkStatus();
}

absl::Status InferLoop(TypeContext& c) {
  const Region& condition = *c.regions()[0];
  const Region& body = *c.regions()[1];
  const int count = c.operand_count();
  INLET_REQUIRE(condition.results().size() == 1, "the condition must have one result");
  INLET_REQUIRE(std::ssize(condition.arguments()) == count &&
                    std::ssize(body.arguments()) == count && std::ssize(body.results()) == count,
                "the loop has ", count, " variables, but its body gives ", body.results().size());
  for (int i = 0; i < count; ++i) {
    const DType dtype = c.operand(i).dtype();
    INLET_REQUIRE(Agree(dtype, body.result(i).dtype()), "loop variable ", i, " starts as ", dtype,
                  ", but becomes ", body.result(i).dtype());
    c.results().emplace_back(dtype);
  }
  return count == 0 ? c.Result(Type(DType::kControl)) : absl::OkStatus();
}

OperandRange FindIndex(const Node& node, std::string_view name) {
  return {0, name == "index" ? 1 : 0};
}

}  // namespace

constinit const OpDef kIfRegion = {
    .dialect = "tf",
    .name = "IfRegion",
    .operands = "condition",
    .results = "results...",
    .regions = "then, else",
    .doc = "Runs `then` if the condition is a non-zero scalar or any other non-empty tensor.",
    .traits = kNeedsLowering | kOpenAttributes,
    .infer = InferBranches,
};

// It has any number of regions, which a schema cannot say.
constinit const OpDef kCaseRegion = {
    .dialect = "tf",
    .name = "CaseRegion",
    .operands = "index",
    .results = "results...",
    .doc = "Runs the region that `index` selects, or the last if it is out of range.",
    .traits = kNeedsLowering | kOpenAttributes,
    .infer = InferBranches,
    .find_operand = FindIndex,
};

constinit const OpDef kWhileRegion = {
    .dialect = "tf",
    .name = "WhileRegion",
    .operands = "initial...",
    .results = "results...",
    .regions = "condition, body",
    .doc = "Runs `body` on the loop's variables for as long as `condition` holds of them.",
    .traits = kNeedsLowering | kOpenAttributes,
    .infer = InferLoop,
};

constinit const OpDef kUnknown = {
    .dialect = "tf",
    .name = "Unknown",
    .operands = "inputs...",
    .results = "results...",
    .attributes = "_op: string",
    .doc = "An operator that is not registered, with all its attributes.",
    .traits = kNeedsLowering | kOpenAttributes,
    .infer =
        [](TypeContext& c) {
          c.KeepStatedResults();
          return absl::OkStatus();
        },
};

}  // namespace inlet::tf
