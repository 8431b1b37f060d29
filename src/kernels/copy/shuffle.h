// The vector loops with which a copy on the CPU rearranges bytes.
#pragma once

#include <array>
#include <cstdint>

namespace headrace::kernels {

// Makes up to 16 bytes of output by picking from up to four runs of 16 input bytes. That one
// pattern covers mirroring pixels, splitting and merging planes, and adding or swapping channels.
struct Shuffle {
  static constexpr int kBytes = 16, kMaxLoads = 4;
  static constexpr uint8_t kSkip = 0x80;
  using Bytes = std::array<uint8_t, kBytes>;

  int loads = 0;
  std::array<int64_t, kMaxLoads> offsets{};  // of the loads, ascending
  std::array<Bytes, kMaxLoads> picks{};      // for each output byte, a byte of this load or kSkip
  Bytes constant{};                          // for output bytes that all loads skip
  int64_t in_step = 0, out_step = 0;         // from one repetition to the next
};

// Each repetition stores all 16 bytes, even if `out_step` is less.
using ShuffleLoop = void (*)(const Shuffle& shuffle, const uint8_t* in, uint8_t* out,
                             int64_t repetitions);

// Transposes a column of `count` squares, each 16 bytes wide, into a row of them.
using TransposeLoop = void (*)(const uint8_t* in, int64_t in_pitch, uint8_t* out, int64_t out_pitch,
                               int64_t count);

// Both are null on a CPU without suitable vectors.
ShuffleLoop find_shuffle_loop(int loads);
TransposeLoop find_transpose_loop(int element_size);

}  // namespace headrace::kernels
