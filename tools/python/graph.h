#ifndef INLET_TOOLS_PYTHON_GRAPH_H_
#define INLET_TOOLS_PYTHON_GRAPH_H_

#include <memory>

#include "ir/module.h"
#include "tools/python/text.h"

// A module's regions, nodes and values, for Python to read.
namespace inlet::python {

// Each Python object for a part of a module shares one of these, which keeps the module alive.
struct Lease {
  std::shared_ptr<const Module> module;
  // Set once the module goes on changing. Its parts then raise an exception when they are read.
  bool has_ended = false;
};

nb::object GraphObject(std::shared_ptr<const Module> module);
nb::object NodeObject(std::shared_ptr<const Lease> lease, const Node& node);

void BindGraph(nb::module_& module);

}  // namespace inlet::python

#endif  // INLET_TOOLS_PYTHON_GRAPH_H_
