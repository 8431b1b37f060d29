#include "exec/eager_pipeline.h"

#include <pthread.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <deque>
#include <map>
#include <mutex>
#include <optional>
#include <thread>
#include <utility>

#include "exec/checkpoint/checkpointer.h"
#include "exec/input_queue.h"
#include "exec/sampling/readers.h"
#include "exec/scheduler.h"
#include "graph/checks.h"

namespace headrace {
namespace {

// How long a destructor waits for the workers to let go.
constexpr std::chrono::milliseconds kPatienceWithWorkers{500};

// Each call that overlaps with others takes a block. Outputs that find none are copied.
constexpr size_t kMostLentBlocks = 8;

struct SharedPools {
  std::mutex mutex;
  std::map<int, std::weak_ptr<SharedThreads>> by_size;
};

std::shared_ptr<SharedThreads> shared_threads(int num_threads) {
  static SharedPools* pools = [] {
    pthread_atfork(nullptr, nullptr, [] { pools = new SharedPools; });
    return new SharedPools;
  }();
  const std::lock_guard lock(pools->mutex);
  std::shared_ptr<SharedThreads> pool = pools->by_size[num_threads].lock();
  if (!pool) pools->by_size[num_threads] = pool = std::make_shared<SharedThreads>(num_threads);
  return pool;
}

std::shared_ptr<Scheduler> make_shared_scheduler(PipelineDef def) {
  check_params(def.params);
  const auto threads = shared_threads(def.params.num_threads);
  return std::make_shared<Scheduler>(std::move(def), /*num_captured=*/0, threads);
}

}  // namespace

struct EagerPipeline::State {
  explicit State(PipelineDef def)
      : scheduler(make_shared_scheduler(std::move(def))), readers(graph()) {
    std::map<int, const Task*> by_edge;  // fusion may have changed the order of the tasks
    for (const Task& task : graph().tasks) {
      if (task.as<Input>() != nullptr) by_edge[task.writes[0]] = &task;
      if (auto* op = task.as<FedOperator>()) op->cancel();  // nobody can feed it here
    }
    for (const auto& [edge, task] : by_edge) inputs.emplace_back(scheduler->context(), *task);
  }

  const Graph& graph() const { return scheduler->context().graph; }

  // Workers free their scratch memory as the numbers rise, so all pipelines draw from one count.
  // An ordered stage, though, waits for each number in turn.
  int64_t next_number() {
    static std::atomic<int64_t> calls = 0;
    const bool is_ordered =
        std::ranges::any_of(scheduler->context().stage_plan.stages, &Stage::is_ordered);
    return is_ordered ? started++ : calls++;
  }

  // Decoding one image on the GPU takes little longer than waking the threads that would do it.
  bool is_quicker_on_caller(int size) const {
    const auto decodes = [](const Task& task) { return task.as<MixedOperator>() != nullptr; };
    const auto is_plain = [](const Node& node) {
      return node.schema->library.empty() && !node.schema->is_reader && !node.schema->reads_files;
    };
    return size == 1 && std::ranges::any_of(graph().tasks, decodes) &&
           std::ranges::all_of(graph().nodes, is_plain) &&
           std::ranges::none_of(scheduler->context().stage_plan.stages, &Stage::is_ordered);
  }

  const std::shared_ptr<Scheduler> scheduler;
  std::deque<InputQueue> inputs;  // they only check and place the data

  std::mutex mutex;  // for the rest
  Readers readers;
  int64_t started = 0;
  int64_t samples = 0;
  std::optional<Checkpointer> checkpointer;  // kept, since making one hashes the data set's list
};

EagerPipeline::EagerPipeline(PipelineDef def)
    : state_(std::make_unique<State>(std::move(def))), process_id_(getpid()) {}

EagerPipeline::~EagerPipeline() {
  if (getpid() != process_id_) {
    // The parent's threads may have held any lock at the fork, so nothing can be touched.
    [[maybe_unused]] const State* abandoned = state_.release();
    return;
  }
  // A worker holds the scheduler a moment longer than its result. Were that the last reference, the
  // worker might free GPU memory while the process ends.
  state_->scheduler->cancel();
  const auto deadline = std::chrono::steady_clock::now() + kPatienceWithWorkers;
  while (state_->scheduler.use_count() > 1 && std::chrono::steady_clock::now() < deadline) {
    std::this_thread::sleep_for(std::chrono::microseconds(20));
  }
}

EagerPipeline::State& EagerPipeline::state() const {
  require(getpid() == process_id_,
          "this operator was first used before the process forked, and its threads stayed with "
          "the parent; make a new one in the child");
  return *state_;
}

std::future<EagerPipeline::Outcome> EagerPipeline::start(std::span<const TensorList> inputs,
                                                         int size, std::vector<uint64_t> keys) {
  State& self = state();
  const int most = self.graph().params.max_batch_size;
  require(inputs.size() == self.inputs.size(), "expected {} input(s), got {}", self.inputs.size(),
          inputs.size());

  IterationInputs next{.size = size, .keys = std::move(keys)};
  next.runs_on_caller = self.is_quicker_on_caller(size);
  for (size_t i = 0; i < inputs.size(); i++) {
    FedBatch fed = self.inputs[i].admit(inputs[i], {});
    require(fed.list.size() == size, "expected {} samples, got {}", size, fed.list.size());
    fed.ready.reset();  // or the call would wait for the user's work on the default stream
    next.fed.emplace_back(self.inputs[i].node().outputs[0], std::move(fed));
  }
  require(size >= 1 && size <= most, "a batch must have from 1 to {} samples, got {}", most, size);
  require(next.keys.empty() || std::ssize(next.keys) == size, "each sample needs one key");
  {
    const std::lock_guard lock(self.mutex);
    next.chosen = self.readers.choose(size, {});
    next.number = self.next_number();
    self.samples += size;
  }
  auto promise = std::make_shared<std::promise<Outcome>>();
  std::future<Outcome> outcome = promise->get_future();
  self.scheduler->start(std::move(next), [promise](int64_t /*number*/, IterationResult result) {
    promise->set_value(std::move(result.outcome));
  });
  return outcome;
}

Checkpoint EagerPipeline::checkpoint() const {
  State& self = state();
  const std::lock_guard lock(self.mutex);
  const auto has_state = [](const Checkpoint::Operator& op) { return op.state.has_value(); };
  if (!self.checkpointer ||
      std::ranges::any_of(self.checkpointer->current().operators, has_state)) {
    self.checkpointer.emplace(self.scheduler->context().graph);
  }
  Checkpoint result = self.checkpointer->current();
  result.samples = self.samples;
  return result;
}

void EagerPipeline::restore(Checkpoint checkpoint) {
  State& self = state();
  const std::lock_guard lock(self.mutex);
  require(self.samples == 0, "a checkpoint can be restored only before the first call");
  const auto pads = [](const auto& entry) { return entry.second.pad_last_batch; };
  if (std::ranges::none_of(self.readers.describe_with_plugins(), pads)) {
    checkpoint.batch_size = self.graph().params.max_batch_size;
  }
  self.checkpointer.emplace(self.scheduler->context().graph).restore(checkpoint);
  self.readers = Readers(self.graph(), checkpoint.samples);
  self.samples = checkpoint.samples;
}

std::map<std::string, ReaderMeta> EagerPipeline::readers() const {
  const std::lock_guard lock(state().mutex);
  return state_->readers.describe_with_plugins();
}

const Graph& EagerPipeline::graph() const { return state_->graph(); }

void EagerPipeline::release_unused_memory() { state().scheduler->context().memory.trim(); }

void EagerPipeline::lend(BufferPtr memory) {
  const PipelineParams& params = graph().params;
  if (!params.device_id || memory->place() != Place::gpu(*params.device_id)) return;
  state().scheduler->context().memory.gpu().lend(std::move(memory), kMostLentBlocks);
}

}  // namespace headrace
