#include "ir/eval/machine.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "ir/kernel_context.h"
#include "ir/status.h"
#include "ir/type_context.h"

namespace inlet {
namespace {

template <typename... Pieces>
absl::Status Exhausted(const Pieces&... pieces) {
  return absl::ResourceExhaustedError(absl::StrCat(pieces...));
}

Type TypeWithoutContent(const Tensor& tensor) {
  return {tensor.dtype(), Dims(tensor.shape().begin(), tensor.shape().end())};
}

// The work of a node beyond writing its result, in the bytes that would take as long to write.
double Effort(const OpDef& op, absl::Span<const Tensor> operands, int64_t result_size) {
  const auto product = [](int64_t a, int64_t b) {
    return static_cast<double>(a) * static_cast<double>(b) / 2;
  };
  if (op.Has(kMultipliesMatrices)) {
    return product(result_size, std::ranges::max(absl::MakeSpan(operands[0].shape()).last(2)));
  }
  if (op.Has(kPairsElements)) {
    return product(std::max(result_size, operands[0].size()), operands[operands.size() > 1].size());
  }
  double read = 0;
  for (const Tensor& operand : operands) {
    if (operand.is_splat() || !op.Has(kMovesBytes))
      read += static_cast<double>(operand.is_splat() ? operand.byte_size() : operand.Footprint());
  }
  return read / 4;
}

}  // namespace

// One application of an operator. Outside a schedule it has no step.
class Machine::Call final : public KernelContext {
 public:
  Call(Machine& machine, const OpDef& op, const Attributes& attributes,
       std::vector<Tensor> operands, const Schedule::Step* step)
      : machine_(machine),
        op_(op),
        attributes_(attributes),
        operands_(std::move(operands)),
        step_(step) {}

  absl::StatusOr<std::vector<Tensor>> Run() {
    if (op_.evaluate == nullptr) return absl::UnimplementedError("has no kernel, so it cannot run");
    INLET_RETURN_IF_ERROR(InferResults());
    if (machine_.folding_ != nullptr && op_.regions.empty()) INLET_RETURN_IF_ERROR(ChargeEffort());
    INLET_RETURN_IF_ERROR(PrepareOperands());
    results_.resize(types_.size());
    INLET_RETURN_IF_ERROR(op_.evaluate(*this));
    for (size_t i = 0; i < results_.size(); ++i) {
      const Type type = TypeWithoutContent(results_[i]);
      INLET_REQUIRE(IsData(type.dtype()) && Compatible(type, types_[i]), "result ", i, " is ", type,
                    ", but should be ", types_[i]);
    }
    return std::move(results_);
  }

  const OpDef& op() const override { return op_; }
  const Attributes& attrs() const override { return attributes_; }
  int operand_count() const override { return static_cast<int>(operands_.size()); }
  const Tensor& operand(int i) const override { return operands_[i]; }
  Tensor TakeOperand(int i) override { return std::exchange(operands_[i], {}); }
  const Type& result_type(int i) const override { return types_[i]; }
  void SetResult(int i, Tensor tensor) override { results_[i] = std::move(tensor); }

  absl::StatusOr<Tensor*> Allocate(int i) override {
    std::optional<Shape> shape = types_[i].StaticShape();
    INLET_REQUIRE(shape, "no tensor can have the type ", types_[i]);
    return Allocate(i, *std::move(shape), 0);
  }

  absl::StatusOr<Tensor*> Allocate(int i, Shape shape, int64_t capacity) override {
    const DType dtype = types_[i].dtype();
    INLET_RETURN_IF_ERROR(machine_.CheckBytes(ElementCount(shape).value_or(0) * ByteSize(dtype)));
    capacity = std::min(capacity, machine_.limits_.max_allocated_bytes);
    INLET_ASSIGN_OR_RETURN(results_[i], Tensor::Allocate(dtype, std::move(shape), capacity));
    return &results_[i];
  }

  absl::StatusOr<Tensor> Scratch(DType dtype, Shape shape) override {
    INLET_RETURN_IF_ERROR(machine_.CheckBytes(ElementCount(shape).value_or(0) * ByteSize(dtype)));
    return Tensor::Allocate(dtype, std::move(shape));
  }

  absl::Status CheckBytes(int64_t bytes) const override { return machine_.CheckBytes(bytes); }

  std::shared_ptr<void>& memo() override {
    return machine_.memos_[step_ != nullptr ? step_->node : nullptr];
  }

  absl::StatusOr<std::vector<Tensor>> RunRegion(int index, std::vector<Tensor> arguments) override {
    INLET_REQUIRE(step_ != nullptr && index < std::ssize(step_->regions), "lacks a region");
    return machine_.Run(step_->regions[index], std::move(arguments));
  }

  absl::Status CountTrip() override {
    if (machine_.interrupt_) INLET_RETURN_IF_ERROR(machine_.interrupt_());
    const Limits& limits = machine_.limits_;
    const int64_t limit = machine_.folding_ != nullptr ? limits.max_folded_trips : limits.max_trips;
    if (machine_.trips_++ < limit) return absl::OkStatus();
    return Exhausted("evaluation goes past the limit of ", limit, " loop trips");
  }

  // SplitMix64: the same on every platform, and free to seed.
  uint64_t RandomBits() override {
    uint64_t bits = machine_.random_ += 0x9e3779b97f4a7c15;
    bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9;
    bits = (bits ^ bits >> 27) * 0x94d049bb133111eb;
    return bits ^ bits >> 31;
  }

 private:
  absl::Status InferResults() {
    if (step_ == nullptr || step_->regions.empty()) {
      absl::InlinedVector<Type, 4> types;
      types.reserve(operands_.size());
      absl::InlinedVector<TypeContext::Operand, 4> known;
      for (const Tensor& operand : operands_) {
        known.push_back({&types.emplace_back(Type::Of(operand)), &operand});
      }
      TypeContext context(op_, known, attributes_);
      INLET_RETURN_IF_ERROR(context.Infer());
      if (!context.keeps_stated_results()) {
        types_ = std::move(context.results());
        return CheckInferred();
      }
    }
    INLET_REQUIRE(step_ != nullptr, "the types of its results are not known");
    for (const Value result : step_->node->results()) types_.push_back(result.type());
    return absl::OkStatus();
  }

  absl::Status CheckInferred() const {
    const int limit = machine_.limits_.max_rank;
    for (const Type& type : types_) {
      if (type.rank() > limit) {
        return Exhausted("a result has rank ", type.rank(), ", past the limit of ", limit);
      }
      const std::optional<Shape> shape = type.StaticShape();
      INLET_REQUIRE(!shape || ElementCount(*shape), "no tensor can have the type ", type);
    }
    INLET_REQUIRE(step_ == nullptr || types_.size() == step_->results.size(), "gives ",
                  types_.size(), " results, but states ", step_->results.size());
    return absl::OkStatus();
  }

  // No node may take more than a small part of the budget, which the others need too.
  absl::Status ChargeEffort() const {
    const Dim count = types_.empty() ? 0 : types_[0].ElementCount();
    const int64_t size = count.is_static() ? count.value() : 0;
    if (size > 0) INLET_RETURN_IF_ERROR(machine_.CheckBytes(size * ByteSize(types_[0].dtype())));
    const double effort = Effort(op_, operands_, size);
    const double most = 128.0 * static_cast<double>(machine_.limits_.max_folded_bytes);
    if (effort <= std::min(most, 0x1p62) &&
        machine_.folding_->SpendOnFolding(std::llround(effort))) {
      return absl::OkStatus();
    }
    return Exhausted("takes too long to fold");
  }

  absl::Status PrepareOperands() {
    for (size_t i = 0; i < operands_.size(); ++i) {
      Tensor& operand = operands_[i];
      if (operand.is_dense() || (i == 0 && op_.Has(kMovesBytes) && !operand.is_splat())) continue;
      INLET_RETURN_IF_ERROR(machine_.MakeDense(operand));
      // Later readers, such as the next trip of a loop, share the copy.
      if (step_ != nullptr && !step_->operands[i].last) {
        Tensor& slot = machine_.slots_[step_->operands[i].slot];
        if (IsData(slot.dtype())) slot = operand;
      }
    }
    return absl::OkStatus();
  }

  Machine& machine_;
  const OpDef& op_;
  const Attributes& attributes_;
  std::vector<Tensor> operands_;
  const Schedule::Step* step_;
  Types types_;
  std::vector<Tensor> results_;
};

void Machine::FoldFor(Module& module) {
  folding_ = &module;
  limits_.max_allocated_bytes = limits_.max_folded_bytes;
}

absl::Status Machine::Load(const Schedule& schedule) {
  slots_.assign(schedule.slot_count, {});
  for (const auto& [slot, value] : schedule.preloaded) {
    INLET_REQUIRE(value.constant() != nullptr, "an operand is not a constant");
    slots_[slot] = *value.constant();
    if (folding_ != nullptr) INLET_RETURN_IF_ERROR(CheckBytes(slots_[slot].byte_size()));
  }
  return absl::OkStatus();
}

absl::StatusOr<std::vector<Tensor>> Machine::Run(const Schedule::Block& block,
                                                 std::vector<Tensor> arguments) {
  INLET_REQUIRE(arguments.size() == block.arguments.size(), "a region takes ",
                block.arguments.size(), " arguments, but is given ", arguments.size());
  Write(block.arguments, std::move(arguments));
  for (const Schedule::Step& step : block.steps) {
    if (const absl::Status status = RunStep(step); !status.ok()) {
      return WithContext(status, step.node->Describe());
    }
  }
  return Read(block.results);
}

absl::StatusOr<std::vector<Tensor>> Machine::RunOp(const OpDef& op,
                                                   absl::Span<const Tensor> operands,
                                                   const Attributes& attributes) {
  memos_.clear();
  return Call(*this, op, attributes, {operands.begin(), operands.end()}, nullptr).Run();
}

absl::Status Machine::RunStep(const Schedule::Step& step) {
  if (interrupt_) INLET_RETURN_IF_ERROR(interrupt_());
  const OpDef& op = step.node->op();
  INLET_REQUIRE(folding_ == nullptr || (!op.Has(kEffect) && !op.Has(kNondeterministic)),
                "cannot be folded");
  INLET_ASSIGN_OR_RETURN(std::vector<Tensor> results,
                         Call(*this, op, step.node->attrs(), Read(step.operands), &step).Run());
  if (folding_ != nullptr) INLET_RETURN_IF_ERROR(ChargeForFolding(results));
  for (const int slot : step.released) slots_[slot] = {};
  Write(step.results, std::move(results));
  return absl::OkStatus();
}

// Every step costs something, so the budget bounds time as well as memory.
absl::Status Machine::ChargeForFolding(absl::Span<const Tensor> tensors) {
  int64_t cost = 256;
  for (const Tensor& tensor : tensors) {
    const int64_t bytes = tensor.Footprint();
    INLET_RETURN_IF_ERROR(CheckBytes(bytes));
    cost += bytes;
  }
  if (folding_->SpendOnFolding(cost)) return absl::OkStatus();
  return Exhausted("folding goes past the limit of ", limits_.max_total_folded_bytes, " bytes");
}

absl::Status Machine::CheckBytes(int64_t bytes) const {
  if (bytes <= limits_.max_allocated_bytes) return absl::OkStatus();
  return Exhausted("a tensor takes ", bytes, " bytes, past the limit of ",
                   limits_.max_allocated_bytes);
}

absl::Status Machine::MakeDense(Tensor& tensor) const {
  if (tensor.is_dense()) return absl::OkStatus();
  INLET_RETURN_IF_ERROR(CheckBytes(tensor.byte_size()));
  INLET_ASSIGN_OR_RETURN(tensor, tensor.Dense());
  return absl::OkStatus();
}

std::vector<Tensor> Machine::Read(const Schedule::Reads& reads) {
  std::vector<Tensor> tensors;
  tensors.reserve(reads.size());
  for (const auto [slot, last] : reads) {
    tensors.push_back(last ? std::exchange(slots_[slot], {}) : slots_[slot]);
  }
  return tensors;
}

void Machine::Write(const Schedule::Slots& slots, std::vector<Tensor> tensors) {
  for (size_t i = 0; i < slots.size(); ++i) {
    if (slots[i] != Schedule::kUnused) slots_[slots[i]] = std::move(tensors[i]);
  }
}

}  // namespace inlet
