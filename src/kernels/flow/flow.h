// Optical flow between two frames on the GPU.
#pragma once

#include <cstdint>

#include "core/gpu_queue.h"
#include "kernels/flow/engine.h"

namespace headrace::kernels {

struct FlowJob {
  const uint8_t *earlier = nullptr, *later = nullptr;  // in HWC
  int channels = 3;
  bool is_bgr = false;
  const float* hints = nullptr;  // if the engine takes them
  bool starts_from_last = false;
  float* out = nullptr;
};

// The engine must live, and serve no other stream, until the GPU has done it.
void queue_flow(GpuQueue& gpu, const FlowEngine& engine, const FlowJob& job);

}  // namespace headrace::kernels
