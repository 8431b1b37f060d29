#include "kernels/color/equalize.h"

#include <vector>

#include "kernels/color/histogram.h"
#include "kernels/color/lookup.h"

namespace headrace::kernels {

void equalize(const Job<EqualizeParams>& job) {
  const int64_t elements = job.in.shape.volume();
  if (elements == 0) return;
  const int channels = job.params.channels;
  const auto* in = job.in.as<const uint8_t>();
  const auto pixels = static_cast<uint32_t>(elements / channels);
  std::vector<uint32_t> counts(size_t{kByteLevels} * channels);
  count_levels({in, counts.data(), elements, channels});

  std::vector<uint8_t> tables;
  tables.reserve(size_t{kByteLevels} * channels);
  for (int c = 0; c < channels; c++) {
    uint32_t up_to = 0, darkest = 0;
    for (int level = 0; level < kByteLevels; level++) {
      up_to += counts[c * kByteLevels + level];
      if (darkest == 0) darkest = up_to;
      tables.push_back(equalized(level, up_to, darkest, pixels));
    }
  }
  look_up_bytes({in, tables.data(), job.out.as<uint8_t>(), elements, channels, kByteLevels});
}

}  // namespace headrace::kernels
