#include "exec/scheduler.h"

#include <algorithm>
#include <deque>
#include <numeric>
#include <span>
#include <utility>

#include "exec/prefetch_controller.h"
#include "exec/stage_runner.h"
#include "io/fs/file_system.h"
#include "io/fs/read_group.h"

namespace headrace {
namespace {

// Enough reads in flight for an SSD's queue, or for a network file system's latency.
constexpr int kMaxReadThreads = 64;

// A server answers far later. Each request takes three descriptors.
int max_remote_reads() {
  return static_cast<int>(std::clamp<size_t>(io::open_file_limit() / 8, 1, 256));
}

constexpr int kMeasureOneReadIn = 4;

bool stage_sleeps(const Stage& stage) {
  return stage.is_ordered && stage.actions.front().batch->sleeps();
}

const Stage::Action* engine_user_in(const Stage& stage) {
  for (const Stage::Action& action : stage.actions) {
    if (action.mixed != nullptr && action.mixed->engine_threads() > 0) return &action;
  }
  return nullptr;
}

}  // namespace

struct Scheduler::IterationState {
  std::shared_ptr<Scheduler> scheduler;
  Iteration iteration;
  Done done;
  std::function<void()> left_gpu;
  io::ReadGroup reads;
  size_t stage = 0;
  std::atomic<int> samples_left = 0, loads_left = 0;
};

Scheduler::Scheduler(PipelineDef def, int num_captured,
                     const std::shared_ptr<SharedThreads>& shared)
    : context_(std::move(def), num_captured,
               shared ? std::shared_ptr<WorkerPool>(shared, &shared->workers) : nullptr),
      ordered_gates_(context_.stage_plan.stages.size()),
      fetcher_({context_.profiler, &context_.profiler->network}),
      read_threads_("headrace-read", kMaxReadThreads),
      remote_read_threads_("headrace-read", max_remote_reads()),
      own_gpu_waiters_("headrace-gpu",
                       context_.graph.params.prefetch_depth + PrefetchController::kMostInFlight),
      sleepers_("headrace-sleep", static_cast<int>(ordered_gates_.size())),
      gpu_waiters_(shared ? shared->gpu_waiters : own_gpu_waiters_) {
  const std::vector<Stage>& stages = context_.stage_plan.stages;
  for (size_t i = 0; i < stages.size(); i++) {
    if (stage_sleeps(stages[i])) sleeping_stages_.push_back(i);
    const Stage::Action* user = engine_users_.emplace_back(engine_user_in(stages[i]));
    if (user != nullptr && !engine_threads_) {
      engine_threads_ =
          std::make_unique<WorkerPool>(user->mixed->engine_threads(), ThreadRole::kWaits);
    }
  }
}

const Stage& Scheduler::stage_of(const IterationState& state) const {
  return context_.stage_plan.stages[state.stage];
}

void Scheduler::start(IterationInputs next, Done done, std::function<void()> left_gpu) {
  fetcher_.submit(std::move(next.chosen.claims.fetches));
  advance(StatePtr(new IterationState{shared_from_this(), Iteration(context_, std::move(next)),
                                      std::move(done), std::move(left_gpu),
                                      io::ReadGroup(is_cancelled_, &context_.profiler->network)}));
}

// Runs stages until one of them goes on elsewhere; that one resumes the iteration when it ends.
void Scheduler::advance(const StatePtr& state) {
  Iteration& iteration = state->iteration;
  while (true) {
    // After the last stage too, since that may have passed over samples.
    if (is_cancelled_) iteration.fail_batch({ErrorKind::kFailure, "the pipeline was destroyed"});
    if (state->stage == ordered_gates_.size()) break;
    if (!take_turn(state) || !take_gpu_slot(state)) return;
    if (!iteration.has_failed() && !run_stage(state)) return;
    leave_stage(state);
  }
  state->done(iteration.number(), iteration.finish());
}

void Scheduler::resume(const StatePtr& state) {
  leave_stage(state);
  advance(state);
}

// A failed iteration takes its turn too, or those after it would wait for ever.
bool Scheduler::take_turn(const StatePtr& state) {
  if (!stage_of(*state).is_ordered) return true;
  OrderedGate& gate = ordered_gates_[state->stage];
  const std::lock_guard lock(gate.mutex);
  if (gate.next == state->iteration.number()) return true;
  gate.waiting.emplace(state->iteration.number(), state);
  return false;
}

bool Scheduler::take_gpu_slot(const StatePtr& state) {
  Iteration& iteration = state->iteration;
  if (stage_of(*state).kind != Stage::kGpu || iteration.number() < gpu_slots_.first_held)
    return true;
  if (!iteration.has_failed()) send_ahead(iteration);
  const std::lock_guard lock(gpu_slots_.mutex);
  if (iteration.number() < gpu_slots_.first_held) return true;
  gpu_slots_.waiting.emplace(iteration.number(), state);
  return false;
}

void Scheduler::hold_back_from(int64_t number) {
  std::unique_lock lock(gpu_slots_.mutex);
  gpu_slots_.first_held = is_cancelled_ ? kNever : number;
  while (!gpu_slots_.waiting.empty() && gpu_slots_.waiting.begin()->first < gpu_slots_.first_held) {
    const StatePtr state =
        std::move(gpu_slots_.waiting.extract(gpu_slots_.waiting.begin()).mapped());
    lock.unlock();
    // Where clips are decoded, the workers are held up for longest.
    WorkerPool& threads = engine_threads_ ? *engine_threads_ : context_.workers;
    threads.submit(state->iteration.number(), 1, [this, state](int, int) { advance(state); });
    lock.lock();
  }
}

void Scheduler::open_gate(size_t stage) {
  OrderedGate& gate = ordered_gates_[stage];
  std::unique_lock lock(gate.mutex);
  const auto follower = gate.waiting.extract(++gate.next);
  lock.unlock();
  if (follower) on_worker(follower.mapped(), [this, next = follower.mapped()] { advance(next); });
}

void Scheduler::leave_stage(const StatePtr& state) {
  const Stage& stage = stage_of(*state);
  Iteration& iteration = state->iteration;
  if (!iteration.has_failed()) iteration.release_all(stage.release);
  // Python functions may share state, such as a generator. So an iteration passes them all before
  // the next one enters the first.
  if (stage.is_ordered && !(stage_sleeps(stage) && state->stage == sleeping_stages_.front())) {
    open_gate(state->stage);
  }
  if (stage_sleeps(stage) && state->stage == sleeping_stages_.back())
    open_gate(sleeping_stages_.front());
  iteration.profile().end_stage();
  state->stage++;
}

// Returns whether the stage has ended already.
bool Scheduler::run_stage(const StatePtr& state) {
  const Stage& stage = stage_of(*state);
  Iteration& iteration = state->iteration;
  if (iteration.runs_on_caller()) {
    run_here(*state);
    return true;
  }
  if (stage.kind == Stage::kSamples) {
    state->samples_left = iteration.size();
    if (engine_users_[state->stage] != nullptr) {
      std::vector<int> samples(state->loads_left = iteration.size());
      std::iota(samples.begin(), samples.end(), 0);
      share_with_engines(state, std::move(samples), &Scheduler::read_sample);
      return false;
    }
    context_.workers.submit(iteration.number(), iteration.size(),
                            [this, state](int sample, int) { read_sample(state, sample); });
    return false;
  }
  if (stage_sleeps(stage)) {
    sleepers_.submit([this, state, &stage] {
      run_batch(state->iteration, stage);
      stage.kind == Stage::kGpu ? await_gpu(state) : resume(state);
    });
    return false;
  }
  const bool may_launch = stage.kind == Stage::kGpu && !stage.is_ordered && engine_threads_ &&
                          engine_threads_->is_worker();
  if (!context_.workers.is_worker() && !may_launch) {
    on_worker(state, [this, state] { advance(state); });
    return false;
  }
  run_batch(iteration, stage);
  if (stage.kind == Stage::kHost) return true;
  gpu_waiters_.submit([this, state] { await_gpu(state); });
  return false;
}

void Scheduler::run_here(IterationState& state) {
  const Stage& stage = stage_of(state);
  Iteration& iteration = state.iteration;
  if (!iteration.begin_work()) return;
  if (stage.kind == Stage::kSamples) {
    iteration.profile().start_work();
    for (int i = 0; i < iteration.size(); i++) process_sample(iteration, stage, i);
    return Pool::for_this_thread().end_round();
  }
  run_batch(iteration, stage);
  while (stage.kind == Stage::kGpu) {
    wait_for_gpu(iteration);
    if (iteration.has_failed()) return;
    if (!gpu_gave_up(iteration, stage)) return leave_gpu(state);
    prepare_again(iteration, stage);
    run_batch(iteration, stage);
  }
}

void Scheduler::read_sample(const StatePtr& state, int sample) {
  const Stage& stage = stage_of(*state);
  if (sample == 0) state->iteration.profile().start_work();
  if (!state->iteration.begin_work()) return end_sample(state);
  state->iteration.prefetch(sample);
  const bool uses_engines = engine_users_[state->stage] != nullptr;
  if (!stage.actions.front().reads_storage()) return run_sample(state, sample);

  const auto load = [this, &stage, &iteration = state->iteration, &group = state->reads,
                     sample](bool on_worker) {
    if (is_cancelled_) return;
    const io::ReadGroup::Scope scope(&group);
    reads_.run([&] { load_sample(iteration, stage, sample, on_worker); },
               sample % kMeasureOneReadIn == 0);
  };
  if (!reads_.reads_block()) {
    load(true);
    return uses_engines ? end_load(state) : run_sample(state, sample);
  }
  WaiterPool& threads =
      context_.profiler->network.requests > 0 ? remote_read_threads_ : read_threads_;
  threads.submit([this, state, sample, load, uses_engines] {
    context_.profiler->storage.enter();
    load(false);
    context_.profiler->storage.leave();
    Pool::for_this_thread().end_round();
    if (uses_engines) return end_load(state);
    on_worker(state, [this, state, sample] { run_sample(state, sample); });
  });
}

// A batch waits for its slowest clip, so the engines get the largest and the workers the smallest.
void Scheduler::end_load(const StatePtr& state) {
  if (--state->loads_left > 0) return;
  const int edge = engine_users_[state->stage]->task->reads[0];
  std::vector<int> samples(state->iteration.size());
  std::iota(samples.begin(), samples.end(), 0);
  std::ranges::sort(samples, {}, [&](int sample) {
    const Tensor& clip = state->iteration.value(sample, edge);
    return clip.data != nullptr ? clip.bytes() : 0;
  });
  share_with_engines(state, std::move(samples), &Scheduler::run_sample);
}

void Scheduler::run_sample(const StatePtr& state, int sample) {
  if (!is_cancelled_) process_sample(state->iteration, stage_of(*state), sample);
  end_sample(state);
}

void Scheduler::end_sample(const StatePtr& state) {
  if (--state->samples_left == 0) resume(state);
}

// Waits even after a failure: the queue's memory must not be reused while kernels run.
void Scheduler::await_gpu(const StatePtr& state) {
  Iteration& iteration = state->iteration;
  wait_for_gpu(iteration);
  if (iteration.has_failed()) return resume(state);
  if (!gpu_gave_up(iteration, stage_of(*state))) {
    leave_gpu(*state);
    return resume(state);
  }
  on_worker(state, [this, state] {
    prepare_again(state->iteration, stage_of(*state));
    advance(state);
  });
}

// Clearing up takes the host half a millisecond, in which the GPU can start on another iteration.
void Scheduler::leave_gpu(IterationState& state) {
  const auto later = std::span(context_.stage_plan.stages).subspan(state.stage + 1);
  if (std::ranges::count(later, Stage::kGpu, &Stage::kind) > 0) return;
  state.iteration.return_scratch();
  if (state.left_gpu) state.left_gpu();
}

// Both pools are offered each sample. Workers take them from the front, and the engines' threads
// from the back. An offer that is left over must not keep the iteration alive.
void Scheduler::share_with_engines(const StatePtr& state, std::vector<int> samples,
                                   void (Scheduler::*work)(const StatePtr&, int)) {
  struct Shared {
    StatePtr state;
    std::deque<int> samples;
    std::mutex mutex;
  };
  const std::shared_ptr<Shared> shared(new Shared{state, {samples.begin(), samples.end()}});
  const auto offer = [&](bool from_back) {
    return [this, shared, work, from_back](int, int) {
      std::unique_lock lock(shared->mutex);
      if (shared->samples.empty()) return;
      const int sample = from_back ? shared->samples.back() : shared->samples.front();
      from_back ? shared->samples.pop_back() : shared->samples.pop_front();
      const StatePtr own = shared->samples.empty() ? std::move(shared->state) : shared->state;
      lock.unlock();
      (this->*work)(own, sample);
    };
  };
  const bool uses_workers = engine_users_[state->stage]->mixed->uses_workers();
  const int64_t number = state->iteration.number();
  const auto count = static_cast<int>(samples.size());
  engine_threads_->submit(number, count, offer(true));
  if (uses_workers) context_.workers.submit(number, count, offer(false));
}

bool Scheduler::has_idled() {
  const bool have_workers_idled = context_.workers.has_idled();
  return engine_threads_ ? engine_threads_->has_idled() : have_workers_idled;
}

void Scheduler::on_worker(const StatePtr& state, std::function<void()> work) {
  context_.workers.submit(state->iteration.number(), 1,
                          [work = std::move(work)](int, int) { work(); });
}

void Scheduler::cancel() {
  is_cancelled_ = true;
  fetcher_.stop();
  hold_back_from(kNever);
  for (const Task& task : context_.graph.tasks) {
    if (auto* op = task.as<BatchOperator>()) op->cancel();
  }
}

void Scheduler::stop_threads(bool wait) {
  sleepers_.stop(wait);
  read_threads_.stop(wait);
  remote_read_threads_.stop(wait);
  gpu_waiters_.stop(wait);
  if (engine_threads_) engine_threads_->stop(wait);
  context_.workers.stop(wait);
}

}  // namespace headrace
