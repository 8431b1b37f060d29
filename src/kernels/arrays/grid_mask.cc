// The grid mask on the CPU: copies a row, finds its masked pixels as bits, and clears their runs.
#include "kernels/arrays/grid_mask.h"

#include <array>
#include <bit>
#include <cstring>
#include <numeric>

#include "core/simd_targets.h"
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/arrays/grid_mask.cc"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "kernels/common/floats-inl.h"

HWY_BEFORE_NAMESPACE();
namespace headrace::kernels::HWY_NAMESPACE {
namespace {

constexpr int kMaskBits = 64;

// Highway's Iota writes its lanes one by one, and the load that follows has to wait for them.
[[maybe_unused]] constexpr auto kLaneNumbers = [] {
  std::array<float, kMaskBits> numbers{};
  std::iota(numbers.begin(), numbers.end(), 0.0f);
  return numbers;
}();

// A bit for each pixel from `first` on.
HWY_INLINE uint64_t find_masked(const GridMaskParams& grid, GridMaskParams::Position start,
                                int64_t first) {
  uint64_t bits = 0;
#if HEADRACE_HAS_VECTORS
  const hn::CappedTag<float, kMaskBits> d;
  const auto is_dark = [&](auto x, float slope, float origin) {
    const auto position = hn::MulAdd(x, hn::Set(d, slope), hn::Set(d, origin));
    return hn::Lt(hn::Sub(position, hn::Floor(position)), hn::Set(d, grid.ratio));
  };
  const auto step = hn::Set(d, static_cast<float>(hn::Lanes(d)));
  auto x = hn::Add(hn::LoadU(d, kLaneNumbers.data()), hn::Set(d, static_cast<float>(first)));
  for (size_t i = 0; i < kMaskBits; i += hn::Lanes(d), x = hn::Add(x, step)) {
    uint8_t bytes[8];
    const size_t count = hn::StoreMaskBits(
        d, hn::And(is_dark(x, grid.cos, start.u), is_dark(x, grid.sin, start.v)), bytes);
    for (size_t k = 0; k < count; k++) bits |= uint64_t{bytes[k]} << (i + 8 * k);
  }
#else
  for (int i = 0; i < kMaskBits; i++) {
    bits |= uint64_t{grid.masks(start, static_cast<float>(first + i))} << i;
  }
#endif
  return bits;
}

void mask_grid_rows(const Job<GridMaskParams>& job) {
  const GridMaskParams grid = job.params;
  const int64_t height = job.in.shape[0], width = job.in.shape[1];
  const int64_t row_bytes = static_cast<int64_t>(job.in.bytes()) / height,
                pixel = row_bytes / width;
  for (int64_t y = 0; y < height; y++) {
    uint8_t* row = job.out.as<uint8_t>() + y * row_bytes;
    std::memcpy(row, job.in.as<const uint8_t>() + y * row_bytes, row_bytes);
    const auto start = grid.row_start(static_cast<float>(y));
    for (int64_t x = 0; x < width; x += kMaskBits) {
      uint64_t bits = find_masked(grid, start, x);
      if (width - x < kMaskBits) bits &= (uint64_t{1} << (width - x)) - 1;
      while (bits != 0) {
        const int first = std::countr_zero(bits), count = std::countr_one(bits >> first);
        std::memset(row + (x + first) * pixel, 0, count * pixel);
        bits &= bits + (uint64_t{1} << first);  // the carry clears the run
      }
    }
  }
}

}  // namespace
}  // namespace headrace::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace headrace::kernels {

HWY_EXPORT(mask_grid_rows);

void grid_mask(const Job<GridMaskParams>& job) {
  if (job.in.bytes() > 0) HWY_DYNAMIC_DISPATCH(mask_grid_rows)(job);
}

}  // namespace headrace::kernels
#endif
