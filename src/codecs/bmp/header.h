// Reads what a BMP says about its pixels, in any version of its header.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "codecs/common/image_info.h"

namespace headrace::codecs {

struct BmpHeader {
  ImageInfo info;
  int bits = 0;  // of a pixel
  bool top_down = false, run_length = false;
  Bytes pixels;  // without `run_length`, known to hold every row
  size_t pitch = 0;

  std::array<std::array<uint8_t, 3>, 256> palette{};  // RGB, for up to 8 bits
  std::array<uint32_t, 4> masks{};                    // RGBA, for 16 and 32 bits
};

// Throws if the header is damaged, or claims more than the file holds.
BmpHeader read_bmp_header(Bytes file);

}  // namespace headrace::codecs
