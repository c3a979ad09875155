#include "frontend/tensorflow/read/model.h"

#include <set>

#include "absl/strings/str_join.h"
#include "ir/status.h"
#include "support/suggest.h"

namespace inlet {

absl::StatusOr<int> ChooseMetaGraph(const ModelFile& file, const std::vector<std::string>& tags) {
  using Tags = std::set<std::string>;
  const int count = static_cast<int>(file.meta_graphs().size());
  if (tags.empty() && count == 1) return 0;
  INLET_REQUIRE(file.content().container != Container::kGraphDef,
                "a GraphDef has no tags; leave out --tags");
  const Tags wanted = tags.empty() ? Tags{"serve"} : Tags(tags.begin(), tags.end());
  std::vector<std::string> choices;
  std::vector<int> serving;
  for (int i = 0; i < count; ++i) {
    const auto& stated = file.meta_graphs()[i]->meta_info_def().tags();
    const Tags own(stated.begin(), stated.end());
    if (own == wanted) return i;
    if (own.contains("serve")) serving.push_back(i);
    choices.push_back(absl::StrJoin(stated, ","));
  }
  if (tags.empty() && serving.size() == 1) return serving[0];
  const std::string asked = absl::StrJoin(wanted, ",");
  return Invalid("no graph has the tags ", Quoted(asked), "; choose with --tags from '",
                 Printable(absl::StrJoin(choices, "', '")), "'", DidYouMean(asked, choices));
}

absl::StatusOr<std::unique_ptr<Model>> Model::Open(std::unique_ptr<ModelFile> file,
                                                   int meta_graph) {
  INLET_RETURN_IF_ERROR(file->SelectGraph(meta_graph));
  INLET_ASSIGN_OR_RETURN(NodeGraph nodes, NodeGraph::Of(file->graph()));
  return std::unique_ptr<Model>(new Model(std::move(file), meta_graph, std::move(nodes)));
}

}  // namespace inlet
