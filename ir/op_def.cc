#include "ir/op_def.h"

#include <algorithm>

#include "absl/log/check.h"
#include "absl/strings/ascii.h"
#include "absl/strings/str_join.h"
#include "absl/strings/strip.h"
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

absl::InlinedVector<AttributeDef, 8> AttributeDefs::List() const {
  absl::InlinedVector<AttributeDef, 8> list(of_view_.begin(), of_view_.end());
  for (std::string_view rest = text_; !rest.empty();) {
    const Declaration declared = TakeDeclaration(rest);
    const std::optional<Attribute::Kind> kind = ParseKind(declared.kind);
    CHECK(kind.has_value()) << "attribute " << declared.name << " is declared with no known kind";
    list.push_back({declared.name, *kind, declared.optional});
  }
  return list;
}

std::string AttributeDefs::ToString() const {
  return absl::StrJoin(List(), ", ", [](std::string* out, const AttributeDef& attribute) {
    absl::StrAppend(out, attribute.name, attribute.optional ? "?: " : ": ",
                    KindName(attribute.kind));
  });
}

const Attribute& OpDef::Read(const Attributes& stated, std::string_view attribute) const {
  if (const Attribute* found = stated.Find(attribute)) return *found;
  for (const AttributeDef& declared : attributes.List()) {
    if (declared.optional && declared.name == attribute) return Attribute::Empty(declared.kind);
  }
  return stated[attribute];  // Reports the misread.
}

std::string OpDef::FullName() const {
  return dialect == "core" ? std::string(name) : absl::StrCat(dialect, ".", name);
}

std::vector<std::string_view> DeclaredNames(std::string_view list) {
  std::vector<std::string_view> names;
  while (!list.empty()) names.push_back(TakeDeclaration(list).name);
  return names;
}

absl::Status CheckAttributes(const OpDef& op, const Attributes& attributes) {
  const auto declared = op.attributes.List();
  size_t found = 0;
  for (const auto& [name, kind, optional, choices] : declared) {
    const Attribute* attribute = attributes.Find(name);
    INLET_REQUIRE(attribute != nullptr || optional, "lacks the attribute ", Quoted(name));
    if (attribute == nullptr) continue;
    INLET_REQUIRE(attribute->kind() == kind, "attribute ", Quoted(name), " must be of kind ",
                  KindName(kind), ", not ", KindName(attribute->kind()));
    INLET_REQUIRE(choices.empty() || std::ranges::count(choices, attribute->s()) > 0, "attribute ",
                  Quoted(name), " must be one of ", absl::StrJoin(choices, ", "), ", not ",
                  Quoted(attribute->s()));
    ++found;
  }
  if (found == attributes.entries().size() || op.Has(kOpenAttributes)) return absl::OkStatus();
  std::vector<std::string_view> names;
  for (const AttributeDef& attribute : declared) names.push_back(attribute.name);
  for (const NamedAttribute& entry : attributes.entries()) {
    INLET_REQUIRE(std::ranges::count(names, entry.name) > 0, "has no attribute ",
                  Quoted(entry.name), "; it takes (", absl::StrJoin(names, ", "), ")");
  }
  return Invalid("has an attribute twice");
}

absl::Status CheckSchema(const OpDef& op, int operands, const Attributes& attributes, int regions) {
  INLET_RETURN_IF_ERROR(CheckCount(op.operands, operands, "operands"));
  INLET_RETURN_IF_ERROR(CheckCount(op.regions, regions, "regions"));
  return CheckAttributes(op, attributes);
}

}  // namespace inlet
