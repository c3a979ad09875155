#include "frontend/tensorflow/read/model.h"

#include <algorithm>
#include <set>

#include "absl/strings/str_join.h"
#include "frontend/tensorflow/read/saved_function.h"
#include "frontend/tensorflow/read/signature_defs.h"
#include "ir/hint.h"
#include "ir/status.h"
#include "support/suggest.h"

namespace inlet {

absl::StatusOr<int> ChooseMetaGraph(const ModelFile& file, const std::vector<std::string>& tags) {
  using Tags = std::set<std::string>;
  const int count = static_cast<int>(file.meta_graphs().size());
  Tags wanted(tags.begin(), tags.end());
  const bool prefers_untagged = wanted.erase("") > 0;
  const bool is_default = wanted.empty();
  if (is_default && count == 1) return 0;
  INLET_REQUIRE(file.content().container != Container::kGraphDef,
                "a GraphDef has no tags; leave out ", Hint{Option::kTags});
  const auto untagged =
      std::ranges::find_if(file.meta_graphs(),
                           [](const auto* meta) { return meta->meta_info_def().tags().empty(); }) -
      file.meta_graphs().begin();
  if (is_default && prefers_untagged && untagged < count) return untagged;
  if (is_default) wanted = {"serve"};
  std::vector<std::string> choices;
  std::vector<int> serving;
  for (int i = 0; i < count; ++i) {
    const auto& stated = file.meta_graphs()[i]->meta_info_def().tags();
    const Tags own(stated.begin(), stated.end());
    if (own == wanted) return i;
    if (own.contains("serve")) serving.push_back(i);
    choices.push_back(absl::StrJoin(stated, ","));
  }
  if (is_default && serving.size() == 1) return serving[0];
  // A TensorFlow 1 Hub module keeps its graph for inference under no tags.
  if (is_default && serving.empty() && untagged < count) return untagged;
  const std::string asked = absl::StrJoin(wanted, ",");
  return Invalid("no graph has the tags ", Quoted(asked), "; choose with ", Hint{Option::kTags},
                 " from '", Printable(absl::StrJoin(choices, "', '")), "'",
                 DidYouMean(asked, choices));
}

absl::StatusOr<std::unique_ptr<Model>> Model::Open(std::unique_ptr<ModelFile> file, int meta_graph,
                                                   std::string_view signature) {
  INLET_RETURN_IF_ERROR(file->SelectGraph(meta_graph));
  const std::vector<const SignatureEntry*> signatures =
      Signatures(*file->meta_graphs()[meta_graph]);
  const bool is_exported =
      signature.empty() ? !signatures.empty()
                        : std::ranges::count(signatures, signature, &SignatureEntry::key) > 0;
  absl::Status function_status;
  if (!is_exported && file->content().container == Container::kSavedModel) {
    function_status = AddFunctionAsSignature(*file, signature.empty() ? kCallFunction : signature);
  }
  INLET_ASSIGN_OR_RETURN(NodeGraph nodes, NodeGraph::Of(file->graph()));
  return std::unique_ptr<Model>(
      new Model(std::move(file), meta_graph, std::move(nodes), function_status));
}

}  // namespace inlet
