#include "exec/threads/fetcher.h"

#include <atomic>
#include <chrono>
#include <thread>
#include <utility>

namespace headrace {
namespace {

// With blocks of a megabyte and a round trip of 30 ms, that is a gigabyte a second.
constexpr int kFetchThreads = 32;

constexpr std::chrono::milliseconds kPatienceWithFetches{500};

}  // namespace

struct Fetcher::State {
  std::shared_ptr<io::NetworkCounters> counters;
  std::atomic<bool> is_cancelled = false;
  std::atomic<int> running = 0;
};

Fetcher::Fetcher(std::shared_ptr<io::NetworkCounters> counters)
    : state_(new State{std::move(counters)}), threads_("headrace-fetch", kFetchThreads) {}

void Fetcher::submit(std::vector<std::function<void()>> fetches) {
  for (std::function<void()>& fetch : fetches) {
    threads_.submit([state = state_, fetch = std::move(fetch)] {
      state->running++;
      io::ReadGroup reads(state->is_cancelled, state->counters.get());
      const io::ReadGroup::Scope scope(&reads);
      if (!state->is_cancelled) fetch();
      state->running--;
    });
  }
}

void Fetcher::stop() {
  state_->is_cancelled = true;
  const auto deadline = std::chrono::steady_clock::now() + kPatienceWithFetches;
  while (state_->running > 0 && std::chrono::steady_clock::now() < deadline) {
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }
  threads_.stop(state_->running == 0);
}

}  // namespace headrace
