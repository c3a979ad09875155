#ifndef INLET_IR_BUILDER_H_
#define INLET_IR_BUILDER_H_

#include <cstdint>

#include "absl/status/status.h"
#include "absl/types/span.h"
#include "ir/module.h"
#include "ir/status.h"
#include "ir/type_context.h"

namespace inlet {

// Adds nodes of any dialect, inferring their types and folding small constants.
//
// It keeps the first error. From then on it adds nothing and returns null values, so a caller
// writes a whole formula and asks for status() once.
class Builder {
 public:
  // At the end of the main region.
  explicit Builder(Module& module);

  Module& module() const { return *module_; }
  Region& region() const { return *region_; }
  Node* position() const { return position_; }
  // Before `position`, or at the end.
  void MoveTo(Region& region, Node* position = nullptr);
  // Before `node`, with its origin.
  void MoveBefore(Node& node);

  Origin origin() const { return origin_; }
  void set_origin(Origin origin) { origin_ = origin; }
  // Limits::max_folded_bytes, unless set.
  void set_max_folded_bytes(int64_t bytes) { max_folded_bytes_ = bytes; }

  bool ok() const { return status_.ok(); }
  const absl::Status& status() const { return status_; }
  // Returns the error and starts afresh.
  absl::Status TakeStatus();
  // Returns the null value.
  Value Fail(absl::Status status);
  // Fails with `message` unless `condition` holds. Returns ok().
  template <typename... Pieces>
  bool Require(bool condition, const Pieces&... message) {
    if (!condition && ok()) Fail(Invalid(message...));
    return ok();
  }

  Value Const(Tensor tensor);

  // The results of `op`, which may be constants rather than a new node's. Empty after an error.
  Values Apply(const OpDef& op, absl::Span<const Value> operands, Attributes attributes = {},
               absl::Span<Region* const> regions = {});
  // The same for an operator with one result.
  Value Apply1(const OpDef& op, absl::Span<const Value> operands, Attributes attributes = {});

 private:
  Node* Add(const OpDef& op, absl::Span<const Value> operands, Attributes attributes,
            absl::Span<const Type> results, absl::Span<Region* const> regions);
  bool CheckSize(const Type& type);
  Values Fold(const OpDef& op, absl::Span<const Value> operands, const Attributes& attributes,
              const Types& results);

  Module* module_;
  Region* region_;
  Node* position_ = nullptr;
  Origin origin_;
  int64_t max_folded_bytes_;
  absl::Status status_;
};

// What a type rule sees of these operands.
absl::InlinedVector<TypeContext::Operand, 4> OperandTypes(absl::Span<const Value> operands);

}  // namespace inlet

#endif  // INLET_IR_BUILDER_H_
