// Shows on stderr how far a long piece of work is.
#pragma once

#include <chrono>
#include <cstddef>
#include <mutex>

namespace headrace {

// Silent for work that ends within a moment. A log gets a line now and then, and a terminal a bar.
class ProgressBar {
 public:
  ProgressBar(const char* title, size_t total);
  ~ProgressBar();
  ProgressBar(const ProgressBar&) = delete;
  ProgressBar& operator=(const ProgressBar&) = delete;

  // Safe on any thread.
  void advance();

 private:
  using Clock = std::chrono::steady_clock;

  const char* title_;
  const size_t total_;
  const bool is_terminal_;
  const Clock::time_point start_ = Clock::now();

  std::mutex mutex_;
  size_t done_ = 0;
  Clock::time_point next_line_;
  bool is_shown_ = false;
};

}  // namespace headrace
