#include "exec/sampling/shares.h"

#include <algorithm>

#include "core/rounding.h"
#include "exec/sampling/permutation.h"

namespace headrace {
namespace {

// How many of `count` things go to the ranks before `rank`, if they are dealt in turn.
int64_t dealt_before(int64_t rank, int64_t count, int64_t ranks) {
  return rank * (count / ranks) + std::min(rank, count % ranks);
}

}  // namespace

Shares::Shares(int64_t samples, std::vector<Split> splits, int64_t window, uint64_t key)
    : samples_(samples), splits_(std::move(splits)), window_(window), key_(key) {}

int64_t Shares::Share::shuffled(int64_t i) const {
  if (window == 1) return i;
  const int64_t first = i / window * window;
  return first + Permutation(std::min(window, size - first), mix_seed(key, first))(i - first);
}

Shares::Share Shares::share_of(size_t split, int64_t rank) const {
  const auto [position, ranks] = splits_[split];
  const int64_t begin = dealt_before(rank, samples_ - position, ranks);
  const int64_t size = dealt_before(rank + 1, samples_ - position, ranks) - begin;
  // Of equal lengths, or the last one might hold a single block.
  const int64_t window = divide_up(size, divide_up(size, window_));
  return {begin, size, window, mix_seed(mix_seed(key_, split), rank)};
}

int64_t Shares::operator()(int64_t position) {
  size_t split = splits_.size() - 1;
  const auto [first, ranks] = splits_[split];
  const Share share = share_of(split, (position - first) % ranks);
  int64_t index = share.begin + share.shuffled((position - first) / ranks);
  while (split > 0) index = before_next_split(--split, index);
  return index;
}

// What a split leaves to the next one is the rest of each of its shares, in the order of the row.
int64_t Shares::before_next_split(size_t split, int64_t index) {
  const auto [position, ranks] = splits_[split];
  const int64_t all_taken = splits_[split + 1].position - position;
  const auto left_before = [&, position = position, ranks = ranks](int64_t rank) {
    return dealt_before(rank, samples_ - position, ranks) - dealt_before(rank, all_taken, ranks);
  };
  int64_t rank = 0;
  for (int64_t beyond = ranks; beyond - rank > 1;) {
    const int64_t middle = (rank + beyond) / 2;
    (left_before(middle) <= index ? rank : beyond) = middle;
  }
  index -= left_before(rank);

  const int64_t taken = all_taken / ranks + (rank < all_taken % ranks);
  const Share share = share_of(split, rank);
  const bool is_in_begun_window = index < round_up(taken, share.window) - taken;
  return share.begin +
         (is_in_begun_window ? rest_of_window(split, rank, taken)[index] : taken + index);
}

const std::vector<int64_t>& Shares::rest_of_window(size_t split, int64_t rank, int64_t taken) {
  if (const auto known = rests_.find({split, rank}); known != rests_.end()) return known->second;
  if (rests_size_ > 4 * window_ * std::ssize(splits_)) {
    rests_.clear();
    rests_size_ = 0;
  }
  const Share share = share_of(split, rank);
  const int64_t end = std::min(share.size, round_up(taken, share.window));
  std::vector<int64_t>& rest = rests_[{split, rank}];
  for (int64_t i = taken; i < end; i++) rest.push_back(share.shuffled(i));
  std::ranges::sort(rest);
  rests_size_ += std::ssize(rest);
  return rest;
}

}  // namespace headrace
