#include "codecs/common/orientation.h"

#include "codecs/common/bytes.h"

namespace headrace::codecs {

Orientation orientation_from_tag(uint64_t value) {
  return {.flip_rows = value == 3 || value == 4 || value == 6 || value == 7,
          .flip_columns = value == 2 || value == 3 || value == 7 || value == 8,
          .transpose = value >= 5 && value <= 8};
}

Orientation read_exif_orientation(std::span<const uint8_t> exif) {
  constexpr uint64_t kOrientationTag = 274, kByte = 1, kLong = 4;
  constexpr size_t kEntryBytes = 12;
  if (exif.size() >= 6 && has_text_at(exif, 0, "Exif")) exif = exif.subspan(6);
  const bool big = has_text_at(exif, 0, "MM");
  if (exif.size() < 8 || (!big && !has_text_at(exif, 0, "II"))) return {};
  const auto number = [&](size_t at, size_t size) {
    return read_number(exif, at, size, big ? std::endian::big : std::endian::little);
  };

  // Only the first directory is about the image; the second is about its thumbnail.
  const size_t directory = number(4, 4);
  if (directory + 2 > exif.size()) return {};
  size_t at = directory + 2;
  for (size_t left = number(directory, 2); left > 0 && at + kEntryBytes <= exif.size(); --left) {
    if (number(at, 2) == kOrientationTag) {
      const uint64_t type = number(at + 2, 2);
      return orientation_from_tag(number(at + 8, type == kLong ? 4 : type == kByte ? 1 : 2));
    }
    at += kEntryBytes;
  }
  return {};
}

}  // namespace headrace::codecs
