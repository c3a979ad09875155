#ifndef INLET_OPS_KERAS_LAYER_H_
#define INLET_OPS_KERAS_LAYER_H_

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "ir/attribute.h"
#include "ir/tensor.h"
#include "ops/keras/json.h"
#include "ops/keras/registry.h"

// A Keras model as its file describes it, whatever the container and the version.
namespace inlet::keras {

struct Layer;

// What saved a model. Some layers mean different things to each.
struct Producer {
  int version = 2;      // Keras's major version.
  std::string backend;  // Such as "tensorflow" or "theano"; empty if the file does not say.
  bool is_tfjs = false;
};

struct Weight {
  // With the path of the sublayer that holds it.
  std::string FullName() const;

  const LayerDef::WeightDef* def = nullptr;  // Null in a layer that has no definition.
  std::string name;
  bool is_trained = true;
  std::optional<Tensor> value;
};

// One use of a layer. Each int is a place in the graph's `tensors`.
struct LayerCall {
  const Layer* layer = nullptr;  // Null if the one operand only gains a name.
  std::string name;
  // {"args": [...], "kwargs": {...}}, whose tensors are places in `operands`.
  std::shared_ptr<const Json> arguments;
  std::vector<int> operands;
  std::vector<int> results;
  std::optional<bool> training;  // Where the model itself fixes the mode.
};

// The calls of a model, with those of its nested models in their place.
struct Graph {
  struct NamedTensor {
    std::string name;
    // As far as the file states them.
    DType dtype = DType::kUnknown;
    PartialShape shape;
  };

  struct Input {
    int tensor;
    const Layer* layer;
    std::string key;  // In a dictionary of inputs.
  };

  std::vector<NamedTensor> tensors;
  std::vector<LayerCall> calls;  // Each after those that compute its operands.
  std::vector<Input> inputs;
  std::vector<int> outputs;
};

// A layer, an operation or a model.
struct Layer {
  struct Child {
    std::string_view attribute;  // In Python. Those of a list are in "layers" or "cells".
    std::shared_ptr<Layer> layer;
  };

  // Null if there is none.
  const Layer* FindChild(std::string_view attribute) const;
  // What the dtype policy computes in. It is float32 if the file states no policy.
  DType ComputeDType() const;

  std::string name;
  std::string class_name;  // In Python.
  std::string type;        // The name that it is, or would have to be, registered under.
  Json config;
  Producer producer;
  bool is_operation = false;  // An operation has no dtype policy.

  const LayerDef* def = nullptr;  // Null for a model, and for a layer that nothing defines.
  // What keeps this layer or its children from being lowered, such as a class or an activation.
  std::vector<std::string> unsupported;
  std::vector<Weight> weights;  // Without those of the children.
  std::vector<Child> children;
  std::optional<Graph> graph;  // Of a model.
};

// The name of a dtype policy or a dtype, which is saved as a string or as an object.
std::string_view PolicyName(const Json& policy);

// The arguments of a call that passes `first` alone, with a `mask` if that is not null.
std::shared_ptr<const Json> PlainArguments(Json first = Json::Operand(0), Json mask = {});

}  // namespace inlet::keras

#endif  // INLET_OPS_KERAS_LAYER_H_
