// A copy as GPU threads see it.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "core/portable.h"
#include "kernels/common/divisor.h"
#include "kernels/copy/copy.h"

namespace headrace::kernels {

constexpr uint32_t kCopyBlockThreads = 256;
constexpr uint32_t kCopyGroupsPerThread = 4;
constexpr uint32_t kCopyBlockGroups = kCopyBlockThreads * kCopyGroupsPerThread;
constexpr uint32_t kCopyTileSide = 32;
static_assert(kCopyTileSide * kCopyTileSide == kCopyBlockGroups);

struct alignas(16) TaskAxis {
  HEADRACE_HOST_DEVICE bool has(uint32_t index) const { return index - begin < count; }

  int64_t stride;  // through the input, in bytes
  uint32_t begin, count;
  Divisor extent;
};

struct alignas(16) TaskChannel {
  float scale, shift;
  uint64_t fill;  // an output element
};

// A thread writes groups of consecutive output elements, each with one aligned store.
struct alignas(16) CopyTask {
  const uint8_t* in;  // the whole input, and the limit of what wide loads may touch
  int64_t in_bytes;
  int64_t origin;  // offset of the input for index 0 of every axis, even if that is padding
  uint8_t* out;
  uint32_t volume;
  uint32_t lead;  // elements from the start of the first group to `out`

  uint32_t first_block, blocks;  // in the launch
  uint32_t first_channel;        // in the launch's table
  int32_t channel_axis;          // or -1
  int32_t rank;                  // at least 2
  bool scales;

  // Nonzero for a transposition. A block then takes a square of groups from rows of this many
  // elements, so that its threads share the cache lines that they read.
  uint32_t tile_pitch;
  Divisor tiles_across;

  TaskAxis axes[kMaxRank];  // innermost first
};

struct CopyLaunch {
  // A group has `group_size` elements. Jobs of more than `max_volume` are split, so that threads
  // can count in 32 bits.
  CopyLaunch(std::span<const CopyJob> jobs, uint32_t group_size, int64_t max_volume = 1 << 30);

  std::vector<CopyTask> tasks;
  std::vector<TaskChannel> channels;
  uint32_t blocks = 0;
};

}  // namespace headrace::kernels
