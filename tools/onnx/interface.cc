#include "tools/onnx/interface.h"

#include <algorithm>

#include "absl/container/btree_set.h"
#include "absl/container/flat_hash_map.h"
#include "absl/strings/strip.h"
#include "ir/status.h"
#include "ir/symbols.h"
#include "passes/rewrite/rewriter.h"
#include "support/suggest.h"

namespace inlet::onnx {
namespace {

std::string_view Stem(std::string_view name) { return absl::StripSuffix(name, ":0"); }

// The places of the `wanted` among the inputs or outputs, which have these `names` and `values`.
absl::StatusOr<absl::btree_set<int>> FindImages(const std::vector<std::string>& wanted,
                                                const std::vector<std::string>& names,
                                                absl::Span<const Value> values,
                                                std::string_view kind) {
  absl::btree_set<int> places;
  for (const std::string& name : wanted) {
    const size_t place = std::ranges::find(names, Stem(name), Stem) - names.begin();
    INLET_REQUIRE(place < names.size(), "the model has no ", kind, " ", Quoted(name),
                  DidYouMean(name, names));
    INLET_REQUIRE(values[place].rank() == 4, kind, " ", Quoted(name), " is ", values[place].type(),
                  ", but NCHW needs four axes");
    places.insert(static_cast<int>(place));
  }
  return places;
}

absl::StatusOr<std::vector<Port>> PortsOf(const std::vector<std::string>& names,
                                          absl::Span<const Value> values,
                                          const std::vector<std::string>& new_names,
                                          std::string_view kind) {
  INLET_REQUIRE(new_names.empty() || new_names.size() == names.size(), "the model has ",
                names.size(), " ", kind, ", but there are ", new_names.size(), " new names");
  std::vector<Port> ports;
  for (const std::string& name : new_names.empty() ? names : new_names) {
    ports.push_back({name, values[ports.size()]});
  }
  return ports;
}

// A name that the user chose must not get a number to make it unique.
absl::Status CheckNewNames(const Interface& interface, const ExportOptions& options) {
  absl::flat_hash_map<std::string_view, int> uses;
  for (const Port& port : interface.inputs) ++uses[port.name];
  for (const Port& port : interface.outputs) ++uses[port.name];
  for (const PortOptions* side : {&options.inputs, &options.outputs}) {
    for (const std::string& name : side->names) {
      INLET_REQUIRE(!name.empty(), "the new name of an input or output is empty");
      INLET_REQUIRE(uses[name] == 1, "two inputs or outputs would have the name ", Quoted(name));
    }
  }
  return absl::OkStatus();
}

// Readers expect identifiers. An input's symbols keep their names, and any other unknown size is
// named after the first port and axis that has it: `logits_0`.
void NameSizes(Interface& interface) {
  absl::flat_hash_map<Dim, Dim> symbols;
  for (const Port& port : interface.inputs) {
    for (const Dim dim : port.value.dims()) {
      if (dim.is_symbol()) symbols[dim] = interface.symbols->Named(dim.symbol_name());
    }
  }
  for (std::vector<Port>* ports : {&interface.inputs, &interface.outputs}) {
    for (Port& port : *ports) {
      Dims dims = port.value.dims();
      for (int axis = 0; axis < port.value.rank(); ++axis) {
        if (dims[axis].is_static()) continue;
        const auto [entry, is_new] = symbols.try_emplace(dims[axis]);
        if (is_new)
          entry->second = interface.symbols->Fresh(absl::StrCat(Stem(port.name), "_", axis));
        dims[axis] = entry->second;
      }
      port.type = port.value.rank() < 0 ? port.value.type() : Type(port.value.dtype(), dims);
    }
  }
}

}  // namespace

absl::Status PutChannelsFirst(Module& module, const ExportOptions& options) {
  INLET_ASSIGN_OR_RETURN(const auto inputs, FindImages(options.inputs.as_nchw, module.input_names(),
                                                       module.inputs(), "input"));
  INLET_ASSIGN_OR_RETURN(
      const auto outputs,
      FindImages(options.outputs.as_nchw, module.output_names(), module.outputs(), "output"));
  if (inputs.empty() && outputs.empty()) return absl::OkStatus();
  Rewriter r(module);
  for (const int i : outputs) {
    const Value nchw = r.MoveAxis(module.outputs()[i], 3, 1);
    INLET_RETURN_IF_ERROR(r.status());
    module.main().boundary().set_operand(i, nchw);
  }
  r.MoveTo(module.main(), module.main().first());
  for (const int i : inputs) {
    const Value input = module.inputs()[i];
    input.set_type({input.dtype(), {input.dim(0), input.dim(3), input.dim(1), input.dim(2)}});
    const Value nhwc = r.MoveAxis(input, 1, 3);
    INLET_RETURN_IF_ERROR(r.status());
    for (const Use *use = input.first_use(), *next; use != nullptr; use = next) {
      next = use->next;
      if (use->user != nhwc.node()) use->user->set_operand(use->index(), nhwc);
    }
    r.MarkAdapter(*nhwc.node());
  }
  // The inputs' transposes move forward, and all cancel against those around the convolutions.
  DefineSymbols(module);
  INLET_RETURN_IF_ERROR(FindPass("layout-nchw")->run(r).status());
  return RunPipeline(module);
}

absl::StatusOr<Interface> InterfaceOf(const Module& module, const ExportOptions& options) {
  Interface interface;
  INLET_ASSIGN_OR_RETURN(interface.inputs, PortsOf(module.input_names(), module.inputs(),
                                                   options.inputs.names, "inputs"));
  INLET_ASSIGN_OR_RETURN(interface.outputs, PortsOf(module.output_names(), module.outputs(),
                                                    options.outputs.names, "outputs"));
  for (const Variable& variable : module.variables()) {
    const Tensor* stored = variable.stored ? &*variable.stored : nullptr;
    if (variable.argument)
      interface.inputs.push_back({variable.name, variable.argument, {}, stored});
    if (variable.result < 0) continue;
    interface.outputs.push_back(
        {variable.name + "/updated", module.main().result(variable.result)});
  }
  INLET_RETURN_IF_ERROR(CheckNewNames(interface, options));
  NameSizes(interface);
  return interface;
}

}  // namespace inlet::onnx
