// A pipeline's measurements. It refers to nothing else, so it can be read once that is gone.
#pragma once

#include <atomic>
#include <mutex>
#include <string>
#include <vector>

#include "exec/profiling/counters.h"
#include "exec/profiling/trace_recorder.h"
#include "io/fs/read_group.h"

namespace headrace {

struct Graph;

// For how long at least one of some overlapping activities was under way.
class Occupancy {
 public:
  void enter();
  void leave();
  int64_t total() const;
  void reset();

 private:
  mutable std::mutex mutex_;
  int count_ = 0;
  int64_t since_ = 0, total_ = 0;
};

// Safe on any thread.
class Profiler {
 public:
  enum class Detail {
    kNone,     // only for finding out what measuring costs
    kSampled,  // as many samples and batches as are cheap to measure; the rest is estimated
    kFull,
  };

  Profiler(const Graph& graph, size_t num_stages);

  // For the iterations that start from now on. A trace that records implies kFull.
  void set_detail(Detail detail) { detail_ = detail; }
  Detail detail() const { return trace.is_recording() ? Detail::kFull : detail_.load(); }

  // Of the iterations that have ended. The first one pays for warming up, so its times count only
  // while there is no other.
  Counters total() const;

  // Starts the sums again. The largest sizes stay.
  void reset();

  // The rest serves the iterations.

  const Counters& blank() const { return blank_; }
  const char* task_name(int task) const { return task_names_[task].c_str(); }

  // One sample in this many is worth timing. A power of two.
  int sample_stride() const { return sample_stride_; }

  void add(int64_t iteration, const Counters& counters);

  TraceRecorder trace;
  Occupancy storage, gpu;
  io::NetworkCounters network;  // with the first iteration

 private:
  const Counters blank_;
  std::vector<std::string> task_names_;
  std::atomic<Detail> detail_ = Detail::kSampled;
  std::atomic<int> sample_stride_ = 1;

  mutable std::mutex mutex_;
  Counters first_, later_;
};

}  // namespace headrace
