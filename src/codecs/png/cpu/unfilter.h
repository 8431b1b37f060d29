// Undoes a PNG's filters, for a band of rows at a time.
#pragma once

#include <cstddef>
#include <cstdint>

#include "codecs/png/chunks.h"

namespace headrace::codecs::png_cpu {

using enum png::Filter;

constexpr int kBandRows = 16;

// So many bytes are read before and after `above` and after `rows`, and are overwritten before and
// after each row of `out`.
constexpr size_t kBandSlack = 192;

struct Band {
  const uint8_t* rows;  // each starts with its filter, which must be valid
  size_t pitch;
  int count;     // at most kBandRows
  size_t bytes;  // that are wanted of each row
  int step;      // how far a filter looks to the left

  const uint8_t* above;  // without its filter
  uint8_t* out;
  size_t out_pitch;
};

// False if the CPU lacks the vectors.
bool unfilter(const Band& band);

}  // namespace headrace::codecs::png_cpu
