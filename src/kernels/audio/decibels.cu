#include <vector>

#include "kernels/audio/decibels.h"
#include "kernels/audio/fours.cuh"
#include "kernels/common/task_grid.cuh"
#include "kernels/reduce/reduce.h"

namespace headrace::kernels {
namespace {

struct DecibelTask : OutputFours {
  const float *in, *maximum;
  DecibelParams params;

  __device__ void operator()(int64_t item) const {
    const float reference =
        params.reference != 0 ? params.reference : DecibelParams::reference_for(__ldg(maximum));
    const auto level = [&](float value) { return params.decibels(value / reference); };
    const int64_t start = start_of(item);
    if (is_whole(start)) {
      const float4 x = load_four(in + start);
      *reinterpret_cast<float4*>(out + start) = {level(x.x), level(x.y), level(x.z), level(x.w)};
      return;
    }
    HEADRACE_NO_UNROLL
    for (int64_t i = start; i < start + 4; i++) {
      if (i >= 0 && i < count) out[i] = level(in[i]);
    }
  }
};

}  // namespace

void to_decibels_batch(GpuQueue& gpu, std::span<const DecibelJob> jobs) {
  const Array<float> maxima = gpu.scratch<float>(jobs.size());
  std::vector<ReduceJob> searches;
  std::vector<DecibelTask> tasks;
  for (const DecibelJob& job : jobs) {
    float* maximum = maxima.data() + tasks.size();
    if (job.params.reference == 0) {
      searches.push_back({job.in, {maximum, {}, DType::kFloat32}, {Fold::kMax, ~0u}});
    }
    tasks.push_back({{job.out.as<float>(), job.out.shape.volume()},
                     job.in.as<const float>(),
                     maximum,
                     job.params});
  }
  reduce_batch(gpu, searches);
  launch_items<DecibelTask>(gpu, tasks);
}

}  // namespace headrace::kernels
