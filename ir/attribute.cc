#include "ir/attribute.h"

#include <algorithm>
#include <bit>
#include <iterator>
#include <utility>

#include "absl/hash/hash.h"
#include "absl/log/check.h"
#include "absl/strings/str_join.h"
#include "ir/status.h"

namespace inlet {
namespace {

// In the order of Attribute::Kind.
constexpr std::string_view kKindNames[] = {
    "bool",   "int",       "float",       "string",       "type",       "shape",
    "tensor", "list(int)", "list(float)", "list(string)", "list(type)", "list(shape)",
};

// Where the innermost CatchMisreads of this thread keeps its first misread.
constinit thread_local absl::Status* caught_misread = nullptr;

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
    hash =
        absl::HashOf(hash, tensor.dtype() == DType::kString
                               ? tensor.StringAt(i)
                               : tensor.bytes().substr(tensor.is_splat() ? 0 : i * width, width));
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

const Attribute& Attribute::Empty(Kind kind) {
  using std::vector;
  // In the order of Kind.
  static const auto* const empty = new vector<Attribute>{false,
                                                         0,
                                                         0.0,
                                                         "",
                                                         DType::kUnknown,
                                                         PartialShape(),
                                                         Tensor(),
                                                         Ints(),
                                                         vector<double>(),
                                                         vector<std::string>(),
                                                         vector<DType>(),
                                                         vector<PartialShape>()};
  return (*empty)[static_cast<int>(kind)];
}

bool Attribute::is_empty_list() const { return kind() >= Kind::kInts && *this == Empty(kind()); }

template <typename T>
const T& Attribute::Get() const {
  if (const T* value = std::get_if<T>(&storage_)) return *value;
  constexpr Kind kWanted = KindOf<T>();
  if (kWanted < Kind::kInts || !is_empty_list()) {
    ReportMisread(
        absl::StrCat("an attribute of kind ", KindName(kind()), " is read as ", KindName(kWanted)));
  }
  return std::get<T>(Empty(kWanted).storage_);
}

template const bool& Attribute::Get() const;
template const int64_t& Attribute::Get() const;
template const double& Attribute::Get() const;
template const std::string& Attribute::Get() const;
template const DType& Attribute::Get() const;
template const PartialShape& Attribute::Get() const;
template const Tensor& Attribute::Get() const;
template const Ints& Attribute::Get() const;
template const std::vector<double>& Attribute::Get() const;
template const std::vector<std::string>& Attribute::Get() const;
template const std::vector<DType>& Attribute::Get() const;
template const std::vector<PartialShape>& Attribute::Get() const;

bool Attribute::b() const { return Get<bool>(); }
int64_t Attribute::i() const { return Get<int64_t>(); }
double Attribute::f() const { return Get<double>(); }
const std::string& Attribute::s() const { return Get<std::string>(); }
DType Attribute::dtype() const { return Get<DType>(); }
const PartialShape& Attribute::shape() const { return Get<PartialShape>(); }
const Tensor& Attribute::tensor() const { return Get<Tensor>(); }
const Ints& Attribute::ints() const { return Get<Ints>(); }
const std::vector<double>& Attribute::floats() const { return Get<std::vector<double>>(); }
const std::vector<std::string>& Attribute::strings() const {
  return Get<std::vector<std::string>>();
}
const std::vector<DType>& Attribute::dtypes() const { return Get<std::vector<DType>>(); }
const std::vector<PartialShape>& Attribute::shapes() const {
  return Get<std::vector<PartialShape>>();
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

void ReportMisread(const std::string& message) {
  CHECK(caught_misread != nullptr) << message;
  caught_misread->Update(absl::InvalidArgumentError(message));
}

absl::Status CatchMisreads(absl::FunctionRef<absl::Status()> read) {
  absl::Status misread;
  absl::Status* const outer = std::exchange(caught_misread, &misread);
  misread.Update(read());
  caught_misread = outer;
  return misread;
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
  const auto add_name = [](std::string* out, const NamedAttribute& entry) {
    *out += Printable(entry.name);
  };
  ReportMisread(absl::StrCat("there is no attribute ", Quoted(name), " among (",
                             absl::StrJoin(entries(), ", ", add_name), ")"));
  return Attribute::Empty(Attribute::Kind::kBool);
}

const Attribute& Attributes::OrEmpty(std::string_view name, Attribute::Kind kind) const {
  const Attribute* found = Find(name);
  return found != nullptr && found->kind() == kind ? *found : Attribute::Empty(kind);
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
