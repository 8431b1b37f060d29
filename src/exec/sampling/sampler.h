// The order in which a reader gives its records: sharding, shuffling and padding, for all readers.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "core/random.h"
#include "core/rounding.h"
#include "exec/sampling/permutation.h"
#include "op/sampling_options.h"

namespace headrace {

// An epoch is one pass over one shard, with its padding. Its order is a pure function of the
// constructor's arguments and its number. Checkpoints rely on that order, so it must never change.
class Sampler {
 public:
  // Throws if the options contradict each other or there are too few records.
  Sampler(const SamplingOptions& options, int64_t size, int batch_size, uint64_t seed);

  // The next record. Readers never end.
  int64_t next();

  // Goes to where a new sampler is after `position` calls of `next`. Replays less than one epoch.
  void seek(int64_t position);

  // Records in an epoch of all shards together, with the padding that makes shards equally long.
  int64_t padded_size() const;

 private:
  // Places in the list, once that is shuffled.
  struct Range {
    int64_t begin = 0, end = 0;
    int64_t size() const { return end - begin; }
  };

  bool rotates() const { return !options_.stick_to_shard && !options_.shuffle_after_epoch; }
  int64_t largest_shard() const { return divide_up(size_, options_.num_shards); }
  Range shard_of(int64_t epoch) const;
  int64_t length_of(int64_t epoch) const;
  void start(int64_t epoch);
  void advance();

  SamplingOptions options_;
  int64_t size_;
  int batch_size_;
  uint64_t seed_;

  int64_t epoch_ = 0;
  int64_t left_ = 0;  // in this epoch, padding included
  std::optional<Permutation> list_order_;
  std::optional<RunPermutation> file_order_;
  Range unread_;
  std::vector<int64_t> window_;  // the places that the next draw chooses from
  Random random_;
  int64_t place_ = 0;  // the last one drawn, which padding repeats
};

}  // namespace headrace
