#include "kernels/arrays/lz4.h"

#include <algorithm>
#include <cstring>

namespace headrace::kernels {
namespace {

// Most runs are short. Where there is room they go in steps of a fixed size, and so may write
// bytes that a later run replaces.
struct Lz4HostMover {
  static constexpr uint32_t kStep = 16;

  void literals(uint32_t written, uint32_t read, uint32_t count) const {
    if (count <= kStep && read + kStep <= block.in_bytes && written + kStep <= block.out_bytes) {
      std::memcpy(block.out + written, block.in + read, kStep);
    } else if (count > 0) {
      std::memcpy(block.out + written, block.in + read, count);
    }
  }

  void match(uint32_t written, uint32_t distance, uint32_t count) const {
    uint8_t* to = block.out + written;
    const uint8_t* from = to - distance;
    if (count <= 2 * kStep && written + 2 * kStep <= block.out_bytes) {
      if (distance >= kStep) {
        std::memcpy(to, from, kStep);
        if (count > kStep) std::memcpy(to + kStep, from + kStep, kStep);
      } else {
        for (uint32_t i = 0; i < count; i++) to[i] = from[i];
      }
      return;
    }
    // A match that overlaps itself repeats its start, so what can be copied at once doubles.
    for (const uint8_t* end = to + count; to < end;) {
      const auto part = std::min(to - from, end - to);
      std::memcpy(to, from, part);
      to += part;
    }
  }

  Lz4Block block;
};

}  // namespace

void inflate_lz4(const Lz4Block& block) {
  const Lz4HostMover mover{block};  // a copy, which the stores cannot alias
  switch (walk_lz4(mover.block, mover)) {
    case Lz4Outcome::kFilled: return;
    case Lz4Outcome::kTruncated: fail("the LZ4 block is cut short");
    case Lz4Outcome::kBadDistance: fail("the LZ4 block refers to data that it does not have");
    case Lz4Outcome::kTooLong:
      fail("the LZ4 block holds more than the {} bytes expected", block.out_bytes);
    case Lz4Outcome::kTooShort:
      fail("the LZ4 block holds less than the {} bytes expected", block.out_bytes);
  }
}

}  // namespace headrace::kernels
