// Decodes blocks of LZ4, without the frame format around them.
#pragma once

#include <cstdint>
#include <span>

#include "core/portable.h"
#include "kernels/common/job.h"

namespace headrace::kernels {

struct Lz4Block {
  static constexpr int64_t kMaxBytes = 0x7E000000;  // the format's limit

  const uint8_t* in;
  uint8_t* out;
  uint32_t in_bytes, out_bytes;
  int32_t* damaged = nullptr;  // where the GPU writes 1 if the block does not fill `out` exactly
};

// Throws unless the block fills `out` exactly.
void inflate_lz4(const Lz4Block& block);
void inflate_lz4_batch(GpuQueue& gpu, std::span<const Lz4Block> blocks);

enum class Lz4Outcome { kFilled, kTruncated, kBadDistance, kTooLong, kTooShort };

// Reads the bytes that lengthen a count of 15. It stops once the count exceeds any output.
HEADRACE_HOST_DEVICE bool extend_lz4_count(const Lz4Block& block, uint32_t& read, uint32_t& count) {
  for (uint32_t byte = 255; byte == 255 && count <= block.out_bytes; count += byte) {
    if (read == block.in_bytes) return false;
    byte = block.in[read++];
  }
  return true;
}

// The decoder of both devices. It calls `mover.literals(written, read, count)` and
// `mover.match(written, distance, count)` only for ranges that lie inside the block.
template <class Mover>
HEADRACE_HOST_DEVICE Lz4Outcome walk_lz4(const Lz4Block& block, const Mover& mover) {
  constexpr uint32_t kLongCount = 15, kMinMatch = 4;
  using enum Lz4Outcome;
  if (block.in_bytes == 0 && block.out_bytes == 0) return kFilled;
  for (uint32_t read = 0, written = 0; read < block.in_bytes;) {
    const uint32_t token = block.in[read++];
    uint32_t count = token >> 4;
    if (count == kLongCount && !extend_lz4_count(block, read, count)) return kTruncated;
    if (count > block.out_bytes - written) return kTooLong;
    if (count > block.in_bytes - read) return kTruncated;
    mover.literals(written, read, count);
    read += count;
    written += count;
    if (block.in_bytes - read < 2) {
      return read < block.in_bytes ? kTruncated : written < block.out_bytes ? kTooShort : kFilled;
    }

    const uint32_t distance = block.in[read] | block.in[read + 1] << 8;
    read += 2;
    count = token & kLongCount;
    if (count == kLongCount && !extend_lz4_count(block, read, count)) return kTruncated;
    count += kMinMatch;
    if (distance - 1 >= written) return kBadDistance;
    if (count > block.out_bytes - written) return kTooLong;
    mover.match(written, distance, count);
    written += count;
  }
  return kTruncated;  // a block ends with literals
}

}  // namespace headrace::kernels
