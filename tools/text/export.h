#ifndef INLET_TOOLS_TEXT_EXPORT_H_
#define INLET_TOOLS_TEXT_EXPORT_H_

#include "tools/exporter.h"

namespace inlet {

// The text form of docs/text-form.md. Large tensors go to the side file NAME.weights, or are left
// out if the sink is a stream.
class TextExporter : public Exporter {
 public:
  absl::Status Export(const Module& module, Sink& sink) const override;
};

}  // namespace inlet

#endif  // INLET_TOOLS_TEXT_EXPORT_H_
