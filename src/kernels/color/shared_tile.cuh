// A run of bytes on its way between global and shared memory. Global memory sees only coalesced
// 16-byte accesses, whatever the run's alignment, while threads take it apart as they please.
#pragma once

#include <algorithm>
#include <cstdint>

namespace headrace::kernels {

constexpr int kTileThreads = 256;  // in the block, all of which must call `load` and `store`
constexpr int kTileBytes = 3 * 16 * kTileThreads;

class SharedTile {
 public:
  // Where the run that starts at `global` lies in the tile. The two are aligned alike.
  __device__ uint8_t* place_of(const uint8_t* global) {
    return bytes_ + reinterpret_cast<uintptr_t>(global) % 16;
  }

  __device__ const uint8_t* load(const uint8_t* from, int size) {
    copy(from, place_of(from), size, head_of(from, size));
    __syncthreads();
    return place_of(from);
  }

  __device__ void store(uint8_t* to, int size) {
    __syncthreads();
    copy(place_of(to), to, size, head_of(to, size));
  }

 private:
  __device__ static int head_of(const uint8_t* global, int size) {
    return std::min(size, static_cast<int>(-reinterpret_cast<uintptr_t>(global) % 16));
  }

  __device__ __forceinline__ static void copy(const uint8_t* from, uint8_t* to, int size,
                                              int head) {
    constexpr int kTurns = kTileBytes / (16 * kTileThreads);
    const int thread = threadIdx.x, chunks = (size - head) / 16;
    const int edge = thread < head ? thread : thread + 16 * chunks;

    // All reads come first, so that they wait for memory together.
    uint4 held[kTurns] = {};
#pragma unroll
    for (int turn = 0; turn < kTurns; turn++) {
      const int chunk = turn * kTileThreads + thread;
      if (chunk < chunks) held[turn] = reinterpret_cast<const uint4*>(from + head)[chunk];
    }
    if (edge < size) to[edge] = from[edge];
#pragma unroll
    for (int turn = 0; turn < kTurns; turn++) {
      const int chunk = turn * kTileThreads + thread;
      if (chunk < chunks) reinterpret_cast<uint4*>(to + head)[chunk] = held[turn];
    }
  }

  alignas(16) uint8_t bytes_[kTileBytes + 16];
};

}  // namespace headrace::kernels
