// The arguments of readers whose records are packed many to a file.
#pragma once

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
    s.include(&PackedOptions::sampling_);
    s.picks_data({"shuffle_after_epoch", "shuffle_after_epoch_seed"});
  }

  // Call it once the files are listed, with the number of records up to the end of each.
  void set_files(const std::vector<int64_t>& ends) {
    sampling_.shuffle_after_epoch = shuffle_after_epoch_;
    sampling_.epoch_seed = epoch_seed_;
    sampling_.stick_to_shard |= shuffle_after_epoch_;
    sampling_.file_ends = ends;
  }

  const SamplingOptions& sampling() const { return sampling_; }

 private:
  ReaderOptions sampling_;
  bool shuffle_after_epoch_ = false;
  std::optional<int64_t> epoch_seed_;
};

}  // namespace headrace
