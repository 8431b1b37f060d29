#include "exec/sampling/block_order.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "core/error.h"
#include "core/hash.h"
#include "io/datasets/blocks.h"

namespace headrace {
namespace {

constexpr double kBlocksInWindow = 32, kFewestWindowBytes = 256 << 20, kMostWindowBytes = 512 << 20;
constexpr int64_t kLongestDefaultWindow = 1 << 18, kLongestWindow = 1 << 26;
constexpr int64_t kLongestEpoch = int64_t{1} << 50, kMostSplits = 10'000;

double total_weight(const std::vector<DataSet::Source>& sources) {
  const std::vector<double> weights = weights_of(sources);
  return std::accumulate(weights.begin(), weights.end(), 0.0);
}

// The longest epoch in which no sample comes twice.
int64_t samples_until_one_ends(const std::vector<DataSet::Source>& sources) {
  const double total = total_weight(sources);
  double limit = kLongestEpoch;
  for (const DataSet::Source& source : sources) {
    if (source.weight > 0) limit = std::min(limit, total / source.weight * source.size);
  }
  for (int64_t samples = std::llround(limit);; samples--) {
    const Interleaving turns(weights_of(sources), samples);
    bool fits = true;
    for (size_t i = 0; i < sources.size(); i++) fits &= turns.count(i) <= sources[i].size;
    if (fits) return samples;
  }
}

int64_t default_window(const std::vector<DataSet::Source>& sources) {
  const double total = total_weight(sources);
  double sample_bytes = 0, wanted = 0;
  for (const DataSet::Source& source : sources) {
    if (!source.blocks) continue;
    const io::BlockLayout& layout = source.blocks->layout();
    sample_bytes += source.weight / total * layout.record_bytes;
    wanted += kBlocksInWindow * layout.block_size() * layout.record_bytes;
  }
  const double bytes = std::clamp(wanted, kFewestWindowBytes, kMostWindowBytes);
  return std::llround(
      std::clamp<double>(bytes / std::max(sample_bytes, 1.0), 2, kLongestDefaultWindow));
}

int64_t field_up_to(const StateFields& state, const std::string& name, int64_t least,
                    int64_t most) {
  const uint64_t value = state_field(state, name);
  if (std::cmp_less(value, least) || std::cmp_greater(value, most)) {
    fail(ErrorKind::kValue, "this state's `{}` is {}, but must be from {} to {}", name, value,
         least, most);
  }
  return static_cast<int64_t>(value);
}

}  // namespace

uint64_t state_field(const StateFields& state, const std::string& name) {
  if (state.contains(name)) return state.at(name);
  fail(ErrorKind::kValue, "this is not a Loader's state: it has no `{}`", name);
}

BlockOrder::BlockOrder(std::vector<DataSet::Source> sources, bool shuffle, int64_t window,
                       int64_t steps_per_epoch)
    : sources_(std::move(sources)),
      shuffle_(shuffle),
      steps_per_epoch_(steps_per_epoch),
      natural_samples_(samples_until_one_ends(sources_)),
      window_(window > 0 ? window : default_window(sources_)),
      reads_ahead_(std::ranges::any_of(sources_, [](const DataSet::Source& source) {
        return source.blocks && source.blocks->layout().is_preferred;
      })) {
  if (window_ > kLongestWindow) {
    fail(ErrorKind::kValue, "`shuffle_window` must be at most {}, got {}", kLongestWindow, window_);
  }
}

uint64_t BlockOrder::identity() const {
  const double total = total_weight(sources_);
  uint64_t hash = 1;
  for (const DataSet::Source& source : sources_) {
    hash = mix_seed(hash, std::llround(source.weight / total * 1e6));
    if (!source.blocks) continue;
    const io::BlockLayout& layout = source.blocks->layout();
    hash = layout.most > 0 ? mix_seed(hash, layout.most) : hash_bytes(hash, layout.ends);
  }
  return hash >> 12 | 1;  // exact in any JSON reader, and never 0
}

BlockOrder::Plan BlockOrder::plan(const LoaderPlace& place) const {
  const int64_t step = place.batch_size * place.world_size;
  if (steps_per_epoch_ > kLongestEpoch / step) {
    fail(ErrorKind::kValue, "`steps_per_epoch` makes an epoch of more than {} samples",
         kLongestEpoch);
  }
  const int64_t samples = steps_per_epoch_ > 0 ? steps_per_epoch_ * step : natural_samples_;
  const uint64_t each = samples;
  Plan plan{{place.epoch, samples, place.epoch * each}, window_, {{0, place.world_size}}};
  if (!known_ || place.epoch < known_->number) return plan;

  plan.samples_before = known_->samples_before;
  if (place.epoch > known_->number) {
    plan.samples_before += known_->samples + (place.epoch - known_->number - 1) * each;
  } else if (place.position > 0 && !known_->splits.empty()) {
    plan = *known_;
    std::erase_if(plan.splits,
                  [&](const Split& split) { return split.position >= place.position; });
    if (plan.splits.back().ranks != place.world_size) {
      plan.splits.push_back({place.position, place.world_size});
    }
  }
  return plan;
}

void BlockOrder::begin(uint64_t seed, const LoaderPlace& place) {
  const Plan& planned = known_.emplace(plan(place));
  epoch_seed_ = mix_seed(seed, place.epoch);
  place_ = place;
  samples_ = planned.samples;
  sequence_.emplace(sources_, planned, seed, shuffle_);
  shares_.emplace(samples_, planned.splits, shuffle_ ? planned.window : 1, epoch_seed_);
  // A part of a shard is fetched once most of its records are announced, which is late in their
  // window. A block that can only be read whole is fetched at its first.
  const bool has_parts = std::ranges::any_of(sources_, [](const DataSet::Source& source) {
    return source.blocks && source.blocks->layout().most > 0;
  });
  distance_ahead_ = shuffle_ && has_parts ? planned.window * 3 / 2 : planned.window / 2;
  next_start_ = -1;
}

BlockSequence::Entry BlockOrder::entry_at(int64_t position) {
  // A rank that needs a batch to keep in step takes its last sample again, or any that was left.
  const int64_t first = known_->splits.back().position;
  if (position >= samples_) position -= place_.world_size;
  if (position < first || position >= samples_) {
    position = first + std::abs(position) % (samples_ - first);
  }
  return (*sequence_)((*shares_)(position));
}

Request BlockOrder::request(const EpochSharding::Step& step) {
  require(sequence_.has_value(), "no epoch has begun");
  Request request;
  const int64_t first = step.start + place_.rank, stride = place_.world_size;
  for (int64_t i = 0; i < step.size; i++) {
    const BlockSequence::Entry entry = entry_at(first + i * stride);
    request.records.push_back(entry.record);
    request.sources.push_back(entry.source);
    // A record that comes twice must not be augmented in the same way twice.
    const int64_t size = sources_[entry.source].size;
    const uint64_t seed = entry.source == 0 ? ~epoch_seed_ : mix_seed(epoch_seed_, ~entry.source);
    request.keys.push_back(mix_seed(seed, entry.record % size + entry.turn * size));
  }
  if (!reads_ahead_) return request;

  request.starts_anew = std::exchange(next_start_, step.end) != step.start;
  if (request.starts_anew) next_to_announce_ = first;
  const int64_t end = std::min(samples_, step.end + distance_ahead_ * stride);
  for (; next_to_announce_ < end; next_to_announce_ += stride) {
    const BlockSequence::Entry entry = entry_at(next_to_announce_);
    request.upcoming.push_back({entry.source, entry.record});
  }
  return request;
}

void BlockOrder::save(const LoaderPlace& place, StateFields& state) const {
  Plan planned = plan(place);
  std::erase_if(planned.splits,
                [&](const Split& split) { return split.position >= place.position; });
  state["epoch_samples"] = planned.samples;
  state["samples_before"] = planned.samples_before;
  state["window"] = planned.window;
  state["splits"] = planned.splits.size();
  for (size_t i = 0; i < planned.splits.size(); i++) {
    state[fmt::format("split_{}_position", i)] = planned.splits[i].position;
    state[fmt::format("split_{}_ranks", i)] = planned.splits[i].ranks;
  }
}

void BlockOrder::load(const StateFields& state) {
  Plan loaded{
      {field_up_to(state, "epoch", 0, INT64_MAX),
       field_up_to(state, "epoch_samples", 1, kLongestEpoch), state_field(state, "samples_before")},
      field_up_to(state, "window", 1, kLongestWindow)};
  const int64_t position = field_up_to(state, "position", 0, loaded.samples);
  const int64_t count = field_up_to(state, "splits", position > 0, kMostSplits);
  for (int64_t i = 0; i < count; i++) {
    const int64_t least = i == 0 ? 0 : loaded.splits.back().position + 1;
    loaded.splits.push_back(
        {field_up_to(state, fmt::format("split_{}_position", i), least, i == 0 ? 0 : position - 1),
         field_up_to(state, fmt::format("split_{}_ranks", i), 1, INT32_MAX)});
  }
  known_ = std::move(loaded);
  sequence_.reset();
}

}  // namespace headrace
