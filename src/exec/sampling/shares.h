// Splits a row of samples into one share for each rank, and shuffles each in windows. Saved Loader
// states rely on this order, so it must never change.
#pragma once

#include <cstdint>
#include <map>
#include <utility>
#include <vector>

namespace headrace {

// From that position of the epoch on, what is left is split among that many ranks.
struct Split {
  int64_t position = 0, ranks = 1;
};

// A share is one run of the row, so ranks fetch different blocks. Positions go round the shares,
// so each step takes equally much from each.
//
// The order depends on the number of ranks. One that did not, and yet let a thousand ranks read
// different blocks, would make a single rank keep a thousand blocks open.
class Shares {
 public:
  // The first split is at position 0. A `window` of 1 does not shuffle.
  Shares(int64_t samples, std::vector<Split> splits, int64_t window, uint64_t key);

  // The index in the row, for a position at or after the last split.
  int64_t operator()(int64_t position);

 private:
  struct Share {
    int64_t begin, size;  // in what was left at its split
    int64_t window;
    uint64_t key;

    int64_t shuffled(int64_t i) const;
  };

  Share share_of(size_t split, int64_t rank) const;
  int64_t before_next_split(size_t split, int64_t index);
  const std::vector<int64_t>& rest_of_window(size_t split, int64_t rank, int64_t taken);

  int64_t samples_;
  std::vector<Split> splits_;
  int64_t window_;
  uint64_t key_;
  std::map<std::pair<size_t, int64_t>, std::vector<int64_t>> rests_;  // recent ones
  int64_t rests_size_ = 0;
};

}  // namespace headrace
