// The batches that wait for an InputOperator.
#pragma once

#include <condition_variable>
#include <list>
#include <mutex>
#include <optional>
#include <stdexcept>
#include <string>
#include <utility>

#include "dali/pipeline/data/tensor_list.h"

namespace dali {
inline namespace HEADRACE_HEADERS {
namespace glue {

struct NothingFed : std::out_of_range {
  NothingFed() : std::out_of_range("no data was fed to it") {}
};

// Iterations are planned ahead of running. Each one's plan may claim a batch, so that the next plan
// looks at the one behind it. Safe on any thread.
template <class Backend>
class FeedQueue {
 public:
  struct Entry {
    TensorList<Backend> batch;
    std::optional<std::string> data_id;
    int64_t turn = 0;  // of the iteration that has claimed it, if one has
  };

  // In a list of one, which moves in and out without moving the batch.
  using Node = std::list<Entry>;

  void push(Node entry) {
    const std::lock_guard lock(mutex_);
    const bool was_all_claimed = unclaimed_ == entries_.end();
    entries_.splice(entries_.end(), entry);
    if (was_all_claimed) --unclaimed_;
    changed_.notify_all();
  }

  bool empty() const {
    const std::lock_guard lock(mutex_);
    return entries_.empty();
  }

  // Returns at once if there is a batch, and else throws unless it may wait for one.
  void require_batch(bool may_wait) {
    std::unique_lock lock(mutex_);
    if (may_wait) changed_.wait(lock, [this] { return !entries_.empty() || is_closed_; });
    if (entries_.empty()) throw NothingFed();
  }

  void stop_waiting() {
    const std::lock_guard lock(mutex_);
    is_closed_ = true;
    changed_.notify_all();
  }

  const Entry& front() const {
    const std::lock_guard lock(mutex_);
    if (entries_.empty()) throw NothingFed();
    return entries_.front();
  }

  Node pop() {
    const std::lock_guard lock(mutex_);
    if (entries_.empty()) throw NothingFed();
    if (unclaimed_ == entries_.begin()) ++unclaimed_;
    Node first;
    first.splice(first.end(), entries_, entries_.begin());
    return first;
  }

  int size_of_unclaimed() const {
    const std::lock_guard lock(mutex_);
    if (unclaimed_ == entries_.end()) throw NothingFed();
    return unclaimed_->batch.num_samples();
  }

  void claim(int64_t turn) {
    const std::lock_guard lock(mutex_);
    if (unclaimed_ == entries_.end()) throw NothingFed();
    (unclaimed_++)->turn = turn;
  }

  // Drops what was claimed by the turns between these two.
  void drop_between(int64_t after, int64_t before) {
    if (before <= after + 1) return;
    Node dropped;  // freeing may call the user's code, so it waits until the lock is let go
    const std::lock_guard lock(mutex_);
    for (auto next = entries_.begin(); next != unclaimed_;) {
      const auto entry = next++;
      if (entry->turn > after && entry->turn < before)
        dropped.splice(dropped.end(), entries_, entry);
    }
  }

 private:
  mutable std::mutex mutex_;
  std::condition_variable changed_;
  Node entries_;
  typename Node::iterator unclaimed_ = entries_.end();  // the first such
  bool is_closed_ = false;
};

}  // namespace glue
}  // namespace HEADRACE_HEADERS
}  // namespace dali
