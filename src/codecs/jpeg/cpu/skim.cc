#include "codecs/jpeg/cpu/skim.h"

#include <algorithm>

namespace headrace::codecs::jpeg_cpu {
namespace {

template <bool kCountsBlocks>
struct Skimmer {
  const SkimTables& tables;
  const uint8_t* stream;

  bool may_go_on(const Cursor<uint32_t>& at, const SkimLane& lane) const {
    return at.position < lane.limit;
  }

  bool step(Cursor<uint32_t>& at, uint64_t& next, SkimLane& lane) const {
    const State& state = tables.state(at.state);
    const SkimEntry& entry = tables.look_up(state, next);
    if (const size_t bits = entry.bits; bits != 0) [[likely]] {
      at.state = size_t{state.normal} + entry.advance;
      at.position += bits;
      next <<= bits;
    } else {
      next = peek(stream, at.position);
      if (const HuffmanCode& code = tables.code_at(state); starts_with_code(code, next)) {
        const Symbol symbol = read_symbol(code, next);
        at.state = state.normal + symbol.advance;
        at.position += symbol.bits();
      } else {
        lane.flaw = at.out;
        at.state = state.normal + Symbol::kEndOfBlock;
        at.position += kLongestCode;
      }
      next = peek(stream, at.position);
    }
    *at.out = at.position;  // overwritten until the block ends
    at.out += tables.state(at.state).output;
    return !kCountsBlocks || at.out != lane.out_limit;
  }
};

}  // namespace

void skim_to_limits(const SkimTables& tables, const uint8_t* stream, std::span<SkimLane> lanes) {
  walk_all(Skimmer<false>{tables, stream}, lanes);
}

bool skim_blocks(const SkimTables& tables, const uint8_t* stream, std::span<SkimLane> lanes) {
  walk_all(Skimmer<true>{tables, stream}, lanes);
  return std::ranges::all_of(lanes, [](const SkimLane& lane) {
    return lane.cursor.out == lane.out_limit && lane.cursor.position <= lane.limit &&
           lane.flaw == nullptr;
  });
}

}  // namespace headrace::codecs::jpeg_cpu
