// How a stored image must be turned and mirrored to stand upright.
#pragma once

#include <cstdint>
#include <span>

namespace headrace::codecs {

// Mirror the stored image first, and then swap its axes.
struct Orientation {
  bool flip_rows = false;     // top for bottom
  bool flip_columns = false;  // left for right
  bool transpose = false;

  bool operator==(const Orientation&) const = default;
};

// From a value of the TIFF and EXIF tag. Those outside 1 to 8 mean upright.
Orientation orientation_from_tag(uint64_t value);

// A block that is damaged or lacks the tag means upright, as it does to viewers.
Orientation read_exif_orientation(std::span<const uint8_t> exif);

}  // namespace headrace::codecs
