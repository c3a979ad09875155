#include "frontend/inspect.h"

#include <algorithm>

#include "absl/strings/str_join.h"
#include "ir/status.h"
#include "tools/cli/commands.h"
#include "tools/cli/display.h"
#include "tools/cli/hints.h"
#include "tools/cli/json.h"

namespace inlet::cli {
namespace {

// What keeps a large model on one screen. JSON has everything.
constexpr size_t kMostSignatures = 2;
constexpr size_t kMostTensors = 6;
constexpr size_t kMostVariables = 4;
constexpr size_t kMostOperatorLines = 4;

std::string TypeText(const Inspection::TensorInfo& tensor) {
  const std::string_view dtype = tensor.dtype == DType::kUnknown ? "" : DTypeName(tensor.dtype);
  if (!tensor.shape) return absl::StrCat(dtype, dtype.empty() ? "" : "[*]");
  const auto append = [](std::string* text, int64_t size) {
    absl::StrAppend(text, size < 0 ? "?" : absl::StrCat(size));
  };
  return absl::StrCat(dtype, "[", absl::StrJoin(*tensor.shape, ", ", append), "]");
}

std::vector<Row> Rows(const std::vector<Inspection::TensorInfo>& tensors) {
  std::vector<Row> rows;
  for (const auto& tensor : tensors) rows.push_back({Printable(tensor.name), TypeText(tensor)});
  return rows;
}

std::string SignatureName(const Inspection::Signature& signature) {
  if (signature.tags.empty()) return Printable(signature.key);
  return Printable(
      absl::StrCat(signature.key, " (tags: ", absl::StrJoin(signature.tags, ","), ")"));
}

void AddSignatureRows(std::string_view side, const std::vector<Inspection::TensorInfo>& tensors,
                      std::vector<Row>& rows) {
  const size_t shown = tensors.size() > kMostTensors ? kMostTensors - 1 : tensors.size();
  for (const auto& tensor : absl::MakeSpan(tensors).first(shown)) {
    rows.push_back(
        {std::string(side), Printable(tensor.key), TypeText(tensor), Printable(tensor.name)});
  }
  if (shown == tensors.size()) return;
  rows.push_back({std::string(side), absl::StrCat("and ", tensors.size() - shown, " more")});
}

void WriteSignatures(std::vector<Inspection::Signature> signatures, std::string_view wanted,
                     Report& report) {
  std::ranges::stable_partition(signatures, [&](const auto& each) { return each.key == wanted; });
  std::vector<std::string> others;
  for (size_t i = 0; i < signatures.size(); ++i) {
    std::vector<Row> rows;
    AddSignatureRows("input", signatures[i].inputs, rows);
    AddSignatureRows("output", signatures[i].outputs, rows);
    if (i < kMostSignatures && !rows.empty()) {
      report.Table("Signature " + SignatureName(signatures[i]), rows);
    } else {
      others.push_back(SignatureName(signatures[i]));
    }
  }
  report.List("Other signatures", others, kMostOperatorLines);
}

void WriteOperators(const std::vector<Inspection::Operator>& operators, Report& report) {
  std::vector<std::string> supported;
  std::vector<Row> missing;
  std::vector<std::string> harmless;
  for (const Inspection::Operator& op : operators) {
    std::string count = absl::StrCat(Printable(op.name), " ", op.count);
    if (!op.supported && op.needed) {
      missing.push_back({std::move(count), "such as " + Quoted(op.example)});
    } else {
      (op.supported ? supported : harmless).push_back(std::move(count));
    }
  }
  report.List("Operators", supported, kMostOperatorLines);
  report.Table("Unsupported operators that the outputs need", missing, kMostTensors);
  report.List("Unsupported operators that the outputs do not need", harmless, 2);
}

void WriteText(const Inspection& found, const Options& options, Report& report) {
  std::vector<std::string> facts = {absl::StrCat(found.is_text ? "text " : "", found.container)};
  if (!found.producer_version.empty()) {
    facts.push_back(Printable(absl::StrCat(found.producer, " ", found.producer_version)));
  }
  facts.push_back(Count(found.node_count, "node"));
  if (found.function_count > 0) facts.push_back(Count(found.function_count, "function"));
  facts.push_back(ByteCount(found.constant_bytes) + " of constants");
  if (!found.checkpoint.empty()) facts.push_back("checkpoint " + Printable(found.checkpoint));
  report.List(Printable(found.file), facts);

  WriteSignatures(found.signatures,
                  options.signature.empty() ? "serving_default" : options.signature, report);
  report.Table("Candidate inputs", Rows(found.inputs), kMostTensors);
  report.Table("Candidate outputs", Rows(found.outputs), kMostTensors);
  report.Table(absl::StrCat("Variables (", found.variables.size(), ", ",
                            ByteCount(found.variable_bytes), ")"),
               Rows(found.variables), kMostVariables);
  WriteOperators(found.operators, report);

  std::vector<Row> notes;
  for (const Diagnostic& note : found.notes) notes.push_back({Printable(WithFlags(note))});
  report.Table("Notes", notes, kMostTensors);
  const auto append = [](std::string* text, const std::string& word) { *text += ShellWord(word); };
  report.Table("To import it",
               {{absl::StrJoin(SuggestedCommand(options.model, found), " ", append)}});
}

}  // namespace

absl::Status InspectCommand(Session& session) {
  const Options& options = session.options;
  INLET_ASSIGN_OR_RETURN(const ModelSignature selection, SelectionOf(session.options));
  INLET_ASSIGN_OR_RETURN(const Inspection found, session.Inspect(selection));
  return session.Emit(options.out, [&](OutputFile& out, Painter paint) {
    if (options.emit == "json") {
      WriteJson(found, options.model, out);
    } else {
      Report report(out, paint);
      WriteText(found, options, report);
    }
    return absl::OkStatus();
  });
}

}  // namespace inlet::cli
