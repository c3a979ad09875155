// The kernel of host.parse_tensor, which is here because it needs TensorFlow's messages.

#include "frontend/tensorflow/decode.h"
#include "ir/status.h"
#include "ops/host/linked_kernel.h"
#include "ops/host/ops.h"

namespace inlet {
namespace {

absl::Status EvaluateParseTensor(KernelContext& c) {
  proto::TensorProto message;
  INLET_REQUIRE(message.ParseFromString(c.operand(0).StringAt(0)), "the string is no TensorProto");
  const DType dtype = DecodeDType(message.dtype());
  INLET_REQUIRE(dtype == c.result_type(0).dtype(), "the tensor holds ", dtype, ", but must hold ",
                c.result_type(0).dtype());
  const Ints shape = DecodeShape(message.tensor_shape()).value_or(Ints());
  INLET_RETURN_IF_ERROR(c.CheckBytes(ElementCount(shape).value_or(0) * ByteSize(dtype)));
  INLET_ASSIGN_OR_RETURN(Tensor tensor, DecodeTensor(message));
  c.SetResult(0, std::move(tensor));
  return absl::OkStatus();
}

const host::LinkedKernel kLinked(host::kParseTensor, EvaluateParseTensor);

}  // namespace
}  // namespace inlet
