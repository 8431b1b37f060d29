// Which input pixels an output pixel reads along one axis, and with what weights. The CPU and the
// GPU both run this code, which is why they agree.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>

#include "core/image_types.h"
#include "core/portable.h"

namespace headrace::kernels::resampling {

// Integer weights have this many fractional bits, and those of one pixel add up to exactly one.
constexpr int kWeightBits = 14;

// A product that no compiler can merge into a sum, which would round differently on each target.
HEADRACE_HOST_DEVICE float rounded_product(float a, float b) {
#ifdef __CUDA_ARCH__
  return __fmul_rn(a, b);
#else
  float product = a * b;
  asm("" : "+r"(product));
  return product;
#endif
}

HEADRACE_HOST_DEVICE double rounded_product(double a, double b) {
#ifdef __CUDA_ARCH__
  return __dmul_rn(a, b);
#else
  double product = a * b;
  asm("" : "+r"(product));
  return product;
#endif
}

inline double unstretched_radius(Interpolation kind) {
  switch (kind) {
    case Interpolation::kNearest: return 0.5;
    case Interpolation::kCubic: return 2;
    case Interpolation::kLanczos3: return 3;
    default: return 1;
  }
}

struct AxisFilter {
  static constexpr int64_t kOne = int64_t{1} << 32;

  // Where output 0's support begins, and the distance to the next, in input pixels times kOne.
  // Being integers, they give each pixel the same weights however the job is cropped or mirrored.
  int64_t start = 0, step = kOne;
  Interpolation kind = Interpolation::kNearest;
  float radius = 0.5f;        // in input pixels
  float inverse_stretch = 1;  // below 1 where antialiasing widens the filter
  int taps = 1;
  int in_size = 1, out_size = 1;

  // Output i reads `window()` inputs from `window_start(i)` on, all of them inside the input.
  HEADRACE_HOST_DEVICE int window() const { return std::min(taps, in_size); }
  HEADRACE_HOST_DEVICE int window_start(int i) const {
    return std::clamp(first_tap(i), 0, in_size - window());
  }

  // Outputs `first` to `last` read the inputs [begin, end).
  struct Span {
    int begin, end;
    HEADRACE_HOST_DEVICE int size() const { return end - begin; }
  };
  HEADRACE_HOST_DEVICE Span span(int first, int last) const {
    const int a = window_start(first), b = window_start(last);
    return {std::min(a, b), std::max(a, b) + window()};
  }
  HEADRACE_HOST_DEVICE Span span() const { return span(0, out_size - 1); }

  // Writes output i's `window()` weights, `stride` apart. A tap outside the input counts towards
  // the pixel at the edge.
  HEADRACE_HOST_DEVICE void write_weights(int i, float* weights, int64_t stride) const {
    const Taps at = taps_of(i);
    const float norm = 1 / at.total;
    for (int k = 0; k < window(); k++) weights[k * stride] = 0;
    for (int k = 0; k < taps; k++) {
      weights[slot(at, k) * stride] += rounded_product(weight(at.distance + k), norm);
    }
  }

  // The same as integers. Rounding the running sum keeps errors from adding up.
  HEADRACE_HOST_DEVICE void write_weights(int i, int16_t* weights, int stride) const {
    constexpr int kWhole = 1 << kWeightBits;
    const Taps at = taps_of(i);
    const float norm = kWhole / at.total;
    for (int k = 0; k < window(); k++) weights[k * stride] = 0;
    float sum = 0;
    int given = 0;
    for (int k = 0; k < taps; k++) {
      sum += weight(at.distance + k);
      // The offset keeps the value positive, where a cast rounds down.
      const int due = static_cast<int>(rounded_product(sum, norm) + (kWhole + 0.5f)) - kWhole;
      weights[slot(at, k) * stride] += static_cast<int16_t>(due - given);
      given = due;
    }
  }

 private:
  struct Taps {
    int first, window_start;
    float distance;  // from the output's centre to the first tap
    float total;     // of the weights
  };

  HEADRACE_HOST_DEVICE int first_tap(int i) const {
    return static_cast<int>((start + i * step + (kOne - 1)) >> 32);
  }

  HEADRACE_HOST_DEVICE Taps taps_of(int i) const {
    const auto phase = static_cast<uint32_t>(-(start + i * step));
    Taps at{first_tap(i), window_start(i), static_cast<float>(phase) * 0x1p-32f - radius, 0};
    for (int k = 0; k < taps; k++) at.total += weight(at.distance + k);
    return at;
  }

  HEADRACE_HOST_DEVICE int slot(const Taps& at, int k) const {
    return std::clamp(at.first + k, 0, in_size - 1) - at.window_start;
  }

  // Not normalised.
  HEADRACE_HOST_DEVICE float weight(float distance) const {
    const float x = rounded_product(std::abs(distance), inverse_stretch);
    if (kind == Interpolation::kLinear) return std::max(1 - x, 0.0f);
    if (kind == Interpolation::kCubic) return catmull_rom(x);
    if (kind == Interpolation::kLanczos3) return lanczos3(x);
    if (kind == Interpolation::kGaussian) return gaussian(x);
    return 1;
  }

  static HEADRACE_HOST_DEVICE float catmull_rom(float x) {
    if (x >= 2) return 0;
    if (x >= 1) return rounded_product(rounded_product(2 - x, 2 - x), 0.5f * (1 - x));
    return rounded_product(1 - x, 1 + rounded_product(x, 1 - rounded_product(1.5f, x)));
  }

  // sinc(x) sinc(x / 3), from the one sine of pi u by the triple-angle formula. The sine is v times
  // a polynomial in v, good to 3e-8: quicker than the library's, and the same on both devices.
  static HEADRACE_HOST_DEVICE float lanczos3(float x) {
    if (x >= 3) return 0;
    const float u = rounded_product(x, 1.0f / 3), v = rounded_product(u, 1 - u);
    float ratio = 0.20454489f + rounded_product(v, 0.024227362f);
    ratio = 1.1155006f + rounded_product(v, ratio);
    ratio = 3.1415915f + rounded_product(v, ratio);
    ratio = 3.1415927f + rounded_product(v, ratio);
    const float sine = v * ratio, sine_over_u = (1 - u) * ratio;
    return rounded_product(sine_over_u * sine_over_u, 0.75f - rounded_product(sine, sine));
  }

  // Cut off at 1, with a short ramp to zero.
  static HEADRACE_HOST_DEVICE float gaussian(float x) {
    return x <= 1 ? std::exp(-4 * x * x) : std::exp(-4.0f) * std::max(33 - 32 * x, 0.0f);
  }
};

}  // namespace headrace::kernels::resampling
