// One launch for a batch whose samples need different amounts of work.
#pragma once

#include <cstdint>
#include <span>

#include "core/gpu_queue.h"
#include "core/rounding.h"

namespace headrace::kernels {

// A kernel's first argument. It tells each block which task it works on.
template <class Task>
struct TaskGrid {
  const Task* tasks;
  const uint32_t* first_blocks;  // of each task
  uint32_t task_count, blocks;

  struct Share {
    const Task& task;
    uint32_t block;  // counted from the task's first
  };

  __device__ Share mine() const {
    uint32_t low = 0;
    for (uint32_t count = task_count; count > 1; count -= count / 2) {
      if (first_blocks[low + count / 2] <= blockIdx.x) low += count / 2;
    }
    return {tasks[low], blockIdx.x - first_blocks[low]};
  }
};

// Queues `kernel(grid)` with `blocks_of(task)` blocks of `threads` for each task, which may be
// none.
template <class Task, class BlocksOf>
void launch_tasks(GpuQueue& gpu, void (*kernel)(TaskGrid<Task>),
                  std::type_identity_t<std::span<const Task>> tasks, dim3 threads,
                  BlocksOf blocks_of, size_t shared_bytes = 0) {
  const auto first_blocks = gpu.stage<uint32_t>(tasks.size());
  int64_t blocks = 0;
  for (size_t i = 0; i < tasks.size(); i++) {
    first_blocks.host[i] = blocks;
    blocks += blocks_of(tasks[i]);
  }
  if (blocks == 0) return;
  require(blocks <= INT32_MAX, "the batch is too large for one launch on the GPU");
  TaskGrid<Task> grid{gpu.upload(tasks), first_blocks.device, static_cast<uint32_t>(tasks.size()),
                      static_cast<uint32_t>(blocks)};
  gpu.launch([=](gpu::Stream stream) mutable {
    void* arguments[] = {&grid};
    cudaLaunchKernel(kernel, grid.blocks, threads, arguments, shared_bytes, stream);
  });
}

constexpr int kItemThreads = 256, kItemsPerThread = 4;

template <class Task>
__global__ void __launch_bounds__(kItemThreads) run_items(TaskGrid<Task> grid) {
  const auto share = grid.mine();
  const Task task = share.task;  // a copy, which the kernel's stores cannot alias
  const int64_t first = int64_t{share.block} * (kItemThreads * kItemsPerThread) + threadIdx.x;
  const int64_t count = task.items();
  for (int turn = 0; turn < kItemsPerThread; turn++) {
    const int64_t item = first + turn * kItemThreads;
    if (item < count) task(item);
  }
}

// Queues `task(item)` for each item below `task.items()`, in any order. Neighbouring threads get
// neighbouring items. To keep memory busy, an item should move about 16 bytes.
template <class Task>
void launch_items(GpuQueue& gpu, std::span<const Task> tasks) {
  launch_tasks(gpu, run_items<Task>, tasks, kItemThreads, [](const Task& task) {
    return divide_up<int64_t>(task.items(), kItemThreads * kItemsPerThread);
  });
}

}  // namespace headrace::kernels
