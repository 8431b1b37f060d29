// Upsampling and colour conversion of one row, to the bytes of libjpeg's.
#pragma once

#include <cstddef>
#include <cstdint>

namespace headrace::codecs::jpeg_cpu {

// These may read, and all but `pack_row` write, so many bytes past the end of a row.
constexpr size_t kRowSlack = 64;

// Each way, a pixel is three parts its own sample and one part the next nearest. `far` is the row
// that is next nearest. Those that double read a sample before and a sample after their `samples`.
void smooth_across(const uint8_t* near, size_t samples, uint8_t* out);
void smooth_down(const uint8_t* near, const uint8_t* far, bool far_is_below, size_t samples,
                 uint8_t* out);
void smooth_both_ways(const uint8_t* near, const uint8_t* far, size_t samples, uint8_t* out);

enum class Packing { kAsItIs, kYCbCrToRgb, kYCbCrToBgr };

// From three components to pixels of three bytes.
void pack_row(const uint8_t* first, const uint8_t* second, const uint8_t* third, size_t pixels,
              Packing packing, uint8_t* out);

}  // namespace headrace::codecs::jpeg_cpu
