// Reads the orientation tag of TIFF and EXIF.
#pragma once

#include <cstdint>
#include <span>

#include "kernels/common/orientation.h"

namespace headrace::codecs {

using kernels::Orientation;

// Values outside 1 to 8 mean upright.
Orientation orientation_from_tag(uint64_t value);

// A block that is damaged or lacks the tag means upright, as it does to viewers.
Orientation read_exif_orientation(std::span<const uint8_t> exif);

}  // namespace headrace::codecs
