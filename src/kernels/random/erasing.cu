#include <vector>

#include "kernels/common/task_grid.cuh"
#include "kernels/copy/copy.h"
#include "kernels/random/erasing.h"

namespace headrace::kernels {

void erase_boxes_batch(GpuQueue& gpu, std::span<const Job<ErasingParams>> jobs) {
  std::vector<CopyJob> copies;
  copies.reserve(jobs.size());
  for (const auto& job : jobs)
    copies.push_back({job.in, job.out, CopyParams::identity(job.in.shape)});
  copy_batch(gpu, copies);

  // An image's boxes may overlap, so each has a launch after the one before.
  visit_erasable(jobs[0].out.dtype, [&]<class T>(T) {
    for (size_t turn = 0;; turn++) {
      std::vector<ErasingTask<T>> tasks;
      for (const auto& job : jobs) {
        if (turn < job.params.boxes.size())
          tasks.push_back(ErasingTask<T>::of(job, job.params.boxes[turn]));
      }
      if (tasks.empty()) return;
      launch_items<ErasingTask<T>>(gpu, tasks);
    }
  });
}

}  // namespace headrace::kernels
