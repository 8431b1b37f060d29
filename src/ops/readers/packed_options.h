// The arguments of readers whose records are packed many to a file.
#pragma once

#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "io/datasets/shard_set.h"
#include "ops/readers/reader_options.h"

namespace headrace {

class PackedOptions {
 public:
  static void describe(Schema<PackedOptions>& s) {
    s.arg(&PackedOptions::shuffle_after_epoch_, "shuffle_after_epoch", false,
          "Shuffles the order of the files anew for each epoch, before the records are split into "
          "shards. Each file is still read in order, unless `random_shuffle` is set too. Implies "
          "`stick_to_shard`.");
    s.arg(&PackedOptions::epoch_seed_, "shuffle_after_epoch_seed", kEpochSeedDoc);
    s.arg(&PackedOptions::is_streaming_, "streaming", false,
          "For a set that is too large to scan: takes every file but the last to have as many "
          "samples as the first. Give the Loader `steps_per_epoch`. DALI has no such argument.");
    s.include(&PackedOptions::sampling_);
    s.picks_data({"shuffle_after_epoch", "shuffle_after_epoch_seed"});
  }

  std::shared_ptr<io::ShardSet> open(const std::vector<std::string>& paths,
                                     io::ShardFormat format) {
    auto shards = std::make_shared<io::ShardSet>(paths, std::move(format), is_streaming_);
    sampling_.set_shuffle_after_epoch(shuffle_after_epoch_, epoch_seed_);
    sampling_.file_ends = shards->layout().ends;
    sampling_.blocks = shards;
    return shards;
  }

  const SamplingOptions& sampling() const { return sampling_; }

 private:
  ReaderOptions sampling_;
  bool shuffle_after_epoch_ = false, is_streaming_ = false;
  std::optional<int64_t> epoch_seed_;
};

}  // namespace headrace
