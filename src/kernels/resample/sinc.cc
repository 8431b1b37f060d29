#include "kernels/resample/sinc.h"

#include <algorithm>
#include <cmath>
#include <complex>
#include <numbers>
#include <numeric>
#include <optional>

#include "core/error.h"
#include "core/pool.h"
#include "kernels/common/lanes.h"

#include "core/simd_targets.h"
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/resample/sinc.cc"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include <hwy/aligned_allocator.h>

HWY_BEFORE_NAMESPACE();
namespace headrace::kernels::HWY_NAMESPACE {
namespace {

// Leaves the sum spread over the lanes. With kBlends, `row` is mixed with the one after it.
template <bool kBlends>
void weigh_taps(const float* signal, const float* row, int64_t taps, float fraction, Lanes& sum) {
  Lanes sums[2] = {}, next_sums[2] = {};
  for (int64_t i = 0; i < taps; i += int64_t{2} * kLanes) {
#pragma GCC unroll 2
    for (int64_t half = 0; half < 2; half++) {
      Lanes values, weights;
      load_lanes(signal + i + half * kLanes, values);
      load_lanes(row + i + half * kLanes, weights);
      sums[half] += values * weights;
      if constexpr (kBlends) {
        load_lanes(row + taps + i + half * kLanes, weights);
        next_sums[half] += values * weights;
      }
    }
  }
  sum = sums[0] + sums[1];
  if constexpr (kBlends) sum += (next_sums[0] + next_sums[1] - sum) * fraction;
}

// `weights` has a row of `taps`, a multiple of 16, for each phase. `step` is in phases.
HWY_FLATTEN void filter_channel(const float* padded, int64_t frames, const float* weights,
                                int64_t taps, int64_t phases, double step, float* out,
                                int64_t out_frames, int channels) {
  // A position is a frame, and a phase in 32.32 fixed point.
  const double frames_in_step = std::min<double>(std::floor(step / phases), frames);
  const auto frame_step = static_cast<int64_t>(frames_in_step);
  const int64_t period = phases << 32;
  const int64_t phase_step =
      std::llround(std::clamp<double>(step - frames_in_step * phases, 0, phases) * 0x1p32);
  const bool blends = static_cast<uint32_t>(phase_step) != 0;
  int64_t frame = 0, phase = 0;
  for (int64_t first = 0; first < out_frames; first += kLanes) {
    Lanes sums[kLanes];
    for (Lanes& sum : sums) {
      const float *signal = padded + std::min(frame, frames), *row = weights + (phase >> 32) * taps;
      if (blends) {
        weigh_taps<true>(signal, row, taps, static_cast<uint32_t>(phase) * 0x1p-32f, sum);
      } else {
        weigh_taps<false>(signal, row, taps, 0, sum);
      }
      phase += phase_step;
      const int64_t carry = phase >= period ? 1 : 0;
      phase -= carry * period;
      frame += frame_step + carry;
    }
    transpose_lanes(sums);
    const Lanes values =
        ((sums[0] + sums[1]) + (sums[2] + sums[3])) + ((sums[4] + sums[5]) + (sums[6] + sums[7]));
    if (channels == 1 && first + kLanes <= out_frames) {
      store_lanes(values, out + first);
      continue;
    }
    for (int i = 0; i < kLanes && first + i < out_frames; i++) {
      out[(first + i) * channels] = values[i];
    }
  }
}

}  // namespace
}  // namespace headrace::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace headrace::kernels {

HWY_EXPORT(filter_channel);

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

// A sinc under a Hann window, for taps from `distance` on. Rates may differ for each sample, so
// this turns two angles a step for each tap in place of calling sin and cos.
void tabulate_row(double distance, const FilterShape& shape, float* row) {
  const double pace = std::numbers::pi * shape.cutoff;
  const auto sinc_turn = std::polar(1., pace), window_turn = std::polar(1., pace / shape.lobes);
  auto sine = std::polar(1., distance * pace);
  auto window = std::polar(1., distance * pace / shape.lobes);
  for (int64_t tap = 0; tap < 2 * shape.radius; ++tap, sine *= sinc_turn, window *= window_turn) {
    const double angle = (distance + tap) * pace;
    const double sinc = std::abs(angle) < 1e-4 ? 1 : sine.imag() / angle;
    const bool is_inside = std::abs(angle) < std::numbers::pi * shape.lobes;
    row[tap] = is_inside ? shape.cutoff * sinc * (0.5 + 0.5 * window.real()) : 0;
  }
}

// A row of taps for each phase, and one more. Tap `radius - 1` is the frame before the position.
const float* weights_for(const FilterShape& shape) {
  thread_local std::optional<FilterShape> last_shape;  // a data set has few rates
  thread_local hwy::AlignedFreeUniquePtr<float[]> weights;
  if (last_shape == shape) return weights.get();
  last_shape.reset();
  const int64_t count = (shape.phases + 1) * shape.taps();
  weights = hwy::AllocateAligned<float>(count);
  if (!weights) throw std::bad_alloc();
  std::fill_n(weights.get(), count, 0.f);
  for (int64_t phase = 0; phase <= shape.phases; ++phase) {
    const double centre = shape.radius - 1 + static_cast<double>(phase) / shape.phases;
    tabulate_row(-centre, shape, &weights[phase * shape.taps()]);
  }
  last_shape = shape;
  return weights.get();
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
  const float* weights = weights_for(shape);
  const int64_t taps = shape.taps();
  const double step = params.in_rate * shape.phases / params.out_rate;  // in phases

  const Array<float> buffer = scratch<float>(frames + taps);
  float* padded = buffer.data();
  float* signal = std::fill_n(padded, shape.radius - 1, 0.f);
  std::fill(signal + frames, padded + frames + taps, 0.f);
  const auto filter = HWY_DYNAMIC_DISPATCH(filter_channel);
  for (int c = 0; c < channels; ++c) {
    if (channels == 1) {
      std::ranges::copy(in, signal);
    } else {
      for (int64_t i = 0; i < frames; ++i) signal[i] = in[i * channels + c];
    }
    filter(padded, frames, weights, taps, shape.phases, step, out.data() + c, out_frames, channels);
  }
}

}  // namespace headrace::kernels
#endif
