#ifndef INLET_IR_TEXT_SIDE_FILE_H_
#define INLET_IR_TEXT_SIDE_FILE_H_

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/status/statusor.h"
#include "ir/module.h"
#include "ir/text/parser.h"
#include "ir/text/printer.h"
#include "support/mapped_file.h"

// The file beside a text that holds its large tensors.
namespace inlet::text {

// What ties a text to the content of its side file.
struct Fingerprint {
  uint64_t size = 0;
  uint32_t crc32c = 0;
};

// Whether the tensor has too many elements for the text itself. Strings always stay in the text.
bool IsLarge(const Tensor& tensor);
std::vector<const Tensor*> LargeTensors(const Module& module);

// A side file that has been written. Tensors that share their storage are in it once.
class WrittenSideFile {
 public:
  WrittenSideFile(const Module& module, const ByteWriter& out);

  const Fingerprint& fingerprint() const { return fingerprint_; }
  // `tensor` is one of the module's LargeTensors.
  uint64_t OffsetOf(const Tensor& tensor) const { return offsets_.at(StorageOf(tensor)); }

 private:
  using Storage = std::pair<const void*, size_t>;
  static Storage StorageOf(const Tensor& tensor) {
    return {tensor.bytes().data(), tensor.bytes().size()};
  }

  Fingerprint fingerprint_;
  absl::flat_hash_map<Storage, uint64_t> offsets_;
};

// Maps the file that a text names, if it is the one that the text was written with. A text of
// version 1 has no fingerprint.
absl::StatusOr<std::shared_ptr<const MappedFile>> OpenSideFile(
    const std::string& name, const std::optional<Fingerprint>& fingerprint,
    const ParseOptions& options);

}  // namespace inlet::text

#endif  // INLET_IR_TEXT_SIDE_FILE_H_
