#include <vector>

#include "kernels/audio/fours.cuh"
#include "kernels/audio/preemphasis.h"
#include "kernels/common/task_grid.cuh"

namespace headrace::kernels {
namespace {

// `out` is an array of floats only if `out_type` says so.
struct PreemphasisTask : OutputFours {
  const void* in;
  DType in_type, out_type;
  PreemphasisParams params;

  __device__ float filter(float before, float value) const {
    return std::fma(before, -params.coefficient, value);
  }

  __device__ void operator()(int64_t item) const {
    const int64_t start = start_of(item);
    if (start > 0 && is_whole(start) && in_type == DType::kFloat32 && out_type == DType::kFloat32) {
      const float* from = static_cast<const float*>(in) + start;
      const float4 x = load_four(from);
      *reinterpret_cast<float4*>(out + start) = {filter(__ldg(from - 1), x.x), filter(x.x, x.y),
                                                 filter(x.y, x.z), filter(x.z, x.w)};
      return;
    }
    const int64_t previous = start > 0 ? start - 1 : params.before_first;
    if (count == 0) return;
    float before = previous < 0 ? 0 : read_element<float>(in, in_type, previous);
    HEADRACE_NO_UNROLL
    for (int64_t i = start < 0 ? 0 : start; i < start + 4 && i < count; i++) {
      const float value = read_element<float>(in, in_type, i);
      write_element(out, out_type, i, filter(before, value));
      before = value;
    }
  }
};

}  // namespace

void preemphasize_batch(GpuQueue& gpu, std::span<const PreemphasisJob> jobs) {
  std::vector<PreemphasisTask> tasks;
  for (const PreemphasisJob& job : jobs) {
    tasks.push_back({{job.out.as<float>(), job.out.shape.volume()},
                     job.in.data,
                     job.in.dtype,
                     job.out.dtype,
                     job.params});
  }
  launch_items<PreemphasisTask>(gpu, tasks);
}

}  // namespace headrace::kernels
