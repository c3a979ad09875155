#ifndef INLET_TESTS_GRAPH_MAKER_H_
#define INLET_TESTS_GRAPH_MAKER_H_

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "absl/functional/function_ref.h"
#include "proto/graph.pb.h"

namespace inlet {

// Writes a GraphDef as TensorFlow would, for tests and benchmarks.
class GraphMaker {
 public:
  // Switch, Merge and frames; or If, While and functions.
  enum Style : uint8_t { kV1, kV2 };

  struct Tensor {
    std::string name;  // As an input; one that starts with "^" is a control input.
    proto::DataType dtype = proto::DT_INVALID;

    Tensor AsControl() const { return {"^" + name.substr(0, name.find(':'))}; }
  };
  using Tensors = std::vector<Tensor>;
  using Body = absl::FunctionRef<Tensors(const Tensors&)>;

  explicit GraphMaker(Style style = kV2);

  proto::GraphDef& graph() { return graph_; }
  // Of the node that was added last.
  proto::AttrValue& Attr(std::string_view name);

  // With the attribute T, and a result, of the first input's dtype.
  Tensor Op(std::string_view op, const Tensors& inputs);
  // With no attribute.
  Tensor Node(std::string_view op, const Tensors& inputs, proto::DataType result);
  // A negative size is unknown.
  Tensor Placeholder(proto::DataType dtype, const std::vector<int64_t>& shape);
  Tensor Variable(proto::DataType dtype);
  Tensor Read(const Tensor& variable, proto::DataType dtype, const Tensors& controls = {});
  Tensor Int(int value);
  Tensor Ints(const std::vector<int>& values);

  // Bodies may use only their arguments.
  Tensors Call(const Tensors& arguments, Body body);
  Tensors If(const Tensor& predicate, const Tensors& arguments, Body on_true, Body on_false);
  // Both bodies take the variables, then the invariants; `body` gives only the variables.
  Tensors While(const Tensors& variables, const Tensors& invariants, Body condition, Body body);

 private:
  Tensor Result(int index, proto::DataType dtype) const;
  void SetDTypes(std::string_view attribute, const Tensors& tensors);
  Tensors Results(const Tensors& like) const;
  // Gives the new function's name, and its results in `results`.
  std::string Define(const Tensors& arguments, Body body, Tensors& results);
  Tensors Under(const Tensor& pivot, const Tensors& arguments, Body body);
  Tensors IfV1(const Tensor& predicate, const Tensors& arguments, Body on_true, Body on_false);
  Tensors WhileV1(const Tensors& variables, const Tensors& invariants, Body condition, Body body);

  Style style_;
  proto::GraphDef graph_;
  proto::FunctionDef* function_ = nullptr;  // That nodes go to.
  proto::NodeDef* last_ = nullptr;
  std::string pivot_;  // What nodes wait for, to be part of a branch or loop.
  int next_name_ = 0;
};

}  // namespace inlet

#endif  // INLET_TESTS_GRAPH_MAKER_H_
