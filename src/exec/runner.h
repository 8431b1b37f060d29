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
#include "exec/read_monitor.h"
#include "exec/waiter_pool.h"

namespace headrace {

// For runners that are too many to have threads of their own.
struct SharedThreads {
  explicit SharedThreads(int count) : workers(count), gpu_waiters("headrace-gpu", count) {}

  WorkerPool workers;
  WaiterPool gpu_waiters;
};

// No thread belongs to an iteration: whichever ends one stage starts the next. Queued work keeps
// the runner alive, so a thread that returns from a stalled read still finds it.
class Runner : public std::enable_shared_from_this<Runner> {
 public:
  using Done = std::function<void(int64_t number, Result result)>;

  // `shared` workers must be as many as the definition asks for.
  explicit Runner(PipelineDef def, const std::shared_ptr<SharedThreads>& shared = nullptr);

  Engine& engine() { return engine_; }

  // If a stage is ordered, tickets must be numbered from 0 without gaps. `done` is called once, on
  // any thread, perhaps before this returns. `left_gpu` comes before it, if the GPU did all its
  // work.
  void start(Ticket ticket, Done done, std::function<void()> left_gpu = {});

  // Iterations from `number` on send their data, but wait before they launch anything on the GPU.
  // At first none does. Not for a pipeline with ordered stages.
  void hold_back_from(int64_t number);

  // Iterations in flight skip the work that they have left, and end with an error.
  void cancel();

  bool is_reading() const { return reads_.is_reading(); }

  void stop_threads(bool wait);

 private:
  static constexpr int64_t kNever = std::numeric_limits<int64_t>::max();

  struct Flight;
  using FlightPtr = std::shared_ptr<Flight>;

  // Lets iterations into an ordered stage one by one, without holding up a thread.
  struct Turnstile {
    std::mutex mutex;
    int64_t next = 0;
    std::map<int64_t, FlightPtr> waiting;
  };

  struct Gate {
    std::mutex mutex;
    std::atomic<int64_t> first_held = kNever;
    std::map<int64_t, FlightPtr> waiting;
  };

  void advance(const FlightPtr& flight);
  bool take_turn(const FlightPtr& flight);
  bool pass_gate(const FlightPtr& flight);
  void leave_stage(const FlightPtr& flight);
  bool run_stage(const FlightPtr& flight);
  void resume(const FlightPtr& flight);

  void start_sample(const FlightPtr& flight, int sample);
  void end_sample(const FlightPtr& flight, int sample);
  void await_gpu(const FlightPtr& flight);
  void leave_gpu(Flight& flight);
  void on_worker(const FlightPtr& flight, std::function<void()> work);

  const Stage& stage_of(const Flight& flight) const;

  Engine engine_;
  std::vector<Turnstile> turnstiles_;  // for each stage
  Gate gate_;
  ReadMonitor reads_;
  WaiterPool readers_, own_gpu_waiters_, sleepers_;
  WaiterPool& gpu_waiters_;  // shared ones live as long as the engine's workers
  std::atomic<bool> is_cancelled_ = false;
};

}  // namespace headrace
