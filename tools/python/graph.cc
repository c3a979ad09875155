#include "tools/python/graph.h"

#include <nanobind/stl/optional.h>
#include <nanobind/stl/vector.h>

#include <stdexcept>
#include <utility>

#include "absl/hash/hash.h"
#include "ir/status.h"
#include "ir/symbols.h"
#include "tools/labels.h"
#include "tools/python/arrays.h"

namespace inlet::python {
namespace {

// A Value, or a pointer into the module.
template <typename Part>
class Held {
 public:
  Held(std::shared_ptr<const Lease> lease, Part part) : lease_(std::move(lease)), part_(part) {}

  Part get() const {
    if (lease_->has_ended) {
      throw std::runtime_error(
          "a node that `decompose` is given can be read only during that call");
    }
    return part_;
  }
  Part operator->() const { return get(); }

  // Another part of the same module.
  template <typename Other>
  Held<Other> Hold(Other other) const {
    return {lease_, other};
  }

  bool Equals(const Held& other) const { return part_ == other.part_; }
  size_t Hash() const { return absl::HashOf(part_) >> 1; }

 private:
  std::shared_ptr<const Lease> lease_;
  Part part_;
};

using HeldGraph = Held<const Module*>;
using HeldRegion = Held<const Region*>;
using HeldNode = Held<const Node*>;
using HeldValue = Held<Value>;

struct Port : HeldValue {
  std::string name;
};

struct HeldVariable : Held<const Variable*> {
  Value assigned;
};

template <typename Range, typename Convert>
nb::list ListOf(const Range& range, Convert convert) {
  nb::list list;
  for (const auto& item : range) list.append(convert(item));
  return list;
}

template <typename Part>
nb::list ValueList(const Held<Part>& holder, absl::Span<const Value> values) {
  return ListOf(values, [&](Value value) { return holder.Hold(value); });
}

template <typename Part>
std::optional<HeldValue> ValueOrNone(const Held<Part>& holder, Value value) {
  return value ? std::optional(holder.Hold(value)) : std::nullopt;
}

std::optional<std::string> DTypeOrNone(DType dtype) {
  return dtype == DType::kUnknown ? std::nullopt : std::optional(absl::StrCat(dtype));
}

nb::object DimObject(Dim dim) {
  if (dim.is_unknown()) return nb::none();
  return dim.is_static() ? nb::cast(dim.value()) : nb::cast(dim.ToString());
}

nb::object ShapeOf(const Type& type) {
  if (!type.has_rank()) return nb::none();
  return nb::tuple(ListOf(type.dims(), DimObject));
}

nb::object StatedShape(const PartialShape& shape) {
  if (!shape) return nb::none();
  return nb::tuple(
      ListOf(*shape, [](int64_t size) { return DimObject(size < 0 ? Dim::Unknown() : size); }));
}

nb::object AttributeObject(const Attribute& attribute) {
  using enum Attribute::Kind;
  // clang-format off
  switch (attribute.kind()) {
    case kBool: return nb::cast(attribute.b());
    case kInt: return nb::cast(attribute.i());
    case kFloat: return nb::cast(attribute.f());
    case kString: return nb::cast(attribute.s());
    case kDType: return nb::cast(DTypeOrNone(attribute.dtype()));
    case kShape: return StatedShape(attribute.shape());
    case kTensor: return ViewOf(attribute.tensor());
    case kInts: return nb::cast(attribute.ints());
    case kFloats: return nb::cast(attribute.floats());
    case kStrings: return nb::cast(attribute.strings());
    case kDTypes: return ListOf(attribute.dtypes(), DTypeOrNone);
    case kShapes: return ListOf(attribute.shapes(), StatedShape);
  }
  // clang-format on
  return nb::none();
}

// With the optional ones that the node leaves out.
nb::dict AttributesOf(const HeldNode& node) {
  const Attributes stated = node->attrs();
  nb::dict attributes;
  for (const AttributeDef& declared : node->op().attributes.List()) {
    if (!declared.optional || stated.Has(declared.name)) continue;
    attributes[nb::cast(std::string(declared.name))] =
        AttributeObject(Attribute::Empty(declared.kind));
  }
  for (const auto& [name, value] : stated.entries()) {
    attributes[nb::cast(name)] = AttributeObject(value);
  }
  return attributes;
}

nb::list UsersOf(const HeldValue& value) {
  nb::list users;
  for (const Use* use = value.get().first_use(); use != nullptr; use = use->next) {
    if (!use->user->is_boundary()) users.append(value.Hold<const Node*>(use->user));
  }
  return users;
}

nb::object QuantizationOf(const HeldValue& value) {
  const std::optional<Scale> levels = ScaleOf(value.get());
  if (!levels) return nb::none();
  return nb::make_tuple(levels->scale, levels->zero_point);
}

nb::list Ports(const HeldGraph& graph, const std::vector<std::string>& names,
               absl::Span<const Value> values) {
  nb::list ports;
  for (size_t i = 0; i < names.size(); ++i) ports.append(Port{graph.Hold(values[i]), names[i]});
  return ports;
}

nb::list VariablesOf(const HeldGraph& graph) {
  return ListOf(graph->variables(), [&](const Variable& variable) {
    return HeldVariable{graph.Hold(&variable),
                        variable.result >= 0 ? graph->main().result(variable.result) : Value()};
  });
}

nb::dict SymbolsOf(const HeldGraph& graph) {
  nb::dict symbols;
  for (const Dim symbol : UsedSymbols(*graph.get())) {
    const auto [value, axis] = graph->Definition(symbol);
    if (value) symbols[DimObject(symbol)] = nb::make_tuple(graph.Hold(value), axis);
  }
  return symbols;
}

// Two Python objects for one part are equal, so that parts can be the keys of a dict.
template <typename Class>
nb::class_<Class> BindPart(nb::module_& module, const char* name) {
  nb::class_<Class> bound(module, name);
  bound.def("__eq__", &Class::Equals, nb::is_operator()).def("__hash__", &Class::Hash);
  return bound;
}

void BindValue(nb::module_& module) {
  BindPart<HeldValue>(module, "Value")
      .def_prop_ro("dtype", [](const HeldValue& self) { return DTypeOrNone(self.get().dtype()); })
      .def_prop_ro("shape", [](const HeldValue& self) { return ShapeOf(self.get().type()); })
      .def_prop_ro("node",
                   [](const HeldValue& self) -> std::optional<HeldNode> {
                     if (self.get().is_argument()) return std::nullopt;
                     return self.Hold<const Node*>(self.get().node());
                   })
      .def_prop_ro("index", [](const HeldValue& self) { return self.get().index(); })
      .def_prop_ro("users", UsersOf)
      .def_prop_ro("quantization", QuantizationOf)
      .def_prop_ro("constant",
                   [](const HeldValue& self) {
                     const Tensor* constant = self.get().constant();
                     return constant != nullptr ? ViewOf(*constant) : nb::none();
                   })
      .def("__repr__",
           [](const HeldValue& self) { return absl::StrCat("<Value ", self.get().type(), ">"); });

  nb::class_<Port, HeldValue>(module, "Port")
      .def_ro("name", &Port::name)
      .def("__repr__", [](const Port& self) {
        return absl::StrCat("<Port ", Quoted(self.name), " ", self.get().type(), ">");
      });
}

void BindNode(nb::module_& module) {
  BindPart<HeldNode>(module, "Node")
      .def_prop_ro("op", [](const HeldNode& self) { return self->op().FullName(); })
      .def_prop_ro("attrs", AttributesOf)
      .def_prop_ro("origin", [](const HeldNode& self) { return self->origin().Names(); })
      .def_prop_ro("operands",
                   [](const HeldNode& self) { return ValueList(self, self->operands()); })
      .def_prop_ro("controls",
                   [](const HeldNode& self) { return ValueList(self, self->controls()); })
      .def_prop_ro("results", [](const HeldNode& self) { return ValueList(self, self->results()); })
      .def_prop_ro("regions",
                   [](const HeldNode& self) {
                     return ListOf(self->regions(),
                                   [&](const Region* region) { return self.Hold(region); });
                   })
      .def(
          "operand",
          [](const HeldNode& self, const std::string& name) {
            return ValueOrNone(self, self->input(name));
          },
          nb::arg("name"))
      .def("__repr__",
           [](const HeldNode& self) { return absl::StrCat("<", self->Describe(), ">"); });
}

void BindRegion(nb::module_& module) {
  BindPart<HeldRegion>(module, "Region")
      .def_prop_ro("arguments",
                   [](const HeldRegion& self) { return ValueList(self, self->arguments()); })
      .def_prop_ro("nodes",
                   [](const HeldRegion& self) {
                     return ListOf(*self.get(), [&](const Node& node) { return self.Hold(&node); });
                   })
      .def_prop_ro("results",
                   [](const HeldRegion& self) { return ValueList(self, self->results()); })
      .def("walk", [](const HeldRegion& self) {
        std::vector<const Node*> nodes;
        self->Walk([&](const Node& node) { nodes.push_back(&node); });
        return ListOf(nodes, [&](const Node* node) { return self.Hold(node); });
      });
}

void BindVariable(nb::module_& module) {
  using Self = const HeldVariable&;
  nb::class_<HeldVariable>(module, "Variable")
      .def_prop_ro("name", [](Self self) { return self->name; })
      .def_prop_ro("dtype", [](Self self) { return DTypeOrNone(self->type.dtype()); })
      .def_prop_ro("shape", [](Self self) { return ShapeOf(self->type); })
      .def_prop_ro("container", [](Self self) { return self->container; })
      .def_prop_ro("shared_name", [](Self self) { return self->shared_name; })
      .def_prop_ro("placement", [](Self self) { return self->placement; })
      .def_prop_ro("format", [](Self self) { return self->format; })
      .def_prop_ro("stored",
                   [](Self self) { return self->stored ? ViewOf(*self->stored) : nb::none(); })
      .def_prop_ro("argument", [](Self self) { return ValueOrNone(self, self->argument); })
      .def_prop_ro("assigned", [](Self self) { return ValueOrNone(self, self.assigned); })
      .def("__repr__", [](Self self) {
        return absl::StrCat("<Variable ", Quoted(self->name), " ", self->type, ">");
      });
}

}  // namespace

nb::object GraphObject(std::shared_ptr<const Module> module) {
  const Module* const graph = module.get();
  return nb::cast(HeldGraph(std::make_shared<Lease>(std::move(module)), graph));
}

nb::object NodeObject(std::shared_ptr<const Lease> lease, const Node& node) {
  return nb::cast(HeldNode(std::move(lease), &node));
}

void BindGraph(nb::module_& module) {
  BindValue(module);
  BindNode(module);
  BindRegion(module);
  BindVariable(module);
  using Self = const HeldGraph&;
  nb::class_<HeldGraph>(module, "Graph")
      .def("main", [](Self self) { return self.Hold<const Region*>(&self->main()); })
      .def("inputs", [](Self self) { return Ports(self, self->input_names(), self->inputs()); })
      .def("outputs", [](Self self) { return Ports(self, self->output_names(), self->outputs()); })
      .def("variables", VariablesOf)
      .def("symbols", SymbolsOf)
      .def("find", [](Self self, const std::string& name) {
        return ValueOrNone(self, self->FindTensor(name));
      });
}

}  // namespace inlet::python
