#include <algorithm>
#include <array>

#include "kernels/common/task_grid.cuh"
#include "kernels/flow/flow.h"

namespace headrace::kernels {
namespace {

constexpr float kStepsInPixel = 32;

struct SurfaceTask {
  FlowEngine::Surface surface;

  __host__ __device__ int64_t items() const { return int64_t{surface.width} * surface.height; }

  __device__ uint8_t* cell(int64_t item, int bytes) const {
    return surface.data + item / surface.width * surface.pitch + item % surface.width * bytes;
  }
};

struct WriteFrame : SurfaceTask {
  const uint8_t* pixels;
  int channels;
  bool is_bgr;

  __device__ void operator()(int64_t item) const {
    const uint8_t* from = pixels + item * channels;
    uint8_t* to = cell(item, channels == 1 ? 1 : 4);
    for (int c = 0; c < channels; c++) to[c] = from[is_bgr ? 2 - c : c];
    if (channels > 1) to[3] = UINT8_MAX;
  }
};

struct WriteHints : SurfaceTask {
  const float* hints;

  __device__ void operator()(int64_t item) const {
    auto* to = reinterpret_cast<int16_t*>(cell(item, 4));
    for (int c = 0; c < 2; c++) {
      const float steps = fminf(fmaxf(hints[2 * item + c] * kStepsInPixel, INT16_MIN), INT16_MAX);
      to[c] = static_cast<int16_t>(rintf(steps));
    }
  }
};

struct ReadVectors : SurfaceTask {
  float* out;

  __device__ void operator()(int64_t item) const {
    const auto* from = reinterpret_cast<const int16_t*>(cell(item, 4));
    for (int c = 0; c < 2; c++) out[2 * item + c] = from[c] / kStepsInPixel;
  }
};

}  // namespace

void queue_flow(GpuQueue& gpu, const FlowEngine& engine, const FlowJob& job) {
  const std::array frames{
      WriteFrame{{engine.surface(FlowEngine::kEarlier)}, job.earlier, job.channels, job.is_bgr},
      WriteFrame{{engine.surface(FlowEngine::kLater)}, job.later, job.channels, job.is_bgr}};
  launch_items<WriteFrame>(gpu, frames);
  const WriteHints hints{{engine.surface(FlowEngine::kHints)}, job.hints};
  if (job.hints != nullptr) launch_items<WriteHints>(gpu, {&hints, 1});
  gpu.launch([&engine, goes_on = job.starts_from_last](gpu::Stream stream) {
    engine.run(stream, goes_on);
  });
  const ReadVectors vectors{{engine.surface(FlowEngine::kVectors)}, job.out};
  launch_items<ReadVectors>(gpu, {&vectors, 1});
}

}  // namespace headrace::kernels
