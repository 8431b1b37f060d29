#include "kernels/sinc_resample.h"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>
#include <optional>
#include <vector>

#include "core/error.h"
#include "core/pool.h"

#include "core/simd_targets.h"
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/sinc_resample.cc"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace headrace::kernels::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

// `count` is a multiple of 16.
float dot(const float* a, const float* b, int64_t count) {
  const hn::CappedTag<float, 8> floats;
  const auto lanes = static_cast<int64_t>(hn::Lanes(floats));
  auto even = hn::Zero(floats), odd = hn::Zero(floats);
  for (int64_t i = 0; i < count; i += 2 * lanes) {
    even = hn::MulAdd(hn::LoadU(floats, a + i), hn::LoadU(floats, b + i), even);
    odd = hn::MulAdd(hn::LoadU(floats, a + i + lanes), hn::LoadU(floats, b + i + lanes), odd);
  }
  return hn::GetLane(hn::SumOfLanes(floats, hn::Add(even, odd)));
}

}  // namespace headrace::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace headrace::kernels {

HWY_EXPORT(dot);

namespace {

// A filter is tabulated for `phases` evenly spaced positions between two input frames.
struct FilterShape {
  double cutoff;  // as a fraction of the input's highest frequency
  int lobes;
  int64_t radius;  // in input frames
  int64_t phases;

  int64_t taps() const { return (2 * radius + 15) / 16 * 16; }
  bool operator==(const FilterShape&) const = default;
};

FilterShape shape_for(const SincParams& params, int64_t frames) {
  constexpr double kPhasesInLobe = 512;  // keeps the error of interpolating near -110 dB
  constexpr int64_t kMostWeights = 1 << 16;
  const double cutoff = std::min(1.0, params.out_rate / params.in_rate);
  FilterShape shape{
      .cutoff = cutoff,
      .lobes = params.lobes,
      .radius = static_cast<int64_t>(std::min<double>(std::ceil(params.lobes / cutoff), frames)),
      .phases = static_cast<int64_t>(std::ceil(kPhasesInLobe * cutoff))};

  // Between the usual rates only a few positions occur, and none needs interpolating.
  const auto is_whole = [](double rate) { return rate < 1e9 && rate == std::floor(rate); };
  if (is_whole(params.in_rate) && is_whole(params.out_rate)) {
    const auto out_rate = static_cast<int64_t>(params.out_rate);
    const int64_t positions = out_rate / std::gcd(static_cast<int64_t>(params.in_rate), out_rate);
    if (positions <= kMostWeights / shape.taps()) shape.phases = positions;
  }
  return shape;
}

// A sinc under a Hann window.
double weight_at(double distance, const FilterShape& shape) {
  const double angle = std::numbers::pi * distance * shape.cutoff;
  if (std::abs(angle) >= std::numbers::pi * shape.lobes) return 0;
  const double sinc = angle == 0 ? 1 : std::sin(angle) / angle;
  return shape.cutoff * sinc * (0.5 + 0.5 * std::cos(angle / shape.lobes));
}

// A row of taps for each phase, and one more. Tap `radius - 1` is the frame before the position.
const std::vector<float>& weights_for(const FilterShape& shape) {
  thread_local std::optional<FilterShape> last_shape;  // a data set has few rates
  thread_local std::vector<float> weights;
  if (last_shape == shape) return weights;
  last_shape.reset();
  weights = std::vector<float>((shape.phases + 1) * shape.taps());
  for (int64_t phase = 0; phase <= shape.phases; ++phase) {
    const double centre = shape.radius - 1 + static_cast<double>(phase) / shape.phases;
    for (int64_t tap = 0; tap < 2 * shape.radius; ++tap) {
      weights[phase * shape.taps() + tap] = weight_at(tap - centre, shape);
    }
  }
  last_shape = shape;
  return weights;
}

}  // namespace

int sinc_lobes(float quality) {
  if (!(quality >= 0 && quality <= 100)) {
    fail(ErrorKind::kValue, "`quality` must be from 0 to 100, and is {}", quality);
  }
  // The parabola through 3, 16 and 64 lobes at qualities 0, 50 and 100.
  return static_cast<int>(std::lround((0.007 * quality - 0.09) * quality + 3));
}

int64_t resampled_length(int64_t frames, const SincParams& params) {
  const double length = std::ceil(frames * params.out_rate / params.in_rate);
  require(length < 0x1p40, "resampling {} frames from {} Hz to {} Hz would give {} frames", frames,
          params.in_rate, params.out_rate, length);
  return static_cast<int64_t>(length);
}

void sinc_resample(std::span<const float> in, int channels, const SincParams& params,
                   std::span<float> out) {
  if (in.empty()) return static_cast<void>(std::ranges::fill(out, 0.f));
  const int64_t frames = std::ssize(in) / channels, out_frames = std::ssize(out) / channels;
  const FilterShape shape = shape_for(params, frames);
  const float* weights = weights_for(shape).data();
  const int64_t taps = shape.taps();
  const double step = params.in_rate * shape.phases / params.out_rate;  // in phases

  const Array<float> buffer = scratch<float>(frames + taps);
  float* padded = buffer.data();
  std::fill_n(padded, frames + taps, 0.f);
  for (int c = 0; c < channels; ++c) {
    for (int64_t i = 0; i < frames; ++i) padded[shape.radius - 1 + i] = in[i * channels + c];
    for (int64_t i = 0; i < out_frames; ++i) {
      const double position = std::min<double>(i * step, frames * shape.phases);
      const auto whole = static_cast<int64_t>(position);
      const auto fraction = static_cast<float>(position - whole);
      const float* signal = padded + whole / shape.phases;
      const float* row = weights + whole % shape.phases * taps;
      float value = HWY_DYNAMIC_DISPATCH(dot)(signal, row, taps);
      if (fraction != 0)
        value += fraction * (HWY_DYNAMIC_DISPATCH(dot)(signal, row + taps, taps) - value);
      out[i * channels + c] = value;
    }
  }
}

}  // namespace headrace::kernels
#endif
