#include <filesystem>
#include <list>
#include <system_error>

#include "ir/evaluator.h"
#include "ir/status.h"
#include "support/compare.h"
#include "support/elements.h"
#include "support/npy.h"
#include "tools/cli/commands.h"
#include "tools/cli/display.h"
#include "tools/cli/feeds.h"
#include "tools/json/strings.h"

namespace inlet::cli {
namespace {

constexpr int64_t kElementsShown = 6;

std::string ResultPath(const std::string& folder, size_t index, bool is_json) {
  return std::filesystem::path(folder) / absl::StrCat(index, is_json ? ".json" : ".npy");
}

// Empty if the folder has no file for that result. If it has both kinds, the likely one counts.
std::string FindResult(const std::string& folder, size_t index, bool likely_json = false) {
  for (const bool is_json : {likely_json, !likely_json}) {
    std::error_code error;
    std::string path = ResultPath(folder, index, is_json);
    if (std::filesystem::exists(path, error)) return path;
  }
  return "";
}

// Without --inputs, feeds tell what the file cannot: an input's rank, or a tensor to cut at.
absl::StatusOr<const Module*> LoadFor(const std::vector<Feed>& feeds, Session& session) {
  INLET_ASSIGN_OR_RETURN(ModelSignature selection, SelectionOf(session.options));
  absl::StatusOr<const Module*> module = session.Load(selection);
  absl::Status refusal = module.ok() ? FeedDTypes(**module, feeds).status() : module.status();
  if (refusal.ok() || feeds.empty() || !selection.inputs.empty()) return module;

  for (const Feed& feed : feeds) {
    const Shape& shape = feed.value.shape();
    selection.inputs.push_back({feed.name, std::vector<DimSpec>(shape.begin(), shape.end())});
  }
  module = session.Load(selection);
  if (!module.ok()) return refusal;
  return module;
}

absl::StatusOr<std::vector<Tensor>> ReadExpected(const std::string& folder, const Module& module) {
  const size_t count = module.outputs().size();
  std::vector<Tensor> expected;
  if (folder.empty()) return expected;
  for (size_t i = 0; i < count; ++i) {
    const bool is_json = module.outputs()[i].dtype() == DType::kString;
    const std::string found = FindResult(folder, i, is_json);
    INLET_ASSIGN_OR_RETURN(expected.emplace_back(),
                           ReadTensorFile(found.empty() ? ResultPath(folder, i, is_json) : found));
  }
  INLET_REQUIRE(FindResult(folder, count).empty(), Quoted(folder),
                " holds more results than the model's ", Count(count, "output"));
  return expected;
}

// No file changes unless all could be written.
absl::Status WriteResults(const std::vector<Tensor>& results, Session& session) {
  const std::string& folder = session.options.out;
  std::error_code error;
  std::filesystem::create_directories(folder, error);
  if (error) return absl::ErrnoToStatus(error.value(), "cannot make the folder " + Quoted(folder));
  std::list<OutputFile> files;
  std::vector<OutputFile*> written;
  for (size_t i = 0; i < results.size(); ++i) {
    const bool is_json = results[i].dtype() == DType::kString;
    INLET_ASSIGN_OR_RETURN(OutputFile file, OutputFile::Replace(ResultPath(folder, i, is_json)));
    file.Write(is_json ? json::FormatStrings(results[i]) : NpyHeader(results[i]));
    if (!is_json) file.Write(results[i].bytes());
    INLET_RETURN_IF_ERROR(file.Close());
    written.push_back(&files.emplace_back(std::move(file)));
  }
  INLET_RETURN_IF_ERROR(OutputFile::CommitTogether(written));
  if (const std::string next = FindResult(folder, results.size()); !next.empty()) {
    session.console.Note(Quoted(next) + " is left over from something else");
  }
  return absl::OkStatus();
}

absl::Status PrintResults(const Module& module, const std::vector<Tensor>& results,
                          const std::vector<Tensor>& expected, Session& session) {
  int64_t differing = 0;
  INLET_RETURN_IF_ERROR(session.Emit("", [&](OutputFile& out, Painter paint) {
    std::vector<Row> rows;
    for (size_t i = 0; i < results.size(); ++i) {
      rows.push_back({Printable(module.output_names()[i]), Type::Of(results[i]).ToString()});
      if (expected.empty()) {
        rows.back().push_back(ElementsText(results[i], kElementsShown));
        continue;
      }
      const bool is_16_bit = ByteSize(RealPart(expected[i].dtype())) == 2;
      const double tolerance = session.options.tolerance * (is_16_bit ? 10 : 1);
      const auto [matches, text] =
          Compare(results[i], WithAxesOf(Type::Of(results[i]), expected[i]), tolerance);
      differing += !matches;
      rows.back().push_back(absl::StrCat(
          matches ? paint(Colour::kGreen, "matches") : paint(Colour::kRed, "differs"), ": ", text));
    }
    Report(out, paint).Table("", rows);
    return absl::OkStatus();
  }));
  INLET_REQUIRE(differing == 0, differing, " of ", Count(results.size(), "result"),
                " did not match ", Quoted(session.options.expect));
  return absl::OkStatus();
}

}  // namespace

absl::Status RunCommand(Session& session) {
  const Options& options = session.options;
  INLET_ASSIGN_OR_RETURN(const std::vector<Feed> feeds, ReadFeeds(options.feeds));
  INLET_ASSIGN_OR_RETURN(const Module* module, LoadFor(feeds, session));
  INLET_ASSIGN_OR_RETURN(const std::vector<Tensor> expected, ReadExpected(options.expect, *module));

  // Someone who feeds some inputs has more likely forgotten the others than wants them random.
  const std::optional<uint64_t> seed = feeds.empty() ? options.seed.value_or(0) : options.seed;
  Evaluator evaluator(*module, seed.value_or(0));
  INLET_ASSIGN_OR_RETURN(BoundFeeds bound, BindFeeds(*module, feeds, seed, evaluator));
  if (!bound.unfed.empty()) {
    INLET_REQUIRE(
        seed, "no value for ", bound.unfed,
        "; add --feeds=NAME=FILE.npy (FILE.json for strings), or --seed=N for random values");
    session.console.Note(absl::StrCat("using random values (--seed=", *seed, ") for ", bound.unfed,
                                      "; --feeds gives real ones, and --inputs other sizes"));
  }
  std::vector<Tensor> results;
  INLET_RETURN_IF_ERROR(session.Stage("evaluate", [&] {
    INLET_ASSIGN_OR_RETURN(results, evaluator.Run(std::move(bound.inputs)));
    return absl::OkStatus();
  }));
  if (!options.out.empty()) {
    INLET_RETURN_IF_ERROR(session.Stage("write", [&] { return WriteResults(results, session); }));
  }
  return PrintResults(*module, results, expected, session);
}

}  // namespace inlet::cli
