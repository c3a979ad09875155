#include "ops/tf/store.h"

#include <algorithm>

namespace inlet::tf {

bool SharesBuffer(const Node& node) {
  static constexpr std::string_view kNames[] = {
      "Bitcast",   "CheckNumerics", "EnsureShape", "ExpandDims",      "Identity",
      "IdentityN", "Reshape",       "Squeeze",     "PreventGradient", "StopGradient"};
  return !node.regions().empty() || std::ranges::find(kNames, node.op().name) != std::end(kNames);
}

std::string Store::UniqueName(std::string name) {
  while (const int earlier = names_[name]++) absl::StrAppend(&name, "_", earlier);
  return name;
}

absl::StatusOr<Cell*> Store::DeclareVariable(const Node& creator, Variable variable,
                                             bool is_anonymous) {
  const std::string& key = variable.shared_name.empty() ? variable.name : variable.shared_name;
  Cell*& cell = is_anonymous ? by_creator_[&creator] : shared_[{variable.container, key}];
  if (cell == nullptr) {
    variable.name = UniqueName(std::move(variable.name));
    return cell = &cells_.emplace_back(Cell::kVariable, &creator, std::move(variable));
  }
  Variable& first = cell->variable;
  INLET_REQUIRE(Compatible(first.type, variable.type), "declares variable ", Quoted(first.name),
                " as ", variable.type, ", but it is ", first.type);
  if (cell->creator == &creator || !variable.stored) return cell;
  INLET_REQUIRE(!first.stored || *first.stored == *variable.stored, "shares variable ",
                Quoted(first.name), ", but the checkpoint gives the two different values");
  first.stored = variable.stored;
  return cell;
}

Cell& Store::DeclareLocal(const Node& creator, Cell::Kind kind, Variable variable, Object initial) {
  Cell*& cell = by_creator_[&creator];
  if (cell == nullptr) {
    if (kind != Cell::kArray) variable.name = UniqueName(std::move(variable.name));
    cell = &cells_.emplace_back(kind, &creator, std::move(variable));
  }
  cell->current = cell->initial = std::move(initial);
  for (std::vector<Cell*> pending = {cell}; !pending.empty();) {
    const Cell* array = pending.back();
    pending.pop_back();
    for (const auto& [source, gradient] : array->gradients) {
      gradient->current = gradient->initial = cell->initial;
      pending.push_back(gradient);
    }
  }
  return *cell;
}

Cell& Store::GradientOf(Cell& array, const std::string& source) {
  Cell*& cell = array.gradients[source];
  if (cell == nullptr) {
    cell = &cells_.emplace_back(Cell::kArray, array.creator);
    cell->grows = array.grows;
    cell->current = cell->initial = array.initial;
    cell->gradient_of = &array;
  }
  return *cell;
}

Value Store::OnEntry(Cell& cell) {
  if (cell.on_entry) return cell.on_entry;
  const Variable& variable = cell.variable;
  if (variable.stored && may_fold_(variable.name)) {
    // First in the module, where every region can use it.
    const Type type = Type::Of(*variable.stored);
    Node* constant = core_.AddNode(core_.main(), core_.main().first(), kConst, {},
                                   {{"value", *variable.stored}}, {&type, 1});
    constant->set_origin(cell.creator->origin());
    return cell.on_entry = constant->result();
  }
  with_arguments_.push_back(&cell);
  return cell.on_entry = core_.main().AddArgument(variable.type, variable.name);
}

Object Store::Read(Cell& cell, const Node* by) {
  if (by != nullptr && cell.kind != Cell::kArray) accesses_.push_back({&cell, by, false});
  return cell.current || cell.kind == Cell::kArray ? cell.current : OnEntry(cell);
}

void Store::Write(Cell& cell, Object value, const Node* by) {
  if (by != nullptr && cell.kind != Cell::kArray) accesses_.push_back({&cell, by, true});
  journal_.emplace_back(&cell, std::exchange(cell.current, std::move(value)));
}

std::vector<Cell*> Store::WrittenSince(Mark mark, const Node& owner) const {
  const auto is_inside = [&](const Cell& cell) {
    return cell.kind != Cell::kVariable &&
           std::ranges::any_of(owner.regions(), [&](Region* region) {
             return region->Contains(cell.creator->parent());
           });
  };
  std::vector<Cell*> written;
  absl::flat_hash_set<const Cell*> seen;
  for (size_t i = mark.writes; i < journal_.size(); ++i) {
    Cell* cell = journal_[i].first;
    if (seen.insert(cell).second && !is_inside(*cell)) written.push_back(cell);
  }
  return written;
}

void Store::UndoWrites(Mark mark) {
  for (; journal_.size() > mark.writes; journal_.pop_back()) {
    journal_.back().first->current = std::move(journal_.back().second);
  }
}

std::vector<std::string> Store::WronglyFolded() const {
  std::vector<std::string> names;
  for (const Cell& cell : cells_) {
    if (cell.current && cell.on_entry.constant() != nullptr) names.push_back(cell.variable.name);
  }
  return names;
}

void Store::Finish(std::vector<Value>& results) {
  const auto keep = [&](Cell& cell) {
    if (cell.kind == Cell::kVariable && cell.current) {
      cell.variable.result = static_cast<int>(results.size());
      results.push_back(cell.current.value);
    }
    core_.variables().push_back(cell.variable);
  };
  for (Cell* cell : with_arguments_) {
    cell->variable.argument = cell->on_entry;
    keep(*cell);
  }
  for (Cell& cell : cells_) {
    if (cell.kind == Cell::kVariable && cell.current && !cell.variable.argument) keep(cell);
  }
}

}  // namespace inlet::tf
