#include "passes/lower/lowerer.h"

#include <algorithm>
#include <utility>

#include "ops/tf/idioms/idioms.h"
#include "ops/tf/signature.h"
#include "ops/tf/structure.h"
#include "passes/rewrite/shared_weights.h"

namespace inlet {
namespace {

// The importer drops the unused results of a call, conditional or loop, and lists the others.
int IndexInFile(const Node& node, int index) {
  const Ints& kept = node.attrs().OrEmpty("_results", Attribute::Kind::kInts).ints();
  return index < std::ssize(kept) ? static_cast<int>(kept[index]) : index;
}

}  // namespace

Lowerer::Lowerer(const Module& tf, Module& core, tf::Store& store, const LowerOptions& options,
                 bool is_lenient)
    : store_(store),
      options_(options),
      is_lenient_(is_lenient),
      builder_(core, store),
      objects_(tf.value_id_limit()) {}

Objects Lowerer::Get(absl::Span<const Value> values) const {
  Objects objects;
  for (const Value value : values) objects.push_back(Get(value));
  return objects;
}

void Lowerer::Set(Value value, tf::Object object) {
  if (options_.annotate && IsData(value.dtype())) {
    Type type = object.value ? object.value.type().WithoutContent() : Type(value.dtype());
    if (Is(object, tf::Handle::kReference)) {
      const tf::Cell& cell = *object.handle->cell;
      const bool keeps_shape =
          !cell.current || cell.current.value.dims() == cell.variable.type.dims();
      if (cell.variable.type.StaticShape() && keeps_shape) type = cell.variable.type;
    }
    value.set_type(type);
  }
  objects_[value.id()] = std::move(object);
}

tf::Object Lowerer::Dereference(const tf::Object& object, const Node* by) {
  return Is(object, tf::Handle::kReference) ? store_.Read(*object.handle->cell, by) : object;
}

Value Lowerer::Truth(const tf::Object& object, const Node& by) {
  core::Builder& b = builder_;
  const Value x = Dereference(object, &by).value;
  if (!b.Require(static_cast<bool>(x), "the condition must be a tensor of numbers")) return {};
  return tf::IsTrue(b, x);
}

bool Lowerer::Collect(const Node& node) {
  if (builder_.ok()) return true;
  const Module& core = builder_.module();
  const absl::Status status = builder_.TakeStatus();
  // Where a rank is unknown or a list is involved, it may be inlet that cannot go on.
  const auto is_ranked = [&](Value operand) {
    return Get(operand).value.rank() >= 0 || Is(Get(operand), tf::Handle::kReference);
  };
  const bool is_misfit = absl::IsInvalidArgument(status) && node.regions().empty() &&
                         std::ranges::all_of(node.operands(), is_ranked);
  if (!is_exhausted_) faults_.push_back({&node, status, is_misfit});
  is_exhausted_ |=
      absl::IsResourceExhausted(status) && core.node_id_limit() >= core.limits().max_nodes;
  return false;
}

bool Lowerer::HasOnlyMisfits(size_t first) const {
  return first < faults_.size() &&
         std::ranges::all_of(absl::MakeSpan(faults_).subspan(first), &Fault::is_misfit);
}

void Lowerer::DeferMisfits(size_t first, Value is_avoided) {
  const Fault& fault = faults_[first];
  builder_.Assert(is_avoided, absl::StrCat(fault.node->Describe(), ": ", fault.status.message()));
  const Node* last = builder_.region().last();
  if (builder_.ok() && last != nullptr && last->Is(core::kAssert)) deferred_.push_back(last);
  faults_.resize(first);
}

void Lowerer::NoteDeferredMisfits() const {
  std::vector<const Node*> asserts = deferred_;
  std::erase_if(asserts, [](const Node* node) { return node->is_erased(); });
  if (asserts.empty() || !options_.note) return;
  options_.note(absl::StrCat(
      "a run will fail if it reaches ", core::Assert(*asserts.front()).message(),
      asserts.size() > 1 ? absl::StrCat(" (and ", asserts.size() - 1, " more such nodes)") : ""));
}

Objects Lowerer::LowerRegion(const Region& region) {
  for (const Node& node : region) {
    if (is_exhausted_) return Objects(region.results().size());
    LowerNode(node);
  }
  return Get(region.results());
}

void Lowerer::LowerNode(const Node& node) {
  builder_.set_origin(node.origin());
  Objects results = KnownResults(node);
  if (results.empty()) {
    results = node.regions().empty()      ? LowerOperator(node)
              : node.Is(tf::kWhileRegion) ? LowerLoop(*this, node)
                                          : LowerBranches(*this, node);
  }
  if (!Collect(node)) results.clear();
  if (results.empty() && is_lenient_) {
    results = MakeOpaque(node, {});
    builder_.TakeStatus().IgnoreError();
  }
  results.resize(node.result_count());
  for (int i = 0; i < node.result_count(); ++i) {
    if (results[i].value && options_.name_tensor) {
      options_.name_tensor(node.result(i), results[i].value);
    } else if (results[i].value && !node.origin().empty()) {
      builder_.module().NameTensor(node.origin(), IndexInFile(node, i), results[i].value);
    }
    Set(node.result(i), std::move(results[i]));
  }
}

Objects Lowerer::KnownResults(const Node& node) {
  const std::vector<Tensor>* known =
      options_.known_results ? options_.known_results(node) : nullptr;
  if (known == nullptr) return {};
  // Something must stand for the others, since a null object would mean a fault.
  Objects results(node.result_count(), tf::MakeObject({.kind = tf::Handle::kNothing}));
  for (size_t i = 0; i < known->size(); ++i) {
    if (IsData((*known)[i].dtype())) results[i] = builder_.Const((*known)[i]);
  }
  return results;
}

Objects Lowerer::LowerOperator(const Node& node) {
  const bool is_unknown = node.Is(tf::kUnknown);
  if (is_unknown && !options_.keep_unsupported) {
    faults_.push_back({&node});
    return {};
  }
  const Objects operands = Get(node.operands());
  if (!std::ranges::all_of(operands, &tf::Object::operator bool)) return {};
  if (is_unknown) return MakeOpaque(node, operands);
  tf::Results results = LowerWithoutManyCopies(node, operands);
  return {std::make_move_iterator(results.objects.begin()),
          std::make_move_iterator(results.objects.end())};
}

tf::Results Lowerer::LowerOther(const Node& node, const Objects& operands) {
  Values values;
  for (const tf::Object& operand : operands) {
    values.push_back(operand.value);
    if (!builder_.Require(static_cast<bool>(operand.value), "cannot take a list or resource")) {
      return {};
    }
  }
  return node.op().Has(kNeedsLowering) ? options_.lower_other(builder_, node, values)
                                       : builder_.Apply(node.op(), values, node.attrs());
}

// The builder folds as it goes, before all the users of a weight are known. So once a weight has
// been copied a few times, its other users are left to the passes.
tf::Results Lowerer::LowerWithoutManyCopies(const Node& node, const Objects& operands) {
  constexpr int64_t kMaxCopies = 4;
  const int64_t limit = builder_.module().limits().max_folded_bytes;
  absl::InlinedVector<const char*, 2> weights;
  for (const tf::Object& operand : operands) {
    if (!IsWeight(operand.value)) continue;
    const std::string_view bytes = operand.value.constant()->bytes();
    weights.push_back(bytes.data());
    if (copied_bytes_[bytes.data()] >= kMaxCopies * std::ssize(bytes)) {
      builder_.set_max_folded_bytes(std::min(limit, kNegligibleBytes));
    }
  }
  const bool is_other = options_.lower_other && node.op().dialect != "tf";
  tf::Results results = is_other ? LowerOther(node, operands) : builder_.Lower(node, operands);
  if (weights.empty()) return results;
  builder_.set_max_folded_bytes(limit);
  for (const tf::Object& result : results.objects) {
    if (!IsWeight(result.value)) continue;
    const std::string_view bytes = result.value.constant()->bytes();
    if (std::ranges::count(weights, bytes.data()) > 0) continue;  // A view of the same storage.
    for (const char* weight : weights) copied_bytes_[weight] += std::ssize(bytes);
  }
  return results;
}

Objects Lowerer::MakeOpaque(const Node& node, absl::Span<const tf::Object> operands) {
  Values values;
  for (const tf::Object& operand : operands) {
    values.push_back(Dereference(operand, &node).value);
    builder_.Require(static_cast<bool>(values.back()),
                     "an opaque call cannot take a list or resource");
  }
  Attributes attributes = node.attrs();
  const char* listed = attributes.Has("output_shapes") ? "output_shapes" : "_output_shapes";
  const std::vector<PartialShape> shapes =
      attributes.OrEmpty(listed, Attribute::Kind::kShapes).shapes();
  for (const char* name : {"_op", "_output_shapes"}) attributes.Erase(name);
  const auto is_tensor = [](Value value) {
    return IsData(value.dtype()) || value.dtype() == DType::kUnknown;
  };
  Types types;
  for (const Value result : node.results()) {
    const size_t index = result.index();
    if (is_tensor(result)) {
      types.push_back(
          tf::DeclaredType(result.dtype(), index < shapes.size() ? shapes[index] : std::nullopt));
    } else if (!is_lenient_ && result.dtype() != DType::kControl) {
      builder_.Fail(Invalid("an opaque call cannot give a ", result.dtype()));
    }
  }
  const Values called = builder_.Call(node.attrs().OrEmpty("_op", Attribute::Kind::kString).s(),
                                      values, attributes, types);
  if (called.size() != types.size()) return {};
  Objects results;
  const Value* next = called.data();
  for (const Value result : node.results())
    results.emplace_back(is_tensor(result) ? *next++ : Value());
  return results;
}

}  // namespace inlet
