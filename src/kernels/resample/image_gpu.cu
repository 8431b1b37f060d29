// The fast path on the GPU: one launch for all images that have the same number of channels.
#include <algorithm>
#include <limits>

#include "kernels/resample/batch.h"
#include "kernels/resample/image_tile.h"

namespace headrace::kernels::resampling {
namespace {

template <int kChannels>
__global__ void __launch_bounds__(kTileThreads, 4)
    resample_tiles(const TiledJob* __restrict__ jobs, const int* __restrict__ job_of_tile) {
  __shared__ TileMemory<kChannels> memory;
  const Tile<kChannels> tile(jobs[job_of_tile[blockIdx.x]], blockIdx.x, memory);
  tile.make_weights(threadIdx.x);
  for (int strip = 0; strip < tile.height(); strip += kStripRows) {
    __syncthreads();
    tile.blend_rows(strip, threadIdx.x);
    __syncthreads();
    tile.filter_columns(strip, threadIdx.x);
  }
}

template <int kChannels>
void launch_with_channels(GpuQueue& gpu, std::span<const ImageJob> all) {
  const auto wanted = [](const ImageJob& job) { return job.channels == kChannels; };
  const auto count = static_cast<int>(std::count_if(all.begin(), all.end(), wanted));
  if (count == 0) return;

  const auto jobs = gpu.stage<TiledJob>(count);
  TiledJob* next = jobs.host;
  int64_t tiles = 0;
  for (const ImageJob& job : all) {
    if (!wanted(job)) continue;
    *next = TiledJob(job);
    next->first_tile = static_cast<int>(tiles);
    tiles += next++->num_tiles();
  }
  require(tiles <= std::numeric_limits<int>::max(), "the batch is too large to resample at once");

  const auto job_of_tile = gpu.stage<int>(tiles);
  for (int i = 0; i < count; i++) {
    std::fill_n(job_of_tile.host + jobs.host[i].first_tile, jobs.host[i].num_tiles(), i);
  }
  gpu.launch([=](gpu::Stream stream) {
    resample_tiles<kChannels><<<tiles, kTileThreads, 0, stream>>>(jobs.device, job_of_tile.device);
  });
}

}  // namespace

void resample_images(GpuQueue& gpu, std::span<const ImageJob> jobs) {
  launch_with_channels<1>(gpu, jobs);
  launch_with_channels<3>(gpu, jobs);
  launch_with_channels<4>(gpu, jobs);
}

}  // namespace headrace::kernels::resampling
