#include "kernels/color/histogram.h"

#include <algorithm>
#include <array>
#include <vector>

namespace headrace::kernels {

// Element i counts in histogram i % size. With several for a channel, the counts of a flat area do
// not wait for each other.
void count_levels(const CountTask& task) {
  // Padded, since a CPU confuses addresses that are a multiple of 4096 bytes apart.
  using Histogram = std::array<uint32_t, kByteLevels + 4>;
  const auto [in, totals, elements, channels] = task;
  constexpr int kWays = 12;
  std::vector<Histogram> histograms(kWays % channels == 0 ? kWays : channels);
  Histogram* counts = histograms.data();
  const int64_t ways = std::ssize(histograms);
  int64_t i = 0;
  for (; ways == kWays && i + kWays <= elements; i += kWays) {
#pragma GCC unroll 12
    for (int way = 0; way < kWays; way++) counts[way][in[i + way]]++;
  }
  for (int64_t way = 0; i < elements; i++, way = way + 1 == ways ? 0 : way + 1)
    counts[way][in[i]]++;

  std::fill_n(totals, int64_t{channels} * kByteLevels, 0);
  for (int64_t way = 0; way < ways; way++) {
    uint32_t* total = totals + way % channels * kByteLevels;
    for (int level = 0; level < kByteLevels; level++) total[level] += counts[way][level];
  }
}

}  // namespace headrace::kernels
