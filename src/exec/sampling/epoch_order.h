// The order of a Loader: which record is at each position of an epoch, and its random key.
#pragma once

#include <cstdint>
#include <vector>

#include "exec/sampling/request.h"

namespace headrace {

// Saved Loader states rely on this order, so it must never change.
class EpochOrder {
 public:
  explicit EpochOrder(int64_t num_records) : size_(num_records) {}

  // From now on, records are drawn with replacement. There is a running sum for each.
  void set_weights(std::vector<double> cumulative);

  // For `count` positions from `first` on. Those past the end of the epoch wrap around.
  Request request(uint64_t seed, int64_t epoch, int64_t first, int count, bool shuffle) const;

 private:
  int64_t size_;
  std::vector<double> cumulative_;
};

}  // namespace headrace
