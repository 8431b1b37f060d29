// The symbols of a Huffman code, one at a time: to build tables from, and for what they leave out.
#pragma once

#include <cstdint>

#include "codecs/jpeg/cpu/plan.h"

namespace headrace::codecs::jpeg_cpu {

constexpr uint32_t kLongestSymbol = kLongestCode + 15;

// A symbol's code is followed by the bits of a value.
struct Symbol {
  static constexpr uint32_t kEndOfBlock = 128;  // an `advance` that passes any block's end

  Symbol(const HuffmanCode& code, uint32_t length, uint32_t rank) : code_bits(length) {
    const uint32_t byte = code.symbols[code.symbols_before[length] + rank], zeros = byte >> 4;
    value_bits = byte & 15;
    advance = !code.for_dc && value_bits == 0 && zeros != 15 ? kEndOfBlock : zeros + 1;
  }

  uint32_t bits() const { return code_bits + value_bits; }

  // Given the bits that start with the code.
  int value(uint64_t next) const {
    const int mask = (1 << value_bits) - 1, raw = static_cast<int>(next >> (64 - bits())) & mask;
    return 2 * raw > mask ? raw : raw - mask;
  }

  uint32_t code_bits, value_bits;
  uint32_t advance;  // in coefficients; the value is that of the last
};

inline bool starts_with_code(const HuffmanCode& code, uint64_t next) {
  return next >> (64 - kLongestCode) < code.limits[kLongestCode];
}

// The bits must start with a code.
inline Symbol read_symbol(const HuffmanCode& code, uint64_t next) {
  const auto prefix = static_cast<uint16_t>(next >> (64 - kLongestCode));
  uint16_t length = 1;
  for (int bits = 1; bits <= kLongestCode; ++bits) length += prefix >= code.limits[bits] ? 1 : 0;
  const uint32_t offset = prefix - code.limits[length - 1];
  return {code, length, offset >> (kLongestCode - length)};
}

// Calls `visit(symbol, its code)` for codes of up to `longest` bits, in their order.
template <class Visit>
void for_each_symbol(const HuffmanCode& code, uint32_t longest, const Visit& visit) {
  for (uint32_t length = 1; length <= longest; ++length) {
    const uint32_t first = code.limits[length - 1] >> (kLongestCode - length);
    const uint32_t end = code.limits[length] >> (kLongestCode - length);
    for (uint32_t word = first; word < end; ++word) visit(Symbol(code, length, word - first), word);
  }
}

}  // namespace headrace::codecs::jpeg_cpu
