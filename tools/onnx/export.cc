#include "tools/onnx/export.h"

#include <algorithm>
#include <cstring>
#include <optional>
#include <utility>

#include "google/protobuf/arena.h"
#include "ir/evaluator.h"
#include "ir/status.h"
#include "passes/backend/loops.h"
#include "tools/onnx/encoding.h"
#include "tools/onnx/rules.h"

namespace inlet::onnx {
namespace {

constexpr int kIrVersion = 10;  // The one that came with kOpset.

bool HasComplex(absl::Span<const Value> values) {
  return std::ranges::any_of(values, [](Value value) { return IsComplex(value.dtype()); });
}

// Whether every trip of `loop` gives `value` the same shape.
bool HasFixedShape(Value value, const Node& loop) {
  for (Dim dim : value.dims()) {
    for (Dim symbol : dim.Symbols()) {
      const Value source = loop.module().Definition(symbol).value;
      if (!source || loop.region(1).Contains(source.node()->parent())) return false;
    }
  }
  return value.type().has_rank();
}

// Walks a module, and keeps what stands for each of its values.
class Converter {
 public:
  Converter(const Module& module, GraphProto& graph)
      : module_(module),
        emitter_(graph, module.limits().max_nodes),
        parts_(module.value_id_limit()) {}

  absl::Status Run();

 private:
  struct Port {
    std::string name;
    Value value;
    const Tensor* initial = nullptr;
  };

  // Complex values take two places in these lists.
  Refs Flatten(absl::Span<const Value> values) const;
  void Bind(absl::Span<const Value> values, const Refs& refs);

  Refs ConvertRegion(const Region& region, const Refs& arguments);
  void ConvertNodes(const Region& region);
  Refs ConvertNode(const Node& node);
  Refs Constant(const Tensor& tensor);
  Refs ConvertWhile(const Node& loop);
  Ref TripCount(const CountedLoop& loop);

  const Module& module_;
  Emitter emitter_;
  std::vector<Parts> parts_;
  absl::Status status_;
};

absl::Status Converter::Run() {
  std::vector<Port> inputs, outputs;
  for (const std::string& name : module_.input_names()) {
    inputs.push_back({name, module_.inputs()[inputs.size()]});
  }
  for (const std::string& name : module_.output_names()) {
    outputs.push_back({name, module_.outputs()[outputs.size()]});
  }
  for (const Variable& variable : module_.variables()) {
    const Tensor* stored = variable.stored ? &*variable.stored : nullptr;
    if (variable.argument) inputs.push_back({variable.name, variable.argument, stored});
    if (variable.result < 0) continue;
    outputs.push_back({variable.name + "/updated", module_.main().result(variable.result)});
  }
  for (const std::vector<Port>* ports : {&inputs, &outputs}) {
    for (const Port& port : *ports) {
      INLET_REQUIRE(
          !IsComplex(port.value.dtype()), "cannot export ", Quoted(port.name),
          ": onnxruntime takes and gives no complex tensors; cut the graph where it is real");
    }
  }

  for (const Port& port : inputs) {
    const std::string name = emitter_.TakeName(port.name);
    Bind({port.value}, {emitter_.AddInput(name, port.value.type(), port.initial)});
  }
  // An input that is also an output of the same name is one value in ONNX too.
  for (Port& port : outputs) {
    const bool is_input =
        port.value.is_argument() && std::ranges::any_of(inputs, [&](const Port& input) {
          return input.value == port.value && input.name == port.name;
        });
    port.name = is_input ? parts_[port.value.id()].real.name() : emitter_.TakeName(port.name);
  }
  ConvertNodes(module_.main());
  INLET_RETURN_IF_ERROR(status_);
  emitter_.set_origin("");
  for (const Port& port : outputs) {
    emitter_.AddOutput(port.name, port.value.type(), parts_[port.value.id()].real);
  }
  emitter_.Finish();
  return emitter_.status();
}

Refs Converter::Flatten(absl::Span<const Value> values) const {
  Refs refs;
  for (Value value : values) {
    refs.push_back(parts_[value.id()].real);
    if (IsComplex(value.dtype())) refs.push_back(parts_[value.id()].imag);
  }
  return refs;
}

void Converter::Bind(absl::Span<const Value> values, const Refs& refs) {
  size_t used = 0;
  for (Value value : values) {
    // After an error, stand-ins let the enclosing nodes finish.
    const auto next = [&] {
      const DType dtype = RealPart(value.dtype());
      return emitter_.status().ok() ? Cast(refs[used++], dtype)
                                    : emitter_.Constant(Tensor::FromInts(dtype, {}, {0}));
    };
    parts_[value.id()].real = next();
    if (IsComplex(value.dtype())) parts_[value.id()].imag = next();
  }
}

Refs Converter::ConvertRegion(const Region& region, const Refs& arguments) {
  Bind(region.arguments(), arguments);
  ConvertNodes(region);
  return Flatten(region.results());
}

void Converter::ConvertNodes(const Region& region) {
  for (const Node& node : region) {
    if (!emitter_.status().ok()) {
      Bind(node.results(), {});
      continue;
    }
    emitter_.set_origin(node.origin().Name());
    Bind(node.results(), ConvertNode(node));
    if (status_.ok() && !emitter_.status().ok()) {
      status_ = WithContext(emitter_.status(), "cannot export " + node.Describe());
    }
  }
}

Refs Converter::ConvertNode(const Node& node) {
  if (node.Is(kConst)) return Constant(*node.result().constant());
  if (node.Is(core::kWhile)) return ConvertWhile(node);
  Op op{node, {}, emitter_};
  for (Value operand : node.operands()) op.operands.push_back(parts_[operand.id()]);
  if (node.Is(core::kIf)) {
    return emitter_.If(
        op[0], [&] { return ConvertRegion(node.region(0), {}); },
        [&] { return ConvertRegion(node.region(1), {}); });
  }
  // Many of onnxruntime's kernels refuse to compute nothing.
  if (node.result_count() == 1 && node.result().type().ElementCount() == 0) {
    if (const std::optional<Shape> shape = node.result().type().StaticShape()) {
      return Constant(Tensor::FromInts(node.result().dtype(), *shape, {}));
    }
  }
  const bool complex = HasComplex(node.operands()) || HasComplex(node.results());
  if (node.Is(core::kComposite)) {
    const Ref whole = complex ? Ref() : ExportComposite(op);
    return whole ? Refs{whole} : ConvertRegion(node.region(0), Flatten(node.operands()));
  }
  if (!complex || node.Is(core::kCall)) return ExportReal(op);
  const Parts result = ExportComplex(op);
  return {result.real, result.imag};
}

Refs Converter::Constant(const Tensor& tensor) {
  if (!IsComplex(tensor.dtype())) return {emitter_.Constant(tensor)};
  Refs parts;
  for (const OpDef* op : {&core::kReal, &core::kImag}) {
    const auto part = EvaluateOp(*op, {tensor}, {}, module_.limits());
    emitter_.Fail(part.status());
    if (part.ok()) parts.push_back(emitter_.Constant(part->front()));
  }
  return parts;
}

// ONNX runs no trip for a negative count.
Ref Converter::TripCount(const CountedLoop& loop) {
  if (loop.trips.is_static()) {
    return emitter_.Constant(Tensor::FromInts(DType::kInt64, {}, {loop.trips.value()}));
  }
  const auto integer = [&](Value value) {
    const Tensor* known = value.constant();
    return Cast(known != nullptr ? emitter_.Constant(*known) : parts_[value.id()].real,
                DType::kInt64);
  };
  Ref trips;
  for (const auto& [counter, limit] : loop.bounds) {
    const Ref distance = integer(limit) - integer(counter.start);
    const Ref count = counter.step == 1 ? distance : (distance + (counter.step - 1)) / counter.step;
    trips = trips ? Min(trips, count) : count;
  }
  return trips;
}

// A `put` copies its whole buffer in ONNX, so the rows that a loop only writes are stacked instead.
Refs Converter::ConvertWhile(const Node& loop) {
  const Region& condition = loop.region(0);
  const Region& body = loop.region(1);
  std::vector<StackedResult> stacks = StackedResults(loop);
  std::erase_if(stacks, [&](const StackedResult& stack) {
    const Value row = stack.put->operand(2);
    return IsComplex(row.dtype()) || !HasFixedShape(row, loop);
  });
  Values initial, arguments, next, results;
  for (int i = 0; i < loop.operand_count(); ++i) {
    if (std::ranges::count(stacks, i, &StackedResult::index) > 0) {
      // Nothing reads these, and the emitter drops the `put`.
      Bind({condition.argument(i), body.argument(i)}, Flatten({loop.operand(i), loop.operand(i)}));
      continue;
    }
    initial.push_back(loop.operand(i));
    arguments.push_back(body.argument(i));
    next.push_back(body.result(i));
    results.push_back(loop.result(i));
  }

  const std::optional<CountedLoop> counted = AsCountedLoop(loop);
  const Ref trips = counted ? TripCount(*counted) : Ref();
  const auto holds = [&](absl::Span<const Value> values) {
    return counted ? Ref() : ConvertRegion(condition, Flatten(values))[0];
  };
  const Ref start = holds(loop.operands());
  emitter_.set_origin(loop.origin().Name());
  const Refs outputs = emitter_.Loop(trips, start, Flatten(initial), [&](Ref, const Refs& carried) {
    Bind(arguments, carried);
    ConvertNodes(body);
    Values rows;
    for (const StackedResult& stack : stacks) rows.push_back(stack.put->operand(2));
    Values current(body.results().begin(), body.results().end());
    for (const StackedResult& stack : stacks) current[stack.index] = loop.operand(stack.index);
    return Emitter::Trip{holds(current), Flatten(next), Flatten(rows)};
  });

  Bind(results, outputs);
  for (size_t i = 0; i < stacks.size(); ++i) {
    const Ref rows = outputs[outputs.size() - stacks.size() + i];
    const Ref buffer = parts_[loop.operand(stacks[i].index).id()].real;
    const Value result = loop.result(stacks[i].index);
    const Dim count = counted ? counted->trips : Dim::Unknown();
    Dims dims = stacks[i].put->operand(2).dims();
    dims.insert(dims.begin(), count);
    const auto filled = [&] {
      return Refs{dims == result.dims() ? rows : PutRows(*stacks[i].put, buffer, rows)};
    };
    // With no trips, the shape of a row is anyone's guess.
    Bind({result}, ProvablyLess(0, count) ? filled()
                                          : emitter_.If(counted ? trips > 0 : start, filled,
                                                        [&] { return Refs{buffer}; }));
  }
  return Flatten(loop.results());
}

}  // namespace

absl::Status Export(const Module& module, const std::string& path, const ExportOptions& options) {
  INLET_REQUIRE(module.level() == Level::kCore, "ONNX is exported from level core, not tf");
  google::protobuf::Arena arena;
  ModelProto& model = *google::protobuf::Arena::Create<ModelProto>(&arena);
  model.set_ir_version(kIrVersion);
  model.set_producer_name("inlet");
  ModelProto::Opset& opset = *model.add_opset_import();
  opset.set_domain("");
  opset.set_version(kOpset);
  INLET_RETURN_IF_ERROR(Converter(module, *model.mutable_graph()).Run());
  return Write(model, path, options);
}

}  // namespace inlet::onnx
