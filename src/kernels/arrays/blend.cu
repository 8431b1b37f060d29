#include <array>
#include <vector>

#include "kernels/arrays/blend.h"
#include "kernels/common/byte_groups.cuh"
#include "kernels/common/task_grid.cuh"

namespace headrace::kernels {
namespace {

template <class T>
struct BlendTask {
  using Elements = std::array<T, kGroupBytes / sizeof(T)>;

  const uint8_t* in;
  uint8_t* out;
  int64_t bytes;
  BlendParams params;

  __host__ __device__ int64_t items() const { return count_groups(lead_of(out), bytes); }

  __device__ void operator()(int64_t item) const {
    const int64_t offset = item * kGroupBytes - lead_of(out);
    auto own = first_bytes_as<Elements>(load_byte_group(in, offset, bytes));
    const auto others = first_bytes_as<Elements>(
        load_byte_group(static_cast<const uint8_t*>(params.other), offset, bytes));
    HEADRACE_UNROLL
    for (size_t i = 0; i < own.size(); i++) own[i] = params.mean(own[i], others[i]);
    store_byte_group(out, offset, bytes, first_bytes_as<ByteGroup>(own));
  }
};

template <class T>
void launch_blends(GpuQueue& gpu, std::span<const Job<BlendParams>> jobs) {
  std::vector<BlendTask<T>> tasks;
  for (const Job<BlendParams>& job : jobs) {
    tasks.push_back({job.in.as<const uint8_t>(), job.out.as<uint8_t>(),
                     static_cast<int64_t>(job.out.bytes()), job.params});
  }
  launch_items<BlendTask<T>>(gpu, tasks);
}

}  // namespace

void blend_batch(GpuQueue& gpu, std::span<const Job<BlendParams>> jobs) {
  if (jobs.empty()) return;
  if (jobs[0].out.dtype == DType::kUint8) return launch_blends<uint8_t>(gpu, jobs);
  if (jobs[0].out.dtype == DType::kFloat16) return launch_blends<Half>(gpu, jobs);
  launch_blends<float>(gpu, jobs);
}

}  // namespace headrace::kernels
