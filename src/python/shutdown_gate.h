// Lets native threads call Python until it shuts down. A later call would end its thread in
// mid-stack, or touch what has been freed.
#pragma once

#include <atomic>
#include <chrono>
#include <thread>

#include "python/gil.h"

namespace headrace::python {

class ShutdownGate {
 public:
  // Held for as long as a call lasts. It is false if the call must not be made.
  class Pass {
   public:
    explicit Pass(ShutdownGate& gate) : gate_(gate) { gate_.num_inside_++; }
    ~Pass() { gate_.num_inside_--; }
    Pass(const Pass&) = delete;
    Pass& operator=(const Pass&) = delete;

    explicit operator bool() const { return !gate_.is_closed_; }

   private:
    ShutdownGate& gate_;
  };

  // For `atexit`. Waits for the calls under way, but only for a second, since one that waits for a
  // server may never end.
  void close() {
    is_closed_ = true;
    const WithoutGil unlocked;
    for (int pauses = 0; pauses < 200 && num_inside_ > 0; pauses++) {
      std::this_thread::sleep_for(std::chrono::milliseconds(5));
    }
  }

 private:
  std::atomic<bool> is_closed_ = false;
  std::atomic<int> num_inside_ = 0;
};

}  // namespace headrace::python
