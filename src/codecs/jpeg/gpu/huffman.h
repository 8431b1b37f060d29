// Huffman look-up tables that give the next symbol, or pass over several symbols at once.
#pragma once

#include <algorithm>
#include <cstdint>

#include "codecs/jpeg/huffman_code.h"
#include "core/portable.h"

namespace headrace::codecs::jpeg_gpu {

using namespace jpeg;

// Gives one symbol. Codes grow with their length, so nearly all long ones are among the highest
// `kHighCodes` numbers of 16 bits, which have an entry each. The others share one for each prefix.
template <int kPrefixBits, int kHighCodes>
class alignas(16) SymbolTable {
  static constexpr int kSuffixBits = kLongestCode - kPrefixBits;
  static constexpr int kFirstHigh = (1 << kLongestCode) - kHighCodes;
  static constexpr int kPrefixes = kFirstHigh >> kSuffixBits;

 public:
  static constexpr int kEntries = kPrefixes + kHighCodes;

  // `next` is the 32 bits that start with the symbol's code.
  HEADRACE_HOST_DEVICE Step look_up(uint32_t next) const {
    const auto bits = static_cast<int>(next >> (32 - kLongestCode));
    int index = static_cast<int>(next >> (32 - kPrefixBits));
    if constexpr (kHighCodes > 0) index = std::max(index, bits - kFirstHigh + kPrefixes);
    const uint32_t entry = steps_[index];
    return entry != 0 ? Step(entry) : code_.search(bits);
  }

  // To be set before any entry is built.
  HEADRACE_HOST_DEVICE HuffmanCode& code() { return code_; }

  HEADRACE_HOST_DEVICE void build(int index) {
    const bool is_high = index >= kPrefixes;
    const Step step = code_.search(is_high ? index - kPrefixes + kFirstHigh : index << kSuffixBits);
    steps_[index] = is_high || step.code_bits() <= kPrefixBits ? step.packed() : 0;
  }

 private:
  uint16_t steps_[kEntries];
  HuffmanCode code_;
};

using DcTable = SymbolTable<8, 0>;
using AcTable = SymbolTable<10, 512>;

// A hop passes over the symbols whose codes are in view, without their values. It is the number of
// bits plus `kCoefficient` times the number of coefficients, so hops can simply be added up. Zero
// means that the next symbol is too long for a hop, or invalid.
struct Hop {
  static constexpr int kViewBits = 10, kViews = 1 << kViewBits;
  static constexpr int kCoefficient = 256;
  static constexpr uint32_t kMostBits = 18;

  // A hop does not know where its block ends. So its last symbol starts within this many
  // coefficients, and for that many at the end of a block it takes one symbol only.
  static constexpr int kReach = 8;
};

// All that is needed to read the blocks of the components that share a pair of codes.
struct TableSet {
  DcTable dc;
  AcTable ac;
  uint16_t first_hops[Hop::kViews], hops[Hop::kViews], last_hops[Hop::kViews];

  // Once `dc` and `ac` are complete.
  HEADRACE_HOST_DEVICE void build_hops(uint32_t view) {
    const uint32_t next = view << (32 - Hop::kViewBits);
    const Step step = ac.look_up(next);
    first_hops[view] = hop_from(dc.look_up(next), next, Hop::kReach);
    hops[view] = hop_from(step, next, Hop::kReach);
    last_hops[view] = hop_from(step, next, 0);
  }

 private:
  HEADRACE_HOST_DEVICE uint16_t hop_from(Step step, uint32_t next, uint32_t reach) const {
    uint32_t bits = 0, advance = 0;
    // An invalid code counts as one of the longest, and so is never in view.
    while (bits + step.code_bits() <= Hop::kViewBits && bits + step.bits() <= Hop::kMostBits) {
      bits += step.bits();
      advance += step.advance();
      if (advance > reach || bits >= Hop::kViewBits) break;
      step = ac.look_up(next << bits);
    }
    return bits + advance * Hop::kCoefficient;
  }
};

}  // namespace headrace::codecs::jpeg_gpu
