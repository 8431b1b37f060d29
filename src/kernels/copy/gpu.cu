// The copy on the GPU: one launch for a batch of any shapes.
#include <algorithm>

#include "core/gpu_queue.h"
#include "kernels/copy/copy.h"
#include "kernels/copy/thread.h"

namespace headrace::kernels {
namespace {

// Caps the registers, so that enough loads are in flight to keep memory busy.
constexpr int kResidentBlocks = 5;

template <class Copy>
__global__ void __launch_bounds__(kCopyBlockThreads, kResidentBlocks)
    copy_kernel(Copy copy, const CopyTask* __restrict__ tasks,
                const uint32_t* __restrict__ task_of_block,
                const TaskChannel* __restrict__ channels) {
  __shared__ CopyTask task;
  __shared__ uint32_t deferred[kCopyBlockGroups], deferred_count;
  if (threadIdx.x == 0) deferred_count = 0;
  if (threadIdx.x < sizeof task / sizeof(uint4)) {
    reinterpret_cast<uint4*>(&task)[threadIdx.x] =
        reinterpret_cast<const uint4*>(tasks + task_of_block[blockIdx.x])[threadIdx.x];
  }
  __syncthreads();
  copy_regular_groups(copy, task, channels, blockIdx.x - task.first_block, threadIdx.x,
                      [&](uint32_t group) { deferred[atomicAdd(&deferred_count, 1)] = group; });
  __syncthreads();
  copy_deferred_groups(copy, task, channels, deferred, deferred_count, threadIdx.x);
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
