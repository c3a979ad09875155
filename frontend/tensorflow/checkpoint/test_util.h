#ifndef INLET_FRONTEND_TENSORFLOW_CHECKPOINT_TEST_UTIL_H_
#define INLET_FRONTEND_TENSORFLOW_CHECKPOINT_TEST_UTIL_H_

#include <map>

#include "absl/strings/str_join.h"
#include "frontend/tensorflow/checkpoint/slice.h"
#include "frontend/test_util.h"
#include "leveldb/env.h"
#include "leveldb/table_builder.h"
#include "proto/saved_model.pb.h"
#include "support/checksum.h"

// Writes checkpoints and graphs with savers, for what no file of testdata/saved_models shows.
namespace inlet {

namespace fs = std::filesystem;

// A float tensor, or a slice of one.
struct Stored {
  std::string key;
  Ints shape;
  std::vector<float> values;
  std::string slice;  // A TensorSliceProto in text format.
};

inline void WriteTable(const fs::path& path, const std::map<std::string, std::string>& entries) {
  WriteFile(path, "");
  leveldb::WritableFile* file = nullptr;
  ASSERT_TRUE(leveldb::Env::Default()->NewWritableFile(path, &file).ok());
  const std::unique_ptr<leveldb::WritableFile> owner(file);
  leveldb::TableBuilder builder(leveldb::Options(), file);
  for (const auto& [key, value] : entries) builder.Add(key, value);
  ASSERT_TRUE(builder.Finish().ok() && file->Close().ok());
}

// Each tensor gets a shard of its own.
inline void WriteV2(const fs::path& prefix, const std::vector<Stored>& tensors) {
  std::map<std::string, proto::BundleEntryProto> entries;
  for (int shard = 0; const Stored& tensor : tensors) {
    const std::string_view bytes(reinterpret_cast<const char*>(tensor.values.data()),
                                 tensor.values.size() * sizeof(float));
    WriteFile(absl::StrCat(prefix.native(), ".data-0000", shard, "-of-0000", tensors.size()),
              absl::StrCat("-", bytes));
    proto::BundleEntryProto* entry = &entries[tensor.key];
    *entry->mutable_shape() = FromText<proto::TensorShapeProto>(DimsText(tensor.shape));
    entry->set_dtype(proto::DT_FLOAT);
    if (!tensor.slice.empty()) {
      const auto& slice = *entry->add_slices() = FromText<proto::TensorSliceProto>(tensor.slice);
      entry = &entries[SliceKey(tensor.key, slice)];
      entry->set_dtype(proto::DT_FLOAT);
    }
    entry->set_shard_id(shard++);
    entry->set_offset(1);
    entry->set_size(std::ssize(bytes));
    entry->set_crc32c(MaskChecksum(absl::ComputeCrc32c(bytes)));
  }
  proto::BundleHeaderProto header;
  header.set_num_shards(static_cast<int>(tensors.size()));
  std::map<std::string, std::string> table = {{"", header.SerializeAsString()}};
  for (const auto& [key, entry] : entries) table[key] = entry.SerializeAsString();
  WriteTable(prefix.native() + ".index", table);
}

inline void WriteV1(const fs::path& path, const Stored& tensor) {
  const auto header = FromText<proto::SavedTensorSlices>(
      absl::StrCat("meta { tensor { name: '", tensor.key, "' type: DT_FLOAT shape { ",
                   DimsText(tensor.shape), "} slice { ", tensor.slice, " } } }"));
  const auto data = FromText<proto::SavedTensorSlices>(
      absl::StrCat("data { data { float_val: [", absl::StrJoin(tensor.values, ","), "] } }"));
  WriteTable(path,
             {{"", header.SerializeAsString()},
              {SliceKey(tensor.key, header.meta().tensor(0).slice(0)), data.SerializeAsString()}});
}

// One string, or a list of two.
inline std::string Strings(std::string_view name, std::string_view values,
                           std::string_view field = "node") {
  const char* shape = values.starts_with('[') ? "tensor_shape { dim { size: 2 } }" : "";
  return NodeText(name, "Const", {},
                  AttrText("dtype", "type: DT_STRING") +
                      AttrText("value", absl::StrCat("tensor { dtype: DT_STRING ", shape,
                                                     " string_val: ", values, " }")),
                  field);
}

// TensorFlow 1: "y" is the variable "w", which the saver restores from the key "stored".
inline std::string Graph(const Ints& shape = {2}, const std::string& slice = "") {
  return SourceText("w", "VariableV2", shape) + FloatOpText("y", "Identity", {"w"}) +
         Strings("save/file", "'model'") + Strings("save/keys", "['other', 'stored']") +
         Strings("save/slices", "['', '" + slice + "']") +
         NodeText("save/read", "RestoreV2", {"save/file", "save/keys", "save/slices"},
                  AttrText("dtypes", "list { type: [DT_FLOAT, DT_FLOAT] }")) +
         FloatOpText("save/Assign", "Assign", {"w", "save/read:1"}) +
         NodeText("save/restore_all", "NoOp", {"^save/Assign"});
}

inline std::string WriteMetaGraph(const fs::path& path, const std::string& graph = Graph()) {
  const std::string text =
      "graph_def { " + graph + "} saver_def { restore_op_name: 'save/restore_all' }";
  return WriteFile(path, FromText<proto::MetaGraphDef>(text).SerializeAsString());
}

inline std::string Y(const fs::path& model, const fs::path& checkpoint = {}) {
  return ResultOf(Frontend().Load(model.native(), {.outputs = {{"y"}}, .checkpoint = checkpoint}));
}

inline Tensor OneAndTwo() { return Tensor::FromDoubles(DType::kFloat32, {2}, {1, 2}); }

// Options that append each note to `notes`.
inline LoadOptions Noting(std::string& notes) {
  return {.note = [&notes](std::string_view note) { absl::StrAppend(&notes, note, "\n"); }};
}

}  // namespace inlet

#endif  // INLET_FRONTEND_TENSORFLOW_CHECKPOINT_TEST_UTIL_H_
