#ifndef INLET_TOOLS_JSON_EXPORT_H_
#define INLET_TOOLS_JSON_EXPORT_H_

#include "tools/exporter.h"

namespace inlet {

// The JSON of docs/cli.md. It is ASCII; a byte of a name that is not UTF-8 becomes U+FFFD.
class JsonExporter : public Exporter {
 public:
  absl::Status Export(const Module& module, Sink& sink) const override;
};

}  // namespace inlet

#endif  // INLET_TOOLS_JSON_EXPORT_H_
