// Loops over task.h that the compiler can vectorise, built for each of Highway's targets.
#include <array>
#include <cstring>

#include "kernels/adjust/task.h"
#include "kernels/color/histogram.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/adjust/cpu.cc"
#include "core/simd_targets.h"

#include <hwy/foreach_target.h>  // must precede highway.h
#include <hwy/highway.h>

#include "kernels/common/floats-inl.h"

HWY_BEFORE_NAMESPACE();
namespace headrace::kernels::adjusting::HWY_NAMESPACE {
namespace {

template <int kChannels, class Change>
HWY_INLINE void recolor_all(const Task<kChannels>& task, Change change) {
  const uint8_t* __restrict in = task.in;
  uint8_t* __restrict out = task.out;
  const int64_t bytes = task.items() * kChannels;
  for (int64_t at = 0; at < bytes; at += kChannels) task.recolor(in + at, out + at, change);
}

template <int kChannels>
HWY_INLINE void sharpen_all(const Task<kChannels> task) {
  const int64_t pitch = task.width * kChannels;
  std::memcpy(task.out, task.in, task.height * pitch);
  for (int y = 1; y < task.height - 1; y++) {
    const uint8_t* __restrict in = task.pixel(y, 0);
    uint8_t* __restrict out = task.out + y * pitch;
    for (int64_t i = kChannels; i < pitch - kChannels; i++) out[i] = task.sharpened(in + i);
  }
}

#if HEADRACE_HAS_VECTORS

// `Task::interpolate` with a lane for each channel, where no tap is at the image's edge.
template <int kRows, int kColumns>
HWY_INLINE void interpolate_rgb(const Task<3>& task, const Taps& rows, const Taps& columns,
                                uint8_t* to) {
  namespace hn = hwy::HWY_NAMESPACE;
  const hn::FixedTag<float, 4> d;
  const hn::FixedTag<int32_t, 4> ints;
  const hn::FixedTag<uint8_t, 4> bytes;
  const uint8_t* from = task.pixel(rows.first, columns.first);
  auto sums = hn::Set(d, kSumStart);
  for (int i = 0; i < kRows; i++, from += int64_t{3} * task.width) {
    auto line = hn::Zero(d);
    for (int64_t k = 0; k < kColumns; k++) {
      const auto levels = hn::ConvertTo(d, hn::PromoteTo(ints, hn::LoadU(bytes, from + 3 * k)));
      line = hn::MulAdd(hn::Set(d, columns.weights[k]), levels, line);
    }
    sums = hn::MulAdd(hn::Set(d, rows.weights[i]), line, sums);
  }
  std::array<uint8_t, 4> levels;
  hn::StoreU(hn::DemoteTo(bytes, hn::ConvertTo(ints, sums)), bytes, levels.data());
  std::memcpy(to, levels.data(), 3);
}

template <int kTaps>
HWY_INLINE void warp_rgb(const Task<3> task) {
  constexpr Interpolation kFilter = kTaps == 4 ? Interpolation::kCubic : Interpolation::kLinear;
  uint8_t* to = task.out;
  for (int y = 0; y < task.height; y++) {
    for (int x = 0; x < task.width; x++, to += 3) {
      double row = 0, column = 0;
      if (!task.locate(y, x, row, column)) {
        Task<3>::put(task.params.bytes.data(), to);
        continue;
      }
      const Taps rows = Taps::at(row - 0.5, kFilter), columns = Taps::at(column - 0.5, kFilter);
      // A load takes one byte more than the pixel.
      if (rows.first < 0 || columns.first < 0 || rows.first + rows.count > task.height ||
          columns.first + kTaps >= task.width) {
        task.interpolate(rows, columns, to);
      } else if (rows.count == 1) {
        interpolate_rgb<1, kTaps>(task, rows, columns, to);
      } else if (columns.count == 1) {
        interpolate_rgb<kTaps, 1>(task, rows, columns, to);
      } else {
        interpolate_rgb<kTaps, kTaps>(task, rows, columns, to);
      }
    }
  }
}

#endif

template <int kChannels>
HWY_INLINE void warp_all(const Task<kChannels> task) {
#if HEADRACE_HAS_VECTORS
  if constexpr (kChannels == 3) {
    if (task.params.filter == Interpolation::kCubic) return warp_rgb<4>(task);
    if (task.params.filter != Interpolation::kNearest) return warp_rgb<2>(task);
  }
#endif
  uint8_t* to = task.out;
  for (int y = 0; y < task.height; y++) {
    for (int x = 0; x < task.width; x++, to += kChannels) task.warp(y, x, to);
  }
}

template <int kChannels>
HWY_INLINE void run_task(const Task<kChannels> task) {
  const float value = task.params.value;
  switch (task.params.kind) {
    case Adjustment::kSaturation:
      return recolor_all(task, [=](Rgb c) { return saturate(c, value); });
    case Adjustment::kHue: return recolor_all(task, [=](Rgb c) { return turn_hue(c, value); });
    case Adjustment::kPreciseHue:
      return recolor_all(task, [=](Rgb c) { return turn_hue_precisely(c, value); });
    case Adjustment::kSharpness: return sharpen_all(task);
    case Adjustment::kAffine:
    case Adjustment::kPerspective: return warp_all(task);
    default:
      for (int64_t item = 0; item < task.items(); item++) task(item);
  }
}

HWY_FLATTEN void adjust_pixels(const Job<AdjustParams>& job) {
  job.in.shape[2] == 1 ? run_task(Task<1>::of(job)) : run_task(Task<3>::of(job));
}

}  // namespace
}  // namespace headrace::kernels::adjusting::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace headrace::kernels {
namespace adjusting {
namespace {

HWY_EXPORT(adjust_pixels);

void adjust_by_tables(const Job<AdjustParams>& job) {
  const auto* in = job.in.as<const uint8_t>();
  const int channels = static_cast<int>(job.in.shape[2]);
  const int64_t elements = job.in.shape.volume();
  std::array<std::array<uint32_t, kByteLevels>, 3> counts{};
  std::array<LevelSummary, 3> summaries;
  int gray = 0;
  if (uses_histograms(job.params.kind)) {
    count_levels({in, reinterpret_cast<uint32_t*>(&counts), elements, channels});
    for (int c = 0; c < channels; c++) summaries[c] = LevelSummary::of(counts[c].data());
    gray = mean_gray(summaries.data(), channels);
  }
  std::array<uint8_t, size_t{3} * kByteLevels> tables;
  for (int c = 0; c < channels; c++) {
    uint32_t darker = 0;
    for (int level = 0; level < kByteLevels; darker += counts[c][level++]) {
      tables[c * kByteLevels + level] = table_entry(job.params, level, summaries[c], darker, gray);
    }
  }
  const bool is_one_table = job.params.kind <= Adjustment::kContrast;
  look_up_bytes({in, tables.data(), job.out.as<uint8_t>(), elements, is_one_table ? 1 : channels,
                 kByteLevels});
}

void run(const Job<AdjustParams>& job) {
  if (job.params.kind == Adjustment::kKeep) {
    std::memcpy(job.out.data, job.in.data, job.in.bytes());
  } else if (uses_tables(job.params.kind)) {
    adjust_by_tables(job);
  } else {
    HWY_DYNAMIC_DISPATCH(adjust_pixels)(job);
  }
}

}  // namespace
}  // namespace adjusting

void adjust(const Job<AdjustParams>& job) {
  if (job.out.bytes() > 0) adjusting::run(job);
}

}  // namespace headrace::kernels
#endif
