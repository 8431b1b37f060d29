#include <vector>

#include "kernels/audio/filter_bank.h"
#include "kernels/common/task_grid.cuh"

namespace headrace::kernels {
namespace {

// A warp takes one group of filters and 64 columns, two to a thread. Neighbouring warps take the
// other groups, and find the same columns in the cache.
constexpr int kFilterThreads = 256, kColumnsInWarp = 64;

struct FilterTask {
  const float *in, *weights;
  const FilterGroup* groups;
  float* out;
  uint32_t inputs, filters, group_count;
  uint32_t inner, columns;  // columns are all that is not along the axis

  int64_t warps() const { return divide_up<int64_t>(columns, kColumnsInWarp) * group_count; }
};

__global__ void __launch_bounds__(kFilterThreads) filter_in_groups(TaskGrid<FilterTask> grid) {
  const auto share = grid.mine();
  const FilterTask task = share.task;
  const uint32_t warp = share.block * (kFilterThreads / 32) + threadIdx.x / 32;
  const uint32_t index = warp % task.group_count;
  const uint32_t first = warp / task.group_count * kColumnsInWarp + threadIdx.x % 32;
  if (first >= task.columns) return;
  const FilterGroup group = task.groups[index];

  const float* in[2];
  float* out[2];
  HEADRACE_UNROLL
  for (int c = 0; c < 2; c++) {
    const uint32_t column = first + 32 * c < task.columns ? first + 32 * c : first;
    const uint32_t outer = column / task.inner, rest = column % task.inner;
    in[c] = task.in + (outer * task.inputs + group.first) * task.inner + rest;
    out[c] = task.out + (outer * task.filters + index * kFiltersInGroup) * task.inner + rest;
  }
  const auto* weights = reinterpret_cast<const float4*>(task.weights + group.weights);
  float sums[2][kFiltersInGroup] = {};
  for (int i = 0; i < group.count; i++) {
    const float4 weight = __ldg(weights + i);
    HEADRACE_UNROLL
    for (int c = 0; c < 2; c++) {
      const float value = __ldg(in[c] + i * task.inner);
      sums[c][0] += value * weight.x;
      sums[c][1] += value * weight.y;
      sums[c][2] += value * weight.z;
      sums[c][3] += value * weight.w;
    }
  }
  HEADRACE_UNROLL
  for (int f = 0; f < kFiltersInGroup; f++) {
    if (index * kFiltersInGroup + f >= task.filters) break;
    out[0][f * task.inner] = sums[0][f];
    out[1][f * task.inner] = sums[1][f];
  }
}

}  // namespace

void apply_filter_bank_batch(GpuQueue& gpu, std::span<const FilterBankJob> jobs) {
  std::vector<FilterTask> tasks;
  const FilterBank* uploaded = nullptr;
  FilterTask task{};
  for (const FilterBankJob& job : jobs) {
    const int64_t volume = job.out.shape.volume();
    if (volume == 0) continue;
    require(volume <= INT32_MAX && job.in.shape.volume() <= INT32_MAX,
            "on the GPU a sample must have fewer than 2^31 elements; this one has shape {}",
            job.in.shape);
    if (uploaded != job.params.bank.get()) {
      uploaded = job.params.bank.get();
      task.weights = gpu.upload<float>(uploaded->weights);
      task.groups = gpu.upload<FilterGroup>(uploaded->groups);
      task.inputs = uploaded->inputs;
      task.filters = uploaded->filters;
      task.group_count = uploaded->groups.size();
    }
    task.in = job.in.as<const float>();
    task.out = job.out.as<float>();
    task.inner = job.out.shape.strides()[job.params.axis];
    task.columns = volume / task.filters;
    tasks.push_back(task);
  }
  launch_tasks(gpu, filter_in_groups, tasks, kFilterThreads,
               [](const FilterTask& each) { return divide_up(each.warps(), kFilterThreads / 32); });
}

}  // namespace headrace::kernels
