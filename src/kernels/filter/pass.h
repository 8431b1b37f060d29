// On the GPU a filter is a few passes over bytes or floats, each one launch for the whole batch.
#pragma once

#include <span>

#include "kernels/common/job.h"
#include "kernels/filter/window.h"

namespace headrace::kernels::filter {

// A thread makes a run of this many outputs along an axis, and takes taps a few at a time.
constexpr int kRun = 16, kTapGroup = 4;

HEADRACE_HOST_DEVICE int whole_groups(int taps) {
  return (taps + kTapGroup - 1) / kTapGroup * kTapGroup;
}

struct Pass {
  enum Kind {
    kSum,          // `weights` has each column of the window from the top, in whole groups
    kSumWithFill,  // the same with a constant border
    kSeparable,    // `weights` has one column and then one row, each in whole groups
    kSmallest,
    kLargest,
    kMedian,
  };

  const void* in;
  void* out;
  bool writes_bytes;
  Extents source, target;
  Window window;
  const float* addend;  // null, or floats to add to the result; may be `out`
  const float* weights;

  // Where each row starts in its plane, or -1, from the top of the first window on. It goes on
  // far enough for whole runs and groups.
  const int* row_starts;

  int tile_width;  // the outputs of a row that a block makes
};

// A separable pass holds a tile's width, and the window's, in one block's threads.
constexpr int kMaxSeparableThreads = 512;
constexpr int kColumnThreads = 128;  // the tile's width for the other kinds

void launch_passes(GpuQueue& gpu, Pass::Kind kind, bool reads_bytes, std::span<const Pass> passes);

}  // namespace headrace::kernels::filter
