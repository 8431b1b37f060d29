#include <vector>

#include "kernels/color/patches.h"
#include "kernels/common/task_grid.cuh"

namespace headrace::kernels {

void look_up_patches_batch(GpuQueue& gpu, std::span<const Job<PatchTables>> jobs) {
  const uint8_t* tables = gpu.upload<uint8_t>(*jobs[0].params.entries);
  visit_size(jobs[0].out.dtype, [&]<class T>(T) {
    std::vector<PatchesTask<T>> tasks;
    tasks.reserve(jobs.size());
    for (const auto& job : jobs) tasks.push_back(PatchesTask<T>::of(job, tables));
    launch_items<PatchesTask<T>>(gpu, tasks);
  });
}

}  // namespace headrace::kernels
