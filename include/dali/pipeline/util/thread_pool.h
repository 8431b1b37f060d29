// Runs an operator's tasks in parallel.
#pragma once

#include <cstdlib>
#include <exception>
#include <functional>
#include <memory>
#include <mutex>
#include <string>
#include <utility>
#include <vector>

#include "dali/core/exec/thread_idx.h"
#include "dali/glue/crew.h"
#include "dali/glue/host.h"

namespace dali {
inline namespace HEADRACE_HEADERS {

class Workspace;

namespace glue {
struct Exchange;
}  // namespace glue

// A workspace's pool runs its tasks on the pipeline's threads, the caller's among them. A pool that
// the plugin makes, or that is told to start tasks without waiting for them, has threads of its
// own.
class ThreadPool : public ThisThreadIdx {
 public:
  // Takes a number below NumThreads(), which no task that runs at the same time has.
  using Work = std::function<void(int)>;

  template <class Task = Work>
  ThreadPool(int num_threads, int device_id, bool /*pin_threads*/, const std::string& /*name*/)
      : ThreadPool(num_threads, device_id) {
    if (num_threads < 1) glue::fail("a pool cannot have %d threads", num_threads);
    crew_ = std::make_unique<glue::Crew<Task>>(num_threads, device_id);
  }
  virtual ~ThreadPool() = default;  // an OldThreadPool may be owned as one of these
  DISABLE_COPY_MOVE_ASSIGN(ThreadPool);

  int NumThreads() const { return num_threads_; }

  // By thread number. A workspace's pool borrows whichever threads are free, and has no such list.
  template <class Task = Work>
  std::vector<std::thread::id> GetThreadIds() const {
    if (run_ != nullptr || !crew_) {
      glue::fail("a workspace's pool has no fixed threads; use this_thread_idx()");
    }
    return static_cast<const glue::Crew<Task>&>(*crew_).thread_ids();
  }

  // Tasks of higher priority start first, once RunAll is called.
  void AddWork(Work work, int64_t priority = 0) {
    const std::lock_guard lock(mutex_);
    if (is_started_) return crew_->add(std::move(work), priority);
    waiting_.push_back({std::move(work), priority});
  }

  // For a task that does not need its thread's number.
  template <class Task, class = std::enable_if_t<!std::is_invocable_v<Task&, int>>,
            class = decltype(std::declval<Task&>()())>
  void AddWork(Task task, int64_t priority = 0) {
    AddWork([task = std::move(task)](int) mutable { task(); }, priority);
  }

  template <class Task = Work>
  void AddWork(Work work, int64_t priority, bool start_now) {
    AddWork(std::move(work), priority);
    if (start_now) RunAll<Task>(false);
  }

  // Returns once all tasks have ended, and throws what any of them threw.
  void RunAll() { WaitForWork(); }

  template <class Task = Work>
  void RunAll(bool wait) {
    if (wait) return WaitForWork();
    const std::lock_guard lock(mutex_);
    if (!crew_) crew_ = std::make_unique<glue::Crew<Task>>(num_threads_, device_id_);
    start_crew();
  }

  __attribute__((noinline)) void WaitForWork(bool rethrow = true) {
    std::unique_lock lock(mutex_);
    if (run_ == nullptr && !crew_) glue::fail("a workspace's pool works only during a run");
    if (run_ == nullptr || is_started_) {
      start_crew();
      lock.unlock();
      const std::exception_ptr failure = crew_->wait();
      lock.lock();
      is_started_ = false;
      failure_ = failure;
    }
    while (!waiting_.empty()) {  // tasks may add more
      running_.swap(waiting_);
      lock.unlock();
      run_on_pipeline();
      lock.lock();
    }
    const std::exception_ptr failure = std::exchange(failure_, nullptr);
    if (failure && rethrow) std::rethrow_exception(failure);
  }

 private:
  friend struct glue::Exchange;
  friend class Workspace;

  struct Waiting {
    Work work;
    int64_t priority;
  };

  ThreadPool(int num_threads, int device_id) : num_threads_(num_threads), device_id_(device_id) {}

  void start_crew() {
    is_started_ = true;
    for (Waiting& task : waiting_) crew_->add(std::move(task.work), task.priority);
    waiting_.clear();
  }

  void run_on_pipeline() {
    order_.resize(running_.size());
    for (size_t i = 0; i < order_.size(); i++) order_[i] = &running_[i];
    // Far quicker to compile than std::sort.
    std::qsort(order_.data(), order_.size(), sizeof(void*), [](const void* a, const void* b) {
      const auto *left = *static_cast<Waiting*const*>(a), *right = *static_cast<Waiting*const*>(b);
      if (left->priority != right->priority) return left->priority > right->priority ? -1 : 1;
      return left < right ? -1 : left > right ? 1 : 0;
    });
    const HeadraceStatus status =
        glue::host_table->parallel_for(run_, static_cast<int32_t>(order_.size()), run_task, this);
    running_.clear();
    glue::check(status);
  }

  // Keeps the exception itself, which the operator may want to catch.
  static HeadraceStatus run_task(void* self, int32_t index, int32_t thread) {
    ThreadPool& pool = *static_cast<ThreadPool*>(self);
    try {
      const glue::ThreadIndexScope scope(thread);
      static_cast<Waiting*>(pool.order_[index])->work(thread);
    } catch (...) {
      const std::lock_guard lock(pool.mutex_);
      if (!pool.failure_) pool.failure_ = std::current_exception();
    }
    return HEADRACE_OK;
  }

  // Tasks that have not started point to locals that are gone.
  void end_run() {
    if (is_started_) crew_->wait();
    is_started_ = false;
    waiting_.clear();
    run_ = nullptr;
  }

  int num_threads_, device_id_;
  HeadraceRun* run_ = nullptr;

  std::mutex mutex_;
  std::vector<Waiting> waiting_, running_;
  std::vector<void*> order_;
  std::exception_ptr failure_;
  bool is_started_ = false;  // tasks go straight to the crew
  std::unique_ptr<glue::AnyCrew> crew_;
};

// Since DALI 2.1, the name of the pool that a plugin makes for itself.
class OldThreadPool : public ThreadPool {
 public:
  using Work = std::function<void()>;
  using WorkWithThreadIdx = ThreadPool::Work;
  using ThreadPool::ThreadPool;
};

}  // namespace HEADRACE_HEADERS
}  // namespace dali
