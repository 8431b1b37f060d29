// One image on its way through the GPU's PNG decoder. A thread block takes it through each step:
//
// 1. Symbols (symbols.cu). Reads the deflate blocks one after another, each in many pieces at once.
//    A literal goes to its place in the output. A match is at least three bytes long, so its length
//    and distance are noted in its own place, and a bit marks its start.
// 2. Matches (matches.cu). Replaces those notes by bytes, a tile at a time, and checks the
//    Adler-32.
// 3. Filters (filters.cu). Undoes them as a wavefront, in which each row trails the one above.
// 4. Pixels (pixels.cu). Unpacks samples, looks up the palette, converts and writes the window.
//
// No step goes below the window, and the last two stay left of its right side.
#pragma once

#include <cstddef>
#include <cstdint>

#include "codecs/common/image_info.h"
#include "codecs/png/chunks.h"
#include "core/portable.h"

namespace headrace::codecs::png_gpu {

using png::ColorType;

// A match's note is its length less this, and then its distance less one, low byte first.
constexpr uint32_t kShortestMatch = 3;

// Rows are unfiltered in chunks, which are whole pixels and whole words.
constexpr uint32_t chunk_bytes(int filter_step) { return filter_step == 8 ? 16 : 12; }

struct Plan {
  const uint32_t* stream;  // zlib's, with its header and checksum
  const uint8_t* palette;  // of all 256 colours, if the image has one
  uint32_t stream_bytes;
  uint32_t adler;

  ColorType color_type;
  int bit_depth, samples_per_pixel, filter_step;
  uint32_t pitch;                   // of inflated rows, each of which starts with its filter
  bool reaches_end;                 // the window has the last row
  uint32_t first_chunk, end_chunk;  // those of a row that the window draws on

  Window window;
  ImageType type;
  int channels;
  bool keeps_16_bits;

  HEADRACE_HOST_DEVICE uint32_t rows() const { return window.y + window.height; }
  HEADRACE_HOST_DEVICE uint32_t inflated_bytes() const { return rows() * pitch; }
  HEADRACE_HOST_DEVICE uint32_t unfiltered_pitch() const {
    return (end_chunk - first_chunk) * chunk_bytes(filter_step);
  }
};

struct Job {
  Plan plan;
  uint8_t* out;
  int32_t* verdict;  // where the host reads the last value of `failed`
  int32_t* failed;   // the first step sets or clears it; once it is set, the others do nothing

  uint8_t* inflated;
  uint32_t* match_starts;  // a bit for each byte of that
  uint32_t* carried_row;   // from the last thread of the wavefront to its first
  uint32_t* unfiltered;    // the window's chunks

  HEADRACE_HOST_DEVICE uint32_t match_words() const { return (plan.inflated_bytes() + 31) / 32; }

  // Calls `assign(pointer, count)` for arrays of working memory. Align them to 16 bytes.
  template <class Assign>
  void for_each_array(const Assign& assign) {
    constexpr size_t kOverhang = 32;  // a last match's note, or the rest of a last chunk
    assign(failed, 1);
    assign(inflated, plan.inflated_bytes() + kOverhang);
    assign(match_starts, match_words());
    assign(carried_row, plan.end_chunk * chunk_bytes(plan.filter_step) / 4);
    assign(unfiltered, size_t{plan.unfiltered_pitch()} / 4 * plan.window.height);
  }
};

}  // namespace headrace::codecs::png_gpu
