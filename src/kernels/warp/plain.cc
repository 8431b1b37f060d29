// One job on the CPU, and the loops for inputs and processors that vectors do not suit.
#include <cstring>
#include <vector>

#include "core/pool.h"
#include "kernels/warp/pixel.h"

namespace headrace::kernels {
namespace warping {
namespace {

void sample_pixel(const Task& task, const Source& source, Position at, uint8_t* out) {
  auto* floats = reinterpret_cast<float*>(out);
  switch (task.method) {
    case Method::kMove:
      std::memcpy(out, source.nearest(at, task.is_volume), task.pixel_bytes);
      return;
    case Method::kBlendBytes:
      if (task.pixel_bytes == 1) return source.blend_bytes<1>(at, out);
      if (task.pixel_bytes == 3) return source.blend_bytes<3>(at, out);
      return source.blend_bytes<4>(at, out);
    case Method::kLinear:
      if (task.is_volume) return source.blend_floats<2, true>(at, floats);
      return source.blend_floats<2, false>(at, floats);
    case Method::kCubic: return source.blend_floats<4, false>(at, floats);
  }
}

}  // namespace

void run_task_plainly(const Task& task) {
  const Source source(task);
  uint8_t* out = task.out;
  for (int z = 0; z < task.out_size.z; z++) {
    for (int y = 0; y < task.out_size.y; y++) {
      for (int x = 0; x < task.out_size.x; x++, out += task.pixel_bytes) {
        Position at{};
        visit_map(task.map, [&](const auto& map) { at = map(x, y, z); });
        sample_pixel(task, source, at, out);
      }
    }
  }
}

}  // namespace warping

void warp(const WarpJob& job) {
  if (job.out.shape.volume() == 0) return;
  std::vector<Array<std::byte>> memory;
  warping::Stages stages = warping::make_stages(
      job, [&](size_t bytes) { return memory.emplace_back(scratch<std::byte>(bytes)).data(); });
  stages.task.fill = stages.fill.data();
  if (stages.before) copy(*stages.before);
  warping::run_task(stages.task);
  if (stages.after) copy(*stages.after);
}

}  // namespace headrace::kernels
