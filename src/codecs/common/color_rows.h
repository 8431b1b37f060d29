// Colour conversions of packed rows, for what the image libraries cannot give themselves.
#pragma once

#include <cstddef>
#include <cstdint>

#include "core/image_types.h"

namespace headrace::codecs {

// From RGB to `type`, where kAny means RGB. The rows must not overlap.
void convert_rgb_row(const uint8_t* rgb, size_t pixels, ImageType type, uint8_t* out);

// From inks as JPEG stores them, where 255 is no ink. The rows must not overlap.
void cmyk_row_to_rgb(const uint8_t* cmyk, size_t pixels, uint8_t* rgb);

}  // namespace headrace::codecs
