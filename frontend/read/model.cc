#include "frontend/read/model.h"

#include <set>

#include "absl/strings/str_join.h"
#include "frontend/decode.h"
#include "frontend/suggest.h"
#include "ir/status.h"

namespace inlet {
namespace {

using Tags = std::set<std::string>;

// Up to this version of the format, a Placeholder's empty shape means unknown.
constexpr int kLastWithoutScalarPlaceholders = 21;

}  // namespace

absl::StatusOr<int> ChooseMetaGraph(const ModelFile& file, const std::vector<std::string>& tags) {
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
  return std::unique_ptr<Model>(new Model(std::move(file), meta_graph));
}

const NodeIndex& Model::index() {
  if (!index_) index_.emplace(graph().node());
  return *index_;
}

PartialShape DeclaredShape(const proto::NodeDef& node, const proto::GraphDef& graph) {
  const proto::AttrValue& attribute = FindAttr(node, "shape");
  if (!attribute.has_shape()) return std::nullopt;
  const bool empty_is_unknown =
      node.op() == "Variable" ||
      (node.op() == "Placeholder" && graph.versions().producer() <= kLastWithoutScalarPlaceholders);
  if (empty_is_unknown && attribute.shape().dim().empty()) return std::nullopt;
  return DecodeShape(attribute.shape());
}

}  // namespace inlet
