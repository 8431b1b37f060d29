// How a mixture takes turns among its sources. Saved states rely on this, so it must never change.
#pragma once

#include <cmath>
#include <cstdint>
#include <numeric>
#include <span>
#include <utility>
#include <vector>

namespace headrace {

// value * numerator / denominator, rounded down, without overflow on the way.
inline uint64_t mul_div(uint64_t value, uint64_t numerator, uint64_t denominator) {
  return static_cast<uint64_t>(static_cast<__uint128_t>(value) * numerator / denominator);
}

// Spreads each source's share evenly over a period, which then repeats.
class Interleaving {
 public:
  struct Place {
    int source;
    int64_t index;  // how many of that source came before
  };

  Interleaving(std::span<const double> weights, int64_t period) : period_(period) {
    const double total = std::accumulate(weights.begin(), weights.end(), 0.0);
    double sum = 0;
    int64_t given = 0;
    for (const double weight : weights) {
      sum += weight;
      const int64_t end = sum == total ? period : std::llround(sum / total * period);
      counts_.push_back(end - std::exchange(given, end));
    }
  }

  // In one period.
  int64_t count(size_t source) const { return counts_[source]; }

  Place operator()(int64_t position) const {
    int64_t left = period_;
    for (int source = 0;; left -= counts_[source++]) {
      const auto before = static_cast<int64_t>(mul_div(position, counts_[source], left));
      if (std::cmp_greater(mul_div(position + 1, counts_[source], left), before))
        return {source, before};
      position -= before;
    }
  }

  int64_t count_before(int64_t position, int source) const {
    int64_t left = period_;
    for (int other = 0; left > 0; left -= counts_[other++]) {
      const auto before = static_cast<int64_t>(mul_div(position, counts_[other], left));
      if (other == source) return before;
      position -= before;
    }
    return 0;
  }

 private:
  int64_t period_;
  std::vector<int64_t> counts_;
};

}  // namespace headrace
