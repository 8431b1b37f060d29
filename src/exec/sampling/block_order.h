// The order of a Loader that shuffles by blocks, mixes data sets, or has epochs of a given length.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "exec/sampling/block_sequence.h"
#include "exec/sampling/epoch_sharding.h"
#include "exec/sampling/request.h"
#include "exec/sampling/shares.h"

namespace headrace {

using StateFields = std::map<std::string, uint64_t>;

// Throws if a Loader's state lacks it.
uint64_t state_field(const StateFields& state, const std::string& name);

// Where a Loader is, and who reads with it.
struct LoaderPlace {
  int64_t epoch = 0, position = 0;
  int64_t batch_size = 1, rank = 0, world_size = 1;
};

// EpochOrder explains the methods.
class BlockOrder {
 public:
  // A `window` or `steps_per_epoch` of 0 is not given.
  BlockOrder(std::vector<DataSet::Source> sources, bool shuffle, int64_t window,
             int64_t steps_per_epoch);

  // Covers all that the order depends on and that neither a state nor the fingerprint has.
  uint64_t identity() const;

  int64_t samples(const LoaderPlace& place) const { return plan(place).samples; }
  void begin(uint64_t seed, const LoaderPlace& place);
  Request request(const EpochSharding::Step& step);

  void save(const LoaderPlace& place, StateFields& state) const;
  void load(const StateFields& state);

 private:
  // An epoch that was begun keeps its length and window, also if it is resumed with others.
  struct Plan : BlockSequence::Epoch {
    int64_t window = 1;
    std::vector<Split> splits;
  };

  Plan plan(const LoaderPlace& place) const;
  BlockSequence::Entry entry_at(int64_t position);

  std::vector<DataSet::Source> sources_;
  bool shuffle_;
  int64_t steps_per_epoch_, natural_samples_, window_;
  bool reads_ahead_;

  std::optional<Plan> known_;  // the last that was begun or loaded

  // Of the loop under way.
  uint64_t epoch_seed_ = 0;
  LoaderPlace place_;
  int64_t samples_ = 0, distance_ahead_ = 0;
  std::optional<BlockSequence> sequence_;
  std::optional<Shares> shares_;
  int64_t next_start_ = -1, next_to_announce_ = 0;
};

}  // namespace headrace
