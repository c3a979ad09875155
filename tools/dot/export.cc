#include "tools/dot/export.h"

#include <algorithm>

#include "absl/strings/str_replace.h"
#include "ir/status.h"
#include "support/elements.h"
#include "tools/labels.h"

namespace inlet {
namespace {

// Graphviz refuses very long labels, and nobody could read them.
constexpr size_t kLongestLine = 64;
constexpr int kMostConstants = 6;
constexpr int64_t kMostElements = 4;

constexpr std::string_view kTerminalStyle = R"(, shape=ellipse, fillcolor="#fff3c4")";

// One line of a label. Of a long name, the end says the most.
std::string Line(std::string_view text) {
  const size_t excess = text.size() > kLongestLine ? text.size() - kLongestLine : 0;
  return absl::StrCat(excess > 0 ? "..." : "",
                      absl::StrReplaceAll(Printable(text.substr(excess)),
                                          {{"\\", "\\\\"}, {"\"", "\\\""}, {"&", "&amp;"}}),
                      "\\n");
}

std::string Id(const Node& node) { return absl::StrCat("n", node.id()); }
std::string Id(Value value) {
  return value.is_argument() ? absl::StrCat("a", value.id()) : Id(*value.node());
}

std::string_view NameAt(const std::vector<std::string_view>& names, size_t index) {
  return names.empty() ? "" : names[std::min(index, names.size() - 1)];
}

class DotWriter {
 public:
  explicit DotWriter(Sink& out) : out_(out) {}

  void WriteModule(const Module& module) {
    out_.Write(
        "digraph model {\n"
        "graph [fontname=Helvetica, fontsize=11, ranksep=0.3];\n"
        "node [fontname=Helvetica, fontsize=11, shape=box, style=\"rounded,filled\", "
        "fillcolor=\"#e8f0fe\"];\n"
        "edge [fontname=Helvetica, fontsize=9];\n");
    for (size_t i = 0; i < module.inputs().size(); ++i) {
      WriteBox(Id(module.inputs()[i]), Line(module.input_names()[i]), {}, kTerminalStyle);
    }
    for (const Node& node : module.main()) WriteNode(node);
    for (size_t i = 0; i < module.outputs().size(); ++i) {
      WriteResult(module, i, module.output_names()[i]);
    }
    for (const Variable& variable : module.variables()) {
      if (variable.argument) {
        WriteBox(Id(variable.argument), Line(variable.name), {}, kTerminalStyle);
      }
      if (variable.result >= 0) WriteResult(module, variable.result, "new " + variable.name);
    }
    out_.Print(edges_, "}\n");
  }

 private:
  void WriteResult(const Module& module, size_t index, std::string_view name) {
    WriteBox(absl::StrCat("r", index), Line(name), module.main().results().subspan(index, 1),
             kTerminalStyle);
  }

  void WriteNode(const Node& node) {
    if (ConstantOf(node) != nullptr) return;
    for (size_t i = 0; i < node.regions().size(); ++i) WriteRegion(node, i);
    std::string label = Line(OperatorLabel(node));
    if (!node.origin().empty()) label += Line(node.origin().Name());
    WriteBox(Id(node), std::move(label), node.operands(), "",
             node.module().level() == Level::kCore ? node.op().operands : "");
    for (const Value control : node.controls()) {
      if (ConstantOf(*control.node()) != nullptr) continue;
      absl::StrAppend(&edges_, Id(control), " -> ", Id(node), " [style=dotted];\n");
    }
  }

  void WriteRegion(const Node& owner, size_t index) {
    const Region& region = *owner.regions()[index];
    const std::string boundary = Id(region.boundary());
    const std::string title =
        absl::StrCat(OperatorLabel(owner), ": ", NameAt(DeclaredNames(owner.op().regions), index));
    out_.Print("subgraph cluster_", boundary, " {\nlabel=\"", Line(title), "\";\n");
    for (const Value argument : region.arguments()) {
      WriteBox(Id(argument), absl::StrCat("argument ", argument.index()), {}, kTerminalStyle);
    }
    for (const Node& node : region) WriteNode(node);
    WriteBox(boundary, Line("yield"), region.results(), kTerminalStyle);
    out_.Write("}\n");
    absl::StrAppend(&edges_, boundary, " -> ", Id(owner), " [style=dashed];\n");
  }

  // Each operand becomes an edge, or a line of the label if it is constant.
  void WriteBox(const std::string& id, std::string label, absl::Span<const Value> operands,
                std::string_view style, std::string_view operand_names = "") {
    int constants = 0;
    for (size_t i = 0; i < operands.size(); ++i) {
      const std::string type = operands[i].type().ToString();
      const Tensor* constant = ConstantOf(*operands[i].node());
      if (constant == nullptr) {
        absl::StrAppend(&edges_, Id(operands[i]), " -> ", id, " [label=\" ", Line(type), "\"];\n");
      } else if (++constants <= kMostConstants) {
        const std::string_view name = NameAt(DeclaredNames(operand_names), i);
        const bool small = constant->size() <= kMostElements && constant->rank() <= 1;
        label += Line(absl::StrCat(name, name.empty() ? "" : " = ",
                                   small ? ElementsText(*constant, kMostElements) : type));
      }
    }
    if (constants > kMostConstants) label += Line("...");
    out_.Print(id, " [label=\"", label, "\"", style, "];\n");
  }

  Sink& out_;
  // They come last, since an edge inside a cluster would pull its outer end in.
  std::string edges_;
};

}  // namespace

absl::Status DotExporter::Export(const Module& module, Sink& sink) const {
  DotWriter(sink).WriteModule(module);
  return absl::OkStatus();
}

}  // namespace inlet
