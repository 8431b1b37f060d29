// A thread block counts the levels in a run of bytes.
#pragma once

#include <algorithm>
#include <cstdint>

#include "kernels/color/histogram.h"

namespace headrace::kernels {

// Adds to `counts`. `in` starts with channel `channel`. All kThreads of the block must call this.
template <int kThreads>
__device__ __forceinline__ void count_bytes(const uint8_t* in, int size, int channel, int channels,
                                            uint32_t* counts) {
  const int head = std::min(size, static_cast<int>(-reinterpret_cast<uintptr_t>(in) % 16));
  const int thread = threadIdx.x, chunks = (size - head) / 16, bins = channels * kByteLevels;
  const auto first_bin = [=](uint32_t at) -> int {
    return (channel + at) % channels * kByteLevels;
  };

  const int edge = thread < head ? thread : thread + 16 * chunks;
  if (edge < size) atomicAdd(counts + first_bin(edge) + in[edge], 1u);
#pragma unroll 2
  for (int chunk = thread; chunk < chunks; chunk += kThreads) {
    const uint4 sixteen = __ldg(reinterpret_cast<const uint4*>(in + head) + chunk);
    const uint32_t words[] = {sixteen.x, sixteen.y, sixteen.z, sixteen.w};
    int bin = first_bin(head + 16 * chunk);
#pragma unroll
    for (int i = 0; i < 16; i++) {
      atomicAdd(counts + bin + (words[i / 4] >> 8 * (i % 4) & 0xFF), 1u);
      bin = bin + kByteLevels == bins ? 0 : bin + kByteLevels;
    }
  }
}

}  // namespace headrace::kernels
