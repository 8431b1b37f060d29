// Exact epochs, shared among ranks, with a state to resume from.
#pragma once

#include <cstddef>
#include <iterator>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "headrace/cpp/pipeline.hpp"

namespace headrace {
inline namespace cpp_1 {

// As Python's Loader takes them.
struct LoaderOptions {
  std::optional<bool> shuffle = {};  // by default, if the reader asks to or samples are weighted
  uint64_t seed = 0;                 // the same on all ranks
  bool drop_last = false;            // leave out the samples that do not fill a step on all ranks

  // Draws samples with replacement: by these weights, or so that all classes are equally likely.
  std::vector<double> weights = {};
  bool balanced = false;

  // All ranks take the same number of steps, and a skipped sample is replaced. Otherwise no sample
  // is ever repeated. By default, if samples are shuffled.
  std::optional<bool> training = {};
  int rank = 0;
  int world_size = 1;

  // Shuffles blocks of neighbouring records, and then samples in windows of that many. By default,
  // for remote and compressed shards and for manifests, in windows of about 256 MB.
  std::optional<bool> block_shuffle = {};
  int64_t shuffle_window = 0;
  int64_t steps_per_epoch = 0;  // with 0, an epoch has each sample once
};

// Each `for` over it is one epoch. After a loop that was left early, the next one starts the next
// epoch. Use it on one thread at a time.
class Loader {
 public:
  class Iterator {
   public:
    using value_type = Outputs;
    using difference_type = std::ptrdiff_t;

    explicit Iterator(Loader& loader) : loader_(&loader), step_(loader.next()) {}
    const Outputs& operator*() const { return *step_; }
    bool operator==(std::default_sentinel_t) const { return !step_; }
    void operator++(int) { ++*this; }
    Iterator& operator++() {
      step_.reset();  // so that its memory can serve a later step
      step_ = loader_->next();
      return *this;
    }

   private:
    Loader* loader_;
    std::optional<Outputs> step_;
  };

  // The pipeline must not have run, and its readers must not be sharded. From now on only the
  // loader runs it, and keeps it alive.
  explicit Loader(const Pipeline& pipeline, const LoaderOptions& options = {})
      : num_outputs_(pipeline.num_outputs()) {
    if (options.world_size == 0) detail::refuse("`world_size` must be 1 or more, got 0");
    const headraceLoaderParams_t params{.struct_size = sizeof params,
                                        .seed = options.seed,
                                        .shuffle = choice(options.shuffle),
                                        .training = choice(options.training),
                                        .drop_last = options.drop_last,
                                        .rank = options.rank,
                                        .world_size = options.world_size,
                                        .balanced = options.balanced,
                                        .weights = options.weights.data(),
                                        .num_weights = std::ssize(options.weights),
                                        .block_shuffle = choice(options.block_shuffle),
                                        .shuffle_window = options.shuffle_window,
                                        .steps_per_epoch = options.steps_per_epoch};
    headraceLoader_h made = nullptr;
    detail::check(headraceLoaderCreate(&made, pipeline.handle(), &params));
    handle_.reset(made);
  }

  // This rank's steps in a whole epoch.
  int64_t size() const { return detail::get(headraceLoaderGetNumSteps, handle_); }

  // The next step, or nothing once the epoch has ended. A step that throws counts as taken.
  std::optional<Outputs> next() {
    is_mid_epoch_ = true;
    const daliPipelineOutputs_h outputs = detail::get(headraceLoaderNext, handle_, nullptr);
    if (outputs != nullptr) return Outputs(outputs, num_outputs_);
    is_mid_epoch_ = false;
    return std::nullopt;
  }

  Iterator begin() {
    if (is_mid_epoch_) set_epoch(epoch() + 1);
    return Iterator(*this);
  }
  std::default_sentinel_t end() const { return {}; }

  // The epoch under way, or the next one.
  int64_t epoch() const { return detail::get(headraceLoaderGetEpoch, handle_); }

  // Chooses the next loop's epoch. A loaded position is kept if it is in that epoch.
  void set_epoch(int64_t epoch) {
    detail::check(headraceLoaderSetEpoch(handle_, epoch));
    is_mid_epoch_ = false;
  }

  // Where training is after the last step given: Python's `state_dict`, as JSON.
  std::string state() const { return detail::get(headraceLoaderGetState, handle_); }

  // The next loop goes on from there. Ranks, batch size and threads may have changed.
  void load_state(const std::string& state) {
    detail::check(headraceLoaderSetState(handle_, detail::c_text(state)));
    is_mid_epoch_ = false;
  }

 private:
  static headraceChoice_t choice(std::optional<bool> chosen) {
    return !chosen ? HEADRACE_DEFAULT : *chosen ? HEADRACE_YES : HEADRACE_NO;
  }

  dali::c_api::detail::Owner<headraceLoader_h, headraceLoaderDestroy> handle_;
  int num_outputs_;
  bool is_mid_epoch_ = false;
};

}  // namespace cpp_1
}  // namespace headrace
