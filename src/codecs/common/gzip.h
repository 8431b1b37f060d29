// Whole files that gzip has compressed.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

namespace headrace::codecs {

inline bool is_gzip(std::span<const uint8_t> file) {
  return file.size() >= 2 && file[0] == 0x1F && file[1] == 0x8B;
}

// All members, one after the other. Throws if one is damaged, or past the limit on a record's size.
std::vector<uint8_t> gunzip(std::span<const uint8_t> file);

}  // namespace headrace::codecs
