#include "ops/core/ops.h"

#include "absl/strings/ascii.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "ops/host/ops.h"
#include "ops/tf/registry.h"
#include "tools/cli/commands.h"
#include "tools/cli/display.h"
#include "tools/cli/json.h"

namespace inlet::cli {
namespace {

using Operators = std::vector<const OpDef*>;

constexpr std::string_view kTfPreface = R"(# TensorFlow operators

inlet imports these $COUNT operators, under TensorFlow's names for their inputs, outputs and
attributes; `inlet ops --emit=json` adds the attributes and their defaults. Input pipelines are not
supported: cut below them with `--inputs`. An attribute or a value that inlet cannot honour is an
error, never ignored.

`inlet ops --emit=markdown` writes this page from the registry.

| Operator | Inputs | Outputs | Limit |
|---|---|---|---|
)";

constexpr std::string_view kCorePreface = R"(# Core operators

A numeric module at level core holds only these $COUNT operators, so they are all that a back end
implements. A model with text, tables or parsing also holds [host operators](host.md).
In a signature, `name?` may be left out and `name...` is any number of values. Attributes are in
braces and regions in brackets. A constraint (Cn) that types cannot prove must hold at run time.

In C++, `ops/core/ops.h` has a view of each operator with attributes, such as `core::ArgReduce` for
`arg_reduce`. Its accessors have the names below, and a choice among strings is an enumeration.

`inlet ops --level=core --emit=markdown` writes this page from the registry.

)";

constexpr std::string_view kHostPreface = R"(# Host operators

These $COUNT operators do what no accelerator runs. They appear beside [core's](core.md), with the
prefix `host.`, only in a model that needs them. The evaluator runs them, and
[`--part=numeric`](strings.md#the-numeric-part) leaves out those around a network.

Signatures are written as for core operators, and `ops/host/ops.h` and `numeric.h` have their views.

`inlet ops --level=host --emit=markdown` writes this page from the registry.

)";

constexpr std::pair<Trait, std::string_view> kTraitNames[] = {
    {kElementwise, "element-wise, with NumPy's broadcasting"},
    {kCommutative, "commutative"},
    {kNondeterministic, "nondeterministic: never folded or merged"},
    {kEffect, "an effect: runs although nothing uses it"},
    {kOpenAttributes, "may have further attributes"},
};

std::string Names(const std::vector<tf::Argument>& arguments) {
  return absl::StrJoin(arguments, ", ", [](std::string* text, const tf::Argument& argument) {
    absl::StrAppend(text, argument.name,
                    argument.is_type_list || !argument.count_attribute.empty() ? "..." : "");
  });
}

std::string SignatureText(const OpDef& op) {
  if (const tf::Operator* tf_operator = tf::AsOperator(op)) {
    const tf::OpSignature& signature = tf_operator->signature;
    return absl::StrCat("(", Names(signature.inputs()), ") -> (", Names(signature.outputs()), ")",
                        signature.limit().empty() ? "" : "  # ", signature.limit());
  }
  std::string text = absl::StrCat("(", op.operands, ") -> (", op.results, ")");
  if (!op.attributes.empty()) absl::StrAppend(&text, " {", op.attributes.ToString(), "}");
  if (!op.regions.empty()) absl::StrAppend(&text, " [", op.regions, "]");
  return text;
}

void WritePreface(std::string_view preface, const Operators& operators, OutputFile& out) {
  out.Write(absl::StrReplaceAll(preface, {{"$COUNT", absl::StrCat(operators.size())}}));
}

void WriteTfMarkdown(const Operators& operators, OutputFile& out) {
  WritePreface(kTfPreface, operators, out);
  for (const OpDef* op : operators) {
    const tf::OpSignature& signature = tf::AsOperator(*op)->signature;
    out.Print("| `", op->name, "` | ", Names(signature.inputs()), " | ", Names(signature.outputs()),
              " | ", absl::StrReplaceAll(signature.limit(), {{"|", "\\|"}}), " |\n");
  }
}

void WriteCoreMarkdown(const Operators& operators, OutputFile& out) {
  WritePreface(operators.front()->dialect == "host" ? kHostPreface : kCorePreface, operators, out);
  for (const OpDef* op : operators) out.Print("[", op->name, "](#", op->name, ")\n");
  for (const OpDef* op : operators) {
    // Each constraint gets a line, wherever the definition breaks its own.
    const std::string doc = absl::StrReplaceAll(absl::StripAsciiWhitespace(op->doc),
                                                {{"\n(C", "\n- (C"}, {". (C", ".\n- (C"}});
    out.Print("\n## ", op->name, "\n\n`", op->name, SignatureText(*op), "`\n\n", doc, "\n");
    std::vector<std::string_view> traits;
    for (const auto& [trait, name] : kTraitNames) {
      if (op->Has(trait)) traits.push_back(name);
    }
    if (!traits.empty()) out.Print("\nTraits: ", absl::StrJoin(traits, "; "), ".\n");
  }
}

void WriteMarkdown(const OperatorList& list, OutputFile& out) {
  out.Write(absl::StrReplaceAll(list.preface, {{"$COUNT", absl::StrCat(list.entries.size())}}));
  out.Write("\n| Name | Signature | Limit |\n|---|---|---|\n");
  for (const auto& [name, signature, limit] : list.entries) {
    out.Print("| `", absl::StrReplaceAll(name, {{", ", "`, `"}}), "` | `",
              absl::StrReplaceAll(signature, {{"|", "\\|"}}), "` | ", limit, " |\n");
  }
}

absl::Status ListOperatorsOfFormat(Session& session) {
  const Options& options = session.options;
  OperatorList list;
  for (const Reader* reader : RegisteredReaders()) {
    if (reader->name() == options.operator_format) list = reader->ListOperators();
  }
  INLET_REQUIRE(!list.entries.empty(), "this program does not link @inlet//frontend/",
                options.operator_format);
  return session.Emit(options.out, [&](OutputFile& out, Painter paint) {
    if (options.emit == "json") {
      WriteJson(list, out);
    } else if (options.emit == "markdown") {
      WriteMarkdown(list, out);
    } else {
      for (const auto& [name, signature, limit] : list.entries) {
        out.Print(name, "\n    ", signature, limit.empty() ? "" : "  # ", limit, "\n");
      }
    }
    return absl::OkStatus();
  });
}

}  // namespace

absl::Status OpsCommand(Session& session) {
  const Options& options = session.options;
  if (!options.operator_format.empty()) return ListOperatorsOfFormat(session);
  const bool core = options.level == Level::kCore || options.lists_host;
  Operators operators;
  if (core) {
    operators = (options.lists_host ? host::HostDialect() : core::CoreDialect()).Operators();
  } else {
    for (const tf::Operator* op : tf::AllOperators()) operators.push_back(op);
  }
  return session.Emit(options.out, [&](OutputFile& out, Painter paint) {
    if (options.emit == "json") {
      WriteJson(operators, out);
    } else if (options.emit == "markdown") {
      (core ? WriteCoreMarkdown : WriteTfMarkdown)(operators, out);
    } else {
      std::vector<Row> rows;
      for (const OpDef* op : operators) rows.push_back({std::string(op->name), SignatureText(*op)});
      Report(out, paint).Table("", rows);
    }
    return absl::OkStatus();
  });
}

}  // namespace inlet::cli
