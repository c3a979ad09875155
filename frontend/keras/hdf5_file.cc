#include "frontend/keras/hdf5_file.h"

#include <algorithm>
#include <array>
#include <cstring>
#include <mutex>
#include <utility>

#include "frontend/keras/hdf5_heap.h"
#include "frontend/keras/hdf5_library.h"
#include "ir/status.h"

namespace inlet::keras {
namespace {

// The library may have been built without locks of its own, and some of its settings are global.
constinit std::mutex library_mutex;
// Of the one file that is open.
constinit const Bytes* open_bytes = nullptr;

const Hdf5Library& H5() { return *LoadHdf5Library(); }

// Owns an identifier, which is negative after a failure.
class Id {
 public:
  explicit Id(hid_t id = -1) : id_(id) {}
  Id(Id&& other) noexcept : id_(std::exchange(other.id_, -1)) {}
  Id& operator=(Id&& other) noexcept {
    std::swap(id_, other.id_);
    return *this;
  }
  ~Id() {
    if (ok()) H5().H5Idec_ref(id_);
  }

  bool ok() const { return id_ >= 0; }
  hid_t operator*() const { return id_; }

 private:
  hid_t id_;
};

// A driver, through which the library reads `open_bytes` and can read nothing else.
struct DriverFile : H5FD_t {
  haddr_t end = 0;
};

hid_t RegisterDriver() {
  H5FD_class_t driver{};
  driver.version = H5FD_CLASS_VERSION;
  driver.value = H5_VFD_RESERVED;  // The first that is free for private use.
  driver.name = "inlet";
  driver.maxaddr = haddr_t{1} << 62;
  driver.fc_degree = H5F_CLOSE_STRONG;
  driver.open = [](const char*, unsigned, hid_t, haddr_t) -> H5FD_t* { return new DriverFile(); };
  driver.close = [](H5FD_t* file) -> herr_t {
    delete static_cast<DriverFile*>(file);
    return 0;
  };
  driver.get_eoa = [](const H5FD_t* file, H5FD_mem_t) {
    return static_cast<const DriverFile*>(file)->end;
  };
  driver.set_eoa = [](H5FD_t* file, H5FD_mem_t, haddr_t end) -> herr_t {
    static_cast<DriverFile*>(file)->end = end;
    return 0;
  };
  driver.get_eof = [](const H5FD_t*, H5FD_mem_t) -> haddr_t { return open_bytes->size(); };
  driver.read = [](H5FD_t*, H5FD_mem_t, hid_t, haddr_t offset, size_t count, void* out) -> herr_t {
    if (open_bytes == nullptr || !open_bytes->Read(offset, count, out)) return -1;
    const bool is_heap =
        std::string_view(static_cast<char*>(out), count).starts_with(kHeapSignature);
    return !is_heap || HeapHasAnEnd(*open_bytes, offset) ? 0 : -1;
  };
  driver.write = [](H5FD_t*, H5FD_mem_t, hid_t, haddr_t, size_t, const void*) -> herr_t {
    return -1;
  };
  return H5().H5FDregister(&driver);
}

absl::Status Damaged(std::string_view path) {
  return absl::DataLossError(absl::StrCat("the HDF5 file is damaged at ", Quoted(path)));
}

absl::Status PointsOutside(std::string_view path) {
  return Invalid(Quoted(path), " is an external link or dataset, and inlet reads no other file ",
                 "that an HDF5 file names; load the model in Keras and save it again");
}

DType DTypeOf(hid_t type) {
  using enum DType;
  const size_t size = H5().H5Tget_size(type);
  const H5T_class_t kind = H5().H5Tget_class(type);
  if (kind == H5T_OPAQUE) return size == 2 ? kBFloat16 : kUnknown;  // As Keras 3 stores it.
  if (size > 1 && H5().H5Tget_order(type) != H5T_ORDER_LE) return kUnknown;
  if (kind == H5T_FLOAT) {
    if (size == 2) return H5().H5Tget_ebias(type) == 15 ? kFloat16 : kBFloat16;
    return size == 4 ? kFloat32 : size == 8 ? kFloat64 : kUnknown;
  }
  if (kind == H5T_ENUM && size == 1) return kUInt8;  // A bool, whose byte may be anything.
  if (kind != H5T_INTEGER) return kUnknown;
  const bool is_signed = H5().H5Tget_sign(type) == H5T_SGN_2;
  for (const DType dtype : {kInt8, kInt16, kInt32, kInt64, kUInt8, kUInt16, kUInt32, kUInt64}) {
    if (ByteSize(dtype) == static_cast<int>(size) && IsSigned(dtype) == is_signed) return dtype;
  }
  return kUnknown;
}

// Comes before any other question, since asking a virtual dataset for its shape opens its sources.
absl::Status CheckStorage(hid_t dataset, std::string_view path) {
  const Id properties(H5().H5Dget_create_plist(dataset));
  if (!properties.ok()) return Damaged(path);
  if (H5().H5Pget_layout(*properties) == H5D_VIRTUAL ||
      H5().H5Pget_external_count(*properties) != 0) {
    return PointsOutside(path);
  }
  for (int i = 0; i < H5().H5Pget_nfilters(*properties); ++i) {
    const H5Z_filter_t filter =
        H5().H5Pget_filter2(*properties, i, nullptr, nullptr, nullptr, 0, nullptr, nullptr);
    INLET_REQUIRE(filter == H5Z_FILTER_DEFLATE || filter == H5Z_FILTER_SHUFFLE ||
                      filter == H5Z_FILTER_FLETCHER32,
                  Quoted(path),
                  " is compressed by a filter other than gzip, which is not supported");
  }
  return absl::OkStatus();
}

// A string of variable length as an attribute holds it.
struct StoredString {
  uint32_t length;
  char place_in_heap[12];
};

// A type into which the library "converts" such a string by leaving it as it is.
hid_t RegisterStoredString(hid_t string_type) {
  const hid_t stored = H5().H5Tcreate(H5T_OPAQUE, sizeof(StoredString));
  const auto keep = [](hid_t from, hid_t to, H5T_cdata_t* call, size_t, size_t, size_t, void*,
                       void*, hid_t) -> herr_t {
    const bool applies =
        call->command != H5T_CONV_INIT || (H5().H5Tget_size(from) == sizeof(StoredString) &&
                                           H5().H5Tget_size(to) == sizeof(StoredString));
    return applies ? 0 : -1;
  };
  H5().H5Tregister(H5T_PERS_SOFT, "inlet", string_type, stored, keep);
  return stored;
}

// The library allocates the length that a string claims before it looks for the string.
bool StringsFit(hid_t attribute, hid_t type, size_t count, uint64_t file_size) {
  static const hid_t stored_type = RegisterStoredString(type);
  std::vector<StoredString> strings(count);
  if (H5().H5Aread(attribute, stored_type, strings.data()) < 0) return false;
  uint64_t total = 0;
  for (const StoredString& string : strings) total += string.length;
  return total <= file_size;
}

}  // namespace

class Hdf5File::Impl {
 public:
  Impl(const Bytes& bytes, const Limits& limits)
      : bytes_(bytes),
        limits_(limits),
        copy_budget_(static_cast<int64_t>(bytes.size()) * kMostInflation) {
    H5().H5Eget_auto2(H5E_DEFAULT, &printer_, &printer_data_);
    H5().H5Eset_auto2(H5E_DEFAULT, nullptr, nullptr);
    H5().H5PLget_loading_state(&plugins_);
    H5().H5PLset_loading_state(0);
    open_bytes = &bytes_;
  }

  ~Impl() {
    links_ = Id();
    file_ = Id();
    open_bytes = nullptr;
    H5().H5PLset_loading_state(plugins_);
    H5().H5Eset_auto2(H5E_DEFAULT, printer_, printer_data_);
  }

  absl::Status Open() {
    static const hid_t driver = RegisterDriver();
    const Id access(H5().H5Pcreate(*H5().H5P_CLS_FILE_ACCESS_ID_g));
    links_ = Id(H5().H5Pcreate(*H5().H5P_CLS_LINK_ACCESS_ID_g));
    const auto refuse = [](const char*, const char*, const char*, const char*, unsigned*, hid_t,
                           void* met) -> herr_t {
      *static_cast<bool*>(met) = true;
      return -1;
    };
    if (H5().H5Pset_driver(*access, driver, nullptr) < 0 ||
        H5().H5Pset_elink_cb(*links_, refuse, &met_external_link_) < 0) {
      return absl::InternalError("the HDF5 library refuses its settings");
    }
    constexpr unsigned kReadOnly = 0;  // H5F_ACC_RDONLY, whose macro would call the library.
    file_ = Id(H5().H5Fopen("model", kReadOnly, *access));
    if (!file_.ok()) return absl::DataLossError("the HDF5 file is damaged or cut short");
    const Id creation(H5().H5Fget_create_plist(*file_));
    size_t length_bytes = 0;
    H5().H5Pget_sizes(*creation, nullptr, &length_bytes);
    INLET_REQUIRE(length_bytes == 8,
                  "the HDF5 file is damaged, or Keras did not write it: its lengths have ",
                  length_bytes, " bytes");
    return absl::OkStatus();
  }

  absl::StatusOr<Id> Find(const std::string& path, H5I_type_t kind) {
    Id object(H5().H5Oopen(*file_, path.c_str(), *links_));
    if (met_external_link_) return PointsOutside(path);
    if (object.ok() && H5().H5Iget_type(*object) == kind) return object;
    return absl::NotFoundError(absl::StrCat(Quoted(path), " is missing from the file, or damaged"));
  }

  absl::StatusOr<Tensor> ReadTensor(const std::string& path) {
    INLET_ASSIGN_OR_RETURN(const Id dataset, Find(path, H5I_DATASET));
    INLET_RETURN_IF_ERROR(CheckStorage(*dataset, path));
    const Id type(H5().H5Dget_type(*dataset)), space(H5().H5Dget_space(*dataset));
    const DType dtype = DTypeOf(*type);
    INLET_REQUIRE(dtype != DType::kUnknown, Quoted(path), " does not hold little-endian numbers");
    std::array<hsize_t, H5S_MAX_RANK> sizes{};
    const int rank = H5().H5Sget_simple_extent_dims(*space, sizes.data(), nullptr);
    const Shape shape(sizes.begin(), sizes.begin() + std::max(rank, 0));
    const std::optional<int64_t> count = ElementCount(shape);
    if (rank < 0 || count != H5().H5Sget_simple_extent_npoints(*space)) return Damaged(path);
    const int64_t size = *count * ByteSize(dtype);

    if (const haddr_t offset = H5().H5Dget_offset(*dataset); offset != HADDR_UNDEF) {
      if (!bytes_.Holds(offset, size)) return Damaged(path);
      return Tensor::View(dtype, shape, bytes_.view().substr(offset, size), bytes_.owner());
    }
    copy_budget_ -= size;
    if (copy_budget_ < 0 || size > limits_.max_allocated_bytes) {
      return absl::ResourceExhaustedError(
          absl::StrCat(Quoted(path), " would unpack to ", size, " bytes, which is past the limit"));
    }
    INLET_ASSIGN_OR_RETURN(Tensor copy, Tensor::Allocate(dtype, shape));
    if (size > 0 &&
        H5().H5Dread(*dataset, *type, H5S_ALL, H5S_ALL, H5P_DEFAULT, copy.mutable_bytes()) < 0) {
      return Damaged(path);
    }
    return copy;
  }

  uint64_t file_size() const { return bytes_.size(); }

 private:
  const std::lock_guard<std::mutex> lock_{library_mutex};
  Bytes bytes_;
  Limits limits_;
  int64_t copy_budget_;
  H5E_auto2_t printer_ = nullptr;
  void* printer_data_ = nullptr;
  unsigned plugins_ = 0;
  bool met_external_link_ = false;
  Id file_, links_;
};

Hdf5File::Hdf5File(std::unique_ptr<Impl> impl) : impl_(std::move(impl)) {}
Hdf5File::~Hdf5File() = default;

absl::StatusOr<std::unique_ptr<Hdf5File>> Hdf5File::Open(const Bytes& bytes, const Limits& limits) {
  INLET_RETURN_IF_ERROR(LoadHdf5Library().status());
  auto impl = std::make_unique<Impl>(bytes, limits);
  INLET_RETURN_IF_ERROR(impl->Open());
  return std::unique_ptr<Hdf5File>(new Hdf5File(std::move(impl)));
}

absl::StatusOr<std::vector<std::string>> Hdf5File::ReadStrings(const std::string& path,
                                                               const std::string& attribute) {
  INLET_ASSIGN_OR_RETURN(const Id group, impl_->Find(path, H5I_GROUP));
  const Id id(H5().H5Aopen(*group, attribute.c_str(), H5P_DEFAULT));
  if (!id.ok()) return absl::NotFoundError(absl::StrCat(Quoted(path), " has no ", attribute));
  const Id type(H5().H5Aget_type(*id)), space(H5().H5Aget_space(*id));
  const hssize_t count = H5().H5Sget_simple_extent_npoints(*space);
  std::vector<std::string> strings;
  if (count == 0) return strings;  // NumPy gives an empty list the dtype float64.
  const size_t size = H5().H5Tget_size(*type);
  if (count < 0 || H5().H5Tget_class(*type) != H5T_STRING || size == 0 ||
      static_cast<uint64_t>(count) > impl_->file_size() / size) {
    return Damaged(attribute);
  }
  if (H5().H5Tis_variable_str(*type) > 0) {
    if (!StringsFit(*id, *type, count, impl_->file_size())) return Damaged(attribute);
    std::vector<char*> pointers(count);
    if (H5().H5Aread(*id, *type, pointers.data()) < 0) return Damaged(attribute);
    for (char* const pointer : pointers) {
      strings.emplace_back(pointer != nullptr ? pointer : "");
      H5().H5free_memory(pointer);
    }
    return strings;
  }
  std::string padded(count * size, '\0');
  if (H5().H5Aread(*id, *type, padded.data()) < 0) return Damaged(attribute);
  for (size_t at = 0; at < padded.size(); at += size) {
    strings.emplace_back(&padded[at], strnlen(&padded[at], size));
  }
  return strings;
}

absl::StatusOr<int64_t> Hdf5File::CountEntries(const std::string& path) {
  INLET_ASSIGN_OR_RETURN(const Id group, impl_->Find(path, H5I_GROUP));
  H5G_info_t info{};
  if (H5().H5Gget_info(*group, &info) < 0) return Damaged(path);
  return static_cast<int64_t>(info.nlinks);
}

absl::StatusOr<std::vector<std::string>> Hdf5File::ListDescendants(const std::string& path) {
  INLET_ASSIGN_OR_RETURN(const Id group, impl_->Find(path, H5I_GROUP));
  std::vector<std::string> paths;
  const auto add = [](hid_t, const char* name, const H5L_info2_t*, void* list) -> herr_t {
    constexpr size_t kLongestPath = 1000;  // The library recurses along it.
    return static_cast<std::vector<std::string>*>(list)->emplace_back(name).size() < kLongestPath
               ? 0
               : -1;
  };
  if (H5().H5Lvisit2(*group, H5_INDEX_NAME, H5_ITER_INC, add, &paths) < 0) return Damaged(path);
  return paths;
}

absl::StatusOr<Tensor> Hdf5File::ReadTensor(const std::string& path) {
  return impl_->ReadTensor(path);
}

}  // namespace inlet::keras
