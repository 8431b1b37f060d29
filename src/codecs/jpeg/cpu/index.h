// Finds where each block starts, by skimming several parts of the stream at once.
#pragma once

#include <cstdint>
#include <span>

#include "codecs/jpeg/cpu/bit_stream.h"
#include "codecs/jpeg/cpu/plan.h"

namespace headrace::codecs::jpeg_cpu {

// Extends `stream` over the blocks that the plan needs, and fills `starts` with the position of
// each and the end of the last. False if they hold an invalid code, or are not all there.
// `bits_per_block` is an estimate, and bears only on speed.
bool index_blocks(const PlannedImage& image, BitStream& stream, std::span<uint32_t> starts,
                  double bits_per_block);

}  // namespace headrace::codecs::jpeg_cpu
