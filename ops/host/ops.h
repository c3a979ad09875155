#ifndef INLET_OPS_HOST_OPS_H_
#define INLET_OPS_HOST_OPS_H_

#include <cstdint>
#include <string>
#include <vector>

#include "ir/op_def.h"
#include "ir/view.h"

// The operators that no accelerator runs, which docs/host.md defines. They are read like core's:
//
//   if (const auto lookup = node.As<host::Lookup>()) Emit(lookup->keys(), lookup->values());
namespace inlet::host {

const Dialect& HostDialect();

inline bool IsHostOperator(const Node& node) { return node.op().dialect == "host"; }
// Whether it is one that prepares a network's input or decodes its result, and so is left out of
// the numeric part. The others, such as `svd`, are arithmetic that a network may have inside it.
bool IsAroundNetwork(const Node& node);

// Text.

extern const OpDef kAppend, kChangeCase, kJoin, kLength, kFullMatch, kReplace, kSplit, kStrip,
    kSubstring;

INLET_ENUM(Unit, (kByte, "byte"), (kCharacter, "character"));
INLET_ENUM(SplitMode, (kSequence, "sequence"), (kAnyByte, "any_byte"), (kWords, "words"));

struct Append : View {
  INLET_VIEW(Append, kAppend, operand(x), operand(y));
};
struct ChangeCase : View {
  INLET_VIEW(ChangeCase, kChangeCase, operand(x), attribute(upper, bool), attribute(unicode, bool));
};
struct Join : View {
  INLET_VIEW(Join, kJoin, operand(x), operand(segments), operand(count),
             attribute(separator, std::string));
};
struct Length : View {
  INLET_VIEW(Length, kLength, operand(x), attribute(unit, Unit));
};
struct FullMatch : View {
  INLET_VIEW(FullMatch, kFullMatch, operand(x), operand(pattern));
};
struct Replace : View {
  INLET_VIEW(Replace, kReplace, operand(x), operand(pattern), operand(rewrite),
             attribute(all, bool));
};
struct Split : View {
  INLET_VIEW(Split, kSplit, operand(x), operand(separator), attribute(mode, SplitMode),
             optional_attribute(max_splits, int64_t));
};
struct Strip : View {
  INLET_VIEW(Strip, kStrip, operand(x));
};
struct Substring : View {
  INLET_VIEW(Substring, kSubstring, operand(x), operand(start), operand(length),
             attribute(unit, Unit));
};

// Numbers as text.

extern const OpDef kFormatNumber, kParseNumber, kSummarize;

INLET_ENUM(Notation, (kFixed, "fixed"), (kScientific, "scientific"), (kShortest, "shortest"));

struct FormatNumber : View {
  INLET_VIEW(FormatNumber, kFormatNumber, operand(x), optional_attribute(flag, std::string),
             optional_attribute(width, int64_t), optional_attribute(precision, int64_t),
             optional_attribute(notation, Notation));
};
struct ParseNumber : View {
  INLET_VIEW(ParseNumber, kParseNumber, operand(x), attribute(dtype, DType));
};
struct Summarize : View {
  INLET_VIEW(Summarize, kSummarize, operand(x), attribute(edge, int64_t));
};

// Hashes.

extern const OpDef kHash, kMixHashes;

INLET_ENUM(HashFunction, (kFarm, "farmhash"), (kMurmur, "murmur"), (kSip, "siphash"));

struct Hash : View {
  INLET_VIEW(Hash, kHash, operand(x), attribute(function, HashFunction),
             optional_attribute(buckets, int64_t), optional_attribute(key, Ints));
};
struct MixHashes : View {
  INLET_VIEW(MixHashes, kMixHashes, operand(buckets), operands(hashes));
};

// Encodings.

extern const OpDef kDecodeBase64, kDecodeUtf8, kEncodeBase64, kEncodeUtf8, kFromBytes, kScript,
    kSplitCsv, kToBytes;

INLET_ENUM(OnError, (kFail, "strict"), (kSubstitute, "replace"), (kSkip, "ignore"));

struct DecodeBase64 : View {
  INLET_VIEW(DecodeBase64, kDecodeBase64, operand(x));
};
struct DecodeUtf8 : View {
  INLET_VIEW(DecodeUtf8, kDecodeUtf8, operand(x), attribute(errors, OnError),
             attribute(replacement, int64_t), optional_attribute(controls_are_errors, bool));
};
struct EncodeBase64 : View {
  INLET_VIEW(EncodeBase64, kEncodeBase64, operand(x), attribute(pad, bool));
};
struct EncodeUtf8 : View {
  INLET_VIEW(EncodeUtf8, kEncodeUtf8, operand(x), attribute(errors, OnError),
             attribute(replacement, int64_t));
};
struct FromBytes : View {
  INLET_VIEW(FromBytes, kFromBytes, operand(x));
};
struct Script : View {
  INLET_VIEW(Script, kScript, operand(x));
};
struct SplitCsv : View {
  INLET_VIEW(SplitCsv, kSplitCsv, operand(x), attribute(delimiter, std::string),
             attribute(quotes, bool), attribute(count, int64_t), optional_attribute(columns, Ints));
};
struct ToBytes : View {
  INLET_VIEW(ToBytes, kToBytes, operand(x), operand(length));
};

// TensorFlow's messages.

extern const OpDef kFeatureSteps, kFindFeatures, kFixedFeature, kParseTensor, kRaggedFeature;

struct FeatureSteps : View {
  INLET_VIEW(FeatureSteps, kFeatureSteps, operand(x), attribute(key, std::string));
};
struct FindFeatures : View {
  INLET_VIEW(FindFeatures, kFindFeatures, operand(x), attribute(keys, std::vector<std::string>),
             attribute(lists, bool));
};
struct FixedFeature : View {
  INLET_VIEW(FixedFeature, kFixedFeature, operand(x), operand(fallback),
             attribute(key, std::string), attribute(shape, Ints));
};
struct ParseTensor : View {
  INLET_VIEW(ParseTensor, kParseTensor, operand(x), attribute(dtype, DType));
};
struct RaggedFeature : View {
  INLET_VIEW(RaggedFeature, kRaggedFeature, operand(x), attribute(key, std::string),
             attribute(dtype, DType));
};

// Pictures and sound.

extern const OpDef kDecodeImage, kDecodeWav;

struct DecodeImage : View {
  INLET_VIEW(DecodeImage, kDecodeImage, operand(x), attribute(channels, int64_t),
             attribute(dtype, DType), attribute(ratio, int64_t), attribute(accurate, bool),
             attribute(smooth, bool));
};
struct DecodeWav : View {
  INLET_VIEW(DecodeWav, kDecodeWav, operand(x));
};

// Tables.

extern const OpDef kLookup;

struct Lookup : View {
  INLET_VIEW(Lookup, kLookup, operand(x), operand(keys), operand(values), operand(fallback));
};

}  // namespace inlet::host

#endif  // INLET_OPS_HOST_OPS_H_
