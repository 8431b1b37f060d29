// Contrast-limited adaptive histogram equalisation, with OpenCV's tiles and rounding. Each tile
// gets a table of levels, and a pixel blends the tables of the four nearest tiles.
#pragma once

#include <algorithm>
#include <cstdint>
#include <span>

#include "core/portable.h"
#include "kernels/color/lookup.h"
#include "kernels/common/job.h"

namespace headrace::kernels {

struct ClaheParams {
  int tiles_x = 1, tiles_y = 1;
  int tile_width = 1, tile_height = 1;  // past the image, tiles see its mirror image
  int bins = kByteLevels;               // a power of two, at most that
  int most_in_bin = 1;
  bool in_lab = false;  // works on the lightness of RGB, and else on each channel
};

// For HWC bytes, with fewer than 2^31 in the image and in its tiles together.
void clahe(const Job<ClaheParams>& job);
void clahe_batch(GpuQueue& gpu, std::span<const Job<ClaheParams>> jobs);

// Rounded by itself, and not fused with a following sum.
HEADRACE_HOST_DEVICE float unfused_product(float a, float b) {
#ifdef __CUDA_ARCH__
  return __fmul_rn(a, b);
#else
  return a * b;
#endif
}

// Halves go to even.
HEADRACE_HOST_DEVICE uint8_t nearest_level(float value) {
  return static_cast<uint8_t>(static_cast<int>((value + 0x1p23f) - 0x1p23f));
}

// What a bin holds once it is clipped, and the `excess` of all bins is dealt out evenly.
HEADRACE_HOST_DEVICE int limited_count(const ClaheParams& params, int bin, int count, int excess) {
  const int rest = excess % params.bins, step = params.bins / std::max(rest, 1);
  return std::min(count, params.most_in_bin) + excess / params.bins +
         (bin % step == 0 && bin / step < rest ? 1 : 0);
}

// What `level` becomes, given the counts before and in its bin, whose levels share that equally.
HEADRACE_HOST_DEVICE uint8_t tile_level(const ClaheParams& params, int level, int before,
                                        int in_bin) {
  const int width = kByteLevels / params.bins;
  const int64_t up_to = before + int64_t{in_bin} * (level % width + 1) / width;
  const float scale = 255.0f / static_cast<float>(params.tile_width * params.tile_height);
  return nearest_level(unfused_product(static_cast<float>(up_to), scale));
}

// Along one axis, the two tiles whose centres a pixel lies between.
struct TilePair {
  int first, second;
  float share;  // the second's

  static HEADRACE_HOST_DEVICE TilePair at(int position, int tile_size, int tiles) {
    const float place =
        unfused_product(static_cast<float>(position), 1.0f / static_cast<float>(tile_size)) - 0.5f;
    const int before = place < 0 ? -1 : static_cast<int>(place);
    return {std::min(std::max(before, 0), tiles - 1), std::min(before + 1, tiles - 1),
            place - static_cast<float>(before)};
  }

  HEADRACE_HOST_DEVICE float blend(float a, float b) const {
    return unfused_product(a, 1.0f - share) + unfused_product(b, share);
  }
};

}  // namespace headrace::kernels
