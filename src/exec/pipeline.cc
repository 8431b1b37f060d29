#include "exec/pipeline.h"

#include <unistd.h>

#include <new>
#include <utility>

#include "exec/executor.h"

namespace headrace {

Pipeline::Pipeline(PipelineDef def, int num_captured)
    : executor_(std::make_shared<Executor>(std::move(def), num_captured)), process_id_(getpid()) {}

Pipeline::~Pipeline() {
  if (getpid() == process_id_) {
    executor_->shut_down();
  } else {
    // The parent's threads may have held any lock at the fork, so nothing can be touched.
    new (std::nothrow) std::shared_ptr<Executor>(std::move(executor_));
  }
}

Executor& Pipeline::executor() const {
  require(getpid() == process_id_,
          "this pipeline was built before the process forked, and its threads stayed with the "
          "parent; build a new one in the child");
  return *executor_;
}

const PipelineParams& Pipeline::params() const { return executor_->params(); }

std::vector<InputDescription> Pipeline::inputs() const { return executor_->inputs(); }

std::map<std::string, ReaderMeta> Pipeline::readers() const { return executor().readers(); }

void Pipeline::feed(std::string_view input, const TensorList& batch, const FeedOptions& options) {
  const Feed one{std::string(input), batch, options};
  feed({&one, 1});
}

void Pipeline::feed(std::span<const Feed> feeds) { executor().feed(feeds); }

void Pipeline::lend(BufferPtr memory) { executor().lend(std::move(memory)); }

void Pipeline::schedule() { executor().schedule(); }

DataSet Pipeline::data_set() const { return executor().data_set(); }

std::vector<int32_t> Pipeline::labels() const { return executor().labels(); }

void Pipeline::schedule(Request request) { executor().schedule(std::move(request)); }

std::vector<SkippedSample> Pipeline::skipped() const { return executor().skipped(); }

void Pipeline::keep_epoch_length() { executor().keep_epoch_length(); }

int Pipeline::requests_wanted() const { return executor().requests_wanted(); }

int Pipeline::affordable_depth() const { return executor().affordable_depth(); }

int Pipeline::num_scheduled() const { return executor().num_scheduled(); }

std::optional<Outputs> Pipeline::pop(std::chrono::nanoseconds timeout) {
  return executor().pop(timeout);
}

void Pipeline::release_unused_memory() { executor().release_unused_memory(); }

const Graph& Pipeline::graph() const { return executor_->context().graph; }

const std::vector<Stage>& Pipeline::stages() const {
  return executor_->context().stage_plan.stages;
}

std::shared_ptr<Profiler> Pipeline::profiler() const { return executor().context().profiler; }

const SampleCapture& Pipeline::capture() const { return executor().context().capture; }

Checkpoint Pipeline::checkpoint() const { return executor().checkpoint(); }

void Pipeline::restore(const Checkpoint& checkpoint) { executor().restore(checkpoint); }

}  // namespace headrace
