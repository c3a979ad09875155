#include "tests/graph_maker.h"

#include <utility>

#include "absl/strings/str_cat.h"
#include "ops/tf/registry.h"

namespace inlet {

using Tensors = GraphMaker::Tensors;

GraphMaker::GraphMaker(Style style) : style_(style) {
  graph_.mutable_versions()->set_producer(2000);
}

proto::AttrValue& GraphMaker::Attr(std::string_view name) {
  proto::AttrEntry& entry = *last_->add_attr();
  entry.set_key(name);
  return *entry.mutable_value();
}

GraphMaker::Tensor GraphMaker::Result(int index, proto::DataType dtype) const {
  const auto& outputs = tf::FindOperator(last_->op())->signature.outputs();
  if (function_ == nullptr || outputs.empty()) {
    return {index == 0 ? last_->name() : absl::StrCat(last_->name(), ":", index), dtype};
  }
  return {absl::StrCat(last_->name(), ":", outputs[0].name, ":", index), dtype};
}

GraphMaker::Tensor GraphMaker::Node(std::string_view op, const Tensors& inputs,
                                    proto::DataType result) {
  last_ = function_ != nullptr ? function_->add_node_def() : graph_.add_node();
  last_->set_name(absl::StrCat("n", next_name_++));
  last_->set_op(op);
  for (const Tensor& input : inputs) last_->add_input(input.name);
  if (!pivot_.empty() && op != "Merge" && op != "Exit") last_->add_input(pivot_);
  return Result(0, result);
}

GraphMaker::Tensor GraphMaker::Op(std::string_view op, const Tensors& inputs) {
  Tensor result = Node(op, inputs, op == "Less" ? proto::DT_BOOL : inputs[0].dtype);
  Attr("T").set_type(inputs[0].dtype);
  return result;
}

GraphMaker::Tensor GraphMaker::Placeholder(proto::DataType dtype,
                                           const std::vector<int64_t>& shape) {
  Tensor result = Node("Placeholder", {}, dtype);
  Attr("dtype").set_type(dtype);
  proto::TensorShapeProto& dims = *Attr("shape").mutable_shape();
  for (const int64_t size : shape) dims.add_dim()->set_size(size);
  return result;
}

GraphMaker::Tensor GraphMaker::Variable(proto::DataType dtype) {
  Tensor handle = Node("VarHandleOp", {}, proto::DT_RESOURCE);
  Attr("dtype").set_type(dtype);
  Attr("shape").mutable_shape();
  return handle;
}

GraphMaker::Tensor GraphMaker::Read(const Tensor& variable, proto::DataType dtype,
                                    const Tensors& controls) {
  Tensors inputs = {variable};
  for (const Tensor& control : controls) inputs.push_back(control.AsControl());
  Tensor value = Node("ReadVariableOp", inputs, dtype);
  Attr("dtype").set_type(dtype);
  return value;
}

GraphMaker::Tensor GraphMaker::Int(int value) {
  Tensor result = Ints({value});
  last_->mutable_attr()->rbegin()->mutable_value()->mutable_tensor()->clear_tensor_shape();
  return result;
}

GraphMaker::Tensor GraphMaker::Ints(const std::vector<int>& values) {
  Tensor result = Node("Const", {}, proto::DT_INT32);
  Attr("dtype").set_type(proto::DT_INT32);
  proto::TensorProto& tensor = *Attr("value").mutable_tensor();
  tensor.set_dtype(proto::DT_INT32);
  tensor.mutable_tensor_shape()->add_dim()->set_size(std::ssize(values));
  tensor.mutable_int_val()->Assign(values.begin(), values.end());
  return result;
}

void GraphMaker::SetDTypes(std::string_view attribute, const Tensors& tensors) {
  auto& list = *Attr(attribute).mutable_list();
  for (const Tensor& tensor : tensors) list.add_type(tensor.dtype);
}

Tensors GraphMaker::Results(const Tensors& like) const {
  Tensors results;
  for (int i = 0; i < std::ssize(like); ++i) results.push_back(Result(i, like[i].dtype));
  return results;
}

std::string GraphMaker::Define(const Tensors& arguments, Body body, Tensors& results) {
  proto::FunctionDef* outer = std::exchange(function_, graph_.mutable_library()->add_function());
  proto::OpDef& signature = *function_->mutable_signature();
  signature.set_name(absl::StrCat("f", next_name_++));
  const auto declare = [&](proto::OpDef::ArgDef* argument, proto::DataType dtype) {
    argument->set_name(absl::StrCat("a", next_name_++));
    argument->set_type(dtype);
    return Tensor{argument->name(), dtype};
  };
  Tensors parameters;
  for (const Tensor& tensor : arguments) {
    parameters.push_back(declare(signature.add_input_arg(), tensor.dtype));
  }
  results = body(parameters);
  for (const Tensor& result : results) {
    proto::StringEntry& entry = *function_->add_ret();
    entry.set_key(declare(signature.add_output_arg(), result.dtype).name);
    entry.set_value(result.name);
  }
  function_ = outer;
  return signature.name();
}

Tensors GraphMaker::Call(const Tensors& arguments, Body body) {
  if (style_ == kV1) return body(arguments);
  Tensors results;
  const std::string function = Define(arguments, body, results);
  Node("StatefulPartitionedCall", arguments, {});
  Attr("f").mutable_func()->set_name(function);
  SetDTypes("Tin", arguments);
  SetDTypes("Tout", results);
  return Results(results);
}

Tensors GraphMaker::If(const Tensor& predicate, const Tensors& arguments, Body on_true,
                       Body on_false) {
  if (style_ == kV1) return IfV1(predicate, arguments, on_true, on_false);
  Tensors results;
  const std::string then_branch = Define(arguments, on_true, results);
  const std::string else_branch = Define(arguments, on_false, results);
  Tensors inputs = {predicate};
  inputs.insert(inputs.end(), arguments.begin(), arguments.end());
  Node("If", inputs, {});
  Attr("then_branch").mutable_func()->set_name(then_branch);
  Attr("else_branch").mutable_func()->set_name(else_branch);
  Attr("Tcond").set_type(proto::DT_BOOL);
  SetDTypes("Tin", arguments);
  SetDTypes("Tout", results);
  return Results(results);
}

Tensors GraphMaker::While(const Tensors& variables, const Tensors& invariants, Body condition,
                          Body body) {
  if (style_ == kV1) return WhileV1(variables, invariants, condition, body);
  Tensors inputs = variables;
  inputs.insert(inputs.end(), invariants.begin(), invariants.end());
  const auto whole_body = [&](const Tensors& arguments) {
    Tensors next = body(arguments);
    next.insert(next.end(), arguments.begin() + std::ssize(variables), arguments.end());
    return next;
  };
  Tensors unused;
  const std::string condition_name = Define(inputs, condition, unused);
  const std::string body_name = Define(inputs, whole_body, unused);
  Node("While", inputs, {});
  Attr("cond").mutable_func()->set_name(condition_name);
  Attr("body").mutable_func()->set_name(body_name);
  SetDTypes("T", inputs);
  return Results(variables);
}

Tensors GraphMaker::Under(const Tensor& pivot, const Tensors& arguments, Body body) {
  std::string outer = std::exchange(pivot_, pivot.AsControl().name);
  Tensors results = body(arguments);
  pivot_ = std::move(outer);
  return results;
}

Tensors GraphMaker::IfV1(const Tensor& predicate, const Tensors& arguments, Body on_true,
                         Body on_false) {
  const auto branch = [&](int port, Body body) {
    const auto enter = [&](const Tensor& tensor) {
      Op("Switch", {tensor, predicate});
      return Result(port, tensor.dtype);
    };
    Tensors switched;
    for (const Tensor& argument : arguments) switched.push_back(enter(argument));
    return Under(Op("Identity", {enter(predicate)}), switched, body);
  };
  const Tensors taken = branch(1, on_true);
  Tensors results = branch(0, on_false);
  for (size_t i = 0; i < results.size(); ++i) {
    results[i] = Op("Merge", {results[i], taken[i]});
    Attr("N").set_i(2);
  }
  return results;
}

Tensors GraphMaker::WhileV1(const Tensors& variables, const Tensors& invariants, Body condition,
                            Body body) {
  const std::string frame = absl::StrCat("frame", next_name_++);
  const auto enter = [&](const Tensor& tensor, bool is_constant) {
    Tensor entered = Op("Enter", {tensor});
    Attr("frame_name").set_s(frame);
    Attr("is_constant").set_b(is_constant);
    return entered;
  };
  Tensors arguments;
  std::vector<proto::NodeDef*> merges;
  for (const Tensor& variable : variables) {
    arguments.push_back(Op("Merge", {enter(variable, false)}));
    Attr("N").set_i(2);
    merges.push_back(last_);
  }
  for (const Tensor& invariant : invariants) arguments.push_back(enter(invariant, true));
  Tensors exits;
  Under(arguments[0], arguments, [&](const Tensors& current) {
    const Tensor goes_on = Node("LoopCond", condition(current), proto::DT_BOOL);
    for (size_t i = 0; i < variables.size(); ++i) {
      const Tensor done = Op("Switch", {current[i], goes_on});
      arguments[i] = Op("Identity", {Result(1, done.dtype)});
      exits.push_back(Op("Exit", {done}));
    }
    return Tensors();
  });
  Under(arguments[0], arguments, [&](const Tensors& current) {
    const Tensors next = body(current);
    for (size_t i = 0; i < next.size(); ++i)
      merges[i]->add_input(Op("NextIteration", {next[i]}).name);
    return Tensors();
  });
  return exits;
}

}  // namespace inlet
