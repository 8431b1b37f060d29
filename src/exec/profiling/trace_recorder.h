// Who did what and when, for a trace.
#pragma once

#include <atomic>
#include <chrono>
#include <cstdint>
#include <map>
#include <mutex>
#include <string>
#include <vector>

namespace headrace {

// The clock of Python's time.monotonic_ns.
inline int64_t monotonic_ns() {
  return std::chrono::nanoseconds(std::chrono::steady_clock::now().time_since_epoch()).count();
}

// Safe on any thread.
class TraceRecorder {
 public:
  struct Span {
    const char* name;  // lives as long as the profiler
    int64_t start, duration;
    int64_t batch;
    int sample = -1;  // or none
    int track = 0;
  };

  struct Recording {
    std::vector<Span> spans;
    std::vector<std::string> tracks;  // the names of threads and streams
    int64_t dropped = 0;              // spans that came when it was full
  };

  bool is_recording() const { return is_recording_.load(std::memory_order_relaxed); }

  // Throws if it is recording already.
  void start();
  Recording stop();

  // Puts a span on the track of a GPU stream or, without one, of this thread.
  void add(Span span, const void* stream = nullptr) noexcept;

 private:
  std::atomic<bool> is_recording_ = false;
  std::mutex mutex_;
  Recording recording_;
  std::map<const void*, int> tracks_;
};

}  // namespace headrace
