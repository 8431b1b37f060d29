#include "exec/loader.h"

#include <chrono>
#include <map>
#include <utility>
#include <vector>

#include "core/error.h"
#include "io/formats/json_numbers.h"

namespace headrace {
namespace {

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

OrderOptions order_for(const Pipeline& pipeline, const LoaderOptions& options) {
  if (options.is_balanced && !options.weights.empty()) {
    fail(ErrorKind::kValue, "`balanced` and `weights` exclude each other");
  }
  const DataSet data = pipeline.data_set();
  const bool is_weighted = options.is_balanced || !options.weights.empty();
  OrderOptions order{options.shuffle.value_or(data.is_shuffled || is_weighted),
                     options.block_shuffle, options.shuffle_window, options.steps_per_epoch};
  if (!order.shuffle && (data.is_shuffled || is_weighted)) {
    fail(ErrorKind::kValue, "not to shuffle contradicts the weights or the reader's shuffling");
  }
  order.weights = options.is_balanced
                      ? balancing_weights(pipeline.labels())
                      : std::vector<double>(options.weights.begin(), options.weights.end());
  return order;
}

bool is_empty(const Outputs& outputs) { return outputs.lists[0].size() == 0; }

}  // namespace

Loader::Loader(Pipeline& pipeline, const LoaderOptions& options)
    : Loader(pipeline, options, order_for(pipeline, options)) {}

Loader::Loader(Pipeline& pipeline, const LoaderOptions& options, OrderOptions order)
    : pipeline_(pipeline),
      seed_(options.seed),
      drops_last_(options.drop_last),
      is_training_(options.training.value_or(order.shuffle)),
      order_(pipeline.data_set(), std::move(order)),
      place_{0, 0, pipeline.params().max_batch_size, options.rank, options.world_size} {
  if (options.rank < 0 || options.rank >= options.world_size) {
    fail(ErrorKind::kValue, "there is no rank {} in a world of {}", options.rank,
         options.world_size);
  }
}

EpochSharding Loader::sharding() const {
  return {order_.samples(place_), place_.batch_size, place_.rank,
          place_.world_size,      drops_last_,       is_training_};
}

std::optional<Outputs> Loader::next() {
  if (!has_stepped_) {
    if (!order_.runs_into_next_epoch()) discard_scheduled();
    sharding_ = sharding();
    order_.begin(seed_, place_);
  }
  while (const auto upcoming = sharding_.step_from(place_.position)) {
    const Step step{*upcoming, place_.epoch};
    place_.position = step.end;
    has_stepped_ = true;
    Outputs outputs = load(step);
    if (!is_empty(outputs)) return outputs;
    if (sharding_.equal_steps) return stand_in_for(step);
    // To leave the step out would put this rank's state ahead of the others'.
    if (sharding_.world_size > 1) return outputs;
  }
  place_.epoch++;
  place_.position = 0;
  has_stepped_ = false;
  return std::nullopt;
}

// Prefetching runs on into the next epoch, so that it starts without a pause.
std::optional<Loader::Step> Loader::step_after(const Step& step) const {
  if (const auto next = sharding_.step_from(step.end)) return Step{*next, step.epoch};
  if (!order_.runs_into_next_epoch()) return std::nullopt;
  return Step{sharding_.step_from(0).value(), step.epoch + 1};
}

Outputs Loader::load(const Step& step) {
  if (!scheduled_.empty() && scheduled_.front() != step) discard_scheduled();
  for (const int wanted = pipeline_.requests_wanted(); std::ssize(scheduled_) < wanted;) {
    const std::optional<Step> next = scheduled_.empty() ? step : step_after(scheduled_.back());
    if (!next) break;
    Request request = order_.request(next->epoch, *next);
    request.replacement = sharding_.equal_steps ? Replacement::kNextInBatch : Replacement::kNothing;
    pipeline_.schedule(std::move(request));
    scheduled_.push_back(*next);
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
  if (epoch != place_.epoch || has_stepped_) place_.position = 0;
  place_.epoch = epoch;
  has_stepped_ = false;
}

std::string Loader::state() const {
  std::string json;
  for (const auto& [name, value] : order_.state(seed_, place_)) {
    json += fmt::format(R"({}"{}": {})", json.empty() ? "{" : ", ", name, value);
  }
  return json + "}";
}

void Loader::load_state(std::string_view json) {
  StateFields fields;
  try {
    fields = io::parse_json_numbers(json);
  } catch (const Error& error) {
    fail(ErrorKind::kValue, "this is not a Loader's state: {}", error.what());
  }
  if (fields.contains("epoch") && std::cmp_greater(fields.at("epoch"), kLastEpoch)) {
    fail(ErrorKind::kValue, "this state is in epoch {}", fields.at("epoch"));
  }
  order_.load_state(fields);
  discard_scheduled();
  seed_ = fields.at("seed");
  place_.epoch = static_cast<int64_t>(fields.at("epoch"));
  place_.position = static_cast<int64_t>(fields.at("position"));
  has_stepped_ = false;
}

}  // namespace headrace
