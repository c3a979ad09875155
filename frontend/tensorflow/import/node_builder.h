#ifndef INLET_FRONTEND_TENSORFLOW_IMPORT_NODE_BUILDER_H_
#define INLET_FRONTEND_TENSORFLOW_IMPORT_NODE_BUILDER_H_

#include <string_view>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/status/statusor.h"
#include "frontend/tensorflow/graph/nodes.h"
#include "ir/module.h"
#include "ir/type_context.h"
#include "ops/tf/registry.h"
#include "proto/graph.pb.h"

namespace inlet {

// Where a node goes, and what it takes.
struct Site {
  Region* region;
  Origin origin;
  Values operands;
  Values controls;
};

// Validates nodes, and adds them to a module at level tf.
class NodeBuilder {
 public:
  struct Checked {
    Attributes attributes;  // With defaults.
    Types results;
  };

  explicit NodeBuilder(Module& module) : module_(module) {}

  Module& module() const { return module_; }

  // Counts bytes that the module takes although the file does not have them, against a limit.
  absl::Status Spend(int64_t bytes);

  // Checks `def` against the signature of `op`. Operands of unknown dtype get the one that it asks
  // for. The result lasts until the next call.
  absl::StatusOr<const Checked*> Check(const tf::Operator& op, const proto::NodeDef& def,
                                       const Bindings& bindings, absl::Span<const Value> operands);

  // A node of the file, whose operator is registered.
  absl::StatusOr<Node*> AddRegistered(const tf::Operator& op, const proto::NodeDef& def,
                                      const Bindings& bindings, const Site& site);
  // One whose operator is not. It gets at least `ports` results.
  absl::StatusOr<Node*> AddUnknown(const proto::NodeDef& def, const Bindings& bindings,
                                   const Site& site, int ports);
  // A node that the file does not have. Type attributes follow from the operands.
  absl::StatusOr<Node*> Add(std::string_view op, const Site& site, Attributes attributes = {});
  absl::StatusOr<Value> AddConst(Tensor tensor, const Site& site);
  // Passes the operands on, once the controls have run.
  absl::StatusOr<Node*> AddBarrier(const Site& site);
  absl::StatusOr<Node*> AddStructure(const OpDef& op, const Site& site,
                                     absl::Span<Region* const> regions);

 private:
  // The last node of an operator. The next one mostly has the same attributes and dtypes, and can
  // then share its verdict and storage.
  struct Recent {
    std::vector<NamedAttribute> stated;
    tf::DTypeList operands;
    Checked checked;
    bool is_reusable = false;
  };

  absl::StatusOr<Attribute> Decode(const proto::AttrValue& value);
  absl::StatusOr<Node*> Insert(const OpDef& op, const Site& site, Attributes attributes,
                               absl::Span<const Type> results,
                               absl::Span<Region* const> regions = {});

  Module& module_;
  int64_t spent_ = 0;
  absl::flat_hash_map<const tf::Operator*, Recent> recent_;
  std::vector<NamedAttribute> stated_;
};

}  // namespace inlet

#endif  // INLET_FRONTEND_TENSORFLOW_IMPORT_NODE_BUILDER_H_
