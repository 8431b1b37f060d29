#include "exec/runner.h"

#include <algorithm>
#include <span>
#include <utility>

#include "exec/actions.h"
#include "exec/lookahead.h"

namespace headrace {
namespace {

// Enough reads in flight for an SSD's queue, or for a network file system's latency.
constexpr int kMaxReaders = 64;

constexpr int kMeasureOneReadIn = 4;

}  // namespace

struct Runner::Flight {
  std::shared_ptr<Runner> runner;
  Iteration iteration;
  Done done;
  std::function<void()> left_gpu;
  size_t stage = 0;
  std::atomic<int> samples_left = 0;
};

Runner::Runner(PipelineDef def, const std::shared_ptr<SharedThreads>& shared)
    : engine_(std::move(def),
              shared ? std::shared_ptr<WorkerPool>(shared, &shared->workers) : nullptr),
      turnstiles_(engine_.schedule.stages.size()),
      readers_("headrace-read", kMaxReaders),
      own_gpu_waiters_("headrace-gpu",
                       engine_.graph.params.prefetch_depth + Lookahead::kMostInFlight),
      sleepers_("headrace-sleep", static_cast<int>(turnstiles_.size())),
      gpu_waiters_(shared ? shared->gpu_waiters : own_gpu_waiters_) {}

const Stage& Runner::stage_of(const Flight& flight) const {
  return engine_.schedule.stages[flight.stage];
}

void Runner::start(Ticket ticket, Done done, std::function<void()> left_gpu) {
  advance(FlightPtr(new Flight{shared_from_this(), Iteration(engine_, std::move(ticket)),
                               std::move(done), std::move(left_gpu)}));
}

// Runs stages until one of them goes on elsewhere; that one resumes the flight when it ends.
void Runner::advance(const FlightPtr& flight) {
  Iteration& iteration = flight->iteration;
  while (flight->stage < turnstiles_.size()) {
    if (is_cancelled_) iteration.fail_batch({ErrorKind::kFailure, "the pipeline was destroyed"});
    if (!take_turn(flight) || !pass_gate(flight)) return;
    if (!iteration.has_failed() && !run_stage(flight)) return;
    leave_stage(flight);
  }
  flight->done(iteration.number(), iteration.finish());
}

void Runner::resume(const FlightPtr& flight) {
  leave_stage(flight);
  advance(flight);
}

// A failed iteration takes its turn too, or those after it would wait for ever.
bool Runner::take_turn(const FlightPtr& flight) {
  if (!stage_of(*flight).is_ordered) return true;
  Turnstile& turnstile = turnstiles_[flight->stage];
  const std::lock_guard lock(turnstile.mutex);
  if (turnstile.next == flight->iteration.number()) return true;
  turnstile.waiting.emplace(flight->iteration.number(), flight);
  return false;
}

bool Runner::pass_gate(const FlightPtr& flight) {
  Iteration& iteration = flight->iteration;
  if (stage_of(*flight).kind != Stage::kGpu || iteration.number() < gate_.first_held) return true;
  if (!iteration.has_failed()) send_ahead(iteration);
  const std::lock_guard lock(gate_.mutex);
  if (iteration.number() < gate_.first_held) return true;
  gate_.waiting.emplace(iteration.number(), flight);
  return false;
}

void Runner::hold_back_from(int64_t number) {
  std::unique_lock lock(gate_.mutex);
  gate_.first_held = is_cancelled_ ? kNever : number;
  while (!gate_.waiting.empty() && gate_.waiting.begin()->first < gate_.first_held) {
    const FlightPtr flight = std::move(gate_.waiting.extract(gate_.waiting.begin()).mapped());
    lock.unlock();
    on_worker(flight, [this, flight] { advance(flight); });
    lock.lock();
  }
}

void Runner::leave_stage(const FlightPtr& flight) {
  const Stage& stage = stage_of(*flight);
  Iteration& iteration = flight->iteration;
  if (!iteration.has_failed()) {
    for (int i = 0; i < iteration.size(); i++) iteration.release(i, stage.release);
  }
  if (stage.is_ordered) {
    Turnstile& turnstile = turnstiles_[flight->stage];
    std::unique_lock lock(turnstile.mutex);
    const auto follower = turnstile.waiting.extract(++turnstile.next);
    lock.unlock();
    if (follower) on_worker(follower.mapped(), [this, next = follower.mapped()] { advance(next); });
  }
  iteration.timesheet().end_stage();
  flight->stage++;
}

// Returns whether the stage has ended already.
bool Runner::run_stage(const FlightPtr& flight) {
  const Stage& stage = stage_of(*flight);
  Iteration& iteration = flight->iteration;
  if (stage.kind == Stage::kSamples) {
    flight->samples_left = iteration.size();
    engine_.workers.submit(iteration.number(), iteration.size(),
                           [this, flight](int sample, int) { start_sample(flight, sample); });
    return false;
  }
  if (stage.is_ordered && stage.actions.front().batch->sleeps()) {
    sleepers_.submit([this, flight, &stage] {
      run_batch(flight->iteration, stage);
      stage.kind == Stage::kGpu ? await_gpu(flight) : resume(flight);
    });
    return false;
  }
  if (!engine_.workers.is_worker()) {
    on_worker(flight, [this, flight] { advance(flight); });
    return false;
  }
  run_batch(iteration, stage);
  if (stage.kind == Stage::kHost) return true;
  gpu_waiters_.submit([this, flight] { await_gpu(flight); });
  return false;
}

void Runner::start_sample(const FlightPtr& flight, int sample) {
  const Stage& stage = stage_of(*flight);
  if (sample == 0) flight->iteration.timesheet().start_work();
  if (stage.actions.front().source == nullptr) return end_sample(flight, sample);

  const auto load = [this, &stage, &iteration = flight->iteration, sample](bool on_worker) {
    if (is_cancelled_) return;
    reads_.run([&] { load_sample(iteration, stage, sample, on_worker); },
               sample % kMeasureOneReadIn == 0);
  };
  if (!reads_.reads_block()) {
    load(true);
    return end_sample(flight, sample);
  }
  readers_.submit([this, flight, sample, load] {
    engine_.meter->storage.enter();
    load(false);
    engine_.meter->storage.leave();
    Pool::for_this_thread().end_round();
    on_worker(flight, [this, flight, sample] { end_sample(flight, sample); });
  });
}

void Runner::end_sample(const FlightPtr& flight, int sample) {
  if (!is_cancelled_) process_sample(flight->iteration, stage_of(*flight), sample);
  if (--flight->samples_left == 0) resume(flight);
}

// Waits even after a failure: the lane's memory must not be reused while kernels run.
void Runner::await_gpu(const FlightPtr& flight) {
  Iteration& iteration = flight->iteration;
  try {
    const gpu::DeviceScope scope(iteration.gpu().device_id());
    iteration.timesheet().wait_for_gpu();
  } catch (...) {
    iteration.fail_batch(Error::from(std::current_exception()));
  }
  if (iteration.has_failed()) return resume(flight);
  if (!gpu_gave_up(iteration, stage_of(*flight))) {
    leave_gpu(*flight);
    return resume(flight);
  }
  on_worker(flight, [this, flight] {
    prepare_again(flight->iteration, stage_of(*flight));
    advance(flight);
  });
}

// Clearing up takes the host half a millisecond, in which the GPU can start on another iteration.
void Runner::leave_gpu(Flight& flight) {
  const auto later = std::span(engine_.schedule.stages).subspan(flight.stage + 1);
  if (std::ranges::count(later, Stage::kGpu, &Stage::kind) > 0) return;
  flight.iteration.return_scratch();
  if (flight.left_gpu) flight.left_gpu();
}

void Runner::on_worker(const FlightPtr& flight, std::function<void()> work) {
  engine_.workers.submit(flight->iteration.number(), 1,
                         [work = std::move(work)](int, int) { work(); });
}

void Runner::cancel() {
  is_cancelled_ = true;
  hold_back_from(kNever);
  for (const Task& task : engine_.graph.tasks) {
    if (auto* op = task.as<BatchOperator>()) op->cancel();
  }
}

void Runner::stop_threads(bool wait) {
  sleepers_.stop(wait);
  readers_.stop(wait);
  gpu_waiters_.stop(wait);
  engine_.workers.stop(wait);
}

}  // namespace headrace
