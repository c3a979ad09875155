#ifndef INLET_IR_TEXT_PRINTER_H_
#define INLET_IR_TEXT_PRINTER_H_

#include <functional>
#include <string>
#include <string_view>

#include "ir/module.h"

namespace inlet {

// Takes the next bytes of a file.
using ByteWriter = std::function<void(std::string_view)>;

struct PrintOptions {
  bool origins = true;
  // Where large tensors go, and the plain name of that file, which must lie beside the text.
  // Without one they are elided, and the text cannot be read back.
  ByteWriter side_file;
  std::string side_file_name;
};

// Writes the text form of docs/text-form.md.
void PrintModule(const Module& module, const ByteWriter& out, const PrintOptions& options = {});
std::string ToText(const Module& module, const PrintOptions& options = {});

// Whether the module has a tensor that is too large for the text itself.
bool NeedsSideFile(const Module& module);

// As in the text form, with a large tensor elided.
std::string ToText(const Attribute& attribute);

}  // namespace inlet

#endif  // INLET_IR_TEXT_PRINTER_H_
