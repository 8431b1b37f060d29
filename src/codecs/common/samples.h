// The samples of images, as bytes, 16-bit words or floats.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <span>

#include "core/dtype.h"

namespace headrace::codecs {

// Its type holds the product of two samples.
template <class T>
inline constexpr auto kWhite = uint32_t{std::numeric_limits<T>::max()};
template <>
inline constexpr auto kWhite<float> = 1.f;

constexpr DType dtype_for_bits(int bits) { return bits > 8 ? DType::kUint16 : DType::kUint8; }

// Reads numbers of 1 to 16 bits, the most significant bit first.
template <class T>
void unpack_samples(const uint8_t* packed, int bits, std::span<T> samples) {
  if (bits == 8) {
    std::copy_n(packed, samples.size(), samples.begin());
    return;
  }
  uint32_t held = 0;
  int held_bits = 0;
  for (T& sample : samples) {
    for (; held_bits < bits; held_bits += 8) held = held << 8 | *packed++;
    held_bits -= bits;
    sample = (held >> held_bits) & ((1U << bits) - 1);
  }
}

// Scales samples from 0 to `white` so that they use the whole range of T.
template <class T>
void stretch_samples(std::span<T> samples, uint32_t white) {
  if (white == kWhite<T>) return;
  for (T& sample : samples)
    sample = (std::min<uint32_t>(sample, white) * kWhite<T> + white / 2) / white;
}

template <class T>
void invert_samples(std::span<T> samples) {
  for (T& sample : samples) sample = kWhite<T> - sample;
}

}  // namespace headrace::codecs
