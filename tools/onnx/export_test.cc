#include "tools/onnx/export.h"

#include <filesystem>
#include <fstream>
#include <iterator>
#include <set>

#include "absl/log/check.h"
#include "absl/strings/str_join.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "ir/text/parser.h"
#include "ops/composite/composites.h"
#include "ops/core/builder.h"
#include "tools/onnx/onnx.pb.h"

namespace inlet::onnx {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

std::string Path() { return testing::TempDir() + "/model.onnx"; }

std::string Read(const std::string& path) {
  std::ifstream file(path, std::ios::binary);
  return {std::istreambuf_iterator<char>(file), {}};
}

std::unique_ptr<Module> Parse(std::string_view text) {
  auto module = ParseModule(absl::StrCat("inlet 1 core\n", text), {&core::CoreDialect()});
  CHECK_OK(module.status()) << text;
  return *std::move(module);
}

// Each name is defined once, and before its uses.
void CheckNames(const GraphProto& graph, std::set<std::string> visible) {
  for (const TensorProto& tensor : graph.initializer()) visible.insert(tensor.name());
  for (const ValueInfoProto& input : graph.input()) visible.insert(input.name());
  for (const NodeProto& node : graph.node()) {
    for (const std::string& name : node.input()) {
      EXPECT_TRUE(name.empty() || visible.contains(name)) << name;
    }
    for (const AttributeProto& attribute : node.attribute()) CheckNames(attribute.g(), visible);
    for (const std::string& name : node.output()) EXPECT_TRUE(visible.insert(name).second) << name;
  }
  for (const ValueInfoProto& output : graph.output()) EXPECT_TRUE(visible.contains(output.name()));
}

ModelProto ExportedModel(const Module& module, const ExportOptions& options = {}) {
  EXPECT_EQ(Export(module, Path(), options), absl::OkStatus());
  ModelProto model;
  EXPECT_TRUE(model.ParseFromString(Read(Path())));
  CheckNames(model.graph(), {});
  return model;
}

GraphProto Exported(const Module& module, const ExportOptions& options = {}) {
  return ExportedModel(module, options).graph();
}

// "Less If{Neg}{Identity}".
std::string Operators(const GraphProto& graph) {
  return absl::StrJoin(graph.node(), " ", [](std::string* out, const NodeProto& node) {
    *out += node.op_type();
    for (const AttributeProto& attribute : node.attribute()) {
      if (attribute.has_g()) absl::StrAppend(out, "{", Operators(attribute.g()), "}");
    }
  });
}

// "x[n,3]".
std::vector<std::string> Ports(const google::protobuf::RepeatedPtrField<ValueInfoProto>& values) {
  std::vector<std::string> ports;
  for (const ValueInfoProto& value : values) {
    const auto append = [](std::string* out, const TensorShapeProto::Dimension& dim) {
      *out += dim.has_dim_value() ? absl::StrCat(dim.dim_value()) : dim.dim_param();
    };
    ports.push_back(
        absl::StrCat(value.name(), "[",
                     absl::StrJoin(value.type().tensor_type().shape().dim(), ",", append), "]"));
  }
  return ports;
}

constexpr std::string_view kValues = R"(
input %f: float32[n, 4]
input %h: float16[4]
input %d: float64[4]
input %i: int32[4]
input %l: int64[4]
input %b: bool[4]
input %p: bool[]
input %k: int64[]
input %nhwc: float32[1, 8, 8, 2]
input %nchw: float32[1, 2, height, width]
input %filter: float32[2, 2, 3, 3]
%zero = const int64[] {0}
%one = const int64[] {1}
)";

std::unique_ptr<Module> Computing(std::string_view y) {
  return Parse(absl::StrCat(kValues, y, "\noutput %y"));
}

TEST(ExportTest, SpellsOutOnlyWhatDiffers) {
  const std::pair<std::string_view, std::string_view> cases[] = {
      {"%y = max(%f, %f)", "Max"},
      {"%y = max(%l, %l)", "Less Where"},
      {"%y = add(%h, %h)", "Add"},
      {"%y = select(%b, %b, %b)", "Cast Cast Where Cast"},
      {"%y = cast(%i, dtype=bool)", "Equal Not"},
      {R"(%s = const int64[2] {3, 3}
          %y = resize(%nchw, %s, layout="NCHW", method="linear", coordinates="asymmetric"))",
       "Resize"},
      {"%y = cast(%h, dtype=int32)", "Cast Max Cast"},
      {"%y = sigmoid(%d)", "Neg Exp Add Div"},
      {"%x = cast(%nchw, dtype=float64)\n%y = matmul(%x, %x, transpose_a=false, transpose_b=true)",
       "Cast Trilu Transpose Trilu MatMul"},
      {R"(%s = shape(%f)
          %y = resize(%nchw, %s, layout="NCHW", method="linear", coordinates="asymmetric"))",
       "Shape Concat GatherElements Resize"},
      {"%y = rem(%l, %l)", "Div Mul Sub"},
      {"%y = gather(%f, %one, axis=1, batch_dims=0)", "Gather"},
      {"%y = gather(%f, %l, axis=1, batch_dims=0)", "Less Where Gather"},
      {R"(%y = reduce(%f, kind="mean", axes=[1], keep_dims=false))", "ReduceMean"},
      {R"(%y = reduce(%f, kind="mean", axes=[0], keep_dims=false))",
       "ReduceSum Shape Gather ReduceProd Cast Div"},
      {R"(%y = reduce(%f, kind="sum", axes=[], keep_dims=false))", "Identity"},
      {"%y = matmul(%f, %f, transpose_a=true, transpose_b=false)", "Gemm"},
      {"%y = const float32[1000, 1000] {2.0}", "Expand"},
      {R"(%y = conv(%nchw, %filter, layout="NCHW", filter_layout="OIHW", groups=1,
                    strides=[2, 2], dilations=[1, 1], same=true))",
       "Conv"},
      {R"(%y = pool(%nhwc, layout="NHWC", kind="max", size=[2, 2], strides=[2, 2],
                    dilations=[1, 1], pad_low=[0, 0], pad_high=[0, 0]))",
       "Transpose MaxPool Transpose"},
      {R"(%s = const int64[2] {16, 16}
          %y = resize(%nhwc, %s, layout="NHWC", method="nearest", coordinates="half_pixel"))",
       "Resize"},
      {R"(%z = fft(%f, kind="real", axis=1)
          %y = imag(%z))",
       "Unsqueeze Unsqueeze DFT Squeeze Gather"},
      {R"(%y = composite(%f, name="is_nan") body(%x) {
            %differs = ne(%x, %x)
            yield %differs
          })",
       "IsNaN"},
      // A name is believed only if the attributes and the body are those of its definition.
      {R"(%y = composite(%f, name="leaky_relu", alpha=[0.5]) body(%x) {
            %e = exp(%x)
            yield %e
          })",
       "Exp"},
      {R"(%y = composite(%f, name="elu") body(%x) {
            %e = neg(%x)
            yield %e
          })",
       "Neg"},
      {"%y = expand_dims(%f, axes=[1, 2])", "Unsqueeze Unsqueeze"},
      {"%z = complex(%f, %f)\n%w = neg(%z)\n%y = imag(%w)", "Neg"},
      {R"(%y = if(%p) then {
            %e = exp(%f)
            yield %e
          } else { yield %f })",
       "If{Exp}{Identity}"},
      {R"(assert(%p, message="sorry")
          %y = exp(%f))",
       "Not Cast Gather Exp"},
      {R"(%y = while(%k) condition(%c) {
            %go = ne(%c, %zero)
            yield %go
          } body(%c) {
            %less = sub(%c, %one)
            yield %less
          })",
       "Equal Not Loop{Sub Equal Not}"},
      {R"(%list = const float64[3, 4] {0.0}
          %three = const int64[] {3}
          %count, %y = while(%zero, %list) condition(%t: int64[], %rows) {
            %go = lt(%t, %three)
            yield %go
          } body(%t: int64[], %rows) {
            %row = exp(%d)
            %more = put(%rows, %t, %row, grow=false)
            %next = add(%t, %one)
            yield %next, %more
          })",
       "Loop{Exp Add Identity}"},
  };
  for (const auto& [program, operators] : cases) {
    EXPECT_EQ(Operators(Exported(*Computing(program))), operators) << program;
  }
}

TEST(ExportTest, PadsEveryAxis) {
  const GraphProto graph = Exported(*Computing(R"(
%y = conv(%nchw, %filter, layout="NCHW", filter_layout="OIHW", groups=1, strides=[4, 4],
          dilations=[1, 1], same=true))"));
  EXPECT_THAT(Operators(graph), testing::EndsWith("Pad Conv"));
  EXPECT_EQ(graph.node(graph.node_size() - 2).input_size(), 3);
}

TEST(ExportTest, KeepsTheInterface) {
  const GraphProto graph = Exported(*Parse(R"(
input "x" %x: float32[batch, 3]
input "odd\xff" %odd: float32[]
variable "calls" int32[] (stored=int32[] {7}) as %calls: int32[]
variable "weight" float32[] as %weight: float32[]
%y = concat(%x, %x, axis=0) from "joined"
%c = const int32[] {1} from "y"
%more = add(%calls, %c)
output "y" %y
output "again" %y
output "x" %x
output "weight" %weight
output "calls" %c
assign "calls" %more)"));
  EXPECT_THAT(Ports(graph.input()), ElementsAre("x[batch,3]", "odd\\xff[]", "calls[]", "weight[]"));
  EXPECT_THAT(Ports(graph.output()), ElementsAre("y[y_0,3]", "again[y_0,3]", "x[batch,3]",
                                                 "weight[]", "calls#1[]", "calls/updated[]"));
  EXPECT_EQ(Operators(graph), "Concat Add Identity Identity");
  EXPECT_EQ(graph.node(0).name(), "joined");
  EXPECT_EQ(graph.initializer(0).name(), "calls");
  EXPECT_EQ(graph.initializer(0).raw_data(), std::string_view("\7\0\0\0", 4));
}

TEST(ExportTest, LeavesOutTheWorkaroundsForOtherRuntimes) {
  const std::pair<std::string_view, std::string_view> cases[] = {
      {"%y = max(%l, %l)", "Max"},
      {"%y = select(%b, %b, %b)", "Where"},
      {"%y = sigmoid(%f)", "Sigmoid"},
      {"%y = erf(%d)", "Erf"},
      {"%y = rem(%l, %l)", "Mod"},
      {"%y = cast(%h, dtype=int32)", "Cast"},
      {R"(%y = reduce(%f, kind="max", axes=[1], keep_dims=false))", "ReduceMax"},
  };
  for (const auto& [program, operators] : cases) {
    const ExportOptions generic = {.target = {.runtime = Runtime::kGeneric}};
    EXPECT_EQ(Operators(Exported(*Computing(program), generic)), operators) << program;
    EXPECT_NE(Operators(Exported(*Computing(program))), operators) << program;
  }
}

TEST(ExportTest, KeepsSigmoidWhereItsErrorIsLost) {
  const auto operators = [](std::string_view last) {
    return Operators(Exported(*Computing(absl::StrCat(R"(%s = sigmoid(%f)
        %m = matmul(%s, %f, transpose_a=false, transpose_b=true)
        %y = )",
                                                      last, "(%m)"))));
  };
  EXPECT_EQ(operators("sqrt"), "Sigmoid Gemm Sqrt");
  EXPECT_EQ(operators("log"), "Neg Exp Add Div Gemm Log");
}

TEST(ExportTest, ChoosesTheOpsetAndTheOldestFormatThatHasIt) {
  const auto versions = [](std::string_view program, int opset) {
    const ModelProto model = ExportedModel(*Computing(program), {.target = {opset}});
    return absl::StrCat(model.opset_import(0).version(), " ", model.ir_version());
  };
  EXPECT_EQ(versions("%y = exp(%f)", 0), "17 8");
  EXPECT_EQ(versions("%y = xor(%i, %i)", 0), "18 8");
  EXPECT_EQ(versions("%y = exp(%f)", 13), "13 7");
  EXPECT_EQ(versions("%y = exp(%f)", 19), "19 9");
  EXPECT_EQ(versions("%y = exp(%f)", 21), "21 10");
  const absl::Status refusal =
      Export(*Computing(R"(%y = xor(%i, %i) from "mask")"), Path(), {.target = {17}});
  EXPECT_THAT(refusal.message(), HasSubstr("opset 17 cannot express BitwiseXor in node 'mask'"));
  EXPECT_THAT(Diagnostic::Of(refusal).hints(), ElementsAre(Hint{Option::kOpset, "18"}));
  EXPECT_THAT(Export(*Computing("%y = exp(%f)"), Path(), {.target = {12}}).message(),
              HasSubstr("from 13 to 21"));
}

TEST(ExportTest, SpellsOutCompositesThatAnOpsetLacks) {
  Module module(Level::kCore);
  core::Builder b(module);
  const Value x = module.AddInput("x", Type(DType::kFloat32, {2, 3}));
  const Value ones = b.Full({3}, 1, x.dtype());
  const Value gelu = composite::Apply1(b, composite::kGelu, {x}, {{"approximate", false}});
  module.SetOutputs({"y"}, {composite::Apply1(b, composite::kLayerNorm, {gelu, ones, ones},
                                              {{"axis", 1}, {"epsilon", 0.1}})});
  const auto operators = [&](int opset) {
    return Operators(Exported(module, {.target = {opset, Runtime::kGeneric}}));
  };
  EXPECT_EQ(operators(20), "Gelu LayerNormalization");
  EXPECT_EQ(operators(17), "Div Erf Add Mul Mul LayerNormalization");
  EXPECT_THAT(operators(16), testing::StartsWith("Div Erf Add Mul Mul ReduceMean Sub"));
  const GraphProto graph = Exported(module, {.target = {20, Runtime::kGeneric}});
  EXPECT_NE(graph.node(1).input(1), graph.node(1).input(2));
  EXPECT_TRUE(module.outputs()[0].DefinedBy(core::kComposite));
}

TEST(ExportTest, LeavesOnlyExactLayersToIntegerKernels) {
  const auto layer = [](std::string_view bias_scale, Runtime runtime) {
    return Exported(*Computing(absl::StrCat("%t = const float32[] ", bias_scale, R"(
        %s = const float32[] {0.5}
        %z = const float32[] {0.0}
        %q = quantize(%f, %s, %z, dtype=int8, low=-128, high=127, rounding="half_even")
        %x = dequantize(%q, %s, %z)
        %levels = const int8[4, 1] {-128, -1, 0, 127}
        %w = dequantize(%levels, %s, %z)
        %whole = const int32[1] {7}
        %bias = dequantize(%whole, %t, %z)
        %product = matmul(%x, %w, transpose_a=false, transpose_b=false)
        %y = add(%product, %bias))")),
                    {.target = {.runtime = runtime}});
  };
  const auto weights = [](const GraphProto& graph) {
    for (const TensorProto& tensor : graph.initializer()) {
      if (tensor.dims_size() == 2) return std::string(tensor.raw_data());
    }
    return std::string();
  };
  constexpr std::string_view kFusible =
      "QuantizeLinear DequantizeLinear DequantizeLinear DequantizeLinear MatMul Add";
  EXPECT_EQ(Operators(layer("{0.25}", Runtime::kOnnxRuntime)), kFusible);
  EXPECT_THAT(Operators(layer("{0.3}", Runtime::kOnnxRuntime)), HasSubstr("Sum MatMul"));
  EXPECT_EQ(Operators(layer("{0.3}", Runtime::kGeneric)), kFusible);
  EXPECT_EQ(weights(layer("{0.25}", Runtime::kOnnxRuntime)), std::string("\x00\x7f\x80\xff", 4));
  EXPECT_EQ(weights(layer("{0.25}", Runtime::kGeneric)), std::string("\x80\xff\x00\x7f", 4));
}

TEST(ExportTest, TransposesAndRenamesTheInterface) {
  const std::unique_ptr<Module> module = Parse(R"(
input "image:0" %x: float32[n, 8, 6, 3]
input "gain" %gain: float32[]
%scaled = mul(%x, %gain)
%y = pool(%scaled, layout="NHWC", kind="max", size=[2, 2], strides=[2, 2], dilations=[1, 1], same=true)
output "y" %y)");
  const GraphProto graph = Exported(*module, {.inputs = {.as_nchw = {"image"}, .names = {"a", "b"}},
                                              .outputs = {.as_nchw = {"y"}, .names = {"c"}}});
  EXPECT_THAT(Ports(graph.input()), ElementsAre("a[n,3,8,6]", "b[]"));
  EXPECT_THAT(Ports(graph.output()), ElementsAre("c[n,3,4,3]"));
  EXPECT_EQ(Operators(graph), "Mul MaxPool");
  const std::pair<PortOptions, std::string_view> mistakes[] = {
      {{.as_nchw = {"imag:0"}}, "did you mean 'image:0'"},
      {{.as_nchw = {"gain"}}, "four axes"},
      {{.names = {"a"}}, "2 inputs, but there are 1"},
      {{.names = {"a", ""}}, "is empty"},
      {{.names = {"a", "y"}}, "the name 'y'"}};
  for (const auto& [inputs, message] : mistakes) {
    EXPECT_THAT(Export(*module, Path(), {.inputs = inputs}).message(), HasSubstr(message));
  }
}

// ONNX's checker rejects a plain tensor without a shape.
TEST(ExportTest, MakesAnOutputOfUnknownRankOptional) {
  const std::unique_ptr<Module> module = Parse(R"(
input %x: float32[6]
input %shape: int64[rank]
%y = reshape(%x, %shape)
output %y)");
  const GraphProto graph = Exported(*module);
  EXPECT_EQ(Operators(graph), "Reshape Optional");
  EXPECT_FALSE(graph.output(0).type().has_tensor_type());
  EXPECT_EQ(graph.output(0).type().optional_type().elem_type().tensor_type().elem_type(), 1);
  EXPECT_THAT(Export(*module, Path(), {.target = {14}}).message(),
              HasSubstr("unknown rank of 'y'"));
}

TEST(ExportTest, NotesRandomNumbers) {
  std::vector<std::string> notes;
  const ExportOptions options = {
      .note = [&](const Diagnostic& note) { notes.push_back(note.text()); }};
  Exported(*Computing("%y = exp(%f)"), options);
  Exported(*Computing(R"(%y = random(%l, dtype=float32, distribution="normal") from "noise")"),
           options);
  EXPECT_THAT(notes, ElementsAre(HasSubstr("'noise' (random) draws random numbers")));
}

TEST(ExportTest, MovesWeightsOutOfALargeModel) {
  Module module(Level::kCore);
  core::Builder b(module);
  Value sum = module.AddInput("x", Type(DType::kInt32, {3000}));
  std::vector<Tensor> weights;
  for (const int64_t element : {1, 2}) {
    weights.push_back(Tensor::FromInts(DType::kInt32, {3000}, Ints(3000, element)));
    sum = b.Add(sum, b.Const(weights.back()));
  }
  module.SetOutputs({"y"}, {b.Add(sum, 5)});

  EXPECT_EQ(Exported(module).initializer(1).raw_data(), weights[1].bytes());
  EXPECT_FALSE(std::filesystem::exists(DataPath(Path())));
  const std::string whole = Read(Path());
  Exported(module);
  EXPECT_EQ(Read(Path()), whole);

  const GraphProto graph = Exported(module, {.max_file_bytes = 20'000});
  std::vector<std::string> place;
  for (const auto& entry : graph.initializer(1).external_data()) {
    place.push_back(entry.key() + "=" + entry.value());
  }
  EXPECT_THAT(place, ElementsAre("location=model.onnx.data", "offset=12288", "length=12000"));
  EXPECT_EQ(Read(DataPath(Path())).substr(12288), weights[1].bytes());
  EXPECT_FALSE(graph.initializer(2).has_data_location());
  EXPECT_THAT(Export(module, Path(), {.max_file_bytes = 10}).message(), HasSubstr("exceed 10"));
}

TEST(ExportTest, RefusesAndLeavesTheFileAlone) {
  const std::pair<std::string_view, std::string_view> cases[] = {
      {R"(%x = cast(%nhwc, dtype=float64)
          %y = pool(%x, layout="NHWC", kind="avg", size=[2, 2], strides=[2, 2], dilations=[1, 1],
                    same=true) from "shrink")",
       "node 'shrink' (pool): onnxruntime has no AveragePool for float64"},
      {R"(%y = if(%p) then {
            %e = call(%d, callee="Mine") : float64[4] from "inner"
            %s = sin(%e)
            yield %s
          } else { yield %d })",
       "cannot export node 'inner'"},
      {R"(%y = call(%f, callee="Mine") : float32[2])", "ONNX has no operator 'Mine'"},
      {"%y = complex(%f, %f)", "no complex tensors"},
      {"%z = complex(%f, %f)\n%t = tan(%z)\n%y = real(%t)", "no complex 'tan'"},
  };
  std::ofstream(Path()) << "before";
  for (const auto& [program, message] : cases) {
    EXPECT_THAT(Export(*Computing(program), Path()).message(), HasSubstr(message));
  }
  EXPECT_THAT(Export(*Computing("%y = exp(%f)"), Path(), {.models = {Path()}}).message(),
              HasSubstr("will not overwrite"));
  EXPECT_EQ(Read(Path()), "before");
}

TEST(ExportTest, RefusesToFillInAVariablePastTheLimit) {
  const auto module = Parse(R"(
      variable "w" int8[20000000000] (stored=int8[20000000000] {0}) as %w: int8[20000000000]
      output %w)");
  EXPECT_THAT(Export(*module, Path()).message(), HasSubstr("filling in 'w'"));
}

}  // namespace
}  // namespace inlet::onnx
