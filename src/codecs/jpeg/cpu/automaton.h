// Reads Huffman data with no branch at the end of a block, which no CPU could predict.
//
// A state stands for a block of the MCU and a coefficient of the block. It names a table, whose
// entry for the next bits covers one or more symbols and says how many coefficients they advance.
// That number is added to the state. States past a block's end stand for the start of the next.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>

#include "codecs/jpeg/cpu/bit_stream.h"
#include "codecs/jpeg/cpu/plan.h"
#include "codecs/jpeg/cpu/symbols.h"

namespace headrace::codecs::jpeg_cpu {

constexpr uint32_t kStatesPerBlock = Symbol::kEndOfBlock + kBlockSize;
constexpr uint32_t kMostStates = kMostBlocksPerMcu * kStatesPerBlock;

// Limits on an entry, so that several steps need only one `peek`.
constexpr uint32_t kStepsPerPeek = 3, kMostBitsPerStep = kBitsInView / kStepsPerPeek;

// An entry of several symbols does not know where the block ends. So it advances no more than this,
// an end of block aside, and the last coefficients of a block are read one by one.
constexpr uint32_t kLongestRun = 12;

struct alignas(8) State {
  uint32_t table;   // its first entry
  uint16_t normal;  // the state that this one stands for
  uint8_t shift;    // from 64 bits to an index in the table
  uint8_t output;   // how far a walker's output moves on entering: 0 unless a block has ended
};

// Where a table lies among the entries.
struct Table {
  uint8_t shift() const { return 64 - width; }

  uint32_t first, width;  // the width is that of an index, in bits
};

struct TablesOfPair {
  Table dc, ac, last_ac;
};

// A wider table is faster to use and slower to build. Each doubling pays for itself at about four
// times the data, and one of 8 bits serves up to `bits_for_narrowest` of it.
uint32_t table_width(size_t expected_bits, size_t bits_for_narrowest, uint32_t widest);

void link_states(const ScanLayout& scan, std::span<const TablesOfPair> tables,
                 uint8_t output_per_block, std::span<State, kMostStates> states);

// An entry of 0 `bits` leaves its symbol to `read_symbol`.
template <class Entry, size_t kEntriesPerPair>
class Automaton {
 public:
  explicit Automaton(const PlannedImage& image) : image_(image) {}

  uint32_t state_at_block(uint32_t block) const {
    return block % image_.plan.scan.period * kStatesPerBlock;
  }

  const State& state(size_t number) const { return states_[number]; }

  const Entry& look_up(const State& state, uint64_t next) const {
    return entries_[state.table + static_cast<uint32_t>(next >> state.shift)];
  }

  const HuffmanCode& code_at(const State& state) const {
    const uint32_t block = state.normal / kStatesPerBlock;
    const auto& codes = image_.coding.codes[pair_of(image_.plan.scan, block)];
    return state.normal % kStatesPerBlock == 0 ? codes.dc : codes.ac;
  }

 protected:
  Table add_table(uint32_t width) {
    const Table table{used_, width};
    used_ += 1U << width;
    return table;
  }

  std::span<Entry> entries_of(Table table) { return {&entries_[table.first], 1U << table.width}; }

  void link(std::span<const TablesOfPair> tables, uint8_t output_per_block) {
    link_states(image_.plan.scan, tables, output_per_block, states_);
  }

 private:
  // Held in place, so that one register leads to both.
  std::array<State, kMostStates> states_;
  std::array<Entry, kMostComponents * kEntriesPerPair> entries_;
  uint32_t used_ = 0;
  const PlannedImage& image_;
};

}  // namespace headrace::codecs::jpeg_cpu
