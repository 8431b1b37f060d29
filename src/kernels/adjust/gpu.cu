// At most four launches for a batch: clearing and counting histograms, tables, and pixels.
#include <algorithm>
#include <vector>

#include "kernels/adjust/task.h"
#include "kernels/color/histogram.h"
#include "kernels/common/task_grid.cuh"

namespace headrace::kernels {
namespace adjusting {
namespace {

constexpr int kBins = 3 * kByteLevels;

struct TablesTask {
  AdjustParams params;
  const uint32_t* counts;
  uint8_t* tables;
  int channels;
};

// A block for each image, and a thread for each level.
__global__ void __launch_bounds__(kByteLevels) make_adjustment_tables(TaskGrid<TablesTask> grid) {
  __shared__ uint32_t counts[kBins];
  const TablesTask& task = grid.mine().task;
  const int level = threadIdx.x;
  LevelSummary summaries[3];
  uint32_t darker[3] = {};
  int gray = 0;
  if (uses_histograms(task.params.kind)) {
    for (int bin = level; bin < task.channels * kByteLevels; bin += kByteLevels)
      counts[bin] = task.counts[bin];
    __syncthreads();
    for (int c = 0; c < task.channels; c++) {
      summaries[c] = LevelSummary::of(counts + c * kByteLevels);
      for (int i = 0; i < level; i++) darker[c] += counts[c * kByteLevels + i];
    }
    gray = mean_gray(summaries, task.channels);
  }
  for (int c = 0; c < task.channels; c++) {
    task.tables[c * kByteLevels + level] =
        table_entry(task.params, level, summaries[c], darker[c], gray);
  }
}

template <int kChannels>
void launch_adjustments(GpuQueue& gpu, std::span<const Job<AdjustParams>> jobs) {
  std::vector<Task<kChannels>> tasks;
  size_t num_tables = 0;
  for (const auto& job : jobs) {
    if (job.in.shape[2] != kChannels || job.out.bytes() == 0) continue;
    tasks.push_back(Task<kChannels>::of(job));
    num_tables += uses_tables(job.params.kind);
  }
  if (tasks.empty()) return;
  const auto counts = gpu.scratch<uint32_t>(num_tables * kBins);
  const auto tables = gpu.scratch<uint8_t>(num_tables * kBins);

  std::vector<CountTask> countings;
  std::vector<TablesTask> tablings;
  for (Task<kChannels>& task : tasks) {
    if (!uses_tables(task.params.kind)) continue;
    const size_t bin = tablings.size() * kBins;
    task.tables = tables.data() + bin;
    tablings.push_back({task.params, counts.data() + bin, tables.data() + bin, kChannels});
    if (uses_histograms(task.params.kind)) {
      countings.push_back({task.in, counts.data() + bin, task.items() * kChannels, kChannels});
    }
  }
  if (!countings.empty()) launch_counts(gpu, countings, {counts.data(), num_tables * kBins});
  launch_tasks(gpu, make_adjustment_tables, tablings, kByteLevels,
               [](const TablesTask&) { return 1; });
  launch_items<Task<kChannels>>(gpu, tasks);
}

}  // namespace
}  // namespace adjusting

void adjust_batch(GpuQueue& gpu, std::span<const Job<AdjustParams>> jobs) {
  adjusting::launch_adjustments<1>(gpu, jobs);
  adjusting::launch_adjustments<3>(gpu, jobs);
}

}  // namespace headrace::kernels
