// Checkpoints of both formats. The input is "1" or "2", a request's slice, a shard's bytes, and
// then keys and values in turn, all separated by "||". They are made into a table, since mutations
// would not get past its checksums. Any other input is taken for a table itself.

#include <unistd.h>

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <fstream>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "absl/log/check.h"
#include "absl/strings/str_split.h"
#include "frontend/tensorflow/checkpoint/checkpoint.h"
#include "leveldb/env.h"
#include "leveldb/table_builder.h"
#include "tests/fuzz/exercise.h"

namespace {

class StringFile : public leveldb::WritableFile {
 public:
  leveldb::Status Append(const leveldb::Slice& data) override {
    bytes.append(data.data(), data.size());
    return {};
  }
  leveldb::Status Close() override { return {}; }
  leveldb::Status Flush() override { return {}; }
  leveldb::Status Sync() override { return {}; }

  std::string bytes;
};

std::string MakeTable(const std::vector<std::string>& fields) {
  std::map<std::string, std::string> entries;
  for (size_t i = 3; i + 1 < fields.size(); i += 2) entries[fields[i]] = fields[i + 1];
  StringFile file;
  leveldb::TableBuilder builder(leveldb::Options(), &file);
  for (const auto& [key, value] : entries) builder.Add(key, value);
  CHECK(builder.Finish().ok());
  return file.bytes;
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  const std::string input(data, data + size);
  std::vector<std::string> fields = absl::StrSplit(input, "||");
  const bool is_structured = fields.size() > 3;
  fields.resize(std::max<size_t>(fields.size(), 3));
  const std::string prefix =
      std::filesystem::temp_directory_path() / absl::StrCat("inlet-fuzz-", getpid());
  const std::string table = prefix + ".index";
  const std::string shard = prefix + ".data-00000-of-00001";
  std::ofstream(table, std::ios::binary) << (is_structured ? MakeTable(fields) : input);
  std::ofstream(shard, std::ios::binary) << fields[2];

  inlet::CheckpointFiles files{prefix};
  if (fields[0] == "1") files.v1_tables = {table};
  if (auto checkpoint = inlet::Checkpoint::Open(files, inlet::kFuzzLimits); checkpoint.ok()) {
    for (const inlet::DType dtype : {inlet::DType::kFloat32, inlet::DType::kBool}) {
      const auto tensor = (*checkpoint)->Read({"v", "v", fields[1], dtype});
      if (tensor.ok() && tensor->size() > 0) tensor->DoubleAt(tensor->size() - 1);
    }
    (*checkpoint)->VerifyChecksums({}).IgnoreError();
  }
  std::filesystem::remove(table);
  std::filesystem::remove(shard);
  return 0;
}
