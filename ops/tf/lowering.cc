#include "ops/tf/lowering.h"

#include <algorithm>

#include "absl/log/check.h"
#include "absl/strings/str_join.h"
#include "ops/tf/handle.h"
#include "ops/tf/registry.h"
#include "ops/tf/store.h"

namespace inlet::tf {

bool IsOnlyShown(Value value) {
  Values pending = {value};
  while (!pending.empty()) {
    const Use* use = pending.back().first_use();
    pending.pop_back();
    for (; use != nullptr; use = use->next) {
      const Node& user = *use->user;
      const std::string_view name = user.op().name;
      if (use->index() >= user.operand_count()) continue;  // It is only waited for.
      if (name == "Identity" || name == "IdentityN") {
        pending.push_back(user.result(use->index()));
      } else if (name != "Assert" && name != "PrintV2" && (name != "Print" || use->index() == 0)) {
        return false;
      }
    }
  }
  return true;
}

Value Lowering::Read(const Object& object) {
  if (object.handle == nullptr) return object.value;
  if (object.handle->kind == Handle::kReference) {
    if (SharesBuffer(*node_)) store_->Share(*object.handle->cell, *node_);
    return store_->Read(*object.handle->cell, node_).value;
  }
  return Unsupported(object.handle->kind == Handle::kNothing
                         ? "an operand whose value the file lacks"
                         : "a list or resource as an operand");
}

const Object& Lowering::object(std::string_view name) {
  const OperandRange range = signature_->FindInput(name, node_->attrs());
  CHECK(range.size == 1) << this->name() << " has no single input " << name;
  return operands_[range.begin];
}

Value Lowering::input(std::string_view name) { return Read(object(name)); }

Value Lowering::input(int index) {
  return Require(index < std::ssize(operands_), "has too few inputs") ? Read(operands_[index])
                                                                      : Value();
}

Values Lowering::inputs(std::string_view name) {
  CHECK(has_input(name)) << this->name() << " has no input " << name;
  const OperandRange range = signature_->FindInput(name, node_->attrs());
  Values values;
  for (const Object& object : operands_.subspan(range.begin, range.size)) {
    values.push_back(Read(object));
  }
  return values;
}

const Attribute& Lowering::attr(std::string_view name) {
  const int index = signature_->FindAttribute(name);
  CHECK(index >= 0 && index < 64) << this->name() << " has no attribute " << name;
  attributes_read_ |= uint64_t{1} << index;
  return node_->attr(name);
}

bool Lowering::has_attr(std::string_view name) const {
  return signature_->FindAttribute(name) >= 0;
}

bool Lowering::has_input(std::string_view name) const { return signature_->HasInput(name); }

std::string_view Lowering::choice(std::string_view name,
                                  std::initializer_list<std::string_view> choices) {
  const std::string& value = attr(name).s();
  if (std::ranges::find(choices, value) != choices.end()) return value;
  Fail(Invalid("attribute '", name, "' is ", Quoted(value), ", but must be one of ",
               absl::StrJoin(choices, ", ")));
  return *choices.begin();
}

Value Lowering::Unsupported(std::string_view what) {
  return Fail(absl::UnimplementedError(absl::StrCat(what, " is not supported")));
}

void Lowering::CheckAttributesWereRead() {
  uint64_t read = attributes_read_;
  for (const AttributeSpec& spec : signature_->attributes()) {
    const bool was_read = (read & 1) != 0;
    read >>= 1;
    if (was_read || spec.is_implied || !spec.default_value) continue;
    const Attribute& value = node_->attr(spec.name);
    const bool is_list_of_another_kind = value.kind() != spec.kind;  // Which means empty.
    if (!is_list_of_another_kind && value != *spec.default_value) {
      Unsupported(absl::StrCat("this value of attribute '", spec.name, "'"));
    }
  }
}

void Lowering::CheckResults(const Results& results) {
  if (result_count() == 1 && result_dtype() == DType::kControl) return;
  if (!Require(std::ssize(results.objects) == result_count(), "should have ", result_count(),
               " results, but has ", results.objects.size())) {
    return;
  }
  for (int i = 0; i < result_count(); ++i) {
    const Object& object = results.objects[i];
    Require(object || !needs_result(i), "result ", i, " is not supported");
    Require(!object.value || object.value.dtype() == result_dtype(i), "result ", i, " should be ",
            result_dtype(i), ", but is ", object.value.dtype());
  }
}

Results Lowering::Lower(const Node& node, absl::Span<const Object> operands) {
  const Operator* op = AsOperator(node.op());
  if (op == nullptr || op->lower == nullptr) return Unsupported("this operator, as a plain node,");
  node_ = &node;
  signature_ = &op->signature;
  operands_ = operands;
  attributes_read_ = 0;
  set_origin(node.origin());
  Results results;
  // A signature does not fix every kind: a `tensor` attribute may hold strings.
  const absl::Status misread = CatchMisreads([&] {
    results = op->lower(*this);
    return absl::OkStatus();
  });
  if (!misread.ok()) {
    TakeStatus().IgnoreError();  // It would only be about the empty value that was read instead.
    Fail(misread);
  }
  if (ok()) CheckAttributesWereRead();
  if (ok()) CheckResults(results);
  return results;
}

}  // namespace inlet::tf
