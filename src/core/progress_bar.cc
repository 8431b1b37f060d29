#include "core/progress_bar.h"

#include <fmt/core.h>
#include <unistd.h>

#include <cstdio>
#include <string>

namespace headrace {

using namespace std::chrono_literals;

ProgressBar::ProgressBar(const char* title, size_t total)
    : title_(title),
      total_(total),
      is_terminal_(isatty(STDERR_FILENO) != 0),
      next_line_(start_ + (is_terminal_ ? 500ms : 5s)) {}

ProgressBar::~ProgressBar() {
  if (is_shown_ && is_terminal_) std::fputs("\r\x1B[K", stderr);
}

void ProgressBar::advance() {
  constexpr size_t kWidth = 24;
  const std::lock_guard lock(mutex_);
  const Clock::time_point now = Clock::now();
  if (++done_ == total_ || now < next_line_) return;
  next_line_ = now + (is_terminal_ ? 100ms : 30s);
  is_shown_ = true;
  const double spent = std::chrono::duration<double>(now - start_).count();
  const std::string line =
      fmt::format("{} [{:<{}}] {} of {}, {:.0f} s left", title_,
                  std::string(kWidth * done_ / total_, '#'), kWidth, done_, total_,
                  spent / static_cast<double>(done_) * static_cast<double>(total_ - done_));
  std::fputs((is_terminal_ ? "\r" + line + "\x1B[K" : line + "\n").c_str(), stderr);
}

}  // namespace headrace
