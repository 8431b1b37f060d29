#include "kernels/color/clahe.h"

#include <array>
#include <bit>
#include <vector>

#include "core/pool.h"
#include "kernels/color/lab.h"
#include "kernels/common/border.h"

namespace headrace::kernels {
namespace {

// One channel of an interleaved image.
struct ClahePlane {
  const uint8_t* in;
  uint8_t* out;  // may be `in`
  int height, width, step;
};

void make_tile_table(const ClahePlane& plane, const ClaheParams& params, int top, int left,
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

void equalize_tiles(const ClahePlane plane, const ClaheParams params) {
  const auto tables = scratch<uint8_t>(params.tiles_x * params.tiles_y * kByteLevels);
  for (int tile = 0; tile < params.tiles_x * params.tiles_y; tile++) {
    make_tile_table(plane, params, tile / params.tiles_x * params.tile_height,
                    tile % params.tiles_x * params.tile_width, tables.data() + tile * kByteLevels);
  }

  std::vector<TilePair> pairs(plane.width);
  for (int x = 0; x < plane.width; x++)
    pairs[x] = TilePair::at(x, params.tile_width, params.tiles_x);
  // Locals, since a store of a byte could change anything else.
  const uint8_t* const entries = tables.data();
  const TilePair* const columns = pairs.data();
  for (int y = 0, at = 0; y < plane.height; y++) {
    const TilePair rows = TilePair::at(y, params.tile_height, params.tiles_y);
    for (int x = 0; x < plane.width; x++, at += plane.step) {
      plane.out[at] = blended_level(entries, params.tiles_x, rows, columns[x], plane.in[at]);
    }
  }
}

}  // namespace

void clahe(const Job<ClaheParams>& job) {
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
  for (int64_t at = 0; at < bytes; at += 3) {
    const Lab color = converter.from_rgb(in + at);
    out[at] = color.l, out[at + 1] = color.a, out[at + 2] = color.b;
  }
  equalize_tiles({out, out, height, width, 3}, job.params);
  for (int64_t at = 0; at < bytes; at += 3)
    converter.to_rgb({out[at], out[at + 1], out[at + 2]}, out + at);
}

}  // namespace headrace::kernels
