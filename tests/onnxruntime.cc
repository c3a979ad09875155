#include "tests/onnxruntime.h"

#include <algorithm>
#include <cstring>
#include <memory>
#include <string>
#include <utility>

#include "absl/log/check.h"
#include "ir/status.h"
#include "onnxruntime/core/session/onnxruntime_c_api.h"

// This uses the C interface, because the C++ one reports errors by exceptions.

namespace inlet {
namespace {

constexpr std::pair<DType, ONNXTensorElementDataType> kDTypes[] = {
    {DType::kBool, ONNX_TENSOR_ELEMENT_DATA_TYPE_BOOL},
    {DType::kInt8, ONNX_TENSOR_ELEMENT_DATA_TYPE_INT8},
    {DType::kInt16, ONNX_TENSOR_ELEMENT_DATA_TYPE_INT16},
    {DType::kInt32, ONNX_TENSOR_ELEMENT_DATA_TYPE_INT32},
    {DType::kInt64, ONNX_TENSOR_ELEMENT_DATA_TYPE_INT64},
    {DType::kUInt8, ONNX_TENSOR_ELEMENT_DATA_TYPE_UINT8},
    {DType::kUInt16, ONNX_TENSOR_ELEMENT_DATA_TYPE_UINT16},
    {DType::kUInt32, ONNX_TENSOR_ELEMENT_DATA_TYPE_UINT32},
    {DType::kUInt64, ONNX_TENSOR_ELEMENT_DATA_TYPE_UINT64},
    {DType::kFloat16, ONNX_TENSOR_ELEMENT_DATA_TYPE_FLOAT16},
    {DType::kBFloat16, ONNX_TENSOR_ELEMENT_DATA_TYPE_BFLOAT16},
    {DType::kFloat32, ONNX_TENSOR_ELEMENT_DATA_TYPE_FLOAT},
    {DType::kFloat64, ONNX_TENSOR_ELEMENT_DATA_TYPE_DOUBLE},
    {DType::kString, ONNX_TENSOR_ELEMENT_DATA_TYPE_STRING},
};
using DTypePair = std::pair<DType, ONNXTensorElementDataType>;

template <typename T>
using Owned = std::unique_ptr<T, void (*)(T*)>;

const OrtApi& Api() { return *OrtGetApiBase()->GetApi(ORT_API_VERSION); }

absl::Status Checked(OrtStatus* status) {
  if (status == nullptr) return absl::OkStatus();
  const Owned<OrtStatus> owned(status, Api().ReleaseStatus);
  return Invalid("onnxruntime: ", Api().GetErrorMessage(status));
}

OrtAllocator* Allocator() {
  OrtAllocator* allocator = nullptr;
  CHECK_OK(Checked(Api().GetAllocatorWithDefaultOptions(&allocator)));
  return allocator;
}

absl::StatusOr<Owned<OrtSession>> Open(std::string_view model) {
  static OrtEnv* const environment = [] {
    OrtEnv* created = nullptr;
    CHECK_OK(Checked(Api().CreateEnv(ORT_LOGGING_LEVEL_FATAL, "inlet", &created)));
    return created;
  }();
  OrtSessionOptions* options = nullptr;
  CHECK_OK(Checked(Api().CreateSessionOptions(&options)));
  const Owned<OrtSessionOptions> owned_options(options, Api().ReleaseSessionOptions);
  CHECK_OK(Checked(Api().SetIntraOpNumThreads(options, 1)));
  OrtSession* session = nullptr;
  INLET_RETURN_IF_ERROR(Checked(
      Api().CreateSessionFromArray(environment, model.data(), model.size(), options, &session)));
  return Owned<OrtSession>(session, Api().ReleaseSession);
}

// The names of the inputs or of the outputs, given the two functions that tell them.
std::vector<std::string> Names(const OrtSession& session,
                               decltype(OrtApi::SessionGetInputCount) get_count,
                               decltype(OrtApi::SessionGetInputName) get_name) {
  size_t count = 0;
  CHECK_OK(Checked(get_count(&session, &count)));
  std::vector<std::string> names;
  for (size_t i = 0; i < count; ++i) {
    char* name = nullptr;
    CHECK_OK(Checked(get_name(&session, i, Allocator(), &name)));
    names.emplace_back(name);
    CHECK_OK(Checked(Api().AllocatorFree(Allocator(), name)));
  }
  return names;
}

std::vector<const char*> Pointers(const std::vector<std::string>& names) {
  std::vector<const char*> pointers;
  for (const std::string& name : names) pointers.push_back(name.c_str());
  return pointers;
}

char* DataOf(OrtValue* value) {
  void* data = nullptr;
  CHECK_OK(Checked(Api().GetTensorMutableData(value, &data)));
  return static_cast<char*>(data);
}

absl::StatusOr<Owned<OrtValue>> ToValue(const Tensor& tensor) {
  const DTypePair* dtype = std::ranges::find(kDTypes, tensor.dtype(), &DTypePair::first);
  INLET_REQUIRE(dtype != std::end(kDTypes), "cannot feed ", DTypeName(tensor.dtype()));
  INLET_ASSIGN_OR_RETURN(const Tensor dense, tensor.Dense());
  OrtValue* value = nullptr;
  INLET_RETURN_IF_ERROR(Checked(Api().CreateTensorAsOrtValue(Allocator(), dense.shape().data(),
                                                             dense.rank(), dtype->second, &value)));
  if (dense.dtype() != DType::kString) std::ranges::copy(dense.bytes(), DataOf(value));
  for (int64_t i = 0; dense.dtype() == DType::kString && i < dense.size(); ++i) {
    char* room = nullptr;
    CHECK_OK(Checked(
        Api().GetResizedStringTensorElementBuffer(value, i, dense.StringAt(i).size(), &room)));
    std::ranges::copy(dense.StringAt(i), room);
  }
  return Owned<OrtValue>(value, Api().ReleaseValue);
}

absl::StatusOr<Tensor> ToTensor(OrtValue* value) {
  OrtTensorTypeAndShapeInfo* info = nullptr;
  INLET_RETURN_IF_ERROR(Checked(Api().GetTensorTypeAndShape(value, &info)));
  const Owned<OrtTensorTypeAndShapeInfo> owned(info, Api().ReleaseTensorTypeAndShapeInfo);
  ONNXTensorElementDataType element = ONNX_TENSOR_ELEMENT_DATA_TYPE_UNDEFINED;
  size_t rank = 0;
  CHECK_OK(Checked(Api().GetTensorElementType(info, &element)));
  CHECK_OK(Checked(Api().GetDimensionsCount(info, &rank)));
  Shape shape(rank);
  CHECK_OK(Checked(Api().GetDimensions(info, shape.data(), rank)));
  const DTypePair* dtype = std::ranges::find(kDTypes, element, &DTypePair::second);
  INLET_REQUIRE(dtype != std::end(kDTypes), "cannot read ONNX's type ", static_cast<int>(element));
  INLET_ASSIGN_OR_RETURN(Tensor tensor, Tensor::Allocate(dtype->first, shape));
  if (tensor.dtype() != DType::kString) {
    std::copy_n(DataOf(value), tensor.byte_size(), tensor.mutable_bytes());
    return tensor;
  }
  for (int64_t i = 0; i < tensor.size(); ++i) {
    size_t length = 0;
    CHECK_OK(Checked(Api().GetStringTensorElementLength(value, i, &length)));
    std::string text(length, '\0');
    CHECK_OK(Checked(Api().GetStringTensorElement(value, length, i, text.data())));
    tensor.mutable_data<String>()[i] = String(std::move(text));
  }
  return tensor;
}

}  // namespace

absl::StatusOr<std::vector<Tensor>> RunInOnnxRuntime(std::string_view model,
                                                     absl::Span<const Tensor> inputs) {
  INLET_ASSIGN_OR_RETURN(const Owned<OrtSession> session, Open(model));
  const auto input_names = Names(*session, Api().SessionGetInputCount, Api().SessionGetInputName);
  const auto output_names =
      Names(*session, Api().SessionGetOutputCount, Api().SessionGetOutputName);
  INLET_REQUIRE(input_names.size() == inputs.size(), "the model has ", input_names.size(),
                " inputs, not ", inputs.size());

  std::vector<Owned<OrtValue>> owned;
  std::vector<OrtValue*> feeds, outputs(output_names.size());
  for (const Tensor& input : inputs) {
    INLET_ASSIGN_OR_RETURN(Owned<OrtValue> value, ToValue(input));
    feeds.push_back(owned.emplace_back(std::move(value)).get());
  }
  INLET_RETURN_IF_ERROR(Checked(Api().Run(session.get(), nullptr, Pointers(input_names).data(),
                                          feeds.data(), feeds.size(), Pointers(output_names).data(),
                                          outputs.size(), outputs.data())));
  for (OrtValue* output : outputs) owned.emplace_back(output, Api().ReleaseValue);

  std::vector<Tensor> results;
  for (OrtValue* output : outputs) {
    INLET_ASSIGN_OR_RETURN(results.emplace_back(), ToTensor(output));
  }
  return results;
}

}  // namespace inlet
