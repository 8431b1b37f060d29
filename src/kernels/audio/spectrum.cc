// Transforms eight frames at once, one in each lane.
#include "kernels/audio/spectrum.h"

#include <algorithm>
#include <array>
#include <utility>

#include "core/pool.h"
#include "kernels/common/lanes.h"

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

// Works on whole vectors, for which there must be room.
void take_roots(float* values, int64_t count) {
  const hn::CappedTag<float, kLanes> d;
  for (int64_t i = 0; i < count; i += static_cast<int64_t>(hn::Lanes(d))) {
    hn::StoreU(hn::Sqrt(hn::LoadU(d, values + i)), d, values + i);
  }
}

void store_spectra(const SpectrumParams& params, Lanes* powers, int64_t first, float* out) {
  const int64_t bins = params.plan->fft.shape.bins(), frames = params.framing.frames;
  if (params.takes_root) take_roots(reinterpret_cast<float*>(powers), bins * kLanes);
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

HWY_FLATTEN HWY_NOINLINE void transform_lanes(const FftPlan& plan, Complex<Lanes>*& data,
                                              Complex<Lanes>*& spare) {
  fft(data, spare, plan.shape, plan.tables.data(), Alone());
}

HWY_FLATTEN void transform_frames(const SpectrumParams& params, const float* signal, float* out,
                                  Complex<Lanes>* buffers, float* copies) {
  const FftPlan& plan = params.plan->fft;
  for (int64_t first = 0; first < params.framing.frames; first += kLanes) {
    Complex<Lanes>*data = buffers, *spare = buffers + plan.shape.size;
    load_frames(params, signal, first, copies, data);
    transform_lanes(plan, data, spare);
    auto* powers = reinterpret_cast<Lanes*>(spare);
    for_each_bin(
        data, plan.shape, plan.tables.data(), Alone(),
        [&](int bin, const Complex<Lanes>& z) { powers[bin] = z.re * z.re + z.im * z.im; });
    store_spectra(params, powers, first, out);
  }
}

// Joins bins `first` to `first + 7` of the eighths into 64 powers of the whole frame.
void join_eighths(const SpectrumPlan& plan, const Complex<Lanes>* eighths, int first,
                  float* powers) {
  Lanes re[kLanes], im[kLanes];
#pragma GCC unroll 8
  for (int i = 0; i < kLanes; i++) {
    re[i] = eighths[first + i].re;
    im[i] = eighths[first + i].im;
  }
  transpose_lanes(re);
  transpose_lanes(im);
  const float* roots = &plan.joining_roots[int64_t{first} * 2 * kLanes];
  Complex<Lanes> terms[kLanes];
#pragma GCC unroll 8
  for (int lane = 0; lane < kLanes; lane++, roots += int64_t{2} * kLanes) {
    Lanes cosine, sine;
    load_lanes(roots, cosine);
    load_lanes(roots + kLanes, sine);
    terms[lane] = {re[lane] * cosine - im[lane] * sine, re[lane] * sine + im[lane] * cosine};
  }
  const int64_t part = plan.fft.shape.nfft / kLanes;
  butterfly<kLanes>(terms, {}, [&](int m, const Complex<Lanes>& z) {
    const Lanes power = z.re * z.re + z.im * z.im;
    if (m < kLanes / 2) return store_lanes(power, powers + m * part + first);
    // The upper half of a real signal's spectrum mirrors the lower.
    store_lanes(__builtin_shufflevector(power, power, 7, 6, 5, 4, 3, 2, 1, 0),
                powers + (kLanes - m) * part - first - (kLanes - 1));
  });
}

// Too few frames to fill the lanes go one by one, and lane l takes every eighth element from l on.
HWY_FLATTEN void transform_dealt_frames(const SpectrumParams& params, const float* signal,
                                        float* out, Complex<Lanes>* buffers, float* powers) {
  const SpectrumPlan& plan = *params.plan;
  const FftPlan& eighth = plan.eighth.value();
  const Framing& framing = params.framing;
  const auto count = static_cast<int>(plan.window.size());
  const float* window = plan.window.data();
  const int64_t bins = plan.fft.shape.bins();
  for (int64_t frame = 0; frame < framing.frames; frame++) {
    Complex<Lanes>*data = buffers, *spare = buffers + eighth.shape.size + kLanes;
    auto* numbers = reinterpret_cast<float*>(data);
    const int64_t start = framing.origin + frame * framing.step;
    const bool is_plain = framing.stride == 1 && framing.is_inside(frame, count);
    int j = 0;
    for (; is_plain && j + kLanes <= count; j += kLanes) {
      Lanes values, weights;
      load_lanes(signal + start + j, values);
      load_lanes(window + j, weights);
      store_lanes(values * weights, numbers + j);
    }
    for (; j < count; j++)
      numbers[j] = framing.read(signal, start + j * framing.stride) * window[j];
    std::fill(numbers + count, numbers + plan.fft.shape.nfft, 0.f);
    transform_lanes(eighth, data, spare);

    // The last join needs a few bins past the middle, which are those before it, conjugated.
    const int middle = eighth.shape.length;
    for_each_bin(data, eighth.shape, eighth.tables.data(), Alone(),
                 [&](int bin, const Complex<Lanes>& z) { spare[bin] = z; });
    for (int i = 1; i < kLanes; i++) spare[middle + i] = spare[middle - i].conjugate();
    for (int first = 0; first <= middle; first += kLanes) join_eighths(plan, spare, first, powers);

    if (params.takes_root) take_roots(powers, bins);
    if (params.is_time_major) {
      std::copy_n(powers, bins, out + frame * bins);
    } else {
      for (int64_t bin = 0; bin < bins; bin++) out[bin * framing.frames + frame] = powers[bin];
    }
  }
}

}  // namespace
}  // namespace headrace::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace headrace::kernels {

HWY_EXPORT(transform_frames);
HWY_EXPORT(transform_dealt_frames);

SpectrumPlan::SpectrumPlan(int nfft, std::vector<float> weights)
    : fft(nfft), window(std::move(weights)) {
  if (!fft.shape.is_packed()) return;
  for (float& weight : window) weight /= 2;  // unpacking doubles
  if (nfft % (2 * kLanes) != 0 || nfft < 2 * kLanes * kLanes) return;
  const int middle = eighth.emplace(nfft / kLanes).shape.length;
  for (int first = 0; first <= middle; first += kLanes) {
    for (int64_t lane = 0; lane < kLanes; lane++) {
      std::array<Complex<float>, kLanes> roots{};
      for (int i = 0; i < kLanes; i++) roots[i] = root_of_unity(lane * (first + i), nfft);
      for (const auto& root : roots) joining_roots.push_back(root.re);
      for (const auto& root : roots) joining_roots.push_back(root.im);
    }
  }
}

void spectrum(const SpectrumJob& job) {
  const SpectrumParams& params = job.params;
  const SpectrumPlan& plan = *params.plan;
  const FftShape& shape = plan.fft.shape;
  if (job.out.shape.volume() == 0) return;
  const bool deals = plan.eighth && params.framing.frames <= kLanes / 2;
  const size_t size = deals ? plan.eighth->shape.size + kLanes : shape.size;
  const auto buffers = scratch<Complex<Lanes>>(2 * size);
  const auto floats = scratch<float>(deals ? shape.bins() + kLanes : kLanes * plan.window.size());
  const auto transform =
      deals ? HWY_DYNAMIC_DISPATCH(transform_dealt_frames) : HWY_DYNAMIC_DISPATCH(transform_frames);
  for (int64_t i = 0; i < params.signals; i++) {
    transform(params, job.in.as<const float>() + i * params.framing.length,
              job.out.as<float>() + i * params.framing.frames * shape.bins(), buffers.data(),
              floats.data());
  }
}

}  // namespace headrace::kernels
#endif
