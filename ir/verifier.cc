#include "ir/verifier.h"

#include <algorithm>
#include <array>
#include <vector>

#include "ir/builder.h"
#include "ir/status.h"

namespace inlet {
namespace {

// Whether two nodes without regions put the very same question to the schema and the type rule.
bool SameCheck(const Node& a, const Node& b) {
  if (!a.Is(b.op()) || a.attrs().entries().data() != b.attrs().entries().data() ||
      a.result_count() != b.result_count()) {
    return false;
  }
  for (int i = 0; i < a.result_count(); ++i) {
    if (&a.result(i).type() != &b.result(i).type()) return false;
  }
  return std::ranges::equal(a.operands(), b.operands(), [](Value x, Value y) {
    return x == y || (&x.type() == &y.type() && !x.DefinedBy(kConst) && !y.DefinedBy(kConst));
  });
}

class Verifier {
 public:
  explicit Verifier(const Module& module) : module_(module), visible_(module.value_id_limit()) {}

  absl::Status CheckRegion(const Region& region, int depth) {
    if (depth > module_.limits().max_depth) {
      return absl::ResourceExhaustedError(
          absl::StrCat("regions nest past the limit of ", module_.limits().max_depth));
    }
    for (const Value argument : region.arguments()) INLET_RETURN_IF_ERROR(Define(argument));
    for (const Node& node : region) {
      if (absl::Status status = CheckNode(node, depth); !status.ok()) {
        // The names of all the enclosing nodes would bury the message.
        if (has_named_a_node_) return status;
        has_named_a_node_ = true;
        return WithContext(status, node.Describe());
      }
    }
    INLET_RETURN_IF_ERROR(CheckVisible(region.results(), "a region's result "));
    if (depth == 0) return absl::OkStatus();
    for (const Value argument : region.arguments()) visible_[argument.id()] = false;
    for (const Node& node : region) {
      for (int i = 0; i < node.result_count(); ++i) visible_[node.result(i).id()] = false;
    }
    return absl::OkStatus();
  }

 private:
  absl::Status Define(Value value) {
    visible_[value.id()] = true;
    const Type& type = value.type();
    if (&type == last_type_) return absl::OkStatus();  // Types are interned, and often repeat.
    last_type_ = &type;
    INLET_REQUIRE(std::ranges::none_of(type.dims(), &Dim::is_unknown), "the type ", type,
                  " has a size without a symbol");
    return CheckType(type, module_);
  }

  absl::Status CheckVisible(absl::Span<const Value> values, std::string_view what) const {
    for (size_t i = 0; i < values.size(); ++i) {
      INLET_REQUIRE(&values[i].node()->module() == &module_ && visible_[values[i].id()], what, i,
                    " is not defined before its use");
    }
    return absl::OkStatus();
  }

  // Whether the last node of this operator passed the same check. Operators share the places of a
  // small table by their address, and a collision only costs a check.
  bool RepeatsRecentNode(const Node& node) {
    const size_t number = reinterpret_cast<uintptr_t>(&node.op()) / sizeof(OpDef);
    const Node*& recent = recent_[number % recent_.size()];
    const bool repeats = recent != nullptr && SameCheck(*recent, node);
    recent = &node;
    return repeats;
  }

  absl::Status CheckNode(const Node& node, int depth) {
    INLET_RETURN_IF_ERROR(CheckVisible(node.dependencies(), "operand "));
    if (module_.level() == Level::kCore) {
      INLET_REQUIRE(!node.op().Has(kNeedsLowering), "cannot be at level core");
      INLET_REQUIRE(node.controls().empty(), "cannot have control operands at level core");
    }
    for (const Region* region : node.regions()) {
      INLET_REQUIRE(region->owner() == &node, "has a region that another node owns");
      INLET_RETURN_IF_ERROR(CheckRegion(*region, depth + 1));
    }
    for (int i = 0; i < node.result_count(); ++i) INLET_RETURN_IF_ERROR(Define(node.result(i)));
    if (node.regions().empty() && RepeatsRecentNode(node)) return absl::OkStatus();
    const auto operands = OperandTypes(node.operands());
    TypeContext context(node.op(), operands, node.attrs(), node.regions());
    INLET_RETURN_IF_ERROR(CheckSchemaAndInfer(context));
    if (context.keeps_stated_results()) return absl::OkStatus();
    Types stated;
    for (int i = 0; i < node.result_count(); ++i) stated.push_back(node.result(i).type());
    return CheckStatedResults(stated, context.results());
  }

  const Module& module_;
  std::vector<bool> visible_;
  const Type* last_type_ = nullptr;
  std::array<const Node*, 128> recent_ = {};  // Nodes that passed, by operator.
  bool has_named_a_node_ = false;
};

// Gives `variable` one of the main region's arguments or results.
absl::Status Claim(std::vector<bool>& taken, int index, absl::Span<const Value> values,
                   const Variable& variable) {
  INLET_REQUIRE(index < std::ssize(taken) && !taken[index], "variable ", Quoted(variable.name),
                " has no value of its own in the main region");
  taken[index] = true;
  INLET_REQUIRE(Compatible(Type(variable.type.dtype()), values[index].type()), "variable ",
                Quoted(variable.name), " is ", variable.type, ", but holds ", values[index].type());
  return absl::OkStatus();
}

absl::Status CheckInterface(const Module& module) {
  const absl::Span<const Value> arguments = module.main().arguments();
  const absl::Span<const Value> results = module.main().results();
  INLET_REQUIRE(module.input_names().size() <= arguments.size(), "an input has no argument");
  INLET_REQUIRE(module.output_names().size() <= results.size(), "an output has no result");
  std::vector<bool> read(module.input_names().size(), true);
  std::vector<bool> written(module.output_names().size(), true);
  read.resize(arguments.size());
  written.resize(results.size());
  for (const Variable& variable : module.variables()) {
    if (const Value argument = variable.argument) {
      INLET_RETURN_IF_ERROR(Claim(read, argument.index(), arguments, variable));
      INLET_REQUIRE(arguments[argument.index()] == argument, "the argument of variable ",
                    Quoted(variable.name), " is not in the main region");
    }
    if (variable.result >= 0) {
      INLET_RETURN_IF_ERROR(Claim(written, variable.result, results, variable));
    }
  }
  INLET_REQUIRE(std::ranges::count(read, false) + std::ranges::count(written, false) == 0,
                "an argument or result of the main region is no input, output or variable");
  return absl::OkStatus();
}

}  // namespace

absl::Status CheckType(const Type& type, const Module& module) {
  INLET_REQUIRE(
      module.level() != Level::kCore || IsData(type.dtype()) || type.dtype() == DType::kUnknown,
      "no value at level core can be of type ", type.dtype());
  if (type.rank() > module.limits().max_rank) {
    return absl::ResourceExhaustedError(absl::StrCat(
        "a value has rank ", type.rank(), ", past the limit of ", module.limits().max_rank));
  }
  Shape sizes;
  for (const Dim dim : type.dims()) {
    if (dim.is_static()) sizes.push_back(dim.value());
  }
  INLET_REQUIRE(ElementCount(sizes), "no tensor can have the type ", type);
  return absl::OkStatus();
}

absl::Status CheckSchemaAndInfer(TypeContext& context) {
  const OpDef& op = context.op();
  if (op.find_operand == nullptr) {
    INLET_RETURN_IF_ERROR(CheckSchema(op, context.operand_count(), context.attrs(),
                                      static_cast<int>(context.regions().size())));
  }
  INLET_REQUIRE(&op != &kConst || IsData(context.attr("value").tensor().dtype()), "has no value");
  return context.Infer();
}

absl::Status CheckStatedResults(absl::Span<const Type> stated, absl::Span<const Type> inferred) {
  INLET_REQUIRE(stated.size() == inferred.size(), "gives ", inferred.size(),
                " results, but states ", stated.size());
  for (size_t i = 0; i < stated.size(); ++i) {
    INLET_REQUIRE(Compatible(stated[i], inferred[i]), "result ", i, " is stated as ", stated[i],
                  ", but is ", inferred[i]);
  }
  return absl::OkStatus();
}

absl::Status Verify(const Module& module) {
  INLET_RETURN_IF_ERROR(CheckInterface(module));
  return Verifier(module).CheckRegion(module.main(), 0);
}

}  // namespace inlet
