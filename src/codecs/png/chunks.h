// Finds a PNG's layout, palette and compressed data, for our CPU and GPU decoders.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include "codecs/common/image_info.h"

namespace headrace::codecs::png {

enum class ColorType : uint8_t { kGray = 0, kRgb = 2, kPalette = 3, kGrayAlpha = 4, kRgba = 6 };

// What the first byte of a row says.
enum Filter : uint8_t { kNone, kSub, kUp, kAverage, kPaeth };

struct Layout {
  int height, width;
  int bit_depth;  // of a sample
  ColorType color_type;
  bool interlaced;

  int samples_per_pixel() const;
  int bits_per_pixel() const { return samples_per_pixel() * bit_depth; }

  // These two leave out the byte that names a row's filter.
  size_t bytes_of(int pixels) const {
    return (static_cast<size_t>(pixels) * bits_per_pixel() + 7) / 8;
  }
  size_t row_bytes() const { return bytes_of(width); }

  // How far a filter looks to the left.
  int filter_step() const { return static_cast<int>(bytes_of(1)); }
};

// Its spans point into the file.
struct Chunks {
  Layout layout;
  Bytes palette;            // RGB
  std::vector<Bytes> data;  // the pieces of one zlib stream
  size_t data_size = 0;     // their sum

  // All 256 colours. Those that the file lacks are black.
  std::array<uint8_t, size_t{3} * 256> full_palette() const;
};

constexpr size_t kZlibHeaderSize = 2;

// Whether a stream starts as deflate with a window of at most 32 KiB, and no preset dictionary.
bool has_plain_zlib_header(Bytes stream);

// For a file that `probe_png` has accepted. Gives nothing unless all the data is there and has the
// right CRCs. So if it gives something, a decoder may stop at the last row that it needs.
std::optional<Chunks> read_chunks(Bytes file);

}  // namespace headrace::codecs::png
