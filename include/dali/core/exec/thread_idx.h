// Tells a pool's task which thread it is on.
#pragma once

#include <utility>

#include "dali/glue/config.h"

namespace dali {
inline namespace HEADRACE_HEADERS {
namespace glue {

inline thread_local int thread_index = -1;

class ThreadIndexScope {
 public:
  explicit ThreadIndexScope(int index) : previous_(std::exchange(thread_index, index)) {}
  ~ThreadIndexScope() { thread_index = previous_; }
  ThreadIndexScope(const ThreadIndexScope&) = delete;
  ThreadIndexScope& operator=(const ThreadIndexScope&) = delete;

 private:
  int previous_;
};

}  // namespace glue

struct ThisThreadIdx {
  // Below the pool's NumThreads(), or -1 outside a task.
  static int this_thread_idx() { return glue::thread_index; }
};

}  // namespace HEADRACE_HEADERS
}  // namespace dali
