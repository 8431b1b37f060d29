// Passes over blocks, and notes where each ends. Safe from any start and on any data.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "codecs/jpeg/cpu/bit_stream.h"
#include "codecs/jpeg/cpu/lanes.h"
#include "codecs/jpeg/cpu/skim_tables.h"

namespace headrace::codecs::jpeg_cpu {

// The most that a lane passes its limit by.
constexpr uint32_t kOvershootBits = kStepsPerPeek * kLongestSymbol;
static_assert(kOvershootBits <= BitStream::kOverhangBits);

struct SkimLane {
  Cursor<uint32_t> cursor;              // its output is the note of the current block
  size_t limit;                         // a position within the stream
  const uint32_t* out_limit = nullptr;  // only for `skim_blocks`
  const uint32_t* flaw = nullptr;       // the note of the last block that had an invalid code
};

// Both leave the lanes in any order.

// Takes each lane just past its limit. It needs room for a note for every two bits.
void skim_to_limits(const SkimTables& tables, const uint8_t* stream, std::span<SkimLane> lanes);

// Takes each lane to its `out_limit`. False unless all blocks are valid and end within `limit`.
bool skim_blocks(const SkimTables& tables, const uint8_t* stream, std::span<SkimLane> lanes);

}  // namespace headrace::codecs::jpeg_cpu
