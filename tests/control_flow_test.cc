// Random nested programs must give the same results in TensorFlow 1 form, in TensorFlow 2 form, and
// when computed directly.

#include <algorithm>
#include <cstdint>
#include <random>
#include <utility>
#include <vector>

#include "frontend/frontend.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "ir/evaluator.h"
#include "tests/graph_maker.h"

namespace inlet {
namespace {

constexpr int kModulus = 101;

// A statement appends values to those in scope. A block's results are its last two values.
struct Statement {
  enum Kind : uint8_t { kConstant, kAdd, kMul, kRead, kAccumulate, kCall, kIf, kWhile };

  Kind kind;
  uint32_t a, b;  // Choose operands, modulo what is in scope.
  std::vector<Statement> first, second;
};
using Block = std::vector<Statement>;

Block RandomBlock(std::mt19937& random, int depth) {
  Block block(random() % 4);
  for (Statement& s : block) {
    s.kind = static_cast<Statement::Kind>(depth > 0 && random() % 2 == 0 ? 5 + random() % 3
                                                                         : random() % 5);
    s.a = random();
    s.b = random();
    if (s.kind >= Statement::kCall) s.first = RandomBlock(random, depth - 1);
    if (s.kind == Statement::kIf) s.second = RandomBlock(random, depth - 1);
  }
  return block;
}

template <typename T>
std::vector<T> Joined(std::vector<T> front, const std::vector<T>& back) {
  front.insert(front.end(), back.begin(), back.end());
  return front;
}

Ints Compute(const Block& block, Ints values, int64_t& variable) {
  for (const Statement& s : block) {
    const int64_t a = values[s.a % values.size()];
    const int64_t b = values[s.b % values.size()];
    Ints added = {a, b};
    if (s.kind == Statement::kConstant) added = {s.a % kModulus};
    if (s.kind == Statement::kAdd) added = {(a + b) % kModulus};
    if (s.kind == Statement::kMul) added = {a * b % kModulus};
    if (s.kind == Statement::kRead) added = {variable % kModulus};
    if (s.kind == Statement::kAccumulate) variable += a;
    if (s.kind == Statement::kCall) added = Compute(s.first, values, variable);
    if (s.kind == Statement::kIf) added = Compute(a < b ? s.first : s.second, values, variable);
    for (int64_t i = 0; s.kind == Statement::kWhile && i < a % 3; ++i) {
      added = Compute(s.first, Joined(values, added), variable);
    }
    values = Joined(values, added);
  }
  return {values.end() - 2, values.end()};
}

using Tensors = GraphMaker::Tensors;

// A scope is the variable's handle, a token that orders its uses, and the values. Gives the token
// and the two results.
Tensors Emit(const Block& block, Tensors scope, GraphMaker& g) {
  const auto reduced = [&](const GraphMaker::Tensor& x) {
    return g.Op("FloorMod", {x, g.Int(kModulus)});
  };
  for (const Statement& s : block) {
    const auto a = scope[2 + s.a % (scope.size() - 2)];
    const auto b = scope[2 + s.b % (scope.size() - 2)];
    const auto first = [&](const Tensors& inner) { return Emit(s.first, inner, g); };
    const auto second = [&](const Tensors& inner) { return Emit(s.second, inner, g); };
    Tensors added = {scope[1], a, b};
    if (s.kind == Statement::kConstant) added = {scope[1], g.Int(static_cast<int>(s.a % kModulus))};
    if (s.kind == Statement::kAdd) added = {scope[1], reduced(g.Op("AddV2", {a, b}))};
    if (s.kind == Statement::kMul) added = {scope[1], reduced(g.Op("Mul", {a, b}))};
    if (s.kind == Statement::kRead) {
      const auto value = g.Read(scope[0], proto::DT_INT32, {g.Op("Identity", {scope[1]})});
      added = {value, reduced(value)};
    }
    if (s.kind == Statement::kAccumulate) {
      const auto update = g.Node("AssignAddVariableOp",
                                 {scope[0], a, g.Op("Identity", {scope[1]}).AsControl()}, {});
      g.Attr("dtype").set_type(proto::DT_INT32);
      added[0] = g.Op("Identity", {scope[1], update.AsControl()});
    }
    if (s.kind == Statement::kCall) added = g.Call(scope, first);
    if (s.kind == Statement::kIf) added = g.If(g.Op("Less", {a, b}), scope, first, second);
    if (s.kind == Statement::kWhile) {
      const auto goes_on = [&](const Tensors& v) {
        return Tensors{g.Op("Less", {v[0], v.back()})};
      };
      const auto step = [&](const Tensors& v) {
        Tensors inner = Joined(Tensors(v.begin() + 4, v.end() - 1), {v[2], v[3]});
        inner[1] = v[1];
        return Joined({g.Op("AddV2", {v[0], g.Int(1)})}, first(inner));
      };
      added = g.While(Joined({g.Int(0)}, added), Joined(scope, {g.Op("FloorMod", {a, g.Int(3)})}),
                      goes_on, step);
      added.erase(added.begin());
    }
    scope[1] = added[0];
    scope.insert(scope.end(), added.begin() + 1, added.end());
  }
  return {scope[1], scope[scope.size() - 2], scope.back()};
}

Tensor Scalar(int64_t value) { return Tensor::FromInts(DType::kInt32, {}, {value}); }

void ExpectAgreement(const Block& program, GraphMaker::Style style, std::mt19937& random) {
  GraphMaker g(style);
  const Tensors inputs = {g.Placeholder(proto::DT_INT32, {}), g.Placeholder(proto::DT_INT32, {})};
  const auto variable = g.Variable(proto::DT_INT32);
  Tensors outputs = Emit(program, Joined({variable, g.Int(0)}, inputs), g);
  outputs[0] = g.Read(variable, proto::DT_INT32, {outputs[0]});
  for (int i = 1; i < g.graph().node_size(); ++i) {
    g.graph().mutable_node()->SwapElements(i, static_cast<int>(random() % (i + 1)));
  }
  ModelSignature signature;
  for (const auto& input : inputs) signature.inputs.push_back({input.name});
  for (const auto& output : outputs) signature.outputs.push_back({output.name});
  const auto module = Frontend({.verify_each_pass = true}).Load(g.graph(), signature);
  ASSERT_TRUE(module.ok()) << module.status();

  Evaluator evaluator(**module);
  int64_t state = 7;
  ASSERT_TRUE(evaluator.SetVariable(variable.name, Scalar(state)).ok());
  for (int call = 0; call < 3; ++call) {
    const Ints fed = {static_cast<int64_t>(random() % kModulus),
                      static_cast<int64_t>(random() % kModulus)};
    const Ints values = Compute(program, fed, state);
    const auto results = evaluator.Run({Scalar(fed[0]), Scalar(fed[1])});
    ASSERT_TRUE(results.ok()) << results.status();
    EXPECT_THAT((Ints{(*results)[0].IntAt(0), (*results)[1].IntAt(0), (*results)[2].IntAt(0)}),
                testing::ElementsAre(state, values[0], values[1]));
  }
}

TEST(ControlFlowTest, BothFormsAgreeWithADirectComputation) {
  for (int seed = 0; seed < 300 && !HasFailure(); ++seed) {
    SCOPED_TRACE(seed);
    std::mt19937 random(seed);
    const Block program = Joined(RandomBlock(random, 4), RandomBlock(random, 3));
    ExpectAgreement(program, GraphMaker::kV1, random);
    ExpectAgreement(program, GraphMaker::kV2, random);
  }
}

TEST(ControlFlowTest, DeepLoopsWhoseShapesGrowTakeNoExponentialTime) {
  GraphMaker g;
  const auto nest = [&](const auto& self, const GraphMaker::Tensor& x,
                        int depth) -> GraphMaker::Tensor {
    if (depth == 0) {
      auto doubled = g.Op("ConcatV2", {x, x, g.Int(0)});
      g.Attr("N").set_i(2);
      return doubled;
    }
    const auto goes_on = [&](const Tensors& v) { return Tensors{g.Op("Less", {v[0], g.Int(1)})}; };
    const auto step = [&](const Tensors& v) {
      return Tensors{g.Op("AddV2", {v[0], g.Int(1)}), self(self, g.Ints({1, 2}), depth - 1)};
    };
    return g.While({g.Int(0), x}, {}, goes_on, step)[1];
  };
  const auto result = nest(nest, g.Placeholder(proto::DT_INT32, {2}), 30);
  const auto module =
      Frontend({.limits = {.max_nodes = 50'000}}).Load(g.graph(), {.outputs = {{result.name}}});
  ASSERT_TRUE(module.ok()) << module.status();
  const auto results = Evaluator(**module).Run({Tensor::FromInts(DType::kInt32, {2}, {5, 6})});
  ASSERT_TRUE(results.ok()) << results.status();
  EXPECT_THAT(results->front().ToInts(), testing::ElementsAre(1, 2, 1, 2));
}

TEST(ControlFlowTest, RefusesCallsThatMultiplyPastTheLimit) {
  GraphMaker g;
  const auto nest = [&](const auto& self, const Tensors& x, int depth) -> Tensors {
    if (depth == 0) return {g.Op("Neg", x)};
    return g.Call(x, [&](const Tensors& inner) {
      return self(self, self(self, inner, depth - 1), depth - 1);
    });
  };
  const Tensors result = nest(nest, {g.Placeholder(proto::DT_INT32, {})}, 9);
  const auto module =
      Frontend({.limits = {.max_nodes = 500}}).Load(g.graph(), {.outputs = {{result[0].name}}});
  EXPECT_EQ(module.status().code(), absl::StatusCode::kResourceExhausted);
  EXPECT_THAT(module.status().message(), testing::HasSubstr("limit of 500 nodes"));
}

TEST(ControlFlowTest, RefusesFewCallsOfALargeFunction) {
  GraphMaker g;
  Tensors x = g.Call({g.Placeholder(proto::DT_INT32, {})}, [&](const Tensors& inner) -> Tensors {
    const auto result = g.Op("Neg", inner);
    g.Attr("_note").mutable_s()->resize(1 << 20);
    return {result};
  });
  const proto::NodeDef call = *g.graph().node().rbegin();
  for (int i = 0; i < 300; ++i) {
    proto::NodeDef& copy = *g.graph().add_node() = call;
    copy.set_input(0, x[0].name);
    copy.set_name(x[0].name = "copy" + std::to_string(i));
  }
  const auto module =
      Frontend({.limits = {.max_nodes = 5000}}).Load(g.graph(), {.outputs = {{x[0].name}}});
  EXPECT_THAT(module.status().message(), testing::HasSubstr("more room than the limit"));
}

}  // namespace
}  // namespace inlet
