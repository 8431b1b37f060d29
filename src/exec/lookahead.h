// How many iterations run beyond those that the consumer has asked for.
#pragma once

#include <algorithm>
#include <cstddef>

namespace headrace {

// A batch passes the host, the bus and several kernels in turn, and each is idle unless some batch
// is there. So while the consumer keeps waiting and threads have nothing to do, more batches are
// put in flight. A consumer that is the slower side, as a model should be, never causes that.
class Lookahead {
 public:
  static constexpr int kMostInFlight = 12;

  int extra() const { return extra_; }

  // `depth` iterations were asked for, and each takes `bytes`.
  void note_pop(bool starved, int depth, size_t bytes) {
    starved_pops_ = starved ? starved_pops_ + 1 : std::max(0, starved_pops_ - 1);
    if (starved_pops_ == kPatience) extra_++, starved_pops_ = 0;
    const size_t affordable = std::min<size_t>(kBudget / std::max<size_t>(bytes, 1), kMostInFlight);
    extra_ = std::clamp(static_cast<int>(affordable) - depth, 0, extra_);
  }

 private:
  static constexpr int kPatience = 3;
  static constexpr size_t kBudget = 1'500'000'000;  // for all in flight, host and GPU together

  int extra_ = 0, starved_pops_ = 0;
};

}  // namespace headrace
