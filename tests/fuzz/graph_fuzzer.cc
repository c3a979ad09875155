// GraphDef, through import, the passes and evaluation. Mutations work on the message, so that
// inputs get past protobuf and the signatures and reach the lowerings.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <limits>
#include <random>
#include <string>

#include "absl/log/check.h"
#include "absl/strings/str_cat.h"
#include "frontend/frontend.h"
#include "ops/tf/registry.h"
#include "proto/graph.pb.h"
#include "tests/fuzz/exercise.h"

extern "C" size_t LLVMFuzzerMutate(uint8_t* data, size_t size, size_t max_size);

namespace inlet {
namespace {

using Nodes = google::protobuf::RepeatedPtrField<proto::NodeDef>;

class Mutator {
 public:
  explicit Mutator(unsigned seed) : random_(seed) {}

  void Mutate(proto::GraphDef& graph) {
    auto& functions = *graph.mutable_library()->mutable_function();
    Nodes& nodes =
        !functions.empty() && OneIn(2) ? *Any(functions).mutable_node_def() : *graph.mutable_node();
    if (nodes.empty()) return;
    proto::NodeDef& node = Any(nodes);
    switch (Below(11)) {
      case 0:
        return Rewire(node, nodes);
      case 1:
        return ChangeOperator(node);
      case 2:
        return ChangeDType(nodes);
      case 3:
        return MakePlaceholder(node);
      case 4:
        return AddAttribute(node);
      case 5:
        return OneIn(2) ? DropAttribute(node) : Reshape(nodes);
      default:
        if (node.attr_size() > 0) Mutate(*Any(*node.mutable_attr()).mutable_value());
    }
  }

 private:
  int Below(size_t limit) { return static_cast<int>(random_() % limit); }
  bool OneIn(int count) { return Below(count) == 0; }
  template <typename List>
  List::value_type& Any(List& list) {
    return list[Below(list.size())];
  }

  int64_t Number() {
    using Limit = std::numeric_limits<int64_t>;
    static constexpr int64_t kEdges[] = {Limit::max(),   Limit::min(), int64_t{1} << 62, 1 << 30,
                                         (1U << 31) - 1, -(1LL << 31), 1LL << 32,        1000};
    return OneIn(4) ? kEdges[Below(std::size(kEdges))] : Below(9) - 3;
  }

  float Float() {
    using Limit = std::numeric_limits<float>;
    static constexpr float kEdges[] = {Limit::quiet_NaN(), Limit::infinity(), -Limit::max(), 0.5F};
    return OneIn(2) ? kEdges[Below(std::size(kEdges))] : static_cast<float>(Number());
  }

  template <typename List, typename Make>
  void MutateList(List& list, Make make) {
    if (list.empty() || OneIn(4)) return list.Add(make());
    if (OneIn(4)) return list.RemoveLast();
    Any(list) = make();
  }

  void Mutate(proto::TensorShapeProto& shape) {
    MutateList(*shape.mutable_dim(), [&] {
      proto::TensorShapeProto::Dim dim;
      dim.set_size(OneIn(8) ? Number() : Below(5));
      return dim;
    });
  }

  void Mutate(proto::TensorProto& tensor) {
    if (OneIn(2)) {
      Mutate(*tensor.mutable_tensor_shape());
      // A shorter list of values repeats, so it fits any shape that is not empty.
      tensor.mutable_float_val()->Truncate(std::min(tensor.float_val_size(), 1));
      tensor.mutable_int_val()->Truncate(std::min(tensor.int_val_size(), 1));
    } else if (tensor.dtype() == proto::DT_INT64) {
      MutateList(*tensor.mutable_int64_val(), [&] { return Number(); });
    } else if (tensor.dtype() == proto::DT_FLOAT) {
      MutateList(*tensor.mutable_float_val(), [&] { return Float(); });
    } else {
      MutateList(*tensor.mutable_int_val(), [&] { return static_cast<int32_t>(Number()); });
    }
  }

  void Mutate(proto::AttrValue& value) {
    static constexpr const char* kWords[] = {"SAME", "VALID", "EXPLICIT", "NCHW", "NHWC", "NCDHW"};
    if (value.has_tensor()) Mutate(*value.mutable_tensor());
    if (value.has_shape()) Mutate(*value.mutable_shape());
    if (value.has_i()) value.set_i(Number());
    if (value.has_f()) value.set_f(Float());
    if (value.has_b()) value.set_b(!value.b());
    if (value.has_s()) value.set_s(kWords[Below(std::size(kWords))]);
    if (value.has_list()) MutateList(*value.mutable_list()->mutable_i(), [&] { return Number(); });
  }

  void Rewire(proto::NodeDef& node, Nodes& nodes) {
    MutateList(*node.mutable_input(), [&] {
      const std::string& name = Any(nodes).name();
      return OneIn(5) ? "^" + name : absl::StrCat(name, ":", OneIn(4) ? Below(3) : 0);
    });
  }

  // To one that takes as many inputs, keeping the attributes that it knows.
  void ChangeOperator(proto::NodeDef& node) {
    static const auto* const all = new std::vector(tf::AllOperators());
    const tf::Operator* op = (*all)[Below(all->size())];
    if (std::ssize(op->signature.inputs()) != node.input_size()) return;
    node.set_op(op->name);
    auto& attributes = *node.mutable_attr();
    const auto is_foreign = [&](const auto& entry) {
      return op->signature.FindAttribute(entry.key()) < 0;
    };
    attributes.erase(std::remove_if(attributes.begin(), attributes.end(), is_foreign),
                     attributes.end());
  }

  // Files leave out attributes that have their default.
  void AddAttribute(proto::NodeDef& node) {
    const tf::Operator* op = tf::FindOperator(node.op());
    if (op == nullptr || op->signature.attributes().empty()) return;
    const tf::AttributeSpec& spec =
        op->signature.attributes()[Below(op->signature.attributes().size())];
    proto::AttrValue value;
    if (spec.kind == Attribute::Kind::kBool) value.set_b(OneIn(2));
    if (spec.kind == Attribute::Kind::kInt) value.set_i(0);
    if (spec.kind == Attribute::Kind::kFloat) value.set_f(0);
    if (spec.kind == Attribute::Kind::kString) value.set_s("");
    if (spec.kind == Attribute::Kind::kInts) value.mutable_list()->mutable_i()->Resize(4, 1);
    if (value.value_case() == proto::AttrValue::VALUE_NOT_SET) return;
    Mutate(value);
    proto::AttrEntry& entry = *node.add_attr();
    entry.set_key(spec.name);
    *entry.mutable_value() = value;
  }

  void DropAttribute(proto::NodeDef& node) {
    if (node.attr_size() > 0) node.mutable_attr()->DeleteSubrange(Below(node.attr_size()), 1);
  }

  // Changes one size wherever it occurs, so that the nodes still agree.
  void Reshape(Nodes& nodes) {
    const int64_t from = 1 + Below(4);
    const int64_t to = OneIn(2) ? Below(2) : Number();
    for (proto::NodeDef& node : nodes) {
      for (proto::AttrEntry& entry : *node.mutable_attr()) {
        proto::AttrValue& value = *entry.mutable_value();
        if (!value.has_shape() && !value.has_tensor()) continue;
        auto* shape = value.has_shape() ? value.mutable_shape()
                                        : value.mutable_tensor()->mutable_tensor_shape();
        for (auto& dim : *shape->mutable_dim()) dim.set_size(dim.size() == from ? to : dim.size());
      }
    }
  }

  // Everywhere at once too.
  void ChangeDType(Nodes& nodes) {
    const auto from = OneIn(2) ? proto::DT_FLOAT : proto::DT_INT32;
    const auto to = static_cast<proto::DataType>(1 + Below(proto::DT_UINT64));
    for (proto::NodeDef& node : nodes) {
      for (proto::AttrEntry& entry : *node.mutable_attr()) {
        proto::AttrValue& value = *entry.mutable_value();
        if (value.type() == from) value.set_type(to);
        if (value.tensor().dtype() == from) value.mutable_tensor()->set_dtype(to);
      }
    }
  }

  void MakePlaceholder(proto::NodeDef& node) {
    if (node.op() != "Const") return;
    node.set_op("Placeholder");
    for (proto::AttrEntry& entry : *node.mutable_attr()) {
      if (entry.key() != "value") continue;
      proto::TensorShapeProto shape = entry.value().tensor().tensor_shape();
      for (auto& dim : *shape.mutable_dim()) dim.set_size(OneIn(2) ? -1 : dim.size());
      shape.set_unknown_rank(OneIn(8));
      entry.set_key("shape");
      *entry.mutable_value()->mutable_shape() = shape;
    }
  }

  std::mt19937 random_;
};

}  // namespace
}  // namespace inlet

extern "C" size_t LLVMFuzzerCustomMutator(uint8_t* data, size_t size, size_t max_size,
                                          unsigned seed) {
  inlet::proto::GraphDef graph;
  if (seed % 16 == 0 || !graph.ParseFromArray(data, static_cast<int>(size))) {
    return LLVMFuzzerMutate(data, size, max_size);
  }
  inlet::Mutator mutator(seed);
  for (unsigned i = 0; i <= seed % 3; ++i) mutator.Mutate(graph);
  if (graph.ByteSizeLong() > max_size) return size;
  return graph.SerializeToArray(data, static_cast<int>(max_size)) ? graph.ByteSizeLong() : 0;
}

// Feeds the last node of one graph into a node of the other.
extern "C" size_t LLVMFuzzerCustomCrossOver(const uint8_t* first, size_t first_size,
                                            const uint8_t* second, size_t second_size, uint8_t* out,
                                            size_t max_size, unsigned seed) {
  inlet::proto::GraphDef graph;
  inlet::proto::GraphDef other;
  if (!graph.ParseFromArray(first, static_cast<int>(first_size)) || graph.node().empty() ||
      !other.ParseFromArray(second, static_cast<int>(second_size)) || other.node().empty()) {
    return 0;
  }
  inlet::proto::NodeDef& node = *graph.mutable_node(static_cast<int>(seed % graph.node_size()));
  node.set_op("Identity");
  node.clear_attr();
  node.clear_input();
  node.add_input(other.node().rbegin()->name());
  graph.MergeFrom(other);
  return graph.SerializeToArray(out, static_cast<int>(max_size)) ? graph.ByteSizeLong() : 0;
}

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  const std::string bytes(data, data + size);
  const size_t choice = std::hash<std::string>()(bytes);
  const inlet::LoadOptions options = {
      .level = choice % 8 == 0 ? inlet::Level::kTf : inlet::Level::kCore,
      .limits = inlet::kFuzzLimits,
      .keep_unsupported = choice % 7 == 0,
      .optimize = choice % 3 == 0,
      .layout = choice % 5 == 0 ? inlet::Layout::kNchw : inlet::Layout::kUnchanged};
  const auto module = inlet::Frontend(options).LoadBytes(bytes);
  CHECK(!absl::IsInternal(module.status())) << module.status();
  if (module.ok()) inlet::Exercise(**module, choice);
  return 0;
}
