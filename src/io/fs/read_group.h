// Lets whoever waits for reads end them, since a file system's calls have no argument for that.
#pragma once

#include <atomic>
#include <cstdint>
#include <mutex>
#include <optional>

#include "core/error.h"

namespace headrace::io {

struct NetworkCounters {
  std::atomic<int64_t> requests = 0, retries = 0, bytes = 0;
  std::atomic<int64_t> time = 0;  // in nanoseconds, summed over requests and the pauses between
};

// Reads that are of use only together, such as those of one batch. Once one has given up on a
// server, the others end too, or each would take as long again.
class ReadGroup {
 public:
  explicit ReadGroup(const std::atomic<bool>& is_cancelled, NetworkCounters* counters = nullptr)
      : is_cancelled_(is_cancelled), counters_(counters) {}

  // While one lives, this thread's reads belong to the group, which may be null.
  class Scope {
   public:
    explicit Scope(ReadGroup* group);
    ~Scope();
    Scope(const Scope&) = delete;
    Scope& operator=(const Scope&) = delete;

   private:
    ReadGroup* outer_;
  };

  static ReadGroup* current();

  // These are about this thread's group, if it has one.
  static void throw_if_ended();
  [[noreturn]] static void give_up(const Error& error);
  static void count(std::atomic<int64_t> NetworkCounters::*counter, int64_t amount);

 private:
  const std::atomic<bool>& is_cancelled_;
  NetworkCounters* counters_;
  std::mutex mutex_;
  std::optional<Error> failure_;
};

}  // namespace headrace::io
