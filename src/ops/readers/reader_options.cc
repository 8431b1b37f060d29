#include "ops/readers/reader_options.h"

namespace headrace {

void ReaderOptions::describe(Schema<ReaderOptions>& s) {
  s.random();
  s.schema().is_reader = true;
  s.arg<int>(&ReaderOptions::num_shards, "num_shards", 1,
             "Splits the data set into this many consecutive parts, usually one for each rank.");
  s.arg<int>(&ReaderOptions::shard_id, "shard_id", 0, "The part to begin with, counted from 0.");
  s.arg<bool>(&ReaderOptions::stick_to_shard, "stick_to_shard", false,
              "Reads the same shard in every epoch, instead of going on to the next one.");
  s.arg<bool>(
      &ReaderOptions::pad_last_batch, "pad_last_batch", false,
      "Repeats a shard's last sample until all shards have the same number of full batches.");
  s.arg<bool>(&ReaderOptions::random_shuffle, "random_shuffle", false,
              "Draws each sample at random from the next `initial_fill` of its shard.");
  s.arg<int>(&ReaderOptions::initial_fill, "initial_fill", 1024,
             "How many samples `random_shuffle` chooses from. Each takes 8 bytes of memory.");
  s.picks_data({"num_shards", "shard_id", "stick_to_shard", "pad_last_batch", "random_shuffle",
                "initial_fill"});

  s.hint("lazy_init", false,
         "Makes Python's `Pipeline.build` leave the listing of all data sets to the first call "
         "that needs it, such as `run`.");
  s.hint("prefetch_queue_depth", 1, "Unused: the pipeline's own depth applies.");
  s.hint("read_ahead", false, "Unused: many samples are always being read at once.");
  s.hint("dont_use_mmap", false, "Unused: files are never mapped.");
  s.hint("skip_cached_images", false, "Unused: decoders keep no cache.");
  s.hint("tensor_init_bytes", 1 << 20, "Unused: buffers find their size by themselves.");
}

}  // namespace headrace
