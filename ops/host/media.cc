// Pictures and sound.

#include <cstring>

#include "ops/host/kernels.h"
#include "ops/host/linked_kernel.h"

namespace inlet::host {
namespace {

absl::Status InferDecodeImage(TypeContext& c) {
  INLET_RETURN_IF_ERROR(core::CheckScalar(c, 0, DType::kString));  // C1
  const DecodeImage image(c.attrs());
  const int64_t channels = image.channels(), ratio = image.ratio();
  INLET_REQUIRE(channels >= 0 && channels <= 4, "an image cannot have ", channels,
                " channels");  // C2
  INLET_REQUIRE(image.dtype() == DType::kUInt8 || image.dtype() == DType::kUInt16 ||
                    image.dtype() == DType::kFloat32,
                "cannot decode to ", image.dtype());  // C3
  INLET_REQUIRE(ratio == 1 || ratio == 2 || ratio == 4 || ratio == 8,
                "the ratio must be 1, 2, 4 or 8");  // C4
  return c.Result(
      {image.dtype(), {Dim::Unknown(), Dim::Unknown(), channels > 0 ? channels : Dim::Unknown()}});
}

absl::Status InferDecodeWav(TypeContext& c) {
  INLET_RETURN_IF_ERROR(core::CheckScalar(c, 0, DType::kString));  // C1
  INLET_RETURN_IF_ERROR(c.Result({DType::kFloat32, {Dim::Unknown(), Dim::Unknown()}}));
  return c.Result(Type::Scalar(DType::kInt32));
}

template <typename T>
T NumberAt(std::string_view bytes, size_t start) {
  T number;
  std::memcpy(&number, bytes.substr(start).data(), sizeof(T));
  return number;
}

// TensorFlow reads only 16-bit PCM, which takes less code than a sound library would.
// A chunk is four letters, its size, and its content, which is padded to an even size.
absl::StatusOr<std::string_view> FindChunk(std::string_view chunks, std::string_view name) {
  while (chunks.size() >= 8) {
    const size_t size = NumberAt<uint32_t>(chunks, 4);
    if (size > chunks.size() - 8) break;
    if (chunks.starts_with(name)) return chunks.substr(8, size);
    chunks.remove_prefix(std::min(8 + size + size % 2, chunks.size()));
  }
  return Invalid("the WAV file has no whole chunk ", Quoted(name));
}

absl::Status EvaluateDecodeWav(KernelContext& c) {
  const std::string_view file = c.operand(0).StringAt(0);
  INLET_REQUIRE(file.size() >= 12 && file.starts_with("RIFF") && file.substr(8, 4) == "WAVE",
                Excerpt(file), " is no WAV file");
  INLET_ASSIGN_OR_RETURN(const std::string_view format, FindChunk(file.substr(12), "fmt "));
  INLET_ASSIGN_OR_RETURN(const std::string_view data, FindChunk(file.substr(12), "data"));
  INLET_REQUIRE(format.size() >= 16 && NumberAt<uint16_t>(format, 0) == 1 &&
                    NumberAt<uint16_t>(format, 14) == 16,
                "the WAV file does not hold 16-bit PCM");
  const int64_t channels = NumberAt<uint16_t>(format, 2);
  INLET_REQUIRE(channels > 0, "the WAV file has no channels");
  INLET_ASSIGN_OR_RETURN(Tensor* const audio,
                         c.Allocate(0, {std::ssize(data) / 2 / channels, channels}));
  for (int64_t i = 0; i < audio->size(); ++i) {
    audio->mutable_data<float>()[i] = static_cast<float>(NumberAt<int16_t>(data, 2 * i)) / 32768;
  }
  c.SetResult(1, Tensor::FromInts(DType::kInt32, {}, {NumberAt<int32_t>(format, 4)}));
  return absl::OkStatus();
}

}  // namespace

constinit const OpDef kDecodeImage = Define<DecodeImage>(
    "decode_image", "image", InferDecodeImage,
    [](KernelContext& c) { return LinkedKernel::Run(c, "//ops/host/libraries:images"); },
    R"(The pixels of a PNG, JPEG or BMP file, as [height, width, channels]. With 0 `channels` it keeps those
of the file. Alpha is dropped, not blended, and floats are from 0 to 1. A JPEG is shrunk by `ratio`, uses
the `accurate` or the fast integer transform, and has its colours interpolated if `smooth`. To run it,
link `//ops/host/libraries:images`.

(C1) `x` is a scalar string.
(C2) `channels` is from 0 to 4, but for a JPEG neither 2 nor 4, and for a BMP 0, 3 or the file's own.
(C3) `dtype` is uint8, uint16 or float32.
(C4) `ratio` is 1, 2, 4 or 8.)");

constinit const OpDef kDecodeWav = Define<DecodeWav>(
    "decode_wav", "audio, sample_rate", InferDecodeWav, EvaluateDecodeWav,
    R"(The samples of a WAV file of 16-bit PCM, as float32 [samples, channels] in [-1, 1), and their rate as
an int32 scalar.

(C1) `x` is a scalar string.)");

}  // namespace inlet::host
