// The paths on the GPU. Each queues all its jobs together.
#pragma once

#include <span>

#include "core/gpu_queue.h"
#include "kernels/resample/any_pass.h"
#include "kernels/resample/pillow.h"
#include "kernels/resample/plan.h"

namespace headrace::kernels::resampling {

struct PillowJob {
  PillowPlan plan;
  void* result;
};

void resample_like_pillow(GpuQueue& gpu, std::span<const PillowJob> jobs);
void resample_images(GpuQueue& gpu, std::span<const ImageJob> jobs);
void resample_any_batch(GpuQueue& gpu, std::span<const AnyJob> jobs);

}  // namespace headrace::kernels::resampling
