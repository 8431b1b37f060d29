// How a reader's records are to be sharded and shuffled.
#pragma once

namespace headrace {

struct SamplingOptions {
  int shard_id = 0, num_shards = 1;
  bool stick_to_shard = false, pad_last_batch = false;
  bool random_shuffle = false, shuffle_after_epoch = false;
  int initial_fill = 1024;

  // With random_shuffle, first shuffle the whole list once, in the same way on every rank.
  bool shuffle_list_first = false;
};

}  // namespace headrace
