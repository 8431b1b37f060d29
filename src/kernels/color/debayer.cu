#include <algorithm>
#include <vector>

#include "kernels/color/debayer_site.h"
#include "kernels/color/shared_tile.cuh"
#include "kernels/common/task_grid.cuh"

namespace headrace::kernels {
namespace {

template <class T>
struct DebayerTask {
  bayer::Mosaic<T> mosaic;
  T* out;
};

template <class T>
constexpr int kTileSites = kTileBytes / (3 * sizeof(T));

// A thread takes two sites at a time, one of each kind, so that a warp's threads stay together.
template <class T, Demosaic kMethod>
__global__ void __launch_bounds__(kTileThreads) debayer_tiles(TaskGrid<DebayerTask<T>> grid) {
  constexpr int kChannels = bayer::channels_of(kMethod), kStep = 2 * kTileThreads;
  __shared__ SharedTile target;
  const auto share = grid.mine();
  const bayer::Mosaic<T> mosaic = share.task.mosaic;
  const int width = mosaic.width, height = mosaic.height, first = share.block * kTileSites<T>;
  const int count = std::min(width * height - first, +kTileSites<T>);
  auto* global_out = reinterpret_cast<uint8_t*>(share.task.out + int64_t{first} * kChannels);
  T* out = reinterpret_cast<T*>(target.place_of(global_out));

  const uint32_t start = first + 2 * threadIdx.x;
  const int step_y = kStep / width, step_x = kStep % width;
  int y = start / width, x = start % width;
  for (int i = 2 * threadIdx.x; i < count; i += kStep) {
    if (y >= 2 && y < height - 2 && x >= 2 && x < width - 2) {
      const auto write = [&](int column, bool is_green) {
        const T* site = mosaic.sites + first + i + column;
        const auto at = [&](int dy, int dx) -> int { return __ldg(site + dy * width + dx); };
        bayer::write_site<kMethod>(at, is_green, mosaic.is_blue_row(y),
                                   out + (i + column) * kChannels);
      };
      const int green = mosaic.is_green(y, 0) ? 0 : 1;
      write(green, true);
      write(1 - green, false);
    } else {
#pragma unroll 1
      for (int k = 0; k < 2; k++)
        mosaic.template write<kMethod>(y, x + k, out + (i + k) * kChannels);
    }
    x += step_x;
    y += step_y + (x >= width ? 1 : 0);
    if (x >= width) x -= width;
  }
  target.store(global_out, count * kChannels * sizeof(T));
}

}  // namespace

void debayer_batch(GpuQueue& gpu, std::span<const Job<DebayerParams>> jobs) {
  bayer::visit_method(jobs[0].in.dtype, jobs[0].params.method, [&]<class T, Demosaic kMethod>() {
    std::vector<DebayerTask<T>> tasks;
    tasks.reserve(jobs.size());
    for (const Job<DebayerParams>& job : jobs)
      tasks.push_back({bayer::mosaic_of<T>(job), job.out.as<T>()});
    launch_tasks(gpu, debayer_tiles<T, kMethod>, tasks, kTileThreads,
                 [](const DebayerTask<T>& task) {
                   return divide_up<int64_t>(task.mosaic.width * task.mosaic.height, kTileSites<T>);
                 });
  });
}

}  // namespace headrace::kernels
