// A thread works out its own weights, by turning two angles a step for each tap. Unlike a table,
// that costs the host nothing when each sample has a rate of its own.
#include <algorithm>
#include <numbers>
#include <vector>

#include "kernels/audio/fft.h"
#include "kernels/audio/rate_change.h"
#include "kernels/common/elements.cuh"
#include "kernels/common/task_grid.cuh"

namespace headrace::kernels {
namespace {

template <bool kReadsFloats>
struct RateTask {
  const void* in;
  void* out;
  DType in_type, out_type;
  int64_t frames, count;
  uint32_t channels;
  double step;                            // in input frames, for an output frame
  float pace, lobes;                      // the sinc's angle for an input frame, and its extent
  Complex<float> sinc_turn, window_turn;  // by `pace` and by `pace / lobes`
  float middle, gain, shift;              // out = filtered (in - middle) * gain + shift

  __host__ __device__ int64_t items() const { return count; }

  // Sums at most `available` taps, from one at `distance` frames outwards.
  __device__ float side(int64_t at, int64_t stride, int64_t available, float distance) const {
    const float reach = std::ceil(std::numbers::pi_v<float> * lobes / pace - distance);
    const auto taps = static_cast<int>(std::fmin(double{reach}, static_cast<double>(available)));
    float angle = std::fmax(distance * pace, 1e-10f), sum = 0;
    Complex<float> sinc, window;
    sincospif(angle * std::numbers::inv_pi_v<float>, &sinc.im, &sinc.re);
    sincospif(angle * std::numbers::inv_pi_v<float> / lobes, &window.im, &window.re);
    const float first_angle = angle;
    float done = 0;
    for (int tap = 0; tap < taps; tap++, at += stride) {
      const float value = kReadsFloats ? __ldg(static_cast<const float*>(in) + at)
                                       : read_element<float>(in, in_type, at) - middle;
      sum += value * __fdividef(sinc.im * window.re + sinc.im, angle);
      sinc = sinc * sinc_turn;
      window = window * window_turn;
      angle = first_angle + ++done * pace;
    }
    return sum;
  }

  __device__ void operator()(int64_t item) const {
    const uint32_t frame = channels == 1 ? item : static_cast<uint32_t>(item) / channels;
    const double position = std::fmin(frame * step, static_cast<double>(frames));
    // Taps up to `before` are on the left; it is inside the signal unless that is empty.
    const int64_t before = std::min(static_cast<int64_t>(position), frames - 1);
    const int64_t at = before * channels + (item - frame * channels), stride = channels;
    float sum = 0;
    HEADRACE_NO_UNROLL
    for (int right = 0; right < 2; right++) {
      const auto distance = static_cast<float>(std::fabs(position - (before + right)));
      sum += side(at + right * stride, right != 0 ? stride : -stride,
                  right != 0 ? frames - 1 - before : before + 1, distance);
    }
    write_element(out, out_type, item, sum * gain + shift);
  }
};

Complex<float> turn_by(double angle) {
  return {static_cast<float>(std::cos(angle)), static_cast<float>(std::sin(angle))};
}

template <class Task>
void launch_rate_changes(GpuQueue& gpu, std::span<const RateChangeJob> jobs) {
  std::vector<Task> tasks;
  for (const RateChangeJob& job : jobs) {
    require(job.out.shape.volume() <= INT32_MAX && job.in.shape.volume() <= INT32_MAX,
            "on the GPU a signal must have fewer than 2^31 elements; this one goes from {} to {}",
            job.in.shape, job.out.shape);
    const double step = job.params.in_rate / job.params.out_rate, cutoff = std::min(1.0, 1 / step);
    const double pace = std::numbers::pi * cutoff;
    const auto from = AmplitudeRange::of(job.in.dtype), to = AmplitudeRange::of(job.out.dtype);
    tasks.push_back(
        {job.in.data, job.out.data, job.in.dtype, job.out.dtype, job.in.shape[0],
         job.out.shape.volume(), static_cast<uint32_t>(job.in.rank() == 2 ? job.in.shape[1] : 1),
         step, static_cast<float>(pace), static_cast<float>(job.params.lobes), turn_by(pace),
         turn_by(pace / job.params.lobes), static_cast<float>(from.middle),
         static_cast<float>(cutoff / 2 * to.scale / from.scale), static_cast<float>(to.middle)});
  }
  launch_items<Task>(gpu, tasks);
}

}  // namespace

void change_rate_batch(GpuQueue& gpu, std::span<const RateChangeJob> jobs) {
  if (jobs.empty()) return;
  if (jobs[0].in.dtype == DType::kFloat32) return launch_rate_changes<RateTask<true>>(gpu, jobs);
  launch_rate_changes<RateTask<false>>(gpu, jobs);
}

}  // namespace headrace::kernels
