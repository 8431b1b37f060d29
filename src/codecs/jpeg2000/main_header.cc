#include "codecs/jpeg2000/main_header.h"

#include <algorithm>

#include "codecs/common/bytes.h"

namespace headrace::codecs {
namespace {

uint64_t field(Bytes file, size_t at, size_t size) {
  return read_number(file, at, size, std::endian::big);
}

size_t find_codestream(Bytes file) {
  if (file[0] == 0xFF) return 0;
  for (size_t at = 0;;) {
    const bool is_long = field(file, at, 4) == 1;
    if (has_text_at(file, at + 4, "jp2c")) return at + (is_long ? 16 : 8);
    at +=
        std::clamp<uint64_t>(is_long ? field(file, at + 8, 8) : field(file, at, 4), 8, file.size());
  }
}

}  // namespace

MainHeader read_main_header(Bytes file) {
  constexpr uint64_t kCodingStyle = 0xFF52, kPackedHeaders = 0xFF60, kStartOfTile = 0xFF90;
  constexpr uint64_t kFirstWithLength = 0xFF40;
  MainHeader header;
  for (size_t at = find_codestream(file) + 2; at + 4 <= file.size();) {
    const uint64_t marker = field(file, at, 2);
    if (marker == kStartOfTile) break;
    header.packs_packet_headers |= marker == kPackedHeaders;
    if (marker == kCodingStyle && field(file, at + 13, 1) == 0)
      header.lossy_levels = static_cast<int>(std::min<uint64_t>(field(file, at + 9, 1), 32));
    at += 2 + (marker < kFirstWithLength ? 0 : field(file, at + 2, 2));
  }
  return header;
}

}  // namespace headrace::codecs
