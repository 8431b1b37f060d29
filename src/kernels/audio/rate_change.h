// `sinc_resample` for samples of any type, on both devices. Integers span -1 to 1 with their range.
#pragma once

#include <span>

#include "kernels/common/job.h"
#include "kernels/resample/sinc.h"

namespace headrace::kernels {

// How a type holds an amplitude: stored = amplitude * scale + middle.
struct AmplitudeRange {
  double scale = 1, middle = 0;

  static AmplitudeRange of(DType dtype);
};

// The samples are frames, or frames by channels.
using RateChangeJob = Job<SincParams>;

void change_rate(const RateChangeJob& job);
void change_rate_batch(GpuQueue& gpu, std::span<const RateChangeJob> jobs);

}  // namespace headrace::kernels
