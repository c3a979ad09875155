// PNG by libpng, JPEG by libjpeg-turbo, and plain BMP, with the pixels that TensorFlow gives.

#include <csetjmp>
#include <cstdio>  // libjpeg's headers need it.
#include <cstdlib>
#include <string>

#include "ir/status.h"
#include "jpeglib.h"
#include "ops/host/linked_kernel.h"
#include "ops/host/ops.h"
#include "png.h"

// This needs the settings that jpeglib.h brings.
#include "jerror.h"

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
    // These chunks hold compressed text, which could take a thousand times the file's size.
    png_set_keep_unknown_chunks(png_, PNG_HANDLE_CHUNK_NEVER,
                                reinterpret_cast<png_const_bytep>("zTXt\0iTXt"), 2);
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

// The library's simpler interface, TurboJPEG, reports an error that follows a warning as a warning.
class JpegReader {
 public:
  JpegReader() {
    jpeg_.client_data = this;
    jpeg_.err = jpeg_std_error(&errors_);
    errors_.error_exit = Fail;
    // TensorFlow passes over the warnings, except that the file ends too soon.
    errors_.emit_message = [](j_common_ptr jpeg, int) {
      if (jpeg->err->msg_code == JWRN_JPEG_EOF) Fail(jpeg);
    };
  }
  JpegReader(const JpegReader&) = delete;
  JpegReader& operator=(const JpegReader&) = delete;
  ~JpegReader() { jpeg_destroy_decompress(&jpeg_); }

  absl::StatusOr<Tensor> Read(KernelContext& c, std::string_view file, const DecodeImage& options) {
    INLET_RETURN_IF_ERROR(Try([&] {
      jpeg_create_decompress(&jpeg_);
      jpeg_mem_src(&jpeg_, reinterpret_cast<const unsigned char*>(file.data()), file.size());
      jpeg_read_header(&jpeg_, TRUE);
    }));
    // A file of several scans is first read whole, at two bytes for each sample.
    if (jpeg_has_multiple_scans(&jpeg_) != FALSE) {
      INLET_RETURN_IF_ERROR(
          c.CheckBytes(int64_t{2} * jpeg_.image_height * jpeg_.image_width * jpeg_.num_components));
    }
    const int64_t channels = options.channels() > 0 ? options.channels() : jpeg_.num_components;
    INLET_REQUIRE(jpeg_.num_components != 4, "the JPEG is in CMYK; save it in RGB");
    INLET_REQUIRE(channels == 1 || channels == 3, "a JPEG cannot give ", channels, " channels");
    jpeg_.out_color_space = channels == 1 ? JCS_GRAYSCALE : JCS_RGB;
    jpeg_.scale_denom = options.ratio();
    jpeg_.dct_method = options.accurate() ? JDCT_ISLOW : JDCT_IFAST;
    jpeg_.do_fancy_upsampling = options.smooth() ? TRUE : FALSE;
    jpeg_.progress = &progress_;
    INLET_RETURN_IF_ERROR(Try([&] { jpeg_start_decompress(&jpeg_); }));

    // Only the library knows the size, since it does not shrink a lossless file.
    const Shape shape = {jpeg_.output_height, jpeg_.output_width, jpeg_.output_components};
    INLET_ASSIGN_OR_RETURN(Tensor pixels, c.Scratch(DType::kUInt8, shape));
    INLET_RETURN_IF_ERROR(Try([&] {
      for (int64_t row = 0; row < shape[0]; ++row) {
        JSAMPROW start = &pixels.mutable_data<uint8_t>()[row * shape[1] * shape[2]];
        jpeg_read_scanlines(&jpeg_, &start, 1);
      }
    }));
    return pixels;
  }

 private:
  // libjpeg reports an error by jumping out of `steps`, so they must own nothing.
  template <typename Steps>
  absl::Status Try(Steps steps) {
    // NOLINTNEXTLINE(cert-err52-cpp,modernize-avoid-setjmp-longjmp)
    if (setjmp(escape_) != 0) return Invalid("cannot decode the JPEG: ", Printable(error_));
    steps();
    return absl::OkStatus();
  }

  [[noreturn]] void Stop(const char* message) {
    error_ = message;
    std::longjmp(escape_, 1);  // NOLINT(cert-err52-cpp,modernize-avoid-setjmp-longjmp)
  }

  static void Fail(j_common_ptr jpeg) {
    char message[JMSG_LENGTH_MAX];
    jpeg->err->format_message(jpeg, message);
    static_cast<JpegReader*>(jpeg->client_data)->Stop(message);
  }

  static void LimitScans(j_common_ptr jpeg) {
    constexpr int kMostScans = 500;  // Each is a pass over the whole picture.
    auto& reader = *static_cast<JpegReader*>(jpeg->client_data);
    if (reader.jpeg_.input_scan_number > kMostScans) reader.Stop("it has too many scans");
  }

  jpeg_decompress_struct jpeg_{};
  jpeg_error_mgr errors_{};
  jpeg_progress_mgr progress_{.progress_monitor = LimitScans};
  std::jmp_buf escape_{};
  std::string error_;
};

// Rows are padded to four bytes, and go upwards unless the height is negative. Blue comes first.
absl::StatusOr<Tensor> ReadBmp(KernelContext& c, std::string_view file, int64_t wanted) {
  INLET_REQUIRE(file.size() >= 34, "the BMP is truncated");
  const auto field = [&](size_t start, size_t size) -> int64_t {
    int32_t number = 0;
    file.copy(reinterpret_cast<char*>(&number), size, start);
    return number;
  };
  const int64_t start = field(10, 4), width = field(18, 4), height = field(22, 4);
  const int64_t bits = field(28, 2), stored = bits / 8, channels = wanted > 0 ? wanted : stored;
  INLET_REQUIRE(bits == 8 || bits == 24 || bits == 32, "the BMP has ", bits, " bits for a pixel");
  INLET_REQUIRE(channels == stored || channels == 3, "this BMP cannot give ", channels,
                " channels");
  const int64_t rows = std::abs(height), stride = (width * stored + 3) / 4 * 4;
  INLET_REQUIRE(start >= 0 && width > 0 && rows > 0 && rows <= (std::ssize(file) - start) / stride,
                "the BMP is truncated or compressed");
  INLET_ASSIGN_OR_RETURN(Tensor pixels, c.Scratch(DType::kUInt8, {rows, width, channels}));
  for (int64_t i = 0; i < pixels.size(); ++i) {
    const int64_t row = i / channels / width, column = i / channels % width, channel = i % channels;
    const int64_t place = stored == 1 ? 0 : channel == 3 ? 3 : 2 - channel;
    pixels.mutable_bytes()[i] =
        file[start + (height < 0 ? row : rows - 1 - row) * stride + column * stored + place];
  }
  return pixels;
}

bool IsPng(std::string_view file) { return file.starts_with("\x89PNG"); }

absl::StatusOr<Tensor> ReadImage(KernelContext& c, std::string_view file,
                                 const DecodeImage& options) {
  if (IsPng(file)) {
    return PngReader(file).Read(c, static_cast<int>(options.channels()),
                                options.dtype() != DType::kUInt8);
  }
  if (file.starts_with("\xff\xd8\xff")) return JpegReader().Read(c, file, options);
  INLET_REQUIRE(file.starts_with("BM"), "the image is not PNG, JPEG or BMP");
  return ReadBmp(c, file, options.channels());
}

absl::Status EvaluateDecodeImage(KernelContext& c) {
  const DecodeImage options(c.attrs());
  const std::string_view file = c.operand(0).StringAt(0);
  INLET_ASSIGN_OR_RETURN(const Tensor pixels, ReadImage(c, file, options));
  if (pixels.dtype() == options.dtype()) {
    c.SetResult(0, pixels);
    return absl::OkStatus();
  }
  // TensorFlow widens a PNG's bytes by repeating them, and the others' by shifting them.
  const bool is_png = IsPng(file);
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
