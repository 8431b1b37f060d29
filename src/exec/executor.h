// The serial side of a pipeline: its inputs' queues, its readers' positions and its results.
#pragma once

#include <condition_variable>
#include <deque>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "exec/checkpoint/checkpointer.h"
#include "exec/input_queue.h"
#include "exec/output_queue.h"
#include "exec/pipeline.h"
#include "exec/prefetch_controller.h"
#include "exec/sampling/readers.h"
#include "exec/scheduler.h"

namespace headrace {

// Pipeline documents the methods.
class Executor : public std::enable_shared_from_this<Executor> {
 public:
  Executor(PipelineDef def, int num_captured);

  const ExecutionContext& context() const { return scheduler_->context(); }
  const PipelineParams& params() const { return graph().params; }
  std::vector<InputDescription> inputs() const;
  std::map<std::string, ReaderMeta> readers() const;

  void feed(std::span<const Feed> feeds);
  void lend(BufferPtr memory);
  void schedule();
  DataSet data_set() const;
  std::vector<int32_t> labels() const;
  void schedule(Request request);
  int requests_wanted() const;
  std::vector<SkippedSample> skipped() const;
  void keep_epoch_length();
  int affordable_depth() const;
  int num_scheduled() const;
  std::optional<Outputs> pop(std::chrono::nanoseconds timeout);
  void release_unused_memory() { scheduler_->context().memory.trim(); }

  Checkpoint checkpoint() const;
  void restore(const Checkpoint& checkpoint);

  void shut_down();

 private:
  const Graph& graph() const { return context().graph; }

  bool is_fed() const;
  void require_checkpointing() const;
  void start_pending(std::unique_lock<std::mutex>& lock);
  void top_up();
  size_t iterations_asked_for() const;
  bool may_look_ahead() const;
  void give_out_gpu_slots();
  int extra_iterations() const { return prefetch_ ? prefetch_->extra() : 0; }
  bool can_start() const;
  size_t batches_that_fit() const;
  IterationInputs next_inputs();
  void take_fed_batches(IterationInputs& next);
  void note_left_gpu(int64_t number);
  void store_result(int64_t number, IterationResult result);
  void refuse_if_starved();
  void hand_over(const OutputQueue::Delivery& delivery);

  const std::shared_ptr<Scheduler> scheduler_;

  mutable std::mutex mutex_;
  std::condition_variable changed_;
  std::map<std::string, InputQueue, std::less<>> inputs_;
  Readers readers_;
  OutputQueue output_queue_;
  std::chrono::nanoseconds
      patience_with_inputs_;  // how long `pop` sleeps before it asks them again
  Replacement replacement_ = Replacement::kNextRecord;
  std::optional<Checkpointer> checkpointer_;
  std::optional<PrefetchController> prefetch_;
  bool caller_chooses_ = false;  // the records, so that only its requests start iterations

  int batches_scheduled_ = 0;    // batches; skipping can make them take more iterations
  std::deque<Request> pending_;  // iterations that have not started
  int running_ = 0;
  PrefetchController::Footprint
      iteration_bytes_{};  // what recent iterations took; 0 until one has ended
  std::deque<std::optional<IterationResult>>
      results_;  // of started iterations that are not yet popped
  int64_t started_ = 0, first_without_slot_ = 0;
  int64_t newest_off_gpu_ = -1;
  uint64_t samples_started_ = 0;
};

}  // namespace headrace
