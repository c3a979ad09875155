#ifndef INLET_FRONTEND_TENSORFLOW_READ_MODEL_FILE_H_
#define INLET_FRONTEND_TENSORFLOW_READ_MODEL_FILE_H_

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/status/statusor.h"
#include "frontend/tensorflow/read/sniff.h"
#include "frontend/tensorflow/read/wire.h"
#include "google/protobuf/arena.h"
#include "proto/saved_model.pb.h"

namespace inlet {

// The collections that name the operation which TensorFlow runs once it has loaded a SavedModel.
inline constexpr std::string_view kInitCollections[] = {"saved_model_main_op", "legacy_init_op"};
inline constexpr std::string_view kVariablesCollection = "variables";

// The messages in a model's file. Of a binary one, graphs and functions stay bytes until needed.
class ModelFile {
 public:
  // Errors start with `name`.
  static absl::StatusOr<std::unique_ptr<ModelFile>> Parse(SharedBytes bytes, Format format,
                                                          std::string_view name);
  // `graph` must outlive the result.
  static std::unique_ptr<ModelFile> Borrow(const proto::GraphDef& graph);

  const Content& content() const { return content_; }
  // On a text's unknown fields; usually empty.
  const std::string& remark() const { return remark_; }
  // At least one; a GraphDef's is empty. Their graph_def and object_graph_def are not to be read.
  // The entries of a signature are plain tensors: see ListPlainTensors.
  const std::vector<proto::MetaGraphDef*>& meta_graphs() const { return meta_graphs_; }

  // Makes the graph of that MetaGraph the one that the rest refers to. Call it once.
  absl::Status SelectGraph(int meta_graph);
  const proto::GraphDef& graph() const { return *graph_; }
  const std::vector<std::string_view>& function_names() const { return function_names_; }
  // Null if there is none.
  absl::StatusOr<const proto::FunctionDef*> FindFunction(std::string_view name);
  // Empty unless TensorFlow 2 wrote the file.
  absl::StatusOr<const proto::SavedObjectGraph*> Objects();
  // Also appends the nodes that it needs to the graph.
  void AddSignature(std::string_view key, const proto::SignatureDef& signature,
                    const proto::GraphDef& nodes);

 private:
  struct Function {
    std::string_view bytes;
    const proto::FunctionDef* parsed = nullptr;
    absl::Status fault;
  };

  // The large parts of a binary MetaGraph. A field that occurs twice is merged.
  struct Unparsed {
    std::vector<std::string_view> graph;
    std::vector<std::string_view> objects;
  };

  ModelFile();

  template <typename Message>
  Message& New() {
    return *google::protobuf::Arena::Create<Message>(&arena_);
  }
  absl::Status ParseText(std::string_view name);
  absl::Status ParseBinary();
  absl::Status AddBinaryMetaGraph(std::string_view bytes);
  absl::Status MergeBinaryGraph(std::string_view bytes, proto::GraphDef& graph);
  void AddFunction(std::string_view name, Function function);

  SharedBytes bytes_;
  Content content_;
  std::string remark_;
  google::protobuf::Arena arena_;
  std::vector<proto::MetaGraphDef*> meta_graphs_;
  std::vector<Unparsed> unparsed_;  // For each MetaGraph.
  int selected_ = 0;
  const proto::GraphDef* graph_ = nullptr;
  std::vector<std::string_view> function_names_;
  absl::flat_hash_map<std::string_view, Function> functions_;
};

}  // namespace inlet

#endif  // INLET_FRONTEND_TENSORFLOW_READ_MODEL_FILE_H_
