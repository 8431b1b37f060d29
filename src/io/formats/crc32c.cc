#include "io/formats/crc32c.h"

#include <array>

#include "io/fs/byte_source.h"

#ifdef __x86_64__
#include <nmmintrin.h>
#endif

namespace headrace::io {
namespace {

using Table = std::array<uint32_t, 256>;

constexpr Table kByteTable = [] {
  constexpr uint32_t kReversedPolynomial = 0x82F63B78;
  Table table{};
  for (uint32_t byte = 0; byte < table.size(); byte++) {
    uint32_t crc = byte;
    for (int bit = 0; bit < 8; bit++) crc = crc >> 1 ^ (crc & 1) * kReversedPolynomial;
    table[byte] = crc;
  }
  return table;
}();

constexpr uint32_t add_byte(uint32_t crc, uint8_t byte) {
  return crc >> 8 ^ kByteTable[(crc ^ byte) & 0xFF];
}

#ifdef __x86_64__

constexpr size_t kLane = 512;

// What a lane of zeros makes of each of a checksum's bytes. The checksum is linear in its bits.
constexpr std::array<Table, 4> kLaneTables = [] {
  std::array<Table, 4> tables{};
  for (int bit = 0; bit < 32; bit++) {
    uint32_t crc = 1U << bit;
    for (size_t i = 0; i < kLane; i++) crc = add_byte(crc, 0);
    for (int byte = 0; byte < 256; byte++) tables[bit / 8][byte] ^= (byte >> bit % 8 & 1) * crc;
  }
  return tables;
}();

uint32_t skip_lane(uint32_t crc) {
  return kLaneTables[0][crc & 0xFF] ^ kLaneTables[1][crc >> 8 & 0xFF] ^
         kLaneTables[2][crc >> 16 & 0xFF] ^ kLaneTables[3][crc >> 24];
}

// Takes the whole words off `bytes`. The instruction has a latency of three, so three lanes run
// side by side.
[[gnu::target("sse4.2")]] uint32_t add_words(uint32_t crc, std::string_view& bytes) {
  for (; bytes.size() >= 3 * kLane; bytes.remove_prefix(3 * kLane)) {
    uint64_t first = crc, second = 0, third = 0;
    for (size_t i = 0; i < kLane; i += 8) {
      first = _mm_crc32_u64(first, number_at<uint64_t>(bytes, i));
      second = _mm_crc32_u64(second, number_at<uint64_t>(bytes, kLane + i));
      third = _mm_crc32_u64(third, number_at<uint64_t>(bytes, 2 * kLane + i));
    }
    crc = skip_lane(skip_lane(first) ^ second) ^ third;
  }
  for (; bytes.size() >= 8; bytes.remove_prefix(8)) {
    crc = _mm_crc32_u64(crc, number_at<uint64_t>(bytes, 0));
  }
  return crc;
}

#endif

}  // namespace

uint32_t crc32c(std::string_view bytes) {
  uint32_t crc = ~0U;
#ifdef __x86_64__
  if (__builtin_cpu_supports("sse4.2")) crc = add_words(crc, bytes);
#endif
  for (const uint8_t byte : bytes) crc = add_byte(crc, byte);
  return ~crc;
}

}  // namespace headrace::io
