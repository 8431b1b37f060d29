#include <algorithm>
#include <vector>

#include "kernels/color/equalize.h"
#include "kernels/color/lookup.h"
#include "kernels/common/task_grid.cuh"

namespace headrace::kernels {
namespace {

constexpr int kCountThreads = kByteLevels, kCountBytes = 16 * 16 * kCountThreads;
constexpr int kSharedChannels = 4;  // images with more count straight into global memory

struct CountTask {
  const uint8_t* in;
  uint32_t* counts;  // kByteLevels for each channel
  int64_t elements;
  int channels;
};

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

// A block for each channel, and a thread for each level.
__global__ void __launch_bounds__(kByteLevels)
    make_tables(const uint32_t* counts, uint8_t* tables) {
  __shared__ uint32_t histogram[kByteLevels];
  const int level = threadIdx.x;
  const size_t bin = size_t{blockIdx.x} * kByteLevels + level;
  histogram[level] = counts[bin];
  __syncthreads();
  uint32_t all = 0, up_to = 0, darkest = 0;
  for (int i = 0; i < kByteLevels; i++) {
    all += histogram[i];
    if (darkest == 0) darkest = all;
    if (i == level) up_to = all;
  }
  tables[bin] = equalized(level, up_to, darkest, all);
}

}  // namespace

void equalize_batch(GpuQueue& gpu, std::span<const Job<EqualizeParams>> jobs) {
  size_t bins = 0;
  for (const auto& job : jobs) bins += job.in.bytes() == 0 ? 0 : job.params.channels * kByteLevels;
  if (bins == 0) return;
  const auto count_memory = gpu.scratch<uint32_t>(bins);
  const auto table_memory = gpu.scratch<uint8_t>(bins);
  uint32_t* counts = count_memory.data();
  uint8_t* tables = table_memory.data();

  std::vector<CountTask> countings;
  std::vector<LookupTask> lookups;
  size_t bin = 0;
  for (const auto& [in, out, params] : jobs) {
    const int64_t elements = in.shape.volume();
    if (elements == 0) continue;
    countings.push_back({in.as<const uint8_t>(), counts + bin, elements, params.channels});
    lookups.push_back({in.as<const uint8_t>(), tables + bin, out.as<uint8_t>(), elements,
                       params.channels, kByteLevels});
    bin += params.channels * kByteLevels;
  }

  gpu.launch(
      [=](gpu::Stream stream) { cudaMemsetAsync(counts, 0, bins * sizeof *counts, stream); });
  launch_tasks(gpu, count_tiles, countings, kCountThreads,
               [](const CountTask& task) { return divide_up(task.elements, kCountBytes); });
  gpu.launch([=](gpu::Stream stream) {
    make_tables<<<bins / kByteLevels, kByteLevels, 0, stream>>>(counts, tables);
  });
  launch_lookups(gpu, lookups, DType::kUint8, 1);
}

}  // namespace headrace::kernels
