#include "frontend/tensorflow/read/locate.h"

#include <algorithm>
#include <filesystem>
#include <set>
#include <system_error>

#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "frontend/tensorflow/read/text_proto.h"
#include "ir/status.h"
#include "proto/checkpoint.pb.h"
#include "re2/re2.h"
#include "support/mapped_file.h"
#include "support/model_folder.h"

namespace inlet {
namespace {

namespace fs = std::filesystem;

constexpr char kStateFile[] = "checkpoint";
constexpr char kTrainingGraph[] = "graph.pbtxt";

fs::file_status StatusOf(const fs::path& path) {
  std::error_code ignored;
  return fs::status(path, ignored);
}

bool IsFile(const fs::path& path) { return fs::is_regular_file(StatusOf(path)); }
bool IsFolder(const fs::path& path) { return fs::is_directory(StatusOf(path)); }

// Sorted.
std::set<std::string> Names(const fs::path& folder) {
  std::set<std::string> names;
  std::error_code error;
  for (fs::directory_iterator entry(folder.empty() ? "." : folder, error);
       !error && entry != fs::directory_iterator(); entry.increment(error)) {
    names.insert(entry->path().filename());
  }
  return names;
}

// `path` without the ending that one of a checkpoint's files has.
std::string CheckpointPrefix(const std::string& path) {
  static const LazyRE2 kEnding = {R"((?s)(.+?)(?:\.index|\.meta|(?:\.data)?-[\d?]{5}-of-\d{5}))",
                                  RE2::Latin1};
  std::string prefix;
  return RE2::FullMatch(path, *kEnding, &prefix) ? prefix : path;
}

std::optional<CheckpointFiles> AtPrefix(const std::string& prefix) {
  if (IsFile(prefix + ".index")) return CheckpointFiles{prefix};
  if (IsFile(prefix)) return CheckpointFiles{prefix, {prefix}};
  CheckpointFiles files{prefix};
  const fs::path path(prefix);
  const std::string stem = path.filename();
  for (const std::string& name : Names(path.parent_path())) {
    if (name == stem || CheckpointPrefix(name) != stem || name.ends_with(".meta")) continue;
    // Shards of V2 without their index: opening it will say so.
    if (name[stem.size()] == '.') return CheckpointFiles{prefix};
    files.v1_tables.push_back(path.parent_path() / name);
  }
  if (files.v1_tables.empty()) return std::nullopt;
  return files;
}

// The path that the folder's state file gives for the latest checkpoint; empty if there is none.
std::string StatedLatest(const fs::path& folder) {
  const auto file = MappedFile::Open(folder / kStateFile);
  proto::CheckpointState state;
  if (!file.ok() || !ParseTextProto((*file)->bytes(), kStateFile, state).ok()) return "";
  return state.model_checkpoint_path();
}

// The stated path is often from another machine, and could lead anywhere. So the longest ending of
// it that exists in the folder counts: "/old/run/best/model" is "best/model", or else "model".
std::optional<CheckpointFiles> FindStated(const fs::path& folder, std::string_view stated) {
  constexpr int kMostParts = 16;
  const std::vector<std::string_view> parts =
      absl::StrSplit(stated, absl::ByAnyChar("/\\"), absl::SkipEmpty());
  std::optional<CheckpointFiles> found;
  fs::path ending;
  for (int i = 1; i <= std::min<int64_t>(std::ssize(parts), kMostParts); ++i) {
    const std::string_view part = parts[parts.size() - i];
    if (part == ".." || absl::StrContains(part, '\0')) break;
    if (part == ".") continue;
    ending = ending.empty() ? fs::path(CheckpointPrefix(std::string(part))) : part / ending;
    if (std::optional<CheckpointFiles> files = AtPrefix(folder / ending)) found = std::move(files);
  }
  return found;
}

std::vector<std::string> NamesEndingIn(const fs::path& folder, std::string_view ending) {
  std::vector<std::string> found;
  for (const std::string& name : Names(folder)) {
    if (name.ends_with(ending) && IsFile(folder / name)) found.push_back(name);
  }
  return found;
}

std::optional<CheckpointFiles> OnlyCheckpoint(const fs::path& folder) {
  const std::vector<std::string> indexes = NamesEndingIn(folder, ".index");
  if (indexes.size() == 1) return CheckpointFiles{CheckpointPrefix(folder / indexes[0])};
  // A V1 checkpoint has no index, but is named like its graph.
  const std::vector<std::string> graphs = NamesEndingIn(folder, ".meta");
  if (!indexes.empty() || graphs.size() != 1) return std::nullopt;
  return AtPrefix(CheckpointPrefix(folder / graphs[0]));
}

std::optional<CheckpointFiles> InFolder(const fs::path& folder) {
  const std::string stated = StatedLatest(folder);
  std::optional<CheckpointFiles> found = FindStated(folder, stated);
  if (!found) found = OnlyCheckpoint(folder);
  if (found && IsFile(folder / kStateFile) &&
      RealPath(found->prefix) != RealPath(folder / stated)) {
    const std::string named =
        stated.empty() ? "no checkpoint" : Quoted(stated) + ", which is not in its folder";
    found->remark = absl::StrCat(Printable((folder / kStateFile).native()), " names ", named,
                                 "; using ", Printable(found->prefix));
  }
  return found;
}

CheckpointFiles SavedModelCheckpoint(const fs::path& folder) {
  const std::string prefix = folder / "variables" / "variables";
  return AtPrefix(prefix).value_or(CheckpointFiles{.prefix = prefix, .is_missing = true});
}

std::optional<std::string> SavedModelFile(const fs::path& folder) {
  for (const char* name : {"saved_model.pb", "saved_model.pbtxt"}) {
    if (IsFile(folder / name)) return folder / name;
  }
  return std::nullopt;
}

std::optional<std::string> NewestVersion(const fs::path& folder) {
  std::optional<std::string> newest;
  int64_t highest = -1;
  for (const std::string& name : Names(folder)) {
    int64_t version = 0;
    if (!absl::SimpleAtoi(name, &version) || version <= highest) continue;
    if (std::optional<std::string> file = SavedModelFile(folder / name)) {
      newest = std::move(file);
      highest = version;
    }
  }
  return newest;
}

absl::StatusOr<ModelLocation> LocateInFolder(const fs::path& folder) {
  if (auto file = SavedModelFile(folder)) return ModelLocation{*std::move(file)};
  if (auto file = NewestVersion(folder)) return ModelLocation{*std::move(file)};
  const std::optional<CheckpointFiles> checkpoint = InFolder(folder);
  if (checkpoint && IsFile(checkpoint->prefix + ".meta")) {
    return ModelLocation{checkpoint->prefix + ".meta", checkpoint};
  }
  if (IsFile(folder / kTrainingGraph)) return ModelLocation{folder / kTrainingGraph, checkpoint};
  for (std::string_view ending : {".meta", ".pb", ".pbtxt"}) {
    const std::vector<std::string> names = NamesEndingIn(folder, ending);
    if (names.size() == 1) return ModelLocation{folder / names[0], checkpoint};
    INLET_REQUIRE(names.empty(), Printable(folder.native()), " holds several models; name one of ",
                  Printable(absl::StrJoin(names, ", ")));
  }
  return absl::NotFoundError(
      absl::StrCat(Printable(folder.native()),
                   checkpoint ? " holds a checkpoint but no graph; export the model as a SavedModel"
                              : " holds no model: no saved_model.pb, numbered version, .meta or "
                                ".pb file. For another format, name the file itself"));
}

absl::StatusOr<CheckpointFiles> NamedCheckpoint(const std::string& path) {
  std::optional<CheckpointFiles> found;
  if (IsFile(path + ".index")) {
    found = CheckpointFiles{path};
  } else if (IsFolder(path)) {
    found = SavedModelFile(path) ? SavedModelCheckpoint(path) : InFolder(path);
  } else {
    if (fs::path(path).filename() == kStateFile) found = InFolder(fs::path(path).parent_path());
    if (!found) found = AtPrefix(CheckpointPrefix(path));
  }
  if (found) return *std::move(found);
  return absl::NotFoundError(
      absl::StrCat(Printable(path),
                   ": no such checkpoint; name its prefix, such as model.ckpt-100, or one of "
                   "its files"));
}

std::optional<CheckpointFiles> OwnCheckpoint(const std::string& file, Container container) {
  const fs::path folder = fs::path(file).parent_path();
  if (container == Container::kSavedModel) return SavedModelCheckpoint(folder);
  if (fs::path(file).filename() == kTrainingGraph) return InFolder(folder);
  if (!file.ends_with(".meta") || fs::path(file).filename() == ".meta") return std::nullopt;
  const std::string prefix = CheckpointPrefix(file);
  if (std::optional<CheckpointFiles> own = AtPrefix(prefix)) return own;
  // A graph that is written once, as model.meta, goes with model-100, model-200 and so on.
  std::optional<CheckpointFiles> latest = InFolder(folder);
  const std::string stem = fs::path(prefix).filename();
  const std::string name = latest ? fs::path(latest->prefix).filename() : "";
  if (name != stem && !name.starts_with(stem + "-")) return std::nullopt;
  if (latest->remark.empty()) {
    latest->remark = absl::StrCat("there is no checkpoint ", Printable(prefix), "; using ",
                                  Printable(latest->prefix));
  }
  return latest;
}

}  // namespace

absl::StatusOr<ModelLocation> LocateModel(const std::string& path) {
  if (IsFolder(path)) return LocateInFolder(path);
  if (fs::path(path).filename() == kStateFile &&
      !StatedLatest(fs::path(path).parent_path()).empty()) {
    return LocateInFolder(fs::path(path).parent_path());
  }
  const std::string prefix = CheckpointPrefix(path);
  if ((prefix != path || !IsFile(path)) && IsFile(prefix + ".meta")) {
    return ModelLocation{prefix + ".meta"};
  }
  // A checkpoint's index, rather than its prefix, can be recognized in the error.
  return ModelLocation{!IsFile(path) && IsFile(path + ".index") ? path + ".index" : path};
}

absl::StatusOr<std::optional<CheckpointFiles>> LocateCheckpoint(const std::string& named,
                                                                const ModelLocation& model,
                                                                Container container) {
  if (!named.empty()) return NamedCheckpoint(named);
  if (model.checkpoint || model.file.empty()) return model.checkpoint;
  return OwnCheckpoint(model.file, container);
}

}  // namespace inlet
