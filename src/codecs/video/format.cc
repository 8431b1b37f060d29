#include "codecs/video/format.h"

#include <cmath>
#include <utility>

#include "core/error.h"

namespace headrace::codecs::video {
namespace {

using kernels::YuvMatrix;
using Weights = std::array<std::array<double, 3>, 3>;

constexpr int kPlanarRgb = 0;
constexpr int16_t kHalf = 1 << (YuvMatrix::kResultBits - 1);

// The shares of red and of blue in the luma. As in FFmpeg, a video that does not say has BT.601's.
std::pair<double, double> luma_shares(int matrix) {
  switch (matrix) {
    case 1: return {0.2126, 0.0722};
    case 2:
    case 3:
    case 5:
    case 6: return {0.299, 0.114};
    case 4: return {0.30, 0.11};
    case 7: return {0.212, 0.087};
    case 9: return {0.2627, 0.0593};
    default: fail("its colour matrix, number {} of H.273, is not supported", matrix);
  }
}

}  // namespace

const char* name_of(Codec codec) {
  constexpr std::array kNames{"H.264", "HEVC", "VP8", "VP9", "AV1", "MPEG-4", "MJPEG"};
  return kNames.at(static_cast<size_t>(codec));
}

YuvMatrix matrix_of(const Format& format, ImageType type) {
  const double full = 255.0 * (1 << (format.depth - 8)) / ((1 << format.depth) - 1);
  YuvMatrix matrix{.bias = {kHalf, kHalf, kHalf}};
  Weights weights{};
  if (type == ImageType::kYCbCr) {
    require(format.matrix != kPlanarRgb, "the video is stored as RGB, and so has no YCbCr");
    const double chroma = format.is_gray ? 0 : 1;
    weights = {{{1, 0, 0}, {0, chroma, 0}, {0, 0, chroma}}};
    if (format.is_gray) matrix.bias = matrix_that_fills({0, 128, 128}).bias;
  } else if (format.matrix == kPlanarRgb) {
    weights = {{{0, 0, full}, {full, 0, 0}, {0, full, 0}}};
  } else {
    const auto [red, blue] = luma_shares(format.matrix);
    const double y = format.is_full_range ? full : 255.0 / 219;
    const double chroma = format.is_gray ? 0 : format.is_full_range ? full : 255.0 / 224;
    const double u = 2 * (1 - blue) * chroma, v = 2 * (1 - red) * chroma, green = 1 - red - blue;
    weights = {{{y, 0, v}, {y, -u * blue / green, -v * red / green}, {y, u, 0}}};
    matrix.center = {static_cast<int16_t>(format.is_full_range ? 0 : 16 << 7), 128 << 7, 128 << 7};
  }
  for (int channel = 0; channel < 3; channel++) {
    for (int plane = 0; plane < 3; plane++) {
      matrix.weights[channel][plane] = static_cast<int16_t>(
          std::lround(weights[channel][plane] * (1 << YuvMatrix::kWeightBits)));
    }
  }
  return matrix;
}

YuvMatrix matrix_that_fills(std::array<uint8_t, 3> color) {
  YuvMatrix matrix;
  for (int channel = 0; channel < 3; channel++) {
    matrix.bias[channel] = static_cast<int16_t>((color[channel] << YuvMatrix::kResultBits) + kHalf);
  }
  return matrix;
}

}  // namespace headrace::codecs::video
