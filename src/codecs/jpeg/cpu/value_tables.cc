#include "codecs/jpeg/cpu/value_tables.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>
#include <span>

#include "codecs/jpeg/cpu/idct.h"

namespace headrace::codecs::jpeg_cpu {
namespace {

// A symbol with the sign of its value, which is as much as a table must see of it.
struct Prefix {
  uint32_t length, word;
  ValueEntry entry;
};

class Prefixes {
 public:
  Prefixes(const HuffmanCode& code, uint32_t longest) {
    for_each_symbol(code, longest, [&](const Symbol& symbol, uint32_t word) {
      if (symbol.bits() > kMostBitsPerStep) return;
      const uint32_t offset = symbol.advance == Symbol::kEndOfBlock ? 0 : symbol.advance - 1;
      ValueEntry entry{.bits = static_cast<uint8_t>(symbol.bits()),
                       .advance = static_cast<uint8_t>(symbol.advance),
                       .second_offset = static_cast<uint8_t>(offset),
                       .shift = static_cast<uint8_t>(64 - symbol.bits()),
                       .bias = static_cast<uint16_t>(-(word << symbol.value_bits))};
      if (symbol.value_bits == 0) {
        all_[count_++] = {symbol.code_bits, word, entry};
      } else if (symbol.code_bits < longest) {
        all_[count_++] = {symbol.code_bits + 1, 2 * word + 1, entry};
        entry.bias -= (1 << symbol.value_bits) - 1;
        all_[count_++] = {symbol.code_bits + 1, 2 * word, entry};
      }
    });
  }

  // Calls `visit(prefix, the entries that start with it)` for those that a table has room for.
  template <class Visit>
  void for_each_in(std::span<ValueEntry> table, const Visit& visit) const {
    const uint32_t width = std::countr_zero(table.size());
    for (const Prefix& prefix : std::span(all_).first(count_)) {
      if (prefix.length > width + 1) break;  // the codes are in order, though signs lengthen some
      if (prefix.length > width) continue;
      const uint32_t spare = width - prefix.length;
      visit(prefix, table.subspan(prefix.word << spare, 1U << spare));
    }
  }

 private:
  std::array<Prefix, 2 * 256> all_;
  size_t count_ = 0;
};

// Compilers would copy the fields one by one.
void fill(std::span<ValueEntry> entries, ValueEntry entry) {
  const auto word = std::bit_cast<uint64_t>(entry);
  for (ValueEntry& each : entries) std::memcpy(&each, &word, sizeof(word));
}

void fill_singles(const Prefixes& prefixes, std::span<ValueEntry> table) {
  std::memset(table.data(), 0, table.size_bytes());
  prefixes.for_each_in(table, [](const Prefix& prefix, std::span<ValueEntry> entries) {
    fill(entries, prefix.entry);
  });
}

// Adds a second symbol to the entries that start with all the bits of a first, which are `word`.
void append_seconds(const ValueEntry& first, uint32_t word, const Prefixes& seconds,
                    std::span<ValueEntry> entries) {
  const int value = first.second_value(uint64_t{word} << first.shift);
  if (value != static_cast<int8_t>(value)) return;
  seconds.for_each_in(entries, [&](const Prefix& prefix, std::span<ValueEntry> shared) {
    const ValueEntry& second = prefix.entry;
    const uint32_t bits = first.bits + second.bits;
    if (bits > kMostBitsPerStep) return;
    if (first.advance + second.advance % Symbol::kEndOfBlock > kLongestRun) return;
    fill(shared,
         ValueEntry{.bits = static_cast<uint8_t>(bits),
                    .advance = static_cast<uint8_t>(first.advance + second.advance),
                    .first_offset = first.second_offset,
                    .second_offset = static_cast<uint8_t>(first.advance + second.second_offset),
                    .first_value = static_cast<int8_t>(value),
                    .shift = static_cast<uint8_t>(64 - bits),
                    .bias = static_cast<uint16_t>(second.bias - (word << second.bits))});
  });
}

void fill_pairs(const Prefixes& firsts, const Prefixes& seconds, std::span<ValueEntry> table) {
  fill_singles(firsts, table);
  const uint32_t width = std::countr_zero(table.size());
  firsts.for_each_in(table, [&](const Prefix& prefix, std::span<ValueEntry> /*entries*/) {
    const ValueEntry& first = prefix.entry;
    if (first.bits >= width || first.advance >= kLongestRun) return;
    const uint32_t open_bits = first.bits - prefix.length, spare = width - first.bits;
    for (uint32_t word = prefix.word << open_bits; word >> open_bits == prefix.word; ++word) {
      append_seconds(first, word, seconds, table.subspan(word << spare, 1U << spare));
    }
  });
}

}  // namespace

ValueTables::ValueTables(const PlannedImage& image, size_t expected_bits) : Automaton(image) {
  const uint32_t width = table_width(expected_bits, 30'000, kWidestValueTable);
  const uint32_t narrow = std::min(width - 1, 9U);  // for the tables that are used less
  const ScanLayout& scan = image.plan.scan;
  std::array<TablesOfPair, kMostComponents> tables{};
  for (uint32_t pair = 0; pair < scan.pair_count; ++pair) {
    const Prefixes dc(image.coding.codes[pair].dc, width), ac(image.coding.codes[pair].ac, width);
    tables[pair] = {.dc = add_table(narrow), .ac = add_table(width), .last_ac = add_table(narrow)};
    fill_pairs(dc, ac, entries_of(tables[pair].dc));
    fill_pairs(ac, ac, entries_of(tables[pair].ac));
    fill_singles(ac, entries_of(tables[pair].last_ac));

    const Table lone_dc = add_table(narrow);
    fill_singles(dc, entries_of(lone_dc));
    lone_dc_states_[pair] = {.table = lone_dc.first, .shift = lone_dc.shift()};
  }
  link(tables, kBlockSize);
  for (uint32_t block = 0; block < scan.period; ++block) {
    // Like libjpeg, we take a run of zeros that is too long to end at the last coefficient.
    const auto places = std::span(places_).subspan(block * kStatesPerBlock, kStatesPerBlock);
    std::ranges::fill(places, kZigzag.back());
    std::ranges::copy(kZigzag, places.begin());
  }
}

}  // namespace headrace::codecs::jpeg_cpu
