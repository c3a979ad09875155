#ifndef INLET_FRONTEND_TENSORFLOW_IMPORT_DEPTH_FIRST_H_
#define INLET_FRONTEND_TENSORFLOW_IMPORT_DEPTH_FIRST_H_

#include <algorithm>
#include <cstdint>
#include <vector>

namespace inlet {

// Orders numbered things after what they need, without recursion.
class DepthFirst {
 public:
  explicit DepthFirst(int size) : marks_(size) {}

  // Forgets what has been visited, in constant time.
  void Restart() { entered_ += 2; }

  // Appends to `order` all that `root` needs and has not been visited, then `root` itself.
  // `needs(id, list)` appends to a list. Returns something that needs itself, or else -1.
  template <typename Needs>
  int Visit(int root, Needs needs, std::vector<int>& order) {
    for (stack_.assign(1, root); !stack_.empty();) {
      const int id = stack_.back();
      if (id < 0) {
        marks_[~id] = entered_ + 1;
        order.push_back(~id);
      } else if (marks_[id] == entered_) {
        return id;
      } else if (marks_[id] < entered_) {
        marks_[id] = entered_;
        stack_.back() = ~id;
        const auto first = std::ssize(stack_);
        needs(id, stack_);
        std::reverse(stack_.begin() + first, stack_.end());
        continue;
      }
      stack_.pop_back();
    }
    return -1;
  }

 private:
  std::vector<uint32_t> marks_;  // `entered_` on the current path, and one more when finished.
  std::vector<int> stack_;       // A complemented id is to be finished.
  uint32_t entered_ = 1;
};

}  // namespace inlet

#endif  // INLET_FRONTEND_TENSORFLOW_IMPORT_DEPTH_FIRST_H_
