#include <vector>

#include "kernels/common/elements.cuh"
#include "kernels/reduce/standardize.h"
#include "kernels/reduce/stripes.cuh"

namespace headrace::kernels {
namespace {

struct StripeScaling {
  Stripes stripes;
  StandardizeParams params;
  const void* in;
  void* out;
  DType in_type, out_type;

  __device__ uint32_t result_of(const Stripes::Stripe& stripe, int position) const {
    const uint32_t columns = stripes.planes.columns;
    return stripe.kept * columns + (columns == 1 ? 0 : stripes.place_of(position) % columns);
  }
};

// Stripes are aligned for the output. So is the input, if the batch is packed as usual.
template <class In>
__global__ void __launch_bounds__(kStripeThreads) scale_to_floats(TaskGrid<StripeScaling> grid) {
  const auto share = grid.mine();
  const StripeScaling& task = share.task;
  const uint32_t thread = share.block * kStripeThreads + threadIdx.x;
  if (thread >= task.stripes.threads()) return;
  const auto stripe = task.stripes.stripe_of(thread);
  const In* __restrict__ in = static_cast<const In*>(task.in) + stripe.offset;
  float* __restrict__ out = static_cast<float*>(task.out) + stripe.offset;
  const int start = stripe.start - past_four(out);
  const int64_t size = task.stripes.planes.size(), width = task.stripes.width;
  const bool is_aligned = past_four(in) == past_four(out);

  const float shift = task.params.shift;
  float means[4], factors[4];
  HEADRACE_UNROLL
  for (int j = 0; j < 4; j++) {
    const uint32_t result = task.result_of(stripe, start + j);
    means[j] = task.params.means[result];
    factors[j] = task.params.factors[result];
  }
  const auto scaled = [&](In value, int j) {
    return std::fma(value - means[j], factors[j], shift);
  };
  const auto load = [&](int64_t at) {
    if (is_aligned) return *reinterpret_cast<const Four<In>*>(in + at);
    return Four<In>{{in[at], in[at + 1], in[at + 2], in[at + 3]}};
  };

  constexpr int kInFlight = 4;
  for (int64_t at = start; at < size;) {
    if (at >= 0 && at + (kInFlight - 1) * width + 4 <= size) {
      Four<In> fours[kInFlight];
      HEADRACE_UNROLL
      for (int i = 0; i < kInFlight; i++) fours[i] = load(at + i * width);
      HEADRACE_UNROLL
      for (int i = 0; i < kInFlight; i++, at += width) {
        const In* four = fours[i].at;
        *reinterpret_cast<float4*>(out + at) = {scaled(four[0], 0), scaled(four[1], 1),
                                                scaled(four[2], 2), scaled(four[3], 3)};
      }
    } else {
      HEADRACE_UNROLL
      for (int j = 0; j < 4; j++) {
        if (at + j >= 0 && at + j < size) out[at + j] = scaled(in[at + j], j);
      }
      at += width;
    }
  }
}

// Here four neighbouring threads share a stripe.
__global__ void __launch_bounds__(kStripeThreads) scale_any(TaskGrid<StripeScaling> grid) {
  const auto share = grid.mine();
  const StripeScaling& task = share.task;
  const uint32_t thread = share.block * (kStripeThreads / 4) + threadIdx.x / 4;
  if (thread >= task.stripes.threads()) return;
  const auto stripe = task.stripes.stripe_of(thread);
  const int start = stripe.start + threadIdx.x % 4;
  const uint32_t result = task.result_of(stripe, start);
  const float mean = task.params.means[result], factor = task.params.factors[result];
  HEADRACE_NO_UNROLL
  for (int64_t at = start; at < task.stripes.planes.size(); at += task.stripes.width) {
    const float value = read_element<float>(task.in, task.in_type, stripe.offset + at);
    write_element(task.out, task.out_type, stripe.offset + at,
                  std::fma(value - mean, factor, task.params.shift));
  }
}

}  // namespace

void standardize_batch(GpuQueue& gpu, std::span<const StandardizeJob> jobs) {
  constexpr int kLines = 16;
  std::vector<StripeScaling> tasks;
  for (const StandardizeJob& job : jobs) {
    check_fits_stripes(job.in.shape);
    if (job.in.shape.volume() == 0) continue;
    tasks.push_back({Stripes::cut(Planes::of(job.in.shape, job.params.axes), kLines), job.params,
                     job.in.data, job.out.data, job.in.dtype, job.out.dtype});
  }
  if (tasks.empty()) return;
  auto* kernel = scale_any;
  if (tasks[0].out_type == DType::kFloat32) {
    if (tasks[0].in_type == DType::kUint8) kernel = scale_to_floats<uint8_t>;
    if (tasks[0].in_type == DType::kFloat32) kernel = scale_to_floats<float>;
  }
  const int stripes_in_block = kernel == scale_any ? kStripeThreads / 4 : kStripeThreads;
  launch_tasks(gpu, kernel, tasks, kStripeThreads, [&](const StripeScaling& task) {
    return divide_up(task.stripes.threads(), stripes_in_block);
  });
}

}  // namespace headrace::kernels
