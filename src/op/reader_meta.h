// What framework iterators ask of a reader.
#pragma once

#include <cstdint>

namespace headrace {

struct ReaderMeta {
  int64_t epoch_size = 0, epoch_size_padded = 0;
  int num_shards = 1, shard_id = 0;
  bool pad_last_batch = false, stick_to_shard = false;
};

}  // namespace headrace
