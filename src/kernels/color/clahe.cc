// The compiler vectorises these loops; Highway builds them for each target and picks one.
#include "kernels/color/clahe.h"

#include <array>
#include <bit>
#include <vector>

#include "core/pool.h"
#include "kernels/color/lab.h"
#include "kernels/common/border.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/color/clahe.cc"
#include "core/simd_targets.h"

#include <hwy/foreach_target.h>  // must precede highway.h
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace headrace::kernels::HWY_NAMESPACE {
namespace {

constexpr int kRun = 64;  // pixels that pass through the loops together

// One channel of an interleaved image.
struct ClahePlane {
  const uint8_t* in;
  uint8_t* out;  // may be `in`
  int height, width, step;
};

void make_tile_table(const ClahePlane plane, const ClaheParams params, int top, int left,
                     uint8_t* table) {
  const int shift = std::countr_zero(static_cast<unsigned>(kByteLevels / params.bins));
  const int right = left + params.tile_width, edge = std::clamp(plane.width, left, right);
  std::array<int, kByteLevels> counts{};
  for (int y = top; y < top + params.tile_height; y++) {
    const uint8_t* row =
        plane.in + inside(y, plane.height, Border::kMirror) * plane.width * plane.step;
    for (int x = left; x < edge; x++) counts[row[x * plane.step] >> shift]++;
    for (int x = edge; x < right; x++) {
      counts[row[inside(x, plane.width, Border::kMirror) * plane.step] >> shift]++;
    }
  }

  int excess = 0, before = 0;
  for (const int count : counts) excess += std::max(count - params.most_in_bin, 0);
  for (int bin = 0; bin < params.bins; bin++) {
    const int count = limited_count(params, bin, counts[bin], excess);
    for (int level = bin << shift; level < (bin + 1) << shift; level++) {
      table[level] = tile_level(params, level, before, count);
    }
    before += count;
  }
}

// For each gap between two columns of tiles and each level, the entries of the four tiles around.
void gather_corners(const uint8_t* tables, int tiles_x, const TilePair& rows, uint32_t* corners) {
  const uint8_t* upper = tables + rows.first * tiles_x * kByteLevels;
  const uint8_t* lower = tables + rows.second * tiles_x * kByteLevels;
  for (int gap = 0; gap <= tiles_x; gap++) {
    const int left = std::max(gap - 1, 0) * kByteLevels;
    const int right = std::min(gap, tiles_x - 1) * kByteLevels;
    for (int i = 0; i < kByteLevels; i++) {
      *corners++ = upper[left + i] | upper[right + i] << 8 | lower[left + i] << 16 |
                   uint32_t{lower[right + i]} << 24;
    }
  }
}

// `offsets` into `corners` and `shares` have a value for each column.
void blend_row(const ClahePlane plane, int64_t start, const uint32_t* corners, const int* offsets,
               const float* shares, const TilePair rows) {
  uint32_t values[kRun];
  for (int first = 0; first < plane.width; first += kRun) {
    const int count = std::min(kRun, plane.width - first);
    const int64_t at = start + first * plane.step;
    for (int i = 0; i < count; i++) {
      values[i] = corners[offsets[first + i] + plane.in[at + i * plane.step]];
    }
    for (int i = 0; i < count; i++) {
      const TilePair columns{0, 0, shares[first + i]};
      const auto corner = [&](int k) {
        return static_cast<float>(static_cast<int>(values[i] >> 8 * k & 255));
      };
      values[i] = nearest_level(
          rows.blend(columns.blend(corner(0), corner(1)), columns.blend(corner(2), corner(3))));
    }
    for (int i = 0; i < count; i++) plane.out[at + i * plane.step] = values[i];
  }
}

void equalize_tiles(const ClahePlane& plane, const ClaheParams& params) {
  const auto tables = scratch<uint8_t>(params.tiles_x * params.tiles_y * kByteLevels);
  for (int tile = 0; tile < params.tiles_x * params.tiles_y; tile++) {
    make_tile_table(plane, params, tile / params.tiles_x * params.tile_height,
                    tile % params.tiles_x * params.tile_width, tables.data() + tile * kByteLevels);
  }

  std::vector<int> offsets(plane.width);
  std::vector<float> shares(plane.width);
  for (int x = 0; x < plane.width; x++) {
    const TilePair columns = TilePair::at(x, params.tile_width, params.tiles_x);
    const bool is_after_last = columns.first == params.tiles_x - 1;
    offsets[x] = (is_after_last ? params.tiles_x : columns.second) * kByteLevels;
    shares[x] = columns.share;
  }
  const auto corners = scratch<uint32_t>((params.tiles_x + 1) * kByteLevels);
  TilePair gathered{-1, -1, 0};
  for (int y = 0; y < plane.height; y++) {
    const TilePair rows = TilePair::at(y, params.tile_height, params.tiles_y);
    if (rows.first != gathered.first || rows.second != gathered.second) {
      gather_corners(tables.data(), params.tiles_x, gathered = rows, corners.data());
    }
    blend_row(plane, int64_t{y} * plane.width * plane.step, corners.data(), offsets.data(),
              shares.data(), rows);
  }
}

HWY_FLATTEN void clahe_on_target(const Job<ClaheParams>& job) {
  const int64_t bytes = job.in.shape.volume();
  if (bytes == 0) return;
  const int height = job.in.shape[0], width = job.in.shape[1], channels = job.in.shape[2];
  const auto* in = job.in.as<const uint8_t>();
  auto* out = job.out.as<uint8_t>();
  if (!job.params.in_lab) {
    for (int c = 0; c < channels; c++)
      equalize_tiles({in + c, out + c, height, width, channels}, job.params);
    return;
  }

  const LabConverter& converter = LabConverter::get();
  const int64_t whole = bytes - bytes % (3 * kRun);
  for (int64_t at = 0; at < whole; at += 3 * kRun) converter.from_rgb<kRun>(in + at, out + at);
  for (int64_t at = whole; at < bytes; at += 3) converter.from_rgb<1>(in + at, out + at);
  equalize_tiles({out, out, height, width, 3}, job.params);
  for (int64_t at = 0; at < whole; at += 3 * kRun) converter.to_rgb<kRun>(out + at, out + at);
  for (int64_t at = whole; at < bytes; at += 3) converter.to_rgb<1>(out + at, out + at);
}

}  // namespace
}  // namespace headrace::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace headrace::kernels {

HWY_EXPORT(clahe_on_target);

void clahe(const Job<ClaheParams>& job) { HWY_DYNAMIC_DISPATCH(clahe_on_target)(job); }

}  // namespace headrace::kernels
#endif
