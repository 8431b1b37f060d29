// A built graph, which gives batch after batch.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "headrace/cpp/graph_writer.hpp"
#include "headrace/cpp/outputs.hpp"

namespace headrace {
inline namespace cpp_1 {

// As Python's Pipeline takes them. For a saved pipeline, they default to what was saved.
struct PipelineOptions {
  std::optional<int> batch_size = {};
  std::optional<int> num_threads = {};  // by default 1
  std::optional<int> device_id = {};    // by default the current GPU, if the graph needs one
  std::optional<int64_t> seed = {};     // by default another for each pipeline
  std::optional<int> prefetch_queue_depth = {};  // by default 2
  std::optional<bool> enable_checkpointing = {};

  // If given, samples that cannot be read or decoded are replaced, until more than this many fail.
  std::optional<int> max_skipped = {};
};

// Use it on one thread at a time; only `feed` is safe on any. It goes on after any error.
class Pipeline {
 public:
  // Checks the operators that `outputs` need, and starts the threads.
  Pipeline(const std::vector<Node>& outputs, const PipelineOptions& options) {
    const daliPipelineParams_t params = params_of(options);
    daliPipeline_h made = nullptr;
    detail::check(daliPipelineCreate(&made, &params));
    handle_.reset(made);
    detail::GraphWriter::write(made, outputs);
    build(options);
  }

  // From what `serialize` gave, here or in Python or DALI.
  static Pipeline deserialize(std::string_view bytes, const PipelineOptions& options = {}) {
    const daliPipelineParams_t params = params_of(options);
    daliPipeline_h made = nullptr;
    detail::check(daliPipelineDeserialize(&made, bytes.data(), bytes.size(), &params));
    Pipeline pipeline;
    pipeline.handle_.reset(made);
    pipeline.build(options);
    return pipeline;
  }

  std::string serialize() const {
    size_t size = 0;
    const char* bytes = detail::get(headracePipelineSerialize, handle_, &size);
    return {bytes, size};
  }

  // Queues a copy of the batch for the `input` of that name, even if that has `no_copy`.
  void feed(const std::string& input, const Batch& batch) {
    detail::check(daliPipelineFeedInput(handle_, detail::c_text(input), batch.handle(), nullptr,
                                        DALI_FEED_INPUT_FORCE_COPY, nullptr));
  }

  // The next iteration's outputs. A pipeline with no inputs makes later ones meanwhile.
  Outputs run() {
    schedule_up_to(runs_ahead_ ? depth_ + 1 : 1);
    num_scheduled_--;
    return {detail::get(daliPipelinePopOutputs, handle_), num_outputs_};
  }

  int batch_size() const { return detail::get(headracePipelineGetParams, handle_).max_batch_size; }
  int num_outputs() const { return num_outputs_; }

  // The samples in all shards of the reader that has this `name`.
  int64_t epoch_size(const std::string& reader) const {
    return detail::get(headracePipelineGetReaderDesc, handle_, detail::c_text(reader)).epoch_size;
  }

  // The state after the last `run`. These two need `enable_checkpointing`.
  std::string checkpoint() const {
    const dali::c_api::CheckpointHandle state(
        detail::get(daliPipelineGetCheckpoint, handle_, nullptr));
    const char* bytes = nullptr;
    size_t size = 0;
    detail::check(daliPipelineSerializeCheckpoint(handle_, state, &bytes, &size));
    return {bytes, size};
  }

  // Before the first `run`.
  void restore(std::string_view checkpoint) {
    const dali::c_api::CheckpointHandle state(detail::get(
        daliPipelineDeserializeCheckpoint, handle_, checkpoint.data(), checkpoint.size()));
    detail::check(daliPipelineRestoreCheckpoint(handle_, state));
  }

  // For the C API. Do not run or pop through both.
  daliPipeline_h handle() const { return handle_; }

 private:
  Pipeline() = default;

  static daliPipelineParams_t params_of(const PipelineOptions& options) {
    daliPipelineParams_t params{};
    if (options.batch_size) DALI_SET_PARAM(params, max_batch_size, *options.batch_size);
    if (options.num_threads) DALI_SET_PARAM(params, num_threads, *options.num_threads);
    if (options.device_id) DALI_SET_PARAM(params, device_id, *options.device_id);
    if (options.seed) DALI_SET_PARAM(params, seed, *options.seed);
    if (const std::optional<int> depth = options.prefetch_queue_depth) {
      DALI_SET_PARAM(params, prefetch_queue_depths, daliPrefetchQueueSizes_t{*depth, *depth});
    }
    if (options.enable_checkpointing) {
      DALI_SET_PARAM(params, enable_checkpointing, *options.enable_checkpointing);
    }
    return params;
  }

  void build(const PipelineOptions& options) {
    if (options.max_skipped) {
      detail::check(headracePipelineSkipBadSamples(handle_, *options.max_skipped));
    }
    detail::check(daliPipelineBuild(handle_));
    depth_ = detail::get(headracePipelineGetParams, handle_).prefetch_queue_depths.cpu;
    num_outputs_ = detail::get(daliPipelineGetOutputCount, handle_);
    // An input that repeats its last batch would be read before the program has fed the next.
    runs_ahead_ = detail::get(daliPipelineGetInputCount, handle_) == 0;
  }

  void schedule_up_to(int count) {
    for (; num_scheduled_ < count; num_scheduled_++) detail::check(daliPipelineRun(handle_));
  }

  dali::c_api::PipelineHandle handle_;
  int depth_ = 0, num_outputs_ = 0, num_scheduled_ = 0;
  bool runs_ahead_ = false;
};

}  // namespace cpp_1
}  // namespace headrace
