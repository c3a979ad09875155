#ifndef INLET_TOOLS_PROGRAM_H_
#define INLET_TOOLS_PROGRAM_H_

#include <string>
#include <vector>

namespace inlet {

// Takes over the process as the `inlet` command. `arguments` start with the program's name.
[[noreturn]] void RunProgram(const std::vector<std::string>& arguments);

}  // namespace inlet

#endif  // INLET_TOOLS_PROGRAM_H_
