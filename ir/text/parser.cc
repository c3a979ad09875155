#include "ir/text/parser.h"

#include <algorithm>
#include <filesystem>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "ir/builder.h"
#include "ir/symbols.h"
#include "ir/text/literal_parser.h"
#include "ir/text/side_file.h"
#include "ir/text/syntax.h"
#include "ir/verifier.h"

namespace inlet {
namespace text {
namespace {

struct ValueName {
  std::string_view text;
  size_t start;
};

// A node as it is written.
struct Statement {
  struct Label {
    std::string name;
    int operand;
    size_t start;
  };

  size_t start = 0;
  std::vector<ValueName> names;
  const OpDef* op = nullptr;
  Values operands;
  std::vector<Label> labels;
  Attributes attributes;
  Values controls;
  Types stated;
  Origin origin;
  std::vector<Region*> regions;
};

// The stated type, with what inference adds: an unknown dtype, sizes for each `?`, and the content.
Type Complete(const Type& stated, const Type& inferred) {
  const DType dtype = stated.dtype() == DType::kUnknown ? inferred.dtype() : stated.dtype();
  if (!stated.has_rank()) return stated.WithDType(dtype);
  Dims dims = stated.dims();
  for (int axis = 0; axis < stated.rank(); ++axis) {
    if (dims[axis].is_unknown()) dims[axis] = inferred.dim(axis);
  }
  Type type(dtype, std::move(dims));
  return inferred.content() != nullptr ? type.WithContent(*inferred.content()) : type;
}

class Parser {
 public:
  Parser(Scanner& in, Module& module, absl::Span<const Dialect* const> dialects,
         std::shared_ptr<const MappedFile> side_file)
      : in_(in),
        module_(module),
        dialects_(dialects),
        literals_(in, module.context().symbols(), std::move(side_file)) {}

  void Parse() {
    while (in_.AcceptWord("input")) ParseInput();
    while (in_.AcceptWord("variable")) ParseVariable();
    while (!in_.at_end() && in_.PeekWord() != "output" && in_.PeekWord() != "assign") {
      ParseNode(module_.main(), 0);
    }
    std::vector<std::string> names;
    Values results;
    while (in_.AcceptWord("output")) {
      const std::optional<std::string> name = ParseOptionalString();
      const ValueName value = ParseValueName();
      names.push_back(name.value_or(std::string(value.text)));
      results.push_back(Find(value));
    }
    while (in_.AcceptWord("assign")) ParseAssignment(results);
    if (!in_.at_end()) in_.FailExpecting("'output', then 'assign', then the end of the text");
    if (in_.ok()) module_.SetOutputs(std::move(names), results);
  }

 private:
  std::optional<std::string> ParseOptionalString() {
    return in_.Peek() == '"' ? std::optional(in_.String()) : std::nullopt;
  }

  ValueName ParseValueName() {
    const size_t start = in_.position();
    if (!in_.Accept("%")) in_.FailExpecting("a value such as %x");
    return {in_.Word("a value's name"), start};
  }

  Value Find(ValueName name) {
    const auto found = values_.find(name.text);
    if (!in_.Require(found != values_.end(), name.start, "%", name.text, " is not defined here")) {
      return {};
    }
    return found->second;
  }

  Value ParseUse() { return Find(ParseValueName()); }

  void Bind(ValueName name, Value value) {
    in_.Require(values_.emplace(name.text, value).second, name.start, "%", name.text,
                " is already defined");
    scope_.push_back(name.text);
  }

  Type ParseType() {
    const size_t start = in_.position();
    Type type = literals_.ParseType();
    return in_.Check(start, CheckType(type, module_)) ? type : Type();
  }

  void ParseInput() {
    const std::optional<std::string> name = ParseOptionalString();
    const ValueName value = ParseValueName();
    in_.Expect(":");
    Bind(value, module_.AddInput(name.value_or(std::string(value.text)), ParseType()));
  }

  void ParseVariable() {
    const size_t start = in_.position();
    Variable variable = {.name = in_.String(), .type = ParseType()};
    in_.Require(variables_.emplace(variable.name, module_.variables().size()).second, start,
                "variable ", Quoted(variable.name), " is already declared");
    if (in_.Accept("(")) in_.List(")", [&] { ParseVariableField(variable); });
    if (in_.AcceptWord("as")) {
      const ValueName value = ParseValueName();
      const Type type = in_.Accept(":") ? ParseType() : variable.type;
      variable.argument = module_.main().AddArgument(type, variable.name);
      Bind(value, variable.argument);
    }
    module_.variables().push_back(std::move(variable));
  }

  void ParseVariableField(Variable& variable) {
    const size_t start = in_.position();
    const std::string_view name = in_.Word("a variable's field");
    in_.Expect("=");
    for (const auto& [field, member] : kVariableFields) {
      if (name != field) continue;
      variable.*member = in_.String();
      return;
    }
    in_.Require(name == "stored", start, "a variable has no field ", Quoted(name));
    variable.stored = literals_.ParseTensor();
    const Type type = Type::Of(*variable.stored);
    in_.Require(Compatible(type, variable.type), start, "the variable is ", variable.type,
                ", but stores ", type);
  }

  void ParseAssignment(Values& results) {
    const size_t start = in_.position();
    const std::string name = in_.String();
    const auto found = variables_.find(name);
    if (!in_.Require(found != variables_.end(), start, "no variable is named ", Quoted(name))) {
      return;
    }
    int& result = module_.variables()[found->second].result;
    in_.Require(result < 0, start, "variable ", Quoted(name), " is already assigned");
    result = static_cast<int>(results.size());
    results.push_back(ParseUse());
  }

  void ParseNode(Region& region, int depth) {
    Statement node;
    if (in_.Peek() == '%') {
      in_.List("=", [&] { node.names.push_back(ParseValueName()); });
    }
    node.start = in_.position();
    node.op = ParseOperator();
    if (!in_.ok()) return;
    if (node.op == &kConst && in_.Peek() != '(') {
      node.attributes.Set("value", literals_.ParseTensor());
    } else {
      ParseOperandsAndAttributes(node);
    }
    if (in_.AcceptWord("after")) {
      in_.Expect("(");
      in_.List(")", [&] { node.controls.push_back(ParseUse()); });
    }
    if (in_.Accept(":")) in_.Items([&] { node.stated.push_back(ParseType()); });
    if (in_.AcceptWord("from")) {
      Context& context = module_.context();
      in_.Items([&] {
        node.origin = context.MergeOrigins(node.origin, context.MakeOrigin(in_.String()));
      });
    }
    while (!in_.at_line_start() && IsRegionName(in_.PeekWord())) ParseRegion(node, depth + 1);
    if (in_.ok()) AddNode(region, node);
  }

  static bool IsRegionName(std::string_view word) {
    return !word.empty() && word != "yield" && word != "output" && word != "assign";
  }

  const OpDef* ParseOperator() {
    const size_t start = in_.position();
    std::string_view prefix = "core";
    const std::string_view word = in_.Word("an operator");
    in_.Require(word != "input" && word != "variable", start,
                "inputs come first, then variables, then nodes");
    std::string name(word);
    if (in_.Accept(".")) {
      prefix = word;
      name = in_.Name("an operator");
    }
    if (prefix == kConst.dialect && name == kConst.name) return &kConst;
    for (const Dialect* dialect : dialects_) {
      if (dialect->name() != prefix) continue;
      if (const OpDef* op = dialect->Find(name)) return op;
    }
    in_.Require(false, start, "dialect ", prefix, " has no operator ", Quoted(name));
    return nullptr;
  }

  void ParseOperandsAndAttributes(Statement& node) {
    std::vector<NamedAttribute> attributes;
    absl::flat_hash_set<std::string> seen;
    in_.Expect("(");
    in_.List(")", [&] {
      if (in_.Peek() != '%') {
        const size_t start = in_.position();
        std::string name = in_.Name("an operand or an attribute");
        in_.Expect("=");
        if (in_.Peek() != '%') {
          in_.Require(seen.insert(name).second, start, "attribute ", Quoted(name), " is set twice");
          attributes.push_back({std::move(name), literals_.ParseAttribute()});
          return;
        }
        node.labels.push_back({std::move(name), static_cast<int>(node.operands.size()), start});
      }
      node.operands.push_back(ParseUse());
    });
    node.attributes = Attributes(std::move(attributes));
  }

  // Fails unless `count` is below `limit`.
  bool CheckLimit(int64_t count, int64_t limit, std::string_view what) {
    if (count < limit) return true;
    return in_.Check(in_.position(), absl::ResourceExhaustedError(absl::StrCat(
                                         "the text goes past the limit of ", limit, " ", what)));
  }

  void ParseRegion(Statement& owner, int depth) {
    if (!CheckLimit(depth - 1, module_.limits().max_depth, "nested regions") ||
        !CheckLimit(module_.node_id_limit(), module_.limits().max_nodes, "nodes")) {
      return;
    }
    const std::string_view name = RegionName(*owner.op, owner.regions.size());
    if (!in_.AcceptWord(name)) in_.FailExpecting(absl::StrCat("'", name, "' or a new line"));
    Region& region = *owner.regions.emplace_back(&module_.NewRegion());
    const size_t outer = scope_.size();
    if (in_.Accept("(")) in_.List(")", [&] { ParseArgument(region, owner.operands); });
    in_.Expect("{");
    while (!in_.at_end() && in_.Peek() != '}' && in_.PeekWord() != "yield") {
      ParseNode(region, depth);
    }
    Values results;
    if (in_.AcceptWord("yield")) {
      in_.List("}", [&] { results.push_back(ParseUse()); });
    } else {
      in_.Expect("}");
    }
    if (in_.ok()) region.SetResults(results);
    for (size_t i = outer; i < scope_.size(); ++i) values_.erase(scope_[i]);
    scope_.resize(outer);
  }

  void ParseArgument(Region& region, absl::Span<const Value> operands) {
    const ValueName name = ParseValueName();
    const size_t index = region.arguments().size();
    if (in_.Accept(":")) {
      Bind(name, region.AddArgument(ParseType()));
    } else if (in_.Require(index < operands.size(), name.start, "%", name.text, " needs a type")) {
      Bind(name, region.AddArgument(operands[index].type().WithoutContent()));
    }
  }

  absl::StatusOr<Types> ResultTypes(const Statement& node) const {
    const auto operands = OperandTypes(node.operands);
    TypeContext context(*node.op, operands, node.attributes, node.regions);
    INLET_RETURN_IF_ERROR(CheckSchemaAndInfer(context));
    Types types = std::move(context.results());
    if (context.keeps_stated_results()) {
      types = node.stated;
    } else if (!node.stated.empty()) {
      INLET_RETURN_IF_ERROR(CheckStatedResults(node.stated, types));
      if (node.op != &kConst) std::ranges::transform(node.stated, types, types.begin(), Complete);
    }
    for (const Type& type : types) INLET_RETURN_IF_ERROR(CheckType(type, module_));
    INLET_REQUIRE(node.names.empty() || node.names.size() == types.size(), "has ", types.size(),
                  context.keeps_stated_results() ? " stated types" : " results", ", but ",
                  node.names.size(), " names");
    return types;
  }

  void AddNode(Region& region, Statement& written) {
    const absl::StatusOr<Types> types = ResultTypes(written);
    if (!types.ok()) {
      in_.Check(written.start, WithContext(types.status(), written.op->FullName()));
      return;
    }
    if (!CheckLimit(module_.node_id_limit(), module_.limits().max_nodes, "nodes")) return;
    Node& node =
        *module_.AddNode(region, nullptr, *written.op, written.operands,
                         std::move(written.attributes), *types, written.regions, written.controls);
    node.set_origin(written.origin);
    for (const Statement::Label& label : written.labels) {
      const absl::Span<const Value> named = node.inputs(label.name);
      in_.Require(!named.empty() && named.data() == &node.operands()[label.operand], label.start,
                  "operand ", label.operand, " is not named ", Quoted(label.name), ": ",
                  node.op().name, " takes (", node.op().operands, ")");
    }
    for (int i = 0; i < std::ssize(written.names); ++i) Bind(written.names[i], node.result(i));
  }

  Scanner& in_;
  Module& module_;
  absl::Span<const Dialect* const> dialects_;
  LiteralParser literals_;
  absl::flat_hash_map<std::string_view, Value> values_;
  std::vector<std::string_view> scope_;  // The keys of `values_`, outermost first.
  absl::flat_hash_map<std::string, size_t> variables_;
};

int ParseVersion(Scanner& in) {
  if (!in.AcceptWord("inlet")) in.FailExpecting("the text form's first line, 'inlet 1 core'");
  const size_t start = in.position();
  const std::string_view word = in.Word("a version");
  int version = 0;
  in.Require(absl::SimpleAtoi(word, &version) && version >= 1 && version <= kLatestVersion, start,
             "this is version ", word, " of the text form, but this inlet reads versions 1 to ",
             kLatestVersion);
  return version;
}

Level ParseLevel(Scanner& in) {
  if (in.AcceptWord("tf")) return Level::kTf;
  if (!in.AcceptWord("core")) in.FailExpecting("the level, 'core' or 'tf'");
  return Level::kCore;
}

Fingerprint ParseFingerprint(Scanner& in) {
  const size_t start = in.position();
  Fingerprint fingerprint;
  const bool valid = in.AcceptWord("size") && absl::SimpleAtoi(in.Number(), &fingerprint.size) &&
                     in.AcceptWord("crc32c") &&
                     absl::SimpleHexAtoi(in.Number(), &fingerprint.crc32c);
  in.Require(valid, start, "expected the side file's size and checksum, as in ",
             "'size 4096 crc32c 98f94189'");
  return fingerprint;
}

// Null if the text names no side file, or after an error.
std::shared_ptr<const MappedFile> ParseSideFile(Scanner& in, int version,
                                                const ParseOptions& options) {
  const size_t start = in.position();
  if (!in.AcceptWord("weights")) return nullptr;
  const std::string name = in.String();
  std::optional<Fingerprint> fingerprint;
  if (version >= kFirstVersionWithChecksum) fingerprint = ParseFingerprint(in);
  if (!in.ok()) return nullptr;
  const auto file = OpenSideFile(name, fingerprint, options);
  return in.Check(start, file.status()) ? *file : nullptr;
}

}  // namespace
}  // namespace text

bool LooksLikeText(std::string_view bytes) {
  text::Scanner in(bytes);
  return in.AcceptWord("inlet") && absl::ascii_isdigit(in.Peek());
}

absl::StatusOr<std::unique_ptr<Module>> ParseModule(std::string_view text,
                                                    absl::Span<const Dialect* const> dialects,
                                                    const ParseOptions& options) {
  text::Scanner in(text);
  const int version = text::ParseVersion(in);
  auto module =
      std::make_unique<Module>(text::ParseLevel(in), std::make_shared<Context>(options.limits));
  text::Parser(in, *module, dialects, text::ParseSideFile(in, version, options)).Parse();
  INLET_RETURN_IF_ERROR(in.status());
  // Types at level tf are copied from core, whose values may define their symbols.
  if (module->level() == Level::kCore) DefineSymbols(*module);
  INLET_RETURN_IF_ERROR(Verify(*module));
  return module;
}

absl::StatusOr<std::unique_ptr<Module>> ParseModuleFile(const std::string& path,
                                                        absl::Span<const Dialect* const> dialects,
                                                        const Limits& limits) {
  INLET_ASSIGN_OR_RETURN(const std::shared_ptr<const MappedFile> file, MappedFile::Open(path));
  auto module = ParseModule(file->bytes(), dialects,
                            {.limits = limits,
                             .folder = std::filesystem::path(path).parent_path(),
                             .file_name = std::filesystem::path(path).filename()});
  if (!module.ok()) return WithContext(module.status(), Printable(path));
  return module;
}

}  // namespace inlet
