// The Castagnoli checksum, which zlib lacks.
#pragma once

#include <cstdint>
#include <string_view>

namespace headrace::io {

uint32_t crc32c(std::string_view bytes);

}  // namespace headrace::io
