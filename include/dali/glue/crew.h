// Threads of a plugin's own, for work that must go on while the caller does something else.
#pragma once

#include <condition_variable>
#include <exception>
#include <functional>
#include <map>
#include <mutex>
#include <thread>
#include <utility>
#include <vector>

#include "dali/core/device_guard.h"
#include "dali/core/exec/thread_idx.h"

namespace dali {
inline namespace HEADRACE_HEADERS {
namespace glue {

class AnyCrew {
 public:
  virtual ~AnyCrew() = default;
  virtual void add(std::function<void(int)> work, int64_t priority) = 0;

  // Returns the first exception since the last wait.
  virtual std::exception_ptr wait() = 0;
};

// A template, so that only the plugins that use it compile it.
template <class Work>
class Crew final : public AnyCrew {
 public:
  Crew(int num_threads, int device_id) {
    try {
      for (int thread = 0; thread < num_threads; thread++) {
        threads_.emplace_back([this, thread, device_id] { serve(thread, device_id); });
      }
    } catch (...) {
      stop();
      throw;
    }
  }
  ~Crew() override { stop(); }

  auto thread_ids() const {
    std::vector<std::thread::id> ids;
    for (const std::thread& thread : threads_) ids.push_back(thread.get_id());
    return ids;
  }

  void add(Work work, int64_t priority) override {
    const std::lock_guard lock(mutex_);
    waiting_.emplace(priority, std::move(work));
    unfinished_++;
    has_work_.notify_one();
  }

  std::exception_ptr wait() override {
    std::unique_lock lock(mutex_);
    is_idle_.wait(lock, [this] { return unfinished_ == 0; });
    return std::exchange(failure_, nullptr);
  }

 private:
  void serve(int thread, int device_id) {
    thread_index = thread;
    std::unique_lock lock(mutex_);
    while (true) {
      has_work_.wait(lock, [this] { return is_stopping_ || !waiting_.empty(); });
      if (waiting_.empty()) return;
      auto task = waiting_.extract(waiting_.begin());
      lock.unlock();
      std::exception_ptr thrown;
      try {
        const DeviceGuard gpu(device_id);
        std::exchange(task.mapped(), nullptr)(thread);
      } catch (...) {
        thrown = std::current_exception();
      }
      lock.lock();
      if (!failure_) failure_ = std::move(thrown);
      if (--unfinished_ == 0) is_idle_.notify_all();
    }
  }

  void stop() {
    std::unique_lock lock(mutex_);
    is_stopping_ = true;
    has_work_.notify_all();
    lock.unlock();
    for (auto& thread : threads_) thread.join();
  }

  std::mutex mutex_;
  std::condition_variable has_work_, is_idle_;
  std::multimap<int64_t, Work, std::greater<>> waiting_;
  size_t unfinished_ = 0;
  bool is_stopping_ = false;
  std::exception_ptr failure_;
  std::vector<std::thread> threads_;
};

}  // namespace glue
}  // namespace HEADRACE_HEADERS
}  // namespace dali
