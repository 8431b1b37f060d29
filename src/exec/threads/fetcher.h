// Fetches blocks of records in the background, before any iteration waits for them.
#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "exec/threads/waiter_pool.h"
#include "io/fs/read_group.h"

namespace headrace {

class Fetcher {
 public:
  explicit Fetcher(std::shared_ptr<io::NetworkCounters> counters);

  // They start in order, and must not throw.
  void submit(std::vector<std::function<void()>> fetches);

  // Ends the requests under way. It does not wait long for a read that has stalled.
  void stop();

 private:
  struct State;

  std::shared_ptr<State> state_;  // shared with the threads, which may outlive this
  WaiterPool threads_;
};

}  // namespace headrace
