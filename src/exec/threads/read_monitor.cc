#include "exec/threads/read_monitor.h"

#include <algorithm>
#include <chrono>

#include "core/os.h"

namespace headrace {
namespace {

using Clock = std::chrono::steady_clock;

// Handing a read to another thread costs a good part of this.
constexpr std::chrono::microseconds kWorthHandingOver{100};

}  // namespace

void ReadMonitor::run(const std::function<void()>& read, bool measure) {
  const long blocked_before = measure ? os::times_blocked() : 0;
  const auto start = measure ? Clock::now() : Clock::time_point();
  in_progress_++;
  read();
  in_progress_--;
  if (!measure) return;

  // A busy machine only preempts a read, and so is not taken for a slow disk.
  const bool waited =
      Clock::now() - start > kWorthHandingOver && os::times_blocked() > blocked_before;
  // Updates may race and be lost, which an estimate can bear.
  const int score = score_.load(std::memory_order_relaxed);
  const int updated = std::clamp(score + (waited ? kPenalty : -1), 0, kCeiling);
  if (updated != score) score_.store(updated, std::memory_order_relaxed);
}

}  // namespace headrace
