#include "exec/threads/waiter_pool.h"

#include <condition_variable>
#include <deque>
#include <mutex>
#include <system_error>
#include <thread>
#include <utility>
#include <vector>

#include "exec/threads/thread_role.h"

namespace headrace {

struct WaiterPool::State {
  const char* thread_name;
  size_t max_threads;

  std::mutex mutex;
  std::condition_variable wake;
  std::deque<std::function<void()>> queue;
  std::vector<std::thread> threads;
  size_t sleepers = 0;
  bool stopping = false;

  void serve() {
    take_role(thread_name, ThreadRole::kWaits);
    while (const std::function<void()> work = next()) work();
  }

  std::function<void()> next() {
    std::unique_lock lock(mutex);
    sleepers++;
    wake.wait(lock, [&] { return stopping || !queue.empty(); });
    sleepers--;
    if (queue.empty()) return nullptr;
    std::function<void()> work = std::move(queue.front());
    queue.pop_front();
    return work;
  }
};

WaiterPool::WaiterPool(const char* thread_name, int max_threads)
    : state_(new State{thread_name, static_cast<size_t>(max_threads)}) {}

void WaiterPool::submit(std::function<void()> work) {
  std::unique_lock lock(state_->mutex);
  if (state_->stopping) return;
  if (state_->queue.size() >= state_->sleepers && state_->threads.size() < state_->max_threads) {
    try {
      state_->threads.emplace_back([state = state_] { state->serve(); });
    } catch (const std::system_error&) {
      if (state_->threads.empty()) {
        lock.unlock();
        return work();
      }
    }
  }
  state_->queue.push_back(std::move(work));
  lock.unlock();
  state_->wake.notify_one();
}

void WaiterPool::stop(bool wait) {
  std::unique_lock lock(state_->mutex);
  state_->stopping = true;
  std::vector<std::thread> threads = std::exchange(state_->threads, {});
  lock.unlock();
  state_->wake.notify_all();
  for (std::thread& thread : threads) wait ? thread.join() : thread.detach();
}

}  // namespace headrace
