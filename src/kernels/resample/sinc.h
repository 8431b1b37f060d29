// Changes the sampling rate of a signal with a windowed sinc filter.
#pragma once

#include <cstdint>
#include <span>

namespace headrace::kernels {

struct SincParams {
  double in_rate = 1, out_rate = 1;  // positive; only their ratio matters
  int lobes = 16;                    // of the filter, on each side of its centre
};

// Throws unless `quality` is from 0 to 100.
int sinc_lobes(float quality);

// The fewest frames that cover the time of `frames`. Throws if that is absurdly many.
int64_t resampled_length(int64_t frames, const SincParams& params);

// Output frame i is the signal at input position `i * in_rate / out_rate`, without the frequencies
// that the lower rate cannot hold. There is silence around the input. Channels are interleaved.
void sinc_resample(std::span<const float> in, int channels, const SincParams& params,
                   std::span<float> out);

}  // namespace headrace::kernels
