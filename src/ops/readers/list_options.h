// The arguments of readers whose records are a list that can be read in any order.
#pragma once

#include "ops/readers/reader_options.h"

namespace headrace {

class ListOptions {
 public:
  static void describe(Schema<ListOptions>& s) {
    s.arg(&ListOptions::shuffle_after_epoch_, "shuffle_after_epoch", false,
          "Shuffles the whole list anew for each epoch, before it is "
          "split into shards. Implies `stick_to_shard` and excludes `random_shuffle`.");
    s.arg(&ListOptions::epoch_seed_, "shuffle_after_epoch_seed", kEpochSeedDoc);
    s.include(&ListOptions::sampling_);
    s.picks_data({"shuffle_after_epoch", "shuffle_after_epoch_seed"});
    s.init(&ListOptions::init);
  }

  void init(const Node& /*node*/) {
    sampling_.shuffle_list_first = true;
    sampling_.set_shuffle_after_epoch(shuffle_after_epoch_, epoch_seed_);
  }

  const SamplingOptions& sampling() const { return sampling_; }

 private:
  ReaderOptions sampling_;
  bool shuffle_after_epoch_ = false;
  std::optional<int64_t> epoch_seed_;
};

}  // namespace headrace
