// Transforms eight frames at once, one in each lane.
#include "kernels/audio/spectrum.h"

#include <algorithm>
#include <array>

#include "core/pool.h"
#include "kernels/audio/lanes.h"

#include "core/simd_targets.h"
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/audio/spectrum.cc"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace headrace::kernels::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

// Lanes past the last frame repeat it. `copies` has room for a window in each lane.
void load_frames(const SpectrumParams& params, const float* signal, int64_t first, float* copies,
                 Complex<Lanes>* data) {
  const Framing& framing = params.framing;
  const FftShape& shape = params.plan->fft.shape;
  const float* window = params.plan->window.data();
  const auto count = static_cast<int>(params.plan->window.size());
  std::array<const float*, kLanes> rows{};
  for (int lane = 0; lane < kLanes; lane++) {
    const int64_t frame = std::min(first + lane, framing.frames - 1);
    const int64_t start = framing.origin + frame * framing.step;
    if (frame < first + lane) {
      rows[lane] = rows[lane - 1];
    } else if (framing.stride == 1 && framing.is_inside(frame, count)) {
      rows[lane] = signal + start;
    } else {
      float* copy = copies + int64_t{lane} * count;
      for (int j = 0; j < count; j++) copy[j] = framing.read(signal, start + j * framing.stride);
      rows[lane] = copy;
    }
  }
  auto* numbers = reinterpret_cast<Lanes*>(data);
  const int spacing = shape.is_packed() ? 1 : 2;
  std::fill(numbers + (shape.is_packed() ? count : 0), numbers + 2 * int64_t{shape.length},
            Lanes{});
  read_across(rows, 1, count,
              [&](int64_t j, const Lanes& values) { numbers[j * spacing] = values * window[j]; });
}

void store_spectra(const SpectrumParams& params, Lanes* powers, int64_t first, float* out) {
  const int64_t bins = params.plan->fft.shape.bins(), frames = params.framing.frames;
  if (params.takes_root) {
    const hn::CappedTag<float, kLanes> d;
    auto* values = reinterpret_cast<float*>(powers);
    for (int64_t i = 0; i < bins * kLanes; i += static_cast<int64_t>(hn::Lanes(d))) {
      hn::StoreU(hn::Sqrt(hn::LoadU(d, values + i)), d, values + i);
    }
  }
  if (!params.is_time_major && first + kLanes <= frames) {
    for (int64_t bin = 0; bin < bins; bin++) store_lanes(powers[bin], out + bin * frames + first);
    return;
  }
  std::array<float*, kLanes> rows{};
  for (int lane = 0; lane < kLanes; lane++) {
    rows[lane] = out + std::min(first + lane, frames - 1) * (params.is_time_major ? bins : 1);
  }
  write_across(powers, bins, rows, params.is_time_major ? 1 : frames);
}

HWY_FLATTEN void transform_frames(const SpectrumParams& params, const float* signal, float* out,
                                  Complex<Lanes>* buffers, float* copies) {
  const FftShape shape = params.plan->fft.shape;
  const Complex<float>* tables = params.plan->fft.tables.data();
  for (int64_t first = 0; first < params.framing.frames; first += kLanes) {
    Complex<Lanes>*data = buffers, *spare = buffers + shape.size;
    load_frames(params, signal, first, copies, data);
    fft(data, spare, shape, tables, Alone());
    auto* powers = reinterpret_cast<Lanes*>(spare);
    for_each_bin(data, shape, tables, Alone(), [&](int bin, const Complex<Lanes>& z) {
      powers[bin] = z.re * z.re + z.im * z.im;
    });
    store_spectra(params, powers, first, out);
  }
}

}  // namespace
}  // namespace headrace::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace headrace::kernels {

HWY_EXPORT(transform_frames);

void spectrum(const SpectrumJob& job) {
  const SpectrumParams& params = job.params;
  const FftShape& shape = params.plan->fft.shape;
  if (job.out.shape.volume() == 0) return;
  const auto buffers = scratch<Complex<Lanes>>(2 * static_cast<size_t>(shape.size));
  const auto copies = scratch<float>(kLanes * params.plan->window.size());
  const auto transform = HWY_DYNAMIC_DISPATCH(transform_frames);
  for (int64_t i = 0; i < params.signals; i++) {
    transform(params, job.in.as<const float>() + i * params.framing.length,
              job.out.as<float>() + i * params.framing.frames * shape.bins(), buffers.data(),
              copies.data());
  }
}

}  // namespace headrace::kernels
#endif
