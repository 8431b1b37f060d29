// Holds a reader's claims on records, from when they are announced until their batch starts.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <unordered_map>
#include <utility>
#include <vector>

#include "io/datasets/blocks.h"

namespace headrace {

// What one iteration takes over.
struct Claims {
  std::vector<std::shared_ptr<void>> held;     // on its own records, until it ends
  std::vector<std::function<void()>> fetches;  // to be run in the background
};

class ReadAhead {
 public:
  explicit ReadAhead(std::shared_ptr<const io::BlockReader> blocks) : blocks_(std::move(blocks)) {}

  void announce(int64_t record, Claims& claims) {
    if (waiting_.contains(record)) return;
    auto [hold, fetch] = blocks_->claim(record);
    waiting_.emplace(record, std::move(hold));
    if (fetch) claims.fetches.push_back(std::move(fetch));
  }

  void hand_over(int64_t record, Claims& claims) {
    if (auto entry = waiting_.extract(record)) claims.held.push_back(std::move(entry.mapped()));
  }

  void forget() { waiting_.clear(); }

 private:
  std::shared_ptr<const io::BlockReader> blocks_;
  std::unordered_map<int64_t, std::shared_ptr<void>> waiting_;
};

}  // namespace headrace
