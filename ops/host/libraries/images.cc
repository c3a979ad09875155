// PNG by libpng and JPEG by libjpeg-turbo, set up to give the pixels that TensorFlow does.

#include <csetjmp>
#include <string>

#include "absl/cleanup/cleanup.h"
#include "absl/strings/match.h"
#include "ir/status.h"
#include "ops/host/linked_kernel.h"
#include "ops/host/ops.h"
#include "png.h"
#include "turbojpeg.h"

namespace inlet::host {
namespace {

class PngReader {
 public:
  explicit PngReader(std::string_view file)
      : rest_(file),
        png_(png_create_read_struct(PNG_LIBPNG_VER_STRING, this, Fail,
                                    [](png_structp, png_const_charp) {})),
        info_(png_create_info_struct(png_)) {}
  PngReader(const PngReader&) = delete;
  PngReader& operator=(const PngReader&) = delete;
  ~PngReader() { png_destroy_read_struct(&png_, &info_, nullptr); }

  // As uint8, or as uint16 if the file has 16 bits and they are wanted.
  absl::StatusOr<Tensor> Read(KernelContext& c, int channels, bool wants_16_bits) {
    int passes = 0;
    INLET_RETURN_IF_ERROR(Try([&] { passes = Begin(channels, wants_16_bits); }));
    const bool is_wide = png_get_bit_depth(png_, info_) == 16;
    const Shape shape = {png_get_image_height(png_, info_), png_get_image_width(png_, info_),
                         png_get_channels(png_, info_)};
    INLET_ASSIGN_OR_RETURN(Tensor pixels,
                           c.Scratch(is_wide ? DType::kUInt16 : DType::kUInt8, shape));
    const size_t stride = png_get_rowbytes(png_, info_);
    INLET_REQUIRE(stride * shape[0] == pixels.bytes().size(),
                  "the PNG's samples are not whole bytes");
    INLET_RETURN_IF_ERROR(Try([&] {
      for (int64_t row = 0; row < passes * shape[0]; ++row) {
        char* start = pixels.mutable_bytes() + row % shape[0] * stride;
        png_read_row(png_, reinterpret_cast<png_bytep>(start), nullptr);
      }
    }));
    return pixels;
  }

 private:
  // libpng reports an error by jumping out of `steps`, so they must own nothing.
  template <typename Steps>
  absl::Status Try(Steps steps) {
    INLET_REQUIRE(info_ != nullptr, "libpng cannot start");
    // NOLINTNEXTLINE(cert-err52-cpp,modernize-avoid-setjmp-longjmp)
    if (setjmp(png_jmpbuf(png_)) != 0) return Invalid("cannot decode the PNG: ", Printable(error_));
    steps();
    return absl::OkStatus();
  }

  static void Fail(png_structp png, png_const_charp message) {
    static_cast<PngReader*>(png_get_error_ptr(png))->error_ = message;
    png_longjmp(png, 1);
  }

  static void Take(png_structp png, png_bytep bytes, size_t count) {
    std::string_view& rest = static_cast<PngReader*>(png_get_io_ptr(png))->rest_;
    if (count > rest.size()) png_error(png, "it is truncated");
    rest.remove_prefix(rest.copy(reinterpret_cast<char*>(bytes), count));
  }

  // Reads the header and chooses the conversions. Returns the number of passes over the rows.
  int Begin(int channels, bool wants_16_bits) {
    png_set_read_fn(png_, this, Take);
    png_read_info(png_, info_);
    const int colour = png_get_color_type(png_, info_), depth = png_get_bit_depth(png_, info_);
    const bool has_palette = colour == PNG_COLOR_TYPE_PALETTE;
    const bool is_grey = (colour & PNG_COLOR_MASK_COLOR) == 0;
    const bool has_alpha = (colour & PNG_COLOR_MASK_ALPHA) != 0;
    const bool has_key = png_get_valid(png_, info_, PNG_INFO_tRNS) != 0;
    if (channels == 0) channels = !has_palette ? png_get_channels(png_, info_) : has_key ? 4 : 3;

    if (channels % 2 == 1) {
      if (has_alpha || has_key) png_set_strip_alpha(png_);
    } else if (has_key) {
      png_set_tRNS_to_alpha(png_);
    } else if (!has_alpha) {
      png_set_add_alpha(png_, (1U << depth) - 1, PNG_FILLER_AFTER);
    }
    if (depth == 16) (wants_16_bits ? png_set_swap : png_set_strip_16)(png_);
    png_set_packing(png_);
    if (has_palette) png_set_palette_to_rgb(png_);
    if (is_grey && depth < 8) png_set_expand_gray_1_2_4_to_8(png_);
    if (is_grey && channels >= 3) png_set_gray_to_rgb(png_);
    if (!is_grey && channels < 3) png_set_rgb_to_gray(png_, PNG_ERROR_ACTION_NONE, 0.299, 0.587);
    const int passes = png_set_interlace_handling(png_);
    png_read_update_info(png_, info_);
    return passes;
  }

  std::string_view rest_;
  std::string error_;
  png_structp png_;
  png_infop info_;
};

absl::StatusOr<Tensor> ReadJpeg(KernelContext& c, std::string_view file,
                                const DecodeImage& options) {
  tjhandle jpeg = tj3Init(TJINIT_DECOMPRESS);
  INLET_REQUIRE(jpeg != nullptr, "libjpeg-turbo cannot start");
  const absl::Cleanup destroy = [&] { tj3Destroy(jpeg); };
  // TensorFlow passes over the library's warnings, except that the file ends too soon.
  const auto check = [&](int result) -> absl::Status {
    if (result == 0) return absl::OkStatus();
    const bool is_warning = tj3GetErrorCode(jpeg) == TJERR_WARNING;
    const std::string_view message = tj3GetErrorStr(jpeg);
    INLET_REQUIRE(is_warning && !absl::StrContains(message, "Premature end of JPEG file"),
                  "cannot decode the JPEG: ", Printable(message));
    return absl::OkStatus();
  };
  const auto* bytes = reinterpret_cast<const unsigned char*>(file.data());
  INLET_RETURN_IF_ERROR(check(tj3DecompressHeader(jpeg, bytes, file.size())));
  const int64_t height = tj3Get(jpeg, TJPARAM_JPEGHEIGHT), width = tj3Get(jpeg, TJPARAM_JPEGWIDTH);
  INLET_REQUIRE(height > 0 && width > 0, "the JPEG holds no picture");
  // A progressive file is first read whole, at two bytes for each sample.
  const bool is_grey = tj3Get(jpeg, TJPARAM_COLORSPACE) == TJCS_GRAY;
  if (tj3Get(jpeg, TJPARAM_PROGRESSIVE) == 1) {
    INLET_RETURN_IF_ERROR(c.CheckBytes(height * width * (is_grey ? 2 : 6)));
  }
  const int64_t channels = options.channels() > 0 ? options.channels() : is_grey ? 1 : 3;
  INLET_REQUIRE(channels == 1 || channels == 3, "a JPEG cannot give ", channels, " channels");

  constexpr int kMostScans = 500;  // Each is a pass over the whole picture.
  const int ratio = static_cast<int>(options.ratio());
  INLET_RETURN_IF_ERROR(check(tj3Set(jpeg, TJPARAM_SCANLIMIT, kMostScans)));
  INLET_RETURN_IF_ERROR(check(tj3Set(jpeg, TJPARAM_FASTDCT, options.accurate() ? 0 : 1)));
  INLET_RETURN_IF_ERROR(check(tj3Set(jpeg, TJPARAM_FASTUPSAMPLE, options.smooth() ? 0 : 1)));
  INLET_RETURN_IF_ERROR(check(tj3SetScalingFactor(jpeg, {1, ratio})));
  const Shape shape = {(height + ratio - 1) / ratio, (width + ratio - 1) / ratio, channels};
  INLET_ASSIGN_OR_RETURN(Tensor pixels, c.Scratch(DType::kUInt8, shape));
  INLET_RETURN_IF_ERROR(
      check(tj3Decompress8(jpeg, bytes, file.size(), pixels.mutable_data<uint8_t>().data(), 0,
                           channels == 1 ? TJPF_GRAY : TJPF_RGB)));
  return pixels;
}

absl::Status EvaluateDecodeImage(KernelContext& c) {
  const DecodeImage options(c.attrs());
  const std::string_view file = c.operand(0).StringAt(0);
  const bool is_png = file.starts_with("\x89PNG");
  INLET_REQUIRE(is_png || file.starts_with("\xff\xd8\xff"), "the image is neither PNG nor JPEG");
  INLET_ASSIGN_OR_RETURN(const Tensor pixels,
                         is_png ? PngReader(file).Read(c, static_cast<int>(options.channels()),
                                                       options.dtype() != DType::kUInt8)
                                : ReadJpeg(c, file, options));
  if (pixels.dtype() == options.dtype()) {
    c.SetResult(0, pixels);
    return absl::OkStatus();
  }
  // TensorFlow widens a PNG's bytes by repeating them, and a JPEG's by shifting them.
  const int64_t widening = pixels.dtype() == DType::kUInt16 ? 1 : is_png ? 257 : 256;
  const float scale = 1.0F / static_cast<float>(is_png ? 65535 : 255 * 256);
  INLET_ASSIGN_OR_RETURN(Tensor* const result, c.Allocate(0, pixels.shape()));
  for (int64_t i = 0; i < pixels.size(); ++i) {
    const auto sample = static_cast<uint16_t>(pixels.IntAt(i) * widening);
    if (result->dtype() == DType::kUInt16) {
      result->mutable_data<uint16_t>()[i] = sample;
    } else {
      result->mutable_data<float>()[i] = static_cast<float>(sample) * scale;
    }
  }
  return absl::OkStatus();
}

const LinkedKernel kLinked(kDecodeImage, EvaluateDecodeImage);

}  // namespace
}  // namespace inlet::host
