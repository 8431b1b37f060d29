// The general path on the GPU: one launch for the weights and one for each axis, with floats in
// between. The arithmetic is the CPU's, in the same order.
#include <algorithm>
#include <array>
#include <utility>

#include "kernels/resample/any_pass.h"
#include "kernels/resample/batch.h"

namespace headrace::kernels::resampling {
namespace {

constexpr int kThreads = 256;
constexpr int kElementsPerThread = 4;
constexpr int kMaxBlocksPerLaunch = 1 << 15;

// A batch whose floats between passes would take more than this is done in parts.
constexpr int64_t kScratchFloats = int64_t{64} << 20;

__global__ void make_weights(const Pass* __restrict__ passes) {
  const Pass pass = passes[blockIdx.x];
  for (int i = threadIdx.x; i < pass.filter.out_size; i += kThreads) pass.make_weights(i);
}

__global__ void run_passes(const Pass* __restrict__ passes) {
  const Pass pass = passes[blockIdx.x];
  const int64_t count = pass.out_count(), step = int64_t{gridDim.y} * kThreads;
  for (int64_t index = blockIdx.y * kThreads + threadIdx.x; index < count; index += step) {
    pass.make_element(index);
  }
}

int64_t scratch_floats(const AnyJob& job) {
  int64_t total = 0;
  const auto tally = [&](int64_t floats) -> float* {
    total += floats;
    return nullptr;
  };
  for_each_pass(job, tally, [](int, const Pass&) {});
  return total;
}

void launch_part(GpuQueue& gpu, std::span<const AnyJob> jobs, int64_t floats) {
  const auto count = static_cast<int>(jobs.size());
  const int num_axes = jobs[0].plan.num_axes;
  const Array<float> memory = gpu.scratch<float>(floats);
  float* next = memory.data();
  const auto take = [&next](int64_t size) { return std::exchange(next, next + size); };
  const auto passes = gpu.stage<Pass>(size_t{1} * num_axes * count);
  std::array<int64_t, kMaxRank> largest{};
  for (int i = 0; i < count; i++) {
    for_each_pass(jobs[i], take, [&](int axis, const Pass& pass) {
      passes.host[axis * count + i] = pass;
      largest[axis] = std::max(largest[axis], pass.out_count());
    });
  }
  gpu.launch([=](gpu::Stream stream) {
    make_weights<<<num_axes * count, kThreads, 0, stream>>>(passes.device);
    for (int axis = 0; axis < num_axes; axis++) {
      const int64_t blocks = std::min<int64_t>(largest[axis] / (kThreads * kElementsPerThread),
                                               kMaxBlocksPerLaunch / count);
      run_passes<<<dim3(count, blocks + 1), kThreads, 0, stream>>>(passes.device + axis * count);
    }
  });
}

}  // namespace

void resample_any_batch(GpuQueue& gpu, std::span<const AnyJob> jobs) {
  while (!jobs.empty()) {
    size_t count = 1;
    int64_t floats = scratch_floats(jobs[0]);
    for (; count < jobs.size() && jobs[count].plan.num_axes == jobs[0].plan.num_axes; count++) {
      const int64_t more = scratch_floats(jobs[count]);
      if (floats + more > kScratchFloats) break;
      floats += more;
    }
    launch_part(gpu, jobs.first(count), floats);
    jobs = jobs.subspan(count);
  }
}

}  // namespace headrace::kernels::resampling
