#ifndef INLET_TOOLS_EXPORTER_H_
#define INLET_TOOLS_EXPORTER_H_

#include "absl/status/status.h"
#include "ir/module.h"
#include "passes/pipeline.h"
#include "support/sink.h"

namespace inlet {

// Writes modules in one format. The format's own options go to the constructor.
class Exporter {
 public:
  virtual ~Exporter() = default;

  // Adds the passes that suit the format to those that the user chose. Export is right without
  // them, but its result may be larger or slower.
  virtual void ChoosePasses(PipelineOptions& /*options*/) const {}

  // After a failure the sink may hold a part of the result, so commit an OutputFile only on
  // success.
  virtual absl::Status Export(const Module& module, Sink& sink) const = 0;
};

}  // namespace inlet

#endif  // INLET_TOOLS_EXPORTER_H_
