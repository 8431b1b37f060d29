// Our own decoder for JPEG, which gives the bytes of libjpeg-turbo in less time.
//
// It skims a baseline scan down to the window's last row to find where each block starts (index.h).
// Then, a row of MCUs at a time, it reads only the blocks under the window (coefficients.h),
// transforms them (strip.h) and writes their pixels while they are in cache. A progressive image's
// rows of coefficients come from progressive.h instead.
#pragma once

#include <cstdint>

#include "codecs/common/image_info.h"

namespace headrace::codecs::jpeg_cpu {

// Building our tables does not pay if a baseline scan has fewer blocks down to the window's end.
constexpr uint32_t kFewestBlocks = 200;

// As `decode_image`. False, with anything in `out`, if the image is for libjpeg to decode or to
// refuse: it is small or of another kind, its data is not plainly valid, or the CPU has neither
// AVX2 nor NEON.
bool try_decode(Bytes file, const DecodeParams& params, uint8_t* out,
                uint32_t fewest_blocks = kFewestBlocks);

}  // namespace headrace::codecs::jpeg_cpu
