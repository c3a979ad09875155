#include "tools/text/export.h"

#include <functional>

#include "ir/status.h"
#include "ir/text/printer.h"

namespace inlet {

absl::Status TextExporter::Export(const Module& module, Sink& sink) const {
  PrintOptions options;
  if (!sink.name().empty() && NeedsSideFile(module)) {
    INLET_ASSIGN_OR_RETURN(Sink * side_file, sink.AddSideFile(".weights"));
    options.side_file = std::bind_front(&Sink::Write, side_file);
    options.side_file_name = side_file->name();
  }
  PrintModule(module, std::bind_front(&Sink::Write, &sink), options);
  return absl::OkStatus();
}

}  // namespace inlet
