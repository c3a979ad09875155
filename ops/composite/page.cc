// Prints docs/composites.md.

#include <iostream>

#include "absl/strings/str_replace.h"
#include "ops/composite/composite.h"

namespace {

constexpr std::string_view kPreface = R"(# Composites

A [`composite`](core.md#composite) is a node with a name and a body of [core operators](core.md). It
means what its body computes, so a back end may always expand it. A back end that has something
better for a name lists that name in its `Target`, and `Legalize` expands the others.

This page says what inlet's own names promise. A node counts as one of these only if its operands,
its attributes and its body are what the definition gives. `node.As<composite::Gelu>()`, `Legalize`,
the passes and the exporters all check this, and treat any other node of that name as just its body.
A composite of your own may have any name that is not on this page; a prefix, as in `acme.mish`,
keeps it clear of later ones.

Signatures are written as for core operators. The definitions are in `ops/composite/`, where
[you can add one](adding-an-operator.md#adding-a-composite), and `./bazelw run //ops/composite:page`
prints this page from them.

)";

}  // namespace

int main() {
  const auto all = inlet::composite::AllDefinitions();
  std::cout << kPreface;
  for (const auto* each : all) std::cout << "[" << each->name << "](#" << each->name << ")\n";
  for (const auto* each : all) {
    std::cout << "\n## " << each->name << "\n\n`" << each->name << "(" << each->operands << ") -> ("
              << each->results << ")";
    if (!each->attributes.empty()) std::cout << " {" << each->attributes.ToString() << "}";
    std::cout << "`\n\n" << absl::StrReplaceAll(each->doc, {{"\n(C", "\n- (C"}}) << "\n";
  }
}
