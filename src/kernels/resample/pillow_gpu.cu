// Pillow's arithmetic on the GPU: one launch for the weights, and one for each pass.
#include <vector>

#include "kernels/common/task_grid.cuh"
#include "kernels/resample/batch.h"

namespace headrace::kernels::resampling {
namespace {

struct PillowTables {
  PillowAxis axis;
  PillowWindow* windows;
  int32_t* weights;
};

__global__ void tabulate_pillow_axes(TaskGrid<PillowTables> grid) {
  const PillowTables tables = grid.mine().task;
  tables.axis.tabulate(threadIdx.x, blockDim.x, tables.windows, tables.weights);
}

// An item is up to four neighbouring bytes of one output.
struct PillowItems {
  PillowPass pass;

  __host__ __device__ uint32_t groups() const { return divide_up<uint32_t>(pass.inner, 4); }
  __host__ __device__ int64_t items() const {
    return int64_t{pass.outer} * pass.out_size * groups();
  }

  // Either quotient is trivial in the two common passes: of pixels, and of whole rows.
  __device__ void operator()(int64_t item) const {
    const auto index = static_cast<uint32_t>(item);
    const uint32_t slice = groups() == 1 ? index : index / groups();
    const uint32_t line = pass.outer == 1 ? 0 : slice / pass.out_size;
    const int first = 4 * (index - slice * groups());
    pass.make_bytes(line, slice - line * pass.out_size, first, std::min(pass.inner - first, 4));
  }
};

}  // namespace

void resample_like_pillow(GpuQueue& gpu, std::span<const PillowJob> jobs) {
  if (jobs.empty()) return;
  int64_t outputs = 0, weight_count = 0, bytes = 0;
  for (const auto& [plan, result] : jobs) {
    for (int i = 0; i < 2; i++) {
      outputs += plan.axis(i).out_size();
      weight_count += int64_t{plan.axis(i).out_size()} * plan.axis(i).pitch();
    }
    bytes += plan.planes() * plan.bytes_between();
  }
  const auto all_windows = gpu.scratch<PillowWindow>(outputs);
  const auto all_weights = gpu.scratch<int32_t>(weight_count);
  const auto all_between = gpu.scratch<uint8_t>(bytes);

  std::vector<PillowTables> tables;
  std::vector<PillowItems> first_passes, second_passes;
  PillowWindow* windows = all_windows.data();
  int32_t* weights = all_weights.data();
  PillowPlan::Memory memory{.between = all_between.data()};
  for (const auto& [plan, result] : jobs) {
    memory.result = static_cast<uint8_t*>(result);
    for (int i = 0; i < 2; i++) {
      const PillowAxis& axis = plan.axis(i);
      tables.push_back({axis, windows, weights});
      memory.windows[i] = windows;
      memory.weights[i] = weights;
      windows += axis.out_size();
      weights += int64_t{axis.out_size()} * axis.pitch();
    }
    for (int64_t plane = 0; plane < plan.planes(); plane++) {
      const auto [first, second] = plan.passes(plane, memory);
      first_passes.push_back({first});
      second_passes.push_back({second});
      memory.between += plan.bytes_between();
    }
  }
  launch_tasks(gpu, tabulate_pillow_axes, tables, kItemThreads,
               [](const PillowTables&) { return 1; });
  launch_items<PillowItems>(gpu, first_passes);
  launch_items<PillowItems>(gpu, second_passes);
}

}  // namespace headrace::kernels::resampling
