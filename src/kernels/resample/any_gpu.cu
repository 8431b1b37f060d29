// The general path on the GPU: one launch for the weights and one for each axis, with floats in
// between. The arithmetic is the CPU's, in the same order.
#include <algorithm>
#include <array>
#include <utility>

#include "core/convert.h"
#include "kernels/resample/batch.h"

namespace headrace::kernels::resampling {
namespace {

constexpr int kThreads = 256;
constexpr int kElementsPerThread = 4;
constexpr int kMaxBlocksPerLaunch = 1 << 15;

// A batch whose floats between passes would take more than this is done in parts.
constexpr int64_t kScratchFloats = int64_t{64} << 20;

// Filters the middle axis of outer x filter.in_size x inner elements.
struct Pass {
  const void* in;
  void* out;
  float* weights;  // by tap, then output index
  DType in_dtype, out_dtype;
  AxisFilter filter;
  int64_t outer, inner;
  int64_t in_offset, in_outer_stride, in_stride;

  __host__ __device__ int64_t out_count() const { return outer * filter.out_size * inner; }
};

__global__ void make_weights(const Pass* __restrict__ passes) {
  const Pass pass = passes[blockIdx.x];
  for (int i = threadIdx.x; i < pass.filter.out_size; i += kThreads) {
    pass.filter.write_weights(i, pass.weights + i, pass.filter.out_size);
  }
}

template <class In>
__device__ float weighted_sum(const Pass& pass, int64_t offset, int i) {
  const In* in = static_cast<const In*>(pass.in) + offset;
  const float* weight = pass.weights + i;
  float sum = 0;
  for (int k = 0; k < pass.filter.window(); k++) {
    sum = fmaf(__ldg(weight), static_cast<float>(__ldg(in)), sum);
    weight += pass.filter.out_size;
    in += pass.in_stride;
  }
  return sum;
}

template <class Out>
__device__ void store(const Pass& pass, int64_t index, float value) {
  static_cast<Out*>(pass.out)[index] = convert<Out>(value);
}

__global__ void run_passes(const Pass* __restrict__ passes) {
  const Pass pass = passes[blockIdx.x];
  const int64_t count = pass.out_count(), step = int64_t{gridDim.y} * kThreads;
  for (int64_t index = blockIdx.y * kThreads + threadIdx.x; index < count; index += step) {
    const int64_t slice = index / pass.inner, outer = slice / pass.filter.out_size;
    const auto i = static_cast<int>(slice - outer * pass.filter.out_size);
    const int64_t offset = pass.in_offset + outer * pass.in_outer_stride +
                           pass.filter.window_start(i) * pass.in_stride +
                           (index - slice * pass.inner);
    float sum = 0;
    switch (pass.in_dtype) {
      case DType::kUint8: sum = weighted_sum<uint8_t>(pass, offset, i); break;
      case DType::kUint16: sum = weighted_sum<uint16_t>(pass, offset, i); break;
      case DType::kInt16: sum = weighted_sum<int16_t>(pass, offset, i); break;
      default: sum = weighted_sum<float>(pass, offset, i); break;
    }
    switch (pass.out_dtype) {
      case DType::kUint8: store<uint8_t>(pass, index, sum); break;
      case DType::kUint16: store<uint16_t>(pass, index, sum); break;
      case DType::kInt16: store<int16_t>(pass, index, sum); break;
      default: store<float>(pass, index, sum); break;
    }
  }
}

// Calls `use(axis, pass)` for each pass of a job, whose memory it takes from `take(floats)`.
template <class Take, class Use>
void for_each_pass(const AnyJob& job, const Take& take, const Use& use) {
  const Plan& plan = job.plan;
  Pass pass{job.in, nullptr, nullptr, plan.in_dtype};
  pass.outer = plan.planes;
  for (int axis = 0; axis < plan.num_axes; axis++) {
    const bool last = axis == plan.num_axes - 1;
    pass.filter = plan.axes[axis];
    pass.inner = plan.slice_size(axis);
    pass.in_stride = plan.in_stride(axis);
    // After the first pass, the input holds only the part of this axis that is read.
    pass.in_offset = plan.span_offset(axis + 1) - (axis == 0 ? 0 : plan.span_offset(axis));
    pass.in_outer_stride = axis == 0 ? plan.in_stride(-1) : plan.slice_size(axis - 1);
    pass.weights = take(int64_t{pass.filter.window()} * pass.filter.out_size);
    pass.out = last ? job.out : take(pass.out_count());
    pass.out_dtype = last ? plan.out_dtype : DType::kFloat32;
    use(axis, pass);
    pass.in = pass.out;
    pass.in_dtype = pass.out_dtype;
    pass.outer *= pass.filter.out_size;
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
