#include "exec/executor.h"

#include <algorithm>
#include <limits>
#include <utility>

#include "op/blame.h"

namespace headrace {
namespace {

// How long shutting down waits for a read before it leaves the thread behind.
constexpr std::chrono::milliseconds kPatienceWithReads{500};

// An operator may feed itself from a thread of its own, and nothing tells of that.
constexpr std::chrono::milliseconds kPatienceWithFedOperators{5};

// A caller that chooses the records is away between two pops, and an iteration that ends meanwhile
// must find the next request there.
constexpr int kSpareRequests = 3;

// Longer time-outs would overflow the clock.
constexpr std::chrono::nanoseconds kLongestWait = std::chrono::hours(24 * 365);

// Returns its size.
int take_batch(InputQueue& input, IterationInputs& next) {
  const Node& node = input.node();
  if (input.fed_operator() != nullptr) {
    try {
      return input.fed_operator()->take_batch();
    } catch (const Error& error) {
      if (!next.error) next.error = blame(node.spec, error);
      return next.size;
    }
  }
  const FedBatch& batch = next.fed.emplace_back(node.outputs[0], input.take()).second;
  if (batch.data_id) next.data_ids.emplace(node.spec.name, *batch.data_id);
  next.traces.push_back({node.spec.name, "depleted", input.is_depleted() ? "true" : "false"});
  return batch.list.size();
}

}  // namespace

Executor::Executor(PipelineDef def, int num_captured)
    : scheduler_(std::make_shared<Scheduler>(std::move(def), num_captured)),
      readers_(graph()),
      output_queue_(params()),
      patience_with_inputs_(kLongestWait) {
  for (const Task& task : graph().tasks) {
    const bool is_fed_operator = task.as<FedOperator>() != nullptr;
    if (is_fed_operator) patience_with_inputs_ = kPatienceWithFedOperators;
    if (is_fed_operator || task.as<Input>() != nullptr) {
      inputs_.try_emplace(task.node->spec.name, scheduler_->context(), task);
    }
  }
  for (const auto& [name, reader] : readers_.describe()) {
    if (reader.pad_last_batch) keep_epoch_length();
  }
  if (is_fed()) keep_epoch_length();
  if (params().enable_checkpointing) checkpointer_.emplace(scheduler_->context().graph);
  if (may_look_ahead()) prefetch_.emplace(scheduler_->has_engine_threads());
}

// Extra iterations must change nothing that the user sees: no operator may have state, and the user
// must not have asked to save memory.
bool Executor::may_look_ahead() const {
  const ExecutionContext& context = scheduler_->context();
  const std::vector<Stage>& stages = context.stage_plan.stages;
  const bool waits = std::ranges::count(stages, Stage::kGpu, &Stage::kind) > 0 ||
                     context.profiler->network.requests > 0;
  return waits && params().prefetch_depth > 1 && params().memory_limit <= 0 &&
         std::ranges::none_of(stages, &Stage::is_ordered);
}

bool Executor::is_fed() const {
  return std::any_of(inputs_.begin(), inputs_.end(),
                     [](const auto& entry) { return entry.second.description().is_used; });
}

std::vector<InputDescription> Executor::inputs() const {
  std::vector<InputDescription> descriptions;
  descriptions.reserve(inputs_.size());
  for (const auto& [name, input] : inputs_) descriptions.push_back(input.description());
  return descriptions;
}

std::map<std::string, ReaderMeta> Executor::readers() const {
  const std::lock_guard lock(mutex_);
  return readers_.describe_with_plugins();
}

void Executor::feed(std::span<const Feed> feeds) {
  std::vector<std::pair<InputQueue*, FedBatch>> admitted;
  for (const auto& [input, batch, options] : feeds) {
    const auto found = inputs_.find(input);
    if (found == inputs_.end()) fail(ErrorKind::kKey, "the pipeline has no input \"{}\"", input);
    InputQueue& queue = found->second;
    if (!queue.description().is_used) continue;
    admitted.emplace_back(&queue, queue.admit(batch, options));
  }
  std::unique_lock lock(mutex_);
  for (auto& [queue, fed] : admitted) queue->push(std::move(fed));
  start_pending(lock);
}

// Each iteration that has yet to allocate can use an offer for each output.
void Executor::lend(BufferPtr memory) {
  if (!params().device_id || memory->place() != Place::gpu(*params().device_id)) return;
  const size_t most = graph().outputs.size() * (num_scheduled() + 1);
  scheduler_->context().memory.gpu().lend(std::move(memory), most);
}

DataSet Executor::data_set() const {
  require(!is_fed(), "the samples of an external source cannot be chosen; use a reader");
  const std::lock_guard lock(mutex_);
  return readers_.data_set();
}

std::vector<int32_t> Executor::labels() const {
  const std::lock_guard lock(mutex_);
  return readers_.labels();
}

std::vector<SkippedSample> Executor::skipped() const {
  const std::lock_guard lock(mutex_);
  return output_queue_.skipped();
}

void Executor::schedule() {
  std::unique_lock lock(mutex_);
  batches_scheduled_++;
  top_up();
  start_pending(lock);
}

void Executor::schedule(Request request) {
  std::unique_lock lock(mutex_);
  if (is_fed()) {
    require(request.records.empty() && !request.keys.empty(),
            "a request for fed data has only keys");
  } else {
    readers_.check(request);
  }
  require(samples_started_ == 0 && output_queue_.offset() == 0,
          "records can be chosen only in a pipeline that has not run by itself");
  caller_chooses_ = true;
  if (!prefetch_ && may_look_ahead()) prefetch_.emplace(scheduler_->has_engine_threads());
  batches_scheduled_++;
  pending_.push_back(std::move(request));
  start_pending(lock);
}

// Once samples have been skipped, each batch ends in the iteration after its own.
size_t Executor::iterations_asked_for() const {
  return batches_scheduled_ == 0 ? 0 : batches_scheduled_ + (output_queue_.offset() > 0);
}

int Executor::requests_wanted() const {
  const std::lock_guard lock(mutex_);
  const int spare = extra_iterations() > 0 && !is_fed() ? kSpareRequests : 0;
  return params().prefetch_depth + std::max(1, extra_iterations()) + spare;
}

void Executor::top_up() {
  size_t needed = iterations_asked_for();
  if (needed > 0 && extra_iterations() > 0 && !caller_chooses_) {
    // The consumer is about to replace what it has just popped, so that need not be waited for.
    needed = std::max<size_t>(needed, params().prefetch_depth) + extra_iterations();
  }
  while (pending_.size() + results_.size() < needed) pending_.emplace_back();
}

// What was asked for always has a GPU slot. Another is given as soon as an iteration leaves the
// GPU, without waiting for its pop; but only one, since the outputs that lie ready take memory too.
void Executor::give_out_gpu_slots() {
  if (!prefetch_) return;
  const int64_t popped = started_ - std::ssize(results_);
  const int64_t gpu_slots = prefetch_->gpu_slots() + (newest_off_gpu_ >= popped ? 1 : 0);
  auto asked_for = static_cast<int64_t>(iterations_asked_for());
  // Requests beyond these are the prefetch controller's, though the caller made them.
  if (caller_chooses_) asked_for = std::min<int64_t>(asked_for, params().prefetch_depth + 1);
  const int64_t end = popped + std::max(asked_for, gpu_slots);
  if (end > first_without_slot_) scheduler_->hold_back_from(first_without_slot_ = end);
}

void Executor::keep_epoch_length() {
  const std::lock_guard lock(mutex_);
  replacement_ = Replacement::kNextInBatch;
}

int Executor::affordable_depth() const {
  const std::lock_guard lock(mutex_);
  return static_cast<int>(std::min<size_t>(batches_that_fit(), params().prefetch_depth));
}

size_t Executor::batches_that_fit() const {
  if (params().memory_limit <= 0) return std::numeric_limits<size_t>::max();
  const size_t bytes = iteration_bytes_.with_slot;
  return bytes == 0 ? 1 : std::max<size_t>(1, params().memory_limit / bytes);
}

int Executor::num_scheduled() const {
  const std::lock_guard lock(mutex_);
  return batches_scheduled_;
}

// An iteration may end, and come back here, before `start` returns; hence the lock is let go.
void Executor::start_pending(std::unique_lock<std::mutex>& lock) {
  give_out_gpu_slots();
  while (can_start()) {
    IterationInputs next = next_inputs();
    const auto self = shared_from_this();
    std::function<void()> left_gpu;
    if (extra_iterations() > 0)
      left_gpu = [self, number = next.number] { self->note_left_gpu(number); };
    lock.unlock();
    scheduler_->start(
        std::move(next),
        [self](int64_t number, IterationResult result) {
          self->store_result(number, std::move(result));
        },
        std::move(left_gpu));
    lock.lock();
  }
}

bool Executor::can_start() const {
  // Each running iteration has its own working memory, however many the user asks for at once.
  if (pending_.empty() || running_ > params().prefetch_depth + extra_iterations()) return false;
  if (results_.size() >= batches_that_fit()) return false;
  // What nobody has asked for yet leaves each input a batch, so it changes no trace "depleted".
  const bool is_ahead = results_.size() >= iterations_asked_for();
  return std::all_of(inputs_.begin(), inputs_.end(), [&](const auto& entry) {
    const InputQueue& input = entry.second;
    return !input.description().is_used || (is_ahead ? input.has_spare() : input.has_batch());
  });
}

IterationInputs Executor::next_inputs() {
  Request request = std::move(pending_.front());
  pending_.pop_front();
  IterationInputs next{started_, params().max_batch_size, samples_started_};
  take_fed_batches(next);
  if (request.keys.empty()) {
    next.replacement = replacement_;
    samples_started_ += next.size;
  } else {
    if (is_fed() && next.size != std::ssize(request.keys)) {
      next.error = Error(ErrorKind::kValue, "a request needs a key for each sample that is fed");
    }
    next.size = static_cast<int>(request.keys.size());
    next.keys = std::move(request.keys);
    next.replacement = request.replacement;
  }
  next.chosen = readers_.choose(next.size, request);
  results_.emplace_back();
  running_++, started_++;
  return next;
}

// The inputs decide the batch size, where there are any.
void Executor::take_fed_batches(IterationInputs& next) {
  std::string_view first;
  for (auto& [name, input] : inputs_) {
    if (!input.description().is_used) {
      next.traces.push_back({name, "depleted", "true"});  // servers ask each input that they feed
      continue;
    }
    const int size = take_batch(input, next);
    if (first.empty()) {
      first = name;
      next.size = size;
    } else if (size != next.size && !next.error) {
      next.error = blame(
          input.node().spec,
          {ErrorKind::kFailure,
           fmt::format("the inputs of one iteration must have one batch size, but \"{}\" has {} "
                       "samples and \"{}\" has {}",
                       first, next.size, name, size)});
    }
  }
}

void Executor::note_left_gpu(int64_t number) {
  const std::lock_guard lock(mutex_);
  newest_off_gpu_ = std::max(newest_off_gpu_, number);
  give_out_gpu_slots();
}

void Executor::store_result(int64_t number, IterationResult result) {
  std::unique_lock lock(mutex_);
  const auto follow = [](size_t& recent, size_t now) {
    recent = std::max(now, recent - recent / 8);
  };
  follow(iteration_bytes_.with_slot, result.bytes + 1);
  follow(iteration_bytes_.waiting, result.bytes_before_gpu);
  results_[results_.size() - (started_ - number)] = std::move(result);
  running_--;
  changed_.notify_all();
  start_pending(lock);
}

void Executor::refuse_if_starved() {
  if (batches_scheduled_ == 0) fail(ErrorKind::kOutOfRange, "no iteration is scheduled");
  if (!results_.empty()) return;
  for (const auto& [name, input] : inputs_) {
    if (!input.description().is_used || input.has_batch() || input.is_blocking()) continue;
    batches_scheduled_--;
    pending_.pop_front();
    throw blame(input.node().spec,
                {ErrorKind::kOutOfRange, fmt::format("no data was fed to input \"{}\"", name)});
  }
}

std::optional<Outputs> Executor::pop(std::chrono::nanoseconds timeout) {
  const auto deadline = std::chrono::steady_clock::now() + std::min(timeout, kLongestWait);
  const auto has_result = [&] {
    refuse_if_starved();
    return !results_.empty() && results_.front().has_value();
  };

  std::unique_lock lock(mutex_);
  if (!prefetch_ && may_look_ahead())
    prefetch_.emplace(scheduler_->has_engine_threads());  // a server shows only when it is asked
  if (prefetch_ && iteration_bytes_.with_slot > 0) {
    const bool starved = scheduler_->has_idled() && !has_result();
    prefetch_->note_pop(starved, params().prefetch_depth, iteration_bytes_);
  }
  std::optional<OutputQueue::Delivery> delivery;
  while (!delivery) {
    const auto look_again = std::chrono::steady_clock::now() + patience_with_inputs_;
    if (!changed_.wait_until(lock, std::min(deadline, look_again), has_result)) {
      start_pending(lock);
      if (deadline <= look_again) return std::nullopt;
      continue;
    }
    if (output_queue_.absorb(*results_.front())) results_.pop_front();
    delivery = output_queue_.deliver();
    if (delivery) hand_over(*delivery);
    top_up();
    start_pending(lock);
  }
  lock.unlock();
  changed_.notify_all();  // another thread's pop may now have nothing to wait for

  if (const auto* error = std::get_if<Error>(&delivery->outcome)) throw *error;
  auto& outputs = std::get<Outputs>(delivery->outcome);
  if (delivery->is_scattered) pack(outputs, scheduler_->context().memory);
  return std::move(outputs);
}

void Executor::hand_over(const OutputQueue::Delivery& delivery) {
  batches_scheduled_--;
  if (!checkpointer_) return;
  for (const Progress& progress : delivery.progress) checkpointer_->note_popped(progress);
  checkpointer_->set_offset(output_queue_.offset());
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
  readers_ = Readers(graph(), checkpoint.samples);
  output_queue_.set_offset(checkpoint.offset);
}

void Executor::shut_down() {
  scheduler_->cancel();
  std::unique_lock lock(mutex_);
  batches_scheduled_ = 0;
  pending_.clear();
  const auto is_idle = [&] { return running_ == 0; };
  while (!changed_.wait_for(lock, kPatienceWithReads, is_idle) && !scheduler_->is_reading()) {
  }
  const bool can_join = is_idle();
  lock.unlock();
  scheduler_->stop_threads(can_join);
}

}  // namespace headrace
