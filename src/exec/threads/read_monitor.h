// Tells reads from the page cache, which workers do best themselves, from reads that block.
#pragma once

#include <atomic>
#include <functional>

namespace headrace {

class ReadMonitor {
 public:
  // Whether about one read in ten, or more, has lately had to wait.
  bool reads_block() const { return score_.load(std::memory_order_relaxed) >= kThreshold; }

  // `read` must not throw. Measuring costs two system calls, so callers measure only some reads.
  void run(const std::function<void()>& read, bool measure);

  bool is_reading() const { return in_progress_ > 0; }

 private:
  static constexpr int kPenalty = 8, kThreshold = 2 * kPenalty, kCeiling = 8 * kPenalty;

  std::atomic<int> score_ = 0, in_progress_ = 0;
};

}  // namespace headrace
