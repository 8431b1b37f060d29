#include <algorithm>

#include "kernels/color/histogram.cuh"
#include "kernels/common/task_grid.cuh"

namespace headrace::kernels {
namespace {

constexpr int kCountThreads = kByteLevels, kCountBytes = 16 * 16 * kCountThreads;
constexpr int kSharedChannels = 4;  // images with more count straight into global memory

__global__ void __launch_bounds__(kCountThreads) count_tiles(TaskGrid<CountTask> grid) {
  __shared__ uint32_t counts[kSharedChannels * kByteLevels];
  const auto share = grid.mine();
  const CountTask task = share.task;
  const int64_t first = int64_t{share.block} * kCountBytes;
  const int size = std::min<int64_t>(task.elements - first, +kCountBytes);
  const int channel = first % task.channels, bins = task.channels * kByteLevels;
  if (task.channels > kSharedChannels) {
    return count_bytes<kCountThreads>(task.in + first, size, channel, task.channels, task.counts);
  }

  for (int bin = threadIdx.x; bin < bins; bin += kCountThreads) counts[bin] = 0;
  __syncthreads();
  count_bytes<kCountThreads>(task.in + first, size, channel, task.channels, counts);
  __syncthreads();
  for (int bin = threadIdx.x; bin < bins; bin += kCountThreads) {
    if (counts[bin] != 0) atomicAdd(task.counts + bin, counts[bin]);
  }
}

}  // namespace

void launch_counts(GpuQueue& gpu, std::span<const CountTask> tasks,
                   std::span<uint32_t> all_counts) {
  gpu.launch([=](gpu::Stream stream) {
    cudaMemsetAsync(all_counts.data(), 0, all_counts.size_bytes(), stream);
  });
  launch_tasks(gpu, count_tiles, tasks, kCountThreads,
               [](const CountTask& task) { return divide_up(task.elements, kCountBytes); });
}

}  // namespace headrace::kernels
