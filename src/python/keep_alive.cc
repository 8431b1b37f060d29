#include "python/keep_alive.h"

#include <Python.h>
#include <pthread.h>

#include <algorithm>
#include <atomic>
#include <iterator>
#include <mutex>
#include <utility>
#include <vector>

#include "python/shutdown_gate.h"

namespace headrace::python {
namespace {

struct Returned {
  std::function<void()> release;
  std::vector<gpu::Event> pending;

  bool is_due() const {
    try {
      return std::ranges::all_of(pending, &gpu::Event::done);
    } catch (const Error&) {
      return true;  // a GPU that has failed runs nothing more
    }
  }
};

struct Returns {
  std::mutex mutex;
  std::vector<Returned> waiting;
  std::atomic<bool> any_waiting = false;  // spares the lock in the usual case
  std::atomic<bool> call_pending = false;
  ShutdownGate gate;
};

Returns& returns() {
  static auto* const instance = [] {
    // Or a child could inherit the mutex from a worker that holds it.
    const auto unlock = [] { returns().mutex.unlock(); };
    pthread_atfork([] { returns().mutex.lock(); }, unlock, unlock);
    return new Returns;  // workers may outlive static destructors
  }();
  return *instance;
}

int on_main_thread(void* /*unused*/) {
  returns().call_pending = false;
  release_borrowed_memory();
  return 0;
}

void wake_python() {
  Returns& all = returns();
  if (all.call_pending.exchange(true)) return;
  const ShutdownGate::Pass pass(all.gate);
  if (!pass || Py_AddPendingCall(on_main_thread, nullptr) != 0) all.call_pending = false;
}

std::vector<gpu::Event> record_events(Place place, std::span<const gpu::Stream> users) {
  std::vector<gpu::Event> events;
  if (users.empty() || place == Place::host()) return events;
  try {
    const gpu::DeviceScope scope(place.gpu_id);
    for (const gpu::Stream stream : users) events.emplace_back().record(stream);
  } catch (const Error&) {
    events.clear();  // as in `is_due`
  }
  return events;
}

void give_back(Returned returned) {
  Returns& all = returns();
  {
    const std::lock_guard lock(all.mutex);
    all.waiting.push_back(std::move(returned));
    all.any_waiting = true;
  }
  wake_python();
}

}  // namespace

BufferPtr borrow_memory(void* data, size_t size, Place place, std::function<void()> release) {
  auto buffer = std::make_shared<Buffer>(
      data, size, place, [place, release = std::move(release)](auto users) mutable {
        give_back({std::move(release), record_events(place, users)});
      });
  buffer->keep_private();  // its owner will reuse it, while outputs must never change
  return buffer;
}

void release_borrowed_memory() {
  Returns& all = returns();
  if (!all.any_waiting) return;
  std::vector<Returned> due;
  {
    const std::lock_guard lock(all.mutex);
    const auto first_due = std::partition(all.waiting.begin(), all.waiting.end(),
                                          [](const Returned& item) { return !item.is_due(); });
    due.assign(std::make_move_iterator(first_due), std::make_move_iterator(all.waiting.end()));
    all.waiting.erase(first_due, all.waiting.end());
    all.any_waiting = !all.waiting.empty();
  }
  // Outside the lock: a release runs Python code, which may drop further buffers.
  for (const Returned& item : due) item.release();
}

void stop_waking_python() { returns().gate.close(); }

}  // namespace headrace::python
