// Carries iterations through the stages, several at a time.
#pragma once

#include <atomic>
#include <functional>
#include <limits>
#include <map>
#include <memory>
#include <mutex>
#include <vector>

#include "exec/iteration.h"
#include "exec/threads/fetcher.h"
#include "exec/threads/read_monitor.h"
#include "exec/threads/waiter_pool.h"

namespace headrace {

// For schedulers that are too many to have threads of their own.
struct SharedThreads {
  explicit SharedThreads(int count) : workers(count), gpu_waiters("headrace-gpu", count) {}

  WorkerPool workers;
  WaiterPool gpu_waiters;
};

// No thread belongs to an iteration: whichever ends one stage starts the next. Queued work keeps
// the scheduler alive, so a thread that returns from a stalled read still finds it.
class Scheduler : public std::enable_shared_from_this<Scheduler> {
 public:
  using Done = std::function<void(int64_t number, IterationResult result)>;

  // `shared` workers must be as many as the definition asks for.
  Scheduler(PipelineDef def, int num_captured,
            const std::shared_ptr<SharedThreads>& shared = nullptr);

  ExecutionContext& context() { return context_; }

  // If a stage is ordered, iterations must be numbered from 0 without gaps. `done` is called once,
  // on any thread, perhaps before this returns. `left_gpu` comes before it, if the GPU did all its
  // work.
  void start(IterationInputs next, Done done, std::function<void()> left_gpu = {});

  // Iterations from `number` on send their data, but wait before they launch anything on the GPU.
  // At first none does. Not for a pipeline with ordered stages.
  void hold_back_from(int64_t number);

  // Iterations in flight skip the work that they have left, and end with an error.
  void cancel();

  // Whether a thread that matters has run out of work since this was last asked.
  bool has_idled();

  bool has_engine_threads() const { return engine_threads_ != nullptr; }
  bool is_reading() const { return reads_.is_reading(); }

  void stop_threads(bool wait);

 private:
  static constexpr int64_t kNever = std::numeric_limits<int64_t>::max();

  struct IterationState;
  using StatePtr = std::shared_ptr<IterationState>;

  // Lets iterations into an ordered stage one by one, without holding up a thread.
  struct OrderedGate {
    std::mutex mutex;
    int64_t next = 0;
    std::map<int64_t, StatePtr> waiting;
  };

  struct GpuSlots {
    std::mutex mutex;
    std::atomic<int64_t> first_held = kNever;
    std::map<int64_t, StatePtr> waiting;
  };

  void advance(const StatePtr& state);
  bool take_turn(const StatePtr& state);
  bool take_gpu_slot(const StatePtr& state);
  void open_gate(size_t stage);
  void leave_stage(const StatePtr& state);
  bool run_stage(const StatePtr& state);
  void resume(const StatePtr& state);

  void run_here(IterationState& state);
  void read_sample(const StatePtr& state, int sample);
  void run_sample(const StatePtr& state, int sample);
  void end_sample(const StatePtr& state);
  void await_gpu(const StatePtr& state);
  void leave_gpu(IterationState& state);
  void end_load(const StatePtr& state);
  void share_with_engines(const StatePtr& state, std::vector<int> samples,
                          void (Scheduler::*work)(const StatePtr&, int));
  void on_worker(const StatePtr& state, std::function<void()> work);

  const Stage& stage_of(const IterationState& state) const;

  ExecutionContext context_;
  std::vector<OrderedGate> ordered_gates_;  // for each stage
  std::vector<size_t> sleeping_stages_;
  GpuSlots gpu_slots_;
  ReadMonitor reads_;
  Fetcher fetcher_;
  WaiterPool read_threads_, remote_read_threads_, own_gpu_waiters_, sleepers_;
  WaiterPool& gpu_waiters_;                     // shared ones live as long as the context's workers
  std::unique_ptr<WorkerPool> engine_threads_;  // null unless an operator wants them
  std::vector<const Stage::Action*> engine_users_;  // for each stage, or null
  std::atomic<bool> is_cancelled_ = false;
};

}  // namespace headrace
