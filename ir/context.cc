#include "ir/context.h"

#include <algorithm>

#include "absl/container/node_hash_set.h"

namespace inlet {

struct Context::TypeSet : absl::node_hash_set<Type> {};

Context::Context(const Limits& limits) : limits_(limits), types_(std::make_unique<TypeSet>()) {
  // Every stage recurses along nested regions and calls, so the stack sets a ceiling.
  constexpr int kDeepestNesting = 250;
  limits_.max_depth = std::min(limits_.max_depth, kDeepestNesting);
}
Context::~Context() = default;

const Type* Context::Intern(const Type& type) {
  // Neighbouring nodes mostly have one type, and comparing is cheaper than hashing.
  if (last_interned_ == nullptr || *last_interned_ != type) {
    last_interned_ = &*types_->insert(type).first;
  }
  return last_interned_;
}

Origin Context::MakeOrigin(std::string_view name, Origin call) {
  char* text = arena_.Allocate<char>(name.size());
  std::ranges::copy(name, text);
  return Origin(new (arena_.Allocate<Origin::Rep>())
                    Origin::Rep{{text, name.size()}, call.rep(), nullptr});
}

Origin Context::MergeOrigins(Origin a, Origin b) {
  if (b.empty() || a.rep() == b.rep()) return a;
  if (a.empty()) return b;
  return Origin(new (arena_.Allocate<Origin::Rep>()) Origin::Rep{{}, a.rep(), b.rep()});
}

}  // namespace inlet
