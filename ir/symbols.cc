#include "ir/symbols.h"

#include <algorithm>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "ir/builder.h"

namespace inlet {
namespace {

bool IsSymbolic(Dim dim) { return dim.expression() != nullptr; }

class SymbolDefiner {
 public:
  explicit SymbolDefiner(Module& module) : module_(module) {}

  void Visit(const Region& region) {
    const size_t outer = scope_.size();
    for (const Value argument : region.arguments()) Visit(argument);
    for (const Node& node : region) {
      for (const Region* inner : node.regions()) Visit(*inner);
      for (int i = 0; i < node.result_count(); ++i) Visit(node.result(i));
    }
    for (; scope_.size() > outer; scope_.pop_back()) meanings_.erase(scope_.back());
    settled_ = nullptr;
  }

 private:
  void Visit(Value value) {
    const Type& type = value.type();
    if (&type == settled_ || !type.has_rank()) return;
    Dims dims = type.dims();
    // Symbols go first, since the other axes may be expressions over them.
    for (const bool symbols : {true, false}) {
      for (int axis = 0; axis < type.rank(); ++axis) {
        const Dim stated = type.dim(axis);
        if (stated.is_symbol() != symbols) continue;
        dims[axis] = Resolve(stated);
        if (dims[axis].is_unknown()) dims[axis] = Define(stated, {value, axis});
      }
    }
    Dims content = type.content() != nullptr ? *type.content() : Dims();
    for (Dim& element : content) element = Resolve(element);
    if (dims == type.dims() && (content.empty() || content == *type.content())) {
      settled_ = &type;
    } else {
      value.set_type(Type(type.dtype(), std::move(dims)).WithContent(std::move(content)));
    }
  }

  // `dim` over the symbols in scope; unknown if it needs another.
  Dim Resolve(Dim dim) {
    if (!IsSymbolic(dim)) return dim;
    if (const auto found = meanings_.find(dim); found != meanings_.end()) return found->second;
    if (dim.is_symbol()) return Dim::Unknown();
    const Dim meaning = dim.Substitute([&](Dim symbol) { return Resolve(symbol); });
    if (!meaning.is_unknown()) Remember(dim, meaning);
    return meaning;
  }

  // A symbol has one definition, so in a second scope it takes a new name.
  Dim Define(Dim dim, SymbolDefinition definition) {
    const bool keep = dim.is_symbol() && defined_.insert(dim).second;
    const Dim symbol = keep ? dim : module_.context().symbols().Fresh();
    module_.Define(symbol, definition);
    if (!dim.is_unknown()) Remember(dim, symbol);
    return symbol;
  }

  void Remember(Dim dim, Dim meaning) {
    meanings_[dim] = meaning;
    scope_.push_back(dim);
  }

  Module& module_;
  absl::flat_hash_map<Dim, Dim> meanings_;
  std::vector<Dim> scope_;  // The keys of `meanings_`, outermost first.
  absl::flat_hash_set<Dim> defined_;
  const Type* settled_ = nullptr;  // The last type that needed no change.
};

class SymbolCollector {
 public:
  void Visit(const Region& region) {
    for (const Value argument : region.arguments()) Visit(argument.type());
    for (const Node& node : region) {
      for (const Region* inner : node.regions()) Visit(*inner);
      for (int i = 0; i < node.result_count(); ++i) Visit(node.result(i).type());
    }
  }

  std::vector<Dim> Take() { return std::move(symbols_); }

 private:
  void Visit(const Type& type) {
    for (const Dim dim : type.dims()) Visit(dim);
    if (type.content() == nullptr) return;
    for (const Dim element : *type.content()) Visit(element);
  }

  void Visit(Dim dim) {
    if (!IsSymbolic(dim) || !seen_.insert(dim).second) return;
    if (dim.is_symbol()) symbols_.push_back(dim);
    for (const Dim operand : dim.operands()) Visit(operand);
  }

  absl::flat_hash_set<Dim> seen_;
  std::vector<Dim> symbols_;
};

}  // namespace

void DefineSymbols(Module& module) { SymbolDefiner(module).Visit(module.main()); }

std::vector<Dim> UsedSymbols(const Module& module) {
  SymbolCollector collector;
  collector.Visit(module.main());
  return collector.Take();
}

std::vector<Assumption> AssumedEqualities(const Module& module) {
  std::vector<Assumption> assumptions;
  module.main().Walk([&](const Node& node) {
    const auto operands = OperandTypes(node.operands());
    TypeContext context(node.op(), operands, node.attrs(), node.regions());
    std::vector<std::pair<Dim, Dim>> pairs;
    context.RecordAssumptionsIn(&pairs);
    context.Infer().IgnoreError();
    for (const auto& [left, right] : pairs) assumptions.push_back({&node, left, right});
  });
  return assumptions;
}

}  // namespace inlet
