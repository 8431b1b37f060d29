// Huffman look-up tables that give the next symbol, or pass over several symbols at once.
#pragma once

#include <cstdint>

#include "codecs/jpeg/huffman_code.h"
#include "core/portable.h"

namespace headrace::codecs::jpeg_gpu {

using namespace jpeg;

struct Lookup {
  Step symbol;
  Step run;  // the symbol and those after it whose codes are in view; it has no value

  // A run does not know where its block ends, so near the end symbols go one by one.
  HEADRACE_HOST_DEVICE Step longest_from(uint32_t coefficient) const {
    return coefficient + run.advance() % kBlockSize < kBlockSize ? run : symbol;
  }
};

class alignas(16) HuffmanTable {
 public:
  static constexpr uint32_t kPrefixBits = 10, kPrefixes = 1 << kPrefixBits;

  HEADRACE_HOST_DEVICE Lookup look_up(uint32_t next) const {
    uint32_t entry = prefixes_[next >> (32 - kPrefixBits)];
    if (const Step link(entry); link.bits() == 0) {
      const uint32_t suffix = next << kPrefixBits >> (32 - link.value_bits());
      entry = suffixes_[(entry >> 16) + suffix] * 0x10001U;
    }
    return {Step(entry & 0xFFFF), Step(entry >> 16)};
  }

  // Fills in what starts with `prefix`. The symbols after the first are read with `ac`.
  HEADRACE_HOST_DEVICE void build(uint32_t prefix, const HuffmanCode& code, const HuffmanCode& ac) {
    const uint32_t next = prefix << kSuffixBits;
    const Step first = code.search(next);
    if (first.advance() == Step::kInvalid || first.code_bits() <= kPrefixBits) {
      prefixes_[prefix] = first.packed() | run_from(first, next, ac).packed() << 16;
    } else {
      build_suffixes(prefix, code);
    }
  }

 private:
  static constexpr uint32_t kSuffixBits = kLongestCode - kPrefixBits;

  HEADRACE_HOST_DEVICE static Step run_from(Step first, uint32_t next, const HuffmanCode& ac) {
    uint32_t bits = first.bits(), advance = first.advance();
    while (advance < Step::kEndOfBlock && bits < kPrefixBits) {
      const Step step = ac.search(next << bits & 0xFFFF);
      const bool in_view = bits + step.code_bits() <= kPrefixBits;
      if (!in_view || advance + step.advance() % kBlockSize >= kBlockSize - 1) break;
      bits += step.bits();
      advance += step.advance();
    }
    return {bits, 0, advance};
  }

  // A prefix of longer codes links to a table just large enough for the longest of them. Codes grow
  // with their prefixes, so the tables of each size lie together.
  HEADRACE_HOST_DEVICE void build_suffixes(uint32_t prefix, const HuffmanCode& code) {
    uint32_t start = 0, bits = 1;
    uint32_t first_prefix = code.limits[kPrefixBits] >> kSuffixBits;
    for (; bits < kSuffixBits; ++bits) {
      const uint32_t end_prefix = code.limits[kPrefixBits + bits] >> kSuffixBits;
      if (prefix < end_prefix) break;
      start += (end_prefix - first_prefix) << bits;
      first_prefix = end_prefix;
    }
    start += (prefix - first_prefix) << bits;
    prefixes_[prefix] = Step(0, bits, 0).packed() | start << 16;
    for (uint32_t suffix = 0; suffix < 1U << bits; ++suffix) {
      suffixes_[start + suffix] =
          code.search((prefix << bits | suffix) << (kSuffixBits - bits)).packed();
    }
  }

  uint32_t prefixes_[kPrefixes];
  // An entry for each of 256 symbols, and at most 188 more in the six tables that mix lengths.
  uint16_t suffixes_[448];
};

using TablePair = DcAndAc<HuffmanTable>;

}  // namespace headrace::codecs::jpeg_gpu
