#include <algorithm>

#include "core/gpu_queue.h"
#include "kernels/random/random.h"

namespace headrace::kernels {
namespace {

constexpr int kThreads = 256;
constexpr int kElementsPerThread = 8;
constexpr int64_t kMaxBlocksPerSample = 4096;

struct Task {
  RandomElements elements;
  void* out;
  int64_t count;
};

// blockIdx.x is the sample, as only that axis of the grid can count any batch.
template <class T>
__global__ void fill_random_kernel(const Task* tasks) {
  const Task task = tasks[blockIdx.x];
  const int64_t step = gridDim.y * kThreads;
  for (int64_t i = blockIdx.y * kThreads + threadIdx.x; i < task.count; i += step) {
    static_cast<T*>(task.out)[i] = task.elements.at<T>(i);
  }
}

}  // namespace

void fill_random_batch(GpuQueue& queue, std::span<const Job<RandomParams>> jobs) {
  const auto tasks = queue.stage<Task>(jobs.size());
  int64_t largest = 0;
  for (size_t i = 0; i < jobs.size(); i++) {
    const RandomParams& params = jobs[i].params;
    std::span<const float> choices;
    if (i > 0 && params.choices == jobs[i - 1].params.choices) {
      choices = tasks.host[i - 1].elements.choices;
    } else if (params.choices) {
      choices = {queue.upload<float>(*params.choices), params.choices->size()};
    }
    const int64_t count = jobs[i].out.shape.volume();
    tasks.host[i] = {{params.distribution, choices, params.random}, jobs[i].out.data, count};
    largest = std::max(largest, count);
  }
  if (largest == 0) return;

  const int64_t blocks = (largest - 1) / (kThreads * kElementsPerThread) + 1;
  const dim3 grid(jobs.size(), std::min(blocks, kMaxBlocksPerSample));
  const auto kernel =
      visit_dtype(jobs[0].out.dtype, []<class T>(T) { return &fill_random_kernel<T>; });
  queue.launch([=](gpu::Stream stream) { kernel<<<grid, kThreads, 0, stream>>>(tasks.device); });
}

}  // namespace headrace::kernels
