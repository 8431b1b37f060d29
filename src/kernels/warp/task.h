// A WarpJob as the kernels of both devices take it. They know few types; copies convert the rest.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <vector>

#include "kernels/copy/copy.h"
#include "kernels/warp/warp.h"

namespace headrace::kernels::warping {

enum class Method {
  kMove,        // the nearest pixel, of any type
  kBlendBytes,  // linear, for uint8 images of 1, 3 or 4 channels
  kLinear,      // floats
  kCubic,       // floats, for images
};

struct Extents {
  int x, y, z;
};

struct Task {
  const uint8_t* in;
  uint8_t* out;
  const uint8_t* fill;  // one pixel, padded to whole words
  Extents in_size, out_size;
  int pixel_bytes;
  bool is_volume;
  Method method;
  Border border;
  Map map;
};

struct Stages {
  std::optional<CopyJob> before, after;
  Task task;  // without its `fill`
  std::vector<uint8_t> fill;
};

// For a job whose output is not empty. `allocate(bytes)` gives the memory between the stages.
Stages make_stages(const WarpJob& job, const std::function<void*(size_t)>& allocate);

// On the CPU.
void run_task(const Task& task);
void run_task_plainly(const Task& task);  // without SIMD

}  // namespace headrace::kernels::warping
