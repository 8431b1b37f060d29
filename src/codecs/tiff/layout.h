// What a TIFF's tags say about its pixels, and where they are.
#pragma once

#include <cstddef>
#include <cstdint>

#include "codecs/common/window_writer.h"
#include "codecs/tiff/file.h"

namespace headrace::codecs {

struct TiffLayout {
  ImageInfo info;
  Colors colors = Colors::kGray;
  int bits = 0, samples = 0;  // of a sample, and in a stored pixel
  bool zero_is_white = false, has_palette = false;
  bool premultiplied = false;  // by the sample after the colours
  bool needs_rgba = false;     // only libtiff's own conversion to RGBA reads these colours

  // A block is a tile or a strip. It holds whole pixels, or one sample of each if `planes` > 1.
  bool tiled = false;
  int planes = 1, block_height = 0, block_width = 0;
  size_t block_pitch = 0;
};

// Throws if we cannot decode such an image, or if the file cannot hold it.
TiffLayout read_tiff_layout(const TiffFile& file, size_t file_size);

}  // namespace headrace::codecs
