// The filters' kernels. Neighbouring threads take neighbouring columns, so accesses coalesce.
#include <algorithm>
#include <map>
#include <vector>

#include "kernels/filter/float_order.h"
#include "kernels/filter/run.cuh"
#include "kernels/filter/small_windows.cuh"

namespace headrace::kernels::filter {
namespace {

// Slides down each column of the window in turn. The cache serves all but the first.
template <class In, class Combine, bool kFills = false>
__global__ void __launch_bounds__(kColumnThreads) filter_columns(TaskGrid<Pass> grid) {
  const auto share = grid.mine();
  const Pass& pass = share.task;
  const Tile tile = Tile::of(pass, share.block);
  const int element = tile.left + threadIdx.x;
  if (element >= pass.target.row()) return;

  const Extents source = pass.source;
  const Window window = pass.window;
  const int pixel = element / source.channels, channel = element % source.channels;
  const float* weights = pass.weights;
  Run run;
  HEADRACE_UNROLL
  for (float& value : run) value = Combine::kStart;
  for (int dz = 0; dz < window.z.size; dz++) {
    const int z = inside(tile.z + dz - window.z.anchor, source.depth, window.border);
    for (int dx = 0; dx < window.x.size; dx++) {
      const int x = inside(pixel + dx - window.x.anchor, source.width, window.border);
      const bool is_outside = kFills && (z < 0 || x < 0);
      const int first = is_outside ? 0 : z * source.plane() + x * source.channels + channel;
      const ColumnReader<In, kFills> read{static_cast<const In*>(pass.in) + first,
                                          pass.row_starts + tile.top, is_outside, window.fill};
      slide(run, window.y.size, weights, read, Combine());
      if constexpr (Combine::kIsWeighted) weights += whole_groups(window.y.size);
    }
  }
  store_column(pass, tile, threadIdx.x, [&](int i) { return run[i]; });
}

// Slides down the columns into shared memory, and then along the rows there.
template <class In>
__global__ void __launch_bounds__(kMaxSeparableThreads, 2) filter_separably(TaskGrid<Pass> grid) {
  // The odd length puts the rows of a column in different banks.
  __shared__ float rows[kRun][kMaxSeparableThreads + 1];
  __shared__ Tile shared_tile;  // for the end, as no registers are left to keep it in
  const auto share = grid.mine();
  const Pass& pass = share.task;
  const Tile tile = Tile::of(pass, share.block);
  const int thread = threadIdx.x, channels = pass.source.channels;
  if (thread == 0) shared_tile = tile;
  const int width = std::min(pass.tile_width, pass.target.row() - tile.left);
  const Reach down = pass.window.y, across = pass.window.x;

  if (thread < width + (across.size - 1) * channels) {
    const int element = tile.left + thread;
    const int x = inside(element / channels - across.anchor, pass.source.width, Border::kMirror);
    const int first = tile.z * pass.source.plane() + x * channels + element % channels;
    const ColumnReader<In> read{static_cast<const In*>(pass.in) + first,
                                pass.row_starts + tile.top};
    Run run{};
    slide(run, down.size, pass.weights, read, AddWeighted());
    HEADRACE_UNROLL
    for (int i = 0; i < kRun; i++) rows[i][thread] = run[i];
  }
  __syncthreads();

  // Each thread now takes kRun pixels of one channel in one row.
  const int runs = divide_up(width, kRun * channels), which = thread / kRun;
  const int channel = which / runs;
  float* start = &rows[thread % kRun][which % runs * kRun * channels + channel];
  Run run{};
  if (channel < channels) {
    const auto read = [&](int i) {
      const float* at = start + i * channels;
      return float4{at[0], at[channels], at[2 * channels], at[3 * channels]};
    };
    slide(run, across.size, pass.weights + whole_groups(down.size), read, AddWeighted());
  }
  __syncthreads();
  if (channel < channels) {
    HEADRACE_UNROLL
    for (int i = 0; i < kRun; i++) start[i * channels] = run[i];
  }
  __syncthreads();
  if (thread < width)
    store_column(pass, shared_tile, thread, [&](int i) { return rows[i][thread]; });
}

__device__ float middle_of(float a, float b, float c) {
  return fmaxf(fminf(a, b), fminf(fmaxf(a, b), c));
}

// The largest value that most taps reach, found one bit at a time.
template <class In>
__device__ float median_at(const Pass& pass, const In* in, const int* row_starts, int pixel) {
  const Window window = pass.window;
  const int channels = pass.source.channels, width = pass.source.width;
  constexpr bool kIsByte = sizeof(In) == 1;
  const auto value_at = [](int place) {
    return kIsByte ? static_cast<In>(place) : float_at(place);
  };
  int found = kIsByte ? 0 : INT32_MIN;
  for (unsigned bit = 1u << (8 * sizeof(In) - 1); bit > 0; bit /= 2) {
    const int trial = found ^ static_cast<int>(bit);
    const In value = value_at(trial);
    int reached = 0;
    for (int dx = 0; dx < window.x.size; dx++) {
      const In* column =
          in + inside(pixel + dx - window.x.anchor, width, Border::kClamp) * channels;
      for (int dy = 0; dy < window.y.size; dy++) {
        reached += __ldg(column + __ldg(row_starts + dy)) >= value;
      }
    }
    if (reached > window.taps() / 2) found = trial;
  }
  return value_at(found);
}

template <class In>
__global__ void __launch_bounds__(kColumnThreads) filter_median(TaskGrid<Pass> grid) {
  const auto share = grid.mine();
  const Pass& pass = share.task;
  const Tile tile = Tile::of(pass, share.block);
  const int element = tile.left + threadIdx.x, row = pass.target.row();
  if (element >= row) return;
  const int channels = pass.source.channels, pixel = element / channels;
  const In* in = static_cast<const In*>(pass.in);
  const int* row_starts = pass.row_starts + tile.top;

  if (pass.window.x.size != 3 || pass.window.y.size != 3) {
    In* out = static_cast<In*>(pass.out) + tile.top * row + element;
    for (int i = 0; i < pass.target.height - tile.top && i < kRun; i++) {
      out[i * row] = median_at(pass, in + element % channels, row_starts + i, pixel);
    }
    return;
  }

  // Each row's three values are sorted once. The median of three such triples is the middle one of
  // the largest low, the middle middle and the smallest high.
  const In* centre = in + element;
  const In* left = pixel > 0 ? centre - channels : centre;
  const In* right = element + channels < row ? centre + channels : centre;
  float low[kRun + 2], mid[kRun + 2], high[kRun + 2];
  HEADRACE_UNROLL
  for (int i = 0; i < kRun + 2; i++) {
    const unsigned start = __ldg(row_starts + i);
    const float a = __ldg(left + start), b = __ldg(centre + start), c = __ldg(right + start);
    low[i] = fminf(fminf(a, b), c), mid[i] = middle_of(a, b, c), high[i] = fmaxf(fmaxf(a, b), c);
  }
  store_column(pass, tile, threadIdx.x, [&](int i) {
    return middle_of(fmaxf(fmaxf(low[i], low[i + 1]), low[i + 2]),
                     middle_of(mid[i], mid[i + 1], mid[i + 2]),
                     fminf(fminf(high[i], high[i + 1]), high[i + 2]));
  });
}

template <class In>
PassKernel kernel_for(Pass::Kind kind) {
  switch (kind) {
    case Pass::kSum: return filter_columns<In, AddWeighted>;
    case Pass::kSumWithFill: return filter_columns<In, AddWeighted, true>;
    case Pass::kSeparable: return filter_separably<In>;
    case Pass::kSmallest: return filter_columns<In, KeepExtreme<false>>;
    case Pass::kLargest: return filter_columns<In, KeepExtreme<true>>;
    case Pass::kMedian: break;
  }
  return filter_median<In>;
}

}  // namespace

void launch_passes(GpuQueue& gpu, Pass::Kind kind, bool reads_bytes, std::span<const Pass> passes) {
  struct Launch {
    std::vector<Pass> passes;
    int threads = 0;
  };
  std::map<PassKernel, Launch> launches;
  for (Pass pass : passes) {
    PassKernel kernel = reads_bytes ? small_window_kernel(kind, pass) : nullptr;
    int threads = kWordThreads;
    if (kernel != nullptr) {
      pass.tile_width =
          4 * (kWordThreads - 2 * halo_words(pass.window.x.size, pass.source.channels));
    } else {
      kernel = reads_bytes ? kernel_for<uint8_t>(kind) : kernel_for<float>(kind);
      const int halo =
          kind == Pass::kSeparable ? (pass.window.x.size - 1) * pass.source.channels : 0;
      threads = divide_up(pass.tile_width + halo, 32) * 32;
    }
    Launch& launch = launches[kernel];
    launch.passes.push_back(pass);
    launch.threads = std::max(launch.threads, threads);
  }
  for (const auto& [kernel, launch] : launches) {
    launch_tasks(gpu, kernel, launch.passes, launch.threads, [](const Pass& pass) {
      return int64_t{pass.target.depth} * divide_up(pass.target.height, kRun) *
             divide_up(pass.target.row(), pass.tile_width);
    });
  }
}

}  // namespace headrace::kernels::filter
