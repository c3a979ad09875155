#include "tools/cli/options.h"

#include <algorithm>
#include <cmath>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_split.h"
#include "ir/status.h"
#include "support/suggest.h"

namespace inlet::cli {
namespace {

constexpr std::string_view kOverview =
    R"(inlet turns a saved TensorFlow model into a small, typed, verified graph.

  inlet inspect MODEL   Tell what a file holds, and how to import it
  inlet import  MODEL   Summarize it, or --emit=text|json|dot|onnx|stablehlo
  inlet run     MODEL   Compute its results, from and to .npy files
  inlet ops             List the supported operators
  inlet COMMAND --help  Show a command's flags
  inlet --version

MODEL is a SavedModel, a GraphDef, a .meta file, a training folder, a model of
Keras, TensorFlow Lite or TensorFlow.js, or inlet's text form. --inputs,
--outputs, --signature, --tags and --checkpoint select a part of it; what you
leave out is found from the file.

Examples:
  inlet inspect my_model/
  inlet import my_model/ --emit=onnx --out=model.onnx
  inlet import frozen.pb --inputs='x[batch,224,224,3]' --outputs=y --emit=text
  inlet run frozen.pb --feeds=x=image.npy --out=results

Exit status: 0, 1 if something is refused, 2 for a wrong command or flag.
)";

constexpr size_t kHelpWidth = 78;

struct CommandSpec {
  Command command;
  std::string_view name;
  std::string_view usage;
  std::string_view example;
};

constexpr CommandSpec kCommands[] = {
    {kImport, "import", "MODEL [FLAGS]", "my_model/ --emit=onnx --out=model.onnx"},
    {kRun, "run", "MODEL [FLAGS]", "frozen.pb --feeds=x=image.npy --out=results"},
    {kInspect, "inspect", "MODEL [FLAGS]", "my_model/"},
    {kOps, "ops", "[FLAGS]", "--level=core"},
};

using Setter = bool (*)(Options&, std::string_view value);

struct Flag {
  int commands;
  std::string_view name;
  // Empty for a switch. With bars, the only values allowed.
  std::string_view value;
  // Empty for those that are listed together at the end.
  std::string_view help;
  Setter set;
};

template <auto kField>
bool Text(Options& options, std::string_view value) {
  options.*kField = value;
  return true;
}

template <auto kField>
bool List(Options& options, std::string_view value) {
  std::string& list = options.*kField;
  absl::StrAppend(&list, list.empty() || value.empty() ? "" : ",", value);
  return true;
}

// An empty tag is kept, since it asks for the graph that has none.
bool AddTags(Options& options, std::string_view value) {
  for (std::string_view tag : absl::StrSplit(value, ',')) options.tags.emplace_back(tag);
  return true;
}

template <auto kField>
bool Switch(Options& options, std::string_view value) {
  return absl::SimpleAtob(value, &(options.*kField));
}

template <auto kField>
bool LoadSwitch(Options& options, std::string_view value) {
  return absl::SimpleAtob(value, &(options.load.*kField));
}

template <auto kField>
bool Limit(Options& options, std::string_view value) {
  auto& limit = options.load.limits.*kField;
  return absl::SimpleAtoi(value, &limit) && limit >= 0;
}

bool SetLevel(Options& options, std::string_view value) {
  options.level = value == "tf" ? Level::kTf : Level::kCore;
  options.lists_host = value == "host";
  return true;
}

bool SetLayout(Options& options, std::string_view value) {
  options.load.layout = value == "nchw" ? Layout::kNchw : Layout::kNhwc;
  return true;
}

bool SetPart(Options& options, std::string_view value) {
  options.load.part = value == "numeric" ? Part::kNumeric : Part::kHost;
  return true;
}

void AppendNames(std::string_view list, std::vector<std::string>& names) {
  for (const std::string_view name : absl::StrSplit(list, ',', absl::SkipWhitespace())) {
    names.emplace_back(absl::StripAsciiWhitespace(name));
  }
}

bool SetPasses(Options& options, std::string_view value) {
  AppendNames(value, options.load.passes ? *options.load.passes : options.load.passes.emplace());
  return true;
}

bool SetFormat(Options& options, std::string_view value) {
  options.load.format = value == "text" ? Format::kText : Format::kBinary;
  return true;
}

bool SetOpset(Options& options, std::string_view value) {
  options.has_onnx_flag = true;
  int& opset = options.onnx.target.opset;
  return absl::SimpleAtoi(value, &opset) && opset >= onnx::kOldestOpset &&
         opset <= onnx::kNewestOpset;
}

bool SetRuntime(Options& options, std::string_view value) {
  options.has_onnx_flag = true;
  options.onnx.target.runtime =
      value == "generic" ? onnx::Runtime::kGeneric : onnx::Runtime::kOnnxRuntime;
  return true;
}

template <auto kSide, auto kField>
bool OnnxPorts(Options& options, std::string_view value) {
  options.has_onnx_flag = true;
  AppendNames(value, options.onnx.*kSide.*kField);
  return true;
}
constexpr auto kOnnxInputs = &onnx::ExportOptions::inputs;
constexpr auto kOnnxOutputs = &onnx::ExportOptions::outputs;

bool SetSeed(Options& options, std::string_view value) {
  return absl::SimpleAtoi(value, &options.seed.emplace());
}

bool SetTolerance(Options& options, std::string_view value) {
  return absl::SimpleAtod(value, &options.tolerance) && std::isfinite(options.tolerance) &&
         options.tolerance >= 0;
}

constexpr int kLoad = kImport | kRun;

constexpr Flag kFlags[] = {
    {kImport, "emit", "summary|text|json|dot|onnx|stablehlo", "What to write",
     Text<&Options::emit>},
    {kInspect, "emit", "text|json", "What to write", Text<&Options::emit>},
    {kOps, "emit", "text|json|markdown", "What to write", Text<&Options::emit>},
    {kImport | kInspect | kOps, "out", "FILE", "Where, if not to standard output",
     Text<&Options::out>},
    {kImport, "level", "core|tf", "Canonical operators, or TensorFlow's", SetLevel},
    {kOps, "level", "tf|core|host", "TensorFlow's operators, or inlet's", SetLevel},
    {kOps, "format", "keras|tflite", "Those of another format", Text<&Options::operator_format>},
    {kRun, "feeds", "NAME=FILE.npy,...", "Values of inputs and parameters", List<&Options::feeds>},
    {kRun, "seed", "N", "Random values for what is not fed", SetSeed},
    {kRun, "out", "FOLDER", "Write results as 0.npy, 1.npy, ...", Text<&Options::out>},
    {kRun, "expect", "FOLDER", "Compare results with those files", Text<&Options::expect>},
    {kLoad, "inputs", "'x[batch,?,3],y[]=int32'", "Tensors to cut at, and their types",
     List<&Options::inputs>},
    {kLoad, "outputs", "a:0,b:1", "Tensors to compute", List<&Options::outputs>},
    {kLoad, "set", "NAME=VALUE,...", "Pin tensors to constants", List<&Options::pinned>},
    {kLoad | kInspect, "signature", "KEY", "One of the model's signatures",
     Text<&Options::signature>},
    {kLoad | kInspect, "tags", "TAG,...", "A SavedModel's graph", AddTags},
    {kLoad | kInspect, "checkpoint", "PREFIX", "Values of variables", Text<&Options::checkpoint>},
    {kLoad, "keep-variables", "", "Leave variables as named parameters",
     LoadSwitch<&LoadOptions::keep_variables>},
    {kImport, "keep-unsupported", "", "Import unknown operators as opaque calls",
     LoadSwitch<&LoadOptions::keep_unsupported>},
    {kLoad, "optimize", "", "Fold batch norm, recognize composites",
     LoadSwitch<&LoadOptions::optimize>},
    {kLoad, "part", "numeric|host", "The network alone, or the work before it", SetPart},
    {kLoad, "layout", "nchw|nhwc", "Move the graph to one layout", SetLayout},
    {kImport, "require-static", "", "Refuse unknown sizes", Switch<&Options::require_static>},
    {kLoad, "timings", "", "", Switch<&Options::timings>},
    {kLoad, "verbose", "", "(-v) Log the graph around each pass", Switch<&Options::verbose>},
    {kImport, "opset", "13..21", "", SetOpset},
    {kImport, "runtime", "onnxruntime|generic", "", SetRuntime},
    {kImport, "inputs-as-nchw", "a,b", "", OnnxPorts<kOnnxInputs, &onnx::PortOptions::as_nchw>},
    {kImport, "outputs-as-nchw", "a,b", "", OnnxPorts<kOnnxOutputs, &onnx::PortOptions::as_nchw>},
    {kImport, "rename-inputs", "a,b", "", OnnxPorts<kOnnxInputs, &onnx::PortOptions::names>},
    {kImport, "rename-outputs", "a,b", "", OnnxPorts<kOnnxOutputs, &onnx::PortOptions::names>},
    {kRun, "keep-unsupported", "", "", LoadSwitch<&LoadOptions::keep_unsupported>},
    {kRun, "require-static", "", "", Switch<&Options::require_static>},
    {kRun, "tolerance", "X", "", SetTolerance},
    {kLoad | kInspect, "format", "binary|text", "", SetFormat},
    {kLoad, "dequantize", "", "", LoadSwitch<&LoadOptions::dequantize>},
    {kLoad, "passes", "NAME,...", "", SetPasses},
    {kLoad, "max-nodes", "N", "", Limit<&Limits::max_nodes>},
    {kLoad, "max-depth", "N", "", Limit<&Limits::max_depth>},
    {kLoad, "max-rank", "N", "", Limit<&Limits::max_rank>},
    {kLoad, "max-expression-size", "N", "", Limit<&Limits::max_expression_size>},
    {kLoad, "max-folded-bytes", "N", "", Limit<&Limits::max_folded_bytes>},
    {kLoad, "max-total-folded-bytes", "N", "", Limit<&Limits::max_total_folded_bytes>},
    {kLoad, "max-folded-trips", "N", "", Limit<&Limits::max_folded_trips>},
    {kLoad, "max-allocated-bytes", "N", "", Limit<&Limits::max_allocated_bytes>},
    {kLoad, "max-trips", "N", "", Limit<&Limits::max_trips>},
};

const CommandSpec& SpecOf(Command command) {
  return *std::ranges::find(kCommands, command, &CommandSpec::command);
}

std::string Spelling(const Flag& flag) {
  return absl::StrCat("--", flag.name, flag.value.empty() ? "" : "=", flag.value);
}

absl::StatusOr<Command> FindCommand(std::string_view name) {
  Suggester suggester(name);
  for (const CommandSpec& spec : kCommands) {
    if (spec.name == name) return spec.command;
    suggester.Consider(spec.name);
  }
  return Invalid("unknown command ", Quoted(name), suggester.Hint());
}

absl::StatusOr<const Flag*> FindFlag(Command command, std::string_view word) {
  Suggester suggester(word);
  suggester.Consider("--help");
  suggester.Consider("--version");
  for (const Flag& flag : kFlags) {
    if ((flag.commands & command) == 0) continue;
    const std::string spelling = absl::StrCat("--", flag.name);
    if (word == spelling) return &flag;
    suggester.Consider(spelling);
  }
  if (command == kNoCommand) {
    return Invalid("unknown flag ", Quoted(word), " before the command", suggester.Hint());
  }
  return Invalid("unknown flag ", Quoted(word), " for 'inlet ", SpecOf(command).name, "'",
                 suggester.Hint());
}

absl::Status SetFlag(const Flag& flag, std::string_view value, Options& options) {
  const std::vector<std::string_view> choices = absl::StrSplit(flag.value, '|');
  INLET_REQUIRE(choices.size() == 1 || std::ranges::count(choices, value) != 0, "expected ",
                Spelling(flag), ", not ", Quoted(value), DidYouMean(value, choices));
  INLET_REQUIRE(flag.set(options, value), "expected ", Spelling(flag), ", not ", Quoted(value));
  return absl::OkStatus();
}

// Takes the flag at the front of `words`, and its value if that is the next word.
absl::Status TakeFlag(absl::Span<const std::string>& words, Options& options) {
  const std::string_view word = words.front() == "-v" ? "--verbose" : words.front().c_str();
  words.remove_prefix(1);
  const size_t equals = word.find('=');
  INLET_ASSIGN_OR_RETURN(const Flag* flag, FindFlag(options.command, word.substr(0, equals)));
  if (equals != word.npos) return SetFlag(*flag, word.substr(equals + 1), options);
  if (flag->value.empty()) return SetFlag(*flag, "true", options);
  INLET_REQUIRE(!words.empty() && !words.front().starts_with("--"), word,
                " needs a value: ", Spelling(*flag));
  const std::string_view value = words.front();
  words.remove_prefix(1);
  return SetFlag(*flag, value, options);
}

absl::Status TakeArgument(const std::string& word, Options& options) {
  if (options.command == kNoCommand) {
    INLET_ASSIGN_OR_RETURN(options.command, FindCommand(word));
  } else {
    INLET_REQUIRE(options.command != kOps && options.model.empty(), "unexpected argument ",
                  Quoted(word));
    options.model = word;
  }
  return absl::OkStatus();
}

absl::Status CheckCombination(const Options& options) {
  INLET_REQUIRE(options.command != kNoCommand, "name a command: inspect, import, run or ops");
  INLET_REQUIRE(options.command == kOps || !options.model.empty(), "name a model: inlet ",
                SpecOf(options.command).name, " MODEL");
  INLET_REQUIRE(options.operator_format.empty() || !options.level,
                "only TensorFlow's operators have levels; leave out --level or --format");
  const bool onnx = options.emit == "onnx";
  INLET_REQUIRE(!onnx || !options.out.empty(), "--emit=onnx needs --out=FILE");
  INLET_REQUIRE(onnx || !options.has_onnx_flag,
                "--opset, --runtime and the flags that transpose or rename need --emit=onnx");
  INLET_REQUIRE(
      options.command != kImport || !options.emit.empty() || !options.out.ends_with(".onnx"),
      "--out names an ONNX file; add --emit=onnx");
  INLET_REQUIRE(
      options.command != kImport || !options.emit.empty() || !options.out.ends_with(".mlir"),
      "--out names an MLIR file; add --emit=stablehlo");
  INLET_REQUIRE(
      options.level != Level::kTf ||
          !(onnx || options.emit == "stablehlo" || options.load.optimize ||
            options.load.layout != Layout::kUnchanged),
      "--emit=onnx|stablehlo, --optimize and --layout work on level core; leave out --level=tf");
  INLET_REQUIRE(
      !options.load.dequantize || (options.level != Level::kTf && !options.load.passes),
      "--dequantize is one of the passes at level core; leave out --level=tf and --passes");
  if (!options.load.passes) return absl::OkStatus();
  INLET_REQUIRE(options.level != Level::kTf && !options.load.optimize &&
                    options.load.layout == Layout::kUnchanged,
                "--passes runs only the passes that it names, at level core; leave out --optimize, "
                "--layout and --level=tf");
  for (const std::string& name : *options.load.passes) {
    INLET_RETURN_IF_ERROR(FindPass(name).status());
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<Options> ParseOptions(absl::Span<const std::string> words) {
  Options options;
  bool flags_ended = false;
  while (!words.empty()) {
    const std::string& word = words.front();
    if (word == "help" && options.command == kNoCommand) {
      options.help = true;
    } else if (flags_ended || !word.starts_with('-')) {
      INLET_RETURN_IF_ERROR(TakeArgument(word, options));
    } else if (word == "--") {
      flags_ended = true;
    } else if (word == "--help" || word == "-h") {
      options.help = true;
    } else if (word == "--version") {
      options.version = true;
    } else {
      INLET_RETURN_IF_ERROR(TakeFlag(words, options));
      continue;
    }
    words.remove_prefix(1);
  }
  if (!options.help && !options.version) INLET_RETURN_IF_ERROR(CheckCombination(options));
  return options;
}

std::string Help(Command command) {
  if (command == kNoCommand) return std::string(kOverview);
  const CommandSpec& spec = SpecOf(command);
  std::string help = absl::StrCat("Usage: inlet ", spec.name, " ", spec.usage, "\n");
  std::string line;
  for (const Flag& flag : kFlags) {
    if ((flag.commands & command) == 0) continue;
    const std::string spelling = Spelling(flag);
    if (!flag.help.empty()) {
      absl::StrAppendFormat(&help, "  %-35s%s\n", spelling, flag.help);
      continue;
    }
    if (line.size() + spelling.size() > kHelpWidth) {
      absl::StrAppend(&help, line, "\n");
      line.clear();
    }
    absl::StrAppend(&line, line.empty() ? "  " : " ", spelling);
  }
  return absl::StrCat(help, line, line.empty() ? "" : "\n", "Example: inlet ", spec.name, " ",
                      spec.example, "\n");
}

}  // namespace inlet::cli
