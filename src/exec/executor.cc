#include "exec/executor.h"

#include <algorithm>
#include <utility>

#include "op/blame.h"

namespace headrace {
namespace {

// How long shutting down waits for a read before it leaves the thread behind.
constexpr std::chrono::milliseconds kPatienceWithReads{500};

// Longer time-outs would overflow the clock.
constexpr std::chrono::nanoseconds kLongestWait = std::chrono::hours(24 * 365);

}  // namespace

Executor::Executor(PipelineDef def) : runner_(std::make_shared<Runner>(std::move(def))) {
  for (const Task& task : graph().tasks) {
    const Node& node = *task.node;
    try {
      if (task.as<Input>() != nullptr) inputs_.try_emplace(node.spec.name, graph(), task);
      if (task.as<Source>() != nullptr) readers_.push_back(make_reader(task));
    } catch (const Error& error) {
      throw blame(node.spec, error);
    }
  }
  if (params().enable_checkpointing) checkpointer_.emplace(runner_->engine().graph);
}

Executor::Reader Executor::make_reader(const Task& task) const {
  const Source* source = task.as<Source>();
  return {static_cast<int>(&task - graph().tasks.data()), source,
          Sampler(source->sampling(), source->size(), params().max_batch_size, task.node->seed)};
}

std::vector<InputDescription> Executor::inputs() const {
  std::vector<InputDescription> descriptions;
  descriptions.reserve(inputs_.size());
  for (const auto& [name, input] : inputs_) descriptions.push_back(input.description());
  return descriptions;
}

std::map<std::string, ReaderMeta> Executor::readers() const {
  const std::lock_guard lock(mutex_);
  std::map<std::string, ReaderMeta> result;
  for (const Reader& reader : readers_) {
    const SamplingOptions& options = reader.source->sampling();
    result[graph().tasks[reader.task].node->spec.name] = {
        reader.source->size(),  reader.sampler.padded_size(),
        options.num_shards,     options.shard_id,
        options.pad_last_batch, options.stick_to_shard || options.shuffle_after_epoch};
  }
  return result;
}

void Executor::feed(std::string_view input, const TensorList& batch, const FeedOptions& options) {
  const auto found = inputs_.find(input);
  if (found == inputs_.end()) fail(ErrorKind::kKey, "the pipeline has no input \"{}\"", input);
  InputQueue& queue = found->second;
  if (!queue.description().is_used) return;

  FedBatch fed = queue.admit(batch, options, runner_->engine().memory);
  std::unique_lock lock(mutex_);
  queue.push(std::move(fed));
  start_waiting(std::move(lock));
}

void Executor::schedule() {
  std::unique_lock lock(mutex_);
  waiting_++;
  start_waiting(std::move(lock));
}

int Executor::num_scheduled() const {
  const std::lock_guard lock(mutex_);
  return waiting_ + static_cast<int>(results_.size());
}

// An iteration may end, and come back here, before `start` returns; hence the lock is let go.
void Executor::start_waiting(std::unique_lock<std::mutex> lock) {
  while (can_start()) {
    Ticket ticket = issue_ticket();
    lock.unlock();
    runner_->start(std::move(ticket), [self = shared_from_this()](int64_t number, Result result) {
      self->accept(number, std::move(result));
    });
    lock.lock();
  }
}

bool Executor::can_start() const {
  // Each running iteration has its own working memory, however many the user asks for at once.
  if (waiting_ == 0 || running_ > params().prefetch_depth) return false;
  return std::all_of(inputs_.begin(), inputs_.end(), [](const auto& entry) {
    return !entry.second.description().is_used || entry.second.has_batch();
  });
}

Ticket Executor::issue_ticket() {
  Ticket ticket{started_, params().max_batch_size, samples_started_};
  take_inputs(ticket);
  if (!readers_.empty()) ticket.records.resize(graph().tasks.size());
  for (Reader& reader : readers_) {
    std::vector<int64_t>& records = ticket.records[reader.task];
    records.resize(ticket.size);
    for (int64_t& record : records) record = reader.sampler.next();
  }
  results_.emplace_back();
  waiting_--, running_++, started_++;
  samples_started_ += ticket.size;
  return ticket;
}

// The inputs decide the batch size, where there are any.
void Executor::take_inputs(Ticket& ticket) {
  std::string_view first;
  for (auto& [name, input] : inputs_) {
    if (!input.description().is_used) continue;
    const int size =
        ticket.fed.emplace_back(input.node().outputs[0], input.take()).second.list.size();
    ticket.traces.push_back({name, "depleted", input.is_depleted() ? "true" : "false"});
    if (ticket.fed.size() == 1) {
      first = name;
      ticket.size = size;
    } else if (size != ticket.size && !ticket.error) {
      ticket.error = blame(
          input.node().spec,
          {ErrorKind::kFailure,
           fmt::format("the inputs of one iteration must have one batch size, but \"{}\" has {} "
                       "samples and \"{}\" has {}",
                       first, ticket.size, name, size)});
    }
  }
}

void Executor::accept(int64_t number, Result result) {
  std::unique_lock lock(mutex_);
  results_[results_.size() - (started_ - number)] = std::move(result);
  running_--;
  changed_.notify_all();
  start_waiting(std::move(lock));
}

void Executor::refuse_if_starved() {
  if (!results_.empty()) return;
  if (waiting_ == 0) fail(ErrorKind::kOutOfRange, "no iteration is scheduled");
  for (const auto& [name, input] : inputs_) {
    if (!input.description().is_used || input.has_batch() || input.is_blocking()) continue;
    waiting_--;
    throw blame(input.node().spec,
                {ErrorKind::kOutOfRange, fmt::format("no data was fed to input \"{}\"", name)});
  }
}

std::optional<Outputs> Executor::pop(std::chrono::nanoseconds timeout) {
  std::unique_lock lock(mutex_);
  const bool is_ready = changed_.wait_for(lock, std::min(timeout, kLongestWait), [&] {
    refuse_if_starved();
    return !results_.empty() && results_.front().has_value();
  });
  if (!is_ready) return std::nullopt;

  Result result = std::move(*results_.front());
  results_.pop_front();
  if (checkpointer_) checkpointer_->note_popped(result.progress);
  lock.unlock();
  changed_.notify_all();  // another thread's pop may now have nothing to wait for
  if (const auto* error = std::get_if<Error>(&result.outcome)) throw *error;
  return std::get<Outputs>(std::move(result.outcome));
}

void Executor::require_checkpointing() const {
  require(checkpointer_.has_value(), "checkpoints need `enable_checkpointing` on the pipeline");
}

Checkpoint Executor::checkpoint() const {
  require_checkpointing();
  const std::lock_guard lock(mutex_);
  return checkpointer_->current();
}

void Executor::restore(const Checkpoint& checkpoint) {
  require_checkpointing();
  const std::lock_guard lock(mutex_);
  require(started_ == 0, "a checkpoint can be restored only before the pipeline runs");
  checkpointer_->restore(checkpoint);
  samples_started_ = checkpoint.samples;
  for (Reader& reader : readers_) {
    reader = make_reader(graph().tasks[reader.task]);
    reader.sampler.seek(checkpoint.samples);
  }
}

void Executor::shut_down() {
  runner_->cancel();
  std::unique_lock lock(mutex_);
  waiting_ = 0;
  const auto is_idle = [&] { return running_ == 0; };
  while (!changed_.wait_for(lock, kPatienceWithReads, is_idle) && !runner_->is_reading()) {
  }
  const bool can_join = is_idle();
  lock.unlock();
  runner_->stop_threads(can_join);
}

}  // namespace headrace
