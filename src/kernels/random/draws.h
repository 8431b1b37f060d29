// Defines the draws, one at a time and for both devices. Element i of a sample takes word i % 4 of
// Philox block i / 4, so no bits are wasted and elements can be drawn in any order.
#pragma once

#include <cmath>
#include <cstdint>

#include "core/random.h"
#include "kernels/random/noise.h"

namespace headrace::kernels::noise {

constexpr int kBlockWords = 4;

template <class T>
struct Block {
  T at[kBlockWords];
};

HEADRACE_HOST_DEVICE Block<uint32_t> words_of(uint64_t stream, uint64_t block) {
  Random random(stream, block);
  const uint64_t first = random.bits(), second = random.bits();
  return {{static_cast<uint32_t>(first), static_cast<uint32_t>(first >> 32),
           static_cast<uint32_t>(second), static_cast<uint32_t>(second >> 32)}};
}

// Taylor's terms, which are exact to a float within an eighth of a turn. A library's sine
// would change the random streams.
constexpr float kSin3 = -1. / 6, kSin5 = 1. / 120, kSin7 = -1. / 5040, kSin9 = 1. / 362880;
constexpr float kCos2 = -1. / 2, kCos4 = 1. / 24, kCos6 = -1. / 720, kCos8 = 1. / 40320;
constexpr float kQuarterTurnPerWord = 1.5707963267948966 * 0x1p-32;

// Box and Muller's transform. The angle's word gives a direction in the quarter around the x axis,
// and its two lowest bits carry that into any of the four quarters.
HEADRACE_HOST_DEVICE void normal_pair(uint32_t radius_word, uint32_t angle_word, float& x,
                                      float& y) {
  const float unit = static_cast<float>(static_cast<int32_t>(radius_word >> 1 | 1)) * 0x1p-31f;
  const float length = std::sqrt(-2 * std::log(unit));
  const float radius = (angle_word & 1) != 0 ? -length : length;
  const float a = static_cast<float>(static_cast<int32_t>(angle_word)) * kQuarterTurnPerWord;
  const float a2 = a * a;
  const float sine = a * (1 + a2 * (kSin3 + a2 * (kSin5 + a2 * (kSin7 + a2 * kSin9))));
  const float cosine = 1 + a2 * (kCos2 + a2 * (kCos4 + a2 * (kCos6 + a2 * kCos8)));
  const bool swaps = (angle_word & 2) != 0;
  x = radius * (swaps ? sine : cosine);
  y = radius * (swaps ? cosine : sine);
}

// Small Poisson counts come from adding up the chances of 0, 1, 2... until they pass a uniform
// number. That number stays a little below 1, so that rounding cannot keep the sum from passing it.
constexpr float kMaxSummedRate = 32, kUnitPerWord = (1 - 0x1p-19f) * 0x1p-24f;
constexpr int kMaxSummedCount = 80;

HEADRACE_HOST_DEVICE float small_poisson(float rate, uint32_t word) {
  if (!(rate > 0)) return 0;
  float chance = std::exp(-rate), left = static_cast<float>(word >> 8) * kUnitPerWord - chance;
  float count = 0;
  while (left >= 0 && count < kMaxSummedCount) {
    count += 1;
    chance *= rate / count;
    left -= chance;
  }
  return count;
}

// Hörmann's transformed rejection (PTRS, 1993), with a stream that only this element uses.
HEADRACE_HOST_DEVICE double large_poisson(double rate, uint64_t stream, int64_t element) {
  if (rate > 0x1p100) return rate;  // whose spread is less than a double resolves
  Random random(~stream, element);
  const double b = 0.931 + 2.53 * std::sqrt(rate), a = -0.059 + 0.02483 * b;
  while (true) {
    const double u = random.unit_double() - 0.5, v = random.unit_double();
    const double margin = 0.5 - std::fabs(u);
    if (margin == 0) continue;
    const double count = std::floor((2 * a / margin + b) * u + rate + 0.43);
    if (margin >= 0.07 && v <= 0.9277 - 3.6224 / (b - 2)) return count;
    if (count < 1 || (margin < 0.013 && v > margin)) continue;
    // Stirling's series, arranged so that large terms do not cancel.
    const double excess = rate - count;
    const double log_chance = count * std::log1p(excess / count) - excess -
                              0.5 * std::log(6.283185307179586 * count) - 1 / (12 * count);
    const double hat = (1.1239 + 1.1328 / (b - 3.4)) / (a / (margin * margin) + b);
    if (std::log(v * hat) <= log_chance) return count;
  }
}

// Sets the channels of a pixel whose word is below `noise_below`. T has the size of an element.
template <class T>
HEADRACE_HOST_DEVICE void season(T* data, const SaltAndPepperParams& params, int64_t pixel,
                                 uint32_t word) {
  const auto value = static_cast<T>(word < params.salt_below ? params.salt : params.pepper);
  const int64_t stride = params.channel_stride, channels = params.channels;
  const int64_t outer = stride == 1 ? pixel : pixel < stride ? 0 : pixel / stride;
  T* first = data + pixel + outer * stride * (channels - 1);
  for (int64_t c = 0; c < channels; c++) first[c * stride] = value;
}

// Whether noise is added in float. Wider types would lose their low bits, so they use double.
constexpr bool fits_float(DType dtype) { return size_of(dtype) <= 2 || dtype == DType::kFloat32; }

}  // namespace headrace::kernels::noise
