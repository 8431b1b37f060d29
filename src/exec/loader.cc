#include "exec/loader.h"

#include <zlib.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <cmath>
#include <map>
#include <utility>
#include <vector>

#include "core/error.h"
#include "io/formats/json_numbers.h"

namespace headrace {
namespace {

constexpr uint64_t kStateVersion = 1;
constexpr int64_t kLastEpoch = int64_t{1} << 62;  // far from where counting on would overflow

std::vector<double> balancing_weights(const std::vector<int32_t>& labels) {
  if (labels.empty()) {
    fail(ErrorKind::kValue,
         "balancing needs a reader that lists its labels, such as readers.file, and labels that "
         "are one integer each; give a weight for each sample instead");
  }
  std::map<int32_t, int64_t> counts;
  for (const int32_t label : labels) counts[label]++;
  std::vector<double> weights;
  weights.reserve(labels.size());
  for (const int32_t label : labels) weights.push_back(1.0 / counts[label]);
  return weights;
}

// In the arithmetic of Python's Loader, since states hold a checksum of the result.
std::vector<double> running_sums(std::span<const double> weights, int64_t num_samples) {
  if (std::ssize(weights) != num_samples) {
    fail(ErrorKind::kValue, "there are {} weights for {} samples", weights.size(), num_samples);
  }
  const double largest = std::ranges::max(weights);
  std::vector<double> sums;
  sums.reserve(weights.size());
  for (const double weight : weights) {
    if (!std::isfinite(weight) || weight < 0) {
      fail(ErrorKind::kValue, "`weights[{}]` is {}; it must be 0 or more", sums.size(), weight);
    }
    sums.push_back((sums.empty() ? 0 : sums.back()) + weight / largest);
  }
  if (largest == 0) fail(ErrorKind::kValue, "`weights` are all 0");
  return sums;
}

// What a state must share with the loader that takes it.
auto identity(const DataSet& data, bool shuffles, uint32_t weights_checksum) {
  using Field = std::pair<std::string, uint64_t>;
  return std::array{Field{"samples", data.size},
                    Field{"fingerprint", data.fingerprint >> 11},  // exact in any JSON reader
                    Field{"shuffle", shuffles}, Field{"weights", weights_checksum}};
}

bool is_empty(const Outputs& outputs) { return outputs.lists[0].size() == 0; }

}  // namespace

Loader::Loader(Pipeline& pipeline, const LoaderOptions& options)
    : pipeline_(pipeline), data_(pipeline.data_set()), order_(data_.size), seed_(options.seed) {
  if (options.rank < 0 || options.rank >= options.world_size) {
    fail(ErrorKind::kValue, "there is no rank {} in a world of {}", options.rank,
         options.world_size);
  }
  if (options.is_balanced && !options.weights.empty()) {
    fail(ErrorKind::kValue, "`balanced` and `weights` exclude each other");
  }
  const bool is_weighted = options.is_balanced || !options.weights.empty();
  shuffles_ = options.shuffle.value_or(data_.is_shuffled || is_weighted);
  if (!shuffles_ && (data_.is_shuffled || is_weighted)) {
    fail(ErrorKind::kValue, "not to shuffle contradicts the weights or the reader's shuffling");
  }
  if (is_weighted) {
    std::vector<double> sums = options.is_balanced
                                   ? running_sums(balancing_weights(pipeline.labels()), data_.size)
                                   : running_sums(options.weights, data_.size);
    weights_checksum_ =
        crc32_z(0, reinterpret_cast<const Bytef*>(sums.data()), sums.size() * sizeof(double));
    order_.set_weights(std::move(sums));
  }
  sharding_ = {data_.size,        pipeline.params().max_batch_size,
               options.rank,      options.world_size,
               options.drop_last, options.training.value_or(shuffles_)};
}

std::optional<Outputs> Loader::next() {
  while (const auto upcoming = sharding_.step_from(position_)) {
    const Step step{*upcoming, epoch_};
    position_ = step.end;
    has_stepped_ = true;
    Outputs outputs = load(step);
    if (!is_empty(outputs)) return outputs;
    if (sharding_.equal_steps) return stand_in_for(step);
    // To leave the step out would put this rank's state ahead of the others'.
    if (sharding_.world_size > 1) return outputs;
  }
  epoch_++;
  position_ = 0;
  has_stepped_ = false;
  return std::nullopt;
}

// Prefetching runs on into the next epoch, so that it starts without a pause.
Loader::Step Loader::step_after(const Step& step) const {
  if (const auto next = sharding_.step_from(step.end)) return {*next, step.epoch};
  return {sharding_.step_from(0).value(), step.epoch + 1};
}

Outputs Loader::load(const Step& step) {
  if (!scheduled_.empty() && scheduled_.front() != step) discard_scheduled();
  for (const int wanted = pipeline_.requests_wanted(); std::ssize(scheduled_) < wanted;) {
    const Step next = scheduled_.empty() ? step : step_after(scheduled_.back());
    Request request = order_.request(seed_, next.epoch, next.first, next.size, shuffles_);
    request.replacement = sharding_.equal_steps ? Replacement::kNextInBatch : Replacement::kNothing;
    pipeline_.schedule(std::move(request));
    scheduled_.push_back(next);
  }
  scheduled_.pop_front();
  return pipeline_.pop(std::chrono::nanoseconds::max()).value();
}

// All of a step's samples were skipped, but the other ranks wait for this one's batch.
Outputs Loader::stand_in_for(const Step& step) {
  for (const int64_t start : {step.end, int64_t{0}}) {
    for (auto other = sharding_.step_from(start); other; other = sharding_.step_from(other->end)) {
      if (Outputs outputs = load({*other, step.epoch}); !is_empty(outputs)) return outputs;
    }
  }
  fail("none of rank {}'s samples in epoch {} could be loaded", sharding_.rank, step.epoch);
}

void Loader::discard_scheduled() {
  for (; !scheduled_.empty(); scheduled_.pop_front()) {
    try {
      pipeline_.pop(std::chrono::nanoseconds::max());
    } catch (const Error&) {
      // Nobody asked for that batch.
    }
  }
}

void Loader::set_epoch(int64_t epoch) {
  if (epoch < 0 || epoch > kLastEpoch) {
    fail(ErrorKind::kValue, "`epoch` must be from 0 to {}, got {}", kLastEpoch, epoch);
  }
  if (epoch != epoch_ || has_stepped_) position_ = 0;
  epoch_ = epoch;
  has_stepped_ = false;
}

std::string Loader::state() const {
  std::string json = fmt::format(R"({{"version": {}, "seed": {}, "epoch": {}, "position": {})",
                                 kStateVersion, seed_, epoch_, position_);
  for (const auto& [name, value] : identity(data_, shuffles_, weights_checksum_)) {
    json += fmt::format(R"(, "{}": {})", name, value);
  }
  return json + "}";
}

void Loader::load_state(std::string_view json) {
  std::map<std::string, uint64_t> fields;
  try {
    fields = io::parse_json_numbers(json);
  } catch (const Error& error) {
    fail(ErrorKind::kValue, "this is not a Loader's state: {}", error.what());
  }
  const auto field = [&](const std::string& name) {
    if (fields.contains(name)) return fields.at(name);
    fail(ErrorKind::kValue, "this is not a Loader's state: it has no `{}`", name);
  };
  if (field("version") > kStateVersion) {
    fail(ErrorKind::kValue, "this state is from a newer Headrace; upgrade to load it");
  }
  for (const auto& [name, value] : identity(data_, shuffles_, weights_checksum_)) {
    if (field(name) == value) continue;
    fail(ErrorKind::kValue,
         "this state is of another data set or another way to sample it: its `{}` is {}, and this "
         "Loader's is {}",
         name, field(name), value);
  }
  const uint64_t seed = field("seed"), epoch = field("epoch"), position = field("position");
  if (std::cmp_greater(position, data_.size) || std::cmp_greater(epoch, kLastEpoch)) {
    fail(ErrorKind::kValue, "this state is at sample {} of {}, in epoch {}", position, data_.size,
         epoch);
  }
  discard_scheduled();
  seed_ = seed;
  epoch_ = static_cast<int64_t>(epoch);
  position_ = static_cast<int64_t>(position);
  has_stepped_ = false;
}

}  // namespace headrace
