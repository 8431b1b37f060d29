#include "kernels/color/equalize.h"

#include <array>
#include <vector>

#include "kernels/color/lookup.h"

namespace headrace::kernels {
namespace {

// Padded, since a CPU confuses addresses that are a multiple of 4096 bytes apart.
using Histogram = std::array<uint32_t, kByteLevels + 4>;

// Element i counts in histogram i % size. With several for a channel, the counts of a flat area do
// not wait for each other.
std::vector<Histogram> count_levels(const uint8_t* in, int64_t elements, int channels) {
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

  for (int64_t way = channels; way < ways; way++) {
    Histogram& total = counts[way % channels];
    for (int level = 0; level < kByteLevels; level++) total[level] += counts[way][level];
  }
  return histograms;
}

}  // namespace

void equalize(const Job<EqualizeParams>& job) {
  const int64_t elements = job.in.shape.volume();
  if (elements == 0) return;
  const int channels = job.params.channels;
  const auto* in = job.in.as<const uint8_t>();
  const auto pixels = static_cast<uint32_t>(elements / channels);
  const std::vector<Histogram> histograms = count_levels(in, elements, channels);

  std::vector<uint8_t> tables;
  tables.reserve(size_t{kByteLevels} * channels);
  for (int c = 0; c < channels; c++) {
    uint32_t up_to = 0, darkest = 0;
    for (int level = 0; level < kByteLevels; level++) {
      up_to += histograms[c][level];
      if (darkest == 0) darkest = up_to;
      tables.push_back(equalized(level, up_to, darkest, pixels));
    }
  }
  look_up_bytes({in, tables.data(), job.out.as<uint8_t>(), elements, channels, kByteLevels});
}

}  // namespace headrace::kernels
