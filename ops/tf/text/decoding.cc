// Unicode, base64, raw bytes, CSV, pictures and sound.

#include "absl/strings/ascii.h"
#include "ops/host/formulas.h"
#include "ops/tf/idioms/idioms.h"
#include "ops/tf/lowering.h"

namespace inlet::tf {
namespace {

void RequireUtf8(Lowering& op, std::string_view attribute) {
  const std::string name = absl::AsciiStrToLower(op.attr(attribute).s());
  if (name != "utf-8" && name != "utf8") op.Unsupported("the encoding " + Quoted(name));
}

Attributes OnErrors(Lowering& op) {
  return {{"errors", op.choice("errors", {"strict", "replace", "ignore"})},
          {"replacement", op.attr("replacement_char")}};
}

// Always the three results of decode_utf8.
Values Characters(Lowering& op) {
  RequireUtf8(op, "input_encoding");
  Attributes attributes = OnErrors(op);
  attributes.Set("controls_are_errors", op.attr("replace_control_characters"));
  Values results = op.Apply(host::kDecodeUtf8, {Flatten(op, op.input("input"))}, attributes);
  results.resize(3);
  return results;
}

Value Encode(Lowering& op, Value characters, Value splits) {
  RequireUtf8(op, "output_encoding");
  return host::JoinRows(op, {op.Apply1(host::kEncodeUtf8, {characters}, OnErrors(op)), splits}, "");
}

Results Decode(Lowering& op) {
  const Values decoded = Characters(op);
  Values results = {op.Cast(decoded[1], op.result_dtype()), decoded[0]};
  if (op.result_count() == 3) results.push_back(EnsureShapeOf(op, decoded[2], decoded[0]));
  return results;
}

#define ERRORS "errors: string = 'replace', replacement_char: int = 65533, "
#define DECODING "{input_encoding: string, " ERRORS "replace_control_characters: bool = false, "

INLET_TF_OP_WITH(UnicodeDecode,
                 "(input: string) -> (row_splits: Tsplits, char_values: int32) " DECODING
                 "Tsplits: type = int64} # Only UTF-8.",
                 Decode);
INLET_TF_OP_WITH(UnicodeDecodeWithOffsets,
                 "(input: string) -> (row_splits: Tsplits, char_values: int32, "
                 "char_to_byte_starts: int64) " DECODING "Tsplits: type = int64} # Only UTF-8.",
                 Decode);

INLET_TF_OP(UnicodeEncode,
            "(input_values: int32, input_splits: Tsplits) -> (output: string) {" ERRORS
            "output_encoding: string, Tsplits: type = int64} # Only UTF-8.") {
  return Encode(op, op.input("input_values", 1), AsInt64(op, op.input("input_splits", 1)));
}

INLET_TF_OP(UnicodeTranscode, "(input: string) -> (output: string) " DECODING
                              "output_encoding: string} # Only UTF-8.") {
  const Values decoded = Characters(op);
  RequireUtf8(op, "output_encoding");
  // The replacement has been made, and TensorFlow keeps noncharacters.
  const Value characters =
      op.Apply1(host::kEncodeUtf8, {decoded[0]}, {{"errors", "ignore"}, {"replacement", 0}});
  return op.Reshape(host::JoinRows(op, {characters, decoded[1]}, ""),
                    op.ShapeOf(op.input("input")));
}

INLET_TF_OP(UnicodeScript, "(input: int32) -> (output: int32)") {
  return op.Apply1(host::kScript, {op.input("input")});
}

INLET_TF_OP(EncodeBase64, "(input: string) -> (output: string) {pad: bool = false}") {
  return op.Apply1(host::kEncodeBase64, {op.input("input")}, {{"pad", op.attr("pad")}});
}

INLET_TF_OP(DecodeBase64, "(input: string) -> (output: string)") {
  return op.Apply1(host::kDecodeBase64, {op.input("input")});
}

// The first `length` bytes of each string, as numbers along a further axis.
Value Reinterpret(Lowering& op, Value x, Value length) {
  const DType dtype = op.result_dtype();
  if (!op.Require(IsNumeric(dtype), "cannot give ", dtype)) return {};
  const int width = ByteSize(dtype);
  Check(op, op.Eq(op.Mod(length, width), 0),
        absl::StrCat("the length must be a multiple of ", width));
  const Value count = op.Div(length, width);
  Value bytes = op.Apply1(host::kToBytes, {Flatten(op, x), length});
  if (width > 1) bytes = op.Reshape(bytes, {bytes.dim(0), count, width});
  if (!op.attr("little_endian").b() && width > 1) {
    if (IsComplex(dtype)) return op.Unsupported("reading big-endian complex numbers");
    bytes = op.Reverse(bytes, {2});
  }
  return op.Reshape(dtype == DType::kBool ? op.Ne(bytes, 0) : op.Bitcast(bytes, dtype),
                    {op.ShapeOf(x), count});
}

INLET_TF_OP(DecodeRaw, "(bytes: string) -> (output: out_type) {little_endian: bool = true}") {
  const Value x = op.input("bytes");
  const Value lengths = op.Apply1(host::kLength, {Flatten(op, x)}, {{"unit", "byte"}});
  const Value length = op.Reduce("max", op.Pad(lengths, {1}, {0}), {0});
  Check(op, op.Eq(lengths, length), "all strings must have one length");
  return Reinterpret(op, x, length);
}

INLET_TF_OP(DecodePaddedRaw,
            "(input_bytes: string, fixed_length: int32) -> (output: out_type) "
            "{little_endian: bool = true}") {
  return Reinterpret(op, op.input("input_bytes"), AsIndex(op, op.input("fixed_length")));
}

INLET_TF_OP(DecodeCSV,
            "(records: string, record_defaults: OUT_TYPE) -> (output: OUT_TYPE) "
            "{OUT_TYPE: list(type), field_delim: string = ',', use_quote_delim: bool = true, "
            "na_value: string = '', select_cols: list(int) = []}") {
  const Value records = op.input("records");
  const Values defaults = op.inputs("record_defaults");
  const Value fields = op.Apply1(host::kSplitCsv, {Flatten(op, records)},
                                 {{"delimiter", op.attr("field_delim")},
                                  {"quotes", op.attr("use_quote_delim")},
                                  {"count", std::ssize(defaults)},
                                  {"columns", op.attr("select_cols").ints()}});
  const Value blank = op.Text(""), absent = op.Text(op.attr("na_value").s());
  Values columns;
  for (int i = 0; i < std::ssize(defaults); ++i) {
    Value column = op.Reshape(op.Gather(fields, i, 1), op.ShapeOf(records));
    const Value is_missing = op.Or(op.Eq(column, blank), op.Eq(column, absent));
    const Value given = Flatten(op, defaults[i]);
    const DType dtype = given.dtype();
    Check(op, op.Or(op.Gt(given.dim(0), 0), op.Not(is_missing)),
          absl::StrCat("field ", i, " is missing, and has no default"));
    if (dtype != DType::kString) {
      column = op.Apply1(host::kParseNumber, {op.Select(is_missing, op.Text("0"), column)},
                         {{"dtype", dtype}});
    }
    const Value fallback = op.Gather(op.Concat({given, op.Full({1}, 0, dtype)}, 0), 0);
    columns.push_back(op.Select(is_missing, fallback, column));
  }
  return columns;
}

INLET_TF_OP(ParseTensor, "(serialized: string) -> (output: out_type)") {
  return op.Apply1(host::kParseTensor, {op.input("serialized", 0)}, {{"dtype", op.result_dtype()}});
}

// Each of these operators takes every format, whatever its name.
Value Pixels(Lowering& op, int64_t channels, DType dtype) {
  const bool is_for_jpeg = op.has_attr("ratio");
  const bool is_accurate =
      is_for_jpeg &&
      op.choice("dct_method", {"", "INTEGER_FAST", "INTEGER_ACCURATE"}) == "INTEGER_ACCURATE";
  return op.Apply1(host::kDecodeImage, {op.input("contents", 0)},
                   {{"channels", channels},
                    {"dtype", dtype},
                    {"ratio", is_for_jpeg ? op.attr("ratio").i() : 1},
                    {"accurate", is_accurate},
                    {"smooth", !is_for_jpeg || op.attr("fancy_upscaling").b()}});
}

Value Pixels(Lowering& op) { return Pixels(op, op.attr("channels").i(), op.result_dtype()); }

#define JPEG                                                                                      \
  ") -> (image: uint8) {channels: int = 0, ratio: int = 1, fancy_upscaling: bool = true, "        \
  "try_recover_truncated: bool = false, ~acceptable_fraction: float = 1.0, dct_method: string = " \
  "''} # No CMYK, and no truncated file."

INLET_TF_OP(DecodeJpeg, "(contents: string" JPEG) { return Pixels(op); }

INLET_TF_OP(DecodeAndCropJpeg, "(contents: string, crop_window: int32" JPEG) {
  const Values window = AsIndices(op, op.input("crop_window"), 4);
  CheckNotNegative(op, op.input("crop_window"), "the window");
  const Value crop = op.Slice(Pixels(op), {0, 1}, {window[0], window[1]},
                              {op.Add(window[0], window[2]), op.Add(window[1], window[3])});
  return op.EnsureShape(crop, {window[2], window[3], -1});
}

INLET_TF_OP(DecodePng,
            "(contents: string) -> (image: dtype) {channels: int = 0, dtype: type = uint8}") {
  return Pixels(op);
}

INLET_TF_OP(DecodeImage,
            "(contents: string) -> (image: dtype) {channels: int = 0, dtype: type = uint8, "
            "~expand_animations: bool = true} # No GIF files.") {
  return Pixels(op);
}

INLET_TF_OP(DecodeBmp, "(contents: string) -> (image: uint8) {channels: int = 0}") {
  return Pixels(op);
}

// TensorFlow 1's decode_image has a branch for each format, so its models hold this whatever they
// read.
INLET_TF_OP(
    DecodeGif,
    "(contents: string) -> (image: uint8) # Only the other formats; a GIF file is an error.") {
  return op.ExpandDims(Pixels(op, 3, DType::kUInt8), {0});
}

INLET_TF_OP(ExtractJpegShape,
            "(contents: string) -> (image_shape: output_type) {output_type: type = int32} "
            "# No CMYK, and no truncated file.") {
  return op.Cast(op.ShapeOf(Pixels(op, 0, DType::kUInt8)), op.result_dtype());
}

INLET_TF_OP(DecodeWav,
            "(contents: string) -> (audio: float32, sample_rate: int32) "
            "{desired_channels: int = -1, desired_samples: int = -1}") {
  const Values decoded = op.Apply(host::kDecodeWav, {op.input("contents", 0)});
  if (!op.ok()) return {};
  Value audio = decoded[0];
  if (const int64_t channels = op.attr("desired_channels").i(); channels != -1) {
    audio = op.Gather(audio, op.Min(op.Iota(channels), audio.dim(1) - 1), 1);  // The last repeats.
  }
  if (const int64_t samples = op.attr("desired_samples").i(); samples != -1) {
    audio = op.SliceAxis(op.Pad(audio, {0, 0}, {samples, 0}), 0, 0, samples);
    audio = EnsureSize(op, audio, 0, samples);
  }
  return {audio, decoded[1]};
}

}  // namespace
}  // namespace inlet::tf
