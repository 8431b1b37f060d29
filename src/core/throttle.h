// Lets a limited number of threads in at once. Use it as a mutex, with std::unique_lock.
#pragma once

#include <condition_variable>
#include <mutex>

namespace headrace {

// Not std::counting_semaphore, which can miss a wake-up in libstdc++ before version 16.
class Throttle {
 public:
  explicit Throttle(int places) : free_places_(places) {}

  void lock() {
    std::unique_lock lock(mutex_);
    freed_.wait(lock, [&] { return free_places_ > 0; });
    free_places_--;
  }

  void unlock() {
    const std::lock_guard lock(mutex_);
    free_places_++;
    freed_.notify_one();
  }

 private:
  std::mutex mutex_;
  std::condition_variable freed_;
  int free_places_;
};

}  // namespace headrace
