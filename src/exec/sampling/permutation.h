// Shuffled orders of 0 to size - 1 that need no table of that size.
#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <span>
#include <vector>

#include "core/random.h"

namespace headrace {

// A Feistel network permutes the numbers below a power of two. Applying it until the result is
// below `size` then permutes just those ("cycle walking").
class Permutation {
 public:
  Permutation(int64_t size, uint64_t key) : size_(size), key_(key) {
    const int bits = std::max<int>(std::bit_width(size_), kMinBits);
    low_bits_ = bits / 2;
    high_bits_ = bits - low_bits_;
  }

  int64_t operator()(int64_t index) const {
    uint64_t value = scramble(index);
    while (value >= size_) value = scramble(value);
    return static_cast<int64_t>(value);
  }

 private:
  // Narrower networks favour some orders over others.
  static constexpr int kMinBits = 6;
  static constexpr uint64_t kRounds = 8;

  uint64_t scramble(uint64_t value) const {
    uint64_t high = value >> low_bits_, low = value ^ (high << low_bits_);
    for (uint64_t round = 0; round < kRounds; round += 2) {
      high ^= mix_seed(key_, low * kRounds + round) >> (64 - high_bits_);
      low ^= mix_seed(key_, high * kRounds + round + 1) >> (64 - low_bits_);
    }
    return high << low_bits_ | low;
  }

  uint64_t size_, key_;
  int low_bits_, high_bits_;
};

// Shuffles runs of consecutive numbers, and keeps the order within each.
class RunPermutation {
 public:
  // A run starts where the one before it ends, and may be empty.
  RunPermutation(std::span<const int64_t> ends, uint64_t key) {
    const Permutation order(std::ssize(ends), key);
    int64_t placed = 0;
    for (int64_t i = 0; i < std::ssize(ends); i++) {
      const int64_t run = order(i);
      placed += ends[run] - (run > 0 ? ends[run - 1] : 0);
      runs_.push_back({placed, ends[run] - placed});
    }
  }

  int64_t operator()(int64_t index) const {
    return index + std::ranges::upper_bound(runs_, index, {}, &Run::end)->shift;
  }

 private:
  struct Run {
    int64_t end, shift;
  };
  std::vector<Run> runs_;  // in their new order
};

}  // namespace headrace
