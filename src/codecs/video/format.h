// What all frames of a video have in common.
#pragma once

#include <array>
#include <cstdint>

#include "codecs/common/bytes.h"
#include "core/image_types.h"
#include "kernels/yuv/yuv.h"

namespace headrace::codecs::video {

enum class Codec : uint8_t { kH264, kHevc, kVp8, kVp9, kAv1, kMpeg4, kMjpeg };

const char* name_of(Codec codec);

struct Format {
  Codec codec = Codec::kH264;
  uint32_t codec_tag = 0;  // tells FFmpeg of some encoders' faults
  int reordering = 0;      // how many frames may be decoded before an earlier one

  int width = 0, height = 0;  // as decoded
  int depth = 8, shift_x = 0, shift_y = 0;
  bool is_gray = false, is_interlaced = false, is_full_range = false;
  int matrix = 2;  // the code of ITU-T H.273; 2 is unspecified
  kernels::Orientation orientation;

  int upright_width() const { return orientation.transpose ? height : width; }
  int upright_height() const { return orientation.transpose ? width : height; }
};

// `type` is RGB, or YCbCr for the values as they are stored. Throws if the matrix is not supported.
kernels::YuvMatrix matrix_of(const Format& format, ImageType type);

kernels::YuvMatrix matrix_that_fills(std::array<uint8_t, 3> color);

}  // namespace headrace::codecs::video
