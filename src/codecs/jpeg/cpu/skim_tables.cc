#include "codecs/jpeg/cpu/skim_tables.h"

#include <algorithm>
#include <array>
#include <bit>
#include <span>

namespace headrace::codecs::jpeg_cpu {
namespace {

// Tables of AC runs for each width below the widest. That of n bits starts at entry 2^n.
using NarrowTables = std::array<SkimEntry, 1 << kWidestSkimTable>;

SkimEntry entry_for(const Symbol& symbol) {
  if (symbol.bits() > kMostBitsPerStep) return {};
  return {static_cast<uint8_t>(symbol.bits()), static_cast<uint8_t>(symbol.advance)};
}

SkimEntry join(SkimEntry first, SkimEntry rest) {
  const bool fits = (first.bits + rest.bits <= kMostBitsPerStep) &
                    (first.advance + rest.advance % Symbol::kEndOfBlock <= kLongestRun);
  const uint8_t mask = fits ? 0xFF : 0;
  return {static_cast<uint8_t>(first.bits + (rest.bits & mask)),
          static_cast<uint8_t>(first.advance + (rest.advance & mask))};
}

// Each entry is a symbol of `code`, and then what `runs`, if given, makes of the bits left over.
void fill(const HuffmanCode& code, const NarrowTables* runs, std::span<SkimEntry> table) {
  const uint32_t width = std::countr_zero(table.size());
  auto out = table.begin();
  for_each_symbol(code, width, [&](const Symbol& symbol, uint32_t /*word*/) {
    const SkimEntry first = entry_for(symbol);
    const uint32_t count = 1U << (width - symbol.code_bits);
    if (runs == nullptr || symbol.bits() >= width || symbol.advance >= kLongestRun) {
      std::fill_n(out, count, first);
    } else {
      const uint32_t rests = 1U << (width - symbol.bits());
      for (uint32_t i = 0; i < rests; ++i) out[i] = join(first, (*runs)[rests + i]);
      for (uint32_t done = rests; done < count; done *= 2) std::copy_n(out, done, out + done);
    }
    out += count;
  });
  std::fill(out, table.end(), SkimEntry{});
}

}  // namespace

SkimTables::SkimTables(const PlannedImage& image, size_t expected_bits) : Automaton(image) {
  const uint32_t width = table_width(expected_bits, 20'000, kWidestSkimTable);
  std::array<TablesOfPair, kMostComponents> tables{};
  NarrowTables runs;
  for (uint32_t pair = 0; pair < image.plan.scan.pair_count; ++pair) {
    const auto& [dc, ac] = image.coding.codes[pair];
    for (uint32_t size = 2; size < 1U << width; size *= 2) fill(ac, &runs, {&runs[size], size});
    tables[pair] = {
        .dc = add_table(width - 1), .ac = add_table(width), .last_ac = add_table(width - 1)};
    fill(dc, &runs, entries_of(tables[pair].dc));
    fill(ac, &runs, entries_of(tables[pair].ac));
    fill(ac, nullptr, entries_of(tables[pair].last_ac));
  }
  link(tables, 1);
}

}  // namespace headrace::codecs::jpeg_cpu
