// The order of a Loader: which record is at each position of an epoch, and its random key.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "exec/sampling/block_order.h"
#include "exec/sampling/epoch_sharding.h"
#include "exec/sampling/request.h"

namespace headrace {

struct OrderOptions {
  bool shuffle = false;
  std::optional<bool> by_blocks;            // by default, for the sources that prefer it
  int64_t window = 0, steps_per_epoch = 0;  // 0 if not given

  // If not empty, records are drawn with replacement. There is one for each.
  std::vector<double> weights;
};

// Saved Loader states rely on these orders, so they must never change. Serves one thread at a time.
class EpochOrder {
 public:
  EpochOrder(DataSet data, OrderOptions options);

  // Whether steps of the next epoch may be asked for before it has begun.
  bool runs_into_next_epoch() const { return !blocks_; }

  // The length of that epoch, for all ranks together.
  int64_t samples(const LoaderPlace& place) const;

  // Call it before a loop's first request.
  void begin(uint64_t seed, const LoaderPlace& place);

  // Positions past the end of the epoch repeat a sample.
  Request request(int64_t epoch, const EpochSharding::Step& step);

  StateFields state(uint64_t seed, const LoaderPlace& place) const;

  // Throws, and changes nothing, unless the state is of this data set and order. The caller then
  // takes the seed, the epoch and the position from it.
  void load_state(const StateFields& state);

 private:
  StateFields identity() const;

  DataSet data_;
  OrderOptions options_;
  std::vector<double> cumulative_weights_;
  uint32_t weights_checksum_ = 0;
  uint64_t seed_ = 0;
  std::optional<BlockOrder> blocks_;
};

}  // namespace headrace
