#ifndef INLET_TOOLS_DOT_EXPORT_H_
#define INLET_TOOLS_DOT_EXPORT_H_

#include "tools/exporter.h"

namespace inlet {

// A picture for Graphviz: types on edges, regions as clusters, and constants inside their users.
class DotExporter : public Exporter {
 public:
  absl::Status Export(const Module& module, Sink& sink) const override;
};

}  // namespace inlet

#endif  // INLET_TOOLS_DOT_EXPORT_H_
