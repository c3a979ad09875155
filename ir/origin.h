#ifndef INLET_IR_ORIGIN_H_
#define INLET_IR_ORIGIN_H_

#include <string>
#include <string_view>
#include <vector>

namespace inlet {

// The names, in the model's file, of the nodes that a node came from. Context makes them.
class Origin {
 public:
  // A name inside the call `first`, if there is one; or, with `second`, the two together.
  struct Rep {
    std::string_view name;
    const Rep* first;
    const Rep* second;
  };

  Origin() = default;
  explicit Origin(const Rep* rep) : rep_(rep) {}

  bool empty() const { return rep_ == nullptr; }
  const Rep* rep() const { return rep_; }

  // Each once. A node of an inlined function is named "call/node".
  std::vector<std::string> Names() const;
  // The first of them; empty if there is none.
  std::string Name() const;

 private:
  const Rep* rep_ = nullptr;
};

}  // namespace inlet

#endif  // INLET_IR_ORIGIN_H_
