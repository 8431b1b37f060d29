#include <algorithm>

#include "kernels/color/histogram.h"
#include "kernels/common/task_grid.cuh"

namespace headrace::kernels {
namespace {

constexpr int kCountThreads = kByteLevels, kCountBytes = 16 * 16 * kCountThreads;
constexpr int kSharedChannels = 4;  // images with more count straight into global memory

// `in` starts with channel `channel`.
__device__ __forceinline__ void count_bytes(const uint8_t* in, int size, int channel, int channels,
                                            uint32_t* counts) {
  const int head = std::min(size, static_cast<int>(-reinterpret_cast<uintptr_t>(in) % 16));
  const int thread = threadIdx.x, chunks = (size - head) / 16, bins = channels * kByteLevels;
  const auto first_bin = [=](uint32_t at) -> int {
    return (channel + at) % channels * kByteLevels;
  };

  const int edge = thread < head ? thread : thread + 16 * chunks;
  if (edge < size) atomicAdd(counts + first_bin(edge) + in[edge], 1u);
#pragma unroll 2
  for (int chunk = thread; chunk < chunks; chunk += kCountThreads) {
    const uint4 sixteen = __ldg(reinterpret_cast<const uint4*>(in + head) + chunk);
    const uint32_t words[] = {sixteen.x, sixteen.y, sixteen.z, sixteen.w};
    int bin = first_bin(head + 16 * chunk);
#pragma unroll
    for (int i = 0; i < 16; i++) {
      atomicAdd(counts + bin + (words[i / 4] >> 8 * (i % 4) & 0xFF), 1u);
      bin = bin + kByteLevels == bins ? 0 : bin + kByteLevels;
    }
  }
}

__global__ void __launch_bounds__(kCountThreads) count_tiles(TaskGrid<CountTask> grid) {
  __shared__ uint32_t counts[kSharedChannels * kByteLevels];
  const auto share = grid.mine();
  const CountTask task = share.task;
  const int64_t first = int64_t{share.block} * kCountBytes;
  const int size = std::min<int64_t>(task.elements - first, +kCountBytes);
  const int channel = first % task.channels, bins = task.channels * kByteLevels;
  if (task.channels > kSharedChannels) {
    return count_bytes(task.in + first, size, channel, task.channels, task.counts);
  }

  for (int bin = threadIdx.x; bin < bins; bin += kCountThreads) counts[bin] = 0;
  __syncthreads();
  count_bytes(task.in + first, size, channel, task.channels, counts);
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
