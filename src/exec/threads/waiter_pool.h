// Threads for work that mostly sleeps: slow reads, and waiting for the GPU. They start on demand.
#pragma once

#include <functional>
#include <memory>

namespace headrace {

class WaiterPool {
 public:
  WaiterPool(const char* thread_name, int max_threads);
  ~WaiterPool() { stop(false); }

  // `work` must not throw. If no thread can be started, it runs on the caller's.
  void submit(std::function<void()> work);

  // Threads end when the queue is empty, and later work is dropped.
  void stop(bool wait);

 private:
  struct State;

  std::shared_ptr<State> state_;  // shared with the threads, which may outlive the pool
};

}  // namespace headrace
