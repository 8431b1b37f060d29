// Work that reads files, and so may never end, as on a dead mount.
#pragma once

#include <atomic>
#include <chrono>
#include <future>
#include <memory>
#include <thread>
#include <utility>

#include "io/fs/read_group.h"
#include "python/gil.h"

namespace headrace::python {

// Returns what `work()` does, from a thread that Ctrl-C can leave behind. So `work` must own all
// that it uses. Its requests to servers end then.
template <class Work>
auto run_interruptibly(Work work) {
  const auto is_cancelled = std::make_shared<std::atomic<bool>>(false);
  std::packaged_task<decltype(work())()> task([work = std::move(work), is_cancelled]() mutable {
    io::ReadGroup reads(*is_cancelled);
    const io::ReadGroup::Scope scope(&reads);
    return work();
  });
  auto result = task.get_future();
  std::thread thread(std::move(task));
  const auto is_done_within = [&result](int milliseconds) {
    const WithoutGil unlocked;
    return result.wait_for(std::chrono::milliseconds(milliseconds)) == std::future_status::ready;
  };
  while (!is_done_within(50)) {
    if (PyErr_CheckSignals() != 0) {
      *is_cancelled = true;
      is_done_within(200);  // so that the process does not end under a running libcurl
      thread.detach();
      nanobind::raise_python_error();
    }
  }
  thread.join();
  return result.get();
}

}  // namespace headrace::python
