// Measures one iteration, and only watches it. What is too cheap to time every time is timed now
// and then, and weighted.
#pragma once

#include <cstdint>
#include <utility>
#include <vector>

#include "core/gpu_profiling.h"
#include "exec/profiling/profiler.h"
#include "graph/stages.h"
#include "op/workspace.h"

namespace headrace {

// Calls for different samples may overlap. The others belong to whoever holds the iteration.
class IterationProfile {
 public:
  using Action = Stage::Action;

  // Adds the time until the end of its scope to a counter, and shows it in traces and in Nsight.
  class Stopwatch {
   public:
    Stopwatch(IterationProfile& profile, const char* name, int64_t& counter, int weight,
              int sample = -1)
        : profile_(profile), name_(name), counter_(counter), weight_(weight), sample_(sample) {
      gpu::push_range(name);
      if (weight > 0) start_ = monotonic_ns();
    }
    ~Stopwatch() {
      if (weight_ > 0) stop();
      gpu::pop_range();
    }
    Stopwatch(const Stopwatch&) = delete;
    Stopwatch& operator=(const Stopwatch&) = delete;

   private:
    void stop() noexcept;

    IterationProfile& profile_;
    const char* name_;
    int64_t& counter_;
    int weight_, sample_;
    int64_t start_ = 0;
  };

  IterationProfile(Profiler& profiler, Workspace& workspace, int64_t number, int size);

  // Work on one sample.
  Stopwatch time_sample(const Action& action, int sample, bool on_worker = true) {
    TaskCounters& task = counters_.tasks[action.number];
    return {*this, profiler_.task_name(action.number),
            on_worker ? task.sample_time : task.read_time, weight_of(sample), sample};
  }
  void measure_outputs(const Action& action, int sample) {
    if (weight_of(sample) > 0) measure_sample(action, sample);
  }
  void count(const codecs::Fallbacks& fallbacks);

  // Work on the whole batch.
  Stopwatch time_batch(const Action& action);
  Stopwatch time_outputs();
  void measure_edge(int edge);

  // From the operator that is being timed: for this long it only waited for another one.
  void note_queueing(int64_t duration);

  // A stage begins when the one before it ends, and waits until its first work starts.
  void start_work();
  void end_stage();

  // The steps of a GPU stage, in their order and with its GPU current. Marks are timestamps in the
  // stream: around a copy that is sent ahead, and between the operators' launches.
  void mark_before_sending();
  void mark_after_sending();
  void mark_gpu(const Action* after);
  Stopwatch time_launch();
  void mark_pause();      // between two flushes, where the GPU may wait for the host
  void read_gpu_times();  // only if all went well
  void leave_gpu();

  // Hands all to the profiler.
  void close(const MemoryUse& memory);

 private:
  struct Mark {
    gpu::Timestamp time;
    const char* name;  // of the work before it
    int64_t* counter;
  };

  int weight_of(int sample) const {
    return stride_ > 0 && ((sample + number_) & (stride_ - 1)) == 0 ? stride_ : 0;
  }
  bool is_on() const { return stride_ > 0; }
  int64_t now() const { return is_on() ? monotonic_ns() : 0; }
  void measure_sample(const Action& action, int sample);
  void queue_mark(const char* name, int64_t* counter);
  int64_t read_marks(const std::vector<Mark>& marks, int64_t start);

  Profiler& profiler_;
  Workspace& workspace_;
  const int64_t number_;
  const int size_;
  int stride_ = 0, batch_weight_ = 0;  // zero where nothing is measured
  Counters counters_;

  size_t stage_ = 0;
  int task_ = 0;  // the last to start on the whole batch
  int64_t stage_start_ = 0, send_start_ = 0, launch_start_ = 0;
  bool has_started_work_ = false, is_on_gpu_ = false;
  std::vector<Mark> marks_ahead_, marks_;
};

}  // namespace headrace
