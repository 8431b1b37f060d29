// How a reader's records are to be sharded and shuffled.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

namespace headrace {

namespace io {
class BlockReader;
}

struct SamplingOptions {
  int shard_id = 0, num_shards = 1;
  bool stick_to_shard = false, pad_last_batch = false;
  bool random_shuffle = false, shuffle_after_epoch = false;
  int initial_fill = 1024;

  // With random_shuffle, first shuffle the whole list once, in the same way on every rank.
  bool shuffle_list_first = false;

  // With shuffle_after_epoch, it chooses among the sequences of orders. All ranks share it.
  std::optional<int64_t> epoch_seed;

  // If records are packed into files, how many there are up to the end of each. Then
  // shuffle_after_epoch moves only whole files, and may be combined with random_shuffle.
  std::vector<int64_t> file_ends;

  // Null if the records do not lie together in blocks.
  std::shared_ptr<const io::BlockReader> blocks;
};

}  // namespace headrace
