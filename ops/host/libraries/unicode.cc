// Unicode's case mapping and scripts, by ICU.

#include <string>

#include "ir/status.h"
#include "ops/host/linked_kernel.h"
#include "ops/host/ops.h"
#include "unicode/locid.h"
#include "unicode/unistr.h"
#include "unicode/uscript.h"

namespace inlet::host {
namespace {

absl::Status EvaluateChangeCase(KernelContext& c) {
  const bool upper = ChangeCase(c.attrs()).upper();
  INLET_ASSIGN_OR_RETURN(Tensor* const result, c.Allocate(0));
  int64_t bytes = 0;
  for (int64_t i = 0; i < result->size(); ++i) {
    // As in TensorFlow, the text ends at a zero byte.
    const std::string text(c.operand(0).StringAt(i));
    INLET_REQUIRE(text.size() <= INT32_MAX / 8, "a string is too long to change its case");
    icu::UnicodeString characters = icu::UnicodeString::fromUTF8(text.c_str());
    const icu::Locale& root = icu::Locale::getRoot();
    std::string changed;
    (upper ? characters.toUpper(root) : characters.toLower(root)).toUTF8String(changed);
    INLET_RETURN_IF_ERROR(c.CheckBytes(bytes += std::ssize(changed)));
    result->mutable_data<String>()[i] = String(std::move(changed));
  }
  return absl::OkStatus();
}

absl::Status EvaluateScript(KernelContext& c) {
  INLET_ASSIGN_OR_RETURN(Tensor* const result, c.Allocate(0));
  for (int64_t i = 0; i < result->size(); ++i) {
    UErrorCode error = U_ZERO_ERROR;  // An error shows in the result too.
    result->mutable_data<int32_t>()[i] = uscript_getScript(c.operand(0).data<int32_t>()[i], &error);
  }
  return absl::OkStatus();
}

const LinkedKernel kLinkedCase(kChangeCase, EvaluateChangeCase);
const LinkedKernel kLinkedScript(kScript, EvaluateScript);

}  // namespace
}  // namespace inlet::host
