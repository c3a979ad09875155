#include <algorithm>
#include <utility>

#include "ops/core/builder.h"

namespace inlet::core {
namespace {

// Builds a region that takes `arguments`. `results` is what `body` gave, even after an error.
Region& BuildRegion(Builder& b, absl::Span<const Type> arguments, Builder::Body body,
                    Values& results) {
  Region& outer = b.region();
  Node* const position = b.position();
  const Origin origin = b.origin();
  Region& region = b.module().NewRegion();
  for (const Type& type : arguments) region.AddArgument(type);
  b.MoveTo(region);
  results = body(region.arguments());
  b.MoveTo(outer, position);
  b.set_origin(origin);
  if (b.Require(std::ranges::count(results, Value()) == 0, "a region lacks a result")) {
    region.SetResults(results);
  }
  return region;
}

// After an error the regions no longer use outer values, and there are `count` null results.
Values ApplyRegions(Builder& b, const OpDef& op, absl::Span<const Value> operands,
                    Attributes attributes, absl::Span<Region* const> regions, size_t count) {
  Values results = b.Apply(op, operands, std::move(attributes), regions);
  if (b.ok()) return results;
  for (Region* region : regions) region->Clear();
  return Values(count);
}

// Widens `types` until they are true of `values` too. Returns whether any changed.
bool Widen(Builder& b, Types& types, const Values& values) {
  if (!b.Require(types.size() == values.size(), "a loop has ", types.size(),
                 " values, but its body gives ", values.size())) {
    return false;
  }
  bool changed = false;
  for (size_t i = 0; i < types.size(); ++i) {
    const Type& next = values[i].type();
    b.Require(Compatible(Type(types[i].dtype()), Type(next.dtype())), "value ", i,
              " of a loop changes from ", types[i].dtype(), " to ", next.dtype());
    Type wider = Join(types[i], next);
    if (wider == types[i]) continue;
    changed = true;
    types[i] = std::move(wider);
  }
  return changed && b.ok();
}

Attributes WithFirst(std::string_view name, std::string_view value, const Attributes& others) {
  Attributes attributes = {{std::string(name), value}};
  for (const NamedAttribute& other : others.entries()) {
    if (other.name != name) attributes.Set(other.name, other.value);
  }
  return attributes;
}

}  // namespace

Value Builder::Random(Choice<Distribution> distribution, const Sizes& shape, DType dtype) {
  return Apply1(kRandom, {Vector(shape)},
                {{"dtype", dtype}, {"distribution", Spelling(distribution.value)}});
}

void Builder::Assert(Value condition, std::string_view message) {
  if (condition.type() == Type::Scalar(DType::kBool).WithContent({1})) return;
  Apply(kAssert, {condition}, {{"message", message}});
}

Values Builder::Composite(std::string_view name, absl::Span<const Value> operands,
                          Attributes attributes, Body body) {
  if (!ok() || std::ranges::all_of(operands, &Value::constant)) return body(operands);
  Types types;
  for (const Value operand : operands) types.push_back(operand.type());
  Values results;
  Region& region = BuildRegion(*this, types, body, results);
  return ApplyRegions(*this, kComposite, operands, WithFirst("name", name, attributes), {&region},
                      results.size());
}

Value Builder::Composite(std::string_view name, Value x, Attributes attributes,
                         absl::FunctionRef<Value(Value)> body) {
  return Composite(
      name, absl::MakeConstSpan(&x, 1), std::move(attributes),
      [&](absl::Span<const Value> arguments) { return Values{body(arguments[0])}; })[0];
}

Values Builder::If(Value condition, absl::FunctionRef<Values()> on_true,
                   absl::FunctionRef<Values()> on_false) {
  const Tensor* constant = condition.constant();
  if (constant != nullptr && constant->dtype() == DType::kBool && constant->rank() == 0) {
    return constant->IntAt(0) != 0 ? on_true() : on_false();
  }
  Values first;
  Values second;
  Region& then = BuildRegion(*this, {}, [&](auto) { return on_true(); }, first);
  Region& otherwise = BuildRegion(*this, {}, [&](auto) { return on_false(); }, second);
  return ApplyRegions(*this, kIf, {condition}, {}, {&then, &otherwise},
                      std::max(first.size(), second.size()));
}

Values Builder::While(absl::Span<const Value> initial,
                      absl::FunctionRef<Value(absl::Span<const Value>)> condition, Body body) {
  if (!Require(std::ranges::count(initial, Value()) == 0, "a loop lacks an initial value")) {
    return Values(initial.size());
  }
  Types types;
  for (const Value value : initial) types.push_back(value.type().WithoutContent());
  Values results;
  Region* step = &BuildRegion(*this, types, body, results);
  while (Widen(*this, types, results)) {
    step->Clear();
    step = &BuildRegion(*this, types, body, results);
  }
  const auto test = [&](absl::Span<const Value> values) { return Values{condition(values)}; };
  return ApplyRegions(*this, kWhile, initial, {}, {&BuildRegion(*this, types, test, results), step},
                      initial.size());
}

Values Builder::Call(std::string_view callee, absl::Span<const Value> operands,
                     Attributes attributes, absl::Span<const Type> results) {
  attributes = WithFirst("callee", callee, attributes);
  const auto operand_types = OperandTypes(operands);
  TypeContext context(kCall, operand_types, attributes);
  if (Require(std::ranges::count(operands, Value()) == 0, "a call lacks an operand")) {
    Fail(kCall.infer(context));
  }
  Values values;
  if (ok() && context.keeps_stated_results()) {
    Node* node = module().AddNode(region(), position(), kCall, operands, attributes, results);
    node->set_origin(origin());
    values = node->results();
  } else {
    values = Apply(kCall, operands, attributes);
  }
  Require(values.size() >= results.size(), Quoted(callee), " has ", values.size(),
          " results by its type rule, but ", results.size(), " are needed");
  return ok() ? values : Values(results.size());
}

}  // namespace inlet::core
