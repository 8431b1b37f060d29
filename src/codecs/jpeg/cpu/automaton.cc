#include "codecs/jpeg/cpu/automaton.h"

#include <algorithm>

namespace headrace::codecs::jpeg_cpu {

uint32_t table_width(size_t expected_bits, size_t bits_for_narrowest, uint32_t widest) {
  uint32_t width = 8;
  for (size_t bits = bits_for_narrowest; bits < expected_bits && width < widest; bits *= 4) ++width;
  return width;
}

void link_states(const ScanLayout& scan, std::span<const TablesOfPair> tables,
                 uint8_t output_per_block, std::span<State, kMostStates> states) {
  const auto state_for = [](Table table, uint32_t normal, uint8_t output = 0) {
    return State{table.first, static_cast<uint16_t>(normal), table.shift(), output};
  };
  for (uint32_t block = 0; block < scan.period; ++block) {
    const TablesOfPair& own = tables[pair_of(scan, block)];
    const uint32_t first = block * kStatesPerBlock, next_block = (block + 1) % scan.period;
    states[first] = state_for(own.dc, first);
    State state = state_for(own.ac, first);
    for (uint32_t k = 1; k < kBlockSize; ++k) {
      if (k + kLongestRun == kBlockSize) state = state_for(own.last_ac, first);
      states[first + k] = state;
      states[first + k].normal = first + k;
    }
    std::ranges::fill(states.subspan(first + kBlockSize, kStatesPerBlock - kBlockSize),
                      state_for(tables[pair_of(scan, next_block)].dc, next_block * kStatesPerBlock,
                                output_per_block));
  }
}

}  // namespace headrace::codecs::jpeg_cpu
