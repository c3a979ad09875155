#include "tools/onnx/converter.h"

#include <algorithm>
#include <optional>

#include "ir/status.h"
#include "passes/backend/loops.h"
#include "tools/onnx/rules.h"
#include "tools/onnx/workarounds.h"

namespace inlet::onnx {
namespace {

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
  Converter(Module& module, Target target, GraphProto& graph)
      : module_(module), writer_(graph, target, module.limits()) {}

  absl::StatusOr<OpsetNeed> Run(const Interface& interface);

 private:
  Ref RefOf(Value value) const { return refs_[value.id()]; }
  Refs RefsOf(absl::Span<const Value> values) const;
  void Bind(absl::Span<const Value> values, const Refs& refs);

  Refs ConvertRegion(const Region& region, const Refs& arguments);
  void Convert(Node& node);
  Refs ResultsOf(Node& node);
  Refs ConvertWhile(Node& loop);
  Ref TripCount(Node& loop, const CountedLoop& counted);

  Module& module_;
  GraphWriter writer_;
  Refs refs_;  // By the id of the value.
  absl::Status status_;
};

absl::StatusOr<OpsetNeed> Converter::Run(const Interface& interface) {
  for (const std::vector<Port>* ports : {&interface.inputs, &interface.outputs}) {
    for (const Port& port : *ports) {
      INLET_REQUIRE(!IsComplex(port.type.dtype()), "cannot export ", Quoted(port.name),
                    ": ONNX computes no complex tensors; cut the graph where it is real");
    }
  }
  std::vector<std::string_view> wished_names(interface.inputs.size());  // By argument.
  bool all_ranked = true;
  for (const Port& port : interface.inputs) {
    INLET_REQUIRE(IsData(port.type.dtype()), "input ", Quoted(port.name), " has no known dtype");
    wished_names[port.value.index()] = port.name;
    all_ranked &= port.type.has_rank();
    Bind({port.value}, {writer_.AddInput(writer_.TakeName(port.name), port.type, port.initial)});
  }
  std::vector<std::string> output_names;
  for (const auto& [name, value, type, initial] : interface.outputs) {
    // An input that is also an output of the same name is one value in ONNX too.
    const bool is_input = value.is_argument() && wished_names[value.index()] == name;
    output_names.push_back(is_input ? RefOf(value).name() : writer_.TakeName(name));
  }
  for (Node& node : module_.main()) Convert(node);
  INLET_RETURN_IF_ERROR(status_);
  for (size_t i = 0; i < output_names.size(); ++i) {
    const Port& port = interface.outputs[i];
    writer_.set_origin("");
    // ONNX's checker wants a rank for every tensor of the interface, but not for an optional one.
    const bool optional = all_ranked && !port.type.has_rank();
    if (optional) writer_.NeedOpset(15, absl::StrCat("the unknown rank of ", Quoted(port.name)));
    writer_.AddOutput(output_names[i], port.type, RefOf(port.value), optional);
  }
  writer_.Finish();
  INLET_RETURN_IF_ERROR(writer_.status());
  return writer_.need();
}

Refs Converter::RefsOf(absl::Span<const Value> values) const {
  Refs refs;
  for (Value value : values) refs.push_back(RefOf(value));
  return refs;
}

void Converter::Bind(absl::Span<const Value> values, const Refs& refs) {
  refs_.resize(module_.value_id_limit());
  for (size_t i = 0; i < values.size(); ++i) {
    // After an error, stand-ins let the enclosing nodes finish.
    refs_[values[i].id()] = writer_.status().ok()
                                ? Cast(refs[i], RealPart(values[i].dtype()))
                                : writer_.Constant(Tensor::FromInts(DType::kInt64, {}, {0}));
  }
}

Refs Converter::ConvertRegion(const Region& region, const Refs& arguments) {
  Bind(region.arguments(), arguments);
  for (Node& node : region) Convert(node);
  return RefsOf(region.results());
}

void Converter::Convert(Node& node) {
  if (!writer_.status().ok()) return Bind(node.results(), {});
  writer_.set_origin(node.origin().Name());
  Bind(node.results(), ResultsOf(node));
  if (status_.ok() && !writer_.status().ok()) {
    status_ = WithContext(writer_.status(), "cannot export " + node.Describe());
  }
}

Refs Converter::ResultsOf(Node& node) {
  if (node.Is(kConst)) return {writer_.Constant(*node.result().constant())};
  if (node.Is(core::kWhile)) return ConvertWhile(node);
  if (node.Is(core::kIf)) {
    return writer_.If(
        RefOf(node.operand(0)), [&] { return ConvertRegion(node.region(0), {}); },
        [&] { return ConvertRegion(node.region(1), {}); });
  }
  // An empty result needs no computing, which many kernels would refuse.
  if (node.result_count() == 1 && node.result().type().ElementCount() == 0) {
    const std::optional<Shape> shape = node.result().type().StaticShape();
    const DType dtype = node.result().dtype();
    if (shape && IsData(dtype)) return {writer_.Constant(*Tensor::Allocate(dtype, *shape))};
  }
  return ApplyRule({node, RefsOf(node.operands()), writer_});
}

Ref Converter::TripCount(Node& loop, const CountedLoop& counted) {
  Node* const before = loop.previous();
  core::Builder builder(module_);
  builder.MoveBefore(loop);
  const Value trips = BuildTripCount(builder, counted);
  writer_.Fail(builder.status());
  Node* node = before != nullptr ? before->next() : loop.parent().first();
  for (; node != &loop; node = node->next()) Convert(*node);
  return trips ? RefOf(trips) : Ref();
}

// A `put` copies its whole buffer in ONNX, so the rows that a loop only writes are stacked instead.
Refs Converter::ConvertWhile(Node& loop) {
  const Region& condition = loop.region(0);
  const Region& body = loop.region(1);
  std::vector<StackedResult> stacks = StackedResults(loop);
  std::erase_if(stacks, [&](const StackedResult& stack) {
    const Value row = stack.put->operand(2);
    return (row.dtype() == DType::kString && Needs(writer_.target(), Precaution::kCarryStrings)) ||
           !HasFixedShape(row, loop);
  });
  // For a stacked buffer, the regions get the initial one. Nothing reads it, and the writer drops
  // the `put`.
  Values current(body.results().begin(), body.results().end());
  std::vector<bool> is_stacked(loop.operand_count());
  Values rows;
  for (const StackedResult& stack : stacks) {
    is_stacked[stack.index] = true;
    current[stack.index] = loop.operand(stack.index);
    rows.push_back(stack.put->operand(2));
  }
  const auto carried = [&](absl::Span<const Value> values) {
    Values kept;
    for (size_t i = 0; i < values.size(); ++i) {
      if (!is_stacked[i]) kept.push_back(values[i]);
    }
    return kept;
  };

  const std::optional<CountedLoop> counted = AsCountedLoop(loop);
  const Ref trips = counted ? TripCount(loop, *counted) : Ref();
  const auto holds = [&](absl::Span<const Value> values) {
    return counted ? Ref() : ConvertRegion(condition, RefsOf(values))[0];
  };
  const Ref start = holds(loop.operands());
  writer_.set_origin(loop.origin().Name());
  Bind(body.arguments(), RefsOf(loop.operands()));
  const Refs outputs =
      writer_.Loop(trips, start, RefsOf(carried(loop.operands())), [&](const Refs& arguments) {
        Bind(carried(body.arguments()), arguments);
        for (Node& node : body) Convert(node);
        return GraphWriter::Trip{holds(current), RefsOf(carried(body.results())), RefsOf(rows)};
      });
  if (!writer_.status().ok()) return {};

  Bind(carried(loop.results()), outputs);
  const Dim count = counted ? counted->trips : Dim::Unknown();
  for (size_t i = 0; i < stacks.size(); ++i) {
    const Ref stacked = outputs[outputs.size() - stacks.size() + i];
    const Ref buffer = RefOf(loop.operand(stacks[i].index));
    const Value result = loop.result(stacks[i].index);
    Dims dims = rows[i].dims();
    dims.insert(dims.begin(), count);
    const auto filled = [&] {
      return Refs{dims == result.dims() ? stacked : PutRows(*stacks[i].put, buffer, stacked)};
    };
    // With no trips, the shape of a row is anyone's guess.
    Bind({result}, ProvablyLess(0, count) ? filled()
                                          : writer_.If(counted ? Emit("Less", {0, trips}) : start,
                                                       filled, [&] { return Refs{buffer}; }));
  }
  return RefsOf(loop.results());
}

}  // namespace

absl::StatusOr<OpsetNeed> Convert(Module& module, const Interface& interface, Target target,
                                  GraphProto& graph) {
  return Converter(module, target, graph).Run(interface);
}

}  // namespace inlet::onnx
