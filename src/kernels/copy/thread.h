// Which groups a GPU thread of a copy makes. It all compiles for the host too, where tests run it.
#pragma once

#include <cstdint>

#include "kernels/copy/group.h"

namespace headrace::kernels {

// A thread's first step. `block` counts from the task's first. Irregular groups go to `defer`: done
// here, one would hold up its whole warp.
template <class Copy, class Defer>
HEADRACE_HOST_DEVICE void copy_regular_groups(const Copy& copy, const CopyTask& task,
                                              const TaskChannel* channels, uint32_t block,
                                              uint32_t thread, Defer defer) {
  constexpr uint32_t kGroup = Copy::kGroup;
  uint32_t group = block * kCopyBlockGroups + thread, step = kCopyBlockThreads;
  uint32_t end = (task.lead + task.volume + kGroup - 1) / kGroup;
  if (task.tile_pitch != 0) {
    // A warp takes two groups, which fill a sector, from each of 16 rows. A group belongs to the
    // row in which it starts.
    const uint32_t down = task.tiles_across.divide(block);
    const uint32_t across = block - down * task.tiles_across.value;
    const uint64_t row = down * kCopyTileSide + thread / 2 % kCopyTileSide;
    const uint64_t row_start = (row * task.tile_pitch + kGroup - 1) / kGroup;
    const uint64_t row_end = ((row + 1) * task.tile_pitch + kGroup - 1) / kGroup;
    if (row_start >= end) return;
    group = row_start + across * kCopyTileSide + thread / (2 * kCopyTileSide) * 2 + thread % 2;
    step = kCopyBlockThreads / kCopyTileSide;
    end = row_end < end ? row_end : end;
  }
  HEADRACE_NO_UNROLL
  for (uint32_t i = 0; i < kCopyGroupsPerThread && group < end; i++, group += step) {
    // Reads the task anew each time: to keep all that follows from it would spill registers.
    asm volatile("" ::: "memory");
    const uint32_t first = group * kGroup - task.lead;  // wraps for a group that starts too early
    const bool whole = first < task.volume && first + kGroup <= task.volume;
    if (!whole || !copy.copy_group(task, channels + task.first_channel, first)) defer(group);
  }
}

// A thread's second step: its share of the elements in the groups that its block has deferred.
template <class Copy>
HEADRACE_HOST_DEVICE void copy_deferred_groups(const Copy& copy, const CopyTask& task,
                                               const TaskChannel* channels, const uint32_t* groups,
                                               uint32_t count, uint32_t thread) {
  constexpr uint32_t kGroup = Copy::kGroup;
  HEADRACE_NO_UNROLL
  for (uint32_t i = thread; i < count * kGroup; i += kCopyBlockThreads) {
    const uint32_t index = groups[i / kGroup] * kGroup + i % kGroup - task.lead;
    if (index < task.volume) copy.copy_element(task, channels + task.first_channel, index);
  }
}

}  // namespace headrace::kernels
