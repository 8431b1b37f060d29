// Counts the images that miss a fast decoder, for a pipeline's statistics.
#pragma once

#include <cstdint>

namespace headrace::codecs {

struct Fallbacks {
  int64_t to_host = 0;     // meant for the GPU
  int64_t to_libjpeg = 0;  // JPEG images that our CPU decoder passed on
};

// This thread's. Whoever reads them sets them back.
inline thread_local Fallbacks fallbacks;

}  // namespace headrace::codecs
