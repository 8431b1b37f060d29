// Turns a decoder's planes into upright pixels of three bytes. Both devices give the same bytes.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <span>

#include "core/portable.h"
#include "kernels/common/orientation.h"

namespace headrace {
class GpuQueue;
}

namespace headrace::kernels {

struct YuvPlanes {
  std::array<const uint8_t*, 3> data{};  // null for a frame that has only the matrix's `bias`
  std::array<int, 3> pitch{};            // in bytes
  int depth = 8;                         // with more bits, a value takes two bytes
  int shift_x = 0, shift_y = 0;          // a chroma value serves 2^shift pixels

  // As a GPU's engines write them: U and V take turns, and deep values fill the high bits.
  bool is_from_engine = false;
};

// For values that are scaled to 15 bits.
struct YuvMatrix {
  static constexpr int kWeightBits = 13, kResultBits = 5;

  std::array<int16_t, 3> center{};
  std::array<std::array<int16_t, 3>, 3> weights{};
  std::array<int16_t, 3> bias{};  // with the half that rounds
};

struct YuvFrame {
  YuvPlanes in;
  int width = 0, height = 0;  // of the input
  YuvMatrix matrix;
  Orientation orientation;
  uint8_t* out = nullptr;

  HEADRACE_HOST_DEVICE int value(int plane, int x, int y) const {
    if (in.data[plane] == nullptr) return 0;
    if (plane > 0) x = x >> in.shift_x << (in.is_from_engine ? 1 : 0), y >>= in.shift_y;
    const uint8_t* row = in.data[plane] + int64_t{y} * in.pitch[plane];
    if (in.depth == 8) return row[x] << 7;
    const int stored = reinterpret_cast<const uint16_t*>(row)[x];
    return (in.is_from_engine ? stored >> (16 - in.depth) : stored) << (15 - in.depth);
  }

  HEADRACE_HOST_DEVICE void convert_pixel(int x, int y, uint8_t* to) const {
    int centered[3];
    for (int plane = 0; plane < 3; plane++) {
      centered[plane] = value(plane, x, y) - matrix.center[plane];
    }
    for (int channel = 0; channel < 3; channel++) {
      int sum = matrix.bias[channel];
      for (int plane = 0; plane < 3; plane++) {
        sum += (centered[plane] * matrix.weights[channel][plane] + (1 << 14)) >> 15;
      }
      to[channel] = static_cast<uint8_t>(std::clamp(sum >> YuvMatrix::kResultBits, 0, 255));
    }
  }

  // Which pixel of the output an input's pixel becomes.
  HEADRACE_HOST_DEVICE int64_t place_of(int x, int y) const {
    const int row = orientation.flip_rows ? height - 1 - y : y;
    const int column = orientation.flip_columns ? width - 1 - x : x;
    return orientation.transpose ? int64_t{column} * height + row : int64_t{row} * width + column;
  }
};

void convert_yuv(const YuvFrame& frame);
void convert_yuv_batch(GpuQueue& gpu, std::span<const YuvFrame> frames);

}  // namespace headrace::kernels
