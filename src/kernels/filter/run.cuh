// What one GPU thread does: slides a window along a run of outputs, with all of them in registers.
#pragma once

#include <cmath>

#include "kernels/common/task_grid.cuh"
#include "kernels/filter/pass.h"

namespace headrace::kernels::filter {

using Run = float[kRun];
using PassKernel = void (*)(TaskGrid<Pass>);

// The outputs of a block: `Pass::tile_width` elements of kRun rows.
struct Tile {
  int z, top, left;

  __device__ static Tile of(const Pass& pass, unsigned block) {
    const unsigned across = divide_up(pass.target.row(), pass.tile_width);
    const unsigned down = divide_up(pass.target.height, kRun), strip = block / across;
    return {static_cast<int>(strip / down), static_cast<int>(strip % down * kRun),
            static_cast<int>(block % across * pass.tile_width)};
  }
};

// For each tap k and output i, does `run[i] = combine(run[i], weight k, input i + k)`.
// `read(i)` gives four inputs from i on, and is asked for up to kRun + whole_groups(taps) of them.
template <class Read, class Combine>
__device__ __forceinline__ void slide(Run& run, int taps, const float* weights, Read read,
                                      Combine combine) {
  float held[kRun + kTapGroup];
  const auto hold = [&](int at, float4 values) {
    held[at] = values.x, held[at + 1] = values.y, held[at + 2] = values.z, held[at + 3] = values.w;
  };
  HEADRACE_UNROLL
  for (int i = 0; i < kRun; i += kTapGroup) hold(i, read(i));
  HEADRACE_NO_UNROLL
  for (int first = 0;; first += kTapGroup) {
    hold(kRun, read(first + kRun));
    float4 group{};
    if constexpr (Combine::kIsWeighted) {
      group = __ldg(reinterpret_cast<const float4*>(weights + first));
    }
    const float weight[kTapGroup] = {group.x, group.y, group.z, group.w};
    HEADRACE_UNROLL
    for (int k = 0; k < kTapGroup; k++) {
      HEADRACE_UNROLL
      for (int i = 0; i < kRun; i++) run[i] = combine(run[i], weight[k], held[i + k]);
      if (first + k + 1 == taps) return;
    }
    HEADRACE_UNROLL
    for (int i = 0; i < kRun; i++) held[i] = held[i + kTapGroup];
  }
}

struct AddWeighted {
  static constexpr bool kIsWeighted = true;
  static constexpr float kStart = 0;
  __device__ float operator()(float sum, float weight, float value) const {
    return std::fma(weight, value, sum);
  }
};

template <bool kLargest>
struct KeepExtreme {
  static constexpr bool kIsWeighted = false;
  static constexpr float kStart = kLargest ? -INFINITY : INFINITY;
  __device__ float operator()(float kept, float /*weight*/, float value) const {
    return kLargest ? fmaxf(kept, value) : fminf(kept, value);
  }
};

// Reads down a column for `slide`. With kFills, the column or a row may be outside.
template <class In, bool kFills = false>
struct ColumnReader {
  const In* column;
  const int* row_starts;
  bool is_outside = false;
  float fill = 0;

  __device__ float4 operator()(int row) const {
    const int4 starts = __ldg(reinterpret_cast<const int4*>(row_starts + row));
    return {at(starts.x), at(starts.y), at(starts.z), at(starts.w)};
  }

  __device__ float at(int start) const {
    if (kFills && (is_outside || start < 0)) return fill;
    return __ldg(column + static_cast<unsigned>(start));
  }
};

// Adding the float just below one half, then truncating, rounds halves up.
__device__ __forceinline__ uint32_t nearest_level(float value) {
  return static_cast<uint32_t>(fminf(fmaxf(value, 0), 255) + 0x1.fffffep-2f);
}

// Stores `value(i)` in row i of the tile, `offset` elements from its left.
template <class Value>
__device__ __forceinline__ void store_column(const Pass& pass, const Tile& tile, int offset,
                                             Value value) {
  const unsigned step = pass.target.row();
  const int rows = pass.target.height - tile.top;
  const unsigned first = tile.z * pass.target.plane() + tile.top * step + tile.left + offset;
  Run run;
  HEADRACE_UNROLL
  for (int i = 0; i < kRun; i++) run[i] = value(i);
  if (const float* addend = pass.addend) {
    HEADRACE_UNROLL
    for (int i = 0; i < kRun; i++) run[i] += i < rows ? addend[first + i * step] : 0;
  }
  if (pass.writes_bytes) {
    uint8_t* out = static_cast<uint8_t*>(pass.out) + first;
    HEADRACE_UNROLL
    for (int i = 0; i < kRun; i++) {
      if (i < rows) out[i * step] = nearest_level(run[i]);
    }
  } else {
    float* out = static_cast<float*>(pass.out) + first;
    HEADRACE_UNROLL
    for (int i = 0; i < kRun; i++) {
      if (i < rows) out[i * step] = run[i];
    }
  }
}

}  // namespace headrace::kernels::filter
