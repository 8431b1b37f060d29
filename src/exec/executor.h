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

#include "exec/checkpointer.h"
#include "exec/input_queue.h"
#include "exec/pipeline.h"
#include "exec/runner.h"
#include "op/sampler.h"

namespace headrace {

// Pipeline documents the methods.
class Executor : public std::enable_shared_from_this<Executor> {
 public:
  explicit Executor(PipelineDef def);

  const PipelineParams& params() const { return graph().params; }
  std::vector<InputDescription> inputs() const;
  std::map<std::string, ReaderMeta> readers() const;

  void feed(std::string_view input, const TensorList& batch, const FeedOptions& options);
  void schedule();
  int num_scheduled() const;
  std::optional<Outputs> pop(std::chrono::nanoseconds timeout);

  Checkpoint checkpoint() const;
  void restore(const Checkpoint& checkpoint);

  void shut_down();

 private:
  struct Reader {
    int task;
    const Source* source;
    Sampler sampler;
  };

  const Graph& graph() const { return runner_->engine().graph; }

  Reader make_reader(const Task& task) const;
  void require_checkpointing() const;
  void start_waiting(std::unique_lock<std::mutex> lock);
  bool can_start() const;
  Ticket issue_ticket();
  void take_inputs(Ticket& ticket);
  void accept(int64_t number, Result result);
  void refuse_if_starved();

  const std::shared_ptr<Runner> runner_;

  mutable std::mutex mutex_;
  std::condition_variable changed_;
  std::map<std::string, InputQueue, std::less<>> inputs_;
  std::vector<Reader> readers_;
  std::optional<Checkpointer> checkpointer_;
  int waiting_ = 0, running_ = 0;
  std::deque<std::optional<Result>> results_;  // of started iterations that are not yet popped
  int64_t started_ = 0;
  uint64_t samples_started_ = 0;
};

}  // namespace headrace
