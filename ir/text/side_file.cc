#include "ir/text/side_file.h"

#include <filesystem>
#include <system_error>

#include "ir/status.h"
#include "support/checksum.h"
#include "support/model_folder.h"

namespace inlet::text {
namespace {

namespace fs = std::filesystem;

constexpr int64_t kMaxInlineElements = 64;
constexpr uint64_t kAlignment = 64;
// Ends a side file of version 2, so that a text of version 1 notices if one replaces its own.
constexpr std::string_view kTrailer = "inlet weights 2\n";

// Beside the text, or else beside the file that the text is a link to.
fs::path Locate(const std::string& name, const fs::path& text) {
  std::error_code error;
  fs::path beside = fs::path(text).replace_filename(name);
  if (fs::exists(beside, error) || !fs::is_symlink(text, error)) return beside;
  return RealPath(text).replace_filename(name);
}

// With no checksum to tell weights from other files in the folder, the name must do so. That holds
// for a link's target too, except in a store that the text links into, whose names are hashes.
absl::Status CheckNamedLikeWeights(const fs::path& path, const fs::path& text) {
  const fs::path real = RealPath(path);
  const fs::path real_folder = RealPath(text).parent_path();
  std::error_code error;
  const bool is_in_store = fs::is_symlink(text, error) && real.parent_path() == real_folder &&
                           real_folder != RealPath(text.parent_path());
  const fs::path& named = is_in_store || path.extension() != ".weights" ? path : real;
  INLET_REQUIRE(
      named.extension() == ".weights", "will not read ", Quoted(named.native()),
      " as weights: unless a checksum is verified, a side file's name must end in .weights");
  return absl::OkStatus();
}

absl::StatusOr<bool> BelongsToText(const MappedFile& file,
                                   const std::optional<Fingerprint>& fingerprint, bool verify) {
  if (!fingerprint) return !file.bytes().ends_with(kTrailer);
  if (file.bytes().size() != fingerprint->size) return false;
  if (!verify) return true;
  const FileRange whole = {.size = std::ssize(file.bytes())};
  INLET_ASSIGN_OR_RETURN(const auto sums, ChecksumRanges(file, {whole}, nullptr));
  return static_cast<uint32_t>(sums.front()) == fingerprint->crc32c;
}

}  // namespace

bool IsLarge(const Tensor& tensor) {
  return IsNumeric(tensor.dtype()) && !tensor.is_splat() && tensor.size() > kMaxInlineElements;
}

std::vector<const Tensor*> LargeTensors(const Module& module) {
  std::vector<const Tensor*> tensors;
  for (const Variable& variable : module.variables()) {
    if (variable.stored && IsLarge(*variable.stored)) tensors.push_back(&*variable.stored);
  }
  module.main().Walk([&](const Node& node) {
    for (const auto& [name, value] : node.attrs().entries()) {
      if (value.kind() == Attribute::Kind::kTensor && IsLarge(value.tensor())) {
        tensors.push_back(&value.tensor());
      }
    }
  });
  return tensors;
}

WrittenSideFile::WrittenSideFile(const Module& module, const ByteWriter& out) {
  absl::crc32c_t crc{0};
  const auto write = [&](std::string_view bytes) {
    out(bytes);
    crc = ExtendChecksum(crc, bytes);
    fingerprint_.size += bytes.size();
  };
  for (const Tensor* tensor : LargeTensors(module)) {
    if (offsets_.contains(StorageOf(*tensor))) continue;
    write(std::string((kAlignment - fingerprint_.size % kAlignment) % kAlignment, '\0'));
    offsets_[StorageOf(*tensor)] = fingerprint_.size;
    write(tensor->bytes());
  }
  write(kTrailer);
  fingerprint_.crc32c = static_cast<uint32_t>(crc);
}

absl::StatusOr<std::shared_ptr<const MappedFile>> OpenSideFile(
    const std::string& name, const std::optional<Fingerprint>& fingerprint,
    const ParseOptions& options) {
  INLET_REQUIRE(name.find_first_of(std::string_view("/\0", 2)) == std::string::npos,
                "the side file must be a plain file name, not ", Quoted(name));
  INLET_REQUIRE(options.folder, "the text has the side file ", Quoted(name),
                ", so it must be read from its path");
  const fs::path text = fs::path(*options.folder) / options.file_name;
  const fs::path path = Locate(name, text);
  const bool verify = fingerprint && options.verify_checksum;
  INLET_ASSIGN_OR_RETURN(std::shared_ptr<const MappedFile> file,
                         verify ? MappedFile::Open(path) : OpenModelFile(text, path));
  if (!verify) INLET_RETURN_IF_ERROR(CheckNamedLikeWeights(path, text));
  INLET_ASSIGN_OR_RETURN(const bool belongs, BelongsToText(*file, fingerprint, verify));
  if (belongs) return file;
  return absl::DataLossError(
      absl::StrCat("the side file ", Quoted(path.native()),
                   fingerprint ? " fails its checksum" : " is newer than the text",
                   ": it is damaged, or another export has replaced it; restore it, or export this "
                   "model again"));
}

}  // namespace inlet::text
