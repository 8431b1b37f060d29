// One of Pillow's operations on a byte image of one or three interleaved channels. Each sample of a
// batch may have another, so an automatic augmentation is a few launches however many it offers.
#pragma once

#include <array>
#include <cstdint>
#include <span>

#include "core/image_types.h"
#include "kernels/common/border.h"
#include "kernels/common/job.h"

namespace headrace::kernels {

enum class Adjustment : uint8_t {
  // A table for each channel.
  kInvert,
  kPosterize,
  kSolarize,
  kSolarizeAdd,
  kBrightness,
  // The same, made from the histograms.
  kContrast,
  kAutoContrast,
  kEqualize,
  // Pixel by pixel.
  kKeep,
  kSaturation,
  kHue,
  kPreciseHue,
  kPermute,
  kSharpness,
  kAffine,
  kPerspective,
  kPad,
};

constexpr bool uses_tables(Adjustment kind) { return kind < Adjustment::kKeep; }
constexpr bool uses_histograms(Adjustment kind) {
  return uses_tables(kind) && kind >= Adjustment::kContrast;
}

struct AdjustParams {
  Adjustment kind = Adjustment::kKeep;
  float value = 0;
  std::array<uint8_t, 3> bytes{};  // the fill colour or, for kPermute, each channel's source
  Interpolation filter = Interpolation::kNearest;
  Border border = Border::kConstant;  // for kPad

  // From the output's coordinates to the input's: the first eight of a 3x3 matrix whose last is 1.
  std::array<double, 8> map{1, 0, 0, 0, 1, 0, 0, 0};
};

// An image has fewer than 2^31 bytes.
void adjust(const Job<AdjustParams>& job);
void adjust_batch(GpuQueue& gpu, std::span<const Job<AdjustParams>> jobs);

}  // namespace headrace::kernels
