// Calls and control flow. They have only signatures, because the importer inlines the first and
// turns the second into the operators of ops/tf/structure.h.

#include "ops/tf/lowering.h"

namespace inlet::tf {
namespace {

constexpr std::string_view kCall =
    "(args: Tin) -> (output: Tout) {Tin: list(type), Tout: list(type), f: func, "
    "~config: string = '', ~config_proto: string = '', ~executor_type: string = ''} "
    "# No recursion.";
INLET_TF_OP_WITH(PartitionedCall, kCall, nullptr);
INLET_TF_OP_WITH(StatefulPartitionedCall, kCall, nullptr);

constexpr std::string_view kIf =
    "(cond: Tcond, input: Tin) -> (output: Tout) {Tin: list(type), Tout: list(type), "
    "then_branch: func, else_branch: func, ~output_shapes: list(shape) = []}";
INLET_TF_OP_WITH(If, kIf, nullptr);
INLET_TF_OP_WITH(StatelessIf, kIf, nullptr);

constexpr std::string_view kCase =
    "(branch_index: int32, input: Tin) -> (output: Tout) {Tin: list(type), Tout: list(type), "
    "branches: list(func), ~output_shapes: list(shape) = []}";
INLET_TF_OP_WITH(Case, kCase, nullptr);
INLET_TF_OP_WITH(StatelessCase, kCase, nullptr);

constexpr std::string_view kWhile =
    "(input: T) -> (output: T) {T: list(type), cond: func, body: func, "
    "~output_shapes: list(shape) = [], ~parallel_iterations: int = 10} "
    "# The condition may not assign variables.";
INLET_TF_OP_WITH(While, kWhile, nullptr);
INLET_TF_OP_WITH(StatelessWhile, kWhile, nullptr);

INLET_TF_OP_WITH(Switch, "(data: T, pred: bool) -> (output_false: T, output_true: T)", nullptr);
INLET_TF_OP_WITH(RefSwitch,
                 "(data: ref T, pred: bool) -> (output_false: ref T, output_true: ref T)", nullptr);
INLET_TF_OP_WITH(_SwitchN, "(data: T, output_index: int32) -> (outputs: num_outs * T)", nullptr);
INLET_TF_OP_WITH(Merge,
                 "(inputs: N * T) -> (output: T, value_index: int32) "
                 "# Exactly one input must be alive.",
                 nullptr);
INLET_TF_OP_WITH(RefMerge, "(inputs: ref N * T) -> (output: ref T, value_index: int32)", nullptr);
INLET_TF_OP_WITH(Enter,
                 "(data: T) -> (output: T) {frame_name: string, is_constant: bool = false, "
                 "~parallel_iterations: int = 10}",
                 nullptr);
INLET_TF_OP_WITH(RefEnter,
                 "(data: ref T) -> (output: ref T) {frame_name: string, is_constant: bool = false, "
                 "~parallel_iterations: int = 10}",
                 nullptr);
INLET_TF_OP_WITH(Exit, "(data: T) -> (output: T)", nullptr);
INLET_TF_OP_WITH(RefExit, "(data: ref T) -> (output: ref T)", nullptr);
INLET_TF_OP_WITH(NextIteration, "(data: T) -> (output: T)", nullptr);
INLET_TF_OP_WITH(RefNextIteration, "(data: ref T) -> (output: ref T)", nullptr);
INLET_TF_OP_WITH(LoopCond, "(input: bool) -> (output: bool)", nullptr);

}  // namespace
}  // namespace inlet::tf
