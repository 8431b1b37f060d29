// The copy on the GPU: one launch for a batch of any shapes.
#include <algorithm>

#include "core/gpu_queue.h"
#include "kernels/copy.h"
#include "kernels/copy_thread.h"

namespace headrace::kernels {
namespace {

template <class Copy>
__global__ void __launch_bounds__(kCopyBlockThreads)
    copy_kernel(Copy copy, const CopyTask* __restrict__ tasks,
                const uint32_t* __restrict__ task_of_block,
                const TaskChannel* __restrict__ channels) {
  __shared__ CopyTask task;
  if (threadIdx.x < sizeof task / sizeof(uint4)) {
    reinterpret_cast<uint4*>(&task)[threadIdx.x] =
        reinterpret_cast<const uint4*>(tasks + task_of_block[blockIdx.x])[threadIdx.x];
  }
  __syncthreads();
  run_copy_thread(copy, task, channels, blockIdx.x - task.first_block, threadIdx.x);
}

template <class Copy>
void launch(GpuQueue& gpu, std::span<const CopyJob> jobs, Copy copy) {
  const CopyLaunch work(jobs, Copy::kGroup);
  if (work.blocks == 0) return;
  const CopyTask* tasks = gpu.upload<CopyTask>(work.tasks);
  const TaskChannel* channels = gpu.upload<TaskChannel>(work.channels);
  const auto task_of_block = gpu.stage<uint32_t>(work.blocks);
  for (uint32_t i = 0; i < work.tasks.size(); i++) {
    std::fill_n(task_of_block.host + work.tasks[i].first_block, work.tasks[i].blocks, i);
  }
  gpu.launch([=, blocks = work.blocks](gpu::Stream stream) {
    copy_kernel<<<blocks, kCopyBlockThreads, 0, stream>>>(copy, tasks, task_of_block.device,
                                                          channels);
  });
}

}  // namespace

void copy_batch(GpuQueue& gpu, std::span<const CopyJob> jobs) {
  if (jobs.empty()) return;
  const bool scales = std::any_of(jobs.begin(), jobs.end(), [](const CopyJob& job) {
    return !job.params.scale.empty() || !job.params.shift.empty();
  });
  choose_copy(jobs[0].in.dtype, jobs[0].out.dtype, scales,
              [&](auto copy) { launch(gpu, jobs, copy); });
}

}  // namespace headrace::kernels
