#ifndef INLET_IR_CONTEXT_H_
#define INLET_IR_CONTEXT_H_

#include <memory>
#include <string_view>

#include "ir/dim.h"
#include "ir/limits.h"
#include "ir/origin.h"
#include "ir/type.h"
#include "support/arena.h"

namespace inlet {

// Symbols, types and origins, which a module shares with the one that it is lowered to.
class Context {
 public:
  explicit Context(const Limits& limits = {});
  ~Context();

  const Limits& limits() const { return limits_; }
  SymbolTable& symbols() { return symbols_; }

  const Type* Intern(const Type& type);

  // `call` is the origin of the call whose function holds the node.
  Origin MakeOrigin(std::string_view name, Origin call = {});
  Origin MergeOrigins(Origin a, Origin b);

 private:
  struct TypeSet;

  Limits limits_;
  SymbolTable symbols_;
  Arena arena_;
  std::unique_ptr<TypeSet> types_;
  const Type* last_interned_ = nullptr;
};

}  // namespace inlet

#endif  // INLET_IR_CONTEXT_H_
