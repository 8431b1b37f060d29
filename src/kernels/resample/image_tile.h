// The fast path on the GPU: the work of one thread block on one tile of the output. It is written
// for the host too, where tests run each phase for one thread after another.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>

#include "core/convert.h"
#include "core/portable.h"
#include "core/rounding.h"
#include "kernels/common/words.h"
#include "kernels/resample/plan.h"

namespace headrace::kernels::resampling {

// A tile is made in strips. For each, every warp blends input rows into one row of shared memory,
// and then every thread filters one column of several of those rows.
constexpr int kTileThreads = 256, kWarp = 32;
constexpr int kStripRows = kTileThreads / kWarp, kRowsPerThread = 4;
constexpr int kMaxTileWidth = 256, kMaxTileHeight = 2 * kStripRows;
constexpr int kMaxTileSpan = 512;      // input columns
constexpr int kMaxTileWeights = 2048;  // along each axis
static_assert(kStripRows * ImageJob::kMaxTaps <= kMaxTileWeights);

struct TiledJob {
  ImageJob image;
  int tile_width, tile_height, tiles_across, tiles_down;
  int first_tile = 0;  // in the launch

  explicit TiledJob(const ImageJob& job) : image(job) {
    const AxisFilter& x = job.x;
    int64_t widest = std::min(kMaxTileWidth, kMaxTileWeights / x.window());
    if (x.in_size > kMaxTileSpan && x.step != 0) {
      widest =
          std::min(widest, 1 + (kMaxTileSpan - x.window()) * AxisFilter::kOne / std::abs(x.step));
    }
    // Tiles of about equal width, on whole memory sectors if there is room.
    const int even_width = divide_up(x.out_size, divide_up(x.out_size, static_cast<int>(widest)));
    tile_width = std::min(divide_up(even_width, 16) * 16, static_cast<int>(widest));
    // With many taps a strip is work enough, and more tiles fill the GPU better.
    tile_height = job.y.window() <= 16 ? kMaxTileHeight : kStripRows;
    tiles_across = divide_up(x.out_size, tile_width);
    tiles_down = divide_up(job.y.out_size, tile_height);
  }

  int64_t num_tiles() const { return image.planes * tiles_down * tiles_across; }
};

template <int kChannels>
struct TileMemory {
  // Planar, so that neighbouring columns fall into different banks.
  alignas(8) int16_t blended[kStripRows][kChannels][kMaxTileSpan];
  alignas(4) int16_t row_weights[kMaxTileWeights];  // by row, then tap, padded to whole pairs
  int16_t column_weights[kMaxTileWeights];          // by tap, then column
  int16_t column_start[kMaxTileWidth];              // within the tile's span
  int row_start[kMaxTileHeight], row_taps[kMaxTileHeight];
};

// One thread's view of a tile. All threads must finish a phase before any starts the next:
// `make_weights`, and then for each strip `blend_rows` and `filter_columns`.
template <int kChannels>
class Tile {
 public:
  HEADRACE_HOST_DEVICE Tile(const TiledJob& job, int tile, TileMemory<kChannels>& memory)
      : job_(job.image), memory_(memory) {
    const unsigned index = tile - job.first_tile, band = index / job.tiles_across;
    plane_ = static_cast<int>(band / job.tiles_down);
    left_ = static_cast<int>(index - band * job.tiles_across) * job.tile_width;
    top_ = static_cast<int>(band - plane_ * job.tiles_down) * job.tile_height;
    width_ = std::min(job.tile_width, job_.x.out_size - left_);
    height_ = std::min(job.tile_height, job_.y.out_size - top_);
    span_ = job_.x.span(left_, left_ + width_ - 1);
  }

  HEADRACE_HOST_DEVICE int height() const { return height_; }

  HEADRACE_HOST_DEVICE void make_weights(int thread) const {
    if (thread < width_) {
      const AxisFilter x = job_.x;
      x.write_weights(left_ + thread, memory_.column_weights + thread, width_);
      memory_.column_start[thread] =
          static_cast<int16_t>(x.window_start(left_ + thread) - span_.begin);
    }
    // From the other end, where threads have no column if the tile is narrow.
    if (const int row = kTileThreads - 1 - thread; row < height_) {
      const AxisFilter y = job_.y;
      int16_t* weights = row_weights(row);
      int taps = y.window();
      if (taps % 2 != 0) weights[taps] = 0;
      y.write_weights(top_ + row, weights, 1);
      while (weights[taps - 1] == 0) taps--;
      memory_.row_start[row] = y.window_start(top_ + row);
      memory_.row_taps[row] = taps;
    }
  }

  // `strip` is the strip's first row in the tile.
  HEADRACE_HOST_DEVICE void blend_rows(int strip, int thread) const {
    const int slot = thread / kWarp, lane = thread % kWarp, row = strip + slot;
    if (row >= height_) return;
    const int stride = job_.x.in_size * kChannels, taps = memory_.row_taps[row];
    const int64_t rows = job_.y.in_size;
    const int64_t first =
        (plane_ * rows + memory_.row_start[row]) * stride + span_.begin * kChannels;
    const Rows blend{job_.in + first, stride, row_weights(row), taps, span_.size()};
    int16_t* out = &memory_.blended[slot][0][0];

    // Whole aligned words reach a little past the pixels, which the input's two ends do not allow.
    const int64_t size = job_.planes * rows * stride;
    const int64_t reach = first + int64_t{taps - 1} * stride + (span_.size() + 3) * kChannels + 4;
    if (first >= misalignment(blend.first) && reach <= size) {
      blend_row(blend, lane, word::Reader(), out);
    } else {
      blend_row_at_edge(blend, lane, {job_.in, job_.in + size}, out);
    }
  }

  HEADRACE_HOST_DEVICE void filter_columns(int strip, int thread) const {
    static_assert(kStripRows == 2 * kRowsPerThread);
    const int taps = job_.x.window();
    const int items = height_ - strip > kRowsPerThread ? 2 * width_ : width_;
    HEADRACE_NO_UNROLL
    for (int item = thread; item < items; item += kTileThreads) {
      const int slot = item < width_ ? 0 : kRowsPerThread;
      const int column = item < width_ ? item : item - width_;
      Sums sums;
      HEADRACE_UNROLL
      for (int i = 0; i < kRowsPerThread * kChannels; i++) sums[i] = ImageJob::kSecondRounding;
      // Rows below the tile hold stale values; their sums wrap harmlessly and are dropped.
      const int16_t* values = &memory_.blended[slot][0][0] + memory_.column_start[column];
      const int16_t* weight = memory_.column_weights + column;
      HEADRACE_NO_UNROLL
      for (int k = 0; k < taps; k++, values++, weight += width_) {
        HEADRACE_UNROLL
        for (int i = 0; i < kRowsPerThread * kChannels; i++) {
          sums[i] += *weight * values[i * kMaxTileSpan];
        }
      }
      if (job_.dtype == DType::kFloat16) {
        store<Half, true>(sums, strip + slot, column);
      } else if (job_.dtype == DType::kFloat32) {
        store<float, true>(sums, strip + slot, column);
      } else if (job_.converts) {
        store<uint8_t, true>(sums, strip + slot, column);
      } else {
        store<uint8_t, false>(sums, strip + slot, column);
      }
    }
  }

 private:
  using Sums = uint32_t[kRowsPerThread * kChannels];
  using Words = uint32_t[kChannels];

  struct Rows {
    const uint8_t* first;
    int stride;
    const int16_t* weights;
    int count, width;
  };

  HEADRACE_HOST_DEVICE int16_t* row_weights(int row) const {
    return memory_.row_weights + row * ((job_.y.window() + 1) & ~1);
  }

  static HEADRACE_HOST_DEVICE int misalignment(const uint8_t* bytes) {
    return static_cast<int>(reinterpret_cast<uintptr_t>(bytes) % 4);
  }

  template <class Reader>
  static HEADRACE_HOST_DEVICE void load_four_pixels(const uint8_t* pixels, Reader read,
                                                    Words& words) {
    const int skip = misalignment(pixels);
    uint32_t aligned[kChannels + 1];
    HEADRACE_UNROLL
    for (int i = 0; i <= kChannels; i++) aligned[i] = read(pixels - skip + 4 * i);
    HEADRACE_UNROLL
    for (int i = 0; i < kChannels; i++) {
      words[i] = shift_pair_right(aligned[i + 1], aligned[i], 8 * skip);
    }
  }

  template <class Reader>
  static HEADRACE_HOST_DEVICE void blend_row(const Rows& rows, int lane, Reader read,
                                             int16_t* out) {
    HEADRACE_NO_UNROLL
    for (int x = 4 * lane; x < rows.width; x += 4 * kWarp) {
      blend_four_pixels(rows, x, read, out + x);
    }
  }

  // Out of line, or this rare case would cost the common one registers.
  static HEADRACE_HOST_DEVICE_NOINLINE void blend_row_at_edge(Rows rows, int lane,
                                                              word::BoundedReader read,
                                                              int16_t* out) {
    blend_row(rows, lane, read, out);
  }

  template <class Reader>
  static HEADRACE_HOST_DEVICE void blend_four_pixels(const Rows& rows, int x, Reader read,
                                                     int16_t* out) {
    const uint8_t* in = rows.first + x * kChannels;
    int sums[4 * kChannels];
    HEADRACE_UNROLL
    for (int& sum : sums) sum = ImageJob::kFirstRounding;
    HEADRACE_NO_UNROLL
    for (int k = 0; k < rows.count; k += 2, in += 2 * int64_t{rows.stride}) {
      Words a, b;
      load_four_pixels(in, read, a);
      load_four_pixels(k + 1 < rows.count ? in + rows.stride : in, read, b);
      const auto pair = load_aligned<uint32_t>(rows.weights + k);
      HEADRACE_UNROLL
      for (int i = 0; i < kChannels; i++) {
        word::add_pairs(pair, word::pick_bytes(a[i], b[i], 0x5140), sums[4 * i], sums[4 * i + 1]);
        word::add_pairs(pair, word::pick_bytes(a[i], b[i], 0x7362), sums[4 * i + 2],
                        sums[4 * i + 3]);
      }
    }
    static_assert(ImageJob::kFirstShift == 8, "a sum's middle two bytes are its result");
    HEADRACE_UNROLL
    for (int c = 0; c < kChannels; c++) {
      const uint32_t low = word::pick_bytes(sums[c], sums[kChannels + c], 0x6521);
      const uint32_t high =
          word::pick_bytes(sums[2 * kChannels + c], sums[3 * kChannels + c], 0x6521);
      store_aligned(out + c * kMaxTileSpan, uint64_t{high} << 32 | low);
    }
  }

  template <class Out, bool kConverts>
  HEADRACE_HOST_DEVICE void store(const Sums& sums, int row, int column) const {
    const int channels = job_.out_channels, width = job_.x.out_size;
    const int64_t area = int64_t{job_.y.out_size} * width;
    const int pixel_stride = job_.planar ? 1 : channels, row_stride = width * pixel_stride;
    const int64_t channel_stride = job_.planar ? area : 1;
    Out* out = static_cast<Out*>(job_.out) + plane_ * area * channels +
               int64_t{top_ + row} * row_stride + (left_ + column) * pixel_stride;
#ifdef __CUDA_ARCH__
    __builtin_assume(__isGlobal(out));
#endif
    float scale[kChannels], shift[kChannels];
    HEADRACE_UNROLL
    for (int c = 0; c < kChannels; c++) scale[c] = job_.scale[c], shift[c] = job_.shift[c];
    const Out padding = convert<Out>(job_.shift[ImageJob::kMaxChannels - 1]);

    HEADRACE_UNROLL
    for (int r = 0; r < kRowsPerThread; r++, out += row_stride) {
      if (row + r >= height_) break;
      HEADRACE_UNROLL
      for (int c = 0; c < kChannels; c++) {
        const int sum = static_cast<int>(sums[r * kChannels + c]);
        const int level = std::min(std::max(sum >> ImageJob::kSecondShift, 0), 255);
        if constexpr (kConverts) {
          out[c * channel_stride] =
              convert<Out>(std::fma(static_cast<float>(level), scale[c], shift[c]));
        } else {
          out[c * channel_stride] = static_cast<Out>(level);
        }
      }
      if (kConverts && kChannels == 3 && channels == 4) out[3 * channel_stride] = padding;
    }
  }

  const ImageJob& job_;
  TileMemory<kChannels>& memory_;
  int plane_, left_, top_, width_, height_;
  AxisFilter::Span span_;  // the input columns that the tile reads
};

}  // namespace headrace::kernels::resampling
