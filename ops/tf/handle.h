#ifndef INLET_OPS_TF_HANDLE_H_
#define INLET_OPS_TF_HANDLE_H_

#include <cstdint>
#include <memory>
#include <utility>

#include "ops/tf/bundle.h"
#include "ops/tf/list.h"
#include "ops/tf/lowering.h"

namespace inlet::tf {

struct Cell;

// A TensorFlow tensor that exists only while lowering.
struct Handle {
  enum Kind : uint8_t {
    kNothing,    // Has no value, so it can only be passed on.
    kReference,  // A reference variable: whatever takes it as a tensor reads it.
    kResource,   // A resource variable or a TensorArray.
    kList,
    kBundle,
  };

  Kind kind;
  Cell* cell = nullptr;
  List list;
  Bundle bundle;
};

inline Object MakeObject(Handle handle) {
  return std::make_shared<const Handle>(std::move(handle));
}
inline Object MakeObject(List list) {
  return MakeObject({Handle::kList, nullptr, std::move(list)});
}
inline Object MakeObject(Bundle bundle) {
  return MakeObject({.kind = Handle::kBundle, .bundle = std::move(bundle)});
}

inline bool Is(const Object& object, Handle::Kind kind) {
  return object.handle != nullptr && object.handle->kind == kind;
}

// Whether it is a value that several tensors make up.
inline bool HoldsLists(const Object& object) {
  return Is(object, Handle::kList) || Is(object, Handle::kBundle);
}

// Whether they are one tensor, or stand for one thing.
inline bool Same(const Object& a, const Object& b) {
  if (a.handle == nullptr || b.handle == nullptr) return a.value == b.value && a.handle == b.handle;
  return a.handle == b.handle || (a.handle->cell != nullptr && a.handle->cell == b.handle->cell) ||
         (Is(a, Handle::kNothing) && Is(b, Handle::kNothing));
}

}  // namespace inlet::tf

#endif  // INLET_OPS_TF_HANDLE_H_
