#include "codecs/jpeg/decoder.h"

#include <algorithm>
#include <array>
#include <cstring>
#include <memory>
#include <span>

#include "codecs/common/color_rows.h"
#include "codecs/jpeg/header.h"
#include "codecs/jpeg/reader.h"
#include "core/error.h"

namespace headrace::codecs {
namespace {

constexpr int kRowsAtOnce = 4;  // the most that libjpeg gives in one call

// What to ask of libjpeg; `write_row` does the rest.
J_COLOR_SPACE color_space_for(int components, ImageType type) {
  if (components == 4) return JCS_CMYK;
  if (type == ImageType::kGray || (type == ImageType::kAny && components == 1)) {
    return JCS_GRAYSCALE;
  }
  return type == ImageType::kBgr ? JCS_EXT_BGR : JCS_RGB;
}

class WindowDecoder {
 public:
  WindowDecoder(Bytes file, const DecodeParams& params)
      : jpeg_(file), window_(params.window), type_(params.type) {
    check_window(params, static_cast<int>(jpeg_->image_height),
                 static_cast<int>(jpeg_->image_width));
    jpeg_->out_color_space = color_space_for(jpeg_->num_components, type_);
    jpeg_->dct_method = params.fast_idct ? JDCT_IFAST : JDCT_ISLOW;
    converts_ = jpeg_->out_color_space == JCS_CMYK || type_ == ImageType::kYCbCr;
    out_pitch_ = static_cast<size_t>(window_.width) * output_channels(params.info, type_);

    // Arithmetic decoding takes missing bytes for zeros, and so cannot tell that any are missing.
    const bool has_end = has_end_marker(file, file.size() - jpeg_->src->bytes_in_buffer);
    require(has_end || jpeg_->arith_code == FALSE, "the JPEG is cut short");
    must_reach_end_ = !has_end && jpeg_.call(jpeg_has_multiple_scans) == FALSE;
  }

  void decode(uint8_t* out) {
    jpeg_.call(jpeg_start_decompress);  // reads all scans, if there are several
    const bool ended_early = jpeg_.ran_out() || jpeg_.lacks_last_byte();
    require(has_every_component() && (!ended_early || has_every_coefficient()),
            "the JPEG is cut short: some of its scans are missing");
    const size_t left_margin = crop_columns();
    if (window_.y > 0) jpeg_.call(jpeg_skip_scanlines, window_.y);

    const size_t pitch = size_t{jpeg_->output_width} * jpeg_->output_components;
    const auto buffer = std::make_unique_for_overwrite<uint8_t[]>((kRowsAtOnce + 1) * pitch);
    rgb_row_ = &buffer[kRowsAtOnce * pitch];
    const bool in_place = !converts_ && pitch == out_pitch_;
    for (int y = 0; y < window_.height;) {
      uint8_t* rows = in_place ? out + y * pitch : buffer.get();
      const int count = read_rows(rows, pitch, window_.height - y);
      for (int i = 0; i < count && !in_place; ++i) {
        write_row(rows + i * pitch + left_margin, out + (y + i) * out_pitch_);
      }
      y += count;
    }
    while (must_reach_end_ && jpeg_->output_scanline < jpeg_->output_height) {
      read_rows(buffer.get(), pitch, 1);
    }
  }

 private:
  bool has_every_component() {
    return std::all_of(jpeg_->comp_info, jpeg_->comp_info + jpeg_->num_components,
                       [](const auto& component) { return component.quant_table != nullptr; });
  }

  bool has_every_coefficient() {
    for (int c = 0; jpeg_->progressive_mode != FALSE && c < jpeg_->num_components; ++c) {
      if (std::ranges::count(jpeg_->coef_bits[c], 0) != DCTSIZE2) return false;
    }
    return true;
  }

  // Returns the bytes that libjpeg's rows will still have to the left of the window.
  size_t crop_columns() {
    // libjpeg treats the sides of a crop as the image's when it smooths, so they must lie outside
    // the window. It smooths chroma over a sample, and the blocks of a progressive image that
    // lacks coefficients over several blocks. It also stops smoothing in very narrow crops.
    const int width = static_cast<int>(jpeg_->output_width);
    const int margin = !has_every_coefficient() ? width : jpeg_->max_h_samp_factor > 1 ? 2 : 0;
    const int right = std::min(width, std::max(window_.x + window_.width + margin, 8));
    JDIMENSION left = std::max(0, std::min(window_.x - margin, right - 8));
    JDIMENSION columns = right - left;
    jpeg_.call(jpeg_crop_scanline, &left, &columns);
    return static_cast<size_t>(window_.x - left) * jpeg_->output_components;
  }

  int read_rows(uint8_t* first, size_t pitch, int most) {
    std::array<JSAMPROW, kRowsAtOnce> rows{};
    const int count = std::min(most, kRowsAtOnce);
    for (int i = 0; i < count; ++i) rows[i] = first + i * pitch;
    const JDIMENSION read = jpeg_.call(jpeg_read_scanlines, rows.data(), count);
    if (read == 0) fail(ErrorKind::kInternal, "libjpeg gave no row {}", jpeg_->output_scanline);
    return static_cast<int>(read);
  }

  void write_row(const uint8_t* row, uint8_t* out) {
    if (!converts_) {
      std::memcpy(out, row, out_pitch_);
      return;
    }
    if (jpeg_->out_color_space == JCS_CMYK) {
      cmyk_row_to_rgb(row, window_.width, rgb_row_);
      row = rgb_row_;
    }
    convert_rgb_row(row, window_.width, type_, out);
  }

  JpegReader jpeg_;
  Window window_;
  ImageType type_;
  bool converts_, must_reach_end_;
  size_t out_pitch_;
  uint8_t* rgb_row_ = nullptr;
};

}  // namespace

ImageInfo probe_jpeg(Bytes file) {
  const JpegHeader header = read_jpeg_header(file);
  return {.format = ImageFormat::kJpeg,
          .height = header.height,
          .width = header.width,
          .channels = header.component_count == 1 ? 1 : 3,
          .orientation = read_exif_orientation(header.exif),
          .is_progressive_jpeg = header.progressive};
}

void decode_with_libjpeg(Bytes file, const DecodeParams& params, uint8_t* out) {
  WindowDecoder(file, params).decode(out);
}

}  // namespace headrace::codecs
