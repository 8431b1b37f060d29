// On the GPU: one launch for a batch of any shapes.
#include "core/gpu_queue.h"
#include "kernels/arithmetic/bytes.h"
#include "kernels/arithmetic/thread.h"

namespace headrace::kernels {
namespace arithmetic {
namespace {

template <class Thread>
__global__ void __launch_bounds__(kBlockThreads)
    arithmetic_kernel(const Task* __restrict__ tasks, const uint32_t* __restrict__ task_of_block) {
  __shared__ Task task;
  if (threadIdx.x < sizeof task / sizeof(uint4)) {
    reinterpret_cast<uint4*>(&task)[threadIdx.x] =
        reinterpret_cast<const uint4*>(tasks + task_of_block[blockIdx.x])[threadIdx.x];
  }
  __syncthreads();
  Thread::run(task, blockIdx.x - task.first_block, threadIdx.x);
}

template <class Thread>
void launch(GpuQueue& gpu, const Launch& work) {
  const Task* tasks = gpu.upload<Task>(work.tasks);
  const uint32_t* task_of_block = gpu.upload<uint32_t>(work.task_of_block);
  gpu.launch([=, blocks = static_cast<uint32_t>(work.task_of_block.size())](gpu::Stream stream) {
    arithmetic_kernel<Thread><<<blocks, kBlockThreads, 0, stream>>>(tasks, task_of_block);
  });
}

}  // namespace
}  // namespace arithmetic

void compute_batch(GpuQueue& gpu, std::span<const ArithmeticJob> jobs) {
  if (jobs.empty() || arithmetic::try_compute_bytes(gpu, jobs)) return;
  const arithmetic::Launch work(jobs);
  if (work.tasks.empty()) return;
  arithmetic::choose_thread(jobs[0].signature,
                            [&](auto thread) { arithmetic::launch<decltype(thread)>(gpu, work); });
}

}  // namespace headrace::kernels
