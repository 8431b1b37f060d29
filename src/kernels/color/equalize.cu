#include <vector>

#include "kernels/color/equalize.h"
#include "kernels/color/histogram.h"
#include "kernels/color/lookup.h"
#include "kernels/common/task_grid.cuh"

namespace headrace::kernels {
namespace {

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

  launch_counts(gpu, countings, {counts, bins});
  gpu.launch([=](gpu::Stream stream) {
    make_tables<<<bins / kByteLevels, kByteLevels, 0, stream>>>(counts, tables);
  });
  launch_lookups(gpu, lookups, DType::kUint8, 1);
}

}  // namespace headrace::kernels
