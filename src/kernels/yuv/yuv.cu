#include <vector>

#include "kernels/common/task_grid.cuh"
#include "kernels/yuv/yuv.h"

namespace headrace::kernels {
namespace {

struct YuvTask : YuvFrame {
  __host__ __device__ int64_t items() const { return int64_t{width} * height; }

  __device__ void operator()(int64_t item) const {
    const int pixel = static_cast<int>(item), x = pixel % width, y = pixel / width;
    convert_pixel(x, y, out + 3 * place_of(x, y));
  }
};

}  // namespace

void convert_yuv_batch(GpuQueue& gpu, std::span<const YuvFrame> frames) {
  std::vector<YuvTask> tasks;
  tasks.reserve(frames.size());
  for (const YuvFrame& frame : frames) tasks.push_back({frame});
  launch_items<YuvTask>(gpu, tasks);
}

}  // namespace headrace::kernels
