#include "kernels/copy/task.h"

#include <algorithm>
#include <bit>
#include <cstdlib>

#include "kernels/copy/plan.h"

namespace headrace::kernels {
namespace {

constexpr int64_t kSectorBytes = 32;  // the least that the GPU fetches

uint32_t divide_up(uint32_t number, uint32_t divisor) { return (number + divisor - 1) / divisor; }

// The output elements below the axis that runs through the input in the smallest steps, if threads
// that simply follow the output would use only a little of each sector. Otherwise 0.
uint32_t tile_pitch(const CopyPlan& plan, uint32_t group_size) {
  int64_t pitch = 1, best = 0, finest = kSectorBytes;
  bool scattered = false;
  for (int i = plan.rank - 1; i >= 0; pitch *= plan.axes[i--].extent) {
    const PlanAxis& axis = plan.axes[i];
    if (axis.count() < 8) continue;
    if (scattered && std::abs(axis.stride) < finest && pitch >= 4 * int64_t{group_size}) {
      best = pitch;
      finest = std::abs(axis.stride);
    }
    if (std::abs(axis.stride) < kSectorBytes && !scattered) return 0;
    scattered = true;
  }
  return static_cast<uint32_t>(best);
}

struct TaskMaker {
  CopyLaunch& launch;
  const CopyJob& job;
  uint32_t group_size;
  int64_t max_volume;

  void add(const CopyPlan& plan, uint8_t* out, int64_t volume, size_t first_channel) const {
    if (volume <= max_volume) return add_task(plan, out, volume, first_channel);

    int i = 0;
    while (plan.axes[i].extent == 1) i++;
    const PlanAxis& axis = plan.axes[i];
    const int64_t pitch = volume / axis.extent, step = std::max<int64_t>(1, max_volume / pitch);
    for (int64_t from = 0; from < axis.extent; from += step) {
      const int64_t extent = std::min(step, axis.extent - from);
      CopyPlan part = plan;
      part.axes[i] = {extent, std::clamp<int64_t>(axis.begin - from, 0, extent),
                      std::clamp<int64_t>(axis.end - from, 0, extent), axis.stride};
      part.offset += (from + part.axes[i].begin - axis.begin) * axis.stride;
      add(part, out + from * pitch * size_of(job.out.dtype), extent * pitch,
          first_channel + (i == plan.channel_axis ? from : 0));
    }
  }

  void add_task(const CopyPlan& plan, uint8_t* out, int64_t volume, size_t first_channel) const {
    CopyTask& task = launch.tasks.emplace_back();
    task.in = job.in.as<const uint8_t>();
    task.in_bytes = static_cast<int64_t>(job.in.bytes());
    task.origin = plan.offset;
    task.out = out;
    task.volume = static_cast<uint32_t>(volume);
    task.lead = reinterpret_cast<uintptr_t>(out) / size_of(job.out.dtype) % group_size;
    task.first_channel = static_cast<uint32_t>(first_channel);
    task.channel_axis = plan.channel_axis < 0 ? -1 : plan.rank - 1 - plan.channel_axis;
    task.rank = plan.rank;
    task.scales = plan.scales;
    for (int i = 0; i < plan.rank; i++) {
      const PlanAxis& axis = plan.axes[plan.rank - 1 - i];
      task.axes[i] = {axis.stride, static_cast<uint32_t>(axis.begin),
                      static_cast<uint32_t>(axis.count()), Divisor::of(axis.extent)};
      task.origin -= axis.begin * axis.stride;
    }

    task.tile_pitch = tile_pitch(plan, group_size);
    if (task.tile_pitch == 0) {
      task.blocks = divide_up(task.lead + task.volume, group_size * kCopyBlockGroups);
    } else {
      task.tiles_across = Divisor::of(divide_up(task.tile_pitch, group_size * kCopyTileSide));
      const uint32_t rows = divide_up(task.lead + task.volume, task.tile_pitch);
      task.blocks = task.tiles_across.value * divide_up(rows, kCopyTileSide);
    }
    task.first_block = launch.blocks;
    launch.blocks += task.blocks;
  }
};

}  // namespace

CopyLaunch::CopyLaunch(std::span<const CopyJob> jobs, uint32_t group_size, int64_t max_volume) {
  tasks.reserve(jobs.size());
  channels.reserve(4 * jobs.size());
  for (const CopyJob& job : jobs) {
    const int64_t volume = job.out.shape.volume();
    if (volume == 0) continue;
    const CopyPlan plan(job);
    const size_t first_channel = channels.size();
    const int64_t count = plan.channel_axis < 0 ? 1 : plan.axes[plan.channel_axis].extent;
    for (int64_t c = 0; c < count; c++) {
      const ChannelValues values = channel_values(job.params, c);
      channels.push_back({values.scale, values.shift, fill_bits(values.fill, job.out.dtype)});
    }
    TaskMaker{*this, job, group_size, max_volume}.add(plan, job.out.as<uint8_t>(), volume,
                                                      first_channel);
  }
}

}  // namespace headrace::kernels
