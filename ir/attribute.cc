#include "ir/attribute.h"

#include <algorithm>
#include <bit>
#include <iterator>
#include <utility>

#include "absl/hash/hash.h"

namespace inlet {
namespace {

// In the order of Attribute::Kind.
constexpr std::string_view kKindNames[] = {
    "bool",   "int",       "float",       "string",       "type",       "shape",
    "tensor", "list(int)", "list(float)", "list(string)", "list(type)", "list(shape)",
};

template <typename T, typename Storage>
const T& GetOrEmpty(const Storage& storage) {
  if (const T* value = std::get_if<T>(&storage)) return *value;
  static const T* const empty = new T();
  return *empty;
}

uint64_t Bits(double value) { return std::bit_cast<uint64_t>(value); }

template <typename T>
bool Same(const T& a, const T& b) {
  return a == b;
}
bool Same(double a, double b) { return Bits(a) == Bits(b); }
bool Same(const std::vector<double>& a, const std::vector<double>& b) {
  return std::ranges::equal(a, b, {}, Bits, Bits);
}

template <typename T>
size_t HashValue(const T& value) {
  return absl::HashOf(value);
}

// Samples elements, so that a splat hashes like its dense equal. It reads only the start, since
// every page of a mapping that is touched becomes resident.
size_t HashValue(const Tensor& tensor) {
  constexpr int64_t kSamples = 64;
  const size_t width = ByteSize(tensor.dtype());
  size_t hash = absl::HashOf(tensor.dtype(), tensor.shape());
  for (int64_t i = 0; i < std::min(tensor.size(), kSamples); ++i) {
    hash = absl::HashOf(hash, tensor.bytes().substr(tensor.is_splat() ? 0 : i * width, width));
  }
  return hash;
}

}  // namespace

Attribute::Attribute(bool value) : storage_(value) {}
Attribute::Attribute(int value) : storage_(int64_t{value}) {}
Attribute::Attribute(int64_t value) : storage_(value) {}
Attribute::Attribute(double value) : storage_(value) {}
Attribute::Attribute(const char* value) : storage_(std::string(value)) {}
Attribute::Attribute(std::string_view value) : storage_(std::string(value)) {}
Attribute::Attribute(std::string value) : storage_(std::move(value)) {}
Attribute::Attribute(DType value) : storage_(value) {}
Attribute::Attribute(PartialShape value) : storage_(std::move(value)) {}
Attribute::Attribute(Tensor value) : storage_(std::move(value)) {}
Attribute::Attribute(Ints value) : storage_(std::move(value)) {}
Attribute::Attribute(std::vector<double> value) : storage_(std::move(value)) {}
Attribute::Attribute(std::vector<std::string> value) : storage_(std::move(value)) {}
Attribute::Attribute(std::vector<DType> value) : storage_(std::move(value)) {}
Attribute::Attribute(std::vector<PartialShape> value) : storage_(std::move(value)) {}

Attribute::Attribute(const Attribute& other) = default;
Attribute::Attribute(Attribute&& other) noexcept = default;
Attribute& Attribute::operator=(const Attribute& other) = default;
Attribute& Attribute::operator=(Attribute&& other) noexcept = default;
Attribute::~Attribute() = default;

bool Attribute::b() const { return GetOrEmpty<bool>(storage_); }
int64_t Attribute::i() const { return GetOrEmpty<int64_t>(storage_); }
double Attribute::f() const { return GetOrEmpty<double>(storage_); }
const std::string& Attribute::s() const { return GetOrEmpty<std::string>(storage_); }
DType Attribute::dtype() const { return GetOrEmpty<DType>(storage_); }
const PartialShape& Attribute::shape() const { return GetOrEmpty<PartialShape>(storage_); }
const Tensor& Attribute::tensor() const { return GetOrEmpty<Tensor>(storage_); }
const Ints& Attribute::ints() const { return GetOrEmpty<Ints>(storage_); }
const std::vector<double>& Attribute::floats() const {
  return GetOrEmpty<std::vector<double>>(storage_);
}
const std::vector<std::string>& Attribute::strings() const {
  return GetOrEmpty<std::vector<std::string>>(storage_);
}
const std::vector<DType>& Attribute::dtypes() const {
  return GetOrEmpty<std::vector<DType>>(storage_);
}
const std::vector<PartialShape>& Attribute::shapes() const {
  return GetOrEmpty<std::vector<PartialShape>>(storage_);
}

bool operator==(const Attribute& a, const Attribute& b) {
  return a.kind() == b.kind() &&
         std::visit(
             [&]<typename T>(const T& value) { return Same(value, std::get<T>(b.storage_)); },
             a.storage_);
}

size_t Attribute::Hash() const {
  return std::visit([](const auto& value) { return HashValue(value); }, storage_);
}

std::string_view KindName(Attribute::Kind kind) { return kKindNames[static_cast<int>(kind)]; }

std::optional<Attribute::Kind> ParseKind(std::string_view name) {
  const auto* found = std::ranges::find(kKindNames, name);
  if (found == std::end(kKindNames)) return std::nullopt;
  return static_cast<Attribute::Kind>(found - kKindNames);
}

Attributes::Attributes(std::initializer_list<NamedAttribute> entries)
    : Attributes(std::vector<NamedAttribute>(entries)) {}

Attributes::Attributes(std::vector<NamedAttribute> entries) {
  if (!entries.empty())
    entries_ = std::make_shared<std::vector<NamedAttribute>>(std::move(entries));
}

const Attribute* Attributes::Find(std::string_view name) const {
  for (const NamedAttribute& entry : entries()) {
    if (entry.name == name) return &entry.value;
  }
  return nullptr;
}

const Attribute& Attributes::operator[](std::string_view name) const {
  if (const Attribute* found = Find(name)) return *found;
  static const Attribute* const missing = new Attribute(false);
  return *missing;
}

void Attributes::Set(std::string_view name, Attribute value) {
  if (entries_.use_count() != 1) {
    entries_ = std::make_shared<std::vector<NamedAttribute>>(entries().begin(), entries().end());
  }
  const auto found = std::ranges::find(*entries_, name, &NamedAttribute::name);
  if (found != entries_->end()) {
    found->value = std::move(value);
  } else {
    entries_->push_back({std::string(name), std::move(value)});
  }
}

void Attributes::Erase(std::string_view name) {
  if (!Has(name)) return;
  std::vector<NamedAttribute> kept;
  for (const NamedAttribute& entry : entries()) {
    if (entry.name != name) kept.push_back(entry);
  }
  *this = Attributes(std::move(kept));
}

bool operator==(const Attributes& a, const Attributes& b) {
  if (a.entries_ == b.entries_) return true;
  return a.entries().size() == b.entries().size() &&
         std::ranges::all_of(a.entries(), [&](const NamedAttribute& entry) {
           const Attribute* other = b.Find(entry.name);
           return other != nullptr && *other == entry.value;
         });
}

size_t Attributes::Hash() const {
  size_t hash = 0;
  for (const NamedAttribute& entry : entries())
    hash += absl::HashOf(entry.name, entry.value.Hash());
  return hash;
}

}  // namespace inlet
