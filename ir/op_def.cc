#include "ir/op_def.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/str_join.h"
#include "absl/strings/strip.h"
#include "ir/attribute.h"
#include "ir/status.h"

namespace inlet {
namespace {

struct Declaration {
  std::string_view name;
  std::string_view kind;
  bool optional;
  bool variadic;
};

// Removes the first entry from one of OpDef's lists.
Declaration TakeDeclaration(std::string_view& list) {
  const std::string_view entry = list.substr(0, list.find(','));
  list.remove_prefix(std::min(entry.size() + 1, list.size()));
  const size_t colon = entry.find(':');
  Declaration declared = {.name = absl::StripAsciiWhitespace(entry.substr(0, colon))};
  if (colon != std::string_view::npos) {
    declared.kind = absl::StripAsciiWhitespace(entry.substr(colon + 1));
  }
  declared.optional = absl::ConsumeSuffix(&declared.name, "?");
  declared.variadic = absl::ConsumeSuffix(&declared.name, "...");
  return declared;
}

absl::Status CheckCount(std::string_view list, int count, std::string_view what) {
  int required = 0;
  int allowed = 0;
  for (std::string_view rest = list; !rest.empty();) {
    const Declaration declared = TakeDeclaration(rest);
    required += declared.optional || declared.variadic ? 0 : 1;
    allowed += declared.variadic ? count : 1;
  }
  INLET_REQUIRE(count >= required && count <= allowed, "takes the ", what, " (", list,
                "), but has ", count);
  return absl::OkStatus();
}

}  // namespace

std::string OpDef::FullName() const {
  return dialect == "core" ? std::string(name) : absl::StrCat(dialect, ".", name);
}

std::vector<std::string_view> DeclaredNames(std::string_view list) {
  std::vector<std::string_view> names;
  while (!list.empty()) names.push_back(TakeDeclaration(list).name);
  return names;
}

absl::Status CheckSchema(const OpDef& op, int operands, const Attributes& attributes, int regions) {
  INLET_RETURN_IF_ERROR(CheckCount(op.operands, operands, "operands"));
  INLET_RETURN_IF_ERROR(CheckCount(op.regions, regions, "regions"));
  size_t found = 0;
  for (std::string_view rest = op.attributes; !rest.empty();) {
    const Declaration declared = TakeDeclaration(rest);
    const Attribute* attribute = attributes.Find(declared.name);
    INLET_REQUIRE(attribute != nullptr || declared.optional, "lacks the attribute ",
                  Quoted(declared.name));
    if (attribute == nullptr) continue;
    INLET_REQUIRE(KindName(attribute->kind()) == declared.kind, "attribute ", Quoted(declared.name),
                  " must be of kind ", declared.kind, ", not ", KindName(attribute->kind()));
    ++found;
  }
  if (found == attributes.entries().size() || op.Has(kOpenAttributes)) return absl::OkStatus();
  const std::vector<std::string_view> names = DeclaredNames(op.attributes);
  for (const NamedAttribute& entry : attributes.entries()) {
    INLET_REQUIRE(std::ranges::count(names, entry.name) > 0, "has no attribute ",
                  Quoted(entry.name), "; it takes (", absl::StrJoin(names, ", "), ")");
  }
  return Invalid("has an attribute twice");
}

}  // namespace inlet
