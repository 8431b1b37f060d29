#include "exec/sampling/epoch_order.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "core/error.h"
#include "core/random.h"
#include "exec/sampling/permutation.h"
#include "io/datasets/blocks.h"
#include "io/formats/checksums.h"
#include "io/fs/byte_source.h"

namespace headrace {
namespace {

int64_t draw_weighted(const std::vector<double>& cumulative, Random random) {
  // In (0, total], so that a record of weight 0 is never the first to reach it.
  const double target = (1 - random.unit_double()) * cumulative.back();
  return std::ranges::lower_bound(cumulative, target) - cumulative.begin();
}

void refuse_if(bool is_wrong, const char* message) {
  if (is_wrong) fail(ErrorKind::kValue, "{}", message);
}

// Saved states hold a checksum of the result, so the arithmetic must never change.
std::vector<double> running_sums(std::vector<double> weights, int64_t num_samples) {
  if (std::ssize(weights) != num_samples) {
    fail(ErrorKind::kValue, "there are {} weights for {} samples", weights.size(), num_samples);
  }
  for (size_t i = 0; i < weights.size(); i++) {
    if (!std::isfinite(weights[i]) || weights[i] < 0) {
      fail(ErrorKind::kValue, "`weights[{}]` is {}; it must be 0 or more", i, weights[i]);
    }
  }
  const double largest = std::ranges::max(weights);
  refuse_if(largest == 0, "`weights` are all 0");
  for (double& weight : weights) weight /= largest;
  std::partial_sum(weights.begin(), weights.end(), weights.begin());
  return weights;
}

// Without the blocks that are not to be used.
std::vector<DataSet::Source> sources_for(const DataSet& data, const OrderOptions& options,
                                         bool is_weighted) {
  std::vector<DataSet::Source> sources = data.sources;
  for (DataSet::Source& source : sources) {
    if (!source.blocks) continue;
    const io::BlockLayout& layout = source.blocks->layout();
    if (!options.by_blocks.value_or(layout.is_preferred && !is_weighted)) source.blocks = nullptr;
    refuse_if(layout.is_estimated && (options.steps_per_epoch == 0 || !source.blocks),
              "a reader with `streaming` needs `steps_per_epoch`, and is shuffled only by blocks");
  }
  return sources;
}

}  // namespace

EpochOrder::EpochOrder(DataSet data, OrderOptions options)
    : data_(std::move(data)), options_(std::move(options)) {
  const bool is_weighted = !options_.weights.empty();
  if (is_weighted) {
    cumulative_weights_ = running_sums(std::exchange(options_.weights, {}), data_.size);
    weights_checksum_ = io::crc32_ieee(io::as_bytes(cumulative_weights_));
  }
  refuse_if(options_.window < 0 || options_.steps_per_epoch < 0,
            "`shuffle_window` and `steps_per_epoch` must be positive");

  std::vector<DataSet::Source> sources = sources_for(data_, options_, is_weighted);
  const bool has_blocks = std::ranges::any_of(
      sources, [](const DataSet::Source& source) { return source.blocks != nullptr; });
  refuse_if(!has_blocks && options_.by_blocks == true,
            "`block_shuffle` needs a reader of shards or tables");
  refuse_if(options_.window > 0 && !(has_blocks && options_.shuffle),
            "`shuffle_window` is for samples that are shuffled by blocks; set `shuffle` and "
            "`block_shuffle`");
  if (!has_blocks && !data_.is_mixture && options_.steps_per_epoch == 0) return;
  refuse_if(is_weighted,
            "`weights` for single samples exclude `block_shuffle`, `steps_per_epoch` and mixtures");
  blocks_.emplace(std::move(sources), options_.shuffle, options_.window, options_.steps_per_epoch);
}

int64_t EpochOrder::samples(const LoaderPlace& place) const {
  return blocks_ ? blocks_->samples(place) : data_.size;
}

void EpochOrder::begin(uint64_t seed, const LoaderPlace& place) {
  seed_ = seed;
  if (blocks_) blocks_->begin(seed, place);
}

StateFields EpochOrder::identity() const {
  return {{"samples", data_.size},
          {"fingerprint", data_.fingerprint >> 11},  // exact in any JSON reader
          {"shuffle", options_.shuffle},
          {"weights", weights_checksum_}};
}

StateFields EpochOrder::state(uint64_t seed, const LoaderPlace& place) const {
  StateFields state = identity();
  state.insert({{"version", blocks_ ? 2 : 1},
                {"seed", seed},
                {"epoch", place.epoch},
                {"position", place.position}});
  if (blocks_) {
    state["blocks"] = blocks_->identity();
    blocks_->save(place, state);
  }
  return state;
}

void EpochOrder::load_state(const StateFields& state) {
  const uint64_t version = state_field(state, "version");
  refuse_if(version > 2, "this state is from a newer Headrace; upgrade to load it");
  for (const char* name : {"samples", "fingerprint", "shuffle", "weights"}) {
    if (state_field(state, name) == identity().at(name)) continue;
    fail(ErrorKind::kValue,
         "this state is of another data set or another way to sample it: its `{}` is {}, and this "
         "Loader's is {}",
         name, state_field(state, name), identity().at(name));
  }
  refuse_if(version < 2 && blocks_,
            "this state is of a Loader that did not shuffle by blocks; resume it with "
            "block_shuffle=False, and without `steps_per_epoch`");
  refuse_if(version == 2 && (!blocks_ || state_field(state, "blocks") != blocks_->identity()),
            "this state is of another way to sample the data set; resume it with the same mixture "
            "and `steps_per_epoch`, and if the data has moved from a server, block_shuffle=True");

  state_field(state, "seed");
  const uint64_t epoch = state_field(state, "epoch"), position = state_field(state, "position");
  if (blocks_) return blocks_->load(state);
  if (std::cmp_greater(position, data_.size) || std::cmp_greater(epoch, INT64_MAX)) {
    fail(ErrorKind::kValue, "this state is at sample {} of {}, in epoch {}", position, data_.size,
         epoch);
  }
}

Request EpochOrder::request(int64_t epoch, const EpochSharding::Step& step) {
  if (blocks_) return blocks_->request(step);
  const uint64_t epoch_seed = mix_seed(seed_, epoch);
  const Permutation shuffled(data_.size, epoch_seed);
  const std::vector<double>& sums = cumulative_weights_;
  const bool is_weighted = !sums.empty();
  Request request;
  for (int64_t position = step.first; position < step.first + step.size; position++) {
    const int64_t place = position % data_.size;
    const int64_t record = is_weighted        ? draw_weighted(sums, Random(epoch_seed, position))
                           : options_.shuffle ? shuffled(place)
                                              : place;
    request.records.push_back(record);
    // A record that is drawn twice must not be augmented in the same way twice.
    request.keys.push_back(mix_seed(~epoch_seed, is_weighted ? position : record));
  }
  return request;
}

}  // namespace headrace
