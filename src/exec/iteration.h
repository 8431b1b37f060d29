// One batch on its way through the stages: its values, its failures and, at the end, its outputs.
#pragma once

#include <atomic>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <span>
#include <string>
#include <variant>
#include <vector>

#include "exec/checkpoint/checkpointer.h"
#include "exec/execution_context.h"
#include "exec/input_queue.h"
#include "exec/pipeline.h"
#include "exec/profiling/iteration_profile.h"
#include "exec/sampling/readers.h"
#include "op/workspace.h"

namespace headrace {

// All that an iteration takes from the serial state of a pipeline. The rest follows from this.
struct IterationInputs {
  int64_t number = 0;
  int size = 0;
  uint64_t first_key = 0;
  std::vector<uint64_t> keys;  // a request's; without them, keys count up from the first
  Replacement replacement = Replacement::kNextRecord;
  std::vector<std::pair<int, FedBatch>> fed;  // by edge
  Readers::Chosen chosen;
  std::vector<Trace> traces;
  std::map<std::string, std::string> data_ids;
  std::optional<Error> error;
  bool runs_on_caller = false;  // only for a graph that neither reads nor has an ordered stage
};

struct Failure {
  int sample = 0;
  Error error;                // as it is raised
  SkippedSample description;  // as it is listed
  bool can_be_skipped = false;
  uint64_t content_hash = 0;  // tells samples apart that have no source
};

struct IterationResult {
  std::variant<Outputs, Error> outcome;
  std::vector<Failure> failures;  // of samples that the outputs leave out, in order
  int size = 0;                   // with those
  Replacement replacement = Replacement::kNextRecord;
  bool may_be_empty = false;
  size_t bytes = 0;             // the memory that it took
  size_t bytes_before_gpu = 0;  // the part that it took before its first launch
  Progress progress;
};

class Iteration final : public Workspace {
 public:
  Iteration(ExecutionContext& context, IterationInputs inputs);

  int64_t number() const override { return inputs_.number; }
  int size() const { return inputs_.size; }
  int64_t record(int task, int sample) const { return inputs_.chosen.records[task][sample]; }
  bool runs_on_caller() const { return inputs_.runs_on_caller; }
  IterationProfile& profile() { return profile_; }

  // Comes before any use of a value, so that iterations which only wait have no table of values.
  // Returns whether there is work to do. Safe on several threads at once.
  bool begin_work();

  uint64_t key(int sample) const override {
    return inputs_.keys.empty() ? inputs_.first_key + sample : inputs_.keys[sample];
  }
  int source(int sample) const override { return inputs_.chosen.sources.at(sample); }
  bool has_value(int sample, int edge) override;
  void allocate(int sample, int edge) override;
  Tensor allocate_on_gpu(int sample, int edge, bool alike) override;
  Pool& pool(int edge) override;
  Place place(int edge) const override;
  const View& first_shown(int edge, const View& value) override;
  GpuQueue& gpu() override { return *queue_; }
  bool is_on_worker() const override { return context_.workers.is_worker(); }
  Throttle& decoding() override { return context_.decoding_in_readers; }
  void fail(int sample, const Node& node, const std::exception_ptr& exception) override;
  void set_trace(const Node& node, std::string key, std::string value) override;
  void count(const codecs::Fallbacks& fallbacks) override { profile_.count(fallbacks); }
  void note_queueing(int64_t duration) override { profile_.note_queueing(duration); }
  void parallel_for(int count, const std::function<void(int, int)>& task) override;

  void fail_to_load(int sample, const Node& node, const Reader& reader, int64_t record,
                    const std::exception_ptr& exception);

  // For what no single sample is to blame for. The remaining stages are skipped.
  void fail_batch(Error error);
  void fail_batch(const std::exception_ptr& exception, const Node* node = nullptr);
  bool has_failed() const { return inputs_.error.has_value(); }

  bool takes_branch(int sample, int branch) const {
    return branch == 0 || taken_[sample * taken_pitch_ + branch] != 0;
  }
  void take_branch(int sample, int branch) { taken_[sample * taken_pitch_ + branch] = 1; }

  // Whether the sample takes the task's branch, has not failed, and has the inputs that it needs.
  bool is_live(int sample, const Task& task) {
    const bool branches_are_resolved = taken_pitch_ > 0;  // then the first two imply the third
    return takes_branch(sample, task.branch) && !failures_[sample] && !lost_a_failure_ &&
           (branches_are_resolved || has_inputs(sample, task));
  }
  Batch live_batch(const Task& task);

  // Starts to fetch a sample's values, which another thread has had last.
  void prefetch(int sample) const;

  void release(int sample, const std::vector<int>& edges);
  void release_all(const std::vector<int>& edges);  // of every sample

  // From before the first launch until the GPU has done the last. Repeating either does nothing.
  void take_scratch();
  void return_scratch();

  // Lets a value go on in its staged copy, if that frees memory of the worker's.
  void move_to_staging(int sample, int edge, void* copy);

  // Lets later batches learn from how a decoder has taken this one's files.
  void note_staging(int edge, std::span<MixedOperator::Prepared* const> prepared);

  // Null until the mixed operator `task` has prepared the sample.
  std::unique_ptr<MixedOperator::Prepared>& prepared(int task, int sample) {
    return prepared_[task][sample];
  }

  // Keeps the state that an operator has after this iteration, if checkpoints need it.
  void note_state(const Node& node, BatchOperator& op);

  // Gives back all memory but the outputs'. The GPU must be done.
  IterationResult finish() noexcept;

 private:
  // One block for the samples of an edge, if the first to be allocated decides on that.
  class SharedBlock {
   public:
    template <class Decide>
    const BufferPtr& get(const Decide& decide) {
      if (!is_decided_.load(std::memory_order_acquire)) {
        const std::lock_guard lock(mutex_);
        if (!is_decided_) buffer_ = decide();
        is_decided_ = true;
      }
      return buffer_;
    }

   private:
    std::mutex mutex_;
    std::atomic<bool> is_decided_ = false;
    BufferPtr buffer_;
  };

  struct FirstShown {
    std::once_flag once;
    View value;
  };

  bool is_left_to_caller() const { return inputs_.replacement == Replacement::kLeftToCaller; }
  void start();
  bool has_inputs(int sample, const Task& task);
  bool place_in_output(int sample, int edge, Tensor& tensor);
  bool place_small_value(int sample, int edge, Tensor& tensor);
  TensorList collect_output(int output);
  std::variant<Outputs, Error> outcome();
  void capture_samples();
  void count_bytes(IterationResult& result) const;
  void give_back_memory();

  ExecutionContext& context_;
  IterationInputs inputs_;
  IterationProfile profile_;
  const int num_captured_;  // the values of this many samples are not released
  Progress progress_;
  std::once_flag table_taken_;
  Array<uint8_t> taken_;  // for each sample and branch
  size_t taken_pitch_ = 0;
  std::shared_ptr<Pool> scratch_;
  size_t scratch_bytes_ = 0;
  std::unique_ptr<GpuQueue> queue_;
  std::vector<SharedBlock> blocks_;                 // for each edge
  std::vector<uint8_t> is_placed_;                  // for each output and sample
  std::vector<FirstShown> first_shown_;             // for each edge
  std::atomic<size_t> early_bytes_ = 0;             // taken before the GPU stage
  std::vector<std::unique_ptr<Failure>> failures_;  // for each sample
  std::atomic<bool> lost_a_failure_ = false;        // there was no memory to describe it
  std::vector<std::vector<std::unique_ptr<MixedOperator::Prepared>>> prepared_;
  std::mutex traces_mutex_;
};

}  // namespace headrace
