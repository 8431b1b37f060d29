#include "exec/sampling/epoch_order.h"

#include <algorithm>
#include <utility>

#include "core/error.h"
#include "core/random.h"
#include "exec/sampling/permutation.h"

namespace headrace {
namespace {

int64_t draw_weighted(const std::vector<double>& cumulative, Random random) {
  // In (0, total], so that a record of weight 0 is never the first to reach it.
  const double target = (1 - random.unit_double()) * cumulative.back();
  return std::ranges::lower_bound(cumulative, target) - cumulative.begin();
}

}  // namespace

void EpochOrder::set_weights(std::vector<double> cumulative) {
  require(std::ssize(cumulative) == size_, "one weight is needed for each record");
  cumulative_ = std::move(cumulative);
}

Request EpochOrder::request(uint64_t seed, int64_t epoch, int64_t first, int count,
                            bool shuffle) const {
  const uint64_t epoch_seed = mix_seed(seed, epoch);
  const Permutation shuffled(size_, epoch_seed);
  const bool is_weighted = !cumulative_.empty();
  Request request;
  for (int64_t position = first; position < first + count; position++) {
    const int64_t place = position % size_;
    const int64_t record = is_weighted ? draw_weighted(cumulative_, Random(epoch_seed, position))
                           : shuffle   ? shuffled(place)
                                       : place;
    request.records.push_back(record);
    // A record that is drawn twice must not be augmented in the same way twice.
    request.keys.push_back(mix_seed(~epoch_seed, is_weighted ? position : record));
  }
  return request;
}

}  // namespace headrace
