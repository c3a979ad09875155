#ifndef INLET_IR_TEXT_PRINTER_H_
#define INLET_IR_TEXT_PRINTER_H_

#include <iosfwd>
#include <string>

#include "ir/module.h"

namespace inlet {

struct PrintOptions {
  bool origins = true;
  // Where large tensors go, and the plain name of that file, which must lie beside the text.
  // Without one they are elided, and the text cannot be read back.
  std::ostream* side_file = nullptr;
  std::string side_file_name;
};

// Writes the text form of docs/text-form.md. The caller checks the streams for errors.
void PrintModule(const Module& module, std::ostream& out, const PrintOptions& options = {});
std::string ToText(const Module& module, const PrintOptions& options = {});

// Whether the module has a tensor that is too large for the text itself.
bool NeedsSideFile(const Module& module);

// As in the text form, with a large tensor elided.
std::string ToText(const Attribute& attribute);

}  // namespace inlet

#endif  // INLET_IR_TEXT_PRINTER_H_
