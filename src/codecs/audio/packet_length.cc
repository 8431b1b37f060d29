#include "codecs/audio/packet_length.h"

#include <algorithm>
#include <bit>

#include "codecs/common/bytes.h"

namespace headrace::codecs {
namespace {

int64_t big_endian(std::span<const uint8_t> bytes, size_t at, size_t size) {
  return static_cast<int64_t>(read_number(bytes, at, size, std::endian::big));
}

}  // namespace

// RFC 9639, section 9.1.
int64_t flac_packet_length(std::span<const uint8_t> packet) {
  require(packet.size() > 4 && big_endian(packet, 0, 2) >> 1 == 0x7FFC && packet[2] >> 4 != 0,
          "the audio file is damaged or cut short: it has data that is no FLAC frame");
  const int code = packet[2] >> 4;
  if (code == 1) return 192;
  if (code < 6) return 144 << code;
  if (code > 7) return 1 << code;
  const size_t number_size = std::max(std::countl_one(packet[4]), 1);  // as in UTF-8
  return big_endian(packet, 4 + number_size, code - 5) + 1;
}

// Only a packet of another length than the usual one states it, after 23 bits.
int64_t alac_packet_length(std::span<const uint8_t> packet, std::span<const uint8_t> config) {
  const bool states_length = (big_endian(packet, 2, 1) & 0x10) != 0;
  return states_length ? big_endian(packet, 2, 5) >> 1 & UINT32_MAX : big_endian(config, 12, 4);
}

}  // namespace headrace::codecs
