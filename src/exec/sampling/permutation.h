// Shuffled orders of 0 to size - 1 that need no table of that size.
#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "core/random.h"
#include "core/rounding.h"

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

  // Where each run ends in the new order.
  std::vector<int64_t> ends() const {
    std::vector<int64_t> all(runs_.size());
    std::ranges::transform(runs_, all.begin(), &Run::end);
    return all;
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

// Shuffles the blocks that lie wholly between `begin` and `end`, and leaves all else in place.
class BlockPermutation {
 public:
  // Blocks have `size` numbers each or, if that is 0, end at `ends`.
  BlockPermutation(int64_t size, std::span<const int64_t> ends, int64_t begin, int64_t end,
                   uint64_t key)
      : size_(size) {
    if (size > 0) {
      begin_ = round_up(begin, size);
      end_ = std::max(begin_, end / size * size);
      equal_.emplace((end_ - begin_) / size, key);
      return;
    }
    begin_ = end_ = begin == 0 ? 0 : *std::ranges::lower_bound(ends, begin);
    std::vector<int64_t> inner;
    for (auto next = std::ranges::upper_bound(ends, begin_); next != ends.end() && *next <= end;
         next++) {
      inner.push_back((end_ = *next) - begin_);
    }
    unequal_.emplace(inner, key);
  }

  // Where the blocks end in the new order, counted from the first; empty if they have one size.
  std::vector<int64_t> ends() const { return unequal_ ? unequal_->ends() : std::vector<int64_t>(); }

  int64_t operator()(int64_t index) const {
    if (index < begin_ || index >= end_) return index;
    index -= begin_;
    return begin_ +
           (equal_ ? (*equal_)(index / size_) * size_ + index % size_ : (*unequal_)(index));
  }

 private:
  int64_t size_, begin_ = 0, end_ = 0;
  std::optional<Permutation> equal_;
  std::optional<RunPermutation> unequal_;
};

}  // namespace headrace
