#include <algorithm>
#include <string_view>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "absl/hash/hash.h"
#include "ops/composite/same_body.h"
#include "passes/rewrite/match.h"
#include "passes/rewrite/rewriter.h"
#include "passes/simplify/simplify.h"

namespace inlet {
namespace {

// A larger constant may lie in a mapped file, whose pages a plain import must not touch.
constexpr size_t kMaxComparedBytes = 512;

size_t HashConstant(Value value) {
  const Tensor& tensor = *value.constant();
  const bool is_one_string = tensor.dtype() == DType::kString && tensor.size() == 1;
  const std::string_view bytes = is_one_string ? tensor.StringAt(0) : tensor.bytes();
  return bytes.size() <= kMaxComparedBytes
             ? absl::HashOf(&value.type(), bytes)
             : absl::HashOf(&value.type(), static_cast<const void*>(bytes.data()));
}

bool SameConstant(Value a, Value b) {
  const std::string_view left = a.constant()->bytes();
  const std::string_view right = b.constant()->bytes();
  if (a.type() != b.type() || left.size() != right.size()) return false;
  if (a.dtype() == DType::kString) return *a.constant() == *b.constant();
  return left.data() == right.data() || (left.size() <= kMaxComparedBytes && left == right);
}

// Nodes whose hashes are equal are likely to compute the same.
size_t HashResults(const Node& node) {
  if (node.Is(kConst)) return HashConstant(node.result());
  if (node.result_count() == 1 && FullContent(node.result()) != nullptr) {
    return absl::HashOf(&node.result().type());
  }
  if (node.op().Has(kCommutative)) {
    const uint32_t left = node.operand(0).id();
    const uint32_t right = node.operand(1).id();
    return absl::HashOf(&node.op(), std::min(left, right), std::max(left, right));
  }
  return absl::HashOf(&node.op(), node.operands(), node.attrs().Hash());
}

bool SameResults(const Node& a, const Node& b) {
  if (a.Is(kConst) || b.Is(kConst)) return a.Is(b.op()) && SameConstant(a.result(), b.result());
  if (a.result_count() != b.result_count()) return false;
  if (a.result_count() == 1 && FullContent(a.result()) != nullptr) {
    return a.result().type() == b.result().type();
  }
  if (!a.Is(b.op()) || a.attrs() != b.attrs()) return false;
  if (a.Is(core::kComposite)) {
    // A composite means what its body computes, and a text form may give one name any body.
    return a.operands() == b.operands() && composite::SameBody(a.region(0), b.region(0));
  }
  return a.operands() == b.operands() ||
         (a.op().Has(kCommutative) && a.operand(0) == b.operand(1) && a.operand(1) == b.operand(0));
}

}  // namespace

absl::StatusOr<bool> MergeDuplicates(Rewriter& rewriter) {
  // An entry is overwritten once its region has ended, so the table needs no scopes.
  absl::flat_hash_map<size_t, Node*> seen;
  Module& module = rewriter.module();
  Region& main = module.main();
  return rewriter.Sweep([&](Node& node) -> Value {
    const bool is_control_flow = !node.regions().empty() && !node.Is(core::kComposite);
    if (is_control_flow || !IsPure(node)) return {};
    Node*& earlier = seen[HashResults(node)];
    if (earlier != nullptr && !earlier->is_erased() && earlier->parent().Contains(node.parent()) &&
        SameResults(*earlier, node)) {
      if (!node.Is(kConst)) {
        earlier->set_origin(module.context().MergeOrigins(earlier->origin(), node.origin()));
      }
      rewriter.Replace(node, earlier->results());
      return {};
    }
    earlier = &node;
    if (node.Is(kConst) && &node.parent() != &main) rewriter.Move(node, main, main.first());
    return {};
  });
}

}  // namespace inlet
