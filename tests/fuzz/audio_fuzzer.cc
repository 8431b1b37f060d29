// Our checks of containers, and decoding and resampling, give an error or audio.
#include <cstdint>
#include <vector>

#include "codecs/audio/audio.h"
#include "core/error.h"

using namespace headrace;
using namespace headrace::codecs;

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  constexpr int64_t kMostSamples = 1 << 16;
  // The file's size makes the choices, so that any audio file is a seed as it is.
  const AudioParams params{.downmix = size % 2 == 0, .sample_rate = size % 3 * 7000.0};
  try {
    AudioFile file(std::span(data, size));
    const int64_t samples = file.shape(params).volume();
    if (samples > kMostSamples || file.info().frames * file.info().channels > kMostSamples)
      return 0;
    std::vector<float> audio(samples);
    file.decode(params, audio.data());
  } catch (const Error& error) {
    if (error.kind() == ErrorKind::kInternal) throw;
  }
  return 0;
}
