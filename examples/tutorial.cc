// The back end of docs/tutorial.md. It compiles a model for an imaginary chip with four
// instructions, runs the program, and checks the result against inlet's evaluator.

#include <algorithm>
#include <cmath>
#include <iostream>
#include <map>
#include <string>
#include <vector>

#include "frontend/frontend.h"
#include "ir/evaluator.h"
#include "ir/status.h"
#include "ops/composite/composites.h"
#include "ops/core/ops.h"
#include "passes/backend/legality.h"
#include "passes/backend/static_shapes.h"
#include "passes/pipeline.h"
#include "passes/rewrite/rewriter.h"

namespace {

namespace core = inlet::core;
using inlet::Module;
using inlet::Node;
using inlet::Value;

// The chip. Each buffer holds the elements of one tensor, row by row.

enum class Opcode { kMatMul, kAdd, kMax, kSilu };

struct Instruction {
  Opcode opcode;
  uint32_t result, a, b;  // Buffers.
  std::string origin;
  // For kMatMul, where `a` is rows x depth and the result is rows x columns.
  int64_t rows = 0, depth = 0, columns = 0;
  bool b_is_transposed = false;
};

struct Program {
  std::map<uint32_t, std::vector<float>> buffers;
  std::vector<Instruction> instructions;
  uint32_t input = 0, output = 0;
};

std::vector<float> Multiply(const Instruction& step, const std::vector<float>& a,
                            const std::vector<float>& b) {
  std::vector<float> result(step.rows * step.columns);
  for (int64_t i = 0; i < step.rows; ++i) {
    for (int64_t j = 0; j < step.columns; ++j) {
      for (int64_t k = 0; k < step.depth; ++k) {
        const float weight = step.b_is_transposed ? b[j * step.depth + k] : b[k * step.columns + j];
        result[i * step.columns + j] += a[i * step.depth + k] * weight;
      }
    }
  }
  return result;
}

std::vector<float> Execute(Program program, const std::vector<float>& input) {
  program.buffers[program.input] = input;
  for (const Instruction& step : program.instructions) {
    const std::vector<float>& a = program.buffers.at(step.a);
    const std::vector<float>& b = program.buffers.at(step.b);
    std::vector<float>& result = program.buffers[step.result];
    if (step.opcode == Opcode::kMatMul) {
      result = Multiply(step, a, b);
      continue;
    }
    for (size_t i = 0; i < a.size(); ++i) {
      const float other = b[i % b.size()];  // The second operand repeats.
      if (step.opcode == Opcode::kAdd) result.push_back(a[i] + other);
      if (step.opcode == Opcode::kMax) result.push_back(std::max(a[i], other));
      if (step.opcode == Opcode::kSilu) result.push_back(a[i] / (1 + std::exp(-a[i])));
    }
  }
  return program.buffers.at(program.output);
}

// The back end.

absl::StatusOr<std::unique_ptr<Module>> Load(const char* path) {
  inlet::ModelSignature signature;
  signature.inputs = {{.name = "x", .shape = {{2, 3}}}};
  signature.outputs = {{.name = "y"}};
  return inlet::Frontend({.optimize = true}).Load(path, signature);
}

Value ReluToMax(Node& node, inlet::Rewriter& r) { return r.Max(node.operand(0), 0.0); }

absl::StatusOr<bool> ExpandRelu(inlet::Rewriter& rewriter) {
  return rewriter.Run({{&core::kRelu, ReluToMax}});
}

absl::Status Prepare(Module& module) {
  INLET_RETURN_IF_ERROR(inlet::RunPasses(module, {{"expand-relu", ExpandRelu}}));
  const inlet::Target target = {.operators = {"matmul", "add", "max"},
                                .composites = {"silu"},
                                .dtypes = {inlet::DType::kFloat32}};
  INLET_RETURN_IF_ERROR(inlet::Legalize(module, target));
  return inlet::RequireStatic(module);
}

// Whether repeating `b` from its start is the same as broadcasting it to the shape of `a`.
bool Repeats(Value b, Value a) {
  return b.rank() <= a.rank() && std::equal(b.dims().rbegin(), b.dims().rend(), a.dims().rbegin());
}

absl::StatusOr<Instruction> Select(const Node& node) {
  Instruction step = {.result = node.result().id(),
                      .a = node.operands().front().id(),
                      .b = node.operands().back().id(),
                      .origin = node.origin().Name()};
  if (const auto matmul = node.As<core::MatMul>()) {
    INLET_REQUIRE(matmul->result().rank() == 2 && !matmul->transpose_a(), node.Describe(),
                  ": the chip multiplies plain matrices only");
    step.opcode = Opcode::kMatMul;
    step.rows = matmul->a().dim(0).value();
    step.depth = matmul->a().dim(1).value();
    step.columns = matmul->result().dim(1).value();
    step.b_is_transposed = matmul->transpose_b();
  } else if (inlet::composite::IsInstance(node, inlet::composite::kSilu)) {
    step.opcode = Opcode::kSilu;
  } else {
    INLET_REQUIRE(Repeats(node.operand(1), node.operand(0)), node.Describe(),
                  ": the chip cannot broadcast these shapes");
    step.opcode = node.Is(core::kAdd) ? Opcode::kAdd : Opcode::kMax;
  }
  return step;
}

absl::StatusOr<Program> Emit(const Module& module) {
  Program program = {.input = module.inputs()[0].id(), .output = module.outputs()[0].id()};
  for (const Node& node : module.main()) {
    if (const inlet::Tensor* constant = node.result().constant()) {
      INLET_ASSIGN_OR_RETURN(const inlet::Tensor dense, constant->Dense());
      const absl::Span<const float> weights = dense.data<float>();
      program.buffers[node.result().id()].assign(weights.begin(), weights.end());
    } else {
      INLET_ASSIGN_OR_RETURN(Instruction step, Select(node));
      program.instructions.push_back(std::move(step));
    }
  }
  return program;
}

absl::Status Check(const Program& program, const Module& module) {
  const std::vector<double> numbers = {1, 2, 3, 0.5, -1, -2};
  const auto x = inlet::Tensor::FromDoubles(inlet::DType::kFloat32, {2, 3}, numbers);
  INLET_ASSIGN_OR_RETURN(const auto expected, inlet::Evaluator(module).Run({x}));
  const std::vector<float> actual = Execute(program, {numbers.begin(), numbers.end()});
  INLET_REQUIRE(std::ssize(actual) == expected[0].size(), "the result has the wrong size");
  for (int64_t i = 0; i < expected[0].size(); ++i) {
    INLET_REQUIRE(std::abs(actual[i] - expected[0].DoubleAt(i)) < 1e-5, "element ", i, " differs");
  }
  std::cout << "all " << actual.size() << " results agree\n";
  return absl::OkStatus();
}

absl::Status Compile(const char* path) {
  INLET_ASSIGN_OR_RETURN(const std::unique_ptr<Module> module, Load(path));
  INLET_RETURN_IF_ERROR(Prepare(*module));
  INLET_ASSIGN_OR_RETURN(const Program program, Emit(*module));
  constexpr const char* kMnemonics[] = {"matmul", "add", "max", "silu"};
  for (const Instruction& step : program.instructions) {
    std::cout << kMnemonics[static_cast<int>(step.opcode)] << " for " << inlet::Quoted(step.origin)
              << "\n";
  }
  // A second copy, which none of our passes has touched.
  INLET_ASSIGN_OR_RETURN(const std::unique_ptr<Module> original, Load(path));
  return Check(program, *original);
}

}  // namespace

int main(int argc, char** argv) {
  const absl::Status status =
      argc == 2 ? Compile(argv[1]) : inlet::Invalid("usage: tutorial MODEL");
  if (!status.ok()) std::cerr << status.message() << "\n";
  return status.ok() ? 0 : 1;
}
