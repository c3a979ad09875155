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

// A server batches the calls of this function.
INLET_TF_OP_WITH(
    BatchFunction,
    "(in_tensors: Tin, captured_tensors: Tcaptured) -> (out_tensors: Tout) {f: func, "
    "~num_batch_threads: int, ~max_batch_size: int, ~batch_timeout_micros: int, "
    "~max_enqueued_batches: int = 10, ~allowed_batch_sizes: list(int) = [], ~container: string = "
    "'', ~shared_name: string = '', ~batching_queue: string = '', ~low_priority_max_batch_size: "
    "int = 0, ~low_priority_batch_timeout_micros: int = 0, ~low_priority_allowed_batch_sizes: "
    "list(int) = [], ~low_priority_max_enqueued_batches: int = 0, ~mixed_priority_policy: string = "
    "'low_priority_padding_with_max_batch_size', ~batch_padding_policy: string = 'PAD_UP', Tin: "
    "list(type), Tcaptured: list(type), Tout: list(type), ~enable_large_batch_splitting: bool = "
    "false} # Each call is a batch of its own, without padding.",
    nullptr);

INLET_TF_OP_WITH(
    TRTEngineOp,
    "(in_tensor: InT) -> (out_tensor: OutT) {~serialized_segment: string, segment_func: func = '', "
    "InT: "
    "list(type), OutT: list(type), ~input_shapes: list(shape) = [], ~output_shapes: list(shape) = "
    "[], ~max_cached_engines_count: int = 1, ~max_batch_size: int = 1, ~workspace_size_bytes: int, "
    "~precision_mode: string, ~calibration_data: string = '', ~use_calibration: bool = true, "
    "~segment_funcdef_name: string = '', ~cached_engine_batches: list(int) = [], "
    "~fixed_input_size: bool = true, ~static_engine: bool = true, ~profile_strategy: string = '', "
    "~use_explicit_precision: bool = false} # Runs the fallback function, not the TensorRT engine.",
    nullptr);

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
