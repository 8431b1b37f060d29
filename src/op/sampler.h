// The order in which a reader gives its records: sharding, shuffling and padding, for all readers.
#pragma once

#include <cstdint>
#include <memory>

namespace headrace {

struct SamplingOptions {
  int shard_id = 0, num_shards = 1;
  bool stick_to_shard = false, pad_last_batch = false;
  bool random_shuffle = false, shuffle_after_epoch = false;
  int initial_fill = 1024;

  // With random_shuffle, first shuffle the whole list once, in the same way on every rank.
  bool shuffle_list_first = false;
};

class Sampler {
 public:
  // Throws if the options contradict each other or there are too few records.
  Sampler(const SamplingOptions& options, int64_t size, int batch_size, uint64_t seed);

  // The next record. Readers never end.
  int64_t next();

  // Records in an epoch of all shards together, with the padding that makes shards equally long.
  int64_t padded_size() const;
};

}  // namespace headrace
