// Runs a pipeline in exact epochs for native clients, with the steps and states of Python's Loader.
#pragma once

#include <cstdint>
#include <deque>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "exec/pipeline.h"
#include "exec/sampling/epoch_order.h"
#include "exec/sampling/epoch_sharding.h"

namespace headrace {

struct LoaderOptions {
  uint64_t seed = 0;
  std::optional<bool> shuffle, training;
  bool drop_last = false;
  int rank = 0, world_size = 1;
  bool is_balanced = false;
  std::span<const double> weights;
  std::optional<bool> block_shuffle;
  int64_t shuffle_window = 0, steps_per_epoch = 0;  // 0 if not given
};

// Serves one thread at a time. The pipeline must outlive it, and never be run by anyone else.
class Loader {
 public:
  Loader(Pipeline& pipeline, const LoaderOptions& options);

  int64_t num_steps() const { return sharding().num_steps(); }

  // Nothing at the end of an epoch, after which the next one begins. A step that throws is taken.
  std::optional<Outputs> next();

  int64_t epoch() const { return place_.epoch; }
  void set_epoch(int64_t epoch);

  // A JSON object.
  std::string state() const;
  void load_state(std::string_view json);

 private:
  struct Step : EpochSharding::Step {
    int64_t epoch;
    bool operator==(const Step&) const = default;
  };

  Loader(Pipeline& pipeline, const LoaderOptions& options, OrderOptions order);

  EpochSharding sharding() const;
  std::optional<Step> step_after(const Step& step) const;
  Outputs load(const Step& step);
  Outputs stand_in_for(const Step& step);
  void discard_scheduled();

  Pipeline& pipeline_;
  uint64_t seed_;
  bool drops_last_, is_training_;
  EpochOrder order_;

  LoaderPlace place_;         // all ranks together have had the samples before its position
  bool has_stepped_ = false;  // since the position was chosen
  EpochSharding sharding_{};  // set at the first step
  std::deque<Step> scheduled_;
};

}  // namespace headrace
